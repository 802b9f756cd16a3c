"""Triangular factors of scatter matrices, in steps of about a second at most."""

import numpy as np

from skclustval._parallel import checkpoint
from skclustval._typing import Array

#: Rows times squared columns in one factorisation, which Ctrl-C cannot interrupt.
QR_WORK = 1 << 32


def join_factors(factors: list[Array]) -> Array:
    """Give the triangular R whose R'R is the sum of the factors' own."""
    rows = np.vstack(factors)
    factor, width = rows[:0], rows.shape[1]
    step = max(QR_WORK // width**2, width)
    for start in range(0, len(rows), step):
        checkpoint()
        stacked = np.vstack([factor, rows[start : start + step]])
        factor = np.asarray(np.linalg.qr(stacked, mode="r"))
    return factor
