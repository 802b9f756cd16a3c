"""scikit-learn's AgglomerativeClustering: one tree, cut many times."""

import copy
import heapq
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse

from skclustval import _kernels
from skclustval._statistics import Data
from skclustval._typing import Array, Estimator, Matrix, Table
from skclustval.cluster._linkage import Merges, build_tree
from skclustval.cluster._path import Fit, Path
from skclustval.cluster._tree import cut_tree, label_nodes, ward_within_ss


class AgglomerativePath(Path):
    """Fits the user's estimator once.

    Where only labels or sums of squares are wanted, Ward's tree comes from our own
    kernel, unless a tie leaves scikit-learn free to give other partitions.
    """

    shares_work = True

    def __init__(self, estimator: Estimator, k_parameter: str | None) -> None:
        super().__init__(estimator, k_parameter)
        self.compiled = self.rotation_invariant = (
            estimator.linkage == "ward"
            and estimator.metric in ("euclidean", "l2")
            and estimator.connectivity is None
        )

    def _fit(
        self, X: Table, k_values: Sequence[Any], weights: Array | None
    ) -> list[Fit]:
        """Give a fitted copy for each k. All share the tree."""
        tree, fits = self._with_k(1).fit(X), []
        for k in k_values:
            fitted = copy.copy(tree)
            fitted.n_clusters = fitted.n_clusters_ = k
            fitted.labels_ = _cut_in_heap_order(tree.children_, k)
            fits.append(Fit(fitted, fitted.labels_))
        return fits

    def labels(self, X: Matrix, k_values: Sequence[Any]) -> list[Array]:
        """Cut the tree of checked data."""
        if (found := self._only_tree(X, max(k_values), k_values)) is None:
            return super().labels(X, k_values)
        tree, leaves = found[0].linkage_matrix(), found[1]
        return [cut_tree(tree, k)[leaves] for k in k_values]

    def within_ss(self, X: Matrix, k_values: Sequence[int]) -> Array:
        """Read Ward's sums of squares off the heights, without any cut."""
        if (found := self._only_tree(X, max(k_values), [])) is None:
            return super().within_ss(X, k_values)
        return ward_within_ss(found[0].heights, k_values)

    def _only_tree(
        self, X: Matrix, top_k: int, cuts: Sequence[int]
    ) -> tuple[Merges, Array] | None:
        """Give Ward's tree and each row's leaf, if no tie affects these cuts."""
        if not self.compiled or sparse.issparse(X):
            return None
        merges, leaves = build_tree(Data(X), "ward"), np.arange(len(X))
        if merges.met_tie and not merges.heights[0]:
            # A bootstrap's repeated rows tie, but merge first in any case.
            distinct, leaves, counts = np.unique(
                X, axis=0, return_inverse=True, return_counts=True
            )
            merges = build_tree(Data(distinct, weights=counts.astype(float)), "ward")
        heights = np.concatenate([[np.inf], merges.heights[::-1], [0]])
        if merges.met_tie or top_k >= len(heights):
            return None
        is_clear = heights[:-1] > heights[1:] * _kernels.merging.TIE
        return (merges, leaves.ravel()) if all(is_clear[k - 1] for k in cuts) else None


def _cut_in_heap_order(children: Array, k: int) -> Array:
    """Give the labels of a refit, which numbers clusters by their place in a heap."""
    n, labels = len(children) + 1, label_nodes(children, k)
    heap = [-(2 * n - 2)]
    for left, right in children[::-1][: k - 1].tolist():
        heapq.heappush(heap, -left)
        heapq.heapreplace(heap, -right)
    return np.argsort(labels[np.negative(heap)])[labels[:n]]
