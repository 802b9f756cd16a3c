"""Check the gap statistic's published rules, and its shortcuts, on simulated data.

    python benchmarks/gap.py

References are clustered in float32, with one seeding per start for all k. The first
table compares that with 10 fresh starts of scikit-learn's KMeans on the same ones.
"""

import warnings

import numpy as np
from joblib import Parallel, delayed
from measure import print_header, print_row
from sklearn.cluster import KMeans as FreshKMeans
from sklearn.datasets import load_iris, make_blobs

from skclustval import GapStatistic

NOISE = {
    "uniform in a cube": lambda rng, n, d: rng.random((n, d)),
    "uniform in a box": lambda rng, n, d: rng.random((n, d)) * rng.uniform(0.2, 1, d),
    "round Gaussian": lambda rng, n, d: rng.normal(size=(n, d)),
    "correlated Gaussian": lambda rng, n, d: (
        rng.normal(size=(n, d)) @ rng.normal(size=(d, d))
    ),
}


def shortcuts():
    print_header(
        "data", "largest shift of mean log W, in s.d.", "largest change of the s.d."
    )
    tables = [load_iris().data]
    tables += [
        make_blobs(*shape, centers=5, random_state=1)[0]
        for shape in [(120, 570), (5000, 10)]
    ]
    for X in tables:
        # One seed gives both the same references, and the plain box needs no rotation.
        axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[2]
        ours, fresh = Parallel(-1)(
            delayed(GapStatistic(estimator, reference="box", random_state=0).fit)(
                X @ axes.T
            )
            for estimator in (None, FreshKMeans(n_init=10))
        )
        shift = abs(ours.expected_log_w_ - fresh.expected_log_w_) / fresh.gap_se_
        change = abs(ours.gap_se_ / fresh.gap_se_ - 1)
        print_row(
            f"{len(X):,} x {X.shape[1]}", f"{shift.max():.2f}", f"{change.max():.1%}"
        )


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
    shortcuts()
    print()
    noise()
