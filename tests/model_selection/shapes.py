"""Small data sets whose clusters are known."""

import numpy as np
from scipy.spatial.distance import pdist

SQUARE = np.indices((5, 5)).reshape(2, -1).T / 4
THREE_SQUARES = np.vstack([SQUARE + corner for corner in ([0, 0], [10, 0], [0, 10])])
THREE_SQUARES_SILHOUETTE = 0.933191886193
NINE_SQUARES = np.vstack(
    [SQUARE + 10 * at for at in np.indices((3, 3)).reshape(2, -1).T]
)
LATTICE = np.indices((10, 10)).reshape(2, -1).T / 9

_i = np.arange(60)
#: Three groups that only show once the large last column is scaled down.
NEEDS_SCALING = np.c_[np.repeat(np.eye(3)[_i % 3], 2, axis=1), _i // 3 * 100.0]
NEEDS_SCALING_SILHOUETTE = 0.7292605427480617


def blobs(rng, k, size, n_features, apart=8):
    """Draw k round groups whose closest centres are so many deviations apart."""
    centres = rng.normal(size=(k, n_features))
    return rng.normal(np.repeat(centres * apart / pdist(centres).min(), size, axis=0))
