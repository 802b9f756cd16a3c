"""The gap statistic."""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted

from skclustval._input import check_option, draw_seed
from skclustval._parallel import progress
from skclustval._typing import Array, Estimator, RandomStateLike, Table
from skclustval.model_selection._base import ClusterSelector, edge_doubt
from skclustval.model_selection._candidates import (
    Candidate,
    Plan,
    expand_grid,
    fit_candidates,
    prepare,
    tabulate_curves,
    valid_candidates,
)
from skclustval.model_selection._gap_curve import (
    DEFAULT_REFERENCES,
    GapCurve,
    GapSettings,
    check_can_draw,
    check_has_k,
    log_dispersions,
)
from skclustval.model_selection._gap_rules import PUBLISHED_RULES, apply_rules
from skclustval.model_selection._scorer import ClusterScorer
from skclustval.model_selection._summary import Summary, clusters, summarise, table

#: Above this many rows, "auto" stops adding references once the choice is settled.
MAX_ROWS_FOR_ALL_REFERENCES = 50_000
REFERENCE_STAGES = (4, 8, 16, 32, 64, DEFAULT_REFERENCES)


class GapStatistic(ClusterSelector):
    """Choose the number of clusters, which may be one, by the gap statistic.

    The gap at k is how much less dispersed the clusters are than those of structureless
    references: the references' mean log W minus the data's (Tibshirani, Walther and
    Hastie 2001).

    Parameters
    ----------
    estimator : clusterer or Pipeline, default=None
        Any that has a number of clusters. None is :class:`skclustval.cluster.KMeans`.
        References are drawn in the space that a Pipeline's last step sees.
    k_values : iterable of int, default=None
        The numbers of clusters to try. By default 1 to 10, or as far as the distinct
        rows allow.
    n_references : int or "auto", default="auto"
        "auto" is 100. Above 50,000 rows it stops once the choice is settled.
    reference : {"pca", "box"} or callable, default="pca"
        Uniform in the data's box along its principal axes, or along its features. A
        callable takes the data and a ``numpy.random.Generator``, and returns an array
        of the same shape.
    rule : str, default="auto"
        How to read the curve:

        - "auto": one cluster, unless the gap rises significantly above its first value
          at some k; then the least k near the peak, or the sharpest bend before it if
          the gap only drifts up to the peak;
        - "tibshirani": the first k whose gap is within a standard error of the next;
        - "first_max" and "global_max": the first peak, and the highest;
        - "first_se_max" and "global_se_max": the least k within a standard error of it.
    distance_power : {2, 1}, default=2
        W sums the distances within clusters to this power. With 2 it is the sum of
        squares. 1, the default of R's clusGap, takes time quadratic in the rows.
    n_jobs : int, default=None
        How many references joblib clusters at once. None uses all cores for the
        compiled clusterers, and one job for others. It never changes the result.
    random_state : int, RandomState instance or None, default=None
        Seeds the references, and every inner ``random_state`` that is None.
    verbose : int, default=0
        Show a progress bar if positive.

    Attributes
    ----------
    n_clusters_ : int
        The chosen number of clusters.
    labels_ : ndarray of shape (n_samples,)
        The labels at that k.
    best_estimator_ : estimator
        The estimator fitted at that k.
    best_params_ : dict
        The parameter that sets it.
    k_values_ : ndarray of shape (n_k,)
        The numbers of clusters tried. The curves are NaN where one is invalid.
    gap_, gap_se_ : ndarray of shape (n_k,)
        The gap, and its standard error: the references' standard deviation (with
        divisor B) times ``sqrt(1 + 1 / B)``.
    log_w_, expected_log_w_ : ndarray of shape (n_k,)
        The natural logarithm of W, and its mean over the references.
    n_references_ : int
        How many references were drawn.
    k_by_rule_ : dict
        The k that each rule picks.
    results_ : dict of ndarray
        One row per k, for ``pandas.DataFrame``: the curves, the ``n_clusters``
        obtained, ``n_references``, and the ``reason`` why a k is not ``valid``.
    candidate_labels_ : list of ndarray
        The labels at each k, or None where the fit failed.
    doubts_ : list of str
        Reasons not to trust the choice, as `summary` lists them.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from skclustval import GapStatistic
    >>> X, _ = make_blobs(300, centers=4, cluster_std=0.5, random_state=0)
    >>> GapStatistic(random_state=0).fit(X).n_clusters_
    4
    >>> noise = np.random.default_rng(0).random((300, 2))
    >>> GapStatistic(random_state=0).fit(noise).n_clusters_
    1
    """

    def __init__(
        self,
        estimator: Estimator = None,
        *,
        k_values: Any = None,
        n_references: int | str = "auto",
        reference: str | Callable[[Array, np.random.Generator], Array] = "pca",
        rule: str = "auto",
        distance_power: int = 2,
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.k_values = k_values
        self.n_references = n_references
        self.reference = reference
        self.rule = rule
        self.distance_power = distance_power
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Table, y: Any = None) -> Self:
        """Cluster the data and the references at each k, and choose.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Whatever the estimator takes.
        y : ignored
            Present for scikit-learn's API.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_option(self.rule, "rule", ["auto", *PUBLISHED_RULES])
        seed = draw_seed(self.random_state)
        self._settings = GapSettings(
            self.n_references, self.reference, self.distance_power, seed
        )
        plan = Plan(self.k_values, range(1, 11))
        (series,) = expand_grid(self._template(), [{}], seed)
        check_has_k(series.path)
        prepare([series], self._begin(X), plan)
        check_can_draw(series.data)
        if series.data.count_distinct(2) < 2:
            raise ValueError(
                f"X has {series.data.n_rows} sample(s), all the same, so no reference "
                "can be drawn."
            )
        candidates = fit_candidates([series], plan, self.n_jobs)
        valid = valid_candidates(candidates)
        curve = self._trace(valid, seed)
        self.k_by_rule_ = apply_rules(curve)
        self._adopt(next(one for one in valid if one.k == self.k_by_rule_[self.rule]))
        self._tabulate(candidates, curve)
        at_edge = edge_doubt(self.n_clusters_, series)
        self.doubts_ = [*filter(None, [at_edge]), *self._other_doubts()]
        if at_edge:
            warnings.warn(at_edge, stacklevel=2)
        return self

    def score(self, X: Table, y: Any = None, sample_weight: Table = None) -> float:
        """Give the gap of the chosen clusters on X. Greater is better.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows like those given to `fit`.
        y : ignored
            Present for scikit-learn's API.
        sample_weight : None
            The gap takes no weights, but a Pipeline passes this argument.

        Returns
        -------
        float
            The gap, against references drawn like X.
        """
        check_is_fitted(self)
        settings = replace(self._settings, n_references=self.n_references_)
        X = self._begin(X, reset=False)
        return ClusterScorer(settings, "auto")(self, X, sample_weight=sample_weight)

    def summary(self) -> Summary:
        """Describe the choice, the curve, what each rule picks, and any doubt.

        Returns
        -------
        str
            Text that reads well in a terminal and a notebook.
        """
        check_is_fitted(self)
        heading = (
            f"Chose {clusters(self.n_clusters_)} by the gap statistic "
            f"(rule {self.rule!r}, {self.n_references_} references)."
        )
        if self.n_references_ < self._settings.most_references:
            heading += (
                "\nIt stopped adding references early, as the choice was settled."
            )
        remarks = []
        for k, reason in zip(self.k_values_, self.results_["reason"], strict=True):
            rules = [rule for rule, pick in self.k_by_rule_.items() if pick == k]
            mark = "<- chosen: " if k == self.n_clusters_ else ""
            remarks.append(mark + (reason or ", ".join(rules)))
        curve = {
            "k": self.k_values_,
            "gap": self.gap_,
            "s.e.": self.gap_se_,
            "picked by": remarks,
        }
        return summarise(heading, table(curve), doubts=self.doubts_)

    def _trace(self, candidates: list[Candidate], seed: int) -> GapCurve:
        series, settings = candidates[0].series, self._settings
        k_values = [one.n_clusters for one in candidates]
        partitions = [one.partition for one in candidates if one.partition]
        log_w = log_dispersions(partitions, settings.distance_power)
        simulator = settings.simulator(series.data, series.path, k_values, seed)
        may_stop = (
            self.n_references == "auto"
            and series.data.n_rows > MAX_ROWS_FOR_ALL_REFERENCES
        )
        simulated = np.empty((0, len(k_values)))
        with progress(
            settings.most_references, "Clustering references", self.verbose
        ) as advance:
            for stage in REFERENCE_STAGES if may_stop else [settings.most_references]:
                more = simulator(
                    range(len(simulated), stage), n_jobs=self.n_jobs, advance=advance
                )
                simulated = np.vstack([simulated, more])
                curve = GapCurve(np.array(k_values), log_w, simulated)
                if may_stop and _is_settled(curve, self.rule, seed):
                    break
        return curve

    def _tabulate(self, candidates: list[Candidate], curve: GapCurve) -> None:
        curves = {
            "gap": curve.gap,
            "gap_se": curve.se,
            "log_w": curve.log_w,
            "expected_log_w": curve.reference_log_w.mean(axis=0),
        }
        self.results_ = tabulate_curves(candidates, curves)
        self.gap_, self.gap_se_, self.log_w_, self.expected_log_w_ = (
            self.results_[name] for name in curves
        )
        self.n_references_ = len(curve.reference_log_w)
        self.results_["n_references"] = np.full(len(candidates), self.n_references_)
        self.candidate_labels_ = [one.fit.labels for one in candidates]
        self.k_values_ = self.results_["k"]

    def _other_doubts(self) -> list[str]:
        doubts, k = [], self.n_clusters_
        if others := sorted(set(self.k_by_rule_.values()) - {k}):
            doubts.append(
                f"The rules disagree: others pick k = {', '.join(map(str, others))}."
            )
        at = np.flatnonzero(self.k_values_ == k)[0]
        is_close = (self.gap_ >= self.gap_[at] - self.gap_se_[at]) & (
            self.k_values_ != k
        )
        if k > 1 and is_close.any():
            doubts.append(
                "The gap is as high, to within a standard error, at k = "
                f"{', '.join(map(str, self.k_values_[is_close]))}."
            )
        if k < self.k_by_rule_["global_se_max"] == self.k_values_[-1]:
            doubts.append(
                "The gap still rises at the end of the range: extend k_values."
            )
        if np.isinf(self.gap_[at]):
            doubts.append(
                "Each cluster is one value repeated, which rounding or a few levels "
                "also produce."
            )
        if n_invalid := np.count_nonzero(~self.results_["valid"]):
            doubts.append(f"{n_invalid} of the k values are invalid.")
        return doubts


def _is_settled(curve: GapCurve, rule: str, seed: int) -> bool:
    """Tell whether other references, even much more or less varied, would agree."""
    simulated, rng = curve.reference_log_w, np.random.default_rng(seed)
    n, mean, choice = len(simulated), simulated.mean(axis=0), apply_rules(curve)[rule]
    for _ in range(100):
        # Draw the mean and spread from what n references leave uncertain.
        stretched = (simulated - mean) * np.sqrt((n - 1) / rng.chisquare(n - 1))
        moved = mean + rng.standard_normal(n) @ stretched / n
        other = GapCurve(curve.k, curve.log_w, moved + stretched)
        if apply_rules(other)[rule] != choice:
            return False
    return True
