"""Tied neighbours: the earlier row comes first, whatever the weights and the unit."""

import numpy as np
import pytest

from skclustval import metrics
from tests import naive


def test_a_row_s_copies_follow_an_earlier_equal_row():
    X, labels, weights = [[0], [0], [5], [5]], [0, 1, 1, 1], [1, 3, 2, 2]
    value = metrics.connectivity_score(X, labels, sample_weight=weights, n_neighbors=2)
    assert value == pytest.approx(4.5)


@pytest.mark.parametrize("unit", [1, 0.1])
@pytest.mark.parametrize(("n_levels", "n_features"), [(3, 1), (4, 2), (4, 4)])
@pytest.mark.parametrize("name", ["connectivity", "wcnn", "dunn_nn"])
def test_weights_equal_repeated_rows_on_a_grid(name, n_levels, n_features, unit):
    score = getattr(metrics, f"{name}_score")
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = rng.integers(0, n_levels, (80, n_features))
        labels, weights = rng.integers(0, 2, 80), rng.integers(0, 7, 80)
        rows = np.repeat(np.arange(80), weights)
        expected = naive.find_twin(name)(X[rows], labels[rows], 25)
        expected *= unit if name == "dunn_nn" else 1
        weighted = score(X * unit, labels, sample_weight=weights, n_neighbors=25)
        repeated = score(X[rows] * unit, labels[rows], n_neighbors=25)
        assert [weighted, repeated] == pytest.approx([expected] * 2)
