"""The Hopkins statistic of clustering tendency."""

from numbers import Real

import numpy as np
from scipy.special import expit, logsumexp
from sklearn.utils import check_scalar

from skclustval._input import check_integer, draw_seed
from skclustval._statistics import Data, as_dense
from skclustval._typing import Array, RandomStateLike, Table

#: The default number of probes is a tenth of the rows, within these limits.
LEAST_PROBES, MOST_PROBES = 10, 1000
#: Probes are dense, so those of a sparse matrix may have this many cells in all.
MAX_SPARSE_CELLS = 10_000_000
#: Higher powers magnify the box's edge effects, until uniform rows score near 0 or 1.
MAX_DEFAULT_POWER = 10
#: This many cells of X are copied at a time.
BLOCK_CELLS = 1 << 21


def hopkins_statistic(
    X: Table,
    *,
    n_probes: int | None = None,
    power: float | None = None,
    random_state: RandomStateLike = None,
) -> float:
    """Measure how far the rows are from filling their bounding box uniformly.

    The statistic is ``U / (U + W)``. U sums the distances from uniform points in the
    box to their nearest row, and W those from as many random rows to their nearest
    other row, each raised to `power`.

    Counts, ratings and rounded values repeat without forming clusters. So in a column
    that has repeats, each value is first moved at random by up to half the median gap
    between the column's distinct values.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The rows.
    n_probes : int, default=None
        How many points and rows to draw. By default a tenth of the rows, but at least
        10 and at most 1,000.
    power : float, default=None
        By default the number of features that vary, which makes the statistic of
        uniform data about Beta(n_probes, n_probes), but at most 10: beyond that, edge
        effects would decide. Some programs use 1.
    random_state : int, RandomState instance or None, default=None
        Seeds the probes and those moves.

    Returns
    -------
    float
        About 0.5 for uniform rows, near 1 for clustered ones, and less for a lattice.

    See Also
    --------
    skclustval.GapStatistic : Chooses k against data without clusters, and can answer 1.

    Notes
    -----
    A single Gaussian or skewed cloud is not uniform either, and scores near 1. To test
    for more than one cluster, use ``ClusterIndexSearch(calibrate=True)``.

    References
    ----------
    Hopkins and Skellam (1954). A new method for determining the type of distribution of
    plant individuals. Annals of Botany 18(2), 213-227.

    Examples
    --------
    >>> import numpy as np
    >>> from skclustval.metrics import hopkins_statistic
    >>> X = np.random.default_rng(0).random((2000, 2))
    >>> round(hopkins_statistic(X, random_state=0), 1)
    0.5
    >>> round(hopkins_statistic(np.vstack([X, X + 10]), random_state=0), 1)
    1.0
    >>> ratings = np.random.default_rng(0).integers(1, 6, (2000, 3))
    >>> round(hopkins_statistic(ratings, random_state=0), 1)
    0.5
    """
    data = Data.read(X, may_shift=True)
    if data.count_distinct(2) < 2:
        raise ValueError("The Hopkins statistic needs at least two distinct rows.")
    if n_probes is None:
        n_probes = min(max(data.n_rows // 10, LEAST_PROBES), MOST_PROBES, data.n_rows)
    if check_integer(n_probes, "n_probes", 1) > data.n_rows:
        raise ValueError(
            f"n_probes={n_probes} is more than the {data.n_rows} rows of X."
        )
    if data.is_sparse and n_probes * data.n_features > MAX_SPARSE_CELLS:
        raise ValueError(
            "The probes are dense, and too large for this sparse X. Lower n_probes, or "
            "reduce X with TruncatedSVD."
        )
    low, high, steps = _measure_columns(data)
    if power is None:
        power = min(int((high > low).sum()), MAX_DEFAULT_POWER)
    check_scalar(power, "power", Real, min_val=0, include_boundaries="neither")

    # A stream of its own: data simulated from the same seed would equal the probes.
    rng = np.random.default_rng([draw_seed(random_state), 1])
    probes = rng.uniform(low - steps / 2, high + steps / 2, (n_probes, len(low)))
    sampled = rng.choice(data.n_rows, n_probes, replace=False)
    u, w = _nearest_distances(data, Data(probes), sampled, steps, rng)
    # Logarithms keep high powers in range.
    with np.errstate(divide="ignore"):
        log_ratio = logsumexp(power * np.log(u)) - logsumexp(power * np.log(w))
    return float(expit(log_ratio))


def _measure_columns(data: Data) -> Array:
    """Give each column's least value, greatest value and step."""
    X, found = data.X.tocsc() if data.is_sparse else data.X, []
    width = max(BLOCK_CELLS // data.n_rows, 1)
    for first in range(0, data.n_features, width):
        values = np.sort(
            as_dense(X[:, first : first + width]).T.astype(float, order="C")
        )
        found.append([values[:, 0], values[:, -1], _steps(values)])
    return np.concatenate(found, axis=1)


def _steps(values: Array) -> Array:
    """Give the usual gap between sorted values, or 0 where none of them repeats.

    The median is not misled by an odd value, such as a mean filled in among ratings.
    """
    gaps = np.diff(values)
    # Values that are a few roundings apart, as 0.1 + 0.2 and 0.3 are, count as one.
    is_tie = gaps <= 4 * np.spacing(np.abs(values).max(axis=1, keepdims=True))
    n_ties = is_tie.sum(axis=1)
    middles = (n_ties + gaps.shape[1] - 1) // 2  # ties sort first
    return np.where(n_ties, np.sort(gaps)[np.arange(len(gaps)), middles], 0)


def _nearest_distances(
    data: Data, probes: Data, sampled: Array, steps: Array, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Give the distances from probes, and from sampled rows, to the nearest other row.

    Each value is first spread over its step, which undoes the rounding of uniform rows.
    """

    def spread(rows: Array) -> Data:
        values = as_dense(data.X[rows])
        return Data(values + steps * (rng.random(values.shape) - 0.5))

    own = spread(sampled)
    u = probes.nearest_distances(own, 1)[:, 0]
    w = own.nearest_distances(own, 2)[:, 1]  # the nearest is the row itself
    others = np.delete(np.arange(data.n_rows), sampled)
    height = max(BLOCK_CELLS // data.n_features, 1)
    for first in range(0, len(others), height):
        block = spread(others[first : first + height])
        u = np.minimum(u, probes.nearest_distances(block, 1)[:, 0])
        w = np.minimum(w, own.nearest_distances(block, 1)[:, 0])
    return u, w
