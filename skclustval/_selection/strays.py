"""Find rows that take a cluster for themselves, but are too few to be one.

A mistyped cell is far from every other row, so each candidate spends a cluster on it.
Such a row shows as a tiny cluster that lies well beyond the spacing of the rows nearest
to it. Rows that no candidate sets apart harm no choice, and are left alone.
"""

from collections.abc import Sequence
from math import ceil

import numpy as np

from skclustval._selection.candidates import Candidate, Pool
from skclustval._selection.panel import most_clusters
from skclustval._selection.spaces import Space
from skclustval._statistics import Data
from skclustval._typing import Array

#: A cluster is tiny below this many rows or this share of them, but only if the typical
#: row's cluster is this many times as large. A single row always is.
TINY_ROWS, TINY_SHARE, DWARFED = 5, 0.001, 10
#: The spacing at a row is read from this many neighbours.
N_NEIGHBORS = 10
#: In many dimensions all distances are alike, and a stray's is at least this much more.
LEAST_REMOTENESS = 1.25
#: The nearest strays show only once the farthest are gone, but heavy tails never run
#: out. So the search ends after so many rounds, or at this share of the rows.
MAX_ROUNDS, MAX_SHARE = 3, 0.1
#: While strays spoil every split, it goes on up to this share.
MAX_SHARE_IF_SPOILT = 0.5


def find_strays(pool: Pool, n_kept: int, n_found: int, n_rounds: int) -> Array:
    """Give the positions in the user's table of further strays, in any space."""
    least = pool.plan.min_cluster_size or 2
    is_spoilt = all(one.n_clusters == 1 for one in pool.valid)
    share = MAX_SHARE_IF_SPOILT if is_spoilt else MAX_SHARE * (n_rounds < MAX_ROUNDS)
    room = ceil(share * (n_kept + n_found)) - n_found
    if least == 1 or room < 1:
        return np.empty(0, np.intp)
    found: dict[int, float] = {}
    for space in pool.open_spaces:
        splits = [
            one
            for one in pool.candidates
            if one.space is space and one.partition and one.n_clusters > 1
        ]
        # Among few rows, a large k leaves ordinary ones alone in their clusters.
        most = most_clusters(space.data.n_rows)
        splits = [one for one in splits if one.n_clusters <= most] or splits
        rows, remoteness = _in_space(space, splits, least, room, is_spoilt)
        rows = rows if space.rows is None else space.rows[rows]
        found |= dict(zip(rows.tolist(), remoteness, strict=True))
    return np.array(sorted(found, key=found.__getitem__)[-room:], np.intp)


def _in_space(
    space: Space, splits: Sequence[Candidate], least: int, room: int, is_spoilt: bool
) -> tuple[Array, Array]:
    tiny = [_tiny_rows(one, least) for one in splits]
    suspects = np.unique(np.concatenate([np.empty(0, np.intp), *tiny]))
    if not 0 < len(suspects) < space.data.n_rows - 2:
        return suspects[:0], np.empty(0)
    remoteness = _remoteness(space.data, suspects)
    is_stray = remoteness > 1
    # Near or far, rows that spoil every split leave nothing else to do.
    if not is_stray.any() and is_spoilt:
        fewest = min(tiny, key=len)
        is_stray = np.isin(suspects, fewest) & (len(fewest) <= room)
    return suspects[is_stray], remoteness[is_stray]


def _tiny_rows(candidate: Candidate, least: int) -> Array:
    partition = candidate.partition
    sizes, bound = partition.sizes, max(TINY_ROWS, TINY_SHARE * partition.n)
    if sizes.min() >= max(least, bound):
        return np.empty(0, np.intp)
    typical = sizes @ sizes / partition.n
    is_tiny = (sizes < least) | ((sizes < bound) & (DWARFED * sizes <= typical))
    return np.flatnonzero(is_tiny[partition.labels])


def _remoteness(data: Data, suspects: Array) -> Array:
    """Give each suspect's distance to the rest, over the most that is usual there."""
    rest = np.setdiff1d(np.arange(data.n_rows), suspects, assume_unique=True)
    rank = int(np.clip(len(rest) // 4, 2, N_NEIGHBORS))
    remoteness = np.zeros(len(suspects))
    for at, nearest in enumerate(data.nearest(data, rows=suspects, columns=rest)):
        distances = data.distances_to(columns=np.array([nearest]))[:, 0]
        # Each distance counts once, so that a pile of equal rows sets no spacing.
        spacings = np.unique(distances[rest])[1 : rank + 1]
        near, far = spacings[[0, -1]] if len(spacings) else (0.0, 0.0)
        fence = max(far + 2 * (far - near), LEAST_REMOTENESS * far)
        remoteness[at] = distances[suspects[at]] / fence if fence else np.inf
    return remoteness
