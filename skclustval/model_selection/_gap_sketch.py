"""Cluster a reference for k-means on the rows and axes that its curve depends on.

Rows
    W is the rows' degrees of freedom, n - k, times a constant of the box. Up to terms
    that shrink with n, a short reference gives that constant as well as a long one.
Axes
    k centres span k - 1 dimensions, and k-means cuts a box across its longest edges.
    So clusters are sought along the leading axes. W is then summed over all axes.

``benchmarks/gap.py bias`` measures what either changes.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy import linalg

from skclustval._null import Box, Null, Repeats
from skclustval._parallel import serial_blas
from skclustval._typing import Array

#: A longer box is drawn with this many rows, or this many to a cluster if that is more.
MAX_ROWS, ROWS_PER_CLUSTER = 25_000, 250
#: All k up to here share their axes, so a value does not depend on the other k tried.
USUAL_K = 10
#: Axes are kept until a reference has this many cells: a small one is quick anyway.
MIN_CELLS = 16_000
#: Summing W over all axes costs about as much as searching along this many more.
MIN_DROPPED = 8
#: An axis counts from this share of the variance that is left along the axes cut.
LEAST_SHARE = 0.5


@dataclass(frozen=True)
class Sketch:
    """A null with its variances along falling `axes`, which by default are columns."""

    null: Null
    n_rows: int
    variances: Array
    axes: Array | None = None

    @classmethod
    def of(cls, null: Null, most_k: int) -> Self | None:
        """Sketch an unrotated box with sorted edges, or repeats around a turned one."""
        if isinstance(null, Box):
            n_rows = min(null.n_rows, max(MAX_ROWS, ROWS_PER_CLUSTER * most_k))
            return cls(replace(null, n_rows=n_rows), n_rows, null.edges**2 / 12)
        if not (isinstance(null, Repeats) and isinstance(box := null.between, Box)):
            return None
        if box.axes is None:
            return None
        n_rows = len(null.residuals)
        # Its product with itself is the covariance of a reference's rows.
        root = np.vstack(
            [box.axes * box.edges[:, None] / 12**0.5, null.residuals / n_rows**0.5]
        )
        with serial_blas(root.size * min(root.shape)):
            _, deviations, axes = linalg.svd(root, full_matrices=False)
        return cls(null, n_rows, deviations**2, axes)

    def leading(self, k: int) -> slice | Array | None:
        """Give the columns, or the axes, on which to seek up to k clusters, or None."""
        k, left = max(k, USUAL_K), self.variances.copy()
        for _ in range(int(np.ceil(np.log2(k)))):
            left[left.argmax()] /= 4  # by halving the longest edge
        n_long = np.count_nonzero(self.variances >= LEAST_SHARE * left.max())
        n_axes = max(int(n_long), k - 1, MIN_CELLS // self.n_rows)
        width = len(left) if self.axes is None else self.axes.shape[1]
        if n_axes > width - MIN_DROPPED:
            return None
        return slice(n_axes) if self.axes is None else self.axes[:n_axes].T.copy()
