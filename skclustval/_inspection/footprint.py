"""Where the fitted rows lay, from whatever a clusterer has kept of them.

A footprint answers two questions about a table: is it the one that was fitted, and
which of its rows lie outside every cluster? Choosers, and clusterers that predict by
the nearest row, have kept rows. Of k-means there are only centres and a sum of squares.
"""

from copy import deepcopy
from itertools import product
from typing import Any

import numpy as np
from scipy.stats import median_abs_deviation

from skclustval._input import NOISE, encode_labels
from skclustval._selection import Fitted, Kept, keep_rows
from skclustval._selection.kept import KEPT_ROWS
from skclustval._statistics import (
    MAX_REPLICATES,
    Data,
    has_unit_rows,
    lazy,
    make_metric,
)
from skclustval._typing import Array, Table
from skclustval.cluster import KMedoids

#: Rows like the fitted ones lie within a cluster's limit this often.
COVERAGE = 0.99
#: So many rows of a table tell its spread, or whether it holds the fitted rows.
SPOT_CHECK = 256
#: Rounding may move a row by this share of a cluster's width. A step that refits or
#: approximates in ``transform``, as NMF does, may move it by the second.
ROUNDING, APPROXIMATION = 1e-3, 0.1


class RowFootprint:
    """Judges by the distance to a cluster's kept rows."""

    def __init__(self, kept: Kept, labels: Array) -> None:
        self.known, self.rows, self.labels = kept.data, kept.rows, labels

    def read(self, Z: Table) -> Data:
        data = self.known.read_new(Z)
        if data.n_features != self.known.n_features:
            raise ValueError(
                f"It has {data.n_features} columns, not {self.known.n_features}."
            )
        return data

    @lazy
    def members(self) -> dict[Any, Data]:
        codes, names = encode_labels(self.labels)
        return {
            name: _part(self.known, np.flatnonzero(codes == code))
            for code, name in enumerate(names.tolist())
        }

    @lazy
    def width(self) -> float:
        """The mean distance between two rows of a cluster."""
        parts = self.members.values()
        total = sum(mean_distance(part) * part.n_rows for part in parts)
        return total / self.known.n_rows or mean_distance(self.known)

    def is_fitted(self, data: Data, tolerance: float) -> bool:
        """Tell whether each kept row is at its position."""
        mine = _part(data, self.rows)
        gaps = [mine.tile(b, b, self.known).diagonal() for b in mine.blocks()]
        # A callable metric need not put a row at 0 from itself.
        own = [self.known.tile(b, b).diagonal() for b in mine.blocks()]
        moves = abs(np.concatenate(gaps) - np.concatenate(own))
        return bool(moves.max() <= tolerance * self.width + 1e-12 * (not self.width))

    def is_reordered(self, data: Data, tolerance: float) -> bool:
        """Tell whether kept rows are anywhere among these."""
        few = _part(self.known, _spot(self.known.n_rows, 16))
        return bool(few.nearest_distances(data, 1).max() <= tolerance * self.width)

    def outside(self, data: Data, labels: Array) -> Array:
        """Tell which rows are farther from every cluster than its own rows were."""
        # Count past a specimen's repeats, which would make a cluster seem tight.
        ranks = {n: min(MAX_REPLICATES, m.n_rows - 1) for n, m in self.members.items()}
        own = {
            name: self.members[name].neighbors(rank)[0][:, -1]
            for name, rank in ranks.items()
            if rank
        }
        usual = {name: gaps.mean() for name, gaps in own.items() if gaps.any()}
        ratios = [own[name] / mean for name, mean in usual.items()] or [np.ones(1)]
        factor = np.quantile(np.concatenate(ratios), COVERAGE, method="higher")
        typical = np.mean([*usual.values()] or [self.width])
        # Unrelated rows of length 1, such as texts, are hardly farther apart than
        # related ones, so no row may reach a multiple of the usual distance.
        most = np.inf
        if own and self.known.has_features and has_unit_rows(self.known.X):
            most = np.quantile(
                np.concatenate([*own.values()]), COVERAGE, method="higher"
            )
        is_outside = np.ones(data.n_rows, bool)
        # Most rows fit their own cluster, so few are left to try on all the others.
        for is_first, (name, members) in product([True, False], self.members.items()):
            if len(rows := np.flatnonzero(is_outside & ((labels == name) == is_first))):
                gaps = _part(data, rows).nearest_distances(members, ranks[name] or 1)
                # The few rows of a small cluster may be close by chance.
                least = typical * (name not in usual or ranks[name] < MAX_REPLICATES)
                limit = min(factor * max(usual.get(name, 0), least), most)
                is_outside[rows] = gaps[:, -1] > limit
        return is_outside | (labels == NOISE)


