"""The default clusterer."""

import copy
import warnings
from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from skclustval._base import VersionedEstimator
from skclustval._input import (
    MAX_MAGNITUDE,
    check_columns,
    check_estimator_input,
    check_integer,
    check_option,
    check_weights,
    draw_seed,
    read_only,
)
from skclustval._statistics import Data
from skclustval._typing import Array, Estimator, Matrix, RandomStateLike, Table
from skclustval.cluster._descent import Solution
from skclustval.cluster._lloyd import Settings, solve
from skclustval.cluster._path import Fit, Path
from skclustval.cluster._points import nearest_centre, suits_wide, wide_squares


class KMeans(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, VersionedEstimator
):
    """K-means on compiled kernels, with 10 starts by default.

    It has the main parameters and attributes of :class:`sklearn.cluster.KMeans`.
    It stays accurate on values far from zero, such as timestamps. Inside a search, all
    numbers of clusters share their starting centres.

    The best start is then repaired: where it lowers the inertia, the closest clusters
    are merged and the worst are split. That finds dozens of clear clusters, of which
    restarts alone miss some.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    init : {"k-means++", "random"} or array-like, default="k-means++"
        How to choose the first centres, or the centres themselves, of shape
        (n_clusters, n_features), which make a single start with no repair.
    n_init : int or "auto", default=10
        The number of starts. The one with the least inertia is repaired. "auto" is
        10. On a large sparse matrix, they compete on a sample of the rows.
    max_iter : int, default=300
        The most iterations of one start.
    tol : float, default=1e-4
        A start ends when the centres' squared shifts sum to less than this share of
        the features' mean variance. That variance counts as at most 100 times the
        variance within clusters, so far-apart clusters do not end a start early.
    random_state : int, RandomState instance or None, default=None
        Seeds the starts. The number of threads never changes the result.

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (n_clusters, n_features)
        The centres.
    labels_ : ndarray of shape (n_samples,)
        Each row's nearest centre.
    inertia_ : float
        The weighted sum of squared distances to the nearest centre.
    n_iter_ : int
        The iterations of the winning start, without those of its repair.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    See Also
    --------
    KMedoids : Takes any metric, and uses rows of X as centres.
    skclustval.GapStatistic : Chooses k against data without clusters, and can answer 1.

    References
    ----------
    Arthur and Vassilvitskii (2007). k-means++: the advantages of careful seeding.
    ACM-SIAM Symposium on Discrete Algorithms, 1027-1035.

    Examples
    --------
    >>> from skclustval.cluster import KMeans
    >>> kmeans = KMeans(2, random_state=0).fit([[0], [1], [10], [11]])
    >>> sorted(kmeans.cluster_centers_[:, 0].tolist())
    [0.5, 10.5]
    >>> kmeans.inertia_
    1.0
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: str | Table = "k-means++",
        n_init: int | str = 10,
        max_iter: int = 300,
        tol: float = 1e-4,
        random_state: RandomStateLike = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def fit(self, X: Table, y: Any = None, sample_weight: Table = None) -> Self:
        """Find the centres.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to cluster.
        y : ignored
            Present for scikit-learn's API.
        sample_weight : array-like of shape (n_samples,), default=None
            How often each row counts.

        Returns
        -------
        self
            The fitted estimator.
        """
        k = check_integer(self.n_clusters, "n_clusters", 1)
        matrix = check_estimator_input(self, X, reset=True)
        weights = check_weights(sample_weight, X, matrix.shape[0])
        self._adopt(self._solve(matrix, weights, [k])[0], matrix, weights)
        if (found := np.count_nonzero(np.bincount(self.labels_))) < k:
            warnings.warn(
                f"Only {found} of n_clusters={k} clusters have rows. X probably has "
                "too few distinct rows.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: Table) -> Array:
        """Give each row's nearest centre.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to assign.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        check_is_fitted(self)
        if _is_float_matrix(X):
            # A bad cell shows in its row's distance, which saves a pass over X.
            check_columns(self, X, reset=False)
            labels, distances = nearest_centre(read_only(X), self.cluster_centers_)
            if distances.max() < MAX_MAGNITUDE:
                return labels
        return nearest_centre(self._check_new(X), self.cluster_centers_)[0]

    def transform(self, X: Table) -> Array:
        """Give each row's distance to each centre.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to measure.

        Returns
        -------
        ndarray of shape (n_samples, n_clusters)
            Euclidean distances.
        """
        check_is_fitted(self)
        centres = self.cluster_centers_
        if _is_float_matrix(X) and X.dtype == centres.dtype and suits_wide(X, centres):
            check_columns(self, X, reset=False)
            squares = wide_squares(read_only(X), centres.astype(float))
            if squares.max() < MAX_MAGNITUDE:  # as in predict
                return np.sqrt(squares).astype(X.dtype, copy=False)
        data = Data(self._check_new(X))
        distances = data.distances_to(Data(centres))
        return distances.astype(data.X.dtype, copy=False)

    def score(self, X: Table, y: Any = None, sample_weight: Table = None) -> float:
        """Give minus the inertia of X. It grows with k, so it cannot choose k.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to score.
        y : ignored
            Present for scikit-learn's API.
        sample_weight : array-like of shape (n_samples,), default=None
            How often each row counts.

        Returns
        -------
        float
            Minus the weighted sum of squared distances to the nearest centre.
        """
        distances = nearest_centre(self._check_new(X), self.cluster_centers_)[1]
        return -float(
            (distances * check_weights(sample_weight, X, len(distances))).sum()
        )

    def _check_new(self, X: Table) -> Matrix:
        check_is_fitted(self)
        return check_estimator_input(self, X, reset=False)

    def _solve(
        self,
        X: Matrix,
        weights: Array,
        k_values: Sequence[int],
        *,
        ignores_order: bool = False,
        fills_box: bool = False,
    ) -> list[Solution]:
        k = max(k_values)
        if X.shape[0] < k:
            raise ValueError(f"n_samples={X.shape[0]} should be >= n_clusters={k}.")
        if not isinstance(self.tol, Real) or not self.tol >= 0:
            raise ValueError(f"tol must be a number of at least 0, not {self.tol!r}.")
        init = self.init
        n_init = (
            10 if self.n_init == "auto" else check_integer(self.n_init, "n_init", 1)
        )
        if isinstance(init, str) or callable(init):
            check_option(init, "init", ["k-means++", "random"])
        else:
            init, n_init = check_array(init, dtype=np.float64, order="C"), 1
            if init.shape != (k, X.shape[1]):
                raise ValueError(
                    f"init has shape {init.shape}, but n_clusters and X call for "
                    f"{(k, X.shape[1])}."
                )
        max_iter = check_integer(self.max_iter, "max_iter", 1)
        seed = draw_seed(self.random_state)
        search = init, n_init, max_iter, float(self.tol), seed
        return solve(X, weights, k_values, Settings(*search, ignores_order, fills_box))

    def _adopt(self, solution: Solution, X: Matrix, weights: Array) -> None:
        self.cluster_centers_ = solution.centres.astype(X.dtype)
        self.labels_, distances = nearest_centre(X, self.cluster_centers_)
        self.inertia_ = float((distances * weights).sum())
        self.n_iter_ = solution.n_iter
        self._n_features_out = len(solution.centres)

    def _path(self) -> Path | None:
        shares_seeds = type(self) is KMeans and isinstance(self.init, str)
        return KMeansPath(self, "n_clusters") if shares_seeds else None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def _is_float_matrix(X: Table) -> bool:
    is_float = type(X) is np.ndarray and X.dtype in (np.float64, np.float32)
    return bool(is_float and X.ndim == 2 and X.size and X.flags.c_contiguous)


