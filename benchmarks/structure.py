"""Measure the test for structure and the doubts, and fit the constants behind them.

    python benchmarks/structure.py level [--runs 60]
    python benchmarks/structure.py power [--runs 60]
    python benchmarks/structure.py fit
    python benchmarks/structure.py doubts FOLDER

docs/structure.md has the tables. All data is simulated, but for that in FOLDER, which
collection.py describes.
"""

import argparse
import warnings
from functools import partial
from itertools import chain, product
from pathlib import Path

import numpy as np
import pandas as pd
from collection import read, round_clusters
from joblib import Parallel, delayed
from measure import print_header, print_row
from scipy.spatial.distance import pdist
from scipy.special import ndtri
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import scale

from skclustval import AutoCluster, ClusterIndexSearch, ClusterStability, GapStatistic
from skclustval._null.structure import pool_valleys
from skclustval._selection import Panel, Survey, panel
from skclustval._statistics import Data, Sample
from skclustval.cluster import KMeans


def shifted(rng, shape, distance, every):
    """Give a Gaussian cloud with every so many rows moved in a random direction."""
    X, direction = rng.normal(size=shape), rng.normal(size=shape[1])
    X[::every] += distance * direction / np.linalg.norm(direction)
    return X


def one_trait(rng, shape):
    return np.clip(
        rng.normal(3 + 0.8 * rng.normal(size=(shape[0], 1)), 0.8, shape).round(), 1, 5
    )


def repeat_scans(rng, shape):
    return rng.normal(rng.normal(size=shape).repeat(3, axis=0), 0.02)


