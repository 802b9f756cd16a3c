import pickle

import numpy as np
import pytest
from joblib import parallel_config
from scipy import sparse, stats
from scipy.spatial.distance import cdist
from sklearn import metrics
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler

from skclustval import ClusterIndexSearch, FullDataSplit, make_cluster_scorer
from skclustval._null.unimodal import along_principal_axes
from skclustval._statistics import Data
from skclustval.cluster import KMeans

BLOBS, Y = make_blobs(100, centers=10 * np.eye(4), random_state=0)
NOISY = np.c_[BLOBS, np.random.default_rng(0).normal(size=(100, 12))]
SIZES = {"reduce__n_components": [1, 2, 3, 8]}


def reduced(clusterer=None):
    clusterer = KMeans(random_state=0) if clusterer is None else clusterer
    return Pipeline([("reduce", PCA()), ("cluster", clusterer)])


def search(X, estimator=None, grid=None, groups=None, **options):
    options = {"random_state": 0, **options}
    return ClusterIndexSearch(estimator, grid, **options).fit(X, groups=groups)


def test_one_component_no_longer_wins():
    X = NOISY.copy()
    X[:, :4] -= 4 * np.eye(4)[Y]  # closer together
    raw, default = (search(X, reduced(), SIZES, calibrate=c) for c in (False, "auto"))
    assert raw.best_params_["reduce__n_components"] == 1
    assert default.best_params_ == {"reduce__n_components": 3, "cluster__n_clusters": 4}
    assert metrics.adjusted_rand_score(Y, default.labels_) == 1
    assert default.best_score_ == pytest.approx(default.score(X))
    np.testing.assert_array_equal(*(s.results_["silhouette"] for s in (raw, default)))
    assert not hasattr(default, "p_value_")
    assert "signals of AutoCluster" in default.summary()
    named = search(X, reduced(), SIZES, index="silhouette")
    assert named.best_params_ == default.best_params_
    assert named.best_score_ == np.nanmax(named.results_["silhouette_calibrated"])
    assert "calibrated silhouette" in named.summary()


@pytest.mark.parametrize("seed", range(3))
def test_two_blobs_are_not_split_further(seed):
    X, _ = make_blobs(60, centers=8 * np.eye(2, 50), random_state=seed)
    assert search(X, calibrate=True, n_references=19).n_clusters_ == 2


def test_auto_leaves_one_space_alone():
    found = search(BLOBS, reduced(), {"cluster__n_init": [1, 2]})
    assert "silhouette_calibrated" not in found.results_


@pytest.mark.parametrize(
    ("name", "function", "is_bounded"),
    [
        ("silhouette", metrics.silhouette_score, True),
        ("davies_bouldin", lambda *a: -metrics.davies_bouldin_score(*a), False),
    ],
)
def test_equals_a_plain_loop(name, function, is_bounded):
    ward, null = AgglomerativeClustering(3), along_principal_axes(Data(BLOBS))
    references = [null.draw(np.random.default_rng([0, i])) for i in range(1, 20)]
    observed, *others = (function(X, ward.fit_predict(X)) for X in [BLOBS, *references])
    spread = np.std(others, ddof=1)
    expected = (observed - np.mean(others) - 2 * spread) / (1 if is_bounded else spread)
    found = search(
        BLOBS, ward, k_values=[3], index=name, calibrate=True, n_references=19
    )
    scorer = make_cluster_scorer(name, calibrate=True, n_references=19)
    assert found.best_score_ == pytest.approx(expected)
    assert scorer(ward.fit(BLOBS), BLOBS) == pytest.approx(expected)


@pytest.mark.parametrize(
    "index",
    [
        "calinski_harabasz",
        "krzanowski_lai",
        ["silhouette", "davies_bouldin", "hartigan"],
        lambda X, labels: metrics.silhouette_score(X, labels),
    ],
)
def test_any_index_is_calibrated(index):
    found = search(
        NOISY, reduced(), SIZES, index=index, k_values=range(2, 6), n_references=8
    )
    assert metrics.adjusted_rand_score(Y, found.labels_) == 1
    assert found.best_params_["reduce__n_components"] >= 3


def test_a_clusterer_without_k_is_calibrated():
    found = search(NOISY, reduced(DBSCAN(2.0)), SIZES)
    assert (found.n_clusters_, found.best_params_["reduce__n_components"]) == (4, 3)


@pytest.mark.parametrize("cloud", ["random", "normal", "lognormal", "laplace"])
def test_single_clouds_are_not_significant(cloud):
    found = [
        search(
            getattr(np.random.default_rng(seed), cloud)(size=(60, 3)),
            reduced(),
            {"reduce__n_components": [1, 3]},
            k_values=range(1, 5),
            calibrate=True,
            n_references=19,
        )
        for seed in range(12)
    ]
    assert sum(one.p_value_ <= 0.05 for one in found) <= 1
    assert all((one.n_clusters_ == 1) == (one.p_value_ > 0.05) for one in found)


def test_the_p_value_is_the_winners():
    found = search(BLOBS, calibrate=True)
    assert found.n_clusters_ == 4 and "p-value below 0.001" in found.summary()
    assert found.p_value_ == found.results_["p_value"][found.best_index_]
    assert not hasattr(found.set_params(calibrate=False).fit(BLOBS), "p_value_")


