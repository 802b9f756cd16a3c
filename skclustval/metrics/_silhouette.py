"""The silhouette: per sample, per cluster, overall and estimated."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np

from skclustval._input import check_integer, check_option, draw_seed
from skclustval._parallel import limit_threads
from skclustval._statistics import DistanceSums, Partition
from skclustval._typing import Array, MetricLike, RandomStateLike, Table
from skclustval.metrics._evaluate import read_partition
from skclustval.metrics._registry import Cost, get_index, register_index
from skclustval.metrics._sampling import RowSample

_ALL = slice(None)


def silhouette_widths(
    p: Partition, rows: Array | slice = _ALL, sums: DistanceSums | None = None
) -> Array:
    """Give (b - a) / max(a, b) for each row, and 0 for a singleton."""
    sums = sums or p.distance_sums
    # A row of weight w is w rows, one of which is itself.
    others = p.sizes[p.labels[rows]] - np.minimum(p.data.weights[rows], 1)
    with np.errstate(divide="ignore", invalid="ignore"):
        within = sums.own / others
        widths = (sums.nearest - within) / np.maximum(sums.nearest, within)
    widths[(others <= 0) | np.isnan(widths)] = 0
    return widths


def _terms(
    p: Partition, rows: Array | slice, sums: DistanceSums, *, average: str = "samples"
) -> Array:
    check_option(average, "average", ["samples", "clusters"])
    total = p.n if average == "samples" else p.k * p.sizes[p.labels[rows]]
    return silhouette_widths(p, rows, sums) * p.data.weights[rows] / total


@register_index(
    direction="max",
    needs={"distance_sums"},
    bounds=(-1, 1),
    row_terms=_terms,
    family="silhouette",
    cost=Cost.PAIRS,
    shapes="compact",
    formula="mean (b - a) / max(a, b); a, b = mean distance to own, nearest cluster",
    reference="Rousseeuw 1987",
)
def silhouette(p: Partition, *, average: str = "samples") -> float:
    if average == "samples":  # dividing last keeps a perfect score at exactly 1
        return (silhouette_widths(p) * p.data.weights).sum() / p.n
    return _terms(p, _ALL, p.distance_sums, average=average).sum()


def silhouette_score(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_size: int | None = None,
    random_state: RandomStateLike = None,
    average: str = "samples",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute how much closer the rows are to their own cluster than to the next.

    The mean silhouette runs from -1 (worst) to 1 (best).

    A row's silhouette is ``(b - a) / max(a, b)``, where `a` is its mean distance to the
    rest of its cluster and `b` its least mean distance to another (Rousseeuw 1987).

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows, or their distances if ``metric="precomputed"``.
    labels : array-like of shape (n_samples,)
        Each row's cluster. -1 is noise.
    metric : str or callable, default="euclidean"
        Any metric of :func:`sklearn.metrics.pairwise_distances`, or "gower".
    sample_size : int, default=None
        If given, return the value of :func:`silhouette_estimate` on that many rows.
    random_state : int, RandomState instance or None, default=None
        Seeds that sample.
    average : {"samples", "clusters"}, default="samples"
        The mean over the rows, or the mean of the clusters' means.
    sample_weight : array-like of shape (n_samples,), default=None
        How often each row counts.
    noise : {"exclude", "nearest", "singletons", "cluster"}, default="exclude"
        What becomes of rows labelled -1. See :func:`evaluate`.
    **metric_params
        Options of the metric.

    Returns
    -------
    float
        The mean silhouette.

    Examples
    --------
    >>> from skclustval.metrics import silhouette_score
    >>> round(silhouette_score([[0], [1], [10], [11]], [0, 0, 1, 1]), 3)
    0.9
    """
    with _read(X, labels, metric, metric_params, sample_weight, noise) as partition:
        if sample_size is not None:
            return _estimate(partition, sample_size, random_state, average).value
        return get_index("silhouette", average=average)(partition)


