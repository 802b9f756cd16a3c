"""The neighbour graph of a data set, whatever the order of its rows and their repeats.

Copies of a row would use up each other's neighbours and cut the graph into islands. So
rows at distance 0 make one node, which weighs as much as all of them.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from skclustval._statistics.data import Data
from skclustval._statistics.distances import Precomputed
from skclustval._statistics.graph import Graph, count_neighbors, neighbor_graph
from skclustval._statistics.order import DIGITS, canonical_order
from skclustval._typing import Array


class RowGraph(NamedTuple):
    """A graph with a node for each distinct row."""

    graph: Graph
    #: The row that each node stands for.
    rows: Array
    #: Each row's node: the first of the nearest.
    nodes: Array
    n_neighbors: int


def connect_rows(data: Data, wanted: int = 15) -> RowGraph:
    """Join each distinct row to its nearest others, at most `wanted` of them."""
    rows, count = _order_rows(data), count_neighbors(data.n_rows, wanted)
    is_repeat = _equal_the_last(data, rows)  # piles of them would slow the search
    rows, repeats = rows[~is_repeat], rows[is_repeat]
    distances, neighbors = _search(data, rows, count)
    is_earlier = neighbors < np.arange(len(rows))[:, None]
    is_copy = ((distances == 0) & is_earlier).any(axis=1)
    rows, copies = rows[~is_copy], rows[is_copy]
    if len(copies):
        distances, neighbors = _search(data, rows, count)
    # Ordered by their distances, the nodes are the same in any form of the data.
    reach = distances.sum(axis=1)
    order = np.argsort((reach / (reach.max() or 1)).round(DIGITS), kind="stable")
    graph = neighbor_graph(distances[order], np.argsort(order)[neighbors[order]])
    rows, nodes = rows[order], np.empty(data.n_rows, np.intp)
    nodes[rows] = np.arange(len(rows))
    if len(copies := np.r_[copies, repeats]):
        nodes[copies] = nodes[data.nearest(data, rows=copies, columns=rows)]
        graph = _weigh(graph, np.bincount(nodes), np.log2(count + 1))
    return RowGraph(graph, rows, nodes, neighbors.shape[1])


def _order_rows(data: Data) -> Array:
    """Order rows by their values, which then decide between tied neighbours.

    A row with missing cells can be at distance 0 from many that differ. Such rows come
    last, so that they count as copies of the others and not the others as theirs.
    """
    if isinstance(data.metric, Precomputed):
        summaries = [
            (row.sum(dtype=float), row.max(), (row == 0).sum()) for row in data.X
        ]
        values = np.array(summaries)
        vagueness = values[:, -1]
    elif data.has_features:
        return canonical_order(data.X)[0]
    else:
        values, vagueness = data.X, np.isnan(data.X).sum(axis=1)
    order = canonical_order(values)[0]
    return order[np.argsort(vagueness[order], kind="stable")]


def _equal_the_last(data: Data, rows: Array) -> Array:
    """Tell which of some dense rows have the values of the one before."""
    is_equal = np.zeros(len(rows), bool)
    if data.has_features and not data.is_sparse:
        at = np.arange(1, len(rows))
        for column in data.X.T:
            if not len(at := at[column[rows[at]] == column[rows[at - 1]]]):
                break
        is_equal[at] = True
    return is_equal


def _search(data: Data, rows: Array, count: int) -> tuple[Array, Array]:
    if len(rows) == 1:
        return np.empty((1, 0)), np.empty((1, 0), np.intp)
    return data.neighbors_among(rows, min(count, len(rows) - 1))


def _weigh(graph: Graph, sizes: Array, row_weight: float) -> Graph:
    """Repeat an edge for each row of its smaller node, and tie copies to their node.

    Each copy adds a loop of the weight that a row gives to all its neighbours.
    """
    edges = graph.matrix.tocoo(copy=True)
    edges.data *= np.minimum(sizes[edges.row], sizes[edges.col])
    return Graph.from_matrix(edges + sparse.diags_array((sizes - 1) * row_weight))
