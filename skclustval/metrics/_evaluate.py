"""From users' input to index values."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from skclustval._input import check_per_row
from skclustval._statistics import Partition
from skclustval._typing import MetricLike, Table
from skclustval.exceptions import UndefinedIndexError
from skclustval.metrics._functions import read_data
from skclustval.metrics._registry import REGISTRY, RowLimit, compute_shared, get_indices

#: Indices whose time is quadratic run beyond this only if they are asked for.
DEFAULT_LIMIT = RowLimit(
    200_000, "its time is quadratic in them. Name it in `indices` to compute it anyway."
)


def read_partition(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    metric_params: dict[str, Any] | None = None,
    sample_weight: Table = None,
    noise: str = "exclude",
) -> Partition:
    """Check what users pass to an index function."""
    data = read_data(X, labels, metric, metric_params, sample_weight, noise)
    return Partition.from_labels(
        data, check_per_row(labels, X, data.n_rows, "labels"), noise
    )


class Scores(dict[str, float]):
    """Index values by name. `abstained` says why any of them is NaN."""

    def __init__(
        self, values: Any = (), abstained: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(values)
        self.abstained = dict(abstained or {})

    def __repr__(self) -> str:
        width = max(map(len, self), default=0)
        return "\n".join(
            f"{name:<{width}}  {value:<12.6g}{self.abstained.get(name, '')}".rstrip()
            for name, value in self.items()
        )


def evaluate(
    X: Table,
    labels: Table,
    indices: Any = None,
    *,
    metric: MetricLike = "euclidean",
    metric_params: dict[str, Any] | None = None,
    sample_weight: Table = None,
    noise: str = "exclude",
) -> Scores:
    """Compute many indices of one clustering from shared statistics.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows, or their distances if ``metric="precomputed"``.
    labels : array-like of shape (n_samples,)
        Each row's cluster. -1 is noise.
    indices : list, default=None
        Names, pairs of name and options, or functions of ``(X, labels)``. By default,
        every index of a single partition, but above 200,000 rows only those whose time
        is linear in the rows.
    metric : str or callable, default="euclidean"
        The metric of the indices of distances. Those of centroids are Euclidean.
    metric_params : dict, default=None
        Options of the metric.
    sample_weight : array-like of shape (n_samples,), default=None
        How often each row counts.
    noise : {"exclude", "nearest", "singletons", "cluster"}, default="exclude"
        Whether rows labelled -1 are left out, join their nearest clustered row, each
        form a cluster, or form one together.

    Returns
    -------
    dict
        The published value of each index. One that is undefined is NaN, and the
        dict's ``abstained`` attribute maps its name to the reason.

    See Also
    --------
    list_indices : Names all indices.
    skclustval.compare_clusterings : Ranks labellings that you already have.
    skclustval.ClusterIndexSearch : Chooses k and other parameters by validity indices.

    Examples
    --------
    >>> from skclustval.metrics import evaluate
    >>> evaluate([[0], [1], [10], [11]], [0, 0, 1, 1], ["silhouette", "davies_bouldin"])
    silhouette      0.899749
    davies_bouldin  0.1
    """
    if indices is None:
        entries = [
            i.up_to(DEFAULT_LIMIT)
            for _, i in sorted(REGISTRY.items())
            if i.stands_alone
        ]
    else:
        entries = get_indices(indices)
    partition = read_partition(
        X,
        labels,
        metric=metric,
        metric_params=metric_params,
        sample_weight=sample_weight,
        noise=noise,
    )
    compute_shared(entries, [partition])
    scores, names = Scores(), [index.name for index in entries]
    for index in entries:
        key = index.name if names.count(index.name) == 1 else index.label
        try:
            scores[key] = index(partition)
        except UndefinedIndexError as error:
            scores[key], scores.abstained[key] = np.nan, str(error)
    return scores
