"""What both filters share."""

from numbers import Real
from typing import Any

import numpy as np
from sklearn.feature_selection import SelectorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skclustval._base import VersionedEstimator
from skclustval._input import (
    as_indexable,
    check_columns,
    column_names,
    has_repeated_names,
    is_numeric_frame,
    take_columns,
)
from skclustval._typing import Array, Table


class ColumnFilter(SelectorMixin, VersionedEstimator):
    """Keeps the columns of its ``support_``, whatever their cells hold."""

    threshold: float
    support_: Array

    def transform(self, X: Table) -> Table:
        """Drop the columns that were filtered out.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Rows like those given to `fit`.

        Returns
        -------
        array-like of shape (n_samples, n_selected_features)
            The kept columns. If `fit` saw a DataFrame with more than numbers, a
            DataFrame stays one, as an array would lose its categories and dates.
        """
        check_is_fitted(self)
        X = as_indexable(X)
        if has_repeated_names(X) or (self._is_mixed and column_names(X) is not None):
            check_columns(self, X, reset=False)
            return take_columns(X, self.get_support(indices=True).tolist())
        # Without this, one text in a list would turn its numbers into texts.
        has_text = isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U"
        return super().transform(np.array(X, object) if has_text else X)

    def _begin(self, X: Table) -> Table:
        """Check the threshold, and record the columns."""
        threshold: Any = self.threshold
        if not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
            raise ValueError(f"threshold must be between 0 and 1, not {threshold!r}.")
        self._is_mixed = column_names(X) is not None and not is_numeric_frame(X)
        return check_columns(self, X, reset=True)

    def _get_support_mask(self) -> Array:
        check_is_fitted(self)
        return self.support_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
