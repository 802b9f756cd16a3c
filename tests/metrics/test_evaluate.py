import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs, make_moons

from skclustval import metrics
from skclustval._statistics import Data, factors, means, partition, scatter, sweep
from skclustval.exceptions import UndefinedIndexError
from skclustval.metrics import _evaluate
from skclustval.metrics._rank import RANK_LIMIT
from skclustval.metrics._registry import REGISTRY, RowLimit
from tests.oracle import load_labels, load_table

X, LABELS = make_blobs(80, centers=3, random_state=0)
RANK_INDICES = ["c_index", "gamma", "g_plus", "tau"]


def test_gives_every_index_of_one_partition_as_its_function_does():
    scores = metrics.evaluate(X, LABELS)
    assert set(scores) == {name for name, i in REGISTRY.items() if i.stands_alone}
    assert not scores.abstained
    for name, value in scores.items():
        assert getattr(metrics, f"{name}_score")(X, LABELS) == pytest.approx(value)


def test_wide_data_abstains_with_reasons():
    scores = metrics.evaluate(load_table("wide"), load_labels("wide", "ward3"))
    assert set(scores.abstained) == {name for name in scores if np.isnan(scores[name])}
    assert "singular" in scores.abstained["det_ratio"]
    assert "singular" in repr(scores)
    assert "silhouette" not in scores.abstained


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (X, np.zeros(80)),
        (X, np.arange(80)),
        (X, np.full(80, -1)),
        (X[:1], [0]),
        (X[:3], [0, 0, 1]),
        (np.ones((80, 2)), LABELS),
        (np.eye(80), LABELS),
    ],
)
def test_degenerate_input_gives_a_value_in_range_or_a_reason(rows, labels):
    scores = metrics.evaluate(rows, labels)
    for name, value in scores.items():
        low, high = REGISTRY[name].bounds
        assert name in scores.abstained or low <= value <= high, name


@pytest.mark.parametrize("metric", ["seuclidean", "mahalanobis", "canberra"])
def test_any_metric_equals_its_matrix(metric):
    names = [*RANK_INDICES, "point_biserial", "widest_gap", ("dbcv", {"dimension": 2})]
    params = {
        "seuclidean": {"V": X.var(0, ddof=1)},
        "mahalanobis": {"VI": np.linalg.inv(np.cov(X.T))},
    }
    distances = cdist(X, X, metric, **params.get(metric, {}))
    expected = metrics.evaluate(distances, LABELS, names, metric="precomputed")
    assert metrics.evaluate(X, LABELS, names, metric=metric) == pytest.approx(expected)


def test_fractional_weights_have_no_unit():
    weights = np.random.default_rng(0).uniform(0.1, 1, len(X))
    expected = metrics.evaluate(X, LABELS, sample_weight=weights)
    scores = metrics.evaluate(X, LABELS, sample_weight=weights * 1e-7)
    assert scores == pytest.approx(expected, rel=1e-9, nan_ok=True)


@pytest.mark.parametrize("name", RANK_INDICES)
def test_rank_indices_refuse_large_data_before_measuring_it(name, monkeypatch):
    monkeypatch.delattr(Data, "tile")
    rows = np.arange(RANK_LIMIT.rows + 1)
    with pytest.raises(UndefinedIndexError, match=r"10,000 rows.*point_biserial"):
        getattr(metrics, f"{name}_score")(rows[:, None], rows % 2)
    assert name in metrics.evaluate(rows[:, None], rows % 2, [name]).abstained


def test_quadratic_indices_wait_to_be_named_on_large_data(monkeypatch):
    monkeypatch.setattr(_evaluate, "DEFAULT_LIMIT", RowLimit(50, "name it."))
    scores = metrics.evaluate(X, LABELS)
    assert "name it" in scores.abstained["dunn"]
    assert "pbm" not in scores.abstained
    assert not metrics.evaluate(X, LABELS, ["dunn"]).abstained


def test_tables_of_clusters_have_a_limit(monkeypatch):
    monkeypatch.setattr(partition, "MAX_CLUSTERS", 2)
    tabulated = [("dunn", {"separation": separation}) for separation in (2, 3, 5, 6)]
    scores = metrics.evaluate(X, LABELS, tabulated)
    assert ["limited to 2" in text for text in scores.abstained.values()] == [True] * 4


