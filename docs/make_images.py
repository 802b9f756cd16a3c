"""Draw the manual's pictures into docs/images: python docs/make_images.py [NAME ...]

Each function below makes the picture of its name. The data is simulated, or comes with
scikit-learn. report.png is a browser's screenshot, and is not drawn here.
"""

import sys
from itertools import dropwhile, takewhile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from PIL import Image
from sklearn import datasets
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler, scale

from skclustval import (
    AutoCluster,
    ClusterIndexSearch,
    ClusteringComparison,
    GapStatistic,
    compare_clusterings,
    plot,
)
from skclustval.cluster import HierarchicalClustering, KMeans, Leiden
from skclustval.datasets import make_customers, make_voltammograms
from skclustval.outliers import ClusterOutlierDetector

DOCS = Path(__file__).parent
BLUE, ORANGE, RED, GREY = "#0072b2", "#e69f00", "#d55e00", "#b0b0b0"
PICTURES = {}


def picture(draw):
    PICTURES[draw.__name__] = draw
    return draw


def panels(count, width=10, height=3.4, **options):
    size = width, height
    return plt.subplots(1, count, figsize=size, layout="constrained", **options)[1]


def draw_clusters(ax, X, labels, title):
    plot.ClusterMapDisplay.from_labels(X, labels, embedding=X, ax=ax)
    ax.set(title=title, xlabel="", ylabel="", xticks=[], yticks=[])
    if legend := ax.get_legend():
        legend.remove()


def four_blobs():
    return datasets.make_blobs(300, centers=4, cluster_std=0.5, random_state=0)[0]


@picture
def overview():
    X, cultivars = datasets.load_wine(return_X_y=True)
    X = scale(X)
    model = GapStatistic(random_state=0).fit(X)
    left, middle, right = panels(3, 12, 3.5, width_ratios=[4, 5, 4])
    plot.GapDisplay.from_estimator(model, kind="gap", ax=left)
    plot.ClusterMapDisplay.from_estimator(model, X, y=cultivars, ax=middle)
    plot.SilhouetteDisplay.from_estimator(model, X, ax=right)


@picture
def auto_cluster():
    moons, _ = datasets.make_moons(400, noise=0.06, random_state=0)
    centres = [[0, 0], [8, 1], [3, 8], [11, 9], [-5, 7]]
    blobs, _ = datasets.make_blobs(
        [250, 120, 80, 50, 30], centers=centres, random_state=0
    )
    cloud = np.random.default_rng(0).gamma(2, size=(400, 2))
    tables = {"Two moons": moons, "Five unequal blobs": blobs, "A skewed cloud": cloud}
    for ax, (name, X) in zip(panels(3), tables.items(), strict=True):
        auto = AutoCluster(random_state=0).fit(X)
        answer = f"k = {auto.n_clusters_}, reliability {auto.reliability_:.2f}"
        draw_clusters(ax, X, auto.labels_, f"{name}\n{answer}")


@picture
def structure():
    cloud = np.random.default_rng(0).normal(size=(300, 2))
    groups = cloud + np.repeat([[0, 0], [6, 0], [3, 5]], 100, axis=0)
    tables = {"One cloud": cloud, "Three groups": groups}
    for ax, (name, X) in zip(panels(2, 8.5, 3.8), tables.items(), strict=True):
        search = ClusterIndexSearch(k_values=[3], calibrate=True, random_state=0).fit(X)
        p = "p < 0.001" if search.p_value_ < 0.001 else f"p = {search.p_value_:.2f}"
        draw_clusters(ax, X, search.labels_, f"{name}, cut in 3 by k-means: {p}")


def first_table(page):
    """Give the cells of a page's first table, with its header and without markup."""
    lines = page.read_text(encoding="utf-8").splitlines()
    lines = dropwhile(lambda line: not line.startswith("|"), lines)
    header, _, *body = takewhile(lambda line: line.startswith("|"), lines)
    rows = [row.replace("*", "").replace("`", "") for row in [header, *body]]
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in rows]


@picture
def choosing_k():
    header, *rows = first_table(DOCS / "choosing_k.md")
    methods, *columns = zip(*rows, strict=True)
    colors = [
        BLUE if "AutoCluster" in method else ORANGE if "told" in method else GREY
        for method in methods
    ]
    axes = panels(len(columns), 11, 3.8, sharex=True, sharey=True)
    for ax, title, cells in zip(axes, header[1:], columns, strict=True):
        bars = ax.barh(methods, [float(cell or 0) for cell in cells], color=colors)
        ax.bar_label(bars, [cell or "not run" for cell in cells], padding=3, size=9)
        ax.set(title=title, xlim=(0, 1.1), xticks=[0, 0.5, 1], xlabel="Mean ARI")
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(axis="y", length=0)
    axes[0].invert_yaxis()


@picture
def gap():
    model = GapStatistic(AgglomerativeClustering(), random_state=0).fit(four_blobs())
    plot.GapDisplay.from_estimator(model, ax=panels(2, 9))


