"""Choose k, and any other parameter, by validity indices."""

from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skclustval._input import check_integer, check_option, draw_seed
from skclustval._typing import Estimator, MetricLike, RandomStateLike, Table
from skclustval.metrics import CarriesIndices, Index
from skclustval.model_selection._base import ClusterSelector
from skclustval.model_selection._calibration import Calibrator
from skclustval.model_selection._candidates import (
    Candidate,
    Plan,
    check_takes_k,
    describe_candidates,
    expand_grid,
    fit_candidates,
    grid_settings,
    prepare,
    refuse_all,
)
from skclustval.model_selection._groups import count_prepared_rows, read_groups
from skclustval.model_selection._scorer import make_cluster_scorer
from skclustval.model_selection._scoring import Scored, score_candidates
from skclustval.model_selection._search_calibration import (
    calibrate_search,
    settle_one_cluster,
)
from skclustval.model_selection._search_summary import find_doubts, summarise_search
from skclustval.model_selection._summary import Summary
from skclustval.model_selection._vote import Tally, count_votes, get_voters


class ClusterIndexSearch(ClusterSelector, CarriesIndices):
    """Choose the number of clusters, and other parameters, by validity indices.

    Every candidate is fitted on all rows and scored in the space that it clustered.
    Transformers are fitted once per distinct setting, a hierarchy is built once for
    all k, and distances are computed once for all candidates.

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
        The numbers of clusters to try. By default up to 10, or as far as the distinct
        rows allow, from 1 if one cluster can be judged and else from 2.
    index : str, (str, dict), callable or list, default="silhouette"
        A name from :func:`~skclustval.metrics.list_indices`, a name with its options,
        or a function of ``(X, labels)`` for which greater is better. A list of these
        votes, and "vote" is the vote of all established indices.
    metric : str or callable, default="auto"
        The metric of indices of distances. "auto" is the clusterer's, or Euclidean.
    calibrate : "auto" or bool, default="auto"
        Raw indices favour spaces of few dimensions. A calibrated value is the index's
        margin over references without clusters, drawn in the candidate's own space.
        "auto" ranks by it if the candidates differ in their space or metric. True
        always does, also tests whether there are clusters at all, and answers 1 if the
        test finds none and 1 is among the `k_values`.
    n_references : int or "auto", default="auto"
        How many references to draw from each null. "auto" is 30 for the ranking and 100
        for the test.
    alpha : float, default=0.05
        The level of the test.
    n_iter : int, default=None
        Try only this many random settings of `param_grid`, each at all `k_values`. The
        grid may then hold distributions, as in RandomizedSearchCV.
    min_cluster_size : int, default=2
        A candidate with a smaller cluster is invalid, so that one outlier against the
        rest cannot win.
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
        What it was ranked by: its published index value, its calibrated value, or its
        share of the votes.
    p_value_ : float
        Only with ``calibrate=True``: how often one cloud without clusters gives any
        candidate as compact as the most compact one here.
    best_index_ : int
        Its row in `results_`.
    results_ : dict of ndarray
        A row per candidate, for ``pandas.DataFrame``: the ``k`` asked for, ``params``,
        the ``n_clusters`` obtained, ``coverage`` (the share of rows that are not
        noise), each index by name, ``score`` (as `best_score_`), ``rank``, ``valid``,
        and the ``reason`` why a candidate cannot be chosen. An index that was estimated
        adds ``<name>_se`` and ``n_sampled``. Calibration adds ``<name>_calibrated`` and
        the references' mean, ``<name>_reference``, and the test adds ``p_value``.
    candidate_labels_ : list of ndarray
        Each candidate's labels, or None where it failed.
    picks_ : dict
        The row of `results_` that each index picks.
    abstained_ : dict
        Why each other index picks none.
    doubts_ : list of str
        Reasons not to trust the choice, as `summary` lists them.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    Notes
    -----
    Rows that a clusterer calls noise are scored in their nearest cluster, and a
    candidate loses 5% of its score times their share, so noise never pays.

    Above 50,000 rows the silhouette is estimated on the same stratified rows for every
    candidate. Rows are added until the winner is clear or ties to within 0.001.

    The calibrated value is the index minus the references' mean and two of their
    standard deviations, or four where the raw index prefers the k before or after. It
    is counted in those deviations if the index has no bounds. Above 2,000 rows,
    calibration and the test use a random 2,000.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustval import ClusterIndexSearch
    >>> X, _ = make_blobs(300, centers=4, cluster_std=0.5, random_state=0)
    >>> ClusterIndexSearch(random_state=0).fit(X).n_clusters_
    4
    """

    def __init__(
        self,
        estimator: Estimator = None,
        param_grid: Any = None,
        *,
        k_values: Any = None,
        index: Any = "silhouette",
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

    def fit(self, X: Table, y: Any = None, groups: Table = None) -> Self:
        """Fit and score every candidate, and keep the best.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Whatever the estimator takes.
        y : ignored
            Present for scikit-learn's API.
        groups : array-like of shape (n_samples,), default=None
            The specimen of each row. The references then have repeat measurements too,
            so that these do not pass for clusters.

        Returns
        -------
        self
            The fitted search.
        """
        indices, seed = (
            get_voters(self.index, self._registry()),
            draw_seed(self.random_state),
        )
        plan = self._plan(indices)
        how = Calibrator(self.n_references, seed, self.n_jobs)
        if self._is_tested():
            how.check_level(self.alpha)
        settings = grid_settings(self.param_grid, self.n_iter, seed)
        series = expand_grid(self._template(), settings, seed)
        check_takes_k(series, self.k_values)
        if all(i.reads_curve for i in indices) and not any(s.k_name for s in series):
            raise ValueError(
                f"{indices[0].name} reads a curve over k, but the clusterer has no "
                "number of clusters to set. Use an index such as silhouette or dbcv."
            )
        prepare(series, self._begin(X), plan)
        if count_prepared_rows(series) < 2:
            raise ValueError("X has 1 sample, and a search needs at least 2.")
        groups = read_groups(groups, X, series)
        candidates = fit_candidates(series, plan, self.n_jobs, self.verbose)
        scored = score_candidates(indices, candidates, seed)
        calibration = calibrate_search(
            self.calibrate, candidates, scored, how, groups, self.verbose
        )
        ranked, doubts = calibration.scored, calibration.doubts
        self.__dict__.pop("p_value_", None)
        if self._is_tested():
            self.p_value_ = calibration.p_value
            ranked = settle_one_cluster(ranked, candidates, self.p_value_ <= self.alpha)
        tally = count_votes(ranked, np.array([one.n_clusters for one in candidates]))
        self.results_ = (
            _tabulate(candidates, scored, ranked, tally) | calibration.columns
        )
        if not len(tally.order):
            refuse_all(candidates, self.results_["reason"].tolist())
        self.best_index_ = int(tally.order[0])
        self.best_score_ = float(self.results_["score"][self.best_index_])
        self.picks_, self.abstained_ = tally.picks, tally.abstained
        self.candidate_labels_ = [one.fit.labels for one in candidates]
        self.doubts_ = doubts + find_doubts(self, candidates, ranked, tally)
        self._adopt(candidates[self.best_index_])
        return self

    def score(self, X: Table, y: Any = None, sample_weight: Table = None) -> float:
        """Score the chosen clusters on X. Greater is better.

        The score is that of the first index that can judge a single partition, or
        else the silhouette.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows like those given to `fit`.
        y : ignored
            Present for scikit-learn's API.
        sample_weight : array-like of shape (n_samples,), default=None
            How often each row counts.

        Returns
        -------
        float
            The index, negated if less is better.
        """
        check_is_fitted(self)
        usable = (
            i
            for i in get_voters(self.index, self._registry())
            if i.is_scorable and i.label in self.picks_
        )
        scorer = make_cluster_scorer(next(usable, "silhouette"), metric=self.metric)
        return scorer(self, self._begin(X, reset=False), sample_weight=sample_weight)

    def summary(self) -> Summary:
        """Describe the choice, the runners-up and any doubt.

        Returns
        -------
        str
            Text that reads well in a terminal and a notebook.
        """
        check_is_fitted(self)
        return summarise_search(self)

    def _is_tested(self) -> bool:
        check_option(self.calibrate, "calibrate", ["auto", True, False])
        return self.calibrate != "auto" and bool(self.calibrate)

    def _plan(self, indices: list[Index]) -> Plan:
        below, above = np.max([index.reach for index in indices], axis=0).tolist()
        first_k = max(index.first_k for index in indices)
        min_cluster_size = check_integer(self.min_cluster_size, "min_cluster_size", 1)
        return Plan(
            self.k_values,
            range(1 if self._is_tested() else first_k, 11),
            (below, above),
            self.metric,
            min_cluster_size,
        )


def _tabulate(
    candidates: list[Candidate],
    scored: list[Scored],
    ranked: list[Scored],
    tally: Tally,
) -> dict[str, Any]:
    results = describe_candidates(candidates)
    results["coverage"] = np.array(
        [one.partition.coverage if one.partition else np.nan for one in candidates]
    )
    for one in scored:
        results[one.index.label] = one.values
        if one.standard_errors is not None:
            results[f"{one.index.label}_se"] = one.standard_errors
            results["n_sampled"] = np.full(len(candidates), one.n_sampled)
    rank = np.full(len(candidates), len(tally.order) + 1)
    rank[tally.order] = np.arange(1, len(tally.order) + 1)
    valid = rank <= len(tally.order)
    score = ranked[0].values if len(scored) == 1 else tally.shares
    reasons = [
        ""
        if valid[row]
        else one.reason or ranked[0].reasons[row] or "the rule rejects this k"
        for row, one in enumerate(candidates)
    ]
    return results | {
        "score": np.where(valid, score, np.nan),
        "rank": rank,
        "valid": valid,
        "reason": np.array(reasons, dtype=object),
    }
