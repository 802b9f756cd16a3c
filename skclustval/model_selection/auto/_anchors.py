"""The rows that AutoCluster chooses on, and how all other rows follow them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skclustval._input import NOISE, check_features, count_rows, is_mixed, take_rows
from skclustval._pipelines import transform_through
from skclustval._selection import Panel, Space, panel
from skclustval._statistics import (
    Data,
    NearestRows,
    Partition,
    Projection,
    Sample,
    as_dense,
    draw_rows,
    find_zero_rows,
)
from skclustval._typing import Array, Estimator, Matrix, Table
from skclustval.cluster import Fit, KMeans, LeidenPath, Path
from skclustval.model_selection.auto._units import UnitRows

#: A row is noise if its fifth neighbour is this many times farther than is usual there.
NOISE_RANK, NOISE_FACTOR = 5, 4
#: So many rows are prepared and assigned at a time.
CHUNK = 20_000


class FamilyPath(Path):
    """One family's partitions of a panel's points. Without a family, one cluster."""

    shares_work = True

    def __init__(self, family: str | None) -> None:
        super().__init__(KMeans(), "k")
        self.family = family
        if family == panel.LEIDEN:
            self.parameter, self.default_values = (
                "resolution",
                LeidenPath.default_values,
            )

    def _fit(
        self, X: Panel, k_values: Sequence[Any], weights: Array | None
    ) -> list[Fit]:
        if self.family is None:
            return [Fit(None, np.zeros(X.data.n_rows, np.intp))]
        return [Fit(None, labels) for labels in X.propose(self.family, k_values)]


def draw_anchors(X: Table, groups: Array | None, kept: Array | None) -> Array:
    """Draw the same rows whichever are kept, or each round would meet new strays."""
    # The cells of a mixed table cannot be put in order, so its rows go by position.
    keys = (
        np.arange(float(count_rows(X)))[:, None]
        if is_mixed(X)
        else check_features(X, allow_nan=True)
    )
    rows = draw_rows(Data(keys), panel.MAX_ROWS, groups)
    return rows if kept is None else rows[np.isin(rows, kept)]


def open_space(
    Z: Matrix, rows: Array, steps: list[Estimator], has_groups: bool, seed: int
) -> Space:
    """Give the space of some prepared rows, with a panel on their leading axes."""
    groups = np.arange(len(rows)) if has_groups else None
    sample = Sample(Data(Z), len(rows), groups)
    projection = Projection.of(sample, panel.MAX_AXES)
    return Space(
        steps,
        None,
        Data(Z[sample.rows]),
        None if groups is None else groups[: len(sample.rows)],
        rows[sample.rows],
        panel=Panel(projection.turn(sample.data.X), seed),
        projection=projection,
    )


class AnchorAssignment:
    """Gives each row the cluster of its nearest anchor, numbered from the largest."""

    clusterer = None

    def __init__(
        self, space: Space, labels: Array, X: Table, allow_noise: bool
    ) -> None:
        self.transformers = space.transformers
        self._anchors = NearestRows(space.data, space.projection)
        self._limits = _noise_limits(space.panel, labels) if allow_noise else None
        self._needs_direction = any(isinstance(s, UnitRows) for s in self.transformers)
        labels = _without_jitter(labels, space.panel, self._anchors.known)
        self.anchor_labels = panel.renumber(labels)
        n_rows = count_rows(X)
        parts = [  # in chunks, for memory
            self._find(transform_through(self.transformers, take_rows(X, rows)))
            for rows in np.array_split(np.arange(n_rows), -(-n_rows // CHUNK))
        ]
        nearest, distances = map(np.concatenate, zip(*parts, strict=True))
        self.n_empty = np.count_nonzero(np.isinf(distances))
        self._votes = np.bincount(nearest, minlength=len(labels))
        self._labels = self.by_size(labels)
        partition = Partition.from_labels(space.data, self._labels)
        self.n_clusters = int(self._labels[self._votes > 0].max()) + 1
        self._centres = Data(as_dense(partition.means.high)[: self.n_clusters])
        #: Each training row's anchor, and its label.
        self.sources, self.labels = nearest, self._assign(nearest, distances)

    def by_size(self, labels: Array) -> Array:
        """Renumber the anchors' clusters, from the one that is nearest to most rows."""
        ranks = np.argsort(np.argsort(-np.bincount(labels, self._votes), kind="stable"))
        return ranks.astype(np.int16)[labels]

    def predict(self, Z: Table) -> Array:
        return self._assign(*self._find(Z))

    def distances(self, Z: Table) -> Array:
        return Data(check_features(Z)).distances_to(self._centres)

    def _find(self, Z: Table) -> tuple[Array, Array]:
        """Give the nearest anchors. A row without a direction is infinitely far."""
        nearest, distances = self._anchors.find(Z)
        if self._needs_direction:
            distances[find_zero_rows(check_features(Z))] = np.inf
        return nearest, distances

    def _assign(self, nearest: Array, distances: Array) -> Array:
        labels = self._labels[nearest].astype(np.intp)
        if self._limits is not None:
            labels[(distances > self._limits[nearest]) | np.isinf(distances)] = NOISE
        return labels


def _without_jitter(labels: Array, points: Panel, anchors: Data) -> Array:
    """Label each anchor by the points around its true place.

    Flags and ratings were clustered with jitter, which may have carried a point over
    the border of its cluster.
    """
    jitter = abs(anchors.X - points.data.X).max()
    if jitter <= 1e-5 * abs(points.data.X).max() or not labels.any():
        return labels
    n_voters = min(points.neighbors[1].shape[1], np.bincount(labels).min())
    around = anchors.nearest_rows(points.data, n_voters)
    votes = 0.5 * (labels[:, None] == np.arange(labels.max() + 1))  # for a tie
    np.add.at(votes, (np.arange(len(labels))[:, None], labels[around]), 1)
    return votes.argmax(axis=1)


def _noise_limits(points: Panel, labels: Array) -> Array | None:
    """Give the distance from each anchor beyond which a row is noise."""
    if points.data.n_rows == 1:
        return None
    cores = points.neighbors[0][:, :NOISE_RANK].max(axis=1)
    usual = np.array([np.median(cores[labels == c]) for c in range(labels.max() + 1)])
    # Around a pile of equal rows there is no usual distance.
    limits = np.where(usual > 0, NOISE_FACTOR * usual, np.inf)[labels]
    return np.where(cores > limits, -np.inf, limits)
