"""Write names beside a map's points, so that none covers another."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

import numpy as np

from skclustval._input import is_missing
from skclustval._typing import Array
from skclustval.plot._style import MUTED, literals, require

MAX_SAMPLE_NAMES, FONT_SIZE = 200, 6.5
#: In points: how near repeats must be to share a name, and the room around a name.
SHARED, PADDING = 2 * FONT_SIZE, 1.5
#: The gaps that are tried between a point and its name. All but the first get a line.
GAPS = np.array([2, 8, 15, 23, 32, 42, 54])
ANGLES = np.pi / 4 + np.arange(16) * np.pi / 8


def draw_names(ax: Any, points: Array, names: Array) -> str:
    """Name the points from the outside in, and say so if that leaves some out.

    Call it last: the room for names is measured in the figure as it is laid out.
    """
    ax.margins(0.12)
    ax.figure.figure.draw_without_rendering()
    per_point = ax.figure.dpi / 72
    places, frame = ax.transData.transform(points) / per_point, ax.bbox.extents
    to_data = ax.transData.inverted()
    taken = [_extents(text) / per_point for text in ax.texts if text.get_text()]
    rows = _name_once(places, names)
    tried, n_written = rows[:MAX_SAMPLE_NAMES], 0
    for row, name in zip(tried, literals(names[tried], 20), strict=True):
        style = {"fontsize": FONT_SIZE, "ha": "center", "va": "center"}
        draft = ax.text(0, 0, name, **style)
        half = draft.get_window_extent().size / per_point / 2 + PADDING
        draft.remove()
        if room := _find_room(places[row], half, frame / per_point, taken, places):
            centre, is_far = room
            line = {"arrowstyle": "-", "color": MUTED, "lw": 0.4, "shrinkA": 0}
            ax.annotate(
                name,
                points[row],
                to_data.transform(centre * per_point),
                arrowprops=line | {"shrinkB": 1.5} if is_far else None,
                bbox={"boxstyle": "square,pad=0.05", "fc": "none", "ec": "none"},
                in_layout=False,
                **style,
            )
            taken.append(np.r_[centre - half, centre + half])
            n_written += 1
    if n_written == len(rows):
        return ""
    return f"room for {n_written} of {len(rows):,} names"


def _extents(annotation: Any) -> Array:
    """Give the corners of a text, without its arrow."""
    box = require("matplotlib.text").Text.get_window_extent(annotation)
    return box.padded(0.3 * box.height).extents


def _name_once(places: Array, names: Array) -> list[int]:
    """List the rows to name, outermost first, without repeats that lie together."""
    remoteness = np.hypot(*(places - places.mean(axis=0)).T)
    rows, named = [], defaultdict[str, list[int]](list)
    for row in np.argsort(-remoteness, kind="stable").tolist():
        if is_missing(names[row]) or not (name := str(names[row])):
            continue
        if (np.hypot(*(places[named[name]] - places[row]).T) > SHARED).all():
            named[name].append(row)
            rows.append(row)
    return rows


def _find_room(
    place: Array, half: Array, frame: Array, taken: list[Array], points: Array
) -> tuple[Array, bool] | None:
    """Give the nearest free centre for a box, off the points if that is possible."""
    directions = np.c_[np.cos(ANGLES), np.sin(ANGLES)]
    # How far the box's centre is from its edge, in each direction.
    reach = 1 / (abs(directions) / half).max(axis=1)
    centres = (place + (GAPS[:, None] + reach)[..., None] * directions).reshape(-1, 2)
    low, high, boxes = centres - half, centres + half, np.reshape(taken, (-1, 4))
    is_free = ((low >= frame[:2]) & (high <= frame[2:])).all(axis=1)
    overlaps = (low[:, None] < boxes[:, 2:]) & (high[:, None] > boxes[:, :2])
    free = np.flatnonzero(is_free & ~overlaps.all(axis=2).any(axis=1))
    if not len(free):
        return None
    near = points[(abs(points - place) < GAPS[-1] + 2 * half).all(axis=1)]
    covers = (abs(centres[free, None] - near) < half + 1).all(axis=2).any(axis=1)
    best = free[covers.argmin()]
    return centres[best], bool(best >= len(ANGLES))
