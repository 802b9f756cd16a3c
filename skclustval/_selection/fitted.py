"""Look through Pipelines, searches and choosers for what was clustered, and how."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator

from skclustval._input import check_clusterer
from skclustval._pipelines import flatten, metric_of, transform_through
from skclustval._selection.chooser import Chooser
from skclustval._selection.kept import Kept
from skclustval._selection.selection import Selection
from skclustval._statistics import Data
from skclustval._typing import Array, Estimator, MetricLike, Table
from skclustval.cluster import (
    HierarchicalClustering,
    InductiveClusterer,
    Leiden,
    fit_labels,
)


class Fitted(NamedTuple):
    """The parts of a fitted estimator. Those that it lacks are None."""

    transformers: list[Estimator]
    clusterer: Estimator
    #: Labels rows of the space that was clustered.
    predict: Callable[[Table], Array] | None
    #: The record of the innermost chooser on the way to the clusterer.
    selection: Selection | None
    #: Some or all of the fitted rows, by their positions in the user's table.
    kept: Kept | None = None

    @classmethod
    def of(cls, estimator: Estimator) -> "Fitted":
        """Take an estimator apart."""
        transformers: list[Estimator] = []
        predict: Any = None
        selection = kept = None
        while True:
            *steps, estimator = (step for _, step in flatten(estimator))
            transformers += steps
            kept = kept or _kept_by(estimator)
            if isinstance(estimator, Chooser) and estimator.__sklearn_is_fitted__():
                selection, predict = estimator._selection, estimator._assignment.predict
                if not hasattr(estimator, "best_estimator_"):  # it is its own clusterer
                    transformers += estimator._assignment.transformers
            if isinstance(estimator, FrozenEstimator):
                estimator = estimator.estimator
            elif isinstance(estimator, InductiveClusterer) and hasattr(
                estimator, "estimator_"
            ):
                predict, estimator = predict or estimator.predict, estimator.estimator_
            elif hasattr(estimator, "best_estimator_"):
                estimator = estimator.best_estimator_
            else:
                predict = predict or getattr(estimator, "predict", None)
                return cls(transformers, estimator, predict, selection, kept)

    @property
    def labels(self) -> Array | None:
        """The labels of the rows that it was fitted on, if it has kept them."""
        if self.selection is not None:
            return self.selection.labels
        return getattr(self.clusterer, "labels_", None)

    def own_table(self, X: Table) -> Table:
        """Give X, or the winning sensor's table if X has one for each."""
        sensor = self.selection and self.selection.sensor
        return X[sensor] if sensor is not None and isinstance(X, Mapping) else X

    def metric(self, metric: MetricLike = "auto") -> tuple[MetricLike, dict[str, Any]]:
        """Give the metric to measure the rows with, and its options."""
        if metric == "auto" and self.selection is not None:
            metric = self.selection.metric
        return metric_of(self.clusterer, metric)

    def read(
        self, X: Table, metric: MetricLike = "auto", sample_weight: Table = None
    ) -> tuple[Table, Data]:
        """Bring X into the space that was clustered, and check it there."""
        check_clusterer(self.clusterer)
        metric, params = self.metric(metric)
        Z = transform_through(self.transformers, self.own_table(X))
        try:
            return Z, Data.read(Z, metric, params, sample_weight)
        except ValueError as error:
            if metric != "precomputed":
                raise
            raise ValueError(
                f"{error} Only the rows that were fitted have distances to one "
                "another: score on those, with cv=FullDataSplit(). A successive-"
                "halving search also needs an integer random_state, or it fits and "
                "scores different rows."
            ) from None

    def label(self, Z: Table) -> Array:
        """Label rows of that space, never by ``labels_``: those may be of others."""
        if self.predict is not None:
            return np.asarray(self.predict(Z))
        return fit_labels(clone(self.clusterer), Z)


def _kept_by(estimator: Estimator) -> Kept | None:
    if not hasattr(estimator, "labels_"):
        return None
    if isinstance(estimator, Chooser):
        kept, rows = estimator._selection.kept, estimator._selection.fitted_rows
        return (
            kept if kept is None or rows is None else Kept(kept.data, rows[kept.rows])
        )
    if isinstance(estimator, Leiden):
        return Kept(estimator._known.data, estimator._rows)
    if isinstance(estimator, HierarchicalClustering):
        return Kept(estimator._known, np.arange(len(estimator.labels_)))
    if isinstance(estimator, InductiveClusterer):
        return Kept(estimator._nearest.known, np.arange(len(estimator.labels_)))
    return None
