"""Cluster the rows so that outliers cannot hide in clusters of their own."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.utils import _safe_indexing

from skclustval._input import NOISE, count_rows, encode_labels
from skclustval._statistics import Data
from skclustval._typing import Array, Estimator, MetricLike, Table
from skclustval.cluster._path import fit_labels
from skclustval.model_selection._composition import locate, metric_of, transform_through
from skclustval.outliers._members import vouched_labels, without_enclaves
from skclustval.outliers._profile import FAR, Profile, distances_among

#: Profiles are learned from this many rows, or from so many for each cluster.
SAMPLE_ROWS, ROWS_PER_CLUSTER, MAX_SAMPLE_ROWS = 2500, 50, 10_000
#: By default a cluster is small below this share of the rows, unless most are.
SMALL_SHARE = 0.05
MAX_FITS = 3


class ClusteredSpace:
    """A clusterer fitted on some `rows`, and the profile of its large clusters.

    Far rows that won a cluster have cost the others one, so it is fitted again
    without them.
    """

    def __init__(
        self,
        make_estimator: Callable[[Table], Estimator],
        X: Table,
        rows: Array,
        metric: MetricLike,
        min_cluster_size: Any,
        rng: np.random.Generator,
    ) -> None:
        shuffled, n_rows = rng.permutation(rows), count_rows(X)
        for _ in range(MAX_FITS):
            kept = X if len(rows) == n_rows else _take(X, rows, metric)
            self.estimator, labels = make_estimator(kept), np.full(n_rows, NOISE)
            labels[rows] = encode_labels(fit_labels(self.estimator, kept))[0]
            self.transformers, clusterer, _ = locate(self.estimator)
            Z = transform_through(self.transformers, X)
            data = Data.read(Z, *metric_of(clusterer, metric))
            size = max(ROWS_PER_CLUSTER * (labels.max() + 1), SAMPLE_ROWS)
            self.sample = np.sort(shuffled[: min(size, MAX_SAMPLE_ROWS)])
            is_dropped = self._learn(data, labels[self.sample], min_cluster_size)
            self.verdict = self.profile.judge(data)
            is_far = self.verdict.excess > FAR
            if not (is_dropped & is_far[self.sample]).any():
                break
            rows = rows[~is_far[rows]]
        self.profile.find_micro_clusters(data, self.verdict, rng)
        self.is_collective = self.profile.is_collective(data, self.verdict)

    def _learn(self, data: Data, labels: Array, min_cluster_size: Any) -> Array:
        """Profile the sample, and tell which of its rows had a cluster that is none."""
        clustered = labels[labels != NOISE]
        if len(set(clustered)) == len(clustered):
            raise ValueError(
                f"{type(self.estimator).__name__} found no cluster of two rows among "
                f"{data.n_rows} sample(s), so no row is ordinary. Give it more rows, "
                "or parameters that make larger clusters."
            )
        if min_cluster_size == "auto":
            typical = np.median(np.bincount(clustered)[clustered])
            least = min(SMALL_SHARE * len(labels), typical / 2)
        else:
            whole = 1 if min_cluster_size < 1 else data.n_rows
            least = min_cluster_size / whole * len(labels)
        matrix = distances_among(data, self.sample)
        vouched = vouched_labels(matrix, labels, least)
        members = without_enclaves(matrix, vouched, least)
        self.profile = Profile(data, self.sample, matrix, members)
        return (vouched == NOISE) & (labels != NOISE)

    def read(self, X: Table) -> Data:
        """Bring rows into the space that was clustered."""
        return self.profile.landmarks.read_new(transform_through(self.transformers, X))


def _take(X: Table, rows: Array, metric: MetricLike) -> Table:
    if metric == "precomputed":
        return np.asarray(X)[np.ix_(rows, rows)]
    return _safe_indexing(X, rows.tolist())
