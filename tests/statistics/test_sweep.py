import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from skclustval._statistics import Data, sweep


def small_tiles(X, metric="euclidean", weights=None):
    data = Data.read(X, metric, sample_weight=weights)
    data.tile_side = 7
    return data


@settings(max_examples=30, deadline=None, derandomize=True)
@given(
    n=st.integers(5, 130),
    d=st.integers(1, 9),
    seed=st.integers(0, 999),
    budget=st.sampled_from([0, 1e9]),
    form=st.sampled_from(["dense", "sparse", "precomputed"]),
)
def test_equals_the_full_matrix(n, d, seed, budget, form):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) * (rng.random((n, d)) < 0.7)
    weights, D = rng.integers(1, 4, n), cdist(X, X)
    labellings = [rng.permutation(n) % k for k in (2, 3, 5)]
    table = {"dense": X, "sparse": sparse.csr_array(X), "precomputed": D}[form]
    data = small_tiles(table, form if form == "precomputed" else "euclidean", weights)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sweep, "SYMMETRIC_BUDGET", budget)
        patch.setattr(sweep, "BLOCK_TOTALS", 1)
        results = sweep.extremes(data, labellings)
    for labels, sums, by_row, between in zip(labellings, *results, strict=True):
        same, clusters = labels[:, None] == labels, np.unique(labels)
        assert_allclose(sums.own, (D * same) @ weights, atol=1e-12)
        assert_allclose(sums.other, (D * ~same) @ weights, atol=1e-12)
        assert_allclose(
            between.to_other, np.where(same, np.inf, D).min(axis=1), atol=1e-12
        )
        assert_allclose(by_row.to_own, (D * same).max(axis=1), atol=1e-12)
        for i in clusters:
            for j in clusters:
                block = D[np.ix_(labels == i, labels == j)]
                total = weights[labels == i] @ block @ weights[labels == j]
                expected = total, block.min(), block.max(), block.min(axis=1).max()
                assert_allclose(
                    [table[i, j] for table in between[:4]], expected, atol=1e-12
                )


def test_threads_change_nothing(monkeypatch):
    rng = np.random.default_rng(0)
    data, labels = Data(rng.random((6000, 8))), rng.integers(0, 5, 6000)
    results = []
    for n_threads in "13":
        monkeypatch.setenv("OMP_NUM_THREADS", n_threads)
        results.append(sweep.distance_sums(data, [labels]))
    assert_array_equal(*results)


def test_neighbors_with_ties_go_to_the_lower_row():
    X = np.random.default_rng(0).integers(0, 4, (60, 2)).astype(float)
    D = cdist(X, X) + np.diag(np.full(60, np.inf))
    distances, rows = small_tiles(X).neighbors(9)
    assert_array_equal(rows, np.argsort(D, axis=1, kind="stable")[:, :9])
    assert_allclose(distances, np.sort(D, axis=1)[:, :9])
