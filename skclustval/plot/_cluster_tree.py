"""How clusters split as their number grows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.metrics.cluster import contingency_matrix

from skclustval._input import NOISE, check_per_row, count_rows, encode_labels
from skclustval._selection import Selection
from skclustval._typing import Array, Estimator, Table
from skclustval.model_selection import RankedClusterings
from skclustval.plot._display import Display, find_selection
from skclustval.plot._style import (
    HIGHLIGHT,
    INK,
    MAX_NAMED,
    MUTED,
    SMALL,
    Palette,
    badge,
    badge_entries,
    fit_badges,
    ink_on,
    literals,
    read_colors,
    require,
    side_legend,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Labellings = Sequence[Table] | Mapping[Any, Table]

#: A node takes the colour of a chosen cluster that has this share of its rows.
LEAST_PURITY = 0.8
#: An edge that brings less of a node's rows is not drawn.
LEAST_SHARE = 0.02
MAX_CLUSTERS = 100
#: A chooser's tree has at most this many levels. Past `USUAL_WIDTH` clusters, it ends
#: soon after the winner.
MAX_LEVELS, USUAL_WIDTH = 12, 24


class ClusterTreeDisplay(Display):
    """How rows move between clusters as their number grows, as in R's clustree.

    Each level is one partition. A node's area follows its rows, and an edge's width the
    rows that it carries. Clean splits mean real structure, and nodes fed from several
    parents mean too many clusters. A node has the colour of the chosen cluster that
    holds 80% of its rows, and is white if none does.

    Parameters
    ----------
    labellings : list or dict of array-like of shape (n_samples,)
        The partitions, from top to bottom, with at most 100 clusters each. A dict's
        keys name the levels.
    chosen : int, default=-1
        The position of the partition that gives the colours.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The axes.
    flows_ : list of ndarray
        For each two successive levels, the rows that each two clusters share. Noise,
        if there is any, comes first.

    See Also
    --------
    DendrogramDisplay : Draws the tree of a hierarchy.
    skclustval.compare_clusterings : Ranks labellings that you already have.

    References
    ----------
    Zappia and Oshlack (2018). Clustering trees: a visualization for evaluating
    clusterings at multiple resolutions. GigaScience 7(7), giy083.

    Examples
    --------
    >>> from skclustval.plot import ClusterTreeDisplay
    >>> display = ClusterTreeDisplay.from_labels([[0, 0, 1, 1], [0, 0, 1, 2]])
    >>> display.flows_[0].tolist()
    [[2, 0, 0], [0, 1, 1]]
    """

    def __init__(self, *, labellings: Labellings, chosen: int = -1) -> None:
        self.names = list(labellings) if isinstance(labellings, Mapping) else None
        values = labellings.values() if isinstance(labellings, Mapping) else labellings
        self.labellings, self.chosen = list(values), chosen

    @classmethod
    def from_estimator(
        cls, estimator: Estimator, *, ax: Any = None, colors: Any = None
    ) -> Self:
        """Draw the partitions that a meta-estimator tried with its winning setting.

        Of a long range, 12 are drawn: the winner, its neighbours, and a spread of
        the others.

        Parameters
        ----------
        estimator : meta-estimator, or a Pipeline that ends in one
            Any fitted chooser, or one of a comparison's ``variants_``. Or what
            :func:`~skclustval.compare_clusterings` returns, whose labellings are drawn
            by name.
        ax, colors
            As in :meth:`plot`.

        Returns
        -------
        ClusterTreeDisplay
            The display.
        """
        if isinstance(estimator, RankedClusterings):
            order = np.argsort(estimator.results_["n_clusters"], kind="stable")
            by_k = {
                n: estimator.labellings_[n] for n in estimator.results_["name"][order]
            }
            return cls.from_labels(
                by_k, chosen=int(order.argmin()), ax=ax, colors=colors
            )
        selection = find_selection(estimator, "search over k")
        return cls._read(selection).plot(ax, colors=colors)

    @classmethod
    def from_labels(
        cls,
        labellings: Labellings,
        *,
        chosen: int = -1,
        ax: Any = None,
        colors: Any = None,
    ) -> Self:
        """Draw any series of partitions of the same rows.

        Parameters
        ----------
        labellings : list or dict of array-like of shape (n_samples,)
            The partitions, from top to bottom. -1 is noise. A dict's keys name the
            levels.
        chosen : int, default=-1
            The position of the partition that gives the colours.
        ax, colors
            As in :meth:`plot`.

        Returns
        -------
        ClusterTreeDisplay
            The display.
        """
        return cls(labellings=labellings, chosen=chosen).plot(ax, colors=colors)

    @classmethod
    def _read(cls, selection: Selection) -> Self:
        winner, levels = int(selection.counts[selection.winner]), selection.levels()
        widest = np.clip(1.25 * winner, USUAL_WIDTH, MAX_CLUSTERS)
        counts = np.array(sorted(k for k in levels if k <= widest or k == winner))
        while len(counts) > MAX_LEVELS:
            # Drop the level whose neighbours are most alike, but none by the winner.
            steps, at = counts[2:] / counts[:-2], np.searchsorted(counts, winner)
            steps[abs(np.arange(1, len(counts) - 1) - at) <= 1] = np.inf
            counts = np.delete(counts, 1 + steps.argmin())
        chosen = int(np.searchsorted(counts, winner))
        return cls(labellings=[levels[k] for k in counts], chosen=chosen)

    def plot(self, ax: Any = None, *, colors: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None opens a figure.
        colors : list, dict or str, default=None
            Colours in the order of the sorted labels, or by label, or the name of a
            matplotlib colour map.

        Returns
        -------
        self
            The display.
        """
        levels, names = zip(*self._encode(), strict=True)
        chosen, widest = range(len(levels))[self.chosen], max(map(len, names))
        if widest > MAX_CLUSTERS:
            raise ValueError(
                f"A partition has {widest:,} clusters, and the tree can show "
                f"{MAX_CLUSTERS}. Pass the coarser ones to from_labels."
            )
        palette = read_colors(colors, names[chosen])
        ax = self._open(ax)
        self.flows_ = [contingency_matrix(*pair) for pair in pairwise(levels)]
        places = _place_nodes(len(np.unique(levels[0])), self.flows_)
        self._draw_edges(ax, places)
        for depth, (codes, x) in enumerate(zip(levels, places, strict=True)):
            texts = names[depth] if depth == chosen else None
            _draw_nodes(ax, x, depth, codes, levels[chosen], texts, palette)
        ax.axhspan(
            chosen - 0.4, chosen + 0.4, color=HIGHLIGHT, alpha=0.08, lw=0, zorder=0
        )
        ticks = [str(len(one)) for one in names]
        if self.names:
            texts = literals(np.fromiter(self.names, object), 30)
            ticks = [f"{text} ({k})" for text, k in zip(texts, ticks, strict=True)]
        ax.set_yticks(range(len(levels)), ticks)
        ax.get_yticklabels()[chosen].set(color=HIGHLIGHT, fontweight="bold")
        ax.set(xticks=[], ylim=(len(levels) - 0.4, -0.7))
        ax.set_ylabel("Labelling (clusters)" if self.names else "Number of clusters")
        ax.set_xlim(-widest / 2 - 0.7, widest / 2 + 0.7)
        if entries := badge_entries(
            names[chosen], range(len(names[chosen]))[:MAX_NAMED], palette
        ):
            handles, labels = zip(*entries, strict=True)
            side_legend(ax, handles, labels, ncols=-(-len(entries) // 16))
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        return self

    def _encode(self) -> list[tuple[Array, Array]]:
        if not self.labellings or np.ndim(self.labellings[0]) == 0:
            raise ValueError(
                "labellings must list one array of labels for each partition."
            )
        indexed = [one for one in self.labellings if hasattr(one, "iloc")]
        first = [*indexed, *self.labellings][0]
        return [
            encode_labels(check_per_row(labels, first, count_rows(first), "labels"))
            for labels in self.labellings
        ]

    def _size(self) -> tuple[float, float]:
        names = [names for _, names in self._encode()]
        chosen = names[self.chosen]
        legend = 0 if fit_badges(chosen) else 2 * -(-min(len(chosen), MAX_NAMED) // 16)
        width = (
            max(6.4, 0.28 * max(map(len, names)) + 1) + legend + 1.5 * bool(self.names)
        )
        return width, max(3.2, 0.38 * len(names) + 0.8)

    def _draw_edges(self, ax: Axes, places: list[Array]) -> None:
        segments, widths, colors = [], [], []
        for depth, flow in enumerate(self.flows_):
            shares = flow / flow.sum(axis=0)
            for parent, child in np.argwhere(shares >= LEAST_SHARE):
                start, end = places[depth][parent], places[depth + 1][child]
                segments.append([(start, depth), (end, depth + 1)])
                widths.append(0.4 + 9 * flow[parent, child] / flow.sum())
                colors.append((0.2, 0.2, 0.2, 0.25 + 0.5 * shares[parent, child]))
        lines = require("matplotlib.collections").LineCollection
        ax.add_collection(lines(segments, linewidths=widths, colors=colors, zorder=1))


def _place_nodes(n_roots: int, flows: list[Array]) -> list[Array]:
    """Order each level by where its nodes' rows come from, so that few edges cross."""
    places = [np.arange(n_roots) - (n_roots - 1) / 2]
    for flow in flows:
        pull = places[-1] @ flow / flow.sum(axis=0)
        places.append(pull.argsort(kind="stable").argsort() - (len(pull) - 1) / 2)
    return places


def _draw_nodes(
    ax: Axes,
    x: Array,
    depth: int,
    codes: Array,
    chosen: Array,
    names: Array | None,
    palette: Palette,
) -> None:
    """Draw one level, and name its nodes if it is the chosen one."""
    overlap, nodes = contingency_matrix(codes, chosen), np.unique(codes)
    sizes, owners = overlap.sum(axis=1), np.unique(chosen)[overlap.argmax(axis=1)]
    is_pure = overlap.max(axis=1) >= LEAST_PURITY * sizes
    colors = [
        palette(NOISE) if node == NOISE else palette(owner) if pure else "white"
        for node, owner, pure in zip(nodes, owners, is_pure, strict=True)
    ]
    areas = (40 if names is None else 150) + 450 * sizes / len(codes)
    edge = MUTED if names is None else INK
    ax.scatter(x, np.full(len(x), depth), areas, colors, edgecolors=edge, zorder=2)
    for node, place, color in zip(nodes, x, colors, strict=True):
        if names is not None and node != NOISE:
            ax.text(
                place,
                depth,
                badge(names, node),
                ha="center",
                va="center_baseline",
                fontsize=SMALL,
                color=ink_on(color),
            )
