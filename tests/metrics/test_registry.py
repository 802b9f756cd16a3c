import pickle
import threading
from functools import partial

import numpy as np
import pytest
from sklearn import metrics as sklearn_metrics
from sklearn.base import clone
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV, cross_val_score

from skclustval import ClusterIndexSearch, FullDataSplit, make_cluster_scorer, metrics
from skclustval.metrics import REGISTRY, _evaluate

X, LABELS = make_blobs(90, centers=[[0, 0], [9, 0], [0, 9]], random_state=0)
FITTED = AgglomerativeClustering(3).fit(X)


@pytest.mark.parametrize("run", range(2))
def test_one_decorated_function_works_everywhere_and_does_not_leak(run):
    assert "blur" not in metrics.list_indices()

    @metrics.register_index(direction="min", needs={"features"})
    def blur(p, *, power=1):
        return (p.radii.max() / np.sort(p.centroid_gaps)[:, 1].min()) ** power

    value = metrics.evaluate(X, LABELS)["blur"]
    assert make_cluster_scorer("blur", power=2)(FITTED, X) == pytest.approx(-(value**2))
    assert ClusterIndexSearch(FITTED, index="blur").fit(X).n_clusters_ == 3
    assert "blur" not in ClusterIndexSearch(FITTED, index="vote").fit(X).picks_


@pytest.mark.parametrize(
    ("name", "entry", "message"),
    [
        ("silhouette", {}, "built in"),
        ("vote", {}, "built in"),
        ("mine", {"direction": "lower"}, "direction must be"),
    ],
)
def test_bad_entries_are_refused(name, entry, message):
    with pytest.raises(ValueError, match=message):
        metrics.register_index(name, **entry)(lambda p: 0)


@pytest.mark.parametrize(
    "function",
    [
        sklearn_metrics.davies_bouldin_score,
        metrics.davies_bouldin_score,
        partial(metrics.davies_bouldin_score, dispersion="mean"),
        partial(metrics.davies_bouldin_score, noise="cluster"),
    ],
)
def test_known_functions_keep_their_direction(function):
    scorer = pickle.loads(pickle.dumps(make_cluster_scorer(function)))
    assert scorer(FITTED, X) == pytest.approx(-metrics.davies_bouldin_score(X, LABELS))
    assert ClusterIndexSearch(FITTED, index=function).fit(X).n_clusters_ == 3


def test_a_function_gets_the_weights_or_abstains():
    def total_weight(X, labels, sample_weight=None):
        return sample_weight.sum()

    def n_rows(X, labels):
        return len(X)

    scores = metrics.evaluate(X, LABELS, [total_weight, n_rows], sample_weight=2)
    assert scores["total_weight"] == 180
    assert "sample_weight" in scores.abstained["n_rows"]


@pytest.mark.parametrize("name", sorted(REGISTRY))
def test_is_a_scorer_unless_it_needs_its_curve(name):
    index, function = REGISTRY[name], getattr(metrics, f"{name}_score")
    for given in (name, function):
        if index.is_scorable:
            scorer = pickle.loads(pickle.dumps(make_cluster_scorer(given)))
            assert scorer(FITTED, X) == pytest.approx(index.sign * function(X, LABELS))
        else:
            with pytest.raises(ValueError, match="ClusterIndexSearch"):
                make_cluster_scorer(given)


@pytest.mark.parametrize(
    ("index", "message"),
    [
        ("widestgap", "Did you mean 'widest_gap'"),
        (("dunn", {"delta": 2}), "no option 'delta'"),
        (("dunn", {"separation": 7}), "separation must be one of"),
        (("wcnn", {"n_neighbors": 0}), "n_neighbors must be an integer"),
        ([], "empty"),
    ],
)
def test_bad_indices_are_refused(index, message):
    with pytest.raises(ValueError, match=message):
        metrics.evaluate(X, LABELS, index)


def test_a_limit_on_time_holds_where_the_time_is_quadratic(monkeypatch):
    monkeypatch.setattr(_evaluate, "DEFAULT_LIMIT", metrics.RowLimit(50, "slow."))
    metrics.register_index("slow", cost="O(n²) at worst")(lambda p: 0)
    metrics.register_index("quick", cost="n log n")(lambda p: 0)
    names = {"slow", "quick", "elbow"}
    assert names & set(metrics.evaluate(X, LABELS).abstained) == {"slow"}
    without_coordinates = metrics.evaluate(X, LABELS, metric="gower")
    assert names & set(without_coordinates.abstained) == {"slow", "elbow"}


def register_nearness(to):
    metrics.register_index("near", family="own")(lambda p: -abs(p.k - to))


def test_a_registered_index_works_in_other_processes():
    def chosen(search, X):
        return search.n_clusters_

    search = ClusterIndexSearch(FITTED, index="near")
    for k in (3, 4):  # the same workers get the second definition
        register_nearness(k)
        found = cross_val_score(search, X, scoring=chosen, cv=2, n_jobs=2)
        assert found.tolist() == [k, k]
    scorer = make_cluster_scorer("near")
    assert set(cross_val_score(FITTED, X, scoring=scorer, cv=2, n_jobs=2)) == {-1}

    options = {"scoring": chosen, "cv": FullDataSplit(), "n_jobs": 2, "refit": False}
    grid = {"index": ["silhouette", "near"]}
    outer = GridSearchCV(ClusterIndexSearch(FITTED), grid, **options).fit(X)
    assert outer.cv_results_["mean_test_score"].tolist() == [3, 4]


def test_a_loaded_search_keeps_its_indices_to_itself():
    register_nearness(4)
    written = pickle.dumps(ClusterIndexSearch(FITTED, index="near"))
    del REGISTRY["near"]
    loaded = clone(pickle.loads(written))
    assert "near" not in metrics.list_indices()
    assert loaded.fit(X).n_clusters_ == 4
    assert "near" in clone(loaded).set_params(index="vote").fit(X).picks_
    register_nearness(5)
    assert loaded.fit(X).n_clusters_ == 5


def test_an_index_that_cannot_be_pickled_stops_no_other_search():
    lock = threading.Lock()
    metrics.register_index("locked")(lambda p: lock.locked())
    loaded = pickle.loads(pickle.dumps(ClusterIndexSearch(FITTED)))
    assert loaded.fit(X).n_clusters_ == 3
