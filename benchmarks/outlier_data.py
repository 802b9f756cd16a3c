"""The data of outliers.py: ordinary rows, and outliers to plant among them.

All is simulated, but for scikit-learn's bundled digits and wine.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits, load_wine, make_blobs, make_moons
from sklearn.preprocessing import scale

from skclustval.cluster import KMeans

SHARE = 0.03
N_ROWS = 1200


class Case(NamedTuple):
    """Rows, of which the last are planted, and what the detector is told."""

    X: object
    n_planted: int = 0
    params: dict = {}  # noqa: RUF012
    #: What the detector should call the planted rows, if that is beyond doubt.
    kind: str | None = None


def blobs(rng, *args, **params):
    return make_blobs(*args, **params, random_state=rng.integers(2**31))[0]


def stretched(rng):
    axes = rng.normal(size=(3, 6, 6)) * np.geomspace(2, 0.1, 6)[:, None]
    centres = rng.uniform(-12, 12, (3, 1, 6))
    return np.vstack(rng.normal(size=(3, N_ROWS // 3, 6)) @ axes + centres)


def moons(rng):
    return make_moons(N_ROWS, noise=0.07, random_state=rng.integers(99))[0]


def zero_inflated(rng, shape, filled):
    return rng.gamma(2, size=shape) * (rng.random(shape) < filled)


def capped(rng, shape, cap):
    return rng.normal(size=shape).clip(-cap, cap)


def counts(rng, shape, mean):
    """Negative binomial, so more spread than Poisson counts."""
    return rng.poisson(rng.gamma(3, mean / 3, shape)).astype(float)


def customers(rng, n):
    """A mixed table of 24 columns, with skewed amounts and missing incomes."""
    wealth = rng.normal(size=n)
    table = {
        "born": rng.normal(1969, 11, n).round(),
        "income": np.where(rng.random(n) < 0.01, np.nan, 5e4 * np.exp(0.35 * wealth)),
    }
    for i in range(6):
        table[f"spent {i}"] = rng.lognormal(3 + 0.6 * wealth, 0.8).round()
        table[f"orders {i}"] = rng.poisson(np.exp(i / 4 + 0.3 * wealth))
    for i in range(5):
        table[f"took offer {i}"] = rng.random(n) < 0.02 + i / 20
        table[f"group {i}"] = rng.choice(list("abcd"), n, p=[0.5, 0.3, 0.15, 0.05])
    return pd.DataFrame(table)


SMOOTH = {
    "blobs, 2 features": lambda rng: blobs(rng, N_ROWS, 2, centers=5),
    "blobs, 20 features": lambda rng: blobs(rng, N_ROWS, 20, centers=6),
    "unequal spreads": lambda rng: blobs(
        rng, [600, 400, 200], 3, cluster_std=[0.3, 1, 2]
    ),
    "stretched": stretched,
    "moons": moons,
    "digits": lambda rng: load_digits().data,
    "wine": lambda rng: scale(load_wine().data),
}
TIED = {
    "zero-inflated": lambda rng: zero_inflated(rng, (N_ROWS, 3), 0.2),
    "capped": lambda rng: capped(rng, (N_ROWS, 3), 0.7),
    "counts": lambda rng: counts(rng, (N_ROWS, 4), 2),
}


def spacings(X):
    """Give each row's distance to the tenth of the distinct rows around it."""
    return np.partition(cdist(X, np.unique(X, axis=0)), 10, axis=1)[:, 10]


def directions(rng, n, n_features):
    vectors = rng.normal(size=(n, n_features))
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def scattered(rng, X, n):
    """Uniform in the data's box, widened by a fifth."""
    margin = np.ptp(X, axis=0) / 10
    return rng.uniform(X.min(axis=0) - margin, X.max(axis=0) + margin, (n, X.shape[1]))


def displaced(rng, X, n):
    """Rows moved by a few times their own spacing: more where dimensions are few."""
    rows = rng.choice(len(X), n, replace=False)
    steps = spacings(X)[rows, None] * (1.2 + 12 / X.shape[1])
    return X[rows] + steps * directions(rng, n, X.shape[1])


