import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize

from skclustval import AutoCluster, ClusterReport
from skclustval.datasets import make_customers, make_voltammograms
from skclustval.metrics import silhouette_score
from skclustval.model_selection.auto._units import find_steps
from skclustval.preprocessing import TablePreparer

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
    "a count and a size": np.c_[RNG.poisson(9, 300), RNG.normal(99, 20, 300)],
    "a size and an amount": np.c_[RNG.normal(45, 12, 300), RNG.gamma(1, 80, 300)],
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
    with pytest.warns(UserWarning, match="pigeon"):
        assert np.mean(auto.predict(new) == auto.labels_) > 0.97
    assert auto.score(table) == pytest.approx(auto.best_score_)


def test_a_given_preparer_is_cloned_and_tuned():
    given = TablePreparer(weights={"age": 5})
    auto = AutoCluster(prepare=given, random_state=0).fit(CUSTOMERS)
    Z = clone(given).fit_transform(CUSTOMERS)
    assert not hasattr(given, "weights_")
    assert_array_equal(auto.preparer_.transform(CUSTOMERS), Z)
    plain = AutoCluster(prepare=None, random_state=0).fit(Z)
    assert_array_equal(auto.labels_, plain.labels_)
    other = clone(auto).set_params(prepare__weights={"age": 2}).fit(CUSTOMERS)
    assert other.preparer_.weights_.max() == 2


def test_equal_incomplete_rows_are_predicted_as_they_were_fitted():
    rng = np.random.default_rng(0)
    X = rng.normal(8 * rng.integers(0, 2, (400, 2))).round()
    X[rng.random(X.shape) < 0.15] = np.nan
    auto = AutoCluster(random_state=0).fit(X)
    assert auto.n_clusters_ > 1
    assert_array_equal(auto.predict(X), auto.labels_)


@pytest.mark.parametrize("table", [CUSTOMERS, WINE])
@pytest.mark.parametrize("model", [AutoCluster(k_values=[3]), TablePreparer()])
def test_errors_about_new_rows_name_the_mend(model, table):
    model = clone(model).fit(table)
    apply = getattr(model, "predict", model.transform)
    with pytest.raises(ValueError, match=r"df\.iloc\[\[0\]\]"):
        apply(table.iloc[0])
    for new in table.iloc[:, ::-1], table.assign(extra=1):
        with pytest.raises(ValueError, match="select them"):
            apply(new)


def test_a_long_raw_table_is_prepared_on_the_anchors():
    made = make_customers(20_000, random_state=0)
    auto = AutoCluster(k_values=range(1, 7), random_state=0)
    assert (
        adjusted_rand_score(made.target, auto.fit_predict(pl.DataFrame(made.data)))
        > 0.95
    )
