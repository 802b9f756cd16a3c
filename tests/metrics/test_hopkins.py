import numpy as np
import pandas as pd
import pytest
from scipy import sparse, stats
from scipy.spatial.distance import cdist

from skclustval.metrics import _hopkins, hopkins_statistic

X = np.random.default_rng(0).normal(size=(80, 3))


@pytest.mark.parametrize("power", [None, 1])
def test_equals_the_formula(power):
    rng = np.random.default_rng([4, 1])
    probes = rng.uniform(X.min(axis=0), X.max(axis=0), (10, 3))
    rows = rng.choice(80, 10, replace=False)
    u = (cdist(probes, X).min(axis=1) ** (power or 3)).sum()
    w = (np.sort(cdist(X[rows], X))[:, 1] ** (power or 3)).sum()
    assert hopkins_statistic(X, power=power, random_state=4) == pytest.approx(
        u / (u + w)
    )


def test_uniform_data_follows_the_beta_distribution():
    values = [
        hopkins_statistic(
            np.random.default_rng(seed).random((400, 2)), n_probes=20, random_state=seed
        )
        for seed in range(200)
    ]
    assert stats.kstest(values, stats.beta(20, 20).cdf).pvalue > 0.01


def test_a_lattice_is_below_a_half_and_repeated_rows_reach_one():
    lattice = np.indices((20, 20)).reshape(2, -1).T
    assert (
        np.mean([hopkins_statistic(lattice, random_state=s) for s in range(20)]) < 0.45
    )
    assert hopkins_statistic(np.repeat(X, 2, axis=0), random_state=0) > 0.99


def ratings(rng):
    return rng.integers(1, 6, (500, 3))


def with_a_filled_cell(rng):
    values = ratings(rng).astype(float)
    values[0] = values.mean(axis=0)
    return values


DISCRETE = {
    "ratings": ratings,
    "one rating": lambda rng: ratings(rng)[:, :1],
    "binary": lambda rng: rng.integers(0, 2, (500, 4)),
    "rounded": lambda rng: np.floor(rng.random((500, 2)) * 10) / 10,
    "mixed": lambda rng: np.c_[ratings(rng), 4 * rng.random(500)],
    "computed": lambda rng: (
        (ratings(rng) * 0.1 + (noise := rng.random((500, 3)))) - noise
    ),
    "filled": with_a_filled_cell,
}


@pytest.mark.parametrize("kind", DISCRETE)
def test_uniform_discrete_data_is_near_a_half(kind):
    values = [
        hopkins_statistic(DISCRETE[kind](np.random.default_rng(s)), random_state=s)
        for s in range(30)
    ]
    assert np.mean(values) == pytest.approx(0.5, abs=0.05)


def test_clustered_ratings_stay_high():
    for seed in range(20):
        rng = np.random.default_rng(seed)
        liked = rng.integers(1, 3, (500, 3)) + 3 * rng.integers(0, 2, (500, 1))
        assert hopkins_statistic(liked, random_state=seed) > 0.85


@pytest.mark.parametrize(
    "hold", [sparse.coo_array, lambda X: X * 0.1, lambda X: X + 1_700_000_000 * 10**9]
)
def test_discrete_data_in_any_unit_container_and_blocks(hold, monkeypatch):
    values = ratings(np.random.default_rng(0)) - 1
    expected = hopkins_statistic(values, random_state=0)
    monkeypatch.setattr(_hopkins, "BLOCK_CELLS", 100)
    assert hopkins_statistic(hold(values), random_state=0) == pytest.approx(expected)


@pytest.mark.parametrize(
    "held",
    [X + 1.7e9, X * 1e-120, X.astype("f4"), sparse.csr_array(X), pd.DataFrame(X)],
)
def test_shift_unit_and_container_change_nothing(held):
    expected = hopkins_statistic(X, random_state=0)
    assert hopkins_statistic(held, random_state=0) == pytest.approx(expected, rel=1e-5)


def test_many_features_do_not_overflow():
    wide = np.random.default_rng(0).random((50, 2000)) * 1e3
    assert 0 <= hopkins_statistic(wide, power=2000, random_state=0) <= 1


@pytest.mark.parametrize("shape", [(200, 50), (60, 500)])
def test_wide_uniform_data_is_near_a_half(shape):
    wide = np.random.default_rng(0).random(shape)
    assert hopkins_statistic(wide, random_state=0) == pytest.approx(0.5, abs=0.1)
    wide[::2] += 1
    assert hopkins_statistic(wide, random_state=0) > 0.9


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.ones((5, 2)), {}, "two distinct rows"),
        (X, {"n_probes": 81}, "more than the 80 rows"),
        (X, {"n_probes": 0}, "n_probes"),
        (X, {"power": 0}, "power"),
        (sparse.eye_array(20, 2_000_000), {}, "TruncatedSVD"),
    ],
)
def test_refusals(data, options, message):
    with pytest.raises(ValueError, match=message):
        hopkins_statistic(data, **options)
