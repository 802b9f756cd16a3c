import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform

from skclustval._statistics import Data
from skclustval._statistics import spanning as module
from skclustval._statistics.spanning import spanning_tree


def kruskal(distances, core):
    n = len(distances)
    edges = sorted(
        (max(distances[i, j], core[i], core[j]), distances[i, j], i, j)
        for i in range(n)
        for j in range(i)
    )
    component, tree = np.arange(n), []
    for weight, distance, i, j in edges:
        if component[i] != component[j]:
            component[component == component[i]] = component[j]
            tree.append((weight, distance, i, j))
    return np.array(tree)


def edge_set(edges):
    return {frozenset(edge) for edge in edges.tolist()}


@pytest.mark.parametrize("n_neighbors", [0, 5])
@pytest.mark.parametrize("n_features", [3, 200])
@pytest.mark.parametrize(
    "metric", ["euclidean", "cityblock", "chebyshev", "cosine", "canberra"]
)
def test_equals_kruskal(metric, n_features, n_neighbors, monkeypatch):
    monkeypatch.setattr(module, "WORK_PER_CALL", 2000)
    monkeypatch.setattr(module, "STRIP_VALUES", 500)
    X = np.random.default_rng(0).normal(size=(70, n_features))
    if metric == "canberra":
        X = np.abs(X)
    distances = squareform(pdist(X, metric))
    core = np.sort(distances)[:, n_neighbors]
    expected = kruskal(distances, core)
    for data in Data.read(X, metric), Data.read(distances, "precomputed"):
        tree = spanning_tree(data, core)
        assert_allclose(np.c_[tree.weights, tree.distances], expected[:, :2], 1e-9)
        assert edge_set(tree.edges) == edge_set(expected[:, 2:])


@pytest.mark.parametrize("n_neighbors", [0, 4])
@pytest.mark.parametrize("form", ["dense", "sparse", "precomputed"])
def test_ties_do_not_depend_on_the_order_of_rows(form, n_neighbors):
    rng = np.random.default_rng(0)
    X = np.unique(rng.integers(0, 5, (80, 3)), axis=0).astype(float)

    def edges(order):
        distances = squareform(pdist(X[order]))
        core = np.sort(distances)[:, n_neighbors]
        data = {
            "dense": Data.read(X[order]),
            "sparse": Data.read(sparse.csr_array(X[order])),
            "precomputed": Data.read(distances, "precomputed"),
        }[form]
        tree = spanning_tree(data, core)
        expected = kruskal(distances, core)
        assert_allclose(np.c_[tree.weights, tree.distances], expected[:, :2])
        return edge_set(order[tree.edges])

    assert edges(rng.permutation(len(X))) == edges(rng.permutation(len(X)))


@pytest.mark.parametrize("n_rows", [2, 16, 17, 400])
def test_linkage_matrix_equals_scipy(n_rows):
    X = np.random.default_rng(n_rows).normal(size=(n_rows, 2)) + 1e6
    assert_allclose(spanning_tree(Data(X)).linkage_matrix(), linkage(X, "single"))


@pytest.mark.parametrize("metric", ["euclidean", "canberra"])
def test_one_row_has_no_edges(metric):
    assert spanning_tree(Data.read([[1.0]], metric)).edges.shape == (0, 2)


RATIOS = ["hamming", "canberra", "braycurtis", "dice", "jaccard", "sokalsneath"]


@pytest.mark.parametrize("n_neighbors", [0, 3])
@pytest.mark.parametrize("metric", [*RATIOS, "rogerstanimoto", "russellrao"])
def test_ratios_equal_scipy(metric, n_neighbors):
    X = np.random.default_rng(0).integers(-2, 3, (45, 9))
    X = X if metric in RATIOS[:2] else np.abs(X) if metric == "braycurtis" else X >= 0
    distances, data = squareform(pdist(X, metric)), Data.read(X, metric)
    assert_allclose(data.distances_to(), distances)
    core = np.sort(distances)[:, n_neighbors]
    tree, expected = spanning_tree(data, core), kruskal(distances, core)
    assert_allclose(tree.weights, expected[:, 0])
    assert_allclose(distances[tuple(tree.edges.T)], tree.distances)


def test_empty_rows_are_equal_under_jaccard_and_undefined_under_dice():
    X = [[0, 0], [0, 0], [1, 0], [1, 1]]
    assert_allclose(spanning_tree(Data.read(X, "jaccard")).weights, [0, 0.5, 1])
    with pytest.raises(ValueError, match="undefined"):
        spanning_tree(Data.read(X, "dice"))


def test_haversine_equals_scipy():
    X = np.random.default_rng(0).uniform([-1.5, -3.1], [1.5, 3.1], (60, 2))
    data = Data.read(X, "haversine")
    expected = linkage(squareform(data.distances_to(), checks=False), "single")
    assert_allclose(spanning_tree(data).linkage_matrix(), expected)
