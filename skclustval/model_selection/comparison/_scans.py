"""Find scans that are flat or have a spike, before any preparation sees them.

A flat scan breaks every preparation that divides by its spread, and a derivative turns
a spike into the largest feature of the data.
"""

import numpy as np
from scipy.ndimage import median_filter

from skclustval._input import count_rows
from skclustval._typing import Array, Table

#: A table holds scans if it has this many columns, and neighbours correlate this much.
MIN_POINTS, SMOOTH = 20, 0.7
#: Faults are judged against the scan that only this share of the others surpass.
RARE = 0.1
#: A flat scan has less than this share of that scan's range.
FLAT = 0.05
#: A spike is at most 3 points wide, and this many times as high as that scan's highest.
WINDOW, SPIKE = 7, 5
#: In this many scans at one place, it is a sharp peak of a rare kind of sample.
SHARED = 3


def find_faulty_scans(X: Table) -> dict[int, str]:
    """Say what is wrong with each faulty row, if the rows are scans."""
    scans = _read_scans(X)
    if scans is None:
        return {}
    ranges = np.ptp(scans, axis=1)
    is_flat = ranges < FLAT * np.quantile(ranges, RARE, method="higher")
    details = scans - median_filter(scans, (1, WINDOW), mode="mirror")
    details = abs(details - np.median(details, axis=0))
    heights, places = details.max(axis=1), details.argmax(axis=1)
    usual = SPIKE * np.quantile(heights, 1 - RARE, method="lower")
    high = np.flatnonzero(heights > max(usual, FLAT * np.median(ranges)))
    n_alike = (abs(places[high, None] - places[high]) <= 1).sum(axis=1)
    faults = dict.fromkeys(high[n_alike < SHARED].tolist(), "has a spike")
    return faults | dict.fromkeys(np.flatnonzero(is_flat).tolist(), "is flat")


def find_rows_that_vary(X: Table) -> Array:
    """Give the rows that are not flat scans."""
    scans = np.asarray(X)
    if scans.ndim != 2 or scans.shape[1] == 1:
        return np.arange(count_rows(X))
    return np.flatnonzero((scans != scans[:, :1]).any(axis=1))


def _read_scans(X: Table) -> Array | None:
    shape: tuple[int, ...] = getattr(X, "shape", ())
    if len(shape) != 2 or shape[1] < MIN_POINTS:
        return None
    scans = np.asarray(X)
    if scans.dtype.kind not in "fiu" or len(scans) < 1 / RARE:
        return None
    scans = scans.astype(float)
    if not np.isfinite(scans).all():
        return None
    if shape[0] == shape[1] and np.allclose(scans, scans.T):  # distances
        return None
    centred = scans - scans.mean(axis=1, keepdims=True)
    products = np.einsum("ij,ij->i", centred[:, 1:], centred[:, :-1])
    is_smooth = products > SMOOTH * np.einsum("ij,ij->i", centred, centred)
    return scans if is_smooth.mean() > 0.5 else None