class CentreFootprint:
    """Judges by the distance to the nearest centre, and the fit's ``inertia_``."""

    def __init__(self, centres: Data, clusterer: Any) -> None:
        self.known, self.inertia = centres, getattr(clusterer, "inertia_", None)
        #: The inertia of medoids sums distances, and that of k-means their squares.
        self.power = 1 if hasattr(clusterer, "medoid_indices_") else 2
        n, k = len(getattr(clusterer, "labels_", ())), centres.n_rows
        if self.inertia and n > k:
            # A centre is nearer to the rows that made it than to new ones.
            self.radius = (self.inertia / n * (n + k) / (n - k)) ** (1 / self.power)
        else:
            self.radius = centres.neighbors(1)[0].mean() / 2 if k > 1 else np.inf

    @property
    def width(self) -> float:
        return np.sqrt(2) * self.radius if self.inertia else 0.0

    def read(self, Z: Table) -> Data:
        return self.known.read_new(Z)

    def has_inertia(self, data: Data, labels: Array, tolerance: float) -> bool:
        """Tell whether rows with these labels have the fit's inertia, if it has one."""
        if not self.inertia:
            return True
        # Other rows come within 0.1% by chance, so use all the digits that there are.
        if tolerance == ROUNDING and data.X.dtype == self.known.X.dtype == np.float64:
            tolerance = ROUNDING**2
        inertia = 0.0
        for centre in np.unique(labels):
            members = _part(data, np.flatnonzero(labels == centre))
            gaps = members.distances_to(self.known, np.array([centre], np.intp))
            inertia += (gaps**self.power).sum()
        return bool(abs(inertia - self.inertia) <= tolerance * self.inertia)

    def outside(self, data: Data, labels: Array) -> Array:
        """Take each cluster's shape from these rows, and its scale from the fit."""
        nearest, gaps = data.nearest_with_distance(self.known)
        # In one dimension 0.3% of a Gaussian lies beyond three radii, and less in more.
        limits = np.full(self.known.n_rows, 3 * self.radius)
        is_near = gaps <= 3 * self.radius
        if self.inertia and gaps[is_near].any():
            radius = np.mean(gaps[is_near] ** self.power) ** (1 / self.power)
            for centre in np.flatnonzero(np.bincount(nearest[is_near]) >= 10):
                own = gaps[is_near & (nearest == centre)]
                fence = np.median(own) + 4 * median_abs_deviation(own, scale="normal")
                fence *= min(1, self.radius / radius)
                limits[centre] = max(fence, self.radius)
        return (gaps > limits[nearest]) | (labels == NOISE)


Footprint = RowFootprint | CentreFootprint


def find_footprint(fitted: Fitted) -> Footprint | None:
    """Use the best that the estimator has kept, which may be nothing."""
    clusterer, labels = fitted.clusterer, fitted.labels
    metric, params = fitted.metric()
    if metric == "precomputed":
        return None
    if (kept := fitted.kept) is not None:
        own = np.asarray(labels)[kept.rows]
        few = keep_rows(kept.data, encode_labels(own)[0])
        return few and RowFootprint(
            few._replace(rows=kept.rows[few.rows]), own[few.rows]
        )
    if len(cores := getattr(clusterer, "core_sample_indices_", ())):
        at = _spot(len(cores))
        known = Data.read(clusterer.components_[at], metric, params)
        return RowFootprint(Kept(known, cores[at]), clusterer.labels_[cores[at]])
    if hasattr(clusterer, "sample"):  # a mixture can draw rows like the fitted ones
        rows, drawn = deepcopy(clusterer).set_params(random_state=0).sample(KEPT_ROWS)
        return RowFootprint(Kept(Data(rows), np.arange(len(rows))), drawn)
    centres = getattr(clusterer, "cluster_centers_", None)
    centres = getattr(clusterer, "subcluster_centers_", centres)
    if centres is None or not len(centres):
        return None
    if isinstance(clusterer, KMedoids):  # its metric has learned from all rows
        return CentreFootprint(clusterer._known.data, clusterer)
    reader = make_metric(metric, params)
    return CentreFootprint(Data(reader.read(centres), reader), clusterer)


def mean_distance(data: Data) -> float:
    """Give the mean distance between two rows, from a few of them."""
    few = _part(data, _spot(data.n_rows))
    return float(few.distances_to().sum() / max(few.n_rows * (few.n_rows - 1), 1))


def _spot(n_rows: int, most: int = SPOT_CHECK) -> Array:
    return np.random.default_rng(0).choice(n_rows, min(n_rows, most), replace=False)


def _part(data: Data, rows: Array) -> Data:
    """Unlike ``take``, keep what the metric has learned from all rows."""
    return Data(data.X[rows], data.metric)
