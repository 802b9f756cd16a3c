"""Where a dendrogram's branches go, and how they are drawn in each of its forms."""

from __future__ import annotations

import textwrap
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from skclustval._typing import Array
from skclustval.cluster import cut_tree
from skclustval.plot._style import HIGHLIGHT, INK, MUTED, Palette, require

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The radius in inches of a polar tree, on which that many names do not touch.
RING = 2.8
#: The share of that radius which the branches take, and the angle left for the scale.
DEPTH, OPENING = 0.92, np.radians(24)


class Scale(NamedTuple):
    """The axis of heights. Without `ticks`, round ones are chosen."""

    name: str
    low: float
    high: float
    ticks: dict[float, str]


class Layout(NamedTuple):
    """The top of a tree, with leaves at whole numbers and merges at their heights."""

    #: The rows under each leaf, from left to right.
    leaves: list[Array]
    #: From each node straight up to its parent's height, then across to the parent.
    branches: list[Array]
    colors: list[str]
    leaf_colors: list[str]


def lay_out(
    children: Array, heights: Array, codes: Array, n_leaves: int, palette: Palette
) -> Layout:
    """Place the last merges. scipy's layout recurses, which a long chain defeats."""
    n_rows = len(codes)
    first_merge = 2 * n_rows - n_leaves
    leaves, stack = [], [2 * n_rows - 2]
    while stack:
        if (node := stack.pop()) < first_merge:
            leaves.append(node)
        else:
            stack += children[node - n_rows, ::-1].tolist()
    parts = cut_tree(children, n_leaves)
    by_part = np.split(np.argsort(parts, kind="stable"), np.bincount(parts).cumsum())
    members = [by_part[parts[_a_row_under(leaf, children)]] for leaf in leaves]
    place = {leaf: (float(x), 0.0) for x, leaf in enumerate(leaves)}
    color = {
        leaf: INK if np.ptp(codes[rows]) else palette(codes[rows[0]])
        for leaf, rows in zip(leaves, members, strict=True)
    }
    # Colours repeat past the palette's end, so clusters are compared by their codes.
    cluster = {leaf: codes[rows[0]] for leaf, rows in zip(leaves, members, strict=True)}
    branches, colors = [], []
    for node in range(first_merge, 2 * n_rows - 1):
        (left, right), top = children[node - n_rows], heights[node - n_rows]
        middle = (place[left][0] + place[right][0]) / 2
        is_pure = cluster[left] == cluster[right] and color[left] == color[right]
        place[node], cluster[node] = (middle, top), cluster[left]
        color[node] = color[left] if is_pure else INK
        for child in (left, right):
            x = place[child][0]
            branches += [np.array([place[child], (x, top)])]
            branches += [np.array([(x, top), (middle, top)])]
            colors += [color[child], color[node]]
    return Layout(members, branches, colors, [color[leaf] for leaf in leaves])


def _a_row_under(node: int, children: Array) -> int:
    while node > len(children):
        node = children[node - len(children) - 1].min()
    return node


def cut_height(heights: Array, k: int) -> float | None:
    """Give a height that parts the merges made from those undone, if one does."""
    if k == 1:
        return None
    made, undone = heights[: 1 - k].max(initial=0), heights[1 - k :].min()
    return (made + undone) / 2 if made < undone else None


def _add_branches(ax: Axes, branches: list[Array], colors: list[str]) -> None:
    lines = require("matplotlib.collections").LineCollection
    ax.add_collection(lines(branches, colors=colors, linewidths=1.3, capstyle="round"))


