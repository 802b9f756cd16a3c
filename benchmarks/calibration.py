"""Measure the error rates of the test for structure.

python benchmarks/calibration.py test [--runs 60]
python benchmarks/calibration.py blobs
"""

import argparse
from functools import partial
from itertools import product, starmap

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn import datasets
from sklearn.decomposition import PCA
from sklearn.pipeline import Pipeline

from skclustval import ClusterIndexSearch
from skclustval.cluster import KMeans

PIPELINE = Pipeline([("prepare", None), ("reduce", None), ("cluster", KMeans())])


def reductions(n_features):
    return [None, *(PCA(size) for size in (1, 2, 3, 5) if size <= n_features)]


def shifted(rng, shape, distance, every):
    """Give a Gaussian cloud with every so many rows moved in a random direction."""
    X, direction = rng.normal(size=shape), rng.normal(size=shape[1])
    X[::every] += distance * direction / np.linalg.norm(direction)
    return X


CLOUDS = {
    "uniform": lambda rng, shape: rng.random(shape),
    "Gaussian": lambda rng, shape: rng.normal(size=shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "lognormal, mixed columns": lambda rng, shape: (
        rng.lognormal(size=shape) @ rng.normal(size=(shape[1], shape[1]))
    ),
    "exponential": lambda rng, shape: rng.exponential(size=shape),
    "multivariate t, 3 d.f.": lambda rng, shape: (
        rng.normal(size=shape) / np.sqrt(rng.chisquare(3, (shape[0], 1)))
    ),
    "4 blobs": lambda rng, shape: datasets.make_blobs(
        *shape, centers=4, random_state=rng.integers(2**31)
    )[0],
    "halves 6 s.d. apart": partial(shifted, distance=6, every=2),
    "halves 4 s.d. apart": partial(shifted, distance=4, every=2),
    "a tenth 10 s.d. away": partial(shifted, distance=10, every=10),
}
SHAPES = [(n, d) for n in (60, 200) for d in (2, 5, 20)]


def rejects(cloud, run, with_pca):
    X = cloud(np.random.default_rng(run), SHAPES[run % len(SHAPES)])
    grid = {"reduce": reductions(X.shape[1])} if with_pca else None
    search = ClusterIndexSearch(PIPELINE, grid, calibrate=True, random_state=run)
    return search.fit(X).p_value_ < 0.05


def error_rates(runs):
    print(f"Share of {runs} runs with p < 0.05: one space, and a grid of PCA sizes")
    for name, cloud in CLOUDS.items():
        shares = [
            np.mean([rejects(cloud, run, with_pca) for run in range(runs)])
            for with_pca in (False, True)
        ]
        print(f"{name:26}{shares[0]:6.0%}{shares[1]:6.0%}", flush=True)


def judge_blobs(k, n_features, size):
    """Test k round blobs of `size` rows, whose nearest centres are 8 s.d. apart."""
    rng = np.random.default_rng([k, n_features, size])
    centres = max(rng.random((10, k, n_features)), key=lambda one: pdist(one).min())
    centres *= 8 / pdist(centres).min()
    X = rng.normal(np.repeat(centres, size, axis=0))
    search = ClusterIndexSearch(calibrate=True, random_state=0).fit(X)
    found = {"p < 0.05": search.p_value_ < 0.05, "true k": search.n_clusters_ == k}
    return {"rows in a blob": size, "k": k, **found}


def clear_blobs():
    cases = product(range(2, 11), (1, 2, 3, 5, 10, 20, 50), (10, 30))
    table = pd.DataFrame(starmap(judge_blobs, cases))
    print(
        table.pivot_table(index="rows in a blob", columns="k", margins=True).round(2).T
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["test", "blobs"])
    parser.add_argument("--runs", type=int, default=60)
    arguments = parser.parse_args()
    if arguments.part == "blobs":
        clear_blobs()
    else:
        error_rates(arguments.runs)
