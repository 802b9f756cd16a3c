"""A simulated customer table, with the faults that real ones have."""

import numpy as np
from scipy.spatial.distance import pdist
from sklearn.utils import Bunch

from skclustval._input import check_integer, draw_seed
from skclustval._typing import Array, RandomStateLike

CHANNELS = np.array(["app", "phone", "shop", "web"], object)
REGIONS = np.array(["east", "north", "south", "west"], object)
#: The shares of the measured cells that are missing, and that are 100 times too large.
MISSING, MISTYPED = 0.03, 0.002


def make_customers(
    n_samples: int = 1000,
    *,
    n_segments: int = 4,
    separation: float = 6.0,
    random_state: RandomStateLike = None,
) -> Bunch:
    """Simulate a raw table of customers who fall into segments.

    The segments differ in ``age``, ``income``, ``orders``, ``basket``,
    ``days_since_order`` and ``discount_share``, most of which are skewed, and each
    prefers a ``channel``. The ``customer_id``, the date ``joined``, the ``region`` and
    the flag ``newsletter`` have nothing to do with them. Of the six measurements, 3%
    are missing and 0.2% are a hundred times too large.

    Parameters
    ----------
    n_samples : int, default=1000
        The number of customers.
    n_segments : int, default=4
        The number of segments. With 1, all columns are independent.
    separation : float, default=6.0
        The distance between the two closest segments, in standard deviations.
    random_state : int, RandomState instance or None, default=None
        Seeds the simulation.

    Returns
    -------
    Bunch
        ``data`` is a dict of columns, for ``pandas.DataFrame`` or ``polars.DataFrame``.
        ``target`` has each customer's segment, and ``clean`` the six measurements
        without skew, units or faults.

    See Also
    --------
    skclustval.preprocessing.TablePreparer : Turns such a table into features.

    Examples
    --------
    >>> import pandas as pd
    >>> from skclustval.datasets import make_customers
    >>> pd.DataFrame(make_customers(random_state=0).data).shape
    (1000, 11)
    """
    n, k = check_integer(n_samples, "n_samples", 1), n_segments
    check_integer(n_segments, "n_segments", 1)
    rng = np.random.default_rng(draw_seed(random_state))
    segments = rng.choice(k, n, p=rng.dirichlet(np.full(k, 10)))
    centres = rng.normal(size=(k, 6))
    centres *= separation / pdist(centres).min() if k > 1 else 0
    clean = rng.normal(centres[segments])
    z = ((clean - centres.mean(axis=0)) / np.sqrt(1 + centres.var(axis=0))).T
    measured = {
        "age": np.maximum(45 + 10 * z[0], 18).round(),
        "income": np.exp(10.7 + 0.6 * z[1]).round(-2),
        "orders": np.ceil(np.exp(3 + 0.7 * z[2])),
        "basket": np.exp(4 + 0.8 * z[3]).round(2),
        "days_since_order": np.exp(3.7 + 0.9 * z[4]).round(),
        "discount_share": np.clip(0.3 + 0.09 * z[5], 0, 1).round(3),
    }
    is_typical = rng.random(n) < 0.7
    data = {
        "customer_id": 100_000 + rng.permutation(n),
        "joined": np.datetime64("2018-01-01") + rng.integers(0, 2500, n),
        **{name: _spoil(values, rng) for name, values in measured.items()},
        "channel": CHANNELS[np.where(is_typical, segments % 4, rng.integers(0, 4, n))],
        "region": rng.choice(REGIONS, n),
        "newsletter": rng.random(n) < 0.4,
    }
    return Bunch(data=data, target=segments, clean=clean)


def _spoil(values: Array, rng: np.random.Generator) -> Array:
    luck = rng.random(len(values))
    return values * np.select([luck < MISTYPED, luck > 1 - MISSING], [100, np.nan], 1)
