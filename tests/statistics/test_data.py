"""Wide data on the axes that its rows span."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import pdist

from skclustval._statistics import Data

WIDE = np.random.default_rng(0).exponential(size=(20, 300))


@pytest.mark.parametrize(
    ("unit", "offset"), [(1, 0), (1e-120, 0), (1e120, 0), (1, 1e6)]
)
def test_the_distances_stay(unit, offset):
    X = WIDE[[0, *range(20)]] * unit + offset
    spanned = Data(X).spanned.X
    assert spanned.shape == (21, 19)
    assert_allclose(pdist(spanned) / unit, pdist(X) / unit, atol=1e-8)


def test_the_order_of_rows_and_columns_does_not_matter():
    assert_allclose(Data(WIDE[::-1, ::-1]).spanned.X[::-1], Data(WIDE).spanned.X)


def test_other_metrics_and_long_tables_are_left_alone():
    for data in Data.read(WIDE, "manhattan"), Data(WIDE.T), Data(0 * WIDE):
        assert data.spanned is data


def test_tight_clusters_that_are_far_apart_keep_their_columns():
    data = Data(np.r_[WIDE, WIDE + 3e8])
    assert data.spanned is data
