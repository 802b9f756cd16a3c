import numpy as np
import pytest
from sklearn import cluster
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from skclustval.cluster import HierarchicalClustering, KMeans, fit_labels, path_for

LINE = np.array([0, 1, 10, 11, 30.0])[:, None]


@pytest.mark.parametrize(
    "clusterer", [KMeans(random_state=0), cluster.KMeans(n_init=5, random_state=0)]
)
def test_weights_reach_the_clusterer(clusterer):
    path, weights = path_for(clusterer), np.array([50, 50, 50, 50, 1.0])
    assert path.takes_weights
    plain, weighted = (path.fit(LINE, [2], w)[0].labels for w in (None, weights))
    assert plain[0] == plain[3] != plain[4]
    assert weighted[0] != weighted[3] == weighted[4]


@pytest.mark.parametrize(
    "clusterer",
    [HierarchicalClustering(), cluster.AgglomerativeClustering(), GaussianMixture()],
)
def test_weights_are_never_dropped(clusterer):
    path = path_for(clusterer)
    assert not path.takes_weights
    with pytest.raises(ValueError, match="takes no sample_weight"):
        path.fit(LINE, [2], np.ones(5))
    with pytest.raises(ValueError, match="takes no sample_weight"):
        fit_labels(clusterer, LINE, np.ones(5))


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_wide_data_gets_centres_in_its_own_columns(dtype):
    X, y = make_blobs(40, 300, centers=4, random_state=0)
    X, weights = (X + 100).astype(dtype), np.arange(40) % 3 + 1.0
    fitted = path_for(KMeans(random_state=0)).fit(X, [3, 4, 5], weights)[1].estimator
    assert adjusted_rand_score(y, fitted.labels_) == 1
    for label, centre in enumerate(fitted.cluster_centers_):
        rows = fitted.labels_ == label
        expected = np.average(X[rows], axis=0, weights=weights[rows])
        np.testing.assert_allclose(centre, expected, atol=1e-4)
