import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.linalg import block_diag
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import adjusted_rand_score

from skclustval._statistics import Data, Graph, neighbor_graph
from skclustval.cluster import find_communities

RESOLUTIONS = [0.02, 0.3, 1, 4, 20]


def cloud(seed, n=120):
    X = np.random.default_rng(seed).normal(size=(n, 2 + seed % 5))
    return neighbor_graph(*Data(X).neighbors(5))


def planted(seed, size=30, k=6):
    truth = np.repeat(np.arange(k), size)
    chance = np.where(truth[:, None] == truth, 0.5, 0.03)
    upper = np.triu(np.random.default_rng(seed).random(chance.shape) < chance, 1)
    return Graph.from_matrix(upper + upper.T), truth


@pytest.mark.parametrize("seed", range(10))
def test_communities_are_connected_and_numbered_by_size(seed):
    graph = cloud(seed, 400)
    for labels in find_communities(graph, RESOLUTIONS, seed):
        sizes = np.bincount(labels)
        assert sizes.all()
        assert (np.diff(sizes) <= 0).all()
        within = graph.matrix * (labels[:, None] == labels)
        assert connected_components(within.toarray())[0] == len(sizes)


@pytest.mark.parametrize("seed", range(10))
def test_no_single_move_improves(seed):
    graph = cloud(seed, 400)
    A, found = graph.matrix.toarray(), find_communities(graph, RESOLUTIONS, seed)
    for resolution, labels in zip(RESOLUTIONS, found, strict=True):
        B = A - resolution * np.outer(A.sum(axis=1), A.sum(axis=1)) / A.sum()
        np.fill_diagonal(B, 0)
        pulls = B @ np.eye(labels.max() + 2)[labels]  # the last community is empty
        assert (pulls.max(axis=1) <= pulls[np.arange(400), labels] + 1e-9).all()


def test_planted_groups_are_found():
    found = 0
    for seed in range(40):
        graph, truth = planted(seed)
        found += adjusted_rand_score(truth, find_communities(graph, [1], seed)[0]) == 1
    assert found >= 38


def test_a_ring_of_cliques_merges_as_the_resolution_falls():
    A = block_diag(*[1 - np.eye(5)] * 12)
    A[np.arange(4, 60, 5), np.arange(5, 61, 5) % 60] = 1
    graph = Graph.from_matrix(np.maximum(A, A.T))
    whole, cliques, alone = find_communities(graph, [0, 1, 1000], 0)
    assert not whole.any()
    assert_array_equal(cliques, np.arange(60) // 5)
    assert_array_equal(alone, np.arange(60))


def test_threads_and_other_resolutions_change_nothing(monkeypatch):
    graph = cloud(1, 4000)
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    together = find_communities(graph, RESOLUTIONS * 2, 7)
    for resolution, labels in zip(RESOLUTIONS, together, strict=False):
        assert_array_equal(find_communities(graph, [resolution], 7)[0], labels)


@pytest.mark.parametrize("n", [1, 3])
def test_rows_without_edges_stay_alone(n):
    graph = Graph.from_matrix(np.zeros((n, n)))
    assert_array_equal(find_communities(graph, [1], 0)[0], np.arange(n))
