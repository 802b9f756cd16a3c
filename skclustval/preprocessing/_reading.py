"""Tell what each column holds, and read its cells as numbers or as codes."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from numbers import Number
from typing import Any

import numpy as np
from scipy import stats

from skclustval._input import Cells, as_seconds, is_missing, is_temporal
from skclustval._statistics import FEW_LEVELS
from skclustval._typing import Array
from skclustval.preprocessing._dates import find_day_first, spelled_date
from skclustval.preprocessing._relevance import has_valley

#: A column of texts holds numbers, or dates, if this share of its cells spell one.
MOSTLY = 0.9
#: Categories with fewer rows, or beyond so many, are pooled.
MIN_LEVEL_ROWS, MAX_LEVELS = 3, 50
#: Whole numbers name rows if chance would have repeated this many, but hardly any is.
EXPECTED_REPEATS = 10
#: They may be codes if they repeat this many times as often as by chance.
CODE_REPEATS = 30
#: From so many rows on, an even spread can be told from that of a measurement.
ROWS_TO_SEE_EVENNESS = 500

_BLANKS = {
    "",
    "-",
    "--",
    ".",
    "?",
    "na",
    "n/a",
    "#n/a",
    "nan",
    "none",
    "null",
    "unknown",
}
EITHER_ORDER = (
    "nothing in its dates says whether the day or the month comes first; convert it, "
    "as with pandas.to_datetime(column, dayfirst=...)"
)
# A bound, such as "5+" or "<0.5", is nearer the truth than a filled cell would be.
_UNITS = re.compile(r"[\s$€£¥%]|^\s*[<>≤≥]=?|(?<=\d)\+\s*$")
# A leading zero marks a code, such as a postcode.
_NUMBER = re.compile(
    r"[-+]?(?=\.?\d)(0|[1-9]\d*|[1-9]\d{0,2}(,\d{3})+)?(\.\d*)?(e[-+]?\d+)?"
)
_SWAPPED_MARKS = str.maketrans(",.", ".,")


@dataclass(frozen=True)
class Reader:
    """Gives a column's cells as floats, with NaN for those that say nothing."""

    kind: str
    #: Why the column cannot be used, if so.
    fault: str = ""
    #: The code of each category, and what the user calls those that have their own.
    codes: dict[Any, int] | None = None
    levels: list[str] = field(default_factory=list)
    has_decimal_comma: bool = False
    #: None if no date has settled it, so that new rows still may.
    is_day_first: bool | None = None

    def read(self, cells: Array) -> Array:
        if self.codes is not None:
            codes = self.codes
            return _convert(cells, lambda cell: codes.get(_key(cell), np.nan))
        if cells.dtype.kind in "mM":
            return (cells - np.zeros((), cells.dtype)) / np.timedelta64(1, "s")
        if cells.dtype.kind in "biuf" and self.kind != "date":
            return cells.astype(float)
        if self.kind == "date" and self.is_day_first is None:
            return _convert(cells, _date_reader(cells)._number)
        return _convert(cells, self._number)

    def find_unread(self, cells: Array) -> list:
        """List the cells that hold something, but nothing that can be read."""
        return _known(cells[np.isnan(self.read(cells))])

    def _number(self, cell: Any) -> float:
        if is_missing(cell):
            return np.nan
        if is_temporal(type(cell)):
            return as_seconds(cell)
        if self.kind == "date":
            return spelled_date(_key(cell) or "", self.is_day_first)
        if isinstance(cell, Number | np.bool_):
            return float(cell)  # type: ignore[arg-type]
        return _spelled_number(str(cell), self.has_decimal_comma)


def find_reader(column: Cells, kind: str | None) -> Reader:
    """Choose how to read a column. The user may have said what `kind` it is."""
    cells, order = column
    if order and kind is None:
        return Reader("ordered", codes={_key(c): at for at, c in enumerate(order)})
    if cells.ndim > 1 or (cells.dtype.kind == "O" and _is_nested(cells)):
        fault = "its cells are lists, arrays or dicts; give each part its own column"
        return Reader("nested", fault, {})
    if kind == "category" or (kind is None and order is not None):
        return _categories(cells)
    if cells.dtype.kind in ("mM" if kind == "date" else "biufmM"):
        return Reader({"m": "duration", "M": "date"}.get(cells.dtype.kind, "number"))
    known = _known(cells)
    if known and all(is_temporal(type(cell)) for cell in known):
        return Reader("duration" if hasattr(known[0], "total_seconds") else "date")
    dates = _date_reader(cells)
    # Whether they are dates at all does not depend on which part is the month.
    guess = replace(dates, is_day_first=bool(dates.is_day_first))
    readers = [Reader("number"), Reader("number", has_decimal_comma=True), guess]
    readers = [guess] if kind == "date" else readers
    counts = [np.count_nonzero(~np.isnan(one.read(cells))) for one in readers]
    best = readers[int(np.argmax(counts))]
    if not kind and (max(counts) < MOSTLY * len(known) or _are_levels(known, best)):
        return _categories(cells)
    if best is not guess:
        return best
    is_unsettled = np.isfinite(dates.read(cells)).sum() < MOSTLY * max(counts)
    return replace(dates, fault=EITHER_ORDER if is_unsettled else "")


