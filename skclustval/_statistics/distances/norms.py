"""Metrics that are a norm of the difference between two rows, once embedded."""

import copy
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse

from skclustval import _kernels
from skclustval._input import (
    check_features,
    name_column,
    read_only,
)
from skclustval._statistics.distances.base import (
    Metric,
    Points,
    as_dense,
    csr_parts,
    gather_panels,
)
from skclustval._statistics.factors import join_factors
from skclustval._typing import Array, Matrix, Table


class Minkowski(Metric):
    """The norms of the difference between two rows."""

    def __init__(self, name: str, kind: str | None = None) -> None:
        super().__init__(name)
        self.kind = kind or name
        self.is_squared_euclidean = self.kind == "sqeuclidean"
        self.is_euclidean = self.kind == "euclidean"

    def tile(self, a: Points, rows: Array, b: Points, columns: Array) -> Array:
        tiles = _kernels.tiles
        kind, n_features = tiles.KINDS[self.kind], a.values.shape[1]
        if sparse.issparse(a.values) or sparse.issparse(b.values):
            if self.kind == "chebyshev":
                return super().tile(a, rows, b, columns)
            out = np.empty((len(rows), len(columns)))
            tiles.sparse_tile(
                *_sparse_rows(a, rows), *_sparse_rows(b, columns), n_features, kind, out
            )
            return out
        left, right = gather_panels(a, rows, 4), gather_panels(b, columns, tiles.LANES)
        out = _kernels.simd.aligned_empty(
            (4 * len(left), tiles.LANES * len(right)), float
        )
        tiles.dense_tile(left, right, kind, out)
        return np.ascontiguousarray(out[: len(rows), : len(columns)])


def _sparse_rows(points: Points, rows: Array) -> tuple[tuple, Array]:
    if sparse.issparse(points.values):
        return csr_parts(points.values), rows
    scale = points.scale[rows, None] if len(points.scale) else np.ones(1)
    scaled = sparse.csr_array(points.values[rows] * scale)
    return csr_parts(scaled), np.arange(len(rows))


class Cosine(Minkowski):
    """Half the squared distance between unit rows, which no small angle cancels."""

    def __init__(self, name: str) -> None:
        super().__init__(name, "sqeuclidean")

    def read_new(self, X: Table) -> Matrix:
        matrix = check_features(X)
        if self.name == "correlation":
            is_flat = as_dense(matrix.max(axis=1)) == as_dense(matrix.min(axis=1))
        else:
            is_flat = find_zero_rows(matrix)
        if is_flat.any():
            what = "constant" if self.name == "correlation" else "all zero"
            raise ValueError(
                f"Row {is_flat.argmax()} of X is {what}, so its {self.name} distance "
                f"is 0/0. Drop such rows ({is_flat.sum()} in all) or use another "
                "metric."
            )
        return matrix

    def embed(self, X: Matrix) -> Points:
        if self.name == "correlation":
            X = as_dense(X) - as_dense(X)[:, :1].astype(float)
            X = read_only(X - X.mean(axis=1, keepdims=True))
        scale = np.sqrt(0.5) / _row_norms(X)
        if sparse.issparse(X):
            scaled = X.data * np.repeat(scale, np.diff(X.indptr))
            return Points(sparse.csr_array((scaled, X.indices, X.indptr), X.shape))
        return Points(X, scale)


def find_zero_rows(X: Matrix) -> Array:
    """Tell which rows of checked features have no direction."""
    return _row_norms(X) == 0


def _row_norms(X: Matrix) -> Array:
    if sparse.issparse(X):
        return np.sqrt(X.multiply(X).sum(axis=1))
    norms = np.empty(len(X))
    _kernels.tiles.row_norms(X, norms)
    return norms


class Whitened(Minkowski):
    """Standardised and Mahalanobis distances: Euclidean after a linear map."""

    origin: Array

    def __init__(self, name: str, params: dict[str, Any]) -> None:
        super().__init__(name, "euclidean")
        self.params = params
        self.map: Array | None = None

    def read(self, X: Table) -> Matrix:
        matrix = check_features(X)
        self.columns = [name_column(X, f) for f in range(matrix.shape[1])]
        return matrix

    def learn(self, X: Matrix, weights: Array) -> Self:
        if self.map is not None:
            return self
        learned = copy.copy(self)
        learned.origin = as_dense(X[[0]]).astype(float)
        learned.map = self._find_map(as_dense(X) - learned.origin, weights)
        return learned

    def _find_map(self, X: Array, weights: Array) -> Array:
        if "VI" in self.params:
            values, vectors = linalg.eigh(self.params["VI"])
            return vectors * np.sqrt(np.maximum(values, 0))
        X = (X - np.average(X, axis=0, weights=weights)) * np.sqrt(weights)[:, None]
        X /= np.sqrt(max(weights.sum() - 1, 1))
        deviations = np.sqrt(self.params.get("V", (X**2).sum(axis=0)))
        if not deviations.all():
            raise ValueError(
                f"X is constant in {self.columns[deviations.argmin()]}, so the "
                f"{self.name} distance is 0/0. Drop the column or use another metric."
            )
        if self.name == "seuclidean":
            return 1 / deviations
        factor = join_factors([X / deviations])
        spreads = linalg.svdvals(factor)
        if len(X) <= X.shape[1] or spreads[-1] < 1e-8 * spreads[0]:
            raise ValueError(
                "The columns of X are linearly dependent, so the mahalanobis distance "
                "is undefined. Reduce them with PCA first, or use another metric."
            )
        return (
            linalg.solve_triangular(factor, np.eye(len(factor))) / deviations[:, None]
        )

    def embed(self, X: Matrix) -> Points:
        assert self.map is not None
        X = as_dense(X) - self.origin
        return Points(read_only(X * self.map if self.map.ndim == 1 else X @ self.map))
