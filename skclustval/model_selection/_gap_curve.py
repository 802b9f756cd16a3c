"""Observed and expected dispersion, and the gap between them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from skclustval._input import check_integer, check_option, draw_seed
from skclustval._statistics import Data, Partition, compute_together, lazy
from skclustval._statistics.distances import as_dense
from skclustval._typing import Array, Estimator, RandomStateLike
from skclustval.cluster._dispatch import path_for
from skclustval.cluster._path import Path
from skclustval.model_selection._composition import seed_inner
from skclustval.model_selection._references import check_has_space, make_null, simulate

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
        self, data: Data, path: Path, k_values: Sequence[int], seed: int
    ) -> Callable[..., Array]:
        """Give the function from a range of references to their log W."""
        check_can_draw(data)
        dense = Data(as_dense(data.X)) if data.is_sparse else data
        null = make_null(self.reference, dense, path.rotation_invariant)
        statistic = partial(_reference_log_w, power=self.distance_power)
        return partial(simulate, statistic, null, path, k_values, seed)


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
        data = Data(partitions[0].data.X)  # Euclidean, whatever the clusterer's metric
        partitions = [Partition(data, partition.labels) for partition in partitions]
        compute_together(partitions, {"distance_sums"})
        dispersions = [
            (p.distance_sums.own / p.sizes[p.labels]).sum() / 2 for p in partitions
        ]
    with np.errstate(divide="ignore"):
        return np.log(dispersions)


def _reference_log_w(
    X: Array, path: Path, k_values: Sequence[int], power: int
) -> Array:
    if power == 2:
        with np.errstate(divide="ignore"):
            return np.log(path.within_ss(X, k_values))
    data, labellings = Data(X), path.labels(X, k_values)
    return log_dispersions(
        [Partition.from_labels(data, row, "nearest") for row in labellings], power
    )


def gap_of_partition(
    partition: Partition, clusterer: Estimator, settings: GapSettings
) -> float:
    """Give the gap at a fitted clusterer's own k."""
    seed = draw_seed(settings.random_state)
    path = path_for(seed_inner(clone(clusterer), seed))
    check_has_k(path)
    if partition.data.is_weighted:
        raise ValueError("The gap takes no sample_weight. Repeat the rows instead.")
    simulator = settings.simulator(partition.data, path, [partition.k], seed)
    if partition.k == partition.n or not partition.data.total_ss:
        return -np.inf
    expected = simulator(range(settings.most_references)).mean()
    return float(expected - log_dispersions([partition], settings.distance_power)[0])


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
