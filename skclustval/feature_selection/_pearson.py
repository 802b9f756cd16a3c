"""Absolute correlations, over the rows that both columns have."""

import numpy as np
from scipy import stats

from skclustval._typing import Array

#: Two columns that share fewer filled rows may correlate by chance.
LEAST_OVERLAP = 10
ROUNDING = 1e-10


def standardise(X: Array, method: str) -> Array:
    """Centre columns and scale them to at most 1, keeping NaN."""
    if method == "spearman" and X.size:
        X = stats.rankdata(X, axis=0, nan_policy="omit")
    X = X - np.fmin.reduce(X)
    X /= np.fmax(np.fmax.reduce(X), np.finfo(float).tiny)
    return X - np.nansum(X, axis=0) / np.maximum((X == X).sum(axis=0), 1)


def correlate(A: Array, B: Array) -> Array:
    """Give |r| between standardised columns, or 0 where it says nothing."""
    has_a, has_b = ~np.isnan(A), ~np.isnan(B)
    if has_a.all() and has_b.all():
        norms = np.outer(np.linalg.norm(A, axis=0), np.linalg.norm(B, axis=0))
        return np.abs(A.T @ B) / np.where(norms, norms, 1)
    A, B = np.nan_to_num(A).T, np.nan_to_num(B)
    in_a, in_b = has_a.T.astype(float), has_b.astype(float)
    sums, squares = (A @ in_b, in_a @ B), (A**2 @ in_b, in_a @ B**2)
    return from_sums(in_a @ in_b, sums, squares, A @ B, squares, len(B))


def from_sums(
    n: Array,
    sums: tuple[Array, Array],
    squares: tuple[Array, Array],
    products: Array,
    rounded_at: tuple[Array, Array],
    n_rows: int,
) -> Array:
    """Give |r| from both columns' sums over the n rows that they share.

    A spread that is tiny beside `rounded_at` is rounding, and that column constant.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        spread_a, spread_b = (squares[i] - sums[i] ** 2 / n for i in (0, 1))
        r = np.abs(products - sums[0] * sums[1] / n) / np.sqrt(spread_a * spread_b)
    varies = (spread_a > ROUNDING * rounded_at[0]) & (
        spread_b > ROUNDING * rounded_at[1]
    )
    return np.where(varies & (n >= np.clip(n_rows / 2, 3, LEAST_OVERLAP)), r, 0)
