import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skclustval._statistics import Data, kd_screen
from tests.statistics.test_screen import TABLES, assert_same_neighbors, record_decisions


@pytest.fixture
def decided(monkeypatch):
    """Give small data a tree, and record which rows that decides."""
    monkeypatch.setattr(kd_screen, "FEWEST_ROWS", 0)
    return record_decisions(monkeypatch, kd_screen.TreeScreen)


@pytest.fixture
def X():
    return np.random.default_rng(0).normal(size=(2100, 3))


@pytest.mark.parametrize("table", TABLES)
def test_neighbors_are_those_of_the_sorted_matrix(X, table, decided):
    assert_same_neighbors(Data(TABLES[table][0](X)), 10)
    assert (decided[0].mean() > 0.5) == (table not in ("ties", "piles"))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "sqeuclidean"])
def test_ties_on_a_lattice_go_to_the_lower_row(X, metric, decided):
    assert_same_neighbors(Data.read((5 * X).round() + 0.5, metric), 4)
    assert decided[0].mean() > 0.5


def test_some_rows_find_their_nearest_among_some_columns(X, decided):
    data, other = Data(X.astype(np.float32)), Data(np.r_[X, -X].round(1))
    rows, columns = np.arange(2099, 50, -1), np.arange(4000, 20, -1)
    expected = columns[data.distances_to(other, columns)[rows].argmin(axis=1)]
    assert_array_equal(data.nearest(other, rows=rows, columns=columns), expected)
    assert decided[0].all()