CLOUDS = {
    "uniform": lambda rng, shape: rng.random(shape) * rng.uniform(1, 3, shape[1]),
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "long Gaussian": lambda rng, shape: (
        rng.normal(size=shape) * np.geomspace(4, 1, shape[1])
    ),
    "exponential": lambda rng, shape: rng.exponential(size=shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "lognormal, mixed columns": lambda rng, shape: (
        rng.lognormal(size=shape) @ rng.normal(size=(shape[1], shape[1]))
    ),
    "multivariate t, 3 d.f.": lambda rng, shape: (
        rng.normal(size=shape) / np.sqrt(rng.chisquare(3, (shape[0], 1)))
    ),
    "Gaussian and three flags": lambda rng, shape: scale(
        np.c_[rng.normal(size=shape), rng.integers(0, 2, (shape[0], 3))]
    ),
    "ratings": lambda rng, shape: rng.integers(1, 5, shape),
    "ratings of one trait": one_trait,
    "counts": lambda rng, shape: np.log1p(rng.poisson(3, shape)),
    "three scans of each row": repeat_scans,
}
CLUSTERS = {
    "4 blobs": lambda rng, shape: make_blobs(
        *shape, centers=4, random_state=rng.integers(2**31)
    )[0],
    "halves 6 s.d. apart": partial(shifted, distance=6, every=2),
    "halves 4 s.d. apart": partial(shifted, distance=4, every=2),
    "a tenth 10 s.d. away": partial(shifted, distance=10, every=10),
}
SHAPES = list(product((60, 200), (2, 5, 20)))


def with_pca_sizes(n_features):
    grid = {
        "reduce": [None, *(PCA(size) for size in (1, 2, 3, 5) if size <= n_features)]
    }
    pipeline = Pipeline([("reduce", None), ("cluster", KMeans())])
    return ClusterIndexSearch(pipeline, grid, calibrate=True, n_references="auto")


# The gap and stability reach the test with fewer references and halves just as well.
CHOOSERS = {
    "search": lambda n_features: ClusterIndexSearch(calibrate=True),
    "search over PCA sizes": with_pca_sizes,
    "gap": lambda n_features: GapStatistic(n_references=20),
    "stability": lambda n_features: ClusterStability(n_resamples=20),
    "AutoCluster": lambda n_features: AutoCluster(),
}


def fit_quietly(model, X, seed=0):
    with warnings.catch_warnings(action="ignore"):
        return model.set_params(random_state=seed).fit(X)


def is_split(draw, make, run):
    X = draw(np.random.default_rng(run), SHAPES[run % len(SHAPES)])
    return fit_quietly(make(X.shape[1]), X, run).n_clusters_ > 1


def rates(kinds, runs):
    print_header(f"share of {runs} samples that are split", *CHOOSERS)
    for name, draw in kinds.items():
        found = [
            Parallel(-1)(delayed(is_split)(draw, make, run) for run in range(runs))
            for make in CHOOSERS.values()
        ]
        print_row(name, *(f"{np.mean(one):.0%}" for one in found))


def judge_blobs(k, n_features, size):
    """Test k round blobs of `size` rows, whose nearest centres are 8 s.d. apart."""
    rng = np.random.default_rng([k, n_features, size])
    centres = max(rng.random((10, k, n_features)), key=lambda one: pdist(one).min())
    X = rng.normal(np.repeat(centres * 8 / pdist(centres).min(), size, axis=0))
    search = fit_quietly(ClusterIndexSearch(calibrate=True), X)
    return search.p_value_ < 0.05, search.n_clusters_ == k


def power(runs):
    rates(CLUSTERS, runs)
    cases = list(product(range(2, 11), (1, 2, 3, 5, 10, 20, 50), (10, 30)))
    found = np.sum(Parallel(-1)(delayed(judge_blobs)(*case) for case in cases), axis=0)
    print(f"Of {len(cases)} sets of blobs, {found[0]} pass and {found[1]} get their k.")


def by_chance(draw, run):
    """Give the deepest valleys of k-means and the density tree, and the top drop."""
    shape = list(product((30, 200, 1000), (1, 2, 5, 20)))[run % 12]
    data = Data(draw(np.random.default_rng(run), shape) * 1.0)
    sample = Sample(data, 1000)
    points, survey = Panel(sample.data.X, run), Survey(data, sample, None)
    k_values = [k for k in points.usual_values(panel.KMEANS) if k <= 10]
    splits = points.propose(panel.KMEANS, k_values) + points.propose(
        panel.DENSITY, k_values
    )
    pooled = [
        pool_valleys(points.valleys.boundaries(one)[: one.max()]) for one in splits
    ]
    return max(pooled, default=-np.inf), survey._drops[8:].max(initial=1) if len(
        survey._k
    ) else 1


def fit():
    cases = product(CLOUDS.values(), range(48))
    pooled, drops = np.transpose(
        Parallel(-1)(delayed(by_chance)(*case) for case in cases)
    )
    print(f"VALLEYS_BY_CHANCE: up to {-ndtri(0.025) - np.quantile(pooled, 0.975):.2f}")
    print(f"SHARP_DROP: 95% of clouds stay below {np.quantile(drops, 0.95):.2f}")


def list_doubts(data):
    rows = []
    for model in (
        ClusterIndexSearch(),
        GapStatistic(n_references=20),
        ClusterStability(n_resamples=20),
        AutoCluster(),
    ):
        found = fit_quietly(model, data.X)
        codes = dict.fromkeys((doubt.code for doubt in found.doubts_), True)
        rows.append(
            {"chooser": type(model).__name__, "ari": data.score(found.labels_)} | codes
        )
    return rows


def doubts(folder):
    sets = [
        *read(folder, "labelled"),
        *read(folder, "shapes"),
        *round_clusters(repeats=1),
    ]
    sets += [data for data in read(folder, "real") if data.X.size < 100_000]
    table = pd.DataFrame(chain(*Parallel(-1)(map(delayed(list_doubts), sets))))
    print_header("chooser", "doubt", "of right answers", "of wrong answers")
    for chooser, rows in table.groupby("chooser"):
        fired = rows.drop(columns=["chooser", "ari"]).notna()
        fired["any"] = fired.any(axis=1)
        for code in fired.columns[fired.any()]:
            parts = fired[code][rows["ari"] > 0.8], fired[code][rows["ari"] < 0.5]
            print_row(chooser, code, *(f"{one.sum()} of {len(one)}" for one in parts))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("part", choices=["level", "power", "fit", "doubts"])
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--runs", type=int, default=60)
    arguments = parser.parse_args()
    {
        "level": lambda: rates(CLOUDS, arguments.runs),
        "power": lambda: power(arguments.runs),
        "fit": fit,
        "doubts": lambda: doubts(arguments.folder),
    }[arguments.part]()
