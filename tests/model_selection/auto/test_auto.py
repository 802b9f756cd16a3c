import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.datasets import load_iris, make_blobs, make_circles, make_moons
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from skclustval import AutoCluster, ClusterReport
from skclustval._selection import panel
from tests.model_selection.shapes import blobs

BLOBS, BLOB_LABELS = make_blobs(150, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
GRID = np.indices((5, 5)).reshape(2, -1).T / 4
NINE = np.array([0, 1, 2, 10, 11, 12, 20, 21, 22.0])[:, None]


def fit(X, **options):
    return AutoCluster(random_state=0, **options).fit(X)


def said(auto):
    return " ".join(auto.summary().split())


def stripes(rng):
    y = np.arange(450) % 3
    return rng.normal(size=(450, 2)) * [0.12, 2] + np.outer(y, [1, 0]), y


def corners(rng, k, size, distance, n_features):
    y = np.repeat(np.arange(k), size)
    centres = np.eye(n_features) * distance / np.sqrt(2)
    return centres[y] + rng.normal(size=(len(y), n_features)), y


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: make_moons(400, noise=0.06, random_state=0),
        lambda rng: make_moons(1500, noise=0.1, random_state=2),
        lambda rng: make_circles(400, noise=0.05, factor=0.5, random_state=0),
        lambda rng: make_blobs(
            [400, 40, 20], centers=[[0, 0], [9, 0], [9, 6]], random_state=0
        ),
        stripes,
        lambda rng: corners(rng, 8, 30, 12, 400),
    ],
    ids=["moons", "noisy moons", "rings", "unequal", "stripes", "wide"],
)
def test_finds_planted_groups(make):
    X, y = make(np.random.default_rng(0))
    auto = fit(X)
    assert auto.n_clusters_ == y.max() + 1
    assert adjusted_rand_score(y, auto.labels_) > 0.97


@pytest.mark.parametrize(
    "draw",
    [
        lambda rng: rng.random((300, 2)),
        lambda rng: rng.normal(size=(300, 5)),
        lambda rng: rng.normal(size=(120, 448)),
        lambda rng: rng.lognormal(size=(300, 3)),
        lambda rng: rng.standard_t(3, (300, 30)),
        lambda rng: rng.poisson(3, (300, 2)),
        lambda rng: rng.normal(size=(100, 2)).repeat(3, axis=0),
        lambda rng: rng.normal(size=(100, 2)).repeat(3, 0) + rng.random((300, 2)) / 1e3,
    ],
    ids=[
        *["uniform", "Gaussian", "wide", "skewed", "heavy tails"],
        *["counts", "copies", "replicates"],
    ],
)
def test_one_cloud_is_one_cluster(draw):
    auto = fit(draw(np.random.default_rng(0)))
    assert auto.n_clusters_ == 1 and not auto.labels_.any()
    assert "no split is better" in said(auto)


@pytest.mark.parametrize(
    ("X", "k"),
    [
        (NINE, 3),
        (NINE + 1.7e9, 3),
        (NINE * 1e-9, 3),
        (np.r_[BLOBS, BLOBS + 3e8], 6),
        (np.repeat([0.0, 1, 5], 3)[:, None], 3),
        (np.vstack([GRID + 10 * np.array(c) for c in np.ndindex(3, 3)]), 9),
        (np.indices((10, 10)).reshape(2, -1).T / 9, 1),
        (np.r_[BLOBS, [[1e7, 1e7]]], 3),
        (np.r_[np.zeros((100, 2)), BLOBS + 9], 4),
        (np.ones((20, 3)), 1),
        ([[1.0, 2.0]], 1),
        (sparse.csr_array(np.ones((20, 1500))), 1),
        (sparse.csr_array(np.eye(2, 1500)), 1),
    ],
)
def test_hard_inputs(X, k):
    auto = fit(X)
    assert auto.n_clusters_ == k
    assert said(auto).startswith(f"{k} cluster")
    np.testing.assert_array_equal(auto.predict(X), auto.labels_)


