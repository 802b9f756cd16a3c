"""The minimum spanning tree of a data set, under any metric, in linear memory."""

from typing import NamedTuple

import numpy as np

from skclustval import _kernels
from skclustval._parallel import checkpoint, thread_map
from skclustval._statistics.data import Data
from skclustval._statistics.distances import (
    Minkowski,
    Precomputed,
    Ratio,
    as_dense,
    gather_panels,
)
from skclustval._typing import Array

#: Prim's algorithm reads all rows at each step, so tiles are quicker on wider data.
MAX_PRIM_FEATURES = 96
#: Operations in one call of a resumable kernel: a fraction of a second.
WORK_PER_CALL = 1 << 28
#: The most distances in one strip.
STRIP_VALUES = 1 << 22


class SpanningTree(NamedTuple):
    """The n - 1 edges, by increasing weight and then distance."""

    edges: Array  #: the two rows of each edge
    weights: Array  #: the distance, or the mutual reachability under core distances
    distances: Array  #: the plain distance

    def linkage_matrix(self) -> Array:
        """Give the single-linkage tree in scipy's format."""
        return linkage_matrix(self.edges, self.weights)


def spanning_tree(data: Data, core_distances: Array | None = None) -> SpanningTree:
    """Give the minimum spanning tree. Row weights play no part.

    Under `core_distances` an edge weighs the largest of its distance and its two rows'
    core distances. Ties go to the shorter distance, and those that remain are settled
    by the rows' values, so the tree does not depend on their order.
    """
    order = _canonical_order(data)
    core = np.zeros(len(order))
    if core_distances is not None:
        core[:] = core_distances[order]
    if isinstance(data.metric, Precomputed):
        grow = _prim_of_matrix
    elif data.metric.name == "haversine" and data.n_features == 2 and not core.any():
        grow = _by_chords
    else:
        grow = _prim if _suits_prim(data) else _slink
    ends, weights, distances = grow(data, order, core)
    by_weight = np.lexsort((distances, weights))
    return SpanningTree(
        order[ends[by_weight].astype(np.intp)], weights[by_weight], distances[by_weight]
    )


def linkage_matrix(pairs: Array, heights: Array) -> Array:
    """Give scipy's format of merges in order, each named by a row of either side."""
    matrix = np.empty((len(pairs), 4))
    matrix[:, 2] = heights
    _kernels.spanning.name_merges(pairs, np.arange(2 * len(pairs) + 1), matrix)
    return matrix


def _canonical_order(data: Data) -> Array:
    """Sort the rows by what they hold."""
    X = data.X
    if data.is_sparse:
        return np.argsort(X @ np.random.default_rng(0).random(data.n_features))
    if isinstance(data.metric, Precomputed):
        # Sums of integers are exact, so the order of the columns cannot change them.
        unit = float(X.max()) / 2**30 or 1.0
        parts = (part / unit for part in np.array_split(X, X.size // 32768 + 1))
        sums = [np.rint(part, out=part).sum(1, dtype=float) for part in parts]
        return np.argsort(np.concatenate(sums), kind="stable")
    order = np.argsort(X[:, 0])
    is_strict = (np.diff(X[order, 0]) > 0).all()
    return order if is_strict else np.lexsort(X.T[::-1])


def _suits_prim(data: Data) -> bool:
    if data.is_sparse or data.n_features > MAX_PRIM_FEATURES:
        return False
    if isinstance(data.metric, Ratio):
        return data.metric.is_defined_on(data.X)
    return isinstance(data.metric, Minkowski)


def _by_chords(data: Data, order: Array, core: Array) -> tuple[Array, Array, Array]:
    """Grow the tree of places on a sphere, whose arcs rank as their chords do."""
    latitude, longitude = as_dense(data.X).T.astype(float)
    radius = np.cos(latitude)
    points = radius * np.cos(longitude), radius * np.sin(longitude), np.sin(latitude)
    ends = _prim(Data(np.column_stack(points)), order, core)[0]
    a, b = order[ends.astype(np.intp)].T
    north, east = (np.sin((x[a] - x[b]) / 2) ** 2 for x in (latitude, longitude))
    arcs = 2 * np.arcsin(np.sqrt(np.clip(north + radius[a] * radius[b] * east, 0, 1)))
    return ends, arcs, arcs


def _prim(data: Data, order: Array, core: Array) -> tuple[Array, Array, Array]:
    kernels, tiles, n = _kernels.spanning, _kernels.tiles, len(order)
    if isinstance(data.metric, Ratio):
        kind, factors = data.metric.formula(data.n_features)
    else:
        assert isinstance(data.metric, Minkowski)
        kind, factors = tiles.KINDS[data.metric.kind], np.zeros((2, 3))
    defers_roots = kind == tiles.EUCLIDEAN and not core.any()
    panels = gather_panels(data.points, order, tiles.LANES)
    panels[-1, :, (n - 1) % tiles.LANES + 1 :] = np.inf
    columns = np.full((kernels.ROW + 1, len(panels) * tiles.LANES), np.inf)
    columns[kernels.CORE, :n], columns[kernels.ROW, :n] = core, np.arange(n)
    state = _kernels.simd.aligned_empty((len(panels), len(columns), tiles.LANES), float)
    state[:] = columns.reshape(len(columns), -1, tiles.LANES).swapaxes(0, 1)

    joined, slot = np.empty((n, len(columns))), 0
    steps = WORK_PER_CALL // panels.size + 1
    for first in range(0, n, steps):
        checkpoint()
        slot = kernels.prim(
            panels,
            state,
            tiles.SQUARED if defers_roots else kind,
            factors,
            slot,
            n - first,
            joined[first : first + steps],
        )
    lengths = joined[1:, [kernels.WEIGHT, kernels.DISTANCE]].T
    weights, distances = np.sqrt(lengths) if defers_roots else lengths
    return joined[1:, [kernels.PARENT, kernels.ROW]], weights, distances


def _prim_of_matrix(
    data: Data, order: Array, core: Array
) -> tuple[Array, Array, Array]:
    n, place = len(order), np.argsort(order)
    rows, edges = order.astype(np.uintp), np.full((3, n), np.inf)
    steps = WORK_PER_CALL // (4 * n) + 1
    for first in range(1, n, steps):
        checkpoint()
        last = min(first + steps, n)
        _kernels.spanning.prim_of_matrix(data.X, core[place], rows, edges, first, last)
    weights, distances, parents = edges[:, 1:]
    ends = np.column_stack([parents, rows[1:]]).astype(np.intp)
    return place[ends], weights, distances


def _slink(data: Data, order: Array, core: Array) -> tuple[Array, Array, Array]:
    n = len(order)
    joins, edges = np.empty(n, np.uintp), np.empty((3, n))
    height = min(STRIP_VALUES // n + 1, data.tile_side)
    for first in range(0, n, height):
        strip = measure_strip(data, order[first:][:height], order[:first])
        _kernels.spanning.slink(strip, first, core, joins, edges)
    weights, distances, ends = edges[:, :-1]
    return np.column_stack(np.divmod(ends, n)), weights, distances


def measure_strip(data: Data, rows: Array, others: Array) -> Array:
    """Give the distances from a few rows to some others, and then to one another."""
    _ = data.points  # embed once, not on each thread
    blocks = [*data.blocks(others), rows]
    work = len(rows) * len(others) * data.pair_cost
    return np.hstack(thread_map(lambda block: data.tile(rows, block), blocks, work))
