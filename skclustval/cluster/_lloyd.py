"""Drive the k-means kernels: precision, starts, threads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from skclustval import _kernels
from skclustval._input import read_only
from skclustval._parallel import n_threads, row_chunks, same_threads, thread_map
from skclustval._statistics.distances import as_dense
from skclustval._typing import Array, Matrix
from skclustval.cluster._points import Follower, Points, unit_scale

#: Clusters narrower than this share of the data's extent are found again in float64.
FLOAT32_RESOLUTION = 1e-4
#: A sparse matrix this full is quicker as a dense one, and not much larger.
DENSE_CELLS_PER_ENTRY = 8
#: Operations per iteration above which Python drives them: to skip settled rows, to
#: share rows among threads, and to hear Ctrl-C.
LARGE_ITERATION = 8e6
#: Operations per iteration that make a group of starts worth a call of its own.
SMALL_ITERATION = 1e6


class Solution(NamedTuple):
    """The best start for one k."""

    centres: Array
    inertia: float
    n_iter: int


@dataclass(frozen=True)
class Settings:
    """How to search. `init` is "k-means++", "random" or the centres themselves."""

    init: str | Array
    n_init: int
    max_iter: int
    tol: float
    seed: int


@same_threads()
def solve(
    X: Matrix, weights: Array, k_values: Sequence[int], settings: Settings
) -> list[Solution]:
    """Find centres for each k. The answer for one k does not depend on the others."""
    if not weights.all():
        X, weights = X[weights > 0], weights[weights > 0]
    if sparse.issparse(X) and X.shape[0] * X.shape[1] <= DENSE_CELLS_PER_ENTRY * X.nnz:
        X = X.toarray()
    if sparse.issparse(X):
        mean = np.asarray(X.sum(axis=0)) / X.shape[0]
        variance = max((X.data**2).sum() / X.shape[0] - (mean**2).sum(), 0) / X.shape[1]
        return _Problem(Points(X), weights, variance, settings).solve(k_values)

    X, origin = read_only(X), X[0].astype(np.float64)
    variance, extent = _spread(X, origin)
    points = Points(X, np.float32, origin, unit_scale(extent))
    solutions = _Problem(points, weights, variance, settings).solve(k_values)
    unresolved = weights.sum() * X.shape[1] * (FLOAT32_RESOLUTION * extent) ** 2
    if again := [len(one.centres) for one in solutions if one.inertia < unresolved]:
        del points  # or both copies would be held
        exact = iter(_Problem(Points(X), weights, variance, settings).solve(again))
        solutions = [next(exact) if len(s.centres) in again else s for s in solutions]
    return solutions


def _spread(X: Array, origin: Array) -> tuple[float, float]:
    """Give the features' mean variance, and their extent about the origin."""

    def measure(chunk: tuple[int, int]) -> Array:
        out = np.zeros((3, X.shape[1]))
        _kernels.points.spread(X[chunk[0] : chunk[1]], origin, out)
        return out

    parts = np.array(thread_map(measure, row_chunks(len(X), X.shape[1], most=64)))
    mean, mean_square = parts[:, :2].sum(axis=0) / len(X)
    return max((mean_square - mean**2).sum() / len(mean), 0.0), parts[:, 2].max()


