"""The displays of curves over k: gap, indices and elbow."""

import matplotlib.pyplot as plt
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skclustval import ClusterIndexSearch, GapStatistic
from skclustval.cluster import KMeans
from skclustval.plot import (
    ClusterTreeDisplay,
    ElbowDisplay,
    GapDisplay,
    IndexCurveDisplay,
)


def dashed_at(ax):
    (line,) = [line for line in ax.lines if line.get_linestyle() == "--"]
    return line.get_xdata()[0]


def test_gap_draws_the_stored_curves_and_the_choice(gap):
    left, right = GapDisplay.from_estimator(gap).axes_
    line, _, (bars,) = left.containers[0]
    assert_array_equal(line.get_xydata(), np.c_[gap.k_values_, gap.gap_])
    assert_allclose(np.ptp(bars.get_segments(), axis=1)[:, 1], 2 * gap.gap_se_)
    assert_array_equal(right.lines[0].get_ydata(), gap.log_w_)
    assert_array_equal(right.lines[1].get_ydata(), gap.expected_log_w_)
    assert dashed_at(left) == dashed_at(right) == 3


def test_panels_use_or_divide_the_given_axes(gap):
    figure, (first, second, third) = plt.subplots(1, 3)
    assert GapDisplay.from_estimator(gap, ax=[first, second]).axes_ == [first, second]
    room = third.get_position()
    display = GapDisplay.from_estimator(gap, ax=third)
    assert display.ax_ is third
    assert display.figure_ is figure
    left, right = (ax.get_position() for ax in display.axes_)
    assert_allclose([left.x0, right.x1], [room.x0, room.x1])
    assert left.x1 < right.x0
    assert len(GapDisplay.from_estimator(gap, kind="log_w").figure_.axes) == 1
    with pytest.raises(ValueError, match="has 2 panels"):
        display.plot(figure.add_axes((0, 0, 1, 1)))


def test_the_wrong_estimator_is_named(blobs):
    with pytest.raises(TypeError, match=r"needs a fitted GapStatistic.*not KMeans"):
        GapDisplay.from_estimator(KMeans(2).fit(blobs[0]))
    with pytest.raises(NotFittedError):
        GapDisplay.from_estimator(make_pipeline(StandardScaler(), GapStatistic()))
    with pytest.raises(TypeError, match="from_labels"):
        GapDisplay.from_estimator(blobs[1])


def test_each_index_has_its_curve_and_pick_and_the_vote_its_shares(blobs):
    indices = ["silhouette", "davies_bouldin", "dunn"]
    search = ClusterIndexSearch(index=indices, k_values=range(2, 6), random_state=0)
    results = search.fit(blobs[0]).results_
    *panels, vote = IndexCurveDisplay.from_estimator(search).axes_
    titles = [ax.get_title().partition("\n")[0] for ax in panels]
    assert titles == ["Silhouette", "Davies-Bouldin", "Dunn"]
    for name, ax in zip(indices, panels, strict=True):
        assert ("lower is better" in ax.get_title()) == (name == "davies_bouldin")
        assert_array_equal(ax.lines[0].get_xydata(), np.c_[results["k"], results[name]])
        assert dashed_at(ax) == results["k"][search.picks_[name]]
    assert_allclose([bar.get_height() for bar in vote.patches], 100 * results["votes"])
    assert list(IndexCurveDisplay.from_estimator(search, indices="dunn").curves) == [
        "dunn"
    ]
    with pytest.raises(ValueError, match="must be one of 'silhouette'"):
        IndexCurveDisplay.from_estimator(search, indices=["gamma"])


def test_each_setting_has_a_line_and_calibration_a_panel(blobs):
    search = ClusterIndexSearch(
        make_pipeline(PCA(), AgglomerativeClustering()),
        {"pca__n_components": [1, 3]},
        k_values=[2, 3, 4],
        random_state=0,
    ).fit(blobs[0])
    calibrated, raw = IndexCurveDisplay.from_estimator(search).axes_
    for ax, name in [(calibrated, "silhouette_calibrated"), (raw, "silhouette")]:
        drawn = np.concatenate([line.get_ydata() for line in ax.lines[:2]])
        assert_array_equal(drawn, search.results_[name])
    legend = [text.get_text() for text in raw.get_legend().get_texts()]
    assert legend == ["pca__n_components=1", "pca__n_components=3"]


def test_an_infinite_value_is_marked():
    X = np.repeat([0.0, 1, 5], 3)[:, None]
    search = ClusterIndexSearch(index="calinski_harabasz").fit(X)
    (mark,) = IndexCurveDisplay.from_estimator(search).ax_.texts
    assert (mark.get_text(), mark.get_position()[0]) == ("∞", 3)


def test_the_elbow_is_the_same_from_every_source(blobs, gap):
    X, options = blobs[0], {"k_values": range(2, 7), "random_state": 0}
    by_index = ClusterIndexSearch(index="elbow", **options).fit(X)
    expected = [KMeans(k, random_state=0).fit(X).inertia_ for k in (2, 3)]
    for display in [
        ElbowDisplay.from_estimator(gap),
        ElbowDisplay.from_estimator(by_index),
        ElbowDisplay.from_estimator(ClusterIndexSearch(**options).fit(X), X),
    ]:
        k, inertia = display.ax_.lines[0].get_data()
        assert_allclose(inertia[np.isin(k, [2, 3])], expected)
        assert dashed_at(display.ax_) == by_index.n_clusters_ == 3
    with pytest.raises(ValueError, match="Pass the X"):
        ElbowDisplay.from_estimator(ClusterIndexSearch(**options).fit(X))


def test_preparations_have_readable_names_in_the_table_and_the_legend(blobs):
    steps = [
        make_pipeline(StandardScaler(with_mean=False), PCA(n, svd_solver="full"))
        for n in (2, 3)
    ]
    slope = FunctionTransformer(np.diff, kw_args={"n": 2})
    search = ClusterIndexSearch(
        Pipeline([("step", "passthrough"), ("cluster", KMeans())]),
        {"step": [*steps, slope]},
        k_values=[2, 3],
        random_state=0,
    ).fit(blobs[0])
    names = [
        f"StandardScaler(with_mean=False) + PCA(n_components={n}, svd_solver='full')"
        for n in (2, 3)
    ] + ["diff(n=2)"]
    assert all(name in search.summary() for name in names)
    legend = IndexCurveDisplay.from_estimator(search).axes_[1].get_legend()
    drawn = [text.get_text().replace("\n", " ") for text in legend.get_texts()]
    assert drawn == [f"step={name}" for name in names]


def test_a_long_uneven_range_stays_legible():
    X = np.random.default_rng(0).normal(size=(30, 2)).repeat(5, axis=0)
    X += np.random.default_rng(1).normal(0, 0.001, X.shape)
    k_values = [*range(2, 11), 13, 17, 22, 29, 30, 31, 45, 59]
    search = ClusterIndexSearch(AgglomerativeClustering(), k_values=k_values).fit(X)
    ax = IndexCurveDisplay.from_estimator(search).ax_
    assert ax.get_xscale() == "log"
    assert list(ax.get_xticks()) == [2, 3, 5, 10, 20, 30, 50]
    tree = ClusterTreeDisplay.from_estimator(search)
    counts = [len(set(labels)) for labels in tree.labellings]
    assert (len(counts), counts[0], counts[-3:]) == (12, 2, [29, 30, 31])
    assert counts[tree.chosen] == search.n_clusters_ == 30
