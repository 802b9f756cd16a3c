"""Repeat measurements of one specimen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from skclustval._input import NOISE, check_per_row, encode_names, missing_mask
from skclustval._statistics import Data, Partition
from skclustval._typing import Array, Table
from skclustval.model_selection._candidates import Series
from skclustval.model_selection._references import Null, size_of_fields

#: Two halves of two groups each are the least that can be compared.
MIN_GROUPS = 4


def count_prepared_rows(prepared: Sequence[Series]) -> int:
    """Count the rows of X, whatever holds them, once a series has read it."""
    return next(series.data.n_rows for series in prepared if series.error is None)


def encode_groups(values: Array) -> tuple[Array, Array]:
    """Give codes from 0, or -1 if missing, and names. A value of -1 is a name too."""
    codes, is_known = np.full(len(values), NOISE), ~missing_mask(values)
    codes[is_known], names = encode_names(values[is_known])
    return codes, names


def read_groups(groups: Table, X: Table, prepared: Sequence[Series]) -> Array | None:
    """Give each row's group as a code from 0, or None if no two rows share one."""
    if groups is None:
        return None
    n_rows = count_prepared_rows(prepared)
    codes, names = encode_groups(check_per_row(groups, X, n_rows, "groups"))
    if codes.min() == NOISE:
        raise ValueError(
            f"groups is missing for row {codes.argmin()}. Give a row without repeats a "
            "group of its own."
        )
    n_groups = len(names)
    if n_groups < min(MIN_GROUPS, n_rows):
        raise ValueError(
            f"groups has {n_groups} distinct value(s), and at least {MIN_GROUPS} are "
            "needed. It names the specimen of each repeat measurement, not its class."
        )
    return codes if n_groups < n_rows else None


@dataclass(frozen=True)
class Repeats:
    """Draws one point for each group, and scatters its rows as in the data."""

    between: Null
    groups: Array
    residuals: Array

    def draw(self, rng: np.random.Generator) -> Array:
        return self.between.draw(rng)[self.groups] + self.residuals

    def __sizeof__(self) -> int:
        return size_of_fields(self)


def with_repeats(fit_null: Callable[[Data], Null], data: Data, groups: Array) -> Null:
    """Fit a null to the groups' means, so that repeats do not pass for clusters."""
    means = Partition(data, groups).means.high
    return Repeats(fit_null(Data(means)), groups, data.X - means[groups])
