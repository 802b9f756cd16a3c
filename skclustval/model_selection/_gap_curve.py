"""Observed and expected dispersion, for the gap's chooser and its scorer."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from skclustval._input import check_integer, check_option, draw_seed
from skclustval._null import Box, check_has_space, make_null, simulate, with_repeats
from skclustval._pipelines import seed_inner
from skclustval._statistics import Data, Partition, as_dense, compute_together, lazy
from skclustval._typing import Array, Estimator, RandomStateLike
from skclustval.cluster import BoxPath, KMeansPath, Path, path_for
from skclustval.metrics import charge_for_noise
from skclustval.model_selection._gap_sketch import Sketch

DEFAULT_REFERENCES = 100
#: References are dense, so a sparse X may have only this many cells: 400 MB.
MAX_SPARSE_CELLS = 50_000_000


@dataclass(frozen=True)
class GapSettings:
    """The checked options that the estimator and the scorer share."""

    n_references: int | str = "auto"
    reference: Any = "pca"
    distance_power: int = 2
    random_state: RandomStateLike = 0
    #: How many references "auto" stands for: a fit's scorer draws what the fit drew.
    n_auto: int = field(default=DEFAULT_REFERENCES, repr=False)
    label = "gap"

    def __post_init__(self) -> None:
        if self.n_references != "auto":
            check_integer(self.n_references, "n_references, unless it is 'auto',", 1)
        if not callable(self.reference):
            check_option(
                self.reference, "reference, unless it is callable,", ["pca", "box"]
            )
        check_option(self.distance_power, "distance_power", [1, 2])

    @property
    def most_references(self) -> int:
        return self.n_auto if self.n_references == "auto" else int(self.n_references)

    def score(self, partition: Partition, clusterer: Estimator) -> float:
        """Give the gap at a fitted clusterer's own k."""
        seed = draw_seed(self.random_state)
        path = path_for(seed_inner(clone(clusterer), seed))
        check_has_k(path)
        references = References(self, partition.data, path, seed, partition.k)
        if partition.k == partition.n or not partition.data.total_ss:
            return -np.inf
        expected = references.log_w([partition.k], range(self.most_references)).mean()
        gap = expected - log_dispersions([partition], self.distance_power)[0]
        return float(charge_for_noise(gap, partition.coverage))


class References:
    """The references of one data set, each drawn from the seed and its number."""

    def __init__(
        self,
        settings: GapSettings,
        data: Data,
        path: Path,
        seed: int,
        most_k: int,
        groups: Array | None = None,
    ) -> None:
        check_can_draw(data)
        weights = data.weights if data.is_weighted else None
        dense = Data(as_dense(data.X), weights=weights) if data.is_sparse else data
        fit_null = partial(make_null, settings.reference)
        null = with_repeats(fit_null, dense, groups, path.rotation_invariant)
        self._sketch = None
        if isinstance(path, KMeansPath) and path.is_default:
            if isinstance(null, Box):
                path = BoxPath(path.estimator, path.k_parameter)
            if settings.n_references == "auto":
                self._sketch = Sketch.of(null, most_k)
        self._null, self._path, self._seed = null, path, seed
        self._power, self._n = settings.distance_power, data.n
        #: The rows of a reference, and their share of those that it stands for.
        self.n_rows = self._full_rows = getattr(null, "n_rows", data.n_rows)
        if self._sketch:
            self._null, self.n_rows = self._sketch.null, self._sketch.n_rows
        self.row_share = self.n_rows / self._full_rows

    def log_w(self, k_values: Sequence[int], numbers: range, **options: Any) -> Array:
        """Give log W [reference, k], as if each had as many rows as the data."""
        leading = self._sketch.leading(max(k_values)) if self._sketch else None
        statistic = partial(_reference_log_w, power=self._power, leading=leading)
        shared = statistic, self._null, self._path, k_values, self._seed, numbers
        shortfall = np.full(len(k_values), self._n / self._full_rows)
        if self.row_share < 1:
            k = np.array(k_values)
            shortfall *= (self._full_rows - k) / (self.n_rows - k)
        return simulate(*shared, **options) + np.log(shortfall)


@dataclass(frozen=True)
class GapCurve:
    """Log W for each k, of the data and of each reference."""

    k: Array
    log_w: Array
    reference_log_w: Array
    #: A reference's rows over the data's. The variance of log W goes as 1 / rows.
    row_share: float = 1.0

    @lazy
    def gap(self) -> Array:
        return self.reference_log_w.mean(axis=0) - self.log_w

    @lazy
    def se(self) -> Array:
        """The paper's s_k, whose standard deviation has divisor B."""
        return self.reference_log_w.std(axis=0) * np.sqrt(
            self.row_share + 1 / len(self.reference_log_w)
        )


def log_dispersions(partitions: Sequence[Partition], power: int) -> Array:
    """Give log W: each cluster's distances over ordered pairs, over twice its size."""
    if power == 2:
        dispersions = [partition.within_ss for partition in partitions]
    else:
        given = partitions[0].data
        # Euclidean, whatever the clusterer's metric
        data = Data(given.X, weights=given.weights if given.is_weighted else None)
        partitions = [Partition(data, partition.labels) for partition in partitions]
        compute_together(partitions, {"distance_sums"})
        dispersions = [
            float(data.weights @ (p.distance_sums.own / p.sizes[p.labels])) / 2
            for p in partitions
        ]
    with np.errstate(divide="ignore"):
        return np.log(dispersions)


def _reference_log_w(
    X: Array,
    path: Path,
    k_values: Sequence[int],
    power: int,
    leading: slice | Array | None,
) -> Array:
    """Give log W of the clusters found on some `leading` columns or axes, or on all."""
    searched = X
    if leading is not None:
        searched = X[:, leading] if isinstance(leading, slice) else X @ leading
    elif power == 2:
        with np.errstate(divide="ignore"):
            return np.log(path.within_ss(X, k_values))
    data, labellings = Data(X), path.labels(searched, k_values)
    partitions = [Partition.from_labels(data, row, "nearest") for row in labellings]
    return log_dispersions(partitions, power)


def check_can_draw(data: Data) -> None:
    """Raise if the data has no features, or is sparse and too large to be dense."""
    is_small = data.n_rows * data.n_features <= MAX_SPARSE_CELLS
    if not (data.has_features and is_small):
        check_has_space(data)


def check_has_k(path: Path) -> None:
    """Raise if references cannot be clustered into a given number of clusters."""
    if path.k_parameter is None:
        raise ValueError(
            f"The gap statistic needs a clusterer with a number of clusters, and this "
            f"{type(path.estimator).__name__} has none. Use ClusterIndexSearch, with "
            "its parameters in param_grid."
        )
