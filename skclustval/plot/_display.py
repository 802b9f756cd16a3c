"""The base of the displays: where they draw, and what they read."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from skclustval._inspection import Clustering, take_apart
from skclustval._selection import Selection
from skclustval._typing import Estimator
from skclustval.plot._style import require

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Display:
    """Stores what it draws. After ``plot`` it has `figure_`, `ax_` and `axes_`."""

    #: What to say above the axes, if the rows are not the fitted ones.
    _remark = ""

    def _of(self, clustering: Clustering) -> Self:
        self._remark = clustering.remark
        return self

    def _size(self) -> tuple[float, float]:
        """Give the size in inches at which the plot is legible."""
        return 6.4, 4.4

    def _open(
        self, ax: Any, size: tuple[float, float] | None = None, **subplot: Any
    ) -> Axes:
        """Draw in the given axes, or else in a new figure."""
        if ax is None:
            figure = require("matplotlib.pyplot").figure(
                figsize=size or self._size(), layout="constrained"
            )
            ax = figure.add_subplot(**subplot)
        self.ax_, self.axes_, self.figure_ = ax, [ax], ax.figure
        return ax

    def _open_panels(
        self, ax: Any, count: int, columns: int, size: tuple[float, float] | None = None
    ) -> list[Axes]:
        """Take one axes for each panel, or divide the room of a single one."""
        given = [None] if ax is None else list(np.ravel(ax))
        first = self._open(given[0], size)
        if len(given) >= count:
            self.axes_ = [first, *given[1:count]]
        elif len(given) == 1 and (room := first.get_subplotspec()) is not None:
            columns = min(columns, count)
            grid = room.subgridspec(-(-count // columns), columns)
            first.set_subplotspec(grid[0])
            self.axes_ += [self.figure_.add_subplot(grid[i]) for i in range(1, count)]
        else:
            raise ValueError(
                f"This plot has {count} panels, but ax has {len(given)} axes. Pass "
                f"{count} axes, or a single subplot to divide."
            )
        return self.axes_


def find_selection(
    estimator: Estimator, needed: str, suits: Callable[[Selection], Any] = bool
) -> Selection:
    """Give the record of a chooser, perhaps in a Pipeline, if it suits a display."""
    fitted = take_apart(estimator)
    if fitted.selection is None or not suits(fitted.selection):
        raise TypeError(
            f"This display needs a fitted {needed}, or a Pipeline that ends in one, "
            f"not {type(estimator).__name__}."
        )
    return fitted.selection