class _Problem:
    """One data set at one precision."""

    def __init__(
        self, points: Points, weights: Array, variance: float, settings: Settings
    ) -> None:
        self.points, self.settings = points, settings
        self.mean_weight = weights.sum() / len(weights)
        self.weights = weights if self.mean_weight == 1 else weights / self.mean_weight
        self.stop = (settings.max_iter, settings.tol, variance * points.scale**2)

    def solve(self, k_values: Sequence[int]) -> list[Solution]:
        points, n_init = self.points, self.settings.n_init
        # Drawn centre by centre, so that a larger k only appends to them.
        rng = np.random.default_rng(self.settings.seed)
        uniforms = rng.random((max(k_values), n_init, 8)).transpose(1, 0, 2).copy()
        small = [k for k in k_values if k * points.cost <= LARGE_ITERATION]
        large = [k for k in k_values if k * points.cost > LARGE_ITERATION]
        work = points.cost * sum(k_values)
        threads = n_threads()
        # Starts share a call as far as that leaves no core idle, and no call long.
        share = max(SMALL_ITERATION / work, n_init / threads)
        step = max(int(min(share, LARGE_ITERATION / work)), 1)

        def run_starts(first: int) -> dict[int, Solution]:
            seeds = self._seed(uniforms[first : first + step], first)
            run = points.new_run(max(k_values))
            found = self._iterate_in_kernel(seeds, small, run) if small else {}
            return found | {k: self._iterate(seeds[0, :k].copy(), run) for k in large}

        threads_share_rows = large and n_init < threads
        groups = thread_map(
            run_starts,
            range(0, n_init, step),
            0 if threads_share_rows else work * n_init,
        )
        best = (
            min((group[k] for group in groups), key=attrgetter("inertia"))
            for k in k_values
        )
        unit = self.mean_weight / points.scale**2
        return [
            Solution(centres / points.scale + points.origin, inertia * unit, n_iter)
            for centres, inertia, n_iter in best
        ]

    def _seed(self, uniforms: Array, first_start: int) -> Array:
        """Give the scaled seeds[start, centre] of some starts."""
        (n_starts, k, _), init, points = uniforms.shape, self.settings.init, self.points
        if not isinstance(init, str):
            return (init[None] - points.origin) * points.scale
        if init == "random":
            rows = [
                self._random_rows(first_start + start, k) for start in range(n_starts)
            ]
            return (np.array(rows) - points.origin) * points.scale
        seeding, seeds = _kernels.seeding, np.empty((n_starts, k, points.n_features))
        n_trials = seeding.most_trials(k)
        trials = seeding.Trials(
            _kernels.simd.aligned_empty((n_trials, points.n_padded), points.dtype),
            np.empty((n_trials, points.n_blocks)),
        )
        if k * points.cost <= 4 * LARGE_ITERATION:
            seeding.seed(points.packed, self.weights, uniforms, trials, seeds)
        else:
            for start in range(n_starts):
                self._seed_on_threads(uniforms[start], trials, seeds[start])
        return seeds

    def _seed_on_threads(self, uniforms: Array, trials: Any, seeds: Array) -> None:
        """Take the steps of the `seed` kernel one by one, with the same result."""
        seeding, packed, winner = _kernels.seeding, self.points.packed, -1
        for c in range(len(seeds)):
            rows = seeding.propose(
                packed, self.weights, uniforms[c], trials, winner, c, seeds.shape[1]
            )
            aimed = _kernels.points.aim(packed, rows)
            attempt = partial(
                seeding.attempt, packed, self.weights, aimed, len(rows), trials, winner
            )
            self.points.for_chunks(attempt, self.points.cost)
            winner = seeding.choose(trials, rows, c, seeds)

    def _random_rows(self, start: int, k: int) -> Array:
        rng = np.random.default_rng([self.settings.seed, start])
        order = np.argsort(rng.exponential(size=len(self.weights)) / self.weights)
        return as_dense(self.points.X[np.resize(order, k)])

    def _iterate_in_kernel(
        self, seeds: Array, k_values: list[int], run: Any
    ) -> dict[int, Solution]:
        ks, centres = (
            np.array(k_values, np.intp),
            np.empty((sum(k_values), seeds.shape[2])),
        )
        best = centres, np.full(len(ks), np.inf), np.zeros_like(ks)
        _kernels.kmeans.lloyd(
            self.points.packed, self.weights, seeds, ks, self.stop, run, best
        )
        columns = (column.tolist() for column in (ks, ks.cumsum(), *best[1:]))
        return {
            k: Solution(centres[end - k : end], inertia, n_iter)
            for k, end, inertia, n_iter in zip(*columns, strict=True)
        }

    def _iterate(self, centres: Array, run: Any) -> Solution:
        """Take the steps of the `lloyd` kernel one by one."""
        kmeans, (max_iter, tol, variance) = _kernels.kmeans, self.stop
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
        return Solution(centres, kmeans.inertia(run, self.weights), n_iter)
