"""A report tells the fitted rows from new ones, and refuses a foreign table."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.optimize import linear_sum_assignment
from sklearn import cluster
from sklearn.datasets import load_wine, make_blobs
from sklearn.decomposition import NMF
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler, scale

from skclustval import (
    AutoCluster,
    ClusterIndexSearch,
    ClusteringComparison,
    ClusterReport,
    match_clusters,
    plot,
)
from skclustval._inspection import Clustering
from skclustval.cluster import (
    HierarchicalClustering,
    InductiveClusterer,
    KMeans,
    KMedoids,
    Leiden,
)
from skclustval.datasets import make_voltammograms

WINE = load_wine().data
SCALED = scale(WINE)
SEED = {"random_state": 0}
PREDICTORS = [
    KMeans(3, **SEED),
    KMedoids(3),
    HierarchicalClustering(3),
    Leiden(0.3, **SEED),
    InductiveClusterer(cluster.AgglomerativeClustering(3)),
    GaussianMixture(3, **SEED),
    ClusterIndexSearch(k_values=[2, 3, 4], **SEED),
    AutoCluster(k_values=[2, 3, 4], **SEED),
]


def name(estimator):
    return type(estimator).__name__


def blobs(sizes, seed, n_features=4):
    centres = 14 * np.eye(4, n_features)[: len(sizes)]
    spreads = [0.7, 1, 1.5, 1][: len(sizes)]
    return make_blobs(sizes, centers=centres, cluster_std=spreads, random_state=seed)


@pytest.mark.parametrize(
    "estimator",
    [
        *PREDICTORS,
        cluster.MeanShift(bandwidth=3.5),
        cluster.AgglomerativeClustering(3),
        cluster.DBSCAN(2.3),
    ],
    ids=name,
)
def test_a_table_in_another_space_is_refused(estimator):
    estimator.fit(SCALED)
    assert Clustering.from_estimator(estimator, SCALED).remark == ""
    for table in (WINE, WINE[:50], SCALED[:, :5]):
        with pytest.raises(ValueError, match="describe=table"):
            ClusterReport(estimator, table)


@pytest.mark.parametrize("display", ["Silhouette", "ClusterMap", "Profile"])
def test_displays_refuse_foreign_rows_and_mark_new_ones(display):
    draw = getattr(plot, f"{display}Display").from_estimator
    model = KMeans(3, **SEED).fit(SCALED[::2])
    assert draw(model, SCALED[::2]).ax_.get_title("right") == ""
    assert draw(model, SCALED[1::2]).ax_.get_title("right").startswith("new rows")
    with pytest.raises(ValueError, match="describe=table"):
        draw(model, WINE)


def test_other_scalings_and_columns_are_refused():
    table = pd.DataFrame(SCALED).add_prefix("c")
    for fitted, given in [
        (WINE, SCALED),
        (SCALED, MinMaxScaler().fit_transform(WINE)),
        (table, table.iloc[:, ::-1]),
    ]:
        for model in KMeans(3, **SEED), PREDICTORS[-1]:
            with pytest.raises(ValueError, match="describe=table"):
                ClusterReport(model.fit(fitted), given)
    pipe = make_pipeline(StandardScaler(), KMeans(3)).fit(WINE)
    with pytest.raises(ValueError, match="describe=table"):
        ClusterReport(pipe, SCALED)


@pytest.mark.parametrize(
    "estimator",
    [
        cluster.AgglomerativeClustering(3),
        cluster.DBSCAN(2.5),
        cluster.HDBSCAN(copy=True),
    ],
    ids=name,
)
def test_shuffled_rows_are_refused_without_predict(estimator):
    X = blobs([60] * 3, 0)[0]
    assert ClusterReport(estimator.fit(X), X).to_dict()["rows"] == "fitted"
    with pytest.raises(ValueError, match="another order"):
        ClusterReport(estimator, X[::-1])


@pytest.mark.parametrize("estimator", PREDICTORS, ids=name)
def test_new_rows_are_called_new_and_measured_against_the_fit(estimator):
    X = blobs([100] * 3, 0)[0]
    new, groups = blobs([150, 60, 30, 60], 1)
    report = ClusterReport(estimator.fit(X), new)
    facts, labels = report.to_dict(), estimator.predict(new)
    outside = facts["new_rows"]["outside"]
    assert set(np.flatnonzero(groups == 3)) <= set(outside)
    assert facts["new_rows"]["outside_share"] == len(outside) / 300 < 0.25
    for one in facts["new_rows"]["sizes"]:
        assert one["share"] == np.mean(labels == one["label"])
        assert one["fitted_share"] == pytest.approx(1 / 3)
    assert "fit no cluster" in " ".join(repr(report).split())
    if hasattr(estimator, "labels_"):
        assert facts["verdict"]["headline"] == "3 clusters in 300 new rows"
        assert ClusterReport(estimator, X[::-1]).to_dict()["rows"] == "reordered"


@pytest.mark.parametrize("n_features", [4, 50])
@pytest.mark.parametrize("estimator", [PREDICTORS[0], PREDICTORS[2]], ids=name)
def test_few_rows_like_the_fitted_ones_fit_no_cluster(estimator, n_features):
    shares = [
        Clustering.from_estimator(
            estimator.fit(blobs([80] * 3, seed, n_features)[0]),
            blobs([70] * 3, 100 + seed, n_features)[0],
        ).origin.is_outside.mean()
        for seed in range(20)
    ]
    assert 0 < np.mean(shares) < 0.025


def test_names_and_sizes_cover_clusters_that_new_rows_lack():
    X, y = blobs([50] * 3, 0)
    model = KMeans(3, **SEED).fit(X)
    label = model.labels_[y == 1][0]
    report = ClusterReport(model, X[y == 1] + 0.01, cluster_names=list("abc"))
    facts = report.to_dict()
    assert facts["verdict"]["headline"] == "50 new rows in 1 of the 3 clusters"
    assert facts["clusters"][0]["name"] == "abc"[label]
    assert "These rows against the fit" in report.to_html()


def test_a_comparison_refuses_the_table_of_another_sensor():
    scans = make_voltammograms(3, **SEED).data
    study = ClusteringComparison(
        {"slope": np.diff}, k_values=[5], n_references=20, n_resamples=2, **SEED
    ).fit(scans)
    for sensor, variant in study.variants_.items():
        assert Clustering.from_estimator(variant, scans[sensor]).is_stored
        for other in set(scans) - {sensor}:
            with pytest.raises(ValueError, match="describe=table"):
                ClusterReport(variant, scans[other])


@pytest.mark.parametrize(
    "estimator", [*PREDICTORS[:2], cluster.KMeans(3, **SEED)], ids=name
)
def test_new_rows_with_the_same_labels_are_not_taken_for_the_fitted(estimator):
    rng, centres = np.random.default_rng(0), 3 * (np.arange(150) % 3)[:, None]
    X, *others = rng.normal(centres, 1, (30, 150, 100))
    assert Clustering.from_estimator(estimator.fit(X), X).is_stored
    assert not any(
        Clustering.from_estimator(estimator, one).is_stored for one in others
    )


def test_weights_and_approximate_steps_do_not_make_fitted_rows_new():
    weights = np.random.default_rng(0).random(len(WINE)) / 100
    weighted = KMeans(3, **SEED).fit(SCALED, sample_weight=weights)
    assert_array_equal(
        Clustering.from_estimator(weighted, SCALED).labels, weighted.labels_
    )
    assert "new" not in ClusterReport(weighted, SCALED).to_dict()["verdict"]["headline"]
    steps = MinMaxScaler(), NMF(3, tol=0.01, **SEED)
    for model in PREDICTORS[0], PREDICTORS[2]:
        pipe = make_pipeline(*steps, model).fit(WINE)
        assert Clustering.from_estimator(pipe, WINE).is_stored


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ([0, 0, 1, 1, 2], [2, 2, 0, 0, 1], [0, 0, 1, 1, 2]),
        ([5, 5, 5, 7, 7], [0, 0, 1, 2, -1], [5, 5, 8, 7, -1]),
        (list("aaabb"), [1, 1, 1, 1, -1], [*"aaaa", -1]),
        (["new 1", "new 1", None, None], [0, 0, 1, 1], ["new 1"] * 2 + ["new 2"] * 2),
        ([0, 0, 1, -1, -1], list("xxxyy"), [0, 0, 0, 2, 2]),
        ([-1, -1], [4, 3], [1, 0]),
        # Taking the greatest overlap first would keep three rows, not four.
        ([0, 0, 0, 0, 0, 1, 1], [0, 0, 0, 1, 1, 0, 0], [1, 1, 1, 0, 0, 1, 1]),
    ],
)
def test_clusters_keep_their_names_across_a_refit(old, new, expected):
    assert match_clusters(old, new).tolist() == expected


def test_labels_of_other_rows_are_not_matched():
    with pytest.raises(ValueError, match="same rows"):
        match_clusters([0, 1], [0, 1, 1])
    with pytest.raises(ValueError, match="another order"):
        match_clusters(pd.Series([0, 1]), pd.Series([0, 1], index=[1, 0]))


@pytest.mark.parametrize("seed", range(20))
def test_matching_keeps_as_many_names_as_the_best_assignment(seed):
    rng = np.random.default_rng(seed)
    old, new = (rng.integers(rng.integers(1, 12), size=30) for _ in range(2))
    shared = pd.crosstab(old, new).to_numpy()
    most = shared[linear_sum_assignment(shared, maximize=True)].sum()
    assert np.sum(match_clusters(old, new) == old) == most
