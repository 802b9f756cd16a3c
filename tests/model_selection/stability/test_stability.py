import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import load_iris, make_blobs
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skclustval import ClusterStability
from skclustval.cluster import KMeans, Leiden

BLOBS, _ = make_blobs(90, centers=[[0, 0], [10, 0], [0, 10]], random_state=0)
IRIS = load_iris().data


def fit(X, estimator=None, groups=None, **options):
    options = {"n_resamples": 20, "random_state": 0, **options}
    return ClusterStability(estimator, **options).fit(X, groups=groups)


def test_agrees_with_fpc_on_iris():
    # fpc 2.2.13, k-means with 10 runs: clusterboot(bootmethod="subset", B=1000) and
    # prediction.strength(M=500).
    curve = fit(IRIS, k_values=range(2, 6), n_resamples=400).results_
    assert curve["prediction_strength"] == pytest.approx(
        [0.976, 0.783, 0.576, 0.597], abs=0.03
    )
    four = fit(IRIS, k_values=[4], n_resamples=400)
    by_size = four.jaccard_[np.bincount(four.labels_).argsort()]
    assert by_size == pytest.approx([0.913, 0.796, 0.817, 1], abs=0.03)


@pytest.mark.parametrize(
    "estimator",
    [
        None,
        AgglomerativeClustering(),
        GaussianMixture(),
        make_pipeline(StandardScaler(), KMeans()),
    ],
)
def test_finds_blobs(estimator):
    stability = fit(BLOBS, estimator, k_values=range(1, 6), n_resamples=10)
    assert stability.n_clusters_ == 3
    assert stability.pac_ == 0 and stability.confidence_.min() == 1
    same = stability.labels_[:, None] == stability.labels_
    np.testing.assert_array_equal(stability.consensus_matrix_, same)
    np.testing.assert_array_equal(stability.predict(BLOBS), stability.labels_)


@pytest.mark.parametrize("criterion", ["prediction_strength", "weakest_jaccard", "pac"])
def test_each_criterion_tells_blobs_from_a_cloud(criterion):
    cloud = np.random.default_rng(0).normal(size=(100, 8))
    options = {"criterion": criterion, "k_values": range(1, 4)}
    assert [fit(X, **options).n_clusters_ for X in (cloud, BLOBS)] == [1, 3]


def test_threshold_moves_the_choice():
    assert [fit(IRIS, threshold=level).n_clusters_ for level in (0.9, 0.7)] == [2, 3]


def test_an_unstable_k_is_assessed_and_doubted():
    stability = fit(BLOBS, k_values=[6])
    assert stability.n_clusters_ == len(stability.jaccard_) == 6
    assert "Assessed 6 clusters" in stability.summary()
    assert "not stable" in stability.doubts_[0]


def test_a_row_between_two_clusters_has_the_least_confidence():
    X = np.r_[np.linspace(-6, -4, 30), np.linspace(4, 6, 30), 0][:, None]
    confidence = fit(X, k_values=[2], n_resamples=60).confidence_
    assert confidence[:-1].min() == 1 and confidence[-1] < 0.8


def test_groups_keep_repeats_from_confirming_one_another():
    rng, groups = np.random.default_rng(0), np.repeat(np.arange(40), 8)
    X = rng.normal(size=(40, 5))[groups] + rng.normal(scale=0.01, size=(320, 5))
    naive, grouped = (
        fit(X, groups=g, k_values=[2]).jaccard_.mean() for g in (None, groups - 1)
    )
    assert naive > grouped + 0.1


def test_noise_is_in_no_cluster():
    stability = fit(np.r_[BLOBS, [[50, 50], [-50, 50]]], DBSCAN(2.5, min_samples=3))
    assert stability.n_clusters_ == 3 and stability.jaccard_.min() > 0.95
    assert stability.consensus([-1, -2])[0, 1] < 0.5


def test_precomputed_distances_equal_features():
    results = [
        fit(X, AgglomerativeClustering(linkage="average", metric=metric)).results_
        for X, metric in [(BLOBS, "euclidean"), (cdist(BLOBS, BLOBS), "precomputed")]
    ]
    for name in ("prediction_strength", "jaccard", "pac"):
        np.testing.assert_allclose(results[0][name], results[1][name])


