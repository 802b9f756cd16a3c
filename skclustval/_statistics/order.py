"""An order of the rows and columns that follows from their values alone.

Random starts, samples and references pick rows and columns by position. If they count
positions in this order, shuffling the table changes nothing that they find.
"""

import numpy as np
from scipy import sparse

from skclustval._typing import Array, Matrix

#: Keys are rounded to this many digits, so that rounding errors decide no tie.
DIGITS = 9


def canonical_order(X: Matrix) -> tuple[Array, Array]:
    """Give the order of the rows and that of the columns.

    A shift or a change of unit leaves both as they are. Equal rows keep their order,
    and so do columns that are mirror images, such as those of a square lattice.
    """
    if sparse.issparse(X):
        low = np.ravel(X.min(axis=0).toarray())
        spans = np.ravel(X.max(axis=0).toarray()) - low
    else:
        X = np.nan_to_num(X - np.fmin.reduce(X).astype(float), copy=False)
        low, spans = np.zeros(X.shape[1]), X.max(axis=0)
    scale = np.divide(1.0, spans, out=np.zeros(len(spans)), where=spans > 0)

    def mix(weights: Array) -> Array:
        """Give each row's weighted mean of its cells, each scaled to [0, 1]."""
        weights = weights * scale / max(np.count_nonzero(spans), 1)
        return X @ weights - low @ weights

    # Flags often have equal means, but seldom also go equally with the other columns.
    emphasis = np.sqrt(1 + mix(np.ones(len(spans))))
    signatures = (emphasis @ X - low * emphasis.sum()) * scale / X.shape[0]
    columns = np.argsort(-signatures.round(DIGITS), kind="stable")
    weights = np.empty(len(columns))
    weights[columns] = np.random.default_rng(0).uniform(1, 2, len(columns))
    return np.argsort(mix(weights).round(DIGITS), kind="stable"), columns
