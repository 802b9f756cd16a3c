"""What can be asked of any container without reading its cells."""

from collections.abc import Sized
from typing import Any

import numpy as np
from scipy import sparse

from skclustval._typing import Array, Table


def as_indexable(X: Table) -> Table:
    """Give X in a container that scikit-learn takes, without copying a table."""
    _refuse_lazy(X)
    if type(X).__name__ == "RecordBatch":
        import pyarrow

        return pyarrow.table(X)
    is_usual = hasattr(X, "shape") or isinstance(X, list | tuple)
    return X if is_usual and not isinstance(X, np.matrix) else np.asarray(X)


def _refuse_lazy(X: Table) -> None:
    # The class is asked, as a pandas frame has an attribute for each of its columns.
    kind = type(X)
    for method in ("collect", "compute"):
        if hasattr(kind, method) and hasattr(kind, "columns"):
            raise ValueError(
                f"X is a lazy {kind.__name__}, whose rows are not in memory yet. Pass "
                f"X.{method}()."
            )


def column_names(X: Table) -> list[Any] | None:
    """Give the column names of a pandas, polars or Arrow table."""
    _refuse_lazy(X)
    for attribute in ("column_names", "columns"):
        if hasattr(type(X), attribute):
            return list(getattr(X, attribute))
    return None


def has_repeated_names(X: Table) -> bool:
    names = column_names(X) or []
    return len(set(names)) < len(names)


def name_column(X: Table, position: int) -> str:
    """Name a column as its owner knows it."""
    names = column_names(X)
    return f"column {position}" if names is None else f"column {names[position]!r}"


def is_table(X: Table) -> bool:
    """Tell rows of cells from a list of documents, of dicts or of unequal series."""
    X = as_indexable(X)
    if hasattr(X, "shape"):
        return len(X.shape) == 2
    return np.array(X[:1], object).ndim == 2 and len(set(row_lengths(X))) == 1


def row_lengths(rows: Table) -> list[int]:
    """Count the values in each item of a list. A number or a text is one value."""
    return [
        len(row) if isinstance(row, Sized) and not isinstance(row, str | bytes) else 1
        for row in rows
    ]


def count_rows(X: Table) -> int:
    """Count the rows of any table, or the texts of a list."""
    _refuse_lazy(X)
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def take_rows(X: Table, rows: Array | list[int]) -> Table:
    """Give the rows at some positions, in the container that `as_indexable` gives.

    Any sparse format gives CSR, and a tuple gives a list.
    """
    X, rows = as_indexable(X), np.asarray(rows, np.intp)
    if sparse.issparse(X):
        return X.tocsr()[rows]
    if isinstance(X, list | tuple):
        return [X[row] for row in rows.tolist()]
    is_pandas_or_arrow = hasattr(type(X), "take") and not isinstance(X, np.ndarray)
    return X.take(rows) if is_pandas_or_arrow else X[rows]


def take_columns(X: Table, positions: list[int]) -> Table:
    """Give the columns of a pandas, polars or Arrow table at some positions."""
    if hasattr(X, "iloc"):
        return X.take(positions, axis=1)
    return X[:, positions] if hasattr(X, "get_columns") else X.select(positions)


def read_only(array: Array) -> Array:
    """Give a view that cannot modify the input, and that kernels compile for once."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view
