"""Fill each missing cell from the rows that are most like its own.

A mean, as `KNNImputer` takes, lands between two clusters or two levels, where such rows
form clusters of their own. A median is a value that occurs. And it is taken of a few
neighbours drawn by lot, or rows that lie close would all get one value, and line up.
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
N_LOTS = 1009


def find_donors(Z: Array) -> Array:
    """Draw some rows, and complete them: at random first, and then from one another."""
    rng, known = np.random.default_rng(0), Z[~np.isnan(Z).all(axis=1)]
    donors = known[draw_rows(Data(known), MAX_DONORS)]
    guesses = donors.copy()
    for column, values in zip(guesses.T, known.T, strict=True):
        is_missing = np.isnan(column)
        column[is_missing] = rng.choice(
            np.sort(values[~np.isnan(values)]), is_missing.sum()
        )
    fill(donors, guesses)
    return donors


def fill(Z: Array, donors: Array) -> None:
    """Fill Z in place. A row's lot follows from its own cells, if it has any."""
    rng, is_missing = np.random.default_rng(0), np.isnan(Z)
    is_empty = is_missing.all(axis=1)
    incomplete = np.flatnonzero(is_missing.any(axis=1) & ~is_empty)
    n_drawn = N_DRAWN if NEAR * len(donors) > 1 else 1
    n_near = max(round(NEAR * len(donors)), n_drawn)
    lots = rng.random((N_LOTS, n_near)).argsort()[:, :n_drawn]
    salt, lent = rng.uniform(1e4, 1e5, Z.shape[1]), donors - donors[0]
    # This settles ties, which rounding would settle anew for each batch of rows.
    precedence = rng.uniform(0, 1e-6 * lent.var(axis=0).sum(), len(lent))
    terms = np.r_[lent.T**2, -2 * lent.T]
    for start in range(0, len(incomplete), CHUNK):
        rows = incomplete[start : start + CHUNK]
        cells = np.nan_to_num(Z[rows] - donors[0])
        # The squared distances on the known cells, less each row's own squares.
        distances = np.c_[~is_missing[rows], cells] @ terms + precedence
        near = np.sort(np.argpartition(distances, n_near - 1)[:, :n_near])
        lot = lots[((cells * salt).sum(axis=1).round() % N_LOTS).astype(np.intp)]
        drawn = np.take_along_axis(near, lot, axis=1)
        row, column = np.nonzero(is_missing[rows])
        Z[rows[row], column] = np.median(donors[drawn[row], column[:, None]], axis=1)
    # Given one value, rows without any cell would pile up.
    Z[is_empty] = np.resize(rng.permutation(donors), (is_empty.sum(), Z.shape[1]))
