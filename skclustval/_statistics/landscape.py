"""The rows as the valley index sees them: a sample, on a few axes, without ties."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skclustval._statistics.data import Data
from skclustval._statistics.embedding import principal_axes
from skclustval._statistics.lazy import lazy
from skclustval._statistics.spanning import SpanningTree, spanning_tree
from skclustval._typing import Array, Matrix

#: A cluster with 0.5% of the rows has about 50 in a sample of this size.
MAX_LANDSCAPE_ROWS = 10_000
MAX_AXES = 20
#: A row's density is read from the distance to this neighbour.
CORE_RANK = 5
N_NEIGHBORS = 64
#: A quarter of those known, so that a fourfold density can show. By chance, a cloud
#: hardly ever has a gap that so many neighbours fail to cross.
NEAR_RANK = 16


class Landscape:
    """The points among which valleys are sought, with their neighbours and tree.

    Attributes
    ----------
    points : ndarray of shape (n_points, n_axes)
        The points of a `Sample` on a few principal axes, in units of the first.
    """

    def __init__(self, X: Matrix) -> None:
        points = X @ principal_axes(X, _count_axes(*X.shape))
        self.points = points / (points[:, 0].std() or 1)
        self.data = Data(self.points)

    def _nearest(self) -> tuple[Array, Array]:
        return self.data.neighbors(min(N_NEIGHBORS, len(self.points) - 1))

    @lazy
    def neighbors(self) -> Array:
        """Each point's nearest others, in order."""
        return self._nearest()[1]

    @lazy
    def reaches(self) -> Array:
        """The distances to those neighbours."""
        return self._nearest()[0]

    @lazy
    def cores(self) -> Array:
        """Each point's distance to a near neighbour: small where rows are dense."""
        return self.reaches[:, :CORE_RANK].max(axis=1)

    @lazy
    def islands(self) -> Array:
        """Labels of the parts between which no point has a near neighbour."""
        near = self.neighbors[:, :NEAR_RANK]
        starts = np.arange(0, near.size + 1, near.shape[1])
        shape = len(near), len(near)
        links = sparse.csr_array((np.ones(near.size), near.ravel(), starts), shape)
        return connected_components(links, directed=False)[1]

    @lazy
    def tree(self) -> SpanningTree:
        """The spanning tree of mutual reachability, which keeps to dense ground."""
        return spanning_tree(self.data, self.cores)


def _count_axes(n_rows: int, n_features: int) -> int:
    # Each further axis can serve one further cluster, which takes ten rows to show.
    return min(max(n_rows // 10, 3), MAX_AXES, n_features)
