"""Ranking sensors, preparations and clusterers."""

from skclustval.model_selection.comparison._estimator import ClusteringComparison
from skclustval.model_selection.comparison._known_groups import read_known

__all__ = ["ClusteringComparison", "read_known"]
