"""The statistics of one labelling."""

from collections.abc import Callable, Collection, Iterable
from functools import partial
from typing import Self

import numpy as np

from skclustval._input import NOISE, check_option, encode_labels
from skclustval._statistics import pairs, scatter, sweep
from skclustval._statistics.data import Data
from skclustval._statistics.distances import Points
from skclustval._statistics.lazy import lazy
from skclustval._statistics.means import MAX_SPARSE_MEANS, Means
from skclustval._typing import Array
from skclustval.exceptions import InapplicableIndexError, UndefinedIndexError

NOISE_POLICIES = ("exclude", "nearest", "singletons", "cluster")
#: The most clusters for which tables of every two are made.
MAX_CLUSTERS = 10_000
#: The most rows that are added when weighted noise becomes singletons.
MAX_COPIES = 100_000


class Partition:
    """One labelling of a data set, and its statistics, each computed on first use.

    An index is a function of a partition. Noise and rows without weight are gone by
    the time it sees one, and every cluster has rows.

    Attributes
    ----------
    data : Data
        The rows that are scored, with their ``weights``.
    labels : ndarray of shape (n_rows,)
        Their clusters, numbered from 0.
    k : int
        The number of clusters.
    names : ndarray
        The user's label of each cluster. Clusters made of noise have none.
    rows : ndarray or None
        The positions of the scored rows in the user's data, if some were left out
        or repeated.
    coverage : float
        The share of the user's rows that were not labelled as noise.
    scored_share : float
        The share of them that is scored: below 1 only if noise is excluded.
    previous, next, last : Partition or None
        In a search, the same clusterer's partitions for k - 1, k + 1 and the largest k.

    See Also
    --------
    register_index : Adds an index of your own.

    Examples
    --------
    >>> from skclustval.metrics import evaluate, register_index
    >>> @register_index(direction="max")
    ... def smallest_share(partition):
    ...     return partition.sizes.min() / partition.n
    >>> evaluate([[0], [1], [2], [9], [50]], [0, 0, 0, 1, -1], "smallest_share")
    smallest_share  0.25
    """

    previous: "Partition | None" = None
    next: "Partition | None" = None
    last: "Partition | None" = None

    def __init__(self, data: Data, labels: Array) -> None:
        self.data, self.labels = data, labels.astype(np.intp, copy=False)
        self.k = int(labels.max(initial=-1)) + 1
        self.names = np.arange(self.k)
        self.rows: Array | None = None
        self.coverage = self.scored_share = 1.0

    @classmethod
    def from_labels(cls, data: Data, labels: Array, noise: str = "exclude") -> Self:
        """Encode one label per row, and deal with noise and rows without weight."""
        check_option(noise, "noise", NOISE_POLICIES)
        codes, names = encode_labels(labels)
        rows, coverage = None, 1.0
        if data.is_weighted and not data.weights.all():
            rows = np.flatnonzero(data.weights)
            data, (codes, kept) = data.take(rows), encode_labels(codes[rows])
            names = names[kept]
        if codes.min() == NOISE:
            is_noise = codes == NOISE
            coverage = float(data.weights[~is_noise].sum() / data.n)
            if noise == "exclude":
                clustered = np.flatnonzero(~is_noise)
                rows = clustered if rows is None else rows[clustered]
                data, codes = data.take(clustered), codes[clustered]
            else:
                if noise == "singletons" and (data.weights[is_noise] > 1).any():
                    data, copied = _repeat_noise(data, is_noise)
                    rows, codes = (
                        copied if rows is None else rows[copied],
                        codes[copied],
                    )
                codes[codes == NOISE] = _relabel_noise(data, codes, noise)
        partition = cls(data, codes)
        partition.names, partition.rows, partition.coverage = names, rows, coverage
        partition.scored_share = coverage if noise == "exclude" else 1.0
        return partition

    @property
    def n(self) -> float:
        """The number of rows, counting weights."""
        return self.data.n

    @lazy
    def sizes(self) -> Array:
        """The number of rows in each cluster, counting weights."""
        return np.bincount(self.labels, self.data.weights)

    @lazy
    def means(self) -> Means:
        """The centroids, and the Euclidean distances to and between them."""
        if not self.data.has_features:
            raise InapplicableIndexError(
                f"Centroids need coordinates, which metric={self.data.metric.name!r} "
                "does not give. Pass numeric features, or use an index of distances."
            )
        if self.data.is_sparse and self.k * self.data.n_features > MAX_SPARSE_MEANS:
            raise UndefinedIndexError(
                f"The centroids of sparse rows are dense, and limited to "
                f"{MAX_SPARSE_MEANS:,} cells, but there are {self.k:,} clusters and "
                f"{self.data.n_features:,} features. Use the silhouette, or reduce X "
                "with TruncatedSVD."
            )
        return Means(Points(self.data.X), self.labels, self.data.weights, self.k)

    @lazy
    def within_ss(self) -> float:
        """The sum of squared distances to the own centroid."""
        return float(self.means.sums_of_squares.sum())

    @lazy
    def inertia(self) -> float:
        """`within_ss`, or without coordinates the sum of distances to the medoids."""
        if self.data.has_features:
            return self.within_ss
        return float(sum(self.distance_sums.own[rows].min() for rows in self.members))

    @lazy
    def between_ss(self) -> float:
        """The sum of the centroids' squared distances to the grand mean, by size."""
        return float(self.between_by_feature.sum())

    @lazy
    def radii(self) -> Array:
        """Each cluster's mean distance to its centroid."""
        return self.means.sum_by_cluster(self.to_own_centroid) / self.means.sizes

    @lazy
    def members(self) -> list[Array]:
        """The rows of each cluster."""
        return scatter.rows_by_cluster(self.labels)

    @lazy
    def centroid_gaps(self) -> Array:
        """The k x k distances between the centroids."""
        self._check_table_size()
        return self.means.gaps(slice(None))

    @lazy
    def gap_summary(self) -> scatter.GapSummary:
        """The least, greatest and summed `centroid_gaps` of each cluster, for any k."""
        return scatter.gap_summary(self.means)

    @lazy
    def to_own_centroid(self) -> Array:
        """Each row's distance to the centroid of its cluster."""
        return np.sqrt(self.means.squared_residuals)

    @lazy
    def to_next_centroid(self) -> Array:
        """Each row's distance to the nearest centroid of another cluster."""
        return scatter.to_next_centroid(self.means)

    @lazy
    def to_centroids(self) -> scatter.CentroidDistances:
        """Those two distances, and k x k sums of the distances to all centroids."""
        self._check_table_size()
        total = scatter.totals_to_centroids(self.means)
        return scatter.CentroidDistances(
            self.to_own_centroid, self.to_next_centroid, total
        )

    @lazy
    def within_by_feature(self) -> Array:
        """The sums of squares about the centroids, at [cluster, feature]."""
        return scatter.squares_by_feature(self.means)

    @lazy
    def between_by_feature(self) -> Array:
        """Each feature's part of `between_ss`."""
        return self.means.sizes @ self.means.offsets**2

    @lazy
    def scatter_factors(self) -> list[Array]:
        """For each cluster, the triangular R whose R'R is its scatter matrix."""
        return scatter.scatter_factors(self.means)

    @lazy
    def distances_times_gaps(self) -> float:
        """The sum over ordered pairs of their distance times their centroids' one."""
        if self.k <= sweep.FEW_CLUSTERS:
            return (self.centroid_gaps * self.cluster_distances.total).sum()

        def term(rows: Array, sums: Array) -> float:
            gaps = self.means.gaps(self.labels[rows])
            return self.data.weights[rows] @ np.einsum("ij,ji->i", gaps, sums)

        return sweep.add_over_rows(self.data, self.labels, term)

    @lazy
    def n_pairs(self) -> pairs.PairCounts:
        """The numbers of pairs of rows within and between clusters."""
        return pairs.count_pairs(self.data, self.labels, self.sizes)

    @lazy
    def mean_within(self) -> float:
        """The mean distance of the pairs within clusters."""
        return self.data.weights @ self.distance_sums.own / 2 / self.n_pairs.within

    @lazy
    def mean_between(self) -> float:
        """The mean distance of the pairs between clusters."""
        return self.data.weights @ self.distance_sums.other / 2 / self.n_pairs.between

    @lazy
    def mean_diameters(self) -> Array:
        """Each cluster's mean distance between two of its rows, 0 for a singleton."""
        sums = np.bincount(self.labels, self.data.weights * self.distance_sums.own) / 2
        return sums / np.where(sums > 0, self.n_pairs.by_cluster, 1)

    @lazy
    def pair_ranks(self) -> pairs.PairRanks:
        """How the distances within clusters rank among all. Memory is quadratic."""
        return pairs.rank_pairs(self.data, [self.labels])[0]

    @lazy
    def distance_sums(self) -> sweep.DistanceSums:
        """Each row's distances to its own and to the other clusters."""
        return sweep.distance_sums(self.data, [self.labels])[0]

    @lazy
    def row_extremes(self) -> sweep.RowExtremes:
        """Each row's distances to the nearest foreign row and the farthest fellow."""
        compute_together([self], {"row_extremes"})
        return vars(self)["row_extremes"]

    @lazy
    def cluster_distances(self) -> sweep.ClusterDistances:
        """The sums and extremes of the distances between each two clusters."""
        self._check_table_size()
        compute_together([self], {"cluster_distances"})
        return vars(self)["cluster_distances"]

    def _check_table_size(self) -> None:
        if self.k > MAX_CLUSTERS:
            raise UndefinedIndexError(
                f"This index needs a table of every two clusters, which is limited to "
                f"{MAX_CLUSTERS:,}, and there are {self.k:,}. The built-in indices "
                "need none with their default options."
            )


