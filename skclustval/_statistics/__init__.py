"""`Data` and `Partition`, from which every index is computed, and their helpers."""

from skclustval._statistics.agreement import adjusted_rand_matrix, count_shared
from skclustval._statistics.assignment import NearestRows
from skclustval._statistics.data import Data
from skclustval._statistics.distances import (
    Gower,
    Points,
    as_dense,
    csr_parts,
    find_zero_rows,
    gather_panels,
    make_metric,
)
from skclustval._statistics.embedding import Projection, has_unit_rows, principal_axes
from skclustval._statistics.factors import join_factors
from skclustval._statistics.graph import Graph, count_neighbors, neighbor_graph
from skclustval._statistics.landmarks import Landmarks
from skclustval._statistics.landscape import (
    MAX_LANDSCAPE_ROWS,
    NEAR_RANK,
    Landscape,
)
from skclustval._statistics.lazy import lazy, remembered
from skclustval._statistics.levels import FEW_LEVELS, fill_steps, one_mode
from skclustval._statistics.order import canonical_order
from skclustval._statistics.pairs import (
    TIE_RATIO,
    sum_of_first,
    sum_of_squared_distances,
)
from skclustval._statistics.partition import NOISE_POLICIES, Partition, compute_together
from skclustval._statistics.row_graph import RowGraph, connect_rows
from skclustval._statistics.sampling import (
    MAX_REPLICATES,
    Sample,
    draw_rows,
    shuffle_strata,
)
from skclustval._statistics.scatter import (
    Squares,
    map_to_centroids,
    scatter_factors,
)
from skclustval._statistics.separation import parted_share
from skclustval._statistics.spanning import (
    STRIP_VALUES,
    WORK_PER_CALL,
    SpanningTree,
    linkage_matrix,
    measure_strip,
    spanning_tree,
)
from skclustval._statistics.sweep import DistanceSums, distance_sums
from skclustval._statistics.valleys import ONE_CLUSTER, Boundary, Valleys, valley_index

__all__ = [
    "FEW_LEVELS",
    "MAX_LANDSCAPE_ROWS",
    "MAX_REPLICATES",
    "NEAR_RANK",
    "NOISE_POLICIES",
    "ONE_CLUSTER",
    "STRIP_VALUES",
    "TIE_RATIO",
    "WORK_PER_CALL",
    "Boundary",
    "Data",
    "DistanceSums",
    "Gower",
    "Graph",
    "Landmarks",
    "Landscape",
    "NearestRows",
    "Partition",
    "Points",
    "Projection",
    "RowGraph",
    "Sample",
    "SpanningTree",
    "Squares",
    "Valleys",
    "adjusted_rand_matrix",
    "as_dense",
    "canonical_order",
    "compute_together",
    "connect_rows",
    "count_neighbors",
    "count_shared",
    "csr_parts",
    "distance_sums",
    "draw_rows",
    "fill_steps",
    "find_zero_rows",
    "gather_panels",
    "has_unit_rows",
    "join_factors",
    "lazy",
    "linkage_matrix",
    "make_metric",
    "map_to_centroids",
    "measure_strip",
    "neighbor_graph",
    "one_mode",
    "parted_share",
    "principal_axes",
    "remembered",
    "scatter_factors",
    "shuffle_strata",
    "spanning_tree",
    "sum_of_first",
    "sum_of_squared_distances",
    "valley_index",
]
