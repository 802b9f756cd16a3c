import _thread
import threading
import tracemalloc

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.cluster import hierarchy
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import load_iris, make_blobs
from sklearn.metrics import adjusted_rand_score

from skclustval import GapStatistic
from skclustval._statistics import Data
from skclustval.cluster import HierarchicalClustering, _linkage, _memory, _tree
from skclustval.cluster._dispatch import path_for
from skclustval.cluster._linkage import LINKAGES
from skclustval.cluster._path import Path
from tests.oracle import load_table, load_values

AGGLOMERATIVE = [linkage for linkage in LINKAGES if linkage != "diana"]
R_NAMES = {"weighted": "mcquitty", "ward": "ward.D2"}
B = np.array([0, 1, 2.5, 10, 11.25, 13, 23, 25, 27.25])[:, None]


def tree_of(X, linkage, **params):
    return HierarchicalClustering(1, linkage=linkage, **params).fit(X).linkage_matrix_


def naive_diana(distances):
    """List each split's diameter, and the labels after it."""
    clusters, splits = [list(range(len(distances)))], []

    def mean(row, others):
        return np.mean([distances[row, j] for j in others if j != row] or [0])

    while len(clusters) < len(distances):
        rest = max(clusters, key=lambda c: distances[np.ix_(c, c)].max())
        diameter, splinter = distances[np.ix_(rest, rest)].max(), []
        while len(rest) > 1:
            excess, row = max((mean(i, rest) - mean(i, splinter), i) for i in rest)
            if excess <= 0:
                break
            rest.remove(row)
            splinter.append(row)
        clusters.append(splinter)
        labels = np.empty(len(distances), int)
        for label, cluster in enumerate(clusters):
            labels[cluster] = label
        splits.append((diameter, labels))
    return splits


@pytest.mark.parametrize("name", ["blobs5d", "wine"])
@pytest.mark.parametrize("linkage", AGGLOMERATIVE)
def test_equals_r_hclust(name, linkage):
    expected = load_values("trees")[name]["hclust"][R_NAMES.get(linkage, linkage)]
    fitted = HierarchicalClustering(linkage=linkage).fit(load_table(name))
    assert_allclose(fitted.linkage_matrix_[:, 2], expected["heights"], 1e-9)
    correlation = fitted.cophenetic_correlation()
    assert_allclose(correlation, expected["cophenetic_correlation"], 1e-9)


@pytest.mark.parametrize("name", ["blobs5d", "wine"])
def test_equals_r_diana(name):
    expected = load_values("trees")[name]["diana"]
    fitted = HierarchicalClustering(linkage="diana").fit(load_table(name))
    assert hierarchy.is_valid_linkage(fitted.linkage_matrix_)
    assert_allclose(fitted.linkage_matrix_[:, 2], expected["heights_sorted"], 1e-9)
    assert_allclose(fitted.coefficient_, expected["divisive_coefficient"], 1e-9)
    correlation = fitted.cophenetic_correlation()
    assert_allclose(correlation, expected["cophenetic_correlation"], 1e-9)
    for k, labels in (expected["cutree"] | expected["largest_diameter_first"]).items():
        assert_array_equal(fitted.cut(int(k)), labels)


@pytest.mark.parametrize("far", [0, 1e15])
def test_diana_equals_its_definition_in_bursts(far, monkeypatch):
    monkeypatch.setattr(_linkage, "WORK_PER_CALL", 100)
    X = np.random.default_rng(0).lognormal(size=(30, 3))
    X[0] += far
    fitted = HierarchicalClustering(linkage="diana").fit(X)
    splits = naive_diana(squareform(pdist(X)))
    assert_allclose(fitted.linkage_matrix_[::-1, 2], [height for height, _ in splits])
    for k, (_, labels) in enumerate(splits, 2):
        assert adjusted_rand_score(fitted.cut(k), labels) == 1


@pytest.mark.parametrize("linkage", AGGLOMERATIVE)
@pytest.mark.parametrize("shape", [(2, 1), (17, 1), (400, 3), (60, 130)])
def test_equals_scipy_in_every_form_and_in_bursts(linkage, shape, monkeypatch):
    monkeypatch.setattr(_linkage, "WORK_PER_CALL", 20_000)
    X = np.random.default_rng(0).normal(size=shape)
    expected = hierarchy.linkage(X, linkage)
    assert_allclose(tree_of(X, linkage), expected, 1e-9)
    assert_allclose(tree_of(sparse.csr_array(X), linkage), expected, 1e-9)
    distances = squareform(pdist(X))
    assert_allclose(tree_of(distances, linkage, metric="precomputed"), expected, 1e-9)
    assert_array_equal(distances, squareform(pdist(X)))


