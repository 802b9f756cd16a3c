"""Rank sensors, preparations and clusterers fairly, in one table."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from skclustval._input import (
    check_integer,
    check_option,
    count_rows,
    row_index,
    take_rows,
)
from skclustval._null import Level
from skclustval._selection import (
    Candidate,
    Chooser,
    Plan,
    Rows,
    Setting,
    Space,
    stray_doubt,
)
from skclustval._typing import Array, RandomStateLike, Table
from skclustval.model_selection.comparison._curves import read_index_options
from skclustval.model_selection.comparison._design import read_batches
from skclustval.model_selection.comparison._judge import ComparisonJudge
from skclustval.model_selection.comparison._known_groups import read_known
from skclustval.model_selection.comparison._samples import Samples, extend_labels
from skclustval.model_selection.comparison._scans import find_rows_that_vary
from skclustval.model_selection.comparison._variants import blame_cell, list_variants


class ClusteringComparison(Chooser):
    """Find which sensor, preparation and clusterer separates the samples best.

    Each combination is called a variant. The clusterings of all variants are ranked
    together, by the measures that :class:`AutoCluster` uses, and tested against data
    without clusters. The silhouette, Calinski-Harabasz, Davies-Bouldin and the gap are
    reported too. They do not decide, because raw indices favour fewer features.

    Parameters
    ----------
    preparations : dict
        By name: a transformer or Pipeline, a function of X, a list of these to apply
        in turn, or None for the raw data.
    clusterers : dict, default=None
        Clusterers by name. With None, each variant takes the best of AutoCluster's
        families, and `curves_` are those of k-means.
    k_values : iterable of int, default=None
        The numbers of clusters to try. By default 1 to 10, and up to 300 where the
        data shows more.
    rank_by : {"auto", "known"}, default="auto"
        "known" ranks the variants by their agreement with `y`. Each variant's clusters
        are still found without it.
    index_options : dict, default=None
        Options of the four indices of `curves_`, by index, such as
        ``{"silhouette": {"average": "clusters"}, "gap": {"reference": "box"}}``.
        They do not change the ranking.
    n_references : int or "auto", default="auto"
        How many data sets without clusters to simulate, of each kind. "auto" is 10 to
        100 for the gap statistic, until its pick is settled, and for the test 6, or 40
        if those leave it open.
    n_resamples : int, default=20
        How many random halves measure each variant's stability.
    alpha : float, default=0.05
        A variant with a greater p-value is said to show no structure.
    n_iter : int, default=None
        Try only this many random variants.
    min_cluster_size : int, default=2
        A partition with a smaller cluster is invalid. With 1, a single row may be a
        cluster, and no stray row is set aside.
    n_jobs : int, default=None
        How many fits joblib runs at once. It never changes the result.
    random_state : int, RandomState instance or None, default=None
        Seeds the references, the halves, and every inner ``random_state`` that is None.
    verbose : int, default=0
        Show progress bars if positive.

    Attributes
    ----------
    results_ : dict of ndarray
        A row per variant, best first, for ``pandas.DataFrame``.

        - ``rank``, ``variant``, ``sensor``, ``preparation``, ``clusterer``: its names.
          By default, the clusterer is the family that won there.
        - ``k`` (also as ``n_clusters``), ``score``, ``p_value``: its number of
          clusters, the weighted sum of their signals, and their p-value, corrected for
          the whole comparison. The first variant is the consensus of the well-scored
          clusterings, so its score is not always the highest.
        - ``stability``, ``prediction_strength``: the mean Jaccard stability of these
          clusters, and their prediction strength. See :class:`ClusterStability`.
        - ``k_silhouette``, ``k_calinski_harabasz``, ``k_davies_bouldin``, ``k_gap``:
          the k that each raw index picks, or 0 if it picks none. ``silhouette`` and so
          on are their values there.
        - ``valid``, and ``doubts``: reasons not to trust it, or why it failed.
        - With `y`: ``adjusted_rand``, ``adjusted_mutual_info``, ``accuracy``, and
          ``known_silhouette``, the silhouette of the known groups in its space.
          Along its curves: ``adjusted_rand_true_k`` at the number of known groups,
          ``adjusted_rand_silhouette`` and so on at each index's pick, and the indices
          that ``found_true_k``.
        - With `groups`: ``repeats_together``, the share of the pairs of one specimen's
          scans that are in one cluster.
        - With `batch`: ``batch``, from 0 for chance to 1 if the clusters follow it
          entirely. Of several columns it is the greatest ``batch_<name>``.
    curves_ : dict of ndarray
        A row per variant and k, for ``pandas.DataFrame``: ``variant``, ``sensor``,
        ``k``, ``silhouette``, ``calinski_harabasz``, ``davies_bouldin``, ``gap``,
        ``gap_se``, whether that partition is ``valid``, and with `y` its
        ``adjusted_rand``. A value that is not defined is NaN.
    variants_ : dict
        Each valid variant by name, best first, as a fitted comparison of it alone.
        Every display and the report take one, with X or with its sensor's table.
    candidate_labels_, variant_labels_ : list of ndarray
        The labels for each row of `results_`, or None where it failed.
    known_groups_ : list of Bunch
        Only with `y`, for each row: the known ``groups``, their ``confusion_matrix``
        with the clusters, and each group's ``sensitivity``, ``specificity``,
        ``precision`` and ``f1``. Column i is the cluster matched to group i, other
        clusters and noise follow, and ``clusters`` has each column's label.
    p_value_ : float
        The first variant's p-value in the test for structure, or the least in the
        table if no variant shows structure.
    n_clusters_ : int
        Its number of clusters: 1 if no variant shows structure, unless `k_values`
        lacks 1.
    labels_ : ndarray of shape (n_samples,)
        Its labels, for the rows of its sensor's table.
    best_estimator_ : Pipeline
        Its fitted preparation and clusterer.
    best_params_ : dict
        The names of its ``sensor``, ``preparation`` and ``clusterer``, and its ``k``.
    best_score_ : float
        Its score, which is also what `score` measures.
    best_index_ : int
        Its row in `results_`, which is the first.
    doubts_ : list of str
        Reasons not to trust the ranking, as `summary` lists them. Each has a ``code``.
    stray_rows_ : ndarray of int
        The positions of the rows that were set aside: flat or spiked scans, and rows
        that lie far from the others.
    n_features_in_ : int
        The number of features of its sensor.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they are all strings.

    See Also
    --------
    compare_clusterings : Ranks labellings that you already have.
    skclustval.plot.ComparisonDisplay : Draws the ranked table of a comparison.
    skclustval.plot.IndexCurveDisplay : Draws each index against k.

    Examples
    --------
    >>> import numpy as np
    >>> from skclustval import ClusteringComparison
    >>> from skclustval.datasets import make_voltammograms
    >>> drinks = make_voltammograms(electrodes={"new": 1, "worn": 0}, random_state=0)
    >>> preparations = {"raw": None, "slope": np.diff}
    >>> comparison = ClusteringComparison(preparations, random_state=0)
    >>> comparison.fit(drinks.data, drinks.target, drinks.groups).best_params_
    {'sensor': 'new', 'preparation': 'slope', 'clusterer': 'k-means', 'k': 5}
    >>> float(comparison.results_["adjusted_rand"][0])
    1.0
    """

    _Judge = ComparisonJudge
    curves_: dict[str, Array]

    def __init__(
        self,
        preparations: Mapping[Any, Any],
        clusterers: Mapping[Any, Any] | None = None,
        *,
        k_values: Any = None,
        rank_by: str = "auto",
        index_options: Mapping[str, Mapping[str, Any]] | None = None,
        n_references: int | str = "auto",
        n_resamples: int = 20,
        alpha: float = 0.05,
        n_iter: int | None = None,
        min_cluster_size: int = 2,
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        self.preparations = preparations
        self.clusterers = clusterers
        self.k_values = k_values
        self.rank_by = rank_by
        self.index_options = index_options
        self.n_references = n_references
        self.n_resamples = n_resamples
        self.alpha = alpha
        self.n_iter = n_iter
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: Table, y: Table = None, groups: Table = None, batch: Table = None
    ) -> Self:
        """Fit, measure and rank every variant.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), or dict of these
            One table, or each sensor's by name, with the same samples in each.
            DataFrames are matched by their index, and may lack some samples.
        y : array-like of shape (n_samples,), default=None
            Known groups, with None or NaN for rows whose group is unknown. They are
            reported on and never fitted. Only ``rank_by="known"`` ranks on them.
        groups : array-like of shape (n_samples,), default=None
            The specimen of each row, so that repeat scans pass neither for clusters
            nor for stability.
        batch : array-like of shape (n_samples,) or (n_samples, n_kinds), default=None
            The day, operator or instrument of each row, to see whether the clusters
            follow it. It does not change the ranking.

        Returns
        -------
        self
            The fitted comparison.
        """
        tables = X if _is_by_sensor(X) else {None: X}
        if isinstance(X, list | tuple) and X and np.ndim(X[0]) == 2:
            raise ValueError(
                "Pass several sensors as a dict, such as {'new': X1, ...}."
            )
        if not tables:
            raise ValueError("X is an empty dict. Give it a table for each sensor.")
        tables = {name: self._check_columns(table) for name, table in tables.items()}
        check_option(self.rank_by, "rank_by", ["auto", "known"])
        if self.rank_by == "known" and y is None:
            raise ValueError('rank_by="known" needs the known groups: call fit(X, y).')
        samples = Samples(tables, screens=self.min_cluster_size != 1)
        self._choose(
            samples.compared(),
            None if groups is None else samples.per_sample(groups, "groups"),
            samples=samples,
            known=None if y is None else read_known(samples.per_sample(y, "y")),
            batches=read_batches(batch, samples),
        )
        self._check_columns(tables[self._selection.sensor])
        return self

    def predict(self, X: Table) -> Array:
        """Assign rows to the chosen clusters.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), or dict of these
            The chosen sensor's table, or each sensor's by name.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels, with -1 for a flat scan that the preparation cannot take.
        """
        X = self._own_table(X)
        try:
            return super().predict(X)
        except ValueError:
            if not 0 < len(rows := find_rows_that_vary(X)) < count_rows(X):
                raise
        return extend_labels(
            super().predict(take_rows(X, rows)), rows, X, self._assignment
        )

    def _open(
        self, plan: Plan, rows: Rows, kept: Array | None
    ) -> dict[Setting, Space | Exception]:
        return {
            setting: space
            if isinstance(space, Space)
            else blame_cell(space, setting, rows.tables[setting.sensor])
            for setting, space in super()._open(plan, rows, kept).items()
        }

    def _plan(self, rows: Rows, seed: int) -> Plan:
        check_integer(self.n_resamples, "n_resamples", 1)
        read_index_options(self.index_options, self.n_references)
        if count_rows(rows.first) == 1:
            raise ValueError("X has 1 sample, and a comparison needs at least 2.")
        return Plan(
            list_variants(
                rows.tables, self.preparations, self.clusterers, self.n_iter, seed
            ),
            self.k_values,
            min_cluster_size=self.min_cluster_size,
            level=Level(self.alpha, self.n_references, seed),
        )

    def _record(
        self, winner: Candidate, ranked: list[Candidate], judge: Any, strays: Array
    ) -> None:
        self._record_table(winner, ranked, judge, strays)
        self.variants_ = {}
        for pick in judge.picks:
            alone = self.variants_[pick.setting.name] = self._alone(pick.setting.params)
            alone._check_columns(judge.samples.tables[pick.setting.sensor])
            alone._record_table(pick, [pick], judge.narrowed(pick), strays)
        self._selection = replace(self._selection, variants=self.variants_)

    def _record_table(
        self, winner: Candidate, ranked: list[Candidate], judge: Any, strays: Array
    ) -> None:
        """Record the choice, with rows counted as in the winner's own whole table."""
        super()._record(winner, ranked, judge, strays[:0])
        samples, sensor, space = judge.samples, winner.setting.sensor, winner.space
        X, rows = samples.tables[sensor], samples.positions[sensor]
        if len(strays):
            self.doubts_.insert(0, stray_doubt(rows[strays], X, space))
        self.stray_rows_ = np.union1d(rows[strays], samples.faulty_rows(sensor))
        rows = rows if space.rows is None else rows[space.rows]
        is_whole = np.array_equal(rows, np.arange(count_rows(X)))
        if self.n_clusters_ == 1:
            self.p_value_ = float(np.nanmin(self.results_["p_value"]))
        self._selection = replace(
            self._selection,
            p_value=self.p_value_,
            doubts=tuple(self.doubts_),
            strays=self.stray_rows_,
            fitted_rows=None if is_whole else rows,
            index=row_index(X),
            curves=self.curves_,
            known_groups=getattr(self, "known_groups_", None),
        )

    def _alone(self, names: Mapping[str, Any]) -> Self:
        """Give an unfitted comparison of one preparation and clusterer."""
        params = self.get_params(deep=False)
        for part in ("preparation", "clusterer"):
            if options := params[f"{part}s"]:
                params[f"{part}s"] = {names[part]: options[names[part]]}
        return type(self)(**params)

    def _own_table(self, X: Table) -> Table:
        check_is_fitted(self)
        if _is_by_sensor(X):
            if (sensor := self._selection.sensor) not in X:
                raise ValueError(f"X has no table for the chosen sensor, {sensor!r}.")
            X = X[sensor]
        return super()._own_table(X)


def _is_by_sensor(X: Table) -> bool:
    return isinstance(X, Mapping) and not sparse.issparse(X)  # a DOK matrix is a dict
