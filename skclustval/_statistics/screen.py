"""A quicker way to the same nearest neighbours, for dense rows and Euclidean distance.

For a row x, the other rows y rank as ``score = |y|² / 2 - x·y`` does. That takes one
multiplication a feature, and float32 does twice as many at once. With d features, its
rounding errors are below ``(d + 8) (|x|² + |y|²) / 2**24``, which centring keeps small.
So each score lies between a low and a high bound.

Deal the other rows into groups. If k groups each have a high bound below some limit, no
row whose low bound is above it can be among the k nearest. The few that remain are
measured exactly, so rounding has no say in the result.
"""

from typing import NamedTuple

import numpy as np

from skclustval import _kernels
from skclustval._parallel import checkpoint, thread_map
from skclustval._statistics.distances import Points, gather_panels
from skclustval._typing import Array

#: The rows on each side of one table of bounds: whole panels.
N_ROWS, N_COLUMNS = 96, 16_352
#: With this many groups a neighbour, few of the nearest rows share a group.
GROUPS_PER_NEIGHBOR = 4
#: Measuring one listed pair takes about as long as this many pairs in a tile.
COST_OF_LISTED = 16
#: Fewer pairs take milliseconds in tiles, and are not worth compiling more kernels.
FEWEST_PAIRS = 1 << 22
#: Beyond this the bounds are more than 0.1% apart, and rule out little.
MOST_FEATURES = 1 << 13
#: Squared lengths outside this range come near the ends of float32.
TINY, HUGE = 1e-30, 1e30


def is_worth_screening(n_rows: int, n_columns: int, width: int, count: int) -> bool:
    """Tell whether enough rows share the set-up, and enough columns are ruled out."""
    return (
        n_rows >= 2 * N_ROWS
        and n_rows * n_columns >= FEWEST_PAIRS
        and n_columns >= 2 * COST_OF_LISTED * (count + 16)
        and width <= MOST_FEATURES
    )


class _Block(NamedTuple):
    columns: Array
    panels: Array
    starts: Array
    slacks: Array


class Screen:
    """Some rows of `points`, the columns, among which other rows seek their nearest."""

    def __init__(self, points: Points, columns: Array, take_root: bool) -> None:
        self.points, self.take_root = points, take_root
        sample = gather_panels(points, columns[:: len(columns) // 64 + 1], 1)
        self.centre = np.median(sample, axis=0)
        self.blocks = [
            self._prepare(columns[start : start + N_COLUMNS])
            for start in range(0, len(columns), N_COLUMNS)
        ]

    def search(
        self, points: Points, rows: Array, skipped: Array, nearest: tuple[Array, Array]
    ) -> Array:
        """Fill in the `nearest` distances and columns. Tell which rows were decided."""

        def search(start: int) -> Array:
            side = slice(start, start + N_ROWS)
            part = nearest[0][side], nearest[1][side]
            return self._search_side(points, rows[side], skipped[side], part)

        work = len(rows) * sum(block.panels.size for block in self.blocks) / 32
        return np.concatenate(thread_map(search, range(0, len(rows), N_ROWS), work))

    def _search_side(
        self, points: Points, rows: Array, skipped: Array, nearest: tuple[Array, Array]
    ) -> Array:
        kernels, count = _kernels.screening, nearest[0].shape[1]
        rank = count if skipped[0] >= 0 else count - 1
        panels, _, slacks = self._round(points, rows, 4)
        np.negative(panels, out=panels)
        exact, height = gather_panels(points, rows, 1), 4 * len(panels)
        n_groups = (GROUPS_PER_NEIGHBOR * rank // kernels.LANES + 1) * kernels.LANES
        highs = np.full((height, n_groups), np.inf, np.float32)
        is_decided, lengths = (
            np.isfinite(slacks[: len(rows)]),
            np.empty(len(rows), np.intp),
        )
        room = len(self.blocks[0].columns) // COST_OF_LISTED + count
        listed = np.empty((len(rows), room), np.uint32)
        for block in self.blocks:
            checkpoint()
            lows = _kernels.simd.aligned_empty((height, len(block.starts)), np.float32)
            kernels.bound(panels, block.panels, block.starts, block.slacks, lows, highs)
            limits = (np.partition(highs, rank)[:, rank] + slacks)[: len(rows)]
            kernels.shortlist(lows, limits, listed, lengths)
            is_decided &= (lengths >= 0) & np.isfinite(limits)
            if not is_decided.any():
                break
            right, lists = (*self.points, block.columns), (listed, lengths, skipped)
            kernels.update_neighbors(exact, right, lists, self.take_root, nearest)
        return is_decided

    def _prepare(self, columns: Array) -> _Block:
        lanes = _kernels.screening.LANES
        panels, squares, slacks = self._round(self.points, columns, lanes)
        # A column too long for float32 is always listed, and padding never.
        starts = np.where(np.isfinite(slacks), (squares - slacks) / 2, -HUGE)
        starts[len(columns) :] = np.inf
        return _Block(columns, panels, starts.astype(np.float32), slacks)

    def _round(
        self, points: Points, rows: Array, width: int
    ) -> tuple[Array, Array, Array]:
        """Give centred panels in float32, and each row's squared length and slack.

        A row's slack is its share of the gap between the two bounds. A row that is too
        long has zeros, and infinite slack.
        """
        shape = (-(-len(rows) // width), len(self.centre), width)
        panels = _kernels.simd.aligned_empty(shape, np.float32)
        squares = np.empty((len(panels), width))
        for start in range(0, len(rows), N_ROWS):
            part = slice(start // width, (start + N_ROWS) // width)
            centred = gather_panels(points, rows[start : start + N_ROWS], width)
            centred -= self.centre
            squares[part] = np.einsum("pfl,pfl->pl", centred, centred)
            centred.transpose(0, 2, 1)[squares[part] > HUGE] = 0
            panels[part] = centred
        slacks = np.where(squares > HUGE, np.inf, squares + TINY).ravel()
        slacks *= (len(self.centre) + 8) / 2**23
        return panels, squares.ravel().clip(max=HUGE), slacks.astype(np.float32)
