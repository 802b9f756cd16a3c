"""What is usual in each region of the data, and how far from it a row is.

A row's distance from a region is the mean distance to its neighbours among the members,
so it follows any shape under any metric. Its ratio is that distance over the spacing of
the members there. Its excess rescales the ratio, so that 0 is typical and 1 is the
fence, in any dimension.

Spacings are measured between distinct rows. So a pile of equal rows sets no scale, and
counts have that of their steps.
"""

from typing import NamedTuple

import numpy as np

from skclustval._input import MAX_MAGNITUDE
from skclustval._parallel import thread_map
from skclustval._statistics import Data, Landmarks
from skclustval._typing import Array
from skclustval.outliers._cells import CellFences
from skclustval.outliers._members import (
    FAR,
    LEAST_GAP,
    LEAST_ROWS,
    UNSURE_ROWS,
    count_neighbors,
    groups_of,
    is_distinct,
    spacings,
    with_allowance,
)

#: The fence lies this many times as far above the members' median ratio as their upper
#: quartile does, on a log scale. So even a power law has only 2% beyond it.
FENCE = 4.5
#: The bounds of that quartile over the median, which ties or chance can make anything.
QUARTILE_BOUNDS = 1.01, 1.5
#: The fence is no nearer than a member must go to reach this share of its region.
NEAR_SHARE = 0.1
#: The weight of the neighbours' spacing against their region's, on a log scale.
LOCAL = 0.5
#: Far rows are together within the fence, or within this share of their distance.
TIGHT = 0.1
#: Profiles, and micro-clusters, are learned from this many rows.
SAMPLE_ROWS = 2500


class Verdict(NamedTuple):
    """For each row: its cluster, its excess there, and the least excess anywhere."""

    cluster: Array
    excess: Array
    least_excess: Array
    #: How near other outliers must be to keep the row company.
    reach: Array


class Spacings(NamedTuple):
    """The spacing of each member of a region, and which of them tell what is usual."""

    own: Array
    is_counted: Array


