"""Time every public name: beside scikit-learn, and as the data grows.

    python benchmarks/interfaces.py [peers | growth | wide] [word ...]

`peers` races all that scikit-learn also offers, through each way in; `speed.py` has the
method. `growth` runs each job of `public.py` at a usual size, and at ten times the
rows, the features and k. Both run by default. `wide` runs the jobs on 2,000 features,
where Ctrl-C waits longest. Only rows that contain one of the words run. The data is
simulated.
"""

import signal
import sys
import time
import warnings
from functools import partial

import numpy as np
import pandas as pd
from matplotlib import pyplot
from measure import measure_once, print_header, print_row, show_time
from public import JOBS, USUAL, Case, unlisted
from scipy import sparse
from sklearn import cluster as sk_cluster
from sklearn import metrics as sk_metrics
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from speed import Race, blobs, indices, main

from skclustval import ClusterIndexSearch, FullDataSplit, make_cluster_scorer, metrics
from skclustval.cluster import HierarchicalClustering, KMeans

THREE = ["silhouette", "calinski_harabasz", "davies_bouldin"]
SHAPES = [(50, 3, 2), (700, 40, 6), (3000, 700, 4), (9000, 7, 500)]


def thinned(X):
    return sparse.csr_array(
        X * (np.random.default_rng(0).random(X.shape) < 0.1 + 2 / X.shape[1])
    )


def silhouette(convert, X, labels, **options):
    table = convert(X)
    return Race(
        lambda: metrics.silhouette_score(table, labels, **options),
        {"scikit-learn": lambda: sk_metrics.silhouette_score(table, labels, **options)},
    )


def evaluate(X, labels):
    return indices(THREE, X, labels)._replace(
        ours=lambda: list(metrics.evaluate(X, labels, THREE).values())
    )


def kmeans_fit(convert, X, labels):
    table, k = convert(X), labels.max() + 1

    def fit(kind):
        return lambda: kind(k, n_init=3, random_state=0).fit(table).inertia_

    return Race(
        fit(KMeans),
        {"scikit-learn": fit(sk_cluster.KMeans)},
        lambda ours, theirs: ours < 1.1 * theirs,
    )


def kmeans_method(method, X, labels):
    ours = KMeans(labels.max() + 1, random_state=0).fit(X)
    theirs = sk_cluster.KMeans(ours.n_clusters, init=ours.cluster_centers_).fit(X)
    theirs.cluster_centers_ = ours.cluster_centers_
    return Race(
        partial(getattr(ours, method), X),
        {"scikit-learn": partial(getattr(theirs, method), X)},
        partial(np.allclose, atol=1e-5),
    )


def tree(linkage, X, labels):
    def fit(kind):
        return lambda: kind(labels.max() + 1, linkage=linkage).fit_predict(X)

    return Race(
        fit(HierarchicalClustering),
        {"scikit-learn": fit(sk_cluster.AgglomerativeClustering)},
        lambda ours, theirs: sk_metrics.adjusted_rand_score(ours, theirs) == 1,
    )


def choose_k(in_grid_search, X, labels):
    table, k_values = pd.DataFrame(X), range(2, 7)

    def by_grid(kmeans, scoring):
        pipeline, grid = (
            make_pipeline(StandardScaler(), kmeans),
            {"kmeans__n_clusters": k_values},
        )
        search = GridSearchCV(pipeline, grid, scoring=scoring, cv=FullDataSplit())
        return lambda: search.fit(table).best_score_

    def by_hand(pipeline, X):
        return sk_metrics.silhouette_score(
            pipeline[:-1].transform(X), pipeline[-1].labels_
        )

    search = ClusterIndexSearch(
        make_pipeline(StandardScaler(), KMeans()), k_values=k_values
    )
    return Race(
        by_grid(KMeans(), make_cluster_scorer("silhouette"))
        if in_grid_search
        else lambda: search.fit(table).best_score_,
        {"scikit-learn": by_grid(sk_cluster.KMeans(n_init=10), by_hand)},
        partial(np.allclose, atol=0.02),
    )


WAYS = {
    **{name: partial(indices, [name]) for name in THREE},
    **{
        f"silhouette, {metric}": partial(silhouette, np.asarray, metric=metric)
        for metric in ("cosine", "manhattan", "canberra")
    },
    "silhouette, precomputed": partial(
        silhouette, sk_metrics.pairwise_distances, metric="precomputed"
    ),
    "silhouette, DataFrame": partial(silhouette, pd.DataFrame),
    "silhouette, sparse": partial(silhouette, thinned),
    "evaluate": evaluate,
    "KMeans.fit": partial(kmeans_fit, np.asarray),
    "KMeans.fit, DataFrame": partial(kmeans_fit, pd.DataFrame),
    "KMeans.fit, sparse": partial(kmeans_fit, thinned),
    "KMeans.predict": partial(kmeans_method, "predict"),
    "KMeans.transform": partial(kmeans_method, "transform"),
    **{f"tree, {name}": partial(tree, name) for name in ("ward", "single", "average")},
    "scorer in GridSearchCV": partial(choose_k, True),
    "search over a Pipeline": partial(choose_k, False),
}
RACES = {
    f"{name}, {n:,} x {d}, k = {k}": lambda way=way, shape=(n, d, k): way(
        *blobs(*shape)
    )
    for name, way in WAYS.items()
    for n, d, k in SHAPES
}


def watch(job):
    """Measure a call, with the longest time in which it could not have heard Ctrl-C."""
    heard = [time.perf_counter()]
    signal.signal(signal.SIGALRM, lambda *_: heard.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    try:
        measured = measure_once(job)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
    return measured, np.diff([*heard, time.perf_counter()]).max()


def watch_warm(job):
    """Repeat a short call, of which loading a kernel may have been the most."""
    first = watch(job)
    return watch(job) if first[0].seconds < 1 else first


def describe(measured):
    if isinstance(measured.answer, ValueError):
        return "refuses"
    return f"{show_time(measured.seconds)}, {measured.megabytes:.0f} MB"


def attempt(job, given):
    try:
        return job.run(*given)
    except ValueError as refusal:
        return refusal
    finally:
        pyplot.close("all")


def grow(shapes, words):
    """Give a row for each job. What a job is given, such as a fit, is not timed."""
    warnings.simplefilter("ignore")
    cases = [Case(*shape) for shape in shapes]
    titles = [f"{n:,} x {d:,}, k = {k}" for n, d, k in shapes]
    print_header("work", *titles, "longest wait for Ctrl-C")
    for name, job in JOBS.items():
        if words and not any(word in name for word in words):
            continue
        attempt(job, job.given(USUAL))  # loads the kernels
        calls = (partial(attempt, job, job.given(case)) for case in cases)
        measured, waits = zip(*map(watch_warm, calls), strict=True)
        print_row(name, *map(describe, measured), show_time(max(waits)))
    if unlisted():
        sys.exit(f"public.py has no job for {unlisted()}.")


PARTS = {
    "peers": lambda words: main(RACES, words, budget=0.1),
    "growth": partial(
        grow, [(800, 20, 4), (8000, 20, 4), (800, 200, 4), (800, 20, 40)]
    ),
    "wide": partial(grow, [(10_000, 2000, 4)]),
}

if __name__ == "__main__":
    for part in [word for word in sys.argv if word in PARTS] or ["peers", "growth"]:
        PARTS[part]([word for word in sys.argv[1:] if word not in PARTS])
        print()
