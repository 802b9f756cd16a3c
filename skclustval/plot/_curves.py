"""Each index's curve over k, and the vote."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from skclustval._input import check_option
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
    literals,
    open_frame,
    side_legend,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_NAMED_SETTINGS = 6


class IndexCurveDisplay(Display):
    """One panel for each index of a search, with its pick, and one for the vote.

    Each setting of the other parameters has a line, and the winner's is black. Where
    the search was calibrated, each index also has a panel of its calibrated values.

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

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The first panel.
    axes_ : list of matplotlib Axes
        All panels.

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
    ) -> None:
        self.k_values, self.settings = k_values, settings
        self.curves = {name: Trace(*curve) for name, curve in curves.items()}
        self.best, self.votes, self.axis = best, votes, axis

    @classmethod
    def from_estimator(
        cls, estimator: Estimator, *, indices: Any = None, ax: Any = None
    ) -> Self:
        """Draw the curves of a fitted search.

        Parameters
        ----------
        estimator : meta-estimator, or a Pipeline that ends in one
            A fitted ClusterIndexSearch. ClusterStability shows its three criteria, and
            AutoCluster the score of each family.
        indices : str or list of str, default=None
            The indices to draw, by default all that picked a candidate.
        ax : matplotlib Axes or list of them, default=None
            One for each panel, or one to divide. None opens a figure.

        Returns
        -------
        IndexCurveDisplay
            The display.
        """
        selection = find_selection(estimator, "ClusterIndexSearch", cls._suits)
        return cls._read(selection, indices).plot(ax)

    @staticmethod
    def _suits(selection: Selection) -> bool:
        return bool(selection.account.traces)

    @classmethod
    def _read(cls, selection: Selection, indices: Any = None) -> Self:
        curves = dict(selection.account.traces)
        if indices is not None:
            indices = [indices] if isinstance(indices, str) else list(indices)
            for name in indices:
                check_option(name, "Each of indices", curves)
            curves = {name: curves[name] for name in indices}
        return cls(
            k_values=selection.table["k"],
            curves=curves,
            settings=list(selection.settings),
            best=selection.winner,
            votes=selection.account.votes,
            axis=selection.axis,
        )

    def plot(self, ax: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes or list of them, default=None
            One for each panel, or one to divide. None opens a figure.

        Returns
        -------
        self
            The display.
        """
        panels = self._open_panels(ax, *self._grid())
        for panel, (name, curve) in zip(panels, self.curves.items(), strict=False):
            self._draw_curve(panel, name, curve)
        if self.votes is not None:
            self._draw_votes(panels[-1], self.votes)
        for at, panel in enumerate(panels):
            if self.axis is None or at == len(self.curves):
                k_axis(panel, self.k_values)
            else:
                _log_axis(panel, self.axis[0])
            panel.tick_params(labelsize=SMALL)
            panel.yaxis.get_offset_text().set_fontsize(SMALL)
            panel.xaxis.label.set_visible(at >= len(panels) - self._grid()[1])
        if self.curves and (entries := self._legend_entries()):
            lines = [panels[0].lines[at] for at in entries]
            side_legend(panels[self._grid()[1] - 1], lines, list(entries.values()))
        return self

    def _grid(self) -> tuple[int, int]:
        count = len(self.curves) + (self.votes is not None)
        return count, 2 if count == 4 else min(count, 3 if count < 10 else 4)

    def _size(self) -> tuple[float, float]:
        count, columns = self._grid()
        longest = max(map(len, self._legend_entries().values()), default=0)
        width = (5.2, 7.4, 9, 10)[columns - 1] + 0.065 * longest
        return width, max(3.2, (2.4 if count < 10 else 1.8) * -(-count // columns))

    def _lines(self) -> dict[str, Array]:
        """Group the candidates by setting."""
        settings = np.array(self.settings, dtype=object)
        return {one: np.flatnonzero(settings == one) for one in dict.fromkeys(settings)}

    def _legend_entries(self) -> dict[int, str]:
        """Name each line by its position, or only the winner's if there are many."""
        settings = list(self._lines())
        if len(settings) > MAX_NAMED_SETTINGS:
            winner = self.settings[self.best]
            return {settings.index(winner): literal(winner, 40)}
        return {at: name for at, name in enumerate(literals(settings, 40)) if name}

    def _draw_curve(self, ax: Axes, name: str, curve: Trace) -> None:
        k, lines = self.k_values if self.axis is None else self.axis[1], self._lines()
        values = np.where(np.isfinite(curve.values), curve.values, np.nan)
        for at, rows in enumerate(lines.values()):
            rows, is_winner = (
                rows[np.argsort(k[rows], kind="stable")],
                self.best in rows,
            )
            ax.plot(
                k[rows],
                values[rows],
                marker=MARKERS[at if len(lines) <= MAX_NAMED_SETTINGS else 0],
                markersize=4,
                linewidth=1.5 if is_winner else 0.8,
                color=INK if is_winner else MUTED,
                alpha=1 if is_winner else 0.7,
                zorder=2 + is_winner,
            )
        for row in np.flatnonzero(np.isposinf(curve.values)):
            ax.text(k[row], 0.9, "∞", ha="center", transform=ax.get_xaxis_transform())
        pick = curve.pick
        ax.margins(y=0.1)
        ax.axvline(k[pick], color=HIGHLIGHT, linestyle="--", linewidth=1, zorder=1)
        ax.plot(k[pick], values[pick], "o", ms=9, mfc="none", mec=HIGHLIGHT, zorder=4)
        ax.set_title(
            f"{literal(name, 30)}\nk = {self.k_values[pick]} ({curve.hint})", fontsize=9
        )

    def _draw_votes(self, ax: Axes, votes: Array) -> None:
        k_values, winner = np.unique(self.k_values), self.k_values[self.best]
        shares = [100 * votes[self.k_values == k].sum() for k in k_values]
        ax.bar(k_values, shares, color=np.where(k_values == winner, HIGHLIGHT, MUTED))
        ax.set_title(f"vote\nk = {winner} (shares in %)", fontsize=9)


def _log_axis(ax: Axes, name: str) -> None:
    ax.set_xscale("log")
    ax.set_xlabel(name.capitalize())
    open_frame(ax)
