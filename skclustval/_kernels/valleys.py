"""The evidence that a density valley parts two clusters. See docs/auto_cluster.md."""

import numpy as np

from skclustval._kernels.compile import kernel, subroutine
from skclustval._kernels.vectors import dot
from skclustval._typing import Array

#: Rows of each cluster in the smallest window, which leaves 8 between the quartiles.
SMALLEST_WINDOW = 16
#: The stretch between two clusters is cut into this many steps.
STEPS = 6
#: In a round cloud, neighbours are this much closer at the centre than at a median row.
ROUND_CLOUD = 0.8


@kernel
def excess(count: float, width: float, other: float, other_width: float) -> float:
    """Give the z-score that one Poisson rate exceeds another, by likelihood ratio."""
    rate = (count + other) / (width + other_width)
    deviance = 0.0
    if count > 0:
        deviance += 2 * count * np.log(count / (rate * width))
    if other > 0:
        deviance += 2 * other * np.log(other / (rate * other_width))
    z = np.sqrt(max(deviance, 0.0))
    return z if count > rate * width else -z


@subroutine
def _select(values: Array, rank: int) -> float:
    """Give the value that sorting would put at `rank`, and reorder the rest."""
    low, high = 0, len(values) - 1
    while low < high:
        pivot, i, j = values[rank], low, high
        while i <= j:
            while values[i] < pivot:
                i += 1
            while pivot < values[j]:
                j -= 1
            if i <= j:
                values[i], values[j] = values[j], values[i]
                i, j = i + 1, j - 1
        if j < rank:
            low = i
        if rank < i:
            high = j
    return values[rank]


@subroutine
def _residuals(points: Array, rows: Array, out: Array) -> Array:
    """Give the rows' mean, and fill out[feature, i] with their offsets from it."""
    mean = np.empty(len(out))
    for f in range(len(out)):
        total = 0.0
        for i in range(len(rows)):
            out[f, i] = points[rows[i], f]
            total += out[f, i]
        mean[f] = total / len(rows)
        for i in range(len(rows)):
            out[f, i] -= mean[f]
    return mean


