"""What is drawn over a map's points: badges, arrows and ellipses."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.stats import chi2

from skclustval._typing import Array
from skclustval.plot._style import INK, MUTED, SMALL, literals, require

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_ellipse(ax: Axes, points: Array, level: float, color: str) -> None:
    """Enclose this share of a Gaussian with the points' mean and covariance."""
    if len(points) < 3:
        return
    variances, directions = np.linalg.eigh(np.cov(points.T))
    minor, major = 2 * np.sqrt(np.maximum(variances, 0) * chi2.ppf(level, 2))
    ellipse = require("matplotlib.patches").Ellipse(
        points.mean(axis=0),
        major,
        minor,
        angle=np.degrees(np.arctan2(directions[1, 1], directions[0, 1])),
        facecolor=(color, 0.08),
        edgecolor=color,
        zorder=0.5,
    )
    ax.add_patch(ellipse)
    ax.autoscale_view()


def draw_loadings(
    ax: Axes, points: Array, loadings: Array, names: list[str] | None, count: int
) -> None:
    """Draw the strongest features as arrows from the origin."""
    lengths = np.hypot(*loadings.T)
    strongest = np.argsort(-lengths, kind="stable")[:count]
    reach, rise = np.abs(points).max(axis=0)
    arrows = loadings[strongest]
    overshoot = np.abs(arrows) / [reach or 1, rise or 1]
    tips = 0.75 * arrows / (overshoot.max() or 1)
    heights = _keep_apart(tips, 0.09 * (rise or 1))
    names = names or [f"x{at}" for at in range(len(lengths))]
    shown = literals([names[feature] for feature in strongest], 20)
    for name, tip, height in zip(shown, tips, heights, strict=True):
        arrow = {"arrowstyle": "-|>", "color": INK, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tip, (0, 0), arrowprops=arrow)
        side = 1 if tip[0] >= 0 else -1
        ax.annotate(
            name,
            tip,
            (tip[0] + 0.05 * side * reach, height),
            ha="left" if side > 0 else "right",
            va="center",
            fontsize=SMALL,
            bbox={
                "boxstyle": "round,pad=0.1",
                "fc": "w",
                "ec": "none",
                "alpha": 0.8,
            },
            arrowprops={"arrowstyle": "-", "color": MUTED, "linewidth": 0.5},
            zorder=4,
        )
        ax.update_datalim([tip, (tip[0] + 0.55 * side * reach, height)])
    ax.autoscale_view()


def spread_out(groups: list[Array], extent: Array) -> list[Array]:
    """Move each badge along a spiral, off other badges and clusters it would hide."""
    badge = np.where(extent, extent, 1) * (0.05, 0.06)
    turns = np.arange(400) * 0.7
    spiral = np.c_[np.cos(turns), np.sin(turns)] * np.sqrt(turns / 5)[:, None] * badge
    # What to keep clear of: a place, and a distance from it in badges' widths.
    taken = []
    for points in groups:
        middle = np.median(points, axis=0)
        radius = np.median(np.linalg.norm((points - middle) / badge, axis=1))
        if radius < 0.6:
            taken.append((*middle, 0.8 + 1.5 * radius))
    places = []
    for points in groups:
        tried, others = points.mean(axis=0) + spiral, np.reshape(taken, (-1, 3))
        gaps = np.linalg.norm((tried[:, None] - others[:, :2]) / badge, axis=2)
        places.append(tried[(gaps >= others[:, 2]).all(axis=1).argmax()])
        taken.append((*places[-1], 1))
    return places


def _keep_apart(tips: Array, gap: float) -> Array:
    """Give heights for the labels, so that those on one side do not overlap."""
    heights = tips[:, 1].copy()
    for side in (tips[:, 0] >= 0, tips[:, 0] < 0):
        rows = np.flatnonzero(side)[np.argsort(heights[side])]
        steps = gap * np.arange(len(rows))
        heights[rows] = np.maximum.accumulate(heights[rows] - steps) + steps
    return heights
