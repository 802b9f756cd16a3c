"""Choose the number of clusters and validate clusterings inside scikit-learn."""

from skclustval._inspection import match_clusters
from skclustval.model_selection import (
    AutoCluster,
    ClusterIndexSearch,
    ClusteringComparison,
    ClusterStability,
    FullDataSplit,
    GapStatistic,
    RankedClusterings,
    compare_clusterings,
    make_cluster_scorer,
)
from skclustval.report import ClusterReport

__version__ = "0.2.0"

__all__ = [
    "AutoCluster",
    "ClusterIndexSearch",
    "ClusterReport",
    "ClusterStability",
    "ClusteringComparison",
    "FullDataSplit",
    "GapStatistic",
    "RankedClusterings",
    "compare_clusterings",
    "make_cluster_scorer",
    "match_clusters",
]
