"""Time the heavy jobs on simulated data, beside another version of the package.

    python benchmarks/versions.py [--beside FOLDER] [word ...]

FOLDER holds the other version's package. Only rows that contain one of the words run.
Each job runs in a process of its own, after a warm-up, and gets every core. The
jobs in `ALONE` run only in this version.
"""

import argparse
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from measure import describe_machine, measure_once, print_header, print_row, show_time
from scipy import sparse
from sklearn.preprocessing import normalize


def planted(n_rows):
    import scale  # only now, as it imports the package

    return scale.planted(n_rows)[0]


def spectra(n_rows, n_points):
    """Mix twelve peaks by five recipes."""
    rng = np.random.default_rng(0)
    peaks = np.exp(-(((np.linspace(0, 1, n_points) - rng.random((12, 1))) / 0.08) ** 2))
    amounts = rng.normal(size=(5, 12))[rng.integers(5, size=n_rows)]
    return rng.normal(rng.normal(amounts, 0.3) @ peaks, 0.02)


def topics(n_rows, n_topics):
    """Scatter unit vectors in 384 dimensions around topics."""
    rng = np.random.default_rng(0)
    centres = rng.normal(size=(n_topics, 384))[rng.integers(n_topics, size=n_rows)]
    return normalize(rng.normal(centres, 1.5)).astype(np.float32)


def texts():
    import scale

    return scale.documents()[0]


def scattered():
    return sparse.random_array((20_000, 20_000), density=0.001, format="csr", rng=0)


def choose(name, X, **options):
    import skclustval

    return (
        f"k = {getattr(skclustval, name)(random_state=0, **options).fit(X).n_clusters_}"
    )


def compare(X):
    from comparison import FOR_SIGNALS, with_reductions

    steps = {name: FOR_SIGNALS[name] for name in ("raw", "SNV", "slope")}
    grid = with_reductions(steps, X.shape[1])
    return choose("ClusteringComparison", X, preparations=grid, k_values=range(1, 11))


def in_many_clusters(name, X):
    from skclustval import metrics

    getattr(metrics, name)(X, np.arange(len(X)) % (len(X) * 9 // 20))
    return ""


def filter_columns(X):
    from skclustval.feature_selection import CorrelationFilter

    return f"{CorrelationFilter().fit(X).get_support().sum():,} columns"


WIDE, SCANS = partial(spectra, 200, 20_000), partial(spectra, 983, 235)
gap, search = (partial(choose, name) for name in ("GapStatistic", "ClusterIndexSearch"))
SHARED = {
    **{
        f"gap, {n:,} x 32": (partial(planted, n), gap)
        for n in (1000, 2000, 4000, 10_000, 100_000, 1_000_000)
    },
    "gap, 200 x 20,000": (WIDE, gap),
    "calibrated search, 200 x 20,000": (WIDE, partial(search, calibrate=True)),
    "stability, 200 x 20,000": (WIDE, partial(choose, "ClusterStability")),
    "comparison of 9 variants, 983 x 235": (SCANS, compare),
    "search, sparse 100,000 x 50,000": (texts, search),
}
ALONE = {
    "gap, 3,000 x 384 with 30 topics": (partial(topics, 3000, 30), gap),
    "gap, 10,000 x 384 with 50 topics": (partial(topics, 10_000, 50), gap),
    "evaluate, 20,000 x 32 in 9,000 clusters": (
        partial(planted, 20_000),
        partial(in_many_clusters, "evaluate"),
    ),
    "estimated silhouette, 100,000 x 32 in 45,000 clusters": (
        partial(planted, 100_000),
        partial(in_many_clusters, "silhouette_estimate"),
    ),
    "correlation filter, sparse 20,000 x 20,000": (scattered, filter_columns),
}


def run(make_data, job):
    warnings.simplefilter("ignore")
    X = make_data()
    job(X[:100, :200])
    first = measure_once(partial(job, X))
    # A short run may have spent much of its time loading kernels.
    return first if first.seconds > 15 else measure_once(partial(job, X))


def run_in(folder, *work):
    with ProcessPoolExecutor(1, get_context("spawn"), look_in, [folder]) as pool:
        return pool.submit(run, *work).result()


def look_in(folder):
    sys.path.insert(0, str(folder))


def describe(seconds, megabytes, answer):
    return f"{show_time(seconds)}, {megabytes:.0f} MB, {answer}".rstrip(", ")


def main(beside, words):
    print(describe_machine(), end="\n\n")
    print_header("work", "this version", "the other", "ratio")
    for name, work in (SHARED | ALONE).items():
        if words and not any(word in name for word in words):
            continue
        ours, compared = run_in(Path(__file__).parents[1], *work), ["", ""]
        if beside and name in SHARED:
            other = run_in(beside, *work)
            compared = [describe(*other), f"{other.seconds / ours.seconds:.1f}x"]
        print_row(name, describe(*ours), *compared)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path)
    parser.add_argument("words", nargs="*")
    main(**vars(parser.parse_args()))
