"""Successive halving samples the rows to fit and the rows to score separately."""

import pytest
from sklearn.datasets import make_blobs
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.metrics import pairwise_distances
from sklearn.model_selection import HalvingGridSearchCV

from skclustval import FullDataSplit, make_cluster_scorer
from skclustval.cluster import KMedoids

X = make_blobs(200, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)[0]


def halve(random_state):
    return HalvingGridSearchCV(
        KMedoids(metric="precomputed"),
        {"n_clusters": [2, 3, 4, 5]},
        scoring=make_cluster_scorer("silhouette"),
        cv=FullDataSplit(),
        error_score="raise",
        random_state=random_state,
    ).fit(pairwise_distances(X))


def test_a_seeded_search_on_distances_finds_k():
    assert halve(0).best_params_ == {"n_clusters": 3}


def test_an_unseeded_search_on_distances_is_told_to_take_a_seed():
    with pytest.raises(ValueError, match="needs an integer random_state"):
        halve(None)
