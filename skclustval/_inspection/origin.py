"""Tell the rows of a fit from new rows, and both from a table that does not belong."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer

from skclustval._input import (
    NOISE,
    column_names,
    count_columns,
    count_rows,
    cover_unreadable,
    encode_labels,
    is_table,
    take_rows,
)
from skclustval._inspection.footprint import (
    APPROXIMATION,
    ROUNDING,
    SPOT_CHECK,
    CentreFootprint,
    Footprint,
    RowFootprint,
    find_footprint,
    mean_distance,
)
from skclustval._inspection.foreign import has_foreign_words, is_blank
from skclustval._pipelines import transform_through
from skclustval._selection import Fitted, sample_rows
from skclustval._selection.text import listed
from skclustval._statistics import Data, Partition
from skclustval._typing import Array, Estimator, Table
from skclustval.preprocessing import TablePreparer

FITTED, REORDERED, NEW, UNKNOWN = "fitted", "reordered", "new", "unknown"
#: A table does not belong if this share of its rows fits no cluster. With as many rows
#: as were fitted it is likely those rows in another form, and the second is enough.
NEARLY_ALL, MOST = 0.9, 2 / 3
#: Up to this share of wild cells in a column are slips, and more are a change.
SLIPS = 0.05
MEND = (
    "Pass as X the table that the estimator was fitted on, or new rows prepared in the "
    "same way: if it is the last step of a Pipeline, pass the whole Pipeline. To "
    "describe the clusters by other columns, use ClusterReport(model, X, "
    "describe=table), or give the labels to a display's from_labels."
)


class Origin(NamedTuple):
    """Whose rows these are, and their labels."""

    kind: str
    labels: Array
    #: Which rows fit no cluster, unless they are the fitted ones or nothing tells.
    is_outside: Array | None = None


@contextmanager
def naming_the_mend() -> Iterator[None]:
    """Say what to do when a fitted step, or a check here, refuses X."""
    try:
        yield
    except NotFittedError:
        raise
    except (KeyError, TypeError, ValueError) as error:
        reason = str(error).strip().rstrip(".")
        raise ValueError(
            f"X does not match the fitted clusters. {reason}. {MEND}"
        ) from error


def compare_columns(estimator: Estimator, X: Table) -> None:
    """Refuse other columns than the estimator saw, as its ``predict`` would."""
    if not is_table(X):
        return
    width, names = count_columns(X), column_names(X)
    if width != (expected := getattr(estimator, "n_features_in_", width)):
        raise ValueError(f"It has {width} columns, and the fit had {expected}.")
    seen = list(getattr(estimator, "feature_names_in_", ()))
    if seen and names and seen != names:
        at = next(at for at in range(width) if seen[at] != names[at])
        raise ValueError(
            f"From position {at} its columns are {listed(names[at:], 3)}, and those "
            f"of the fit were {listed(seen[at:], 3)}."
        )


def check_sensor(fitted: Fitted, X: Table) -> None:
    """Refuse an unnamed table that is likely another sensor's view of the same rows."""
    if (selection := fitted.selection) is None or selection.sensor is None:
        return
    if count_rows(X) == len(selection.labels):
        raise ValueError(
            f"The clusters are those of the sensor {selection.sensor!r}, and X is not "
            f"its table. New rows of that sensor go in as {{{selection.sensor!r}: X}}."
        )


def find_origin(fitted: Fitted, X: Table) -> tuple[Origin, Table]:
    """Tell whose rows these are, and bring them into the space that was clustered."""
    is_wild = np.zeros(count_rows(X), bool) | is_blank(X)
    for step in fitted.transformers:
        if isinstance(step, TablePreparer):  # it would make far rows look ordinary
            cells = step._wild_cells(X)
            shares = cells.mean(axis=1)
            _refuse_outside(cells[shares.argmax()], NEARLY_ALL)
            is_wild |= cells[shares > SLIPS].any(axis=0)
        elif isinstance(step, CountVectorizer):
            is_wild |= has_foreign_words(step, X)
        X = transform_through([step], X)
        is_wild |= is_blank(X)
    return _find_origin(fitted, X, is_wild), X


def _find_origin(fitted: Fitted, Z: Table, is_wild: Array) -> Origin:
    """Give the stored labels if they belong to these rows, or else predict."""
    stored = None if fitted.labels is None else np.asarray(fitted.labels)
    is_as_many = stored is not None and len(stored) == count_rows(Z)
    footprint, tolerance = find_footprint(fitted), _tolerance(fitted)
    if fitted.predict is None:
        _check_without_predict(fitted, Z, footprint, tolerance)
        return Origin(FITTED, np.asarray(stored))
    if footprint is None:
        if stored is not None and is_as_many and _agrees(fitted, Z, stored, tolerance):
            return Origin(FITTED, stored)
        return Origin(UNKNOWN if stored is None else NEW, fitted.label(Z))
    data = footprint.read(Z)
    if stored is not None and is_as_many:
        if isinstance(footprint, RowFootprint):
            if footprint.is_fitted(data, tolerance):
                return Origin(FITTED, stored)
        elif kind := _judge_by_centres(fitted, Z, data, footprint):
            return Origin(kind, stored)
    labels = fitted.label(Z)
    if is_as_many and np.array_equal(np.sort(labels), np.sort(np.asarray(stored))):
        is_reordered = (
            footprint.is_reordered(data, tolerance)
            if isinstance(footprint, RowFootprint)
            else footprint.has_inertia(data, labels, tolerance)
        )
        if is_reordered:
            return Origin(REORDERED, labels)
    is_outside = footprint.outside(data, labels) | is_wild
    _refuse_outside(is_outside, MOST if is_as_many else NEARLY_ALL)
    if is_as_many and mean_distance(data) < footprint.width / 2:
        raise ValueError(
            "All its rows lie closer together than those of one cluster did, as they "
            "do when columns are in other units."
        )
    return Origin(UNKNOWN if stored is None else NEW, labels, is_outside)


