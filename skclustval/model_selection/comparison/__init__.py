"""Ranking sensors, preparations and clusterers."""

from skclustval.model_selection.comparison._estimator import ClusteringComparison

__all__ = ["ClusteringComparison"]
