import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA, FactorAnalysis, KernelPCA
from sklearn.feature_selection import SequentialFeatureSelector, VarianceThreshold
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import Pipeline
from sklearn.utils import estimator_checks

from skclustval import (
    ClusterIndexSearch,
    FullDataSplit,
    GapStatistic,
    make_cluster_scorer,
)
from skclustval.cluster import KMeans
from skclustval.feature_selection import (
    CorrelationFilter,
    MissingValueFilter,
    _correlation,
    _sparse,
)

FILTERS = [MissingValueFilter(), CorrelationFilter()]
TABLE = pd.DataFrame(
    {
        "celsius": [0.0, 10, 20, None],
        "note": [None, None, None, "ok"],
        "fahrenheit": pd.array([32, 50, 68, 86], "Int64"),
        "site": pd.Categorical(["a", "b", "c", None]),
        "day": pd.to_datetime(["2020-01-09", None, "2020-01-01", "2020-01-20"]),
    }
)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize("estimator", FILTERS, ids=repr)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform_pandas,
        estimator_checks.check_set_output_transform_polars,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_names_and_set_output(estimator, check):
    check(type(estimator).__name__, estimator)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas])
def test_a_mixed_table_keeps_its_dtypes(form):
    table = form(TABLE)
    steps = [("missing", MissingValueFilter()), ("repeats", CorrelationFilter())]
    pipeline = Pipeline(steps)
    kept = pipeline.fit_transform(table)
    assert_allclose(pipeline[0].missing_shares_, [0.25, 0.75, 0, 0.25, 0.25])
    assert pipeline.get_feature_names_out().tolist() == ["celsius", "site", "day"]
    assert kept.equals(table[["celsius", "site", "day"]])


def test_the_type_of_the_output_is_settled_at_fit():
    fitted = MissingValueFilter().fit(TABLE)
    only_numbers = pd.DataFrame(np.nan, [0], TABLE.columns)
    assert isinstance(fitted.transform(only_numbers), pd.DataFrame)
    assert isinstance(fitted.fit_transform(TABLE[["celsius"]]), np.ndarray)


def test_missing_cells_of_lists_and_sparse_matrices():
    rows = [[1, None, "a"], [2, None, "b"]]
    assert MissingValueFilter().fit_transform(rows).tolist() == [[1, "a"], [2, "b"]]
    X = sparse.csr_array([[0, np.nan, 0], [0, 1, np.nan], [0, np.nan, 2]])
    assert_allclose(MissingValueFilter().fit(X).missing_shares_, [0, 2 / 3, 1 / 3])


def test_faults_are_named():
    with pytest.raises(ValueError, match=r"misses at least 25\.0%"):
        MissingValueFilter(0).fit(TABLE[["celsius", "note"]])
    with pytest.raises(ValueError, match="between 0 and 1, not 90"):
        CorrelationFilter(90).fit(TABLE)


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(
    st.integers(0, 99),
    st.sampled_from([("pearson", 0), ("pearson", 0.3), ("spearman", 0)]),
    st.sampled_from([np.asarray, sparse.csr_array, lambda X: X * 1e-200 + 1e-194]),
)
def test_equals_a_greedy_pass_over_pandas_correlations(seed, setting, form):
    rng, (method, missing) = np.random.default_rng(seed), setting
    X = rng.normal(size=(30, 3)) @ rng.normal(size=(3, 20))
    X[:, 4] = 0.1
    X[rng.random(X.shape) < missing] = np.nan
    correlations = pd.DataFrame(X).corr(method, min_periods=10).abs().to_numpy()
    expected = []
    for j in range(20):
        high = [i for i in sorted(set(expected)) if correlations[i, j] >= 0.85]
        expected.append(high[0] if high and j != 4 else j)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_correlation, "BLOCK_WIDTH", 7)
        fitted = CorrelationFilter(0.85, method=method).fit(form(X))
    assert_array_equal(fitted.representatives_, expected)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
@pytest.mark.parametrize("missing", [0, 0.05])
@pytest.mark.parametrize("threshold", [0, 0.1, 0.5, 0.9, 1])
def test_sparse_products_equal_dense_ones(method, missing, threshold, monkeypatch):
    monkeypatch.setattr(_sparse, "COST_OF_TERM", 0)
    monkeypatch.setattr(_sparse, "BLOCK_TERMS", 2000)
    estimator = CorrelationFilter(threshold, method=method)
    for seed in range(3):
        rng = np.random.default_rng(seed)
        X = rng.integers(-2, 4, (61, 20)) * (rng.random((61, 20)) < rng.random(20) ** 3)
        flag = rng.random(61) < 0.5  # it shares no row with its opposite
        noisy = X * rng.uniform(0.5, 1.5, X.shape)
        X = np.c_[X, flag, ~flag, noisy, -1e-200 * X, X[:, :3] + 1e9, np.zeros(61)]
        X[rng.random(X.shape) < missing] = np.nan
        X = X[:, rng.permutation(X.shape[1])]
        expected = estimator.fit(X).representatives_
        assert_array_equal(
            estimator.fit(sparse.csr_array(X)).representatives_, expected
        )


def test_a_threshold_of_one_drops_only_exact_repeats():
    x = np.random.default_rng(0).normal(size=50)
    X = np.c_[x, 1e3 - x / 3, x + 0.01 * x**2]
    assert CorrelationFilter(1).fit(X).get_support().tolist() == [True, False, True]


def sequential(direction):
    return SequentialFeatureSelector(
        KMeans(3, random_state=0),
        n_features_to_select=2,
        direction=direction,
        scoring=make_cluster_scorer("silhouette"),
        cv=FullDataSplit(),
    )


@pytest.mark.parametrize(
    "step",
    [
        *FILTERS,
        VarianceThreshold(2),
        PCA(2),
        KernelPCA(2, kernel="rbf", gamma=0.005),
        FactorAnalysis(2, random_state=0),
        sequential("forward"),
        sequential("backward"),
    ],
    ids=lambda step: type(step).__name__,
)
def test_reducers_compose_with_scorers_and_searches(step):
    centres = [[0, 0, 0, 0, 0], [12, 0, 12, 0, 0], [0, 12, 12, 0, 0]]
    X, groups = make_blobs(90, centers=centres, random_state=0)
    pipeline = Pipeline([("reduce", step), ("cluster", KMeans(random_state=0))])
    grid = GridSearchCV(
        pipeline,
        {"cluster__n_clusters": [2, 3, 4]},
        scoring=make_cluster_scorer("silhouette"),
        cv=FullDataSplit(),
    )
    for search in (
        grid,
        ClusterIndexSearch(pipeline, random_state=0),
        GapStatistic(pipeline, n_references=20, random_state=0),
    ):
        assert adjusted_rand_score(search.fit(X).predict(X), groups) == 1


def test_periods_correlate_and_other_objects_are_kept():
    table = pd.DataFrame(
        {
            "count": range(12),
            "month": pd.period_range("2020-01", periods=12, freq="M"),
            "band": pd.interval_range(0, 12),
        }
    )
    assert CorrelationFilter().fit(table).get_support().tolist() == [True, False, True]
