"""The gap curve."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

from skclustval._input import check_option
from skclustval._selection import Selection
from skclustval._typing import Array, Estimator
from skclustval.plot._display import Display, find_selection
from skclustval.plot._style import INK, MUTED, SMALL, k_axis, mark_choice

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class GapDisplay(Display):
    """The gap with its standard errors, and observed against expected log W.

    Parameters
    ----------
    k_values, gap, gap_se, log_w, expected_log_w : ndarray of shape (n_k,)
        The curves of a :class:`~skclustval.GapStatistic`.
    n_clusters : int
        The chosen number of clusters.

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
    >>> from skclustval import GapStatistic
    >>> from skclustval.plot import GapDisplay
    >>> X, _ = make_blobs(100, cluster_std=0.5, random_state=0)
    >>> GapDisplay.from_estimator(GapStatistic(random_state=0).fit(X)).n_clusters
    3
    """

    def __init__(
        self,
        *,
        k_values: Array,
        gap: Array,
        gap_se: Array,
        log_w: Array,
        expected_log_w: Array,
        n_clusters: int,
    ) -> None:
        self.k_values, self.gap, self.gap_se = k_values, gap, gap_se
        self.log_w, self.expected_log_w = log_w, expected_log_w
        self.n_clusters = n_clusters

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        *,
        ax: Any = None,
        kind: str = "both",
        color: Any = INK,
    ) -> Self:
        """Draw the curves of a fitted gap statistic.

        Parameters
        ----------
        estimator : GapStatistic, or a Pipeline that ends in one
            Already fitted.
        ax, kind, color
            As in :meth:`plot`.

        Returns
        -------
        GapDisplay
            The display.
        """
        selection = find_selection(estimator, "GapStatistic", cls._suits)
        return cls._read(selection).plot(ax, kind=kind, color=color)

    @staticmethod
    def _suits(selection: Selection) -> bool:
        return "gap_se" in selection.table

    @classmethod
    def _read(cls, selection: Selection) -> Self:
        curves = ("gap", "gap_se", "log_w", "expected_log_w")
        return cls(
            k_values=selection.table["k"],
            **{name: selection.table[name] for name in curves},
            n_clusters=int(selection.counts[selection.winner]),
        )

    def plot(self, ax: Any = None, *, kind: str = "both", color: Any = INK) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes or list of them, default=None
            One for each panel, or one to divide. None opens a figure.
        kind : {"both", "gap", "log_w"}, default="both"
            The panels to draw.
        color : matplotlib colour, default="#222222"
            The colour of the observed curves.

        Returns
        -------
        self
            The display.
        """
        check_option(kind, "kind", ["both", "gap", "log_w"])
        panels = {"gap": self._draw_gap, "log_w": self._draw_log_w}
        draws = list(panels.values()) if kind == "both" else [panels[kind]]
        size = None if kind == "both" else (4.8, 3.4)
        for panel, draw in zip(
            self._open_panels(ax, len(draws), 2, size), draws, strict=True
        ):
            draw(panel, color)
            mark_choice(panel, self.n_clusters)
            k_axis(panel, self.k_values)
            panel.legend(fontsize=SMALL, edgecolor="none")
        return self

    def _size(self) -> tuple[float, float]:
        return 8, 3.3

    def _draw_gap(self, ax: Axes, color: Any) -> None:
        ax.errorbar(
            self.k_values,
            self.gap,
            self.gap_se,
            fmt="o-",
            color=color,
            markersize=4,
            capsize=3,
            label="gap ± 1 standard error",
        )
        ax.set_ylabel("Gap")

    def _draw_log_w(self, ax: Axes, color: Any) -> None:
        k, expected = self.k_values, self.expected_log_w
        ax.plot(k, self.log_w, "o-", color=color, markersize=4, label="observed")
        ax.plot(
            k,
            expected,
            "s:",
            color=MUTED,
            markersize=4,
            label="expected of no clusters",
        )
        ax.fill_between(k, self.log_w, expected, color=MUTED, alpha=0.12, linewidth=0)
        ax.set_ylabel("log W (dispersion within clusters)")
