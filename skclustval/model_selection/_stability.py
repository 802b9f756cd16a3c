"""Choose or assess a clustering by how well it survives resampling."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import check_scalar
from sklearn.utils.validation import check_is_fitted

from skclustval._input import check_integer, check_option, draw_seed, encode_labels
from skclustval._parallel import checkpoint, progress, run_tasks
from skclustval._typing import Array, Estimator, RandomStateLike, Table
from skclustval.model_selection import _resampling as resampling
from skclustval.model_selection._base import ClusterSelector, edge_doubt
from skclustval.model_selection._candidates import (
    Candidate,
    Plan,
    Series,
    check_takes_k,
    expand_grid,
    fit_candidates,
    prepare,
    tabulate_curves,
    valid_candidates,
)
from skclustval.model_selection._groups import read_groups
from skclustval.model_selection._resampling import Halving
from skclustval.model_selection._summary import Summary, clusters, summarise, table

#: The usual level of each criterion for a stable clustering.
THRESHOLDS = {"prediction_strength": 0.8, "weakest_jaccard": 0.75, "pac": 0.1}
MEASURES = ("prediction_strength", "jaccard", "weakest_jaccard", "pac")
#: The share of ambiguous pairs is taken among at most this many random rows.
MAX_ROWS_FOR_PAC = 1000
MAX_ROWS_FOR_CONSENSUS = 20_000
#: A smaller cluster is too often missing from a half to count as stable.
LEAST_STABLE_SIZE = 4


class ClusterStability(ClusterSelector):
    """Choose the number of clusters, or assess a given one, by resampling.

    The rows are split into random halves many times, and each half is clustered. That
    one loop gives each cluster's Jaccard stability (Hennig 2007), the prediction
    strength (Tibshirani and Walther 2005), the consensus matrix with its proportion of
    ambiguous pairs (PAC), and a confidence for each row.

    Parameters
    ----------
    estimator : clusterer or Pipeline, default=None
        What to fit. None is :class:`skclustval.cluster.KMeans`. Transformers are fitted
        once, on all rows. A clusterer that finds its own k is assessed as it is.
    k_values : iterable of int, default=None
        The numbers of clusters to try, by default 1 to 10. Give one to assess it.
    criterion : {"prediction_strength", "weakest_jaccard", "pac"}, \
