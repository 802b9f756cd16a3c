"""Metrics that are a ratio of sums over the features."""

import numpy as np

from skclustval import _kernels
from skclustval._input import (
    read_only,
)
from skclustval._statistics.distances.base import (
    BOOLEAN_METRICS,
    Metric,
    Points,
    gather_panels,
    is_binary,
)
from skclustval._typing import Array


def ratio_factors(p: int) -> dict[str, list[list[float]]]:
    """Give each metric's numerator and denominator, for p features.

    Each lists the factors of the summed gaps, of the summed |a + b|, and of 1.
    """
    return {
        "hamming": [[1, 0, 0], [0, 0, p]],
        "canberra": [[1, 0, 0], [0, 0, 1]],
        "braycurtis": [[1, 0, 0], [0, 1, 0]],
        "dice": [[1, 0, 0], [0, 1, 0]],
        "jaccard": [[2, 0, 0], [1, 1, 1e-300]],  # two empty rows are at distance 0
        "sokalsneath": [[4, 0, 0], [3, 1, 0]],
        "rogerstanimoto": [[2, 0, 0], [1, 0, p]],
        "russellrao": [[1, -1, 2 * p], [0, 0, 2 * p]],
    }


class Ratio(Metric):
    """The metrics that are a ratio of sums over the features."""

    name: str

    def formula(self, n_features: int) -> tuple[int, Array]:
        """Give the kind of gap and the factors, as the kernels take them."""
        ratios = _kernels.ratios
        factors = np.array(ratio_factors(n_features)[self.name], float)
        return ratios.KINDS.get(self.name, ratios.PLAIN), factors

    def takes(self, X: Array) -> bool:
        """Tell whether the formula holds for these rows."""
        return self.name not in BOOLEAN_METRICS or is_binary(X)

    def is_defined_on(self, X: Array) -> bool:
        """Tell whether it holds, and no two of the rows can make it divide by 0."""
        has_constant = self.formula(X.shape[1])[1][1, 2] > 0
        return self.takes(X) and bool(has_constant or (X.min() >= 0 and X.any(1).all()))

    def _measure(self, sides: list[Array]) -> Array:
        if not all(map(self.takes, sides)):
            return super()._measure(sides)
        left, right, ratios = sides[0], sides[-1], _kernels.ratios
        panels = gather_panels(
            Points(read_only(right)), np.arange(len(right)), ratios.LANES
        )
        out = np.empty((len(left), len(panels) * ratios.LANES))
        ratios.tile(*self.formula(left.shape[1]), read_only(left), panels, out)
        return out[:, : len(right)]
