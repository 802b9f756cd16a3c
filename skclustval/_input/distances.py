"""The rules that distances keep, whether a matrix or a function gives them."""

from collections.abc import Callable

import numpy as np

from skclustval import _kernels
from skclustval._parallel import thread_map
from skclustval._typing import Array

#: Distances that come from dot products are off by the root of the precision, as a
#: share of the largest. That is float32's, which a cast to float64 does not improve.
ROUNDING = float(np.sqrt(np.finfo(np.float32).eps))
#: A metric function is tried on all pairs of this many rows.
TRIED_ROWS = 16


def dissimilarity_fault(
    X: Array, magnitude: float, *, square: bool = True
) -> str | None:
    """Say why X is no full dissimilarity matrix, if it is not."""
    if square and X.shape[0] != X.shape[1]:
        return f"X has shape {X.shape} and is not square"
    rounding, n = ROUNDING * magnitude, len(X)
    if not square:
        return "Negative values in data" if X.min() < -rounding else None
    counts = thread_map(
        lambda top: _kernels.scan.count_faults(X, top, min(top + 128, n), rounding),
        range(0, n, 128),
        X.size,
    )
    negative, asymmetric = np.sum(counts, axis=0)
    if negative:
        return "Negative values in data"
    if X.diagonal().max() > rounding:
        return "The diagonal of X is not zero"
    return "X is not symmetric" if asymmetric else None


def check_metric_function(measure: Callable[[int, int], float], n_rows: int) -> float:
    """Try a function of two positions against the rules, and give its rounding.

    All pairs in both orders would double the cost of every index. So each row meets
    itself and one other, and only a few rows meet in all pairs.
    """
    order = np.random.default_rng(0).permutation(n_rows)
    among_few = order[np.transpose(np.triu_indices(min(n_rows, TRIED_ROWS), 1))]
    pairs = np.vstack([among_few, np.column_stack([order, np.roll(order, 1)])])
    with np.errstate(invalid="ignore", divide="ignore"):
        # NaN passes: the arc cosine of a row with itself often is, and is never used.
        own = np.fromiter((measure(row, row) for row in range(n_rows)), float)
        both = np.fromiter(map(measure, pairs.flat, pairs[:, ::-1].flat), float)
        there, back = both.reshape(-1, 2).T
        rounding = ROUNDING * float(np.abs(both[np.isfinite(both)]).max(initial=0))
        is_lopsided = np.abs(there - back) > rounding
    if (is_apart := np.abs(own) > rounding).any():
        row = is_apart.argmax()
        raise _no_distance(
            f"is not zero on the diagonal: it gives {own[row]:.6g} for row {row} with "
            "itself"
        )
    check_not_negative(both, rounding)
    if is_lopsided.any():
        at = is_lopsided.argmax()
        raise _no_distance(
            f"is not symmetric: it gives {there[at]:.6g} for rows {pairs[at, 0]} and "
            f"{pairs[at, 1]}, and {back[at]:.6g} for them in the other order",
            "Average the two orders",
        )
    return rounding


def check_not_negative(values: Array, rounding: float) -> None:
    """Refuse values of a metric function that lie further below zero than rounding."""
    if (values < -rounding).any():
        raise _no_distance(f"gives negative values, such as {np.nanmin(values):.6g}")


def _no_distance(
    fault: str, mend: str = "Convert similarities to distances"
) -> Exception:
    return ValueError(f"The metric function {fault}. {mend}, or use another metric.")


def check_radians(X: Array) -> None:
    """Refuse what is no latitude and longitude in radians."""
    mend = "Pass np.radians of the columns latitude and longitude, in that order."
    if X.shape[1] != 2:
        raise ValueError(
            f"metric='haversine' needs 2 columns, not {X.shape[1]}. {mend}"
        )
    # Longitudes may run from -π or from 0. In float32, the limits round upwards.
    is_beyond = np.abs(X) > np.array([np.pi / 2, 2 * np.pi], np.float32)
    if is_beyond.any():
        row, column = np.argwhere(is_beyond)[0]
        name, limit = [("latitude", "π/2"), ("longitude", "2π")][column]
        raise ValueError(
            f"metric='haversine' needs radians, but row {row} has the {name} "
            f"{X[row, column]:g}, which is beyond ±{limit} and may be in degrees. "
            + mend
        )
