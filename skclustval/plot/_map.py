"""The clusters on their first two principal axes."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from skclustval._input import NOISE, check_integer
from skclustval._inspection import Clustering, encode_texts, largest, project
from skclustval._typing import Array, Estimator, MetricLike, Table
from skclustval.plot._display import Display
from skclustval.plot._style import (
    INK,
    MARKERS,
    MAX_NAMED,
    MUTED,
    SMALL,
    badge,
    badge_entries,
    color_of,
    fit_badges,
    literals,
    note,
    open_frame,
    require,
    side_legend,
    swatch,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_LOADINGS = 6
#: Above this many points, a vector file holds them as one picture.
MAX_VECTOR_POINTS = 1000
LEGEND_ROWS = 24


class ClusterMapDisplay(Display):
    """The rows on the first two principal components of the space that was clustered.

    Rows that have only distances (precomputed, or Gower's) are placed by classical
    scaling. Above 20,000 rows, or 1,200 with only distances, a sample of each cluster
    is drawn. A badge marks the centre of each cluster's points.

    Parameters
    ----------
    points : ndarray of shape (n_points, 2)
        The coordinates.
    codes : ndarray of shape (n_points,)
        Each point's position in `names`, or -1 for noise.
    names : ndarray of shape (n_clusters,)
        The clusters' labels.
    explained_variance_ratio : ndarray of shape (2,)
        Each axis's share of the variance.
    loadings : ndarray of shape (n_features, 2), default=None
        Each feature's covariance with the standardised axes.
    feature_names : list of str, default=None
        The names of the features.
    y : ndarray of shape (n_points,), default=None
        Each point's known group.
    n_samples : int, default=None
        The number of rows, if the points are a sample.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The axes.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from skclustval.cluster import KMeans
    >>> from skclustval.plot import ClusterMapDisplay
    >>> X, y = load_iris(return_X_y=True)
    >>> display = ClusterMapDisplay.from_estimator(KMeans(3).fit(X), X, y=y)
    >>> display.ax_.get_xlabel()
    'PC 1 (92.5% of the variance)'
    """

    def __init__(
        self,
        *,
        points: Array,
        codes: Array,
        names: Array,
        explained_variance_ratio: Array,
        loadings: Array | None = None,
        feature_names: list[str] | None = None,
        y: Array | None = None,
        n_samples: int | None = None,
    ) -> None:
        self.points, self.codes, self.names = points, codes, names
        self.explained_variance_ratio = explained_variance_ratio
        self.loadings, self.feature_names = loadings, feature_names
        self.y, self.n_samples = y, n_samples

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Table,
        y: Table = None,
        *,
        loadings: bool | int = False,
        ax: Any = None,
    ) -> Self:
        """Map the clusters of a fitted clusterer.

        Parameters
        ----------
        estimator : clusterer, meta-estimator or Pipeline
            Already fitted.
        X : array-like of shape (n_samples, n_features)
            The rows that it was fitted on, or others if it can ``predict``.
        y : array-like of shape (n_samples,), default=None
            Known groups, drawn as markers. Of more than 12, the rarest share one.
        loadings, ax
            As in :meth:`plot`.

        Returns
        -------
        ClusterMapDisplay
            The display.
        """
        clustering = Clustering.from_estimator(estimator, X)
        return cls._read(clustering, y).plot(ax, loadings=loadings)

    @classmethod
    def from_labels(
        cls,
        X: Table,
        labels: Table,
        y: Table = None,
        *,
        metric: MetricLike = "auto",
        loadings: bool | int = False,
        ax: Any = None,
    ) -> Self:
        """Map any labelling.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows, or their distances if ``metric="precomputed"``.
        labels : array-like of shape (n_samples,)
            Each row's cluster. -1 is noise.
        y : array-like of shape (n_samples,), default=None
            Known groups, drawn as markers. Of more than 12, the rarest share one.
        metric : str or callable, default="auto"
            "precomputed" and "gower" map distances, and all others the features.
            "auto" is "gower" for a table with text or missing cells.
        loadings, ax
            As in :meth:`plot`.

        Returns
        -------
        ClusterMapDisplay
            The display.
        """
        return cls._read(Clustering(X, labels, metric), y).plot(ax, loadings=loadings)

    @classmethod
    def _read(cls, clustering: Clustering, y: Table = None) -> Self:
        rows, points, explained, loadings = project(clustering)
        return cls(
            points=points,
            codes=clustering.codes[rows],
            names=clustering.names,
            explained_variance_ratio=explained,
            loadings=loadings,
            feature_names=None if loadings is None else clustering.space_names,
            y=None if y is None else clustering.per_row(y, "y")[rows],
            n_samples=clustering.n_rows,
        )

    def plot(self, ax: Any = None, *, loadings: bool | int = False) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None opens a figure.
        loadings : bool or int, default=False
            How many of the strongest features to draw as arrows. True is 6.

        Returns
        -------
        self
            The display.
        """
        if loadings and self.loadings is None:
            raise ValueError(
                "These rows have distances but no coordinates, so there are no "
                "loadings. Leave loadings=False."
            )
        if not isinstance(loadings, bool):
            check_integer(loadings, "loadings", 0)
        ax = self._open(ax)
        groups = self._draw_points(ax)
        entries = self._draw_centres(ax) + groups
        if loadings:
            self._draw_loadings(ax, DEFAULT_LOADINGS if loadings is True else loadings)
        if entries:
            handles, labels = zip(*entries, strict=True)
            side_legend(ax, handles, labels, ncols=-(-len(entries) // LEGEND_ROWS))
        axis = "Coordinate" if self.loadings is None else "PC"
        first, second = self.explained_variance_ratio
        ax.set_xlabel(f"{axis} 1 ({first:.1%} of the variance)")
        ax.set_ylabel(f"{axis} 2 ({second:.1%} of the variance)")
        open_frame(ax)
        if len(self.points) < (self.n_samples or 0):
            note(ax, f"{len(self.points):,} of {self.n_samples:,} rows")
        return self

    def _size(self) -> tuple[float, float]:
        is_crowded = len(self.names) > 12 and not fit_badges(self.names)
        return (9, 5.4) if is_crowded else (6.8, 4.8)

    def _draw_points(self, ax: Axes) -> list[tuple[Any, str]]:
        """Scatter the rows, and give the legend's entries for the known groups."""
        n_points = len(self.points)
        groups, names = np.zeros(n_points, np.intp), list[str]()
        if self.y is not None:
            groups, names = encode_texts(self.y, len(MARKERS))
        colors = require("matplotlib.colors").to_rgba_array(
            [color_of(code) for code in [*range(len(self.names)), NOISE]]
        )
        # Noise goes underneath, and no cluster hides another by coming later in X.
        shuffle = np.random.default_rng(0).random(n_points)
        order = np.lexsort((shuffle, self.codes != NOISE))
        for group in np.unique(groups):
            rows = order[groups[order] == group]
            ax.scatter(
                self.points[rows, 0],
                self.points[rows, 1],
                s=np.clip(900 / np.sqrt(n_points) - 3, 3, 26),
                c=colors[self.codes[rows]],
                marker=MARKERS[group],
                alpha=0.8,
                linewidths=0,
                rasterized=n_points > MAX_VECTOR_POINTS,
            )
        return [
            (swatch(MUTED, marker), f"known: {name}")
            for marker, name in zip(MARKERS, literals(names, 18), strict=False)
        ]

    def _draw_centres(self, ax: Axes) -> list[tuple[Any, str]]:
        """Put a badge on each cluster, and give the legend's entries for them."""
        sizes = np.bincount(self.codes[self.codes != NOISE])
        named = largest(sizes, MAX_NAMED)
        centres = [self.points[self.codes == code].mean(axis=0) for code in named]
        places = _spread_out(centres, np.ptp(self.points, axis=0))
        for code, centre, place in zip(named, centres, places, strict=True):
            color = color_of(code)
            ax.annotate(
                badge(self.names, code),
                tuple(centre),
                tuple(place),
                arrowprops={"arrowstyle": "-", "color": INK, "shrinkB": 0},
                ha="center",
                va="center",
                fontsize=SMALL,
                fontweight="bold",
                color=INK,
                bbox={"boxstyle": "circle,pad=0.25", "fc": "w", "ec": color, "lw": 1.5},
                zorder=5,
            )
        entries = badge_entries(self.names, named)
        if not entries and len(named) <= 12:  # beyond that, the badges say it better
            entries = [
                (swatch(color_of(code)), f"cluster {badge(self.names, code)}")
                for code in named
            ]
        if (self.codes == NOISE).any():
            entries.append((swatch(color_of(NOISE)), "noise"))
        return entries

    def _draw_loadings(self, ax: Axes, count: int) -> None:
        assert self.loadings is not None
        lengths = np.hypot(*self.loadings.T)
        strongest = np.argsort(-lengths, kind="stable")[:count]
        reach, rise = np.abs(self.points).max(axis=0)
        arrows = self.loadings[strongest]
        overshoot = np.abs(arrows) / [reach or 1, rise or 1]
        tips = 0.75 * arrows / (overshoot.max() or 1)
        heights = _keep_apart(tips, 0.09 * (rise or 1))
        names = self.feature_names or [f"x{at}" for at in range(len(lengths))]
        shown = literals([names[feature] for feature in strongest], 20)
        for name, tip, height in zip(shown, tips, heights, strict=True):
            arrow = {"arrowstyle": "-|>", "color": INK, "shrinkA": 0, "shrinkB": 0}
            ax.annotate("", tip, (0, 0), arrowprops=arrow)
            side = 1 if tip[0] >= 0 else -1
            ax.annotate(
                name,
                tip,
                (tip[0] + 0.05 * side * reach, height),
                ha="left" if side > 0 else "right",
                va="center",
                fontsize=SMALL,
                bbox={
                    "boxstyle": "round,pad=0.1",
                    "fc": "w",
                    "ec": "none",
                    "alpha": 0.8,
                },
                arrowprops={"arrowstyle": "-", "color": MUTED, "linewidth": 0.5},
                zorder=4,
            )
            ax.update_datalim([tip, (tip[0] + 0.55 * side * reach, height)])
        ax.autoscale_view()


def _spread_out(centres: list[Array], extent: Array) -> list[Array]:
    """Move each badge along a spiral from its centre until it covers no other."""
    badge = np.where(extent, extent, 1) * (0.045, 0.055)
    turns = np.arange(400) * 0.7
    spiral = np.c_[np.cos(turns), np.sin(turns)] * np.sqrt(turns / 5)[:, None] * badge
    places: list[Array] = []
    for centre in centres:
        gaps = (centre + spiral[:, None] - np.reshape(places, (-1, 2))) / badge
        is_free = (np.linalg.norm(gaps, axis=2) >= 1).all(axis=1)
        places.append(centre + spiral[is_free.argmax()])
    return places


def _keep_apart(tips: Array, gap: float) -> Array:
    """Give heights for the labels, so that those on one side do not overlap."""
    heights = tips[:, 1].copy()
    for side in (tips[:, 0] >= 0, tips[:, 0] < 0):
        rows = np.flatnonzero(side)[np.argsort(heights[side])]
        steps = gap * np.arange(len(rows))
        heights[rows] = np.maximum.accumulate(heights[rows] - steps) + steps
    return heights