def _repeat_noise(data: Data, is_noise: Array) -> tuple[Data, Array]:
    """Write out the rows that a noise row's weight stands for: each is a singleton."""
    counts = np.where(is_noise, np.ceil(data.weights), 1)
    if counts.sum() - data.n_rows > MAX_COPIES:
        raise ValueError(
            f"noise='singletons' makes a cluster of each row that the weights stand "
            f"for, and takes at most {MAX_COPIES:,} more. Use another noise policy."
        )
    copied = np.repeat(np.arange(data.n_rows), counts.astype(np.intp))
    repeated = data.take(copied)
    repeated.weights = repeated.raw_weights = (data.weights / counts)[copied]
    return repeated, copied


def _relabel_noise(data: Data, codes: Array, noise: str) -> Array | int:
    unassigned = np.flatnonzero(codes == NOISE)
    clustered = np.flatnonzero(codes != NOISE)
    if noise == "singletons":
        return codes.max() + 1 + np.arange(len(unassigned))
    if noise == "cluster" or not len(clustered):
        return codes.max() + 1
    return codes[data.nearest(data, rows=unassigned, columns=clustered)]


def compute_together(partitions: Iterable[Partition], needs: Collection[str]) -> None:
    """Compute the pairwise statistics that `needs` names, in one sweep per data set."""
    by_data: dict[Data, list[Partition]] = {}
    for partition in partitions:
        if partition.k:
            by_data.setdefault(partition.data, []).append(partition)
    for name, compute in _SHARED.items():
        for data, group in by_data.items() if name in needs else ():
            if pending := [p for p in group if name not in vars(p)]:
                for key, values in compute(data, [p.labels for p in pending]).items():
                    for partition, value in zip(pending, values, strict=True):
                        if value is not None:
                            vars(partition).setdefault(key, value)


def _sums_and_extremes(
    data: Data, labellings: list[Array], *, all_tables: bool = False
) -> dict[str, list]:
    most = MAX_CLUSTERS if all_tables else min(sweep.FEW_CLUSTERS, MAX_CLUSTERS)
    names = "distance_sums", "row_extremes", "cluster_distances"
    return dict(zip(names, sweep.extremes(data, labellings, most), strict=True))


#: Each of the first two gives those after it for free, but for the ranks.
_SHARED: dict[str, Callable[[Data, list[Array]], dict[str, list]]] = {
    "cluster_distances": partial(_sums_and_extremes, all_tables=True),
    "row_extremes": _sums_and_extremes,
    "distance_sums": lambda *given: {"distance_sums": sweep.distance_sums(*given)},
    "pair_ranks": lambda *given: {"pair_ranks": pairs.rank_pairs(*given)},
}
