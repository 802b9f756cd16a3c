import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from tests.estimators import CHOOSERS, ESTIMATORS, PUBLIC_CLASSES
from tests.model_selection.shapes import blobs

BLOBS = blobs(np.random.default_rng(0), 3, 30, 4, apart=10)
NOISE = np.random.default_rng(0).normal(size=(90, 4))
WITH_A_STRAY = np.r_[BLOBS, [[0, 500, 0, 0]]]


def expected_failures(estimator):
    # scikit-learn's own KMeans fails these too.
    reason = "weights and shuffled, repeated rows number the clusters differently"
    return {
        "check_sample_weight_equivalence_on_dense_data": reason,
        "check_sample_weight_equivalence_on_sparse_data": reason,
    }


def test_the_list_has_every_public_estimator():
    assert {type(one) for one in ESTIMATORS} == set(PUBLIC_CLASSES)


@pytest.mark.filterwarnings("ignore:The choice of .* is at the edge")
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks(ESTIMATORS, expected_failed_checks=expected_failures)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_no_property_is_large(estimator):
    """A notebook's display reads every one."""
    fitted = clone(estimator).fit(BLOBS)
    for name in filter(lambda name: name.endswith("_"), dir(type(fitted))):
        if isinstance(getattr(type(fitted), name), property):
            assert np.size(getattr(fitted, name, None)) <= BLOBS.size


@pytest.mark.parametrize("chooser", CHOOSERS, ids=repr)
@pytest.mark.parametrize("X", [BLOBS, NOISE, WITH_A_STRAY], ids=["3", "1", "stray"])
def test_choosers_keep_one_contract(chooser, X):
    found = clone(chooser).set_params(random_state=0).fit(X, None, None)
    found = pickle.loads(pickle.dumps(found))
    row = pd.DataFrame(found.results_).iloc[found.best_index_]
    assert row["n_clusters"] == found.n_clusters_ == len(set(found.labels_))
    assert len(found.candidate_labels_) == len(found.results_["n_clusters"])
    assert_array_equal(found.candidate_labels_[found.best_index_], found.labels_)
    assert_array_equal(found.predict(X), found.labels_)
    assert found.transform(X).shape == (len(X), found.n_clusters_)
    assert found.stray_rows_.tolist() == list(range(90, len(X)))
    assert found.score(X[:90]) == pytest.approx(found.best_score_, rel=1e-6)
    if "p_value" in row:
        assert row["p_value"] == found.p_value_
    summary = " ".join(found.summary().split())
    assert all(doubt.code and doubt in summary for doubt in found.doubts_)
    assert X is not BLOBS or not found.doubts_
