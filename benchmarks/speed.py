"""Time skclustval beside its peers, and check that the answers agree.

    python benchmarks/speed.py [word ...]

Only rows that contain one of the words run. Both sides get every core. The data is
simulated, but for iris. R peers run if Rscript, with the packages cluster, fpc, NbClust
and clusterCrit, is on the PATH.
"""

import sys
import warnings
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from measure import (
    RSCRIPT,
    describe_machine,
    measure,
    measure_r,
    print_header,
    print_row,
    show_time,
)
from sklearn import cluster as sk_cluster
from sklearn import metrics as sk_metrics
from sklearn.datasets import load_iris, make_blobs

from skclustval import ClusterIndexSearch, ClusterStability, GapStatistic, metrics
from skclustval.cluster import HierarchicalClustering, KMeans


class Race(NamedTuple):
    ours: Any
    #: By name: functions to time, or `InR`s. The fastest is shown.
    peers: dict
    agree: Any = partial(np.allclose, rtol=1e-6)


class InR(NamedTuple):
    library: str
    expression: str
    X: Any
    labels: Any = None


def blobs(n_rows, n_features, centers=5, dtype=float, spread=2.0):
    X, labels = make_blobs(
        n_rows, n_features, centers=centers, cluster_std=spread, random_state=1
    )
    return X.astype(dtype), labels


def log_dispersions(X, ward):
    if not ward:
        fits = (sk_cluster.KMeans(k, n_init=10).fit(X) for k in range(2, 11))
        return np.log([X.var(axis=0).sum() * len(X), *(fit.inertia_ for fit in fits)])
    labellings = [np.zeros(len(X))]
    labellings += [
        sk_cluster.AgglomerativeClustering(k).fit_predict(X) for k in range(2, 11)
    ]
    return np.log(
        [
            sum(X[y == c].var(axis=0).sum() * (y == c).sum() for c in set(y))
            for y in labellings
        ]
    )


def gap_by_loop(X, ward):
    centred = X - X.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False)[2]
    scores, rng = centred @ axes.T, np.random.default_rng(0)
    low, high = scores.min(axis=0), scores.max(axis=0)
    references = [rng.uniform(low, high, scores.shape) @ axes for _ in range(100)]
    log_w = Parallel(-1)(
        delayed(log_dispersions)(table, ward) for table in [X, *references]
    )
    return np.mean(log_w[1:], axis=0) - log_w[0]


def gap(X, ward=False):
    estimator = sk_cluster.AgglomerativeClustering() if ward else None
    return Race(
        lambda: GapStatistic(estimator, n_references=100, random_state=0).fit(X).gap_,
        {"joblib loop over scikit-learn": lambda: gap_by_loop(X, ward)},
        partial(np.allclose, atol=0.06),
    )


def indices(names, X, labels, **options):
    def with_module(module):
        return lambda: [
            getattr(module, f"{name}_score")(X, labels, **options) for name in names
        ]

    rtol = 1e-9 if X.dtype == float else 1e-4
    return Race(
        with_module(metrics),
        {"scikit-learn": with_module(sk_metrics)},
        partial(np.allclose, rtol=rtol),
    )


def search(X):
    def loop():
        fits = (sk_cluster.KMeans(k, n_init=10).fit_predict(X) for k in range(2, 21))
        return 2 + np.argmax(
            [sk_metrics.silhouette_score(X, labels) for labels in fits]
        )

    ours = ClusterIndexSearch(k_values=range(2, 21), random_state=0)
    return Race(lambda: ours.fit(X).n_clusters_, {"scikit-learn loop": loop})


def kmeans(n_rows, n_features, k, n_init):
    import faiss

    # Clusters overlap, so that the iterations count and not only the seeding.
    X = blobs(n_rows, n_features, k, np.float32, spread=np.sqrt(n_features))[0]
    # A single start ends in an optimum by luck, so five fits are timed together.
    seeds = range(5 if n_init == 1 else 1)

    def with_faiss():
        # Its default of 25 iterations from random rows, but on all rows.
        fits = [
            faiss.Kmeans(
                n_features, k, nredo=n_init, seed=seed, max_points_per_centroid=n_rows
            )
            for seed in seeds
        ]
        return min(fit.train(X) for fit in fits)

    def with_class(kind):
        return lambda: min(
            [
                kind(k, n_init=n_init, random_state=seed).fit(X).inertia_
                for seed in seeds
            ]
        )

    peers = {"scikit-learn": with_class(sk_cluster.KMeans), "faiss": with_faiss}
    return Race(with_class(KMeans), peers, lambda ours, theirs: ours <= 1.01 * theirs)


def ward(X):
    import fastcluster

    return Race(
        lambda: HierarchicalClustering().fit(X).linkage_matrix_[:, 2],
        {"fastcluster": lambda: fastcluster.linkage_vector(X, "ward")[:, 2]},
    )


