"""The splitter for scoring on the data that was fitted."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.model_selection import BaseCrossValidator

from skclustval._input import count_rows
from skclustval._typing import Array, Table


class FullDataSplit(BaseCrossValidator):
    """One split in which every row is both fitted and scored.

    A validity index judges the partition of the rows that were clustered, so it needs
    no held-out rows.

    See Also
    --------
    make_cluster_scorer : Makes an index a scorer for a grid search.
    ClusterIndexSearch : Chooses k and other parameters by validity indices.

    Examples
    --------
    >>> from skclustval import FullDataSplit
    >>> list(FullDataSplit().split([[0], [1], [2]]))
    [(array([0, 1, 2]), array([0, 1, 2]))]
    """

    def split(
        self, X: Table, y: Any = None, groups: Any = None
    ) -> Iterator[tuple[Array, Array]]:
        """Yield all rows twice.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The data.
        y, groups : ignored
            Present for scikit-learn's API.

        Yields
        ------
        train, test : ndarray of shape (n_samples,)
            The positions of all rows.
        """
        rows = np.arange(count_rows(X))
        yield rows, rows

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        """Count the splits.

        Parameters
        ----------
        X, y, groups : ignored
            Present for scikit-learn's API.

        Returns
        -------
        int
            Always 1.
        """
        return 1
