"""Observed and expected dispersion, for the gap's chooser and its scorer."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from skclustval._input import check_integer, check_option, draw_seed
from skclustval._null import check_has_space, make_null, simulate, with_repeats
from skclustval._pipelines import seed_inner
from skclustval._statistics import Data, Partition, as_dense, compute_together, lazy
from skclustval._typing import Array, Estimator, RandomStateLike
from skclustval.cluster import Path, path_for
from skclustval.metrics import charge_for_noise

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
        return (
            DEFAULT_REFERENCES
            if self.n_references == "auto"
            else int(self.n_references)
        )

    def simulator(
        self, data: Data, path: Path, seed: int, groups: Array | None = None
    ) -> Callable[..., Array]:
        """Give the function from some k and a range of references to their log W."""
        check_can_draw(data)
        weights = data.weights if data.is_weighted else None
        dense = Data(as_dense(data.X), weights=weights) if data.is_sparse else data
        fit_null = partial(make_null, self.reference)
        null = with_repeats(fit_null, dense, groups, path.rotation_invariant)
        statistic = partial(_reference_log_w, power=self.distance_power, n_rows=data.n)
        return lambda k_values, references, **options: simulate(
            statistic, null, path, k_values, seed, references, **options
        )

    def score(self, partition: Partition, clusterer: Estimator) -> float:
        """Give the gap at a fitted clusterer's own k."""
        seed = draw_seed(self.random_state)
        path = path_for(seed_inner(clone(clusterer), seed))
        check_has_k(path)
        simulator = self.simulator(partition.data, path, seed)
        if partition.k == partition.n or not partition.data.total_ss:
            return -np.inf
        expected = simulator([partition.k], range(self.most_references)).mean()
        gap = expected - log_dispersions([partition], self.distance_power)[0]
        return float(charge_for_noise(gap, partition.coverage))


@dataclass(frozen=True)
class GapCurve:
    """Log W for each k, of the data and of each reference."""

    k: Array
    log_w: Array
    reference_log_w: Array

    @lazy
    def gap(self) -> Array:
        return self.reference_log_w.mean(axis=0) - self.log_w

    @lazy
    def se(self) -> Array:
        """The paper's s_k, whose standard deviation has divisor B."""
        return self.reference_log_w.std(axis=0) * np.sqrt(
            1 + 1 / len(self.reference_log_w)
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
    X: Array, path: Path, k_values: Sequence[int], power: int, n_rows: float
) -> Array:
    """Give log W as if X had `n_rows`, which weights may make more than it has."""
    shortfall = np.log(n_rows / len(X))
    if power == 2:
        with np.errstate(divide="ignore"):
            return np.log(path.within_ss(X, k_values)) + shortfall
    data, labellings = Data(X), path.labels(X, k_values)
    partitions = [Partition.from_labels(data, row, "nearest") for row in labellings]
    return log_dispersions(partitions, power) + shortfall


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
