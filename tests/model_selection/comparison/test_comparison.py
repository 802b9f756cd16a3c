import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.base import clone
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import make_circles
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler

from skclustval import (
    ClusterIndexSearch,
    ClusteringComparison,
    ClusterReport,
    ClusterStability,
    GapStatistic,
)
from skclustval.cluster import KMeans
from skclustval.datasets import make_voltammograms

DRINKS = make_voltammograms(
    5, n_repeats=2, n_potentials=40, electrodes={"worn": 0, "new": 1}, random_state=0
)
PREPARATIONS = {"raw": None, "one component": PCA(1), "slope": [np.diff, PCA(4)]}
QUICK = {"n_references": 19, "n_resamples": 10, "random_state": 0}
NEW = DRINKS.data["new"]


def compare(X, y=None, groups=None, preparations=PREPARATIONS, **options):
    options = {**QUICK, "k_values": range(2, 8), **options}
    return ClusteringComparison(preparations, **options).fit(X, y, groups)


@pytest.fixture(scope="module")
def comparison():
    return compare(DRINKS.data, DRINKS.target, DRINKS.groups)


def test_finds_the_sensor_and_the_preparation(comparison):
    table = pd.DataFrame(comparison.results_)
    assert len(table) == 6 and table["score"].is_monotonic_decreasing
    assert table.loc[0, ["variant", "k", "adjusted_rand", "doubts"]].tolist() == [
        "new / slope",
        5,
        1,
        "",
    ]
    assert table["doubts"][table["preparation"] == "raw"].eq("not significant").all()
    assert "Best: new / slope, with 5 clusters" in comparison.summary()
    assert "orange juice" in comparison.summary()


def test_columns_equal_the_tools_on_their_own(comparison):
    first = pd.DataFrame(comparison.results_).loc[0]
    Z, ks = comparison.best_estimator_[0].transform(NEW), range(2, 8)
    for name in ("silhouette", "calinski_harabasz", "davies_bouldin"):
        search = ClusterIndexSearch(k_values=ks, index=name, random_state=0).fit(Z)
        assert first[f"k_{name}"] == search.n_clusters_
        assert first[name] == pytest.approx(search.results_[name][search.best_index_])
    gap = GapStatistic(k_values=ks, n_references=19, random_state=0)
    gap.fit(Z, groups=DRINKS.groups)
    assert first["k_gap"] == gap.n_clusters_
    assert first["gap"] == pytest.approx(gap.gap_[gap.n_clusters_ - 2])
    stability = ClusterStability(k_values=[5], n_resamples=10, random_state=0)
    stability.fit(Z, groups=DRINKS.groups)
    assert first["stability"] == pytest.approx(stability.jaccard_.mean())
    expected = metrics.silhouette_score(Z, DRINKS.target)
    assert first["known_silhouette"] == pytest.approx(expected)


def test_known_groups_are_reported_for_each_variant(comparison):
    for name in ("adjusted_rand", "adjusted_mutual_info"):
        function = getattr(metrics, f"{name}_score")
        expected = [function(DRINKS.target, row) for row in comparison.variant_labels_]
        assert comparison.results_[name] == pytest.approx(expected)


@pytest.mark.parametrize(
    "y", [None, np.random.default_rng(0).permutation(DRINKS.target)]
)
def test_y_changes_nothing_in_the_ranking(comparison, y):
    other = pd.DataFrame(compare(DRINKS.data, y, DRINKS.groups).results_)
    table = pd.DataFrame(comparison.results_)
    pd.testing.assert_frame_equal(other.loc[:, :"doubts"], table.loc[:, :"doubts"])


def test_predicts_from_the_dict_or_the_chosen_table(comparison):
    for X in (DRINKS.data, NEW):
        np.testing.assert_array_equal(comparison.predict(X), comparison.labels_)
    with pytest.raises(ValueError, match="chosen sensor, 'new'"):
        comparison.predict({"worn": NEW})


