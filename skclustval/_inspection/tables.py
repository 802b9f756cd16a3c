"""Users' tables as they hold them, with text, categories and missing cells."""

import datetime
from collections.abc import Iterator
from numbers import Number
from typing import Any

import numpy as np
from scipy import sparse

from skclustval._input import (
    check_features,
    column_names,
    is_missing,
    missing_mask,
    name_key,
    read_column,
    split_columns,
    with_order,
)
from skclustval._typing import Array, Table

MISSING = "missing"
#: A duration's unit, the last part of a date that varies by it, and its seconds.
TIME_UNITS = [("days", "D", 86400), ("h", "m", 3600), ("min", "m", 60), ("s", "s", 1)]


def needs_gower(X: Table) -> bool:
    """Tell whether X is a DataFrame that Euclidean distances cannot take."""
    return column_names(X) is not None and any(
        np.isnan(cells).any() if cells.dtype.kind == "f" else cells.dtype.kind != "b"
        for cells in read_columns(X)
    )


def read_columns(X: Table) -> Iterator[Array]:
    """Give each column as floats with NaN, booleans, times, or objects with None."""
    return (_normalise(*column) for column in split_columns(X))


def read_cells(column: Table) -> Array:
    """Read a list, an array or a Series as `read_columns` does a column."""
    return _normalise(*read_column(column))


def _normalise(cells: Array, categories: list | None) -> Array:
    # A float32 stays one, so that it compares with a rule's bound as its owner's does.
    if cells.dtype.kind == "b" or (cells.dtype.kind in "fmM" and categories is None):
        return cells
    if cells.dtype.kind in "iu" and categories is None:
        return cells.astype(float)
    objects = _read_objects(cells, is_category=categories is not None)
    return with_order(objects, categories)


def _read_objects(cells: Array, is_category: bool) -> Array:
    is_absent = missing_mask(cells)
    cells = (cells.astype(str) if cells.dtype.kind in "mM" else cells).astype(object)
    cells[is_absent] = None
    kinds = set(map(type, cells[~is_absent]))
    if is_category:
        return cells
    if all(issubclass(kind, Number) and kind is not bool for kind in kinds):
        return cells.astype(float)
    return cells.astype("datetime64[D]") if kinds == {datetime.date} else cells


def as_numbers(X: Table) -> Any:
    """Give an array or sparse matrix of numbers as it is, and anything else as None."""
    if sparse.issparse(X):
        return check_features(X)
    if column_names(X) is None and (array := np.asarray(X)).dtype.kind in "biuf":
        return array
    return None


def largest(counts: Array, most: int) -> Array:
    """List the positions of the `most` greatest counts, in increasing order."""
    return np.sort(np.argsort(-counts, kind="stable")[:most])


def encode_texts(values: Array, most: int | None = None) -> tuple[Array, list[str]]:
    """Give codes and names. Past `most`, the rarest share the last number."""
    cells, key = values.tolist(), name_key(values)
    texts = [MISSING if is_missing(cell) else str(cell) for cell in cells]
    cell_of = dict(zip(texts, cells, strict=True))
    names = sorted(cell_of, key=lambda text: key(cell_of[text]))
    codes = np.fromiter(map({n: i for i, n in enumerate(names)}.get, texts), np.intp)
    if most is None or len(names) <= most:
        return codes, names
    kept = largest(np.bincount(codes), most - 1)
    renumbered = np.full(len(names), most - 1)
    renumbered[kept] = np.arange(most - 1)
    return renumbered[codes], [*(names[code] for code in kept), "all others"]


def time_unit(spread: float) -> tuple[str, str, int]:
    """Give the longest of `TIME_UNITS` that times with this spread vary by."""
    return next((row for row in TIME_UNITS if spread >= 2 * row[2]), TIME_UNITS[-1])


def format_time(seconds: float, spread: float, is_date: bool) -> str:
    """Write a date or a duration in the longest unit that such values vary by."""
    if np.isnan(seconds):
        return MISSING
    name, unit, length = time_unit(spread or (0 if is_date else abs(seconds)))
    if is_date:
        moment = np.datetime64(round(seconds), "s")
        return str(np.datetime_as_string(moment, unit)).replace("T", " ")  # type: ignore[call-overload]
    return f"{format_number(seconds / length, spread / length)} {name}"


def format_number(value: float, spread: float) -> str:
    """Write a value with the digits that matter, given how much such values vary."""
    if not np.isfinite(value):
        return MISSING if np.isnan(value) else str(value)
    scale = int(np.floor(np.log10(spread or abs(value) or 1)))
    if -5 < scale < 12:
        decimals = max(0, (1 if scale > 0 else 2 if scale == 0 else 1) - scale)
        return f"{round(value, decimals) + 0.0:,.{decimals}f}"
    digits = int(np.floor(np.log10(abs(value) or spread))) - scale + 1
    return f"{value:.{np.clip(digits, 1, 16)}e}"