def test_no_default_index_needs_a_table_of_clusters(monkeypatch):
    rows, labels = make_blobs(400, 2, centers=40, cluster_std=0.1, random_state=0)
    weights = np.arange(400) % 3 + 1
    with monkeypatch.context() as patch:
        patch.setattr(means, "MANY_MEANS", 1000)
        expected = metrics.evaluate(rows, labels, sample_weight=weights)
    monkeypatch.setattr(partition, "MAX_CLUSTERS", 2)
    monkeypatch.setattr(sweep, "FEW_CLUSTERS", 2)
    monkeypatch.setattr(sweep, "SYMMETRIC_BUDGET", 0)
    monkeypatch.setattr(sweep, "BLOCK_TOTALS", 1)
    monkeypatch.setattr(scatter, "CHUNK_VALUES", 1)
    monkeypatch.setattr(factors, "QR_WORK", 1)
    monkeypatch.setattr(means, "row_chunks", lambda n, *_, **__: [(0, 1), (1, n)][:n])
    scores = metrics.evaluate(rows, labels, sample_weight=weights)
    assert scores == pytest.approx(expected, nan_ok=True)


def test_centroids_of_sparse_rows_have_a_limit(monkeypatch):
    monkeypatch.setattr(partition, "MAX_SPARSE_MEANS", 2)
    scores = metrics.evaluate(sparse.csr_array(X), LABELS, ["pbm", "silhouette"])
    assert list(scores.abstained) == ["pbm"]
    assert "TruncatedSVD" in scores.abstained["pbm"]


def test_noise_policies():
    rows = np.r_[X, [[30, 0], [-30, 5]]]
    nearest = LABELS[cdist(rows[-2:], X).argmin(axis=1)]
    relabelled = {"nearest": nearest, "singletons": [3, 4], "cluster": [3, 3]}
    for noise, labels in relabelled.items():
        scores = metrics.evaluate(rows, np.r_[LABELS, -1, -1], noise=noise)
        expected = metrics.evaluate(rows, np.r_[LABELS, labels])
        assert scores == pytest.approx(expected, nan_ok=True)
    expected = metrics.evaluate(X, LABELS)
    expected["dbcv"] *= 80 / 82
    assert metrics.evaluate(rows, np.r_[LABELS, -1, -1]) == pytest.approx(expected)


@pytest.mark.parametrize("name", ["dbcv", "wcnn", "dunn_nn"])
def test_local_indices_prefer_the_moons_to_a_straight_cut(name):
    rows, moons = make_moons(300, noise=0.05, random_state=0)
    score = getattr(metrics, f"{name}_score")
    assert score(rows, moons) > score(rows, rows[:, 0] > 0.5)


def test_dbcv_ignores_row_order_where_distances_tie():
    rows, labels = load_table("iris"), load_labels("iris", "ward3")
    orders = [np.random.default_rng(seed).permutation(150) for seed in range(10)]
    assert np.ptp([metrics.dbcv_score(rows[o], labels[o]) for o in orders]) < 1e-12


def test_neighbour_indices_equal_genieclust():
    rows, labels = load_table("wine"), load_labels("wine", "ward3")
    dunn_nn = metrics.dunn_nn_score(rows, labels, n_neighbors=25)
    assert dunn_nn == pytest.approx(2.1200752466428487, rel=1e-9)  # version 1.3.0
    wcnn = metrics.wcnn_score(rows, labels, n_neighbors=25)
    assert wcnn == pytest.approx(0.8923595505617977, rel=1e-9)


def test_other_partitions_are_checked():
    finer = LABELS + (LABELS == 2) * (X[:, 0] > -1.5)
    with pytest.raises(ValueError, match="next_labels must have 4, not 3"):
        metrics.hartigan_score(X, LABELS, LABELS)
    with pytest.raises(ValueError, match="different rows noise"):
        metrics.hartigan_score(X, LABELS, np.r_[-1, finer[1:]])
    with pytest.raises(TypeError, match=r"hartigan_score.*next_labels"):
        metrics.hartigan_score(X, LABELS)
    assert "k = 4" in metrics.evaluate(X, LABELS, "hartigan").abstained["hartigan"]