def test_wide_noise_shows_no_structure_under_any_pca_size():
    X = np.random.default_rng(0).normal(size=(120, 448))
    grid = {"reduce__n_components": [1, 2, 5, None]}
    found = search(X, reduced(), grid, calibrate=True, n_references=19)
    assert np.nanmax(found.results_["silhouette"]) > 0.5
    assert found.n_clusters_ == 1 and not found.labels_.any()
    assert "no candidate shows structure" in found.summary()


def test_without_one_cluster_to_choose_there_is_a_doubt():
    X = np.random.default_rng(0).normal(size=(60, 2))
    found = search(X, k_values=[2, 3], calibrate=True)
    assert found.n_clusters_ > 1 and found.doubts_[0].code == "no_structure"


def test_repeat_scans_are_no_clusters_once_grouped():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(20), 5)
    X = rng.normal(size=(20, 5))[groups] + rng.normal(scale=0.05, size=(100, 5))
    assert search(X, calibrate=True).doubts_[0].code == "replicates"
    assert search(X, groups=groups, calibrate=True).n_clusters_ == 1


@pytest.mark.parametrize(
    "held", [BLOBS + 1.7e9, BLOBS * 1e-9, BLOBS.astype("f4"), sparse.csr_array(BLOBS)]
)
def test_shift_unit_and_container_change_nothing(held):
    found, expected = (
        search(X, calibrate=True, n_references=19, k_values=[4]) for X in (held, BLOBS)
    )
    assert found.best_score_ == pytest.approx(expected.best_score_, abs=1e-3)
    assert found.p_value_ == expected.p_value_


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_n_jobs_changes_nothing(backend):
    with parallel_config(backend=backend):
        one, two = (
            search(NOISY, calibrate=True, n_references=19, n_jobs=n) for n in (1, 2)
        )
    for name in ("score", "p_value"):
        np.testing.assert_array_equal(one.results_[name], two.results_[name])


def test_large_data_is_calibrated_on_a_sample():
    X, _ = make_blobs(2500, centers=10 * np.eye(3), random_state=0)
    found = search(X, calibrate=True, n_references=19, k_values=range(1, 5))
    assert found.n_clusters_ == 3 and len(found.labels_) == 2500
    assert "2,000 of the 2,500 rows" in " ".join(found.summary().split())


def test_precomputed_distances_are_refused():
    average = AgglomerativeClustering(linkage="average", metric="precomputed")
    distances = cdist(BLOBS, BLOBS)
    with pytest.raises(ValueError, match="'precomputed' gives no feature space"):
        search(distances, average, calibrate=True)
    with pytest.raises(ValueError, match="'precomputed' gives no feature space"):
        make_cluster_scorer("silhouette", calibrate=True)(
            average.fit(distances), distances
        )


def test_auto_says_so_where_it_cannot_calibrate():
    X = sparse.hstack([sparse.csr_array(BLOBS), sparse.csr_array((100, 30_000))])
    found = search(X, reduced(), {"reduce": [None, MaxAbsScaler()]}, k_values=[4])
    assert "Raw values from different spaces" in found.doubts_[0]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"calibrate": "yes"}, "calibrate must be one of"),
        ({"n_references": 1}, "n_references"),
        ({"calibrate": True, "alpha": 5}, "alpha"),
        ({"n_iter": 0}, "n_iter"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        search(BLOBS, **options)


@pytest.mark.parametrize(
    ("sizes", "n_iter", "expected"),
    [(range(1, 17), 3, 3), ([1, 2], 5, 2), (stats.uniform(0.5, 0.4), 4, 4)],
)
def test_n_iter_is_a_budget_of_pipelines(sizes, n_iter, expected):
    grid = {"reduce__n_components": sizes}
    first, again = (
        search(NOISY, reduced(), grid, n_iter=n_iter, k_values=[3, 4], calibrate=False)
        for _ in range(2)
    )
    tried = first.results_["param_reduce__n_components"].tolist()
    assert len(set(tried)) == expected and len(tried) == 2 * expected
    assert tried == again.results_["param_reduce__n_components"].tolist()


def test_the_scorer_serves_grid_search_and_feature_selection():
    scorer = pickle.loads(
        pickle.dumps(make_cluster_scorer("silhouette", calibrate=True))
    )
    shared = {"scoring": scorer, "cv": FullDataSplit()}
    grid = GridSearchCV(
        reduced(), {**SIZES, "cluster__n_clusters": [1, 2, 4]}, **shared
    )
    assert grid.fit(NOISY).best_params_ == {
        "reduce__n_components": 3,
        "cluster__n_clusters": 4,
    }
    assert grid.cv_results_["mean_test_score"].min() == -2
    selector = SequentialFeatureSelector(KMeans(4, random_state=0), tol=0.01, **shared)
    support = selector.fit(NOISY[:, :7]).get_support()
    assert support[:4].sum() >= 3 and not support[4:].any()


def test_calibration_leaves_k_to_the_raw_index():
    for seed in range(8):
        X, _ = make_blobs(120, 5, centers=4, cluster_std=3, random_state=seed)
        plain, calibrated = (
            search(X, calibrate=c, n_references=9) for c in (False, True)
        )
        passes = calibrated.results_["p_value"][plain.best_index_ + 1] <= 0.05
        assert not passes or calibrated.n_clusters_ == plain.n_clusters_
