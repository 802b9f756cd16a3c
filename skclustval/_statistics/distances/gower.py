"""Gower's distance between rows of numbers, categories and missing cells."""

import copy
from collections.abc import Mapping
from numbers import Real
from typing import Self

import numpy as np
from sklearn.utils import check_scalar

from skclustval import _kernels
from skclustval._input import (
    Column,
    column_names,
    describe_columns,
    encode_table,
    find_columns,
    read_only,
)
from skclustval._statistics.distances.base import (
    Metric,
    Points,
    gather_panels,
)
from skclustval._typing import Array, Matrix, Table


class Gower(Metric):
    """The mean difference over the columns that two rows of a mixed table both have."""

    has_features = False
    #: Each column's weight over its range, the most that it adds, and its weight.
    terms: Array | None = None

    def read(self, X: Table) -> Matrix:
        return self._read_as(X, self._describe(X))

    def read_together(self, X: Table, Y: Table) -> Matrix:
        """Give the rows of X and then of Y, as if they were one table."""
        columns, others = self._describe(X), self._describe(Y)
        _compare_names(column_names(X), column_names(Y))
        if len(columns) != len(others):
            raise ValueError(f"X has {len(columns)} columns, and Y has {len(others)}.")
        # One table may know a column's order, or have its only filled cells.
        columns = [
            max(pair, key=lambda column: (column.is_ordered, column.codes != {}))
            for pair in zip(columns, others, strict=True)
        ]
        return self._read_as(X, columns, Y)

    def _describe(self, X: Table) -> list[Column]:
        return describe_columns(X, self.params.get("categorical"))

    def _read_as(self, X: Table, columns: list[Column], *more: Table) -> Matrix:
        self.no_overlap = self.params.get("no_overlap")
        if self.no_overlap is not None:
            check_scalar(self.no_overlap, "no_overlap", Real, min_val=0, max_val=1)
        self.names, self.columns = column_names(X), columns
        parts = [encode_table(table, columns) for table in (X, *more)]
        matrix = np.vstack(parts)
        self.column_weights = self._read_weights(X) * ~np.isnan(matrix).all(axis=0)
        for part in parts:
            self._check_rows(part)
        return read_only(matrix)

    def _read_weights(self, X: Table) -> Array:
        given, n_columns = self.params.get("weights"), len(self.columns)
        weights = np.ones(n_columns)
        if isinstance(given, Mapping) or hasattr(given, "iloc"):
            given = dict(given.items())  # type: ignore[union-attr]
            positions = find_columns(X, n_columns, given, "weights")
            weights[positions] = list(given.values())
        elif given is not None:
            weights = np.array(given, dtype=float)
        is_valid = np.isfinite(weights).all() and (weights >= 0).all() and weights.any()
        if weights.shape != (n_columns,) or not is_valid:
            raise ValueError(
                f"weights must give each of the {n_columns} columns a finite weight of "
                f"at least 0, and some column more, not {given!r}."
            )
        return weights

    def read_new(self, X: Table) -> Matrix:
        _compare_names(column_names(X), self.names)
        return self._check_rows(encode_table(X, self.columns))

    def _check_rows(self, matrix: Array) -> Array:
        is_empty = np.isnan(matrix[:, self.column_weights > 0]).all(axis=1)
        if is_empty.any():
            raise ValueError(
                f"Every cell of row {is_empty.argmax()} is missing, so its Gower "
                f"distance is 0/0. Drop such rows ({is_empty.sum()} in all)."
            )
        return matrix

    def learn(self, X: Matrix, weights: Array) -> Self:
        if self.terms is not None:
            return self
        X = X if weights.all() else X[weights > 0]
        ranges = np.fmax.reduce(X) - np.fmin.reduce(X)
        # Without a range, any difference counts in full, as it does for categories.
        is_capped = ~(ranges > 0) | [column.is_nominal for column in self.columns]
        shares = self.column_weights / self.column_weights.max()
        learned = copy.copy(self)
        learned.terms = np.column_stack(
            [
                shares / np.where(is_capped, np.finfo(float).tiny, ranges),
                np.where(is_capped, shares, np.inf),
                shares,
            ]
        )
        return learned

    def lenient(self) -> Self:
        lenient = copy.copy(self)
        if self.no_overlap is None:
            lenient.no_overlap = np.inf
        return lenient

    def tile(self, a: Points, rows: Array, b: Points, columns: Array) -> Array:
        panels = gather_panels(b, columns, _kernels.gower.LANES)
        out = np.empty((len(rows), len(panels) * panels.shape[2]))
        _kernels.gower.tile(a.values[rows], panels, self.terms, out)
        tile = np.ascontiguousarray(out[:, : len(columns)])
        if not np.isnan(tile.sum()):
            return tile
        if self.no_overlap is not None:
            return np.where(np.isnan(tile), self.no_overlap, tile)
        i, j = np.argwhere(np.isnan(tile))[0]
        other = f"row {columns[j]}" if a is b else "a row to measure it against"
        raise ValueError(
            f"Row {rows[i]} and {other} have no filled column in common, so their "
            "Gower distance is 0/0. Drop or fill in the rows with the most missing "
            "cells, or give such pairs a distance: metric_params={'no_overlap': 0.5}."
        )


def _compare_names(names: list | None, known: list | None) -> None:
    if None not in (names, known) and names != known:
        raise ValueError(f"X must have the columns {known}, not {names}.")
