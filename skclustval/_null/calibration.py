"""Put indices from different feature spaces on one scale.

Pure noise has a high silhouette in few dimensions, and none in many. So a partition is
measured by its margin over references without clusters, drawn in its own space.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from skclustval._input import check_integer, encode_labels
from skclustval._null.references import simulate, with_repeats
from skclustval._null.unimodal import along_principal_axes
from skclustval._statistics import Data, Partition, as_dense, draw_rows
from skclustval._typing import Array
from skclustval.cluster import KMeans, Path, path_for
from skclustval.metrics import Index, compute_shared, merit_of

N_REFERENCES = 30
#: The bar stands this many standard deviations above the references' mean, so that a
#: space whose scores vary much, as those of one component do, does not win by luck.
BAR = 2.0
#: Larger data is calibrated on a random sample of this many rows.
MAX_CALIBRATED_ROWS = 2000


def obstacle(data: Data) -> str | None:
    """Say why no reference can be drawn like this data, if none can."""
    if not data.has_features:
        return f"metric={data.metric.name!r} gives no feature space to draw them in"
    # Their principal axes take time in proportion to the square of this many cells.
    if data.is_sparse and min(data.n_rows, MAX_CALIBRATED_ROWS) * data.n_features > 2e6:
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


class Calibrated(NamedTuple):
    """Arrays of [index, partition]: the margins, and the references' mean values."""

    margins: Array
    expected: Array


@dataclass(frozen=True)
class Calibrator:
    """The checked options that the choosers and the scorer share."""

    n_references: int | str = "auto"
    seed: int = 0
    n_jobs: int | None = None

    def __post_init__(self) -> None:
        if self.n_references != "auto":
            check_integer(self.n_references, "n_references, unless it is 'auto',", 2)

    @property
    def count(self) -> int:
        return N_REFERENCES if self.n_references == "auto" else int(self.n_references)

    def score(self, index: Index, partition: Partition, path: Path) -> float:
        """Give one partition's calibrated value, or the worst if it has none."""
        check_calibrates(partition.data)
        margin = np.nan
        if 1 < partition.k < partition.n and partition.data.total_ss:
            margin = self.calibrate([index], [partition], path).margins.item()
        elif partition.k == 1 and not np.isnan(merit_of(partition, index)):
            margin = 0.0
        low, high = index.bounds
        return float(low - high if np.isnan(margin) else margin)

    def calibrate(
        self,
        indices: Sequence[Index],
        partitions: Sequence[Partition],
        path: Path,
        groups: Array | None = None,
        advance: Callable = lambda: None,
    ) -> Calibrated:
        """Give each index's margin over the bar that the references set."""
        data = partitions[0].data
        if data.n > MAX_CALIBRATED_ROWS or data.is_sparse or data.is_weighted:
            rows = draw_rows(data, MAX_CALIBRATED_ROWS)
            data = Data(as_dense(data.X[rows]), data.metric)
            partitions = [_restrict(p, data, rows) for p in partitions]
            groups = None if groups is None else encode_labels(groups[rows])[0]
        if path.k_parameter is None:
            # It would find no clusters in most references, and so no index value.
            path = path_for(KMeans(random_state=self.seed))
        ignores_axes = data.metric.name == "euclidean" and all(
            index.needs and "features" not in index.needs for index in indices
        )
        ignores_axes &= path.rotation_invariant
        like = data.spanned if ignores_axes else data
        null = with_repeats(along_principal_axes, like, groups, ignores_axes)
        statistic = partial(_reference_merits, indices=indices, metric=data.metric)
        ks, positions = np.unique([p.k for p in partitions], return_inverse=True)
        shared = statistic, null, path, ks.tolist(), self.seed, range(self.count)
        simulated = simulate(*shared, n_jobs=self.n_jobs, advance=advance)
        simulated = np.ma.masked_invalid(simulated[..., positions])
        mean = simulated.mean(axis=0).filled(np.nan)
        spread = simulated.std(axis=0, ddof=1).filled(np.nan)
        margins = _merits(partitions, indices) - mean - BAR * spread
        # Without bounds, an index's scale depends on the space, so it is standardised.
        is_unbounded = np.isinf([index.bounds for index in indices]).any(axis=1)
        with np.errstate(divide="ignore", invalid="ignore"):
            margins[is_unbounded] /= spread[is_unbounded]
        return Calibrated(margins, mean * [[index.sign] for index in indices])


def _restrict(partition: Partition, sample: Data, rows: Array) -> Partition:
    restricted = Partition.from_labels(sample, partition.labels[rows])
    restricted.coverage = partition.coverage
    return restricted


def _merits(partitions: Sequence[Partition], indices: Sequence[Index]) -> Array:
    compute_shared(indices, partitions)
    return np.array([[merit_of(p, index) for p in partitions] for index in indices])


def _reference_merits(
    X: Array, path: Path, k_values: Sequence[int], indices: Sequence[Index], metric: Any
) -> Array:
    data, labellings = Data(X, metric), path.labels(X, k_values)
    partitions = [Partition.from_labels(data, row, "nearest") for row in labellings]
    return _merits(partitions, indices)
