"""The steps of k-medoids. A block has every row's distances to some candidates."""

from typing import NamedTuple

import numpy as np

from skclustval._kernels.compile import kernel, subroutine
from skclustval._typing import Array

#: A swap that saves less than this share of the objective saves only rounding errors.
NEGLIGIBLE = 1e-12


class Medoids(NamedTuple):
    rows: Array
    distances: Array  #: [row, medoid]
    labels: Array  #: each row's nearest medoid
    nearest: Array  #: the distance to it
    second: Array  #: and to the next


@kernel
def lower_costs(block: Array, rows: Array, old: Array, new: Array, out: Array) -> None:
    """Update the objective with each candidate added, as some rows get nearer medoids.

    `rows` are their places in the block, and `old` and `new` their distances.
    """
    for i in range(len(rows)):
        line, was, now = block[rows[i]], old[i], new[i]
        for c in range(len(line)):
            out[c] += min(line[c], now) - min(line[c], was)


@subroutine
def _rank(medoids: Medoids, row: int) -> None:
    label, nearest, second = 0, np.inf, np.inf
    for m in range(len(medoids.rows)):
        distance = medoids.distances[row, m]
        second = min(second, max(distance, nearest))
        if distance < nearest:
            label, nearest = m, distance
    medoids.labels[row], medoids.nearest[row] = label, nearest
    medoids.second[row] = second


@kernel
def assign(medoids: Medoids) -> None:
    for row in range(len(medoids.labels)):
        _rank(medoids, row)


@kernel
def swap(block: Array, first: int, medoids: Medoids, changes: Array) -> bool:
    """Make the best swap of a medoid for a candidate of the block, if any helps.

    One pass prices all swaps (Schubert and Rousseeuw 2021): rows move to a nearer
    candidate whichever medoid goes, and only that medoid's own rows can lose.
    """
    k, width = len(medoids.rows), block.shape[1]
    gains, total = changes[k], 0.0
    changes[:] = 0.0
    for row in range(len(block)):
        nearest, second = medoids.nearest[row], medoids.second[row]
        line, losses = block[row], changes[medoids.labels[row]]
        total += nearest
        for c in range(width):
            gains[c] += min(line[c] - nearest, 0.0)
            losses[c] += max(min(line[c], second) - nearest, 0.0)
    leaver, joiner, best = -1, -1, 0.0
    for m in range(k):
        for c in range(width):
            if gains[c] + changes[m, c] < best - NEGLIGIBLE * total:
                leaver, joiner, best = m, c, gains[c] + changes[m, c]
    if leaver < 0:
        return False
    medoids.rows[leaver] = first + joiner
    for row in range(len(block)):
        old, new = medoids.distances[row, leaver], block[row, joiner]
        medoids.distances[row, leaver] = new
        if min(old, new) <= medoids.second[row]:
            _rank(medoids, row)
    return True
