"""The Hopkins statistic of clustering tendency."""

from numbers import Real

import numpy as np
from scipy.special import expit, logsumexp
from sklearn.utils import check_scalar

from skclustval._input import check_integer, draw_seed
from skclustval._statistics import Data
from skclustval._typing import RandomStateLike, Table

#: The default number of probes is a tenth of the rows, within these limits.
LEAST_PROBES, MOST_PROBES = 10, 1000
#: Probes are dense, so those of a sparse matrix may have this many cells in all.
MAX_SPARSE_CELLS = 10_000_000
#: Higher powers magnify the box's edge effects, until uniform rows score near 0 or 1.
MAX_DEFAULT_POWER = 10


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
        Seeds the probes.

    Returns
    -------
    float
        About 0.5 for uniform rows, near 1 for clustered ones, and less for a lattice.

    Notes
    -----
    A single Gaussian or skewed cloud is not uniform either, and scores near 1. To test
    for more than one cluster, use ``ClusterIndexSearch(calibrate=True)``.

    Examples
    --------
    >>> import numpy as np
    >>> from skclustval.metrics import hopkins_statistic
    >>> X = np.random.default_rng(0).random((2000, 2))
    >>> round(hopkins_statistic(X, random_state=0), 1)
    0.5
    >>> round(hopkins_statistic(np.vstack([X, X + 10]), random_state=0), 1)
    1.0
    """
    data = Data.read(X)
    if data.count_distinct(2) < 2:
        raise ValueError("The Hopkins statistic needs at least two distinct rows.")
    if n_probes is None:
        n_probes = min(max(data.n_rows // 10, LEAST_PROBES), MOST_PROBES, data.n_rows)
    if check_integer(n_probes, "n_probes", 1) > data.n_rows:
        raise ValueError(
            f"n_probes={n_probes} is more than the {data.n_rows} rows of X."
        )
    low, high = data.X.min(axis=0), data.X.max(axis=0)
    if data.is_sparse:
        if n_probes * data.n_features > MAX_SPARSE_CELLS:
            raise ValueError(
                "The probes are dense, and too large for this sparse X. Lower "
                "n_probes, or reduce X with TruncatedSVD."
            )
        low, high = low.toarray().ravel(), high.toarray().ravel()
    if power is None:
        power = min(int((high > low).sum()), MAX_DEFAULT_POWER)
    check_scalar(power, "power", Real, min_val=0, include_boundaries="neither")

    # A stream of its own: data simulated from the same seed would equal the probes.
    rng = np.random.default_rng([draw_seed(random_state), 1])
    probes = Data(rng.uniform(low, high, (n_probes, data.n_features)))
    sampled = data.take(rng.choice(data.n_rows, n_probes, replace=False))
    u = probes.nearest_distances(data, 1)[:, 0]
    w = sampled.nearest_distances(data, 2)[:, 1]  # the nearest is the row itself
    # Logarithms keep high powers in range.
    with np.errstate(divide="ignore"):
        log_ratio = logsumexp(power * np.log(u)) - logsumexp(power * np.log(w))
    return float(expit(log_ratio))
