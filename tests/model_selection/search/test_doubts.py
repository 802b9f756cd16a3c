import numpy as np
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import load_wine
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale

from skclustval import ClusterIndexSearch
from skclustval.cluster import KMeans
from tests.model_selection.shapes import blobs


def codes(search):
    return [doubt.code for doubt in search.doubts_]


def test_a_close_second_is_a_different_grouping():
    grid = {"n_init": [5, 10]}  # which tie, with the same clusters
    X = blobs(np.random.default_rng(0), 3, 40, 4)
    twice = ClusterIndexSearch(KMeans(), grid, random_state=0).fit(X)
    assert "close_second" not in codes(twice)
    wine = ClusterIndexSearch(AgglomerativeClustering(), k_values=[2, 3])
    assert "close_second" in codes(wine.fit(scale(load_wine().data)))


def test_a_wild_cell_is_named_behind_a_scaler():
    X = blobs(np.random.default_rng(0), 3, 40, 4)
    X[7, 1] = 9999
    search = ClusterIndexSearch(make_pipeline(StandardScaler(), KMeans()))
    assert "Row 7 (in column 1)" in search.set_params(random_state=0).fit(X).doubts_[0]
