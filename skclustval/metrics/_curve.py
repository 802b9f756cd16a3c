"""What a selection rule knows of a curve, beside its values."""

from collections.abc import Callable, Sequence

import numpy as np

from skclustval._statistics import Partition, lazy
from skclustval._typing import Array


class Curve:
    """The points of a curve over k, which is all that most rules read."""

    def __init__(self, k: Array, is_exhausted: Array) -> None:
        #: The numbers of clusters, in increasing order.
        self.k = k
        #: The largest that was asked for. Any beyond it only serve as neighbours.
        self.last_k = k[-1]
        #: Whether each cluster is a single point, so that nothing is left to split.
        self.is_exhausted = is_exhausted

    def at_step(self, values: Array, step: int) -> Array:
        """Give the value at k + step for each k, or NaN where the curve has none."""
        by_k = dict(zip(self.k, values, strict=True))
        return np.array([by_k.get(k + step, np.nan) for k in self.k])


class SearchCurve(list[Partition], Curve):
    """The curve of a search. It is also the list of its partitions."""

    def __init__(self, partitions: Sequence[Partition]) -> None:
        super().__init__(partitions)
        self.k = np.array([partition.k for partition in self])
        self.last_k = (self[0].last or self[0]).k

    @lazy
    def is_exhausted(self) -> Array:  # type: ignore[override]
        """Whether each partition's clusters are single points."""
        return np.array([not partition.inertia for partition in self])

    def measure(self, statistic: Callable[[Partition], float], values: Array) -> Array:
        """Give a statistic of each partition that has a value, and NaN for the rest."""
        pairs = zip(self, values, strict=True)
        return np.array([np.nan if np.isnan(v) else statistic(p) for p, v in pairs])
