"""A few of the fitted rows, by which a report later knows them from others."""

from math import ceil
from typing import NamedTuple

import numpy as np

from skclustval._input import NOISE
from skclustval._statistics import Data, shuffle_strata
from skclustval._typing import Array

#: About so many rows are kept, and fewer of a wide table, down to a tenth of that.
KEPT_ROWS, KEPT_VALUES = 1000, 1 << 17


class Kept(NamedTuple):
    """Some rows in the space that was clustered, and their positions in the fit."""

    data: Data
    rows: Array


def keep_rows(data: Data, codes: Array) -> Kept | None:
    """Copy some rows of every cluster. Precomputed distances are no space to keep."""
    if data.metric.name == "precomputed":
        return None
    most = KEPT_VALUES * data.n_rows // max(data.X.size, 1)
    rows = sample_rows(codes, min(max(most, KEPT_ROWS // 10), KEPT_ROWS))
    return Kept(Data(data.X[rows], data.metric), rows)


def sample_rows(codes: Array, most: int) -> Array:
    """Draw about `most` rows, always the same, so that no cluster goes missing."""
    if (n_rows := len(codes)) <= most:
        return np.arange(n_rows)
    strata = shuffle_strata(codes - NOISE, np.random.default_rng(0))
    least = most / (4 * len(strata))
    drawn = [rows[: ceil(max(len(rows) * most / n_rows, least))] for rows in strata]
    return np.sort(np.concatenate(drawn))
