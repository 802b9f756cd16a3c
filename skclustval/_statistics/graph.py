"""The graph that joins each row to its nearest neighbours.

Its weights are those of UMAP (McInnes, Healy and Melville 2018). They fall with the
distance on a scale that each row sets for itself, so that sparse regions hold together
as well as dense ones.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy import sparse

from skclustval._typing import Array, Matrix

#: Weights are multiples of this. Their sums are then exact, and the rounding errors
#: of a shift or a change of unit decide no tie.
WEIGHT_STEP = 2.0**-24
#: The shortest scale of a row, as a share of its mean distance, as in UMAP.
SHORTEST_SCALE = 1e-3


class Graph(NamedTuple):
    """A symmetric matrix of positive weights, as the arrays of the CSR format."""

    weights: Array
    indices: Array
    indptr: Array

    @classmethod
    def from_matrix(cls, matrix: Matrix) -> Self:
        """Read a symmetric matrix, dense or sparse."""
        matrix = sparse.csr_array(matrix, dtype=float, copy=True)
        matrix.eliminate_zeros()
        return cls(matrix.data, matrix.indices, matrix.indptr)

    @property
    def n_rows(self) -> int:
        return len(self.indptr) - 1

    @property
    def matrix(self) -> Matrix:
        return sparse.csr_array(tuple(self), shape=(self.n_rows, self.n_rows))

    @property
    def degrees(self) -> Array:
        """The weight of each row's edges."""
        return self.matrix @ np.ones(self.n_rows)

    def modularity(self, labels: Array, resolution: float = 1.0) -> float:
        """Give the share of the weight within clusters, less what chance puts there.

        Every label is a cluster, -1 too. A graph without edges gives 0.
        """
        if not (total := self.weights.sum()):
            return 0.0
        codes = np.unique(labels, return_inverse=True)[1]
        ends = codes.take(self.indices)
        shares = np.bincount(ends, self.weights) / total
        is_within = np.repeat(codes, np.diff(self.indptr)) == ends
        within = (self.weights * is_within).sum() / total
        return float(within - resolution * (shares**2).sum())

    def subgraph(self, rows: Array) -> Self:
        """Give the graph of only these rows, in this order."""
        return self.from_matrix(self.matrix[rows][:, rows])


def count_neighbors(n_rows: int, wanted: int = 15) -> int:
    """Give the neighbours a row: fewer on small data, to see its small clusters."""
    return min(wanted, max(n_rows // 8, 4), n_rows - 1)


def neighbor_graph(distances: Array, neighbors: Array) -> Graph:
    """Join each row to its neighbours, which rise in distance and exclude itself."""
    n, count = neighbors.shape
    starts = np.arange(n + 1) * count
    weights = fuzzy_weights(distances).ravel()
    directed = sparse.csr_array((weights, neighbors.flatten(), starts), shape=(n, n))
    directed.sort_indices()
    either = directed + directed.T - directed * directed.T
    either.data = np.rint(either.data / WEIGHT_STEP) * WEIGHT_STEP
    return Graph.from_matrix(either)


def fuzzy_weights(distances: Array) -> Array:
    """Give weights that are 1 up to the nearest unequal row, and then decay.

    Each row decays at the rate that makes its k weights sum to log2(k + 1).
    """
    if not distances.size:
        return np.zeros(distances.shape)
    means = distances.mean(axis=1, keepdims=True)
    relative = distances / np.where(means > 0, means, 1)
    nearest = relative.min(axis=1, keepdims=True, where=relative > 0, initial=np.inf)
    gaps = np.maximum(relative - nearest, 0)
    return np.exp(-gaps * _decay_rates(gaps, np.log2(gaps.shape[1] + 1))[:, None])


def _decay_rates(gaps: Array, target: float) -> Array:
    """Solve sum(exp(-rate * gaps)) = target for each row, by Newton's method.

    The logarithm of the sum is convex and falls, so steps from 0 never overshoot.
    """
    rates, rows = np.zeros(len(gaps)), np.flatnonzero(gaps.any(axis=1))
    while len(rows):
        open_gaps = gaps[rows]
        weights = np.exp(open_gaps * -rates[rows, None])
        sums, slopes = weights.sum(axis=1), np.einsum("ij,ij->i", weights, open_gaps)
        excess = np.log(sums / target)
        with np.errstate(over="ignore"):
            steps = excess * sums / np.maximum(slopes, np.finfo(float).tiny)
        rates[rows] = np.minimum(rates[rows] + steps, 1 / SHORTEST_SCALE)
        rows = rows[(excess > WEIGHT_STEP) & (rates[rows] < 1 / SHORTEST_SCALE)]
    return rates
