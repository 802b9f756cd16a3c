"""Fill each missing cell from the rows that are most like its own.

A mean, as `KNNImputer` takes, lands between two clusters or two levels, where such rows
form clusters of their own. So a row draws three of its neighbours by lot, and takes the
median of their cells. Exact copies would line up, so each cell is shifted by about the
gap between the two that agree best, and then rounded to a value that occurs.
"""

import numpy as np

from skclustval._statistics import Data, draw_rows
from skclustval._typing import Array

#: So many rows lend their cells.
MAX_DONORS = 1000
#: The lots are drawn among this share of them, but among no fewer than are drawn.
NEAR, N_DRAWN = 0.03, 3
#: The distances of so many rows to the donors fit in the cache.
CHUNK = 128
N_LOTS = 10_007


def find_donors(Z: Array) -> Array:
    """Draw some rows, and complete them: at random first, and then from one another."""
    rng, known = np.random.default_rng(0), Z[~np.isnan(Z).all(axis=1)]
    donors = known[draw_rows(Data(known), MAX_DONORS)]
    pool = rng.permutation(known[draw_rows(Data(known), len(known))])
    guesses = donors.copy()
    # The features of one category are missing together, and so come from one row.
    for column, values in zip(guesses.T, pool.T, strict=True):
        is_missing = np.isnan(column)
        column[is_missing] = np.resize(values[~np.isnan(values)], is_missing.sum())
    fill(donors, guesses)
    return rng.permutation(donors)


def fill(Z: Array, donors: Array, names: Array | float = 0.0) -> None:
    """Fill Z in place. `names` are whole numbers that tell equal rows apart.

    A row's lot follows from its known cells. If these are common, all such rows would
    pile up, so its name counts too, and then its turn among the rows that are equal.
    """
    rng, lent = np.random.default_rng(0), donors - donors[0]
    incomplete = np.flatnonzero(np.isnan(Z).any(axis=1))
    is_missing, cells = np.isnan(Z[incomplete]), Z[incomplete] - donors[0]
    cells[is_missing] = 0
    n_drawn = N_DRAWN if NEAR * len(donors) > 1 else 1
    n_near = max(round(NEAR * len(donors)), n_drawn)
    lots, shifts = rng.random((N_LOTS, n_drawn)), rng.normal(size=N_LOTS)
    # One from each third of the neighbours, so that none is drawn twice.
    lots = rng.permuted(lots + np.arange(n_drawn), axis=1) / n_drawn
    is_binary = np.array([len(np.unique(column)) <= 2 for column in donors.T])
    keys = (cells * rng.uniform(1e4, 1e5, Z.shape[1])).sum(axis=1) % N_LOTS
    extras = np.broadcast_to(names, len(Z))[incomplete]
    extras = extras + _turns(keys + extras)
    # Rounding, which differs by batch, must not settle ties.
    tie, terms = 1e-9 * lent.var(axis=0).sum(), np.r_[lent.T**2, -2 * lent.T]
    for start in range(0, len(incomplete), CHUNK):
        part = slice(start, start + CHUNK)
        # The squared distances on the known cells, less each row's own squares.
        distances = np.c_[~is_missing[part], cells[part]] @ terms
        least = np.partition(distances, n_near - 1)[:, :n_near]
        is_common = (least <= least.min(axis=1)[:, None] + tie).sum(axis=1) >= N_DRAWN
        lot = (keys[part].round() + is_common * extras[part]).astype(np.int64) % N_LOTS
        is_near = distances <= least[:, -1:] + tie
        drawn = donors[_draw(is_near, lots[lot])]
        gaps = abs(drawn - np.roll(drawn, 1, axis=1))
        # Flags come from one donor, the one opposite the longest side of the three,
        # as the median of three different categories would be none.
        sides = (gaps * (is_missing[part] & is_binary)[:, None]).sum(axis=2)
        central = drawn[np.arange(len(drawn)), (sides.argmax(axis=1) + 1) % n_drawn]
        middle = np.where(is_binary, central, np.median(drawn, axis=1))
        shift = np.take(shifts, lot[:, None] + np.arange(Z.shape[1]), mode="wrap")
        # The more cells are known, the less the rows can line up.
        shift /= np.maximum((~is_missing[part] & ~is_binary).sum(axis=1), 1)[:, None]
        cells[part] = middle + shift * gaps.min(axis=1)
    for at in np.flatnonzero(is_missing.any(axis=0)):
        levels, rows = np.unique(donors[:, at]), is_missing[:, at]
        nearest = np.searchsorted((levels[1:] + levels[:-1]) / 2, cells[rows, at])
        Z[incomplete[rows], at] = levels[nearest]


def _turns(keys: Array) -> Array:
    """Count, for each key, the equal ones before it."""
    order, turns = np.argsort(keys, kind="stable"), np.empty(len(keys))
    turns[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return turns


def _draw(is_near: Array, lots: Array) -> Array:
    """Give the positions of some true cells in each row, by lots from 0 to 1."""
    counts = is_near.sum(axis=1, keepdims=True)
    picks = counts.cumsum(axis=0) - counts + (lots * counts).astype(np.intp)
    return np.flatnonzero(is_near)[picks] % is_near.shape[1]
