"""Input on which other tools go wrong. The right values come from exact arithmetic."""

from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import kneighbors_graph
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skclustval import (
    AutoCluster,
    ClusterIndexSearch,
    ClusteringComparison,
    ClusterStability,
    FullDataSplit,
    GapStatistic,
    make_cluster_scorer,
    metrics,
)
from skclustval.cluster import HierarchicalClustering, KMeans, KMedoids
from skclustval.exceptions import UndefinedIndexError
from skclustval.metrics._registry import REGISTRY

B, y = np.array([0, 1, 2, 10, 11, 12, 20, 21, 22.0])[:, None], np.repeat([0, 1, 2], 3)
OF_B = {
    "silhouette": 0.862289562290,
    "calinski_harabasz": 300,
    "davies_bouldin": 2 / 15,
    "dunn": 4,
}
G = np.indices((5, 5)).reshape(2, -1).T / 4
T3 = np.vstack([G + c for c in ([0, 0], [10, 0], [0, 10])])
T3_LABELS = np.repeat([0, 1, 2], 25)
U = np.indices((10, 10)).reshape(2, -1).T / 9
COPIES = np.repeat([0.0, 1, 5], 3)[:, None]
LINKAGES = ["single", "complete", "average", "ward"]

CLUSTERERS = {
    "kmeans": partial(KMeans, 3, random_state=0),
    "kmedoids": partial(KMedoids, 3, random_state=0),
    "hierarchical": partial(HierarchicalClustering, 3),
}
SELECTORS = {
    "search": partial(ClusterIndexSearch, random_state=0),
    "vote": partial(ClusterIndexSearch, index="vote", random_state=0),
    "gap": partial(GapStatistic, n_references=20, random_state=0),
    "stability": partial(ClusterStability, n_resamples=10, random_state=0),
    "auto": partial(AutoCluster, random_state=0),
}
ESTIMATORS = CLUSTERERS | SELECTORS
every_estimator = pytest.mark.parametrize("make", ESTIMATORS.values(), ids=ESTIMATORS)
every_selector = pytest.mark.parametrize("make", SELECTORS.values(), ids=SELECTORS)


def close(expected, rel=1e-9):
    return pytest.approx(expected, rel=rel, abs=0, nan_ok=True)


def assert_values_of_b(X, labels=y, unit=1):
    scores, plain = metrics.evaluate(X, labels), metrics.evaluate(B, y)
    assert {name: scores[name] for name in OF_B} == close(OF_B)
    for name, value in plain.items():
        index = REGISTRY[name]
        if unit == 1 or "unit" in index.invariant_to:
            share = np.mean(np.asarray(labels) >= 0) if name == "dbcv" else 1
            assert scores[name] == close(share * value * unit**index.unit_power), name


def assert_finds(estimator, X, labels):
    estimator.fit(X)
    assert adjusted_rand_score(estimator.labels_, labels) == 1
    np.testing.assert_array_equal(estimator.predict(X), estimator.labels_)


# Numbers


@pytest.mark.parametrize("X", [B + 1.7e9, B.astype(int) + 1_700_000_000_000_000_000])
def test_timestamps(X):
    assert_values_of_b(X)


def test_small_units():
    assert_values_of_b(B * 1e-9, unit=1e-9)


@every_estimator
@pytest.mark.parametrize(
    "X",
    [
        T3 + 1.7e9,
        T3 * 1e-9,
        T3 * 1e100,
        (T3 + 1e6).astype(np.float32),
        np.c_[T3, np.ones(75)],
        pd.DataFrame(T3 * 4).add_prefix("x").convert_dtypes(dtype_backend="pyarrow"),
        pl.DataFrame(T3),
    ],
    ids=["shift", "small", "large", "float32", "constant", "arrow", "polars"],
)
def test_estimators_ignore_shift_unit_and_container(make, X):
    assert_finds(make(), X, T3_LABELS)


@every_estimator
def test_estimators_take_nanoseconds_or_say_what_they_would_lose(make):
    origin = 1_700_000_000_000_000_000
    assert_finds(make(), (T3 * 1e9).astype(int) + origin, T3_LABELS)
    with pytest.raises(ValueError, match="Subtract the column's minimum"):
        make().fit((T3 * 4).astype(int) + origin)


