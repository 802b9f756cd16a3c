import numpy as np
import pytest
from numpy.testing import assert_array_equal

from skclustval._statistics import Data, Sample, draw_rows, parted_share
from skclustval._statistics.levels import _one_hot_blocks

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 4))


def widest_gap(column):
    return np.diff(np.sort(column)).max() / np.ptp(column)


def test_the_draw_ignores_the_order_of_the_table():
    shuffled = RNG.permutation(X)
    assert_array_equal(*(one[draw_rows(Data(one), 50)] for one in (X, shuffled)))


def test_a_row_is_drawn_as_often_as_its_weight_and_a_group_once():
    weights = np.arange(300) % 3
    drawn = draw_rows(Data(X, weights=weights * 1.0), 1000)
    assert_array_equal(np.bincount(drawn, minlength=300), weights)
    groups = np.arange(300) // 3
    assert sorted(groups[draw_rows(Data(X), 1000, groups)]) == list(range(100))


@pytest.mark.parametrize(
    "column",
    [
        RNG.integers(0, 2, 300),
        RNG.choice([0, 1, 5, 10], 300),
        RNG.choice(5, 300, p=[0.45, 0.04, 0.02, 0.04, 0.45]),
        np.log1p(RNG.integers(0, 30, 300)),
    ],
    ids=["flag", "uneven codes", "rare middle", "log of counts"],
)
def test_the_steps_of_a_column_are_filled(column):
    sample = Sample(Data(np.c_[column, X]), 300)
    filled = sample.data.X[:, sample.columns.tolist().index(0)]
    assert widest_gap(filled) < 0.1 < widest_gap(column)
    assert np.corrcoef(filled, column[sample.rows])[0, 1] > 0.8


def test_a_chasm_between_runs_of_levels_stays():
    column = RNG.choice([0.0, 1, 2, 20, 21, 22], (300, 1))
    assert widest_gap(Sample(Data(column), 300).data.X[:, 0]) > 0.7


@pytest.mark.parametrize("noise", [0, 0.01])
def test_repeats_of_many_specimens_count_once(noise):
    scans = RNG.normal(np.repeat(X[:60], 3, axis=0), noise)
    assert sorted(Sample(Data(scans), 300).rows // 3) == list(range(60))
    assert len(Sample(Data(X), 300).rows) == 300


@pytest.mark.parametrize("n_features", [1, 5, 500])
def test_only_real_groups_are_plainly_apart(n_features):
    rows, labels = RNG.normal(size=(100, n_features)), np.arange(100) % 2
    halves = (rows @ np.linalg.svd(rows, full_matrices=False)[2][0] > 0).astype(int)
    assert parted_share(Data(rows), halves) == 0
    rows[:, 0] += 12 * labels
    assert parted_share(Data(rows), labels) == 1


@pytest.mark.parametrize("n_features", [1, 2, 5])
def test_chance_and_even_spacing_make_no_replicates(n_features):
    rng = np.random.default_rng(0)
    clouds = [rng.normal(size=(100, n_features)) for _ in range(100)]
    assert sum(Sample(Data(cloud), 100).n_sets > 0 for cloud in clouds) <= 2
    line = np.linspace(0, 1, 100)[:, None] * np.ones(n_features)
    assert Sample(Data(line), 100).n_sets == 0


def test_rare_flags_that_never_meet_are_no_category():
    is_on = np.random.default_rng(0).random((300, 200)) < 0.02
    assert not list(_one_hot_blocks(is_on))
    with_category = np.c_[is_on, np.eye(3, dtype=bool)[np.arange(300) % 3]]
    assert [sorted(one) for one in _one_hot_blocks(with_category)] == [[200, 201, 202]]
