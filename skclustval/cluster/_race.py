"""Drive the k-means kernel for rows that fill a box evenly."""

from typing import Any

import numpy as np

from skclustval import _kernels
from skclustval._parallel import checkpoint
from skclustval._typing import Array
from skclustval.cluster._descent import Descent, Solution, Stop, is_large
from skclustval.cluster._points import Points

#: Above these operations per iteration, one k is too long for one kernel call.
LONGEST_ITERATION = 2.5e8
#: Sums of more rows lose too many digits in float32.
MAX_ROWS = 2**20


def can_race(points: Points, k: int) -> bool:
    """Tell whether the kernel takes these points, for up to k centres."""
    is_small = points.n_rows <= MAX_ROWS and k * points.cost <= LONGEST_ITERATION
    return is_small and points.dtype == np.float32


class Race(Descent):
    """A descent in which only the best starts finish. All weights must be 1."""

    def __init__(self, points: Points, weights: Array, stop: Stop, k: int) -> None:
        super().__init__(points, weights, stop, k)
        n, width, padding = (
            points.n_rows,
            points.n_features + 1,
            _kernels.points.PADDING,
        )
        rows = np.ones((n + padding, width), np.float32)
        rows[:n, :-1] = points.packed.values.transpose(0, 2, 1).reshape(-1, width - 1)[
            :n
        ]
        sums = _kernels.simd.aligned_empty((k, width + -width % padding), np.float32)
        planes, steps = np.zeros((2, k, width), np.float32)
        self._track = _kernels.racing.Track(rows, sums, planes, steps)

    def best_of(self, seeds: Array, k_values: list[int]) -> dict[int, Solution]:
        is_long = is_large(self.points, sum(k_values))
        found: dict[int, Solution] = {}
        for batch in [[k] for k in k_values] if is_long else [k_values]:
            checkpoint()
            found |= self._in_kernel(seeds, batch)
        return found

    def _kernel(self, *arguments: Any) -> None:
        _kernels.racing.race(*arguments, self._track)