default="prediction_strength"
        The choice is the largest k at which this measure meets `threshold`, as one
        cluster always does, or else the k that comes closest.
    threshold : float, default=None
        By default at least 0.8 for the prediction strength, at least 0.75 for the
        least stable cluster's Jaccard similarity, and at most 0.1 for the PAC.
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
    confidence_ : ndarray of shape (n_samples,)
        The share of resamples that put each row in the match of its own cluster.
    best_estimator_ : estimator
        The chosen clustering, fitted on all rows.
    best_params_ : dict
        Its parameters.
    results_ : dict of ndarray
        A row per ``k``, for ``pandas.DataFrame``: ``prediction_strength``, ``jaccard``
        (the mean over the clusters), ``weakest_jaccard``, ``pac``, ``valid``, and the
        ``reason`` why a k cannot be chosen.
    candidate_labels_ : list of ndarray
        The labels for each k, or None where it failed.
    doubts_ : list of str
        Reasons not to trust the choice, as `summary` lists them.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    Notes
    -----
    A half's clustering labels the other half by ``predict``, or else by the nearest
    row, so every resample counts for every row and pair. Noise is in no cluster.

    Stable does not mean separated: an elongated cloud is cut the same way every time.
    ``ClusterIndexSearch(calibrate=True)`` tests whether there are clusters at all.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustval import ClusterStability
    >>> X, _ = make_blobs(300, centers=4, cluster_std=0.5, random_state=0)
    >>> stability = ClusterStability(random_state=0).fit(X)
    >>> stability.n_clusters_, stability.jaccard_.round(1)
    (4, array([1., 1., 1., 1.]))
    """

    def __init__(
        self,
        estimator: Estimator = None,
        *,
        k_values: Any = None,
        criterion: str = "prediction_strength",
        threshold: float | None = None,
        n_resamples: int = 100,
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
        verbose: int = 0,
    ) -> None:
        self.estimator = estimator
        self.k_values = k_values
        self.criterion = criterion
        self.threshold = threshold
        self.n_resamples = n_resamples
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: Table, y: Any = None, groups: Table = None) -> Self:
        """Cluster all rows and many halves of them at each k, and choose.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Whatever the estimator takes.
        y : ignored
            Present for scikit-learn's API.
        groups : array-like of shape (n_samples,), default=None
            The specimen of each row. Repeat measurements then stay in one half, where
            otherwise they would confirm one another.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._check_parameters()
        seed, plan = draw_seed(self.random_state), Plan(self.k_values, range(1, 11))
        (series,) = all_series = expand_grid(self._template(), [{}], seed)
        check_takes_k(all_series, self.k_values)
        prepare(all_series, self._begin(X), plan)
        n_rows = series.data.n_rows
        groups = read_groups(groups, X, all_series)
        halving = Halving(np.arange(n_rows) if groups is None else groups, seed)
        _limit_to_halves(series, halving, drop=self.k_values is None)
        candidates = fit_candidates(all_series, plan, self.n_jobs)
        valid = valid_candidates(candidates)

        codes = self._resample(valid, halving)
        measured = [
            _measure(one, codes[position], halving)
            for position, one in enumerate(valid)
        ]
        self._tabulate(candidates, measured)
        choice = self._choose(np.array([row[self.criterion] for row in measured]))
        self._adopt(valid[choice])
        self._resampled = codes[choice].reshape(-1, n_rows).copy()
        self.jaccard_, self.pac_ = (
            measured[choice]["by_cluster"],
            measured[choice]["pac"],
        )
        self.prediction_strength_ = measured[choice]["prediction_strength"]
        self.confidence_ = resampling.confidence(_codes(valid[choice]), self._resampled)
        self.doubts_ = self._doubts(valid[choice], measured[choice], halving.n_groups)
        return self

    @property
    def consensus_matrix_(self) -> Array:
        """The share of resamples that put each two rows together. See `consensus`."""
        return self.consensus()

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
        resampled = self._resampled if rows is None else self._resampled[:, rows]
        if resampled.shape[1] > MAX_ROWS_FOR_CONSENSUS:
            raise ValueError(
                f"A consensus matrix may have {MAX_ROWS_FOR_CONSENSUS:,} rows, not "
                f"{resampled.shape[1]:,}. Pass a sample of them to consensus(rows)."
            )
        return resampling.consensus(resampled)

    def summary(self) -> Summary:
        """Describe the choice, each k, each cluster, and any doubt.

        Returns
        -------
        str
            Text that reads well in a terminal and a notebook.
        """
        check_is_fitted(self)
        results, found = self.results_, self.labels_ >= 0
        verb = "Chose" if len(results["k"]) > 1 else "Assessed"
        heading = (
            f"{verb} {clusters(self.n_clusters_)} on {len(self._resampled)} random "
            f"halves: prediction strength {self.prediction_strength_:.3f}."
        )
        curve = {name: results[name] for name in ("k", *MEASURES)}
        curve[""] = np.where(
            results["k"] == self.n_clusters_, "<- chosen", results["reason"]
        )
        names, codes, sizes = np.unique(
            self.labels_[found], return_inverse=True, return_counts=True
        )
        by_cluster = {
            "cluster": names,
            "rows": sizes,
            "jaccard": self.jaccard_,
            "mean confidence": np.bincount(codes, self.confidence_[found]) / sizes,
        }
        return summarise(heading, table(curve), table(by_cluster), doubts=self.doubts_)

    def _check_parameters(self) -> None:
        check_option(self.criterion, "criterion", THRESHOLDS)
        check_integer(self.n_resamples, "n_resamples", 1)
        if self.threshold is not None:
            check_scalar(self.threshold, "threshold", Real, min_val=0, max_val=1)

    def _resample(self, candidates: list[Candidate], halving: Halving) -> Array:
        """Give ``codes[k, split, half, row]``."""
        series, n_splits = candidates[0].series, -(-self.n_resamples // 2)
        Z = None if series.data.has_features else series.Z
        with progress(n_splits, "Clustering halves", self.verbose) as advance:
            codes = run_tasks(
                resampling.cluster_halves,
                range(n_splits),
                *(halving, Z, series.data, series.path, [one.k for one in candidates]),
                n_jobs=self.n_jobs,
                compiled=series.path.compiled,
                advance=advance,
            )
        return np.stack(codes, axis=1)

    def _margin(self, values: Any) -> Any:
        """Give how far the criterion is on the good side of the threshold."""
        level = THRESHOLDS[self.criterion] if self.threshold is None else self.threshold
        return level - values if self.criterion == "pac" else values - level

    def _choose(self, values: Array) -> int:
        margins = self._margin(values)
        stable = np.flatnonzero(margins >= 0)
        return int(stable[-1] if len(stable) else margins.argmax())

    def _tabulate(self, candidates: list[Candidate], measured: list[dict]) -> None:
        curves = {name: [row[name] for row in measured] for name in MEASURES}
        self.results_ = tabulate_curves(candidates, curves)
        self.candidate_labels_ = [one.fit.labels for one in candidates]

    def _doubts(
        self, chosen: Candidate, measured: dict[str, Any], n_groups: int
    ) -> list[str]:
        doubts = [edge_doubt(chosen.n_clusters, chosen.series)]
        if chosen.n_clusters == 1 and n_groups < 5 * LEAST_STABLE_SIZE:
            doubts.append(
                f"Halves of {n_groups} samples or groups say little: they often miss a "
                f"cluster of fewer than {LEAST_STABLE_SIZE}. Try GapStatistic too."
            )
        if chosen.n_clusters == 1 and _sets_one_row_apart(chosen.series):
            doubts.append(
                "Every split sets a single row apart. Such an outlier is in only one "
                "half, and so makes any clusters unstable: try without it."
            )
        if self._margin(value := measured[self.criterion]) < 0:
            doubts.append(
                f"This clustering is not stable: its {self.criterion} is {value:.3f}."
            )
        level = THRESHOLDS["weakest_jaccard"]
        if n_weak := int((self.jaccard_ < level).sum()):
            doubts.append(
                f"The Jaccard stability of {clusters(n_weak)} is below {level}."
            )
        return [doubt for doubt in doubts if doubt]


def most_clusters(n_groups: int) -> int:
    """Give the largest k that half of so many samples or groups can judge."""
    return max(n_groups // 2 - 1, 1)


def _limit_to_halves(series: Series, halving: Halving, drop: bool) -> None:
    """Rule out the k that a half is too small for, or leave them out of the range."""
    n_groups = halving.n_groups
    if n_groups < 2:
        raise ValueError("X has 1 sample, which cannot be split into halves.")
    most = series.k_limit = min(series.k_limit, most_clusters(n_groups))
    if drop:
        series.candidates = [one for one in series.candidates if (one.k or 0) <= most]
    for one in series.candidates:
        if (one.k or 0) > most and not one.reason:
            one.reason = (
                f"half of {n_groups} samples or groups is too few to judge {one.k} "
                "clusters"
            )


def _sets_one_row_apart(series: Series) -> bool:
    splits = [
        c.partition for c in series.candidates if c.partition and c.n_clusters > 1
    ]
    return bool(splits) and all(partition.sizes.min() == 1 for partition in splits)


def _codes(candidate: Candidate) -> Array:
    return encode_labels(candidate.fit.labels)[0] + 1


def _measure(candidate: Candidate, codes: Array, halving: Halving) -> dict[str, Any]:
    """Measure one clustering against its ``codes[split, half, row]``."""
    found, n_rows = _codes(candidate), codes.shape[-1]
    jaccards, strengths = [], []
    for number, split in enumerate(codes):
        checkpoint()
        for half, rows in enumerate(halving.halves(number)):
            own, predicted = split[half][rows], split[1 - half][rows]
            groups = halving.groups[rows] if halving.n_groups < n_rows else None
            jaccards.append(resampling.jaccard(found[rows], own, candidate.n_clusters))
            strengths.append(resampling.prediction_strength(own, predicted, groups))
    by_cluster = np.nanmean(jaccards, axis=0)
    sample = np.random.default_rng(halving.seed).permutation(n_rows)[:MAX_ROWS_FOR_PAC]
    matrix = resampling.consensus(codes.reshape(-1, n_rows)[:, sample])
    return {
        "prediction_strength": 1.0 if candidate.k == 1 else float(np.mean(strengths)),
        "by_cluster": by_cluster,
        "jaccard": by_cluster.mean(),
        "weakest_jaccard": by_cluster.min(),
        "pac": resampling.ambiguous_share(matrix),
    }