@pytest.mark.parametrize(
    ("linkage", "metric"),
    [("average", "cosine"), ("complete", "canberra"), ("ward", "seuclidean")],
)
def test_other_metrics_equal_scipy(linkage, metric):
    X = np.random.default_rng(0).random((350, 4)) * [1, 2, 3, 4]
    expected = hierarchy.linkage(pdist(X, metric), linkage)
    assert_allclose(tree_of(X, linkage, metric=metric), expected, 1e-8)


def test_booleans_under_a_boolean_metric_bring_no_warning():
    X = np.random.default_rng(0).random((40, 30)) < 0.5
    expected = hierarchy.linkage(X, "single", "jaccard")
    assert_allclose(tree_of(X, "single", metric="jaccard")[:, 2], expected[:, 2])


@pytest.mark.parametrize("linkage", ["complete", "average", "weighted", "ward"])
def test_ties_go_as_in_exact_arithmetic_whatever_the_unit(linkage):
    X = load_iris().data
    exact = hierarchy.linkage(np.rint(10 * X), linkage)
    for changed in X, X / 2.54, X + 100:
        fitted = HierarchicalClustering(linkage=linkage).fit(changed)
        for k in range(2, 12):
            assert_array_equal(fitted.cut(k), _tree.cut_tree(exact, k))


@pytest.mark.parametrize("linkage", LINKAGES)
def test_shift_unit_and_dtype_change_no_height(linkage):
    heights = tree_of(B, linkage)[:, 2]
    assert_allclose(tree_of(B + 1.7e9, linkage)[:, 2], heights, 1e-9)
    assert_allclose(tree_of(B * 1e-100, linkage)[:, 2], heights * 1e-100, 1e-9)
    assert_allclose(tree_of(B.astype(np.float32), linkage)[:, 2], heights, 1e-9)
    apart = tree_of(np.r_[B * 1e-9, B + 3e8], linkage)[:-1, 2]
    assert_allclose(np.sort(apart), np.sort(np.r_[heights * 1e-9, heights]), 1e-9)


@pytest.mark.parametrize("linkage", LINKAGES)
@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(st.integers(2, 40), st.integers(1, 4), st.sampled_from([0, 1e-10]))
def test_a_cut_has_exactly_k_clusters_under_ties(linkage, n, levels, jitter):
    rng = np.random.default_rng(n)
    X = rng.integers(0, levels, (n, 2)) + jitter * rng.random((n, 2))
    fitted = HierarchicalClustering(1, linkage=linkage).fit(X)
    assert hierarchy.is_valid_linkage(fitted.linkage_matrix_)
    assert [len(set(fitted.cut(k))) for k in range(1, n + 1)] == list(range(1, n + 1))


def test_the_threshold_equals_scikit_learns_and_stops_at_an_inversion():
    for threshold in 0, 1, 5, 1000:
        ours = HierarchicalClustering(distance_threshold=threshold).fit(B)
        theirs = AgglomerativeClustering(None, distance_threshold=threshold).fit(B)
        assert ours.n_clusters_ == theirs.n_clusters_
        assert adjusted_rand_score(ours.labels_, theirs.labels_) == 1
    triangle = [[0, 0], [1, 0], [0.5, 0.9]]  # merges at 1, then at 0.9
    fitted = HierarchicalClustering(linkage="centroid", distance_threshold=0.95)
    assert fitted.fit(triangle).n_clusters_ == 3


def test_predict_follows_the_nearest_row_and_ignores_later_changes():
    X, new = B.copy(), np.array([[-3.0], [17], [19]])
    fitted = HierarchicalClustering(3).fit(X)
    X[:] = 0
    assert fitted.predict(new).tolist() == [0, 1, 2]
    fitted = HierarchicalClustering(3, metric="precomputed").fit(cdist(B, B))
    assert fitted.predict(cdist(new, B)).tolist() == [0, 1, 2]


