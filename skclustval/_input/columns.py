"""The one reader of cells: any table, or single column, becomes numpy arrays."""

import datetime
from math import isqrt
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from skclustval._input.containers import (
    as_indexable,
    column_names,
    is_table,
    row_lengths,
)
from skclustval._typing import Array, Table

_NO_NUMBERS = (
    *(str, bytes, list, tuple, np.ndarray),
    *(datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64),
)
_MEASURE_FIRST = (
    "compute the distances between the rows yourself, and pass their square matrix "
    "with metric='precomputed'."
)


class Cells(NamedTuple):
    """One column, with what its dtype says about categories."""

    values: Array
    #: None if it has no categories, their list if they are ordered, else empty.
    categories: list | None = None


def split_columns(X: Table) -> list[Cells]:
    """Give each column of a dense table in its own dtype."""
    if sparse.issparse(X):
        raise TypeError("Sparse input cannot hold a mixed table. Pass X.toarray().")
    if column_names(X) is not None and all(X.shape):
        return [read_column(_in_utc(column)) for column in _frame_columns(X)]
    cells = as_cells(X, object if isinstance(X, list | tuple) else None)
    cells = check_array(cells, dtype=None, ensure_all_finite=False)
    return [Cells(column) for column in cells.T]


def count_columns(X: Table) -> int:
    """Count the columns, or say why X is no table."""
    return int(np.shape(X)[1]) if is_table(X) else len(split_columns(X))


def _frame_columns(X: Table) -> list[Table]:
    """List the columns by position: their names may repeat."""
    if hasattr(X, "iloc"):
        return [column for _, column in X.items()]
    return X.get_columns() if hasattr(X, "get_columns") else X.columns


def _in_utc(column: Table) -> Table:
    """Give pandas' times as datetime64: with a time zone, numpy makes them objects."""
    if not (hasattr(column, "iloc") and column.dtype.kind == "M"):
        return column
    import narwhals

    return narwhals.from_native(column, series_only=True).to_numpy()


def is_numeric_frame(X: Table) -> bool:
    """Tell whether an array of floats would lose no category, flag, date or text."""
    import narwhals

    columns = _frame_columns(as_indexable(X))
    return all(
        narwhals.from_native(one, series_only=True).dtype.is_numeric()
        for one in columns
    )


def is_mixed(X: Table) -> bool:
    """Tell whether a table has text, dates or categories. Flags count as numbers."""
    if sparse.issparse(X) or (type(X) is np.ndarray and X.dtype.kind in "biufc"):
        return False
    columns = split_columns(as_indexable(X))
    return any(kinds is not None or not holds_numbers(c) for c, kinds in columns)


def read_column(column: Table) -> Cells:
    """Read a list, an array or a Series, or a frame that has one column."""
    if isinstance(column, np.ndarray | list | tuple):
        return Cells(_as_array(column))
    if column_names(column) is not None and column.shape[1] == 1:
        (column,) = _frame_columns(column)
    dtype: Any = getattr(column, "dtype", None)
    if hasattr(getattr(dtype, "pyarrow_dtype", None), "index_type"):
        import pyarrow

        column = pyarrow.array(column)
    if hasattr(getattr(column, "type", None), "index_type"):
        return _read_dictionary(column)
    values, kind = np.asarray(column), type(dtype).__name__
    if kind == "Enum" or getattr(dtype, "ordered", False):
        return Cells(values, np.asarray(dtype.categories).tolist())
    return Cells(values, [] if kind.startswith("Categorical") else None)


def _read_dictionary(column: Table) -> Cells:
    """Decode Arrow's categories, as its own conversion gives each null a value."""
    parts, order = [], []
    # Each chunk has a dictionary of its own.
    for chunk in getattr(column, "chunks", [column]) or [column.combine_chunks()]:
        categories, codes = np.asarray(chunk.dictionary), chunk.indices
        values = np.ma.masked_all(len(chunk), categories.dtype)
        values[np.asarray(codes.is_valid())] = categories[np.asarray(codes.drop_null())]
        parts.append(values)
        if column.type.ordered:
            order += categories[~missing_mask(categories)].tolist()
    return Cells(_as_array(np.ma.concatenate(parts)), list(dict.fromkeys(order)))


