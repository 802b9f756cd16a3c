import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skclustval import ClusterIndexSearch, GapStatistic, make_cluster_scorer
from skclustval._statistics import Data
from skclustval.cluster import HierarchicalClustering, KMedoids, _pam
from skclustval.cluster._dispatch import path_for
from tests.oracle import load_table, load_values


def cost(distances, medoids):
    return distances[:, medoids].min(axis=1).sum()


def naive_build(distances, k):
    medoids = []
    for _ in range(k):
        others = [row for row in range(len(distances)) if row not in medoids]
        medoids.append(min(others, key=lambda row: cost(distances, [*medoids, row])))
    return medoids


@pytest.mark.parametrize("name", ["blobs5d", "wine"])
def test_equals_r_pam(name):
    X = load_table(name)
    for k, expected in load_values("trees")[name]["pam"].items():
        built = _pam.build(_pam.Candidates(Data(X)), int(k))
        assert_allclose(cost(cdist(X, X), built) / len(X), expected["objective_build"])
        fitted = KMedoids(int(k)).fit(X)
        assert_allclose(fitted.inertia_ / len(X), expected["objective_swap"], 1e-9)
        assert fitted.medoid_indices_.tolist() == sorted(expected["medoids"])


@pytest.mark.parametrize("stored_rows", [0, 1000])
@settings(max_examples=15, deadline=None, derandomize=True, database=None)
@given(st.integers(6, 40), st.integers(1, 6), st.sampled_from(["euclidean", "cosine"]))
def test_no_single_swap_helps(stored_rows, n, k, metric):
    X = np.random.default_rng(n).normal(size=(n, 3))
    distances = cdist(X, X, metric)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(_pam, "BLOCK_WIDTH", 7)
        patch.setattr(_pam, "MAX_STORED_ROWS", stored_rows)
        fitted = KMedoids(k, metric=metric).fit(X)
    medoids = fitted.medoid_indices_
    assert_allclose(fitted.inertia_, cost(distances, medoids), atol=1e-12)
    assert_array_equal(fitted.labels_, distances[:, medoids].argmin(axis=1))
    swaps = [[*np.delete(medoids, m), row] for m in range(k) for row in range(n)]
    assert min(cost(distances, swap) for swap in swaps) > fitted.inertia_ - 1e-9


@pytest.mark.parametrize("stored_rows", [0, 1000])
def test_build_stays_greedy_after_a_far_row(stored_rows, monkeypatch):
    monkeypatch.setattr(_pam, "MAX_STORED_ROWS", stored_rows)
    X = np.random.default_rng(0).normal(size=(400, 2))
    X[0] = 1e9
    built = _pam.build(_pam.Candidates(Data(X)), 6)
    assert built.tolist() == naive_build(cdist(X, X), 6)


def test_every_form_of_the_data_gives_the_same_medoids():
    X, new = np.split(np.random.default_rng(0).integers(0, 99, (320, 3)), [300])
    fitted = KMedoids(4).fit(X)
    assert_array_equal(fitted.cluster_centers_, X[fitted.medoid_indices_])
    assert_allclose(fitted.transform(new), cdist(new, fitted.cluster_centers_))
    assert_allclose(fitted.score(X), -fitted.inertia_)
    for other in sparse.csr_array(X), X + 1.7e9, X * 1e-9, X.astype(np.float32):
        assert_array_equal(KMedoids(4).fit(other).labels_, fitted.labels_)
    precomputed = KMedoids(4, metric="precomputed").fit(cdist(X, X))
    assert_array_equal(precomputed.predict(cdist(new, X)), fitted.predict(new))


@pytest.mark.parametrize("stored_rows", [0, 1000])
@pytest.mark.parametrize("n_init", [1, 3])
@pytest.mark.parametrize(
    "metric", ["euclidean", "cosine", "mahalanobis", "gower", "precomputed"]
)
def test_weights_equal_repeated_rows(metric, n_init, stored_rows, monkeypatch):
    monkeypatch.setattr(_pam, "MAX_STORED_ROWS", stored_rows)
    for seed in range(4):
        rng = np.random.default_rng(seed)
        X, weights = rng.normal(size=(70, 3)), rng.integers(0, 5, 70)
        copies = np.repeat(np.arange(70), weights)
        repeated, new = X[copies], X
        if metric == "precomputed":
            X, repeated, new = (
                cdist(X, X),
                cdist(repeated, repeated),
                cdist(X, repeated),
            )
        estimator = KMedoids(5, metric=metric, n_init=n_init, random_state=seed)
        weighted = path_for(estimator).fit(X, [5], weights)[0].estimator
        estimator.fit(repeated)
        assert_array_equal(weighted.medoid_indices_, copies[estimator.medoid_indices_])
        assert_array_equal(weighted.labels_, estimator.predict(new))
        assert_allclose(weighted.inertia_, estimator.inertia_)


def test_a_row_without_weight_needs_no_column_in_common():
    table = [[0, None], [1, None], [1, 5], [9, None], [10, None], [9, 80], [None, 79]]
    fitted = KMedoids(2, metric="gower").fit(table, sample_weight=[9, 1, 1] * 2 + [0])
    assert fitted.labels_.tolist() == [0, 0, 0, 1, 1, 1, 1]
    with pytest.raises(ValueError, match="Rows of weight 0 do not count"):
        fitted.fit(table, sample_weight=[1] + [0] * 6)


def test_more_starts_find_a_better_optimum_and_the_path_equals_refitting():
    X, k_values = np.random.default_rng(0).random((120, 4)), [2, 5, 9, 14]
    estimator = KMedoids(n_init=8, random_state=0)
    fits, gains = path_for(estimator).fit(X, k_values), []
    for k, fit in zip(k_values, fits, strict=True):
        refitted = KMedoids(k, n_init=8, random_state=0).fit(X)
        assert_array_equal(fit.estimator.medoid_indices_, refitted.medoid_indices_)
        gains.append(KMedoids(k).fit(X).inertia_ - refitted.inertia_)
    assert min(gains) >= 0 < max(gains)


def test_equal_rows_are_never_split():
    X = np.repeat([0.0, 1, 5], 3)[:, None]
    with pytest.warns(ConvergenceWarning, match="Only 3 of n_clusters=5"):
        fitted = KMedoids(5, n_init=2).fit(X)
    assert len(set(fitted.medoid_indices_)) == 5
    assert_array_equal(fitted.labels_, fitted.predict(X))


@pytest.mark.parametrize("clusterer", [KMedoids(), HierarchicalClustering()], ids=repr)
def test_every_way_to_choose_k(clusterer):
    X = make_blobs(120, centers=[[0, 0], [9, 0], [0, 9], [9, 9]], random_state=0)[0]
    pipeline = make_pipeline(StandardScaler(), clusterer)
    name = f"{pipeline.steps[-1][0]}__n_clusters"
    grid = GridSearchCV(
        pipeline, {name: [2, 4, 6]}, scoring=make_cluster_scorer("silhouette"), cv=2
    )
    assert grid.fit(X).best_params_ == {name: 4}
    assert ClusterIndexSearch(pipeline, random_state=0).fit(X).n_clusters_ == 4
    assert (
        GapStatistic(pipeline, n_references=20, random_state=0).fit(X).n_clusters_ == 4
    )
