"""Distances between the rows of mixed tables."""

from typing import Any

import numpy as np

from skclustval._input import count_rows
from skclustval._statistics import Data, Gower
from skclustval._typing import Array, Table


def gower_distances(
    X: Table,
    Y: Table = None,
    *,
    categorical: Any = None,
    weights: Any = None,
    no_overlap: float | None = None,
) -> Array:
    """Compute Gower's (1971) distances between rows of numbers and categories.

    A distance is a mean over the columns that both rows have. Numbers, dates and the
    ranks of ordered categories count by their difference as a share of the column's
    range. Texts, booleans and other categories count 1 if they differ.

    Clusterers, indices and searches take ``metric="gower"``, with these options in
    ``metric_params``, and need no such matrix.

    Parameters
    ----------
    X : DataFrame or array-like of shape (n_samples_X, n_features)
        The rows to measure. NaN, None, NA and NaT are missing cells.
    Y : DataFrame or array-like of shape (n_samples_Y, n_features), default=None
        The rows to measure them against, by default X. Ranges span both tables.
    categorical : list, default=None
        Names or positions of further columns of categories, such as integer codes.
    weights : dict or array-like of shape (n_features,), default=None
        How much each column counts. One that a dict leaves out counts 1.
    no_overlap : float, default=None
        The distance of two rows that have no filled column in common. By default such
        a pair is an error.

    Returns
    -------
    ndarray of shape (n_samples_X, n_samples_Y)
        The distances, from 0 to 1.

    See Also
    --------
    skclustval.cluster.KMedoids : Takes any metric, and uses rows of X as centres.

    References
    ----------
    Gower (1971). A general coefficient of similarity and some of its properties.
    Biometrics 27(4), 857-871.

    Examples
    --------
    >>> from skclustval.metrics import gower_distances
    >>> gower_distances([[20, "web"], [30, "web"], [60, "shop"], [None, "shop"]])
    array([[0.   , 0.125, 1.   , 1.   ],
           [0.125, 0.   , 0.875, 1.   ],
           [1.   , 0.875, 0.   , 0.   ],
           [1.   , 1.   , 0.   , 0.   ]])
    """
    options = {"categorical": categorical, "weights": weights, "no_overlap": no_overlap}
    if Y is None:
        return Data.read(X, "gower", options).distances_to()
    metric = Gower("gower", options)
    both = Data(metric.read_together(X, Y), metric)
    left, right = np.split(both.X, [count_rows(X)])
    return Data(left, both.metric).distances_to(Data(right, both.metric))
