"""Undo the steps of flags, ratings, counts and rounded readings.

The empty stretches between a column's own levels are no evidence of clusters, so every
search for valleys or compact groups first spreads each level over its step. Columns
that vary together still do afterwards, so real groups in such data remain.
"""

from collections.abc import Iterator

import numpy as np
from sklearn.preprocessing import scale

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
#: One-hot columns are sought among so many of the most frequent flags.
MAX_FLAGS = 500


def fill_steps(X: Array, rng: np.random.Generator) -> list[int]:
    """Spread, in place, the levels of each column, and list those that have few."""
    with_few: list[int] = []
    n_levels = 1 + np.count_nonzero(np.diff(np.sort(X.T)), axis=1)
    is_open, flags = (n_levels > 1) & (n_levels < len(X)), np.flatnonzero(n_levels == 2)
    for block in _one_hot_blocks(X[:, flags] > X[:, flags].mean(axis=0)):
        columns = flags[block]
        X[:, columns], is_open[columns] = _as_one_cloud(X[:, columns], rng), False
        with_few += columns.tolist()
    for at in np.flatnonzero(is_open):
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
    return sorted(with_few)


def _one_hot_blocks(is_on: Array) -> Iterator[Array]:
    """Find the flags that code one category: they never meet, and not by chance."""
    flags = np.argsort(-is_on.sum(axis=0), kind="stable")[:MAX_FLAGS]
    ones = is_on[:, flags].astype(np.float32)
    meetings, shares = ones.T @ ones, ones.mean(axis=0)
    # Flags that are expected to meet in m rows never do with a chance of exp(-m).
    least = np.log(100 * max(len(flags), 1) ** 2) / len(is_on)
    is_free = np.ones(len(flags), bool)
    for first in range(len(flags)):
        block, is_next = [], is_free & (np.arange(len(flags)) == first)
        while is_next.any():
            block.append(is_next.argmax())
            is_free[block] = False
            is_next = is_free & ~meetings[block].any(axis=0)
            is_next &= shares * shares[block].sum() > least
        if len(block) > 1:
            yield flags[block]


def _as_one_cloud(flags: Array, rng: np.random.Generator) -> Array:
    """Draw Gaussian rows whose greatest coordinate is that of their category.

    Spread one by one, such flags would still exclude one another, and make clusters.
    """
    is_on = flags > flags.mean(axis=0)
    if not is_on.any(axis=1).all():  # the rows of a dropped level
        is_on = np.c_[is_on, ~is_on.any(axis=1)]
    drawn, rows = rng.normal(size=is_on.shape), np.arange(len(flags))
    own, top = (rows, is_on.argmax(axis=1)), (rows, drawn.argmax(axis=1))
    drawn[own], drawn[top] = drawn[top], drawn[own]
    drawn = (drawn - drawn.mean(axis=1, keepdims=True))[:, : flags.shape[1]]
    return flags.mean(axis=0) + scale(drawn) * flags.std(axis=0)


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
