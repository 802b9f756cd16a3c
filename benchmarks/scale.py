"""Measure the default estimators on large simulated data, and the gap on Dask.

python benchmarks/scale.py [rows | sampling | sparse | dask | interrupt] ...
"""

import os
import pickle
import signal
import sys
import tempfile
import threading
import time
from functools import partial
from pathlib import Path

import numpy as np
from joblib import parallel_config
from measure import (
    describe_machine,
    measure,
    measure_once,
    print_header,
    print_row,
    show_time,
)
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.preprocessing import normalize

from skclustval import AutoCluster, ClusterIndexSearch, GapStatistic, metrics
from skclustval._parallel import run_tasks

ESTIMATORS = (ClusterIndexSearch, GapStatistic, AutoCluster)
#: The last cluster holds 0.5% of the rows.
SHARES = np.array([0.35, 0.25, 0.2, 0.12, 0.075, 0.005])


def planted(n_rows, n_features=32, spread=1.0, seed=0):
    sizes = np.round(SHARES * n_rows).astype(int)
    return make_blobs(sizes, n_features, cluster_std=spread, random_state=seed)


def rows():
    """Fit each estimator on a read-only memmap with six planted clusters."""
    print_header("rows x 32", "data", "estimator", "time", "peak extra memory", "k")
    estimators = [kind(random_state=0) for kind in ESTIMATORS]
    for estimator in estimators:
        estimator.fit(planted(3000)[0])
    for n_rows in (10_000, 100_000, 1_000_000):
        with tempfile.TemporaryDirectory() as folder:
            np.save(Path(folder, "X.npy"), planted(n_rows)[0])
            X = np.load(Path(folder, "X.npy"), mmap_mode="r")
            X.sum()  # its own pages are no extra memory
            for estimator in estimators:
                seconds, megabytes, _ = measure_once(partial(estimator.fit, X))
                size, name = f"{X.nbytes / 2**20:.0f} MB", type(estimator).__name__
                print_row(
                    f"{n_rows:,}",
                    size,
                    name,
                    show_time(seconds),
                    f"{megabytes:.0f} MB",
                    estimator.n_clusters_,
                )


def sampling():
    """Compare sampled choices with exact ones, and intervals with the exact value."""
    print_header("features", "spread", "rows sampled", "k", "k by the exact silhouette")
    for seed, (n_features, spread) in enumerate(
        [(32, 1), (32, 6), (32, 30), (8, 1), (8, 3), (2, 0.3), (2, 1), (2, 3), (2, 30)]
    ):
        X = planted(100_000, n_features, spread, seed)[0]
        search = ClusterIndexSearch(index="silhouette", random_state=0).fit(X)
        exact = [
            metrics.silhouette_score(X, labels) for labels in search.candidate_labels_
        ]
        k, n_sampled = search.results_["k"], search.results_["n_sampled"][0]
        print_row(
            n_features, spread, n_sampled, search.n_clusters_, k[np.argmax(exact)]
        )
    X, labels = planted(20_000, 4, 3)
    exact = metrics.silhouette_score(X, labels)
    estimates = [
        metrics.silhouette_estimate(X, labels, random_state=seed)
        for seed in range(1000)
    ]
    covered = np.mean(
        [abs(one.value - exact) < 1.96 * one.standard_error for one in estimates]
    )
    print(
        f"\nThe 95% interval covers the exact silhouette in {covered:.1%} of 1,000 "
        "seeds."
    )


def documents(n_documents=100_000, n_words=50_000, length=60, n_topics=5):
    """Simulate texts: half of the words follow Zipf's law, half their topic's own."""
    rng = np.random.default_rng(0)
    topics, frequency = (
        rng.integers(n_topics, size=n_documents),
        1 / np.arange(1, n_words + 1),
    )
    words = rng.choice(n_words, (n_documents, length), p=frequency / frequency.sum())
    words[:, ::2] = (words[:, ::2] + 5000 * (1 + topics[:, None])) % n_words
    owners = np.repeat(np.arange(n_documents), length)
    counts = sparse.csr_array(
        (np.ones(words.size), (owners, words.ravel())), (n_documents, n_words)
    )
    return normalize(counts), topics


