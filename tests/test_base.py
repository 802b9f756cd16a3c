import pickle

import pytest
from sklearn.base import BaseEstimator
from sklearn.exceptions import InconsistentVersionWarning

import skclustval
from skclustval.cluster import KMeans
from tests.estimators import PUBLIC_CLASSES

SAVED = [
    *(one.__new__(one) for one in PUBLIC_CLASSES),
    skclustval.make_cluster_scorer("silhouette"),
]


@pytest.mark.parametrize("saved", SAVED, ids=lambda saved: type(saved).__name__)
def test_only_another_version_warns_on_loading(saved, monkeypatch):
    written, version = pickle.dumps(saved), skclustval.__version__
    assert vars(pickle.loads(written)).keys() == vars(saved).keys()
    monkeypatch.setattr(skclustval, "__version__", "99.0")
    message = f"{type(saved).__name__} was pickled by skclustval {version}, but 99.0"
    with pytest.warns(InconsistentVersionWarning, match=message):
        assert type(pickle.loads(written)) is type(saved)


def test_a_pickle_without_a_version_warns(monkeypatch):
    monkeypatch.setattr(KMeans, "__getstate__", BaseEstimator.__getstate__)
    with pytest.warns(InconsistentVersionWarning, match=r"0\.1\.0 or earlier"):
        assert pickle.loads(pickle.dumps(KMeans(5))).n_clusters == 5
