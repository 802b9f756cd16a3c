"""The clusters on two of their principal axes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from skclustval._input import NOISE, check_integer
from skclustval._inspection import (
    MISSING,
    Clustering,
    Projection,
    encode_texts,
    largest,
    project,
)
from skclustval._typing import Array, Estimator, MetricLike, Table
from skclustval.plot._coloring import Coloring, color_rows
from skclustval.plot._display import Display
from skclustval.plot._map_marks import draw_ellipse, draw_loadings, spread_out
from skclustval.plot._point_names import draw_names
from skclustval.plot._style import (
    INK,
    MARKERS,
    MAX_NAMED,
    MUTED,
    SMALL,
    badge,
    badge_entries,
    fit_badges,
    literal,
    literals,
    note,
    open_frame,
    require,
    side_legend,
    swatch,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

DEFAULT_LOADINGS, DEFAULT_LEVEL = 6, 0.95
#: Above this many points, a vector file holds them as one picture.
MAX_VECTOR_POINTS = 1000
LEGEND_ROWS = 24


class ClusterMapDisplay(Display):
    """The rows on two principal components of the space that was clustered.

    After a PCA step the axes are its components, with their shares of the variance
    that entered it. After any other reduction the axes give no share.

    Rows that have only distances (precomputed, or Gower's) are placed by classical
    scaling. Above 20,000 rows, or 1,200 with only distances, a sample of each cluster
    is drawn. A badge marks the centre of each cluster's points, and stands beside a
    cluster that it would hide.

    Parameters
    ----------
    points : ndarray of shape (n_points, 2)
        The coordinates.
    codes : ndarray of shape (n_points,)
        Each point's position in `names`, or -1 for noise.
    names : ndarray of shape (n_clusters,)
        The clusters' labels.
    explained_variance_ratio : ndarray of shape (2,) or None
        Each axis's share of the variance, if it is known.
    loadings : ndarray of shape (n_features, 2), default=None
        Each feature's covariance with the standardised axes.
    feature_names : list of str, default=None
        The names of the features.
    y : ndarray of shape (n_points,), default=None
        Each point's known group.
    n_samples : int, default=None
        The number of rows, if the points are a sample.
    components : pair of int, default=(1, 2)
        The numbers of the axes.
    sample_names : ndarray of shape (n_points,), default=None
        Each point's name.
    axis_names : pair of str, default=None
        The names of the axes, if they are no components.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The axes.

    See Also
    --------
    ProfileDisplay : Draws what sets each cluster apart.
    skclustval.ClusterReport : Describes the clusters on one page.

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
        explained_variance_ratio: Array | None,
        loadings: Array | None = None,
        feature_names: list[str] | None = None,
        y: Array | None = None,
        n_samples: int | None = None,
        components: Sequence[int] = (1, 2),
        sample_names: Array | None = None,
        axis_names: Sequence[str] | None = None,
    ) -> None:
        self.points, self.codes, self.names = points, codes, names
        self.explained_variance_ratio = explained_variance_ratio
        self.loadings, self.feature_names = loadings, feature_names
        self.y, self.n_samples = y, n_samples
        self.components, self.sample_names = components, sample_names
        self.axis_names = axis_names

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Table,
        y: Table = None,
        *,
        components: Sequence[int] = (1, 2),
        sample_names: Table = None,
        embedding: Table = None,
        ax: Any = None,
        **options: Any,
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
        components : pair of int, default=(1, 2)
            The components to draw, counted from 1.
        sample_names : array-like of shape (n_samples,), default=None
            Written beside the points, except where a name is None or empty. Repeats
            that lie together share one. Up to 200 are written, as far as there is room.
        embedding : array-like of shape (n_samples, 2), default=None
            Your own coordinates, such as UMAP's, to draw in place of the components.
        ax, **options
            As in :meth:`plot`.

        Returns
        -------
        ClusterMapDisplay
            The display.
        """
        clustering = Clustering.from_estimator(estimator, X)
        plane = project(clustering, components, embedding)
        display = cls._read(clustering, plane, y, components, sample_names)
        return display.plot(ax, **options)

    @classmethod
    def from_labels(
        cls,
        X: Table,
        labels: Table,
        y: Table = None,
        *,
        metric: MetricLike = "auto",
        components: Sequence[int] = (1, 2),
        sample_names: Table = None,
        embedding: Table = None,
        ax: Any = None,
        **options: Any,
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
        components, sample_names, embedding
            As in :meth:`from_estimator`.
        ax, **options
            As in :meth:`plot`.

        Returns
        -------
        ClusterMapDisplay
            The display.
        """
        clustering = Clustering(X, labels, metric)
        plane = project(clustering, components, embedding)
        display = cls._read(clustering, plane, y, components, sample_names)
        return display.plot(ax, **options)

    @classmethod
    def _read(
        cls,
        clustering: Clustering,
        plane: Projection,
        y: Table = None,
        components: Sequence[int] = (1, 2),
        sample_names: Table = None,
    ) -> Self:
        rows, points, explained, loadings, features, axis_names = plane
        if sample_names is not None:
            sample_names = clustering.per_row(sample_names, "sample_names")[rows]
        return cls(
            points=points,
            codes=clustering.codes[rows],
            names=clustering.names,
            explained_variance_ratio=explained,
            loadings=loadings,
            feature_names=features,
            y=None if y is None else clustering.per_row(y, "y")[rows],
            n_samples=clustering.n_rows,
            components=components,
            sample_names=sample_names,
            axis_names=axis_names,
        )._of(clustering)

    def plot(
        self,
        ax: Any = None,
        *,
        loadings: bool | int = False,
        ellipses: bool | float = False,
        color_by: str = "cluster",
        colors: Any = None,
    ) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None opens a figure.
        loadings : bool or int, default=False
            How many of the strongest features to draw as arrows. True is 6.
        ellipses : bool or float, default=False
            Draw around the points of each colour the ellipse that holds this share of
            a Gaussian with their mean and covariance. True is 0.95.
        color_by : {"cluster", "known"}, default="cluster"
            With "known" the groups of `y` have the colours, and clusters the markers.
        colors : list, dict or str, default=None
            Colours in the order of the sorted labels, or by label, or the name of a
            matplotlib colour map.

        Returns
        -------
        self
            The display.
        """
        if loadings and self.loadings is None:
            raise ValueError(
                "This map is of distances or of an embedding, so there are no "
                "loadings. Leave loadings=False."
            )
        if not isinstance(loadings, bool):
            check_integer(loadings, "loadings", 0)
        if not (isinstance(ellipses, bool) or 0 < ellipses < 1):
            raise ValueError(
                f"ellipses must be True, False or a share such as 0.95, not {ellipses}."
            )
        coloring = color_rows(self.codes, self.names, self.y, color_by, colors)
        ax = self._open(ax)
        markers = self._draw_points(ax, coloring)
        entries = self._draw_centres(ax, coloring) + markers
        for code in range(min(len(coloring.names), MAX_NAMED) if ellipses else 0):
            level = DEFAULT_LEVEL if ellipses is True else ellipses
            members = self.points[coloring.codes == code]
            draw_ellipse(ax, members, level, coloring.palette(code))
        if loadings and self.loadings is not None:
            count = DEFAULT_LOADINGS if loadings is True else loadings
            draw_loadings(ax, self.points, self.loadings, self.feature_names, count)
        if entries:
            handles, labels = zip(*entries, strict=True)
            side_legend(ax, handles, labels, ncols=-(-len(entries) // LEGEND_ROWS))
        ax.set(xlabel=self._name_axis(0), ylabel=self._name_axis(1))
        open_frame(ax)
        notes = [self._remark]
        if len(self.points) < (self.n_samples or 0):
            notes.insert(0, f"{len(self.points):,} of {self.n_samples:,} rows")
        note(ax, *notes)
        if self.sample_names is not None:
            note(ax, *notes, draw_names(ax, self.points, self.sample_names))
        return self

    def _name_axis(self, at: int) -> str:
        if self.axis_names:
            return literal(self.axis_names[at], 60)
        name = (
            f"{'Coordinate' if self.loadings is None else 'PC'} {self.components[at]}"
        )
        if self.explained_variance_ratio is None:
            return f"{name} of the reduced data"
        return f"{name} ({self.explained_variance_ratio[at]:.1%} of the variance)"

    def _size(self) -> tuple[float, float]:
        is_crowded = len(self.names) > 12 and not fit_badges(self.names)
        return (9, 5.4) if is_crowded else (6.8, 4.8)

    def _draw_points(self, ax: Axes, coloring: Coloring) -> list[tuple[Any, str]]:
        """Scatter the rows, and give the legend's entries for the markers."""
        n_points = len(self.points)
        groups, names = np.zeros(n_points, np.intp), list[str]()
        if coloring.is_known:
            labels = np.array([*self.names, None], dtype=object)[self.codes]
            groups, names = encode_texts(labels, len(MARKERS))
            names = [
                "noise" if name == MISSING else f"cluster {name}"
                for name in literals(names, 18)
            ]
        elif self.y is not None:
            groups, names = encode_texts(self.y, len(MARKERS))
            names = [f"known: {name}" for name in literals(names, 18)]
        colors = require("matplotlib.colors").to_rgba_array(
            [coloring.palette(code) for code in [*range(len(coloring.names)), NOISE]]
        )
        # Noise goes underneath, and no cluster hides another by coming later in X.
        shuffle = np.random.default_rng(0).random(n_points)
        order = np.lexsort((shuffle, coloring.codes != NOISE))
        for group in np.unique(groups):
            rows = order[groups[order] == group]
            ax.scatter(
                self.points[rows, 0],
                self.points[rows, 1],
                s=np.clip(900 / np.sqrt(n_points) - 3, 3, 26),
                c=colors[coloring.codes[rows]],
                marker=MARKERS[group],
                alpha=0.8,
                linewidths=0,
                rasterized=n_points > MAX_VECTOR_POINTS,
            )
        return [
            (swatch(MUTED, marker), name)
            for marker, name in zip(MARKERS, names, strict=False)
        ]

    def _draw_centres(self, ax: Axes, coloring: Coloring) -> list[tuple[Any, str]]:
        """Put a badge on each cluster, and give the legend's entries for colours."""
        sizes = np.bincount(self.codes[self.codes != NOISE])
        named, palette = largest(sizes, MAX_NAMED), coloring.palette
        named = named[sizes[named] > 0]
        groups = [self.points[self.codes == code] for code in named]
        centres = [points.mean(axis=0) for points in groups]
        places = spread_out(groups, np.ptp(self.points, axis=0))
        ax.update_datalim(np.reshape(places, (-1, 2)))
        ax.autoscale_view()
        for code, centre, place in zip(named, centres, places, strict=True):
            color = MUTED if coloring.is_known else palette(code)
            ax.annotate(
                badge(self.names, code),
                tuple(centre),
                tuple(place),
                arrowprops={"arrowstyle": "-", "color": INK, "shrinkB": 3},
                ha="center",
                va="center",
                fontsize=SMALL,
                fontweight="bold",
                color=INK,
                bbox={"boxstyle": "circle,pad=0.25", "fc": "w", "ec": color, "lw": 1.5},
                zorder=5,
            )
        if coloring.is_known:
            return (
                badge_entries(self.names, named, lambda _: "none") + coloring.entries()
            )
        entries = badge_entries(self.names, named, palette)
        if not entries and len(named) <= 12:  # beyond that, the badges say it better
            entries = [
                (swatch(palette(code)), f"cluster {badge(self.names, code)}")
                for code in named
            ]
        if (self.codes == NOISE).any():
            entries.append((swatch(palette(NOISE)), "noise"))
        return entries