def micro_clusters(rng, X, n):
    """Two tight groups of n rows, each in a void near the data."""
    spacing, n_features = np.median(spacings(X)), X.shape[1]
    gap = spacing * (1.5 + 20 / n_features)
    centres = X[rng.choice(len(X), 999)] + 1.5 * gap * directions(rng, 999, n_features)
    centres = centres[cdist(centres, X).min(axis=1) > gap]
    centres = centres[[0, cdist(centres[:1], centres).argmax()]]
    noise = rng.normal(0, spacing / 2 / np.sqrt(n_features), (2, n, n_features))
    return np.vstack(centres[:, None] + noise)


def seasons(rng):
    month = rng.uniform(0, 12, (N_ROWS, 1))
    return month, 10 * np.sin(month * np.pi / 6) + rng.normal(size=month.shape)


def regimes(rng):
    regime = rng.integers(0, 4, N_ROWS)
    context, values = 8 * np.eye(4)[regime], 6 * np.eye(4)[regime, :3]
    return rng.normal(context), rng.normal(values)


def linear(rng):
    context = rng.normal(size=(N_ROWS, 4))
    return context, rng.normal(context @ rng.normal(size=(4, 2)), 0.3)


def rainfall(rng):
    month = rng.integers(0, 12, (N_ROWS, 1))
    return month, zero_inflated(rng, (N_ROWS, 2), 0.3) * (1 + month / 4)


CONTEXTUAL = {
    "seasons": seasons,
    "four regimes": regimes,
    "linear response": linear,
    "halves of digits": lambda rng: np.hsplit(load_digits().data, 2),
}


def with_added(make, plant, share=SHARE):
    def draw(rng):
        X = make(rng)
        planted = plant(rng, X, round(share * len(X)))
        return Case(np.vstack([X, planted]), len(planted))

    return draw


def with_swapped(make, share=SHARE):
    """The last rows take the values of the most different of five other rows."""

    def draw(rng):
        context, values = make(rng)
        n, values = round(share * len(values)), values.copy()
        for row in range(-n, 0):
            others = values[rng.choice(len(values) - n, 5)]
            values[row] = others[cdist(values[[row]], others).argmax()]
        params = {"context": range(context.shape[1])}
        return Case(np.hstack([context, values]), n, params)

    return draw


def with_wild_cells(n):
    def draw(rng):
        table = customers(rng, n)
        table.loc[n - 3 :, "born"] = [1893, 1899, 1970]
        table.loc[n - 1, "income"] = 666_666
        return Case(table, 3, {"metric": "gower"})

    return draw


def few_with_wild_rows(n, n_features, n_wild):
    def draw(rng):
        X = rng.normal(size=(n, n_features))
        X[-n_wild:] += 30 * directions(rng, n_wild, n_features)
        return Case(X, n_wild)

    return draw


def added_to(makers, plant, share=SHARE):
    return [with_added(make, plant, share) for make in makers.values()]


def far_groups(n, n_features, n_groups, size, spread):
    """Groups that are much nearer to each other than to the clusters."""

    def draw(rng):
        X = blobs(rng, n, n_features)
        centres = X.mean(axis=0) + 100 * spread * directions(rng, 1, n_features)
        centres = centres + 20 * spread * directions(rng, n_groups, n_features)
        groups = rng.normal(np.repeat(centres, size, axis=0), spread)
        return Case(np.vstack([X, groups]), len(groups), kind="collective")

    return draw


def around_kmeans(draws, k):
    params = {"estimator": KMeans(k, n_init=1)}
    return [lambda rng, draw=draw: draw(rng)._replace(params=params) for draw in draws]


