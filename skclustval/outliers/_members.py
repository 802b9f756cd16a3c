"""Decide which rows a clusterer's labels can vouch for.

Each function takes the distances among a sample of the rows, and their labels.
"""

import numpy as np
from scipy.sparse.csgraph import connected_components

from skclustval._input import NOISE
from skclustval._typing import Array

#: The share of a cluster's members, and the least number, that a row is measured to.
NEAR_SHARE, LEAST_NEAR = 0.05, 4
#: Clusters that together hold more of the rows are no mere outliers.
MAX_OUTLYING_SHARE = 0.15
#: Rows touch a cluster within this many times the spacing of its members.
TOUCH = 1.5
#: A background's spacing is at least this many times that of the other rows.
SPARSER = 2.0
#: An enclave reaches this many times as far beyond the median as the upper quartile.
ENCLAVE = 5.0


def near_distances(distances: Array) -> Array:
    """Average each row's distances to its nearest columns, leaving out itself."""
    size = distances.shape[1]
    if size == 1:
        return distances[:, 0]
    count = min(max(round(NEAR_SHARE * size), LEAST_NEAR), size - 1)
    nearest = np.partition(distances, count, axis=1)[:, : count + 1]
    is_member = nearest.min(axis=1) == 0
    return (nearest[:, :count].sum(axis=1) + is_member * nearest[:, count]) / count


def groups_of(labels: Array) -> list[Array]:
    """List the rows of each cluster, in the order of the labels."""
    return [np.flatnonzero(labels == n) for n in np.unique(labels[labels != NOISE])]


def vouched_labels(matrix: Array, labels: Array, least_size: float) -> Array:
    """Label NOISE the clusters that are small, or a mere background to the others."""
    groups, vouched = groups_of(labels), np.full(len(labels), NOISE)
    spacings = [_spacing(matrix, group, group) for group in groups]
    usual = np.median(np.repeat(spacings, list(map(len, groups))))

    def is_background(group: Array) -> bool:
        own = _spacing(matrix, group, group)
        others = np.setdiff1d(np.arange(len(labels)), group)
        return own > SPARSER * usual and _spacing(matrix, others, group) < TOUCH * own

    can_join = [
        LEAST_NEAR < len(group) < least_size and not is_background(group)
        for group in groups
    ]
    allowed = MAX_OUTLYING_SHARE * len(labels)
    for group in sorted(_join_touching(matrix, groups, spacings, can_join), key=len):
        if len(group) == 1 < len(labels) / 2 or (
            len(group) <= allowed and (len(group) < least_size or is_background(group))
        ):
            allowed -= len(group)
        else:
            vouched[group] = labels[group].min()
    return vouched


def _spacing(matrix: Array, rows: Array, members: Array) -> float:
    return float(np.median(near_distances(matrix[np.ix_(rows, members)])))


def _join_touching(
    matrix: Array, groups: list[Array], spacings: list[float], can_join: list[bool]
) -> list[Array]:
    """Join small clusters that touch: k-means cuts a wide cluster into many."""
    touches = np.triu(np.outer(can_join, can_join), 1)
    for a, b in np.argwhere(touches):
        gap = matrix[np.ix_(groups[a], groups[b])].min()
        touches[a, b] = gap <= TOUCH * min(spacings[a], spacings[b])
    return [
        np.concatenate([groups[g] for g in joined])
        for joined in groups_of(connected_components(touches)[1])
    ]


def without_enclaves(matrix: Array, labels: Array, least_size: float) -> Array:
    """Label NOISE the rows that must reach unusually far for `least_size` others.

    So a far group cannot hide in a large cluster by being close to itself.
    """
    ratios = np.full(len(labels), np.nan)
    for group in groups_of(labels):
        rank = min(int(least_size), len(group) // 2)
        reach = np.partition(matrix[np.ix_(group, group)], rank, axis=1)[:, rank]
        usual = np.median(reach)
        ratios[group] = reach / usual if usual else 1
    margin = ENCLAVE * (np.nanquantile(ratios, 0.75) - 1)
    return np.where(ratios > 1 + (margin or np.inf), NOISE, labels)