def hash_cells(cells: Array) -> Array:
    """Give each cell a whole number that is the same in any batch or container."""
    return _convert(cells, lambda cell: zlib.crc32(ascii(_key(cell)).encode()))


def is_identifier(values: Array) -> bool:
    """Tell whole numbers that avoid one another, as the numbers given to rows do."""
    if not np.array_equal(values, values.round()):  # also if any is missing
        return False
    distinct = np.unique(values)
    if len(distinct) < 2 * EXPECTED_REPEATS:
        return False
    n_repeats = len(values) - len(distinct)
    expected = _expected_repeats(distinct)
    if expected >= EXPECTED_REPEATS * max(n_repeats, 1):
        return True
    if n_repeats or len(values) < ROWS_TO_SEE_EVENNESS:
        return False
    shares = (distinct - distinct[0]) / np.ptp(distinct)
    is_even = stats.kstest(shares, "uniform", method="asymp").pvalue > 0.001
    return is_even and not has_valley(values)


def may_be_codes(values: Array) -> bool:
    """Tell whole numbers that repeat far more than chance would, as postcodes do."""
    known = values[np.isfinite(values)]
    distinct = np.unique(known)
    n_repeats = len(known) - len(distinct)
    if min(n_repeats, len(distinct)) < 2 or (known % 1).any() or np.ptp(known) > 2**53:
        return False
    step = np.gcd.reduce(np.diff(distinct).astype(np.int64))
    return bool(n_repeats > CODE_REPEATS * _expected_repeats(distinct / step))


def _expected_repeats(distinct: Array) -> float:
    # A value has about 1 / gap others within its unit, and each pair counts once.
    return float(len(distinct) / (2 * np.median(np.diff(distinct))))


def _are_levels(known: list, reader: Reader) -> bool:
    """Tell a few texts that are digits, as codes are, or that include a usual word."""
    counts = Counter(known)
    if not 2 < len(counts) <= min(FEW_LEVELS, len(known) / MIN_LEVEL_ROWS):
        return False
    words = reader.find_unread(np.fromiter(counts, object))
    return any(counts[word] >= MIN_LEVEL_ROWS for word in words) or all(
        isinstance(cell, str) and cell.isdigit() for cell in counts
    )


def _categories(cells: Array) -> Reader:
    """Give a code to each frequent category, and one more to all the rest."""
    known = [cell for cell in _listed(cells) if _key(cell) is not None]
    counts = Counter(map(_key, known))
    ranked = sorted(counts, key=lambda key: (-counts[key], str(key)))
    frequent = [key for key in ranked[:MAX_LEVELS] if counts[key] >= MIN_LEVEL_ROWS]
    fault = ""
    if 2 * sum(counts[key] for key in frequent) < len(known):
        fault = f"an identifier or free text, with {len(counts):,} different values"
    spellings = {_key(cell): cell for cell in sorted(set(map(str, known)))[::-1]}
    return Reader(
        "text" if fault else "category",
        fault,
        {key: min(at, len(frequent)) for at, key in enumerate(ranked)},
        [spellings.get(key, str(key)).strip() for key in frequent],
    )


def _date_reader(cells: Array) -> Reader:
    texts = {_key(cell) or "" for cell in set(_listed(cells)) if isinstance(cell, str)}
    return Reader("date", is_day_first=find_day_first(texts))


def _is_nested(cells: Array) -> bool:
    n_nested = sum(isinstance(cell, list | dict | set | np.ndarray) for cell in cells)
    return n_nested > 0 and n_nested > len(_known(cells))


def _known(cells: Array) -> list:
    """List the cells that are neither missing nor a word for that."""
    return [c for c in _listed(cells) if (key := _key(c)) and key not in _BLANKS]


def _listed(cells: Array) -> list:
    """List the cells. Lists and dicts cannot be compared, and count as missing."""
    listed = cells.tolist()
    if all(issubclass(kind, Hashable) for kind in set(map(type, listed))):
        return listed
    return [cell if isinstance(cell, Hashable) else None for cell in listed]


def _convert(cells: Array, convert: Callable[[Any], float]) -> Array:
    """Convert each distinct cell once."""
    listed = _listed(cells)
    values = {cell: convert(cell) for cell in set(listed)}
    return np.fromiter(map(values.__getitem__, listed), float, len(listed))


def _key(cell: Any) -> Any:
    """Make "Gold " and "gold" one category, and likewise 7, 7.0 and "7"."""
    if is_missing(cell):
        return None
    if isinstance(cell, float) and cell.is_integer():
        cell = int(cell)
    return str(cell).strip().casefold() or None


def _spelled_number(text: str, has_decimal_comma: bool) -> float:
    text = _UNITS.sub("", text).lower()
    text = text.translate(_SWAPPED_MARKS) if has_decimal_comma else text
    return float(text.replace(",", "")) if _NUMBER.fullmatch(text) else np.nan
