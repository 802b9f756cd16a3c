import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skclustval._statistics import Data, screen


def with_far_rows(X):
    X[5] *= 1e6
    X[9] *= 1e25
    return X


# Each with whether float32 should decide most rows.
TABLES = {
    "plain": (lambda X: X, True),
    "float32": (lambda X: X.astype(np.float32), True),
    "offset": (lambda X: X + 1e9, True),
    "sorted": (lambda X: np.sort(X, axis=0), True),
    "ties": (lambda X: np.sign(X), True),
    "far rows": (with_far_rows, True),
    "close clusters": (lambda X: X + 300 * np.sign(X[:, :1]), True),
    "remote clusters": (lambda X: X + 1e7 * np.digitize(X[:, :1], [-0.4, 0.4]), False),
    "piles": (lambda X: X[np.arange(len(X)) % 3], False),
    "tiny": (lambda X: X * 1e-25, False),
    "huge": (lambda X: X * 1e25, False),
}


def record_decisions(monkeypatch, kind):
    """Give a list that gains, for each search by a screen, the rows it decided."""
    search, record = kind.search, []

    def recording(*arguments):
        record.append(search(*arguments))
        return record[-1]

    monkeypatch.setattr(kind, "search", recording)
    return record


@pytest.fixture
def decided(monkeypatch):
    """Screen small data, in two blocks, and record which rows that decides."""
    monkeypatch.setattr(screen, "FEWEST_PAIRS", 0)
    monkeypatch.setattr(screen, "N_COLUMNS", 640)
    return record_decisions(monkeypatch, screen.Screen)


@pytest.fixture
def X():
    return np.random.default_rng(0).normal(size=(1001, 21))


def assert_same_neighbors(data, count):
    matrix = data.distances_to() + np.diag(np.full(data.n_rows, np.inf))
    expected = np.argsort(matrix, kind="stable")[:, :count]
    distances, rows = data.neighbors(count)
    assert_array_equal(rows, expected)
    assert_array_equal(distances, np.take_along_axis(matrix, expected, axis=1))


@pytest.mark.parametrize("table", TABLES)
def test_neighbors_are_those_of_the_sorted_matrix(X, table, decided):
    change, is_easy = TABLES[table]
    assert_same_neighbors(Data(change(X)), 10)
    assert (decided[0].mean() > 0.5) == is_easy


@pytest.mark.parametrize("metric", ["cosine", "sqeuclidean", "mahalanobis"])
def test_metrics_that_embed_the_rows_are_screened(X, metric, decided):
    assert_same_neighbors(Data.read(X + 5, metric), 1)
    assert decided[0].all()


def test_some_rows_find_their_nearest_among_some_columns(X, decided):
    data, other = Data(X[:300].astype(np.float32)), Data(X[300:].round())
    rows, columns = np.arange(299, 50, -1), np.arange(700, 20, -1)
    expected = columns[data.distances_to(other, columns)[rows].argmin(axis=1)]
    assert_array_equal(data.nearest(other, rows=rows, columns=columns), expected)
    assert decided[0].all()
