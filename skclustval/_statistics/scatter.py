"""Scatter about the means, by feature and as matrices, and distances to all means."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from skclustval._parallel import checkpoint, row_chunks, thread_map
from skclustval._statistics.distances import as_dense
from skclustval._statistics.factors import join_factors
from skclustval._statistics.means import Means
from skclustval._typing import Array

#: Values that are made dense at once.
CHUNK_VALUES = 1 << 17
#: So many rows fill the vectors that measure them against the centroids.
LEAST_ROWS = 64
#: Each share of the rows may keep a table for all pairs of clusters.
MOST_SHARES = 4

#: Chunks of rows, each with its squared distances [row, cluster].
Squares = Iterator[tuple[slice, Array]]
Result = TypeVar("Result")


class CentroidDistances(NamedTuple):
    """Distances from the rows to the centroids."""

    own: Array
    nearest_other: Array
    total: Array  #: at [i, j], their weighted sum from the rows of i to centroid j


class GapSummary(NamedTuple):
    """Each centroid's distances to the other centroids."""

    least: Array
    greatest: Array
    total: Array
    total_by_size: Array  #: each counted once for each row of the other cluster
    squares_by_size: Array


def _chunks(n_rows: int, width: int, least: int = 1) -> Iterator[slice]:
    step = max(CHUNK_VALUES // width, least)
    for start in range(0, n_rows, step):
        checkpoint()
        yield slice(start, start + step)


def _residuals(means: Means, rows: Array | slice, clusters: Array | int) -> Array:
    block = as_dense(means.points.values[rows])
    return (block - means.high[clusters]) - means.low[clusters]


def _sum_rows_by_cluster(means: Means, rows: slice, values: Array) -> Array:
    """Sum weighted rows of values in each cluster."""
    entries = (means.weights[rows], means.labels[rows], np.arange(len(values) + 1))
    return sparse.csc_array(entries, (len(means.sizes), len(values))) @ values


def squares_by_feature(means: Means) -> Array:
    """Give the sums of squared residuals [cluster, feature]."""
    X, out = means.points.values, np.zeros(means.high.shape)
    if sparse.issparse(X):
        rows = np.repeat(np.arange(X.shape[0]), np.diff(X.indptr))
        cells = means.labels[rows] * X.shape[1] + X.indices
        residuals = (X.data - means.high.flat[cells]) - means.low.flat[cells]
        squares, stored = (
            np.bincount(cells, means.weights[rows] * term, out.size).reshape(out.shape)
            for term in (residuals**2, 1)
        )
        return squares + (means.sizes[:, None] - stored) * means.high**2
    for chunk in _chunks(len(X), X.shape[1], least=len(out)):
        residuals = _residuals(means, chunk, means.labels[chunk])
        out += _sum_rows_by_cluster(means, chunk, residuals**2)
    return out


def scatter_factors(means: Means) -> list[Array]:
    """Give for each cluster the triangular R whose R'R is its scatter matrix.

    The matrix itself would have the square of R's condition number.
    """
    n_features, factors = means.high.shape[1], []
    for cluster, members in enumerate(rows_by_cluster(means.labels)):
        factor = np.empty((0, n_features))
        for chunk in _chunks(len(members), n_features, least=4 * n_features):
            rows = members[chunk]
            block = _residuals(means, rows, cluster) * np.sqrt(
                means.weights[rows, None]
            )
            factor = join_factors([factor, block])
        factors.append(factor)
    return factors


def rows_by_cluster(labels: Array) -> list[Array]:
    return np.split(
        np.argsort(labels, kind="stable"), np.bincount(labels).cumsum()[:-1]
    )


def map_to_centroids(means: Means, visit: Callable[[Squares], Result]) -> list[Result]:
    """Share the rows among threads, and give what `visit` makes of each share."""
    k, n_rows = len(means.sizes), len(means.labels)
    n_values = means.points.values.size // n_rows
    chunks = list(_chunks(n_rows, k + n_values, LEAST_ROWS))

    def measure(share: tuple[int, int]) -> Squares:
        for chunk in chunks[slice(*share)]:
            checkpoint()
            yield chunk, means.squared_distances(chunk).T

    cost = n_rows * k * n_values / len(chunks)
    shares = row_chunks(len(chunks), cost, MOST_SHARES)
    return thread_map(lambda share: visit(measure(share)), shares)


def to_next_centroid(means: Means) -> Array:
    """Give each row's distance to the nearest centroid of another cluster."""
    nearest = np.empty(len(means.labels))

    def note(chunks: Squares) -> None:
        for chunk, squares in chunks:
            squares[np.arange(len(squares)), means.labels[chunk]] = np.inf
            nearest[chunk] = squares.min(axis=1)

    map_to_centroids(means, note)
    return np.sqrt(nearest)


def totals_to_centroids(means: Means) -> Array:
    """Sum, at [i, j], the weighted distances from the rows of i to centroid j."""

    def add(chunks: Squares) -> Array:
        total = np.zeros((len(means.sizes),) * 2)
        for chunk, squares in chunks:
            distances = means.weights[chunk, None] * squares**0.5
            np.add.at(total, means.labels[chunk], distances)
        return total

    return np.sum(map_to_centroids(means, add), axis=0)


def gap_summary(means: Means) -> GapSummary:
    def summarise(clusters: Array, gaps: Array) -> Array:
        totals = gaps.max(axis=1), gaps.sum(axis=1)
        moments = [
            np.einsum("ij,j->i", table, means.sizes) for table in (gaps, gaps**2)
        ]
        gaps[np.arange(len(gaps)), clusters] = np.inf
        return np.array([gaps.min(axis=1), *totals, *moments])

    return GapSummary(*means.map_gaps(summarise))
