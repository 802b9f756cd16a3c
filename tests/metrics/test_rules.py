"""Each index's choice in a search, against its rule applied by hand."""

import numpy as np
import pytest
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import make_blobs

from skclustval import ClusterIndexSearch
from skclustval.cluster import HierarchicalClustering
from skclustval.metrics import REGISTRY, elbow_score, gower_distances, register_index
from skclustval.plot import ElbowDisplay
from tests.oracle import load_table, load_values

WARD = AgglomerativeClustering()
X, _ = make_blobs(160, centers=np.r_[12 * np.eye(3), [[0, 0, 0]]], random_state=0)


def search(rows, index, estimator=WARD, **parameters):
    return ClusterIndexSearch(estimator, index=index, random_state=0, **parameters).fit(
        rows
    )


@pytest.mark.parametrize("table", ["iris", "ruspini", "blobs5d"])
def test_rules_read_the_reference_curves(table):
    oracle = load_values("nbclust")[table]
    k, curve = (
        np.array(oracle["k"]),
        {
            key: np.array(values, float)
            for key, values in oracle["by_definition"].items()
        },
    )
    rows, wss = load_table(table), np.array(oracle["wss_k1_to_9"])
    det_total = np.linalg.det(np.cov(rows.T) * (len(rows) - 1))

    def first(is_accepted):
        return k[is_accepted.argmax()] if is_accepted.any() else k[-1]

    expected = {
        "krzanowski_lai": k[curve["KL"].argmax()],
        "ccc": k[curve["CCC"].argmax()],
        "sd": k[curve["SDindex"].argmin()],
        "hartigan": first(curve["Hartigan"] <= 10),
        "duda_hart": first(curve["Duda"] >= curve["CritValue_Duda"]),
        "pseudo_t2": first(curve["Duda"] >= curve["CritValue_Duda"]),
        "beale": first(curve["Fvalue_Beale"] > 0.1),
        "frey": first(curve["Frey"][1:] < 1),
        "trace_w": k[np.diff(wss, 2).argmax()],
        "ksq_detw": k[np.diff([det_total, *curve["Marriot"]], 2).argmax()],
        "ball_hall": k[np.diff(wss[:-1] / np.arange(1, 9)).argmin()],
        "log_det_ratio": k[np.diff(curve["Scott"], prepend=0).argmax()],
        "trace_wib": k[np.diff(curve["Friedman"], prepend=0).argmax()],
        "elbow": 1 + (np.linspace(wss[0], wss[7], 8) - wss[:8]).argmax(),
    }
    for name, choice in expected.items():
        found = search(rows, name, k_values=k, min_cluster_size=1)
        assert found.n_clusters_ == choice, name


@pytest.mark.parametrize("name", sorted(REGISTRY))
def test_every_index_chooses_and_ignores_the_unit(name):
    choices = {search(X * unit, name).n_clusters_ for unit in (1, 1e-90, 1e90)}
    assert len(choices) == 1


@pytest.mark.parametrize("name", ["connectivity", "wcnn", "dunn_nn"])
def test_local_indices_take_the_finest_perfect_partition(name):
    assert search(X, name).n_clusters_ == 4


@pytest.mark.parametrize("name", ["duda_hart", "jump", "kmeans_bic"])
def test_some_rules_can_answer_one(name):
    cloud = np.random.default_rng(0).normal(size=(200, 2))
    index = ("jump", {"power": 0.7}) if name == "jump" else name
    assert search(cloud, index).n_clusters_ == 1


def test_split_tests_take_partitions_that_are_not_nested():
    found = search(X, "duda_hart", estimator=None)
    assert found.n_clusters_ == 4
    assert not np.isnan(found.results_["duda_hart"]).any()


def test_a_curve_needs_a_clusterer_with_k():
    with pytest.raises(ValueError, match="elbow reads a curve over k"):
        search(X, "elbow", DBSCAN())


def test_a_registered_rule_gets_a_list_of_linked_partitions():
    def steepest_drop(values, partitions):
        assert isinstance(partitions, list)
        assert [p.next for p in partitions[:-1]] == partitions[1:]
        assert partitions[0].last.k == 6
        return [
            p.previous.within_ss / value if p.previous else np.nan
            for p, value in zip(partitions, values, strict=True)
        ]

    register_index("drop", direction=None, rule=steepest_drop)(lambda p: p.within_ss)
    assert search(X, "drop", k_values=range(2, 7)).n_clusters_ == 4


def medoid_cost(distances, labels):
    return sum(
        distances[labels == label][:, labels == label].sum(axis=0).min()
        for label in set(labels)
    )


@pytest.mark.parametrize("metric", ["gower", "precomputed"])
def test_without_coordinates_the_elbow_reads_the_cost_of_medoids(metric):
    distances = gower_distances(X)
    rows = X if metric == "gower" else distances
    tree = HierarchicalClustering(linkage="average", metric=metric)
    found = search(rows, "elbow", tree)
    expected = [medoid_cost(distances, labels) for labels in found.candidate_labels_]
    assert found.results_["elbow"] == pytest.approx(expected)
    assert found.n_clusters_ == 4

    by_silhouette = search(rows, "silhouette", tree)
    display = ElbowDisplay.from_estimator(by_silhouette, rows)
    assert display.inertia == pytest.approx([distances.sum(axis=0).min(), *expected])
    assert display.elbow == 4


def test_the_cost_of_medoids_counts_weights():
    weights = np.random.default_rng(0).integers(0, 4, len(X))
    distances, labels = gower_distances(X), np.arange(len(X)) % 3
    rows = np.repeat(np.arange(len(X)), weights)
    value = elbow_score(distances, labels, metric="precomputed", sample_weight=weights)
    assert value == pytest.approx(medoid_cost(distances[rows][:, rows], labels[rows]))
