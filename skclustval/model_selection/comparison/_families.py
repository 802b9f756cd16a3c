"""AutoCluster's other families, as rivals of k-means in a variant's space."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClusterMixin

from skclustval._base import VersionedEstimator
from skclustval._selection import Candidate, Panel, Pool, Setting, View, panel
from skclustval._statistics import Data, Partition
from skclustval._typing import Array, Table
from skclustval.cluster import Fit, Path


class FamilyClusterer(ClusterMixin, VersionedEstimator):
    """One of AutoCluster's families. A row takes its nearest sampled row's cluster.

    Parameters
    ----------
    family : str
        Its name.
    value : int or float
        Its number of clusters, or Leiden's resolution.
    random_state : int, default=0
        Seeds it.
    """

    def __init__(self, family: str, value: float, random_state: int = 0) -> None:
        self.family = family
        self.value = value
        self.random_state = random_state

    def fit(self, X: Table, y: Any = None) -> Self:
        """Cluster X."""
        return self._fit_view(View(Data.read(X), None, self.random_state))

    def predict(self, X: Table) -> Array:
        """Assign rows to the clusters."""
        return self._point_labels[self._nearest.find(X)[0]]

    def _fit_view(self, view: View) -> Self:
        (labels,) = view.panel.propose(self.family, [self.value])
        # Of equal points, only one is ever the nearest.
        used = np.unique(labels[view.sources])
        self._point_labels = np.searchsorted(used, labels).clip(max=len(used) - 1)
        self._nearest, self.labels_ = view.nearest, self._point_labels[view.sources]
        return self


class PointsPath(Path):
    """Runs a `FamilyClusterer` on parts of a panel's points, which need no view."""

    compiled = True

    def _fit(
        self, X: Table, k_values: Sequence[Any], weights: Array | None
    ) -> list[Fit]:
        points = Panel(X, self.estimator.random_state)
        found = points.propose(self.estimator.family, k_values)
        return [Fit(None, labels) for labels in found]


def propose_rivals(pool: Pool, setting: Setting, view: View) -> Iterator[Candidate]:
    """Give the splits that k-means has not found, within the variant's range of k."""
    if not view.is_measurable:
        return
    own = [one for one in pool.valid if one.setting is setting]
    seen = {panel.renumber(one.partition.labels).tobytes() for one in own}
    space: Any = pool.spaces[setting]
    points, asked = view.panel.data, pool.asked[setting]
    most = points.count_distinct(min(asked[-1], points.n_rows - 1))
    k_values = [k for k in asked if 1 < k <= most]
    for family in (one for one in panel.FAMILIES if one != panel.KMEANS):
        values: Sequence[Any] = [
            k for k in k_values if k <= panel.MOST_USUAL_K.get(family, k)
        ]
        values = view.panel.usual_values(family) if family == panel.LEIDEN else values
        view.panel.propose(family, values)  # all at once, to share the work
        for value in values:
            clusterer = FamilyClusterer(family, value, view.panel.seed)._fit_view(view)
            sizes = np.bincount(labels := clusterer.labels_)
            is_valid = sizes.min() >= (pool.plan.min_cluster_size or 1)
            key = panel.renumber(labels).tobytes()
            if is_valid and (k := len(sizes)) in k_values and key not in seen:
                seen.add(key)
                partition = Partition.from_labels(space.data, labels)
                yield Candidate(setting, space, k, Fit(clusterer, labels), partition, k)