def all_indices(X, labels):
    shared = {
        "calinski_harabasz": "calinski_harabasz",
        "dunn": "dunn",
        "c_index": "c_index",
    }

    def ours():
        scores = metrics.evaluate(X, labels)
        return [scores[name] for name in shared]

    expression = f'unlist(intCriteria(X, labels, "all")[c{tuple(shared.values())}])'
    return Race(ours, {"clusterCrit": InR("clusterCrit", expression, X, labels)})


def vote(X):
    ours = ClusterIndexSearch(
        HierarchicalClustering(), k_values=range(2, 11), index="vote"
    )
    expression = (
        'max(NbClust(X, min.nc = 2, max.nc = 10, method = "ward.D2")$Best.partition)'
    )
    return Race(
        lambda: ours.fit(X).n_clusters_, {"NbClust": InR("NbClust", expression, X)}
    )


def stability(X):
    # One start, as clusterboot's k-means makes, lands in poor optima at random.
    ours = ClusterStability(
        KMeans(n_init=1), k_values=[5], n_resamples=100, random_state=0
    )
    expression = "mean(clusterboot(X, 100, clustermethod = kmeansCBI, k = 5)$bootmean)"
    return Race(
        lambda: ours.fit(X).jaccard_.mean(),
        {"fpc": InR("fpc", expression, X)},
        lambda ours, theirs: ours >= theirs - 0.05,
    )


def diana(X):
    return Race(
        lambda: np.sort(
            HierarchicalClustering(linkage="diana").fit(X).linkage_matrix_[:, 2]
        ),
        {"R's diana": InR("cluster", "sort(diana(X)$height)", X)},
    )


RACES = {
    "gap, iris": lambda: gap(load_iris().data),
    "gap, 120 x 570": lambda: gap(blobs(120, 570)[0]),
    "gap, 5,000 x 10": lambda: gap(blobs(5000, 10)[0]),
    "gap with Ward, 1,000 x 10": lambda: gap(blobs(1000, 10)[0], ward=True),
    "silhouette, 20,000 x 16": lambda: indices(["silhouette"], *blobs(20_000, 16)),
    **{
        f"silhouette, 20,000 x 384 float32, {metric}": lambda metric=metric: indices(
            ["silhouette"], *blobs(20_000, 384, dtype=np.float32), metric=metric
        )
        for metric in ("euclidean", "cosine")
    },
    "search by silhouette, k = 2..20, 20,000 x 16": lambda: search(
        blobs(20_000, 16, 8)[0]
    ),
    "Calinski-Harabasz and Davies-Bouldin, 1,000,000 x 32": lambda: indices(
        ["calinski_harabasz", "davies_bouldin"], *blobs(1_000_000, 32)
    ),
    **{
        f"k-means, {n:,} x {d}, k = {k}, {starts} start(s)": partial(
            kmeans, n, d, k, starts
        )
        for n, d, k, starts in [
            (1000, 8, 8, 10),
            (50_000, 16, 20, 10),
            (1_000_000, 32, 10, 1),
            (100_000, 32, 200, 1),
            (50_000, 128, 50, 1),
            (20_000, 768, 20, 1),
        ]
    },
    "Ward tree, 20,000 x 16": lambda: ward(blobs(20_000, 16)[0]),
    "all indices, 5,000 x 10": lambda: all_indices(*blobs(5000, 10, spread=5)),
    "the vote, Ward, k = 2..10, 1,000 x 10": lambda: vote(blobs(1000, 10)[0]),
    "Jaccard stability, 100 resamples, 5,000 x 10": lambda: stability(
        blobs(5000, 10)[0]
    ),
    "DIANA, 2,000 x 10": lambda: diana(blobs(2000, 10)[0]),
}


def run(name, race, budget):
    peers = {
        peer: measure_r(*job) if isinstance(job, InR) else measure(job, budget)
        for peer, job in race.peers.items()
        if RSCRIPT or not isinstance(job, InR)
    }
    if not peers:
        return True
    ours = measure(race.ours, budget)
    peer, theirs = min(peers.items(), key=lambda item: item[1].seconds)
    agree = bool(np.all(race.agree(ours.answer, theirs.answer)))
    print_row(
        name,
        peer,
        show_time(theirs.seconds),
        show_time(ours.seconds),
        f"{theirs.seconds / ours.seconds:.1f}x",
        f"{theirs.megabytes:.0f} / {ours.megabytes:.0f}",
        "yes" if agree else "NO",
    )
    return agree


def main(races, words, budget=2.0):
    warnings.simplefilter("ignore")
    print(describe_machine(), end="\n\n")
    print_header(
        "work", "peer", "its time", "ours", "ratio", "peak MB, its / ours", "agree"
    )
    chosen = [
        name for name in races if not words or any(word in name for word in words)
    ]
    agreed = [run(name, races[name](), budget) for name in chosen]
    if not all(agreed):
        sys.exit("Some answers disagree.")


if __name__ == "__main__":
    main(RACES, sys.argv[1:])
