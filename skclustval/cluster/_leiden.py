"""Clusters as communities of the neighbour graph."""

import copy
from collections.abc import Sequence
from numbers import Real
from typing import Any, Self

import numpy as np

from skclustval._input import check_integer, draw_seed
from skclustval._statistics import Data, Landmarks, connect_rows
from skclustval._typing import Array, MetricLike, RandomStateLike, Table
from skclustval.cluster._base import MetricClusterer
from skclustval.cluster._communities import find_communities, number_by_size
from skclustval.cluster._path import Fit, Path


class Leiden(MetricClusterer):
    """Join each row to its nearest neighbours, and find that graph's communities.

    A community is a group of rows with more edges among them than chance would give. It
    can have any shape, and the number of clusters follows from the `resolution`.

    Parameters
    ----------
    resolution : float, default=1.0
        At least 0. Higher values give more and smaller clusters. At 0, the clusters are
        the parts of the graph that no edge joins.
    n_neighbors : int, default=15
        The neighbours of each row, not counting itself. Small data gets fewer: one for
        every 8 rows, though that rule never goes below 4.
    metric : str or callable, default="euclidean"
        Any metric of scikit-learn, "gower" for a mixed table, or "precomputed".
    metric_params : dict, default=None
        Options of the metric.
    random_state : int, RandomState instance or None, default=None
        Seeds the order in which rows are visited.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, numbered from 0 for the largest.
    n_clusters_ : int
        The number of clusters.
    modularity_ : float
        The share of the graph's weight that lies within clusters, less the share that
        chance would put there. It is taken at resolution 1, whatever `resolution` is.
    n_neighbors_ : int
        The neighbours that each row got.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    See Also
    --------
    skclustval.AutoCluster : Chooses among several kinds of clustering.

    Notes
    -----
    The neighbours are exact, so time grows with the square of the rows, and more than
    1,000,000 are refused. Memory is in proportion to X. Equal rows share a cluster.

    It also divides data that has no groups, so its clusters are no evidence of any.

    References
    ----------
    Traag, Waltman and van Eck (2019). From Louvain to Leiden: guaranteeing
    well-connected communities. Scientific Reports 9, 5233.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from skclustval.cluster import Leiden
    >>> X, _ = make_circles(400, noise=0.04, factor=0.4, random_state=0)
    >>> leiden = Leiden(resolution=0.02, random_state=0).fit(X)
    >>> leiden.n_clusters_, round(leiden.modularity_, 2)
    (2, 0.5)
    >>> inner, opposite, outer = leiden.predict([[0.4, 0], [-0.4, 0], [1, 0]]).tolist()
    >>> inner == opposite != outer
    True
    """

    _known: Landmarks

    def __init__(
        self,
        resolution: float = 1.0,
        *,
        n_neighbors: int = 15,
        metric: MetricLike = "euclidean",
        metric_params: dict[str, Any] | None = None,
        random_state: RandomStateLike = None,
    ) -> None:
        self.resolution = resolution
        self.n_neighbors = n_neighbors
        self.metric = metric
        self.metric_params = metric_params
        self.random_state = random_state

    def fit(self, X: Table, y: Any = None) -> Self:
        """Build the graph, and find its communities.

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
        return self._adopt(*self._solve(X, [self.resolution])[0])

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
        data, known = self._read_new(X), self._known
        nearest = data.nearest(known.data, columns=known.columns)
        return self.labels_[self._rows[nearest]]

    def _solve(self, X: Table, resolutions: Sequence[Any]) -> list[tuple[Array, float]]:
        """Learn the rows, and give the labels and modularity for each resolution."""
        checked = [_check_resolution(resolution) for resolution in resolutions]
        wanted = check_integer(self.n_neighbors, "n_neighbors", 1)
        seed, data = draw_seed(self.random_state), self._read(X)
        graph, rows, nodes, self.n_neighbors_ = connect_rows(data, wanted)
        self._known = Landmarks(Data(data.X, data.metric.lenient()), rows)
        # Precomputed distances point into X itself, and others into the copied rows.
        self._rows = np.arange(data.n_rows) if self.metric == "precomputed" else rows
        return [
            (number_by_size(labels[nodes]), graph.modularity(labels))
            for labels in find_communities(graph, checked, seed)
        ]

    def _adopt(self, labels: Array, modularity: float) -> Self:
        self.labels_, self.modularity_ = labels, modularity
        self.n_clusters_ = int(labels.max()) + 1
        return self

    def _path(self) -> Path | None:
        return LeidenPath(self) if type(self) is Leiden else None


def _check_resolution(value: Any) -> float:
    is_number = isinstance(value, Real) and not isinstance(value, bool)
    if not (is_number and 0 <= value < np.inf):
        raise ValueError(
            f"resolution must be a finite number of at least 0, not {value!r}."
        )
    return float(value)


class LeidenPath(Path):
    """One graph, divided at every resolution. None is the estimator's own."""

    shares_work = compiled = True
    parameter = "resolution"
    default_values = tuple(float(f"{r:.2g}") for r in np.geomspace(0.02, 20, 19))

    def __init__(self, estimator: Leiden) -> None:
        super().__init__(estimator, None)
        self.compiled = not callable(estimator.metric)
        self.rotation_invariant = estimator.metric in ("euclidean", "l2")

    def _fit(
        self, X: Table, k_values: Sequence[Any], weights: Array | None
    ) -> list[Fit]:
        """Give a fitted copy for each resolution. All share the training rows."""
        template, fits = copy.copy(self.estimator), []
        values = [template.resolution if value is None else value for value in k_values]
        for value, solution in zip(values, template._solve(X, values), strict=True):
            fitted = copy.copy(template)._adopt(*solution)
            fitted.resolution = value
            fits.append(Fit(fitted, fitted.labels_))
        return fits
