import numpy as np
import pytest
from sklearn import cluster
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
