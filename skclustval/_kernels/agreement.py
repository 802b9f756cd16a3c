"""Count the pairs of rows that two labellings both put together."""

import numpy as np

from skclustval._kernels.compile import kernel
from skclustval._typing import Array


@kernel
def shared_pairs(labels: Array, others: Array, out: Array) -> None:
    """Fill out[j] for others[j]. A row pairs with those before it in its cell."""
    k = 0
    for label in labels:
        k = max(k, label + 1)
    for j in range(len(others)):
        other, width, pairs = others[j], 0, 0
        for label in other:
            width = max(width, label + 1)
        cells = np.zeros((k, width), np.int32)
        for i in range(len(labels)):
            pairs += cells[labels[i], other[i]]
            cells[labels[i], other[i]] += 1
        out[j] = pairs
