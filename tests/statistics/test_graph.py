import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import brentq

from skclustval._statistics import Data, Graph, count_neighbors, neighbor_graph


def graph_of(X, count=6):
    return neighbor_graph(*Data(X).neighbors(count))


def naive_weights(X, count):
    directed = np.zeros((len(X), len(X)))
    for i, row in enumerate(X):
        distances = np.linalg.norm(X - row, axis=1)
        nearest = np.argsort(distances)[1 : count + 1]
        gaps = distances[nearest] - distances[nearest[0]]
        scale = brentq(
            lambda s, gaps=gaps: np.exp(-gaps / s).sum() - np.log2(count + 1), 1e-9, 1e3
        )
        directed[i, nearest] = np.exp(-gaps / scale)
    return 1 - (1 - directed) * (1 - directed.T)


def naive_modularity(A, labels, resolution):
    degrees, total = A.sum(axis=1), A.sum()
    return sum(
        (A[i, j] - resolution * degrees[i] * degrees[j] / total) / total
        for i in range(len(A))
        for j in range(len(A))
        if labels[i] == labels[j]
    )


@pytest.fixture
def X():
    return np.random.default_rng(0).normal(size=(60, 3))


@pytest.mark.parametrize("count", [2, 6, 59])
def test_weights_equal_their_twin(X, count):
    weights = graph_of(X, count).matrix.toarray()
    assert_allclose(weights, naive_weights(X, count), atol=1e-6)
    assert_array_equal(weights, weights.T)


@pytest.mark.parametrize("resolution", [1, 0.3])
def test_modularity_equals_its_twin(X, resolution):
    graph, labels = graph_of(X), np.digitize(X[:, 0], [-1, 0.5]) * 3 - 1
    expected = naive_modularity(graph.matrix.toarray(), labels, resolution)
    assert graph.modularity(labels, resolution) == pytest.approx(expected)


@pytest.mark.parametrize("unit", [1e-30, 3.7, 1e30])
def test_a_change_of_unit_changes_no_weight(X, unit):
    assert_array_equal(graph_of(X * unit).weights, graph_of(X).weights)


def test_a_subgraph_keeps_the_edges_among_its_rows(X):
    graph, rows = graph_of(X), np.random.default_rng(0).permutation(60)[:25]
    expected = graph.matrix.toarray()[np.ix_(rows, rows)]
    assert_array_equal(graph.subgraph(rows).matrix.toarray(), expected)


@pytest.mark.parametrize("copies", [2, 5, 30])
def test_equal_rows_are_joined_with_full_weight(X, copies):
    weights = graph_of(np.repeat(X[:4], copies, axis=0)).matrix.toarray()
    assert ((weights >= 0) & (weights <= 1)).all()
    assert (weights[0, 1:copies] == 1).all()


def test_a_graph_without_edges_has_no_modularity():
    assert Graph.from_matrix(np.zeros((3, 3))).modularity(np.arange(3)) == 0


def test_small_data_has_fewer_neighbors():
    sizes = [1, 2, 5, 20, 80, 10_000]
    assert [count_neighbors(n) for n in sizes] == [0, 1, 4, 4, 10, 15]
    assert count_neighbors(100, wanted=2) == 2
