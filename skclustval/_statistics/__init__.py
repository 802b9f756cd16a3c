"""`Data` and `Partition`: what every index is computed from."""

from skclustval._statistics.data import Data
from skclustval._statistics.distances import csr_parts
from skclustval._statistics.graph import Graph, count_neighbors, neighbor_graph
from skclustval._statistics.lazy import lazy
from skclustval._statistics.order import canonical_order
from skclustval._statistics.partition import NOISE_POLICIES, Partition, compute_together
from skclustval._statistics.row_graph import RowGraph, connect_rows

__all__ = [
    "NOISE_POLICIES",
    "Data",
    "Graph",
    "Partition",
    "RowGraph",
    "canonical_order",
    "compute_together",
    "connect_rows",
    "count_neighbors",
    "csr_parts",
    "lazy",
    "neighbor_graph",
]
