"""The same nearest neighbours by a k-d tree, for many rows with few features.

The tree only proposes. Its rows are measured as a tile would measure them, so ties and
rounding come out as in a full search.
"""

import numpy as np
from scipy.spatial import KDTree

from skclustval import _kernels
from skclustval._parallel import thread_map
from skclustval._statistics.distances import Points, gather_panels
from skclustval._typing import Array

#: The tree beats measuring every pair in float32 from about this many rows, and from
#: twice as many for each feature.
FEWEST_ROWS = 3000
#: Beyond the neighbours, so many more are listed in case they tie with the last.
SPARE = 12
#: Distances that differ by less than this share may tie.
ROUNDING = 1e-9
N_ROWS = 1024


def suits_a_tree(n_rows: int, n_columns: int, width: int, count: int) -> bool:
    """Tell whether the tree rules out enough, and for enough rows to pay for it."""
    return n_rows >= N_ROWS and n_columns >> width >= FEWEST_ROWS * (1 + count / 50)


class TreeScreen:
    """Does what `Screen` does."""

    def __init__(self, points: Points, columns: Array, take_root: bool) -> None:
        self.right, self.take_root = (*points, columns), take_root
        self.tree = KDTree(gather_panels(points, columns, 1)[:, :, 0])

    def search(
        self, points: Points, rows: Array, skipped: Array, nearest: tuple[Array, Array]
    ) -> Array:
        """Fill in the `nearest` distances and columns. Tell which rows were decided."""
        count = nearest[0].shape[1] + (skipped[0] >= 0)

        def search(start: int) -> Array:
            side = slice(start, start + N_ROWS)
            exact = gather_panels(points, rows[side], 1)
            reaches, listed = self.tree.query(exact[:, :, 0], count + SPARE)
            is_decided = reaches[:, -1] > reaches[:, count - 1] * (1 + ROUNDING)
            is_decided &= np.isfinite(reaches[:, -1])
            lengths = np.where(is_decided, count + SPARE, 0)
            lists = np.sort(listed).astype(np.uint32), lengths, skipped[side]
            part = nearest[0][side], nearest[1][side]
            _kernels.screening.update_neighbors(
                exact, self.right, lists, self.take_root, part
            )
            return is_decided

        return np.concatenate(thread_map(search, range(0, len(rows), N_ROWS)))
