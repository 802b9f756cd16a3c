"""Check tables of numbers."""

import warnings
from numbers import Integral

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from skclustval import _kernels
from skclustval._input.columns import (
    as_cells,
    holds_numbers,
    missing_as_nan,
    split_columns,
)
from skclustval._input.containers import column_names, name_column, read_only
from skclustval._input.distances import dissimilarity_fault
from skclustval._parallel import row_chunks, thread_map
from skclustval._typing import Array, Matrix, Table

#: Sums of squares leave the range of float64 beyond this magnitude and its inverse.
MAX_MAGNITUDE = 1e140
#: The share of a column's range that its conversion to floats may lose.
MAX_ROUNDING = 1e-6
_PREPARE = "pass X through skclustval.preprocessing.TablePreparer"


def check_features(X: Table, *, allow_nan: bool = False) -> Matrix:
    """Give X as a read-only C-ordered float array or a canonical CSR array."""
    matrix, magnitude = _check_numbers(X, allow_nan)
    is_square = not sparse.issparse(matrix) and len(matrix) == matrix.shape[1] > 2
    if is_square and magnitude > 0 and not dissimilarity_fault(matrix, magnitude):
        warnings.warn(
            "X is square and symmetric with a zero diagonal, but is taken as "
            "features. If it holds distances, use metric='precomputed'.",
            stacklevel=2,
        )
    return matrix


def check_dissimilarities(X: Table, *, square: bool = True) -> Array:
    """Check precomputed distances: among the rows, or from new rows to known ones."""
    if sparse.issparse(X):
        if X.nnz < X.shape[0] * (X.shape[1] - 1):
            raise ValueError(
                "metric='precomputed' needs every pairwise distance, but X is a "
                "sparse matrix, such as a neighbour graph, whose absent entries would "
                "count as distance 0. Pass the features, or a full distance matrix."
            )
        X = X.toarray()
    matrix, magnitude = _check_numbers(X)
    if fault := dissimilarity_fault(matrix, magnitude, square=square):
        raise ValueError(
            f"{fault}, so X is no matrix of distances, as metric='precomputed' says. "
            "Convert similarities to distances, or pass the features and their metric."
        )
    return matrix


def _check_numbers(X: Table, allow_nan: bool = False) -> tuple[Matrix, float]:
    """Give the checked matrix, and its largest magnitude."""
    matrix = _as_csr(X) if sparse.issparse(X) else _as_dense(X)
    magnitude = _largest_magnitude(_values(matrix))
    if not np.isfinite(magnitude):
        _refuse_non_finite(X, matrix, allow_nan)
    elif magnitude > MAX_MAGNITUDE or 0 < magnitude < 1 / MAX_MAGNITUDE:
        raise ValueError(
            f"The largest magnitude in X is {magnitude:.3g}, and squared distances "
            f"need one between {1 / MAX_MAGNITUDE:g} and {MAX_MAGNITUDE:g}. Change "
            "the unit, or remove values that stand for missing data."
        )
    return matrix, magnitude


def _as_dense(X: Table) -> Array:
    if column_names(X) is not None:
        X = X.to_numpy() if _is_numeric_pandas(X) else _stack_columns(X)
    else:
        cells = as_cells(X)
        is_loose = cells.ndim == 2 and cells.size and cells.dtype.kind not in "biufc"
        X = _stack_columns(cells) if is_loose else cells
    is_clean = type(X) is np.ndarray and X.dtype in (np.float64, np.float32)
    if not (is_clean and X.ndim == 2 and X.size):
        X = check_array(
            X, dtype=[np.float64, np.float32], order="C", ensure_all_finite=False
        )
    return read_only(X if X.flags.c_contiguous else _by_rows(X))


def _by_rows(X: Array) -> Array:
    """Copy to C order, as for any DataFrame, in chunks that stay in cache."""
    out = np.empty(X.shape, X.dtype)
    chunks = [
        slice(*chunk) for chunk in row_chunks(len(X), 16 * X.shape[1], len(X) // 64)
    ]
    thread_map(lambda rows: np.copyto(out[rows], X[rows]), chunks, X.size)
    return out


def _is_numeric_pandas(X: Table) -> bool:
    return hasattr(X, "iloc") and all(
        isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in set(X.dtypes)
    )


def _stack_columns(X: Table) -> Array:
    # Converted as a whole, polars turns dates into numbers and pandas fails on NA.
    columns = []
    for position, (cells, _) in enumerate(split_columns(X)):
        if not holds_numbers(cells):
            raise ValueError(
                f"X has text, dates or lists in {name_column(X, position)}, and "
                f"distances need numbers. Drop the column, or {_PREPARE}. Indices, "
                "KMedoids and HierarchicalClustering also take metric='gower'."
            )
        columns.append(missing_as_nan(cells))
    return np.stack(columns).T


def mend_large_integers(X: Table, matrix: Matrix, *, may_shift: bool) -> Matrix:
    """Keep the digits that floats drop from integers such as nanosecond timestamps.

    Count such a column from its least value if `may_shift`, and otherwise refuse a
    loss that matters.
    """
    if sparse.issparse(matrix):
        return matrix
    # If the first row is small, the column spans so much that rounding is harmless.
    large = np.flatnonzero(np.abs(matrix[0]) >= 2.0**53).tolist()
    if not large:
        return matrix
    mended, columns = matrix.copy() if may_shift else matrix, split_columns(X)
    for position in large:
        column = columns[position].values
        if not all(issubclass(kind, Integral) for kind in set(map(type, column))):
            continue
        exact = (column.astype(object) - int(column.min())).astype(float)
        rounded = matrix[:, position] - matrix[:, position].min()
        if may_shift:
            mended[:, position] = exact
        elif np.abs(rounded - exact).max() > MAX_ROUNDING * exact.max():
            raise ValueError(
                f"The integers in {name_column(X, position)} of X are too large for "
                "floating point to keep their differences. Subtract the column's "
                "minimum first."
            )
    return read_only(mended)


def _as_csr(X: Table) -> Matrix:
    X = check_array(X, accept_sparse="csr", dtype=np.float64, ensure_all_finite=False)
    if not X.has_canonical_format:
        X = X.copy()
        X.sum_duplicates()
    return sparse.csr_array(X)


def _values(matrix: Matrix) -> Array:
    return matrix.data if sparse.issparse(matrix) else matrix.ravel()


def _largest_magnitude(values: Array) -> float:
    # Without their sign, floats sort as their bits do, with NaN above infinity.
    bits = read_only(values).view(f"i{values.itemsize}")
    mask = bits.dtype.type(np.iinfo(bits.dtype).max)
    largest = thread_map(
        lambda chunk: _kernels.scan.largest_masked(bits[chunk[0] : chunk[1]], mask),
        row_chunks(len(bits), 1),
    )
    return float(bits.dtype.type(max(largest)).view(values.dtype))


def _refuse_non_finite(X: Table, matrix: Matrix, allow_nan: bool) -> None:
    values = _values(matrix)
    is_bad = np.isinf(values) if allow_nan else ~np.isfinite(values)
    if not is_bad.any():
        return
    first = int(is_bad.argmax())
    if sparse.issparse(matrix):
        row = int(np.searchsorted(matrix.indptr, first, side="right")) - 1
        column = matrix.indices[first]
    else:
        row, column = divmod(first, matrix.shape[1])
    what = "a missing value (NaN)" if np.isnan(values[first]) else "infinity"
    raise ValueError(
        f"X contains {what} in {name_column(X, column)}, first in row {row}. Drop "
        f"such rows, or {_PREPARE}, which fills such cells in."
    )
