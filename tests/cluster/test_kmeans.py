from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from skclustval.cluster import KMeans, _descent, _lloyd

STEPS = np.array([0, 1, 2, 10, 11, 12, 20, 21, 22.0])[:, None]


@pytest.fixture(autouse=True, scope="module")
def keep_sparse_input_sparse():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_lloyd, "DENSE_CELLS_PER_ENTRY", 0)
        yield


def naive_lloyd(X, weights, centres):
    """Give the centres at which Lloyd's algorithm rests, or None if one empties."""
    while True:
        labels = cdist(X, centres).argmin(axis=1)
        if len(set(labels)) < len(centres):
            return None
        moved = np.array(
            [
                np.average(X[labels == c], 0, weights[labels == c])
                for c in range(len(centres))
            ]
        )
        if np.array_equal(moved, centres):
            return centres
        centres = moved


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    n=st.integers(12, 100),
    d=st.integers(1, 20) | st.just(131),
    k=st.integers(1, 9),
    seed=st.integers(0, 999),
    container=st.sampled_from([np.asarray, sparse.csr_array]),
)
def test_equals_naive_lloyd(n, d, k, seed, container):
    rng = np.random.default_rng(seed)
    X, weights = rng.normal(size=(n, d)), rng.uniform(0.1, 3, n)
    kmeans = KMeans(k, init=X[:k], tol=0).fit(container(X), sample_weight=weights)
    distances = cdist(X, kmeans.cluster_centers_)
    assert_allclose(kmeans.transform(container(X)), distances, atol=1e-12)
    assert_array_equal(kmeans.labels_, distances.argmin(axis=1))
    assert kmeans.inertia_ == pytest.approx(weights @ distances.min(axis=1) ** 2)
    assert kmeans.score(X, sample_weight=weights) == pytest.approx(-kmeans.inertia_)
    if (expected := naive_lloyd(X, weights, X[:k])) is not None:
        assert_allclose(kmeans.cluster_centers_, expected, atol=1e-12)


@pytest.mark.parametrize("k", [6, 15, 30])
def test_inertia_is_as_good_as_scikit_learns(k):
    ratios = []
    for seed in range(4):
        X = make_blobs(600, n_features=3, centers=k, random_state=seed)[0]
        theirs = cluster.KMeans(k, n_init=10, random_state=seed).fit(X)
        ratios.append(KMeans(k, random_state=seed).fit(X).inertia_ / theirs.inertia_)
    assert np.mean(ratios) < 1.01


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    "X",
    [STEPS + 1.7e9, STEPS * 1e-60, STEPS * 1e60, np.r_[STEPS, STEPS + 3e8]],
    ids=range(4),
)
def test_offsets_and_units(X, container):
    expected = np.arange(len(X)) // 3
    kmeans = KMeans(len(X) // 3, random_state=0).fit(container(X))
    assert adjusted_rand_score(kmeans.labels_, expected) == 1
    assert_array_equal(kmeans.predict(container(X)), kmeans.labels_)


@pytest.mark.parametrize("init", ["k-means++", "random"])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("n", "d", "k"), [(9000, 40, 24), (2000, 100, 100)])
def test_threads_and_driver_change_nothing(n, d, k, init, container, monkeypatch):
    X = container(make_blobs(n, d, centers=k - 4, cluster_std=4, random_state=0)[0])
    kmeans = KMeans(k, init=init, n_init=2, max_iter=30, random_state=0)
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(_descent, "LARGE_ITERATION", 1e12)
    expected = kmeans.fit(X).cluster_centers_
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    monkeypatch.setattr(_descent, "LARGE_ITERATION", 1)
    assert_array_equal(kmeans.fit(X).cluster_centers_, expected)


def test_starts_on_a_sample_of_sparse_rows_miss_no_far_group(monkeypatch):
    monkeypatch.setattr(_lloyd, "SAMPLED_PER_CLUSTER", 20)
    centres = np.diag([10, 10, 10, 10, 300.0])
    for seed in range(10):
        X, groups = make_blobs([900] * 4 + [2], centers=centres, random_state=seed)
        kmeans = KMeans(5, random_state=seed).fit(sparse.csr_array(X))
        assert adjusted_rand_score(kmeans.labels_, groups) == 1
        means = [X[kmeans.labels_ == c].mean(axis=0) for c in range(5)]
        assert_allclose(kmeans.cluster_centers_, means)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize(("d", "k"), [(64, 1), (65, 4), (127, 7), (200, 12)])
def test_wide_rows_and_few_centres(d, k, dtype):
    X = (make_blobs(70, d, centers=k, random_state=0)[0] + 1e4).astype(dtype)
    kmeans = KMeans(k, n_init=1, random_state=0).fit(X)
    distances = cdist(X, kmeans.cluster_centers_)
    assert_allclose(kmeans.transform(X), distances, rtol=10 * np.finfo(dtype).eps)
    assert_array_equal(kmeans.predict(X), distances.argmin(axis=1))
    for column, method in product([0, d - 5, -1], [kmeans.predict, kmeans.transform]):
        faulty = X.copy()
        faulty[3, column] = np.nan
        with pytest.raises(ValueError, match="missing value"):
            method(faulty)


def test_a_full_sparse_matrix_is_clustered_as_a_dense_one(monkeypatch):
    monkeypatch.setattr(_lloyd, "DENSE_CELLS_PER_ENTRY", 8)
    X, kmeans = make_blobs(random_state=0)[0], KMeans(random_state=0)
    expected = kmeans.fit(X).cluster_centers_
    assert_array_equal(kmeans.fit(sparse.csr_array(X)).cluster_centers_, expected)


def test_rows_without_weight_get_labels_but_move_nothing():
    kmeans = KMeans(2, random_state=0).fit(STEPS, sample_weight=[1] * 6 + [0] * 3)
    assert sorted(kmeans.cluster_centers_[:, 0]) == [1, 11]
    assert kmeans.labels_[-1] == kmeans.labels_[3]


def test_an_empty_cluster_takes_the_farthest_row():
    kmeans = KMeans(3, init=[[1], [11], [999]]).fit(STEPS)
    assert sorted(kmeans.cluster_centers_[:, 0]) == [1, 11, 21]


def test_equal_rows_are_not_split():
    with pytest.warns(ConvergenceWarning, match="Only 3 of"):
        labels = KMeans(5, random_state=0).fit_predict(
            np.repeat([0.1, 1, 5], 3)[:, None]
        )
    assert adjusted_rand_score(labels, np.arange(9) // 3) == 1


@pytest.mark.parametrize(
    "parameters",
    [{"n_clusters": 10}, {"n_init": 0}, {"init": "best"}, {"init": [[0]]}, {"tol": -1}],
)
def test_bad_parameters_are_named(parameters):
    with pytest.raises(ValueError, match=next(iter(parameters))):
        KMeans(**parameters).fit(STEPS)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(("cell", "name"), [(np.nan, "NaN"), (-np.inf, "infinity")])
def test_predict_names_a_bad_cell(cell, name, dtype):
    X = np.random.default_rng(0).random((70, 11)).astype(dtype)
    kmeans = KMeans(5, random_state=0).fit(X)
    X[69, 10] = cell
    with pytest.raises(ValueError, match=f"{name}.*row 69"):
        kmeans.predict(X)
