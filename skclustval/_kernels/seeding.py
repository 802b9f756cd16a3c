"""Greedy k-means++ (Arthur and Vassilvitskii 2007), for dense and sparse `points`.

Each seed is the best of a few rows, drawn in proportion to their squared distance from
the seeds so far. The first k seeds of any seeding are a seeding for k clusters.
"""

from typing import Any, NamedTuple

import numpy as np

from skclustval._kernels.compile import helper, kernel
from skclustval._kernels.points import BLOCK, add_row, aim, measure
from skclustval._typing import Array

#: Four trials per seed are at least the usual 2 + ln(k) up to here. Then it is eight.
FEW_SEEDS = 20


class Trials(NamedTuple):
    """What each proposed row would leave. Trial `winner` is the state; -1 is none."""

    closest: Array  #: [trial, row], the squared distance to the nearest seed
    potentials: Array  #: [trial, block], its weighted sum


def most_trials(k: int) -> int:
    return 4 if k <= FEW_SEEDS else 8


@helper
def _total(values: Array) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total


@helper
def _draw(weights: Array, trials: Trials, winner: int, uniform: float) -> int:
    row, last = 0, len(weights) - 1
    rest = uniform * _total(weights if winner < 0 else trials.potentials[winner])
    while (
        winner >= 0
        and row + BLOCK <= last
        and rest >= trials.potentials[winner, row // BLOCK]
    ):
        rest -= trials.potentials[winner, row // BLOCK]
        row += BLOCK
    while row < last:
        rest -= (
            weights[row] if winner < 0 else weights[row] * trials.closest[winner, row]
        )
        if rest < 0:
            break
        row += 1
    return row


@kernel
def propose(
    points: Any,
    weights: Array,
    uniforms: Array,
    trials: Trials,
    winner: int,
    c: int,
    n_features: int,
) -> Array:
    """Draw the rows to try as seed c. The first seed is one draw, repeated."""
    rows, row = np.empty((4 if c < FEW_SEEDS else 8, n_features)), 0
    for t in range(len(rows)):
        for f in range(n_features):
            rows[t, f] = 0.0
        if c or not t:
            row = _draw(weights, trials, winner, uniforms[t])
        add_row(points, row, 1.0, rows, t)
    return rows


@kernel
def attempt(
    points: Any,
    weights: Array,
    aimed: Array,
    n_trials: int,
    trials: Trials,
    winner: int,
    start: Any,
    stop: int,
) -> None:
    """Measure some rows against the proposed ones, one cached block at a time."""
    closest, potentials = trials
    before = np.empty(BLOCK, closest.dtype)
    for first in range(start, stop, BLOCK):
        size, offset = np.uintp(min(BLOCK, stop - first)), np.uintp(first)
        for i in range(size):
            before[i] = np.inf if winner < 0 else closest[winner, offset + i]
        measure(points, aimed, first, min(first + BLOCK, stop), closest, np.intp(0))
        for t in range(n_trials):
            potential = 0.0
            for i in range(size):
                distance = min(before[i], closest[t, offset + i])
                closest[t, offset + i] = distance
                potential += weights[offset + i] * distance
            potentials[t, first // BLOCK] = potential


@kernel
def choose(trials: Trials, rows: Array, c: int, seeds: Array) -> int:
    """Make the best of the proposed rows seed c."""
    winner, least = 0, np.inf
    for t in range(len(rows)):
        potential = _total(trials.potentials[t])
        if potential < least:
            winner, least = t, potential
    for f in range(seeds.shape[1]):
        seeds[c, f] = rows[winner, f]
    return winner


@kernel
def seed(
    points: Any, weights: Array, uniforms: Array, trials: Trials, seeds: Array
) -> None:
    """Fill seeds[start, c] from uniforms[start, c, trial]."""
    n_starts, k, n_features = seeds.shape
    for start in range(n_starts):
        winner: Any = np.intp(-1)
        for c in range(k):
            rows = propose(
                points, weights, uniforms[start, c], trials, winner, c, n_features
            )
            aimed, n = aim(points, rows), len(weights)
            attempt(points, weights, aimed, len(rows), trials, winner, np.intp(0), n)
            winner = choose(trials, rows, c, seeds[start])
