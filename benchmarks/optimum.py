"""How often k-means finds planted clusters, and what its repair costs.

    OMP_NUM_THREADS=1 python benchmarks/optimum.py

The groups are simulated: round, with the closest centres 8 standard deviations apart.
A fit counts if its inertia is no more than that of the planted partition.
"""

import time
from itertools import product
from unittest import mock

import numpy as np
from measure import print_header, print_row
from scipy.spatial.distance import pdist

from skclustval.cluster import KMeans, _lloyd, path_for

N_SEEDS = 10
K_VALUES = (15, 60, 150)


def without_repair():
    return mock.patch.object(_lloyd, "repair", lambda solution, _: solution)


def finds_planted(k, n_features, seed):
    rng = np.random.default_rng(seed)
    centres, sizes = rng.normal(size=(k, n_features)), rng.integers(10, 41, k)
    groups = [
        centre + rng.normal(size=(size, n_features))
        for centre, size in zip(centres * 8 / pdist(centres).min(), sizes, strict=True)
    ]
    planted = sum(len(rows) * rows.var(axis=0).sum() for rows in groups)
    return KMeans(k, random_state=seed).fit(np.vstack(groups)).inertia_ < planted + 1e-6


def count_found(k, n_features):
    return sum(finds_planted(k, n_features, seed) for seed in range(N_SEEDS))


def seconds_on_noise(shape, k_values):
    X, times = np.random.default_rng(0).random(shape), []
    for _ in range(N_SEEDS):
        start = time.process_time()
        path_for(KMeans(random_state=0)).within_ss(X, k_values)
        times.append(time.process_time() - start)
    return min(times)


if __name__ == "__main__":
    print_header("columns", *(f"k = {k}" for k in K_VALUES))
    for n_features in 2, 10, 30, 100, 400:
        with without_repair():
            before = [count_found(k, n_features) for k in K_VALUES]
        after = [count_found(k, n_features) for k in K_VALUES]
        print_row(n_features, *map("{} ({})".format, after, before))

    print_header("uniform noise", "k", "added CPU time")
    for shape, k_values in product(
        [(300, 5), (1500, 30), (600, 400)], [range(1, 11), [60]]
    ):
        with without_repair():
            before = seconds_on_noise(shape, k_values)
        added = seconds_on_noise(shape, k_values) / before - 1
        print_row(shape, k_values, f"{added:.0%}")
