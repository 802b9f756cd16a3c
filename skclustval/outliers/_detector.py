"""Point, collective and contextual outliers, around any clusterer."""

from functools import partial
from math import ceil, sqrt
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import MetaEstimatorMixin, OutlierMixin, clone
from sklearn.utils import Tags, _safe_indexing, get_tags
from sklearn.utils.validation import check_is_fitted

from skclustval._base import VersionedEstimator
from skclustval._input import (
    check_clusterer,
    check_columns,
    check_is_instance,
    count_rows,
    draw_seed,
    find_columns,
)
from skclustval._pipelines import flatten, seed_inner
from skclustval._statistics import Data
from skclustval._typing import Array, Estimator, MetricLike, RandomStateLike, Table
from skclustval.cluster import KMeans, KMedoids
from skclustval.outliers._context import Behaviour
from skclustval.outliers._members import FAR, LEAST_ROWS
from skclustval.outliers._profile import SAMPLE_ROWS
from skclustval.outliers._space import ClusteredSpace

#: By default, n rows are cut into this many times √n clusters. Many pieces do no harm,
#: as those that touch are joined. Contexts stay apart, so each needs rows of its own.
PIECES, CONTEXTS = 2.0, 0.5


class ClusterOutlierDetector(OutlierMixin, MetaEstimatorMixin, VersionedEstimator):
    """Find the rows that belong to no cluster, and say in which way.

    A **point** outlier is far from its cluster, relative to that cluster's spread. A
    **collective** one is part of a small group far from the large clusters. A
    **contextual** one would be ordinary in another context than its own.

    Only the large, dense clusters define what is normal. The rows of small or thinly
    scattered clusters are measured against those. If they are far away, your clusterer
    is fitted again without them.

    Parameters
    ----------
    estimator : clusterer, Pipeline or meta-estimator, default=None
        What finds the clusters. None cuts at most 2,500 of the rows into many pieces,
        with KMeans, or KMedoids if `metric` is set, and joins those that touch.
    contamination : "auto" or float, default="auto"
        The share of the training rows to flag, at most 0.5. "auto" flags the rows
        beyond a threshold, which it learns from the spread of the ordinary rows.
    context : list, default=None
        Names or positions of columns. Only these are clustered, into contexts. A row's
        other columns are then compared with those of the rows in its context.
    min_cluster_size : "auto", int or float, default="auto"
        The rows, or the share of the rows, that make a group a cluster. "auto" is 5% or
        75 rows, whichever is fewer, and fewer still if many rows are in small groups.
    metric : str or callable, default="auto"
        The metric of the clustered columns. "auto" is the clusterer's, or Euclidean.
        "gower" takes a mixed table, and also serves the columns outside the context.
        Under it, one wild cell makes a row an outlier.
    random_state : int, RandomState instance or None, default=None
        Seeds the sampling of large data, and every inner ``random_state`` that is None.

    Attributes
    ----------
    kinds_ : ndarray of shape (n_samples,)
        "inlier", "point", "collective" or "contextual" for each training row.
    clusters_ : ndarray of shape (n_samples,)
        The large cluster, or context, that is nearest to each training row.
    offset_ : float
        The `score_samples` below which a row is an outlier: -1 under "auto".
    estimator_ : estimator
        The fitted clusterer.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    See Also
    --------
    sklearn.ensemble.IsolationForest : Finds outliers without clustering.
    sklearn.neighbors.LocalOutlierFactor : Compares a row's density with its
        neighbours'.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from skclustval.outliers import ClusterOutlierDetector
    >>> blobs, _ = make_blobs(300, centers=[[0, 0], [10, 0]], random_state=0)
    >>> group, _ = make_blobs(8, centers=[[5, 30]], cluster_std=0.3, random_state=0)
    >>> X = np.vstack([blobs, group, [[5, -9]]])
    >>> detector = ClusterOutlierDetector(random_state=0).fit(X)
    >>> detector.kinds_[-3:].tolist()
    ['collective', 'collective', 'point']
    >>> detector.predict([[9, 1], [20, 20]]).tolist()
    [1, -1]
    """

    def __init__(
        self,
        estimator: Estimator = None,
        *,
        contamination: str | float = "auto",
        context: Any = None,
        min_cluster_size: str | float = "auto",
        metric: MetricLike = "auto",
        random_state: RandomStateLike = None,
    ) -> None:
        self.estimator = estimator
        self.contamination = contamination
        self.context = context
        self.min_cluster_size = min_cluster_size
        self.metric = metric
        self.random_state = random_state

    def fit(self, X: Table, y: Any = None) -> Self:
        """Cluster the rows, and learn what is ordinary in each large cluster.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Whatever the estimator takes, outliers included.
        y : ignored
            Present for scikit-learn's API.

        Returns
        -------
        self
            The fitted detector.
        """
        self._check_parameters()
        X, seed = check_columns(self, X, reset=True), draw_seed(self.random_state)
        self._context = None if self.context is None else self._find_context(X)
        (clustered, judged), rng = self._split(X), np.random.default_rng(seed)
        space = self._clusters = self._cluster(clustered, seed, rng)
        self.estimator_, self.clusters_ = space.estimator, space.verdict.cluster
        if self._context is not None:
            contexts = space.read(clustered)
            is_mixed = self._metric_of_input() == "gower"
            self._behaviour = Behaviour(
                judged, is_mixed, contexts, self.clusters_, space.sample, rng
            )
        scores, kinds = self._judge(X, space.verdict)
        del space.verdict
        self.offset_ = -1.0
        if self.contamination != "auto":
            self.offset_ = float(np.quantile(scores, float(self.contamination)))
        self.kinds_ = np.where(scores < self.offset_, kinds, "inlier")
        return self

    def fit_predict(self, X: Table, y: Any = None) -> Array:
        """Fit, and give -1 for the outliers among these rows and 1 for the others.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Whatever the estimator takes, outliers included.
        y : ignored
            Present for scikit-learn's API.

        Returns
        -------
        ndarray of shape (n_samples,)
            The same as ``fit(X).predict(X)``.
        """
        return np.where(self.fit(X).kinds_ == "inlier", 1, -1)

    def score_samples(self, X: Table) -> Array:
        """Score how ordinary each row is. Lower is more outlying.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows like those given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            About 0 for a typical row of its cluster, and -1 at the automatic threshold.
        """
        return self._judge(self._check_new(X))[0]

    def decision_function(self, X: Table) -> Array:
        """Give the score minus ``offset_``, which is negative for outliers.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows like those given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The shifted scores.
        """
        return self.score_samples(X) - self.offset_

    def predict(self, X: Table) -> Array:
        """Give -1 for outliers and 1 for the other rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows like those given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        return np.where(self.decision_function(X) < 0, -1, 1)

    def predict_kind(self, X: Table) -> Array:
        """Say which kind of outlier each row is.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows like those given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            "inlier", "point", "contextual", or "collective" for a row that falls in a
            small, far group of training rows.
        """
        scores, kinds = self._judge(self._check_new(X))
        return np.where(scores < self.offset_, kinds, "inlier")

    def _judge(self, X: Table, verdict: Any = None) -> tuple[Array, Array]:
        """Give each row's score, and its kind if it should be flagged."""
        clustered, judged = self._split(X)
        data, profile = self._clusters.read(clustered), self._clusters.profile
        verdict = verdict or profile.judge(data)
        kinds = np.where(profile.is_collective(data, verdict), "collective", "point")
        if self._context is None:
            return -verdict.excess, kinds
        excess, kinds_within = self._behaviour.judge(judged, data, verdict.cluster)
        # An unusual context is no fault. Only a row far from every context is.
        stray = np.where(verdict.excess > FAR, verdict.excess / FAR, -np.inf)
        return -np.maximum(stray, excess), np.where(stray > excess, kinds, kinds_within)

    def _check_new(self, X: Table) -> Table:
        check_is_fitted(self, "offset_")
        return check_columns(self, X, reset=False)

    def _check_parameters(self) -> None:
        if self.estimator is not None:
            check_is_instance(self.estimator)
            check_clusterer(flatten(self.estimator)[-1][1])
        share, size = self.contamination, self.min_cluster_size
        if share != "auto" and not (
            isinstance(share, Real) and 0 < float(share) <= 0.5
        ):
            raise ValueError(
                f"contamination must be 'auto' or a share in (0, 0.5], not {share!r}."
            )
        most = np.inf if isinstance(size, Integral) else 1
        if size != "auto" and not (isinstance(size, Real) and 0 < float(size) < most):
            raise ValueError(
                "min_cluster_size must be 'auto', a number of rows, or a share in "
                f"(0, 1), not {size!r}."
            )

    def _find_context(self, X: Table) -> tuple[list[int], list[int]]:
        n_columns = getattr(self, "n_features_in_", 0)
        context = find_columns(X, n_columns, self.context, "context")
        others = [column for column in range(n_columns) if column not in context]
        if not context or not others or self._metric_of_input() == "precomputed":
            raise ValueError(
                "context must list some columns of features and leave others to judge, "
                f"not {self.context!r}."
            )
        return context, others

    def _split(self, X: Table) -> tuple[Table, Table]:
        """Give the columns to cluster, and those to judge within the clusters."""
        if sparse.issparse(X):
            X = X.tocsr()
        if self._context is None:
            return X, None
        if isinstance(X, list | tuple):
            X = np.array(X, dtype=object)
        clustered, judged = (_safe_indexing(X, part, axis=1) for part in self._context)
        return clustered, judged

    def _cluster(self, X: Table, seed: int, rng: np.random.Generator) -> ClusteredSpace:
        rows, metric = np.arange(count_rows(X)), self.metric
        if self._metric_of_input() == "precomputed":
            metric = "precomputed"
        elif self.estimator is None:
            rows = np.sort(rng.permutation(rows)[:SAMPLE_ROWS])
        return ClusteredSpace(
            partial(self._make_estimator, seed),
            X,
            rows,
            metric,
            self.min_cluster_size,
            rng,
            in_pieces=self.estimator is None and self.context is None,
        )

    def _make_estimator(self, seed: int, X: Table) -> Estimator:
        if self.estimator is not None:
            return seed_inner(clone(self.estimator), seed)
        is_euclidean = self.metric in ("auto", "euclidean")
        data = Data.read(X, "euclidean" if is_euclidean else self.metric)
        wanted = (PIECES if self.context is None else CONTEXTS) * sqrt(data.n_rows)
        k = data.count_distinct(ceil(min(wanted, data.n_rows / LEAST_ROWS)))
        clusterer = KMeans() if is_euclidean else KMedoids(metric=self.metric)
        return clusterer.set_params(n_clusters=k, n_init=1, random_state=seed)

    def _metric_of_input(self) -> MetricLike:
        """Give the metric under which X itself is read."""
        if self.metric != "auto" or self.estimator is None:
            return self.metric
        first = flatten(self.estimator)[0][1]
        inner = getattr(first, "estimator", None)
        metrics = [getattr(one, "metric", "auto") for one in (first, inner)]
        return next((metric for metric in metrics if metric != "auto"), "auto")

    def __sklearn_tags__(self) -> Tags:
        tags, metric = super().__sklearn_tags__(), self._metric_of_input()
        first = KMedoids(metric=metric)
        if self.estimator is not None:
            first = flatten(self.estimator)[0][1]
        if hasattr(first, "__sklearn_tags__"):
            tags.input_tags = get_tags(first).input_tags
        if metric == "precomputed":
            tags.input_tags.pairwise = tags.input_tags.positive_only = True
        return tags
