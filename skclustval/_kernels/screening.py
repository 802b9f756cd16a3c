"""Bounds in float32 on the distances to many rows, and exact ones to a few."""

from typing import Any

import numpy as np

from skclustval._kernels import simd, tiles
from skclustval._kernels.compile import helper, kernel
from skclustval._kernels.reductions import _insert
from skclustval._typing import Array

LANES, EXACT_LANES = simd.lanes(np.float32), tiles.LANES


@helper
def _add_products(start: Any, left: Array, g: int, right: Array, p: int) -> Any:
    n_features = left.shape[1]
    a = b = c = d = start
    for f in range(n_features):
        values = simd.load(right, (p * n_features + f) * LANES)
        a = simd.add(a, simd.multiply(values, left[g, f, 0]))
        b = simd.add(b, simd.multiply(values, left[g, f, 1]))
        c = simd.add(c, simd.multiply(values, left[g, f, 2]))
        d = simd.add(d, simd.multiply(values, left[g, f, 3]))
    return a, b, c, d


@kernel
def bound(
    left: Array, right: Array, starts: Array, slacks: Array, lows: Array, highs: Array
) -> None:
    """Set `lows` to ``starts + left @ right.T``, for panels of 4 and of LANES rows.

    Column j is in group j modulo the width of `highs`, which keeps each group's least
    ``lows + slacks``.
    """
    step = max(tiles.CACHED_VALUES // (left.shape[1] * LANES), 1)
    for first in range(0, len(right), step):
        first_group = first * LANES % highs.shape[1]
        for g in range(len(left)):
            group = first_group
            for p in range(first, min(first + step, len(right))):
                row, slack = 4 * g, simd.load(slacks, p * LANES)
                start = simd.load(starts, p * LANES)
                for low in _add_products(start, left, g, right, p):
                    simd.store(lows, row * lows.shape[1] + p * LANES, low)
                    slot = row * highs.shape[1] + group
                    new, old = simd.add(low, slack), simd.load(highs, slot)
                    simd.store(highs, slot, simd.where_less(new, old, new, old))
                    row += 1
                group = group + LANES if group + LANES < highs.shape[1] else 0


@kernel
def shortlist(lows: Array, limits: Array, listed: Array, lengths: Array) -> None:
    """List each row's columns below its limit. The length is -1 if they do not fit."""
    for i in range(len(limits)):
        limit, length = simd.full(lows, limits[i]), 0
        for first in range(0, lows.shape[1], LANES):
            bits = simd.less_bits(simd.load(lows, i * lows.shape[1] + first), limit)
            while bits and length < listed.shape[1]:
                listed[i, length] = first + simd.lowest_bit(bits)
                length += 1
                bits &= bits - 1
            if bits:
                length = -1
                break
        lengths[i] = length


@kernel
def update_neighbors(
    left: Array, right: tuple, lists: tuple, take_root: bool, nearest: tuple
) -> None:
    """Measure the listed columns exactly as a tile would, and keep the nearest."""
    (X, scale, columns), (listed, lengths, skipped) = right, lists
    distances, neighbors = nearest
    panel, line = np.zeros((X.shape[1], EXACT_LANES)), np.zeros(EXACT_LANES)
    for i in range(len(lengths)):
        kept, found = distances[i], neighbors[i]
        for first in range(0, lengths[i], EXACT_LANES):
            width = min(EXACT_LANES, lengths[i] - first)
            for lane in range(width):
                column = columns[listed[i, first + lane]]
                factor = scale[column] if len(scale) else 1.0
                for f in range(X.shape[1]):
                    panel[f, lane] = X[column, f] * factor
            total = simd.full(panel, 0)
            for f in range(X.shape[1]):
                values = simd.load(panel, f * EXACT_LANES)
                total = simd.add_squared_difference(total, values, left[i, f, 0])
            simd.store(line, 0, simd.sqrt(total) if take_root else total)
            for lane in range(width):
                column = columns[listed[i, first + lane]]
                if line[lane] < kept[-1] and column != skipped[i]:
                    _insert(kept, found, line[lane], column)
