"""The choosers, the scorers and their splitter. `skclustval` exports them too."""

from skclustval.model_selection._labellings import (
    RankedClusterings,
    compare_clusterings,
)
from skclustval.model_selection._scorer import make_cluster_scorer
from skclustval.model_selection._split import FullDataSplit
from skclustval.model_selection.auto import AutoCluster
from skclustval.model_selection.comparison import ClusteringComparison
from skclustval.model_selection.gap import GapStatistic
from skclustval.model_selection.search import ClusterIndexSearch
from skclustval.model_selection.stability import ClusterStability

__all__ = [
    "AutoCluster",
    "ClusterIndexSearch",
    "ClusterStability",
    "ClusteringComparison",
    "FullDataSplit",
    "GapStatistic",
    "RankedClusterings",
    "compare_clusterings",
    "make_cluster_scorer",
]