def draw_rectangular(
    ax: Any,
    layout: Layout,
    texts: list[str],
    cut: float | None,
    scale: Scale,
    is_horizontal: bool,
) -> list[Any]:
    """Draw the leaves at the bottom or at the left, and give their labels."""
    heights, limits = (scale.low, 1.03 * scale.high), (-1, len(texts))
    if is_horizontal:
        _add_branches(ax, [one[:, ::-1] for one in layout.branches], layout.colors)
        ax.set(xlim=heights, ylim=limits[::-1])
        along, across, draw_cut, edge = ax.yaxis, ax.xaxis, ax.axvline, "left"
    else:
        _add_branches(ax, layout.branches, layout.colors)
        ax.set(xlim=limits, ylim=heights)
        along, across, draw_cut, edge = ax.xaxis, ax.yaxis, ax.axhline, "bottom"
    rotation = 0 if is_horizontal else 90
    along.set_ticks(range(len(texts)), texts, rotation=rotation, fontsize=7)
    along.set_tick_params(length=0)
    across.set_label_text(scale.name)
    if scale.ticks:
        across.set_ticks(list(scale.ticks), scale.ticks.values())
    ax.spines[["top", "right", edge]].set_visible(False)
    if cut is not None:
        draw_cut(cut, color=HIGHLIGHT, linestyle="--", linewidth=1)
    return along.get_ticklabels()


def outer_radius(texts: list[str]) -> float:
    """Give the inches from the root to the end of the longest name."""
    return RING + 0.1 + 0.06 * max(map(len, texts))


def draw_polar(
    ax: Any, layout: Layout, texts: list[str], cut: float | None, scale: Scale
) -> list[Any]:
    """Put the leaves on the unit circle with their names around it, and give those."""
    step = (2 * np.pi - OPENING) / len(texts)
    first = (OPENING + step) / 2

    def radius(height: Any) -> Any:
        return 1 - DEPTH * np.maximum(height - scale.low, 0) / (scale.high - scale.low)

    arcs = [
        np.linspace(start, end, 2 + int(40 * step * abs(end[0] - start[0]))).T
        for start, end in layout.branches
    ]
    curves = [np.c_[first + step * leaf, radius(height)] for leaf, height in arcs]
    _add_branches(ax, curves, layout.colors)
    # Names keep their share of the radius, so that they fit in a small panel too.
    inches = (ax.bbox.size / ax.figure.dpi).min() / 2
    size = 6.5 * min(1, 1.25 * inches / outer_radius(texts))
    labels = []
    for angle, text in zip(first + step * np.arange(len(texts)), texts, strict=True):
        is_flipped = np.cos(angle) < 0
        labels.append(
            ax.text(
                angle,
                1.02,
                text,
                rotation=np.degrees(angle) + 180 * is_flipped,
                rotation_mode="anchor",
                ha="right" if is_flipped else "left",
                va="center",
                fontsize=size,
                color=INK,
            )
        )
    if cut is not None:
        angles = np.linspace(OPENING / 2, 2 * np.pi - OPENING / 2, 200)
        radii = np.full(200, radius(cut))
        ax.plot(angles, radii, color=HIGHLIGHT, linestyle="--", linewidth=1)
    ticks = scale.ticks or _round_ticks(scale)
    _draw_ruler(ax, radius(np.array(list(ticks))), list(ticks.values()), scale.name)
    ax.set_ylim(0, outer_radius(texts) / RING)
    ax.set_anchor("W")  # or the layout would not count the room for the legend
    return labels


def _round_ticks(scale: Scale) -> dict[float, str]:
    locator = require("matplotlib.ticker").MaxNLocator(4, steps=[1, 2, 5, 10])
    ticks = locator.tick_values(scale.low, scale.high)
    return {height: f"{height:g}" for height in ticks if height <= scale.high}


def _draw_ruler(ax: Any, radii: Array, texts: list[str], name: str) -> None:
    """Put the scale into the opening of the circle, with a faint ring at each tick."""
    backing = {"fc": "w", "ec": "none", "pad": 1}
    ax.set_rgrids(radii, texts, angle=0, fontsize=7, color=INK, bbox=backing)
    ax.yaxis.grid(color=MUTED, alpha=0.2, linewidth=0.5)
    ax.set_axisbelow(True)
    ax.plot(
        [0] * (len(radii) + 1),
        [*radii, 1 - DEPTH],
        color=MUTED,
        linewidth=0.8,
        zorder=0,
    )
    ax.set_xticks([])
    ax.set_frame_on(False)
    style = {"fontsize": 7, "color": MUTED, "ha": "left", "va": "center"}
    ax.set_ylabel(textwrap.fill(name, 9), rotation=0, **style)
    ax.yaxis.set_label_coords(0, 1.06, transform=ax.transData)