def _judge_by_centres(
    fitted: Fitted, Z: Table, data: Data, footprint: CentreFootprint
) -> str | None:
    """Give the kind of origin, if the stored labels hold for these rows."""
    stored, tolerance = np.asarray(fitted.labels), _tolerance(fitted)
    has_inertia = footprint.has_inertia(data, stored, tolerance)
    if has_inertia and footprint.inertia and tolerance == ROUNDING:
        return FITTED
    if not _agrees(fitted, Z, stored, tolerance):
        return None
    if has_inertia:
        return FITTED
    # A fit with weights has another inertia.
    return UNKNOWN if _surrounds_centres(data, stored, footprint) else None


def _tolerance(fitted: Fitted) -> float:
    """Allow for steps whose ``transform`` need not repeat their ``fit_transform``."""
    is_approximate = any(
        name.endswith(("n_components", "func", "cv"))
        for step in fitted.transformers
        for name in getattr(step, "get_params", dict)()
    )
    return APPROXIMATION if is_approximate else ROUNDING


def _agrees(fitted: Fitted, Z: Table, stored: Array, tolerance: float) -> bool:
    # Predicting by the nearest training row takes quadratic time: try a few rows.
    rows = np.flatnonzero(stored != NOISE)[:: -(-len(stored) // SPOT_CHECK)]
    if not len(rows):
        return True
    return bool(np.mean(fitted.label(take_rows(Z, rows)) != stored[rows]) <= tolerance)


def _surrounds_centres(data: Data, labels: Array, footprint: CentreFootprint) -> bool:
    """Tell whether rows are about as near to their centres as to one another."""
    rows = sample_rows(encode_labels(labels)[0], 8 * SPOT_CHECK)
    few = data.take(rows)
    width = Partition.from_labels(few, labels[rows]).mean_within
    return bool(few.nearest_distances(footprint.known, 1).mean() <= width)


def _refuse_outside(is_outside: Array, limit: float) -> None:
    if (share := is_outside.mean()) >= limit:
        raise ValueError(
            f"{share:.0%} of its rows lie outside every cluster, as they do when "
            "columns are in other units, or the rows or texts are of another kind."
        )


def _check_without_predict(
    fitted: Fitted, Z: Table, footprint: Footprint | None, tolerance: float
) -> None:
    """Refuse rows that the stored labels plainly do not belong to."""
    clusterer = fitted.clusterer
    name, labels = type(clusterer).__name__, np.asarray(clusterer.labels_)
    if (n_rows := count_rows(Z)) != len(labels):
        raise ValueError(
            f"It has {n_rows} rows, but {name} was fitted on {len(labels)} and cannot "
            "predict. Wrap it in InductiveClusterer to label new rows."
        )
    metric, params = fitted.metric()
    data = Data.read(cover_unreadable(Z, labels, metric), metric, params)
    if isinstance(footprint, RowFootprint):
        belongs = footprint.is_fitted(footprint.read(Z), tolerance)
    elif hasattr(clusterer, "children_"):
        belongs = _merges_rise(clusterer, data, tolerance)
    else:
        belongs = _neighbors_agree(data, encode_labels(labels)[0])
    if not belongs:
        raise ValueError(
            f"Its rows are not those that {name} was fitted on, or in another order."
        )


def _merges_rise(tree: Any, data: Data, tolerance: float) -> bool:
    """Whatever the linkage, single rows merge in the order of their distances."""
    if getattr(tree, "connectivity", None) is not None:
        return True
    pairs = tree.children_[(tree.children_ < data.n_rows).all(axis=1)]
    pairs = pairs[:: len(pairs) // SPOT_CHECK + 1].astype(np.intp)
    heights = data.tile(pairs[:, 0].copy(), pairs[:, 1].copy()).diagonal()
    falls = np.maximum.accumulate(heights) - heights > tolerance * heights.max()
    return bool(falls.mean() < 0.25)


def _neighbors_agree(data: Data, codes: Array) -> bool:
    """Tell whether a row's neighbour shares its cluster more often than by chance."""
    rows = sample_rows(codes, 8 * SPOT_CHECK)
    rows = rows[codes[rows] != NOISE]
    own = codes[rows]
    chance = np.sum((np.bincount(own) / max(len(own), 1)) ** 2)
    # Cohen's kappa has a standard error over 0.1 with fewer rows outside one cluster.
    if len(own) < 50 or chance >= 0.01 * len(own) * (1 - chance):
        return True
    agreement = np.mean(own[data.take(rows).neighbors(1)[1][:, 0]] == own)
    return bool(agreement - chance > 0.2 * (1 - chance))
