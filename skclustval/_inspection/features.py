"""How each cluster differs from all rows, in the units of the user's table."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skclustval._input import Column, column_names
from skclustval._inspection.clustering import Clustering, sample_rows
from skclustval._inspection.tables import (
    MISSING,
    as_numbers,
    encode_texts,
    format_number,
    format_time,
    largest,
    read_columns,
)
from skclustval._statistics import lazy
from skclustval._typing import Array

#: Of a column of categories, this many of the most frequent are described.
MAX_LEVELS = 40
#: Signals have at least this many columns, each this well correlated with the next.
LEAST_SIGNAL_LENGTH, LEAST_SIGNAL_CORRELATION = 24, 0.8
BLOCK_CELLS = 1 << 21


class Feature(NamedTuple):
    """A column of numbers, or whether a column has one `level`."""

    column: int
    name: str
    level: str | None = None

    @property
    def label(self) -> str:
        return self.name if self.level is None else f"{self.name} = {self.level}"


class Profiles:
    """The means of some clusters. The mean of a level is its share of the rows.

    Attributes
    ----------
    features : list of Feature
    means, spreads : ndarray of shape (n_clusters, n_features)
        Means and standard deviations over the cells that are present.
    overall, spread : ndarray of shape (n_features,)
        The same over all rows, noise included.
    contrasts : ndarray of shape (n_clusters, n_features)
        How far each mean is from the overall one, in units of `spread`.
    """

    def __init__(self, clustering: Clustering, clusters: Array) -> None:
        if clustering.original is None:
            raise ValueError(
                "Profiles need features, but X holds precomputed distances. Pass the "
                "features and the labels to from_labels."
            )
        X, names = clustering.original
        self.clusters, self._numbers = clusters, as_numbers(X)
        self._columns = list(read_columns(X)) if self._numbers is None else []
        self._kinds = {at: cells.dtype.kind for at, cells in enumerate(self._columns)}
        for at, kind in self._kinds.items():
            if kind in "mM":  # dates and durations are averaged as seconds
                self._columns[at] = Column("a column of times").encode(
                    self._columns[at]
                )
        n_columns = len(self._columns) or self._numbers.shape[1]
        names = names or column_names(X) or [f"x{i}" for i in range(n_columns)]
        self.column_names = list(map(str, names))
        self.features: list[Feature] = []
        # The last group is all rows.
        sound = np.flatnonzero(~clustering.is_faulty)
        groups = [*(sound[clustering.codes[sound] == code] for code in clusters), sound]
        rows, starts = np.concatenate(groups), np.cumsum([0, *map(len, groups)])
        members = sparse.csr_array(
            (np.ones(len(rows)), rows, starts), (len(groups), clustering.n_rows)
        )
        origins, offsets, spreads = (
            np.concatenate(part, axis=-1)
            for part in zip(
                *(_moments(members, b) for b in self._blocks()), strict=True
            )
        )
        self.means, self.overall = origins + offsets[:-1], origins + offsets[-1]
        self.spreads, self.spread = spreads[:-1], np.nan_to_num(spreads[-1])
        self.contrasts = np.nan_to_num(
            (offsets[:-1] - offsets[-1]) / np.where(self.spread, self.spread, np.inf)
        )
        self.is_signal = self._is_signal(
            sound[sample_rows(clustering.codes[sound], 500)]
        )

    def _blocks(self) -> Iterator[Any]:
        """Yield the values of the features, a few at a time, and list those."""
        if self._numbers is not None:
            self.features += [Feature(*pair) for pair in enumerate(self.column_names)]
            n_rows, n_columns = self._numbers.shape
            is_sparse = sparse.issparse(self._numbers)
            step = n_columns if is_sparse else max(BLOCK_CELLS // n_rows, 1)
            for start in range(0, n_columns, step):
                yield self._numbers[:, start : start + step]
        for column, cells in enumerate(self._columns):
            name = self.column_names[column]
            levels: Sequence[str | None]
            if cells.dtype.kind == "f":
                levels, block = [None], cells[:, None]
                if (is_missing := np.isnan(cells)).any():
                    levels, block = [None, MISSING], np.c_[cells, is_missing]
            else:
                levels, block = _indicators(cells)
            self.features += [Feature(column, name, level) for level in levels]
            yield block

    def _is_signal(self, rows: Array) -> bool:
        if (
            len(self.features) < LEAST_SIGNAL_LENGTH
            or sparse.issparse(self._numbers)
            or any(kind != "f" for kind in self._kinds.values())
        ):
            return False
        if self._numbers is None:
            sample = np.column_stack([cells[rows] for cells in self._columns])
        else:
            sample = self._numbers[rows]
        numeric = self.numeric
        with np.errstate(invalid="ignore", divide="ignore"):
            z = (sample - self.overall[numeric]) / self.spread[numeric]
            z = np.nan_to_num(z, posinf=0, neginf=0)
            norms = np.linalg.norm(z, axis=0)
            correlations = (z[:, 1:] * z[:, :-1]).sum(axis=0) / (norms[1:] * norms[:-1])
        return bool(np.median(np.nan_to_num(correlations)) > LEAST_SIGNAL_CORRELATION)

    @lazy
    def numeric(self) -> Array:
        """The positions of the features that are no levels."""
        return np.flatnonzero([feature.level is None for feature in self.features])

    def distinctive(self, position: int, most: int) -> list[int]:
        """List the features that set one cluster apart most, one for each column."""
        contrasts = self.contrasts[position]
        # Of a column's two levels, which mirror each other, name the one that it has.
        strength = np.abs(contrasts) * (1 + 1e-6 * (contrasts > 0))
        # A signal's neighbouring columns say the same, and so does all of a band.
        reach = len(self.column_names) // 20 if self.is_signal else 0
        found: list[int] = []
        is_taken = np.zeros(len(self.column_names), bool)
        for at in np.argsort(-strength, kind="stable").tolist():
            if len(found) == most or not contrasts[at]:
                break
            column = self.features[at].column
            if is_taken[column]:
                continue
            first, last = self.band(position, at) or (column, column)
            if all(not first <= self.features[f].column <= last for f in found):
                found.append(at)
                is_taken[max(column - reach, 0) : column + reach + 1] = True
            is_taken[first : last + 1] = True
        return found

    def band(self, position: int, feature: int) -> tuple[int, int] | None:
        """Give the columns of a signal between which a contrast keeps half its size."""
        if not self.is_signal or self.features[feature].level is not None:
            return None
        contrasts, peak = self.contrasts[position], self.features[feature].column
        is_weak = contrasts[self.numeric] / contrasts[feature] < 0.5
        edges = np.r_[-1, np.flatnonzero(is_weak), len(is_weak)]
        after = np.searchsorted(edges, peak)
        return int(edges[after - 1] + 1), int(edges[after] - 1)

    @lazy
    def positions(self) -> Array | None:
        """The numeric columns' names as numbers, such as wavelengths, if they are."""
        try:
            return np.array([self.features[at].name for at in self.numeric], float)
        except ValueError:
            return None

    def name_position(self, column: int) -> str:
        """Name a column of a signal, with no more digits than tell it from the next."""
        if self.positions is None:
            return self.column_names[column]
        step = np.median(abs(np.diff(self.positions))) or 1
        return f"{self.positions[column]:.{max(0, -int(np.floor(np.log10(step))))}f}"

    def format(self, feature: int, mean: float) -> str:
        """Write a mean in its unit, or a level's share."""
        if self.features[feature].level is not None:
            return f"{mean:.0%}"
        kind = self._kinds.get(self.features[feature].column, "f")
        if kind in "mM":
            return format_time(mean, self.spread[feature], is_date=kind == "M")
        return format_number(mean, self.spread[feature])

    def cell(self, row: int, feature: int) -> tuple[float | str | None, str]:
        """Give the cell of a feature's column, and how to write it."""
        column = self.features[feature].column
        value = (
            self._columns[column][row]
            if self._numbers is None
            else self._numbers[row, column]
        )
        if value is None or value != value:
            return None, MISSING
        if not isinstance(value, np.number):
            return str(value), str(value)
        value, is_time = float(value), self._kinds.get(column, "f") in "mM"
        if value.is_integer() and abs(value) < 1e15 and not is_time:
            return value, f"{value:,.0f}"
        # A numeric column's first feature is its value, and its second its absence.
        feature -= self.features[feature].level is not None
        return value, self.format(feature, value)


