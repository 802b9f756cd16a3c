"""Keep the columns' units from deciding the clusters, and scale nothing else."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin
from sklearn.preprocessing import normalize

from skclustval._input import check_features
from skclustval._selection import SAMPLE_ROWS, Survey, are_components
from skclustval._statistics import Data, Sample, has_unit_rows
from skclustval._typing import Array, Matrix, Table

#: A column whose spread is this many times that of a quarter of the columns counts over
#: 15 times as much as each of them.
UNEQUAL = 4.0
#: Two or three columns may be coordinates on a long map, and need this much more.
UNEQUAL_COORDINATES = 10.0
#: Along a spectrum of at least so many columns, the spread of one differs from the
#: next one's by less than this factor, as a rule.
SPECTRUM, SMOOTH = 15, 1.15


@dataclass(frozen=True)
class Scaling(OneToOneFeatureMixin):
    """Divides each column by a number, or with None each row by its length."""

    divisors: Array | None

    def transform(self, X: Table) -> Matrix:
        matrix = check_features(X)
        return (
            normalize(matrix) if self.divisors is None else matrix * (1 / self.divisors)
        )

    def get_feature_names_out(self, names: Any = None) -> Any:
        return names


def find_scaling(X: Matrix) -> Scaling | None:
    """Give the columns equal variance, if they seem to have different units."""
    if sparse.issparse(X) or has_unit_rows(X) or are_components(X):
        return None
    deviations = X.std(axis=0, dtype=float)
    varies = np.ptp(X, axis=0) > 0
    if varies.sum() < 2 or _is_spectrum(deviations[varies]):
        return None
    # Pixels differ in their variance but not in their range. And a column that parts
    # plain groups is wide for that reason, so it is its spread within them that counts.
    if not (
        _are_unequal(np.ptp(X, axis=0)[varies]) and _are_unequal(deviations[varies])
    ):
        return None
    if not _are_unequal(_within_plain_groups(Data(X))):
        return None
    return Scaling(np.where(varies, deviations, 1))


def _are_unequal(spreads: Array) -> bool:
    factor = UNEQUAL if len(spreads) > 3 else UNEQUAL_COORDINATES
    return bool(spreads.max() > factor * np.quantile(spreads, 0.25, method="lower"))


def _is_spectrum(deviations: Array) -> bool:
    steps = abs(np.diff(np.log(deviations)))
    return len(deviations) >= SPECTRUM and bool(
        np.quantile(steps, 0.75) < np.log(SMOOTH)
    )


def _within_plain_groups(data: Data) -> Array:
    sample = Sample(data, SAMPLE_ROWS)
    plain = Survey(data, sample, np.arange(data.n_rows)).plain_partition(above=1)
    if plain is None:
        return sample.data.X.std(axis=0)
    return np.sqrt(plain.within_by_feature.sum(axis=0))
