"""Drive the k-means kernels: precision, starts, threads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
from scipy import sparse

from skclustval import _kernels
from skclustval._input import read_only
from skclustval._parallel import n_threads, row_chunks, same_threads, thread_map
from skclustval._statistics import as_dense, canonical_order
from skclustval._typing import Array, Matrix
from skclustval.cluster import _descent
from skclustval.cluster._descent import Descent, Solution, Stop, is_large
from skclustval.cluster._points import Points, unit_scale
from skclustval.cluster._race import Race, can_race
from skclustval.cluster._repair import FEW_CLUSTERS, extend, repair

#: Clusters narrower than this share of the data's extent are found again in float64.
FLOAT32_RESOLUTION = 1e-4
#: A sparse matrix this full is quicker as a dense one, and not much larger.
DENSE_CELLS_PER_ENTRY = 8
#: Operations per iteration that make a group of starts worth a call of its own.
SMALL_ITERATION = 1e6
#: Putting more stored cells in order would take too much memory, as it copies them.
MAX_ORDERED_CELLS = 5_000_000
#: Starts on sparse rows compete on a sample with this many for each of 10 or more
#: clusters, which places a centre to within 3% of its cluster's radius.
SAMPLED_PER_CLUSTER = 1000


@dataclass(frozen=True)
class Settings:
    """How to search. `init` is "k-means++", "random" or the centres themselves."""

    init: str | Array
    n_init: int
    max_iter: int
    tol: float
    seed: int
    #: Work on a copy in canonical order, so that the order of X changes nothing.
    ignores_order: bool
    #: The rows fill a box evenly and have no weights, so the starts may race.
    fills_box: bool = False


@same_threads()
def solve(
    X: Matrix, weights: Array, k_values: Sequence[int], settings: Settings
) -> list[Solution]:
    """Find centres for each k, with an inertia that never rises with k."""
    if not weights.all():
        X, weights = X[weights > 0], weights[weights > 0]
    if sparse.issparse(X) and X.shape[0] * X.shape[1] <= DENSE_CELLS_PER_ENTRY * X.nnz:
        X = X.toarray()
    solve_rising = _solve_sparse if sparse.issparse(X) else _solve_dense
    rising = sorted(set(k_values))
    if not settings.ignores_order or X.size > MAX_ORDERED_CELLS:
        solutions = solve_rising(X, weights, rising, settings)
        return [solutions[k] for k in k_values]
    if np.ptp(weights):  # equal rows then go by their weights
        X, weights = X[np.argsort(weights)], np.sort(weights)
    rows, columns = canonical_order(X)
    solutions = solve_rising(
        _arrange(X, rows, columns), weights[rows], rising, settings
    )
    back = np.argsort(columns)
    return [
        solutions[k]._replace(centres=solutions[k].centres.take(back, axis=1))
        for k in k_values
    ]


def _arrange(X: Matrix, rows: Array, columns: Array) -> Matrix:
    if sparse.issparse(X):
        return X[rows][:, columns].sorted_indices()
    return X.take(rows, axis=0).take(columns, axis=1)


def _solve_sparse(
    X: Matrix, weights: Array, k_values: list[int], settings: Settings
) -> dict[int, Solution]:
    mean = np.asarray(X.sum(axis=0)) / X.shape[0]
    variance = max((X.data**2).sum() / X.shape[0] - (mean**2).sum(), 0) / X.shape[1]
    return _Problem(Points(X), weights, variance, settings).solve(k_values)


def _solve_dense(
    X: Array, weights: Array, k_values: list[int], settings: Settings
) -> dict[int, Solution]:
    X, origin = read_only(X), X[0].astype(np.float64)
    variance, extent = _spread(X, origin)
    points = Points(X, np.float32, origin, unit_scale(extent))
    solutions = _Problem(points, weights, variance, settings).solve(k_values)
    unresolved = weights.sum() * X.shape[1] * (FLOAT32_RESOLUTION * extent) ** 2
    if again := [k for k in k_values if solutions[k].inertia < unresolved]:
        del points  # or both copies would be held
        below = solutions.get(max((k for k in k_values if k < again[0]), default=0))
        solutions |= _Problem(Points(X), weights, variance, settings).solve(
            again, below
        )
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
        self.stop = Stop(settings.max_iter, settings.tol, variance * points.scale**2)

    def solve(
        self, k_values: list[int], below: Solution | None = None
    ) -> dict[int, Solution]:
        """Solve for rising k. Each is held to the inertia `below` it."""
        points, solutions = self.points, {}
        starts, unit = self._starts(k_values), self.mean_weight / points.scale**2
        descent = Descent(points, self.weights, self.stop, k_values[-1])
        for k in k_values:
            found = starts[k]
            if isinstance(self.settings.init, str):
                found = repair(found, descent)
            if below and found.inertia * unit > below.inertia:
                start = points.scaled(extend(below.centres, k))
                found = repair(descent(start), descent)
            centres = found.centres / points.scale + points.origin
            below = solutions[k] = Solution(centres, found.inertia * unit, *found[2:])
        return solutions

    def _starts(self, k_values: list[int]) -> dict[int, Solution]:
        """Give each k's best start. Of many sparse rows, only that one reads them all.

        An iteration takes far longer for a sparse cell, and skips no row.
        """
        points, settings = self.points, self.settings
        size = SAMPLED_PER_CLUSTER * max(k_values[-1], FEW_CLUSTERS)
        if not points.is_sparse or settings.n_init == 1 or points.n_rows < 2 * size:
            return self._best_starts(k_values)
        rows, weights = self._sample(size)
        sample = _Problem(Points(points.X[rows]), weights, self.stop.variance, settings)
        leaders, falling = sample._best_starts(k_values), k_values[::-1]

        def finish(k: int) -> Solution:
            return Descent(points, self.weights, self.stop, k)(leaders[k].centres)

        return dict(zip(falling, thread_map(finish, falling), strict=True))

    def _sample(self, size: int) -> tuple[Array, Array]:
        """Draw rows, with weights that keep any centres' inertia (Bachem et al. 2018).

        Half of the draws go by squared distance from the mean, so that a few far rows
        are not missed.
        """
        points, weights, run = self.points, self.weights, self.points.new_run()
        points.assign((weights @ points.X)[None] / points.n_rows, run)
        squares = run.distances[: points.n_rows]
        odds = weights * (1 + squares / (np.average(squares, weights=weights) or 1))
        rng = np.random.default_rng([self.settings.seed, self.settings.n_init])
        drawn = rng.choice(points.n_rows, size, p=odds / odds.sum())
        rows, counts = np.unique(drawn, return_counts=True)
        return rows, counts * weights[rows] / odds[rows]

    def _best_starts(self, k_values: list[int]) -> dict[int, Solution]:
        points, n_init, top = self.points, self.settings.n_init, k_values[-1]
        # Drawn centre by centre, so that a larger k only appends to them.
        rng = np.random.default_rng(self.settings.seed)
        uniforms = rng.random((top, n_init, 8)).transpose(1, 0, 2).copy()
        if self.settings.fills_box and can_race(points, top):
            race = Race(points, self.weights, self.stop, top)
            return race.best_of(self._seed(uniforms, 0), k_values)
        work = points.cost * sum(k_values)
        threads = n_threads()
        # Starts share a call as far as that leaves no core idle, and no call long.
        share = max(SMALL_ITERATION / work, n_init / threads)
        step = max(int(min(share, _descent.LARGE_ITERATION / work)), 1)

        def run_starts(first: int) -> dict[int, Solution]:
            seeds = self._seed(uniforms[first : first + step], first)
            return Descent(points, self.weights, self.stop, top).best_of(
                seeds, k_values
            )

        threads_share_rows = is_large(points, top) and n_init < threads
        groups = thread_map(
            run_starts,
            range(0, n_init, step),
            0 if threads_share_rows else work * n_init,
        )
        return {
            k: min((group[k] for group in groups), key=attrgetter("inertia"))
            for k in k_values
        }

    def _seed(self, uniforms: Array, first_start: int) -> Array:
        """Give the scaled seeds[start, centre] of some starts."""
        (n_starts, k, _), init, points = uniforms.shape, self.settings.init, self.points
        if not isinstance(init, str):
            return points.scaled(init[None])
        if init == "random":
            rows = [
                self._random_rows(first_start + start, k) for start in range(n_starts)
            ]
            return points.scaled(np.array(rows))
        seeding, seeds = _kernels.seeding, np.empty((n_starts, k, points.n_features))
        n_trials = seeding.most_trials(k)
        trials = seeding.Trials(
            _kernels.simd.aligned_empty((n_trials, points.n_padded), points.dtype),
            np.empty((n_trials, points.n_blocks)),
        )
        if k * points.cost <= 4 * _descent.LARGE_ITERATION:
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
