import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import load_digits, make_blobs
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, StratifiedKFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skclustval import ClusterIndexSearch, GapStatistic
from skclustval.cluster import HierarchicalClustering, KMeans, KMedoids
from skclustval.outliers import ClusterOutlierDetector

CENTRES = 14 * np.eye(3, 4)


def detect(X, estimator=None, **params):
    return ClusterOutlierDetector(estimator, random_state=0, **params).fit(X)


def planted(n=300):
    blobs = make_blobs(n, centers=CENTRES, random_state=0)[0]
    group = make_blobs(8, centers=[[60, 60, 0, 0]], cluster_std=0.5, random_state=0)[0]
    points = [[14, 0, 0, 12], [-12, -12, 0, 0], [0, 0, 0, 500]]
    kinds = ["inlier"] * n + ["collective"] * 8 + ["point"] * 3
    return np.vstack([blobs, group, points]), np.array(kinds)


def assert_kinds(found, expected):
    is_planted = expected != "inlier"
    assert_array_equal(found[is_planted], expected[is_planted])
    assert np.mean(found[~is_planted] != "inlier") < 0.03


def weather(n=600):
    rng = np.random.default_rng(0)
    month = rng.integers(0, 12, n)
    month[:8] = [0, 0, 6, 6, 3, 3, 3, 3]
    degrees = 10 - 12 * np.cos(month * np.pi / 6) + rng.normal(size=n)
    degrees[:5] = [21, 20, -2, -1, 80]
    kinds = np.array(["contextual"] * 4 + ["point"] + ["inlier"] * (n - 5))
    return pd.DataFrame({"month": month, "degrees": degrees}), kinds


@pytest.mark.filterwarnings("ignore:The choice of .* is at the edge")
@pytest.mark.parametrize(
    "estimator",
    [
        None,
        KMeans(3),
        KMeans(5),
        KMedoids(3, metric="manhattan"),
        HierarchicalClustering(3, linkage="single"),
        AgglomerativeClustering(4),
        GaussianMixture(3),
        DBSCAN(2),
        make_pipeline(StandardScaler(), KMeans(4)),
        ClusterIndexSearch(min_cluster_size=1),
        GapStatistic(n_references=10),
    ],
    ids=repr,
)
def test_finds_and_names_outliers_around_any_clusterer(estimator):
    X, kinds = planted()
    detector = detect(X, estimator)
    assert_kinds(detector.kinds_, kinds)
    assert_array_equal(
        pickle.loads(pickle.dumps(detector)).predict_kind(X), detector.kinds_
    )
    assert_array_equal(detector.fit_predict(X), detector.predict(X))


@pytest.mark.parametrize("rows", [slice(None), slice(200), slice(None, None, -1)])
def test_takes_estimators_frozen_on_any_rows(rows):
    X, kinds = planted()
    scaler = StandardScaler().fit(X[rows])
    kmeans = KMeans(5, random_state=0).fit(scaler.transform(X[rows]))
    frozen = [
        FrozenEstimator(KMeans(5, random_state=0).fit(X[rows])),
        FrozenEstimator(make_pipeline(scaler, kmeans)),
        make_pipeline(FrozenEstimator(scaler), FrozenEstimator(kmeans)),
        make_pipeline(FrozenEstimator(scaler), KMeans(5)),
    ]
    centres = kmeans.cluster_centers_.copy()
    for estimator in frozen:
        assert_kinds(detect(X, estimator).kinds_, kinds)
    assert_array_equal(kmeans.cluster_centers_, centres)


def test_a_frozen_clusterer_without_predict_labels_only_its_own_rows():
    X, kinds = planted()
    frozen = FrozenEstimator(DBSCAN(2).fit(X))
    assert_kinds(detect(X, frozen).kinds_, kinds)
    with pytest.raises(ValueError, match="frozen DBSCAN has no predict"):
        detect(X[:200], frozen)


def test_the_default_clusters_are_whole():
    X, groups = make_blobs(600, centers=CENTRES, random_state=0)
    assert adjusted_rand_score(detect(X).clusters_, groups) == 1


def test_outliers_give_back_the_clusters_that_they_won():
    X, groups = planted()[0], make_blobs(300, centers=CENTRES, random_state=0)[1]
    assert (
        adjusted_rand_score(KMeans(3, random_state=0).fit(X).labels_[:300], groups)
        < 0.7
    )
    assert adjusted_rand_score(detect(X, KMeans(3)).clusters_[:300], groups) == 1


def test_distance_is_relative_to_the_clusters_spread():
    X = make_blobs(
        [200, 200], 4, centers=CENTRES[:2] * 4, cluster_std=[0.2, 3], random_state=0
    )[0]
    new = CENTRES[:2] * 4 + [0, 0, 0, 3]
    assert detect(X).predict(new).tolist() == [-1, 1]


def test_a_wide_cluster_in_fragments_is_no_outlier_but_a_background_is():
    rng = np.random.default_rng(0)
    tight = make_blobs(900, centers=CENTRES, cluster_std=0.2, random_state=0)[0]
    wide, background = rng.normal(-30, 3, (100, 4)), rng.uniform(-40, 50, (100, 4))
    assert np.mean(detect(np.r_[tight, wide], KMeans(9)).kinds_[900:] == "inlier") > 0.9
    for k in 4, 9:
        assert set(detect(np.r_[tight, background], KMeans(k)).kinds_[900:]) == {
            "point"
        }