def _indicators(cells: Array) -> tuple[list[str], Array]:
    """Give the frequent levels. Identifiers, which never repeat, have none."""
    codes, names = encode_texts(cells)
    counts = np.bincount(codes)
    kept = largest(counts, MAX_LEVELS)
    kept = kept[counts[kept] > 1]
    return [names[code] for code in kept], codes[:, None] == kept


def _moments(members: Any, block: Any) -> tuple[Array, Array, Array]:
    """Give an origin for each column, and each group's mean from it and its spread."""
    # Differences from one of its cells keep the digits of a column with an offset.
    if sparse.issparse(block):
        is_full = np.bincount(block.indices, minlength=block.shape[1]) == block.shape[0]
        origins, counts = (
            block[[0]].toarray()[0] * is_full,
            members.sum(axis=1)[:, None],
        )
        block = block.copy()
        block.data -= origins[block.indices]
        sums, squares = ((members @ part).toarray() for part in (block, block.power(2)))
    else:
        is_present = np.isfinite(block)
        first = is_present.argmax(axis=0)
        origins = block[first, np.arange(block.shape[1])].astype(float)
        block = np.where(is_present, block - origins, 0)
        counts, sums, squares = (members @ v for v in (is_present, block, block**2))
    with np.errstate(invalid="ignore"):
        means = sums / counts
        return origins, means, np.sqrt(np.maximum(squares / counts - means**2, 0))
