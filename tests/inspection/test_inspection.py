import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture

from skclustval import ClusterIndexSearch
from skclustval._inspection import sample_rows, silhouettes
from skclustval._inspection.clustering import Clustering
from skclustval._inspection.features import Profiles
from skclustval._inspection.tables import encode_texts, format_number
from skclustval.cluster import KMeans
from skclustval.metrics import silhouette_samples

X, y = make_blobs(120, 3, random_state=0)


def profile(table, labels=y):
    return Profiles(Clustering(table, labels), np.arange(len(set(labels))))


@pytest.mark.parametrize(
    "estimator",
    [KMeans(3), GaussianMixture(3), ClusterIndexSearch(AgglomerativeClustering())],
    ids=lambda estimator: type(estimator).__name__,
)
def test_stored_labels_are_never_paired_with_other_rows(estimator):
    labels = estimator.fit_predict(X)
    for rows in (np.arange(120), np.arange(120)[::-1], np.arange(50)):
        assert_array_equal(
            Clustering.from_estimator(estimator, X[rows]).codes, labels[rows]
        )


def test_other_rows_are_refused_without_predict():
    with pytest.raises(ValueError, match="fitted on 120 and cannot predict"):
        Clustering.from_estimator(AgglomerativeClustering().fit(X), X[:50])


@settings(max_examples=30, derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 3000), min_size=1, max_size=12), st.integers(50, 500))
def test_a_sample_is_small_and_misses_no_cluster(sizes, most):
    codes = np.repeat(np.arange(len(sizes)) - 1, sizes)
    rows = sample_rows(codes, most)
    assert set(codes[rows]) == set(codes)
    assert len(set(rows)) == len(rows) <= 1.25 * most + len(sizes)


def test_sampled_silhouettes_are_exact_for_their_rows(monkeypatch):
    monkeypatch.setattr(silhouettes, "MAX_EXACT_ROWS", 100)
    monkeypatch.setattr(silhouettes, "SAMPLE_ROWS", 300)
    X, y = make_blobs([2000, 900, 10], random_state=0)
    y[:40] = -1
    found, exact = silhouettes.Silhouettes(Clustering(X, y)), silhouette_samples(X, y)
    assert len(found.rows) < 350
    assert_allclose(found.widths, exact[found.rows])
    assert found.mean == pytest.approx(np.nanmean(exact), abs=0.03)


@pytest.mark.parametrize(
    ("table", "shift", "unit"),
    [
        (X, 0, 1),
        (X.tolist(), 0, 1),
        (sparse.coo_array(X), 0, 1),
        (pd.DataFrame(X).astype("Float64"), 0, 1),
        (X + 1.7e9, 1.7e9, 1),
        (sparse.csr_array(X + 1.7e9), 1.7e9, 1),
        (X * 1e-9, 0, 1e-9),
    ],
    ids=["array", "list", "sparse", "nullable", "shifted", "sparse-shifted", "tiny"],
)
def test_profiles_equal_a_group_by(table, shift, unit):
    found, groups = profile(table), pd.DataFrame(X).groupby(y)
    assert_allclose((found.means - shift) / unit, groups.mean(), atol=1e-6)
    assert_allclose(found.spreads / unit, groups.std(ddof=0), atol=1e-6)
    contrasts = (groups.mean() - X.mean(axis=0)) / X.std(axis=0)
    assert_allclose(found.contrasts, contrasts, atol=1e-6)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame, pa.table])
def test_mixed_columns_become_means_and_shares(frame):
    columns = {
        "n": [1, None, 5, 7],
        "text": ["a", "a", None, None],
        "flag": [True, True, True, False],
        "id": ["p", "q", "r", "s"],
    }
    found = profile(frame(columns), [0, 0, 1, 1])
    labels = [feature.label for feature in found.features]
    assert dict(zip(labels, found.means.T.tolist(), strict=True)) == {
        "n": [1, 6],
        "n = missing": [0.5, 0],
        "text = a": [1, 0],
        "text = missing": [0, 1],
        "flag = True": [1, 0.5],
    }
    assert [labels[at] for at in found.distinctive(1, 1)] == ["text = missing"]


def test_a_constant_column_sets_no_cluster_apart():
    for table in (np.full((120, 2), 0.1), sparse.csr_array(np.full((120, 2), 0.1))):
        assert profile(table).distinctive(0, 5) == []


def test_rare_groups_share_a_code():
    codes, names = encode_texts(np.array([10, 10, 2, 2, 3, 4]), most=3)
    assert (codes.tolist(), names) == ([1, 1, 0, 0, 2, 2], ["2", "10", "all others"])


@pytest.mark.parametrize(
    ("value", "spread", "text"),
    [
        (1_700_000_004.2, 3, "1,700,000,004.20"),
        (51234.5, 9000, "51,234"),
        (0.01234, 0.005, "0.0123"),
        (-0.0001, 1, "0.00"),
        (4.2e-9, 3e-9, "4.2e-09"),
        (np.nan, 1, "missing"),
    ],
)
def test_numbers_keep_the_digits_that_vary(value, spread, text):
    assert format_number(value, spread) == text
