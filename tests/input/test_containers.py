"""Any container can be counted and subset."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from skclustval._input import column_names, take_rows

CELLS = np.arange(10.0).reshape(5, 2)
COLUMNS = {"a": CELLS[:, 0], "b": CELLS[:, 1]}
ROWS = np.array([3, 0, 3])


@pytest.mark.parametrize(
    "X",
    [
        CELLS,
        CELLS.tolist(),
        np.ma.array(CELLS),
        pd.DataFrame(COLUMNS, index=[4, 3, 2, 1, 0]),
        pl.DataFrame(COLUMNS),
        pa.table(COLUMNS),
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


@pytest.mark.parametrize("X", [pa.record_batch(COLUMNS), CELLS.view(np.matrix)])
def test_rows_of_containers_that_are_converted(X):
    assert np.array_equal(take_rows(X, ROWS), CELLS[ROWS])


def test_columns_may_be_named_like_the_methods_of_other_containers():
    names = ["collect", "column_names", "compute", "get_columns"]
    assert column_names(pd.DataFrame(np.eye(4), columns=names)) == names


@pytest.mark.parametrize(
    "hold", [list, tuple, np.array, pd.Series, pl.Series, pa.array]
)
def test_rows_of_texts(hold):
    assert np.asarray(take_rows(hold(list("abcde")), ROWS)).tolist() == list("dad")
