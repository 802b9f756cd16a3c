"""Agglomerative and divisive hierarchies."""

import copy
import warnings
from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from skclustval._input import check_integer, check_option, row_index
from skclustval._statistics import Data
from skclustval._typing import Array, Matrix, MetricLike, Table
from skclustval.cluster._base import MetricClusterer
from skclustval.cluster._linkage import GEOMETRIC_LINKAGES, LINKAGES, build_tree
from skclustval.cluster._path import Fit, Path
from skclustval.cluster._tree import (
    cophenetic_correlation,
    cut_tree,
    structure_coefficient,
    ward_within_ss,
)


class HierarchicalClustering(MetricClusterer):
    """Agglomerative or divisive clustering, whose tree can be cut again at any k.

    Parameters
    ----------
    n_clusters : int or None, default=2
        The number of clusters. It is ignored if `distance_threshold` is set.
    linkage : str, default="ward"
        How clusters merge: "ward", "single", "complete", "average", "weighted",
        "centroid" or "median", as in :func:`scipy.cluster.hierarchy.linkage`. "diana"
        divides instead: it splits the widest cluster, whose diameter is the height.
    metric : str or callable, default="euclidean"
        Any metric of scikit-learn, "gower" for a mixed table, or "precomputed". Ward,
        centroid and median linkage need Euclidean distances: "euclidean",
        "seuclidean", "mahalanobis", or "precomputed" ones, which are taken as such.
    metric_params : dict, default=None
        Options of the metric.
    distance_threshold : float, default=None
        Stop at the first merge of this height or more, whatever the clusters' number.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, numbered in order of appearance.
    n_clusters_ : int
        The number of clusters.
    linkage_matrix_ : ndarray of shape (n_samples - 1, 4)
        The tree in scipy's format: the two children, height and size of each merge.
    coefficient_ : float
        The agglomerative or divisive coefficient: one minus the mean height at which a
        row first joins a cluster, as a share of the greatest height. It is NaN if all
        rows are equal.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    See Also
    --------
    skclustval.plot.DendrogramDisplay : Draws the tree of a hierarchy.
    sklearn.cluster.AgglomerativeClustering : scikit-learn's, with fewer linkages.

    Notes
    -----
    Single linkage, and Ward's on dense features, take memory in proportion to X. The
    others hold ``8 * n_samples**2`` bytes, and raise MemoryError at once if that much
    is not free.

    References
    ----------
    Kaufman and Rousseeuw (1990). Finding Groups in Data: An Introduction to Cluster
    Analysis. Wiley.

    Examples
    --------
    >>> from skclustval.cluster import HierarchicalClustering
    >>> tree = HierarchicalClustering(linkage="average").fit([[0], [1], [5], [7], [20]])
    >>> tree.labels_.tolist(), tree.cut(3).tolist()
    ([0, 0, 0, 0, 1], [0, 0, 1, 1, 2])
    >>> tree.predict([[18]]).tolist()
    [1]
    >>> round(tree.cophenetic_correlation(), 2)
    0.96
    """

    def __init__(
        self,
        n_clusters: int | None = 2,
        *,
        linkage: str = "ward",
        metric: MetricLike = "euclidean",
        metric_params: dict[str, Any] | None = None,
        distance_threshold: float | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.metric = metric
        self.metric_params = metric_params
        self.distance_threshold = distance_threshold

    def fit(self, X: Table, y: Any = None) -> Self:
        """Build the whole tree, and cut it.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to cluster, or their distances if ``metric="precomputed"``.
        y : ignored
            Present for scikit-learn's API.

        Returns
        -------
        self
            The fitted estimator.
        """
        threshold = self.distance_threshold
        if threshold is None:
            k = check_integer(self.n_clusters, "n_clusters", 1)
        elif not isinstance(threshold, Real) or not threshold >= 0:
            raise ValueError(
                f"distance_threshold must be None or at least 0, not {threshold!r}."
            )
        self._grow(X)
        self._index = row_index(X)  # for the dendrogram, which is not given X
        if threshold is not None:
            highest_so_far = np.maximum.accumulate(self.linkage_matrix_[:, 2])
            k = 1 + (highest_so_far >= threshold).sum()
        elif (found := self._known.count_distinct(k)) < k <= self._known.n_rows:
            warnings.warn(
                f"X has only {found} distinct rows, so there are {found} clusters "
                f"instead of n_clusters={k}.",
                ConvergenceWarning,
                stacklevel=2,
            )
            k = found
        return self._settle(int(k))

    def cut(self, n_clusters: int) -> Array:
        """Cut the fitted tree into exactly this many clusters, leaving ``labels_``.

        The last merges are undone, so tied and inverted heights do not matter.

        Parameters
        ----------
        n_clusters : int
            The number of clusters, at most that of the rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        check_is_fitted(self)
        k = check_integer(n_clusters, "n_clusters", 1)
        return cut_tree(self.linkage_matrix_, k)

    def predict(self, X: Table) -> Array:
        """Give each row the label of its nearest training row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to assign, or their distances to the training rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        nearest = self._read_new(X).nearest(self._known)
        return self.labels_[nearest]

    def cophenetic_correlation(self) -> float:
        """Tell how well the tree keeps the distances between the training rows.

        Precomputed distances are not copied at `fit`, so they must not have changed.

        Returns
        -------
        float
            Pearson's r, over all pairs of rows, between their distance and the height
            at which they first share a cluster.
        """
        check_is_fitted(self)
        return cophenetic_correlation(self._known, self.linkage_matrix_)

    def _grow(self, X: Table) -> None:
        check_option(self.linkage, "linkage", LINKAGES)
        data = self._read(X)
        is_precomputed = self.metric == "precomputed"
        is_euclidean = is_precomputed or data.metric.is_euclidean
        if self.linkage in GEOMETRIC_LINKAGES and not is_euclidean:
            raise ValueError(
                f"linkage={self.linkage!r} merges centroids, so it needs Euclidean "
                f"distances, not metric={self.metric!r}. Use linkage='average', "
                "'complete', 'weighted', 'single' or 'diana'."
            )
        self.linkage_matrix_ = build_tree(data, self.linkage).linkage_matrix()
        self.coefficient_ = structure_coefficient(self.linkage_matrix_)
        # A copy: the user may change X later.
        rows = data.X if is_precomputed else data.X.copy()
        self._known = Data(rows, data.metric.lenient())

    def _settle(self, k: int) -> Self:
        self.labels_, self.n_clusters_ = cut_tree(self.linkage_matrix_, k), k
        return self

    def _path(self) -> Path | None:
        is_own_class = type(self) is HierarchicalClustering
        return HierarchicalPath(self) if is_own_class else None


class HierarchicalPath(Path):
    """One tree, cut at every k."""

    shares_work = True

    def __init__(self, estimator: HierarchicalClustering) -> None:
        super().__init__(estimator, "n_clusters")
        self.compiled = not callable(estimator.metric)
        self.rotation_invariant = estimator.metric in ("euclidean", "l2")

    def _fit(
        self, X: Table, k_values: Sequence[Any], weights: Array | None
    ) -> list[Fit]:
        """Give a fitted copy for each k. All share the tree."""
        tree, fits = copy.copy(self.estimator), []
        tree._grow(X)
        for k in k_values:
            fitted = copy.copy(tree)._settle(k)
            fitted.n_clusters = k
            fits.append(Fit(fitted, fitted.labels_))
        return fits

    def labels(self, X: Matrix, k_values: Sequence[Any]) -> list[Array]:
        """Cut the tree of checked data."""
        if not self.rotation_invariant:
            return super().labels(X, k_values)
        tree = build_tree(Data(X), self.estimator.linkage).linkage_matrix()
        return [cut_tree(tree, k) for k in k_values]

    def within_ss(self, X: Matrix, k_values: Sequence[int]) -> Array:
        """Read Ward's sums of squares off the heights, without any cut."""
        if self.estimator.linkage != "ward" or not self.rotation_invariant:
            return super().within_ss(X, k_values)
        return ward_within_ss(build_tree(Data(X), "ward").heights, k_values)
