"""What each cluster is like: a heat map for tables, mean curves for signals."""

from __future__ import annotations

import textwrap
from itertools import zip_longest
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from skclustval._input import check_integer, check_option
from skclustval._inspection import Clustering, Profiles, largest
from skclustval._typing import Array, Estimator, Table
from skclustval.plot._display import Display
from skclustval.plot._style import (
    MAX_NAMED,
    MUTED,
    SMALL,
    Palette,
    ink_on,
    literals,
    note,
    open_frame,
    read_colors,
    side_legend,
    write_cells,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_FEATURES = 20
#: More clusters than this get a panel each, or a heat map without numbers.
MAX_OVERLAID, MAX_WRITTEN = 6, 12
PANEL_COLUMNS = 5


class ProfileDisplay(Display):
    """Each cluster's means, in the units of the table that you pass.

    A table is drawn as a heat map. Its colour is the distance from the overall mean in
    standard deviations, and its text is the mean, a skewed column's median, or a
    category's share. Signals are drawn as mean curves with a band of one standard
    deviation. Of more than 40 clusters, the largest are drawn. Make one with
    :meth:`from_estimator` or :meth:`from_labels`.

    Parameters
    ----------
    profiles : object
        The clusters' statistics.
    names : ndarray of shape (n_clusters,)
        The labels of all clusters.

    Attributes
    ----------
    means : ndarray of shape (n_shown, n_features)
        The means of the clusters that are drawn.
    feature_names : list of str
        The numeric columns, and each category as "column = level".
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The first panel.
    axes_ : list of matplotlib Axes
        All panels: the curves of more than 6 clusters get one each.

    See Also
    --------
    ClusterMapDisplay : Draws the rows in two dimensions.
    skclustval.ClusterReport : Describes the clusters on one page.

    Examples
    --------
    >>> from skclustval.plot import ProfileDisplay
    >>> X = [[1, 10], [3, 10], [8, 50], [8, 70]]
    >>> ProfileDisplay.from_labels(X, ["a", "a", "b", "b"]).means.tolist()
    [[2.0, 10.0], [8.0, 60.0]]
    """

    def __init__(self, *, profiles: Profiles, names: Array) -> None:
        self.profiles, self.names, self.means = profiles, names, profiles.means
        self.feature_names = [feature.label for feature in profiles.features]
        #: Those that a heat map may show, in its order.
        self._features = list(range(len(self.feature_names)))

    @classmethod
    def from_estimator(
        cls, estimator: Estimator, X: Table, *, ax: Any = None, **options: Any
    ) -> Self:
        """Draw the profiles of a fitted clusterer's clusters.

        Parameters
        ----------
        estimator : clusterer, meta-estimator or Pipeline
            Already fitted.
        X : array-like of shape (n_samples, n_features)
            The rows that it was fitted on, or others if it can ``predict``. They are
            described as they are, before any step of a Pipeline.
        ax, **options
            As in :meth:`plot`.

        Returns
        -------
        ProfileDisplay
            The display.
        """
        return cls._read(Clustering.from_estimator(estimator, X)).plot(ax, **options)

    @classmethod
    def from_labels(
        cls, X: Table, labels: Table, *, ax: Any = None, **options: Any
    ) -> Self:
        """Draw the profiles of any labelling.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Any table of these rows. It may have text and missing cells.
        labels : array-like of shape (n_samples,)
            Each row's cluster. -1 is noise.
        ax, **options
            As in :meth:`plot`.

        Returns
        -------
        ProfileDisplay
            The display.
        """
        return cls._read(Clustering(X, labels)).plot(ax, **options)

    @classmethod
    def _read(cls, clustering: Clustering, profiles: Profiles | None = None) -> Self:
        if not clustering.k:
            raise ValueError("Every row is noise, so there is no cluster to profile.")
        if profiles is None:
            profiles = Profiles(clustering, largest(clustering.sizes, MAX_NAMED))
        return cls(profiles=profiles, names=clustering.names)._of(clustering)

    def plot(
        self,
        ax: Any = None,
        *,
        kind: str = "auto",
        max_features: int = MAX_FEATURES,
        positions: Table = None,
        difference: bool = False,
        colors: Any = None,
    ) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes or list of them, default=None
            One for each panel, or one to divide. None opens a figure.
        kind : {"auto", "heatmap", "curves"}, default="auto"
            "auto" draws curves if there are at least 24 columns, all numeric, and most
            correlate with the next above 0.8.
        max_features : int, default=20
            The rows of a heat map. Clusters take turns to name their most distinctive.
        positions : array-like of shape (n_features,), default=None
            The horizontal axis of curves, such as wavelengths. By default the column
            names if they are numbers, and else their positions.
        difference : bool, default=False
            Draw each curve less the mean of all rows, which shows where signals that
            look alike differ.
        colors : list, dict or str, default=None
            Colours in the order of the sorted labels, or by label, or the name of a
            matplotlib colour map.

        Returns
        -------
        self
            The display.
        """
        check_option(kind, "kind", ["auto", "heatmap", "curves"])
        palette = read_colors(colors, self.names)
        if kind == "auto":
            kind = "curves" if self.profiles.is_signal or difference else "heatmap"
        if kind == "curves":
            self._draw_curves(ax, self._positions(positions), difference, palette)
        else:
            features = self._choose(check_integer(max_features, "max_features", 1))
            ax = self._open(ax, self._heatmap_size(features))
            self._draw_heatmap(ax, features, palette)
        return self

    def _size(self) -> tuple[float, float]:
        if self.profiles.is_signal:
            return self._curves_size()
        return self._heatmap_size(self._choose(MAX_FEATURES))

    def _heatmap_size(self, features: list[int]) -> tuple[float, float]:
        k = len(self.means)
        longest = max((len(row) for f in features for row in self._cells(f)), default=0)
        column = max(0.55, 0.075 * longest + 0.15) if k <= MAX_WRITTEN else 0.26
        height = 0.25 * len(features) + (2.4 if self._has_long_names() else 1.2)
        names = literals([self.feature_names[at] for at in features], 40)
        margin = max(3.2, 0.065 * max(map(len, names), default=0) + 1.8)
        return max(6.4, column * k + margin), max(height, 2.8)

    def _curves_size(self) -> tuple[float, float]:
        k = len(self.means)
        return (
            (7, 3.8) if k <= MAX_OVERLAID else (9, 1.4 * -(-k // PANEL_COLUMNS) + 0.6)
        )

    def _has_long_names(self) -> bool:
        room = 6 if len(self.means) <= MAX_WRITTEN else 2
        return any(len(str(name)) > room for name in self.names[self.profiles.clusters])

    def _choose(self, most: int) -> list[int]:
        if len(self._features) <= most:
            return self._features
        places = {feature: place for place, feature in enumerate(self._features)}
        ranked = [self.profiles.distinctive(at, most) for at in range(len(self.means))]
        turns = [f for turn in zip_longest(*ranked) for f in turn if f in places]
        return sorted(
            list(dict.fromkeys(turns or places))[:most], key=places.__getitem__
        )

    def _cells(self, feature: int) -> list[str]:
        values = self.profiles.values[:, feature]
        return [self.profiles.format(feature, value) for value in values]

    def _draw_heatmap(self, ax: Axes, features: list[int], palette: Palette) -> None:
        if not features:
            raise ValueError("X has neither numbers nor categories that repeat.")
        clusters, contrasts = (
            self.profiles.clusters,
            self.profiles.contrasts.T[features],
        )
        limit = np.clip(np.abs(contrasts).max(), 1, 3)
        image = ax.imshow(contrasts, "PuOr_r", aspect="auto", vmin=-limit, vmax=limit)
        if len(clusters) <= MAX_WRITTEN:
            write_cells(ax, image, [self._cells(feature) for feature in features])
        names = literals([self.feature_names[feature] for feature in features], 40)
        marks = [" (median)" * bool(self.profiles.is_skewed[at]) for at in features]
        names = [name + mark for name, mark in zip(names, marks, strict=True)]
        ax.set_yticks(range(len(features)), names, fontsize=SMALL)
        labels = literals(self.names[clusters], 20)
        if len(clusters) <= MAX_WRITTEN:  # the columns have room for a few lines
            labels = [
                textwrap.fill(name, 16, break_long_words=False)
                for name in literals(self.names[clusters], 32)
            ]
        ax.set_xticks(
            range(len(clusters)),
            labels,
            fontsize=SMALL,
            rotation=90 * self._has_long_names(),
        )
        for code, tick in zip(clusters, ax.get_xticklabels(), strict=True):
            tick.set_color(ink_on(palette(code)))
            tick.set_bbox({"boxstyle": "round,pad=0.25", "fc": palette(code), "lw": 0})
        ax.tick_params(length=0, pad=6)
        ax.spines[:].set_visible(False)
        ax.set_xlabel(self._clusters_title())
        bar = ax.figure.colorbar(image, ax=ax, fraction=0.05, pad=0.02)
        bar.set_label("Standard deviations\nfrom the mean", fontsize=SMALL)
        bar.ax.tick_params(labelsize=SMALL)
        n_shown, n_features = len(features), len(self.feature_names)
        shown = f"{n_shown} of {n_features:,} features" * (n_shown < n_features)
        note(ax, self._remark, shown)

    def _clusters_title(self) -> str:
        k, total = len(self.means), len(self.names)
        return "Cluster" if k == total else f"The {k} largest of {total:,} clusters"

    def _positions(self, positions: Table) -> Array:
        count, own = len(self.profiles.numeric), self.profiles.positions
        if positions is None:
            return np.arange(count) if own is None else own
        if np.shape(positions) != (count,):
            raise ValueError(
                f"positions must have one value for each of the {count} numeric "
                f"columns, not shape {np.shape(positions)}."
            )
        return np.asarray(positions)

    def _draw_curves(
        self, ax: Any, x: Array, difference: bool, palette: Palette
    ) -> None:
        profiles, numeric = self.profiles, self.profiles.numeric
        k, names = (len(self.means), literals(self.names[profiles.clusters], 20))
        count = 1 if k <= MAX_OVERLAID else k
        panels = self._open_panels(ax, count, PANEL_COLUMNS, self._curves_size())
        overall, lines = profiles.overall[numeric], []
        note(
            panels[min(count, PANEL_COLUMNS) - 1],
            self._remark and self._remark + "\n" * (count > 1),
        )
        origin = overall if difference else 0
        for at, code in enumerate(profiles.clusters):
            panel, color = panels[at % count], palette(code)
            mean = self.means[at, numeric] - origin
            spread = profiles.spreads[at, numeric]
            lines += panel.plot(x, mean, color=color, linewidth=1.4, zorder=3)
            panel.fill_between(
                x, mean - spread, mean + spread, color=color, alpha=0.2, linewidth=0
            )
            open_frame(panel)
            # Wavenumbers are listed, and read, from high to low.
            panel.xaxis.set_inverted(x[0] > x[-1])
        if count == 1:
            side_legend(panels[0], lines, names, title="Cluster")
            is_index = np.array_equal(x, np.arange(len(x)))
            panels[0].set_xlabel("Column" if is_index else "Position in the signal")
            what = "Difference from the mean\n" if difference else "Mean "
            panels[0].set_ylabel(f"{what}± 1 standard deviation")
            if difference:
                panels[0].axhline(0, color=MUTED, linestyle=":", linewidth=1)
            return
        for at, (panel, name) in enumerate(zip(panels, names, strict=True)):
            panel.plot(x, overall - origin, ":", color=MUTED, linewidth=1)
            panel.set_title(name, fontsize=SMALL, pad=2)
            if at:
                panel.sharey(panels[0])
            panel.tick_params(
                labelsize=7,
                labelleft=at % PANEL_COLUMNS == 0,
                labelbottom=at >= k - PANEL_COLUMNS,
            )
        what = "Difference" if difference else "Mean"
        panels[0].set_ylabel(f"{what} ± 1 s.d.", fontsize=SMALL)
        panels[-1].set_xlabel("Dotted: all rows", fontsize=SMALL)
