"""Place new rows among the chosen clusters."""

import numpy as np

from skclustval._selection.candidates import Candidate
from skclustval._selection.problem import keep_distances
from skclustval._statistics import Data, NearestRows, Partition, lazy
from skclustval._typing import Array, Table


class Assignment:
    """Labels and measures rows of the space that was clustered."""

    def __init__(self, candidate: Candidate) -> None:
        space, clusterer = candidate.space, candidate.fit.estimator
        self.transformers, self.clusterer = space.transformers, clusterer
        self.labels, self.metric = candidate.fit.labels, space.data.metric
        #: New rows bring distances to all training rows, of which these were clustered.
        self.columns = space.rows if self.metric.name == "precomputed" else None
        centres = getattr(clusterer, "cluster_centers_", None)
        centres = getattr(clusterer, "means_", centres)
        has_centres = centres is not None and len(centres) == candidate.n_clusters
        is_medoid = hasattr(clusterer, "medoid_indices_")
        self.centres = centres if has_centres and not is_medoid else None
        if self.centres is None or not hasattr(clusterer, "predict"):
            self.nearest = NearestRows(space.data)

    def predict(self, Z: Table) -> Array:
        return self.predict_narrowed(self._narrow(Z))

    def predict_narrowed(self, Z: Table) -> Array:
        """Label rows whose precomputed distances are to the clustered rows alone."""
        if hasattr(self.clusterer, "predict"):
            return np.asarray(self.clusterer.predict(Z))
        return self.labels[self.nearest.find(Z)[0]]

    def distances(self, Z: Table) -> Array:
        if self.centres is None:
            data = self.nearest.read(self._narrow(Z))
            return data.distances_to(self.nearest.known, self.medoids)
        centres = Data(np.asarray(self.centres, dtype=float))
        return Data(self.metric.read_new(Z)).distances_to(centres)

    def _narrow(self, Z: Table) -> Table:
        is_whole = self.columns is None or self.transformers
        return Z if is_whole else keep_distances(Z, self.columns)  # type: ignore[arg-type]

    @lazy
    def medoids(self) -> Array:
        """Each cluster's training row with the least distance to the rest."""
        if hasattr(self.clusterer, "medoid_indices_"):
            return np.asarray(self.clusterer.medoid_indices_, dtype=np.intp)
        p = Partition.from_labels(self.nearest.known, self.labels)
        order = np.lexsort((p.distance_sums.own, p.labels))
        medoids = order[np.searchsorted(p.labels[order], np.arange(p.k))]
        return medoids if p.rows is None else p.rows[medoids]