def silhouette_samples(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> Array:
    """Compute each row's silhouette.

    Parameters
    ----------
    X, labels, metric, sample_weight, noise, **metric_params
        As in :func:`silhouette_score`.

    Returns
    -------
    ndarray of shape (n_samples,)
        0 for a singleton, and NaN for excluded noise and for rows without weight.

    See Also
    --------
    silhouette_score : The mean silhouette of all rows.
    silhouette_clusters : The mean silhouette of each cluster.
    skclustval.plot.SilhouetteDisplay : Draws how well each row fits its cluster.

    References
    ----------
    Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and validation
    of cluster analysis. Journal of Computational and Applied Mathematics 20, 53-65.

    Examples
    --------
    >>> from skclustval.metrics import silhouette_samples
    >>> silhouette_samples([[0], [1], [10], [50]], [0, 0, 1, -1]).round(2).tolist()
    [0.9, 0.89, 0.0, nan]
    """
    with _read(X, labels, metric, metric_params, sample_weight, noise) as partition:
        if partition.rows is None:
            return silhouette_widths(partition)
        widths = np.full(len(labels), np.nan)
        widths[partition.rows] = silhouette_widths(partition)
        return widths


def silhouette_clusters(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> dict[Any, float]:
    """Compute each cluster's mean silhouette.

    Parameters
    ----------
    X, labels, metric, sample_weight, noise, **metric_params
        As in :func:`silhouette_score`.

    Returns
    -------
    dict
        The mean by label. Noise that is scored as clusters of its own is under -1.

    See Also
    --------
    silhouette_score : The mean silhouette of all rows.
    silhouette_samples : The silhouette of each row.

    References
    ----------
    Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and validation
    of cluster analysis. Journal of Computational and Applied Mathematics 20, 53-65.

    Examples
    --------
    >>> from skclustval.metrics import silhouette_clusters
    >>> silhouette_clusters([[0], [0], [4], [8]], ["a", "a", "b", "b"])
    {'a': 1.0, 'b': 0.25}
    """
    with _read(X, labels, metric, metric_params, sample_weight, noise) as p:
        groups, weights = np.minimum(p.labels, len(p.names)), p.data.weights
        means = np.bincount(groups, silhouette_widths(p) * weights) / np.bincount(
            groups, weights
        )
        return dict(zip([*p.names.tolist(), -1], means.tolist(), strict=False))


class Estimate(NamedTuple):
    """An unbiased estimate, and how many rows it took."""

    value: float
    standard_error: float
    n_rows: int


def silhouette_estimate(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_size: int = 2000,
    random_state: RandomStateLike = None,
    average: str = "samples",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> Estimate:
    """Estimate the mean silhouette without bias, in time linear in the rows.

    Rows are sampled from each cluster in proportion to its size, at least 8 from each,
    and measured against all rows. More than 250 clusters are first pooled by size into
    that many groups.

    Parameters
    ----------
    X, labels, metric
        As in :func:`silhouette_score`.
    sample_size : int, default=2000
        About how many rows to sample.
    random_state, average, sample_weight, noise, **metric_params
        As in :func:`silhouette_score`.

    Returns
    -------
    Estimate
        A named tuple of ``value``, ``standard_error`` and ``n_rows``. A 95% interval
        is the value plus or minus 1.96 standard errors.

    See Also
    --------
    silhouette_score : The mean silhouette of all rows.

    References
    ----------
    Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and validation
    of cluster analysis. Journal of Computational and Applied Mathematics 20, 53-65.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustval.metrics import silhouette_estimate, silhouette_score
    >>> X, y = make_blobs(5000, random_state=0)
    >>> estimate = silhouette_estimate(X, y, sample_size=500, random_state=0)
    >>> abs(estimate.value - silhouette_score(X, y)) < 3 * estimate.standard_error
    True
    """
    with _read(X, labels, metric, metric_params, sample_weight, noise) as partition:
        return _estimate(partition, sample_size, random_state, average)


@contextmanager
def _read(
    X: Table,
    labels: Table,
    metric: MetricLike,
    params: dict,
    weights: Table,
    noise: str,
) -> Iterator[Partition]:
    """Check the input, and hold the block to the ``n_jobs`` among `params`."""
    with limit_threads(params.get("n_jobs")):
        partition = read_partition(
            X,
            labels,
            metric=metric,
            metric_params=params,
            sample_weight=weights,
            noise=noise,
        )
        get_index("silhouette").check_clusters(partition)
        yield partition


def _estimate(
    partition: Partition, sample_size: int, random_state: RandomStateLike, average: str
) -> Estimate:
    index = get_index("silhouette", average=average)
    sample = RowSample(index, [partition], draw_seed(random_state))
    sample.grow(check_integer(sample_size, "sample_size", 1))
    return Estimate(*sample.total(sample.terms[0]), len(sample.rows))
