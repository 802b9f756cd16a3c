"""Correlations among sparse columns, from only the pairs that share a stored row.

Two columns that share none, and each store at most the share c of the rows, have
|r| <= c / (1 - 2c), even if some of those cells are missing. Fuller columns are
therefore stored whole and centred, which also keeps their digits at any offset.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse, stats

from skclustval._parallel import checkpoint
from skclustval._typing import Array, Matrix
from skclustval.feature_selection._pearson import from_sums, standardise

#: A sparse product takes about this many times as long for a term as a dense one.
COST_OF_TERM = 200
#: Columns are compared in blocks with about this many terms.
BLOCK_TERMS = 1 << 20


def is_sparse_enough(X: Matrix, least: float) -> bool:
    """Tell whether a sparse product is the quicker way to correlations of `least`."""
    is_full = _is_full(X, least)
    lengths = np.bincount(X.indices, minlength=X.shape[0]) + float(is_full.sum())
    return bool(COST_OF_TERM * lengths @ lengths < X.shape[0] * float(X.shape[1]) ** 2)


def _is_full(X: Matrix, least: float) -> Array:
    return np.diff(X.indptr) >= X.shape[0] * least / (1 + 2 * least)


def high_pairs(X: Matrix, least: float, method: str) -> Iterator[tuple[int, Array]]:
    """Yield a CSC matrix's columns in order, with later ones that reach `least`."""
    table = _Table(_prepare(X, least, method))
    lengths = np.bincount(table.stored.indices, minlength=X.shape[0])
    blocks = np.cumsum(table.stored.T @ lengths) // BLOCK_TERMS
    for columns in np.split(np.arange(X.shape[1]), np.flatnonzero(np.diff(blocks)) + 1):
        checkpoint()
        a, b, r = table.correlate(columns)
        is_high = (r >= least) & (a < b)
        firsts, starts = np.unique(a[is_high], return_index=True)
        yield from zip(firsts.tolist(), np.split(b[is_high], starts)[1:], strict=True)


def _prepare(X: Matrix, least: float, method: str) -> Matrix:
    """Give columns with the same correlations, and no magnitude above 1."""
    X = sparse.csc_array(X, dtype=float, copy=True)
    X.sum_duplicates()
    is_full = _is_full(X, least)
    full = standardise(X[:, is_full].toarray(), method)
    X = X[:, ~is_full]
    X.eliminate_zeros()
    owners = np.repeat(np.arange(X.shape[1]), np.diff(X.indptr))
    if method == "spearman":
        X.data = _ranks_from_zero(X, owners)
    scales = np.zeros(X.shape[1])
    np.fmax.at(scales, owners, np.abs(X.data))
    X.data /= scales[owners]
    joined = sparse.hstack([X, sparse.csc_array(full)], format="csc")
    return joined[:, np.argsort(np.argsort(is_full, kind="stable"))]


def _ranks_from_zero(X: Matrix, owners: Array) -> Array:
    """Give each stored value's rank in its column, less the rank of the zeros."""
    distinct, codes = np.unique(X.data, return_inverse=True)  # NaN comes last
    ranks = stats.rankdata(owners * len(distinct) + codes) - X.indptr[owners]
    n_zeros = (X.shape[0] - np.diff(X.indptr))[owners]
    n_negative = np.bincount(owners, X.data < 0)[owners]
    ranks += n_zeros * (X.data > 0) - n_negative - (n_zeros + 1) / 2
    return np.where(np.isnan(X.data), np.nan, ranks)


class _Table:
    """The sums from which the correlations of a CSC matrix follow."""

    def __init__(self, X: Matrix) -> None:
        def holding(values: Array) -> Matrix:
            matrix = sparse.csc_array((values, X.indices, X.indptr), X.shape, copy=True)
            matrix.eliminate_zeros()
            return matrix

        self.stored, self.gaps = (
            holding(np.ones(X.nnz)),
            holding(np.isnan(X.data) * 1.0),
        )
        self.values = holding(np.nan_to_num(X.data))
        self.squares = self.values.power(2)
        self.sums, self.sums_of_squares, self.n_gaps = (
            matrix.sum(axis=0) for matrix in (self.values, self.squares, self.gaps)
        )
        self.by_row = self.values.tocsr()

    def correlate(self, columns: Array) -> tuple[Array, Array, Array]:
        """List by `columns` the pairs that share a row, with their |r|."""
        if self.gaps.nnz:
            return self._correlate_with_gaps(columns)
        pairs = (self.values[:, columns].T @ self.by_row).tocoo()
        a, b, n = columns[pairs.row], pairs.col, self.values.shape[0]
        # No cancellation: a column is centred, or else mostly zero.
        spreads = np.sqrt(self.sums_of_squares - self.sums**2 / n)
        products = pairs.data - (self.sums / n)[a] * self.sums[b]
        return a, b, np.abs(products) / (spreads[a] * spreads[b])

    def _correlate_with_gaps(self, columns: Array) -> tuple[Array, Array, Array]:
        pairs = (self.stored[:, columns].T @ self.stored).tocoo()
        a, b, n_rows = columns[pairs.row], pairs.col, self.stored.shape[0]
        if not pairs.nnz:
            return a, b, np.empty(0)

        def cross(left: Matrix, right: Matrix) -> Array:
            product = (left[:, columns].T @ right).sorted_indices()
            return product[pairs.row, pairs.col]

        values, squares, gaps = self.values, self.squares, self.gaps
        totals = self.sums_of_squares[a], self.sums_of_squares[b]
        r = from_sums(
            n_rows - self.n_gaps[a] - self.n_gaps[b] + cross(gaps, gaps),
            (self.sums[a] - cross(values, gaps), self.sums[b] - cross(gaps, values)),
            (totals[0] - cross(squares, gaps), totals[1] - cross(gaps, squares)),
            cross(values, self.by_row),
            totals,
            n_rows,
        )
        return a, b, r
