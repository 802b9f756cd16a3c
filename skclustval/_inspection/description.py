"""What clusters are described by: the user's columns, each with its kind, and texts."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skclustval._input import Cells, Column, column_names, is_table, missing_mask
from skclustval._inspection.tables import (
    MISSING,
    as_numbers,
    encode_texts,
    format_number,
    format_time,
    read_cells,
    read_columns,
)
from skclustval._statistics import as_dense, has_unit_rows
from skclustval._typing import Array, Matrix, Table
from skclustval.preprocessing import CODES, Scale, find_reader, is_identifier

NUMBER, DATE, DURATION, CATEGORY = "number", "date", "duration", "category"
#: So many cells tell what a column holds.
GLANCE = 1000
#: With fewer rows, values may all differ by chance.
LEAST_ROWS = 20
#: Fewer cells with a code for "unknown" may be real. A wider array holds measurements.
LEAST_CODES, MAX_CODED_COLUMNS = 3, 300
IDENTIFIER = re.compile(r"(?i:(\b|_)(id|key|uuid|index)$|^id(\b|_))|[a-z]I[Dd]$")


class Variable(NamedTuple):
    """One column. Times are seconds, and categories are positions in `levels`."""

    name: str
    kind: str
    values: Array
    levels: Sequence[str] = ()
    #: The codes for "unknown" that the column had, which are NaN in `values`.
    unknowns: Sequence[float] = ()
    #: Each category's position, and the cell by which the user's table holds it.
    originals: Sequence[tuple[int, Any]] = ()

    @property
    def is_year(self) -> bool:
        few = self.values[:GLANCE]
        few = few[np.isfinite(few)]
        if self.kind != NUMBER or not len(few):
            return False
        is_named = "year" in self.name.lower() or not (few % 1).any()
        return bool(is_named and np.mean((few >= 1000) & (few <= 2200)) > 0.9)

    def format(self, value: float, spread: float, is_cell: bool = True) -> str:
        """Write the digits that matter. A whole cell, unlike a mean, gets no zeros."""
        if self.kind in (DATE, DURATION):
            return format_time(value, spread, is_date=self.kind == DATE)
        if self.is_year and np.isfinite(value):
            return f"{value:.1f}".removesuffix(".0")
        if is_cell and float(value).is_integer() and abs(value) < 1e15:
            return f"{value + 0.0:,.0f}"
        return format_number(value, spread)

    def cell(self, row: int, spread: float) -> tuple[float | str | None, str]:
        """Give a cell, and how to write it."""
        if self.kind == CATEGORY:
            level = self.levels[self.values[row]]
            return None if level == MISSING else level, level
        if not np.isfinite(value := float(self.values[row])):
            return None, format_number(value, spread)
        return value, self.format(value, spread)


class Description:
    """A table or texts, read for describing.

    Attributes
    ----------
    names : list of str
        The columns that can describe a cluster.
    matrix : array, sparse matrix or None
        Their values, if the table is a plain matrix of numbers.
    texts : dict of ndarray
        The columns of free text, by name.
    identifiers : list of str
        The columns that only tell rows apart, and are left out.
    unknowns : dict of lists
        The codes that were read as missing, such as -1 for an age, by column.
    terms : sparse matrix or None
        The table, if its columns are words, as in TF-IDF.
    """

    #: The rows are known to be signals, however little they look it.
    is_signal = False

    def __init__(
        self,
        table: Table,
        names: Sequence[str] | None = None,
        *,
        texts: Table = None,
        keeps_numbers: bool = False,
        unknowns: Mapping[str, Sequence[float]] | None = None,
    ) -> None:
        """`texts` are those that the table was made of, and `unknowns` a model's."""
        self.texts = {} if texts is None else {"text": read_cells(texts)}
        self.identifiers: list[str] = []
        self._variables: list[Variable] = []
        self._expected = unknowns or {}
        self._keeps_numbers, self.matrix = keeps_numbers, None
        is_named = names is not None or column_names(table) is not None
        if isinstance(table, Mapping) and not sparse.issparse(table):
            for name, cells in table.items():
                self._add(str(name), read_cells(cells))
        elif not is_table(table):
            name, cells = getattr(table, "name", None), read_cells(table)
            if is_texts(cells, least_words=1.1 if _seldom_repeats(cells) else 2):
                self.texts[str(name or "text")] = cells
            else:
                self._add(str(name or "value"), cells)
        else:
            self.matrix = as_numbers(table)
            names = names or column_names(table)
            if self._has_unknowns(names):
                self.matrix = None
            for at, cells in enumerate(
                read_columns(table) if self.matrix is None else ()
            ):
                self._add(str(names[at]) if names else f"x{at}", cells)
        if self.matrix is None:
            self.names = [variable.name for variable in self._variables]
        else:
            default = (f"x{at}" for at in range(self.matrix.shape[1]))
            self.names = list(map(str, names or default))
        self.unknowns = {v.name: v.unknowns for v in self._variables if v.unknowns}
        self.terms = self._as_terms(texts is not None) if is_named else None

    def variable(self, column: int) -> Variable:
        if self.matrix is None:
            return self._variables[column]
        values = as_dense(self.matrix[:, [column]])[:, 0]
        values = values if values.dtype.kind == "f" else values.astype(float)
        return Variable(self.names[column], NUMBER, values)

    @property
    def is_numeric(self) -> bool:
        return all(variable.kind == NUMBER for variable in self._variables)

    def numbers(self, rows: Array | slice) -> Matrix:
        """Give some rows of a table that `is_numeric`."""
        if self.matrix is not None:
            return self.matrix[rows]
        return np.column_stack([variable.values[rows] for variable in self._variables])

    def _has_unknowns(self, names: Sequence[str] | None) -> bool:
        matrix = self.matrix
        if not isinstance(matrix, np.ndarray) or matrix.shape[1] > MAX_CODED_COLUMNS:
            return False
        return any(
            self._find_unknowns(str(names[at]) if names else f"x{at}", values)
            for at, values in enumerate(matrix.T)
        )

    def _find_unknowns(self, name: str, values: Array) -> list[float]:
        """List the codes that the model's TablePreparer knows, or a new one would."""
        found = {code for code in self._expected.get(name, ()) if code in values}
        few = values[:: len(values) // (5 * GLANCE) + 1].astype(float)
        if (is_code := np.isin(few, CODES)).sum() >= LEAST_CODES and not is_code.all():
            codes = Scale.of(few, is_amount=False).sentinels
            found |= {code for code in codes if np.sum(few == code) >= LEAST_CODES}
        return sorted(found)

    def _add(self, name: str, cells: Array) -> None:
        if (kind := cells.dtype.kind) in "mM":
            seconds = Column(name).encode(cells)
            self._variables.append(
                Variable(name, DATE if kind == "M" else DURATION, seconds)
            )
        elif read := ((NUMBER, cells) if kind == "f" else _spelled(cells)):
            variable = Variable(name, *read)
            if read[0] == NUMBER and (codes := self._find_unknowns(name, read[1])):
                known = np.where(np.isin(read[1], codes), np.nan, read[1])
                variable = variable._replace(values=known, unknowns=codes)
            if self._keeps_numbers or not _numbers_rows(variable):
                self._variables.append(variable)
            else:
                self.identifiers.append(name)
        elif _seldom_repeats(cells) and is_texts(cells, least_words=3):
            self.texts[name] = cells
        else:
            positions, levels = encode_texts(cells)
            counts = np.bincount(positions)[np.array(levels) != MISSING]
            if len(counts) > max(0.9 * counts.sum(), 2):
                self.identifiers.append(name)
            else:
                originals = _originals(cells, positions)
                self._variables.append(
                    Variable(name, CATEGORY, positions, levels, originals=originals)
                )

    def _as_terms(self, is_of_texts: bool) -> Matrix | None:
        if not (self.names and self.is_numeric):
            return None
        few = sparse.csr_array(self.numbers(slice(GLANCE // 4)), dtype=float)
        few = few[np.diff(few.indptr) > 0]
        if not (few.nnz and (few.data > 0).all() and few.nnz < np.prod(few.shape)):
            return None
        # Rows of length 1 with many zeros are TF-IDF, unless they are one-hot.
        is_tf_idf = (
            has_unit_rows(few) and few.shape[0] < few.nnz <= np.prod(few.shape) / 2
        )
        if not (is_of_texts or is_tf_idf):
            return None
        return sparse.csr_array(self.numbers(slice(None)))


def is_texts(cells: Array, least_words: float) -> bool:
    """Tell whether cells are texts of so many words on average."""
    few = _glance(cells)
    if not (few and all(isinstance(cell, str) for cell in few)):
        return False
    return bool(
        np.mean([len(cell.split()) for cell in few if cell] or 0) >= least_words
    )


def _glance(cells: Array) -> list:
    few = cells[:: len(cells) // GLANCE + 1].tolist()
    return [cell for cell in few if cell is not None]


def _seldom_repeats(cells: Array) -> bool:
    few = list(map(str, _glance(cells)))
    return len(set(few)) > min(len(few) / 2, 100)


def _spelled(cells: Array) -> tuple[str, Array] | None:
    """Read numbers or dates that a file has left as text, as TablePreparer does."""
    few = _glance(cells) if cells.dtype.kind == "O" and not cells.dtype.metadata else []
    if not (few and any(isinstance(cell, str) for cell in few)):
        return None
    reader = find_reader(Cells(np.fromiter(few, object)), None)
    is_read = reader.kind in (NUMBER, DATE) and not reader.fault
    return (reader.kind, reader.read(cells)) if is_read else None


def _originals(cells: Array, positions: Array) -> list[tuple[int, Any]]:
    # The word "missing" shares its level with the empty cells.
    rows = np.unique(2 * positions + missing_mask(cells), return_index=True)[1]
    return list(zip(positions[rows], cells[rows].tolist(), strict=True))


def _numbers_rows(variable: Variable) -> bool:
    """Tell whether numbers are a key, by their name or by how they avoid repeats."""
    name, values = variable.name, variable.values[np.isfinite(variable.values)]
    if variable.kind != NUMBER or (values[:GLANCE] % 1).any():
        return False
    if IDENTIFIER.search(name):
        return len(np.unique(values)) > max(len(values) / 2, LEAST_ROWS)
    return is_identifier(values) and not (variable.is_year and "year" in name.lower())
