"""From given centres down to the nearest optimum of k-means."""

from typing import Any, NamedTuple

import numpy as np

from skclustval import _kernels
from skclustval._typing import Array
from skclustval.cluster._points import Follower, Points

#: Operations per iteration above which Python drives them: to skip settled rows, to
#: share rows among threads, and to hear Ctrl-C.
LARGE_ITERATION = 8e6


class Solution(NamedTuple):
    """Centres for one k."""

    centres: Array
    inertia: float
    n_iter: int
    tallies: Array  #: each cluster's mass, number of rows and sum of squares

    @property
    def masses(self) -> Array:
        """Each cluster's summed weight."""
        return self.tallies[:, _kernels.kmeans.MASS].copy()


class Stop(NamedTuple):
    """When iterations end. `variance` is the features' mean one, in scaled units."""

    max_iter: int
    tol: float
    variance: float


class Descent:
    """Lloyd's iterations on scaled points, for up to k centres at a time."""

    def __init__(self, points: Points, weights: Array, stop: Stop, k: int) -> None:
        self.points, self.weights, self.stop = points, weights, stop
        #: The state in which the latest iterations ended.
        self.run: Any = points.new_run(k)

    def best_of(self, seeds: Array, k_values: list[int]) -> dict[int, Solution]:
        """Descend from the first k of each seeds[start], and keep each k's best."""
        small = [k for k in k_values if not is_large(self.points, k)]
        found = self._in_kernel(seeds, small) if small else {}
        for k in k_values:
            if k not in found:
                ends = (self._step_by_step(start[:k].copy()) for start in seeds)
                found[k] = min(ends, key=lambda solution: solution.inertia)
        return found

    def __call__(self, centres: Array) -> Solution:
        """Descend from these centres."""
        return self.best_of(centres[None], [len(centres)])[len(centres)]

    def _in_kernel(self, seeds: Array, k_values: list[int]) -> dict[int, Solution]:
        ks, total = np.array(k_values, np.intp), sum(k_values)
        centres, tallies = np.empty((total, seeds.shape[2])), np.empty((total, 3))
        inertias, n_iters = np.full(len(ks), np.inf), np.zeros_like(ks)
        best, stop = (centres, inertias, n_iters, tallies), tuple(self.stop)
        self._kernel(self.points.packed, self.weights, seeds, ks, stop, self.run, best)
        columns = (column.tolist() for column in (ks, ks.cumsum(), inertias, n_iters))
        return {
            k: Solution(centres[end - k : end], inertia, n_iter, tallies[end - k : end])
            for k, end, inertia, n_iter in zip(*columns, strict=True)
        }

    def _kernel(self, *arguments: Any) -> None:
        _kernels.kmeans.lloyd(*arguments)

    def _step_by_step(self, centres: Array) -> Solution:
        """Take the steps of the `lloyd` kernel one by one."""
        kmeans, run, (max_iter, tol, variance) = _kernels.kmeans, self.run, self.stop
        follower, shift, n_iter = Follower(self.points, run), np.inf, 0
        kmeans.restart(run)
        follower.assign(centres)
        settled = kmeans.least_shift(run, self.weights, tol, variance)
        while shift > settled and n_iter < max_iter:
            if n_iter:
                follower.assign(centres)
            shift = kmeans.recentre(self.points.packed, self.weights, run, centres)
            n_iter += 1
        self.points.assign(centres, run)
        kmeans.tally(run, self.weights, tallies := np.empty((len(centres), 3)))
        return Solution(centres, kmeans.inertia(run, self.weights), n_iter, tallies)


def is_large(points: Points, k: int) -> bool:
    """Tell whether the iterations for k centres are too long for one kernel call."""
    return k * points.cost > LARGE_ITERATION
