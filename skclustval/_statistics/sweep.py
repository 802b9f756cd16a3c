"""One pass over the pairwise distances for many labellings of the same data."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from skclustval import _kernels
from skclustval._parallel import n_threads, row_chunks, same_threads, thread_map
from skclustval._statistics.data import Data
from skclustval._statistics.means import MAX_SPARSE_MEANS, Means
from skclustval._typing import Array

#: Bytes of running totals up to which each pair is measured once instead of twice.
SYMMETRIC_BUDGET = 96e6
#: Beyond it, rows are measured in blocks that have about this many totals.
BLOCK_TOTALS = 1 << 19
#: Tables of every two clusters cost next to nothing up to this many clusters.
FEW_CLUSTERS = 500


class DistanceSums(NamedTuple):
    """Each row's weighted distances, by cluster."""

    own: Array  #: their sum within its cluster
    other: Array  #: their sum to all other clusters
    nearest: Array  #: the least mean distance to another cluster
    neighbor: Array  #: that cluster, as a float


class RowExtremes(NamedTuple):
    """Each row's least and greatest distance that matter to its cluster."""

    to_other: Array  #: to the nearest row of another cluster
    to_own: Array  #: to the farthest row of its own


class ClusterDistances(NamedTuple):
    """Distances between the rows of cluster i and those of cluster j, at [i, j]."""

    total: Array  #: their weighted sum over ordered pairs
    least: Array
    greatest: Array  #: the diameters are on the diagonal
    farthest: Array  #: the most that a row of i is from its nearest row of j
    to_other: Array  #: for each row, the distance to the nearest row of another cluster


def distance_sums(
    data: Data, labellings: Sequence[Array], rows: Array | None = None
) -> list[DistanceSums]:
    """Measure all rows, or only `rows`, against all rows."""
    if data.metric.is_squared_euclidean and rows is None:
        k = max(labels.max() + 1 for labels in labellings)
        # Means are dense, so those of many sparse clusters would dwarf the data.
        if not data.is_sparse or k * data.n_features <= MAX_SPARSE_MEANS / 10:
            return [_closed_form_sums(data, labels) for labels in labellings]
    return _sweep(data, labellings, rows, extremes=False)[0]


def extremes(
    data: Data, labellings: Sequence[Array], most_tabulated: float = FEW_CLUSTERS
) -> tuple[list[DistanceSums], list[RowExtremes], list[ClusterDistances | None]]:
    """Give the extremes of the distances with their sums, and tables for small k."""
    return _sweep(data, labellings, None, True, most_tabulated)


@same_threads()
def add_over_rows(
    data: Data, labels: Array, term: Callable[[Array, Array], float]
) -> float:
    """Add ``term(rows, sums)`` over blocks, with their distance sums [cluster, row]."""
    blocks = _Sweep(data, [labels], extremes=False).totals(None)
    return sum(term(rows, totals[0]) for rows, totals in blocks)


def _closed_form_sums(data: Data, labels: Array) -> DistanceSums:
    """Sum squared distances to a cluster from its mean, size and sum of squares."""
    means = Means(data.points, labels, data.weights, labels.max() + 1)
    sizes, spreads, out = means.sizes, means.sums_of_squares, np.empty((4, data.n_rows))

    def summarise(chunk: tuple[int, int]) -> None:
        sums = (
            means.squared_distances(slice(*chunk)) * sizes[:, None] + spreads[:, None]
        )
        own, positions = labels[slice(*chunk)], np.arange(*chunk)
        _kernels.reductions.summarise_sums(sums, own, sizes, positions, out)

    row_cost = len(sizes) * 2 * data.pair_cost
    thread_map(summarise, row_chunks(data.n_rows, row_cost, most=data.n_rows))
    return DistanceSums(*out)


@same_threads()
def _sweep(
    data: Data,
    labellings: Sequence[Array],
    rows: Array | None,
    extremes: bool,
    most_tabulated: float = 0,
) -> tuple[list[DistanceSums], list[RowExtremes], list[ClusterDistances | None]]:
    sweep, reductions = _Sweep(data, labellings, extremes), _kernels.reductions
    sizes = [np.bincount(labels, data.weights) for labels in labellings]
    sums = np.empty((len(labellings), 4, data.n_rows if rows is None else len(rows)))
    by_row = [RowExtremes(*np.empty((2, data.n_rows))) for _ in sizes if extremes]
    tables = [
        _no_distances(len(size), by_row[i]) if len(size) <= most_tabulated else None
        for i, size in enumerate(sizes)
    ]
    for positions, totals in sweep.totals(rows):
        targets = positions if rows is None else rows[positions]
        for i, labels in enumerate(labellings):
            own = labels[targets]
            part = totals[:, sweep.first_slot[i] : sweep.first_slot[i + 1]]
            reductions.summarise_sums(part[0], own, sizes[i], positions, sums[i])
            if table := tables[i]:
                reductions.tabulate(*part, own, data.weights, targets, table[:4])
            if extremes:
                cells, (_, lows, highs) = (own, np.arange(len(own))), part
                lows[cells] = np.inf
                by_row[i].to_other[targets] = lows.min(axis=0)
                by_row[i].to_own[targets] = highs[cells]
    return [DistanceSums(*table) for table in sums], by_row, tables