@subroutine
def _hollowness(residuals: Array, rows: Array, reaches: Array) -> float:
    """Say how much emptier the centroid is than that of a round cloud: 1 if no more.

    The two halves of a ring look apart from afar, but their centroids are empty.
    """
    rank = min(max(len(rows) // SMALLEST_WINDOW, 5), len(rows), reaches.shape[1]) - 1
    values = np.zeros(len(rows))
    for f in range(len(residuals)):
        for i in range(len(rows)):
            values[i] += residuals[f, i] ** 2
    at_centre = _select(values, rank)
    for i in range(len(rows)):
        values[i] = reaches[rows[i], rank]
    typical = (ROUND_CLOUD * _select(values, len(rows) // 2)) ** 2
    return at_centre / typical if at_centre > typical > 0 else 1.0


@subroutine
def _whiten(a: Array, b: Array, shift: Array) -> None:
    """Rescale residuals and the shift of the means so that the pooled scatter is 1.

    The scatter is shrunk towards a sphere, as if by one more row per feature.
    """
    d, n = len(a), a.shape[1] + b.shape[1]
    factor, trace = np.empty((d, d)), 0.0
    for f in range(d):
        for g in range(f + 1):
            factor[f, g] = n * (dot(a[f], a[g]) + dot(b[f], b[g])) / (n + d)
        trace += factor[f, f]
    ridge = trace / n + 1e-12 * dot(shift, shift)  # piles of equal rows have no scatter
    for f in range(d):  # Cholesky's method, solving as it goes
        factor[f, f] += ridge
        for g in range(f + 1):
            for h in range(g):
                factor[f, g] -= factor[f, h] * factor[g, h]
            factor[f, g] = (
                factor[f, g] / factor[g, g] if g < f else np.sqrt(factor[f, f])
            )
        for g in range(f):
            shift[f] -= factor[f, g] * shift[g]
        shift[f] /= factor[f, f]
        for side in (a, b):
            for g in range(f):
                for i in range(side.shape[1]):
                    side[f, i] -= factor[f, g] * side[g, i]
            for i in range(side.shape[1]):
                side[f, i] /= factor[f, f]


@subroutine
def _positions(
    residuals: Array, shift: Array, label: float, share: float, n: int
) -> Array:
    """Predict each row's label, 0 or 1, by a linear regression that leaves it out.

    `share` of the n rows have label 1. In many dimensions, a direction fitted to a row
    would push that row away from the boundary, and so dig a valley of its own.
    """
    size, distance = residuals.shape[1], dot(shift, shift)
    along, leverage = np.zeros(size), np.zeros(size)
    for f in range(len(residuals)):
        for i in range(size):
            along[i] += residuals[f, i] * shift[f]
            leverage[i] += residuals[f, i] ** 2
    offset, slope = label - share, 1 / (1 / (n * share * (1 - share)) + distance)
    unexplained = slope / (n * share * (1 - share))  # 1 - slope * distance, uncancelled
    for i in range(size):
        error = offset * unexplained - slope * along[i]
        hat = 1 / n + leverage[i] - slope * along[i] ** 2
        hat += offset * unexplained * (2 * along[i] + offset * distance)
        along[i] = label - error / (1 - hat)
    return along


@subroutine
def _deepest_valley(a: Array, b: Array, hollowness: float, n_rows: int) -> float:
    """Compare the stretches between two sets of positions with their middle halves."""
    skip_a, skip_b = len(a) // 4, len(b) // 4
    start, stop = _select(a, len(a) - 1 - skip_a), _select(b, skip_b)
    if not start < stop:
        return -np.inf
    step, best = (stop - start) / STEPS, -np.inf
    count_a, count_b = len(a) - 2.0 * skip_a - 1, len(b) - 2.0 * skip_b - 1
    width_a = max(start - _select(a, skip_a), 1e-9 * step)
    width_b = max(_select(b, len(b) - 1 - skip_b) - stop, 1e-9 * step)
    # A row on the far side of the valley counts as in it, so a stray boundary loses.
    past, before = np.zeros(STEPS), np.zeros(STEPS)
    for cut in range(STEPS):
        for i in range(len(a)):
            past[cut] += a[i] > start + cut * step
        for i in range(len(b)):
            before[cut] += b[i] < stop - (STEPS - 1 - cut) * step
    for first in range(STEPS):
        for last in range(first, STEPS):
            count = (past[first] + before[last]) * hollowness
            width = (last - first + 1) * step
            z = min(
                excess(count_a, width_a, count, width),
                excess(count_b, width_b, count, width),
            )
            # The best of m places where such a valley could lie reaches sqrt(2 log m).
            places = n_rows / (1 + width * min(count_a / width_a, count_b / width_b))
            best = max(best, z - np.sqrt(2 * np.log(max(places, 1.0))))
    return best


@kernel
def straight_valley(
    points: Array, reaches: Array, rows_a: Array, rows_b: Array
) -> float:
    """Look for a straight valley in ever larger windows: the first rows of each side.

    `reaches` holds each point's distances to its nearest neighbours.
    """
    n_rows, d = points.shape
    best, size = -np.inf, SMALLEST_WINDOW
    while True:
        near_a, near_b = rows_a[:size], rows_b[:size]
        a, b = np.empty((d, len(near_a))), np.empty((d, len(near_b)))
        origin, shift = _residuals(points, near_a, a), _residuals(points, near_b, b)
        for f in range(d):
            shift[f] -= origin[f]
        hollowness = max(
            _hollowness(a, near_a, reaches),
            _hollowness(b, near_b, reaches),
        )
        if dot(shift, shift) > 0:
            _whiten(a, b, shift)
            n = len(near_a) + len(near_b)
            along_a = _positions(a, shift, 0.0, len(near_b) / n, n)
            along_b = _positions(b, shift, 1.0, len(near_b) / n, n)
            best = max(best, _deepest_valley(along_a, along_b, hollowness, n_rows))
        if size >= max(len(rows_a), len(rows_b)):
            return best
        size *= 2


@kernel
def densest_crossing(
    neighbors: Array, reaches: Array, labels: Array, rows: Array, other: int, rank: int
) -> float:
    """Give the least radius that holds `rank` neighbours at both ends of a link.

    Links lead from the rows to those of their `rank` nearest that are in `other`.
    """
    radius = np.inf
    for row in rows:
        for neighbor in neighbors[row, :rank]:
            if labels[neighbor] == other:
                wider = max(reaches[row, rank - 1], reaches[neighbor, rank - 1])
                radius = min(radius, wider)
    return radius


@kernel
def typical_count(reaches: Array, rows: Array, radius: float) -> float:
    """Give the median number of neighbours that the rows have within a radius."""
    counts = np.zeros(len(rows))
    for i in range(len(rows)):
        for rank in range(reaches.shape[1]):
            counts[i] += reaches[rows[i], rank] < radius
    return _select(counts, len(rows) // 2)


@kernel
def count_contacts(
    neighbors: Array, labels: Array, rows: Array, other: int, out: Array
) -> None:
    """Add to out[r] the rows whose first neighbour in `other` has rank r, from 0."""
    for row in rows:
        for rank in range(neighbors.shape[1]):
            if labels[neighbors[row, rank]] == other:
                out[rank] += 1
                break
