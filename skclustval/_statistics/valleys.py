"""How surely a density valley runs along each boundary between clusters."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from skclustval import _kernels
from skclustval._parallel import checkpoint
from skclustval._statistics.landscape import N_NEIGHBORS, NEAR_RANK, Landscape
from skclustval._typing import Array

#: What two of the tests reach on the best cut that a search finds through one cloud.
WINDING_BY_CHANCE, PASS_BY_CHANCE = 4.5, 2.5
#: The score of one cluster. The best split of a single cloud seldom beats it.
ONE_CLUSTER = 0.8
#: Fewer rows have no quartiles.
MIN_ROWS = 3


class Boundary(NamedTuple):
    """Two clusters that touch, and the evidence of a valley: over 0 beyond chance."""

    evidence: float
    a: int
    b: int


def valley_index(boundaries: list[Boundary], k: int) -> float:
    """Count the k - 1 weakest boundaries: up to 1 for a valley, down to -2 for none."""
    if k == 1:
        return ONE_CLUSTER
    evidence = np.full(k - 1, -np.inf)  # for clusters too small to be in the sample
    evidence[: len(boundaries)] = [
        boundary.evidence for boundary in boundaries[: k - 1]
    ]
    votes = np.tanh(evidence)
    return float(np.minimum(votes, 2 * votes).sum())


class Valleys:
    """Measures boundaries, and remembers them: candidates share many clusters."""

    def __init__(self, landscape: Landscape) -> None:
        self.landscape = landscape
        self._tags = np.random.default_rng(0).random(len(landscape.points))
        self._known: dict[frozenset[float], float] = {}

    def boundaries(self, labels: Array) -> list[Boundary]:
        """Measure each two clusters that the tree joins, and list the weakest first."""
        return sorted(self._measure(labels))

    def index(self, labels: Array, least: float = -np.inf) -> float:
        """Give the valley index, or `least` as soon as it is sure to be lower."""
        k, found = int(labels.max()) + 1, []
        most = k - 1.0  # if every boundary that is still to come had a valley
        for boundary in self._measure(labels):
            found.append(boundary)
            if len(found) < k:
                vote = math.tanh(boundary.evidence)
                most -= 1 - min(vote, 2 * vote)
            if most < least:
                return least
        return max(valley_index(sorted(found), k), least)

    def _measure(self, labels: Array) -> Iterator[Boundary]:
        """Give the boundaries in the order of their lowest edges."""
        checkpoint()
        if not labels.any():
            return
        ends = labels[self.landscape.tree.edges]
        tags, seen = np.bincount(labels, self._tags).tolist(), set()
        starts = np.bincount(labels).cumsum()
        members = np.split(np.argsort(labels, kind="stable"), starts)
        crossing = np.flatnonzero(ends[:, 0] != ends[:, 1])
        for edge, (a, b) in zip(
            crossing.tolist(), ends[crossing].tolist(), strict=True
        ):
            key = frozenset((tags[a], tags[b]))  # names the two by their members
            if key not in self._known:
                self._known[key] = self._evidence(labels, members[a], members[b], edge)
            if key not in seen:
                seen.add(key)
                yield Boundary(self._known[key], min(a, b), max(a, b))

    def _evidence(self, labels: Array, a: Array, b: Array, edge: int) -> float:
        """Give the best of three z-scores, each less what chance reaches."""
        tree, islands = self.landscape.tree, self.landscape.islands
        # A gap within a cluster is no evidence for its boundary.
        a, b = (
            rows[islands[rows] == islands[end]]
            for rows, end in zip((a, b), tree.edges[edge], strict=True)
        )
        if min(len(a), len(b)) < MIN_ROWS:
            return -np.inf
        straight = _kernels.valleys.straight_valley(
            self.landscape.points,
            self.landscape.reaches,
            self._nearest_first(a, tree.edges[edge, 1]),
            self._nearest_first(b, tree.edges[edge, 0]),
        )
        return max(
            straight,
            self._winding_valley(labels, a, b) - WINDING_BY_CHANCE,
            self._sparse_pass(labels, a, b) - PASS_BY_CHANCE,
        )

    def _sparse_pass(self, labels: Array, a: Array, b: Array) -> float:
        """Test whether the densest way across is sparser than both clusters are."""
        if min(len(a), len(b)) <= NEAR_RANK:
            return 0.0
        reaches, kernels = self.landscape.reaches, _kernels.valleys
        graph = self.landscape.neighbors, reaches, labels
        radius = min(
            kernels.densest_crossing(*graph, rows, labels[others[0]], NEAR_RANK)
            for rows, others in ((a, b), (b, a))
        )
        if radius == np.inf:
            return 0.0
        count = min(kernels.typical_count(reaches, rows, radius) for rows in (a, b))
        return kernels.excess(count, 1.0, float(NEAR_RANK), 1.0)

    def _nearest_first(self, rows: Array, target: int) -> Array:
        offsets = (
            self.landscape.points.take(rows, axis=0) - self.landscape.points[target]
        )
        return rows[np.argsort(np.einsum("ij,ij->i", offsets, offsets))]

    def _winding_valley(self, labels: Array, a: Array, b: Array) -> float:
        """Test whether few rows meet the other cluster among their nearest neighbours.

        Without a valley, the number of rows that meet it within r neighbours is at
        least r, and grows no faster than r, whatever the boundary's shape.
        """
        neighbors, kernels = self.landscape.neighbors, _kernels.valleys
        contacts = np.zeros(N_NEIGHBORS)
        kernels.count_contacts(neighbors, labels, a, labels[b[0]], contacts)
        kernels.count_contacts(neighbors, labels, b, labels[a[0]], contacts)
        met, best = contacts.cumsum(), 0.0
        for r in (4, 8, 16):
            if r < min(len(a), len(b)):
                near, far = met[r - 1], max(met[4 * r - 1], 4.0 * r)
                best = max(best, kernels.excess(far - near, 3.0 * r, near, 1.0 * r))
        return best
