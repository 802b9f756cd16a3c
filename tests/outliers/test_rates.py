"""How often clean rows are flagged and wild ones found, over many seeds."""

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn.datasets import make_blobs

from skclustval.cluster import KMeans, KMedoids
from skclustval.outliers import ClusterOutlierDetector

RNGS = np.random.default_rng

CLEAN = {
    "zero-inflated": lambda r, shape: r.gamma(2, size=shape) * (r.random(shape) < 0.2),
    "mostly zero": lambda r, shape: r.gamma(2, size=shape) * (r.random(shape) < 0.06),
    "nearly zero": lambda r, shape: r.normal(
        r.gamma(2, size=shape) * (r.random(shape) < 0.2), 1e-3
    ),
    "capped": lambda r, shape: r.normal(size=shape).clip(-0.5, 1),
    "counts": lambda r, shape: r.poisson(1, shape),
    "rare counts": lambda r, shape: r.poisson(0.1, shape),
    "lognormal": lambda r, shape: r.lognormal(size=shape),
}


def flagged(X, estimator=None, **params):
    detector = ClusterOutlierDetector(estimator, random_state=0, **params)
    return detector.fit_predict(X) == -1


@pytest.mark.parametrize("shape", [(150, 2), (500, 1), (500, 3), (300, 10)])
@pytest.mark.parametrize("kind", CLEAN)
def test_clean_rows_are_spared_and_a_wild_one_is_not(kind, shape):
    found = np.array(
        [
            flagged(np.r_[CLEAN[kind](RNGS(seed), shape), np.full((1, shape[1]), 200)])
            for seed in range(6)
        ]
    )
    assert found[:, -1].all()
    assert found[:, :-1].mean() < 0.04


@pytest.mark.parametrize("estimator", [None, KMeans(8, n_init=1)])
def test_zero_inflated_data_is_spared_at_every_seed(estimator):
    for seed in range(5):
        X = CLEAN["zero-inflated"](RNGS(seed), (1000, 3))
        assert flagged(X, estimator).mean() < 0.05


@pytest.mark.parametrize(("n_piled", "n_others"), [(250, 250), (400, 60), (40, 300)])
@pytest.mark.parametrize("pile", [0, -999])
def test_a_pile_sets_no_scale_for_the_others(n_piled, n_others, pile):
    quantiles = norm.ppf((np.arange(n_others) + 0.5) / n_others)
    shares = []
    for others in quantiles, *RNGS(0).normal(size=(7, n_others)):
        X = np.r_[np.full(n_piled, pile), others, 8.0][:, None]
        scores = ClusterOutlierDetector(random_state=0).fit(X).score_samples(X)
        assert scores[-1] == scores.min() < -1
        shares.append(np.mean(scores < -1))
    assert np.mean(shares) < 0.03


def test_a_far_count_is_an_outlier_and_its_neighbours_are_not():
    X = np.r_[RNGS(0).poisson(1, (1000, 2)), [[12, 1]]]
    assert np.flatnonzero(flagged(X))[-1] == 1000
    assert not flagged(X)[X.max(axis=1) <= 3].any()


@pytest.mark.parametrize("n_rows", [4, 5, 8, 12, 30])
def test_a_wild_row_is_found_among_few(n_rows):
    found = []
    for seed in range(20):
        X = RNGS(seed).normal(size=(n_rows, [1, 2, 5, 20][seed % 4]))
        X[0, 0] = 1000
        found.append(flagged(X))
    assert np.all(found, axis=0)[0]
    assert np.mean(found, axis=0)[1:].mean() < 0.04


@pytest.mark.parametrize(
    ("n_rows", "n_group", "n_features", "is_cluster"),
    [(4000, 150, 2, True), (10_000, 150, 8, True), (4000, 30, 2, False)],
)
def test_a_group_of_many_rows_is_a_cluster(n_rows, n_group, n_features, is_cluster):
    large = make_blobs(n_rows, n_features, random_state=0)[0]
    X = np.r_[large, RNGS(0).normal(40, 1, (n_group, n_features))]
    share = flagged(X)[n_rows:].mean()
    assert share < 0.05 if is_cluster else share == 1


@pytest.mark.parametrize(("n_rows", "k"), [(500, 30), (2000, 60), (2500, 150)])
def test_many_clusters_are_not_taken_for_micro_clusters(n_rows, k):
    for seed in range(2):
        X = make_blobs(n_rows, 12, centers=k, random_state=seed)[0]
        assert flagged(X).mean() < 0.02


def test_small_groups_side_by_side_do_not_add_up_to_a_cluster():
    centres = 30 + 6 * np.eye(3, 8)
    for seed in range(10):
        groups = RNGS(seed).normal(np.repeat(centres, 6, axis=0), 0.4)
        X = np.r_[make_blobs(200, 8, random_state=seed)[0], groups]
        assert flagged(X)[200:].all()


def customers(rng, n):
    table = {f"spent {i}": rng.lognormal(3, 1, n).round() for i in range(6)}
    table |= {f"orders {i}": rng.poisson(i + 0.5, n) for i in range(6)}
    table |= {f"answer {i}": rng.choice(["yes", "no", None], n) for i in range(8)}
    table["born"] = rng.normal(1969, 11, n).round()
    table["income"] = np.where(rng.random(n) < 0.02, np.nan, rng.gamma(6, 9000, n))
    table["refunds"] = rng.gamma(2, 10, n) * (rng.random(n) < 0.2)
    return pd.DataFrame(table)


@pytest.mark.parametrize("context", [None, ["orders 0"]])
def test_one_wild_cell_is_not_averaged_away(context):
    found = []
    for seed in range(5):
        table = customers(RNGS(seed), 600)
        table.loc[0, "born"], table.loc[1, "income"] = 1893, 666_666
        table.loc[2, "refunds"] = -999
        found.append(flagged(table, metric="gower", context=context))
    assert np.all(found, axis=0)[:3].all()
    assert np.mean(found, axis=0)[3:].mean() < 0.02


def test_a_column_without_weight_has_no_wild_cell():
    table = customers(RNGS(0), 300)
    table.loc[0, "born"] = 1800
    for weight in 0, 1:
        options = {"weights": {"born": weight}}
        medoids = KMedoids(3, metric="gower", metric_params=options)
        assert flagged(table, medoids)[0] == weight


def test_the_cells_of_a_far_cluster_are_not_wild():
    X = RNGS(0).normal(size=(1000, 3))
    X[:15] += 30
    assert flagged(X, metric="gower")[:15].all()
    assert flagged(X, metric="gower", min_cluster_size=10)[:15].mean() < 0.1
