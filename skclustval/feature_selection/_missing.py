"""Drop columns that are mostly empty."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from skclustval._input import missing_cells
from skclustval._typing import Table
from skclustval.feature_selection._base import ColumnFilter


class MissingValueFilter(ColumnFilter):
    """Drop the columns in which too many cells are missing.

    NaN, None, NA and NaT are missing, in columns of any kind. The absent entries of a
    sparse matrix are zeros, not missing.

    Parameters
    ----------
    threshold : float, default=0.5
        The greatest share of missing cells that a column may have.

    Attributes
    ----------
    missing_shares_ : ndarray of shape (n_features_in_,)
        Each column's share of missing cells.
    support_ : ndarray of shape (n_features_in_,)
        Whether each column is kept.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    See Also
    --------
    CorrelationFilter : Drops columns that repeat others.
    sklearn.feature_selection.VarianceThreshold : Drops columns that hardly vary.

    Examples
    --------
    >>> from skclustval.feature_selection import MissingValueFilter
    >>> X = [[1, None, "web"], [2, None, None], [3, 7, "shop"]]
    >>> MissingValueFilter().fit(X).get_support().tolist()
    [True, False, True]
    """

    def __init__(self, threshold: float = 0.5) -> None:
        self.threshold = threshold

    def fit(self, X: Table, y: Any = None) -> Self:
        """Count the missing cells.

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
        threshold, X = self.threshold, self._begin(X)
        if sparse.issparse(X):
            X = X.tocsr()
            counts = np.bincount(X.indices[np.isnan(X.data)], minlength=X.shape[1])
            shares = counts / X.shape[0]
        else:
            shares = missing_cells(X).mean(axis=0)
        if shares.min() > threshold:
            raise ValueError(
                f"Every column misses at least {shares.min():.1%} of its cells, so "
                f"threshold={threshold} leaves none. Raise it, or drop empty rows."
            )
        self.missing_shares_, self.support_ = shares, shares <= threshold
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.string = True  # any object is a filled cell
        return tags
