"""What the base class does for every chooser: strays, the range, weights, Pipelines."""

import gc
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler

from skclustval import (
    AutoCluster,
    ClusterIndexSearch,
    ClusteringComparison,
    ClusterReport,
    ClusterStability,
    GapStatistic,
)
from skclustval._statistics import Data
from skclustval.cluster import HierarchicalClustering, KMeans, KMedoids
from skclustval.plot import DendrogramDisplay
from tests.model_selection.shapes import blobs

RNG = np.random.default_rng(0)
X, Y = blobs(RNG, 3, 40, 4, apart=10), np.arange(120) // 40
MISTYPED = X.copy()
MISTYPED[7, 1] = 999
CALLS = []


def codes(chooser):
    return [doubt.code for doubt in chooser.doubts_]


def test_transformers_are_fitted_again_without_a_stray():
    search = ClusterIndexSearch(make_pipeline(StandardScaler(), KMeans())).fit(MISTYPED)
    assert search.best_estimator_[0].n_samples_seen_ == 119
    assert adjusted_rand_score(np.delete(Y, 7), np.delete(search.labels_, 7)) == 1


def test_a_stray_is_named_by_its_index_and_column():
    table = pd.DataFrame(MISTYPED, [f"s{i}" for i in range(120)], list("abcd"))
    assert "Row 's7' (in column 'b')" in ClusterIndexSearch().fit(table).doubts_[0]


def test_a_stray_among_distances_is_set_aside_and_predicted():
    distances = cdist(MISTYPED, MISTYPED)
    search = ClusterIndexSearch(metric="precomputed").fit(distances)
    assert (search.n_clusters_, search.stray_rows_.tolist()) == (3, [7])
    assert_array_equal(search.predict(distances), search.labels_)


def test_a_stray_stays_if_an_encoder_could_not_place_it_afterwards():
    table = pd.DataFrame(MISTYPED).assign(kind=np.where(np.arange(120) == 7, "b", "a"))
    encode = make_column_transformer((OneHotEncoder(), [4]), remainder="passthrough")
    gap = GapStatistic(make_pipeline(encode, KMeans()), n_references=5, random_state=0)
    table.columns = list("abcde")
    assert_array_equal(gap.fit(table).predict(table), gap.labels_)
    assert not len(gap.stray_rows_)


def test_a_tree_without_its_stray_is_drawn_and_reported():
    search = ClusterIndexSearch(HierarchicalClustering()).fit(MISTYPED)
    names = [f"s{i}" for i in range(120)]
    display = DendrogramDisplay.from_estimator(search, sample_names=names, y=Y)
    assert set(names) - set(display.sample_names) == {"s7"}
    assert "Dendrogram" in ClusterReport(search, MISTYPED, y=Y).to_html()


def test_clean_clusters_seldom_have_strays():
    found = [
        len(ClusterIndexSearch().fit(blobs(RNG, 3, size, n_features)).stray_rows_)
        for size in (8, 40)
        for n_features in (1, 2, 5, 50)
        for _ in range(5)
    ]
    assert np.count_nonzero(found) <= 2


def test_the_range_grows_only_where_the_data_has_more_and_the_user_gave_none():
    assert ClusterIndexSearch().fit(X).results_["k"].tolist() == list(range(2, 11))
    many = blobs(RNG, 25, 15, 8)
    assert ClusterIndexSearch().fit(many).n_clusters_ == 25
    given = ClusterIndexSearch(k_values=range(2, 9)).fit(many)
    assert given.results_["k"].tolist() == list(range(2, 9))
    assert "25 groups" in given.doubts_[codes(given).index("finer_clusters")]


def test_many_clusters_are_found_past_an_earlier_peak():
    nested = np.repeat(blobs(RNG, 3, 1, 10, apart=60), 200, axis=0) + blobs(
        RNG, 30, 20, 10
    )
    for chooser in ClusterIndexSearch, GapStatistic:
        assert chooser(random_state=0).fit(nested).n_clusters_ == 30


def test_a_winner_at_the_top_widens_the_range():
    overlapping = blobs(np.random.default_rng(0), 14, 50, 60, apart=4)
    search = ClusterIndexSearch(random_state=0).fit(overlapping)
    assert search.n_clusters_ in (13, 14, 15) and "range_edge" not in codes(search)


