"""Check tables, distances, labels, weights and parameters."""

import copy
import datetime
import warnings
from collections.abc import Collection, Iterable, Iterator
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import validate_data

from skclustval import _kernels
from skclustval._parallel import row_chunks, thread_map
from skclustval._typing import Array, Estimator, Matrix, RandomStateLike, Table

NOISE = -1
#: Sums of squares leave the range of float64 beyond this magnitude and its inverse.
MAX_MAGNITUDE = 1e140
#: The share of a column's range that its conversion to floats may lose.
MAX_ROUNDING = 1e-6
_NO_NUMBERS = (
    *(str, bytes, list, tuple, np.ndarray),
    *(datetime.date, datetime.time, datetime.timedelta, np.datetime64, np.timedelta64),
)


def check_features(X: Table, *, allow_nan: bool = False) -> Matrix:
    """Give X as a read-only C-ordered float array or a canonical CSR array."""
    matrix, magnitude = _check_numbers(X, allow_nan)
    is_square = not sparse.issparse(matrix) and len(matrix) == matrix.shape[1] > 2
    if is_square and magnitude > 0 and not _dissimilarity_fault(matrix, magnitude):
        warnings.warn(
            "X is square and symmetric with a zero diagonal, but is taken as "
            "features. If it holds distances, use metric='precomputed'.",
            stacklevel=2,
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


def check_estimator_input(estimator: Estimator, X: Table, *, reset: bool) -> Matrix:
    """Check features, and record or compare their number and names."""
    matrix = check_features(X)
    if reset:
        mend_large_integers(X, matrix, may_shift=False)
    named = X if column_names(X) is not None else matrix
    validate_data(estimator, named, reset=reset, skip_check_array=True)
    return matrix


def check_columns(estimator: Estimator, X: Table, *, reset: bool) -> Table:
    """Record or compare only the columns: X may have any cells, or be texts."""
    if isinstance(X, np.matrix) or not (
        hasattr(X, "shape") or isinstance(X, list | tuple)
    ):
        X = np.asarray(X)
    if is_table(X):
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    return X


def check_is_instance(estimator: Estimator) -> None:
    """Refuse a class, or anything else that cannot be cloned, as `estimator`."""
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise ValueError(
            "estimator must be a clusterer or a Pipeline that ends in one, such as "
            f"KMeans(), not {estimator!r}."
        )


def check_clusterer(estimator: Estimator) -> None:
    """Refuse a transformer where a clusterer belongs."""
    if hasattr(estimator, "transform") and not (
        hasattr(estimator, "fit_predict") or hasattr(estimator, "predict")
    ):
        raise ValueError(
            f"{type(estimator).__name__} is no clusterer: it has neither fit_predict "
            "nor predict. Pass a clusterer, or a Pipeline that ends in one."
        )


def shielded(X: Table, estimator: Estimator) -> Table:
    """Copy X if the estimator may overwrite it, as HDBSCAN does by default."""
    params = estimator.get_params() if hasattr(estimator, "get_params") else {}
    # A FunctionTransformer's function is the user's, and may work in place.
    may_overwrite = any(
        name.rpartition("__")[2] in ("copy", "copy_x", "copy_X", "func")
        and value is not True
        for name, value in params.items()
    )
    return copy.deepcopy(X) if may_overwrite else X


def read_only(array: Array) -> Array:
    """Give a view that cannot modify the input, and that kernels compile for once."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def column_names(X: Table) -> list[Any] | None:
    """Give the column names of a pandas, polars or Arrow table."""
    names = getattr(X, "column_names", getattr(X, "columns", None))
    return None if names is None else list(names)


def is_table(X: Table) -> bool:
    """Tell rows of cells from a list of documents or of dicts."""
    return len(X.shape if hasattr(X, "shape") else np.shape(X[:1])) == 2


def count_rows(X: Table) -> int:
    """Count the rows of any table, or the texts of a list."""
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def name_column(X: Table, position: int) -> str:
    """Name a column as its owner knows it."""
    names = column_names(X)
    return f"column {position}" if names is None else f"column {names[position]!r}"


def _as_dense(X: Table) -> Array:
    if column_names(X) is not None:
        X = _frame_values(X)
    elif _is_masked(X):
        X = np.ma.filled(np.ma.asarray(X).astype(float), np.nan)
    elif (cells := np.asarray(X)).ndim == 2:
        is_numeric = cells.dtype.kind in "biufc" or not cells.size
        X = cells if is_numeric else _stack_columns(X, cells.shape[1])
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


def _is_masked(X: Table) -> bool:
    first = X[0] if isinstance(X, list | tuple) and len(X) else X
    return isinstance(first, np.ma.MaskedArray)


def _frame_values(X: Table) -> Array:
    dtypes = set(X.dtypes) if hasattr(X, "iloc") else {None}
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in dtypes):
        return X.to_numpy()
    # Converted as a whole, polars turns dates into numbers and pandas fails on NA.
    return _stack_columns(X, X.shape[1]) if X.shape[1] else np.empty(X.shape)


def _columns(X: Table, positions: Iterable[int]) -> Iterator[tuple[int, Array]]:
    """Yield some columns, each in its own dtype."""
    names = column_names(X)
    if names is None:
        X = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    for position in positions:
        if hasattr(X, "iloc"):
            yield position, np.asarray(X.iloc[:, position])
        else:
            yield position, np.asarray(X[names[position]] if names else X[:, position])


def _stack_columns(X: Table, n_columns: int) -> Array:
    columns = []
    for position, column in _columns(X, range(n_columns)):
        if not _holds_numbers(column):
            raise ValueError(
                f"X has text, dates or lists in {name_column(X, position)}, and "
                "distances need numbers. Drop the column, encode it in a "
                "ColumnTransformer, or use metric='gower' in an index, KMedoids or "
                "HierarchicalClustering."
            )
        columns.append(_missing_as_nan(column))
    return np.stack(columns).T


def _holds_numbers(values: Array) -> bool:
    if values.dtype.kind != "O":
        return values.ndim == 1 and values.dtype.kind in "biufc"
    return not any(issubclass(kind, _NO_NUMBERS) for kind in set(map(type, values)))


def _missing_as_nan(values: Array) -> Array:
    if values.dtype.kind != "O":
        return values
    return np.array([np.nan if is_missing(value) else value for value in values], float)


def mend_large_integers(X: Table, matrix: Matrix, *, may_shift: bool) -> Matrix:
    """Keep the digits that floats drop from integers such as nanosecond timestamps.

    Count such a column from its least value if `may_shift`, and otherwise refuse a
    loss that matters.
    """
    if sparse.issparse(matrix):
        return matrix
    # If the first row is small, the column spans so much that rounding is harmless.
    large = np.flatnonzero(np.abs(matrix[0]) >= 2.0**53).tolist()
    mended = matrix.copy() if large and may_shift else matrix
    for position, column in _columns(X, large) if large else ():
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
        "such rows or fill them in, for instance with SimpleImputer."
    )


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
    if fault := _dissimilarity_fault(matrix, magnitude, square=square):
        raise ValueError(
            f"{fault}, so X is no matrix of distances, as metric='precomputed' says. "
            "Convert similarities to distances, or pass the features and their metric."
        )
    return matrix


def _dissimilarity_fault(
    X: Array, magnitude: float, *, square: bool = True
) -> str | None:
    """Say why X is no full dissimilarity matrix, if it is not."""
    if square and X.shape[0] != X.shape[1]:
        return f"X has shape {X.shape} and is not square"
    # Distances that come from dot products are off by the root of the precision.
    rounding, n = float(np.sqrt(np.finfo(X.dtype).eps)) * magnitude, len(X)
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


def check_per_row(values: Table, X: Table, n_rows: int, name: str) -> Array:
    """Give one value per row of X as a 1-D array, refusing a reordered index."""
    array = np.asarray(values)
    if array.dtype.kind in "US" and isinstance(values, list | tuple):
        array = np.asarray(values, dtype=object)  # or NaN would become "nan"
    if isinstance(values, np.ma.MaskedArray):
        array = np.where(np.ma.getmaskarray(values), None, array)  # type: ignore[call-overload]
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    if array.shape != (n_rows,):
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows, so {name} "
            f"must have shape ({n_rows},), not {array.shape}."
        )
    if hasattr(X, "iloc") and hasattr(values, "iloc"):
        keys = values.index
        if not keys.equals(X.index) and set(keys) == set(X.index):
            raise ValueError(
                f"X and {name} have the same index in another order. Pass "
                f"{name}.loc[X.index] to match them by key, or {name}.to_numpy() to "
                "match them by position."
            )
    return array


def check_weights(sample_weight: Table, X: Table, n_rows: int) -> Array:
    """Give a fresh array of weights, all ones for None."""
    if sample_weight is None:
        return np.ones(n_rows)
    if isinstance(sample_weight, Real):
        sample_weight = np.full(n_rows, sample_weight)
    weights = check_per_row(sample_weight, X, n_rows, "sample_weight")
    if not _holds_numbers(weights):
        raise ValueError(f"sample_weight must hold numbers, not {weights[0]!r}.")
    weights = _missing_as_nan(weights).astype(float)
    is_bad = ~np.isfinite(weights) | (weights < 0)
    if is_bad.any():
        row = is_bad.argmax()
        raise ValueError(
            f"sample_weight must be finite and not negative, but row {row} has "
            f"{weights[row]}."
        )
    if not weights.any():
        raise ValueError("Every sample_weight is zero: at least one must be positive.")
    return weights


def encode_labels(labels: Array) -> tuple[Array, Array]:
    """Give codes from 0 in the order of the sorted names, and -1 for noise."""
    is_integer = labels.dtype.kind == "i"
    if (
        is_integer
        and labels.min() >= NOISE
        and (top := int(labels.max())) < len(labels)
    ):
        codes, code_of = np.empty(len(labels), np.intp), np.full(top + 2, NOISE)
        labels = read_only(labels.astype(np.intp, copy=False))
        _kernels.scan.encode_small(labels, codes, code_of)
        return codes, np.flatnonzero(code_of != NOISE)
    if labels.dtype.kind in "OT":
        names, codes = _factorize(labels)
    else:
        names, codes = np.unique(labels, return_inverse=True)
    is_absent = np.array([is_missing(name) for name in names], dtype=bool)
    if is_absent.any():
        raise ValueError(
            f"The label of row {is_absent[codes].argmax()} is missing. Drop the row, "
            "or label it -1 if it belongs to no cluster."
        )
    is_noise = np.array([str(name) in ("-1", "-1.0") for name in names], dtype=bool)
    return np.where(is_noise, NOISE, np.cumsum(~is_noise) - 1)[codes], names[~is_noise]


def _factorize(labels: Array) -> tuple[Array, Array]:
    names = sorted(
        set(labels),
        key=lambda name: (0, name) if isinstance(name, Real) else (1, str(name)),
    )
    code_of = {name: code for code, name in enumerate(names)}
    codes = np.fromiter(map(code_of.__getitem__, labels), np.intp, len(labels))
    return np.fromiter(names, object, len(names)), codes


def is_missing(value: Any) -> bool:
    # NaN differs from itself, and pandas' NA compares as itself.
    differs = value != value
    return value is None or not isinstance(differs, bool | np.bool_) or bool(differs)


def check_integer(value: Any, name: str, least: int) -> int:
    """Check a count."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(
            f"{name} must be an integer of at least {least}, not {value!r}."
        )
    return int(value)


def check_option(value: Any, name: str, options: Collection[Any]) -> None:
    """Check a choice among named options."""
    if not isinstance(value, str | Real | None) or value not in options:
        allowed = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {allowed}, not {value!r}.")


def check_k_values(k_values: Any) -> list[int]:
    """Give the numbers of clusters to try, sorted and without repeats."""
    if isinstance(k_values, str) or not isinstance(k_values, Iterable):
        raise ValueError(
            "k_values must list the numbers of clusters to try, as range(2, 11) "
            f"does, not {k_values!r}."
        )
    checked = sorted({check_integer(k, "Each of k_values", 1) for k in k_values})
    if not checked:
        raise ValueError("k_values is empty. List the numbers of clusters to try.")
    return checked


def draw_seed(random_state: RandomStateLike) -> int:
    """Give an integer seed, which can travel to any worker."""
    if isinstance(random_state, Integral):
        return check_integer(random_state, "random_state", 0)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31 - 1))
