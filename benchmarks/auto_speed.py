"""Time AutoCluster beside the tools that people run on embeddings.

    pip install evoc umap-learn
    python benchmarks/auto_speed.py

The data is simulated: unit vectors in 384 dimensions, scattered around topics. Rows
that a peer calls noise are left out of its score.
"""

import warnings

import numpy as np
from evoc import EVoC
from measure import describe_machine, measure_once, print_header, print_row, show_time
from sklearn.cluster import HDBSCAN
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import normalize
from umap import UMAP

from skclustval import AutoCluster


def topics(n_rows, n_topics):
    rng = np.random.default_rng(n_rows)
    y = rng.integers(n_topics, size=n_rows)
    centres = rng.standard_normal((n_topics, 384), np.float32)
    return normalize(
        centres[y] + 1.5 * rng.standard_normal((n_rows, 384), np.float32)
    ), y


def umap_hdbscan(X):
    return HDBSCAN(min_cluster_size=10, copy=True).fit_predict(
        UMAP(n_components=5).fit_transform(X)
    )


PEERS = {"EVoC": lambda X: EVoC().fit_predict(X), "UMAP + HDBSCAN": umap_hdbscan}
CASES = [
    ("UMAP + HDBSCAN", 1000, 10),
    ("UMAP + HDBSCAN", 3000, 30),
    ("UMAP + HDBSCAN", 10_000, 50),
    ("EVoC", 100_000, 100),
]

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(describe_machine())
    print_header(
        "rows", "topics", "peer", "its time", "ours", "ratio", "ARI, its / ours"
    )
    for peer, n_rows, n_topics in CASES:
        (X, y), runs = topics(n_rows, n_topics), []
        for job in PEERS[peer], AutoCluster(random_state=0).fit_predict:
            job(X[:5000])  # compiles
            runs.append(
                min(
                    (measure_once(lambda job=job, X=X: job(X)) for _ in range(2)),
                    key=lambda run: run.seconds,
                )
            )
        scores = [
            adjusted_rand_score(y[r.answer >= 0], r.answer[r.answer >= 0]) for r in runs
        ]
        print_row(
            f"{n_rows:,}",
            n_topics,
            peer,
            *(show_time(run.seconds) for run in runs),
            f"{runs[0].seconds / runs[1].seconds:.1f}x",
            "{:.3f} / {:.3f}".format(*scores),
        )