def test_a_published_rule_skips_no_k():
    gap = GapStatistic(rule="global_max", random_state=0).fit(blobs(RNG, 24, 10, 8))
    assert gap.n_clusters_ >= 24 and (np.diff(gap.k_values_) == 1).all()


@pytest.mark.parametrize(
    "chooser",
    [
        ClusterIndexSearch(),
        ClusterIndexSearch(make_pipeline(StandardScaler(), KMedoids())),
        ClusterIndexSearch(calibrate=True, n_references=9),
        GapStatistic(n_references=9),
        GapStatistic(n_references=9, distance_power=1),
    ],
    ids=repr,
)
def test_weights_are_repeated_rows(chooser):
    weights, chooser = np.arange(120) % 4, chooser.set_params(random_state=0)
    repeated = chooser.fit(np.repeat(X, weights, axis=0)).best_score_
    chooser.fit(X, sample_weight=weights)
    assert chooser.best_score_ == pytest.approx(repeated, rel=1e-3)
    assert chooser.score(X, sample_weight=weights) == pytest.approx(repeated, rel=1e-3)
    assert adjusted_rand_score(Y, chooser.labels_) == 1


def test_a_clusterer_that_takes_no_weights_is_named():
    search = ClusterIndexSearch(AgglomerativeClustering())
    assert "unweighted_fit" in codes(search.fit(X, sample_weight=1 + Y))


@pytest.mark.parametrize(
    "chooser", [ClusterIndexSearch, GapStatistic, ClusterStability]
)
def test_a_frozen_step_is_used_as_it_is(chooser):
    scaler = StandardScaler().fit(2 * X)
    found = chooser(make_pipeline(FrozenEstimator(scaler), KMeans()), k_values=[3]).fit(
        X
    )
    assert adjusted_rand_score(Y, found.labels_) == 1
    assert_array_equal(found.best_estimator_[0].scale_, scaler.scale_)


def counted(X):
    CALLS.append(len(X))
    return X


def test_a_pipelines_memory_spares_its_transformers(tmp_path):
    steps = FunctionTransformer(counted), KMeans()
    search = ClusterIndexSearch(make_pipeline(*steps, memory=str(tmp_path)))
    CALLS.clear()
    assert [search.fit(X).n_clusters_ for _ in range(2)] == [3, 3]
    assert CALLS == [120]


def test_a_column_is_not_called_dominant_for_parting_the_clusters():
    rows = RNG.normal(np.outer(Y, [30, 0, 0]))
    assert not ClusterIndexSearch().fit(rows).doubts_


def test_a_flag_that_follows_real_clusters_is_not_doubted():
    assert not ClusterIndexSearch().fit(np.c_[X, Y]).doubts_
    rows = np.c_[RNG.normal(size=(120, 3)), 9 * (Y == 0)]
    assert "column_levels" in codes(ClusterIndexSearch().fit(rows))


def test_the_record_cannot_be_changed_through_results():
    search = ClusterIndexSearch().fit(X)
    before = search.summary()
    search.results_.clear()
    search.doubts_.append("mine")
    assert search.summary() == before
    with pytest.raises(AttributeError):
        search._selection.winner = 0


@pytest.mark.parametrize("whiten", [False, True])
def test_flags_behind_a_pca_are_no_clusters(whiten):
    pipeline, n_split = (
        make_pipeline(StandardScaler(), PCA(3, whiten=whiten), KMeans()),
        0,
    )
    for rng in map(np.random.default_rng, range(10)):
        X = np.c_[rng.normal(size=(200, 1)), rng.integers(0, 2, (200, 3))]
        search = ClusterIndexSearch(pipeline, calibrate=True, random_state=0).fit(X)
        n_split += search.n_clusters_ > 1
    assert n_split <= 1


@pytest.mark.parametrize(
    "kind",
    [
        AutoCluster,
        ClusterIndexSearch,
        partial(ClusteringComparison, {"scaled": StandardScaler()}),
        ClusterStability,
        GapStatistic,
    ],
)
def test_a_fit_frees_its_rows_without_the_garbage_collector(kind):
    def count_data():
        return sum(type(one) is Data for one in gc.get_objects())

    kind().fit(X)  # a first call compiles, which collects
    gc.collect()
    gc.disable()
    try:
        before = count_data()
        kind().fit(X)
        assert count_data() == before
    finally:
        gc.enable()
