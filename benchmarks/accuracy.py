"""Reproduce the figures of docs/choosing_k.md and docs/auto_cluster.md.

    python benchmarks/accuracy.py real FOLDER
    python benchmarks/accuracy.py labelled FOLDER [--only gap_rules] [--per-set]
    python benchmarks/accuracy.py clouds

collection.py describes FOLDER.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from collection import read
from measure import print_header, print_row
from sklearn import cluster, metrics
from sklearn.mixture import GaussianMixture
from sklearn.neighbors import KNeighborsClassifier

from skclustval import AutoCluster, ClusterIndexSearch, ClusterStability, GapStatistic
from skclustval.metrics import list_indices

K_VALUES = range(1, 21)


def indices(X):
    options = {"k_values": K_VALUES, "random_state": 0}
    search = ClusterIndexSearch(index=list_indices(), **options).fit(X)
    for name in list_indices():
        pick = search.picks_.get(name)
        yield f"`{name}`", None if pick is None else search.candidate_labels_[pick]
    yield "the vote", ClusterIndexSearch(index="vote", **options).fit_predict(X)


def gap_rules(X):
    gap = GapStatistic(k_values=K_VALUES, random_state=0).fit(X)
    for rule, k in gap.k_by_rule_.items():
        yield f"gap, `{rule}`", gap.candidate_labels_[list(gap.k_values_).index(k)]


def stability(X):
    yield (
        "stability",
        ClusterStability(k_values=K_VALUES, random_state=0).fit_predict(X),
    )


def silhouette_loop(X):
    """What users of scikit-learn write."""
    fits = [cluster.KMeans(k, n_init=10, random_state=0).fit(X) for k in K_VALUES[1:]]
    return max(fits, key=lambda fit: metrics.silhouette_score(X, fit.labels_)).labels_


def peers(X):
    yield "scikit-learn: KMeans, silhouette", silhouette_loop(X)
    mixtures = [GaussianMixture(k, random_state=0).fit(X) for k in K_VALUES[1:]]
    best = min(mixtures, key=lambda mixture: mixture.bic(X))
    yield "scikit-learn: GaussianMixture, BIC", best.predict(X)
    labels = cluster.HDBSCAN(min_cluster_size=15, copy=True).fit_predict(X)
    if (kept := labels >= 0).any():  # noise joins the nearest clustered row
        labels = KNeighborsClassifier(1).fit(X[kept], labels[kept]).predict(X)
    yield "scikit-learn: HDBSCAN", labels


METHODS = {f.__name__: f for f in (indices, gap_rules, stability, peers)}


def judge(labels, references):
    """Give the best ARI against any reference, and whether k is that of any."""
    if labels is None:  # an index that abstains
        return 0.0, False
    return (
        max(metrics.adjusted_rand_score(y[y > 0], labels[y > 0]) for y in references),
        any(len(set(y) - {0}) == len(set(labels)) for y in references),
    )


def is_convex(X, references):
    """Whether k-means, given the right k, would recover the groups."""
    search = ClusterIndexSearch(k_values=K_VALUES[1:], random_state=0).fit(X)
    ari, has_k = max(judge(labels, references) for labels in search.candidate_labels_)
    return has_k and ari > 0.7


def labelled(arguments):
    rows = []
    for _, name, _, X, references in read(arguments.folder, "labelled"):
        convex = is_convex(X, references)
        for method in arguments.only or METHODS:
            for title, labels in METHODS[method](X):
                rows.append((name, convex, title, *judge(labels, references)))
    if not rows:
        raise SystemExit(f"{arguments.folder} has no labelled sets.")
    scores = pd.DataFrame(rows, columns=["set", "convex", "method", "ari", "has_k"])
    if arguments.per_set:
        print(scores.to_string(index=False))
    n_sets, n_convex = scores["set"].nunique(), scores.query("convex")["set"].nunique()
    print_header(
        "method",
        "ARI",
        f"k found, of {n_sets}",
        "ARI, convex",
        f"k found, of {n_convex}",
    )
    groups = scores.groupby("method", sort=False)
    for method, group in sorted(groups, key=lambda item: -item[1]["ari"].mean()):
        cells = [
            cell
            for part in (group, group.query("convex"))
            for cell in (f"{part['ari'].mean():.2f}", part["has_k"].sum())
        ]
        print_row(method, *cells)


CLOUDS = {
    "uniform": lambda rng, shape: rng.random(shape) * rng.uniform(1, 3, shape[1]),
    "Gaussian": lambda rng, shape: rng.normal(size=shape) * rng.uniform(1, 3, shape[1]),
    "exponential": lambda rng, shape: rng.exponential(size=shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "t, 3 degrees of freedom": lambda rng, shape: rng.standard_t(3, shape),
    "flags and ratings": lambda rng, shape: rng.integers(
        0, rng.integers(2, 6, shape[1]), shape
    ),
}


def real(arguments):
    """Score the default search. AutoCluster is fitted to these sets: see judge.py."""
    sets = list(read(arguments.folder, "real"))
    ari = [d.score(ClusterIndexSearch(random_state=0).fit_predict(d.X)) for d in sets]
    texts = [a for a, d in zip(ari, sets, strict=True) if d.name.startswith("text")]
    print(f"real sets {np.mean(ari):.2f}, their texts {np.mean(texts):.2f}")


def clouds(arguments):
    rng = np.random.default_rng(2027)
    sizes = (30, 100, 300, 1000)
    print_header("cloud", *(f"{n:,} rows" for n in sizes))
    for name, draw in CLOUDS.items():
        widths = [1, 2, 2, 3, 5, 10, 30, 100] * 5
        ones = [
            sum(
                AutoCluster(random_state=0).fit(draw(rng, (n, d))).n_clusters_ == 1
                for d in widths
            )
            for n in sizes
        ]
        print_row(name, *(f"{count} of {len(widths)}" for count in ones))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    for function in (clouds, real, labelled):
        command = commands.add_parser(function.__name__)
        command.set_defaults(run=function)
        if function in (real, labelled):
            command.add_argument("folder", type=Path)
    command.add_argument("--only", nargs="+", choices=METHODS)
    command.add_argument("--per-set", action="store_true")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "The choice of")
    arguments.run(arguments)
