"""A quick look for many clusters, before any clusterer is asked to find them.

Ward's tree of a sample costs less than one k-means fit, and holds every k. Merging two
real clusters costs far more than merging two parts of one, so the cost of the merges
drops sharply at the number of clusters. In a single cloud it falls smoothly.
"""

import numpy as np

from skclustval._selection.problem import MIN_GROUPS
from skclustval._statistics import MAX_REPLICATES, Data, Partition, Sample, parted_share
from skclustval._typing import Array
from skclustval.cluster import build_tree, cut_tree

SAMPLE_ROWS = 1000
#: The most clusters that are sought unless the user asks for more.
MAX_K = 300
#: From ten clusters on, the cost falls by less than this factor in most single
#: clouds (``benchmarks/structure.py fit``). In the others, a few more k are tried.
SHARP_DROP = 2.5
#: A sample blurs the drop over about this share of k to each side.
BLUR = 0.05
#: With this many sampled rows each, hardly a cluster is missed.
ROWS_PER_CLUSTER = 15
#: What "nearly all" means, of clusters, of rows or of a sum of squares.
NEARLY_ALL = 0.95


class Survey:
    """The numbers of clusters at which a sample's tree has sharp drops."""

    def __init__(self, data: Data, sample: Sample, groups: Array | None) -> None:
        n_specimens = data.n if groups is None else groups.max() + 1
        self._data = data
        self._counts: list[int]
        #: Clusters of up to so many rows may be the repeat scans of one specimen.
        self._most_repeats = MAX_REPLICATES if groups is None else 0
        self._may_add_rows = groups is None and data.n_rows > SAMPLE_ROWS
        self._grow(sample)
        wanted = min(ROWS_PER_CLUSTER * max(self.counts(1), default=0), n_specimens)
        if wanted > 1.2 * sample.data.n_rows:
            self._grow(Sample(data, int(wanted), groups))

    def _grow(self, sample: Sample) -> None:
        self._sample, points, n_rows = sample, sample.data, self._data.n
        least = 3 if self._most_repeats else 2
        most = int(
            min(MAX_K, points.n_rows // least, n_rows // (self._most_repeats + 1))
        )
        self._k = k = np.arange(2, most + 1)
        if not len(k):
            self._steps, self._counts = np.empty(0), []
            return
        self._merges = build_tree(points, "ward")
        costs = self._merges.heights[::-1] ** 2  # costs[k - 1] leads from k + 1 to k
        costs = np.maximum(costs, 1e-24 * costs[0] + np.finfo(float).tiny)
        blur = (BLUR * k).astype(np.intp)
        self._steps = costs[k - 2] / costs[k - 1]
        self._drops = costs[k - 2 - blur] / costs[k - 1 + blur]
        self._counts = self._find_counts(1)

    def counts(self, above: int) -> list[int]:
        """List the k of the sharp drops beyond some k."""
        return [k for k in self._counts if k > above]

    def _find_counts(self, above: int) -> list[int]:
        """List the sharpest drop, the sharpest beyond that, and so on."""
        drops: Array = np.where((1 - BLUR) * self._k > above, self._drops, 0)
        if drops.max(initial=0) < SHARP_DROP:
            return []
        rough = self._k[drops.argmax()]
        is_near = (abs(self._k - rough) <= BLUR * rough + 1) & (self._k > above)
        k = int(self._k[np.where(is_near, self._steps, 0).argmax()])
        return [k, *self._find_counts(k + int(BLUR * k))]

    def step(self, k: int) -> float:
        """Tell how many times as much the merge from k costs as the merge to k."""
        return float(self._steps[k - 2]) if 2 <= k < len(self._steps) + 2 else 1.0

    def plain_partition(self, above: int) -> Partition | None:
        """Cut the sample at the last such drop that leaves groups plainly apart."""
        for k in self.counts(above + int(BLUR * above))[::-1]:
            labels = cut_tree(self._merges.linkage_matrix(), k)
            if self._share(self._sample.data, labels) > NEARLY_ALL:
                return Partition(self._sample.data, labels)
        return None

    def is_plain(self, labels: Array) -> bool:
        """Tell whether the clusters of some labels of all rows are plainly apart."""
        return self.plain_share(labels) > NEARLY_ALL

    def plain_share(self, labels: Array) -> float:
        """Give the share of them that are. Rare ones get more rows into the sample."""
        sample, sizes = self._sample, np.bincount(labels)
        sampled = np.bincount(labels[sample.rows], minlength=len(sizes))
        is_rare = 2 * sampled < np.minimum(sizes, ROWS_PER_CLUSTER)
        if self._may_add_rows and is_rare.any():
            more = [np.flatnonzero(labels == c) for c in np.flatnonzero(is_rare)]
            rows = np.union1d(
                sample.rows, np.hstack([r[:ROWS_PER_CLUSTER] for r in more])
            )
            sample, labels = Sample(self._data.take(rows), len(rows)), labels[rows]
        seen = labels[sample.rows]
        # A cluster of some specimens' later repeats has no row here, and is not plain.
        n_parted = self._share(sample.data, seen) * len(np.unique(seen))
        return n_parted / np.count_nonzero(sizes)

    def _share(self, points: Data, labels: Array) -> float:
        k = labels.max() + 1
        may_be_specimens = k >= MIN_GROUPS and self._data.n <= self._most_repeats * k
        return 0.0 if may_be_specimens else parted_share(points, labels)
