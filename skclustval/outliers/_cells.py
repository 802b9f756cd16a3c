"""Wild cells of a mixed table, which Gower's mean over the columns would hide."""

from typing import NamedTuple

import numpy as np
from scipy.special import erf

from skclustval._statistics import Data
from skclustval._statistics.distances import Gower
from skclustval._typing import Array
from skclustval.outliers._members import LEAST_ROWS

#: A cell is wild beyond this many standard deviations of a normal or lognormal column.
SIGMAS = 4


class Side(NamedTuple):
    """The cells of a column above or below its median, as gaps from it."""

    position: int
    sign: int
    median: float
    tail: float
    fence: float


class CellFences:
    """A fence on each side of each column of numbers. Other metrics have none."""

    def __init__(self, data: Data, sample: Array, groups: list[Array]) -> None:
        self.sides: list[Side] = []
        if isinstance(data.metric, Gower):
            for position, column in enumerate(data.metric.columns):
                if data.metric.column_weights[position] and not column.is_nominal:
                    self._add_sides(position, data.X[sample, position], groups)

    def _add_sides(self, position: int, cells: Array, groups: list[Array]) -> None:
        filled = cells[~np.isnan(cells)]
        if len(np.unique(filled)) < 2:
            return
        median = float(np.median(filled))
        # The middle of a large cluster is never wild, however far out it lies.
        parts = [cells[group][~np.isnan(cells[group])] for group in groups]
        centres = np.array([np.median(part) for part in parts if len(part)])
        for sign in -1, 1:
            gaps = sign * (filled - median)
            if np.sum(gaps > 0) < LEAST_ROWS:  # so few would set their own fence
                gaps = np.abs(gaps)
            furthest = np.max(sign * (centres - median), initial=0)
            tail, fence = _tail_and_fence(gaps[gaps > 0], furthest)
            self.sides.append(Side(position, sign, median, tail, fence))

    def excess(self, data: Data) -> Array:
        """Score each row's worst cell: 0 at two deviations, and 1 at the fence."""
        worst = np.full(data.n_rows, -np.inf)
        for side in self.sides:
            gaps = side.sign * (data.X[:, side.position] - side.median)
            worst = np.fmax(worst, (gaps - side.tail) / (side.fence - side.tail))
        return worst


def _tail_and_fence(gaps: Array, furthest_cluster: float) -> tuple[float, float]:
    """Give the gaps from the median that stand for 2 and for SIGMAS deviations.

    Each deviation is longer than the one before by a constant factor, which is 1 in a
    normal column and more in a lognormal one. The first two give that factor.
    """
    one, two = np.quantile(gaps, erf(np.array([1, 2]) / np.sqrt(2)), method="lower")
    two = max(two, 2 * one, furthest_cluster)
    return two, one * np.sum(((two - one) / one) ** np.arange(SIGMAS))
