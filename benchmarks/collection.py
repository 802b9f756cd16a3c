"""The labelled data sets behind the figures of accuracy.

FOLDER has the folders real, shapes and labelled. A ``.npz`` file holds ``X``
and ``labels``, with a reference labelling in each row. A ``.csv`` file has columns x0,
x1, ... and labels0, labels1, ... Label 0 is noise, and those rows are not scored.
docs/choosing_k.md lists the public originals.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale


class DataSet(NamedTuple):
    group: str
    name: str
    #: Near copies have the same source, and stay in one fold.
    source: str
    X: np.ndarray
    references: np.ndarray

    def score(self, labels):
        """Give the best adjusted Rand index against any reference."""
        return max(
            adjusted_rand_score(y[y > 0], labels[y > 0]) for y in self.references
        )


def read(folder, group, standardise=True):
    for path in sorted((folder / group).glob("*.*")):
        if path.suffix == ".npz":
            X, references = (np.load(path)[key] for key in ("X", "labels"))
        elif path.suffix == ".csv" and "labels0" in (table := pd.read_csv(path)):
            X, references = table.filter(regex=r"^x\d"), table.filter(regex="^labels").T
        else:
            continue
        X = np.array(X, float)
        X = scale(X) if standardise and path.stem.startswith("table") else X
        # iris, iris5 and table_iris have one source, and so do ring and ring_noisy.
        words = path.stem.replace("-", "_").split("_")
        source = words[group != "shapes"].rstrip("0123456789")[:5]
        yield DataSet(group, path.stem, source, X, np.array(references))


def parts_of(real):
    """Keep some of each set's classes, or a third of its rows: more real problems."""
    rng = np.random.default_rng(1)
    for one in real:
        y = one.references[0]
        if len(classes := np.unique(y)) >= 5:
            counts = (max(3, int(share * len(classes))) for share in (0.6, 0.3))
            parts = [np.isin(y, rng.permutation(classes)[:count]) for count in counts]
        else:
            parts = [rng.random(len(y)) < 1 / 3] * (len(y) > 500)
        for rows in parts:
            if rows.sum() >= 50:
                yield one._replace(
                    group="parts of real",
                    X=one.X[rows],
                    references=one.references[:, rows],
                )


def round_clusters(distances=(3, 4, 6), repeats=2, seed=1):
    """Simulate 2 to 10 unit Gaussians whose two closest centres are so far apart."""
    rng, kinds = np.random.default_rng(seed), ["equal", "unequal", "noise columns"]
    for case in product(distances, [10, 30, 100, 400], kinds, range(repeats)):
        distance, n_features, kind, _ = case
        k = rng.integers(2, 11)
        shares = np.geomspace(1, 5 if kind == "unequal" else 1, k)
        y = rng.choice(k, 60 * k, p=shares / shares.sum())
        centres = rng.normal(size=(k, n_features))
        if kind == "noise columns":
            centres[:, max(n_features // 5, 3) :] = 0
        X = rng.normal(centres[y] * distance / pdist(centres).min())
        yield DataSet(f"round, {distance} s.d.", str(case), str(case), X, y[None] + 1)


def unequal_clusters(seed=2):
    """Simulate one large Gaussian and a few small ones, 6 standard deviations apart."""
    rng = np.random.default_rng(seed)
    for case in product([2, 5, 10, 50], [2, 3, 5]):
        n_features, k = case
        y = np.repeat(np.arange(k), [600, *rng.integers(20, 150, k - 1)])
        centres = rng.normal(size=(k, n_features))
        X = rng.normal(centres[y] * 6 / pdist(centres).min())
        yield DataSet("round, unequal", str(case), str(case), X, y[None] + 1)


def everything(folder):
    real = list(read(folder, "real"))
    drawn = [*read(folder, "shapes"), *read(folder, "labelled")]
    return [*real, *parts_of(real), *drawn, *round_clusters(), *unequal_clusters()]
