"""Measure partitions against references without clusters, in their own space."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils import check_scalar

from skclustval._input import check_integer, encode_labels
from skclustval._statistics import Data, Partition
from skclustval._statistics.distances import as_dense
from skclustval._typing import Array, Estimator
from skclustval.cluster import KMeans
from skclustval.cluster._dispatch import path_for
from skclustval.cluster._path import Path
from skclustval.exceptions import UndefinedIndexError
from skclustval.metrics._registry import Index, compute_shared
from skclustval.model_selection._composition import seed_inner
from skclustval.model_selection._groups import with_repeats
from skclustval.model_selection._references import Null, make_null, simulate
from skclustval.model_selection._scoring import charge_for_noise
from skclustval.model_selection._unimodal import along_principal_axes, gaussian_copula

RANKING_REFERENCES = 30
TEST_REFERENCES = 100
#: The bar stands this many standard deviations above the references' mean, so that a
#: space whose scores vary much, as those of one component do, does not win by luck.
BAR = 2.0
#: The bar of a k that the raw index rates below the k before or after it. Splitting one
#: of two clusters leaves the other whole, which can clear the lower bar by more than
#: the two do.
OFF_PEAK_BAR = 4.0
#: In the test, k clusters start this many standard deviations times log(k) behind. The
#: many large k would otherwise use up the level, and hide a clear split in two.
HANDICAP = 0.5
#: Larger data is calibrated on a random sample of this many rows.
MAX_CALIBRATED_ROWS = 2000
#: References are dense, and stand for a sparse sample of at most this many cells.
MAX_SPARSE_CELLS = 2_000_000
NULL_NAME = (
    "one cloud, either uniform or unimodal with the data's skew and tails (a Gaussian "
    "copula), whichever fits better"
)


def obstacle(data: Data) -> str | None:
    """Say why no reference can be drawn like this data, if none can."""
    if not data.has_features:
        return f"metric={data.metric.name!r} gives no feature space to draw them in"
    if data.is_weighted:
        return "they take no sample_weight (repeat the rows instead)"
    if (
        data.is_sparse
        and min(data.n_rows, MAX_CALIBRATED_ROWS) * data.n_features > MAX_SPARSE_CELLS
    ):
        return (
            "they are dense, and cannot stand for so large a sparse matrix (put "
            "TruncatedSVD before the clusterer)"
        )
    return None


def check_calibrates(data: Data) -> None:
    """Raise if no reference can be drawn like this data."""
    if reason := obstacle(data):
        raise ValueError(
            f"calibrate=True needs references without clusters, but {reason}. Use "
            "calibrate=False, or ClusterStability to judge the clusters."
        )


def _no_progress() -> None:
    """Do nothing. Unlike a lambda, this lets a scorer be pickled."""


@dataclass(frozen=True)
class Calibrator:
    """The checked options that the search and the scorer share."""

    n_references: int | str = "auto"
    seed: int = 0
    n_jobs: int | None = None
    advance: Callable = _no_progress

    def __post_init__(self) -> None:
        if self.n_references != "auto":
            check_integer(self.n_references, "n_references, unless it is 'auto',", 2)

    def check_level(self, alpha: float) -> None:
        """Raise if the test cannot reach this level."""
        check_scalar(
            alpha, "alpha", Real, min_val=0, max_val=1, include_boundaries="neither"
        )
        if 1 / (self.count(TEST_REFERENCES) + 1) > alpha:
            raise ValueError(
                f"{self.count(TEST_REFERENCES)} references cannot give a p-value of "
                f"alpha={alpha}. Set n_references to at least {ceil(1 / alpha) - 1}."
            )

    def count(self, default: int) -> int:
        """Give the number of references, where "auto" means `default`."""
        return default if self.n_references == "auto" else int(self.n_references)

    def score(self, index: Index, partition: Partition, clusterer: Estimator) -> float:
        """Give one partition's calibrated value, or the worst if it has none."""
        check_calibrates(partition.data)
        margin = np.nan
        if 1 < partition.k < partition.n and partition.data.total_ss:
            path = path_for(seed_inner(clone(clusterer), self.seed))
            trial = Trial.of([partition], path, None, self.seed)
            margin = trial.calibrate([index], self).margins.item()
        elif partition.k == 1 and not np.isnan(merit_of(partition, index)):
            margin = 0.0
        low, high = index.bounds
        return float(low - high if np.isnan(margin) else margin)


class Calibrated(NamedTuple):
    """Arrays of [index, partition]: the margins, and the references' mean values."""

    margins: Array
    expected: Array