@picture
def comparing():
    drinks = make_voltammograms(electrodes={"new": 1, "worn": 0}, random_state=0)
    preparations = {"one component": PCA(1), "slope": np.diff}
    comparison = ClusteringComparison(preparations, random_state=0)
    comparison.fit(drinks.data, drinks.target, groups=drinks.groups)
    plot.ComparisonDisplay.from_estimator(comparison)


@picture
def spectra():
    from chemotools.derivative import SavitzkyGolay

    drinks = make_voltammograms(random_state=0)
    slope = {"derivative": SavitzkyGolay(window_length=11, polyorder=2, deriv=1)}
    ward = {"Ward": HierarchicalClustering()}
    study = ClusteringComparison(slope, ward, random_state=0)
    study.fit(drinks.data, drinks.target, groups=drinks.groups)
    plot.IndexCurveDisplay.from_estimator(study)


@picture
def pipelines():
    pipe = Pipeline([("scale", StandardScaler()), ("cluster", KMeans())])
    grid = {"cluster": [KMeans(), AgglomerativeClustering(), GaussianMixture()]}
    search = ClusterIndexSearch(pipe, grid, k_values=range(2, 7), random_state=0)
    search.fit(datasets.load_wine().data)
    plot.IndexCurveDisplay.from_estimator(search, ax=panels(1, 7.5))


@picture
def indices():
    names = ["silhouette", "davies_bouldin", "elbow"]
    search = ClusterIndexSearch(index=names, random_state=0).fit(four_blobs())
    plot.IndexCurveDisplay.from_estimator(search, indices=names)


@picture
def clusterers():
    iris = datasets.load_iris()
    tree = HierarchicalClustering(3, linkage="diana").fit(iris.data)
    species = iris.target_names[iris.target]
    plot.DendrogramDisplay.from_estimator(
        tree, y=species, max_leaves=12, orientation="horizontal", ax=panels(1, 8, 3.6)
    )


@picture
def leiden():
    X, _ = datasets.make_circles(400, noise=0.04, factor=0.4, random_state=0)
    for ax, resolution in zip(panels(3), [0.02, 0.2, 1], strict=True):
        model = Leiden(resolution, random_state=0).fit(X)
        title = f"resolution={resolution}: {model.n_clusters_} clusters"
        draw_clusters(ax, X, model.labels_, title)


def draw_outliers(ax, X, **options):
    kinds = ClusterOutlierDetector(random_state=0, **options).fit(X).kinds_
    for kind, color, marker, size in [
        ("inlier", GREY, "o", 8),
        ("point", RED, "x", 40),
        ("collective", BLUE, "s", 16),
        ("contextual", ORANGE, "^", 40),
    ]:
        if kind in kinds:
            ax.scatter(*X[kinds == kind].T, size, color, marker=marker, label=kind)
    ax.legend(loc="upper center", bbox_to_anchor=(0.75, 1))


@picture
def outliers():
    rng, (left, right) = np.random.default_rng(0), panels(2, height=3.8)
    groups = [([0, 0], 0.4, 300), ([12, 2], 1.8, 300), ([3, 12], 0.3, 12)]
    rows = [rng.normal(centre, spread, (n, 2)) for centre, spread, n in groups]
    draw_outliers(left, np.vstack([*rows, [[2.5, -1], [-4, 7], [22, 11]]]))
    left.set(title="Two clusters", xlabel="Feature 1", ylabel="Feature 2")

    month = rng.integers(1, 13, 600)
    degrees = rng.normal(10 - 12 * np.cos((month - 1) * np.pi / 6))
    weather = np.vstack([np.c_[month, degrees], [[1, 21], [7, 2], [7, 45]]])
    draw_outliers(right, weather, context=[0])
    right.set(title="The month as context", xlabel="Month", ylabel="Degrees")


@picture
def labellings():
    X, _ = datasets.make_moons(400, noise=0.06, random_state=0)
    tools = {
        "k-means": KMeans(2, random_state=0),
        "Ward": AgglomerativeClustering(4),
        "DBSCAN": DBSCAN(0.15),
    }
    found = {name: tool.fit_predict(X) for name, tool in tools.items()}
    plot.ClusterTreeDisplay.from_estimator(compare_clusterings(X, found))


@picture
def tables():
    customers = pd.DataFrame(make_customers(random_state=0).data)
    auto, (left, right) = AutoCluster(random_state=0).fit(customers), panels(2)
    left.barh(customers.columns, auto.preparer_.weights_, color=BLUE)
    left.set(xlabel="Weight", ylim=(customers.shape[1] - 0.5, -0.5))
    plot.ClusterMapDisplay.from_estimator(auto, customers, ax=right)


def save(figure, path):
    """Write a PNG with a palette, which is a third of the size."""
    figure.savefig(path, dpi=100)
    Image.open(path).convert("RGB").quantize(256).save(path, optimize=True)


if __name__ == "__main__":
    plt.switch_backend("agg")
    for name in sys.argv[1:] or PICTURES:
        PICTURES[name]()
        save(plt.gcf(), DOCS / "images" / f"{name}.png")
        plt.close("all")
