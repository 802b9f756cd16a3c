"""All that does not depend on labels."""

from typing import Any, Self

import numpy as np
from scipy import sparse

from skclustval import _kernels
from skclustval._input import check_weights, mend_large_integers, read_only
from skclustval._parallel import checkpoint, thread_map
from skclustval._statistics.distances import Metric, Minkowski, Points, make_metric
from skclustval._statistics.kd_screen import TreeScreen, suits_a_tree
from skclustval._statistics.lazy import lazy
from skclustval._statistics.means import Means
from skclustval._statistics.screen import Screen, is_worth_screening
from skclustval._typing import Array, Matrix, MetricLike, Table

#: Rows on each side of a tile. A power of two would alias its rows in the cache.
TILE_SIDE, LARGE_TILE_SIDE = 336, 688
#: The most values that one side of a tile may copy from very wide data.
TILE_VALUES = 1 << 21
#: With more rows, finding the axes that they span takes seconds, deaf to Ctrl-C.
MAX_SPANNING_ROWS = 1500
#: Products blur a squared distance that is under this share of the greatest.
BLURRED = 1e-8
#: An axis with less than this share of the greatest variance holds rounding errors.
NEGLIGIBLE_VARIANCE = 1e-13
SHIFT_INVARIANT = (
    *("euclidean", "sqeuclidean", "manhattan", "chebyshev", "minkowski"),
    *("seuclidean", "mahalanobis"),
)


