"""K-means for rows that fill a box evenly, as the gap statistic's references do.

No clusters hold the centres there, so Lloyd's iterations creep, and each moves many
rows. Three things make them quicker:

- A centre overshoots its rows' mean, and keeps some of its last step. Near an optimum
  this is the heavy-ball method, which converges for any stride below 2.
- All starts run until they have nearly settled, and only the best go on.
- No cluster is narrow beside the box, so float32 dot products can rank the centres.

``benchmarks/gap.py bias`` compares the result with starts that all run to the end.
"""

from typing import Any, NamedTuple

import numpy as np

from skclustval._kernels import simd
from skclustval._kernels.compile import kernel, subroutine
from skclustval._kernels.kmeans import MAX_VARIANCE_RATIO, inertia, tally
from skclustval._kernels.points import PADDING, Dense, Run, aim, assign
from skclustval._typing import Array

#: A start has nearly settled at this many times the tolerance. So many then go on.
HEAT_TOLERANCE, N_FINALISTS = 100.0, 2
#: The overshoot, and the share of the last step that is kept, among many rows.
OVERSHOOT, MOMENTUM = 0.8, 0.4
#: Both fade around this many rows to a cluster, where a few plain steps end a start.
FEW_ROWS = 50


class Track(NamedTuple):
    """The float32 arrays of a race. A last column of ones counts the rows in a sum."""

    rows: Array  #: [row, feature], with spare rows, as a vector read may overhang
    sums: Array  #: [cluster, feature], padded to whole vectors
    planes: Array  #: [cluster, feature]
    steps: Array  #: [cluster, feature], the last move of each centre


@subroutine
def _lay_planes(centres: Array, planes: Array) -> None:
    """Write a squared distance, less that to centre 0, as slopes and an intercept."""
    k, n_features = centres.shape
    for c in range(k):
        intercept = 0.0
        for f in range(n_features):
            planes[c, f] = 2 * (centres[0, f] - centres[c, f])
            intercept += centres[c, f] ** 2 - centres[0, f] ** 2
        planes[c, n_features] = intercept


@subroutine
def _lower(found: tuple, height: Any, c: int) -> tuple:
    label, least = found
    return (
        simd.where_less(height, least, c, label),
        simd.where_less(height, least, height, least),
    )


@subroutine
def _lowest_plane(panels: Array, p: int, planes: Array, k: int) -> Any:
    _, n_features, width = panels.shape
    found = simd.full(panels, 0), simd.full(panels, 0)
    for first in range(1, k - 3, 4):
        a, b = planes[first], planes[first + 1]
        c, d = planes[first + 2], planes[first + 3]
        w, x = simd.full(panels, a[n_features]), simd.full(panels, b[n_features])
        y, z = simd.full(panels, c[n_features]), simd.full(panels, d[n_features])
        for f in range(n_features):
            values = simd.load(panels, (p * n_features + f) * width)
            w = simd.add(w, simd.multiply(values, a[f]))
            x = simd.add(x, simd.multiply(values, b[f]))
            y = simd.add(y, simd.multiply(values, c[f]))
            z = simd.add(z, simd.multiply(values, d[f]))
        found = _lower(_lower(found, w, first), x, first + 1)
        found = _lower(_lower(found, y, first + 2), z, first + 3)
    for last in range(k - (k - 1) % 4, k):
        w = simd.full(panels, planes[last, n_features])
        for f in range(n_features):
            values = simd.load(panels, (p * n_features + f) * width)
            w = simd.add(w, simd.multiply(values, planes[np.uintp(last), f]))
        found = _lower(found, w, last)
    return found[0]