@dataclass(frozen=True)
class Trial:
    """Partitions of one space by increasing k, and how to cluster references."""

    partitions: list[Partition]
    path: Path
    groups: Array | None

    @classmethod
    def of(
        cls, partitions: list[Partition], path: Path, groups: Array | None, seed: int
    ) -> Self:
        """Bring the partitions to a size and a form that references can match."""
        data = partitions[0].data
        if data.n_rows > MAX_CALIBRATED_ROWS or data.is_sparse:
            rows = np.sort(
                np.random.default_rng(seed).permutation(data.n_rows)[
                    :MAX_CALIBRATED_ROWS
                ]
            )
            data = Data(as_dense(data.X[rows]), data.metric)
            partitions = [_restrict(p, data, rows) for p in partitions]
            groups = None if groups is None else encode_labels(groups[rows])[0]
        if path.k_parameter is None:
            # It would find no clusters in most references, and so no index value.
            path = path_for(KMeans(random_state=seed))
        return cls(partitions, path, groups)

    @property
    def data(self) -> Data:
        return self.partitions[0].data

    def calibrate(self, indices: Sequence[Index], how: Calibrator) -> Calibrated:
        """Give each index's margin over the bar that the references set."""
        ignores_axes = self.data.metric.name == "euclidean" and all(
            index.needs and "features" not in index.needs for index in indices
        )
        null = self._null(along_principal_axes, may_rotate=ignores_axes)
        statistic = partial(_reference_merits, indices=indices, metric=self.data.metric)
        n_references = how.count(RANKING_REFERENCES)
        simulated = self._simulate(statistic, null, how, how.seed, n_references)
        simulated = np.ma.masked_invalid(simulated)
        mean = simulated.mean(axis=0).filled(np.nan)
        spread = simulated.std(axis=0, ddof=1).filled(np.nan)
        merits = _merits(self.partitions, indices)
        margins = merits - mean - _bars(merits) * spread
        # Without bounds, an index's scale depends on the space, so it is standardised.
        is_unbounded = np.isinf([index.bounds for index in indices]).any(axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            margins[is_unbounded] /= spread[is_unbounded]
        return Calibrated(margins, mean * [[index.sign] for index in indices])

    def compactness(self, how: Calibrator, seed: int) -> Array:
        """Give z[null, data set, partition]. Data set 0 is the user's."""
        within = np.array([p.within_ss for p in self.partitions])
        observed = _compactness(within, self.data.total_ss)
        nulls = [
            self._null(partial(make_null, "pca"), may_rotate=True),
            self._null(gaussian_copula, may_rotate=False),
        ]
        n_references = how.count(TEST_REFERENCES)
        simulated = (
            self._simulate(_reference_compactness, null, how, seed, n_references)
            for null in nulls
        )
        # The data counts among the references, as it would if the null held.
        values = np.array([np.vstack([observed, rows]) for rows in simulated])
        values -= values.mean(axis=1, keepdims=True)
        spread = values.std(axis=1, keepdims=True)
        handicaps = HANDICAP * np.log([p.k for p in self.partitions])
        return values / np.where(spread, spread, 1) - handicaps

    def _null(self, fit: Callable[..., Null], may_rotate: bool) -> Null:
        if self.groups is not None:
            return with_repeats(fit, self.data, self.groups)
        if may_rotate and self.path.rotation_invariant:
            return fit(self.data, rotation_invariant=True)
        return fit(self.data)

    def _simulate(
        self, statistic: Callable, null: Null, how: Calibrator, seed: int, count: int
    ) -> Array:
        ks, positions = np.unique([p.k for p in self.partitions], return_inverse=True)
        shared = (statistic, null, self.path, ks.tolist(), seed, range(count))
        return simulate(*shared, n_jobs=how.n_jobs, advance=how.advance)[..., positions]


def adjusted_p_values(z: Array) -> Array:
    """Give each partition's p-value from ``z[null, data set, partition]``.

    A partition is measured against the best of all partitions of each reference, which
    corrects for the search. The nulls are alternatives, so the greater p-value holds.
    """
    best = z.max(axis=2, keepdims=True)
    return (best >= z[:, :1]).mean(axis=1).max(axis=0)


def _bars(merits: Array) -> Array:
    """Give the bar, in standard deviations, for each of ``merits[index, k]``."""
    padded = np.pad(merits, [(0, 0), (1, 1)], mode="edge")
    is_off_peak = (merits < padded[:, :-2]) | (merits < padded[:, 2:])
    return np.where(is_off_peak, OFF_PEAK_BAR, BAR)


def _restrict(partition: Partition, sample: Data, rows: Array) -> Partition:
    restricted = Partition.from_labels(sample, partition.labels[rows])
    restricted.coverage = partition.coverage
    return restricted


def _merits(partitions: Sequence[Partition], indices: Sequence[Index]) -> Array:
    compute_shared(indices, partitions)
    return np.array([[merit_of(p, index) for p in partitions] for index in indices])


def merit_of(partition: Partition, index: Index) -> float:
    """Give the index so that greater is better and noise never pays, or NaN."""
    try:
        return charge_for_noise(index.sign * index(partition), partition.coverage)
    except UndefinedIndexError:
        return np.nan


def _reference_merits(
    X: Array, path: Path, k_values: Sequence[int], indices: Sequence[Index], metric: Any
) -> Array:
    data, labellings = Data(X, metric), path.labels(X, k_values)
    partitions = [Partition.from_labels(data, row, "nearest") for row in labellings]
    return _merits(partitions, indices)


def _reference_compactness(X: Array, path: Path, k_values: Sequence[int]) -> Array:
    return _compactness(path.within_ss(X, k_values), Data(X).total_ss)


def _compactness(within_ss: Array, total_ss: float) -> Array:
    """Give the statistic of the test: minus the log of the share left within clusters.

    Unlike the silhouette, it does not take a long tail for a cluster.
    """
    return -np.log(np.maximum(within_ss / (total_ss or 1), np.finfo(float).eps))
