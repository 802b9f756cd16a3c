"""The valley index with a floor, against the whole sum."""

import numpy as np
import pytest
from sklearn.datasets import make_blobs

from skclustval._statistics import Landscape, Valleys, valley_index
from skclustval.cluster import KMeans


@pytest.mark.parametrize("least", [-np.inf, -5, 0.8, 4])
def test_stopping_early_changes_no_value_above_the_floor(least):
    X, _ = make_blobs(400, centers=8, cluster_std=0.5, random_state=0)
    quick, whole = Valleys(Landscape(X)), Valleys(Landscape(X))
    for k in (1, 2, 6, 8, 10, 30):
        labels = KMeans(k, random_state=0).fit_predict(X)
        expected = max(valley_index(whole.boundaries(labels), k), least)
        assert quick.index(labels, least) == expected
    assert (len(quick._known) < len(whole._known)) == (least > -np.inf)
