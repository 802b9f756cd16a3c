import pickle

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn import cluster, metrics
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs, make_circles
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from skclustval import ClusterIndexSearch, FullDataSplit, GapStatistic
from skclustval._statistics import canonical_order
from skclustval.cluster import KMeans, Leiden
from skclustval.metrics import silhouette_score
from skclustval.model_selection.search import _scoring
from skclustval.plot import IndexCurveDisplay
from tests.model_selection.shapes import (
    NEEDS_SCALING,
    NEEDS_SCALING_SILHOUETTE,
    THREE_SQUARES,
    THREE_SQUARES_SILHOUETTE,
)

X = THREE_SQUARES
CLUSTERERS = [
    None,
    cluster.KMeans(n_init=2),
    cluster.AgglomerativeClustering(),
    GaussianMixture(),
]


@pytest.mark.parametrize("estimator", CLUSTERERS, ids=repr)
def test_finds_k_and_predicts_its_labels(estimator):
    search = ClusterIndexSearch(estimator, k_values=range(2, 6), random_state=0).fit(X)
    assert search.n_clusters_ == 3
    assert search.best_score_ == pytest.approx(THREE_SQUARES_SILHOUETTE)
    assert search.score(X) == pytest.approx(THREE_SQUARES_SILHOUETTE)
    restored = pickle.loads(pickle.dumps(search))
    assert_array_equal(restored.predict(X[::-1] + 0.01), search.labels_[::-1])
    assert_array_equal(search.transform(X).argmin(axis=1), search.labels_)
    assert_allclose(search.transform(X).min(axis=1)[12], 0, atol=1e-6)
    assert len(pd.DataFrame(search.results_)) == 4


@pytest.mark.parametrize(
    "estimator", [KMeans(random_state=0), cluster.AgglomerativeClustering()], ids=repr
)
def test_shortcuts_give_the_partitions_of_plain_fits(estimator):
    blobs = make_blobs(200, n_features=3, centers=6, cluster_std=3, random_state=0)[0]
    blobs = blobs[np.ix_(*canonical_order(blobs))]  # as a k-means path seeds them
    search = ClusterIndexSearch(estimator).fit(blobs)
    for k, labels in zip(search.results_["k"], search.candidate_labels_, strict=True):
        plain = estimator.set_params(n_clusters=k).fit_predict(blobs)
        assert metrics.adjusted_rand_score(plain, labels) == 1
        assert search.results_["silhouette"][k - 2] == pytest.approx(
            metrics.silhouette_score(blobs, plain)
        )


def test_scores_in_the_space_that_was_clustered():
    search = ClusterIndexSearch(
        make_pipeline(StandardScaler(), KMeans()), k_values=range(2, 6)
    )
    search.fit(NEEDS_SCALING)
    assert search.best_params_ == {"kmeans__n_clusters": 3}
    assert search.best_score_ == pytest.approx(NEEDS_SCALING_SILHOUETTE)
    assert_array_equal(search.best_estimator_.predict(NEEDS_SCALING), search.labels_)


def test_shared_work_is_done_once(monkeypatch):
    calls = []
    fit = cluster.AgglomerativeClustering.fit
    monkeypatch.setattr(
        cluster.AgglomerativeClustering,
        "fit",
        lambda self, X: calls.append("tree") or fit(self, X),
    )
    pipeline = Pipeline(
        [
            ("first", FunctionTransformer(lambda X: calls.append("first") or X)),
            ("rest", make_pipeline(PCA(), cluster.AgglomerativeClustering())),
        ]
    )
    grid = {
        "rest__pca__n_components": [1, 2],
        "rest__agglomerativeclustering__linkage": ["average", "complete"],
    }
    search = ClusterIndexSearch(pipeline, grid, calibrate=False).fit(X)
    assert (calls.count("first"), calls.count("tree")) == (1, 4)
    assert len(search.results_["k"]) == 36
    assert len(set(search.results_["silhouette"][search.results_["k"] == 3])) == 2


def test_grid_may_replace_steps_and_set_k():
    pipeline = Pipeline([("scale", "passthrough"), ("cluster", KMeans())])
    grid = [
        {"cluster": [GaussianMixture()], "cluster__n_components": [2, 4]},
        {"cluster": [cluster.DBSCAN()], "cluster__eps": [1.0]},
    ]
    search = ClusterIndexSearch(pipeline, grid, random_state=0).fit(X)
    assert search.results_["k"].tolist() == [2, 4, 3]
    assert isinstance(search.best_estimator_[-1], cluster.DBSCAN)
    assert not hasattr(grid[1]["cluster"][0], "labels_")


