"""Prepare raw tables, and leave alone what is already in one unit."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import OneToOneFeatureMixin, clone
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import normalize

from skclustval._input import (
    check_features,
    holds_numbers,
    is_mixed,
    missing_as_nan,
    split_columns,
)
from skclustval._selection import SAMPLE_ROWS, Survey, are_components
from skclustval._statistics import FEW_LEVELS, Data, Sample, has_unit_rows
from skclustval._typing import Array, Estimator, Matrix, Table
from skclustval.preprocessing import TablePreparer, is_identifier

#: A column whose spread is this many times that of a quarter of the columns counts over
#: 15 times as much as each of them.
UNEQUAL = 4.0
#: Two or three columns may be coordinates on a long map, and need this much more.
UNEQUAL_COORDINATES = 10.0
#: The upper half of a skewed amount is this many times as wide as its lower half, and
#: its large values are the second many times its small ones.
SKEWED, WIDE_RATIO = 3.0, 10.0
#: Along a spectrum of at least so many columns, the spread of one differs from the
#: next one's by less than this factor, as a rule.
SPECTRUM, SMOOTH = 15, 1.15
#: Fewer columns may look like principal components by chance.
COMPONENTS = 5


class UnitRows(OneToOneFeatureMixin):
    """Divides each row by its length."""

    def transform(self, X: Table) -> Matrix:
        return normalize(check_features(X))

    def get_feature_names_out(self, names: Any = None) -> Any:
        return names


def find_steps(
    X: Table, metric: str, prepare: str | TablePreparer | None
) -> list[Estimator]:
    """Give what prepares rows like these, if anything must."""
    last = [UnitRows()] if metric == "cosine" else []
    if isinstance(prepare, TablePreparer):
        return [clone(prepare).fit(X), *last]
    if prepare is None or sparse.issparse(X):
        return last
    numbers = _numeric_columns(X)
    measured = [at for at, values in numbers.items() if not is_identifier(values)]
    if len(numbers) == np.shape(X)[1] and not any(
        np.ptp(numbers[at]) for at in measured
    ):
        measured = list(numbers)  # nothing else varies, so they are no identifiers
    M = np.array([numbers[at] for at in measured]).T
    has_one_unit = bool(measured) and (bool(last) or not have_different_units(M))
    if has_one_unit and len(measured) == np.shape(X)[1] and not np.isnan(M).any():
        return last
    unchanged = TablePreparer(kinds=_by_position(X, measured, "unchanged"))
    if not has_one_unit:
        return [TablePreparer().fit(X), *last]
    if not is_mixed(X):
        return [unchanged.fit(X), *last]
    # Names make no raw table of measurements, nor do unrelated labels of spectra.
    others = np.delete(np.arange(np.shape(X)[1]), measured)
    preparer = TablePreparer().fit(X)
    if set(preparer.kinds_[others]) <= {"identifier", "text"}:
        preparer = unchanged.fit(X)
    elif len(measured) >= SPECTRUM and not preparer.weights_[others].any():
        preparer = unchanged.set_params(weights=_by_position(X, others, 0)).fit(X)
    return [preparer, *last]


def find_preparer(steps: list[Estimator]) -> TablePreparer | None:
    """Give the preparer among the steps, if there is one."""
    return next((step for step in steps if isinstance(step, TablePreparer)), None)


def say_prepared(preparer: TablePreparer) -> str:
    """Say in a sentence or two what was done to the table."""
    is_kept = preparer.weights_ > 0
    is_unchanged = preparer.kinds_[is_kept] == "unchanged"
    how = "as they are" if is_unchanged.all() else "standardised"
    how = f"partly {how}" if 0 < is_unchanged.mean() < 1 else how
    wild = preparer.n_wild_cells_
    return (
        f"It used {is_kept.sum()} of the {len(is_kept)} columns, {how}"
        + (f", and replaced {wild:,} wild cell{'s' * (wild > 1)}" if wild else "")
        + ": see preparer_.summary()."
    )


def have_different_units(X: Array) -> bool:
    """Tell whether the columns' spreads differ as those of different units do."""
    is_complete = ~np.isnan(X).any(axis=1)
    if 4 * is_complete.sum() < len(X):
        X = SimpleImputer(keep_empty_features=True).fit_transform(X)
    else:
        X = X[is_complete]
    if has_unit_rows(X) or are_components(X):
        return False
    X = np.ascontiguousarray(X[:, np.ptp(X, axis=0) > 0])
    if X.shape[1] < 2 or _is_spectrum(X) or _are_sampled_components(X):
        return False
    # Pixels differ in their variance but not in their range. A mistyped cell widens its
    # column, but not the bulk. And a column that parts plain groups is wide for that
    # reason, so it is its spread within them that counts.
    factor = UNEQUAL_COORDINATES if _may_be_coordinates(X) else UNEQUAL
    return (
        _are_unequal(np.ptp(X, axis=0), factor)
        and _are_unequal(X.std(axis=0), factor)
        and _are_unequal(_without_extremes(X).std(axis=0), factor)
        and _are_unequal(_within_plain_groups(Data(X)), factor)
    )


