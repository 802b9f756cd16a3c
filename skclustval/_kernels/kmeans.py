"""Lloyd's iterations, for dense and sparse `points`."""

from typing import Any

import numpy as np

from skclustval._kernels import simd
from skclustval._kernels.compile import helper, kernel, subroutine
from skclustval._kernels.points import PADDING, Run, add_row, aim, assign
from skclustval._typing import Array

#: Far-apart clusters inflate the variance, and would stop the iterations too soon.
MAX_VARIANCE_RATIO = 100.0
#: The columns of a `tally`.
MASS, COUNT, SQUARES = range(3)


@subroutine
def _move(points: Any, weights: Array, run: Run, row: int, to: Any) -> None:
    source, weight = run.labels[row], weights[row]
    if source >= 0:
        add_row(points, row, -weight, run.sums, source)
        run.masses[source] -= weight
        run.counts[source] -= 1
    add_row(points, row, weight, run.sums, to)
    run.masses[to] += weight
    run.counts[to] += 1
    run.labels[row] = to


@helper
def _farthest_spare_row(run: Run, n: int) -> int:
    farthest, distance = -1, 0.0
    for row in range(n):
        if run.distances[row] > distance and run.counts[run.labels[row]] > 1:
            farthest, distance = row, run.distances[row]
    return farthest


@kernel
def recentre(points: Any, weights: Array, run: Run, centres: Array) -> float:
    """Move centres to their rows' means, and give the total squared shift.

    Only rows that changed cluster touch the sums.
    """
    n, shift = len(weights), 0.0
    for first in range(0, n, PADDING):
        changed = simd.unequal_bits(
            simd.load(run.nearest, first), simd.load(run.labels, first)
        )
        while changed:
            row = first + simd.lowest_bit(changed)
            changed &= changed - 1
            if row < n:
                _move(points, weights, run, row, np.intp(run.nearest[row]))
    for c in range(len(centres)):
        spare = -1 if run.counts[c] else _farthest_spare_row(run, n)
        if spare >= 0:
            _move(points, weights, run, spare, c)
    for c in range(len(centres)):
        if run.counts[c]:
            share = 1 / run.masses[c]
            for f in range(centres.shape[1]):
                mean = run.sums[c, f] * share
                shift += (mean - centres[c, f]) ** 2
                centres[c, f] = mean
    return shift


@kernel
def restart(run: Run) -> None:
    for row in range(len(run.labels)):
        run.labels[row] = -1
    for c in range(len(run.sums)):
        run.masses[c], run.counts[c] = 0.0, 0
        for f in range(run.sums.shape[1]):
            run.sums[c, f] = 0.0


@kernel
def inertia(run: Run, weights: Array) -> float:
    total = 0.0
    for row in range(len(weights)):
        total += weights[row] * run.distances[row]
    return total


@kernel
def tally(run: Run, weights: Array, out: Array) -> None:
    """Give each cluster's mass, number of rows and sum of squares."""
    for c in range(len(out)):
        out[c, MASS] = out[c, COUNT] = out[c, SQUARES] = 0.0
    for row in range(len(weights)):
        cluster, weight = np.uintp(run.nearest[row]), weights[row]
        out[cluster, MASS] += weight
        out[cluster, COUNT] += 1
        out[cluster, SQUARES] += weight * run.distances[row]


@kernel
def least_shift(run: Run, weights: Array, tol: float, variance: float) -> float:
    """Give the shift at which a run has converged. Weights have a mean of 1."""
    within = inertia(run, weights) / (len(weights) * run.sums.shape[1])
    return tol * min(variance, MAX_VARIANCE_RATIO * within)


@kernel
def lloyd(
    points: Any,
    weights: Array,
    seeds: Array,
    k_values: Array,
    stop: tuple,
    run: Run,
    best: tuple,
) -> None:
    """Run each start for each k, and keep each k's best in `best`."""
    (max_iter, tol, variance), (best_centres, inertias, n_iters, tallies) = stop, best
    n, n_features = len(weights), seeds.shape[2]
    for start in range(len(seeds)):
        offset = 0
        for position in range(len(k_values)):
            centres = seeds[start, : k_values[position]].copy()
            restart(run)
            assign(points, aim(points, centres), np.intp(0), n, run)
            settled, shift, n_iter = least_shift(run, weights, tol, variance), np.inf, 0
            while shift > settled and n_iter < max_iter:
                shift, n_iter = recentre(points, weights, run, centres), n_iter + 1
                if shift:
                    assign(points, aim(points, centres), np.intp(0), n, run)
            total = inertia(run, weights)
            if total < inertias[position]:
                inertias[position], n_iters[position] = total, n_iter
                tally(run, weights, tallies[offset : offset + len(centres)])
                for c in range(len(centres)):
                    for f in range(n_features):
                        best_centres[offset + c, f] = centres[c, f]
            offset += len(centres)
