from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist, pdist
from sklearn.datasets import load_digits

from skclustval.cluster import KMeans, _lloyd, _repair, path_for


@pytest.fixture(autouse=True)
def keep_sparse_input_sparse(monkeypatch):
    monkeypatch.setattr(_lloyd, "DENSE_CELLS_PER_ENTRY", 0)


def planted(k, d, seed):
    """Simulate groups of 10 to 40 rows, the closest 8 standard deviations apart."""
    rng = np.random.default_rng(seed)
    centres = rng.normal(size=(k, d))
    groups = np.repeat(np.arange(k), rng.integers(10, 41, k))
    noise = rng.normal(size=(len(groups), d))
    return centres[groups] * 8 / pdist(centres).min() + noise, groups


def within_ss(X, labels, weights=None):
    weights, total = np.ones(len(X)) if weights is None else weights, 0
    for label in np.unique(labels):
        rows, shares = X[labels == label], weights[labels == label]
        total += shares @ ((rows - np.average(rows, 0, shares)) ** 2).sum(axis=1)
    return total


@pytest.mark.parametrize(
    ("k", "d", "container", "is_weighted"),
    [
        (150, 2, np.asarray, False),
        (150, 10, np.asarray, True),
        (60, 30, np.asarray, False),
        (60, 30, sparse.csr_array, True),
        (60, 100, np.asarray, False),
        (15, 200, sparse.csr_array, False),
        (15, 400, np.asarray, False),
    ],
)
def test_one_start_finds_planted_groups(k, d, container, is_weighted):
    found = 0
    for seed in range(10):
        X, groups = planted(k, d, seed)
        weights = np.random.default_rng(seed).uniform(1, 3, len(X)) ** is_weighted
        kmeans = KMeans(k, n_init=1, random_state=seed)
        kmeans.fit(container(X), sample_weight=weights)
        found += kmeans.inertia_ < within_ss(X, groups, weights) + 1e-6
    assert found >= 9


@pytest.mark.parametrize("d", [2, 30])
def test_one_cluster_fewer_is_the_best_merge_and_one_more_is_a_split(d):
    merged = split = 0
    for seed in range(10):
        X, groups = planted(40, d, seed)
        sizes = np.bincount(groups)
        means = [X[groups == group].mean(axis=0) for group in range(40)]
        cheapest = min(
            ((means[a] - means[b]) ** 2).sum() / (1 / sizes[a] + 1 / sizes[b])
            for a, b in combinations(range(40), 2)
        )
        fewer, more = path_for(KMeans(random_state=seed)).labels(X, [39, 41])
        merged += within_ss(X, fewer) < within_ss(X, groups) + cheapest + 1e-6
        # Else a stray row may join a half, which only lowers the inertia.
        split += len(set(zip(groups, more, strict=True))) in (41, 42)
    assert min(merged, split) >= 9


def test_given_centres_are_not_repaired():
    X = np.array([0, 1, 10, 11, 20, 21.0])[:, None]
    assert KMeans(3, init=[[0], [1], [15]]).fit(X).inertia_ == 101


def test_noise_is_left_unread(monkeypatch):
    reads = []
    monkeypatch.setattr(
        _repair, "_repeat", lambda _, best, *__: reads.append(1) or best
    )
    for seed in range(20):
        X = np.random.default_rng(seed).normal(size=(300, [2, 5, 30, 200][seed % 4]))
        path_for(KMeans(random_state=seed)).within_ss(X, range(1, 11))
    assert len(reads) <= 5


def test_no_transfer_of_a_row_helps_after_a_repair():
    X = planted(15, 400, 0)[0]
    kmeans = KMeans(15, tol=0, random_state=0).fit(X)
    sizes = np.bincount(kmeans.labels_)
    is_own = kmeans.labels_[:, None] == np.arange(15)
    costs = cdist(X, kmeans.cluster_centers_, "sqeuclidean") * sizes
    assert_array_equal((costs / (sizes + 1 - 2 * is_own)).argmin(1), kmeans.labels_)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    n=st.integers(25, 80),
    d=st.sampled_from([1, 2, 5, 40]),
    init=st.sampled_from(["k-means++", "random"]),
    digits=st.sampled_from([0, 9]),
    offset=st.sampled_from([0, 1e6]),
    seed=st.integers(0, 999),
)
def test_the_inertia_never_rises_with_k(container, n, d, init, digits, offset, seed):
    rng = np.random.default_rng(seed)
    X, k_values = rng.normal(size=(n, d)).round(digits), rng.permutation(25) + 1
    X[::2] += offset
    path, rising = (
        path_for(KMeans(init=init, n_init=1, random_state=seed)),
        k_values.argsort(),
    )
    fits = path.fit(container(X), k_values, rng.uniform(0.5, 2, n))
    assert [len(fit.estimator.cluster_centers_) for fit in fits] == k_values.tolist()
    for sums in (
        [fit.estimator.inertia_ for fit in fits],
        [within_ss(X, labels) for labels in path.labels(container(X), k_values)],
        path.within_ss(container(X), k_values),
    ):
        sums = np.array(sums)[rising]
        assert (sums[1:] <= sums[:-1] * (1 + 1e-6) + 1e-9).all()


TABLES = {
    "digits": lambda rng: load_digits().data[:400],
    "ratings": lambda rng: rng.integers(1, 6, (300, 4)).astype(float),
    "flags": lambda rng: (rng.random((200, 12)) < 0.3).astype(float),
    "lattice": lambda rng: np.mgrid[:9, :14].reshape(2, -1).T * [1, 1.0],
    "noise": lambda rng: rng.normal(size=(200, 5)),
}


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("name", TABLES)
def test_the_order_of_rows_and_columns_changes_no_partition(name, container):
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X, path = TABLES[name](rng), path_for(KMeans(n_init=2, random_state=seed))
        rows, weights = (
            rng.permutation(len(X)),
            rng.integers(0, 3, len(X)) ** (seed % 2),
        )
        fits = path.fit(container(X), range(2, 16), weights)
        others = path.fit(container(X[rows, ::-1]), range(2, 16), weights[rows])
        for (one, labels, _), (other, shuffled, _) in zip(fits, others, strict=True):
            assert_array_equal(shuffled, labels[rows])
            assert_array_equal(other.cluster_centers_, one.cluster_centers_[:, ::-1])
            assert_array_equal(one.predict(container(X)), labels)
