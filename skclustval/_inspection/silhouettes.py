"""Each row's silhouette, on a sample where all rows would take long."""

import numpy as np

from skclustval._input import NOISE
from skclustval._inspection.clustering import Clustering, sample_rows
from skclustval._statistics import Partition, distance_sums
from skclustval.metrics import silhouette_widths

MAX_EXACT_ROWS = 20_000
SAMPLE_ROWS = 4000


class Silhouettes:
    """The measured rows, each against all rows that are not noise.

    Attributes
    ----------
    rows, codes, neighbors : ndarray
        Their positions in X, their clusters, and the next nearest clusters.
    widths : ndarray
        Their silhouettes, which are NaN unless `is_defined`.
    remoteness : ndarray
        Their summed distances to the own cluster: least for its medoid.
    """

    def __init__(self, clustering: Clustering) -> None:
        p = Partition.from_labels(clustering.data, clustering.codes)
        clustered = np.flatnonzero(clustering.codes != NOISE)
        self.is_sampled = len(clustered) > MAX_EXACT_ROWS
        self.is_defined = 1 < p.k < p.n
        if self.is_sampled:
            measured = sample_rows(p.labels, SAMPLE_ROWS)
            sums = distance_sums(p.data, [p.labels], measured)[0]
        else:
            measured, sums = np.arange(len(clustered)), p.distance_sums
        self.rows, self.codes = clustered[measured], p.labels[measured]
        self.remoteness, self.neighbors = sums.own, sums.neighbor.astype(np.intp)
        self.widths = silhouette_widths(p, measured, sums)
        if not self.is_defined:
            self.widths[:] = np.nan
        self.cluster_means = np.bincount(self.codes, self.widths) / np.bincount(
            self.codes
        )
        self.mean = float(np.average(self.cluster_means, weights=p.sizes))
