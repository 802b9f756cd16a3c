"""Choosing k by the gap statistic."""

from skclustval.model_selection.gap._estimator import GapStatistic
from skclustval.model_selection.gap._judge import GapTracer

__all__ = ["GapStatistic", "GapTracer"]
