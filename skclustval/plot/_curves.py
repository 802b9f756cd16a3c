"""Each index's curve over k, and the vote."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from skclustval._input import check_integer, check_option
from skclustval._selection import Selection, Trace
from skclustval._typing import Array, Estimator
from skclustval.plot._display import Display, find_selection
from skclustval.plot._style import (
    HIGHLIGHT,
    INK,
    MARKERS,
    MUTED,
    SMALL,
    k_axis,
    literal,
    open_frame,
    read_colors,
    require,
    side_legend,
    swatch,
    wrapped,
)
from skclustval.plot._titles import title_of
from skclustval.plot._variant_curves import MAX_LINES, read_variants

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Variants whose greatest values differ by this factor share a logarithmic axis.
LOG_RATIO = 20
KNOWN_STYLE: dict[str, Any] = {"color": MUTED, "alpha": 0.25, "linewidth": 7}


class IndexCurveDisplay(Display):
    """One panel for each index against the number of clusters, with its pick circled.

    A comparison has four panels, and a line with its own picks for each sensor or
    variant. A search has a line for each setting of the other parameters, a panel for
    any vote, and panels for any calibrated values. The winner's line is the thickest.
    A cross marks a partition that is invalid, and a grey band the known k.

    Parameters
    ----------
    k_values : ndarray of shape (n_candidates,)
        Each candidate's number of clusters.
    curves : dict
        By name, a tuple of the candidates' values, the position of the one picked, and
        a hint such as "higher is better".
    settings : list of str
        Each candidate's other parameters. Those with the same form a line.
    best : int
        The position of the winner.
    votes : ndarray of shape (n_candidates,), default=None
        Each candidate's share of the votes.
    axis : tuple, default=None
        What to draw them against in place of k: its name, and each one's value.
    valid : ndarray of shape (n_candidates,), default=None
        Whether each candidate could be chosen.
    picks : dict, default=None
        By name, the positions of each line's pick, in place of a single one.
    known_k : int, default=None
        The true number of clusters.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The first panel.
    axes_ : list of matplotlib Axes
        All panels.

    See Also
    --------
    skclustval.ClusterIndexSearch : Chooses k and other parameters by validity indices.
    ComparisonDisplay : Draws the ranked table of a comparison.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustval import ClusterIndexSearch
    >>> from skclustval.plot import IndexCurveDisplay
    >>> X, _ = make_blobs(100, cluster_std=0.5, random_state=0)
    >>> search = ClusterIndexSearch(index=["silhouette", "davies_bouldin"]).fit(X)
    >>> len(IndexCurveDisplay.from_estimator(search).axes_)
    3
    """

    def __init__(
        self,
        *,
        k_values: Array,
        curves: dict[str, Any],
        settings: list[str],
        best: int,
        votes: Array | None = None,
        axis: tuple[str, Array] | None = None,
        valid: Array | None = None,
        picks: dict[str, list[int]] | None = None,
        known_k: int | None = None,
    ) -> None:
        self.k_values, self.settings = k_values, settings
        self.curves = {name: Trace(*curve) for name, curve in curves.items()}
        self.best, self.votes, self.axis = best, votes, axis
        self.valid = np.ones(len(k_values), bool) if valid is None else valid
        self.picks, self.known_k = picks, known_k

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        *,
        indices: Any = None,
        variants: Any = "auto",
        known_k: int | None = None,
        ax: Any = None,
        colors: Any = None,
    ) -> Self:
        """Draw the curves of a fitted search or comparison.

        Parameters
        ----------
        estimator : meta-estimator, or a Pipeline that ends in one
            A fitted ClusterIndexSearch or ClusteringComparison. ClusterStability shows
            its three criteria, and AutoCluster the score of each family.
        indices : str or list of str, default=None
            The indices to draw, by default all that picked a candidate.
        variants : {"auto", "sensors", "all"} or list of str, default="auto"
            The lines of a comparison. "sensors" is each sensor's best variant. "auto"
            is all of up to 10 variants, and else "sensors", or with one sensor the
            best 10.
        known_k : int, default=None
            The true number of clusters. A comparison has it from its `y`.
        ax, colors
            As in :meth:`plot`.

        Returns
        -------
        IndexCurveDisplay
            The display.
        """
        needed = "ClusterIndexSearch or ClusteringComparison"
        display = cls._read(
            find_selection(estimator, needed, cls._suits), indices, variants
        )
        if known_k is not None:
            display.known_k = check_integer(known_k, "known_k", 1)
        return display.plot(ax, colors=colors)

    @staticmethod
    def _suits(selection: Selection) -> bool:
        return bool(selection.account.traces or selection.curves)

    @classmethod
    def _read(
        cls, selection: Selection, indices: Any = None, variants: Any = "auto"
    ) -> Self:
        if selection.curves:
            display = cls(**read_variants(selection, variants))
        else:
            display = cls(
                k_values=selection.table["k"],
                curves=dict(selection.account.traces),
                settings=list(selection.settings),
                best=selection.winner,
                votes=selection.account.votes,
                axis=selection.axis,
                valid=selection.table["valid"],
            )
        if indices is not None:
            indices = [indices] if isinstance(indices, str) else list(indices)
            for name in indices:
                check_option(name, "Each of indices", display.curves)
            display.curves = {name: display.curves[name] for name in indices}
        return display

    def plot(self, ax: Any = None, *, colors: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes or list of them, default=None
            One for each panel, or one to divide. None opens a figure.
        colors : list, dict or str, default=None
            Colours in the order of the lines, or by their names, or the name of a
            matplotlib colour map.

        Returns
        -------
        self
            The display.
        """
        styles = self._styles(colors)
        panels = self._open_panels(ax, *self._grid())
        for panel, (name, curve) in zip(panels, self.curves.items(), strict=False):
            self._draw_curve(panel, name, curve, styles)
        if self.votes is not None:
            self._draw_votes(panels[-1], self.votes)
        for at, panel in enumerate(panels):
            if self.axis is None or at == len(self.curves):
                k_axis(panel, self.k_values)
                if self.known_k:
                    panel.axvline(self.known_k, zorder=0, **KNOWN_STYLE)
            else:
                _log_axis(panel, *self.axis)
            panel.tick_params(labelsize=SMALL)
            panel.yaxis.get_offset_text().set_fontsize(SMALL)
            panel.xaxis.label.set_visible(at >= len(panels) - self._grid()[1])
        if self.curves and (entries := self._legend_entries(styles)):
            side_legend(panels[self._grid()[1] - 1], *zip(*entries, strict=True))
        return self

    def _grid(self) -> tuple[int, int]:
        count = len(self.curves) + (self.votes is not None)
        return count, 2 if count == 4 else min(count, 3 if count < 10 else 4)

    def _size(self) -> tuple[float, float]:
        count, columns = self._grid()
        texts = "\n".join(name for _, name in self._legend_entries(self._styles(None)))
        longest = max(map(len, texts.split("\n")))
        width = (5.2, 7.4, 9, 10)[columns - 1] + 0.065 * longest
        height = max(2.4 if count < 10 else 1.8, 0.17 * texts.count("\n") + 0.8)
        return width, max(3.2, height * -(-count // columns))

    def _lines(self) -> dict[str, Array]:
        """Group the candidates by setting."""
        settings = np.array(self.settings, dtype=object)
        return {one: np.flatnonzero(settings == one) for one in dict.fromkeys(settings)}

    def _is_crowded(self) -> bool:
        """Tell whether a search has too many lines to name any but the winner's."""
        return self.picks is None and len(self._lines()) > MAX_LINES

    def _styles(self, colors: Any) -> dict[str, dict[str, Any]]:
        lines, styles = self._lines(), {}
        palette = read_colors(colors, lines)
        is_plain = colors is None and (len(lines) == 1 or self._is_crowded())
        for at, (name, rows) in enumerate(lines.items()):
            is_winner = self.best in rows
            styles[name] = {
                "color": (INK if is_winner else MUTED) if is_plain else palette(at),
                "marker": MARKERS[0 if is_plain else at % len(MARKERS)],
                "markersize": 3.5,
                "linewidth": 1.7 if is_winner else 0.9,
                "zorder": 2 + is_winner,
            }
        return styles

    def _legend_entries(self, styles: dict[str, Any]) -> list[tuple[Any, str]]:
        line = require("matplotlib.lines").Line2D
        names = [self.settings[self.best]] if self._is_crowded() else styles
        entries = [(line([], [], **styles[n]), wrapped(n)) for n in names if n]
        if self.picks:
            ring = line([], [], marker="o", ms=9, mfc="none", color=INK, ls="none")
            entries.append((ring, "the index's pick"))
        if not self.valid.all():
            entries.append((swatch(INK, "x"), "invalid partition"))
        if self.known_k:
            entries.append((line([], [], **KNOWN_STYLE), f"known k = {self.known_k}"))
        return entries

    def _draw_curve(
        self, ax: Axes, name: str, curve: Trace, styles: dict[str, Any]
    ) -> None:
        k, lines = self.k_values if self.axis is None else self.axis[1], self._lines()
        values = np.where(np.isfinite(curve.values) & self.valid, curve.values, np.nan)
        edge, n_crossed = ax.get_xaxis_transform(), 0
        for setting, rows in lines.items():
            rows, style = rows[np.argsort(k[rows], kind="stable")], styles[setting]
            ax.plot(k[rows], values[rows], label=literal(setting, 200), **style)
            if len(invalid := k[rows[~self.valid[rows]]]):
                # They have no value, so each line gets a row of crosses at the bottom.
                heights = np.full(len(invalid), 0.03 + 0.035 * (n_crossed % MAX_LINES))
                cross = {"marker": "x", "linewidths": 1, "color": style["color"]}
                ax.scatter(invalid, heights, 14, transform=edge, **cross)
                n_crossed += 1
        for row in np.flatnonzero(np.isposinf(curve.values)):
            ax.text(k[row], 0.9, "∞", ha="center", transform=edge)
        ax.margins(y=0.1 + 0.04 * min(n_crossed, MAX_LINES))
        ring: dict[str, Any] = {"marker": "o", "ms": 9, "mfc": "none", "zorder": 4}
        if self.picks is None:
            pick, hint = curve.pick, f"k = {self.k_values[curve.pick]} ({curve.hint})"
            ax.axvline(k[pick], color=HIGHLIGHT, linestyle="--", linewidth=1, zorder=1)
            ax.plot(k[pick], values[pick], mec=HIGHLIGHT, **ring)
        else:
            hint = curve.hint if np.isfinite(values).any() else "does not apply"
            for pick in self.picks[name]:
                color = styles[self.settings[pick]]["color"]
                ax.plot(k[pick], values[pick], mec=color, mew=1.4, **ring)
            tops = [np.fmax.reduce(values[rows]) for rows in lines.values()]
            is_wide = np.fmax.reduce(tops) > LOG_RATIO * np.fmin.reduce(tops)
            if name == "calinski_harabasz" and is_wide:
                ax.set_yscale("log")
        ax.set_title(f"{wrapped(title_of(name), 32)}\n{hint}", fontsize=9)

    def _draw_votes(self, ax: Axes, votes: Array) -> None:
        k_values, winner = np.unique(self.k_values), self.k_values[self.best]
        shares = [100 * votes[self.k_values == k].sum() for k in k_values]
        colors = np.where(k_values == winner, HIGHLIGHT, MUTED)
        # An edge keeps a bar visible where a long range makes it thin.
        edges = np.where(shares, colors, "none")
        ax.bar(k_values, shares, 0.7, color=colors, edgecolor=edges, linewidth=1.5)
        ax.set_title(f"Vote\nk = {winner} (shares in %)", fontsize=9)


def _log_axis(ax: Axes, name: str, values: Array) -> None:
    ax.set_xscale("log")
    if (values > 0).any():  # invalid candidates too must be in view
        ax.set_xlim(values[values > 0].min() / 1.3, values.max() * 1.3)
    ax.xaxis.set_major_formatter("{x:g}")
    ax.set_xlabel(name.capitalize())
    open_frame(ax)
