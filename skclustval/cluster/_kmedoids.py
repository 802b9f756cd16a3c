"""Clusters around rows of the data, under any metric."""

import copy
import warnings
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning

from skclustval._input import check_integer, check_weights, draw_seed, take_rows
from skclustval._statistics import Data, Landmarks, as_dense
from skclustval._typing import Array, MetricLike, RandomStateLike, Table
from skclustval.cluster._base import MetricClusterer
from skclustval.cluster._pam import TIE, Candidates, Solution, build, draw, improve
from skclustval.cluster._path import Fit, Path


class KMedoids(ClassNamePrefixFeaturesOutMixin, TransformerMixin, MetricClusterer):
    """K-medoids clustering, which works with any metric.

    A medoid is the row that stands for a cluster. The medoids are chosen to minimise
    the total distance from all rows to the nearest of them. They are first picked
    greedily, as in the PAM algorithm, and then swapped for other rows, as in FasterPAM,
    until no single swap helps.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    metric : str or callable, default="euclidean"
        Any metric of scikit-learn, "gower" for a mixed table, or "precomputed".
    metric_params : dict, default=None
        Options of the metric.
    n_init : int, default=1
        The number of starts. The first is the greedy one, and the others are random.
    max_iter : int, default=100
        The most passes over all rows in one start.
    random_state : int, RandomState instance or None, default=None
        Seeds the starts after the first.

    Attributes
    ----------
    medoid_indices_ : ndarray of shape (n_clusters,)
        The medoids' positions in X, in increasing order.
    cluster_centers_ : array-like of shape (n_clusters, n_features) or None
        The medoids. Under "gower" they are rows of the user's own table, and under
        "precomputed" there are none.
    labels_ : ndarray of shape (n_samples,)
        Each row's nearest medoid.
    inertia_ : float
        The weighted sum of the distances, not squared, to the nearest medoid.
    n_iter_ : int
        The passes of the winning start.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    See Also
    --------
    KMeans : Faster on many rows, but only for Euclidean distances.
    skclustval.metrics.gower_distances : Distances between the rows of a mixed table.

    Notes
    -----
    Time grows with the square of the rows. Distances are kept for up to 20,000 rows, if
    they fit in a quarter of the free memory, and are otherwise measured in each pass.

    References
    ----------
    Kaufman and Rousseeuw (1990). Finding Groups in Data: An Introduction to Cluster
    Analysis. Wiley.

    Schubert and Rousseeuw (2021). Fast and eager k-medoids clustering: O(k) runtime
    improvement of the PAM, CLARA, and CLARANS algorithms. Information Systems 101,
    101804.

    Examples
    --------
    >>> from skclustval.cluster import KMedoids
    >>> table = [[20, "web"], [22, "web"], [27, None], [60, "shop"], [64, "shop"]]
    >>> kmedoids = KMedoids(2, metric="gower").fit(table)
    >>> kmedoids.cluster_centers_
    [[22, 'web'], [60, 'shop']]
    >>> kmedoids.predict([[None, "shop"]]).tolist()
    [1]
    """

    _known: Landmarks

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        metric: MetricLike = "euclidean",
        metric_params: dict[str, Any] | None = None,
        n_init: int = 1,
        max_iter: int = 100,
        random_state: RandomStateLike = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.metric = metric
        self.metric_params = metric_params
        self.n_init = n_init
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: Table, y: Any = None, sample_weight: Table = None) -> Self:
        """Find the medoids.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to cluster, or their distances if ``metric="precomputed"``.
        y : ignored
            Present for scikit-learn's API.
        sample_weight : array-like of shape (n_samples,), default=None
            How often each row counts. A row of weight 0 gets a label, but is no medoid.

        Returns
        -------
        self
            The fitted estimator.
        """
        k = check_integer(self.n_clusters, "n_clusters", 1)
        data = self._read(X, sample_weight)
        self._adopt(self._solve(data, [k])[0], data, X)
        if (found := np.count_nonzero(np.bincount(self.labels_))) < k:
            warnings.warn(
                f"Only {found} of n_clusters={k} clusters have rows, as some medoids "
                "are at distance 0 from others. X has too few distinct rows.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: Table) -> Array:
        """Give each row's nearest medoid.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to assign, or their distances to the training rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        return _first_nearest(self._measure(X))

    def transform(self, X: Table) -> Array:
        """Give each row's distance to each medoid.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to measure, or their distances to the training rows.

        Returns
        -------
        ndarray of shape (n_samples, n_clusters)
            The distances under the metric.
        """
        return self._measure(X)

    def score(self, X: Table, y: Any = None, sample_weight: Table = None) -> float:
        """Give minus the inertia of X. It grows with k, so it cannot choose k.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to score, or their distances to the training rows.
        y : ignored
            Present for scikit-learn's API.
        sample_weight : array-like of shape (n_samples,), default=None
            How often each row counts.

        Returns
        -------
        float
            Minus the weighted sum of the distances to the nearest medoid.
        """
        distances = self._measure(X).min(axis=1)
        return -float(distances @ check_weights(sample_weight, X, len(distances)))

    def _measure(self, X: Table) -> Array:
        data = self._read_new(X)
        return self._close_gaps(self._known.distances(data), data)

    def _close_gaps(self, distances: Array, data: Data) -> Array:
        if self.metric == "gower" and np.isinf(distances).any():
            to_filled = data.distances_to(self._filled)
            distances = np.where(np.isinf(distances), to_filled, distances)
        return distances

    def _solve(self, data: Data, k_values: Sequence[int]) -> list[Solution]:
        if (n := np.count_nonzero(data.raw_weights)) < (top := max(k_values)):
            note = " Rows of weight 0 do not count." if n < data.n_rows else ""
            raise ValueError(f"n_samples={n} should be >= n_clusters={top}.{note}")
        n_init = check_integer(self.n_init, "n_init", 1)
        max_iter = check_integer(self.max_iter, "max_iter", 1)
        seed, candidates = draw_seed(self.random_state), Candidates(data)
        starts = [build(candidates, top)] + [
            draw(candidates, top, np.random.default_rng([seed, start]))
            for start in range(1, n_init)
        ]
        best = []
        for k in k_values:
            found = [improve(candidates, start[:k], max_iter) for start in starts]
            inertias = np.array([[solution.inertia for solution in found]])
            best.append(found[_first_nearest(inertias)[0]])
        return best

    def _adopt(self, solution: Solution, data: Data, X: Table) -> None:
        self.medoid_indices_, self.inertia_, self.n_iter_ = solution
        lenient = Data(data.X, data.metric.lenient())
        self._known = Landmarks(lenient, solution.medoids)
        self._n_features_out = len(solution.medoids)
        # A row of weight 0 may have no filled column in common with a medoid.
        distances = self._known.distances(lenient if self.metric == "gower" else data)
        if self.metric == "precomputed":
            self.cluster_centers_ = None
        elif self.metric == "gower":
            kept = data.raw_weights > 0
            self._filled = Data(_fill_in(data.X[kept], distances[kept]), data.metric)
            self.cluster_centers_ = take_rows(X, solution.medoids)
        else:
            self.cluster_centers_ = as_dense(data.X[solution.medoids])
        self.labels_ = _first_nearest(self._close_gaps(distances, data))

    def _path(self) -> Path | None:
        return KMedoidsPath(self) if type(self) is KMedoids else None


def _first_nearest(distances: Array) -> Array:
    return (distances <= distances.min(axis=1, keepdims=True) * TIE).argmax(axis=1)


def _fill_in(X: Array, distances: Array) -> Array:
    """Give each medoid, in each column, the cell of the nearest row that has one.

    These stand in for medoids that have no filled column in common with a new row.
    """
    sources = [
        np.where(np.isnan(column)[:, None], np.inf, distances).argmin(axis=0)
        for column in X.T
    ]
    return np.take_along_axis(X, np.transpose(sources), axis=0)


class KMedoidsPath(Path):
    """K-medoids for many k on one set of distances and one BUILD."""

    shares_work = True

    def __init__(self, estimator: KMedoids) -> None:
        super().__init__(estimator, "n_clusters")
        self.compiled = not callable(estimator.metric)
        self.rotation_invariant = estimator.metric in ("euclidean", "l2")

    def _fit(
        self, X: Table, k_values: Sequence[Any], weights: Array | None
    ) -> list[Fit]:
        """Give a fitted copy for each k."""
        template, fits = copy.copy(self.estimator), []
        data = template._read(X, weights)
        for solution in template._solve(data, k_values):
            fitted = copy.copy(template)
            fitted.n_clusters = len(solution.medoids)
            fitted._adopt(solution, data, X)
            fits.append(Fit(fitted, fitted.labels_))
        return fits
