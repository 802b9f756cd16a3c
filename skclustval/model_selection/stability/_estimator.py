"""Choose or assess a clustering by how well it survives resampling."""

from numbers import Real
from typing import Any

from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from skclustval._input import check_integer, check_option, count_rows
from skclustval._null import Level
from skclustval._selection import Chooser, Plan, Rows, grid_points, list_settings
from skclustval._typing import Array, Estimator, RandomStateLike
from skclustval.model_selection.stability._halves import most_clusters
from skclustval.model_selection.stability._judge import THRESHOLDS, StabilityJudge


class ClusterStability(Chooser):
    """Choose the number of clusters, or assess a given one, by resampling.

    The rows are split into random halves many times, and each half is clustered. That
    one loop gives each cluster's Jaccard stability (Hennig 2007), the prediction
    strength (Tibshirani and Walther 2005), the consensus matrix with its proportion of
    ambiguous pairs (PAC), and a confidence for each row.

    Parameters
    ----------
    estimator : clusterer or Pipeline, default=None
        What to fit. None is :class:`skclustval.cluster.KMeans`. Transformers are fitted
        once, on all rows. Leiden is tried over its resolution. Any other clusterer
        that finds its own k is assessed as it is.
    k_values : iterable of int, default=None
        The numbers of clusters to try, by default 1 to 10, and up to 300 where the
        data shows more. Give one to assess it.
    param_grid : dict, default=None
        The resolutions to try for :class:`~skclustval.cluster.Leiden`, as in
        ``{"resolution": [0.1, 0.5, 1]}``. By default 19, from 0.02 to 20.
    criterion : {"prediction_strength", "weakest_jaccard", "pac"}, \
default="prediction_strength"
        The choice is the largest k at which this measure meets `threshold`, no cluster
        has a Jaccard similarity under 0.6, and the test for structure is passed.
        Otherwise it is 1. If 1 was not tried, or no resolution of Leiden gives it, it
        is the k that comes closest.
    threshold : float, default=None
        By default at least 0.8 for the prediction strength, at least 0.75 for the
        least stable cluster's Jaccard similarity, and at most 0.1 for the PAC. As the
        PAC falls with k on any data, its threshold is multiplied by 2 / k.
    n_resamples : int, default=100
        How many halves to cluster. They come in pairs, so an odd number is rounded up.
    n_jobs : int, default=None
        How many pairs of halves joblib clusters at once. It never changes the result.
    random_state : int, RandomState instance or None, default=None
        Seeds the halves, and every inner ``random_state`` that is None.
    verbose : int, default=0
        Show a progress bar if positive.

    Attributes
    ----------
    n_clusters_ : int
        The chosen number of clusters.
    labels_ : ndarray of shape (n_samples,)
        The labels of the chosen clustering of all rows.
    jaccard_ : ndarray of shape (n_clusters_,)
        Each cluster's mean Jaccard similarity to the most similar cluster of a half.
    prediction_strength_ : float
        For the worst cluster of one half, the share of its pairs of rows that the
        other half's clustering also puts together, averaged over the halves.
    pac_ : float
        The share of pairs with a consensus strictly between 0.1 and 0.9, among at most
        1,000 random rows.
    consensus_matrix_ : ndarray of shape (n_samples, n_samples)
        The same as `consensus`, and computed only when it is read.
    confidence_ : ndarray of shape (n_samples,)
        How often each row stays in its cluster, as a share of the resamples.
    best_estimator_ : estimator
        The chosen clustering, fitted on all rows.
    best_params_ : dict
        Its parameters.
    best_score_ : float
        Its prediction strength, which is also what `score` measures.
    best_index_ : int
        Its row in `results_`.
    p_value_ : float
        Its p-value in the test for structure, or the least of any split if it is one
        cluster.
    results_ : dict of ndarray
        A row per ``k``, for ``pandas.DataFrame``: ``prediction_strength``, ``jaccard``
        (the mean over the clusters), ``weakest_jaccard``, ``pac``, ``valid``, and the
        ``reason`` why a k cannot be chosen.
    candidate_labels_ : list of ndarray
        The labels for each k, or None where it failed.
    doubts_ : list of str
        Reasons not to trust the choice, as `summary` lists them. Each has a ``code``.
    stray_rows_ : ndarray of int
        The positions of the rows that were set aside, as they lie far from the others.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    See Also
    --------
    GapStatistic : Chooses k against data without clusters, and can answer 1.
    skclustval.plot.ConsensusDisplay : Draws how often rows stay together.

    Notes
    -----
    A half's clustering labels the other half by ``predict``, or else by the nearest
    row, so every resample counts for every row and pair. Noise is in no cluster.

    References
    ----------
    Hennig (2007). Cluster-wise assessment of cluster stability. Computational
    Statistics & Data Analysis 52(1), 258-271.

    Tibshirani and Walther (2005). Cluster validation by prediction strength. Journal of
    Computational and Graphical Statistics 14(3), 511-528.

    Monti, Tamayo, Mesirov and Golub (2003). Consensus clustering: a resampling-based
    method for class discovery and visualization of gene expression microarray data.
    Machine Learning 52, 91-118.

    Şenbabaoğlu, Michailidis and Li (2014). Critical limitations of consensus clustering
    in class discovery. Scientific Reports 4, 6207.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustval import ClusterStability
    >>> X, _ = make_blobs(300, centers=4, cluster_std=0.5, random_state=0)
    >>> stability = ClusterStability(random_state=0).fit(X)
    >>> stability.n_clusters_, stability.jaccard_.round(1)
    (4, array([1., 1., 1., 1.]))
    """

    _Judge = StabilityJudge

    def __init__(
        self,
        estimator: Estimator = None,
        *,
        k_values: Any = None,
        param_grid: Any = None,
        criterion: str = "prediction_strength",
        threshold: float | None = None,
        n_resamples: int = 100,
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.k_values = k_values
        self.param_grid = param_grid
        self.criterion = criterion
        self.threshold = threshold
        self.n_resamples = n_resamples
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def consensus(self, rows: Any = None) -> Array:
        """Compute the consensus matrix of the chosen clustering.

        Parameters
        ----------
        rows : array-like of int, default=None
            The positions of at most 20,000 rows, by default all.

        Returns
        -------
        ndarray of shape (n_rows, n_rows)
            The share of resamples that put each two of them in one cluster.
        """
        check_is_fitted(self)
        return self._selection.account.resamples.consensus(rows)  # type: ignore[union-attr]

    def __getattr__(self, name: str) -> Any:
        # Not a property: a notebook's display reads them all, and this one is large.
        if name == "consensus_matrix_":
            return self.consensus()
        raise AttributeError(
            f"{type(self).__name__!r} object has no attribute {name!r}"
        )

    def _plan(self, rows: Rows, seed: int) -> Plan:
        check_option(self.criterion, "criterion", THRESHOLDS)
        check_integer(self.n_resamples, "n_resamples", 1)
        if self.threshold is not None:
            check_scalar(self.threshold, "threshold", Real, min_val=0, max_val=1)
        if count_rows(rows.first) == 1:
            raise ValueError("X has 1 sample, which cannot be split into halves.")
        settings = list_settings(self._template(), grid_points(self.param_grid), seed)
        if len(settings) > 1:
            raise ValueError(
                "Stability runs over the number of clusters or a resolution alone. To "
                "try other parameters, put ClusterStability in a GridSearchCV."
            )
        return Plan(
            settings, self.k_values, most_k=most_clusters, level=Level(seed=seed)
        )
