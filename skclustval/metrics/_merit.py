"""An index as a merit: greater is better, and calling rows noise never pays."""

import numpy as np

from skclustval._statistics import Partition
from skclustval.exceptions import UndefinedIndexError
from skclustval.metrics._registry import Index

#: The share of its score that a candidate would lose by calling every row noise.
NOISE_CHARGE = 0.05


def charge_for_noise(merit: float, coverage: float) -> float:
    """Let the higher coverage win among near ties."""
    return merit * (1 - np.sign(merit) * NOISE_CHARGE * (1 - coverage))


def merit_of(partition: Partition, index: Index) -> float:
    """Give a partition's merit, or NaN if the index has no value for it."""
    try:
        return charge_for_noise(index.sign * index(partition), partition.coverage)
    except UndefinedIndexError:
        return np.nan
