"""What a paper needs of the map, the dendrogram and the profiles."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from numpy.testing import assert_allclose
from sklearn.decomposition import PCA, FactorAnalysis, KernelPCA
from sklearn.feature_selection import VarianceThreshold
from sklearn.metrics import pairwise_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skclustval.cluster import HierarchicalClustering, KMeans
from skclustval.plot import (
    ClusterMapDisplay,
    ClusterTreeDisplay,
    DendrogramDisplay,
    GapDisplay,
    ProfileDisplay,
    SilhouetteDisplay,
)
from skclustval.plot._style import INK, NOISE_COLOR, PALETTE

WIDE = np.random.default_rng(0).normal(size=(60, 8)) * np.arange(8, 0, -1)
RGB = ["#ff0000", "#00ff00", "#0000ff"]


def map_after(*steps, X=WIDE, **options):
    pipeline = make_pipeline(*steps, KMeans(2, random_state=0)).fit(X)
    return ClusterMapDisplay.from_estimator(pipeline, X, **options)


@pytest.mark.parametrize("whiten", [False, True])
def test_shares_after_a_pca_are_of_the_data_that_entered_it(whiten):
    X = pd.DataFrame(WIDE, columns=list("abcdefgh"))
    display = map_after(StandardScaler(), PCA(3, whiten=whiten), X=X, loadings=8)
    truth = np.linalg.eigvalsh(np.corrcoef(WIDE.T))[::-1] / 8
    assert_allclose(display.explained_variance_ratio, truth[:2])
    assert display.ax_.get_ylabel() == f"PC 2 ({truth[1]:.1%} of the variance)"
    assert display.feature_names == list("abcdefgh")


@pytest.mark.parametrize(
    "steps",
    [
        [KernelPCA(3, kernel="rbf")],
        [FactorAnalysis(5)],
        [PCA(5), StandardScaler()],
        [PCA(5), PCA(2)],
        [FunctionTransformer(lambda X: X[:, :2] + X[:, 2:4])],
    ],
)
def test_other_reductions_claim_no_share(steps):
    assert map_after(*steps).ax_.get_xlabel() == "PC 1 of the reduced data"


def test_steps_that_reduce_nothing_keep_the_shares():
    for step in FunctionTransformer(np.diff), VarianceThreshold(30):
        expected = PCA(2).fit(step.fit_transform(WIDE)).explained_variance_ratio_
        assert_allclose(map_after(step).explained_variance_ratio, expected)


def test_the_map_takes_other_components():
    scores, labels = PCA().fit_transform(WIDE), np.arange(60) % 2
    options = {"components": (4, 2)}
    for display in [
        map_after(**options),
        map_after(PCA(4), **options),
        ClusterMapDisplay.from_labels(
            pairwise_distances(WIDE), labels, metric="precomputed", **options
        ),
    ]:
        assert_allclose(abs(display.points), abs(scores[:, [3, 1]]), atol=1e-6)
        share = scores[:, 3].var() / scores.var(axis=0).sum()
        assert display.ax_.get_xlabel().endswith(f" 4 ({share:.1%} of the variance)")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"components": (1, 9)}, "has only 8"),
        ({"components": (0, 1)}, "Each of components"),
        ({"components": 3}, "two different numbers"),
        ({"ellipses": 95}, "a share such as 0.95"),
        ({"color_by": "known"}, "Pass them as y"),
        ({"colors": ["red"]}, "at least 2 colours"),
        ({"colors": "red"}, "at least 2 colours"),
        ({"colors": {"tea": "red"}}, "named 0 and 1"),
        ({"sample_names": ["a"]}, "sample_names must have shape"),
    ],
)
def test_bad_options_of_the_map_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        map_after(**options)


@pytest.mark.parametrize(("option", "share"), [(True, 0.95), (0.5, 0.5)])
def test_an_ellipse_holds_its_share_of_a_gaussian(option, share):
    labels = np.arange(8000) % 2
    X = np.random.default_rng(0).normal(size=(8000, 2)) @ [[3, 2], [0, 1]]
    X[:, 0] += 30 * labels
    display = ClusterMapDisplay.from_labels(X, labels, ellipses=option)
    assert len(display.ax_.patches) == 2
    for label, ellipse in enumerate(display.ax_.patches):
        to_unit = ellipse.get_patch_transform().inverted()
        radii = np.hypot(*to_unit.transform(display.points[labels == label]).T)
        assert np.mean(radii < 1) == pytest.approx(share, abs=0.02)


def test_names_stand_at_their_points(blobs):
    names = np.array([None, "", *(f"s{row}" for row in range(2, 90))])
    display = ClusterMapDisplay.from_labels(*blobs, sample_names=names)
    written = display.ax_.texts[3:]
    rows = [int(text.get_text()[1:]) for text in written]
    assert len(set(rows)) == len(rows) > 70
    assert_allclose([text.xy for text in written], display.points[rows])


def test_known_groups_colour_the_map_and_clusters_are_markers(blobs):
    known = np.repeat(["tea", "gin", None], 30)
    display = ClusterMapDisplay.from_labels(
        *blobs, known, color_by="known", colors={"tea": "red"}
    )
    expected = {"tea": "#ff0000", "gin": PALETTE[0], None: NOISE_COLOR}
    row_at = {x: row for row, x in enumerate(display.points[:, 0])}
    assert len(display.ax_.collections) == 3
    for label, dots in enumerate(display.ax_.collections):
        rows = [row_at[x] for x in dots.get_offsets()[:, 0]]
        assert set(blobs[1][rows]) == {label}
        drawn = list(map(to_hex, dots.get_facecolors()))
        assert drawn == [expected[group] for group in known[rows]]
    legend = [text.get_text() for text in display.ax_.get_legend().get_texts()]
    assert legend[:4] == ["gin", "tea", "unknown", "cluster 0"]


@pytest.mark.parametrize("colors", [RGB, dict(enumerate(RGB))])
def test_displays_take_the_users_colours(blobs, colors):
    X, y = blobs
    tree = HierarchicalClustering(3).fit(X)
    bars = SilhouetteDisplay.from_labels(X, y, colors=colors).ax_.patches
    curves = ProfileDisplay.from_labels(X, y, kind="curves", colors=colors).ax_.lines
    nodes = ClusterTreeDisplay.from_labels([y], colors=colors).ax_.collections[1]
    branches = DendrogramDisplay.from_estimator(tree, colors=colors).ax_.collections[0]
    assert [to_hex(bar.get_facecolor()) for bar in bars] == RGB
    assert [line.get_color() for line in curves] == RGB
    assert list(map(to_hex, nodes.get_facecolors())) == RGB
    assert set(map(to_hex, branches.get_colors())) == {*RGB, INK}


def test_a_colour_map_is_listed_or_spread(blobs, gap):
    for name, last in [("tab10", "#2ca02c"), ("gray", "#ffffff")]:
        bars = SilhouetteDisplay.from_labels(*blobs, colors=name).ax_.patches
        assert to_hex(bars[2].get_facecolor()) == last
    assert GapDisplay.from_estimator(gap, color="red").ax_.lines[0].get_color() == "red"


@pytest.mark.parametrize("polar", [False, True])
def test_leaves_have_the_colour_of_their_known_group(polar):
    tree = HierarchicalClustering().fit([[0], [1], [3], [20]])
    y = ["tea", "tea", "rum", None]
    ax = DendrogramDisplay.from_estimator(tree, y=y, color_by="known", polar=polar).ax_
    leaves = ax.texts if polar else ax.get_xticklabels()
    assert {leaf.get_text(): leaf.get_color() for leaf in leaves} == {
        "missing": NOISE_COLOR,
        "rum": PALETTE[0],
        "tea": PALETTE[1],
    }


def test_a_horizontal_tree_is_the_vertical_one_on_its_side(blobs):
    tree = HierarchicalClustering(3).fit(blobs[0])
    upright = DendrogramDisplay.from_estimator(tree).ax_
    lying = DendrogramDisplay.from_estimator(tree, orientation="horizontal").ax_
    assert_allclose(
        lying.collections[0].get_segments(),
        np.flip(upright.collections[0].get_segments(), axis=2),
    )
    assert lying.get_xlabel() == upright.get_ylabel() == "Merge height"
    assert lying.lines[0].get_xdata()[0] == upright.lines[0].get_ydata()[0]


def test_the_polar_scale_gives_the_heights_of_the_merges():
    tree = HierarchicalClustering(linkage="single").fit([[0], [10], [30], [70]])
    ax = DendrogramDisplay.from_estimator(tree, polar=True).ax_
    heights = [float(label.get_text()) for label in ax.get_yticklabels()]
    line = np.polyfit(ax.get_yticks(), heights, 1)
    ends = [branch[-1, 1] for branch in ax.collections[0].get_segments()]
    assert set(np.polyval(line, ends).round(6)) == {10, 20, 40}


def test_signals_can_be_drawn_as_differences_from_the_mean(blobs):
    X, y = blobs
    spectra = pd.DataFrame(X, columns=[4000, 3000, 2000, 1000])
    ax = ProfileDisplay.from_labels(spectra, y, difference=True).ax_
    assert_allclose(ax.lines[1].get_ydata(), X[y == 1].mean(axis=0) - X.mean(axis=0))
    assert ax.xaxis_inverted()
