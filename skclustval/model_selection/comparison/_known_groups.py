"""How well a clustering agrees with groups that were known beforehand."""

from numbers import Real

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics import adjusted_mutual_info_score, adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.utils import Bunch

from skclustval._input import NOISE, encode_labels
from skclustval._selection import encode_groups
from skclustval._statistics import Data, Partition
from skclustval._typing import Array
from skclustval.metrics import get_index, merit_of

#: So many distinct numbers can always be groups.
FEW_GROUPS = 10


def read_known(y: Array) -> tuple[Array, Array]:
    """Give each row's code, -1 where its group is unknown, and the groups' names."""
    codes, names = encode_groups(y)
    if not len(names):
        raise ValueError("Every value of y is missing. Leave y out.")
    if _looks_continuous(names, n_rows := int((codes != NOISE).sum())):
        raise ValueError(
            f"y looks continuous: it has {len(names)} distinct numbers in {n_rows} "
            "rows. It must name known groups. Cut it into a few classes, for instance "
            "with pandas.qcut, or pass the values as strings if each is a group."
        )
    return codes, names


def _looks_continuous(names: Array, n_rows: int) -> bool:
    """Allow whole numbers two rows a group. Fractions must be a few set levels."""
    if not all(isinstance(name, Real) for name in names):
        return False
    are_whole = all(float(name).is_integer() for name in names)
    return len(names) > max(FEW_GROUPS, n_rows / 2 if are_whole else 2 * n_rows**0.5)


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
