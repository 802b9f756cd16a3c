import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from sklearn import metrics
from sklearn.datasets import make_blobs

from skclustval.metrics import (
    _sampling,
    silhouette_clusters,
    silhouette_estimate,
    silhouette_samples,
    silhouette_score,
)

X, LABELS = make_blobs(400, n_features=5, centers=4, cluster_std=3, random_state=0)
METRICS = [
    ("euclidean", {}),
    ("sqeuclidean", {}),
    ("cityblock", {}),
    ("chebyshev", {}),
    ("cosine", {}),
    ("correlation", {}),
    ("seuclidean", {}),
    ("mahalanobis", {}),
    ("mahalanobis", {"VI": np.diag([1.0, 2, 3, 4, 5])}),
    ("minkowski", {"p": 3}),
    ("canberra", {}),
]


@pytest.mark.parametrize(("metric", "options"), METRICS)
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_metrics_agree_with_scikit_learn(metric, options, container):
    distances = squareform(pdist(X, metric, **options))
    expected = metrics.silhouette_samples(distances, LABELS, metric="precomputed")
    widths = silhouette_samples(container(X), LABELS, metric=metric, **options)
    assert_allclose(widths, expected, rtol=1e-9)


def test_clusters_and_their_average():
    widths = metrics.silhouette_samples(X[:99], LABELS[:99])
    expected = {label: widths[LABELS[:99] == label].mean() for label in range(4)}
    assert silhouette_clusters(X[:99], LABELS[:99]) == pytest.approx(expected)
    average = silhouette_score(X[:99], LABELS[:99], average="clusters")
    assert average == pytest.approx(np.mean(list(expected.values())))


def test_fractional_weights_have_no_unit():
    weights = np.random.default_rng(0).random(len(X))
    expected = silhouette_score(X, LABELS, sample_weight=weights)
    assert silhouette_score(X, LABELS, sample_weight=weights / 77) == pytest.approx(
        expected
    )


@pytest.mark.parametrize("average", ["samples", "clusters"])
def test_interval_covers_the_exact_value(average):
    exact = silhouette_score(X, LABELS, average=average)
    values, errors, _ = np.transpose(
        [
            silhouette_estimate(
                X, LABELS, sample_size=120, random_state=seed, average=average
            )
            for seed in range(400)
        ]
    )
    assert 0.91 < np.mean(abs(values - exact) < 1.96 * errors) < 0.98
    assert abs(values.mean() - exact) < 3 * values.std() / np.sqrt(400)


def test_a_sample_of_every_row_is_exact():
    estimate = silhouette_estimate(X, LABELS)
    assert estimate == pytest.approx((silhouette_score(X, LABELS), 0, len(X)))


@pytest.mark.parametrize("average", ["samples", "clusters"])
def test_the_estimate_pools_many_clusters(average, monkeypatch):
    monkeypatch.setattr(_sampling, "MAX_STRATA", 10)
    X, labels = make_blobs(np.arange(100) % 9 + 1, 4, random_state=0)
    exact = silhouette_score(X, labels, average=average)
    values, errors, n_rows = np.transpose(
        [
            silhouette_estimate(
                X, labels, sample_size=100, average=average, random_state=seed
            )
            for seed in range(200)
        ]
    )
    assert n_rows.max() < 130
    assert np.mean(abs(values - exact) < 1.96 * errors) > 0.88
