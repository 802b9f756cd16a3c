"""Rank sensors, preparations and clusterers fairly, in one table."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from skclustval._input import check_integer, draw_seed
from skclustval._parallel import progress
from skclustval._typing import Array, RandomStateLike, Table
from skclustval.metrics._registry import get_indices
from skclustval.model_selection._base import ClusterSelector, edge_doubt
from skclustval.model_selection._calibration import Calibrator, obstacle
from skclustval.model_selection._candidates import (
    Candidate,
    Plan,
    check_takes_k,
    fit_candidates,
    refuse_all,
)
from skclustval.model_selection._comparison_summary import (
    comparison_doubts,
    summarise_comparison,
)
from skclustval.model_selection._groups import count_prepared_rows, read_groups
from skclustval.model_selection._known_groups import describe_known, read_known
from skclustval.model_selection._scoring import Scored, score_candidates
from skclustval.model_selection._search_calibration import Calibration, calibrate_search
from skclustval.model_selection._summary import Summary
from skclustval.model_selection._variants import (
    PARTS,
    Variant,
    list_variants,
    measure_gap,
    measure_stability,
    pick,
    prepare_by_sensor,
)

INDICES = ("silhouette", "calinski_harabasz", "davies_bouldin")
#: The measured columns of ``results_``, with the value for a variant that has none.
COLUMNS = {
    "k": 0,
    **dict.fromkeys(["score", "p_value", "stability", "prediction_strength"], np.nan),
    **{f"k_{name}": 0 for name in (*INDICES, "gap")},
    **dict.fromkeys([*INDICES, "gap"], np.nan),
}
KNOWN_COLUMNS = (
    "adjusted_rand",
    "adjusted_mutual_info",
    "accuracy",
    "known_silhouette",
)


class ClusteringComparison(ClusterSelector):
    """Find which sensor, preparation and clusterer separates the samples best.

    Every combination is a variant. Raw indices favour the variant with the fewest
    dimensions, so variants and their k are ranked by the calibrated silhouette, as in
    ``ClusterIndexSearch(calibrate=True)``.

    Parameters
    ----------
    preparations : dict
        By name: a transformer or Pipeline, a function of X, a list of these to apply
        in turn, or None for the raw data.
    clusterers : dict, default=None
        Clusterers by name. None is :class:`skclustval.cluster.KMeans` alone.
    k_values : iterable of int, default=None
        The numbers of clusters to try. By default 2 to 10, and also 1 for the gap.
    n_references : int or "auto", default="auto"
        How many references to draw from each null. "auto" is 30 for the ranking, and
        100 for the test and the gap statistic.
    n_resamples : int, default=100
        How many random halves measure each variant's stability.
    alpha : float, default=0.05
        A variant with a greater p-value is said to show no structure.
    n_iter : int, default=None
        Try only this many random variants.
    min_cluster_size : int, default=2
        A partition with a smaller cluster is invalid.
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
        - ``k``, ``score``, ``p_value``: its best number of clusters by the calibrated
          silhouette, that value, and its p-value corrected for the whole comparison.
        - ``stability``, ``prediction_strength``: the mean Jaccard stability of these
          clusters, and their prediction strength. See :class:`ClusterStability`.
        - ``k_silhouette``, ``k_calinski_harabasz``, ``k_davies_bouldin``, ``k_gap``:
          the k that each raw index picks, or 0 if it picks none. ``silhouette`` and so
          on are their values there.
        - ``valid``, and ``doubts``: reasons not to trust it, or why it failed.
        - With `y`: ``adjusted_rand``, ``adjusted_mutual_info``, ``accuracy``, and
          ``known_silhouette``, the silhouette of the known groups in its space.
    variant_labels_ : list of ndarray
        The labels for each row of `results_`, or None where it failed.
    known_groups_ : list of Bunch
        Only with `y`, for each row: the known ``groups``, their ``confusion_matrix``
        with the clusters, and each group's ``sensitivity``, ``specificity``,
        ``precision`` and ``f1``. Column i is the cluster matched to group i, other
        clusters and noise follow, and ``clusters`` has each column's label.
    p_value_ : float
        How often one cloud without clusters gives any variant as compact as the most
        compact one here. NaN if no references can be drawn.
    n_clusters_ : int
        The first variant's number of clusters, whatever its p-value.
    labels_ : ndarray of shape (n_samples,)
        Its labels.
    best_estimator_ : Pipeline
        Its fitted preparation and clusterer.
    best_params_ : dict
        The names of its ``sensor``, ``preparation`` and ``clusterer``, and its ``k``.
    best_score_ : float
        Its calibrated silhouette.
    doubts_ : list of str
        Reasons not to trust the ranking, as `summary` lists them.
    n_features_in_ : int
        The number of features of its sensor.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they are all strings.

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

    def __init__(
        self,
        preparations: Mapping[Any, Any],
        clusterers: Mapping[Any, Any] | None = None,
        *,
        k_values: Any = None,
        n_references: int | str = "auto",
        n_resamples: int = 100,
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
        self.n_references = n_references
        self.n_resamples = n_resamples
        self.alpha = alpha
        self.n_iter = n_iter
        self.min_cluster_size = min_cluster_size
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Table, y: Table = None, groups: Table = None) -> Self:
        """Fit, measure and rank every variant.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), or dict of these
            One table, or each sensor's by name, with the same samples in each.
        y : array-like of shape (n_samples,), default=None
            Known groups, with None or NaN for rows whose group is unknown. They are
            reported on, and never fitted or ranked on.
        groups : array-like of shape (n_samples,), default=None
            The specimen of each row, so that repeat scans pass neither for clusters
            nor for stability.

        Returns
        -------
        self
            The fitted comparison.
        """
        seed = draw_seed(self.random_state)
        how = Calibrator(self.n_references, seed, self.n_jobs)
        how.check_level(self.alpha)
        check_integer(self.n_resamples, "n_resamples", 1)
        min_cluster_size = check_integer(self.min_cluster_size, "min_cluster_size", 1)
        plan = Plan(self.k_values, min_cluster_size=min_cluster_size)
        tables = self._read_tables(X)
        variants = list_variants(
            tables, self.preparations, self.clusterers, self.n_iter, seed
        )
        check_takes_k([variant.series for variant in variants], self.k_values)
        by_sensor = prepare_by_sensor(variants, tables, plan)
        first = next(iter(tables.values()))
        groups = read_groups(groups, first, by_sensor[0])
        if y is not None:
            y = read_known(y, first, count_prepared_rows(by_sensor[0]))

        candidates = [
            candidate
            for all_series in by_sensor
            for candidate in fit_candidates(all_series, plan, self.n_jobs, self.verbose)
        ]
        scored = score_candidates(get_indices(INDICES), candidates, seed)
        can_test = not any(obstacle(c.series.data) for c in candidates if not c.reason)
        calibration = calibrate_search(
            can_test or "auto", candidates, scored[:1], how, groups, self.verbose
        )
        if np.isnan(calibration.scored[0].merits).all():
            why = zip(candidates, calibration.scored[0].reasons, strict=True)
            refuse_all(candidates, [one.reason or reason for one, reason in why])

        rows = []
        with progress(len(variants), "Measuring variants", self.verbose) as advance:
            for variant in variants:
                row = _choose_k(variant, candidates, scored, calibration)
                rows.append(
                    row | self._measure(row, groups, seed) if row["valid"] else row
                )
                advance()
        self._rank(rows, tables)
        self._report_known(rows, y)
        self.p_value_ = calibration.p_value if can_test else np.nan
        self.doubts_ = calibration.doubts + comparison_doubts(self)
        return self

    def summary(self) -> Summary:
        """Describe the ranking, the winner against any known groups, and any doubt.

        Returns
        -------
        str
            Text that reads well in a terminal and a notebook.
        """
        check_is_fitted(self)
        return summarise_comparison(self)

    def _read_tables(self, X: Table) -> dict[Any, Table]:
        tables = X if _is_by_sensor(X) else {None: X}
        if not tables:
            raise ValueError("X is an empty dict. Give it a table for each sensor.")
        return {sensor: self._begin(table) for sensor, table in tables.items()}

    def _measure(self, row: dict, groups: Array | None, seed: int) -> dict[str, Any]:
        """Give a valid variant's gap, stability and doubts."""
        best, shared = row["best"], {"n_jobs": self.n_jobs, "random_state": seed}
        gap = measure_gap(
            best.series,
            k_values=self.k_values,
            n_references=self.n_references,
            **shared,
        )
        stability, instability = measure_stability(
            best, groups, n_resamples=self.n_resamples, **shared
        )
        picks = [k for name, k in (row | gap).items() if name.startswith("k_")]
        doubts = [
            instability,
            2 * picks.count(row["k"]) < len(picks) and "most indices pick another k",
            edge_doubt(row["k"], best.series) and "k at the edge of the range",
        ]
        if row.get("p_value", 0) > self.alpha:
            doubts = ["not significant"]
        return gap | stability | {"doubts": "; ".join(text for text in doubts if text)}

    def _rank(self, rows: list[dict], tables: Mapping) -> None:
        """Sort the rows in place, tabulate them and adopt the first."""
        rows.sort(
            key=lambda row: (not row["valid"], -row.get("score", 0), row.get("k"))
        )
        named = [part for part in PARTS if len({row[part] for row in rows}) > 1]
        for row in rows:
            row["variant"] = " / ".join(str(row[p]) for p in named or ["preparation"])
        self.results_ = {
            "rank": np.arange(1, len(rows) + 1),
            **{name: _objects(rows, name) for name in ("variant", *PARTS)},
            **{
                name: np.array([row.get(name, missing) for row in rows])
                for name, missing in (COLUMNS | {"valid": False}).items()
            },
            "doubts": _objects(rows, "doubts"),
        }
        self.variant_labels_ = [
            row["best"].fit.labels if row["valid"] else None for row in rows
        ]
        self._begin(tables[rows[0]["sensor"]])
        self._adopt(rows[0]["best"])
        self.best_params_ = {name: rows[0][name] for name in (*PARTS, "k")}
        self.best_score_ = float(rows[0]["score"])

    def _report_known(self, rows: list[dict], y: tuple[Array, Array] | None) -> None:
        self.__dict__.pop("known_groups_", None)
        if y is None:
            return
        self.known_groups_: list[Any] = [
            describe_known(*y, best.fit.labels, best.series.data) if best else None
            for best in (row.get("best") for row in rows)
        ]
        for name in KNOWN_COLUMNS:
            self.results_[name] = np.array(
                [known[name] if known else np.nan for known in self.known_groups_]
            )

    def _to_space(self, X: Table) -> Table:
        check_is_fitted(self)
        if _is_by_sensor(X):
            if (sensor := self.best_params_["sensor"]) not in X:
                raise ValueError(f"X has no table for the chosen sensor, {sensor!r}.")
            X = X[sensor]
        return super()._to_space(X)


def _is_by_sensor(X: Table) -> bool:
    return isinstance(X, Mapping) and not sparse.issparse(X)  # a DOK matrix is a dict


def _objects(rows: list[dict], name: str) -> Array:
    return np.fromiter((row[name] for row in rows), object)


def _choose_k(
    variant: Variant,
    candidates: list[Candidate],
    scored: list[Scored],
    calibration: Calibration,
) -> dict[str, Any]:
    """Give what the calibrated silhouette and each raw index pick for a variant."""
    at = np.flatnonzero([one.series is variant.series for one in candidates])
    ranked = calibration.scored[0]
    if (best := pick(ranked, at)) is None:
        reason = candidates[at[-1]].reason or ranked.reasons[at[-1]]
        return variant.names | {"valid": False, "k": 0, "doubts": reason}
    row = variant.names | {
        "valid": True,
        "best": candidates[best],
        "k": candidates[best].n_clusters,
        "score": ranked.merits[best],
    }
    if "p_value" in calibration.columns:
        row["p_value"] = calibration.columns["p_value"][best]
    for one in scored:
        if (own := pick(one, at)) is not None:
            row[f"k_{one.index.name}"] = candidates[own].n_clusters
            row[one.index.name] = one.values[own]
    return row
