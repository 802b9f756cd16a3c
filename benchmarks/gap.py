"""Check the gap statistic's shortcuts and its published rules, on simulated data.

    python benchmarks/gap.py [bias | noise] ...

The first table compares our k-means with 10 fresh starts of scikit-learn's on the same
references. The second compares the sketched references of "auto" with whole ones.
"""

import sys
import warnings

import numpy as np
from joblib import Parallel, delayed
from measure import print_header, print_row
from sklearn.cluster import KMeans as FreshKMeans
from sklearn.datasets import load_iris, make_blobs
from versions import planted, spectra, topics

from skclustval import GapStatistic
from skclustval._statistics import Data
from skclustval.cluster import KMeans, path_for
from skclustval.datasets import make_voltammograms
from skclustval.model_selection._gap_curve import GapSettings, References

NOISE = {
    "uniform in a cube": lambda rng, n, d: rng.random((n, d)),
    "uniform in a box": lambda rng, n, d: rng.random((n, d)) * rng.uniform(0.2, 1, d),
    "round Gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "correlated Gaussian": lambda rng, n, d: (
        rng.normal(size=(n, d)) @ rng.normal(size=(d, d))
    ),
}


def starts():
    print_header(
        "data", "largest shift of mean log W, in s.d.", "largest change of the s.d."
    )
    tables = [load_iris().data]
    tables += [
        make_blobs(*shape, centers=5, random_state=1)[0]
        for shape in [(120, 570), (2000, 2), (5000, 10)]
    ]
    for X in tables:
        # One seed gives both the same references, and the plain box needs no rotation.
        axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[2]
        options = {"n_references": 100, "reference": "box", "random_state": 0}
        ours, fresh = Parallel(-1)(
            delayed(GapStatistic(estimator, **options).fit)(X @ axes.T)
            for estimator in (None, FreshKMeans(n_init=10))
        )
        shift = abs(ours.expected_log_w_ - fresh.expected_log_w_) / fresh.gap_se_
        change = abs(ours.gap_se_ / fresh.gap_se_ - 1)
        print_row(
            f"{len(X):,} x {X.shape[1]}", f"{shift.max():.2f}", f"{change.max():.1%}"
        )


def sketches():
    """Where no rows are left out, one seed gives both sides the same references."""
    print_header("data", "k up to", "shift of mean log W", "s.d. of log W")
    scans = make_voltammograms(20, n_potentials=235, random_state=0)
    rng = np.random.default_rng(0)
    cases = [  # the name, the data, its groups, the largest k, and how many references
        ("spectra", spectra(983, 235), None, 10, 30),
        ("scans in groups", scans.data["fair"], scans.groups, 10, 30),
        (
            "five blobs",
            make_blobs(200, 2000, centers=5, random_state=0)[0],
            None,
            10,
            30,
        ),
        ("six blobs", planted(10_000), None, 10, 20),
        ("embeddings", topics(3000, 30), None, 31, 6),
        ("noise", rng.normal(size=(500, 300)), None, 10, 30),
        ("six blobs", planted(200_000), None, 10, 6),
        ("noise", rng.random((200_000, 2)), None, 10, 20),
        ("noise", rng.random((100_000, 16)), None, 10, 6),
    ]
    path = path_for(KMeans(random_state=0))
    for name, X, groups, top, n in cases:
        short, whole = (
            References(GapSettings(count), Data(X), path, 0, top, groups)
            for count in ("auto", n)
        )
        k = np.unique(np.linspace(1, top, 10).round().astype(int)).tolist()
        found = short.log_w(k, range(round(n / short.row_share)))
        expected = whole.log_w(k, range(n))
        shift = found.mean(axis=0) - expected.mean(axis=0)
        print_row(
            f"{name}, {len(X):,} x {X.shape[1]:,}",
            top,
            f"{shift.min():+.4f} to {shift.max():+.4f}",
            f"{expected.std(axis=0, ddof=1).mean():.4f}",
        )


def bias():
    starts()
    print()
    sketches()


def noise(n_samples=200):
    rules = ["tibshirani", "global_max"]
    print_header(f"share of {n_samples} samples answered with k = 1", *rules)
    for name, draw in NOISE.items():
        rng, picks = np.random.default_rng(2027), []
        for seed in range(n_samples):
            X = draw(rng, rng.integers(100, 501), rng.choice([2, 3, 5, 10, 20, 30]))
            picks.append(
                GapStatistic(k_values=range(1, 11), random_state=seed).fit(X).k_by_rule_
            )
        print_row(
            name, *(f"{np.mean([k[rule] == 1 for k in picks]):.1%}" for rule in rules)
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in sys.argv[1:] or ["bias", "noise"]:
        {"bias": bias, "noise": noise}[part]()
        print()
