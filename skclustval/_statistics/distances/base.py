"""What every metric offers, and the metrics that others compute."""

from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import pairwise_distances

from skclustval import _kernels
from skclustval._input import (
    check_dissimilarities,
    check_features,
    check_metric_function,
    check_not_negative,
    check_radians,
    read_only,
)
from skclustval._typing import Array, Matrix, MetricLike, Table

NO_SCALE = np.empty(0)
SCIPY_METRICS = ("chebyshev", "minkowski")
#: scikit-learn turns other values than 0 and 1 into booleans for these, and warns.
BOOLEAN_METRICS = (
    *("dice", "jaccard", "rogerstanimoto", "russellrao"),
    *("sokalmichener", "sokalsneath", "yule"),
)


class Points(NamedTuple):
    """Rows as a metric measures them, with a factor for each unless it is empty."""

    values: Matrix
    scale: Array = NO_SCALE


def csr_parts(X: Matrix) -> tuple[Array, Array, Array]:
    """Give the arrays of a CSR matrix, as kernels take them."""
    return read_only(X.data), read_only(X.indices), read_only(X.indptr)


def as_dense(X: Matrix) -> Array:
    return X.toarray() if sparse.issparse(X) else X


def gather_panels(points: Points, rows: Array, width: int) -> Array:
    shape = (-(-len(rows) // width), points.values.shape[1], width)
    panels = _kernels.simd.aligned_empty(shape, float)
    _kernels.tiles.gather(*points, rows, panels)
    return panels


class Metric:
    """Any metric of scikit-learn's `pairwise_distances`, and the base of the others."""

    #: The matrix holds coordinates, so clusters have means.
    has_features = True
    #: A distance is the squared Euclidean one between the embedded points.
    is_squared_euclidean = False
    #: A distance is the Euclidean one between the embedded points.
    is_euclidean = False

    def __init__(self, name: MetricLike, params: dict[str, Any] | None = None) -> None:
        self.name, self.params = name, params or {}

    def read(self, X: Table) -> Matrix:
        """Check the rows that the metric will learn from."""
        return self.read_new(X)

    def read_new(self, X: Table) -> Matrix:
        """Check rows that will be measured against those."""
        allow_nan = self.name == "nan_euclidean"
        self.has_features = not allow_nan
        return check_features(X, allow_nan=allow_nan)

    def learn(self, X: Matrix, weights: Array) -> Self:
        """Give the metric with what it takes from the data, such as variances."""
        return self

    def lenient(self) -> Self:
        """Give the metric that puts rows which cannot be compared infinitely far."""
        return self

    def take(self, X: Matrix, rows: Array) -> Matrix:
        """Give the matrix of a data set that has only these rows."""
        return X[rows]

    def confine(self, X: Array) -> Array:
        """Bring simulated rows into the range that `read` accepts."""
        return X

    def embed(self, X: Matrix) -> Points:
        return Points(X)

    def tile(self, a: Points, rows: Array, b: Points, columns: Array) -> Array:
        """Give the float64 distances from some rows of `a` to some rows of `b`."""
        sides = [as_dense(a.values[rows]).astype(float)]
        if a is not b or rows is not columns:  # else each pair is measured only once
            sides.append(as_dense(b.values[columns]).astype(float))
        with np.errstate(invalid="ignore", divide="ignore"):
            tile = self._measure(sides)
        if a is b:
            tile[rows[:, None] == columns] = 0
        if not np.isfinite(tile.sum()):
            i, j = np.argwhere(~np.isfinite(tile))[0]
            raise ValueError(
                f"The distance between row {rows[i]} and row {columns[j]} is undefined "
                f"under metric={self.name!r}. Drop these rows or use another metric."
            )
        return np.ascontiguousarray(tile.clip(0) if tile.min() < 0 else tile, float)

    def _measure(self, sides: list[Array]) -> Array:
        """Go straight to scipy where scikit-learn would, as its checks take longer."""
        if self.name in BOOLEAN_METRICS and all(map(is_binary, sides)):
            sides = [side.astype(bool) for side in sides]
        elif self.name not in SCIPY_METRICS:
            return pairwise_distances(*sides, metric=self.name, **self.params)
        if len(sides) == 1:
            return squareform(pdist(sides[0], self.name, **self.params))
        return cdist(*sides, self.name, **self.params)


def is_binary(X: Array) -> bool:
    return bool(((X == 0) | (X == 1)).all())


class Function(Metric):
    """The user's function of two rows, held to the rules of a matrix of distances."""

    name: Callable[..., float]
    #: How far below zero rounding may take a distance.
    rounding = 0.0

    def read(self, X: Table) -> Matrix:
        matrix = self.read_new(X)

        def row(position: int) -> Array:
            return as_dense(matrix[position : position + 1])[0].astype(float)

        self.rounding = check_metric_function(
            lambda i, j: self.name(row(i), row(j), **self.params), matrix.shape[0]
        )
        return matrix

    def _measure(self, sides: list[Array]) -> Array:
        tile = super()._measure(sides)
        check_not_negative(tile, self.rounding)
        return tile


class Haversine(Metric):
    """The angle between two places on a sphere."""

    def read_new(self, X: Table) -> Matrix:
        matrix = check_features(X)
        check_radians(as_dense(matrix))
        return matrix

    def confine(self, X: Array) -> Array:
        """Give the same places: a row beyond a pole lies on the opposite meridian."""
        latitude, longitude = X.T
        longitude = longitude + np.pi * (np.cos(latitude) < 0)
        return np.column_stack(
            [np.arcsin(np.sin(latitude)), np.fmod(longitude, 2 * np.pi)]
        )


class Precomputed(Metric):
    """A matrix of distances: a new row lists its distances to the known ones."""

    has_features = False

    def read(self, X: Table) -> Matrix:
        return check_dissimilarities(X)

    def read_new(self, X: Table) -> Matrix:
        return check_dissimilarities(X, square=False)

    def take(self, X: Matrix, rows: Array) -> Matrix:
        return X[np.ix_(rows, rows)]

    def tile(self, a: Points, rows: Array, b: Points, columns: Array) -> Array:
        out = np.empty((len(rows), len(columns)))
        _kernels.tiles.lookup_tile(a.values, rows, columns, out)
        return out
