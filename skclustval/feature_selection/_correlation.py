"""Drop columns that repeat others."""

from collections.abc import Callable
from functools import cache
from typing import Any, Self

import numpy as np
from scipy import sparse, stats

from skclustval._input import check_option, numeric_view
from skclustval._parallel import checkpoint
from skclustval._statistics import as_dense
from skclustval._typing import Array, Matrix, Table
from skclustval.feature_selection._base import ColumnFilter

#: Columns are compared in blocks of at most this many, or this many cells.
BLOCK_WIDTH, BLOCK_CELLS = 512, 1 << 24
#: Two columns that share fewer filled rows may correlate by chance.
LEAST_OVERLAP = 10
ROUNDING = 1e-10


class CorrelationFilter(ColumnFilter):
    """Drop each column that is highly correlated with a kept one before it.

    So no two kept columns reach the threshold, and each dropped column has a kept one
    that stands for it. Put first the columns that you would rather keep. Constant
    columns, texts and unordered categories are all kept.

    Parameters
    ----------
    threshold : float, default=0.9
        The absolute correlation from which a column is dropped.
    method : {"pearson", "spearman"}, default="pearson"
        Whether to correlate the values, or their ranks within each column.

    Attributes
    ----------
    representatives_ : ndarray of shape (n_features_in_,)
        The position of the kept column that stands for each column.
    support_ : ndarray of shape (n_features_in_,)
        Whether each column is kept.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    See Also
    --------
    MissingValueFilter : Drops columns with many missing cells.
    sklearn.feature_selection.VarianceThreshold : Drops columns that hardly vary.

    Notes
    -----
    With missing cells, two columns are compared on the rows that both have, if there
    are at least 10 of those, or in a small table half of the rows and at least 3.

    Examples
    --------
    >>> from skclustval.feature_selection import CorrelationFilter
    >>> X = [[0, 32, 5], [10, 50, 1], [20, 68, 6], [30, 86, 2]]
    >>> CorrelationFilter().fit(X).representatives_.tolist()
    [0, 0, 2]
    """

    def __init__(self, threshold: float = 0.9, *, method: str = "pearson") -> None:
        self.threshold = threshold
        self.method = method

    def fit(self, X: Table, y: Any = None) -> Self:
        """Find the columns that repeat others.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            A table with any cells.
        y : ignored
            Present for scikit-learn's API.

        Returns
        -------
        self
            The fitted filter.
        """
        check_option(self.method, "method", ["pearson", "spearman"])
        X = self._begin(X)
        matrix = X.tocsc() if sparse.issparse(X) else numeric_view(X)
        self.representatives_ = _find_representatives(
            matrix, self.threshold, self.method
        )
        self.support_ = self.representatives_ == np.arange(matrix.shape[1])
        return self


def _find_representatives(X: Matrix, threshold: float, method: str) -> Array:
    n_rows, n_columns = X.shape
    width = int(np.clip(BLOCK_CELLS // n_rows, 16, BLOCK_WIDTH))

    def prepare(first: int) -> Array:
        return _standardise(as_dense(X[:, first : first + width]).astype(float), method)

    # A sparse matrix is made dense for only two blocks at a time.
    block: Callable[[int], Array] = prepare if sparse.issparse(X) else cache(prepare)
    found = np.arange(n_columns)
    for first in range(0, n_columns, width):
        judged = block(first)
        for earlier in range(0, first + 1, width):
            checkpoint()
            is_high = _correlate(block(earlier), judged) >= max(
                threshold - ROUNDING, ROUNDING
            )
            if earlier == first:
                is_high = np.triu(is_high, 1)
            for offset in np.flatnonzero(is_high.any(axis=1)):
                if found[column := earlier + offset] == column:
                    repeats = first + np.flatnonzero(is_high[offset])
                    found[repeats[found[repeats] == repeats]] = column
    return found


def _standardise(X: Array, method: str) -> Array:
    """Centre columns and scale them to at most 1, keeping NaN."""
    if method == "spearman":
        X = stats.rankdata(X, axis=0, nan_policy="omit")
    X = X - np.fmin.reduce(X)
    X /= np.fmax(np.fmax.reduce(X), np.finfo(float).tiny)
    return X - np.nansum(X, axis=0) / np.maximum((X == X).sum(axis=0), 1)


def _correlate(A: Array, B: Array) -> Array:
    """Give |r| over the rows that both columns have, or 0 where it says nothing."""
    has_a, has_b = ~np.isnan(A), ~np.isnan(B)
    with np.errstate(invalid="ignore", divide="ignore"):
        if has_a.all() and has_b.all():
            norms = np.outer(np.linalg.norm(A, axis=0), np.linalg.norm(B, axis=0))
            return np.nan_to_num(np.abs(A.T @ B) / norms)
        A, B = np.nan_to_num(A).T, np.nan_to_num(B)
        in_a, in_b = has_a.T.astype(float), has_b.astype(float)
        n, sum_a, sum_b = in_a @ in_b, A @ in_b, in_a @ B
        squares_a, squares_b = A**2 @ in_b, in_a @ B**2
        spread_a, spread_b = squares_a - sum_a**2 / n, squares_b - sum_b**2 / n
        r = np.abs(A @ B - sum_a * sum_b / n) / np.sqrt(spread_a * spread_b)
    varies = (spread_a > ROUNDING * squares_a) & (spread_b > ROUNDING * squares_b)
    return np.where(varies & (n >= np.clip(len(B) / 2, 3, LEAST_OVERLAP)), r, 0)
