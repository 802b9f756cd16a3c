"""The dendrogram, rectangular or polar."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from skclustval._input import check_integer, check_per_row, encode_labels
from skclustval._inspection import encode_texts, take_apart
from skclustval._selection import Fitted
from skclustval._typing import Array, Estimator, Table
from skclustval.cluster import cut_tree
from skclustval.plot._display import Display
from skclustval.plot._style import (
    HIGHLIGHT,
    INK,
    MAX_NAMED,
    color_of,
    literals,
    note,
    require,
    side_legend,
    swatch,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: By polar or not: up to how many rows all are leaves, and how many leaves otherwise.
MAX_WHOLE, TRUNCATED = {False: 80, True: 180}, {False: 40, True: 80}
#: The radius in inches of a polar tree, on which that many names do not touch.
RING = 2.8


class _Layout(NamedTuple):
    #: The rows under each leaf, from left to right.
    leaves: list[Array]
    #: From each node straight up to its parent's height, then across to the parent.
    branches: list[Array]
    colors: list[str]


class DendrogramDisplay(Display):
    """A hierarchy's tree, coloured by its cut.

    Parameters
    ----------
    children : ndarray of shape (n_samples - 1, 2)
        The nodes that each merge joins: the first two columns of a linkage matrix.
    heights : ndarray of shape (n_samples - 1,) or None
        The height of each merge. With None the axis counts the clusters left.
    labels : array-like of shape (n_samples,)
        Each row's cluster.
    sample_names : array-like of shape (n_samples,), default=None
        The names of the leaves.
    y : array-like of shape (n_samples,), default=None
        Known groups, written on the leaves.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The axes.
    leaves_ : list of ndarray
        The rows under each leaf, in the order drawn.

    Examples
    --------
    >>> from sklearn.cluster import AgglomerativeClustering
    >>> from skclustval.plot import DendrogramDisplay
    >>> tree = AgglomerativeClustering(compute_distances=True).fit([[0], [9], [1]])
    >>> display = DendrogramDisplay.from_estimator(tree, sample_names=["a", "b", "c"])
    >>> [label.get_text() for label in display.ax_.get_xticklabels()]
    ['b', 'a', 'c']
    """

    def __init__(
        self,
        *,
        children: Array,
        heights: Array | None,
        labels: Table,
        sample_names: Table = None,
        y: Table = None,
    ) -> None:
        n_rows = len(children) + 1
        self.children, self.heights = np.asarray(children, np.intp), heights
        self.labels = check_per_row(labels, None, n_rows, "labels")
        self.sample_names, self.y = (
            None if values is None else check_per_row(values, None, n_rows, name)
            for name, values in [("sample_names", sample_names), ("y", y)]
        )

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        *,
        sample_names: Table = None,
        y: Table = None,
        polar: bool = False,
        max_leaves: int | str = "auto",
        ax: Any = None,
    ) -> Self:
        """Draw the tree of a fitted hierarchy.

        Parameters
        ----------
        estimator : HierarchicalClustering or AgglomerativeClustering
            Already fitted, perhaps in a Pipeline or a search. scikit-learn's keeps
            heights only with ``compute_distances=True``. Without them, the axis counts
            the clusters that are left.
        sample_names : array-like of shape (n_samples,), default=None
            The names of the leaves. By default their positions, or their groups.
        y : array-like of shape (n_samples,), default=None
            Known groups. A leaf of several rows names the most frequent one.
        polar, max_leaves, ax
            As in :meth:`plot`.

        Returns
        -------
        DendrogramDisplay
            The display.
        """
        display = cls._read(take_apart(estimator), sample_names, y)
        return display.plot(ax, polar=polar, max_leaves=max_leaves)

    @classmethod
    def _read(cls, fitted: Fitted, sample_names: Table, y: Table) -> Self:
        tree, selection = fitted.clusterer, fitted.selection
        if not has_tree(tree):
            raise TypeError(
                f"{type(tree).__name__} has stored no whole tree. Use "
                "HierarchicalClustering, or AgglomerativeClustering with "
                "compute_full_tree=True."
            )
        if hasattr(tree, "linkage_matrix_"):
            children, heights = tree.linkage_matrix_[:, :2], tree.linkage_matrix_[:, 2]
        else:
            children, heights = tree.children_, getattr(tree, "distances_", None)
        if selection is not None and (rows := selection.fitted_rows) is not None:
            # Strays were left out of the tree, so the other rows keep their numbers.
            n_rows = len(selection.labels)
            names = np.arange(n_rows) if sample_names is None else sample_names
            sample_names = check_per_row(names, None, n_rows, "sample_names")[rows]
            y = None if y is None else check_per_row(y, None, n_rows, "y")[rows]
        return cls(
            children=children,
            heights=heights,
            labels=tree.labels_,
            sample_names=sample_names,
            y=y,
        )

    def plot(
        self, ax: Any = None, *, polar: bool = False, max_leaves: int | str = "auto"
    ) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None opens a figure.
        polar : bool, default=False
            Put the root in the middle of a circle. Polar axes always do.
        max_leaves : int or "auto", default="auto"
            Draw only the top of a larger tree, with the number of rows on each leaf.
            "auto" draws up to 80 rows whole, and else 40 leaves (polar: 180 and 80).

        Returns
        -------
        self
            The display.
        """
        if ax is not None:
            if polar and ax.name != "polar":
                raise ValueError(
                    "polar=True needs polar axes. Make them with "
                    "plt.subplots(subplot_kw={'polar': True}), or leave ax out."
                )
            polar = ax.name == "polar"
        n_leaves = self._count_leaves(max_leaves, polar)
        codes, names = encode_labels(self.labels)
        heights = self._merge_heights()
        layout = _lay_out(self.children, heights, codes, n_leaves)
        self.leaves_ = layout.leaves
        texts = self._name_leaves()
        side = 2 * _outer_radius(texts) + 0.3
        size = (
            (side + 0.7 * -(-min(len(names), MAX_NAMED) // 16), side)
            if polar
            else self._size(n_leaves)
        )
        ax = self._open(ax, size, polar=polar)
        draw = _draw_polar if polar else _draw_rectangular
        draw(ax, layout, texts, _cut_height(heights, len(names)))
        if not polar:
            self._label_heights(ax)
        if 1 < len(names) <= min(MAX_NAMED, n_leaves):
            handles = [swatch(color_of(code)) for code in range(len(names))]
            labels = literals(names)
            side_legend(
                ax, handles, labels, title="Cluster", ncols=-(-len(names) // 16)
            )
        if n_leaves < len(codes):
            note(ax, f"the top {n_leaves} branches, with their numbers of rows")
        return self

    def _count_leaves(self, max_leaves: int | str, polar: bool) -> int:
        n_rows = len(self.labels)
        if max_leaves == "auto":
            return n_rows if n_rows <= MAX_WHOLE[polar] else TRUNCATED[polar]
        return min(check_integer(max_leaves, "max_leaves", 2), n_rows)

    def _size(self, n_leaves: int | None = None) -> tuple[float, float]:
        n_leaves = n_leaves or self._count_leaves("auto", polar=False)
        has_names = self.sample_names is not None or self.y is not None
        return float(np.clip(0.125 * n_leaves + 2, 6.4, 30)), 5.2 if has_names else 4.2

    def _merge_heights(self) -> Array:
        if self.heights is not None:
            return np.asarray(self.heights, float)
        n_rows = len(self.labels)
        return np.log(n_rows / np.arange(n_rows - 1, 0, -1))

    def _label_heights(self, ax: Axes) -> None:
        if self.heights is not None:
            ax.set_ylabel("Merge height")
            return
        n_rows, n_leaves = len(self.labels), len(self.leaves_)
        counts = np.outer(10 ** np.arange(7), [1, 2, 5]).ravel()
        counts = counts[counts <= n_leaves]
        ax.set_yticks(np.log(n_rows / counts), map(str, counts))
        ax.set_ylim(np.log(n_rows / n_leaves), np.log(n_rows * 1.1))
        ax.set_ylabel("Clusters left (no heights stored)")

    def _name_leaves(self) -> list[str]:
        if self.y is not None:
            groups, group_names = encode_texts(self.y)
            group_names = literals(group_names, 16)
        named = {}
        if self.sample_names is not None:
            alone = [rows[0] for rows in self.leaves_ if len(rows) == 1]
            shown = literals([self.sample_names[row] for row in alone], 24)
            named = dict(zip(alone, shown, strict=True))
        texts = []
        for rows in self.leaves_:
            parts = [named[rows[0]]] if rows[0] in named else []
            if self.y is not None:
                counts = np.bincount(groups[rows])
                share = f"{int(100 * counts.max() / len(rows))}% "
                name = group_names[counts.argmax()]
                parts.append(name if counts.max() == len(rows) else share + name)
            text = " · ".join(parts)
            texts.append(
                f"{text} ({len(rows):,})".lstrip()
                if len(rows) > 1
                else text or str(rows[0])
            )
        return texts


def has_tree(clusterer: Estimator) -> bool:
    """Tell whether a fitted clusterer has stored all its merges."""
    merges = getattr(clusterer, "linkage_matrix_", getattr(clusterer, "children_", ()))
    return 0 < len(merges) == len(getattr(clusterer, "labels_", ())) - 1


def _lay_out(children: Array, heights: Array, codes: Array, n_leaves: int) -> _Layout:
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
        leaf: INK if np.ptp(codes[rows]) else color_of(codes[rows[0]])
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
    return _Layout(members, branches, colors)


def _a_row_under(node: int, children: Array) -> int:
    while node > len(children):
        node = children[node - len(children) - 1].min()
    return node


def _cut_height(heights: Array, k: int) -> float | None:
    """Give a height that parts the merges made from those undone, if one does."""
    if k == 1:
        return None
    made, undone = heights[: 1 - k].max(initial=0), heights[1 - k :].min()
    return (made + undone) / 2 if made < undone else None


def _add_branches(ax: Axes, branches: list[Array], colors: list[str]) -> None:
    lines = require("matplotlib.collections").LineCollection
    ax.add_collection(lines(branches, colors=colors, linewidths=1.3, capstyle="round"))


def _draw_rectangular(
    ax: Axes, layout: _Layout, texts: list[str], cut: float | None
) -> None:
    _add_branches(ax, layout.branches, layout.colors)
    ax.set_xticks(range(len(texts)), texts, rotation=90, fontsize=7)
    ax.tick_params(axis="x", length=0)
    top = np.max(layout.branches, axis=(0, 1))[1] or 1
    ax.set(xlim=(-1, len(texts)), ylim=(0, 1.03 * top))
    ax.spines[["top", "right", "bottom"]].set_visible(False)
    if cut is not None:
        ax.axhline(cut, color=HIGHLIGHT, linestyle="--", linewidth=1)


def _outer_radius(texts: list[str]) -> float:
    """Give the inches from the root to the end of the longest name."""
    return RING + 0.1 + 0.06 * max(map(len, texts))


def _draw_polar(ax: Any, layout: _Layout, texts: list[str], cut: float | None) -> None:
    """Put the leaves on the unit circle, and leave room around it for their names."""
    step = 2 * np.pi / (len(texts) + 1)
    top = np.max(layout.branches, axis=(0, 1))[1] or 1
    arcs = [
        np.linspace(start, end, 2 + int(40 * step * abs(end[0] - start[0])))
        for start, end in layout.branches
    ]
    _add_branches(
        ax, [arc * (step, -0.92 / top) + (0, 1) for arc in arcs], layout.colors
    )
    for leaf, text in enumerate(texts):
        is_flipped = np.cos(leaf * step) < 0
        ax.text(
            leaf * step,
            1.02,
            text,
            rotation=np.degrees(leaf * step) + 180 * is_flipped,
            rotation_mode="anchor",
            ha="right" if is_flipped else "left",
            va="center",
            fontsize=6.5,
            color=INK,
        )
    if cut is not None:
        angles, radii = (
            np.linspace(0, 2 * np.pi, 200),
            np.full(200, 1 - 0.92 * cut / top),
        )
        ax.plot(angles, radii, color=HIGHLIGHT, linestyle="--", linewidth=1)
    ax.set_ylim(0, _outer_radius(texts) / RING)
    ax.set_axis_off()
    ax.set_anchor("W")  # or the layout would not count the room for the legend
