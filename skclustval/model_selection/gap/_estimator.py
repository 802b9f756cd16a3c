"""The gap statistic."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skclustval._input import check_option
from skclustval._null import Level
from skclustval._selection import (
    Plan,
    Rows,
    Setting,
    Space,
    WeightedChooser,
    list_settings,
)
from skclustval._typing import Array, Estimator, RandomStateLike
from skclustval.model_selection._gap_curve import (
    GapSettings,
    check_can_draw,
    check_has_k,
)
from skclustval.model_selection.gap._judge import GapJudge
from skclustval.model_selection.gap._rules import PUBLISHED_RULES


class GapStatistic(WeightedChooser):
    """Choose the number of clusters, which may be one, by the gap statistic.

    The data is clustered at each k, and so are references: simulated data sets without
    clusters. The gap says how much tighter the data's clusters are. It is the
    references' mean log W minus the data's, where W is the sum of squares within
    clusters.

    Parameters
    ----------
    estimator : clusterer or Pipeline, default=None
        Any that has a number of clusters. None is :class:`skclustval.cluster.KMeans`.
        References are drawn in the space that a Pipeline's last step sees.
    k_values : iterable of int, default=None
        The numbers of clusters to try. By default 1 to 10, and more, up to 300, where
        the data shows more clusters.
    n_references : int or "auto", default="auto"
        A number draws that many, each as large as the data. "auto" is 100. Above 2,000
        rows, or where the range has grown past 10, it stops once the choice is settled.
        For the default k-means it also draws at most about 25,000 rows, and seeks
        their clusters along the leading axes.
    reference : {"pca", "box"} or callable, default="pca"
        Uniform in the data's box along its principal axes, or along its features. A
        callable takes the data and a ``numpy.random.Generator``, and returns an array
        of the same shape.
    rule : str, default="auto"
        How to read the curve:

        - "auto": the least k near the peak, or the sharpest bend before it if the gap
          only drifts up to the peak; but one cluster if no split passes the test for
          structure;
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
    best_score_ : float
        Its gap, which is also what `score` measures.
    best_index_ : int
        Its row in `results_`.
    p_value_ : float
        Its p-value in the test for structure, or the least of any split if it is one
        cluster.
    k_values_ : ndarray of shape (n_k,)
        The numbers of clusters tried. The curves are NaN where one is invalid.
    gap_, gap_se_ : ndarray of shape (n_k,)
        The gap, and its standard error: the references' standard deviation (with
        divisor B) times ``sqrt(1 + 1 / B)``. If a reference has m of the data's n rows,
        ``m / n`` replaces the first 1.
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
    ClusterIndexSearch : Chooses k and other parameters by validity indices.
    skclustval.plot.GapDisplay : Draws the gap against k.

    References
    ----------
    Tibshirani, Walther and Hastie (2001). Estimating the number of clusters in a data
    set via the gap statistic. Journal of the Royal Statistical Society B 63(2),
    411-423.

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

    _Judge, _warns_of = GapJudge, ("range_edge",)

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

    def _plan(self, rows: Rows, seed: int) -> Plan:
        check_option(self.rule, "rule", ["auto", *PUBLISHED_RULES])
        GapSettings(self.n_references, self.reference, self.distance_power)
        (setting,) = list_settings(self._template(), [{}], seed)
        check_has_k(setting.path)
        return Plan(
            [setting],
            self.k_values,
            needs_every_k=self.rule != "auto",
            level=Level(seed=seed),
        )

    def _open(
        self, plan: Plan, rows: Rows, kept: Array | None
    ) -> dict[Setting, Space | Exception]:
        spaces = super()._open(plan, rows, kept)
        if isinstance(space := spaces[plan.settings[0]], Space):
            check_can_draw(space.data)
            if space.data.count_distinct(2) < 2:
                error = ValueError(
                    f"X has {space.data.n_rows} sample(s), all the same, so no "
                    "reference can be drawn."
                )
                return dict.fromkeys(spaces, error)
        return spaces