def test_the_cophenetic_correlation_spans_strips(monkeypatch):
    monkeypatch.setattr(_tree, "STRIP_VALUES", 3000)
    X = np.random.default_rng(0).normal(size=(100, 2))
    fitted = HierarchicalClustering(linkage="median").fit(X)
    expected = hierarchy.cophenet(fitted.linkage_matrix_, pdist(X))[0]
    assert_allclose(fitted.cophenetic_correlation(), expected, 1e-12)


@pytest.mark.parametrize("X", [[[0.0]], [[0.0], [1]], np.ones((4, 2)), np.eye(5)])
def test_an_undefined_cophenetic_correlation_is_an_error(X):
    with pytest.raises(ValueError, match="0/0"):
        HierarchicalClustering(1, linkage="median").fit(X).cophenetic_correlation()


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"metric": "manhattan"}, "needs Euclidean distances"),
        ({"linkage": "mcquitty"}, "linkage must be one of"),
        ({"n_clusters": 10}, "n_samples=9 should be"),
        ({"n_clusters": None}, "n_clusters must be an integer"),
        ({"distance_threshold": -1}, "distance_threshold must be"),
    ],
)
def test_bad_parameters_are_named(params, message):
    with pytest.raises(ValueError, match=message):
        HierarchicalClustering(**params).fit(B)


def test_a_matrix_that_cannot_fit_is_refused(monkeypatch):
    with pytest.raises(MemoryError, match=r"5,120\.0 GB"):
        tree_of(np.zeros((800_000, 1)), "average")
    monkeypatch.setattr(_memory, "_room_in_cgroups", lambda: [100_000_000])
    with pytest.raises(MemoryError, match=r"only 0\.1 GB"):
        tree_of(np.zeros((4000, 1)), "diana")


@pytest.mark.parametrize("linkage", ["ward", "single"])
def test_memory_is_linear(linkage):
    X = np.random.default_rng(0).normal(size=(4000, 4))
    tree_of(X[:10], linkage)
    tracemalloc.start()
    tree_of(X, linkage)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20 * X.nbytes


@pytest.mark.parametrize("linkage", ["ward", "single"])
def test_ctrl_c_stops_a_fit(linkage):
    tree_of(B, linkage)
    X = np.random.default_rng(0).normal(size=(300_000, 2))
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.2, _thread.interrupt_main).start()
        tree_of(X, linkage)


@pytest.mark.parametrize(
    "estimator",
    [
        HierarchicalClustering(),
        HierarchicalClustering(linkage="diana"),
        HierarchicalClustering(linkage="average", metric="manhattan"),
        AgglomerativeClustering(),
        AgglomerativeClustering(linkage="complete"),
    ],
    ids=repr,
)
@pytest.mark.parametrize("kind", ["plain", "bootstrap", "tied"])
def test_the_path_equals_refitting(estimator, kind):
    rng, k_values = np.random.default_rng(0), [1, 2, 3, 6, 9]
    X = load_iris().data if kind == "tied" else rng.normal(size=(80, 3))
    X = Data(X[rng.integers(0, 80, 80)] if kind == "bootstrap" else X).X
    path, refitting = path_for(estimator), Path(estimator, "n_clusters")
    expected = refitting.labels(X, k_values)
    for k, fit, labels, refitted in zip(
        k_values, path.fit(X, k_values), path.labels(X, k_values), expected, strict=True
    ):
        assert fit.estimator.n_clusters == fit.estimator.n_clusters_ == k
        assert_array_equal(fit.labels, refitted)
        assert adjusted_rand_score(labels, refitted) == 1
    assert_allclose(path.within_ss(X, k_values), refitting.within_ss(X, k_values))
    assert not hasattr(estimator, "labels_")


def test_scikit_learns_ward_is_fitted_on_the_data_only(monkeypatch):
    X, fit, fitted = make_blobs(90, random_state=1)[0], AgglomerativeClustering.fit, []
    monkeypatch.setattr(
        AgglomerativeClustering, "fit", lambda self, X: fitted.append(X) or fit(self, X)
    )
    theirs = GapStatistic(AgglomerativeClustering(), random_state=0).fit(X)
    path_for(AgglomerativeClustering()).labels(np.r_[X, X[:40]], [2, 3])
    assert len(fitted) == 1
    assert type(theirs.best_estimator_) is AgglomerativeClustering
    ours = GapStatistic(HierarchicalClustering(), random_state=0).fit(X)
    assert_allclose(ours.gap_, theirs.gap_)
    assert ours.n_clusters_ == 3
