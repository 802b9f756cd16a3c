"""Read numbers, categories, dates and missing cells into one float matrix."""

import datetime
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from numbers import Integral, Number
from typing import Any

import numpy as np
from sklearn.utils import check_array

from skclustval._input.columns import missing_mask, split_columns
from skclustval._input.containers import column_names, name_column, read_only
from skclustval._typing import Array, Table

EPOCH = datetime.datetime(1970, 1, 1)


@dataclass(frozen=True)
class Column:
    """How the cells of one column become numbers."""

    title: str
    #: The code of each category, if the column has categories.
    codes: dict[Any, int] | None = None
    is_ordered: bool = False

    @property
    def is_nominal(self) -> bool:
        return self.codes is not None and not self.is_ordered

    def encode(self, cells: Array) -> Array:
        """Give NaN for a missing cell, and a code of its own to a new category."""
        values, is_known = np.full(len(cells), np.nan), ~missing_mask(cells)
        known = cells[is_known]
        if self.codes is None:
            values[is_known] = self._numbers(known)
            return values
        codes = dict(self.codes)
        values[is_known] = [codes.setdefault(c, len(codes)) for c in known.tolist()]
        if self.is_ordered and len(codes) > len(self.codes):
            raise ValueError(
                f"X has {list(codes)[-1]!r} in {self.title}, which has no place among "
                f"its ordered categories {list(self.codes)}."
            )
        return values

    def _numbers(self, cells: Array) -> Array:
        if cells.dtype.kind in "mM":
            zero = np.zeros((), cells.dtype)
            return (cells - zero) / np.timedelta64(1, "s")
        if text := [cell for cell in _loose(cells) if isinstance(cell, str | bytes)]:
            raise ValueError(
                f"X has the text {text[0]!r} in {self.title}, which otherwise holds "
                "numbers. Use NaN or None for missing cells, or list the column in "
                "metric_params={'categorical': [...]}."
            )
        try:
            if len(cells) and is_temporal(type(cells[0])):
                return np.array([as_seconds(cell) for cell in cells], float)
            numbers = cells.astype(float)
        except (AttributeError, TypeError, ValueError) as error:
            raise TypeError(f"X has unusable cells in {self.title}: {error}") from None
        if np.isinf(numbers).any():
            raise ValueError(
                f"X contains infinity in {self.title}. Use NaN for missing cells."
            )
        return numbers


def describe_columns(X: Table, categorical: Any = None) -> list[Column]:
    """Infer each column's kind. Those that `categorical` lists hold categories."""
    columns = split_columns(X)
    forced = find_columns(X, len(columns), categorical, "categorical")
    described = []
    for position, (cells, categories) in enumerate(columns):
        title, known = name_column(X, position), cells[~missing_mask(cells)]
        if categories and position not in forced:
            described.append(Column(title, _number(categories), is_ordered=True))
        elif (
            position in forced
            or categories is not None
            or not len(known)  # new rows may then hold anything here
            or _is_nominal(known, title)
        ):
            described.append(
                Column(title, _number(sorted(set(known.tolist()), key=str)))
            )
        else:
            described.append(Column(title))
    return described


def encode_table(X: Table, described: Sequence[Column]) -> Array:
    """Give the matrix of a table whose columns are known."""
    columns = split_columns(X)
    if len(columns) != len(described):
        raise ValueError(f"X has {len(columns)} columns, not {len(described)}.")
    encoded = [one.encode(c) for one, (c, _) in zip(described, columns, strict=True)]
    return read_only(np.column_stack(encoded))


def numeric_view(X: Table) -> Array:
    """Give the columns whose cells have an order as numbers, and all others as NaN."""
    if type(X) is np.ndarray and X.dtype.kind in "biuf":
        return check_array(X, ensure_all_finite="allow-nan")
    columns = []
    for position, (cells, categories) in enumerate(split_columns(X)):
        kinds = set(map(type, _loose(cells[~missing_mask(cells)])))
        if categories or (categories is None and not any(map(_is_label, kinds))):
            codes = _number(categories) if categories else None
            columns.append(Column(name_column(X, position), codes).encode(cells))
        else:
            columns.append(np.full(len(cells), np.nan))
    return np.column_stack(columns)


def find_columns(X: Table, n_columns: int, keys: Any, name: str) -> list[int]:
    """Give the positions of columns that are listed by name, position or mask."""
    keys = [] if keys is None else [keys] if isinstance(keys, str | int) else list(keys)
    if len(keys) == n_columns and all(isinstance(k, bool | np.bool_) for k in keys):
        return np.flatnonzero(keys).tolist()
    names, positions = column_names(X) or [], []
    for key in keys:
        if key in names:
            positions.append(names.index(key))
        elif isinstance(key, Integral) and -n_columns <= int(key) < n_columns:
            positions.append(int(key) % n_columns)
        else:
            known = f"the columns {names}" if names else f"{n_columns} unnamed columns"
            raise ValueError(f"{name} lists {key!r}, but X has {known}.")
    return positions


def _loose(cells: Array) -> list:
    """List the cells, unless their dtype already makes them numbers."""
    return cells.tolist() if cells.dtype.kind in "OSUT" else []


def _number(categories: Sequence[Any]) -> dict[Any, int]:
    return {category: code for code, category in enumerate(categories)}


def _is_nominal(cells: Array, title: str) -> bool:
    if cells.dtype.kind in "SU" and all(map(_spells_number, cells.tolist())):
        raise ValueError(
            f"X is an array of texts, so the numbers in {title} would count as "
            "categories. Pass a DataFrame or an array of dtype object, or list the "
            "column in metric_params={'categorical': [...]}."
        )
    if cells.dtype.kind != "O":
        return cells.dtype.kind in "bSUT"
    return all(map(_is_label, set(map(type, cells)) - {bool, np.bool_}))


def _is_label(kind: type) -> bool:
    has_order = issubclass(kind, Number | np.bool_) or is_temporal(kind)
    return issubclass(kind, Hashable) and not has_order


def is_temporal(kind: type) -> bool:
    is_period = hasattr(kind, "start_time")  # pandas is not imported
    return is_period or issubclass(
        kind, datetime.date | datetime.time | datetime.timedelta
    )


def as_seconds(cell: Any) -> float:
    """Give a date, time of day, period or duration in seconds."""
    cell = getattr(cell, "start_time", cell)
    if isinstance(cell, datetime.time):
        cell = datetime.datetime.combine(EPOCH, cell)
    if isinstance(cell, datetime.datetime):
        cell -= EPOCH.replace(tzinfo=cell.tzinfo and datetime.UTC)
    elif isinstance(cell, datetime.date):
        cell -= EPOCH.date()
    return cell.total_seconds()


def _spells_number(text: str | bytes) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