def test_minus_one_is_a_known_group():
    y = np.where(DRINKS.target == "coffee", -1, 1)
    assert compare(NEW, y).known_groups_[0].groups.tolist() == [-1, 1]


def test_noise_shows_no_structure():
    found = compare(np.random.default_rng(0).normal(size=(60, 30)), k_values=None)
    assert found.p_value_ > 0.05
    assert found.n_clusters_ == 1 and set(found.results_["k"]) == {1}
    assert found.summary().startswith("No variant shows structure")


def test_failed_variants_rank_last_with_their_reason():
    clusterers = {"Ward": AgglomerativeClustering(), "DBSCAN": DBSCAN(0.15)}
    preparations = {"too many": PCA(99), "slope": PREPARATIONS["slope"]}
    found = compare(
        NEW, DRINKS.target, preparations=preparations, clusterers=clusterers
    )
    table = pd.DataFrame(found.results_).set_index("variant")
    assert table["valid"].tolist() == [True, True, False, False]
    assert table.loc["slope / DBSCAN", ["k", "k_gap"]].tolist() == [5, 0]
    assert "too many / Ward: ValueError: n_components=99" in found.summary()


def test_precomputed_distances_are_ranked_too():
    average = AgglomerativeClustering(linkage="average", metric="precomputed")
    X = {name: cdist(*[np.diff(table)] * 2) for name, table in DRINKS.data.items()}
    found = compare(
        X,
        preparations={"raw": None},
        clusterers={"average": average},
        min_cluster_size=1,
    )
    assert found.best_params_["sensor"] == "new"
    assert metrics.adjusted_rand_score(DRINKS.target, found.labels_) == 1
    assert found.score(X) == pytest.approx(found.best_score_)


def test_n_iter_is_a_budget_of_variants():
    assert len(set(compare(DRINKS.data, n_iter=2).results_["variant"])) == 2


FRAME = pd.DataFrame(NEW)


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ({}, {}, "empty dict"),
        ({"a": NEW, "b": NEW[1:]}, {}, "same samples in the same order"),
        ({"a": FRAME[:10], "b": FRAME[9:]}, {}, "1 sample.s. in common"),
        (NEW, {"y": np.linspace(0, 1, 50)}, "y looks continuous"),
        (NEW, {"y": np.arange(50)}, "y looks continuous"),
        (NEW, {"rank_by": "known"}, "needs the known groups"),
        (NEW, {"index_options": {"dunn": {}}}, "key of index_options"),
        (NEW, {"index_options": {"gap": {"rule": 1}}}, "option of the gap"),
        ({"a": NEW, "b": NEW * np.nan}, {}, r"about X\['b'\]"),
        (NEW, {"y": [1, 2]}, "y must have shape"),
        (NEW, {"preparations": [None]}, "preparations must be a dict"),
        (NEW, {"preparations": {"scaled": StandardScaler}}, "must be a transformer"),
        (NEW, {"clusterers": {}}, "clusterers must be a dict"),
        (
            NEW,
            {"clusterers": {"a": "kmeans"}},
            r"clusterers\['a'\] must be a clusterer",
        ),
        (NEW, {"min_cluster_size": 40}, "None of the 18 candidates is valid"),
    ],
)
def test_refusals(X, options, message):
    with pytest.raises(ValueError, match=message):
        compare(X, **options)


def test_rows_of_unknown_group_are_clustered_but_not_reported_on():
    is_known = np.arange(len(NEW)) % 3 > 0
    y = np.where(is_known, DRINKS.target, None)
    found = compare(NEW, y, preparations={"slope": np.diff})
    known, names = found.known_groups_[0], DRINKS.target[is_known]
    assert known.confusion_matrix.sum() == is_known.sum()
    assert known.adjusted_rand == metrics.adjusted_rand_score(
        names, found.labels_[is_known]
    )
    assert known.known_silhouette == pytest.approx(
        metrics.silhouette_score(np.diff(NEW)[is_known], names)
    )
    with pytest.raises(ValueError, match="groups is missing for row 0"):
        compare(NEW, groups=y)
    with pytest.raises(ValueError, match="Every value of y is missing"):
        compare(NEW, [None] * len(NEW))


