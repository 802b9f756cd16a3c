"""Rows as k-means reads them: five operations, on dense and on sparse points.

Centres are float64, in the points' shifted and scaled units. Arrays with one value per
row are padded to a multiple of `PADDING`.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from skclustval._kernels import simd
from skclustval._kernels.compile import OPTIONS, helper, kernel, subroutine
from skclustval._typing import Array

PADDING = simd.lanes(np.int32)
#: Chunks of rows start at multiples of this.
BLOCK = 256
SPARSE_LANES = simd.lanes(np.float64)
#: A sparse distance below this share of its terms has lost too many digits.
CANCELLED = 1e-6


class Dense(NamedTuple):
    X: Array
    origin: Array
    scale: float
    values: Array  #: [panel, feature, lane] of (X - origin) * scale


class Sparse(NamedTuple):
    values: Array
    features: Array
    starts: Array


class Run(NamedTuple):
    """The state of one run of Lloyd's algorithm."""

    nearest: Array  #: each row's nearest centre
    distances: Array  #: and the squared distance to it
    labels: Array  #: the cluster in whose sums each row now counts
    sums: Array
    masses: Array
    counts: Array


@kernel
def spread(X: Array, origin: Array, out: Array) -> None:
    """Give each column's sum, sum of squares and extent about the origin."""
    for i in range(len(X)):
        for f in range(X.shape[1]):
            offset = X[i, f] - origin[f]
            out[0, f] += offset
            out[1, f] += offset * offset
            out[2, f] = max(out[2, f], abs(offset))


