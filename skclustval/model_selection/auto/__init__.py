"""Choosing the kind of clustering as well as the number of clusters."""

from skclustval.model_selection.auto._estimator import AutoCluster

__all__ = ["AutoCluster"]
