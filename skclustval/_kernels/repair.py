"""The moves that Lloyd's iterations cannot make, for dense and sparse `points`.

All rest on Ward's identity: joining two sets of rows, of masses a and b, raises the sum
of squares by ``a * b / (a + b)`` times the squared distance between their means.
"""

from typing import Any

import numpy as np

from skclustval._kernels.compile import kernel
from skclustval._kernels.kmeans import COUNT, MASS, SQUARES
from skclustval._kernels.points import BLOCK, Run, add_row, dot_row, measure
from skclustval._kernels.vectors import dot
from skclustval._typing import Array

#: The passes of 2-means that place a split, once its direction is found.
CUT_PASSES = 2
#: A cluster is unusually wide from this many standard errors above the others.
STANDARD_ERRORS = 3.0


@kernel
def price_merges(
    centres: Array, masses: Array, start: int, stop: int, costs: Array, partners: Array
) -> None:
    """Give some clusters the partner that costs least to merge with."""
    for a in range(start, stop):
        costs[a], partners[a] = np.inf, a
        for b in range(len(centres)):
            distance = 0.0
            for f in range(centres.shape[1]):
                distance += (centres[a, f] - centres[b, f]) ** 2
            cost = distance * masses[a] / (masses[a] + masses[b]) * masses[b]
            if cost < costs[a] and a != b:
                costs[a], partners[a] = cost, b


@kernel
def excesses(tallies: Array, n_features: int, out: Array) -> float:
    """Estimate what splitting each cluster gains, and give the most.

    One that holds two groups gains about the excess of its sum of squares over what
    its rows would have at the other clusters' variance. An excess counts as 0 if chance
    explains it: with f degrees of freedom, the relative standard error is sqrt(2 / f).
    """
    masses, counts, squares = tallies[:, MASS], tallies[:, COUNT], tallies[:, SQUARES]
    all_squares = all_free = most = 0.0
    for c in range(len(out)):
        all_squares += squares[c]
        all_free += masses[c] - masses[c] / max(counts[c], 1.0)
    for c in range(len(out)):
        out[c] = 0.0
        if counts[c] > 1:
            free = masses[c] - masses[c] / counts[c]
            usual = free * (all_squares - squares[c]) / max(all_free - free, 1.0)
            error = usual * np.sqrt(2 / (counts[c] - 1) / n_features)
            if squares[c] > usual + STANDARD_ERRORS * error:
                out[c] = squares[c] - usual
                most = max(most, out[c])
    return most


@kernel
def split(
    points: Any,
    weights: Array,
    rows: Array,
    first: int,
    n_turns: int,
    centre: Array,
    halves: Array,
) -> tuple[float, float, float]:
    """Cut a cluster across its long axis, and give the gain and both sides' masses.

    The axis is sought by `n_turns` power iterations from the direction of row `first`.
    The means of the two sides are left in `halves`.
    """
    axis, pull = halves[0], halves[1]
    for f in range(len(centre)):
        pull[f] = -centre[f]
    add_row(points, first, 1.0, halves, 1)
    length, cut, near, far = np.sqrt(dot(pull, pull)), 0.0, 0.0, 0.0
    for step in range(n_turns + CUT_PASSES):
        for f in range(len(centre)):
            axis[f], pull[f] = pull[f] / length, 0.0
        middle, near, far = dot(axis, centre) + cut, 0.0, 0.0
        for row in rows:
            place = dot_row(points, row, axis) - middle
            if step < n_turns or place > 0:
                share = weights[row] * (place / length if step < n_turns else 1.0)
                add_row(points, row, share, halves, 1)
                far += share
            else:
                near += weights[row]
        for f in range(len(centre)):
            pull[f] -= far * centre[f]
        length = np.sqrt(dot(pull, pull))
        if step >= n_turns:
            if not (near and far and length):
                return 0.0, near, far
            cut = length * (1 / far - 1 / near) / 2
    for f in range(len(centre)):
        axis[f], pull[f] = centre[f] - pull[f] / near, centre[f] + pull[f] / far
    return length**2 * (1 / near + 1 / far), near, far


@kernel
def transfer(
    points: Any, weights: Array, aimed: Array, k: int, run: Run, start: int, stop: int
) -> None:
    """Send rows where they add least to the sum of squares (Hartigan and Wong 1979).

    Unlike the nearest centre, that allows for a row's pull on its own centre.
    `run.distances` become those to the centres that the rows had.
    """
    distances = np.empty((k + -k % 4, BLOCK), run.distances.dtype)
    least = np.empty(BLOCK)
    for first in range(start, stop, BLOCK):
        size, offset = np.uintp(min(BLOCK, stop - first)), np.uintp(first)
        measure(points, aimed, first, min(first + BLOCK, stop), distances, first)
        for i in range(size):
            own = run.nearest[offset + i] = run.labels[offset + i]
            run.distances[offset + i] = distances[own, i]
            rest = run.masses[own] - weights[offset + i]
            stays = run.counts[own] == 1 or rest <= 0
            least[i] = 0.0 if stays else distances[own, i] * run.masses[own] / rest
            distances[own, i] = np.inf
        for c in range(k):
            mass = run.masses[c]
            for i in range(size):
                cost = distances[c, i] * mass / (mass + weights[offset + i])
                is_less = cost < least[i]
                least[i] = cost if is_less else least[i]
                run.nearest[offset + i] = c if is_less else run.nearest[offset + i]
