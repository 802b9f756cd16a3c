"""Indices of the sums and extremes of the distances within and between clusters."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from skclustval._input import check_option
from skclustval._statistics import Partition, sum_of_first, sum_of_squared_distances
from skclustval._typing import Array, MetricLike, Table
from skclustval.exceptions import UndefinedIndexError
from skclustval.metrics._curve import Curve
from skclustval.metrics._functions import compute_score, documented
from skclustval.metrics._registry import Cost, register_index
from skclustval.metrics._rules import knee

#: A variance below this share of the mean square is rounding.
NO_VARIANCE = 1e-13

pairwise_index = partial(
    register_index,
    needs={"distance_sums"},
    bounds=(0, np.inf),
    cost=Cost.PAIRS,
    shapes="compact",
)


def _off_diagonal(matrix: Array) -> Array:
    """List the entries of a k x k matrix that concern two different clusters."""
    return matrix[~np.eye(len(matrix), dtype=bool)]


#: Each gives distances between clusters, among which is the least.
_SEPARATIONS: dict[int, Callable[[Partition], Array]] = {
    1: lambda p: p.row_extremes.to_other,
    2: lambda p: _off_diagonal(p.cluster_distances.greatest),
    3: lambda p: _off_diagonal(p.cluster_distances.total / np.outer(p.sizes, p.sizes)),
    4: lambda p: p.gap_summary.least,
    5: lambda p: _off_diagonal(
        (p.to_centroids.total + p.to_centroids.total.T) / np.add.outer(p.sizes, p.sizes)
    ),
    6: lambda p: _off_diagonal(
        np.maximum(p.cluster_distances.farthest, p.cluster_distances.farthest.T)
    ),
}
_DIAMETERS: dict[int, Callable[[Partition], Array]] = {
    1: lambda p: p.row_extremes.to_own,
    2: lambda p: p.mean_diameters,
    3: lambda p: 2 * p.radii,
}


@pairwise_index(
    needs={"row_extremes"},
    family="separation",
    shapes="compact, without outliers",
    formula="least separation / greatest diameter",
    reference="Dunn 1974; Bezdek and Pal 1998",
)
def dunn(p: Partition, *, separation: int = 1, diameter: int = 1) -> float:
    check_option(separation, "separation", _SEPARATIONS)
    check_option(diameter, "diameter", _DIAMETERS)
    return _SEPARATIONS[separation](p).min() / _DIAMETERS[diameter](p).max()


@documented(example="0.05462")
def dunn_score(
    X: Table,
    labels: Table,
    *,
    separation: int = 1,
    diameter: int = 1,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute the least distance between clusters over the largest diameter.

    The options give the 18 variants of Bezdek and Pal. Those that use centroids measure
    that part in Euclidean distance.

    Parameters
    ----------
    separation : {1, 2, 3, 4, 5, 6}, default=1
        The distance between two clusters: 1 the least, 2 the greatest and 3 the mean
        distance between their rows, 4 that between their centroids, 5 the mean distance
        from the rows of both to the other's centroid, and 6 the Hausdorff distance.
    diameter : {1, 2, 3}, default=1
        The size of a cluster: 1 the greatest and 2 the mean distance between its rows,
        and 3 twice their mean distance to its centroid.
    """
    return compute_score("dunn", **locals())


