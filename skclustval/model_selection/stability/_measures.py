"""Measure how well the clusterings of random halves agree."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from skclustval._parallel import checkpoint
from skclustval._typing import Array

#: A pair is ambiguous if its consensus lies strictly between this and 1 minus this.
AMBIGUOUS = 0.1
#: The most cells of an indicator matrix that `consensus` builds at once.
MAX_INDICATORS = 1 << 22


def _cross(a: Array, b: Array, n_a: int = 0) -> Array:
    """Count the rows with each pair of codes, for at least one cluster of each."""
    shape = (max(int(a.max()) + 1, n_a, 2), max(int(b.max()) + 1, 2))
    cells = a.astype(np.intp) * shape[1] + b
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def jaccard(found: Array, again: Array, k: int) -> Array:
    """Give each cluster's best Jaccard similarity to a new one, NaN if it is absent."""
    table = _cross(found, again, k + 1)
    sizes, shared = table.sum(axis=1)[1:], table[1:, 1:]
    either = sizes[:, None] + table.sum(axis=0)[1:] - shared
    return np.where(sizes, (shared / np.maximum(either, 1)).max(axis=1), np.nan)


def prediction_strength(found: Array, predicted: Array, groups: Array | None) -> float:
    """Give the least share, over the clusters, of pairs that are predicted together.

    Pairs within a group do not count. A cluster that has no other pair scores 1 if it
    is predicted to be a cluster of its own too, and else 0.
    """
    table = _cross(found, predicted)
    # Squares count each row with itself too, which is taken off with its group.
    together, pairs = (table[:, 1:] ** 2).sum(axis=1), table.sum(axis=1) ** 2
    is_kept = predicted > 0
    if groups is None:
        together, pairs = together - table[:, 1:].sum(axis=1), pairs - table.sum(axis=1)
    else:
        cells = groups * table.shape[1] + predicted
        together = together - _pairs_within(found[is_kept], cells[is_kept], len(table))
        pairs = pairs - _pairs_within(found, groups, len(table))
    sizes, by_prediction = table.sum(axis=1, keepdims=True), table[:, 1:]
    is_confirmed = (by_prediction == sizes) & (by_prediction.sum(axis=0) == sizes)
    shares = np.where(pairs, together / np.maximum(pairs, 1), is_confirmed.any(axis=1))
    shares = shares[1:][table[1:].any(axis=1)]
    return float(shares.min()) if len(shares) else 0.0


def _pairs_within(codes: Array, cells: Array, n_codes: int) -> Array:
    """Count, for each code, the ordered pairs of its rows that share a cell."""
    keys, counts = np.unique(cells * n_codes + codes, return_counts=True)
    return np.bincount(keys % n_codes, counts**2, n_codes)


def confidence(found: Array, resampled: Array) -> Array:
    """Give the share of resamples that put each row in the match of its cluster."""
    agreements = np.zeros(len(found))
    for again in resampled:
        checkpoint()
        table = _cross(found, again)
        ours, theirs = linear_sum_assignment(table[1:, 1:], maximize=True)
        match = np.full(len(table), -1)
        match[0], match[ours + 1] = 0, theirs + 1
        agreements += match[found] == again
    return agreements / len(resampled)


def consensus(resampled: Array) -> Array:
    """Give the share of resamples that put each two rows in one cluster."""
    n_resamples, n_rows = resampled.shape
    clusters = np.arange(1, max(int(resampled.max()), 1) + 1)
    step = max(MAX_INDICATORS // (n_rows * len(clusters)), 1)
    counts = np.zeros((n_rows, n_rows), np.float32)
    for start in range(0, n_resamples, step):
        checkpoint()
        is_member = resampled[start : start + step, None] == clusters[:, None]
        indicators = is_member.reshape(-1, n_rows).astype(np.float32)
        counts += indicators.T @ indicators
    counts /= n_resamples
    np.fill_diagonal(counts, 1)
    return counts


def ambiguous_share(matrix: Array) -> float:
    """Give the proportion of ambiguous pairs in a consensus matrix."""
    is_ambiguous = (matrix > AMBIGUOUS) & (matrix < 1 - AMBIGUOUS)
    return np.count_nonzero(is_ambiguous) / (len(matrix) * (len(matrix) - 1))
