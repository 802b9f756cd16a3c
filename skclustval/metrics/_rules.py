"""Selection rules: from an index's curve over k to a merit for each k.

The greatest merit wins, and NaN cannot. A rule gets the values in the order of k, NaN
where undefined, and the `Curve` that they belong to. The first line of a rule's
docstring, "Choose ...", describes it in the table of indices.
"""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from skclustval._typing import Array
from skclustval.metrics._curve import Curve

Rule: TypeAlias = Callable[..., Array]


def greatest(values: Array, curve: Curve) -> Array:
    """Choose the greatest value."""
    return values


def least(values: Array, curve: Curve) -> Array:
    """Choose the least value."""
    return -values


def finest_greatest(values: Array, curve: Curve) -> Array:
    """Choose the greatest value, and of equal ones the largest k."""
    # Merging well separated clusters leaves a local index perfect.
    is_matched_later = np.triu(values[:, None] == values, 1).any(axis=1)
    return np.where(is_matched_later, np.nextafter(values, -np.inf), values)


def finest_least(values: Array, curve: Curve) -> Array:
    """Choose the least value, and of equal ones the largest k."""
    return finest_greatest(-values, curve)


def largest_rise(values: Array, curve: Curve) -> Array:
    """Choose the largest rise from k - 1."""
    return values - curve.at_step(values, -1)


def largest_drop(values: Array, curve: Curve) -> Array:
    """Choose the largest drop from k - 1."""
    return largest_rise(-values, curve)


def bend_up(values: Array, curve: Curve) -> Array:
    """Choose the sharpest upward bend."""
    # A curve that ends because nothing is left to split stays level.
    stays_level = curve.is_exhausted & ~np.isin(curve.k + 1, curve.k)
    next_rise = np.where(stays_level, 0, curve.at_step(values, 1) - values)
    return next_rise - largest_rise(values, curve)


def bend_down(values: Array, curve: Curve) -> Array:
    """Choose the sharpest downward bend."""
    return bend_up(-values, curve)


def knee(values: Array, curve: Curve) -> Array:
    """Choose the elbow: the point farthest below the line between the curve's ends."""
    k = curve.k
    spanned = np.flatnonzero((k <= curve.last_k) & ~np.isnan(values))
    if len(spanned) < 2:
        return np.full(len(k), np.nan)
    ends = spanned[[0, -1]]
    depth = np.interp(k, k[ends], values[ends], left=np.nan, right=np.nan) - values
    depth[ends[0]] = np.nan
    if curve.is_exhausted[ends[1]]:  # a perfect fit is the sharpest of knees
        depth[ends[1]] = np.inf
    with np.errstate(divide="ignore", invalid="ignore"):
        return depth / np.ptp(values[spanned])


class FirstAccepted:
    """A stopping rule. If it never stops, the largest k wins, with a negative merit."""

    def __init__(self, accepts: Rule) -> None:
        self.accepts, self.__doc__ = accepts, accepts.__doc__

    def __call__(self, values: Array, curve: Curve) -> Array:
        """Give a merit for each k."""
        merits = np.where(self.accepts(values, curve), 1, -1) / curve.k
        merits[np.isnan(values)] = np.nan
        # No test is needed to stop where nothing is left to split.
        return np.where(curve.is_exhausted, 1 / curve.k, merits)