@pairwise_index(
    needs={"row_extremes"},
    family="separation",
    unit_power=1,
    shapes="any, if separated",
    drifts=True,
    formula="mean of the least n // 10 distances from a row to another cluster",
    reference="Hennig 2019",
)
def sindex(p: Partition) -> float:
    if not (count := round(p.n) // 10):
        raise UndefinedIndexError("sindex needs at least 10 rows.")
    gaps = p.row_extremes.to_other
    order = np.argsort(gaps)
    return sum_of_first(gaps[order], p.data.weights[order], count) / count


@documented(example="0.4651")
def sindex_score(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute the typical gap between clusters where they come closest.

    This is the separation index of R's fpc.
    """
    return compute_score("sindex", **locals())


@pairwise_index(
    direction="min",
    drifts=True,
    family="distance ratio",
    formula="m_w / m_b",
    reference="McClain and Rao 1975",
)
def mcclain_rao(p: Partition) -> float:
    return p.mean_within / p.mean_between


@documented(example="0.501")
def mcclain_rao_score(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute the mean distance within clusters over that between them.

    It tends to fall as k grows.
    """
    return compute_score("mcclain_rao", **locals())


@pairwise_index(
    direction="min",
    drifts=True,
    family="distance ratio",
    formula="mean over rows of the mean distance within its cluster / m_b",
    reference="Hennig 2019",
)
def wb_ratio(p: Partition) -> float:
    sizes = p.sizes * (p.n_pairs.by_cluster > 0)
    return sizes @ p.mean_diameters / sizes.sum() / p.mean_between


@documented(example="0.4945")
def wb_ratio_score(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute the mean distance within clusters over that between, row by row.

    This is the within-between ratio of R's fpc, which tends to fall as k grows. It
    weighs clusters by their rows, and McClain and Rao's index by their pairs of rows.
    Singletons are left out.
    """
    return compute_score("wb_ratio", **locals())


def _deviation(mean_square: float, mean: float) -> float:
    variance = mean_square - mean**2
    return np.sqrt(variance) if variance > NO_VARIANCE * mean_square else np.nan


def _distance_moments(p: Partition) -> tuple[float, float]:
    """Give the mean and the standard deviation of all distances."""
    sums, n_pairs = p.distance_sums, p.n_pairs.total
    mean = p.data.weights @ (sums.own + sums.other) / 2 / n_pairs
    return mean, _deviation(sum_of_squared_distances(p.data) / n_pairs, mean)


@pairwise_index(
    bounds=(-1, 1),
    family="correlation",
    formula="correlation over pairs of d(x, y) with being in different clusters",
    reference="Milligan 1980",
)
def point_biserial(p: Partition) -> float:
    pairs = p.n_pairs
    balance = np.sqrt(pairs.within * pairs.between) / pairs.total
    return (p.mean_between - p.mean_within) * balance / _distance_moments(p)[1]


@documented(example="0.5587")
def point_biserial_score(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute how well distance predicts that two rows are in different clusters."""
    return compute_score("point_biserial", **locals())


def _knee_from_zero(values: Array, curve: Curve) -> Array:
    """Choose the point farthest above the line from 0 at k = 1 to the curve's end."""
    return knee(np.where(curve.k == 1, 0, -values), curve)


@pairwise_index(
    direction=None,
    needs={"features", "distance_sums", "row_extremes"},
    rule=_knee_from_zero,
    reach=(1, 0),
    bounds=(-1, 1),
    family="correlation",
    shapes="round",
    formula="correlation over pairs of d(x, y) with d(c_x, c_y)",
    reference="Hubert and Arabie 1985",
)
def hubert_gamma_normalised(p: Partition) -> float:
    gaps, ordered_pairs = p.gap_summary, 2 * p.n_pairs.total
    gap_mean = p.sizes @ gaps.total_by_size / ordered_pairs
    gap_square = p.sizes @ gaps.squares_by_size / ordered_pairs
    product = p.distances_times_gaps / ordered_pairs
    mean, deviation = _distance_moments(p)
    return (product - mean * gap_mean) / deviation / _deviation(gap_square, gap_mean)


@documented(example="0.5999")
def hubert_gamma_normalised_score(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute how well the distances between centroids predict those between rows."""
    return compute_score("hubert_gamma_normalised", **locals())


def _most_even(values: Array, curve: Curve) -> Array:
    """Choose the most even sizes, relative to ln k."""
    return values / np.log(curve.k)


@register_index(
    direction=None,
    rule=_most_even,
    min_clusters=1,
    judges_one=False,
    bounds=(0, np.inf),
    cost=Cost.ROWS,
    shapes="any (only sizes count)",
    formula="-Σ (n_j / n) ln(n_j / n)",
    reference="Hennig 2019",
)
def entropy(p: Partition) -> float:
    return p.sizes @ np.log(p.n / p.sizes) / p.n


@documented(example="1.09")
def entropy_score(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute how even the clusters' sizes are.

    This is their entropy, which is at most ``ln k``.
    """
    return compute_score("entropy", **locals())
