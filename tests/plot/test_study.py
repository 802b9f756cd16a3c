"""A study's figures agree with one another, and with the table that was fitted."""

import pickle
from itertools import combinations

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text
from numpy.testing import assert_allclose
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.feature_selection import VarianceThreshold
from sklearn.metrics import silhouette_samples
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skclustval import ClusterIndexSearch, ClusteringComparison, ClusterReport
from skclustval.cluster import HierarchicalClustering
from skclustval.plot import (
    ClusterMapDisplay,
    ClusterTreeDisplay,
    DendrogramDisplay,
    SilhouetteDisplay,
    match_colors,
)
from skclustval.plot._style import PALETTE
from skclustval.preprocessing import TablePreparer

PEAKS, SPIKED = {"tea": 520, "gin": 550, "rum": 580}, 7


def level(X):
    return np.asarray(X) - np.median(X, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def y():
    return pd.Series(np.repeat(list(PEAKS), 12), [f"s{row}" for row in range(36)])


@pytest.fixture(scope="module")
def scans(y):
    """Simulate one peak for each drink, on a baseline that is far higher."""
    rng, axis = np.random.default_rng(0), np.arange(500, 600)
    peaks = np.exp(-(((axis - y.map(PEAKS).to_numpy()[:, None]) / 3) ** 2))
    X = peaks + rng.normal(0, 3, (36, 1)) + rng.normal(0, 0.02, peaks.shape)
    return pd.DataFrame(X, y.index, axis)


@pytest.fixture(scope="module")
def sensors(scans):
    spiked = scans.copy()
    spiked.iloc[SPIKED, 40] += 60
    return {"full": spiked, "short": scans.iloc[3:][::-1]}


@pytest.fixture(scope="module")
def variant(sensors, y):
    study = ClusteringComparison(
        {"level": level},
        {"Ward": HierarchicalClustering()},
        k_values=[3],
        n_references=20,
        n_resamples=4,
        random_state=0,
    )
    return study.fit(sensors, y).variants_["full"]


def leaves(display):
    return [text.get_text() for text in display.ax_.get_xticklabels()]


@pytest.mark.parametrize("option", ["y", "sample_names"])
def test_a_dendrogram_refuses_a_series_in_another_order(scans, y, variant, option):
    search = ClusterIndexSearch(HierarchicalClustering(), k_values=[2, 3])
    piped = make_pipeline(StandardScaler(), HierarchicalClustering())
    for model, X in [
        (pickle.loads(pickle.dumps(HierarchicalClustering().fit(scans))), None),
        (search.fit(scans), None),
        (variant, None),
        (piped.fit(scans), scans),
        (AgglomerativeClustering().fit(scans), scans),
    ]:
        with pytest.raises(ValueError, match=f"table and {option} have the same index"):
            DendrogramDisplay.from_estimator(model, X, **{option: y.sort_index()})
        drawn = leaves(DendrogramDisplay.from_estimator(model, X, y=y))
        assert all(y[name] == drink for name, _, drink in map(str.split, drawn))


@pytest.mark.parametrize(
    "index",
    [
        pd.MultiIndex.from_product([["a", "b"], [1, 2]]),
        pd.date_range("2020", periods=4, tz="Asia/Tokyo"),
        pd.CategoricalIndex(list("wxyz")),
        pd.Index([3, 1, 0, 2]),
    ],
)
def test_any_kind_of_index_is_checked(index):
    tree = HierarchicalClustering().fit(pd.DataFrame([0, 1, 3, 9], index))
    y = pd.Series(list("aabc"), index)
    assert leaves(DendrogramDisplay.from_estimator(tree, y=y))[0].endswith(" · c")
    with pytest.raises(ValueError, match="another order"):
        DendrogramDisplay.from_estimator(tree, y=y[::-1])


def test_an_index_that_cannot_be_checked_is_not_passed_over(scans, y):
    tree = AgglomerativeClustering().fit(scans)
    with pytest.warns(UserWarning, match="matched by position"):
        DendrogramDisplay.from_estimator(tree, y=y)
    plain = DendrogramDisplay.from_estimator(tree, y=y.reset_index(drop=True))
    assert set(leaves(plain)) == set(PEAKS)
    with pytest.raises(ValueError, match="X must be those"):
        DendrogramDisplay.from_estimator(
            HierarchicalClustering().fit(scans), scans[::-1]
        )


def test_series_are_checked_against_one_another(scans, y, variant):
    other, tree = y.sort_index(), AgglomerativeClustering().fit(scans)
    for draw in [
        lambda: DendrogramDisplay.from_estimator(tree, y=y, sample_names=other),
        lambda: ClusterMapDisplay.from_labels(scans.to_numpy(), y, other),
        lambda: ClusterTreeDisplay.from_labels([np.zeros(36), y, other]),
        lambda: match_colors(y, other),
        lambda: match_colors(variant, other),
    ]:
        with pytest.raises(ValueError, match="same index in another order"):
            draw()


def test_a_scan_that_was_set_aside_enters_no_silhouette(variant, sensors):
    sound = np.delete(np.arange(36), SPIKED)
    labels = variant.labels_[sound]
    widths = silhouette_samples(level(sensors["full"])[sound], labels)
    expected = [widths[labels == label].mean() for label in range(3)]
    display = SilhouetteDisplay.from_estimator(variant, sensors)
    assert_allclose([values.mean() for values in display.values], expected)
    assert display.ax_.get_title("right") == "1 row set aside"
    facts = ClusterReport(variant, sensors).to_dict()
    assert_allclose([one["silhouette"] for one in facts["clusters"]], expected)
    assert facts["silhouette"] == pytest.approx(widths.mean())


def test_counts_that_differ_are_explained(variant, sensors, y):
    display, why = DendrogramDisplay.from_estimator(variant), "1 set aside, 3 that a"
    assert set(leaves(display)) == set(y.index[3:]) - {f"s{SPIKED}"}
    assert display.ax_.get_title("right").startswith(f"32 of 36 rows ({why}")
    assert "32 compared samples" in variant.summary()
    page = ClusterReport(variant, sensors, y=y).to_html()
    assert "It counts all 36 rows" in page
    assert why in page
    assert "Silhouettes are estimates" not in page


def test_a_cluster_has_its_groups_colour_in_every_figure(variant, sensors, y):
    known = {"y": y, "colors": {"tea": "green"}}
    dots = ClusterMapDisplay.from_estimator(
        variant, sensors, color_by="known", **known
    ).ax_.collections
    colors = match_colors(variant, **known)
    bars = SilhouetteDisplay.from_estimator(variant, sensors, colors=colors).ax_.patches
    on_map = [to_hex(one.get_facecolors()[0]) for one in dots]
    assert [to_hex(bar.get_facecolor()) for bar in bars] == on_map
    assert colors[variant.labels_[0]] == "#008000"


def test_merged_and_split_groups_lend_no_colour():
    groups = [*"aabbccccdd", None, None]
    colors = match_colors([0, 0, 0, 0, 1, 1, 2, 2, 3, 3, 4, -1], groups)
    assert colors.pop(3) == PALETTE[3]
    assert list(colors.values()) == list(PALETTE[4:8])


@pytest.mark.parametrize("size", [(6.8, 4.8), (3.4, 2.6)])
@pytest.mark.parametrize("repeats", [1, 3, 90])
def test_names_in_tight_clusters_do_not_overprint(size, repeats):
    labels = np.arange(90) // 30
    X = np.random.default_rng(0).normal(0, 0.001, (90, 3)) + np.eye(3)[labels]
    names = [f"tablet {row // repeats}" for row in range(90)]
    figure, ax = plt.subplots(figsize=size, layout="constrained")
    ClusterMapDisplay.from_labels(X, labels, sample_names=names, ax=ax)
    figure.draw_without_rendering()
    boxes = [Text.get_window_extent(text) for text in ax.texts]
    assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))
    n_written, n_wanted = len(boxes) - 3, max(90 // repeats, 3)
    said = f"room for {n_written} of {n_wanted} names" * (n_written != n_wanted)
    assert ax.get_title("right") == said
    assert n_written >= min(n_wanted, 9)


def report_after(X, *steps, **options):
    model = make_pipeline(*steps, HierarchicalClustering(3)).fit(X)
    return ClusterReport(model, X, **options).to_dict()


@pytest.mark.parametrize("last", ["passthrough", StandardScaler(), PCA(3), PCA()])
def test_bands_are_those_of_the_prepared_signal(scans, y, last):
    steps = [FunctionTransformer(level), last]
    facts = report_after(scans, *steps, y=y)
    assert facts["prepared_by"] == ["level"]
    assert "the signals after level" in facts["verdict"]["drivers"]
    for cluster in facts["clusters"]:
        (drink,), feature = cluster["known_groups"], cluster["features"][0]
        ends = [int(feature["band"][end]) - PEAKS[drink] for end in ("first", "last")]
        assert -8 < ends[0] < 0 < ends[1] < 8
        column = level(scans)[y == drink, int(feature["name"]) - 500]
        assert feature["value"] == pytest.approx(column.mean())


def test_a_peak_comes_before_an_empty_stretch_that_hardly_varies(scans, y):
    X = scans.copy()
    rng = np.random.default_rng(0)
    X.loc[:, 545:555] += np.outer(y.eq("gin") * rng.normal(0, 0.2, 36), np.ones(11))
    X.loc[y == "gin", 500:505] += 0.4
    facts = report_after(X, FunctionTransformer(level), y=y)
    (gin,) = (one for one in facts["clusters"] if "gin" in one["known_groups"])
    first = gin["features"][0]
    assert abs(int(first["name"]) - PEAKS["gin"]) <= 1
    assert first["contrast"] < max(one["contrast"] for one in gin["features"])


def test_selected_columns_keep_their_names(scans):
    X = scans.copy()
    X[[500, 501, 502]] = 0.0
    facts = report_after(X, VarianceThreshold(), FunctionTransformer(level))
    bands = [cluster["features"][0]["band"] for cluster in facts["clusters"]]
    middles = sorted((int(band["first"]) + int(band["last"])) / 2 for band in bands)
    assert_allclose(middles, list(PEAKS.values()), atol=1)


def test_other_tables_are_described_as_they_are(scans, blobs):
    step = FunctionTransformer(level)
    for facts in [
        report_after(scans, StandardScaler()),
        report_after(scans.mask(scans == scans.iloc[5, 5], 9999), TablePreparer()),
        report_after(scans, PCA(3), step),
        report_after(scans, step, describe=scans),
        report_after(blobs[0], step),
    ]:
        assert facts["prepared_by"] == []
