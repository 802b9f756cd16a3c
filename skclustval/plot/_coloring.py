"""Colour rows by their cluster, or by the group that they are known to be in."""

from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from skclustval._input import (
    NOISE,
    check_option,
    count_rows,
    encode_labels,
    missing_mask,
)
from skclustval._inspection import (
    check_against_fit,
    check_together,
    encode_texts,
    fitted_index,
    take_apart,
)
from skclustval._statistics import count_shared
from skclustval._typing import Array, Table
from skclustval.plot._style import INK, PALETTE, Palette, literals, read_colors, swatch

#: A cluster stands for a group if each holds this share of the other's rows.
SAME = 2 / 3


class Coloring(NamedTuple):
    """Each row's position in `names`, or -1 for grey, and the colours of those."""

    codes: Array
    names: Any
    palette: Palette
    is_known: bool

    def entries(self) -> list[tuple[Any, str]]:
        """Give the legend's entries."""
        named = list(enumerate(literals(self.names)))
        if self.is_known and (self.codes == NOISE).any():
            named.append((NOISE, "unknown"))
        return [(swatch(self.palette(code)), name) for code, name in named]


def color_rows(
    codes: Array, names: Array, y: Array | None, color_by: str, colors: Any
) -> Coloring:
    """Read the options `color_by` and `colors` of a display."""
    check_option(color_by, "color_by", ["cluster", "known"])
    if color_by == "cluster":
        return Coloring(codes, names, read_colors(colors, names), is_known=False)
    if y is None:
        raise ValueError("color_by='known' needs the known groups. Pass them as y.")
    groups, is_given = np.full(len(y), NOISE), ~missing_mask(y)
    groups[is_given], known = encode_texts(y[is_given], len(PALETTE))
    return Coloring(groups, known, read_colors(colors, known), is_known=True)


def match_colors(clustering: Any, y: Table, *, colors: Any = None) -> dict[Any, str]:
    """Give each cluster the colour that its known group has with ``color_by="known"``.

    Pass the result as `colors` to the displays that colour clusters, and a colour means
    the same in all figures. A cluster stands for a group if each holds at least two
    thirds of the other's rows. Any other cluster gets a colour that no group has.

    Parameters
    ----------
    clustering : fitted estimator, or array-like of shape (n_samples,)
        A clusterer, or each row's label.
    y : array-like of shape (n_samples,)
        The known groups of the same rows. None or NaN is an unknown one.
    colors : list, dict or str, default=None
        The groups' colours, as you pass them to the map or the dendrogram.

    Returns
    -------
    dict
        Each cluster's colour, by its label.

    See Also
    --------
    skclustval.match_clusters : Renames clusters after earlier ones.

    Examples
    --------
    >>> from skclustval.plot import match_colors
    >>> drinks = ["tea", "tea", "gin", "gin"]
    >>> match_colors([0, 0, 1, 1], drinks, colors={"tea": "green", "gin": "blue"})
    {0: '#008000', 1: '#0000ff'}
    """
    if hasattr(clustering, "fit"):
        fitted = take_apart(clustering)
        if fitted.labels is None:
            raise TypeError(
                f"{type(fitted.clusterer).__name__} keeps no labels_. Pass the labels "
                "that its predict gives."
            )
        labels, index = np.asarray(fitted.labels), fitted_index(fitted)
        mend = "Pass its labels as a Series with that index"
        (y,) = check_against_fit(len(labels), index, mend, y=y)
    else:
        labels, y = check_together(count_rows(clustering), labels=clustering, y=y)
    codes, names = encode_labels(labels)
    known = color_rows(codes, names, y, "known", colors)
    shape = len(names) + 1, len(known.names) + 1
    shared = count_shared(codes, known.codes, shape).toarray()[:, :-1]
    sizes = np.maximum(shared.sum(axis=1, keepdims=True), shared.sum(axis=0))
    is_same = (shared >= SAME * sizes)[:-1]
    used = list(map(known.palette, range(len(known.names))))
    spare = cycle([color for color in PALETTE if color not in used] or [INK])
    return {
        label: used[matches.argmax()] if matches.any() else next(spare)
        for label, matches in zip(names.tolist(), is_same, strict=True)
    }
