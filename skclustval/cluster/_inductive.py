"""A `predict` for any clusterer."""

from typing import Any, Self

from sklearn.base import ClusterMixin, MetaEstimatorMixin, clone
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from skclustval._base import VersionedEstimator
from skclustval._input import check_clusterer, check_columns, check_is_instance
from skclustval._pipelines import flatten, metric_of
from skclustval._statistics import Data, NearestRows
from skclustval._typing import Array, Estimator, Table
from skclustval.cluster._path import fit_labels


class InductiveClusterer(ClusterMixin, MetaEstimatorMixin, VersionedEstimator):
    """Give a clusterer a ``predict``: each row takes its nearest training row's label.

    Use it to label new rows with DBSCAN or agglomerative clustering, or to score them
    on held-out folds. Distances are those of the clusterer's own ``metric``.

    Parameters
    ----------
    estimator : clusterer
        What to fit. In a Pipeline, wrap the last step.

    Attributes
    ----------
    estimator_ : clusterer
        The fitted clone.
    labels_ : ndarray of shape (n_samples,)
        Its labels.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    See Also
    --------
    skclustval.make_cluster_scorer : Makes an index a scorer for a grid search.

    Examples
    --------
    >>> from sklearn.cluster import DBSCAN
    >>> from skclustval.cluster import InductiveClusterer
    >>> model = InductiveClusterer(DBSCAN(2, min_samples=2))
    >>> model.fit([[0], [1], [10], [11]]).predict([[9], [2]]).tolist()
    [1, 0]
    """

    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator

    def fit(self, X: Table, y: Any = None) -> Self:
        """Fit the clusterer, and keep a copy of the rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Whatever the clusterer takes.
        y : ignored
            Present for scikit-learn's API.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_is_instance(self.estimator)
        if flatten(self.estimator)[0][1] is not self.estimator:
            raise ValueError(
                "InductiveClusterer needs the space that is clustered. Wrap the "
                "Pipeline's last step in it, not the whole Pipeline."
            )
        check_clusterer(self.estimator)
        X = check_columns(self, X, reset=True)
        self._nearest = NearestRows(Data.read(X, *metric_of(self.estimator)))
        self.estimator_ = clone(self.estimator)
        self.labels_ = fit_labels(self.estimator_, X)
        return self

    def predict(self, X: Table) -> Array:
        """Give each row the label of its nearest training row.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows to assign, or their distances to the training rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        check_is_fitted(self, "labels_")
        return self.labels_[self._nearest.find(check_columns(self, X, reset=False))[0]]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags = get_tags(self.estimator).input_tags
        return tags
