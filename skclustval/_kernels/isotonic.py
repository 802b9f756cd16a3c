"""Fit spacings that shrink towards a mode and grow after it."""

from typing import Any

import numpy as np

from skclustval._kernels.compile import helper, kernel
from skclustval._typing import Array


@helper
def _pool(values: Array, first: Any, last: Any, sign: float, out: Array) -> None:
    """Join values[first..last] by a convex (sign 1) or a concave chain of chords.

    A chord's slope is the mean of the spacings that it spans, so this is the isotonic
    regression of the spacings: pool two stretches while their slopes are out of order.
    """
    corners, top = np.empty(last - first + 1, np.intp), 0
    corners[0] = first
    for i in range(first + 1, last + 1):
        while top:
            a, b = corners[top - 1], corners[top]
            before = (values[b] - values[a]) / (b - a)
            if sign * before < sign * (values[i] - values[b]) / (i - b):
                break
            top -= 1
        top += 1
        corners[top] = i
    out[last] = values[last]
    for corner in range(top):
        a, b = corners[corner], corners[corner + 1]
        for i in range(a, b):
            out[i] = values[a] + (values[b] - values[a]) * (i - a) / (b - a)


@kernel
def one_mode(values: Array, modes: Array, out: Array) -> None:
    """Fill `out` with the closest fit to sorted values. `modes` count from 1."""
    fit, least = np.empty(len(values)), np.inf
    for mode in modes:
        _pool(values, np.intp(0), mode - 1, -1.0, fit)
        _pool(values, mode - 1, len(values) - 1, 1.0, fit)
        error = 0.0
        for i in range(len(values)):
            error += (fit[i] - values[i]) ** 2
        if error < least:
            least = error
            for i in range(len(values)):
                out[i] = fit[i]
