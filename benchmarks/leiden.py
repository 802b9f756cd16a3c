"""Compare Leiden's path with networkit's Louvain on the same graphs of simulated data.

    pip install networkit
    OMP_NUM_THREADS=1 python benchmarks/leiden.py

Both get the path's 19 resolutions and one thread. Neither is timed building the graph.
The modularity is the mean over the resolutions, each taken at its own.
"""

import statistics
import time
from functools import partial

import networkit
import numpy as np
from measure import describe_machine, print_header, print_row, show_time
from scipy import sparse
from sklearn.datasets import make_blobs

from skclustval._statistics import Data, connect_rows
from skclustval.cluster import LeidenPath, find_communities

N_ROWS, RESOLUTIONS = 10_000, LeidenPath.default_values
TABLES = {
    "30 blobs in 20 columns": make_blobs(
        N_ROWS, 20, centers=30, cluster_std=4, random_state=0
    )[0],
    "a uniform square": np.random.default_rng(0).random((N_ROWS, 2)),
    "noise in 10 columns": np.random.default_rng(0).normal(size=(N_ROWS, 10)),
}


def as_networkit(graph):
    converted, edges = networkit.Graph(N_ROWS, weighted=True), sparse.triu(graph.matrix)
    for edge in zip(edges.row.tolist(), edges.col.tolist(), edges.data, strict=True):
        converted.addEdge(*edge)
    return converted


def louvain(graph, refine):
    return [
        networkit.community.PLM(graph, refine, gamma).run().getPartition().getVector()
        for gamma in RESOLUTIONS
    ]


def main():
    networkit.setNumberOfThreads(1)
    print(f"{describe_machine()}, networkit {networkit.__version__}\n")
    print_header("data", "method", "CPU time", "over ours", "modularity")
    for name, X in TABLES.items():
        graph = connect_rows(Data(X)).graph
        methods = {
            "ours": partial(find_communities, graph, RESOLUTIONS, 0),
            "Louvain": partial(louvain, as_networkit(graph), refine=False),
            "Louvain, refined": partial(louvain, as_networkit(graph), refine=True),
        }
        times, found = {method: [] for method in methods}, {}
        for _ in range(5):  # in turns, so that a busy spell slows all alike
            for method, run in methods.items():
                start = time.process_time()
                found[method] = run()
                times[method].append(time.process_time() - start)
        for method in methods:
            seconds = statistics.median(times[method])
            ratio = seconds / statistics.median(times["ours"])
            quality = statistics.mean(map(graph.modularity, found[method], RESOLUTIONS))
            print_row(
                name, method, show_time(seconds), f"{ratio:.1f}", f"{quality:.4f}"
            )


if __name__ == "__main__":
    main()