def _solve_in_span(
    kmeans: KMeans, data: Data, weights: Array, k_values: Sequence[int]
) -> list[Solution]:
    """Solve wide data on the axes that its rows span, if several k share the cost."""
    narrow = data.spanned if len(k_values) > 2 else data
    solutions = kmeans._solve(narrow.X, weights, k_values, ignores_order=True)
    if narrow is data:
        return solutions
    mean, lengths = data.overall.high, np.linalg.norm(narrow.X, axis=0)
    axes = (narrow.X / lengths).T @ (data.X - mean) / lengths[:, None]
    return [one._replace(centres=mean + one.centres @ axes) for one in solutions]


class KMeansPath(Path):
    """K-means for many k on one copy of the data and one seeding per start.

    The inertia never rises with k. `fit` also ignores the order of rows and columns,
    up to `MAX_ORDERED_CELLS`. References need not pay for that.
    """

    shares_work = compiled = rotation_invariant = True
    #: `labels` and `within_ss` are given only rows that fill a box evenly.
    fills_box = False

    @property
    def is_default(self) -> bool:
        """Whether it searches as ``KMeans()`` does: shortcuts are measured on that."""
        own, default = self.estimator.get_params(), KMeans().get_params()
        return all(own[n] == default[n] for n in ("init", "n_init", "max_iter", "tol"))

    def _fit(
        self, X: Table, k_values: Sequence[Any], weights: Array | None
    ) -> list[Fit]:
        template: Estimator = copy.copy(self.estimator)
        matrix = check_estimator_input(template, X, reset=True)
        weights, fits = check_weights(weights, X, matrix.shape[0]), []
        for solution in _solve_in_span(template, Data(matrix), weights, k_values):
            fitted = copy.copy(template)
            fitted.n_clusters = len(solution.centres)
            fitted._adopt(solution, matrix, weights)
            fits.append(Fit(fitted, fitted.labels_))
        return fits

    def labels(self, X: Matrix, k_values: Sequence[Any]) -> list[Array]:
        X = Data(X).X
        solutions = self._solve(X, k_values)
        return [nearest_centre(X, s.centres.astype(X.dtype))[0] for s in solutions]

    def within_ss(self, X: Matrix, k_values: Sequence[int]) -> Array:
        return np.array([one.inertia for one in self._solve(Data(X).X, k_values)])

    def _solve(self, X: Matrix, k_values: Sequence[int]) -> list[Solution]:
        weights = np.ones(X.shape[0])
        return self.estimator._solve(X, weights, k_values, fills_box=self.fills_box)


class BoxPath(KMeansPath):
    """K-means for references that are uniform in a box, where the starts race."""

    fills_box = True