def test_table_with_text_and_missing_cells():
    table = pd.DataFrame(X, columns=["x", "y"]).assign(kind=np.repeat(list("abc"), 25))
    table.loc[0, "x"] = np.nan
    prepare = make_column_transformer(
        (SimpleImputer(strategy="median"), ["x", "y"]), (OneHotEncoder(), ["kind"])
    )
    search = ClusterIndexSearch(make_pipeline(prepare, KMeans()), random_state=0)
    distances = search.set_output(transform="pandas").fit_transform(table)
    assert distances.columns.tolist() == [f"clusterindexsearch{i}" for i in range(3)]
    assert_array_equal(search.predict(table), search.labels_)


def test_documents():
    documents = [
        "red green blue",
        "red green",
        "green blue",
        "cat dog",
        "dog cat fox",
        "fox dog",
    ]
    search = ClusterIndexSearch(
        make_pipeline(TfidfVectorizer(), KMeans()), random_state=0
    )
    assert search.fit(documents).n_clusters_ == 2
    assert search.predict(["a dog"])[0] == search.labels_[-1]


def test_precomputed_distances():
    tree = cluster.AgglomerativeClustering(metric="precomputed", linkage="average")
    search = ClusterIndexSearch(tree).fit(cdist(X, X))
    assert search.__sklearn_tags__().input_tags.pairwise
    assert search.best_score_ == pytest.approx(THREE_SQUARES_SILHOUETTE)
    assert_array_equal(search.predict(cdist(X[::7] + 0.1, X)), search.labels_[::7])


def test_takes_the_metric_of_the_clusterer():
    tree = cluster.AgglomerativeClustering(metric="manhattan", linkage="average")
    search = ClusterIndexSearch(tree).fit(X)
    expected = metrics.silhouette_score(X, search.labels_, metric="manhattan")
    assert search.best_score_ == pytest.approx(expected)


def test_noise_never_pays():
    search = ClusterIndexSearch(cluster.DBSCAN(), {"eps": [0.01, 0.26, 1, 20]}).fit(X)
    assert search.best_params_ == {"eps": 1}
    assert_allclose(search.results_["coverage"], [np.nan, 0.84, 1, 1])
    assert search.results_["valid"].tolist() == [False, True, True, False]


def test_one_outlier_cannot_win():
    with_outlier, tree = (
        np.vstack([X, [60, 60]]),
        cluster.AgglomerativeClustering(linkage="single"),
    )
    assert (
        ClusterIndexSearch(tree, min_cluster_size=1, k_values=[2, 3])
        .fit(with_outlier)
        .n_clusters_
        == 2
    )
    assert ClusterIndexSearch(tree).fit(with_outlier).n_clusters_ == 3
    with pytest.raises(ValueError, match=r"(?s)None of the 9.*min_cluster_size"):
        ClusterIndexSearch(tree, min_cluster_size=60).fit(X)


def test_failures_are_recorded():
    pipeline = make_pipeline(PCA(), KMeans())
    search = ClusterIndexSearch(
        pipeline, {"pca__n_components": [2, 9]}, k_values=[3, 80]
    ).fit(X)
    reasons = search.results_["reason"]
    assert reasons[0] == ""
    assert "too few" in reasons[1]
    assert "n_components=9" in reasons[2]


def test_a_list_votes_and_the_summary_shows_doubt():
    def fewest(X, labels):
        return -labels.max()

    index = ["silhouette", "davies_bouldin", fewest]
    search = ClusterIndexSearch(index=index, k_values=[2, 3], random_state=0).fit(X)
    assert search.n_clusters_ == 3
    assert search.results_["votes"] == pytest.approx([1 / 3, 2 / 3])
    assert "edge of the range" in search.summary()
    assert "&lt;- chosen" in search.summary()._repr_html_()


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_n_jobs_changes_nothing(backend):
    search = ClusterIndexSearch(GaussianMixture(), k_values=range(2, 7), random_state=0)
    expected = search.fit(X).results_["silhouette"]
    with parallel_config(backend=backend):
        assert_array_equal(
            search.set_params(n_jobs=2).fit(X).results_["silhouette"], expected
        )


