"""Rules that choose a position on the gap curve."""

from collections.abc import Callable

import numpy as np

from skclustval._typing import Array
from skclustval.model_selection._gap_curve import GapCurve

#: The standard errors by which a step of the gap must exceed chance.
DISTINCT_STEP = 2.0


def _first(holds: Array, otherwise: int) -> int:
    return int(holds.argmax()) if holds.any() else otherwise


def global_max(gap: Array, se: Array) -> int:
    return int(gap.argmax())


def first_max(gap: Array, se: Array) -> int:
    return _first(gap[1:] <= gap[:-1], len(gap) - 1)


def tibshirani(gap: Array, se: Array) -> int:
    return _first(gap[:-1] >= gap[1:] - se[1:], len(gap) - 1)


def first_se_max(gap: Array, se: Array) -> int:
    peak = first_max(gap, se)
    return _first(gap >= gap[peak] - se[peak], peak)


def global_se_max(gap: Array, se: Array) -> int:
    peak = global_max(gap, se)
    return _first(gap >= gap[peak] - se[peak], peak)


PUBLISHED_RULES: dict[str, Callable[[Array, Array], int]] = {
    rule.__name__: rule
    for rule in (tibshirani, first_max, first_se_max, global_max, global_se_max)
}


def auto_order(curve: GapCurve) -> Array:
    """List the splits, best first: a distinct peak, or else the sharpest bend."""
    gap, se, first = curve.gap, curve.se, int(curve.k[0] == 1)
    if len(gap) <= first + 1 or np.isinf(gap).any():
        return first + np.argsort(-gap[first:], kind="stable")
    peak = first + global_se_max(gap[first:], se[first:])
    # Splitting clusters that are not round lets the gap drift up long after their k.
    widths = np.diff(np.log(curve.k))
    slope_in = (np.diff(gap) - DISTINCT_STEP * se[1:]) / widths
    slope_out = np.append(np.diff(gap)[1:] / widths[1:], 0)
    merits = np.append(-np.inf, slope_in - slope_out)
    is_inner = 0 < peak < len(gap) - 1
    if peak == first or (
        is_inner and gap[peak] - gap[peak - 1] > DISTINCT_STEP * se[peak]
    ):
        merits[peak] = np.inf
    is_past_peak = np.arange(len(gap)) > peak
    return first + np.lexsort((-merits[first:], is_past_peak[first:]))


def pick(curve: GapCurve, rule: str) -> int:
    """Give the position that a rule picks, with "auto" taking structure for granted."""
    if rule == "auto":
        return int(np.append(auto_order(curve), 0)[0])
    return PUBLISHED_RULES[rule](curve.gap, curve.se)
