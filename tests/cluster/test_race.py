import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skclustval.cluster import BoxPath, KMeans, _descent, _race, path_for

K = [1, 2, 4, 5, 7, 10]


def paths(seed=0):
    kmeans = KMeans(random_state=seed)
    return BoxPath(kmeans, "n_clusters"), path_for(kmeans)


def box(n_rows, n_features, seed=0):
    rows = np.random.default_rng(seed).random((n_rows, n_features))
    return rows / np.sqrt(np.arange(1, n_features + 1))


@pytest.mark.parametrize("shape", [(11, 3), (150, 1), (1001, 5), (500, 16), (300, 70)])
def test_racing_starts_end_as_low_as_plain_ones(shape):
    found, expected = np.log(
        [
            [path.within_ss(box(*shape, seed), K) for path in paths(seed)]
            for seed in range(30)
        ]
    ).transpose(1, 0, 2)
    assert (abs((found - expected).mean(axis=0)) < 0.2 * expected.std(axis=0)).all()


@pytest.mark.parametrize("n_features", [2, 15, 16, 40])
def test_the_sums_of_squares_are_those_of_the_labels(n_features):
    X, path = box(777, n_features), paths()[0]
    expected = [
        sum(X[labels == c].var(axis=0).sum() * (labels == c).sum() for c in range(k))
        for k, labels in zip(K, path.labels(X, K), strict=True)
    ]
    assert_allclose(path.within_ss(X, K), expected, rtol=5e-4)


def test_a_call_for_each_k_changes_nothing(monkeypatch):
    X, path = box(600, 4), paths()[0]
    expected = path.within_ss(X, K)
    monkeypatch.setattr(_descent, "LARGE_ITERATION", 100_000)
    assert_array_equal(path.within_ss(X, K), expected)


def test_a_box_too_large_to_race_gets_plain_starts(monkeypatch):
    monkeypatch.setattr(_race, "MAX_ROWS", 599)
    assert_array_equal(*(path.within_ss(box(600, 4), K) for path in paths()))
