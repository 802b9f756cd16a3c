"""Drop columns that repeat others."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import Any, Self

import numpy as np
from scipy import sparse

from skclustval._input import check_option, numeric_view
from skclustval._parallel import checkpoint
from skclustval._statistics import as_dense
from skclustval._typing import Array, Matrix, Table
from skclustval.feature_selection import _sparse
from skclustval.feature_selection._base import ColumnFilter
from skclustval.feature_selection._pearson import ROUNDING, correlate, standardise

#: Columns are compared in blocks of at most this many, or this many cells.
BLOCK_WIDTH, BLOCK_CELLS = 512, 1 << 24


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
    least, found = max(threshold - ROUNDING, ROUNDING), np.arange(X.shape[1])
    stays_sparse = sparse.issparse(X) and _sparse.is_sparse_enough(X, least)
    high_pairs = _sparse.high_pairs if stays_sparse else _high_pairs
    for column, repeats in high_pairs(X, least, method):
        if found[column] == column:
            found[repeats[found[repeats] == repeats]] = column
    return found


def _high_pairs(X: Matrix, least: float, method: str) -> Iterator[tuple[int, Array]]:
    """Yield columns with later ones that reach `least`, a block of those at a time."""
    n_rows, n_columns = X.shape
    width = int(np.clip(BLOCK_CELLS // n_rows, 16, BLOCK_WIDTH))

    def prepare(first: int) -> Array:
        return standardise(as_dense(X[:, first : first + width]).astype(float), method)

    # A sparse matrix is made dense for only two blocks at a time.
    block: Callable[[int], Array] = prepare if sparse.issparse(X) else cache(prepare)
    for first in range(0, n_columns, width):
        judged = block(first)
        for earlier in range(0, first + 1, width):
            checkpoint()
            is_high = correlate(block(earlier), judged) >= least
            if earlier == first:
                is_high = np.triu(is_high, 1)
            for offset in np.flatnonzero(is_high.any(axis=1)):
                yield earlier + int(offset), first + np.flatnonzero(is_high[offset])