def _no_distances(k: int, by_row: RowExtremes) -> ClusterDistances:
    total, greatest, farthest = np.zeros((3, k, k))
    least = np.full((k, k), np.inf)
    return ClusterDistances(total, least, greatest, farthest, by_row.to_other)


class _Sweep:
    """Totals [sum, least, greatest][slot, target], with a slot for each cluster."""

    def __init__(self, data: Data, labellings: Sequence[Array], extremes: bool) -> None:
        self.data, self.extremes = data, extremes
        self.first_slot = np.cumsum([0] + [labels.max() + 1 for labels in labellings])
        keys = [
            labels.astype(np.min_scalar_type(self.first_slot[-1]))
            for labels in labellings
        ]
        order = np.lexsort(keys[::-1])
        starts_piece = np.zeros(data.n_rows, bool)
        starts_piece[0] = True
        for key in keys:
            starts_piece[1:] |= np.diff(key[order]) != 0
        firsts = order[starts_piece]
        self.slots = np.column_stack([key[firsts] for key in keys]).astype(np.uint32)
        self.slots += self.first_slot[:-1].astype(np.uint32)
        self.blocks = data.blocks(order)
        self.pieces = data.blocks(np.cumsum(starts_piece, dtype=np.int32) - 1)
        self.weights = data.blocks(data.weights[order])
        _ = data.points  # embed once, not on each thread

    def totals(self, rows: Array | None) -> Iterator[tuple[Array, Array]]:
        """Yield blocks of rows, or of positions in `rows`, with their totals."""
        data = self.data
        n_bytes = 8 * (3 if self.extremes else 1) * self.first_slot[-1] * data.n_rows
        # Reading a stored matrix along its rows beats jumping about in half of it.
        is_stored = data.metric.name == "precomputed"
        if rows is None and n_bytes <= SYMMETRIC_BUDGET and not is_stored:
            yield from zip(self.blocks, self._each_pair_once(), strict=True)
            return
        targets = np.arange(data.n_rows) if rows is None else rows
        height = min(
            max(BLOCK_TOTALS // self.first_slot[-1] // 16, 2) * 16, data.tile_side
        )
        blocks = np.split(np.arange(len(targets)), range(height, len(targets), height))
        step = 4 * n_threads()
        for first in range(0, len(blocks), step):
            wave = blocks[first : first + step]
            work = len(wave) * height * data.n_rows * data.pair_cost
            totals = thread_map(
                self._against_all, [targets[block] for block in wave], work
            )
            yield from zip(wave, totals, strict=True)

    def _against_all(self, targets: Array) -> Array:
        totals = self._no_totals(len(targets))
        for source, block in enumerate(self.blocks):
            self._add(self.data.tile(block, targets), False, source, totals)
        return totals

    def _each_pair_once(self) -> list[Array]:
        """Play a tournament among groups of blocks.

        No group plays twice in a round, so threads need no lock, and every total is
        added up in an order that does not depend on them.
        """
        totals = [self._no_totals(len(block)) for block in self.blocks]
        n_blocks = len(self.blocks)
        n_groups = min(n_blocks, int(np.clip(n_blocks // 4, 15, 255))) | 1
        groups = [range(first, n_blocks, n_groups) for first in range(n_groups)]

        def play(match: tuple[range, range]) -> None:
            for i in match[0]:
                for j in match[1]:
                    if i <= j or match[0] != match[1]:
                        tile = self.data.tile(self.blocks[i], self.blocks[j])
                        self._add(tile, False, i, totals[j])
                        if i != j:
                            self._add(tile, True, j, totals[i])

        work = self.data.n_rows**2 * self.data.pair_cost / (2 * n_groups)
        for centre in range(n_groups):
            matches = [
                (groups[(centre - gap) % n_groups], groups[(centre + gap) % n_groups])
                for gap in range(n_groups // 2, -1, -1)
            ]
            thread_map(play, matches, work)
        return totals

    def _no_totals(self, n_targets: int) -> Array:
        totals = np.zeros((3 if self.extremes else 1, self.first_slot[-1], n_targets))
        totals[1:2] = np.inf
        return totals

    def _add(self, tile: Array, across: bool, source: int, totals: Array) -> None:
        reductions, runs = (
            _kernels.reductions,
            (across, self.pieces[source], self.slots),
        )
        reductions.add_sums(tile, *runs, self.weights[source], totals[0])
        if self.extremes:
            reductions.update_extremes(
                tile.view(np.int64), *runs, *totals[1:].view(np.int64)
            )
