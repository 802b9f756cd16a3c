"""Bring one column of numbers to a common scale, whatever its skew and its faults."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from skclustval._statistics import FEW_LEVELS
from skclustval._typing import Array

#: The bulk of a column leaves out this share at each end. A cell is wild if it lies
#: half the bulk's width beyond it, which for a Gaussian is 3.9 standard deviations.
TAIL, REACH = 0.025, 0.5
#: A scale is judged by so many Gaussians, fitted to so many quantiles in so many steps.
N_GAUSSIANS, N_QUANTILES, N_STEPS = 3, 128, 20
#: A logarithm must add this much to the log-likelihood of a cell.
LEAST_GAIN = 0.02
#: Fewer far rows, or far cells of a row, may be chance.
MIN_GROUP = 3
#: What people type for a missing number: -1, 99, -999, 999.9 and the like.
_NINES = [10.0**digits - 1 for digits in range(2, 13)] + [999.9, 9999.9, 9999.99]
CODES = np.array([-1, -9, *_NINES, *np.negative(_NINES)])


@dataclass(frozen=True)
class Scale:
    """Blanks the codes for missing cells, shortens long tails, and standardises."""

    sentinels: tuple[float, ...] = ()
    #: Values count by their differences below this size, and by their ratios above.
    knee: float | None = None
    centre: float = 0.0
    spread: float = 1.0
    #: In standard units, cells beyond the first are drawn in, and the second are wild.
    fences: tuple[float, float] = (-np.inf, np.inf)
    limits: tuple[float, float] = (-np.inf, np.inf)

    @classmethod
    def of(cls, values: Array, is_amount: bool | None) -> Self:
        """Fit to a column. Its skew decides whether it is an amount, if not given."""
        scale = cls(_find_sentinels(_finite(values)))
        known = _finite(scale.apply(values))
        if is_amount or (is_amount is None and len(np.unique(known)) > FEW_LEVELS):
            scale = replace(scale, knee=_find_knee(known, bool(is_amount)))
        known = _finite(scale.apply(values))
        fences = _fences(known)
        tame = known[(known >= fences[0]) & (known <= fences[1])]
        centre, spread = tame.mean(), tame.std() or 1.0
        ends = tuple((fences - centre) / spread)
        return replace(scale, centre=centre, spread=spread, fences=ends, limits=ends)

    def apply(self, values: Array) -> Array:
        is_blank = np.isin(values, self.sentinels) | np.isinf(values)
        values = np.where(is_blank, np.nan, values)
        if self.knee is not None:
            values = np.arcsinh(values / self.knee)
        return (values - self.centre) / self.spread

    def is_wild(self, scores: Array) -> Array:
        return (scores < self.limits[0]) | (scores > self.limits[1])


def tame(scales: Sequence[Scale], scores: Sequence[Array]) -> tuple[Array, Array]:
    """Draw in the far cells of standardised columns, blank the wild, and tell which.

    A row that is wild in many columns has no slip to mend, and stays far from the rest.
    """
    is_wild = np.array([s.is_wild(z) for s, z in zip(scales, scores, strict=True)]).T
    is_wild[is_wild.sum(axis=1) >= max(MIN_GROUP, len(scales) / 4)] = False
    Z = np.array(scores).T
    inside = np.clip(Z, *np.transpose([scale.fences for scale in scales]))
    return np.where(is_wild, np.nan, inside + np.arcsinh(Z - inside)), is_wild


def spare_rare_groups(scales: Sequence[Scale], scores: Sequence[Array]) -> list[Scale]:
    """Move a column's limit out, if the rows beyond it are far in other columns too.

    A slip of the pen hits one cell. Rows that are extreme in several are what they are.
    """
    is_far = np.array([s.is_wild(z) for s, z in zip(scales, scores, strict=True)])
    n_far, spared = is_far.sum(axis=0), []
    for scale, z, own in zip(scales, scores, is_far, strict=True):
        has_more, limits = n_far > own, list(scale.limits)
        for side, beyond in enumerate([z < limits[0], z > limits[1]]):
            real = z[beyond & has_more]
            # This lies halfway between chance and all of them.
            if len(real) >= max(beyond.sum() * (1 + has_more.mean()) / 2, MIN_GROUP):
                limits[side] = 2 * np.median(real)
        spared.append(replace(scale, limits=(limits[0], limits[1])))
    return spared


def _finite(values: Array) -> Array:
    return np.sort(values[np.isfinite(values)])


def _fences(known: Array) -> Array:
    low = np.quantile(known, TAIL, method="higher")
    high = np.quantile(known, 1 - TAIL, method="lower")
    # The bulk of a rare flag or count is a level or two, and says nothing of the rest.
    if len(np.unique(known[(known >= low) & (known <= high)])) <= FEW_LEVELS:
        levels = np.unique(known)
        if len(levels) <= 3:
            return np.array([-np.inf, np.inf])
        reach = FEW_LEVELS * np.median(np.diff(levels))
        low, high = np.quantile(levels, [0.25, 0.75], method="nearest")
        return np.array([low - reach, high + reach])
    return np.array([low, high]) + REACH * (high - low) * np.array([-1, 1])


def _find_sentinels(known: Array) -> tuple[float, ...]:
    """Find the codes for missing cells: they outnumber the real values out there."""
    is_code = np.isin(known, CODES)
    rest, sentinels = known[~is_code], []
    if (n_levels := len(np.unique(rest))) < 3:
        return ()
    low, high = np.quantile(rest, [TAIL, 1 - TAIL])
    reach = REACH * ((high - low) or np.ptp(rest))
    for code, count in zip(*np.unique(known[is_code], return_counts=True), strict=True):
        is_far = not low - reach <= code <= high + reach
        n_others = np.sum(rest < low - reach if code < low else rest > high + reach)
        if code == -1:  # beside a few levels, it is more likely one of them
            is_far = rest[0] >= 0 and n_levels > FEW_LEVELS
        if is_far and count > n_others:
            sentinels.append(float(code))
    return tuple(sentinels)


def _find_knee(known: Array, is_amount: bool) -> float | None:
    """Choose the size from which to take a logarithm, if one helps.

    Skew alone cannot tell: a small segment of large values is skewed too. So the scale
    is the one on which the values look most like a few Gaussians of equal width.
    """
    sizes = abs(known[known != 0])
    # A knee near 0 would tear a gap between the zeros, or the two signs, and the rest.
    if TAIL < np.mean(known < 0) < 1 - TAIL:
        knees = np.quantile(sizes, [0.5, 0.7, 0.9])
    elif np.mean(known == 0) > TAIL:
        knees = np.quantile(sizes, [0.25, 0.5, 0.7, 0.9])
    else:
        knees = np.quantile(sizes, [0.01, 0.3, 0.6, 0.9]) / [4, 1, 1, 1]
    bulk = np.quantile(known, np.linspace(TAIL, 1 - TAIL, N_QUANTILES))
    if is_amount or not np.ptp(bulk):
        return float(knees[0])
    fits = _mixture_fit(np.vstack([bulk, np.arcsinh(bulk / knees[:, None])]))
    gains = fits[1:] - fits[0] - np.log(np.hypot(bulk, knees[:, None])).mean(axis=1)
    return float(knees[gains.argmax()]) if gains.max() > LEAST_GAIN else None


def _mixture_fit(rows: Array) -> Array:
    """Give the mean log-likelihood of each sorted row under its best mixture, by EM."""
    spans = np.ptp(rows, axis=1)
    x = ((rows - rows[:, :1]) / spans[:, None])[:, None]
    means, variance, shares = np.linspace(0, 1, N_GAUSSIANS)[:, None], 0.02, 1.0
    for _ in range(N_STEPS):
        densities = shares * np.exp(-((x - means) ** 2) / (2 * variance)) + 1e-300
        total = densities.sum(axis=1, keepdims=True)
        fits = np.log(total / np.sqrt(variance)).mean(axis=(1, 2))
        parts = densities / total / x.shape[2]
        shares = parts.sum(axis=2, keepdims=True)
        means = (parts * x).sum(axis=2, keepdims=True) / shares
        variance = (parts * (x - means) ** 2).sum(axis=(1, 2), keepdims=True) + 1e-6
    return fits - np.log(spans)