class Data:
    """A checked matrix with its metric and weights: the only source of distances.

    The constructor trusts its float matrix. Users' input enters through `read`.
    """

    def __init__(
        self, X: Matrix, metric: Metric | None = None, weights: Array | None = None
    ) -> None:
        self.X: Matrix = X if sparse.issparse(X) else read_only(X)
        self.n_rows, self.n_features = map(int, X.shape)
        self._metric = metric or Minkowski("euclidean")
        self.is_weighted = weights is not None
        self.raw_weights = np.ones(self.n_rows) if weights is None else weights
        self._neighbors: tuple[Array, Array] | None = None

    @classmethod
    def read(
        cls,
        X: Table,
        metric: MetricLike = "euclidean",
        metric_params: dict[str, Any] | None = None,
        sample_weight: Table = None,
        *,
        may_shift: bool = False,
    ) -> Self:
        """Check users' input. `may_shift` if nothing will depend on the origin."""
        reader = make_metric(metric, metric_params)
        matrix = reader.read(X)
        if reader.has_features and reader.name in SHIFT_INVARIANT:
            matrix = mend_large_integers(X, matrix, may_shift=may_shift)
        if sample_weight is None:
            return cls(matrix, reader)
        return cls(matrix, reader, check_weights(sample_weight, X, matrix.shape[0]))

    def read_new(self, X: Table) -> "Data":
        """Check other rows, to be measured against these under the same metric."""
        return Data(self.metric.read_new(X), self.metric)

    def take(self, rows: Array) -> "Data":
        """Give the data set that has only these rows."""
        weights = self.raw_weights[rows] if self.is_weighted else None
        return Data(self._metric.take(self.X, rows), self._metric, weights)

    def equals(self, other: "Data") -> bool:
        """Tell whether both hold the same rows in the same order."""
        if self.X.shape != other.X.shape or self.is_sparse != other.is_sparse:
            return False
        if self.is_sparse:
            return not (self.X != other.X).nnz
        return np.array_equal(self.X, other.X, equal_nan=True)

    @property
    def has_features(self) -> bool:
        """Whether X holds coordinates, as opposed to distances or mixed cells."""
        return self._metric.has_features

    @property
    def is_sparse(self) -> bool:
        return bool(sparse.issparse(self.X))

    @lazy
    def metric(self) -> Metric:
        return self._metric.learn(self.X, self.weights)

    @lazy
    def points(self) -> Points:
        return self.metric.embed(self.X)

    @lazy
    def weights(self) -> Array:
        """How many rows each row stands for. Fractions are rescaled to a mean of 1."""
        weights = self.raw_weights
        if self.is_weighted and (weights % 1).any():
            return weights / weights[weights > 0].mean()
        return weights

    @lazy
    def n(self) -> float:
        """The number of rows, counting weights."""
        return float(self.weights.sum()) if self.is_weighted else float(self.n_rows)

    @lazy
    def overall(self) -> Means:
        """All rows as one cluster: the grand mean, and the distances to it."""
        return Means(Points(self.X), np.zeros(self.n_rows, np.intp), self.weights, 1)

    @lazy
    def total_ss(self) -> float:
        return float(self.overall.sums_of_squares[0])

    @property
    def spanned(self) -> "Data":
        """The same distances in fewer columns, if the rows span fewer axes."""
        return self._narrower or self

    @lazy
    def _narrower(self) -> "Data | None":
        # Keeping itself would make a cycle, and the rows would outlive their use.
        is_euclidean = self._metric.name == "euclidean" and not self.is_sparse
        is_wide = self.n_rows < min(self.n_features / 2, MAX_SPANNING_ROWS)
        if not (is_euclidean and is_wide and self.total_ss):
            return None
        centred = (self.X - self.overall.high) / (unit := np.ptp(self.X))
        products = centred @ centred.T
        lengths = products.diagonal()
        is_near = (
            np.add.outer(lengths, lengths) - 2 * products < BLURRED * lengths.max()
        )
        if len(np.unique(is_near.argmax(axis=1))) < self.count_distinct(self.n_rows):
            return None
        values, vectors = np.linalg.eigh(products)
        is_real = values > NEGLIGIBLE_VARIANCE * values[-1]
        X = products @ (vectors[:, is_real] * (unit / np.sqrt(values[is_real])))
        # An axis points along its longer tail, whatever the order of the rows.
        X *= np.where((vectors[:, is_real] ** 3).sum(axis=0) < 0, -1, 1)
        weights = self.raw_weights if self.is_weighted else None
        return Data(np.ascontiguousarray(X[:, ::-1]), weights=weights)

    def count_distinct(self, most: int) -> int:
        """Count distinct rows, but no further than `most`."""
        seen: set[bytes] = set()
        for row in range(self.n_rows):
            if self.is_sparse:
                entries = slice(*self.X.indptr[row : row + 2])
                values: Any = self.X.data[entries]
                seen.add(
                    self.X.indices[entries][values != 0].tobytes()
                    + values[values != 0].tobytes()
                )
            else:
                seen.add((self.X[row] + 0.0).tobytes())  # -0.0 becomes 0.0
            if len(seen) >= most:
                break
        return len(seen)

    @lazy
    def tile_side(self) -> int:
        # Freeing a large block, never touched, tells glibc to keep smaller ones on
        # its heap. Otherwise each tile would be mapped, and fault in, afresh.
        np.empty(30_000_000, np.uint8)
        if self.is_sparse:
            return 3 * TILE_SIDE  # to spread the cost of transposing one side
        # Large tiles keep threads from queueing for the GIL, if there are enough.
        side = LARGE_TILE_SIDE if self.n_rows >= 8 * LARGE_TILE_SIDE else TILE_SIDE
        if self.has_features:
            return min(side, max(TILE_VALUES // self.n_features // 16 * 16, 16))
        return side

    @property
    def pair_cost(self) -> float:
        """The rough number of operations in one distance."""
        return 1 + (self.X.size / self.n_rows / 16 if self.has_features else 1)

    def blocks(self, rows: Array | None = None) -> list[Array]:
        """Cut rows, by default all, into the sides of tiles."""
        rows, side = np.arange(self.n_rows) if rows is None else rows, self.tile_side
        return [rows[start : start + side] for start in range(0, len(rows), side)]

    def tile(self, rows: Array, columns: Array, other: "Data | None" = None) -> Array:
        """Give the float64 distances from some rows to some rows here or in `other`."""
        checkpoint()
        return self.metric.tile(self.points, rows, (other or self).points, columns)

    def distances_to(
        self, other: "Data | None" = None, columns: Array | None = None
    ) -> Array:
        """Give all distances to the rows of `other`, or to only `columns` of them."""
        other = other or self
        blocks = other.blocks(columns)
        out = np.empty((self.n_rows, sum(map(len, blocks))))

        def fill(rows: Array) -> None:
            start = 0
            for block in blocks:
                tile = self.tile(rows, block, other)
                out[rows[0] : rows[-1] + 1, start : start + len(block)] = tile
                start += len(block)

        thread_map(fill, self._sides(out.shape[1], other), out.size * self.pair_cost)
        return out

    def nearest(
        self, other: "Data", *, rows: Array | None = None, columns: Array | None = None
    ) -> Array:
        """Give each row's nearest row of `other`, or of only `columns` of it."""
        return self._search(other, rows, columns, 1, skip_self=False)[1][:, 0]

    def nearest_with_distance(self, other: "Data") -> tuple[Array, Array]:
        """Give each row's nearest row of `other`, and the distance to it."""
        distances, nearest = self._search(other, None, None, 1, skip_self=False)
        return nearest[:, 0], distances[:, 0]

    def nearest_distances(self, other: "Data", count: int) -> Array:
        """Give each row's distances to its `count` nearest rows of `other`."""
        return self._search(other, None, None, count, skip_self=False)[0]

    def nearest_rows(self, other: "Data", count: int) -> Array:
        """Give each row's `count` nearest rows of `other`."""
        return self._search(other, None, None, count, skip_self=False)[1]

    def neighbors(self, n_neighbors: int) -> tuple[Array, Array]:
        """Give the distances to each row's nearest other rows, and those rows.

        Ties go to the lower row. `n_neighbors` must be below `n_rows`.
        """
        found = self._neighbors
        if found is None or found[0].shape[1] < n_neighbors:
            found = self._neighbors = self._search(self, None, None, n_neighbors, True)
        return found[0][:, :n_neighbors], found[1][:, :n_neighbors]

    def neighbors_among(self, rows: Array, count: int) -> tuple[Array, Array]:
        """Give what ``take(rows).neighbors(count)`` does, without the copy."""
        distances, found = self._search(self, rows, rows, count, skip_self=True)
        positions = np.empty(self.n_rows, np.intp)
        positions[rows] = np.arange(len(rows))
        return distances, positions[found]

    def _sides(
        self, n_columns: int, other: "Data", rows: Array | None = None
    ) -> list[Array]:
        """Cut rows for tiles against `n_columns`: taller where those are few."""
        _ = self.points, other.points  # embed once, not on each thread
        rows = np.arange(self.n_rows) if rows is None else rows
        tallest = max(
            32768 // (self.X.size // self.n_rows + n_columns + 16), self.tile_side
        )
        return [rows[start : start + tallest] for start in range(0, len(rows), tallest)]

    def _search(
        self,
        other: "Data",
        rows: Array | None,
        columns: Array | None,
        count: int,
        skip_self: bool,
    ) -> tuple[Array, Array]:
        rows = np.arange(self.n_rows) if rows is None else rows
        columns = np.arange(other.n_rows) if columns is None else columns
        skipped = rows if skip_self else np.full(len(rows), -1)
        distances = np.full((len(rows), count), np.inf)
        found, is_open = np.zeros(distances.shape, np.intp), np.ones(len(rows), bool)
        metric, blocks = self.metric, other.blocks(columns)
        shape = len(rows), len(columns), self.n_features, count
        if (
            (metric.is_euclidean or metric.is_squared_euclidean)
            and not (self.is_sparse or other.is_sparse)
            and is_worth_screening(*shape)
        ):
            kind = TreeScreen if suits_a_tree(*shape) else Screen
            screen = kind(other.points, columns, metric.is_euclidean)
            is_open = ~screen.search(self.points, rows, skipped, (distances, found))

        def search(side: Array) -> None:
            nearest = np.full((len(side), count), np.inf), found[side]
            for block in blocks:
                tile = self.tile(rows[side], block, other)
                _kernels.reductions.update_neighbors(
                    tile, skipped[side], block, *nearest
                )
            distances[side], found[side] = nearest

        sides = self._sides(len(columns), other, np.flatnonzero(is_open))
        thread_map(search, sides, is_open.sum() * len(columns) * self.pair_cost)
        return distances, found

    def __sizeof__(self) -> int:
        # Dask sends an argument to each worker only once if it knows that it is large.
        return int(self.X.data.nbytes)