def sparse_text():
    """Run a 100,000 x 50,000 matrix with five topics through indices and the search."""
    print_header("work", "time", "peak extra memory", "answer")
    for X, topics in (documents(500), documents()):
        jobs = {
            "silhouette": partial(metrics.silhouette_score, X, topics),
            "cosine silhouette": partial(
                metrics.silhouette_score, X, topics, metric="cosine"
            ),
            "Calinski-Harabasz": partial(metrics.calinski_harabasz_score, X, topics),
            "Davies-Bouldin": partial(metrics.davies_bouldin_score, X, topics),
            "default search": lambda X=X: (
                ClusterIndexSearch(random_state=0).fit(X).n_clusters_
            ),
        }
        for name, job in jobs.items():
            seconds, megabytes, answer = measure_once(job)
            if len(topics) > 500:  # the small matrix only warms up
                print_row(
                    name, show_time(seconds), f"{megabytes:.0f} MB", f"{answer:.4g}"
                )


def dask():
    """Time a long gap statistic on one and on two single-threaded workers."""
    from distributed import Client

    X, times = planted(10_000)[0], []
    gap = GapStatistic(n_references=320, random_state=0)
    for n_workers in (1, 2):
        options = {
            "threads_per_worker": 1,
            "host": "127.0.0.1",
            "dashboard_address": None,
        }
        with Client(n_workers=n_workers, **options), parallel_config(backend="dask"):
            GapStatistic(n_references=8).fit(X)  # loads the kernels on the workers
            times.append(measure_once(partial(gap.fit, X)).seconds)
            print(
                f"{n_workers} worker(s): {show_time(times[-1])}, gap {gap.gap_.max()}"
            )
            if n_workers == 2:
                serial = measure(
                    partial(GapStatistic(n_references=1, n_jobs=1).fit, X)
                ).seconds
                costs(serial)
    print(f"Two workers are {times[0] / times[1]:.2f}x as fast as one.")


def costs(serial):
    print(f"The data and one reference, on the client: {show_time(serial)}")
    for n_tasks in (2, 200):
        seconds = measure(partial(run_tasks, abs, range(n_tasks))).seconds
        print(f"{n_tasks} empty tasks: {show_time(seconds)}")
    table = np.random.default_rng(0).random((400_000, 32))
    seconds = measure(partial(run_tasks, lambda _, X: len(X), range(8), table)).seconds
    print(
        f"Sending {len(pickle.dumps(table)) / 1e6:.0f} MB to both workers: "
        f"{show_time(seconds)}"
    )


def interrupt():
    """Press Ctrl-C at several moments of fits on 1,000,000 x 32."""
    X, labels = planted(1_000_000)
    jobs = {kind.__name__: partial(kind(random_state=0).fit, X) for kind in ESTIMATORS}
    jobs["silhouette_score"] = partial(metrics.silhouette_score, X, labels)
    print_header("work", "interrupts", "longest wait", "threads left")
    for name, job in jobs.items():
        waits = [wait for delay in (0.1, 0.4, 1, 2, 3, 6) if (wait := stop(job, delay))]
        print_row(name, len(waits), show_time(max(waits)), threading.active_count() - 1)


def stop(job, delay):
    """Give the time from Ctrl-C to the job's end, or None if it finished before."""
    timer = threading.Timer(delay, os.kill, (os.getpid(), signal.SIGINT))
    start = time.perf_counter()
    timer.start()
    try:
        job()
    except KeyboardInterrupt:
        return time.perf_counter() - start - delay
    finally:
        timer.cancel()
        timer.join()


PARTS = {
    "rows": rows,
    "sampling": sampling,
    "sparse": sparse_text,
    "dask": dask,
    "interrupt": interrupt,
}

if __name__ == "__main__":
    print(describe_machine())
    for part in sys.argv[1:] or PARTS:
        print(f"\n{PARTS[part].__doc__}\n")
        PARTS[part]()
