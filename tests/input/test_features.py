"""Data as people hold it gives the clean result, or an error that names the cause."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from skclustval.metrics import calinski_harabasz_score, silhouette_score

b = np.array([0, 1, 2, 10, 11, 12, 20, 21, 22])
B, y, zeros = b[:, None], np.repeat([0, 1, 2], 3), np.zeros(9)
NANOSECONDS = 1_700_000_000_000_000_000
FRAMES = [pd.DataFrame, pl.DataFrame, pa.table]
NAMES = list("aaabbbccc")
HOLED = [0, 1, 2, 10, None, 12, 20, 21, 22]
DATES = [datetime.date(2020, 1, day + 1) for day in b]


@pytest.mark.parametrize(
    "X",
    [
        B.tolist(),
        *(
            B.astype(dtype)
            for dtype in ("u1", "f2", "f4", ">f8", np.longdouble, object)
        ),
        np.asfortranarray(np.c_[b, zeros]),
        np.c_[b, b, zeros][:, ::2],
        B.view(np.matrix),
        np.ma.array(B),
        [[Decimal(int(value))] for value in b],
        sparse.coo_matrix(B),
        B + NANOSECONDS,
        [[int(value) + NANOSECONDS, 0.5] for value in b],
        B.astype(np.uint64) + np.uint64(2**63 + 5),
        *(frame({"b": b + NANOSECONDS, "z": zeros}) for frame in FRAMES),
        *(frame({"b": b, "flag": zeros > 0}) for frame in FRAMES),
        *(
            frame({"b": (b + 10**9).astype("i4"), "z": zeros.astype("f4")})
            for frame in FRAMES
        ),
        *(
            pd.DataFrame({"b": b + NANOSECONDS, "flag": zeros > 0}).convert_dtypes(
                dtype_backend=backend
            )
            for backend in ("numpy_nullable", "pyarrow")
        ),
        pd.DataFrame({"b": pd.Categorical(b, categories=range(30))}),
        pd.DataFrame({"b": pd.arrays.SparseArray(b, fill_value=1)}),
        pd.DataFrame(np.c_[b, zeros], columns=["same", "same"]),
    ],
)
def test_tables(X):
    assert calinski_harabasz_score(X, y) == pytest.approx(300, rel=1e-12)
    assert silhouette_score(X, y) == pytest.approx(0.862289562290, rel=1e-11)


def test_read_only_memmap(tmp_path):
    np.save(tmp_path / "B.npy", B.astype(float))
    X = np.load(tmp_path / "B.npy", mmap_mode="r")
    assert calinski_harabasz_score(X, y) == pytest.approx(300)


def test_large_integers_keep_their_origin_under_an_angle():
    X = np.c_[b + 100, 50 - b] * 10**16
    expected = silhouette_score(X / 1e16, y, metric="cosine")
    assert silhouette_score(X, y, metric="cosine") == pytest.approx(expected)


@pytest.mark.parametrize(
    "labels",
    [
        NAMES,
        y / 3,
        y + 2**62,
        y - 5,
        y.astype("u1"),
        y.astype("M8[D]"),
        y[:, None],
        [1, 1, 1, "1", "1", "1", 2, 2, 2],
        np.ma.array(y),
        pd.array(y, "Int64"),
        pd.Categorical(NAMES, categories=list("zcba")),
        pd.Series(NAMES, dtype="string[pyarrow]"),
        pd.cut(b, 3),
        pl.Series(NAMES, dtype=pl.Enum(list("zcba"))),
        pa.array(NAMES).dictionary_encode(),
    ],
)
def test_labels(labels):
    assert calinski_harabasz_score(B, labels) == pytest.approx(300)


@pytest.mark.parametrize(
    "X",
    [
        *(frame({"z": zeros, "b": HOLED}) for frame in FRAMES),
        *(
            pd.DataFrame({"z": zeros, "b": pd.Series(HOLED, dtype=dtype)})
            for dtype in ("Int64", "Float32", "int64[pyarrow]", "category", "Sparse")
        ),
        pd.DataFrame({"z": zeros, "b": pd.array(HOLED, "Int64").astype(object)}),
        [[0, value] for value in HOLED],
        np.ma.masked_equal(np.c_[zeros, b], 11),
        list(np.ma.masked_equal(np.c_[zeros, b], 11)),
        sparse.csc_array(np.c_[zeros, np.array(HOLED, float)]),
        np.c_[zeros, np.where(b == 11, -np.inf, b)],
    ],
)
def test_a_missing_value_is_located(X):
    with pytest.raises(ValueError, match=r"column ('b'|1), first in row 4"):
        calinski_harabasz_score(X, y)


@pytest.mark.parametrize(
    "X",
    [
        *(
            frame({"z": zeros, "b": column})
            for frame in FRAMES
            for column in (NAMES, list("123456789"), DATES, [[1, 2]] * 9)
        ),
        pd.DataFrame({"z": zeros, "b": pd.to_datetime(DATES, utc=True)}),
        pd.DataFrame({"z": zeros, "b": pd.Categorical(NAMES)}),
        [[0, name] for name in NAMES],
    ],
)
def test_a_column_without_numbers_is_named(X):
    with pytest.raises(ValueError, match=r"text, dates or lists in column ('b'|1)"):
        calinski_harabasz_score(X, y)


@pytest.mark.parametrize(
    "labels",
    [
        [*NAMES[:8], np.nan],
        pd.array([*y[:8], None], "Int64"),
        pd.array([*NAMES[:8], None], "string"),
        pd.Categorical([*NAMES[:8], None]),
        pl.Series([*NAMES[:8], None]),
        np.ma.array(y, mask=b == 22),
    ],
)
def test_a_missing_label_is_located(labels):
    with pytest.raises(ValueError, match="label of row 8 is missing"):
        calinski_harabasz_score(B, labels)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([1] * 8 + [pd.NA], "row 8"),
        ([1] * 8 + [-1], "row 8"),
        (NAMES, "must hold numbers"),
        (zeros, "at least one must be positive"),
        ([1, 2], "inconsistent numbers"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        calinski_harabasz_score(B, y, sample_weight=weights)


def test_magnitudes_whose_squares_overflow_are_refused():
    with pytest.raises(ValueError, match="Change the unit"):
        calinski_harabasz_score(B * 1e200, y)