@pytest.mark.parametrize(
    "selector", [ClusterIndexSearch(), GapStatistic(n_references=5)], ids=repr
)
def test_as_a_step_and_in_a_grid_search(selector, capsys):
    y = np.repeat([0, 1, 2], 25)
    assert make_pipeline(selector, LogisticRegression()).fit(X, y).score(X, y) == 1
    grid = GridSearchCV(
        selector, {"k_values": [[2], [2, 3, 4]], "verbose": [1]}, cv=FullDataSplit()
    )
    assert grid.fit(X).best_estimator_.n_clusters_ == 3
    assert "100%" in capsys.readouterr().err


def test_later_changes_to_x_do_not_reach_predict():
    mine = X.copy()
    search = ClusterIndexSearch(cluster.AgglomerativeClustering()).fit(mine)
    mine[:] = 0
    assert_array_equal(search.predict(X), search.labels_)


def test_large_data_is_sampled_and_says_so(monkeypatch):
    monkeypatch.setattr(_scoring, "MAX_EXACT_ROWS", 1000)
    monkeypatch.setattr(_scoring, "FIRST_SAMPLE", 100)
    centres = [[0, 0], [12, 0], [0, 12], [30, 30]]
    blobs = make_blobs([2000, 1000, 980, 20], centers=centres, random_state=0)[0]
    search = ClusterIndexSearch(k_values=range(2, 7), random_state=0).fit(blobs)
    exact = [silhouette_score(blobs, labels) for labels in search.candidate_labels_]
    results = search.results_
    assert search.n_clusters_ == 2 + np.argmax(exact) == 4
    assert (abs(results["silhouette"] - exact) < 4 * results["silhouette_se"]).all()
    assert results["n_sampled"][0] < len(blobs)
    assert "sampled" in search.summary()


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"index": "silhuette"}, "Did you mean 'silhouette'"),
        ({"k_values": [2.5]}, "integer"),
        ({"k_values": [2], "param_grid": {"n_clusters": [3]}}, "Keep one"),
        ({"estimator": KMeans}, "must be a clusterer"),
        ({"estimator": PCA()}, "no clusterer"),
        ({"estimator": cluster.DBSCAN(), "k_values": [2]}, "no number of clusters"),
        ({"estimator": KMeans(), "metric": "precomputed"}, "KMedoids"),
    ],
)
def test_refusals(parameters, message):
    with pytest.raises(ValueError, match=message):
        ClusterIndexSearch(**parameters).fit(X)


def test_a_split_vote_is_doubted():
    index = ["silhouette", lambda X, labels: -labels.max()]
    search = ClusterIndexSearch(index=index, k_values=[2, 3, 4]).fit(X)
    assert [doubt.code for doubt in search.doubts_] == ["indices_disagree"]


def test_only_the_default_keeps_plain_groups_from_being_merged():
    rows = make_blobs(120, centers=[[0, 0], [9, 0], [0, 90]], random_state=0)[0]
    default = ClusterIndexSearch().fit(rows)
    assert default.n_clusters_ == 3 and "plainly apart" in " ".join(
        default.summary().split()
    )
    for options in {"index": "silhouette"}, {"k_values": range(2, 6)}:
        search = ClusterIndexSearch(**options).fit(rows)
        assert search.n_clusters_ == 2 and search.doubts_[0].code == "finer_clusters"


def test_leiden_is_tried_over_its_resolution():
    search = ClusterIndexSearch(Leiden(), random_state=0).fit(X)
    assert search.n_clusters_ == 3 and len(search.results_["param_resolution"]) == 19
    assert search.best_estimator_.resolution == search.best_params_["resolution"]
    assert IndexCurveDisplay.from_estimator(search).ax_.get_xlabel() == "Resolution"


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "precomputed"])
def test_resolutions_are_not_ranked_by_a_silhouette_that_rises(metric):
    rings, y = make_circles(400, factor=0.4, noise=0.04, random_state=0)
    rings = cdist(rings, rings) if metric == "precomputed" else rings
    search = ClusterIndexSearch(Leiden(metric=metric), random_state=0).fit(rings)
    assert metrics.adjusted_rand_score(y, search.labels_) == 1
    assert search.score(rings) == pytest.approx(search.best_score_)


def test_the_highest_resolution_is_doubted():
    rings, _ = make_circles(400, factor=0.4, noise=0.04, random_state=0)
    search = ClusterIndexSearch(
        Leiden(), {"resolution": [0.02, 1]}, index="silhouette", random_state=0
    )
    assert "range_edge" in [doubt.code for doubt in search.fit(rings).doubts_]
