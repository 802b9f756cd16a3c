"""How far labellings agree: the rows they share, and the adjusted Rand index."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from skclustval import _kernels
from skclustval._parallel import thread_map
from skclustval._typing import Array

#: Of a larger contingency table, only the cells that have rows are counted.
MAX_CELLS = 1 << 20


def count_shared(a: Array, b: Array, shape: tuple[int, int]) -> sparse.csr_array:
    """Count the rows with each pair of codes. Noise, being -1, comes last."""
    return sparse.csr_array((np.ones(len(a), int), (a % shape[0], b % shape[1])), shape)


def adjusted_rand_matrix(rows: Sequence[Array], columns: Sequence[Array]) -> Array:
    """Compare some labellings with others. Labels are small codes from 0."""
    shared = np.zeros((len(rows), len(columns)))
    if not shared.size:
        return shared
    others = np.array(columns, np.uint32)
    width = int(others.max(initial=0)) + 1

    def fill(at: int) -> None:
        labels, first = np.asarray(rows[at], np.uint32), at * (rows is columns)
        if (int(labels.max(initial=0)) + 1) * width <= MAX_CELLS:
            _kernels.agreement.shared_pairs(labels, others[first:], shared[at, first:])
            return
        for j in range(first, len(others)):
            cells = labels.astype(np.int64) * width + others[j]
            shared[at, j] = _pairs(np.unique(cells, return_counts=True)[1]).sum()

    thread_map(fill, range(len(rows)), 4 * others.size * len(rows))
    shared = np.maximum(shared, shared.T) if rows is columns else shared
    pairs = [
        np.array([_pairs(np.bincount(one)).sum() for one in side])
        for side in (rows, columns)
    ]
    expected = np.outer(*pairs) / max(_pairs(others.shape[1]), 1)
    room = np.add.outer(*pairs) / 2 - expected
    return np.divide(shared - expected, room, out=np.ones_like(room), where=room > 0)


def _pairs(size: Array | int) -> Array:
    return np.multiply(size, size - 1) / 2
