"""Decide which rows a clusterer's labels can vouch for.

The functions take the distances among a sample of the rows, and their labels.
"""

from math import ceil, isqrt

import numpy as np
from scipy.sparse.csgraph import connected_components

from skclustval._input import NOISE
from skclustval._typing import Array

#: Fewer rows have no spread of their own, and make no micro-cluster.
LEAST_ROWS = 5
#: A spread that is measured on so few rows is as much chance as fact.
UNSURE_ROWS = 20
#: Rows touch a cluster within this many times the spacing of its own rows.
TOUCH = 1.25
#: A gap below this share of a region's width means nothing, however dense that is.
LEAST_GAP = 0.25
#: Groups that together hold more of the rows are no mere outliers.
MAX_OUTLYING_SHARE = 0.15
#: What is this many times as far as a limit is clearly beyond it.
FAR = 2.0


def groups_of(labels: Array) -> list[Array]:
    """List the rows of each cluster, in the order of the labels."""
    return [np.flatnonzero(labels == n) for n in np.unique(labels[labels != NOISE])]


def is_distinct(matrix: Array, rows: Array) -> Array:
    """Tell which of the rows equal none before them."""
    return ~np.tril(matrix[np.ix_(rows, rows)] == 0, -1).any(axis=1)


def count_neighbors(n_rows: int) -> int:
    """Give how many of so many rows are the neighbours of one."""
    return max(isqrt(n_rows // 2), 1)


def with_allowance(spread: float, n_rows: int) -> float:
    """Widen a spread that few rows may have shown too small."""
    return spread * (1 + UNSURE_ROWS / n_rows)


def spacings(
    matrix: Array, rows: Array, among: Array, count: int | None = None
) -> Array:
    """Average each row's distances to the nearest rows that differ from it.

    Equal rows say nothing about scale. A row with too few others gets 0.
    """
    distances, count = matrix[np.ix_(rows, among)], count or count_neighbors(len(among))
    distances[distances == 0] = np.inf
    distances.partition(count - 1, axis=1)
    return np.nan_to_num(distances[:, :count].mean(axis=1), posinf=0)


def join_touching(matrix: Array, labels: Array) -> Array:
    """Give one label to clusters with no gap between them: pieces of one region."""
    groups, everyone = groups_of(labels), np.arange(len(labels))
    # Clusters are cut where chance left a gap, so these spacings look further.
    count = max(isqrt(len(labels)), min(UNSURE_ROWS, len(labels) // 3))
    spaced = [np.median(spacings(matrix, group, everyone, count)) for group in groups]
    # A small cluster's neighbours lie outside it, and may do so beyond a real gap.
    reach = np.minimum(
        TOUCH * np.array(spaced), [_diameter(matrix, group) for group in groups]
    )
    regions = _join(matrix, groups, reach)
    # A gap that is narrow beside the regions on both sides of it is chance too.
    groups = groups_of(regions)
    widths = np.array([_width(matrix, group) for group in groups])
    return _join(matrix, groups, FAR * LEAST_GAP * widths)


def _join(matrix: Array, groups: list[Array], reach: Array) -> Array:
    """Give one label to the groups that are within each other's reach."""
    nearest = np.array([matrix[group].min(axis=0) for group in groups])
    gaps = np.array([nearest[:, group].min(axis=1) for group in groups])
    names = connected_components(gaps <= np.minimum.outer(reach, reach))[1]
    labels = np.full(len(matrix), NOISE)
    for group, name in zip(groups, names, strict=True):
        labels[group] = name
    return labels


def _width(matrix: Array, group: Array) -> float:
    """Give the usual distance between two distinct rows."""
    rows = group[is_distinct(matrix, group)]
    return with_allowance(float(np.median(matrix[np.ix_(rows, rows)])), len(rows))


def _diameter(matrix: Array, group: Array) -> float:
    """Give a typical row's distance to the furthest, or infinity if it is unknown."""
    count = is_distinct(matrix, group).sum()
    if count < LEAST_ROWS:
        return np.inf
    furthest = matrix[np.ix_(group, group)].max(axis=1)
    # The full allowance would let tiny groups that lie side by side join.
    return with_allowance(float(np.median(furthest)), 2 * count)


def absorb_tiny(matrix: Array, labels: Array, members: Array) -> Array:
    """Move the rows of tiny clusters to that of the nearest member of a larger one."""
    sizes = np.bincount(labels - NOISE)[labels - NOISE] * (members != NOISE)
    is_host = sizes >= min(LEAST_ROWS, sizes.max())
    absorbed, nearest = labels.copy(), matrix[np.ix_(~is_host, is_host)].argmin(axis=1)
    absorbed[~is_host] = labels[is_host][nearest]
    return absorbed


def without_strays(matrix: Array, labels: Array, least_size: float) -> Array:
    """Label NOISE the groups that are small, or a mere background to the others."""
    vouched, allowed = labels.copy(), MAX_OUTLYING_SHARE * len(labels)
    for group in sorted(groups_of(labels), key=len)[:-1]:
        if len(group) == 1 or (
            len(group) <= allowed
            and (len(group) < least_size or _is_background(matrix, group))
        ):
            vouched[group], allowed = NOISE, allowed - len(group)
    return vouched


def _is_background(matrix: Array, group: Array) -> bool:
    """Tell whether a group is so sparse that the other rows, on average, touch it."""
    others = np.setdiff1d(np.arange(len(matrix)), group)
    own = np.median(spacings(matrix, group, group))
    return bool(spacings(matrix, others, group).mean() < TOUCH * own)


def without_enclaves(matrix: Array, labels: Array, least_size: float) -> Array:
    """Label NOISE the groups below `least_size` that lie apart within a cluster.

    They would hide by being close to themselves. A row of one must reach unusually far
    for that many others, and its sorted distances jump where the group ends.
    """
    members = labels.copy()
    for group in groups_of(labels):
        rank = min(ceil(least_size), len(group) // 2)
        nearest = _nearest(matrix, group, rank)
        beyond = nearest[:, LEAST_ROWS - 1 :]
        jumps = (beyond[:, 1:] > FAR * beyond[:, :-1]).any(axis=1)
        distinct = group[is_distinct(matrix, group)]
        usual = _nearest(matrix, distinct, min(rank, (len(distinct) - 1) // 2))[:, -1]
        members[group[jumps & (nearest[:, -1] > FAR * np.median(usual))]] = NOISE
    return members


def _nearest(matrix: Array, rows: Array, rank: int) -> Array:
    """Sort each row's distances to the rows, from itself up to the one of that rank."""
    distances = matrix[np.ix_(rows, rows)]
    distances.partition(rank, axis=1)
    return np.sort(distances[:, : rank + 1], axis=1)
