"""Choosing k, and any other parameter, by validity indices."""

from skclustval.model_selection.search._estimator import ClusterIndexSearch
from skclustval.model_selection.search._scoring import score_candidates

__all__ = ["ClusterIndexSearch", "score_candidates"]
