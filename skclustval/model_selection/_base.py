"""What every meta-estimator does once it has chosen."""

from typing import Any

import numpy as np
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    MetaEstimatorMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from skclustval._base import VersionedEstimator
from skclustval._input import check_columns, check_is_instance
from skclustval._statistics import Data, Partition, lazy
from skclustval._typing import Array, Estimator, Table
from skclustval.cluster import KMeans, KMedoids
from skclustval.model_selection._candidates import Candidate, Series
from skclustval.model_selection._composition import flatten, transform_through
from skclustval.model_selection._summary import clusters


class Assignment:
    """Places new rows among the clusters of a fitted candidate."""

    def __init__(self, candidate: Candidate) -> None:
        series, self.clusterer = candidate.series, candidate.fit.estimator
        self.transformers, self.labels = series.transformers, candidate.fit.labels
        self.metric = series.data.metric
        centres = getattr(
            self.clusterer, "cluster_centers_", getattr(self.clusterer, "means_", None)
        )
        has_centres = centres is not None and len(centres) == candidate.n_clusters
        self.centres = (
            centres
            if has_centres and not hasattr(self.clusterer, "medoid_indices_")
            else None
        )
        if self.centres is None or not hasattr(self.clusterer, "predict"):
            # A copy: the user may change X later.
            self.training = Data(series.data.X.copy(), self.metric)

    def read(self, Z: Table) -> Data:
        """Check rows of the space that was clustered."""
        return Data(self.metric.read_new(Z), self.metric)

    def predict(self, Z: Table) -> Array:
        if hasattr(self.clusterer, "predict"):
            return np.asarray(self.clusterer.predict(Z))
        return self.labels[self.read(Z).nearest(self.training)]

    def distances(self, Z: Table) -> Array:
        if self.centres is None:
            return self.read(Z).distances_to(self.training, self.medoids)
        return Data(self.read(Z).X).distances_to(
            Data(np.asarray(self.centres, dtype=float))
        )

    @lazy
    def medoids(self) -> Array:
        """Each cluster's training row with the least distance to the rest."""
        if hasattr(self.clusterer, "medoid_indices_"):
            return np.asarray(self.clusterer.medoid_indices_, dtype=np.intp)
        p = Partition.from_labels(self.training, self.labels)
        order = np.lexsort((p.distance_sums.own, p.labels))
        medoids = order[np.searchsorted(p.labels[order], np.arange(p.k))]
        return medoids if p.rows is None else p.rows[medoids]


class ClusterSelector(
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    ClusterMixin,
    MetaEstimatorMixin,
    VersionedEstimator,
):
    """The base of meta-estimators, whose `fit` calls `_begin` and then `_adopt`."""

    def predict(self, X: Table) -> Array:
        """Assign rows to the chosen clusters.

        If the clusterer has no ``predict``, the nearest training row decides.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows like those given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        Z = self._to_space(X)
        return self._assignment.predict(Z)

    def transform(self, X: Table) -> Array:
        """Give each row's distance to each centre, or medoid if there are no centres.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows like those given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_clusters_)
            Distances in the space that was clustered.
        """
        Z = self._to_space(X)
        return self._assignment.distances(Z)

    def _template(self) -> Estimator:
        estimator = getattr(self, "estimator", None)
        if estimator is None:
            metric = getattr(self, "metric", "auto")
            has_no_means = metric in ("gower", "precomputed", "nan_euclidean")
            return KMedoids(metric=metric) if has_no_means else KMeans()
        check_is_instance(estimator)
        return estimator

    def _begin(self, X: Table, *, reset: bool = True) -> Table:
        """Record or compare the columns. A Pipeline may take any cells, or texts."""
        return check_columns(self, X, reset=reset)

    def _adopt(self, candidate: Candidate) -> None:
        self.best_estimator_, self.best_params_ = candidate.estimator, candidate.params
        self.labels_ = candidate.fit.labels
        self.n_clusters_ = self._n_features_out = candidate.n_clusters
        self._assignment = Assignment(candidate)

    def _to_space(self, X: Table) -> Table:
        check_is_fitted(self, "best_estimator_")
        X = self._begin(X, reset=False)
        return transform_through(self._assignment.transformers, X)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "best_estimator_")

    def __sklearn_tags__(self) -> Tags:
        tags, steps = super().__sklearn_tags__(), flatten(self._template())
        first = steps[0][1]
        if hasattr(first, "__sklearn_tags__"):
            inner = get_tags(first).input_tags
            tags.input_tags.sparse = inner.sparse
            tags.input_tags.pairwise = inner.pairwise
            tags.input_tags.allow_nan = inner.allow_nan
        metrics: list[Any] = [
            getattr(first, "metric", None),
            getattr(self, "metric", None),
        ]
        if len(steps) == 1 and "precomputed" in metrics:
            tags.input_tags.pairwise = tags.input_tags.positive_only = True
        return tags


def edge_doubt(k: int, series: Series) -> str | None:
    """Say so if the chosen k is the largest tried, and the rows allow more."""
    tried = [one.k for one in series.candidates if one.is_requested and one.k]
    if len(tried) > 1 and k == max(tried) < series.k_limit:
        return (
            f"The choice of {clusters(k)} is at the edge of the range, which may be "
            "too short. Extend k_values."
        )
    return None
