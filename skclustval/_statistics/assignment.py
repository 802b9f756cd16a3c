"""Find, for any rows, the nearest of the rows that were clustered."""

import numpy as np

from skclustval._parallel import thread_map
from skclustval._statistics.data import Data
from skclustval._statistics.embedding import Projection
from skclustval._typing import Array, Table

#: Rows are projected and assigned in chunks of about this many values.
CHUNK_VALUES = 1 << 18


class NearestRows:
    """A copy of the clustered rows, as the user may change X later.

    With `project`, distances are Euclidean between the rows' images.
    """

    def __init__(self, data: Data, project: Projection | None = None) -> None:
        self.project = project
        self.known = (
            Data(project(data.X)) if project else Data(data.X.copy(), data.metric)
        )

    def read(self, Z: Table) -> Data:
        """Check rows, and bring them into the space of the known ones."""
        X = self.known.metric.read_new(Z)
        return Data(self.project(X) if self.project else X, self.known.metric)

    def find(self, Z: Table) -> tuple[Array, Array]:
        """Give each row's nearest known row, and the distance to it."""
        X, metric = self.known.metric.read_new(Z), self.known.metric
        step = max(CHUNK_VALUES // max(X.size // X.shape[0], 1), 1)

        def search(start: int) -> tuple[Array, Array]:
            rows = X[start : start + step]
            data = Data(self.project(rows) if self.project else rows, metric)
            return data.nearest_with_distance(self.known)

        _ = self.known.points  # embed once, not on each thread
        parts = thread_map(search, range(0, X.shape[0], step))
        nearest, distances = map(np.concatenate, zip(*parts, strict=True))
        return nearest, distances
