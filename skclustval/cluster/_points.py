"""Rows laid out for the k-means kernels, and their nearest centres."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from skclustval import _kernels
from skclustval._parallel import row_chunks, thread_map
from skclustval._statistics import csr_parts
from skclustval._typing import Array, Matrix

#: Packing a row costs about as much as measuring it against this many centres.
FEW_CENTRES = 12
#: A row with this many features fills enough vectors to pay for adding their lanes.
WIDE_ROW = 64


class Points:
    """X at one precision. Kernels see ``(X - origin) * scale``, as `packed`."""

    def __init__(
        self,
        X: Matrix,
        dtype: Any = np.float64,
        origin: Array | None = None,
        scale: float = 1.0,
    ) -> None:
        self.X, self.dtype, self.scale = X, dtype, scale
        self.n_rows, self.n_features = X.shape
        self.origin = np.zeros(self.n_features) if origin is None else origin
        self.n_padded = self.n_rows + -self.n_rows % _kernels.points.PADDING
        self.n_blocks = -(-self.n_rows // _kernels.points.BLOCK)
        self.is_sparse = sparse.issparse(X)
        if self.is_sparse:
            self.packed = _kernels.points.Sparse(*csr_parts(X))
            #: The operations that measure all rows against one centre.
            self.cost = 16 * (X.nnz + self.n_features)
        else:
            self.packed, self.cost = self._pack(), X.size + 4 * self.n_rows

    def _pack(self) -> Any:
        width = _kernels.simd.lanes(self.dtype)
        shape = (-(-self.n_rows // width), self.n_features, width)
        panels = _kernels.simd.aligned_empty(shape, self.dtype)
        packed = _kernels.points.Dense(self.X, self.origin, self.scale, panels)
        self.for_chunks(
            lambda start, stop: _kernels.points.pack(
                packed, np.arange(start, stop), panels[start // width :]
            ),
            work=self.X.size,
        )
        return packed

    def scaled(self, centres: Array) -> Array:
        """Give centres in the units that kernels see."""
        return (centres - self.origin) * self.scale

    def for_chunks(self, function: Callable[[int, int], None], work: float) -> None:
        """Call ``function(start, stop)`` on threads, for chunks of whole blocks."""
        step, n_steps = _kernels.points.BLOCK, self.n_blocks
        thread_map(
            lambda chunk: function(chunk[0] * step, min(chunk[1] * step, self.n_rows)),
            row_chunks(n_steps, work / n_steps, most=64),
        )

    def new_run(self, k: int = 0) -> Any:
        """Allocate the state of Lloyd's algorithm for up to k centres."""
        n = self.n_padded
        nearest, labels = _kernels.simd.aligned_empty((2, n), np.int32)
        distances = _kernels.simd.aligned_empty((n,), self.dtype)
        totals = np.empty((k, self.n_features)), np.empty(k), np.empty(k, np.intp)
        return _kernels.points.Run(nearest, distances, labels, *totals)

    def assign(self, centres: Array, run: Any) -> None:
        """Measure every row against scaled centres."""
        aimed = _kernels.points.aim(self.packed, centres)
        self.for_chunks(
            lambda start, stop: _kernels.points.assign(
                self.packed, aimed, start, stop, run
            ),
            work=self.cost * (len(centres) + 4) / 16,
        )


class Follower:
    """Keeps a run's nearest centres up to date while the centres move."""

    def __init__(self, points: Points, run: Any) -> None:
        self.points, self.run = points, run
        self.due = np.zeros(points.n_padded, points.dtype)
        self.drift = 0.0
        self.aimed: Array | None = None

    def assign(self, centres: Array) -> None:
        """Find the nearest centres. Distances are exact only after the first call."""
        points, run = self.points, self.run
        if points.is_sparse:
            return points.assign(centres, run)
        aimed = centres.astype(points.dtype)
        if self.aimed is not None:
            shifts = np.sqrt(np.square(aimed - self.aimed).sum(axis=1, dtype=float))
            self.drift += float(np.sort(shifts)[-2:].sum())
        self.aimed = aimed
        points.for_chunks(
            lambda start, stop: _kernels.bounds.reassign(
                points.packed, aimed, start, stop, run, self.due, self.drift
            ),
            work=points.cost * (len(centres) + 4) / 64,
        )


def unit_scale(extent: float) -> float:
    """Give a power of two, which rounds nothing, that brings `extent` near 1."""
    return float(np.ldexp(1.0, -np.frexp(extent)[1]))


def nearest_centre(X: Matrix, centres: Array) -> tuple[Array, Array]:
    """Give each row's nearest centre and its squared distance, at X's own precision."""
    n, centres = X.shape[0], np.ascontiguousarray(centres, dtype=np.float64)
    if sparse.issparse(X):
        points = Points(X)
        points.assign(centres, run := points.new_run())
        return run.nearest[:n].copy(), run.distances[:n]

    if suits_wide(X, centres):
        squares = wide_squares(X, centres)
        labels = squares.argmin(axis=1)
        return labels.astype(np.int32), squares[np.arange(n), labels]

    scale = unit_scale(np.abs(centres).max())
    labels, distances = np.empty(n, np.int32), np.empty(n)
    aimed = (centres * scale).astype(X.dtype)
    thread_map(
        lambda rows: _kernels.points.predict(
            X[rows], scale, aimed, labels[rows], distances[rows]
        ),
        _slices(X, len(centres)),
    )
    return labels, distances


def suits_wide(X: Array, centres: Array) -> bool:
    """Tell whether dense rows are wide, and the centres few."""
    return X.shape[1] >= WIDE_ROW and len(centres) <= FEW_CENTRES


def wide_squares(X: Array, centres: Array) -> Array:
    """Give the squared distances from wide rows to few centres, at X's precision."""
    (k, n_features), width = centres.shape, _kernels.simd.lanes(X.dtype)
    scale, overlap = unit_scale(np.abs(centres).max()), -n_features % width
    aimed = _kernels.simd.aligned_empty((k + -k % 4, n_features + overlap), X.dtype)
    whole = aimed.shape[1] - width
    aimed[:] = 0
    aimed[:k, :whole] = centres[:, :whole] * scale
    aimed[:k, whole + overlap :] = centres[:, whole:] * scale
    is_new = (np.arange(width) >= overlap).astype(X.dtype)
    out = np.empty((len(X), len(aimed)))
    thread_map(
        lambda rows: _kernels.points.measure_wide(
            X[rows], scale, aimed, is_new, out[rows]
        ),
        _slices(X, k),
    )
    return out[:, :k] / scale / scale


def _slices(X: Array, k: int) -> list[slice]:
    chunks = row_chunks(len(X), X.shape[1] * (1 + k / 16), len(X) // 256)
    return [slice(*chunk) for chunk in chunks]
