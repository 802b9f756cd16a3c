"""What plots and reports say about a clustering, as numbers."""

from skclustval._inspection.clustering import Clustering, take_apart
from skclustval._inspection.description import Description
from skclustval._inspection.features import Profiles
from skclustval._inspection.fitted_rows import (
    check_against_fit,
    check_together,
    fitted_index,
    names_rows,
    say_unfitted,
)
from skclustval._inspection.matching import match_clusters
from skclustval._inspection.origin import FITTED, NEW, REORDERED, UNKNOWN
from skclustval._inspection.prepared import describe_prepared
from skclustval._inspection.projection import Projection, project, read_embedding
from skclustval._inspection.rules import EVERY_ROW, Rule, rule_of_columns, rule_of_words
from skclustval._inspection.silhouettes import Neighborhood, Silhouettes
from skclustval._inspection.tables import MISSING, encode_texts, largest
from skclustval._inspection.words import Words
from skclustval._selection import sample_rows

__all__ = [
    "EVERY_ROW",
    "FITTED",
    "MISSING",
    "NEW",
    "REORDERED",
    "UNKNOWN",
    "Clustering",
    "Description",
    "Neighborhood",
    "Profiles",
    "Projection",
    "Rule",
    "Silhouettes",
    "Words",
    "check_against_fit",
    "check_together",
    "describe_prepared",
    "encode_texts",
    "fitted_index",
    "largest",
    "match_clusters",
    "names_rows",
    "project",
    "read_embedding",
    "rule_of_columns",
    "rule_of_words",
    "sample_rows",
    "say_unfitted",
    "take_apart",
]
