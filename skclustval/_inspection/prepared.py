"""Signals as they were clustered, so that a band is not mostly baseline."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from sklearn.preprocessing import FunctionTransformer

from skclustval._input import NOISE, count_columns, is_table, take_rows
from skclustval._inspection.clustering import Clustering
from skclustval._inspection.description import Description
from skclustval._inspection.features import LEAST_SIGNAL_LENGTH, Profiles
from skclustval._pipelines import transform_through
from skclustval._typing import Array, Estimator
from skclustval.preprocessing import TablePreparer

#: So many rows tell whether a step only rescales each column.
GLANCE = 200


def describe_prepared(clustering: Clustering) -> list[str]:
    """Describe signals after the steps that keep their columns, and name those steps.

    Last steps that only select or rescale columns are left out: they move no band, and
    would cost the units.
    """
    raw = clustering.description
    if not clustering.transformers or raw is None or not _is_signal(clustering, raw):
        return []
    # A preparation may fail on a flat scan, which then has no cluster.
    rows = np.flatnonzero(~clustering.is_faulty | (clustering.codes != NOISE))
    Z, before = take_rows(clustering.X, rows), np.asarray(raw.numbers(rows), float)
    names, found = np.array(raw.names, object), None
    for count, step in enumerate(clustering.transformers, 1):
        if isinstance(step, TablePreparer):  # it takes them for a table's columns
            break
        Z, width = transform_through([step], Z), count_columns(Z)
        if sparse.issparse(Z) or (kept := _kept(step, width, count_columns(Z))) is None:
            break
        names, after = names[kept], np.asarray(Z, float)
        if not _only_rescales(before[:, kept], after):
            found = count, names, after
        before = after
    if found is None:
        return []
    count, names, values = found
    signals = np.full((clustering.n_rows, len(names)), np.nan)
    signals[rows] = values
    clustering.description = Description(signals, list(names))
    # Without its baseline, most of a signal may be noise and no longer look like one.
    clustering.description.is_signal, clustering.description.terms = True, None
    return _name(clustering.transformers[:count])


def _is_signal(clustering: Clustering, raw: Description) -> bool:
    if not is_table(X := clustering.X) or len(raw.names) != count_columns(X):
        return False
    if not raw.is_numeric or raw.terms is not None or sparse.issparse(X):
        return False
    is_long = len(raw.names) >= LEAST_SIGNAL_LENGTH
    return is_long and Profiles(clustering, np.empty(0, np.intp)).is_signal


def _kept(step: Estimator, width: int, new_width: int) -> Array | None:
    """Give the column that each of a step's outputs stands for, unless they are new."""
    if hasattr(step, "get_support"):
        return step.get_support(indices=True)
    if not hasattr(step, "get_feature_names_out"):
        is_same = new_width == width and not hasattr(step, "n_components")
        return np.arange(width) if is_same else None
    given = getattr(step, "feature_names_in_", [f"x{at}" for at in range(width)])
    position = {name: at for at, name in enumerate(given)}
    kept = np.array([position.get(name, -1) for name in step.get_feature_names_out()])
    return kept if len(kept) == new_width and (kept >= 0).all() else None


def _only_rescales(before: Array, after: Array) -> bool:
    """Tell whether each column keeps, or reverses, the order of the rows."""
    few = slice(None, None, len(before) // GLANCE + 1)
    order = np.argsort(before[few], axis=0)
    steps = np.diff(np.take_along_axis(after[few], order, axis=0), axis=0)
    # A cell that was missing may have been filled with anything.
    steps[np.isnan(np.take_along_axis(before[few], order, axis=0))[1:]] = 0
    return not ((steps > 0).any(axis=0) & (steps < 0).any(axis=0)).any()


def _name(steps: Sequence[Estimator]) -> list[str]:
    return [
        step.func.__name__.replace("<lambda>", "a function")
        if isinstance(step, FunctionTransformer) and hasattr(step.func, "__name__")
        else type(step).__name__
        for step in steps
    ]
