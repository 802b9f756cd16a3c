"""How each cluster differs from all rows, in the units of the user's table."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.stats import rankdata

from skclustval._inspection.clustering import Clustering
from skclustval._inspection.description import CATEGORY, Variable
from skclustval._inspection.tables import MISSING, largest
from skclustval._selection import sample_rows
from skclustval._statistics import lazy
from skclustval._typing import Array
from skclustval.preprocessing import Scale

#: Of a column of categories, this many of the most frequent are described.
MAX_LEVELS = 40
#: Signals have at least this many columns, each this well correlated with the next.
LEAST_SIGNAL_LENGTH, LEAST_SIGNAL_CORRELATION = 24, 0.8
BLOCK_CELLS = 1 << 21
#: Beyond this skewness a column is "highly skewed" (Bulmer 1979), and gets medians.
SKEWED = 1.0
#: So it does beyond a Laplace distribution's kurtosis: wild cells on both sides cancel
#: in the skewness.
HEAVY_TAILED = 6.0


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
        How far each mean is from the overall one, in units of `spread`. Of a skewed
        column they are those of the ranks, so that a few huge cells do not hide it.
    values, overall_values : ndarray
        Like `means` and `overall`, but the medians where a column `is_skewed`.
    """

    def __init__(self, clustering: Clustering, clusters: Array) -> None:
        if clustering.description is None:
            raise ValueError(
                "Profiles need features, but X holds precomputed distances. Pass the "
                "features and the labels to from_labels."
            )
        self.clusters, self.description = clusters, clustering.description
        self.column_names = self.description.names
        self.features: list[Feature] = []
        self._variables: dict[int, Variable] = {}
        # The last group is all rows.
        sound = np.flatnonzero(~clustering.is_faulty)
        codes = clustering.codes[sound]
        groups = [*(sound[codes == code] for code in clusters), sound]
        rows, starts = np.concatenate(groups), np.cumsum([0, *map(len, groups)])
        members = sparse.csr_array(
            (np.ones(len(rows)), rows, starts), (len(groups), clustering.n_rows)
        )
        parts = [_moments(members, block) for block in self._blocks(clustering.n_rows)]
        origins, offsets, spreads, counts, has_tails = (
            np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)
        )
        self.means, self.overall = origins + offsets[:-1], origins + offsets[-1]
        self.spreads, self.spread = spreads[:-1], np.nan_to_num(spreads[-1])
        self.contrasts = _contrasts(offsets, spreads)
        self._shares = counts[:-1] / np.maximum(counts[-1], 1)
        self.is_signal = self._is_signal(sound[sample_rows(codes, 500)])
        self.values, self.overall_values = self.means.copy(), self.overall.copy()
        self.is_skewed = np.zeros(len(self.features), bool)
        #: How much each feature varies, for the digits to write.
        self._scales = self.spread.copy()
        for at in np.flatnonzero(has_tails & (not self.is_signal)).tolist():
            if self.features[at].level is None:
                self._take_medians(at, groups, members)

    def variable(self, column: int) -> Variable:
        if column not in self._variables:
            self._variables[column] = self.description.variable(column)
        return self._variables[column]

    def _blocks(self, n_rows: int) -> Iterator[Any]:
        """Yield the values of the features, a few at a time, and list those."""
        yield np.empty((n_rows, 0))  # a table may have nothing to describe by
        if (matrix := self.description.matrix) is not None:
            self.features += [Feature(*pair) for pair in enumerate(self.column_names)]
            n_columns, is_sparse = matrix.shape[1], sparse.issparse(matrix)
            step = n_columns if is_sparse else max(BLOCK_CELLS // n_rows, 1)
            for start in range(0, n_columns, step):
                yield matrix[:, start : start + step]
            return
        for column, name in enumerate(self.column_names):
            variable = self.variable(column)
            levels: Sequence[str | None]
            if variable.kind == CATEGORY:
                levels, block = _indicators(variable)
            else:
                levels, block = [None], variable.values[:, None]
                if (is_missing := np.isnan(variable.values)).any():
                    levels, block = [None, MISSING], np.c_[block, is_missing]
            self.features += [Feature(column, name, level) for level in levels]
            yield block

    def _take_medians(self, at: int, groups: list[Array], members: Any) -> None:
        values = self.description.variable(self.features[at].column).values
        values = np.where(np.isfinite(values), values, np.nan).astype(float)
        low, high = np.nanquantile(values[groups[-1]], [0.25, 0.75])
        if low == high:  # a flag, or mostly zeros: medians would say nothing
            self._leave_out_wild(at, values, low, groups, members)
            return
        cells = [part[part == part] for part in (values[rows] for rows in groups)]
        medians = [np.median(part) if len(part) else np.nan for part in cells]
        self.values[:, at], self.overall_values[at] = medians[:-1], medians[-1]
        ranks = rankdata(values, nan_policy="omit")[:, None]
        self.contrasts[:, [at]] = _contrasts(*_moments(members, ranks)[1:3])
        self.is_skewed[at], self._scales[at] = True, high - low

    def _leave_out_wild(
        self, at: int, values: Array, usual: float, groups: list[Array], members: Any
    ) -> None:
        """Take means without the cells that are wild even among the unusual ones."""
        sizes = abs(values - usual)
        if not (is_rare := sizes > 0).any():
            return
        # A slip of the pen adds a digit at least.
        if not (is_far := sizes > 10 * np.median(sizes[is_rare])).any():
            return
        scale = Scale.of(values[is_rare], is_amount=None)
        scores = scale.apply(values)
        is_wild = is_far & (scale.is_wild(scores) | np.isnan(scores))
        for rows in groups:  # unless they are what makes a cluster
            is_wild[rows] &= 2 * is_wild[rows].sum() < len(rows)
        tame = np.where(is_wild, np.nan, values)[:, None]
        origin, offsets, spreads, *_ = _moments(members, tame)
        means = origin + offsets[:, 0]
        self.values[:, at], self.overall_values[at] = means[:-1], means[-1]
        self.contrasts[:, [at]] = _contrasts(offsets, spreads)
        self._scales[at] = spreads[-1, 0]

    def _is_signal(self, rows: Array) -> bool:
        if self.description.is_signal:
            return True
        if (
            len(self.column_names) < LEAST_SIGNAL_LENGTH
            or sparse.issparse(self.description.matrix)
            or not self.description.is_numeric
        ):
            return False
        sample, numeric = self.description.numbers(rows), self.numeric
        with np.errstate(invalid="ignore", divide="ignore"):
            z = (sample - self.overall[numeric]) / self.spread[numeric]
            z = np.nan_to_num(z, posinf=0, neginf=0)
            norms = np.linalg.norm(z, axis=0)
            correlations = (z[:, 1:] * z[:, :-1]).sum(axis=0) / (norms[1:] * norms[:-1])
        return bool(np.median(np.nan_to_num(correlations)) > LEAST_SIGNAL_CORRELATION)

    @lazy
    def columns(self) -> Array:
        """Each feature's column."""
        return np.array([feature.column for feature in self.features], np.intp)

    @lazy
    def explained(self) -> Array:
        """For each column, the share of its variance that lies between the clusters."""
        between = (self._shares * self.contrasts**2).sum(axis=0)
        # A category's levels count by their variance, a number's absence not at all.
        weights = self.spread**2
        weights[np.isin(self.columns, self.columns[self.numeric])] = 0
        weights[self.numeric] = 1
        sums, totals = (
            np.bincount(self.columns, part, len(self.column_names))
            for part in (weights * between, weights)
        )
        return np.minimum(sums / np.where(totals, totals, 1), 1)

    def drivers(self, most: int) -> list[int]:
        """List the columns that differ most among the clusters."""
        found: list[int] = []
        for column in np.argsort(-self.explained, kind="stable").tolist():
            if len(found) == most:
                break
            if all(abs(column - other) > self._reach for other in found):
                found.append(column)
        return found

    def telling(self, position: int, most: int) -> list[Variable]:
        """List the columns in which one cluster is far from the mean, or narrow."""
        spread = np.where(self.spread, self.spread, np.nan)
        narrowing = np.nan_to_num(1 - self.spreads[position] / spread)
        narrowing[np.setdiff1d(np.arange(len(spread)), self.numeric)] = 0
        strength = abs(self.contrasts[position]) + np.maximum(narrowing, 0)
        order = self.columns[np.argsort(-strength, kind="stable")]
        return [self.variable(at) for at in list(dict.fromkeys(order.tolist()))[:most]]

    @property
    def _reach(self) -> int:
        """A signal's neighbouring columns say the same."""
        return len(self.column_names) // 20 if self.is_signal else 0

    @lazy
    def numeric(self) -> Array:
        """The positions of the features that are no levels."""
        return np.flatnonzero([feature.level is None for feature in self.features])

    def _differences(self, position: int) -> Array:
        """Give a cluster's contrasts, but those of a prepared signal in its own unit.

        Without a baseline the empty stretches hardly vary, and would outdo the peaks.
        """
        unit = self.spread if self.description.is_signal else 1
        return self.contrasts[position] * unit

    def distinctive(self, position: int, most: int) -> list[int]:
        """List the features that set one cluster apart most, one for each column."""
        contrasts = self._differences(position)
        # Of a column's two levels, which mirror each other, name the one that it has.
        strength = np.abs(contrasts) * (1 + 1e-6 * (contrasts > 0))
        reach = self._reach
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
        contrasts, peak = self._differences(position), self.features[feature].column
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

    def statistic(self, feature: int) -> str:
        """Say what a feature's `values` are."""
        if self.features[feature].level is not None:
            return "share"
        return "median" if self.is_skewed[feature] else "mean"

    def format(self, feature: int, value: float) -> str:
        """Write a mean or a median in its unit, or a level's share."""
        if self.features[feature].level is not None:
            return f"{value:.0%}"
        variable = self.variable(self.features[feature].column)
        return variable.format(value, self._scales[feature], self.is_skewed[feature])

    def cell(self, row: int, feature: int) -> tuple[float | str | None, str]:
        """Give the cell of a feature's column, and how to write it."""
        column = self.features[feature].column
        # A numeric column's first feature is its value, and its second its absence.
        scale = self._scales[np.searchsorted(self.columns, column)]
        return self.variable(column).cell(row, scale)


def _indicators(variable: Variable) -> tuple[list[str], Any]:
    """Give the frequent levels, and which rows have them."""
    codes, counts = variable.values, np.bincount(variable.values)
    kept = largest(counts, MAX_LEVELS)
    kept = kept[counts[kept] > 1]
    rows = np.arange(len(codes) + 1)
    has = sparse.csr_array((np.ones(len(codes)), codes, rows))
    return [variable.levels[code] for code in kept], has[:, kept]


def _contrasts(offsets: Array, spreads: Array) -> Array:
    spread = np.where(spreads[-1] > 0, spreads[-1], np.inf)
    return np.nan_to_num((offsets[:-1] - offsets[-1]) / spread)


def _moments(members: Any, block: Any) -> tuple[Array, ...]:
    """Give origins, each group's means from those, spreads, counts, and long tails."""
    # Differences from one of its cells keep the digits of a column with an offset.
    if sparse.issparse(block):
        is_full = np.bincount(block.indices, minlength=block.shape[1]) == block.shape[0]
        origins = block[[0]].toarray()[0] * is_full
        counts = np.outer(members.sum(axis=1), np.ones(block.shape[1]))
        block = block.copy()
        block.data -= origins[block.indices]
        sums, squares = ((members @ part).toarray() for part in (block, block.power(2)))
    else:
        is_present = np.isfinite(block)
        first = is_present.argmax(axis=0)
        origins = block[first, np.arange(block.shape[1])].astype(float)
        block = np.where(is_present, block - origins, 0)
        counts, sums, squares = (members @ v for v in (is_present, block, block**2))
    has_tails = np.zeros(block.shape[1], bool)  # a sparse column's median would be 0
    with np.errstate(invalid="ignore", divide="ignore"):
        means = sums / counts
        spreads = np.sqrt(np.maximum(squares / counts - means**2, 0))
        if not sparse.issparse(block):
            z = np.where(is_present, block - means[-1], 0) / spreads[-1]
            cubes = z * z * z
            skews, kurtoses = (
                (members[[-1]] @ power)[0] / counts[-1] for power in (cubes, cubes * z)
            )
            has_tails = (abs(skews) > SKEWED) | (kurtoses > HEAVY_TAILED)
    return origins, means, spreads, counts, has_tails
