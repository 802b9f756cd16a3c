"""Each row's silhouette, on a sample where all rows would take long."""

import numpy as np

from skclustval._input import NOISE
from skclustval._inspection.clustering import Clustering
from skclustval._selection import sample_rows
from skclustval._statistics import Partition, distance_sums
from skclustval.metrics import silhouette_widths

MAX_EXACT_ROWS = 20_000
SAMPLE_ROWS = 4000
N_NEIGHBORS = 14
#: From here on, Gaussians 6 standard deviations apart have a silhouette of about 0.55
#: or less, though they hardly overlap.
MANY_DIMENSIONS = 5
#: In so many columns, clusters that are thin nearby still bend through many directions.
MANY_COLUMNS = 20


class Silhouettes:
    """The measured rows, each against all rows that are neither noise nor faulty.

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
        p = Partition.from_labels(clustering.data, clustering.sound_codes)
        clustered = np.flatnonzero(clustering.sound_codes != NOISE)
        self.is_sampled = len(clustered) > MAX_EXACT_ROWS
        self.is_defined, self.sizes = 1 < p.k < p.n, p.sizes.astype(np.intp)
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


class Neighborhood:
    """What the nearest neighbours of a sample of rows say about two clusters or more.

    Attributes
    ----------
    purity : float
        The share of those neighbours that are in the row's own cluster.
    kappa : float
        The same on a scale on which chance is 0.
    has_many_dimensions : bool
        Whether distances are so alike that no clusters could have high silhouettes.
    """

    def __init__(self, clustering: Clustering) -> None:
        rows = np.flatnonzero(clustering.sound_codes != NOISE)
        rows = rows[sample_rows(clustering.codes[rows], SAMPLE_ROWS)]
        codes, count = clustering.codes[rows], min(N_NEIGHBORS, len(rows) - 1)
        distances, neighbors = clustering.data.take(rows).neighbors(count)
        sizes = np.bincount(codes)
        # A small cluster cannot fill all places.
        is_counted = np.arange(count) < np.maximum(sizes[codes, None] - 1, 1)
        self.purity = float((codes[neighbors] == codes[:, None])[is_counted].mean())
        chance = np.sum((sizes / len(rows)) ** 2)
        self.kappa = float((self.purity - chance) / (1 - chance))
        # In d dimensions, twice the neighbours lie within 2 ** (1 / d) the distance.
        near, far = distances[:, count // 2 - 1], distances[:, -1]
        is_crowded = far < near * 2 ** (1 / MANY_DIMENSIONS)
        data = clustering.data
        is_wide = data.has_features and data.n_features >= MANY_COLUMNS
        self.has_many_dimensions = is_wide or bool(
            count == N_NEIGHBORS and is_crowded.mean() > 0.5
        )
