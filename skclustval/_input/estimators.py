"""Check estimators, and keep scikit-learn's record of the columns that they saw."""

import copy

import numpy as np
from sklearn.utils.validation import validate_data

from skclustval._input.containers import (
    as_indexable,
    column_names,
    has_repeated_names,
    is_table,
)
from skclustval._input.features import check_features, mend_large_integers
from skclustval._typing import Estimator, Matrix, Table


def check_estimator_input(
    estimator: Estimator, X: Table, *, reset: bool, allow_nan: bool = False
) -> Matrix:
    """Check features, and record or compare their number and names."""
    if not reset:
        refuse_row(estimator, X)
    matrix = check_features(X, allow_nan=allow_nan)
    if reset:
        mend_large_integers(X, matrix, may_shift=False)
    check_columns(estimator, matrix if column_names(X) is None else X, reset=reset)
    return matrix


def check_columns(estimator: Estimator, X: Table, *, reset: bool) -> Table:
    """Record or compare only the columns: X may have any cells, or be texts."""
    X = as_indexable(X)
    if not reset:
        refuse_row(estimator, X)
    if is_table(X):
        # scikit-learn refuses repeated names, so such columns go by position.
        seen = np.empty((1, X.shape[1])) if has_repeated_names(X) else X
        try:
            validate_data(estimator, seen, reset=reset, skip_check_array=True)
        except ValueError as error:
            fitted = set(getattr(estimator, "feature_names_in_", ()))
            if not fitted or not fitted <= set(column_names(X) or ()):
                raise
            raise ValueError(
                f"{error}\nX has all the columns of fit, so select them: "
                "X[list(model.feature_names_in_)]."
            ) from None
    return X


def refuse_row(estimator: Estimator, X: Table) -> None:
    """Refuse one row of a pandas table that comes as a Series."""
    names = list(getattr(estimator, "feature_names_in_", ()))
    is_series = hasattr(type(X), "iloc") and X.ndim == 1
    if names and is_series and len(X) == len(names) and list(X.index) == names:
        raise ValueError(
            "X is one row as a Series, and a table is needed. Select it with two pairs "
            "of brackets: df.iloc[[0]] in place of df.iloc[0]."
        )


def check_is_instance(estimator: Estimator) -> None:
    """Refuse a class, or anything else that cannot be cloned, as `estimator`."""
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise ValueError(
            "estimator must be a clusterer or a Pipeline that ends in one, such as "
            f"KMeans(), not {estimator!r}."
        )


def check_clusterer(estimator: Estimator) -> None:
    """Refuse a transformer where a clusterer belongs."""
    if hasattr(estimator, "transform") and not (
        hasattr(estimator, "fit_predict") or hasattr(estimator, "predict")
    ):
        raise ValueError(
            f"{type(estimator).__name__} is no clusterer: it has neither fit_predict "
            "nor predict. Pass a clusterer, or a Pipeline that ends in one."
        )


def shielded(X: Table, estimator: Estimator) -> Table:
    """Copy X if the estimator may overwrite it, as HDBSCAN does by default."""
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    # A FunctionTransformer's function is the user's, and may work in place.
    may_overwrite = any(
        name.rpartition("__")[2] in ("copy", "copy_x", "copy_X", "func")
        and value is not True
        for name, value in params.items()
    )
    return copy.deepcopy(X) if may_overwrite else X
