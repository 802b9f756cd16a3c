"""Clusterers that share their work across numbers of clusters."""

# Names imported with `as` serve the other packages, and are not public.
from skclustval.cluster._communities import find_communities as find_communities
from skclustval.cluster._dispatch import k_parameter as k_parameter
from skclustval.cluster._dispatch import path_for as path_for
from skclustval.cluster._hierarchical import HierarchicalClustering
from skclustval.cluster._inductive import InductiveClusterer
from skclustval.cluster._kmeans import BoxPath as BoxPath
from skclustval.cluster._kmeans import KMeans
from skclustval.cluster._kmeans import KMeansPath as KMeansPath
from skclustval.cluster._kmedoids import KMedoids
from skclustval.cluster._leiden import Leiden
from skclustval.cluster._leiden import LeidenPath as LeidenPath
from skclustval.cluster._linkage import Merges as Merges
from skclustval.cluster._linkage import build_tree as build_tree
from skclustval.cluster._mixture import Mixtures as Mixtures
from skclustval.cluster._path import Fit as Fit
from skclustval.cluster._path import Path as Path
from skclustval.cluster._path import fit_labels as fit_labels
from skclustval.cluster._path import raise_failures as raise_failures
from skclustval.cluster._tree import cut_tree as cut_tree

__all__ = [
    "HierarchicalClustering",
    "InductiveClusterer",
    "KMeans",
    "KMedoids",
    "Leiden",
]
