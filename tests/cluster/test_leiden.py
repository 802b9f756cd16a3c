import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.datasets import load_iris, make_blobs, make_circles
from sklearn.metrics import adjusted_rand_score

from skclustval._statistics import Data, neighbor_graph
from skclustval.cluster import HierarchicalClustering, Leiden, path_for
from skclustval.metrics import gower_distances

CLOUD = np.random.default_rng(0).normal(size=(300, 4))


def fit(X, resolution=1.0, **options):
    return Leiden(resolution, random_state=0, **options).fit(X)


def mixed_table(n=200):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "size": rng.integers(0, 9, n).astype(float),
            "shop": rng.choice(list("abc"), n),
            "member": rng.random(n) < 0.5,
        }
    )
    table.loc[::7, "size"] = np.nan
    table.loc[::21, "shop"] = None
    return table


def test_blobs_and_rings_are_found():
    blobs = rings = 0
    for seed in range(20):
        X, y = make_blobs(400, 10, centers=8, cluster_std=2, random_state=seed)
        blobs += adjusted_rand_score(y, Leiden(random_state=seed).fit_predict(X)) > 0.98
        X, y = make_circles(600, noise=0.05, factor=0.5, random_state=seed)
        rings += adjusted_rand_score(y, fit(X, 0.02).labels_) == 1
    assert min(blobs, rings) >= 18


def test_the_attributes_describe_the_labels():
    leiden = fit(CLOUD, 3)
    sizes = np.bincount(leiden.labels_)
    assert leiden.n_clusters_ == len(sizes) > fit(CLOUD, 0.5).n_clusters_
    assert (np.diff(sizes) <= 0).all()
    graph = neighbor_graph(*Data(CLOUD).neighbors(leiden.n_neighbors_))
    assert leiden.modularity_ == pytest.approx(graph.modularity(leiden.labels_))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan", "canberra"])
def test_every_form_of_the_data_gives_the_same_labels(metric):
    X, new = CLOUD[:250], CLOUD[250:]
    expected = fit(X, metric=metric)
    scipy_name = metric.replace("manhattan", "cityblock")
    nearest = cdist(new, X, scipy_name).argmin(axis=1)
    for form, name in [
        (lambda rows: rows, metric),
        (sparse.csr_array, metric),
        (lambda rows: cdist(rows, X, scipy_name), "precomputed"),
    ]:
        leiden = fit(form(X), metric=name)
        assert_array_equal(leiden.labels_, expected.labels_)
        assert_array_equal(leiden.predict(form(new)), expected.labels_[nearest])


def test_float16_is_read_as_its_values():
    X = CLOUD.astype(np.float16)
    assert_array_equal(fit(X).labels_, fit(X.astype(float)).labels_)


def test_a_shift_a_turn_and_a_unit_change_nothing():
    turn = np.linalg.qr(CLOUD[:4])[0]
    assert_array_equal(fit((CLOUD @ turn + 100) * 1e-7).labels_, fit(CLOUD).labels_)


@pytest.mark.parametrize(
    ("X", "metric"),
    [
        (CLOUD, "euclidean"),
        (CLOUD.round(), "euclidean"),
        (load_iris().data, "cosine"),
        (np.indices((12, 12)).reshape(2, -1).T, "manhattan"),
        (mixed_table(), "gower"),
        (cdist(load_iris().data, load_iris().data), "precomputed"),
    ],
    ids=["cloud", "rounded", "iris", "lattice", "table", "distances"],
)
def test_the_order_of_the_rows_changes_nothing(X, metric):
    leiden = fit(X, 2, metric=metric)
    assert_array_equal(leiden.predict(X), leiden.labels_)
    for seed in range(3):
        rows = np.random.default_rng(seed).permutation(len(X))
        shuffled = X.take(rows, axis=0)
        if metric == "precomputed":
            shuffled = shuffled[:, rows]
        assert_array_equal(
            fit(shuffled, 2, metric=metric).labels_, leiden.labels_[rows]
        )


@pytest.mark.parametrize("metric", ["gower", "precomputed"])
def test_rows_with_missing_cells_do_not_swallow_those_that_they_match(metric):
    table = mixed_table()
    X = table if metric == "gower" else gower_distances(table)
    leiden, is_full = fit(X, 1000, metric=metric), table.notna().all(axis=1)
    assert len(set(leiden.labels_[is_full])) == len(table[is_full].drop_duplicates())
    assert_array_equal(leiden.predict(X), leiden.labels_)


@pytest.mark.parametrize("n_piles", [1, 2, 3, 5])
def test_a_few_large_piles_are_the_clusters(n_piles):
    piles = np.arange(200) % n_piles
    assert adjusted_rand_score(piles, fit(CLOUD[piles]).labels_) == 1


def test_repeated_and_rounded_rows_do_not_shatter_clusters():
    repeated = rounded = 0
    for seed in range(10):
        X, y = make_blobs(200, 10, centers=5, random_state=seed)
        labels = fit(np.repeat(X, 20, axis=0)).labels_
        repeated += adjusted_rand_score(np.repeat(y, 20), labels) == 1
        X, y = make_blobs(2000, centers=10 * np.eye(3, 2), random_state=seed)
        rounded += adjusted_rand_score(y, fit(X.round(), 0.1).labels_) > 0.99
    assert min(repeated, rounded) >= 9


def test_a_large_pile_takes_no_rows_from_a_cluster():
    X, y = make_blobs(300, 10, centers=3, random_state=0)
    labels = fit(np.vstack([X, np.zeros((1000, 10))])).labels_
    assert adjusted_rand_score(np.r_[y, [3] * 1000], labels) == 1


@pytest.mark.parametrize("n", [1, 2, 3, 5])
def test_tiny_data(n):
    leiden = fit(CLOUD[:n], 0)
    assert (leiden.n_clusters_, leiden.n_neighbors_) == (1, n - 1)
    assert not leiden.predict(CLOUD).any()


def test_predict_keeps_its_own_rows():
    X = CLOUD.copy()
    leiden = fit(X)
    X[:] = 0
    assert_array_equal(
        pickle.loads(pickle.dumps(leiden)).predict(CLOUD), leiden.labels_
    )


@pytest.mark.parametrize("resolution", [-1, np.nan, np.inf, None, "1", True, [1, 2]])
def test_a_bad_resolution_is_named(resolution):
    with pytest.raises(ValueError, match="resolution must be a finite number"):
        fit(CLOUD, resolution)


def test_too_many_rows_are_refused():
    with pytest.raises(ValueError, match="at most 1,000,000"):
        fit(np.zeros((1_000_001, 1)))


def test_the_path_gives_what_single_fits_give():
    leiden = Leiden(0.7, random_state=3)
    path = path_for(leiden)
    assert (path.k_parameter, path.parameter) == (None, "resolution")
    fits = path.fit(CLOUD, [None, *path.default_values])
    assert [fit.estimator.resolution for fit in fits] == [0.7, *path.default_values]
    for estimator, labels, _ in fits:
        alone = clone(estimator).fit(CLOUD)
        assert_array_equal(labels, alone.labels_)
        assert_array_equal(estimator.predict(CLOUD), labels)
        assert estimator.modularity_ == alone.modularity_
        assert estimator._known is fits[0].estimator._known
    assert not hasattr(leiden, "n_features_in_")


def test_a_tree_that_is_cut_by_height_still_has_no_path():
    path = path_for(HierarchicalClustering(distance_threshold=1.0))
    assert not path.shares_work