def _as_array(values: Table, dtype: type | None = None) -> Array:
    """Convert as numpy does, but keep masked cells missing and numbers numbers."""
    is_list = isinstance(values, list | tuple)
    if isinstance(values[0] if is_list and len(values) else values, np.ma.MaskedArray):
        masked = np.ma.asarray(values)
        gap: Any = np.nan if masked.dtype.kind == "f" else None
        is_masked = np.ma.getmaskarray(masked)
        return np.where(is_masked, gap, masked.data) if is_masked.any() else masked.data
    array = np.asarray(values, dtype)
    # One text in a list would turn its numbers, and NaN, into texts.
    return np.array(values, object) if is_list and array.dtype.kind in "US" else array


def as_cells(X: Table, dtype: type | None = None) -> Array:
    """Give X as one array, or say how to make a table of what it holds."""
    try:
        cells = _as_array(X, dtype)
    except ValueError:
        _refuse_series(X)
        raise
    if cells.ndim == 1 and cells.size:
        if not holds_numbers(cells):
            _refuse_series(cells)
            raise ValueError(
                "Each row of X is one object, such as a text or an array, and not a "
                "row of cells. Stack arrays with np.stack, vectorise texts, put a "
                f"single column in a DataFrame, or {_MEASURE_FIRST}"
            )
        if _counts_pairs(len(cells)):
            raise ValueError(
                "Expected 2D array, got 1D array instead. Reshape your data with "
                "X.reshape(-1, 1) if it is one feature, or X.reshape(1, -1) if it is "
                "one row. If it is a condensed vector from pdist, "
                "pass scipy's squareform(X) with metric='precomputed'."
            )
    if not cells.ndim and cells.dtype.kind == "O":
        raise TypeError(
            "X must be an array, a list of rows or a DataFrame, not "
            f"{type(cells.item()).__name__}."
        )
    if cells.ndim > 2:
        raise ValueError(
            f"X has {cells.ndim} dimensions, and a table has 2. Flatten each row with "
            f"X.reshape(len(X), -1), or {_MEASURE_FIRST}"
        )
    return cells


def _refuse_series(rows: Table) -> None:
    lengths = np.array(row_lengths(rows))
    if row := int((lengths != lengths[0]).argmax()):
        raise ValueError(
            f"The rows of X have unequal lengths: row 0 has {lengths[0]} values and "
            f"row {row} has {lengths[row]}. Resample or pad them to one length, or "
            f"{_MEASURE_FIRST}"
        ) from None


def _counts_pairs(count: int) -> bool:
    """Tell whether count is n(n - 1) / 2, which makes 8 count + 1 equal (2n - 1)²."""
    return isqrt(8 * count + 1) ** 2 == 8 * count + 1


def holds_numbers(values: Array) -> bool:
    if values.dtype.kind != "O":
        return values.ndim == 1 and values.dtype.kind in "biufc"
    return not any(issubclass(kind, _NO_NUMBERS) for kind in set(map(type, values)))


def missing_as_nan(values: Array) -> Array:
    if values.dtype.kind != "O":
        return values
    return np.array([np.nan if is_missing(value) else value for value in values], float)


def is_missing(value: Any) -> bool:
    # NaN differs from itself, and pandas' NA compares as itself.
    differs = value != value
    return value is None or not isinstance(differs, bool | np.bool_) or bool(differs)


def missing_mask(cells: Array) -> Array:
    if cells.dtype.kind in "OT":
        return np.fromiter(map(is_missing, cells), bool, len(cells))
    return cells != cells


def missing_cells(X: Table) -> Array:
    """Tell which cells are NaN, None, NA or NaT."""
    return np.column_stack([missing_mask(cells) for cells, _ in split_columns(X)])
