"""Displays of stored results. They need matplotlib, and import it when they draw."""

from skclustval.plot._cluster_tree import ClusterTreeDisplay
from skclustval.plot._coloring import match_colors
from skclustval.plot._comparison import ComparisonDisplay
from skclustval.plot._consensus import ConsensusDisplay
from skclustval.plot._curves import IndexCurveDisplay
from skclustval.plot._dendrogram import DendrogramDisplay
from skclustval.plot._elbow import ElbowDisplay
from skclustval.plot._gap import GapDisplay
from skclustval.plot._map import ClusterMapDisplay
from skclustval.plot._profile import ProfileDisplay
from skclustval.plot._silhouette import SilhouetteDisplay

__all__ = [
    "ClusterMapDisplay",
    "ClusterTreeDisplay",
    "ComparisonDisplay",
    "ConsensusDisplay",
    "DendrogramDisplay",
    "ElbowDisplay",
    "GapDisplay",
    "IndexCurveDisplay",
    "ProfileDisplay",
    "SilhouetteDisplay",
    "match_colors",
]
