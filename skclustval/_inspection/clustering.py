"""A fitted estimator, or plain labels, with the rows that they describe."""

from collections.abc import Sequence
from math import ceil
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skclustval._input import (
    NOISE,
    check_per_row,
    column_names,
    count_columns,
    count_rows,
    cover_unreadable,
    encode_labels,
    is_table,
    take_rows,
)
from skclustval._inspection.tables import is_mixed
from skclustval._pipelines import transform_through
from skclustval._selection import Fitted
from skclustval._statistics import Data, lazy, shuffle_strata
from skclustval._typing import Array, Estimator, MetricLike, Table

#: This many rows tell whether X is what an estimator was fitted on.
SPOT_CHECK = 256


class Clustering:
    """Labels, the user's table `X`, and the table `Z` that was clustered.

    Attributes
    ----------
    codes : ndarray of shape (n_rows,)
        Each row's position in `names`, or -1 for noise.
    names : ndarray
        The user's label of each cluster.
    is_stored : bool
        Whether these are the rows of an estimator's fit, with its ``labels_``.
    is_faulty : ndarray of shape (n_rows,)
        The scans that a comparison set aside, which would distort a map or a mean.
    """

    is_stored = False

    def __init__(
        self,
        X: Table,
        labels: Table,
        metric: MetricLike = "auto",
        *,
        metric_params: dict[str, Any] | None = None,
        Z: Table = None,
        transformers: Sequence[Estimator] = (),
    ) -> None:
        self.X, self.Z = X, X if Z is None else Z
        self.transformers, self.n_rows = transformers, count_rows(self.Z)
        self.labels = self.per_row(labels, "labels")
        self.codes, self.names = encode_labels(self.labels)
        self.k = len(self.names)
        self.sizes = np.bincount(self.codes[self.codes != NOISE], minlength=self.k)
        self.is_faulty = np.zeros(self.n_rows, bool)
        self._metric, self._metric_params = metric, metric_params

    @classmethod
    def from_estimator(
        cls, estimator: Estimator, X: Table, metric: MetricLike = "auto"
    ) -> Self:
        """Look through Pipelines and searches for the labels and their space."""
        fitted = take_apart(estimator)
        X, steps, (metric, params) = (
            fitted.own_table(X),
            fitted.transformers,
            fitted.metric(metric),
        )
        faulty, covered = _cover_faulty(fitted, X)
        Z = transform_through(steps, covered)
        labels, is_stored = _label(fitted, Z)
        if covered is not X and not is_stored:
            Z = transform_through(steps, X)
            labels, is_stored = _label(fitted, Z)
        clustering = cls(
            X, labels, metric, metric_params=params, Z=Z, transformers=steps
        )
        clustering.is_stored = clustering.is_faulty[faulty] = is_stored
        return clustering

    @lazy
    def data(self) -> Data:
        """The space that was clustered."""
        metric = self._metric
        Z = cover_unreadable(self.Z, self.labels, metric)
        if metric == "auto":
            metric = "gower" if is_mixed(Z) else "euclidean"
        return Data.read(Z, metric, self._metric_params)

    @lazy
    def space_names(self) -> list[str]:
        """The names of the columns of `Z`."""
        if own := column_names(self.Z):
            return list(map(str, own))
        return self.names_after(self.transformers, count_columns(self.Z))

    def names_after(self, steps: Sequence[Estimator], width: int) -> list[str]:
        """Name the `width` columns that these steps make of `X`."""
        names: Any = column_names(self.X)
        for step in steps:
            try:
                names = step.get_feature_names_out(names)
            except AttributeError:
                names = None  # the step may have changed the columns in any way
                break
        if names is None:
            names = [f"x{column}" for column in range(width)]
        return list(map(str, names))

    @property
    def original(self) -> tuple[Table, list[str] | None] | None:
        """The table to describe clusters by, with its names unless it has its own."""
        if self._metric == "precomputed" and not self.transformers:
            return None
        return (self.X, None) if is_table(self.X) else (self.Z, self.space_names)

    def per_row(self, values: Table, name: str) -> Array:
        """Check one value for each row."""
        return check_per_row(values, self.X, self.n_rows, name)


def sample_rows(codes: Array, most: int) -> Array:
    """Draw about `most` rows, always the same, so that no cluster goes missing."""
    if (n_rows := len(codes)) <= most:
        return np.arange(n_rows)
    strata = shuffle_strata(codes - NOISE, np.random.default_rng(0))
    least = most / (4 * len(strata))
    drawn = [rows[: ceil(max(len(rows) * most / n_rows, least))] for rows in strata]
    return np.sort(np.concatenate(drawn))


def take_apart(estimator: Estimator) -> Fitted:
    """Give the parts of an estimator, or say why it has no clusters to show."""
    if not hasattr(estimator, "fit"):
        raise TypeError(
            f"Expected a fitted estimator, not a {type(estimator).__name__}. For plain "
            "labels, use from_labels."
        )
    fitted = Fitted.of(estimator)
    if fitted.labels is None:
        check_is_fitted(fitted.clusterer)
        if fitted.predict is None:
            raise TypeError(
                f"{type(fitted.clusterer).__name__} is no clusterer: it has neither "
                "labels_ nor predict. Pass a clusterer, or a Pipeline that ends in one."
            )
    return fitted


def _cover_faulty(fitted: Fitted, X: Table) -> tuple[Array, Table]:
    """Give a comparison's faulty rows, and X with a sound row for each unlabelled one.

    A preparation may fail on those, as SNV does on a flat scan.
    """
    selection = fitted.selection
    if not (selection and selection.curves and count_rows(X) == len(selection.labels)):
        return np.empty(0, np.intp), X
    faulty, is_noise = selection.strays, np.asarray(selection.labels) == NOISE
    if not is_noise[faulty].any():
        return faulty, X
    rows = np.arange(len(is_noise))
    rows[faulty[is_noise[faulty]]] = np.setdiff1d(rows, faulty)[0]
    return faulty, take_rows(X, rows)


def _label(fitted: Fitted, Z: Table) -> tuple[Array, bool]:
    """Give the stored labels if they belong to these rows, or else predict."""
    stored, predict, clusterer = fitted.labels, fitted.predict, fitted.clusterer
    n_rows = count_rows(Z)
    if stored is not None and len(stored) == n_rows:
        stored = np.asarray(stored)
        # Predicting by the nearest training row takes quadratic time: try a few rows.
        rows = np.flatnonzero(stored != NOISE)[:: -(-n_rows // SPOT_CHECK)]
        if predict is None or not len(rows):
            return stored, True
        if np.array_equal(predict(take_rows(Z, rows)), stored[rows]):
            return stored, True
    if predict is None:
        raise ValueError(
            f"X has {n_rows} rows, but {type(clusterer).__name__} was fitted on "
            f"{len(clusterer.labels_)} and cannot predict. Pass the rows of its fit."
        )
    return np.asarray(predict(Z)), False
