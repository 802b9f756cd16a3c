"""What can be asked of any container without reading its cells."""

import numpy as np
from scipy import sparse

from skclustval._typing import Array, Table


def take_rows(X: Table, rows: Array | list[int]) -> Table:
    """Give the rows at some positions, in a container of the same kind.

    Any sparse format gives CSR, a tuple gives a list, and a lazy frame is collected.
    """
    rows = np.asarray(rows, np.intp)
    if sparse.issparse(X):
        return X.tocsr()[rows]
    if isinstance(X, list | tuple):
        return [X[row] for row in rows.tolist()]
    if hasattr(X, "collect_schema"):  # polars
        return X.lazy().collect()[rows]
    if hasattr(X, "take") and not isinstance(X, np.ndarray):  # pandas and Arrow
        return X.take(rows)
    return (X if hasattr(X, "shape") else np.asarray(X))[rows]
