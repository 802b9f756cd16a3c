"""What is usual in each cluster, and how far from it a row is.

A row's distance from a cluster is that to its nearest few members, so it follows any
shape under any metric. Its ratio is that distance over the members' own median. Its
excess rescales the ratio, so that 0 is typical and 1 is the fence, in any dimension.
"""

from typing import NamedTuple

import numpy as np

from skclustval._input import MAX_MAGNITUDE, NOISE
from skclustval._parallel import checkpoint, thread_map
from skclustval._statistics import Data
from skclustval._statistics.landmarks import Landmarks
from skclustval._typing import Array
from skclustval.outliers._members import groups_of, near_distances

#: Gaps below this share of a cluster's width matter little, however dense it is.
BLUR = 0.25
#: A cluster of equal rows counts as this share of the mean distance wide.
LEAST_WIDTH = 1e-3
#: On counts and ratings, a cluster counts as at least this many steps wide.
LEAST_STEPS = 2
#: The fence lies this many times as far above the median as the ninth decile does,
FENCE = 3.5
#: at a gap of at least this share of a cluster's width, which binds in few dimensions,
LEAST_GAP = 0.8
#: and at least this share of the median above it.
LEAST_MARGIN = 0.05
#: The excess below which a row joins the members. It is strict, so that a micro-cluster
#: cannot creep in row by row.
JOIN = 0.5
#: The excess from which a row is far from its cluster, not just in its tail.
FAR = 2.0
#: A far row with this many far neighbours is part of a micro-cluster.
COMPANIONS = 4
#: The spread of all clusters counts for as much as this many members of one.
PRIOR_ROWS = 20
MAX_ROUNDS = 8
MAX_FAR_ROWS = 2500


class Verdict(NamedTuple):
    """Each row's cluster, its distance and excess there, and its least excess."""

    cluster: Array
    distance: Array
    excess: Array
    least_excess: Array


class Profile:
    """The ordinary rows of each cluster, learned from a sample and its distances.

    Rows beyond the fence leave the first `members`, and rows well within it join, until
    nothing changes. They join their nearest cluster, unless `homes` names one.
    """

    def __init__(
        self,
        data: Data,
        sample: Array,
        matrix: Array,
        members: Array,
        homes: Array | None = None,
    ) -> None:
        self.step = _lattice_step(matrix, members)
        for _ in range(MAX_ROUNDS):
            checkpoint()
            columns = self._learn(matrix, members)
            verdict = self._judge(matrix[:, columns], homes)
            is_out, previous = members == NOISE, members
            members = np.where(is_out, verdict.cluster, members)
            members[verdict.excess > np.where(is_out, JOIN, 1)] = NOISE
            if np.array_equal(members, previous):
                break
        self.landmarks = Landmarks(data, sample[columns])

    def _learn(self, matrix: Array, members: Array) -> Array:
        """Measure the clusters, and give their members one cluster after another."""
        groups = groups_of(members)
        sizes = [len(group) for group in groups]
        self.names = members[[group[0] for group in groups]]
        self.bounds = np.cumsum(sizes)
        blocks = [matrix[np.ix_(group, group)] for group in groups]
        widths = np.array([np.median(block.mean(axis=1)) for block in blocks])
        widths = np.maximum(widths, LEAST_STEPS * self.step)
        scale = np.average(widths, weights=sizes) or matrix.mean() or 1 / MAX_MAGNITUDE
        self.blurs = BLUR * np.maximum(widths, LEAST_WIDTH * scale)
        own = list(map(np.hypot, map(near_distances, blocks), self.blurs))
        medians = np.array([np.median(distances) for distances in own])
        self.spreads = _steadied(medians, sizes)
        ratios = np.concatenate(own) / np.repeat(self.spreads, sizes)
        gaps = np.repeat(np.hypot(LEAST_GAP * widths, self.blurs) / medians, sizes)
        self.margin = max(
            FENCE * (np.quantile(ratios, 0.9) - 1), np.median(gaps) - 1, LEAST_MARGIN
        )
        return np.concatenate(groups)

    def _judge(self, tile: Array, homes: Array | None) -> Verdict:
        parts = np.split(tile, self.bounds[:-1], axis=1)
        distances = np.column_stack([near_distances(part) for part in parts])
        excesses = (np.hypot(distances, self.blurs) / self.spreads - 1) / self.margin
        chosen = distances.argmin(axis=1)
        if homes is not None:
            is_home = self.names == homes[:, None]
            chosen = np.where(is_home.any(axis=1), is_home.argmax(axis=1), chosen)
        cells = np.arange(len(tile)), chosen
        return Verdict(
            self.names[chosen], distances[cells], excesses[cells], excesses.min(axis=1)
        )

    def judge(self, data: Data, homes: Array | None = None) -> Verdict:
        """Judge each row in its nearest cluster, unless `homes` names one."""

        def judge_block(rows: Array) -> Verdict:
            tile = self.landmarks.tile(data, rows)
            return self._judge(tile, None if homes is None else homes[rows])

        _ = data.points, self.landmarks.data.points  # embed once, not on each thread
        parts = thread_map(
            judge_block, data.blocks(), 4 * data.n_rows * self.bounds[-1]
        )
        return Verdict(*map(np.concatenate, zip(*parts, strict=True)))

    def find_micro_clusters(
        self, data: Data, verdict: Verdict, rng: np.random.Generator
    ) -> None:
        """Keep the far training rows that have several others close by."""
        far = rng.permutation(np.flatnonzero(verdict.excess > FAR))[:MAX_FAR_ROWS]
        self.cores = None
        if len(far):
            is_close = distances_among(data, far) <= self._reach(verdict)[far, None]
            cores = far[is_close.sum(axis=1) > COMPANIONS]
            self.cores = Landmarks(data, cores) if len(cores) else None

    def is_collective(self, data: Data, verdict: Verdict) -> Array:
        """Tell which outliers are close to the core of a micro-cluster."""
        found, reach = np.zeros(data.n_rows, bool), self._reach(verdict)
        if self.cores is not None:
            for rows in data.blocks(np.flatnonzero(verdict.excess > 1)):
                found[rows] = self.cores.tile(data, rows).min(axis=1) <= reach[rows]
        return found

    def _reach(self, verdict: Verdict) -> Array:
        """Give what is close: within the fence, or a tenth of the row's distance."""
        spreads = self.spreads[np.searchsorted(self.names, verdict.cluster)]
        return np.maximum(spreads * (1 + self.margin), verdict.distance / 10)


def _lattice_step(matrix: Array, members: Array) -> float:
    """Give the usual distance between repeated values, if most rows are repeats."""
    repeats = np.flatnonzero(((matrix == 0).sum(axis=1) > 1) & (members != NOISE))
    if len(repeats) < len(members) / 2:
        return 0.0
    among = matrix[np.ix_(repeats, repeats)]
    step = np.median(among.min(axis=1, where=among > 0, initial=np.inf))
    return float(step) if np.isfinite(step) else 0.0


def _steadied(spreads: Array, sizes: list[int]) -> Array:
    """Draw the spreads of small clusters, which vary by chance, to the others."""
    logs = np.log(spreads)
    pull = PRIOR_ROWS / (PRIOR_ROWS + np.array(sizes))
    return np.exp(logs + pull * np.clip(np.average(logs, weights=sizes) - logs, -1, 1))


def distances_among(data: Data, rows: Array) -> Array:
    """Give the distances among some rows, under the metric as all rows taught it."""
    landmarks = Landmarks(data, rows)
    return np.vstack([landmarks.tile(data, block) for block in data.blocks(rows)])
