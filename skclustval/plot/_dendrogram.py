"""The dendrogram, rectangular or polar."""

from __future__ import annotations

from typing import Any, Self

import numpy as np

from skclustval._input import check_integer, check_option, encode_labels, row_index
from skclustval._inspection import (
    Clustering,
    check_against_fit,
    check_together,
    encode_texts,
    fitted_index,
    names_rows,
    say_unfitted,
    take_apart,
)
from skclustval._selection import Fitted
from skclustval._typing import Array, Estimator, Table
from skclustval.plot._branches import (
    Scale,
    cut_height,
    draw_polar,
    draw_rectangular,
    lay_out,
    outer_radius,
)
from skclustval.plot._coloring import color_rows
from skclustval.plot._display import Display
from skclustval.plot._style import MAX_NAMED, literals, note, side_legend

#: By polar or not: up to how many rows all are leaves, and how many leaves otherwise.
MAX_WHOLE, TRUNCATED = {False: 80, True: 180}, {False: 40, True: 80}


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

    See Also
    --------
    skclustval.cluster.HierarchicalClustering : Builds a tree that can be cut at any k.
    ClusterTreeDisplay : Draws how clusters split as k grows.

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
        self.labels, self.sample_names, self.y = check_together(
            n_rows, labels=labels, sample_names=sample_names, y=y
        )

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Table = None,
        *,
        sample_names: Table = None,
        y: Table = None,
        ax: Any = None,
        **options: Any,
    ) -> Self:
        """Draw the tree of a fitted hierarchy.

        Parameters
        ----------
        estimator : HierarchicalClustering or AgglomerativeClustering
            Already fitted, perhaps in a Pipeline or a search. scikit-learn's keeps
            heights only with ``compute_distances=True``. Without them, the axis counts
            the clusters that are left.
        X : array-like of shape (n_samples, n_features), default=None
            The fitted table, for its pandas index. Choosers and HierarchicalClustering
            keep that themselves, unless an earlier step of a Pipeline drops it.
        sample_names : array-like of shape (n_samples,), default=None
            The names of the leaves. By default the fitted table's index, or else their
            groups or their positions.
        y : array-like of shape (n_samples,), default=None
            Known groups. A leaf of several rows names the most frequent one. Like
            `sample_names`, a Series in another order than the table is a ValueError.
        ax, **options
            As in :meth:`plot`.

        Returns
        -------
        DendrogramDisplay
            The display.
        """
        fitted = take_apart(estimator)
        _check_tree(fitted.clusterer)
        index, n_rows = fitted_index(fitted), len(np.asarray(fitted.labels))
        if X is not None:
            clustering = Clustering.from_estimator(estimator, X)
            if not clustering.is_stored:
                raise ValueError(
                    "A dendrogram shows the fitted rows, so X must be those, in the "
                    "same order."
                )
            index = row_index(clustering.X) if index is None else index
        sample_names, y = check_against_fit(
            n_rows,
            index,
            "Pass the fitted DataFrame as X",
            sample_names=sample_names,
            y=y,
        )
        if sample_names is None and names_rows(index):
            sample_names = index
        return cls._read(fitted, sample_names, y).plot(ax, **options)

    @classmethod
    def _read(cls, fitted: Fitted, sample_names: Array | None, y: Array | None) -> Self:
        tree, selection = fitted.clusterer, fitted.selection
        if hasattr(tree, "linkage_matrix_"):
            children, heights = tree.linkage_matrix_[:, :2], tree.linkage_matrix_[:, 2]
        else:
            children, heights = tree.children_, getattr(tree, "distances_", None)
        remark = ""
        if selection is not None and (rows := selection.fitted_rows) is not None:
            n_rows = len(selection.labels)
            if sample_names is None and y is None:  # the rows keep their numbers
                sample_names = np.arange(n_rows)
            sample_names = None if sample_names is None else sample_names[rows]
            y = None if y is None else y[rows]
            if unfitted := say_unfitted(selection):
                remark = f"{len(rows):,} of {n_rows:,} rows ({unfitted})"
        display = cls(
            children=children,
            heights=heights,
            labels=tree.labels_,
            sample_names=sample_names,
            y=y,
        )
        display._remark = remark
        return display

    def plot(
        self,
        ax: Any = None,
        *,
        polar: bool = False,
        max_leaves: int | str = "auto",
        orientation: str = "vertical",
        color_by: str = "cluster",
        colors: Any = None,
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
        orientation : {"vertical", "horizontal"}, default="vertical"
            "horizontal" lists the leaves from top to bottom, which suits long names.
        color_by : {"cluster", "known"}, default="cluster"
            With "known", a leaf or a branch whose rows are all of one group of `y` has
            that group's colour. The dashed cut still shows the clusters.
        colors : list, dict or str, default=None
            Colours in the order of the sorted labels, or by label, or the name of a
            matplotlib colour map.

        Returns
        -------
        self
            The display.
        """
        check_option(orientation, "orientation", ["vertical", "horizontal"])
        if ax is not None:
            if polar and ax.name != "polar":
                raise ValueError(
                    "polar=True needs polar axes. Make them with "
                    "plt.subplots(subplot_kw={'polar': True}), or leave ax out."
                )
            polar = ax.name == "polar"
        n_leaves = self._count_leaves(max_leaves, polar)
        codes, names = encode_labels(self.labels)
        coloring = color_rows(codes, names, self.y, color_by, colors)
        heights, is_horizontal = self._merge_heights(), orientation == "horizontal"
        layout = lay_out(
            self.children, heights, coloring.codes, n_leaves, coloring.palette
        )
        self.leaves_ = layout.leaves
        texts, cut = self._name_leaves(), cut_height(heights, len(names))
        n_colors = len(coloring.names)
        legend_columns = -(-min(n_colors, MAX_NAMED) // 16)
        if polar:
            side = 2 * outer_radius(texts) + 0.3
            width = side + (1.2 if coloring.is_known else 0.7) * legend_columns
            ax = self._open(ax, (width, side), polar=True)
            labels = draw_polar(ax, layout, texts, cut, self._scale(heights))
        else:
            tall = 6.4, float(np.clip(0.125 * n_leaves + 1, 3.2, 30))
            ax = self._open(ax, tall if is_horizontal else self._size(n_leaves))
            scale = self._scale(heights)
            labels = draw_rectangular(ax, layout, texts, cut, scale, is_horizontal)
        if coloring.is_known:
            for label, color in zip(labels, layout.leaf_colors, strict=True):
                label.set_color(color)
        if 1 < n_colors <= min(MAX_NAMED, n_leaves):
            handles, entries = zip(*coloring.entries(), strict=True)
            title = "Known group" if coloring.is_known else "Cluster"
            side_legend(ax, handles, entries, title=title, ncols=legend_columns)
        top = f"the top {n_leaves} branches, with their numbers of rows"
        notes = [self._remark, top * (n_leaves < len(codes))]
        note(ax, "\n".join(filter(None, notes)))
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

    def _scale(self, heights: Array) -> Scale:
        if self.heights is not None:
            return Scale("Merge height", 0, heights.max() or 1, {})
        n_rows, n_leaves = len(self.labels), len(self.leaves_)
        counts = np.outer(10 ** np.arange(7), [1, 2, 5]).ravel()
        ticks = {np.log(n_rows / k): str(k) for k in counts[counts <= n_leaves]}
        name = "Clusters left (no heights stored)"
        return Scale(name, np.log(n_rows / n_leaves), np.log(n_rows), ticks)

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


def _check_tree(clusterer: Estimator) -> None:
    if not has_tree(clusterer):
        raise TypeError(
            f"{type(clusterer).__name__} has stored no whole tree. Use "
            "HierarchicalClustering, or AgglomerativeClustering with "
            "compute_full_tree=True. A comparison takes it as "
            "clusterers={'Ward': HierarchicalClustering()}."
        )


def has_tree(clusterer: Estimator) -> bool:
    """Tell whether a fitted clusterer has stored all its merges."""
    merges = getattr(clusterer, "linkage_matrix_", getattr(clusterer, "children_", ()))
    return 0 < len(merges) == len(getattr(clusterer, "labels_", ())) - 1