class Profile:
    """The ordinary rows of each region, learned from a sample and its distances.

    `regions` is NOISE for the rows that are no members. A row is reported in the
    cluster of its nearest member, which `clusters` gives.
    """

    def __init__(
        self, data: Data, sample: Array, matrix: Array, regions: Array, clusters: Array
    ) -> None:
        groups = groups_of(regions)
        members = np.concatenate(groups)
        self.landmarks = Landmarks(data, sample[members])
        self.clusters = clusters[members]
        self.names = regions[[group[0] for group in groups]]
        self.bounds = np.cumsum([len(group) for group in groups])
        self.cells = CellFences(data, sample, groups)
        firsts = [is_distinct(matrix, group) for group in groups]
        self.counts = [count_neighbors(first.sum()) for first in firsts]
        measured = _measure(matrix, groups, firsts)
        self.log_scales = _log_scales(measured)
        self._set_fence(matrix, groups, measured)

    def _set_fence(
        self, matrix: Array, groups: list[Array], measured: list[Spacings]
    ) -> None:
        ratios, floors = [], []
        for region, (own, is_counted) in enumerate(measured):
            tile = matrix[np.ix_(groups[region][is_counted], groups[region])]
            scales = self._look_up(region, tile)[1]
            ratios.append(own[is_counted] / scales)
            # In few dimensions, spacings are tiny beside a region's width.
            near, width = np.quantile(tile, [NEAR_SHARE, 0.5], axis=1)
            floors.append(np.maximum(near, LEAST_GAP * width) / scales)
        pooled = np.concatenate(ratios)
        self.typical, upper = np.quantile(pooled, [0.5, 0.75], method="lower")
        # Few rows cannot show that the spread is very small.
        quartile = max(upper / self.typical, 1 + 1 / len(pooled))
        fence = max(
            self.typical * np.clip(quartile, *QUARTILE_BOUNDS) ** FENCE,
            np.median(np.concatenate(floors)),
        )
        self.margin = with_allowance(fence - self.typical, len(pooled))

    def _look_up(self, region: int, tile: Array) -> tuple[Array, Array]:
        """Give each row's distance from a region's members, and their scale there."""
        count = self.counts[region]
        last = min(count, tile.shape[1] - 1)
        nearest = np.partition(tile, last, axis=1)[:, : last + 1]
        # A member leaves itself out, and so takes one more neighbour.
        is_member = nearest.min(axis=1) == 0
        total = nearest[:, :count].sum(axis=1) + is_member * nearest[:, last]
        is_near = tile <= nearest[:, [last]]
        log_scale = is_near @ self.log_scales[region] / is_near.sum(axis=1)
        return total / count, np.exp(log_scale)

    def _judge(self, tile: Array, homes: Array | None) -> Verdict:
        parts = np.split(tile, self.bounds[:-1], axis=1)
        distances, scales = np.stack(
            [self._look_up(r, part) for r, part in enumerate(parts)], axis=-1
        )
        excesses = (distances / scales - self.typical) / self.margin
        chosen = excesses.argmin(axis=1)
        if homes is not None:
            is_home = self.names == homes[:, None]
            chosen = np.where(is_home.any(axis=1), is_home.argmax(axis=1), chosen)
        cells = np.arange(len(tile)), chosen
        return Verdict(
            self.clusters[tile.argmin(axis=1)],
            excesses[cells],
            excesses.min(axis=1),
            np.maximum(scales * (self.typical + self.margin), TIGHT * distances)[cells],
        )

    def judge(self, data: Data, homes: Array | None = None) -> Verdict:
        """Judge each row in the region that suits it best, unless `homes` names one."""

        def judge_block(rows: Array) -> Verdict:
            tile = self.landmarks.tile(data, rows)
            return self._judge(tile, None if homes is None else homes[rows])

        _ = data.points, self.landmarks.data.points  # embed once, not on each thread
        parts = thread_map(
            judge_block, data.blocks(), 4 * data.n_rows * self.bounds[-1]
        )
        cluster, excess, least, reach = map(np.concatenate, zip(*parts, strict=True))
        wild = self.cells.excess(data)
        return Verdict(
            cluster, np.maximum(excess, wild), np.maximum(least, wild), reach
        )

    def find_micro_clusters(
        self, data: Data, verdict: Verdict, rng: np.random.Generator
    ) -> None:
        """Keep the far training rows that have several others close by."""
        far = rng.permutation(np.flatnonzero(verdict.excess > FAR))[:SAMPLE_ROWS]
        self.cores = None
        if len(far):
            is_close = distances_among(data, far) <= verdict.reach[far, None]
            cores = far[is_close.sum(axis=1) >= LEAST_ROWS]
            self.cores = Landmarks(data, cores) if len(cores) else None

    def is_collective(self, data: Data, verdict: Verdict) -> Array:
        """Tell which outliers are close to the core of a micro-cluster."""
        found = np.zeros(data.n_rows, bool)
        if self.cores is not None:
            for rows in data.blocks(np.flatnonzero(verdict.excess > 1)):
                gaps = self.cores.tile(data, rows).min(axis=1)
                found[rows] = gaps <= verdict.reach[rows]
        return found


def _measure(matrix: Array, groups: list[Array], firsts: list[Array]) -> list[Spacings]:
    """Measure the regions. One of few distinct rows takes the scale of the others."""
    if max(first.sum() for first in firsts) < LEAST_ROWS:
        # All regions are a few values, so the steps between them are the only scale.
        members = np.concatenate(groups)
        own = [spacings(matrix, group, members) for group in groups]
        counted = [np.ones(len(group), bool) for group in groups]
    else:
        counted = [first & (first.sum() >= LEAST_ROWS) for first in firsts]
        own = [
            spacings(matrix, group, group[mask]) if mask.any() else np.zeros(len(group))
            for group, mask in zip(groups, counted, strict=True)
        ]
    usual = np.median(np.concatenate(own)[np.concatenate(counted)])
    usual = usual or matrix.mean() or 1 / MAX_MAGNITUDE
    return [
        Spacings(np.where(one > 0, one, usual), mask)
        for one, mask in zip(own, counted, strict=True)
    ]


def _log_scales(measured: list[Spacings]) -> list[Array]:
    """Blend each member's spacing with its region's, and a small region's with all."""
    overall = np.median(np.log(np.concatenate([own[mask] for own, mask in measured])))
    scales = []
    for own, is_counted in measured:
        logs = np.log(own)
        centre = np.median(logs[is_counted]) if is_counted.any() else overall
        pull = UNSURE_ROWS / (UNSURE_ROWS + is_counted.sum())
        # A difference of more than a factor e is not chance.
        shift = pull * np.clip(overall - centre, -1, 1)
        scales.append(centre + shift + LOCAL * (logs - centre))
    return scales


def distances_among(data: Data, rows: Array) -> Array:
    """Give the distances among some rows, under the metric as all rows taught it."""
    landmarks = Landmarks(data, rows)
    return np.vstack([landmarks.tile(data, block) for block in data.blocks(rows)])
