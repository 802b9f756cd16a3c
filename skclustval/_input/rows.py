"""Check what comes with one value for each row: labels, groups, names and weights."""

from numbers import Real

import numpy as np

from skclustval._input.columns import (
    holds_numbers,
    missing_as_nan,
    read_column,
)
from skclustval._input.containers import count_rows, is_table, take_rows
from skclustval._input.labels import is_unreadable, with_order
from skclustval._typing import Array, MetricLike, Table


def row_index(X: Table) -> Array | None:
    """Copy a pandas index into an array, which is lighter to keep and to pickle."""
    return X.index.to_numpy(copy=True) if hasattr(X, "iloc") else None


def check_per_row(
    values: Table, X: Table, n_rows: int, name: str, owner: str = "X"
) -> Array:
    """Give one value per row of X as a 1-D array, refusing a reordered index.

    Ordered categories keep their order, for `encode_labels` and `name_key`. `owner` is
    what the user knows X as.
    """
    array, categories = read_column(values)
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.shape != (n_rows,):
        fault = (
            f"Found inconsistent numbers of samples: X has {n_rows} rows, so {name} "
            f"must have shape ({n_rows},), not {array.shape}."
        )
        if 2 * n_rows == array.size * (array.size - 1) and not is_table(X):
            fault += " If X is a condensed vector from pdist, pass squareform(X)."
        if array.shape == getattr(X, "shape", ())[1:]:
            fault += " If X has a column for each sample, pass X.T."
        raise ValueError(fault)
    if hasattr(X, "iloc") and hasattr(values, "iloc"):
        keys = values.index
        if not keys.equals(X.index) and set(keys) == set(X.index):
            table = owner if owner.isidentifier() else "X"
            raise ValueError(
                f"{owner} and {name} have the same index in another order. Pass "
                f"{name}.loc[{table}.index] to match them by key, or {name}.to_numpy() "
                "to match them by position."
            )
    return with_order(array, categories)


def cover_unreadable(
    X: Table, labels: Table, metric: MetricLike, noise: str = "exclude"
) -> Table:
    """Let X pass its checks where HDBSCAN's labels leave its faulty rows out.

    A readable row takes the place of each, so that all others keep their positions.
    """
    if noise != "exclude" or metric == "precomputed":
        return X
    is_marked = is_unreadable(read_column(labels).values.ravel())
    if not is_marked.any() or len(is_marked) != count_rows(X):
        return X
    return take_rows(
        X, np.where(is_marked, is_marked.argmin(), np.arange(len(is_marked)))
    )


def check_weights(sample_weight: Table, X: Table, n_rows: int) -> Array:
    """Give a fresh array of weights, all ones for None."""
    if sample_weight is None:
        return np.ones(n_rows)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_per_row(sample_weight, X, n_rows, "sample_weight")
    if not holds_numbers(weights):
        raise ValueError(f"sample_weight must hold numbers, not {weights[0]!r}.")
    weights = missing_as_nan(weights).astype(float)
    is_bad = ~np.isfinite(weights) | (weights < 0)
    if is_bad.any():
        row = is_bad.argmax()
        raise ValueError(
            f"sample_weight must be finite and not negative, but row {row} has "
            f"{weights[row]}."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero: at least one must be positive.")
    return weights
