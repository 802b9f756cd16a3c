"""Every public entry point accepts, and refuses, the same input."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import pdist
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skclustval import (
    AutoCluster,
    ClusterIndexSearch,
    ClusterReport,
    ClusterStability,
    GapStatistic,
)
from skclustval.cluster import HierarchicalClustering, KMeans, KMedoids
from skclustval.feature_selection import CorrelationFilter, MissingValueFilter
from skclustval.metrics import (
    evaluate,
    gower_distances,
    hopkins_statistic,
    silhouette_score,
)
from skclustval.plot import ClusterMapDisplay, ProfileDisplay, SilhouetteDisplay

y = np.arange(30) % 3
X = np.random.default_rng(0).random((30, 2)) / 10 + np.eye(3)[y, :2]
COLUMNS = {"a": X[:, 0], "b": X[:, 1]}
SEARCH = {"k_values": [2, 3, 4], "random_state": 0}


def medoids(metric):
    return KMedoids(3, metric=metric)


def report(clustering, X, **options):
    clusters = ClusterReport(clustering, X, **options).to_dict()["clusters"]
    return [cluster["silhouette"] for cluster in clusters]


def drawn(display):
    return len(display.ax_.get_children())


WITH_METRIC = {
    "index": lambda X, metric: silhouette_score(X, y, metric=metric),
    "evaluate": lambda X, metric: evaluate(X, y, ["dunn"], metric=metric)["dunn"],
    "medoids": lambda X, metric: medoids(metric).fit(X).transform(X),
    "tree": lambda X, metric: (
        HierarchicalClustering(3, linkage="average", metric=metric).fit(X).predict(X)
    ),
    "search": lambda X, metric: (
        ClusterIndexSearch(medoids(metric), **SEARCH).fit(X).predict(X)
    ),
    "stability": lambda X, metric: (
        ClusterStability(medoids(metric), **SEARCH).fit(X).labels_
    ),
    "report": lambda X, metric: report(y, X, metric=metric),
    "fitted report": lambda X, metric: report(medoids(metric).fit(X), X),
    "silhouettes": lambda X, metric: drawn(
        SilhouetteDisplay.from_labels(X, y, metric=metric)
    ),
    "map": lambda X, metric: drawn(ClusterMapDisplay.from_labels(X, y, metric=metric)),
}
WITH_FEATURES = {
    **{
        name: lambda X, run=run: run(X, "euclidean")
        for name, run in WITH_METRIC.items()
    },
    "kmeans": lambda X: KMeans(3, random_state=0).fit(X).predict(X),
    "gap": lambda X: GapStatistic(**SEARCH).fit(X).predict(X),
    "auto": lambda X: AutoCluster(random_state=0).fit(X).predict(X),
    "hopkins": lambda X: hopkins_statistic(X, random_state=0),
}
WITH_TABLES = {
    **WITH_FEATURES,
    "gower": gower_distances,
    "gower search": lambda X: WITH_METRIC["search"](X, "gower"),
    "gower stability": lambda X: WITH_METRIC["stability"](X, "gower"),
    "missing": lambda X: MissingValueFilter().fit_transform(X),
    "correlation": lambda X: CorrelationFilter().fit_transform(X),
}
TABLES = {
    "record batch": pa.record_batch(COLUMNS),
    "repeated names": pd.DataFrame(X, columns=["a", "a"]),
    "repeated Arrow names": pa.table(list(X.T), names=["a", "a"]),
}


@pytest.mark.parametrize("held", TABLES)
@pytest.mark.parametrize("entry", WITH_TABLES)
def test_tables_give_the_result_of_the_array(entry, held):
    run = WITH_TABLES[entry]
    assert_allclose(run(TABLES[held]), run(X))


@pytest.mark.parametrize("form", ["coo", "dok"])
@pytest.mark.parametrize("entry", [*WITH_METRIC, "kmeans"])
def test_sparse_formats_give_the_result_of_the_array(entry, form):
    run = WITH_FEATURES[entry]
    assert_allclose(run(sparse.coo_matrix(X).asformat(form)), run(X), atol=1e-7)


def test_a_record_batch_gives_its_names():
    fitted = KMeans(3, random_state=0).fit(TABLES["record batch"])
    assert_array_equal(fitted.feature_names_in_, ["a", "b"])


@pytest.mark.parametrize("held", [sparse.coo_matrix(X), TABLES["repeated names"]])
def test_the_report_of_a_fit_is_drawn(held):
    page = ClusterReport(KMeans(3, random_state=0).fit(held), held).to_html()
    assert "3 clusters in 30 rows" in page


@pytest.mark.parametrize("entry", WITH_TABLES)
def test_a_lazy_frame_is_to_be_collected(entry):
    with pytest.raises(ValueError, match=r"X\.collect\(\)"):
        WITH_TABLES[entry](pl.LazyFrame(COLUMNS))


def gap(a, b):
    return np.abs(a - b).sum()


SERIES = [np.arange(3.0 + label) for label in y]
FAULTS = {
    "unequal series": (SERIES, gap, "row 1 has 4.*precomputed"),
    "a Series of them": (pd.Series(SERIES), gap, "row 1 has 4.*precomputed"),
    "a column of arrays": (pd.Series(list(X)), gap, "np.stack"),
    "texts": (["ab", "abc", "b"] * 10, gap, "vectorise texts.*precomputed"),
    "channels": (np.stack([X, X], axis=2), gap, "3 dimensions.*precomputed"),
    "condensed": (pdist(X), "precomputed", "squareform"),
    "condensed list": (pdist(X).tolist(), "precomputed", "squareform"),
    "condensed as features": (pdist(X), "euclidean", "squareform"),
    "degrees": (X + np.array([60, 0]), "haversine", "row 0 has the latitude 61"),
    "degrees east": (X + np.array([0, 30]), "haversine", "longitude 30.*np.radians"),
    "three columns": (np.c_[X, y], "haversine", "2 columns"),
    "similarity": (X, lambda a, b: np.exp(-gap(a, b)), "not zero on the diagonal"),
    "asymmetric": (X, lambda a, b: (a - b).clip(0).sum(), "not symmetric"),
    "negative": (X, lambda a, b: -gap(a, b), "negative values"),
}


@pytest.mark.parametrize("fault", FAULTS)
@pytest.mark.parametrize("entry", WITH_METRIC)
def test_faults_are_named_with_their_mend(entry, fault):
    held, metric, message = FAULTS[fault]
    with pytest.raises(ValueError, match=message):
        WITH_METRIC[entry](held, metric)


def test_profiles_name_unequal_series():
    with pytest.raises(ValueError, match="unequal lengths"):
        ProfileDisplay.from_labels(SERIES, y)


def test_a_pipeline_may_make_a_table_of_unequal_series():
    lengths = FunctionTransformer(lambda rows: np.c_[list(map(len, rows))])
    search = ClusterIndexSearch(make_pipeline(lengths, KMeans()), **SEARCH)
    assert search.fit(SERIES).predict(SERIES[1:2]) == search.labels_[1]


@pytest.mark.parametrize("entry", WITH_METRIC)
def test_the_rounding_of_float32_is_accepted_in_float64(entry):
    rng = np.random.default_rng(0)
    embeddings = (rng.normal(size=(3, 384))[y] + rng.normal(size=(30, 384))).astype(
        "f4"
    )
    rounded = (1 - cosine_similarity(embeddings)).astype(float)
    assert rounded.min() < -1e-7
    exact = (1 - cosine_similarity(embeddings.astype(float))).clip(0)
    run = WITH_METRIC[entry]
    assert_allclose(run(rounded, "precomputed"), run(exact, "precomputed"), atol=1e-5)