@pytest.mark.parametrize("n_zeros", [0, 100])
def test_tight_clusters_far_apart(n_zeros):
    X, labels = np.c_[np.r_[B, B + 3e8], np.zeros((18, n_zeros))], np.r_[y, y + 3]
    for given in (X, sparse.csr_array(X)):
        scores = metrics.evaluate(given, labels)
        for name in ("silhouette", "davies_bouldin", "dunn"):
            assert scores[name] == close(OF_B[name])
    for make in CLUSTERERS.values():
        assert_finds(make().set_params(n_clusters=6), X, labels)


def test_float32():
    i = np.arange(200000)
    X = np.c_[1000 + i % 2 + (i // 2 % 4) / 8, 2000 + (i // 8 % 2) / 8]
    linear = [n for n, one in REGISTRY.items() if not one.cost.is_quadratic]
    scores = metrics.evaluate(X.astype(np.float32), i % 2, linear)
    assert scores["davies_bouldin"] == close(0.2860307014088421)
    assert scores == close(metrics.evaluate(X, i % 2, linear))


@pytest.mark.parametrize("scale", [1e-100, 1e-3, 1, 1e100])
def test_dbcv_with_many_features(scale):
    X = np.c_[[0, 1, 3, 6, 10, 30, 31, 33, 36, 40], np.zeros((10, 383))] * scale
    assert metrics.dbcv_score(X, np.repeat([0, 1], 5)) == close(0.8795660000829445)


# Degenerate partitions


def test_one_centroid_for_two_clusters():
    scores = metrics.evaluate([[-1, 0], [1, 0], [0, -5], [0, 5]], [0, 0, 1, 1])
    for name in ("davies_bouldin", "ray_turi", "xie_beni", "sd_dis"):
        assert scores[name] == np.inf
    assert scores["calinski_harabasz"] == scores["pbm"] == 0


def test_clusters_of_equal_rows():
    scores = metrics.evaluate(COPIES, y)
    assert scores["calinski_harabasz"] == scores["dunn"] == scores["pbm"] == np.inf
    assert scores["silhouette"] == scores["dbcv"] == scores["gamma"] == 1
    assert scores["davies_bouldin"] == scores["c_index"] == 0
    search = ClusterIndexSearch(index="calinski_harabasz", random_state=0)
    assert search.fit(COPIES).n_clusters_ == 3


@pytest.mark.parametrize("name", ["search", "vote", "gap"])
def test_more_clusters_than_distinct_rows_are_invalid(name):
    fitted = SELECTORS[name](k_values=range(2, 6)).fit(COPIES)
    assert fitted.n_clusters_ == 3
    assert fitted.results_["valid"].tolist() == [True, True, False, False]
    assert fitted.results_["n_clusters"].tolist() == [2, 3, 3, 3]


@every_selector
def test_equal_rows_are_never_split(make):
    fitted = make(k_values=range(2, 6)).fit(np.repeat(COPIES, 10, axis=0))
    assert fitted.n_clusters_ == 3
    assert adjusted_rand_score(fitted.labels_, np.repeat(y, 10)) == 1


@pytest.mark.parametrize("make", CLUSTERERS.values(), ids=CLUSTERERS)
def test_a_clusterer_says_that_it_found_fewer_clusters(make):
    with pytest.warns(ConvergenceWarning, match="distinct rows"):
        labels = make().set_params(n_clusters=4).fit(COPIES).labels_
    assert adjusted_rand_score(labels, y) == 1


def test_a_singleton():
    scores = metrics.evaluate([[0], [1], [10]], [0, 0, 1])
    assert [scores[name] for name in list(OF_B)[:3]] == close(
        [161 / 270, 361 / 3, 1 / 19]
    )


@pytest.mark.parametrize("n_constant", [1, 100])
def test_undefined_indices_abstain(n_constant):
    X = np.c_[T3, np.ones((75, n_constant))]
    search = SELECTORS["vote"]().fit(X)
    assert search.n_clusters_ == 3
    assert "singular" in search.abstained_["det_ratio"]
    assert "column 2 of X is constant" in search.abstained_["ratkowsky_lance"]
    with pytest.raises(UndefinedIndexError, match="singular"):
        metrics.det_ratio_score(X, T3_LABELS)


# Labels, containers, distances


def test_minus_one_is_noise():
    X, labels = np.r_[B, [[-40], [62]]], np.r_[y, -1, -1]
    assert_values_of_b(X, labels)
    is_excluded = np.isnan(metrics.silhouette_samples(X, labels))
    np.testing.assert_array_equal(is_excluded, labels == -1)


@pytest.mark.parametrize("index", ["silhouette", "davies_bouldin", "dbcv", "vote"])
def test_calling_rows_noise_never_pays(index):
    # At the smaller radius only the middle of each square is dense enough.
    grid, estimator = {"eps": [0.36, 2]}, DBSCAN(min_samples=9)
    X = np.r_[T3, [[-1, -1], [9, -1], [-1, 9]]]
    search = ClusterIndexSearch(estimator, grid, index=index).fit(X)
    assert search.results_["coverage"].tolist() == [75 / 78, 1]
    assert search.best_params_ == {"eps": 2}
    if index != "vote":
        scorer = make_cluster_scorer(index)
        found = GridSearchCV(estimator, grid, scoring=scorer, cv=FullDataSplit()).fit(X)
        assert found.best_params_ == {"eps": 2}


def test_a_missing_label():
    with pytest.raises(ValueError, match="row 8"):
        metrics.evaluate(B, ["a"] * 3 + ["b"] * 3 + ["c", "c", np.nan])


def test_labels_indexed_in_another_order():
    with pytest.raises(ValueError, match="same index in another order"):
        metrics.evaluate(pd.DataFrame(B), pd.Series(y).sample(frac=1, random_state=0))


@pytest.mark.parametrize("bad", [np.nan, np.inf, None, "text"])
@pytest.mark.parametrize("name", [*ESTIMATORS, "evaluate"])
def test_a_bad_cell_names_its_column(name, bad):
    X = pd.DataFrame({"width": T3[:, 0], "depth": [*T3[1:, 1], bad]})
    options = {"prepare": None} if name == "auto" else {}
    read = ESTIMATORS[name](**options).fit if name in ESTIMATORS else metrics.evaluate
    with pytest.raises(ValueError, match=r"column 'depth'.*TablePreparer"):
        read(X, T3_LABELS)


@every_estimator
def test_input_is_never_modified(make):
    X = T3.copy()
    make().fit(X).predict(X)
    np.testing.assert_array_equal(X, T3)
    assert X.flags.writeable


def test_sparse_input():
    assert_values_of_b(sparse.csr_array(B))


@pytest.mark.parametrize("name", ESTIMATORS)
def test_estimators_take_sparse_input(name):
    assert_finds(ESTIMATORS[name](), sparse.csr_array(T3), T3_LABELS)


def test_sparse_input_stays_sparse():
    rows = np.arange(2000)
    X = sparse.csr_array((1 + rows / 2000, (rows, rows % 2)), (2000, 500_000))
    narrow = X[:, :2].toarray()
    names = ["calinski_harabasz", "davies_bouldin", "pbm", "sd_scat", "silhouette"]
    scores = metrics.evaluate(X, rows % 2, names)  # 8 GB if it were dense
    assert scores == close(metrics.evaluate(narrow, rows % 2, names))


ON_DISTANCES = {
    "evaluate": lambda X, metric: metrics.evaluate(X, y, metric=metric),
    "hierarchical": lambda X, metric: HierarchicalClustering(
        linkage="average", metric=metric
    ).fit(X),
    "kmedoids": lambda X, metric: KMedoids(2, metric=metric).fit(X),
    "search": lambda X, metric: ClusterIndexSearch(KMedoids(metric=metric)).fit(X),
}
on_distances = pytest.mark.parametrize("run", ON_DISTANCES.values(), ids=ON_DISTANCES)


@on_distances
@pytest.mark.parametrize(
    ("X", "cause"),
    [
        (kneighbors_graph(B, 2, mode="distance"), "neighbour graph"),
        (np.exp(-cdist(B, B)), "diagonal"),
        (np.triu(cdist(B, B)), "not symmetric"),
        (-cdist(B, B), "Negative"),
        (cdist(B, B)[:, :4], "not square"),
    ],
)
def test_no_full_dissimilarity(run, X, cause):
    with pytest.raises(ValueError, match=cause):
        run(X, "precomputed")


@every_estimator
def test_distances_taken_as_features(make):
    with pytest.warns(UserWarning, match="metric='precomputed'"):
        make().fit(cdist(T3, T3))
    with pytest.warns(UserWarning, match="metric='precomputed'"):
        metrics.evaluate(cdist(B, B), y)


@on_distances
@pytest.mark.parametrize(
    ("metric", "place"), [("seuclidean", "column 1"), ("cosine", "Row 0")]
)
def test_a_distance_of_zero_over_zero(run, metric, place):
    with pytest.raises(ValueError, match=place):
        run(np.c_[B, np.zeros(9)], metric)


def test_sampling_is_unbiased_with_a_tiny_cluster():
    X = np.r_[np.linspace(0, 1, 500), np.linspace(10, 11, 497), 1.1, 1.2, 1.3][:, None]
    labels = np.repeat([0, 1, 2], [500, 497, 3])
    estimates = [
        metrics.silhouette_score(X, labels, sample_size=100, random_state=seed)
        for seed in range(100)
    ]
    assert np.mean(estimates) == pytest.approx(0.68877, abs=3 * np.std(estimates) / 10)


# Choosing k


@pytest.mark.parametrize("linkage", [*LINKAGES, "centroid", "median"])
def test_tied_heights_are_cut_into_exactly_k(linkage):
    for k in range(1, 9):
        tree = HierarchicalClustering(k, linkage=linkage).fit(np.arange(8.0)[:, None])
        assert len(set(tree.labels_)) == k


@pytest.mark.parametrize("linkage", LINKAGES)
def test_a_search_cuts_tied_heights_into_exactly_k(linkage):
    estimator = AgglomerativeClustering(linkage=linkage)
    search = ClusterIndexSearch(estimator, k_values=range(1, 8), min_cluster_size=1)
    results = search.fit(np.arange(8.0)[:, None]).results_
    np.testing.assert_array_equal(results["n_clusters"], range(1, 8))


def test_scores_are_in_the_space_that_was_clustered():
    i = np.arange(60)
    X = np.c_[np.repeat(np.eye(3)[i % 3], 2, axis=1), i // 3 * 100.0]
    pipeline = make_pipeline(StandardScaler(), KMeans(random_state=0))
    search = ClusterIndexSearch(pipeline, k_values=range(2, 6)).fit(X)
    assert (search.n_clusters_, search.best_score_) == (3, close(0.7292605427480617))


def test_grid_search():
    found = GridSearchCV(
        KMeans(random_state=0),
        {"n_clusters": range(2, 9)},
        scoring=make_cluster_scorer("silhouette"),
        cv=FullDataSplit(),
    ).fit(T3)
    assert found.best_params_ == {"n_clusters": 3}
    assert found.best_score_ == close(0.933191886193)


def test_a_search_without_a_valid_candidate_raises():
    with pytest.raises(ValueError, match="None of the 2 candidates is valid"):
        ClusterIndexSearch(k_values=[4, 5]).fit(COPIES)


def test_gap_does_not_depend_on_n_jobs():
    one, two = (GapStatistic(n_jobs=n, random_state=0).fit(T3) for n in (1, 2))
    assert one.n_clusters_ == two.n_clusters_ == 3
    np.testing.assert_array_equal(one.gap_, two.gap_)


def test_gap_on_a_uniform_grid():
    assert {GapStatistic(random_state=s).fit(U).n_clusters_ for s in range(5)} == {1}


def test_gap_on_nine_squares():
    X = np.vstack([G + 10 * c for c in np.indices((3, 3)).reshape(2, -1).T])
    assert GapStatistic(k_values=range(1, 13), random_state=0).fit(X).n_clusters_ == 9


def test_gap_on_a_short_range():
    with pytest.warns(UserWarning, match="too short"):
        gap = GapStatistic(k_values=range(1, 4), random_state=0).fit(T3)
    assert gap.n_clusters_ == 3


def test_no_preparation_of_noise_shows_structure():
    X = np.random.default_rng(0).normal(size=(120, 448))
    preparations = {size: PCA(size) for size in (1, 2, 10)}
    comparison = ClusteringComparison(
        preparations, k_values=range(2, 5), n_resamples=5, random_state=0
    )
    assert min(comparison.fit(X).results_["p_value"]) > 0.05
