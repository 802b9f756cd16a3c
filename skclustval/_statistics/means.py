"""Cluster means, precise at any offset, and the distances to them."""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from skclustval import _kernels
from skclustval._parallel import row_chunks, thread_map
from skclustval._statistics.distances import Points, csr_parts
from skclustval._statistics.lazy import lazy
from skclustval._typing import Array

_ALL_CLUSTERS = np.empty(0, np.intp)
#: From this many means on, it pays to turn rows so that vectors run across them.
MANY_MEANS = 16
#: The means of sparse rows are dense, and may have this many cells in all.
MAX_SPARSE_MEANS = 100_000_000


class Means:
    """The weighted means of k clusters, each the unevaluated sum ``high + low``.

    Take a difference from a mean as ``(x - high) - low``.
    """

    def __init__(self, points: Points, labels: Array, weights: Array, k: int) -> None:
        self.points, self.labels, self.weights = points, labels, weights
        self.sizes, members = np.zeros(k), np.zeros(k, np.intp)
        _kernels.centroids.census(labels, weights, self.sizes, members)
        # Summing differences from a member keeps the digits that an offset would take.
        if sparse.issparse(points.values):
            anchors, offsets = self._sparse_offsets(members)
        else:
            anchors, offsets = self._dense_offsets(members)
        offsets /= self.sizes[:, None]
        self.high = anchors + offsets
        self.low = (anchors - self.high) + offsets

    def _dense_offsets(self, members: Array) -> tuple[Array, Array]:
        X, scale = self.points
        anchors = X[members] * (scale[members, None] if len(scale) else np.ones(1))

        def add_up(chunk: tuple[int, int]) -> Array:
            rows, out = slice(*chunk), np.zeros(anchors.shape)
            _kernels.centroids.dense_offsets(
                X[rows],
                scale[rows],
                self.labels[rows],
                self.weights[rows],
                anchors,
                out,
            )
            return out

        most = min(len(X) // (16 * len(members)), 64)
        return anchors, np.sum(
            thread_map(add_up, row_chunks(len(X), X.shape[1], most)), axis=0
        )

    def _sparse_offsets(self, members: Array) -> tuple[Array, Array]:
        X = self.points.values
        anchors = X[members].toarray()
        stored, offsets = np.zeros(anchors.shape), np.zeros(anchors.shape)
        _kernels.centroids.sparse_offsets(
            csr_parts(X), self.labels, self.weights, anchors, stored, offsets
        )
        return anchors, offsets - anchors * (self.sizes[:, None] - stored)

    @lazy
    def squared_residuals(self) -> Array:
        """Each row's squared distance to its own mean."""
        X = self.points.values
        return np.concatenate(
            thread_map(
                lambda chunk: self._measure(slice(*chunk), self.labels[slice(*chunk)])[
                    0
                ],
                row_chunks(X.shape[0], X.size / X.shape[0]),
            )
        )

    @lazy
    def sums_of_squares(self) -> Array:
        """Each cluster's sum of squared distances to its mean."""
        return self.sum_by_cluster(self.squared_residuals)

    def gaps(self, clusters: Array | slice) -> Array:
        """Give the distances from some means to every mean."""
        squares = self.squared_gaps(clusters)
        return np.sqrt(squares, out=squares)

    def squared_gaps(self, clusters: Array | slice) -> Array:
        return _to_many((self.high[clusters], self.low[clusters]), self._turned)

    def map_gaps(self, summarise: Callable[[Array, Array], Array]) -> Array:
        """Join ``summarise(clusters, their gaps)`` over a few clusters at a time."""
        k, n_features = self._turned[0].shape[::-1]
        chunks = [np.arange(*c) for c in row_chunks(k, k * (8 + n_features / 8), k)]
        errors = np.geterr()  # each thread has its own

        def run(clusters: Array) -> Array:
            with np.errstate(**errors):
                return summarise(clusters, self.gaps(clusters))

        return np.concatenate(thread_map(run, chunks), axis=-1)

    @lazy
    def _turned(self) -> tuple[Array, Array]:
        return self.high.T.copy(), self.low.T.copy()

    @lazy
    def offsets(self) -> Array:
        """Each mean minus the grand mean."""
        relative = (self.high - self.high[0]) + (self.low - self.low[0])
        return relative - np.average(relative, axis=0, weights=self.sizes)

    def sum_by_cluster(self, values: Array) -> Array:
        """Sum one weighted value per row in each cluster."""
        sums = np.zeros(len(self.sizes))
        _kernels.centroids.sum_by_cluster(self.labels, self.weights, values, sums)
        return sums

    def squared_distances(self, rows: slice) -> Array:
        """Give the squared distances [cluster, row] of some rows to every mean."""
        X, scale = self.points
        if sparse.issparse(X) or len(self.high) < MANY_MEANS:
            return self._measure(rows, _ALL_CLUSTERS)
        turned = X[rows].T.astype(float, order="C")
        turned *= scale[rows] if len(scale) else 1.0
        return _to_many((self.high, self.low), (turned, np.zeros(turned.shape)))

    @lazy
    def _norms(self) -> Array:
        return np.einsum("ij,ij->i", self.high, self.high)

    def _measure(self, rows: slice, clusters: Array) -> Array:
        (X, scale), centroids = self.points, _kernels.centroids
        out = np.empty((1 if len(clusters) else len(self.high), len(self.labels[rows])))
        if sparse.issparse(X):
            values, features, starts = csr_parts(X)
            parts = (values, features, starts[rows.start :])
            centroids.sparse_distances(
                parts, self._norms, clusters, self.high, self.low, out
            )
        else:
            centroids.dense_distances(
                X[rows], scale[rows], clusters, self.high, self.low, out
            )
        return out


def _to_many(left: tuple[Array, Array], right: tuple[Array, Array]) -> Array:
    out = np.empty((len(left[0]), right[0].shape[1]))
    _kernels.centroids.to_many(left, right, out)
    return out
