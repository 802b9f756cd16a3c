"""Partitioning around medoids: greedy BUILD, then eager swaps."""

from typing import NamedTuple

import numpy as np

from skclustval import _kernels
from skclustval._parallel import checkpoint, thread_map
from skclustval._statistics import Data
from skclustval._typing import Array
from skclustval.cluster._memory import matrix_fits

#: Candidates that are priced together, after which the best swap is made at once.
BLOCK_WIDTH = 256
BLOCK_VALUES = 1 << 23
#: Distances among more rows, 3.2 GB, are measured again in each pass instead of kept.
MAX_STORED_ROWS = 20_000
#: Costs within this ratio tie, so that rounding decides nothing.
TIE = 1 + 1e-12
#: A sum that subtraction has cut to this share has lost too many digits.
CANCELLED = 1e-3


class Solution(NamedTuple):
    """The medoids' rows, their objective, and the passes over all candidates."""

    medoids: Array
    inertia: float
    n_iter: int


class Candidates:
    """Every row's distances to each block of candidates, kept if there is room.

    Only the `kept` rows of the data, those with weight, are rows and candidates here.
    A row's distances are multiplied by its weight, so no later step needs the weights.
    """

    def __init__(self, data: Data) -> None:
        self.data, self.kept = data, np.flatnonzero(data.raw_weights)
        n, self.weights = len(self.kept), data.raw_weights[self.kept]
        self.width = min(BLOCK_WIDTH, BLOCK_VALUES // n)
        self.rows = np.arange(n)
        self.blocks = [self.rows[i : i + self.width] for i in range(0, n, self.width)]
        self.stored: list[Array] = []
        if n <= MAX_STORED_ROWS and matrix_fits(n, 0.25):
            _ = data.points  # embed once, not on each thread
            work = n * n * data.pair_cost
            self.stored = thread_map(self.block, range(len(self.blocks)), work)

    def block(self, b: int) -> Array:
        """Give the distances [row, candidate] of one block."""
        if self.stored:
            return self.stored[b]
        return self._measure(self.blocks[b])

    def columns(self, candidates: Array) -> Array:
        """Give the distances [row, candidate] of a few candidates."""
        if not self.stored:
            return self._measure(candidates)
        places = zip(*np.divmod(candidates, self.width), strict=True)
        return np.column_stack([self.stored[b][:, c] for b, c in places])

    def cost_changes(self, old: Array, new: Array) -> Array:
        """Tell how the cost with each candidate changes with the rows' own costs."""
        rows = np.flatnonzero(old != new)
        old, new = old[rows], new[rows]

        def change(b: int) -> Array:
            out, lower = np.zeros(len(self.blocks[b])), _kernels.medoids.lower_costs
            if self.stored:
                lower(self.stored[b], rows, old, new, out)
                return out
            for first in range(0, len(rows), side := self.data.tile_side):
                tile = self._tile(rows[first : first + side], self.blocks[b])
                lower(tile, self.rows[: len(tile)], old[first:], new[first:], out)
            return out

        work = len(rows) * len(self.rows)
        return np.concatenate(thread_map(change, range(len(self.blocks)), work))

    def _tile(self, rows: Array, candidates: Array) -> Array:
        tile = self.data.tile(self.kept[rows], self.kept[candidates])
        return tile * self.weights[rows, None] if self.data.is_weighted else tile

    def _measure(self, candidates: Array) -> Array:
        if not self.data.is_weighted:
            return self.data.distances_to(columns=candidates)
        sides = self.data.blocks(self.rows)
        return np.vstack([self._tile(rows, candidates) for rows in sides])


def build(candidates: Candidates, k: int) -> Array:
    """Add, one at a time, the medoid that helps most. A prefix serves a smaller k."""
    n, medoids = len(candidates.rows), np.empty(k, np.intp)
    nearest, counted = np.full(n, np.inf), np.zeros(n)
    costs, fresh_cost = np.zeros(n), 0.0
    for m in range(k):
        if nearest.sum() < CANCELLED * fresh_cost:
            costs[:] = counted[:] = 0
        costs += candidates.cost_changes(counted, nearest)
        if not counted.any():
            fresh_cost = costs.min()
        costs[medoids[:m]] = np.inf
        medoids[m] = np.argmax(costs <= max(costs.min(), 0) * TIE)
        counted = nearest
        nearest = np.minimum(nearest, candidates.columns(medoids[m : m + 1])[:, 0])
    return medoids


def draw(candidates: Candidates, k: int, rng: np.random.Generator) -> Array:
    """Draw medoids that are far apart, as k-means++ does, but by plain distance."""
    n, medoids = len(candidates.rows), np.empty(k, np.intp)
    nearest, odds = np.full(n, np.inf), candidates.weights.copy()
    for m in range(k):
        odds = odds if odds.any() else np.ones(n)
        odds[medoids[:m]] = 0
        total = np.cumsum(odds)
        medoids[m] = np.searchsorted(total, rng.random() * total[-1], side="right")
        nearest = np.minimum(nearest, candidates.columns(medoids[m : m + 1])[:, 0])
        odds = nearest.copy()
    return medoids


def improve(candidates: Candidates, start: Array, max_iter: int) -> Solution:
    """Swap until a whole round of the blocks finds nothing to gain."""
    kernels = _kernels.medoids
    n, n_blocks = len(candidates.rows), len(candidates.blocks)
    medoids = kernels.Medoids(
        start.copy(), candidates.columns(start), np.empty(n, np.intp), *np.empty((2, n))
    )
    kernels.assign(medoids)
    changes = np.empty((len(start) + 1, candidates.width))
    n_visits = n_settled = 0
    while n_settled < n_blocks and n_visits < max_iter * n_blocks:
        b = n_visits % n_blocks
        block = candidates.block(b)
        while kernels.swap(block, b * candidates.width, medoids, changes):
            checkpoint()
            n_settled = 0
        n_visits, n_settled = n_visits + 1, n_settled + 1
    rows, inertia = np.sort(candidates.kept[medoids.rows]), float(medoids.nearest.sum())
    return Solution(rows, inertia, -(-n_visits // n_blocks))