PLANTED = {
    "point, scattered over the data's box": added_to(SMOOTH, scattered),
    "point, scattered, 12% of the rows": added_to(SMOOTH, scattered, 0.136),
    "point, displaced from ordinary rows": added_to(SMOOTH, displaced),
    "collective, two groups of 3% each": added_to(SMOOTH, micro_clusters),
    "collective, around `KMeans(4)`": around_kmeans(
        added_to(SMOOTH, micro_clusters), 4
    ),
    "collective, groups side by side": [
        far_groups(150, 5, 2, 5, 0.4),
        far_groups(200, 8, 3, 6, 0.4),
        far_groups(300, 4, 3, 8, 3),
        far_groups(1000, 3, 3, 25, 0.4),
    ],
    "contextual": [with_swapped(make) for make in CONTEXTUAL.values()],
    "any, in zero-inflated, capped or count data": [
        draw
        for plant in (scattered, displaced, micro_clusters)
        for draw in added_to(TIED, plant)
    ],
    "wild rows among 8 to 30": [
        few_with_wild_rows(*size) for size in [(8, 1, 1), (12, 3, 2), (30, 5, 3)]
    ],
    "wild cells in a mixed table": [with_wild_cells(n) for n in (400, N_ROWS)],
}


def clean(make, settings):
    return [lambda rng, args=args: Case(make(rng, *args)) for args in settings]


def at_shapes(make, values):
    shapes = [(200, 2), (1000, 1), (1000, 3), (600, 10)]
    return clean(make, [(shape, value) for shape in shapes for value in values])


def nearly_zero(rng, shape, filled):
    return rng.normal(zero_inflated(rng, shape, filled), 1e-3)


def with_small_cluster(rng, n, n_small, n_features, spread):
    centres = 25 * np.eye(4, n_features, -1)
    centres[3] = -25
    sizes = [n // 3] * 3 + [n_small]
    return blobs(rng, sizes, centers=centres, cluster_std=[1, 1, 1, spread])


CLEAN = {
    "blobs, moons, digits and wine": [clean(make, [()])[0] for make in SMOOTH.values()],
    "zero-inflated": at_shapes(zero_inflated, [0.07, 0.2, 0.6]),
    "zero-inflated, with noise": at_shapes(nearly_zero, [0.2, 0.6]),
    "capped": at_shapes(capped, [0.2, 1]),
    "counts": at_shapes(counts, [0.2, 2]),
    "one-hot categories": clean(
        lambda rng, n: (
            np.eye(5)[rng.choice(5, (n, 2), p=[0.6, 0.2, 0.1, 0.07, 0.03])].reshape(
                n, -1
            )
            / 10
        ),
        [(200,), (1000,)],
    ),
    "normal": at_shapes(lambda rng, shape, sd: rng.normal(0, sd, shape), [1]),
    "lognormal": at_shapes(lambda rng, shape, sd: rng.lognormal(0, sd, shape), [1]),
    "10 to 60 normal rows": clean(
        lambda rng, *shape: rng.normal(size=shape),
        [(n, n_features) for n in (10, 25, 60) for n_features in (1, 3, 10)],
    ),
    "a small cluster beside large ones": clean(
        with_small_cluster,
        [(4000, 150, 2, 1), (4000, 150, 8, 3), (900, 70, 4, 4), (150, 12, 3, 1)],
    ),
    "30 to 150 clusters": clean(
        lambda rng, n, n_features, k: blobs(rng, n, n_features, centers=k),
        [(500, 8, 30), (2000, 10, 60), (2500, 12, 150)],
    ),
    "240 clusters, around `KMeans(240)`": around_kmeans(
        [lambda rng: Case(blobs(rng, 4800, 20, centers=240))], 240
    ),
    "zero-inflated, around `KMeans(8)`": around_kmeans(
        at_shapes(zero_inflated, [0.2]), 8
    ),
    "with a context": [with_swapped(f, 0) for f in (*CONTEXTUAL.values(), rainfall)],
    "mixed tables": [
        lambda rng, n=n: Case(customers(rng, n), 0, {"metric": "gower"})
        for n in (150, N_ROWS)
    ],
}
