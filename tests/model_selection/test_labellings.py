"""Ranking labellings that other tools have made."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score, pairwise_distances

from skclustval import compare_clusterings
from skclustval.cluster import KMeans
from skclustval.plot import ClusterTreeDisplay

X, TRUTH = make_blobs(200, 5, centers=4, random_state=1)
LABELLINGS = {
    "merged": np.minimum(TRUTH, 2),
    "true": np.array(list("abcd"))[TRUTH],
    "split": TRUTH * 2 + (X[:, 0] % 1 > 0.5),
    "one": np.zeros(200, int),
}


def test_the_true_groups_win_and_y_changes_nothing():
    found = compare_clusterings(X, LABELLINGS, y=np.minimum(TRUTH, 2))
    results = pd.DataFrame(found.results_).set_index("name")
    assert found.best_name_ == "true"
    assert results.index[-1] == "one"
    assert results["score"].is_monotonic_decreasing
    assert results.loc["merged", "adjusted_rand"] == 1
    assert results.loc["split", "n_clusters"] == 8
    assert not found.doubts_
    assert "Best: true, with 4 clusters." in repr(found)
    labels = list(found.labellings_.values())
    assert_allclose(
        found.agreement_,
        [[adjusted_rand_score(a, b) for b in labels] for a in labels],
        atol=1e-12,
    )


@pytest.mark.parametrize(
    ("table", "metric"),
    [
        (sparse.csr_array(X), "euclidean"),
        (X, "cosine"),
        (pairwise_distances(X), "precomputed"),
        (pd.DataFrame(X).assign(kind=LABELLINGS["true"]), "gower"),
    ],
)
def test_any_input_and_metric(table, metric):
    found = compare_clusterings(table, pd.DataFrame(LABELLINGS), metric=metric)
    assert found.best_name_ == "true"


def test_rings_beat_k_means():
    rings, y = make_circles(400, noise=0.04, factor=0.5, random_state=0)
    labellings = {k: KMeans(k, random_state=0).fit_predict(rings) for k in (2, 8)}
    assert compare_clusterings(rings, labellings | {"rings": y}).best_name_ == "rings"


def test_calling_most_rows_noise_ranks_last():
    cores = np.where(np.arange(200) < 80, TRUTH, -1)
    labellings = {"cores": cores, "nothing": np.full(200, -1), **LABELLINGS}
    del labellings["true"]
    found = compare_clusterings(X, labellings)
    assert list(found.results_["name"][-2:]) == ["cores", "nothing"]
    assert found.results_["coverage"][-2] == 0.4
    (doubt,) = compare_clusterings(X, {"cores": cores}).doubts_
    assert doubt.code == "noise"


def test_the_consensus_mends_the_errors_of_each():
    rng = np.random.default_rng(0)
    flawed = {
        name: rng.permutation(4)[
            np.where(rng.random(200) < 0.1, rng.integers(4, size=200), TRUTH)
        ]
        for name in "abcde"
    }
    found = compare_clusterings(X, flawed, y=TRUTH)
    assert found.results_["adjusted_rand"].max() < 0.9
    assert adjusted_rand_score(TRUTH, found.consensus_) > 0.98


def test_the_consensus_keeps_the_noise_that_most_see():
    some = np.where(np.arange(200) < 10, -1, TRUTH)
    found = compare_clusterings(X, {"a": some, "b": some, "c": TRUTH})
    assert_array_equal(found.consensus_ == -1, some == -1)


def test_one_cloud_is_one_cluster():
    cloud = np.random.default_rng(0).normal(size=(200, 5))
    halves = {"halves": KMeans(2, random_state=0).fit_predict(cloud)}
    assert [one.code for one in compare_clusterings(cloud, halves).doubts_] == [
        "no_structure"
    ]
    assert compare_clusterings(cloud, halves | {"one": [0] * 200}).best_name_ == "one"


@pytest.mark.parametrize(
    ("labellings", "message"),
    [
        ([TRUTH], "must be a dict"),
        ({"model": KMeans()}, "Pass its labels_"),
        ({}, "must be a dict"),
        ({"short": TRUTH[1:]}, r"labellings\['short'\] must have shape \(200,\)"),
    ],
)
def test_refusals(labellings, message):
    with pytest.raises(ValueError, match=message):
        compare_clusterings(X, labellings)


def test_the_tree_shows_them_by_name():
    display = ClusterTreeDisplay.from_estimator(compare_clusterings(X, LABELLINGS))
    ticks = [tick.get_text() for tick in display.ax_.get_yticklabels()]
    assert ticks == ["one (1)", "merged (3)", "true (4)", "split (8)"]
    assert display.chosen == 2


def test_random_labels_do_not_borrow_the_significance_of_the_data():
    random = dict(enumerate(np.random.default_rng(0).integers(4, size=(10, 200))))
    assert compare_clusterings(X, random).results_["p_value"].min() > 0.05


def test_bad_labellings_do_not_make_the_data_one_cloud():
    rows, _ = make_blobs(300, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
    ranked = compare_clusterings(rows, {"one": [0] * 300, "wrong": np.arange(300) % 2})
    assert [doubt.code for doubt in ranked.doubts_] == ["unreliable"]
