"""Any container can be counted and subset."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from skclustval._input import take_rows

CELLS = np.arange(10.0).reshape(5, 2)
COLUMNS = {"a": CELLS[:, 0], "b": CELLS[:, 1]}
ROWS = np.array([3, 0, 3])


@pytest.mark.parametrize(
    "X",
    [
        CELLS,
        CELLS.tolist(),
        CELLS.view(np.matrix),
        np.ma.array(CELLS),
        pd.DataFrame(COLUMNS, index=[4, 3, 2, 1, 0]),
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
        pa.record_batch(COLUMNS),
    ],
)
@pytest.mark.parametrize("rows", [ROWS, ROWS.tolist(), []])
def test_rows_keep_their_container(X, rows):
    taken = take_rows(X, rows)
    assert type(taken) is type(X)
    assert np.array_equal(np.asarray(taken).reshape(-1, 2), CELLS[rows])


@pytest.mark.parametrize("kind", ["array", "matrix"])
@pytest.mark.parametrize("form", ["csr", "csc", "coo", "lil", "dok", "dia", "bsr"])
def test_rows_of_any_sparse_format(form, kind):
    X = getattr(sparse, f"{form}_{kind}")(CELLS)
    assert np.array_equal(take_rows(X, ROWS).toarray(), CELLS[ROWS])


def test_rows_of_a_lazy_frame():
    assert np.array_equal(take_rows(pl.LazyFrame(COLUMNS), ROWS), CELLS[ROWS])


@pytest.mark.parametrize(
    "hold", [list, tuple, np.array, pd.Series, pl.Series, pa.array]
)
def test_rows_of_texts(hold):
    assert np.asarray(take_rows(hold(list("abcde")), ROWS)).tolist() == list("dad")
