"""Read a finished hierarchy: its cuts, and how well it describes the data."""

from collections.abc import Sequence

import numpy as np

from skclustval import _kernels
from skclustval._statistics import STRIP_VALUES, Data, measure_strip
from skclustval._typing import Array

#: Values that spread less than this share of their size are equal but for rounding.
NEGLIGIBLE_SPREAD = 1e-12


def label_nodes(tree: Array, k: int) -> Array:
    """Undo the last k - 1 merges, and label the rows and the nodes that remain."""
    children = np.ascontiguousarray(tree[:, :2], np.intp)
    n = len(children) + 1
    if k > n:
        raise ValueError(f"n_samples={n} should be >= n_clusters={k}.")
    labels = np.empty(2 * n - k, np.intp)
    _kernels.trees.cut(children, k, labels)
    return labels


def cut_tree(tree: Array, k: int) -> Array:
    """Give exactly k clusters, whatever the heights, numbered as their rows appear."""
    return label_nodes(tree, k)[: len(tree) + 1].copy()


def ward_within_ss(heights: Array, k_values: Sequence[int]) -> Array:
    """Give each cut's sum of squares: a merge adds half its squared height."""
    sums = np.concatenate([[0], np.cumsum(heights**2) / 2])
    return sums[len(sums) - np.asarray(k_values)]


def structure_coefficient(tree: Array) -> float:
    """Give one minus the mean height at which a row joins, as a share of the top."""
    heights, n_rows_joining = tree[:, 2], (tree[:, :2] <= len(tree)).sum(axis=1)
    if not heights.any():
        return np.nan
    return float(1 - heights @ n_rows_joining / (len(tree) + 1) / heights.max())


def cophenetic_correlation(data: Data, tree: Array) -> float:
    """Correlate the distances with the heights at which rows meet, in linear memory."""
    n, (order, steps, n_pairs) = data.n_rows, _lay_out(tree)
    heights = tree[:, 2] - np.average(tree[:, 2], weights=n_pairs) if n > 1 else steps
    sums, origin = np.zeros(3), 0.0
    size = min(STRIP_VALUES // (4 * n) + 1, data.tile_side)
    for first in range(0, n, size):
        strip = measure_strip(data, order[first:][:size], order[:first])[:, :-1]
        last = strip.shape[1]
        is_pair = np.arange(last) < np.arange(first, last + 1)[:, None]
        # Two rows meet in the last of the merges that close the gaps between them.
        gaps = (steps[:last] * is_pair)[:, ::-1]
        meetings = np.maximum.accumulate(gaps, axis=1)[:, ::-1][is_pair]
        origin = origin or strip[is_pair].sum() / max(len(meetings), 1)
        distances = strip[is_pair] - origin
        sums += distances.sum(), distances @ distances, distances @ heights[meetings]
    spread = np.sqrt(max(sums[1] - sums[0] ** 2 / max(n_pairs.sum(), 1), 0))
    if n < 3 or np.ptp(heights) <= NEGLIGIBLE_SPREAD * tree[:, 2].max() or not spread:
        raise ValueError(
            "The cophenetic correlation is 0/0, as all rows are equally far apart, or "
            "all merge at one height."
        )
    return float(sums[2] / spread / np.sqrt(n_pairs @ heights**2))


def _lay_out(tree: Array) -> tuple[Array, Array, Array]:
    """Order the rows as a dendrogram does.

    Also give the merge that closes each gap, and the pairs of rows that each joins.
    """
    n, children = len(tree) + 1, tree[:, :2].astype(np.intp)
    sizes = np.r_[np.ones(n), tree[:, 3]].astype(np.intp)
    starts = np.zeros(2 * n - 1, np.intp)
    for step, (left, right) in reversed(list(enumerate(children.tolist()))):
        starts[left], starts[right] = starts[n + step], starts[n + step] + sizes[left]
    gaps = starts[children[:, 1]]
    return np.argsort(starts[:n]), np.argsort(gaps), sizes[children].prod(axis=1)