def _may_be_coordinates(X: Array) -> bool:
    """Tell two or three columns that are written alike, the widest being no amount."""
    if X.shape[1] > 3:
        return False
    is_whole = (X.round() == X).all(axis=0)
    low, middle, high = np.quantile(X[:, X.std(axis=0).argmax()], [0.025, 0.5, 0.975])
    is_amount = 0 <= WIDE_RATIO * low < high and high - middle > SKEWED * (middle - low)
    return is_whole.all() == is_whole.any() and not is_amount


def _numeric_columns(X: Table) -> dict[int, Array]:
    if not is_mixed(X):
        return dict(enumerate(check_features(X, allow_nan=True).T.astype(float)))
    return {
        at: np.where(
            np.isinf(values := missing_as_nan(cells).astype(float)), np.nan, values
        )
        for at, (cells, categories) in enumerate(split_columns(X))
        if categories is None and holds_numbers(cells)
    }


def _by_position(X: Table, positions: Iterable[int], value: Any) -> dict[int, Any]:
    """Count from the end, as a name may be a number that is another's position."""
    return {int(at - np.shape(X)[1]): value for at in positions}


def _are_sampled_components(X: Array) -> bool:
    """Tell some rows of principal components: centred, ever narrower, uncorrelated."""
    spreads = X.std(axis=0)
    if X.shape[1] < COMPONENTS or (spreads[1:] > SMOOTH * spreads[:-1]).any():
        return False
    links = np.diag(np.corrcoef(X[:, :COMPONENTS].T), 1)
    # Either has the standard error 1 / sqrt(n).
    errors = np.median(abs(links)), np.median(abs(X.mean(axis=0)) / spreads)
    return bool(max(errors) < 3 / np.sqrt(len(X)))


def _without_extremes(X: Array) -> Array:
    return np.clip(X, *np.quantile(X, [0.025, 0.975], axis=0))


def _are_unequal(spreads: Array, factor: float) -> bool:
    return bool(spreads.max() > factor * np.quantile(spreads, 0.25, method="lower"))


def _is_spectrum(X: Array) -> bool:
    """Tell a smooth change in spread, but not that of a run of flags or ratings."""
    steps = abs(np.diff(np.log(X.std(axis=0))))
    if X.shape[1] < SPECTRUM or np.quantile(steps, 0.75) >= np.log(SMOOTH):
        return False
    n_levels = len(np.unique(X[:, np.argsort(X.std(axis=0))[X.shape[1] // 2]]))
    return n_levels > min(FEW_LEVELS, len(X) // 2)


def _within_plain_groups(data: Data) -> Array:
    sample = Sample(data, SAMPLE_ROWS)
    plain = Survey(data, sample, np.arange(data.n_rows)).plain_partition(above=1)
    if plain is None:
        return sample.data.X.std(axis=0)
    return np.sqrt(plain.within_by_feature.sum(axis=0))
