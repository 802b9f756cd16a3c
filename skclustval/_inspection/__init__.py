"""What plots and reports say about a clustering, as numbers."""

from skclustval._inspection.clustering import Clustering, sample_rows, take_apart
from skclustval._inspection.features import Profiles
from skclustval._inspection.projection import project
from skclustval._inspection.silhouettes import Silhouettes
from skclustval._inspection.tables import MISSING, encode_texts, largest

__all__ = [
    "MISSING",
    "Clustering",
    "Profiles",
    "Silhouettes",
    "encode_texts",
    "largest",
    "project",
    "sample_rows",
    "take_apart",
]
