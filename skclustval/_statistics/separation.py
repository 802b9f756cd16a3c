"""Whether clusters are so far apart that no simulation is needed to see it."""

import numpy as np

from skclustval._statistics.data import Data
from skclustval._typing import Array

#: The halves of a uniform stretch are this many standard deviations apart, and those of
#: any other shape with one mode are closer.
UNIFORM = np.sqrt(12)
#: Two Gaussian groups this far apart share about 1% of their rows.
CLEAR = 4.5
#: With m rows on its smaller side, the best cut of one cloud beats `UNIFORM` by up to
#: this share over the root of m. Fewer rows than `MIN_ROWS` may be the end of
#: the tail of a cluster that is over twice as large.
LUCK, MIN_ROWS = 2.5, 4
#: Two rows say little of their spread. Two pairs from one cloud are this far apart
#: about once in a hundred times.
PAIRS = 15
#: Only piles of equal rows, up to rounding, are this far apart.
PILES = 1e9


def parted_share(data: Data, labels: Array) -> float:
    """Give the share of clusters that lie far from their nearest, along the line to it.

    A row's position on that line is its mean squared distance to the one cluster less
    that to the other. Its own cluster counts without it, or in many dimensions every
    row would pull the line its way.
    """
    sizes = np.bincount(labels)
    members = np.equal.outer(labels, np.arange(len(sizes))).astype(float)
    if np.count_nonzero(sizes > 1) < 2:
        return 0.0
    with np.errstate(divide="ignore", invalid="ignore"):
        squares = _sum_squares(data, members) / np.maximum(sizes - members, 1)
        squares /= squares.max() or 1  # or their own squares could overflow
        between = members.T @ squares / np.maximum(sizes, 1)[:, None]
        gaps = between - (between.diagonal() + between.diagonal()[:, None]) / 2
        np.fill_diagonal(gaps, np.inf)
        gaps[:, sizes < 2] = np.inf
        own = np.flatnonzero(sizes > 1)
        other = gaps[own].argmin(axis=1)
        positions = squares[:, own] - squares[:, other]
        sides = members[:, own], members[:, other]
        means = [(positions * side).sum(axis=0) / side.sum(axis=0) for side in sides]
        # Not pooled, or a dense bulk would make its own long tail look far away.
        variances = [
            ((positions - mean) ** 2 * side).sum(axis=0) / (side.sum(axis=0) - 1)
            for mean, side in zip(means, sides, strict=True)
        ]
        distances = (means[1] - means[0]) / np.sqrt(sum(variances) / 2)
    fewer = np.minimum(sizes[own], sizes[other])
    bars = np.maximum(CLEAR, UNIFORM * (1 + LUCK / np.sqrt(fewer)))
    bars[fewer == 2] = PAIRS
    bars[(fewer < MIN_ROWS) & (sizes[own] + sizes[other] > 3 * fewer)] = PILES
    return np.count_nonzero(distances >= bars) / np.count_nonzero(sizes)


def _sum_squares(data: Data, members: Array) -> Array:
    """Sum each row's squared distances to the members of each cluster."""
    if not data.has_features or data.is_sparse:
        return data.distances_to() ** 2 @ members
    norms = np.einsum("ij,ij->i", data.X, data.X)
    products = data.X @ (data.X.T @ members)
    return np.outer(norms, members.sum(axis=0)) + norms @ members - 2 * products
