import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from scipy.optimize import isotonic_regression

from skclustval._null.unimodal import (
    along_principal_axes,
    gaussian_copula,
    unimodal_quantiles,
)
from skclustval._statistics import Data
from skclustval._statistics.levels import N_MODES, one_mode


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(-50, 50), min_size=2, max_size=40))
def test_spacings_fall_then_rise_and_the_variance_is_kept(values):
    fitted = unimodal_quantiles(np.array(values, float)[:, None])[:, 0]
    spacings = np.diff(fitted)
    mode = spacings.argmin()
    assert spacings.min() >= 0
    assert (np.diff(spacings[: mode + 1]) <= 1e-9).all()
    assert (np.diff(spacings[mode:]) >= -1e-9).all()
    assert fitted.std() == pytest.approx(np.std(values))


def test_a_unimodal_column_is_kept():
    column = stats.expon.ppf(np.linspace(0.01, 0.99, 50))[:, None]
    np.testing.assert_allclose(unimodal_quantiles(column), column - column.mean())


def test_the_copula_keeps_skew_rank_correlation_and_constants():
    rng = np.random.default_rng(0)
    skewed = np.exp(0.5 * rng.multivariate_normal([0, 0], [[1, 0.7], [0.7, 1]], 2000))
    drawn = gaussian_copula(np.c_[skewed, np.full(2000, 3.0)]).draw(rng)
    assert stats.skew(drawn[:, :2]) == pytest.approx(stats.skew(skewed), rel=0.3)
    assert stats.spearmanr(drawn[:, :2])[0] == pytest.approx(0.68, abs=0.05)
    assert not drawn[:, 2].any()


def test_principal_margins_keep_mean_and_covariance_but_fill_the_valley():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2000, 2))
    X[::2] += 10
    drawn = along_principal_axes(Data(X)).draw(rng)
    np.testing.assert_allclose(drawn.mean(axis=0), X.mean(axis=0), atol=0.3)
    np.testing.assert_allclose(np.cov(drawn.T), np.cov(X.T), rtol=0.1)
    in_valley = [np.mean(abs(rows.mean(axis=1) - 5) < 2) for rows in (X, drawn)]
    assert in_valley[0] < 0.001 and in_valley[1] > 0.1


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.integers(-50, 50), min_size=2, max_size=40))
def test_one_mode_is_the_best_pair_of_isotonic_fits(values):
    values, errors = np.sort(np.array(values, float)), []
    for mode in np.linspace(1, len(values), N_MODES, dtype=int):
        falling = isotonic_regression(np.diff(values)[: mode - 1], increasing=False).x
        rising = isotonic_regression(np.diff(values)[mode - 1 :]).x
        errors.append(
            ((np.r_[values[0], falling, rising].cumsum() - values) ** 2).sum()
        )
    assert ((one_mode(values) - values) ** 2).sum() == pytest.approx(
        min(errors), abs=1e-9
    )
