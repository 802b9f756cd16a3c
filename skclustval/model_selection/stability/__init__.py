"""Choosing or assessing a clustering by how well it survives resampling."""

from skclustval.model_selection.stability._estimator import ClusterStability
from skclustval.model_selection.stability._halves import (
    Halves,
    Resampled,
    most_clusters,
)
from skclustval.model_selection.stability._judge import THRESHOLDS

__all__ = ["THRESHOLDS", "ClusterStability", "Halves", "Resampled", "most_clusters"]
