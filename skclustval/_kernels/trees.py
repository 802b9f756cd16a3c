"""Matrices of distances, divisive trees and cuts."""

from typing import NamedTuple

import numpy as np

from skclustval._kernels.compile import kernel, subroutine
from skclustval._typing import Array

#: A sum that subtraction has cut to this share has lost too many digits.
CANCELLED = 1e-3
#: Mean distances within this share of each other tie.
TIE = 1e-10


@kernel
def mirror(tile: Array, top: int, left: int, out: Array) -> None:
    """Place what a tile has above the diagonal on both sides of it."""
    height, width = tile.shape
    for i in range(height):
        line = out[top + i, left:]
        for j in range(i + 1 if top == left else 0, width):
            line[np.uintp(j)] = tile[i, np.uintp(j)]
    for j in range(width):
        line = out[left + j, top:]
        for i in range(j if top == left else height):
            line[i] = tile[i, j]


@kernel
def cut(children: Array, k: int, out: Array) -> None:
    """Label the 2n - k nodes that n - k merges leave, in the order of the rows."""
    n = len(children) + 1
    for node in range(2 * n - k):
        out[node] = node
    for step in range(n - k - 1, -1, -1):
        out[children[step, 0]] = out[children[step, 1]] = out[n + step]
    label_of, n_labels = np.zeros(2 * n - k, np.intp), 0
    for node in range(2 * n - k):
        if not label_of[out[node]]:
            n_labels += 1
            label_of[out[node]] = n_labels
        out[node] = label_of[out[node]] - 1


class Division(NamedTuple):
    """A divisive tree so far. A cluster is a span of `rows`."""

    rows: Array
    sums: Array  #: each row's distances to the rest of its cluster
    #: Each sum when it was last added up, at first infinite.
    fresh_sums: Array
    spans: Array  #: [split, (start, stop, parent)], parents first
    #: How many spans are split, how many are listed, and the next splinter's size.
    status: Array
    #: By member of that span: the distances to the rest and to the splinter group, and
    #: infinity once it has joined that group.
    scratch: Array
    pairs: Array  #: a row from each side of each split
    diameters: Array


@subroutine
def _refresh_sums(
    matrix: Array, division: Division, members: Array, budget: int
) -> int:
    for row in members:
        if budget > 0 and division.sums[row] < CANCELLED * division.fresh_sums[row]:
            total = 0.0
            for other in members:
                total += matrix[row, np.uintp(other)]
            division.sums[row] = division.fresh_sums[row] = total
            budget -= len(members)
    return budget


@subroutine
def _move_one(matrix: Array, division: Division, members: Array) -> bool:
    """Move the member that most prefers the splinter group, if any does."""
    scratch, split, size = division.scratch, division.status[0], division.status[2]
    to_rest, to_splinter, has_left, n = scratch[0], scratch[1], scratch[2], len(members)
    if size == n - 1:
        return False
    if size == 0:
        for i in range(n):
            to_rest[i], to_splinter[i], has_left[i] = (
                division.sums[members[i]],
                0.0,
                0.0,
            )
    per_rest, per_splinter = 1 / (n - size - 1), 1 / max(size, 1)
    mover, excess = -1, 0.0 if size else -1.0
    for i in range(n):
        to_others = to_rest[i] * per_rest
        gain = to_others - to_splinter[i] * per_splinter - has_left[i]
        if gain > excess + TIE * abs(to_others):
            mover, excess = i, gain
    if mover < 0:
        return False
    line, longest = matrix[members[mover]], division.diameters[split]
    for i in range(n):
        distance = line[np.uintp(members[i])]
        to_rest[i] -= distance
        to_splinter[i] += distance
        longest = max(longest, distance)
    has_left[mover], division.diameters[split] = np.inf, longest
    division.status[2] += 1
    return True


@subroutine
def _part(division: Division, members: Array) -> None:
    """Put the splinter group in front of the other members."""
    scratch, front, back = division.scratch, 0, division.status[2]
    for i in range(len(members)):
        if scratch[2, i]:
            division.sums[members[i]], scratch[3, front] = scratch[1, i], members[i]
            front += 1
        else:
            division.sums[members[i]] = max(scratch[0, i], 0.0)
            scratch[3, back] = members[i]
            back += 1
    for i in range(len(members)):
        members[i] = scratch[3, i]


@kernel
def divide(matrix: Array, division: Division, budget: int) -> None:
    """Split clusters as DIANA does, until about `budget` distances have been read."""
    spans, status, diameters = division.spans, division.status, division.diameters
    while status[0] < status[1]:
        split = status[0]
        start, stop = spans[split, 0], spans[split, 1]
        members = division.rows[start:stop]
        budget = _refresh_sums(matrix, division, members, budget)
        while budget > 0 and _move_one(matrix, division, members):
            budget -= len(members)
        if budget <= 0:
            return
        _part(division, members)
        size, status[2] = status[2], 0
        division.pairs[split, 0], division.pairs[split, 1] = members[0], members[size]
        for first, last in (start, start + size), (start + size, stop):
            if last - first > 1:
                child = spans[status[1]]
                child[0], child[1], child[2] = first, last, split
                status[1] += 1
        status[0] += 1
    # The farthest two rows of a cluster are parted by its own split or a later one.
    for split in range(len(spans) - 1, 0, -1):
        parent = spans[split, 2]
        diameters[parent] = max(diameters[parent], diameters[split])
