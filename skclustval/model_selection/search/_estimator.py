"""Choose k, and any other parameter, by validity indices."""

from typing import Any

import numpy as np

from skclustval._input import check_option, count_rows
from skclustval._null import Level
from skclustval._selection import (
    Plan,
    Rows,
    WeightedChooser,
    grid_points,
    list_settings,
)
from skclustval._typing import Estimator, MetricLike, RandomStateLike
from skclustval.metrics import CarriesIndices
from skclustval.model_selection.search._judge import SearchJudge
from skclustval.model_selection.search._vote import get_voters


class ClusterIndexSearch(WeightedChooser, CarriesIndices):
    """Choose the number of clusters, and other parameters, by validity indices.

    Each setting is fitted on all rows at each k, which gives a candidate clustering. It
    is scored on the features that the clusterer saw, after any transformers.
    Transformers are fitted once per distinct setting, a hierarchy is built once for all
    k, and distances are computed once for all candidates.

    Parameters
    ----------
    estimator : clusterer or Pipeline, default=None
        What to fit. None is :class:`skclustval.cluster.KMeans`, or
        :class:`~skclustval.cluster.KMedoids` if `metric` is "gower", "precomputed" or
        "nan_euclidean". Its last step's
        ``n_clusters`` or ``n_components``, if it has one, takes the `k_values`.
    param_grid : dict or list of dicts, default=None
        Other parameters to try, as in GridSearchCV. It may replace whole steps.
    k_values : iterable of int, default=None
        The numbers of clusters to try. By default up to 10, and up to 300 where the
        data shows more, from 1 if one cluster can be judged and else from 2.
    index : str, (str, dict), callable or list, default="auto"
        A name from :func:`~skclustval.metrics.list_indices`, a name with its options,
        or a function of ``(X, labels)`` for which greater is better. A list of these
        votes, and "vote" is the vote of all established indices. "auto" is the
        silhouette, except that with ``k_values=None`` it never merges groups that are
        well separated, and that candidates with different features, or Leiden's
        resolutions, are ranked as in :class:`ClusteringComparison`.
    metric : str or callable, default="auto"
        The metric of indices of distances. "auto" is the clusterer's, or Euclidean.
    calibrate : "auto" or bool, default="auto"
        Whether to compare the index with its values on simulated data without clusters
        (references), since raw values favour fewer features. "auto" does so if you name
        an index and the candidates have different features: the index picks the best
        candidate for each set of features, and the calibrated values rank those picks.
        True always calibrates. It also accepts only candidates that pass the test for
        structure, and answers 1 if none does and 1 is among the `k_values`.
    n_references : int or "auto", default="auto"
        How many data sets without clusters to simulate, of each kind. "auto" is 30 for
        the ranking. For the test it is 6, or 40 if the result is close.
    alpha : float, default=0.05
        The greatest p-value that passes the test for structure.
    n_iter : int, default=None
        Try only this many random settings of `param_grid`, each at all `k_values`. The
        grid may then hold distributions, as in RandomizedSearchCV.
    min_cluster_size : int, default=2
        A candidate with a smaller cluster is invalid. With 1, a single row may be a
        cluster, and no stray row is set aside.
    n_jobs : int, default=None
        How many candidates or references joblib fits at once.
        It never changes the result.
    random_state : int, RandomState instance or None, default=None
        Seeds references, samples, and every inner ``random_state`` that is None.
    verbose : int, default=0
        Show a progress bar if positive.

    Attributes
    ----------
    n_clusters_ : int
        The chosen number of clusters.
    labels_ : ndarray of shape (n_samples,)
        The winner's labels.
    best_estimator_ : estimator
        The fitted winner.
    best_params_ : dict
        Its parameters.
    best_score_ : float
        What `score` measures: the first index that can judge a single partition, or
        else the silhouette. It is negated if less is better, and calibrated if the
        search is. Where "auto" ranks several spaces, it is the score that ranks them.
    p_value_ : float
        Only with ``calibrate=True``: the winner's p-value in the test for structure,
        or the least of any split if the winner is one cluster.
    best_index_ : int
        Its row in `results_`.
    results_ : dict of ndarray
        A row per candidate, for ``pandas.DataFrame``: the ``k`` asked for, ``params``,
        the ``n_clusters`` obtained, ``coverage`` (the share of rows that are not
        noise), each index by name, ``score`` (as `best_score_`), ``rank``, ``valid``,
        and the ``reason`` why a candidate cannot be chosen. Several indices add each
        candidate's share of the ``votes``. An index that was estimated adds
        ``<name>_se`` and ``n_sampled``. Calibration adds ``<name>_calibrated`` and the
        references' mean, ``<name>_reference``, and the test adds ``p_value``.
    candidate_labels_ : list of ndarray
        Each candidate's labels, or None where it failed.
    picks_ : dict
        The row of `results_` that each index picks.
    abstained_ : dict
        Why each other index picks none.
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
    AutoCluster : Chooses the method too, with no parameters.
    GapStatistic : Chooses k against data without clusters, and can answer 1.
    make_cluster_scorer : Makes an index a scorer for a grid search.
    skclustval.plot.IndexCurveDisplay : Draws each index against k.

    Notes
    -----
    Rows that a clusterer calls noise are scored in their nearest cluster, and a
    candidate pays for them: 1% of its score if a fifth of the rows is noise, and so on
    in proportion.

    Above 50,000 rows the silhouette is estimated on the same stratified rows for every
    candidate. Rows are added until the winner is clear or ties to within 0.001.

    The calibrated value is the index minus the references' mean and two of their
    standard deviations. It is counted in those deviations if the index has no bounds.
    Calibration uses at most 2,000 random rows.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustval import ClusterIndexSearch
    >>> X, _ = make_blobs(300, centers=4, cluster_std=0.5, random_state=0)
    >>> ClusterIndexSearch(random_state=0).fit(X).n_clusters_
    4
    """

    _Judge = SearchJudge

    def __init__(
        self,
        estimator: Estimator = None,
        param_grid: Any = None,
        *,
        k_values: Any = None,
        index: Any = "auto",
        metric: MetricLike = "auto",
        calibrate: bool | str = "auto",
        n_references: int | str = "auto",
        alpha: float = 0.05,
        n_iter: int | None = None,
        min_cluster_size: int = 2,
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.param_grid = param_grid
        self.k_values = k_values
        self.index = index
        self.metric = metric
        self.calibrate = calibrate
        self.n_references = n_references
        self.alpha = alpha
        self.n_iter = n_iter
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def _plan(self, rows: Rows, seed: int) -> Plan:
        check_option(self.calibrate, "calibrate", ["auto", True, False])
        indices = get_voters(self.index, self._registry())
        points = grid_points(self.param_grid, self.n_iter, seed)
        settings = list_settings(self._template(), points, seed)
        reads_curves = [index.reads_curve for index in indices]
        if all(reads_curves) and not any(setting.sets_k for setting in settings):
            raise ValueError(
                f"{indices[0].name} reads a curve over k, but the clusterer has no "
                "number of clusters to set. Use an index such as silhouette or dbcv."
            )
        if count_rows(rows.first) == 1:
            raise ValueError("X has 1 sample, and a search needs at least 2.")
        is_tested = self.calibrate != "auto" and bool(self.calibrate)
        first_k = 1 if is_tested else max(index.first_k for index in indices)
        below, above = np.max([index.reach for index in indices], axis=0).tolist()
        return Plan(
            settings,
            self.k_values,
            range(first_k, 11),
            needs_every_k=all(reads_curves),
            reach=(below, above),
            metric=self.metric,
            min_cluster_size=self.min_cluster_size,
            level=Level(self.alpha, self.n_references, seed),
            is_tested=is_tested,
        )
