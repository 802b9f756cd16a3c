"""Cluster the rows so that outliers cannot hide in clusters of their own."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.frozen import FrozenEstimator

from skclustval._input import NOISE, count_rows, encode_labels, shielded, take_rows
from skclustval._pipelines import (
    flatten,
    metric_of,
    transform_through,
)
from skclustval._selection import Fitted
from skclustval._statistics import Data
from skclustval._typing import Array, Estimator, MetricLike, Table
from skclustval.cluster import fit_labels
from skclustval.outliers._members import (
    FAR,
    LEAST_ROWS,
    MAX_OUTLYING_SHARE,
    absorb_tiny,
    join_touching,
    without_enclaves,
    without_strays,
)
from skclustval.outliers._profile import SAMPLE_ROWS, Profile, distances_among

#: The sample grows to so many rows for each cluster, as far as memory allows.
ROWS_PER_CLUSTER, MAX_SAMPLE_ROWS = 50, 10_000
#: By default a group is small if it has less than this share and this many rows.
SMALL_SHARE, SMALL_ROWS = 0.05, 75
MAX_FITS = 3


class ClusteredSpace:
    """A clusterer fitted on some `rows`, and the profile of its large clusters.

    Far rows that won a cluster have cost the others one, so it is fitted again
    without them. One that cuts the data `in_pieces` has clusters to spare, and the
    joined pieces are reported as the clusters.
    """

    def __init__(
        self,
        make_estimator: Callable[[Table], Estimator],
        X: Table,
        rows: Array,
        metric: MetricLike,
        min_cluster_size: Any,
        rng: np.random.Generator,
        *,
        in_pieces: bool,
    ) -> None:
        self.min_cluster_size, self.in_pieces = min_cluster_size, in_pieces
        shuffled, n_rows = rng.permutation(rows), count_rows(X)
        for _ in range(MAX_FITS):
            kept = X if len(rows) == n_rows else _take(X, rows, metric)
            self.estimator, labels = make_estimator(kept), np.full(n_rows, NOISE)
            is_frozen = isinstance(flatten(self.estimator)[-1][1], FrozenEstimator)
            label = _frozen_labels if is_frozen else fit_labels
            labels[rows] = encode_labels(label(self.estimator, kept))[0]
            self.transformers, clusterer, *_ = Fitted.of(self.estimator)
            Z = transform_through(self.transformers, X)
            data = Data.read(Z, *metric_of(clusterer, metric))
            size = max(ROWS_PER_CLUSTER * (labels.max() + 1), SAMPLE_ROWS)
            self.sample = np.sort(shuffled[: min(size, MAX_SAMPLE_ROWS)])
            is_dropped = self._learn(data, labels[self.sample])
            self.verdict = self.profile.judge(data)
            is_far = self.verdict.excess > FAR
            if is_frozen or in_pieces or not (is_dropped & is_far[self.sample]).any():
                break
            rows = rows[~is_far[rows]]
        self.profile.find_micro_clusters(data, self.verdict, rng)

    def _learn(self, data: Data, labels: Array) -> Array:
        """Profile the sample, and tell which of its rows had a cluster that is none."""
        clustered = labels[labels != NOISE]
        if len(set(clustered)) == len(clustered):
            raise ValueError(
                f"{type(self.estimator).__name__} found no cluster of two rows among "
                f"{data.n_rows} sample(s), so no row is ordinary. Give it more rows, "
                "or parameters that make larger clusters."
            )
        matrix = distances_among(data, self.sample)
        regions = join_touching(matrix, labels)
        least = self._least_size(regions, data.n_rows)
        vouched = without_strays(matrix, regions, least)
        members = without_enclaves(matrix, vouched, least)
        clusters = regions if self.in_pieces else absorb_tiny(matrix, labels, members)
        self.profile = Profile(data, self.sample, matrix, members, clusters)
        return (vouched == NOISE) & (labels != NOISE)

    def _least_size(self, regions: Array, n_rows: int) -> float:
        """Give the rows of the sample that make a group a cluster."""
        size, sampled = self.min_cluster_size, len(regions)
        if size != "auto":
            return size * sampled / (1 if size < 1 else n_rows)
        clustered = regions[regions != NOISE]
        # A size that more rows share than can be outliers is an ordinary size.
        ordinary = np.quantile(np.bincount(clustered)[clustered], MAX_OUTLYING_SHARE)
        # In the sample of large data, a count of a few rows is mostly chance.
        many = max(SMALL_ROWS * sampled / n_rows, 2 * LEAST_ROWS)
        return min(SMALL_SHARE * sampled, many, ordinary / 2)

    def read(self, X: Table) -> Data:
        """Bring rows into the space that was clustered."""
        return self.profile.landmarks.read_new(transform_through(self.transformers, X))


def _take(X: Table, rows: Array, metric: MetricLike) -> Table:
    if metric == "precomputed":
        return np.asarray(X)[np.ix_(rows, rows)]
    return take_rows(X, rows)


def _frozen_labels(estimator: Estimator, X: Table) -> Array:
    """Label X by a clusterer that is fitted already, perhaps on other rows."""
    estimator.fit(shielded(X, estimator), None)  # the steps before it may not be frozen
    transformers, clusterer, *_ = Fitted.of(estimator)
    if hasattr(clusterer, "predict"):
        return clusterer.predict(transform_through(transformers, X))
    if len(clusterer.labels_) != count_rows(X):
        raise ValueError(
            f"The frozen {type(clusterer).__name__} has no predict, and its labels are "
            f"those of {len(clusterer.labels_)} other rows. Fit the detector on the "
            "rows that it was fitted on, or do not freeze it."
        )
    return clusterer.labels_
