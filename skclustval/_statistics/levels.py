"""Undo the steps of flags, ratings, counts and rounded readings.

The empty stretches between a column's own levels are no evidence of clusters, so every
search for valleys or compact groups first spreads each level over its step. Columns
that vary together still do afterwards, so real groups in such data remain.
"""

import numpy as np

from skclustval import _kernels
from skclustval._input import read_only
from skclustval._parallel import checkpoint
from skclustval._typing import Array

#: The longest rating scale in common use runs from 0 to 10.
FEW_LEVELS = 11
#: Successive steps of a scale differ by less than this factor, also after a logarithm
#: or a square root, whose first two steps are 1 and 0.41.
UNEVEN = 2.5
#: The median ratio of successive gaps is 1 on a scale, and 3 between random values.
MEDIAN_RATIO_OF_A_SCALE = 1.5
#: The mode is sought at this many evenly spaced quantiles, the extremes included.
N_MODES = 11


def fill_steps(X: Array, rng: np.random.Generator) -> list[int]:
    """Spread, in place, the levels of each column, and list those that have few."""
    with_few = []
    n_levels = 1 + np.count_nonzero(np.diff(np.sort(X.T)), axis=1)
    for at in np.flatnonzero((n_levels > 1) & (n_levels < len(X))):
        column = X[:, at]
        levels, codes = np.unique(column, return_inverse=True)
        gaps = np.diff(levels)
        ratios = np.maximum(gaps[1:] / gaps[:-1], gaps[:-1] / gaps[1:])
        # A gap with a run of levels on each side parts two groups, not two levels.
        is_chasm = np.zeros(len(gaps), bool)
        is_chasm[1:-1] = gaps[1:-1] > UNEVEN * np.maximum(gaps[:-2], gaps[2:])
        is_few = len(levels) <= min(FEW_LEVELS, len(X) // 2) and not is_chasm.any()
        # Uneven piles in the only column are all that such data can show.
        if is_few and (X.shape[1] > 1 or (ratios < UNEVEN).all()):
            X[:, at] = _without_valleys(column, codes, rng)
            with_few.append(int(at))
        elif len(ratios) > 2 and np.median(ratios) < MEDIAN_RATIO_OF_A_SCALE:
            X[:, at] = _over_own_step(levels, codes, rng)
    return with_few


def _without_valleys(column: Array, codes: Array, rng: np.random.Generator) -> Array:
    """Give a few levels one mode, as a rare middle rating is no valley either."""
    spread = codes + rng.uniform(-0.5, 0.5, len(codes))
    order = np.argsort(spread)
    spread[order] = one_mode(spread[order])
    return column.mean() + (spread - spread.mean()) * (column.std() / spread.std())


def _over_own_step(levels: Array, codes: Array, rng: np.random.Generator) -> Array:
    """Spread each level halfway to its neighbours, but not across a chasm."""
    gaps = np.pad(np.diff(levels), 1, mode="edge")
    shorter = np.minimum(gaps[:-1], gaps[1:])
    below, above = (
        np.where(side < UNEVEN * shorter, side, shorter) / 2
        for side in (gaps[:-1], gaps[1:])
    )
    spread = rng.uniform((levels - below)[codes], (levels + above)[codes])
    # A level that occurs once has no pile to spread, and may be a far outlier.
    return np.where((np.bincount(codes) > 1)[codes], spread, levels[codes])


def one_mode(values: Array) -> Array:
    """Make the spacings of sorted values shrink towards a mode (Grenander's fit).

    This fills the valleys between clusters. Unlike smoothing, it needs no bandwidth,
    which a single outlier would stretch until skew and tails were gone.
    """
    checkpoint()
    modes, fitted = (
        np.linspace(1, len(values), N_MODES, dtype=np.intp),
        np.empty(len(values)),
    )
    _kernels.isotonic.one_mode(read_only(values), modes, fitted)
    return fitted