def test_a_function_that_works_in_place_changes_no_other_variant():
    def flatten(X):
        X[:, 1:] = 0
        return X

    X = NEW.copy()
    found = compare(X, preparations={"flat": flatten, "raw": None}).results_
    np.testing.assert_array_equal(X, NEW)
    assert len(set(found["silhouette"])) == 2


def test_curves_hold_each_index_at_every_k():
    options = {"silhouette": {"average": "clusters"}}
    found = compare(NEW, DRINKS.target, index_options=options)
    curves = pd.DataFrame(found.curves_).set_index(["variant", "k"])
    assert len(curves) == 3 * 6 and curves["valid"].all()
    assert curves.drop(columns="sensor").notna().all(axis=None)
    Z, row = found.variants_["slope"].best_estimator_[0].transform(NEW), ("slope", 5)
    widths = pd.Series(metrics.silhouette_samples(Z, DRINKS.target))
    expected = {
        "adjusted_rand": 1,
        "silhouette": widths.groupby(DRINKS.target).mean().mean(),
        "calinski_harabasz": metrics.calinski_harabasz_score(Z, DRINKS.target),
        "davies_bouldin": metrics.davies_bouldin_score(Z, DRINKS.target),
    }
    assert curves.loc[row, list(expected)].to_dict() == pytest.approx(expected)


def test_every_variant_is_a_clusterer_that_the_report_takes():
    X = {name: table.copy() for name, table in DRINKS.data.items()}
    X["new"][3] += 1000
    found = compare(X)
    assert list(found.variants_) == found.results_["variant"].tolist()
    assert 3 in found.stray_rows_
    for row, variant in enumerate(found.variants_.values()):
        table = X[found.results_["sensor"][row]]
        for labels in (variant.labels_, variant.predict(X), variant.predict(table)):
            np.testing.assert_array_equal(labels, found.variant_labels_[row])
    assert "<html" in ClusterReport(variant, X).to_html()


def test_any_family_may_win_unless_clusterers_are_given():
    X, y = make_circles(200, noise=0.03, factor=0.4, random_state=0)
    preparations = {"one component": PCA(1), "raw": None}
    found = compare(X, y, preparations=preparations)
    assert found.results_["adjusted_rand"][0] == 1
    assert found.best_params_["clusterer"] not in ("k-means", "Ward")
    assert found.best_params_["clusterer"] in found.summary()
    np.testing.assert_array_equal(found.predict(X), found.labels_)
    refitted = clone(found.best_estimator_).fit_predict(X)
    np.testing.assert_array_equal(refitted, found.labels_)
    only = compare(X, y, preparations=preparations, clusterers={"mine": KMeans()})
    assert set(only.results_["clusterer"]) == {"mine"}
    assert only.results_["adjusted_rand"].max() < 0.5


def test_the_table_says_how_each_index_fares_against_known_groups(comparison):
    curves = pd.DataFrame(comparison.curves_).set_index(["variant", "k"])
    for row in pd.DataFrame(comparison.results_).to_dict("records"):
        agreement = curves.loc[row["variant"], "adjusted_rand"]
        assert row["adjusted_rand_true_k"] == agreement[5]
        for name in ("silhouette", "calinski_harabasz", "davies_bouldin", "gap"):
            assert row[f"adjusted_rand_{name}"] == agreement[row[f"k_{name}"]]
            assert (name in row["found_true_k"]) == (row[f"k_{name}"] == 5)


def test_ranking_by_known_groups_follows_y_and_says_so(comparison):
    y = comparison.variant_labels_[-1]
    found = compare(DRINKS.data, y, DRINKS.groups, rank_by="known")
    agreement = found.results_["adjusted_rand"]
    assert agreement[0] == 1 and (np.diff(agreement) < 1e-9).all()
    assert "ranked by their agreement with the known groups" in found.summary()
    assert "not_significant" in [doubt.code for doubt in found.doubts_]
