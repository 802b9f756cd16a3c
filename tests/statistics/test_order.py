import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, load_iris

from skclustval._statistics import canonical_order

FLAGS = (np.random.default_rng(0).random((200, 12)) < 0.3).astype(float)
TABLES = {"iris": load_iris().data, "digits": load_digits().data[:300], "flags": FLAGS}


def arranged(X):
    return X[np.ix_(*canonical_order(X))]


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("seed", range(3))
def test_a_shuffled_table_is_arranged_alike(name, seed):
    X, rng = TABLES[name], np.random.default_rng(seed)
    assert_array_equal(arranged(rng.permutation(rng.permutation(X), 1)), arranged(X))


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize(
    "change", [lambda X: X * 1e-9, lambda X: X + 1000, sparse.csr_array]
)
def test_shift_unit_and_container_change_nothing(name, change):
    X = TABLES[name]
    assert_array_equal(X[np.ix_(*canonical_order(change(X)))], arranged(X))