@subroutine
def _add(track: Track, row: int, sign: int, c: int) -> None:
    rows, sums = track.rows, track.sums
    width, to = rows.shape[1], c * sums.shape[1]
    simd.accumulate(sums, to, rows, row * width, sign)
    for f in range(PADDING // 2, width, PADDING // 2):
        simd.accumulate(sums, to + f, rows, row * width + f, sign)


@subroutine
def _follow(track: Track, nearest: Array, labels: Array, n: int) -> None:
    """Move the rows whose nearest centre has changed to its sum."""
    for first in range(0, n, PADDING):
        changed = simd.unequal_bits(simd.load(nearest, first), simd.load(labels, first))
        while changed:
            row = first + simd.lowest_bit(changed)
            changed &= changed - 1
            if row < n:
                _add(track, row, -1, labels[np.uintp(row)])
                _add(track, row, 1, nearest[np.uintp(row)])


@subroutine
def _step(centres: Array, track: Track, stride: float, momentum: float) -> tuple:
    """Move centres. Give their squared distance from the means, and the means' gain.

    The gain is what the means take off the sum of squares about the origin.
    """
    (k, n_features), sums, steps = centres.shape, track.sums, track.steps
    shift = gain = 0.0
    for c in range(k):
        count = np.float64(sums[c, n_features])
        for f in range(n_features if count else 0):
            mean = sums[c, f] / count
            shift += (mean - centres[c, f]) ** 2
            gain += count * mean**2
            steps[c, f] = stride * (mean - centres[c, f]) + momentum * steps[c, f]
            centres[c, f] += steps[c, f]
    return shift, gain


@subroutine
def _run(
    panels: Array,
    n: int,
    track: Track,
    run: Run,
    centres: Array,
    settled: float,
    max_iter: int,
) -> tuple[float, int]:
    """Iterate until the centres have settled. Give their gain and the iterations."""
    k, nearest, labels = len(centres), run.nearest, run.labels
    haste = (n / (n + FEW_ROWS * k)) ** 2
    for c in range(k):
        for f in range(track.sums.shape[1]):
            track.sums[c, f] = 0
    shift, n_iter = np.inf, 0
    while shift > settled and n_iter < max_iter:
        nearest, labels = labels, nearest
        _lay_planes(centres, track.planes)
        for p in range(len(panels)):
            simd.store(nearest, p * PADDING, _lowest_plane(panels, p, track.planes, k))
        if n_iter:
            _follow(track, nearest, labels, n)
        else:
            for row in range(n):
                _add(track, row, 1, nearest[row])
        # The first step, from seed to mean, says nothing of the way to go.
        stride = 1 + OVERSHOOT * haste * (n_iter > 0)
        shift = _step(centres, track, stride, MOMENTUM * haste * (n_iter > 1))[0]
        n_iter += 1
    return _step(centres, track, 1.0, 0.0)[1], n_iter


@kernel
def race(
    points: Dense,
    weights: Array,
    seeds: Array,
    k_values: Array,
    stop: tuple,
    run: Run,
    best: tuple,
    track: Track,
) -> None:
    """Do as `kmeans.lloyd`, for rows of weight 1."""
    (max_iter, tol, variance), (best_centres, inertias, n_iters, tallies) = stop, best
    n, n_features, panels, offset = len(weights), seeds.shape[2], points.values, 0
    for position, k in enumerate(k_values):
        within = variance / k ** (2 / n_features)  # what k cells of a cube leave
        settled = tol * min(variance, MAX_VARIANCE_RATIO * within)
        nearly = max(HEAT_TOLERANCE * tol * within, settled)
        ends = seeds[: len(seeds) if k > 1 else 1].copy()
        gains, counts = np.empty(len(ends)), np.empty(len(ends), np.intp)
        for start in range(len(ends)):
            gains[start], counts[start] = _run(
                panels, n, track, run, ends[start, :k], nearly, max_iter
            )
        centres, most = best_centres[offset : offset + k], -1.0
        for _ in range(min(N_FINALISTS, len(ends))):
            start = 0
            for other in range(len(ends)):
                start = other if gains[other] > gains[start] else start
            gains[start], end = -1.0, ends[start, :k]
            gain, n_iter = _run(panels, n, track, run, end, settled, max_iter)
            if gain > most:
                most, n_iters[position] = gain, counts[start] + n_iter
                for c in range(k):
                    for f in range(n_features):
                        centres[c, f] = end[c, f]
        assign(points, aim(points, centres), np.intp(0), n, run)
        inertias[position] = inertia(run, weights)
        tally(run, weights, tallies[offset : offset + k])
        offset += k
