"""Choosing k, and any other parameter, by validity indices."""

from skclustval.model_selection.search._account import close_second, say_calibration
from skclustval.model_selection.search._estimator import ClusterIndexSearch
from skclustval.model_selection.search._margins import Margins
from skclustval.model_selection.search._scoring import (
    keep_plain_groups,
    score_candidates,
)

__all__ = [
    "ClusterIndexSearch",
    "Margins",
    "close_second",
    "keep_plain_groups",
    "say_calibration",
    "score_candidates",
]
