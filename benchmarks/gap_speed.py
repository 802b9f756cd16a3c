"""Time the default gap statistic on simulated data, beside another version of it.

    python benchmarks/gap_speed.py [--beside FOLDER] [word ...]

FOLDER holds the other version's package. Only rows that contain one of the words run.
Each fit runs in a process of its own, after a warm-up, and gets every core. The other
version is left out where the range of k must grow, as it may not follow.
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


SIZES = (1000, 2000, 4000, 10_000, 100_000, 1_000_000)
SHARED = {f"blobs, {n:,} x 32": partial(planted, n) for n in SIZES} | {
    "spectra, 983 x 235": partial(spectra, 983, 235),
    "spectra, 200 x 20,000": partial(spectra, 200, 20_000),
}
ALONE = {
    "30 topics, 3,000 x 384": partial(topics, 3000, 30),
    "50 topics, 10,000 x 384": partial(topics, 10_000, 50),
}


def fit(make_data):
    from skclustval import GapStatistic

    warnings.simplefilter("ignore")
    X, gap = make_data(), GapStatistic(random_state=0)
    # Enough cells to load the kernels for large data too
    some = X[: 2_000_000 // X.shape[1]]
    GapStatistic(k_values=[1, 2, 10], n_references=2, random_state=0).fit(some)
    if X.size < 100_000:
        gap.fit(X)
    seconds, megabytes, _ = measure_once(partial(gap.fit, X))
    return seconds, megabytes, gap.n_clusters_, gap.n_references_, gap.expected_log_w_


def fit_in(folder, make_data):
    with ProcessPoolExecutor(1, get_context("spawn"), look_in, [folder]) as pool:
        return pool.submit(fit, make_data).result()


def look_in(folder):
    sys.path.insert(0, str(folder))


def describe(seconds, megabytes, k, n_references, _):
    return f"{show_time(seconds)}, {megabytes:.0f} MB, k = {k}, {n_references} refs"


def main(beside, words):
    print(describe_machine(), end="\n\n")
    print_header("data", "this version", "the other", "ratio", "mean log W differs by")
    for name, make_data in (SHARED | ALONE).items():
        if words and not any(word in name for word in words):
            continue
        ours, compared = fit_in(Path(__file__).parents[1], make_data), [""] * 3
        if beside and name in SHARED:
            other = fit_in(beside, make_data)
            difference = abs(ours[-1][:10] - other[-1][:10]).max()
            compared = (
                describe(*other),
                f"{other[0] / ours[0]:.1f}x",
                f"{difference:.3f}",
            )
        print_row(name, describe(*ours), *compared)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--beside", type=Path)
    parser.add_argument("words", nargs="*")
    main(**vars(parser.parse_args()))
