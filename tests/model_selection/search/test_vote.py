import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.cluster import AgglomerativeClustering

from skclustval.metrics._registry import REGISTRY, RowLimit
from skclustval.model_selection.search import _vote
from tests.metrics.test_rules import X, search
from tests.oracle import load_table


def test_the_vote_finds_k_and_shows_its_tally():
    found = search(X, "vote")
    assert found.n_clusters_ == 4
    assert np.sum(found.results_["votes"]) == pytest.approx(1)
    polled = {name for name, index in REGISTRY.items() if index.is_polled}
    assert {*found.picks_, *found.abstained_} == polled
    assert all(name in found.summary() for name in polled)
    assert max(map(len, found.summary().splitlines())) <= 80


def test_a_family_shares_one_vote():
    rows = load_table("iris")
    found = search(
        rows, ["ray_turi", "xie_beni", "davies_bouldin", "pbm", "calinski_harabasz"]
    )
    k = {name: found.results_["k"][row] for name, row in found.picks_.items()}
    assert list(k.values()) == [2, 2, 2, 3, 3]
    assert (found.n_clusters_, found.results_["votes"].max()) == (
        3,
        pytest.approx(2 / 3),
    )


def test_a_rule_that_never_stops_abstains_from_the_vote():
    found = search(X, ["hartigan", "silhouette"], k_values=[2, 3])
    assert "accepts no k" in found.abstained_["hartigan"]


def test_the_vote_on_distances_polls_those_that_take_them():
    average = AgglomerativeClustering(metric="precomputed", linkage="average")
    found = search(cdist(X, X), "vote", average)
    assert found.n_clusters_ == 4
    assert "coordinates" in found.abstained_["pbm"]


def test_the_vote_leaves_out_what_it_cannot_afford(monkeypatch):
    monkeypatch.setattr(_vote, "VOTE_LIMIT", RowLimit(100, "too slow."))
    found = search(X, "vote")
    assert {"silhouette", "pbm"} <= set(found.picks_)
    assert "limited to 100 rows" in found.abstained_["dbcv"]
    assert "too slow" in found.summary()
