"""Reduce a tile of distances by cluster, for many labellings at once.

Sources are sorted so that those which share a cluster in every labelling form a run,
a piece. A run is reduced once, and then added to one slot for each labelling:
``slots[piece]`` lists them. Sources are the tile's rows, or its columns if `across`.
"""

import numpy as np

from skclustval._kernels.compile import helper, kernel
from skclustval._typing import Array


@helper
def _end_of_run(pieces: Array, start: int) -> int:
    stop = start + 1
    while stop < len(pieces) and pieces[stop] == pieces[start]:
        stop += 1
    return stop


@kernel
def add_sums(
    tile: Array, across: bool, pieces: Array, slots: Array, weights: Array, out: Array
) -> None:
    """Add weighted distances to out[slot, target]."""
    n_targets, start = tile.shape[0] if across else tile.shape[1], 0
    run = np.empty(n_targets)
    while start < len(pieces):
        stop = _end_of_run(pieces, start)
        if across:
            for t in range(n_targets):
                total = 0.0
                # Unsigned positions need no test for wrapping, which blocks vectors.
                for s in range(np.uintp(start), np.uintp(stop)):
                    total += tile[t, s] * weights[s]
                run[t] = total
        else:
            for t in range(n_targets):
                run[t] = 0.0
            for s in range(start, stop):
                weight = weights[s]
                for t in range(n_targets):
                    run[t] += tile[s, t] * weight
        for labelling in range(slots.shape[1]):
            slot = slots[pieces[start], labelling]
            for t in range(n_targets):
                out[slot, t] += run[t]
        start = stop


@kernel
def update_extremes(
    tile: Array, across: bool, pieces: Array, slots: Array, least: Array, most: Array
) -> None:
    """Update least[slot, target] and most[slot, target].

    Distances come as their bits, which sort as they do: integer extremes vectorise.
    """
    n_targets, start = tile.shape[0] if across else tile.shape[1], 0
    lows, highs = np.empty(n_targets, np.int64), np.empty(n_targets, np.int64)
    while start < len(pieces):
        stop = _end_of_run(pieces, start)
        if across:
            for t in range(n_targets):
                low = high = tile[t, start]
                for s in range(np.uintp(start), np.uintp(stop)):
                    low, high = min(low, tile[t, s]), max(high, tile[t, s])
                lows[t], highs[t] = low, high
        else:
            for t in range(n_targets):
                lows[t] = highs[t] = tile[start, t]
            for s in range(start + 1, stop):
                for t in range(n_targets):
                    lows[t] = min(lows[t], tile[s, t])
                    highs[t] = max(highs[t], tile[s, t])
        for labelling in range(slots.shape[1]):
            slot = slots[pieces[start], labelling]
            for t in range(n_targets):
                least[slot, t] = min(least[slot, t], lows[t])
                most[slot, t] = max(most[slot, t], highs[t])
        start = stop


@kernel
def summarise_sums(
    sums: Array, labels: Array, sizes: Array, positions: Array, out: Array
) -> None:
    """Turn sums[cluster, target] into the rows of `DistanceSums`."""
    n_targets = len(labels)
    other, nearest, neighbor = (
        np.empty(n_targets),
        np.empty(n_targets),
        np.empty(n_targets),
    )
    for t in range(n_targets):
        other[t], nearest[t], neighbor[t] = 0.0, np.inf, -1.0
    for cluster in range(len(sizes)):
        size = sizes[cluster]
        for t in range(n_targets):
            is_other, total = cluster != labels[t], sums[cluster, t]
            other[t] += total if is_other else 0.0
            is_nearer = is_other & (total / size < nearest[t])
            nearest[t] = total / size if is_nearer else nearest[t]
            neighbor[t] = cluster if is_nearer else neighbor[t]
    for t in range(n_targets):
        out[0, positions[t]], out[1, positions[t]] = sums[labels[t], t], other[t]
        out[2, positions[t]], out[3, positions[t]] = nearest[t], neighbor[t]


@helper
def _insert(kept: Array, found: Array, distance: float, column: int) -> None:
    rank = 0
    for i in range(len(kept)):
        rank += kept[i] <= distance
    for i in range(len(kept) - 1, rank, -1):
        kept[np.uintp(i)] = kept[np.uintp(i - 1)]
    for i in range(len(kept) - 1, rank, -1):
        found[np.uintp(i)] = found[np.uintp(i - 1)]
    kept[rank], found[rank] = distance, column


@kernel
def update_neighbors(
    tile: Array, rows: Array, columns: Array, distances: Array, neighbors: Array
) -> None:
    """Keep each row's nearest columns, sorted, skipping the column `rows` names."""
    closer = np.empty(len(columns) + 1, np.uintp)
    for i in range(len(rows)):
        line, kept, found = tile[i], distances[i], neighbors[i]
        bound, n_closer = kept[-1], 0
        for j in range(len(line)):
            n_closer += line[j] < bound
        if not n_closer:
            continue
        n_closer = 0
        for j in range(len(line)):  # without a branch, which would be mispredicted
            closer[np.uintp(n_closer)] = j
            n_closer += line[j] < bound
        for j in closer[:n_closer]:
            if line[j] < kept[-1] and columns[j] != rows[i]:
                _insert(kept, found, line[j], columns[j])


@kernel
def tabulate(
    sums: Array,
    lows: Array,
    highs: Array,
    labels: Array,
    weights: Array,
    rows: Array,
    out: tuple,
) -> None:
    """Fold the totals [cluster, target] of some rows into `ClusterDistances`."""
    total, least, greatest, farthest = out
    for j in range(len(sums)):
        for t in range(len(rows)):
            i, row = labels[t], rows[t]
            total[i, j] += weights[row] * sums[j, t]
            least[i, j] = min(least[i, j], lows[j, t])
            greatest[i, j] = max(greatest[i, j], highs[j, t])
            farthest[i, j] = max(farthest[i, j], lows[j, t])