def test_min_cluster_size_says_what_is_a_cluster():
    X = planted()[0]
    for size in 6, 0.02:
        assert set(detect(X, KMeans(5), min_cluster_size=size).kinds_[300:308]) == {
            "inlier"
        }


def test_finds_noise_planted_in_the_digits():
    noise = np.random.default_rng(0).integers(0, 17, (30, 64))
    detector = detect(np.vstack([load_digits().data, noise]), KMeans(10))
    assert "inlier" not in detector.kinds_[-30:]
    assert np.mean(detector.kinds_[:-30] != "inlier") < 0.02


@pytest.mark.parametrize("n_features", [1, 2, 5, 50])
def test_clean_new_rows_are_seldom_flagged(n_features):
    X = make_blobs(2000, n_features, random_state=0)[0]
    assert np.mean(detect(X[:1000]).predict(X[1000:]) == -1) < 0.03


def test_data_beyond_the_sample_is_all_judged():
    X, kinds = planted(6000)
    assert_kinds(detect(X, KMeans(3)).kinds_, kinds)


def test_the_form_of_the_data_changes_no_score():
    X = np.rint(planted()[0] * 64)
    scores = detect(X, KMedoids(4)).score_samples(X)
    for form in (
        X + 1.7e9,
        X * 2.0**-60,
        sparse.csr_array(X),
        X.astype("f4"),
        X.tolist(),
    ):
        assert_allclose(
            detect(form, KMedoids(4)).score_samples(form), scores, 1e-6, 1e-9
        )
    distances = cdist(X, X)
    fitted = detect(distances, KMedoids(4, metric="precomputed"))
    assert_allclose(fitted.score_samples(distances[-50:]), scores[-50:], 1e-6, 1e-9)


def test_equal_rows_have_finite_scores():
    X = np.repeat([[0.0], [1], [7]], [50, 50, 1], axis=0)
    assert np.flatnonzero(detect(X).kinds_ != "inlier").tolist() == [100]
    detector = detect(np.ones((30, 2)))
    assert detector.predict([[1, 1], [1, 2]]).tolist() == [1, -1]
    assert np.isfinite(detector.score_samples([[1, 1], [1, 2]])).all()


def test_contamination_sets_the_share():
    X = planted(989)[0]
    assert np.mean(detect(X, KMeans(3), contamination=0.1).predict(X) == -1) == 0.1


@pytest.mark.parametrize(
    ("form", "context"),
    [(pd.DataFrame, "month"), (pl.from_pandas, ["month"]), (np.asarray, [0])],
)
def test_a_warm_january_is_contextual(form, context):
    table, kinds = weather()
    assert_kinds(detect(form(table), context=context).kinds_, kinds)
    assert set(detect(form(table), KMeans(4)).kinds_[:4]) != {"contextual"}


def test_a_context_may_be_text():
    table, kinds = weather()
    table["month"] = "month " + table["month"].astype(str)
    encoded = make_pipeline(OneHotEncoder(), KMeans(12))
    assert_kinds(detect(table, encoded, context=["month"]).kinds_, kinds)
    assert_kinds(detect(table, metric="gower", context=["month"]).kinds_, kinds)


def test_a_change_in_a_column_that_a_context_fixes_is_found():
    rng = np.random.default_rng(0)
    site = rng.integers(0, 4, 400)
    alone = np.c_[site, 10.0 * (np.arange(400) == 7)]
    for X in alone, np.c_[alone, rng.normal(size=400)]:
        detector = detect(X, context=[0])
        assert detector.kinds_[7] != "inlier"
        assert detector.score_samples(X).argmin() == 7


def test_a_row_alone_in_its_context_is_judged_in_the_nearest():
    rng = np.random.default_rng(0)
    X = np.c_[np.arange(200.0), rng.normal(size=200)]
    X[-1] = [202, 9]
    alone = KMeans(3, init=[[50], [150], [260]], n_init=1).fit([[50], [150], [251]])
    assert detect(X, FrozenEstimator(alone), context=[0]).kinds_[-1] == "point"


def test_a_trend_within_a_context_is_allowed_for():
    rng = np.random.default_rng(0)
    context = rng.normal(size=(500, 3))
    X = np.c_[context, context.sum(axis=1) + rng.normal(0, 0.05, 500)]
    X[:10, 3] += 0.7
    scores = detect(X, KMeans(2), context=[0, 1, 2]).score_samples(X)
    assert roc_auc_score(np.arange(500) >= 10, scores) == 1


def test_works_in_a_pipeline_and_a_grid_search():
    X, kinds = planted()
    pipeline = make_pipeline(StandardScaler(), ClusterOutlierDetector(KMeans()))
    grid = GridSearchCV(
        pipeline,
        {"clusteroutlierdetector__estimator__n_clusters": [3, 4]},
        scoring="roc_auc",
        cv=StratifiedKFold(2),
    )
    assert grid.fit(X, np.where(kinds == "inlier", 1, -1)).best_score_ > 0.98


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"contamination": 0.7}, "contamination must be"),
        ({"min_cluster_size": 2.5}, "min_cluster_size must be"),
        ({"context": ["mont"]}, "context lists 'mont'"),
        ({"context": ["month", "degrees"]}, "leave others to judge"),
        ({"estimator": KMeans}, "estimator must be a clusterer"),
        ({"estimator": DBSCAN(1e-9)}, "DBSCAN found no cluster"),
    ],
)
def test_faults_are_named(params, message):
    with pytest.raises(ValueError, match=message):
        ClusterOutlierDetector(**params).fit(weather()[0])
