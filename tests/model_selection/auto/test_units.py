import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from skclustval import AutoCluster, ClusterReport
from skclustval.datasets import make_customers, make_voltammograms
from skclustval.metrics import silhouette_score
from skclustval.model_selection.auto._units import find_steps

RNG = np.random.default_rng(0)
WINE, CULTIVARS = load_wine(return_X_y=True, as_frame=True)
CUSTOMERS = pd.DataFrame(make_customers(300, random_state=0).data)
SAME_UNITS = {
    "pixels": load_digits().data,
    "lengths": load_iris().data,
    "components": PCA(10).fit_transform(load_breast_cancer().data),
    "voltammograms": make_voltammograms(electrodes={"a": 1}, random_state=0).data["a"],
    "unit vectors": normalize(RNG.normal(size=(200, 20)) * np.r_[30, np.ones(19)]),
    "a long map": RNG.random((500, 2)) * [800, 130],
    "groups along one column": RNG.normal(
        np.outer(np.arange(200) % 2, [40, 0, 0, 0, 0])
    ),
}
OTHER_UNITS = {
    "wine": WINE.to_numpy(),
    "breast cancer": load_breast_cancer().data,
    "age and income": RNG.normal(size=(200, 2)) * [12, 20_000],
    "one small column": RNG.normal(size=(200, 4)) * [50, 60, 40, 0.1],
}


@pytest.mark.parametrize("name", [*SAME_UNITS, *OTHER_UNITS])
def test_only_different_units_are_scaled(name):
    steps = find_steps((SAME_UNITS | OTHER_UNITS)[name], "euclidean", "auto")
    assert bool(steps) == (name in OTHER_UNITS)


def test_unscaled_wine_gives_its_cultivars():
    fits = [AutoCluster(random_state=seed).fit(WINE) for seed in range(5)]
    assert all(adjusted_rand_score(CULTIVARS, one.labels_) > 0.8 for one in fits)
    assert "standardised" in fits[0].summary()
    expected = silhouette_score(fits[0].preparer_.transform(WINE), fits[0].labels_)
    assert ClusterReport(fits[0], WINE).to_dict()["silhouette"] == pytest.approx(
        expected
    )


def test_without_preparation_a_doubt_names_the_column():
    auto = AutoCluster(prepare=None, random_state=0).fit(WINE)
    assert any("'proline'" in doubt for doubt in auto.doubts_)


@pytest.mark.parametrize("name", SAME_UNITS)
def test_names_and_missing_cells_leave_one_unit_alone(name):
    X = SAME_UNITS[name][::2].copy()
    X = X[:, np.ptp(X, axis=0) > 0]
    X[5, 1] = np.nan
    table = pd.DataFrame(X).add_prefix("x")
    named = table.assign(id=np.arange(len(X)), name=[f"r{r}" for r in range(len(X))])
    for given in X, named:
        Z = find_steps(given, "euclidean", "auto")[0].transform(given)
        assert np.isfinite(Z).all()
        assert_array_equal(np.delete(Z, 5, axis=0), np.delete(X, 5, axis=0))


def test_many_ratings_beside_an_amount_are_no_spectrum():
    X = np.c_[RNG.integers(1, 6, (200, 20)), RNG.normal(size=200) * 1e4]
    assert find_steps(X, "euclidean", "auto")


def test_a_numeric_table_gives_the_same_as_an_array():
    table = CUSTOMERS.select_dtypes(["number", "bool"])
    auto = AutoCluster(random_state=0)
    assert_array_equal(auto.fit_predict(table), auto.fit_predict(table.to_numpy(float)))


@pytest.mark.parametrize("hold", [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas])
def test_a_raw_table_is_fitted_and_predicted(hold):
    auto = AutoCluster(random_state=0).fit(table := hold(CUSTOMERS))
    assert auto.n_clusters_ == 4 and "7 of the 11 columns" in " ".join(
        auto.summary().split()
    )
    assert_array_equal(auto.predict(table), auto.labels_)
    new = hold(CUSTOMERS.assign(channel="pigeon"))
    assert np.mean(auto.predict(new) == auto.labels_) > 0.97
    assert auto.score(table) == pytest.approx(auto.best_score_)


def test_a_long_raw_table_is_prepared_on_the_anchors():
    made = make_customers(20_000, random_state=0)
    auto = AutoCluster(k_values=range(1, 7), random_state=0)
    assert (
        adjusted_rand_score(made.target, auto.fit_predict(pl.DataFrame(made.data)))
        > 0.95
    )
