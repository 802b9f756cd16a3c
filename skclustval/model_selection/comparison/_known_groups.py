"""How well a clustering agrees with groups that were known beforehand."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils import Bunch

from skclustval._input import NOISE, check_per_row, count_rows, encode_labels
from skclustval._selection import encode_groups
from skclustval._statistics import Data, Partition
from skclustval._typing import Array, Table
from skclustval.metrics import get_index, merit_of


def read_known(y: Table, X: Table) -> tuple[Array, Array]:
    """Give each row's code, -1 where its group is unknown, and the groups' names."""
    codes, names = encode_groups(check_per_row(y, X, count_rows(X), "y"))
    if not len(names):
        raise ValueError("Every value of y is missing. Leave y out.")
    return codes, names


def describe_known(
    codes: Array, names: Array, labels: Array, data: Data, fitted: Array | None
) -> Bunch:
    """Compare on the rows whose group is known, and add those groups' silhouette.

    `data` has the `fitted` rows, or all.
    """
    is_known = codes != NOISE
    known = compare_with_known(codes[is_known], names, labels[is_known])
    codes = codes if fitted is None else codes[fitted]
    rows = np.flatnonzero(codes != NOISE)
    partition = Partition(data.take(rows), encode_labels(codes[rows])[0])
    known.known_silhouette = merit_of(partition, get_index("silhouette"))
    return known


def compare_with_known(codes: Array, names: Array, labels: Array) -> Bunch:
    """Match clusters to the groups `names[codes]` one to one, and count the errors."""
    clusters = np.unique(labels)
    counts = contingency_matrix(codes, labels)
    real = np.flatnonzero(clusters != NOISE)
    groups, matches = linear_sum_assignment(counts[:, real], maximize=True)
    # An appended column of zeros stands for the cluster that a group lacks.
    columns = np.full(len(names), len(clusters))
    columns[groups] = real[matches]
    columns = np.append(columns, np.setdiff1d(np.arange(len(clusters)), columns))
    confusion = np.pad(counts, ((0, 0), (0, 1)))[:, columns]

    hits, sizes = confusion.diagonal(), confusion.sum(axis=1)
    claimed, others = confusion.sum(axis=0)[: len(names)], len(codes) - sizes
    return Bunch(
        adjusted_rand=adjusted_rand_score(codes, labels),
        adjusted_mutual_info=adjusted_mutual_info_score(codes, labels),
        accuracy=float(hits.sum() / len(codes)),
        groups=names,
        clusters=np.array([*clusters.tolist(), None], dtype=object)[columns],
        confusion_matrix=confusion,
        sensitivity=hits / sizes,
        specificity=1 - (claimed - hits) / np.maximum(others, 1),
        precision=hits / np.maximum(claimed, 1),
        f1=2 * hits / (sizes + claimed),
    )