@kernel
def pack(points: Dense, rows: Array, panels: Array) -> None:
    """Copy rows into panels. Lanes past the last row repeat it."""
    X, origin, scale, _ = points
    n_features, width = X.shape[1], panels.shape[2]
    eight, whole = np.empty((8, n_features), panels.dtype), n_features - n_features % 8
    for first in range(0, (len(rows) + width - 1) // width * width, 8):
        p, lane = first // width, first % width
        for i in range(8):
            row = np.uintp(rows[min(first + i, len(rows) - 1)])
            for f in range(np.uintp(whole)):
                eight[i, f] = (X[row, f] - origin[f]) * scale
            for f in range(np.uintp(whole), np.uintp(n_features)):
                panels[p, f, lane + i] = (X[row, f] - origin[f]) * scale
        for at in range(0, whole, 8):
            corner = (p * n_features + at) * width + lane
            simd.transpose_8x8(eight, at, n_features, panels, corner, width)


def add_row(points: Any, row: int, weight: float, out: Array, c: int) -> None:
    """Add a weighted row to out[c]."""


def dot_row(points: Any, row: int, vector: Array) -> Any:
    """Give a row's dot product with a vector."""


def _aim(points: Any, centres: Array) -> Any:
    """Lay out centres for `_nearest` and `measure`."""


def _nearest(points: Any, aimed: Array, start: int, stop: int, run: Run) -> None:
    """Find the nearest centre of some rows. Ties go to the first."""


def measure(
    points: Any, aimed: Array, start: int, stop: int, out: Array, skip: Any
) -> None:
    """Put the squared distances to a multiple of four centres in out[c, row - skip]."""


def _implements(operation: Callable, layout: type) -> Callable:
    def register(function: Callable) -> Callable:
        def choose(points: Any, *others: Any) -> Callable | None:
            return function if points.instance_class is layout else None

        overload(operation, jit_options=OPTIONS, strict=False)(choose)
        return function

    return register


@_implements(add_row, Dense)
def _add_dense_row(points: Dense, row: int, weight: float, out: Array, c: int) -> None:
    X, origin, factor = points.X, points.origin, weight * points.scale
    for f in range(X.shape[1]):
        out[c, f] += (X[row, f] - origin[f]) * factor


@_implements(dot_row, Dense)
def _dot_dense_row(points: Dense, row: int, vector: Array) -> float:
    X, origin, total = points.X, points.origin, 0.0
    for f in range(X.shape[1]):
        total += (X[row, f] - origin[f]) * vector[f]
    return total * points.scale


@_implements(_aim, Dense)
def _aim_dense(points: Dense, centres: Array) -> Array:
    aimed = np.empty(centres.shape, points.values.dtype)
    for c in range(len(centres)):
        for f in range(centres.shape[1]):
            aimed[c, f] = centres[c, f]
    return aimed


@subroutine
def _to_four(panels: Array, p: int, aimed: Array, first: int) -> tuple:
    _, n_features, width = panels.shape
    a = b = c = d = simd.full(panels, 0)
    for f in range(n_features):
        values = simd.load(panels, (p * n_features + f) * width)
        a = simd.add_squared_difference(a, values, aimed[np.uintp(first), f])
        b = simd.add_squared_difference(b, values, aimed[np.uintp(first + 1), f])
        c = simd.add_squared_difference(c, values, aimed[np.uintp(first + 2), f])
        d = simd.add_squared_difference(d, values, aimed[np.uintp(first + 3), f])
    return a, b, c, d


@helper
def _closer(found: tuple, distance: Any, c: int) -> tuple:
    label, best, second = found
    loser = simd.where_less(distance, best, best, distance)
    return (
        simd.where_less(distance, best, c, label),
        simd.where_less(distance, best, distance, best),
        simd.where_less(loser, second, loser, second),
    )


@subroutine
def two_nearest(panels: Array, p: int, aimed: Array) -> tuple:
    """Give a panel's nearest centres, and the two least squared distances."""
    k, (_, n_features, width) = len(aimed), panels.shape
    found = simd.full(panels, 0), simd.full(panels, np.inf), simd.full(panels, np.inf)
    for first in range(0, k - 3, 4):
        a, b, c, d = _to_four(panels, p, aimed, first)
        found = _closer(_closer(found, a, first), b, first + 1)
        found = _closer(_closer(found, c, first + 2), d, first + 3)
    for last in range(k - k % 4, k):
        a = simd.full(panels, 0)
        for f in range(n_features):
            values = simd.load(panels, (p * n_features + f) * width)
            a = simd.add_squared_difference(a, values, aimed[np.uintp(last), f])
        found = _closer(found, a, last)
    return found


@_implements(_nearest, Dense)
def _nearest_dense(
    points: Dense, aimed: Array, start: int, stop: int, run: Run
) -> None:
    width = points.values.shape[2]
    for p in range(start // width, (stop + width - 1) // width):
        label, best, _ = two_nearest(points.values, p, aimed)
        simd.store(run.nearest, p * width, label)
        simd.store(run.distances, p * width, best)


@_implements(measure, Dense)
def _measure_dense(
    points: Dense, aimed: Array, start: int, stop: int, out: Array, skip: int
) -> None:
    width, stride = points.values.shape[2], out.shape[1]
    for p in range(start // width, (stop + width - 1) // width):
        for first in range(0, len(aimed), 4):
            a, b, c, d = _to_four(points.values, p, aimed, first)
            corner = first * stride + p * width - skip
            simd.store(out, corner, a)
            simd.store(out, corner + stride, b)
            simd.store(out, corner + 2 * stride, c)
            simd.store(out, corner + 3 * stride, d)


@_implements(add_row, Sparse)
def _add_sparse_row(
    points: Sparse, row: int, weight: float, out: Array, c: int
) -> None:
    for entry in range(points.starts[row], points.starts[row + 1]):
        out[c, points.features[entry]] += weight * points.values[entry]


@_implements(dot_row, Sparse)
def _dot_sparse_row(points: Sparse, row: int, vector: Array) -> float:
    total = 0.0
    for entry in range(points.starts[row], points.starts[row + 1]):
        total += points.values[entry] * vector[points.features[entry]]
    return total


@_implements(_aim, Sparse)
def _aim_sparse(points: Sparse, centres: Array) -> Array:
    # One row per feature, then the squared norms. The last vector read may overhang.
    k, n_features = centres.shape
    aimed = np.empty((n_features + 1 + SPARSE_LANES, k))
    aimed[n_features:] = 0.0
    for f in range(n_features):
        for c in range(k):
            aimed[f, c] = centres[c, f]
            aimed[n_features, c] += centres[c, f] ** 2
    return aimed


@subroutine
def _measure_row(points: Sparse, row: int, aimed: Array, out: Array) -> None:
    values, features, starts = points
    n_features, k, norm = len(aimed) - 1 - SPARSE_LANES, aimed.shape[1], 0.0
    for first in range(0, k, SPARSE_LANES):
        dots, norm = simd.full(aimed, 0), 0.0
        for entry in range(np.uintp(starts[row]), np.uintp(starts[row + 1])):
            column = simd.load(aimed, features[entry] * k + first)
            dots = simd.add(dots, simd.multiply(column, values[entry]))
            norm += values[entry] ** 2
        simd.store(out, first, dots)
    n_cancelled = 0
    for c in range(k):
        out[c] = norm + aimed[n_features, c] - 2 * out[c]
        n_cancelled += out[c] < CANCELLED * norm
    for c in range(k if n_cancelled else 0):
        if out[c] < CANCELLED * norm:
            out[c], at = 0.0, starts[row]
            for f in range(n_features):
                is_stored = at < starts[row + 1] and features[at] == f
                out[c] += ((values[at] if is_stored else 0.0) - aimed[f, c]) ** 2
                at += is_stored


@_implements(_nearest, Sparse)
def _nearest_sparse(
    points: Sparse, aimed: Array, start: int, stop: int, run: Run
) -> None:
    distances = np.empty(aimed.shape[1] + SPARSE_LANES)
    for row in range(start, stop):
        _measure_row(points, row, aimed, distances)
        label, best = 0, np.inf
        for c in range(aimed.shape[1]):
            if distances[c] < best:
                label, best = c, distances[c]
        run.nearest[row], run.distances[row] = label, best


@_implements(measure, Sparse)
def _measure_sparse(
    points: Sparse, aimed: Array, start: int, stop: int, out: Array, skip: int
) -> None:
    distances = np.empty(aimed.shape[1] + SPARSE_LANES)
    for row in range(start, stop):
        _measure_row(points, row, aimed, distances)
        for c in range(aimed.shape[1]):
            out[c, row - skip] = distances[c]


@kernel
def aim(points: Any, centres: Array) -> Array:
    return _aim(points, centres)


@kernel
def assign(points: Any, aimed: Array, start: Any, stop: int, run: Run) -> None:
    _nearest(points, aimed, start, stop, run)


@kernel
def predict(
    X: Array, scale: float, aimed: Array, labels: Array, distances: Array
) -> None:
    """Find the nearest centres of dense rows, packing one panel at a time."""
    width = simd.VECTOR_BYTES // aimed.itemsize
    panel = np.empty((1, X.shape[1], width), aimed.dtype)
    origin, rows = np.empty(X.shape[1]), np.empty(width, np.intp)
    for f in range(len(origin)):
        origin[f] = 0.0
    points, found = Dense(X, origin, scale, panel), np.empty((2, width), aimed.dtype)
    for first in range(0, len(X), width):
        for lane in range(width):
            rows[lane] = min(first + lane, len(X) - 1)
        pack(points, rows, panel)
        label, best, _ = two_nearest(panel, 0, aimed)
        simd.store(found, 0, label)
        simd.store(found, width, best)
        for lane in range(min(width, len(X) - first)):
            labels[first + lane] = found[0, lane]
            distances[first + lane] = found[1, lane] * scale**-2


@helper
def _add_four(sums: tuple, values: Any, aimed: Array, at: int) -> tuple:
    (a, b, c, d), stride = sums, aimed.shape[1]
    return (
        simd.add_squared_difference(a, values, simd.load(aimed, at)),
        simd.add_squared_difference(b, values, simd.load(aimed, at + stride)),
        simd.add_squared_difference(c, values, simd.load(aimed, at + 2 * stride)),
        simd.add_squared_difference(d, values, simd.load(aimed, at + 3 * stride)),
    )


@kernel
def measure_wide(
    X: Array, scale: float, aimed: Array, is_new: Array, out: Array
) -> None:
    """Give the squared distances [row, centre] to a multiple of four centres.

    Vectors run along the rows as they lie, as few centres do not pay for packing. The
    last ends with its row, and `is_new` is 0 where it overlaps the one before. `aimed`
    has whole vectors, with zeros there.
    """
    width, n_features, stride = len(is_new), X.shape[1], aimed.shape[1]
    last_scale, zero = simd.multiply(simd.load(is_new, 0), scale), simd.full(aimed, 0)
    for row in range(len(X)):
        last = simd.multiply(simd.load(X, (row + 1) * n_features - width), last_scale)
        for first in range(0, len(aimed), 4):
            sums = zero, zero, zero, zero
            for f in range(0, stride - width, width):
                values = simd.multiply(simd.load(X, row * n_features + f), scale)
                sums = _add_four(sums, values, aimed, first * stride + f)
            a, b, c, d = _add_four(sums, last, aimed, (first + 1) * stride - width)
            out[row, first], out[row, first + 1] = simd.total(a), simd.total(b)
            out[row, first + 2], out[row, first + 3] = simd.total(c), simd.total(d)
