"""Reproduce the figures of docs/comparing.md on choosing a preparation.

    python benchmarks/comparison.py winners [--signals FOLDER] [--seeds 5]
    python benchmarks/comparison.py search [--signals FOLDER]
    python benchmarks/comparison.py noise [--seeds 20]

FOLDER holds CSV files of signals: a header, then one row per measurement with its known
group in the first column. The figures use six public sets:

- alcohol_qcm: the Alcohol QCM Sensor data set (UCI 496), its five files joined by row;
- coffee_origin_ftir: ``chemotools.datasets.load_coffee``;
- corn_instrument_nir: Cargill's 80 samples on three instruments, published by
  Eigenvector Research;
- lead_voltammetry, by N. A. Belabbaci (GitHub NazimBL/voltammetric-lead-sensing): the
  five concentrations that have 24 scans, with the potentials as the header;
- olive_oil_ftir, by H. S. Tapp et al. (GitHub QIBChemometrics/FTIR-Spectra-Olive-Oils);
- puree_ftir: 250 random spectra of Holland, Kemsley and Wilson (1998).
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.signal import savgol_filter
from sklearn import datasets, preprocessing
from sklearn.cluster import AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

from skclustval import ClusterIndexSearch, ClusteringComparison
from skclustval.cluster import KMeans


def derivative(X, order):
    return savgol_filter(X, window_length=11, polyorder=2, deriv=order)


def window(X, columns):
    """Keep some columns, less the straight line between their ends."""
    X = X[:, columns]
    return X - np.linspace(X[:, 0], X[:, -1], X.shape[1], axis=1)


SNV = partial(preprocessing.scale, axis=1)
FOR_SIGNALS = {
    "raw": None,
    "autoscaled": preprocessing.StandardScaler(),
    "SNV": FunctionTransformer(SNV),
    "slope": FunctionTransformer(partial(derivative, order=1)),
    "curvature": FunctionTransformer(partial(derivative, order=2)),
    "SNV slope": FunctionTransformer(lambda X: derivative(SNV(X), 1)),
}
FOR_TABLES = {
    "raw": None,
    "standard": preprocessing.StandardScaler(),
    "min-max": preprocessing.MinMaxScaler(),
    "robust": preprocessing.RobustScaler(),
}
#: The potentials of the lead peak, in V.
LEAD_PEAK = -0.3079, -0.0628


def with_reductions(steps, n_features):
    """Follow each step by no PCA, by 2 components and by 5."""
    grid = dict(steps)
    for size in (size for size in (2, 5) if size < n_features):
        grid |= {f"{name}, PCA({size})": [s, PCA(size)] for name, s in steps.items()}
    return grid


def signal_sets(folder):
    for path in sorted(folder.glob("*.csv")) if folder else []:
        table = pd.read_csv(path)
        X, y, extra = table.iloc[:, 1:].to_numpy(float), table.iloc[:, 0], {}
        if path.stem == "lead_voltammetry":
            is_peak = pd.Series(table.columns[1:].astype(float)).between(*LEAD_PEAK)
            extra["window"] = partial(window, columns=is_peak.to_numpy())
        yield path.stem, X, y, FOR_SIGNALS, extra


def table_sets():
    for name in ("iris", "wine", "breast_cancer"):
        yield name, *getattr(datasets, f"load_{name}")(return_X_y=True), FOR_TABLES, {}


def compare(X, preparations, seed):
    """Few halves will do, as stability does not enter the ranking."""
    return ClusteringComparison(preparations, n_resamples=2, random_state=seed).fit(X)


def winners(sets, n_seeds):
    print("set: mean ARI, seeds with the same grouping, the first seed's winner")
    for name, X, y, steps, extra in sets:
        grid = with_reductions(steps, X.shape[1]) | extra
        fits = [compare(X, grid, seed) for seed in range(n_seeds)]
        ari = np.mean([adjusted_rand_score(y, one.labels_) for one in fits])
        same = max(
            sum(adjusted_rand_score(one.labels_, other.labels_) > 0.9 for other in fits)
            for one in fits
        )
        print(
            f"{name}: {ari:.2f}, {same}/{n_seeds}, {fits[0].best_params_}", flush=True
        )


def search(X, y, steps, clusterer):
    """Give the adjusted Rand index of each rule's winner, and of the best candidate."""
    grid = {
        "prepare": list(steps.values())[:5],
        "reduce": [None, *(PCA(size) for size in (1, 2, 3, 5) if size <= X.shape[1])],
    }
    pipeline = Pipeline([("prepare", None), ("reduce", None), ("cluster", clusterer)])
    found = ClusterIndexSearch(pipeline, grid, k_values=range(2, 9), random_state=0)
    valid = found.fit(X).results_["valid"]
    ari = np.array([adjusted_rand_score(y, row) for row in found.candidate_labels_])
    return {
        "raw": ari[valid][found.results_["silhouette"][valid].argmax()],
        "default": ari[found.best_index_],
        "best": ari[valid].max(),
    }


def searches(sets):
    table = pd.DataFrame(
        {"set": name, **search(X, y, steps, clusterer)}
        for name, X, y, steps, _ in sets
        for clusterer in (KMeans(), AgglomerativeClustering())
    )
    print(table.groupby("set", sort=False).mean().round(2), end="\n\n")


def noise(n_seeds):
    """Compare the 18 preparations on simulated scans without groups."""
    grid = with_reductions(FOR_SIGNALS, 100)
    peak = 100 * np.exp(-(np.linspace(-3, 3, 100) ** 2))
    shapes = {
        "white noise": np.asarray,
        "drift on one peak": lambda steps: peak + steps.cumsum(axis=1),
        "drift alone": lambda steps: steps.cumsum(axis=1),
    }
    for name, shape in shapes.items():
        counts = [
            compare(shape(rng.normal(size=(60, 100))), grid, seed).n_clusters_
            for seed, rng in enumerate(np.random.default_rng(0).spawn(n_seeds))
        ]
        print(f"{name}: one cluster in {counts.count(1)}/{n_seeds}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("part", choices=["winners", "search", "noise"])
    parser.add_argument("--signals", type=Path, metavar="FOLDER")
    parser.add_argument("--seeds", type=int, default=5)
    arguments = parser.parse_args()
    real = [*signal_sets(arguments.signals), *table_sets()]
    if arguments.part == "winners":
        winners(real, arguments.seeds)
    elif arguments.part == "search":
        searches(real)
    else:
        noise(arguments.seeds)
