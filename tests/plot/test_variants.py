"""The four indices of a comparison, and each of its variants in every display."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.decomposition import PCA

from skclustval import ClusteringComparison, ClusterReport, plot
from skclustval.cluster import HierarchicalClustering
from skclustval.datasets import make_voltammograms
from skclustval.plot import ComparisonDisplay, IndexCurveDisplay

INDICES = ["calinski_harabasz", "davies_bouldin", "silhouette", "gap"]


@pytest.fixture(scope="module")
def sensors(blobs):
    noise = np.random.default_rng(0).normal(size=(90, 3))
    return {"sharp": blobs[0], "blunt": blobs[0][:, :3] + noise}


@pytest.fixture(scope="module")
def comparison(blobs, sensors):
    return ClusteringComparison(
        {"raw": None, "slope": np.diff},
        {"Ward": HierarchicalClustering()},
        k_values=range(2, 7),
        min_cluster_size=14,
        n_references=20,
        n_resamples=4,
        random_state=0,
    ).fit(sensors, blobs[1])


def named_lines(ax):
    return {one.get_label(): one for one in ax.lines if one.get_label()[0] != "_"}


def test_each_variant_has_a_line_a_pick_and_crosses_in_four_panels(comparison):
    curves, results = comparison.curves_, comparison.results_
    axes = IndexCurveDisplay.from_estimator(comparison).axes_
    titles = [ax.get_title().partition("\n")[0] for ax in axes]
    assert titles == [
        "Calinski-Harabasz",
        "Davies-Bouldin",
        "Silhouette",
        "Gap statistic",
    ]
    assert not curves["valid"].all()
    for index, ax in zip(INDICES, axes, strict=True):
        lines = named_lines(ax)
        assert list(lines) == list(results["variant"])
        values = np.where(curves["valid"], curves[index], np.nan)
        for name, line in lines.items():
            drawn = np.c_[curves["k"], values][curves["variant"] == name]
            assert_array_equal(line.get_xydata(), drawn)
        rings = [one for one in ax.lines if one.get_markersize() == 9]
        assert [ring.get_xdata()[0] for ring in rings] == list(results[f"k_{index}"])
        assert [r.get_mec() for r in rings] == [n.get_color() for n in lines.values()]
        crosses = np.concatenate([one.get_offsets()[:, 0] for one in ax.collections])
        assert_array_equal(crosses, curves["k"][~curves["valid"]])
        assert ax.lines[-1].get_xdata()[0] == 3
    legend = [text.get_text() for text in axes[1].get_legend().get_texts()]
    assert legend[-2:] == ["invalid partition", "known k = 3"]


def test_lines_can_be_sensors_or_chosen_variants(comparison):
    names = list(comparison.results_["variant"])
    ax = IndexCurveDisplay.from_estimator(comparison, variants="sensors").ax_
    best = [next(n for n in names if n.startswith(s)) for s in ("sharp", "blunt")]
    assert list(named_lines(ax)) == best
    ax = IndexCurveDisplay.from_estimator(
        comparison, variants=names[2:], colors={names[3]: "red"}
    ).ax_
    assert list(named_lines(ax)) == names[2:]
    assert named_lines(ax)[names[3]].get_color() == "#ff0000"
    with pytest.raises(ValueError, match="Each of variants must be one of"):
        IndexCurveDisplay.from_estimator(comparison, variants=["dull"])


def test_a_p_value_is_shaded_only_if_it_is_significant(comparison):
    results = comparison.results_ | {"p_value": np.array([0.1, 0.3, 0.9, 1.0])}
    for alpha, expected in [(0.05, [0, 0, 0, 0]), (0.1, [1, 0, 0, 0])]:
        ax = ComparisonDisplay(results=results, alpha=alpha).plot().ax_
        column = [tick.get_text() for tick in ax.get_xticklabels()].index("p-value")
        assert_array_equal(ax.images[0].get_array()[:, column], expected)


def test_a_variant_that_lost_is_drawn_and_reported_as_itself(comparison, sensors):
    name, variant = list(comparison.variants_.items())[-1]
    labels = variant.labels_
    assert not np.array_equal(labels, comparison.labels_)
    assert_array_equal(
        plot.ClusterMapDisplay.from_estimator(variant, sensors).codes, labels
    )
    assert_array_equal(plot.DendrogramDisplay.from_estimator(variant).labels, labels)
    sizes = plot.SilhouetteDisplay.from_estimator(variant, sensors).sizes
    assert_array_equal(sizes, np.bincount(labels))
    means = plot.ProfileDisplay.from_estimator(variant, sensors).means
    assert means[0] == pytest.approx(sensors["blunt"][labels == 0].mean(axis=0))
    assert set(IndexCurveDisplay.from_estimator(variant).settings) == {name}
    assert list(ComparisonDisplay.from_estimator(variant).results["variant"]) == [name]
    assert 'alt="Dendrogram"' in ClusterReport(variant, sensors).to_html()


def test_a_variant_has_its_gap_and_its_elbow(comparison, sensors):
    variant = comparison.variants_["blunt / slope"]
    curves, Z = variant.curves_, np.diff(sensors["blunt"])
    gap = plot.GapDisplay.from_estimator(variant)
    assert_array_equal(gap.gap, curves["gap"][curves["valid"]])
    assert (gap.n_clusters, len(gap.axes_)) == (variant.results_["k_gap"][0], 1)
    elbow = plot.ElbowDisplay.from_estimator(variant, sensors)
    assert list(elbow.k_values[:2]) == [1, 2]
    for k, inertia in zip(elbow.k_values, elbow.inertia, strict=True):
        labels = HierarchicalClustering(k).fit_predict(Z)
        parts = [Z[labels == label] for label in range(k)]
        assert inertia == pytest.approx(sum(len(p) * p.var(0).sum() for p in parts))


def test_faulty_scans_spoil_neither_map_nor_profiles_nor_report():
    X = make_voltammograms(3, drift=0, random_state=0).data["good"]
    X[3, 40], X[20] = 80, 0
    sound = np.delete(np.arange(45), [3, 20])
    comparison = ClusteringComparison(
        {"unit sum": [lambda X: X / X.sum(axis=1, keepdims=True), PCA(4)]},
        {"Ward": HierarchicalClustering()},
        k_values=[5],
        n_references=20,
        n_resamples=4,
        random_state=0,
    ).fit(X)
    codes = plot.ClusterMapDisplay.from_estimator(comparison, X).codes
    assert_array_equal(codes, comparison.labels_[sound])
    means = plot.ProfileDisplay.from_estimator(comparison, X).means
    for label, mean in enumerate(means):
        assert mean == pytest.approx(X[sound][codes == label].mean(axis=0))
    assert ClusterReport(comparison, X).to_dict()["n_clusters"] == 5


def test_the_tree_and_the_consensus_take_a_variant(comparison):
    variant = comparison.variants_["sharp / raw"]
    tree = plot.ClusterTreeDisplay.from_estimator(variant)
    assert_array_equal(tree.labellings[tree.chosen], variant.labels_)
    assert len(tree.labellings) > 1
    matrix = plot.ConsensusDisplay.from_estimator(variant)
    assert_array_equal(np.bincount(matrix.codes), np.bincount(variant.labels_))
    assert matrix.consensus[np.equal.outer(matrix.codes, matrix.codes)].mean() > 0.9
