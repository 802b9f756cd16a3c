"""Metrics: each reads its kind of input and measures tiles of distances."""

import copy
from collections.abc import Mapping
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import linalg, sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import pairwise_distances
from sklearn.utils import check_scalar

from skclustval import _kernels
from skclustval._input import (
    check_dissimilarities,
    check_features,
    column_names,
    describe_columns,
    encode_table,
    find_columns,
    name_column,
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
        if self.name in BOOLEAN_METRICS and all(map(_is_binary, sides)):
            sides = [side.astype(bool) for side in sides]
        elif self.name not in SCIPY_METRICS:
            return pairwise_distances(*sides, metric=self.name, **self.params)
        if len(sides) == 1:
            return squareform(pdist(sides[0], self.name, **self.params))
        return cdist(*sides, self.name, **self.params)


def _is_binary(X: Array) -> bool:
    return bool(((X == 0) | (X == 1)).all())


def _ratio_factors(p: int) -> dict[str, list[list[float]]]:
    """Give each metric's numerator and denominator, for p features.

    Each lists the factors of the summed gaps, of the summed |a + b|, and of 1.
    """
    return {
        "hamming": [[1, 0, 0], [0, 0, p]],
        "canberra": [[1, 0, 0], [0, 0, 1]],
        "braycurtis": [[1, 0, 0], [0, 1, 0]],
        "dice": [[1, 0, 0], [0, 1, 0]],
        "jaccard": [[2, 0, 0], [1, 1, 1e-300]],  # two empty rows are at distance 0
        "sokalsneath": [[4, 0, 0], [3, 1, 0]],
        "rogerstanimoto": [[2, 0, 0], [1, 0, p]],
        "russellrao": [[1, -1, 2 * p], [0, 0, 2 * p]],
    }


class Ratio(Metric):
    """The metrics that are a ratio of sums over the features."""

    name: str

    def formula(self, n_features: int) -> tuple[int, Array]:
        """Give the kind of gap and the factors, as the kernels take them."""
        ratios = _kernels.ratios
        factors = np.array(_ratio_factors(n_features)[self.name], float)
        return ratios.KINDS.get(self.name, ratios.PLAIN), factors

    def takes(self, X: Array) -> bool:
        """Tell whether the formula holds for these rows."""
        return self.name not in BOOLEAN_METRICS or _is_binary(X)

    def is_defined_on(self, X: Array) -> bool:
        """Tell whether it holds, and no two of the rows can make it divide by 0."""
        has_constant = self.formula(X.shape[1])[1][1, 2] > 0
        return self.takes(X) and bool(has_constant or (X.min() >= 0 and X.any(1).all()))

    def _measure(self, sides: list[Array]) -> Array:
        if not all(map(self.takes, sides)):
            return super()._measure(sides)
        left, right, ratios = sides[0], sides[-1], _kernels.ratios
        panels = gather_panels(
            Points(read_only(right)), np.arange(len(right)), ratios.LANES
        )
        out = np.empty((len(left), len(panels) * ratios.LANES))
        ratios.tile(*self.formula(left.shape[1]), read_only(left), panels, out)
        return out[:, : len(right)]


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


def gather_panels(points: Points, rows: Array, width: int) -> Array:
    shape = (-(-len(rows) // width), points.values.shape[1], width)
    panels = _kernels.simd.aligned_empty(shape, float)
    _kernels.tiles.gather(*points, rows, panels)
    return panels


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
            is_flat = _row_norms(matrix) == 0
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
        _, spreads, axes = linalg.svd(X / deviations, full_matrices=False)
        if len(X) <= X.shape[1] or spreads[-1] < 1e-8 * spreads[0]:
            raise ValueError(
                "The columns of X are linearly dependent, so the mahalanobis distance "
                "is undefined. Reduce them with PCA first, or use another metric."
            )
        return axes.T / spreads / deviations[:, None]

    def embed(self, X: Matrix) -> Points:
        assert self.map is not None
        X = as_dense(X) - self.origin
        return Points(read_only(X * self.map if self.map.ndim == 1 else X @ self.map))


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


class Gower(Metric):
    """The mean difference over the columns that two rows of a mixed table both have."""

    has_features = False
    #: Each column's weight over its range, the most that it adds, and its weight.
    terms: Array | None = None

    def read(self, X: Table) -> Matrix:
        self.no_overlap = self.params.get("no_overlap")
        if self.no_overlap is not None:
            check_scalar(self.no_overlap, "no_overlap", Real, min_val=0, max_val=1)
        self.names = column_names(X)
        self.columns = describe_columns(X, self.params.get("categorical"))
        matrix = encode_table(X, self.columns)
        self.column_weights = self._read_weights(X) * ~np.isnan(matrix).all(axis=0)
        return self._check_rows(matrix)

    def _read_weights(self, X: Table) -> Array:
        given, n_columns = self.params.get("weights"), len(self.columns)
        weights = np.ones(n_columns)
        if isinstance(given, Mapping) or hasattr(given, "iloc"):
            given = dict(given.items())  # type: ignore[union-attr]
            positions = find_columns(X, n_columns, given, "weights")
            weights[positions] = list(given.values())
        elif given is not None:
            weights = np.array(given, dtype=float)
        is_valid = np.isfinite(weights).all() and (weights >= 0).all() and weights.any()
        if weights.shape != (n_columns,) or not is_valid:
            raise ValueError(
                f"weights must give each of the {n_columns} columns a finite weight of "
                f"at least 0, and some column more, not {given!r}."
            )
        return weights

    def read_new(self, X: Table) -> Matrix:
        names = column_names(X)
        if None not in (names, self.names) and names != self.names:
            raise ValueError(f"X must have the columns {self.names}, not {names}.")
        return self._check_rows(encode_table(X, self.columns))

    def _check_rows(self, matrix: Array) -> Array:
        is_empty = np.isnan(matrix[:, self.column_weights > 0]).all(axis=1)
        if is_empty.any():
            raise ValueError(
                f"Every cell of row {is_empty.argmax()} is missing, so its Gower "
                f"distance is 0/0. Drop such rows ({is_empty.sum()} in all)."
            )
        return matrix

    def learn(self, X: Matrix, weights: Array) -> Self:
        if self.terms is not None:
            return self
        X = X if weights.all() else X[weights > 0]
        ranges = np.fmax.reduce(X) - np.fmin.reduce(X)
        # Without a range, any difference counts in full, as it does for categories.
        is_capped = ~(ranges > 0) | [column.is_nominal for column in self.columns]
        shares = self.column_weights / self.column_weights.max()
        learned = copy.copy(self)
        learned.terms = np.column_stack(
            [
                shares / np.where(is_capped, np.finfo(float).tiny, ranges),
                np.where(is_capped, shares, np.inf),
                shares,
            ]
        )
        return learned

    def lenient(self) -> Self:
        lenient = copy.copy(self)
        if self.no_overlap is None:
            lenient.no_overlap = np.inf
        return lenient

    def tile(self, a: Points, rows: Array, b: Points, columns: Array) -> Array:
        panels = gather_panels(b, columns, _kernels.gower.LANES)
        out = np.empty((len(rows), len(panels) * panels.shape[2]))
        _kernels.gower.tile(a.values[rows], panels, self.terms, out)
        tile = np.ascontiguousarray(out[:, : len(columns)])
        if not np.isnan(tile.sum()):
            return tile
        if self.no_overlap is not None:
            return np.where(np.isnan(tile), self.no_overlap, tile)
        i, j = np.argwhere(np.isnan(tile))[0]
        other = f"row {columns[j]}" if a is b else "a training row"
        raise ValueError(
            f"Row {rows[i]} and {other} have no filled column in common, so their "
            "Gower distance is 0/0. Drop or fill in the rows with the most missing "
            "cells, or give such pairs a distance: metric_params={'no_overlap': 0.5}."
        )


_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
_MINKOWSKI_POWERS = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}
#: scikit-learn's functions take these, which change no distance.
_IGNORED_OPTIONS = ("n_jobs", "working_memory")
#: Other metrics check their options themselves.
_OPTIONS = {
    "precomputed": (),
    "seuclidean": ("V",),
    "mahalanobis": ("VI",),
    "gower": ("categorical", "weights", "no_overlap"),
}


def make_metric(name: MetricLike, params: dict[str, Any] | None = None) -> Metric:
    """Give the quickest implementation of a metric."""
    params = {k: v for k, v in (params or {}).items() if k not in _IGNORED_OPTIONS}
    if not isinstance(name, str):
        return Metric(name, params)
    name = _ALIASES.get(name, name)
    if (
        name == "minkowski"
        and set(params) <= {"p"}
        and params.get("p", 2) in _MINKOWSKI_POWERS
    ):
        name, params = _MINKOWSKI_POWERS[params.get("p", 2)], {}
    if unknown := [key for key in params if key not in _OPTIONS.get(name, params)]:
        raise ValueError(
            f"An option of metric={name!r} must be one of {list(_OPTIONS[name])}, not "
            f"{unknown[0]!r}."
        )
    if name == "precomputed":
        return Precomputed(name)
    if name == "gower":
        return Gower(name, params)
    if name in ("seuclidean", "mahalanobis"):
        return Whitened(name, params)
    if not params and name in ("cosine", "correlation"):
        return Cosine(name)
    if not params and name in ("euclidean", "sqeuclidean", "manhattan", "chebyshev"):
        return Minkowski(name)
    if not params and name in _ratio_factors(1):
        return Ratio(name)
    return Metric(name, params)
