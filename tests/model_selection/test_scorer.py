import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn import __version__, cluster, config_context, metrics
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    RandomizedSearchCV,
    cross_validate,
    validation_curve,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skclustval import (
    ClusterIndexSearch,
    FullDataSplit,
    GapStatistic,
    make_cluster_scorer,
)
from skclustval.cluster import InductiveClusterer, KMeans
from tests.model_selection.shapes import (
    NEEDS_SCALING,
    NEEDS_SCALING_SILHOUETTE,
    THREE_SQUARES,
    THREE_SQUARES_SILHOUETTE,
)

X = THREE_SQUARES
SILHOUETTE = make_cluster_scorer("silhouette")


@pytest.mark.parametrize(
    "index", ["silhouette", "davies_bouldin", ("gap", {"n_references": 3})]
)
@pytest.mark.parametrize(
    ("estimator", "k"),
    [
        (KMeans(random_state=0), "n_clusters"),
        (cluster.AgglomerativeClustering(), "n_clusters"),
        (GaussianMixture(random_state=0), "n_components"),
    ],
)
def test_grid_search_finds_k(estimator, k, index):
    scorer = pickle.loads(pickle.dumps(make_cluster_scorer(index)))
    search = GridSearchCV(
        estimator, {k: range(2, 6)}, scoring=scorer, cv=FullDataSplit()
    )
    assert search.fit(X).best_params_ == {k: 3}


def test_other_tools_of_model_selection():
    kmeans, options = (
        KMeans(random_state=0),
        {"scoring": SILHOUETTE, "cv": FullDataSplit()},
    )
    search = RandomizedSearchCV(
        kmeans, {"n_clusters": [2, 3, 4]}, n_iter=3, **options
    ).fit(X)
    assert search.best_score_ == pytest.approx(THREE_SQUARES_SILHOUETTE)
    train, test = validation_curve(
        kmeans, X, None, param_name="n_clusters", param_range=[1, 3], **options
    )
    assert_allclose([train[:, 0], test[:, 0]], [[-1, THREE_SQUARES_SILHOUETTE]] * 2)


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(StandardScaler(), KMeans(3)),
        make_pipeline(
            StandardScaler(), make_pipeline(cluster.AgglomerativeClustering(3))
        ),
        ClusterIndexSearch(
            make_pipeline(StandardScaler(), KMeans()), k_values=[2, 3, 4]
        ),
        make_pipeline(
            StandardScaler(),
            ClusterIndexSearch(cluster.AgglomerativeClustering(), k_values=[3]),
        ),
        GridSearchCV(
            make_pipeline(StandardScaler(), KMeans()), {"kmeans__n_clusters": [3]}
        ),
    ],
)
def test_scores_in_the_space_that_was_clustered(estimator):
    score = SILHOUETTE(estimator.fit(NEEDS_SCALING), NEEDS_SCALING)
    assert score == pytest.approx(NEEDS_SCALING_SILHOUETTE)


@pytest.mark.parametrize("is_inductive", [False, True])
def test_folds_score_as_a_hand_written_loop_does(is_inductive):
    blobs = make_blobs(120, centers=3, cluster_std=2, random_state=0)[0]
    tree, folds = cluster.AgglomerativeClustering(4), KFold(2)
    estimator, expected, by_hand = (
        InductiveClusterer(tree) if is_inductive else tree,
        [],
        [],
    )
    for train, test in folds.split(blobs):
        labels = tree.fit_predict(blobs[test])
        if is_inductive:
            nearest = cdist(blobs[test], blobs[train]).argmin(axis=1)
            labels = tree.fit_predict(blobs[train])[nearest]
        expected.append(metrics.silhouette_score(blobs[test], labels))
        by_hand.append(SILHOUETTE(estimator.fit(blobs[train]), blobs[test]))
    scores = cross_validate(estimator, blobs, cv=folds, scoring=SILHOUETTE)
    assert_allclose([scores["test_score"], by_hand], [expected] * 2)


def test_weights_that_are_declined_stay_out_with_routing_off():
    weights = np.random.default_rng(0).integers(1, 9, len(X))
    scorer = make_cluster_scorer("silhouette").set_score_request(sample_weight=False)
    search = GridSearchCV(
        KMeans(), {"n_clusters": [3]}, scoring=scorer, cv=FullDataSplit()
    )
    search.fit(X, sample_weight=weights)
    assert search.best_score_ == pytest.approx(THREE_SQUARES_SILHOUETTE)


def test_a_direct_call_does_not_pair_labels_with_other_rows():
    shuffled = np.random.default_rng(0).permutation(X)
    score = SILHOUETTE(cluster.AgglomerativeClustering(3).fit(X), shuffled)
    assert score == pytest.approx(THREE_SQUARES_SILHOUETTE)


@pytest.mark.parametrize(
    ("index", "worst"),
    [("silhouette", -1), ("calinski_harabasz", 0), ("davies_bouldin", -np.inf)],
)
def test_one_cluster_gets_the_worst_value(index, worst):
    for estimator in (KMeans(1), cluster.DBSCAN(0.01)):
        assert make_cluster_scorer(index)(estimator.fit(X), X) == worst


def test_noise_never_pays():
    assert SILHOUETTE(cluster.DBSCAN(0.26).fit(X), X) < SILHOUETTE(
        cluster.DBSCAN(1).fit(X), X
    )


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("in_dict", [False, True])
def test_weights_reach_the_scorer(routing, in_dict):
    if __version__.startswith("1.6") and not routing:
        pytest.skip("scikit-learn 1.6 passes weights to scorers only by routing")
    weights = np.random.default_rng(0).integers(1, 5, len(X))
    with config_context(enable_metadata_routing=routing):
        kmeans = KMeans(random_state=0)
        if routing:
            kmeans.set_fit_request(sample_weight=True)
        search = GridSearchCV(
            kmeans,
            {"n_clusters": [3]},
            scoring={"silhouette": SILHOUETTE} if in_dict else SILHOUETTE,
            refit="silhouette",
            cv=FullDataSplit(),
        ).fit(X, sample_weight=weights)
    repeated = np.repeat(X, weights, axis=0), np.repeat(search.predict(X), weights)
    assert search.best_score_ == pytest.approx(metrics.silhouette_score(*repeated))


def test_callable_with_options():
    scorer = make_cluster_scorer(
        lambda X, labels, scale: scale * labels.max(), scale=10
    )
    assert scorer(KMeans(3).fit(X), X) == 20


def test_gap_scorer_equals_the_gap():
    gap = GapStatistic(n_references=7, random_state=0).fit(X)
    assert make_cluster_scorer("gap", n_references=7)(gap, X) == pytest.approx(
        gap.gap_[2]
    )


def test_precomputed_distances():
    distances = cdist(X, X)
    dbscan = cluster.DBSCAN(1, metric="precomputed").fit(distances)
    assert SILHOUETTE(dbscan, distances) == pytest.approx(THREE_SQUARES_SILHOUETTE)
    with pytest.raises(ValueError, match="FullDataSplit"):
        SILHOUETTE(dbscan, distances[:9])
    with pytest.raises(ValueError, match="needs coordinates"):
        make_cluster_scorer("davies_bouldin")(dbscan, distances)
