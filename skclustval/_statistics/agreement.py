"""The adjusted Rand index between many labellings at once."""

from collections.abc import Sequence

import numpy as np

from skclustval import _kernels
from skclustval._parallel import thread_map
from skclustval._typing import Array


def adjusted_rand_matrix(rows: Sequence[Array], columns: Sequence[Array]) -> Array:
    """Compare some labellings with others. Labels are small codes from 0."""
    shared = np.zeros((len(rows), len(columns)))
    if not shared.size:
        return shared
    others = np.array(columns, np.uint32)

    def fill(at: int) -> None:
        labels, first = np.asarray(rows[at], np.uint32), at * (rows is columns)
        _kernels.agreement.shared_pairs(labels, others[first:], shared[at, first:])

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
