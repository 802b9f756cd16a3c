"""Colour rows by their cluster, or by the group that they are known to be in."""

from typing import Any, NamedTuple

import numpy as np

from skclustval._input import NOISE, check_option, missing_mask
from skclustval._inspection import encode_texts
from skclustval._typing import Array
from skclustval.plot._style import PALETTE, Palette, literals, read_colors, swatch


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
