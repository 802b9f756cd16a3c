"""Build a hierarchy under each linkage."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skclustval import _kernels
from skclustval._input import read_only
from skclustval._parallel import checkpoint
from skclustval._statistics import (
    WORK_PER_CALL,
    Data,
    Points,
    as_dense,
    gather_panels,
    linkage_matrix,
    spanning_tree,
)
from skclustval._typing import Array
from skclustval.cluster._memory import distance_matrix, free_bytes, matrix_fits

#: These merge centroids, so their distances must be Euclidean.
GEOMETRIC_LINKAGES = ("ward", "centroid", "median")
LINKAGES = ("single", "complete", "average", "weighted", *GEOMETRIC_LINKAGES, "diana")
#: From this many features on, a search of the centroids is slower than of a matrix.
WIDE = 48
#: Ward's linkage takes a matrix only if it is at most this many times the data's size.
MAX_MATRIX_RATIO = 64


class Merges(NamedTuple):
    """The n - 1 merges in order, each named by a row of either side."""

    pairs: Array
    heights: Array
    #: Some cluster had two nearest ones, so other trees may be as good.
    met_tie: bool = False

    def linkage_matrix(self) -> Array:
        """Give the tree in scipy's format."""
        return linkage_matrix(self.pairs, self.heights)


def build_tree(data: Data, linkage: str) -> Merges:
    """Merge or divide all rows."""
    if linkage == "single":
        return Merges(*spanning_tree(data)[:2])
    if linkage == "ward" and not _ward_takes_matrix(data):
        return _merge_centroids(data)
    if not matrix_fits(data.n_rows):
        raise MemoryError(
            f"linkage={linkage!r} holds the distances between all {data.n_rows:,} "
            f"rows, which take {8e-9 * data.n_rows**2:,.1f} GB, and only "
            f"{1e-9 * free_bytes():,.1f} GB are free. Fit a sample and predict the "
            "rest, or use linkage='single', or 'ward' on dense features: those two "
            "need no such matrix."
        )
    matrix = distance_matrix(data)
    return _divide(matrix) if linkage == "diana" else _merge(matrix, linkage)


def _ward_takes_matrix(data: Data) -> bool:
    n, n_features = data.X.shape
    if not data.has_features or (data.is_sparse and n_features >= n):
        return True
    is_wide = n_features >= WIDE and n <= MAX_MATRIX_RATIO * n_features
    return is_wide and not data.is_weighted and matrix_fits(n, 0.5)


def _padded(values: Array, fill: float) -> Array:
    lanes = _kernels.merging.LANES
    out = _kernels.simd.aligned_empty((-(-len(values) // lanes) * lanes,), float)
    out[: len(values)], out[len(values) :] = values, fill
    return out


def _plant(sizes: Array, terms: Array) -> Any:
    """Give the forest in which each row is a cluster."""
    n = len(sizes)
    return _kernels.merging.Forest(
        sizes=sizes.copy(),
        slot_of=np.arange(n),
        cluster_in=np.arange(len(terms)),
        terms=terms,
        costs=_padded(np.zeros(n), np.inf),
        links=np.arange(n + 1),
        status=np.zeros(3, np.intp),
        pairs=np.empty((n - 1, 2), np.intp),
        heights=np.empty(n - 1),
    )


def _run(resume: Callable[[int], None], state: Any, step_cost: int) -> None:
    """Call a kernel in short bursts, between which Ctrl-C is seen."""
    while state.status[0] < len(state.pairs):
        checkpoint()
        resume(WORK_PER_CALL // step_cost + 1)


def _by_height(forest: Any, heights: Array) -> Merges:
    """Sort a chain's merges. Those that tie keep their order, so children go first."""
    kernels = _kernels.merging
    order = np.argsort(heights)
    heights = heights[order]
    is_higher = heights[1:] > heights[:-1] * kernels.TIE
    if not is_higher.all():
        order = order[np.lexsort((order, np.r_[0, np.cumsum(is_higher)]))]
    return Merges(forest.pairs[order], heights, bool(forest.status[kernels.MET_TIE]))


def _merge_centroids(data: Data) -> Merges:
    kernels, n = _kernels.merging, data.n_rows
    X = read_only(as_dense(data.points.values))
    panels = gather_panels(Points(X), np.arange(n), kernels.LANES)
    # Unlike the mean, this origin takes no digits from rows that are near zero.
    panels -= np.clip(0, panels.min(axis=0).min(axis=1), panels.max(0).max(1))[:, None]
    panels[-1, :, (n - 1) % kernels.LANES + 1 :] = np.inf
    forest = _plant(data.weights, _padded(1 / data.weights, 1))
    _run(partial(kernels.follow_chain, panels, forest, kernels.WARD), forest, X.size)
    gaps = np.subtract(X[forest.pairs[:, 0]], X[forest.pairs[:, 1]], dtype=float)
    kernels.ward_heights(gaps, data.weights.copy(), np.zeros(X.shape), forest)
    return _by_height(forest, np.sqrt(forest.heights))


def _merge(matrix: Array, linkage: str) -> Merges:
    kernels, n = _kernels.merging, len(matrix)
    forest = _plant(np.ones(n), _padded(np.zeros(n), np.inf))
    arguments = matrix, forest, kernels.LINKAGES.index(linkage)
    if linkage in GEOMETRIC_LINKAGES:
        np.square(matrix, out=matrix)
    if linkage in ("centroid", "median"):
        bounds = _padded(np.zeros(n), np.inf)
        _run(partial(kernels.merge_closest, bounds, *arguments), forest, 16 * n)
        return Merges(forest.pairs, np.sqrt(forest.heights))
    _run(partial(kernels.follow_chain, *arguments), forest, 16 * n)
    return _by_height(
        forest, np.sqrt(forest.heights) if linkage == "ward" else forest.heights
    )


def _divide(matrix: Array) -> Merges:
    n = len(matrix)
    spans = np.zeros((n - 1, 3), np.intp)
    spans[:1, 1] = n
    division = _kernels.trees.Division(
        rows=np.arange(n),
        sums=np.zeros(n),
        fresh_sums=np.full(n, np.inf),
        spans=spans,
        status=np.array([0, 1, 0], np.intp),
        scratch=np.empty((4, n)),
        pairs=np.empty((n - 1, 2), np.intp),
        diameters=np.zeros(n - 1),
    )
    _run(partial(_kernels.trees.divide, matrix, division), division, 4)
    # The widest cluster splits first, and a parent before a child that is as wide.
    order = np.argsort(-division.diameters, kind="stable")[::-1]
    return Merges(division.pairs[order], division.diameters[order])
