"""Six families of clustering on the same points.

They are AutoCluster's candidates, and the second opinions by which any clustering is
weighed: what is really in the data tends to be found by methods of different kinds.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skclustval import _kernels
from skclustval._parallel import thread_map
from skclustval._statistics import (
    Data,
    Graph,
    Landscape,
    Partition,
    Valleys,
    count_neighbors,
    lazy,
    linkage_matrix,
    neighbor_graph,
)
from skclustval._typing import Array
from skclustval.cluster import (
    KMeans,
    LeidenPath,
    Merges,
    Mixtures,
    build_tree,
    cut_tree,
    find_communities,
    path_for,
)

#: Of equal partitions, the first family's is reported.
FAMILIES = KMEANS, MIXTURE, WARD, DENSITY, GENIE, LEIDEN = (
    *("k-means", "Gaussian mixture", "Ward", "density", "Genie", "Leiden"),
)
#: The most rows and axes that the families work on. A cluster with 0.5% of the rows has
#: about 25 among them.
MAX_ROWS, MAX_AXES = 5000, 100
#: The numbers of clusters to try: every one at first, and then a fifth more each time.
USUAL_K = (*range(2, 13), 14, 16, 18, 20, 24, 29, 35, 42, 50, 60, 72, 87, 104, 125, 150)
#: Beyond these k, a family is tried only where the data or the user asks for it.
MOST_USUAL_K = {MIXTURE: 20, DENSITY: 50, GENIE: 50}
MOST_RESTARTED_K = 12
#: A full covariance on more axes has too many parameters for a small cluster.
MIXTURE_AXES = 6
#: The Gini index of the sizes that Genie's authors recommend. Whole, so ties are exact.
GENIE_PERCENT = 30
#: Fewer rows have no quartiles.
MIN_ROWS = 3


def most_clusters(n_rows: int) -> int:
    """Give the largest usual k: five rows a cluster, or three up to ten clusters."""
    return max(n_rows // 5, min(n_rows // MIN_ROWS, 10))


def renumber(labels: Array) -> Array:
    """Name clusters as their rows appear, so that equal partitions are equal."""
    _, firsts, codes = np.unique(labels, return_index=True, return_inverse=True)
    return firsts.argsort().argsort()[codes]


class Panel:
    """Clusters dense points by each family, and remembers what it found."""

    def __init__(self, points: Array, seed: int) -> None:
        self.data, self.seed = Data(points), seed
        self._found: dict[tuple[str, Any], Array] = {}

    @lazy
    def neighbors(self) -> tuple[Array, Array]:
        return self.data.neighbors(count_neighbors(self.data.n_rows))

    @lazy
    def graph(self) -> Graph:
        return neighbor_graph(*self.neighbors)

    @lazy
    def valleys(self) -> Valleys:
        return Valleys(Landscape(self.data.X))

    @lazy
    def mixtures(self) -> Mixtures:
        return Mixtures(self.valleys.landscape.points[:, :MIXTURE_AXES])

    def usual_values(self, family: str) -> Sequence[Any]:
        """List the k, or for Leiden the resolutions, at which a family is tried."""
        if family == LEIDEN:
            return LeidenPath.default_values
        most = min(
            most_clusters(self.data.n_rows), MOST_USUAL_K.get(family, USUAL_K[-1])
        )
        most = self.data.count_distinct(most)
        return [k for k in USUAL_K if k <= most]

    def propose(self, family: str, values: Sequence[Any]) -> list[Array]:
        """Give a family's labels at each k, or resolution."""
        if new := [value for value in values if (family, value) not in self._found]:
            for value, labels in zip(new, self._cluster(family, new), strict=True):
                self._found[family, value] = renumber(labels)
        return [self._found[family, value] for value in values]

    def _cluster(self, family: str, values: list) -> list[Array]:
        if family == LEIDEN:
            return find_communities(self.graph, values, self.seed)
        if family == KMEANS:
            return self._kmeans(values)
        if family == MIXTURE:
            return thread_map(self.mixtures.refine, self.propose(KMEANS, values))
        tree = self._ward.linkage_matrix() if family == WARD else self._tree(family)
        return [cut_tree(tree, k) for k in values]

    def _kmeans(self, k_values: list[int]) -> list[Array]:
        """Restart at small k. At large k, Ward's clusters are a quicker start."""
        few, X = [k for k in k_values if k <= MOST_RESTARTED_K], self.data.X
        path = path_for(KMeans(n_init=4, random_state=self.seed))

        def refine(start: Array) -> Array:
            centres = Partition(self.data, start).means.high
            return KMeans(len(centres), init=centres).fit(X).labels_

        starts = self.propose(WARD, k_values[len(few) :])
        return (path.labels(X, few) if few else []) + thread_map(
            refine, starts, X.size * 100
        )

    @lazy
    def _ward(self) -> Merges:
        return build_tree(self.data, "ward")

    def _tree(self, family: str) -> Array:
        """Order the edges of the spanning tree, so that the last are cut first."""
        edges, heights, _ = self.valleys.landscape.tree
        if family == GENIE:
            order = _kernels.density.genie_order(edges, GENIE_PERCENT)
        else:
            levels = np.log(np.maximum(heights, 1e-12 * heights[-1]))  # equal rows: 0
            masses = _kernels.density.excess_masses(edges, levels)
            order = np.argsort(masses, kind="stable")
        return linkage_matrix(edges[order], np.zeros(len(edges)))