@pytest.mark.parametrize(
    "change",
    [
        lambda X: X * 1e-80,
        lambda X: X + 1e8,
        lambda X: X.astype(np.float32),
        lambda X: np.c_[X, np.ones(len(X))],
        lambda X: pd.DataFrame(X, columns=["a", "b"]),
        sparse.csr_array,
    ],
)
def test_the_form_of_the_data_changes_nothing(change):
    expected, auto = fit(BLOBS), fit(change(BLOBS))
    np.testing.assert_array_equal(auto.labels_, expected.labels_)
    assert auto.best_score_ == pytest.approx(expected.best_score_, rel=1e-6)


def test_wide_sparse_counts():
    topics = np.arange(150) % 3
    rates = np.where(topics[:, None] == np.arange(3000) // 1000, 0.05, 0.002)
    X = sparse.csr_array(np.random.default_rng(0).poisson(rates))
    assert adjusted_rand_score(topics, fit(X).labels_) > 0.95


def test_results_describe_the_candidates():
    auto = fit(BLOBS, k_values=range(1, 7))
    results = pd.DataFrame(auto.results_)
    assert set(results["n_clusters"]) == set(range(1, 7))
    assert results["family"].nunique() == 7
    assert sorted(results["rank"]) == list(range(1, len(results) + 1))
    best = results.iloc[auto.best_index_]
    assert (best["rank"], best["agreement"], best["score"]) == (1, 1, auto.best_score_)
    agreement = [
        adjusted_rand_score(auto.labels_, row) for row in auto.candidate_labels_
    ]
    np.testing.assert_allclose(agreement, results["agreement"], atol=1e-12)


def test_a_coarser_grouping_is_listed_as_plausible():
    X, y = make_blobs(240, centers=[[0, 0], [0, 9], [60, 0], [60, 9]], random_state=0)
    auto = fit(X)
    assert auto.n_clusters_ == 4 and "Other levels" in said(auto)
    assert 1 in [adjusted_rand_score(y // 2, one.labels) for one in auto.alternatives_]
    assert all(one.agreement < 0.8 for one in auto.alternatives_)


def test_large_data_is_chosen_on_a_sample_that_keeps_a_rare_cluster():
    centres = [[0, 0, 0], [9, 0, 0], [0, 9, 0]]
    X, y = make_blobs([20_000, 9_850, 150], centers=centres, random_state=0)
    auto = fit(X, k_values=range(1, 6))
    assert adjusted_rand_score(y, auto.labels_) > 0.999
    assert np.bincount(auto.labels_)[2] == 150
    assert set(auto.results_["n_rows"]) == {panel.MAX_ROWS}
    assert "sample of 5,000 of the 30,000 rows" in said(auto)


def test_noise_is_marked_only_on_request():
    X = np.r_[BLOBS, [[30, 30], [-25, 4]]]
    assert fit(X).labels_.min() == 0
    auto = fit(X, allow_noise=True)
    assert auto.n_clusters_ == 3 and (auto.labels_[-2:] == -1).all()
    assert (auto.labels_ == -1).mean() < 0.05
    np.testing.assert_array_equal(auto.predict(X), auto.labels_)
    assert (auto.predict([[0, 0], [0, 99]]) == -1).tolist() == [False, True]


def test_k_values_are_obeyed():
    assert fit(BLOBS, k_values=[5]).n_clusters_ == 5
    assert fit(GRID, k_values=[2]).n_clusters_ == 2
    with pytest.warns(UserWarning, match="Extend k_values"):
        assert fit(BLOBS, k_values=[1, 2]).n_clusters_ == 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"k_values": 3}, "must list"),
        ({"k_values": [60]}, "too few to judge 60"),
        ({"allow_noise": "yes"}, "allow_noise"),
        ({"metric": "manhattan"}, "metric must be one of"),
        ({"prepare": True}, "prepare must be one of"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        fit(BLOBS, **options)


def test_jobs_row_order_and_pickling_change_nothing():
    expected, order = fit(BLOBS), np.random.default_rng(0).permutation(len(BLOBS))
    auto = pickle.loads(pickle.dumps(fit(BLOBS[order], n_jobs=2)))
    np.testing.assert_array_equal(auto.results_["score"], expected.results_["score"])
    np.testing.assert_array_equal(auto.predict(BLOBS), expected.labels_)


def test_clusters_that_overlap_are_split_and_trusted_less():
    found = []
    for seed in range(5):
        X, y = corners(np.random.default_rng(seed), 6, 40, 4, 10)
        auto = fit(X)
        found.append(
            auto.n_clusters_ == 6 and adjusted_rand_score(y, auto.labels_) > 0.6
        )
        assert auto.reliability_ < fit(BLOBS).reliability_
    assert sum(found) >= 4


@pytest.mark.parametrize("n_features", [2, 10])
def test_a_large_cluster_beside_small_ones_stays_whole(n_features):
    y, found = np.repeat(range(3), [400, 40, 20]), []
    for seed in range(5):
        rng = np.random.default_rng(seed)
        centres = blobs(rng, 3, 1, n_features, apart=11)
        found.append(fit(rng.normal(centres[y])).n_clusters_)
    assert found.count(3) >= 4


def test_an_unreliable_answer_is_doubted():
    X, _ = corners(np.random.default_rng(0), 8, 40, 2, 30)
    auto = fit(X, k_values=[8])
    assert auto.reliability_ < 0.6 and "is low" in said(auto)
    assert {"no_structure", "unreliable"} <= {doubt.code for doubt in auto.doubts_}
    assert "is high" in said(fit(BLOBS))


def topics(rng, n_domains, n_topics, size, n_features=64):
    """Give unit vectors of topics within domains."""
    domains = np.repeat(rng.normal(size=(n_domains, n_features)), n_topics, axis=0)
    centres = np.repeat(rng.normal(domains, 0.6), size, axis=0)
    return normalize(rng.normal(centres, 0.5)), np.arange(len(centres)) // size


def test_topics_and_their_domains_are_both_offered():
    X, y = topics(np.random.default_rng(0), 4, 8, 25)
    auto = fit(X.astype(np.float16))
    offered = [auto.labels_, *(one.labels for one in auto.alternatives_)]
    for truth in y, y // 8:
        assert max(adjusted_rand_score(truth, labels) for labels in offered) > 0.99


def test_clusters_of_one_level_have_no_alternative():
    assert not fit(corners(np.random.default_rng(0), 5, 40, 10, 8)[0]).alternatives_


def test_the_cosine_ignores_the_length_of_rows():
    rng = np.random.default_rng(0)
    X, y = topics(rng, 6, 1, 40)
    X *= rng.lognormal(0, 1, (len(X), 1))
    for table in X, sparse.csr_array(X):
        auto = fit(table, metric="cosine")
        assert adjusted_rand_score(y, auto.labels_) == 1
        np.testing.assert_array_equal(auto.predict(7 * table), auto.labels_)


def test_rows_of_flags_are_placed_as_well_as_by_the_true_centres():
    rng, y = np.random.default_rng(0), np.arange(600) % 3
    odds = np.where(np.arange(12) % 3 == np.arange(3)[:, None], 0.85, 0.15)
    X = 1.0 * (rng.random((600, 12)) < odds[y])
    auto, best = fit(X), adjusted_rand_score(y, (X @ odds.T).argmax(axis=1))
    assert adjusted_rand_score(y, auto.labels_) > best - 0.03
    assert auto.score(X) == pytest.approx(auto.best_score_, abs=0.05)


def test_a_forced_k_does_not_raise_the_reliability():
    X, _ = make_blobs(300, centers=9 * np.eye(6), random_state=0)
    assert fit(X, k_values=[6]).reliability_ > 0.8
    assert fit(X, k_values=[2]).reliability_ < 0.5
    cloud = np.random.default_rng(0).normal(size=(300, 2)) * [3, 1]
    assert fit(cloud, k_values=[2]).reliability_ < 0.5


@pytest.mark.parametrize("hold", [np.asarray, sparse.csr_array])
def test_rows_without_a_direction_are_doubted_and_can_be_reported(hold):
    X, _ = make_blobs(150, centers=9 * np.eye(3), random_state=0)
    X = hold(np.r_[X, np.zeros((2, 3))])
    auto = fit(X, metric="cosine", allow_noise=True)
    assert auto.labels_[-2:].tolist() == auto.predict(X[-2:]).tolist() == [-1, -1]
    assert "empty_rows" in [doubt.code for doubt in auto.doubts_]
    assert "3 clusters in 152 rows" in str(ClusterReport(auto, X))


def test_a_grouping_that_nearly_won_is_named():
    auto = fit(load_iris().data)
    (doubt,) = (one for one in auto.doubts_ if one.code == "close_second")
    assert f"{5 - auto.n_clusters_} clusters" in doubt
    assert not fit(BLOBS).doubts_