@pytest.mark.parametrize(
    "held", [pd.DataFrame(BLOBS, columns=["a", "b"]), sparse.csr_array(BLOBS)]
)
def test_containers_change_nothing(held):
    np.testing.assert_allclose(
        *(fit(X, k_values=[2]).jaccard_ for X in (held, BLOBS)), atol=1e-12
    )


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_n_jobs_changes_nothing(backend):
    with parallel_config(backend=backend):
        one, two = (fit(IRIS, k_values=[4], n_jobs=n_jobs) for n_jobs in (1, 2))
    np.testing.assert_array_equal(one.consensus_matrix_, two.consensus_matrix_)


@pytest.mark.parametrize(("k", "size"), [(2, 4), (5, 5), (8, 6)])
def test_small_clusters_may_leave_one_row_in_a_half(k, size):
    X, _ = make_blobs(k * size, centers=15 * np.eye(k), random_state=0)
    assert ClusterStability(random_state=0).fit(X).n_clusters_ == k


def test_a_few_rows_of_noise_are_one_cluster():
    tables = np.random.default_rng(0).normal(size=(5, 10, 3))
    assert {fit(X).n_clusters_ for X in tables} == {1}


def test_clusters_too_small_for_halves_are_doubted():
    X, _ = make_blobs(12, centers=15 * np.eye(4), random_state=0)
    assert "unstable_structure" in [doubt.code for doubt in fit(X).doubts_]
    assert not fit(BLOBS).doubts_


def test_the_default_range_fits_the_halves():
    assert fit(BLOBS[:10]).results_["k"].tolist() == [1, 2, 3, 4]


def test_a_failing_resample_is_named():
    class Fussy(KMeans):
        def fit(self, X, y=None):
            if len(X) < len(BLOBS):
                raise ArithmeticError("too few")
            return super().fit(X)

    with pytest.raises(RuntimeError, match=r"resample \d+, Fussy failed for k = 2"):
        fit(BLOBS, Fussy(), k_values=[2])


def test_a_huge_consensus_matrix_is_refused():
    X = np.random.default_rng(0).random((20_001, 1))
    with pytest.raises(ValueError, match=r"consensus\(rows\)"):
        fit(X, k_values=[2], n_resamples=2).consensus()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"criterion": "best"}, "criterion must be one of"),
        ({"threshold": 80}, "threshold"),
        ({"n_resamples": 0}, "n_resamples"),
        ({"k_values": [50]}, "too few to judge 50"),
        ({"estimator": DBSCAN(), "k_values": [2]}, "no number of clusters"),
        ({"groups": [0, 1]}, "groups must have shape"),
        ({"groups": np.arange(90) % 2}, "not its class"),
    ],
)
def test_refusals(options, message):
    with pytest.raises(ValueError, match=message):
        fit(BLOBS, **options)


def test_a_stray_has_no_confidence_but_a_place_in_the_consensus():
    found = fit(np.r_[BLOBS, [[1e4, 0]]])
    assert found.confidence_[:-1].min() == 1 and found.confidence_[-1] == 0
    assert found.consensus_matrix_.shape == (91, 91)


def test_a_choice_that_the_seed_may_change_names_the_other():
    found = fit(IRIS, n_resamples=100)
    (doubt,) = found.doubts_
    assert doubt.code == "close_second" and f"{5 - found.n_clusters_} clusters" in doubt


def test_leiden_is_tried_over_its_resolution_on_one_graph(monkeypatch):
    graphs, solve = [], Leiden._solve
    monkeypatch.setattr(Leiden, "_solve", lambda *a: graphs.append(a) or solve(*a))
    found = fit(BLOBS, Leiden(), param_grid={"resolution": [0.1, 5, 20]}, n_resamples=6)
    assert (found.n_clusters_, found.best_params_) == (3, {"resolution": 0.1})
    assert found.results_["param_resolution"].tolist() == [0.1, 5, 20]
    assert len(graphs) == 1 + 6
    with pytest.raises(ValueError, match="resolution alone"):
        fit(BLOBS, Leiden(), param_grid={"n_neighbors": [5, 9]})


def test_wide_data_is_as_stable_as_its_principal_components():
    X, _ = make_blobs(60, 400, centers=3, cluster_std=25, random_state=0)
    wide, narrow, shuffled = (
        ClusterStability(k_values=[3], random_state=0).fit(table)
        for table in (X, PCA().fit_transform(X), X[::-1, ::-1])
    )
    assert wide.prediction_strength_ == shuffled.prediction_strength_
    assert wide.prediction_strength_ == pytest.approx(
        narrow.prediction_strength_, abs=0.05
    )
