"""The gap curve."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Self

import numpy as np

from skclustval._input import check_option
from skclustval._selection import Selection
from skclustval._typing import Array, Estimator
from skclustval.plot._display import Display, find_selection
from skclustval.plot._style import INK, MUTED, SMALL, k_axis, mark_choice
from skclustval.plot._variant_curves import read_winner

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class GapDisplay(Display):
    """The gap with its standard errors, and observed against expected log W.

    Parameters
    ----------
    k_values, gap, gap_se, log_w, expected_log_w : ndarray of shape (n_k,)
        The curves of a :class:`~skclustval.GapStatistic`. Without the last two, only
        the gap is drawn.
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

    See Also
    --------
    skclustval.GapStatistic : Chooses k against data without clusters, and can answer 1.
    ElbowDisplay : Draws the inertia against k.

    References
    ----------
    Tibshirani, Walther and Hastie (2001). Estimating the number of clusters in a data
    set via the gap statistic. Journal of the Royal Statistical Society B 63(2),
    411-423.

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
        log_w: Array | None = None,
        expected_log_w: Array | None = None,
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
            Already fitted. Of a ClusteringComparison, the first variant's gap is drawn.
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
        return "gap_se" in selection.table or bool(selection.curves)

    @classmethod
    def _read(cls, selection: Selection) -> Self:
        if selection.curves:
            own = read_winner(selection)
            if np.isnan(own["gap"]).all():
                raise ValueError(
                    "This variant has no gap, which needs dense features and a "
                    "clusterer with a number of clusters."
                )
            k = int(selection.table["k_gap"][selection.winner])
            return cls(
                k_values=own["k"], gap=own["gap"], gap_se=own["gap_se"], n_clusters=k
            )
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
        has_log_w = self.log_w is not None
        check_option(kind, "kind", ["both", "gap", "log_w"][: 2 + has_log_w])
        kind = kind if has_log_w else "gap"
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
        assert self.log_w is not None and self.expected_log_w is not None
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
