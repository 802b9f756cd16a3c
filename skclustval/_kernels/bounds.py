"""Skip the rows whose nearest centre cannot have changed.

A row keeps its centre until the centres have drifted by the margin between its two
nearest ones (after Hamerly 2010). `drift` adds up, over the iterations, the two largest
shifts of each. ``due[row]`` is the drift at which the row must be measured again.
"""

import numpy as np

from skclustval._kernels import simd
from skclustval._kernels.compile import kernel, subroutine
from skclustval._kernels.points import Dense, Run, pack, two_nearest
from skclustval._typing import Array

#: What it costs to read a row in order and to fetch it, in centres measured against.
READ_COST, FETCH_COST = 4, 50
#: Margins are cut by this share, which is more than their rounding errors.
SAFETY = 1e-4


@subroutine
def _due(best: float, second: float, drift: float) -> float:
    return (drift + np.sqrt(second)) * (1 - SAFETY) - np.sqrt(best)


@kernel
def reassign(
    points: Dense,
    aimed: Array,
    start: int,
    stop: int,
    run: Run,
    due: Array,
    drift: float,
) -> None:
    """Do as `points.assign`, but leave the distances of skipped rows as they were."""
    panels, k = points.values, len(aimed)
    width, n_due = panels.shape[2], 0
    for row in range(np.uintp(start), np.uintp(stop)):
        n_due += due[row] <= drift
    if n_due * (k + FETCH_COST) > (stop - start) * (k + READ_COST):
        for p in range(start // width, (stop + width - 1) // width):
            label, best, second = two_nearest(panels, p, aimed)
            simd.store(run.nearest, p * width, label)
            simd.store(run.distances, p * width, best)
            simd.store(due, p * width, second)
        for row in range(np.uintp(start), np.uintp(stop)):
            due[row] = _due(run.distances[row], due[row], drift)
    elif n_due:
        rows, n_due = np.empty(n_due + 1, np.intp), 0
        for row in range(np.uintp(start), np.uintp(stop)):
            rows[n_due] = row
            n_due += due[row] <= drift
        _reassign_rows(points, aimed, rows[:n_due], run, due, drift)


@subroutine
def _reassign_rows(
    points: Dense, aimed: Array, rows: Array, run: Run, due: Array, drift: float
) -> None:
    _, n_features, width = points.values.shape
    panel = np.empty((1, n_features, width), due.dtype)
    found = np.empty((3, width), due.dtype)
    for first in range(0, len(rows), width):
        batch = rows[first : first + width]
        pack(points, batch, panel)
        label, best, second = two_nearest(panel, 0, aimed)
        simd.store(found, 0, label)
        simd.store(found, width, best)
        simd.store(found, 2 * width, second)
        for lane in range(len(batch)):
            row = batch[lane]
            run.nearest[row], run.distances[row] = found[0, lane], found[1, lane]
            due[row] = _due(found[1, lane], found[2, lane], drift)
