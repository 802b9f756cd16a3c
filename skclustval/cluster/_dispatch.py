"""Find a clusterer's number of clusters, and its quickest path over it."""

from sklearn.cluster import AgglomerativeClustering

from skclustval._typing import Estimator
from skclustval.cluster._path import Path
from skclustval.cluster._tree_path import AgglomerativePath

K_PARAMETERS = ("n_clusters", "n_components", "k")


def k_parameter(clusterer: Estimator) -> str | None:
    """Name the parameter that sets the number of clusters, if one does."""
    params = clusterer.get_params(deep=False)
    if params.get("distance_threshold") is not None:
        return None
    name = next((name for name in K_PARAMETERS if name in params), None)
    # Birch takes a whole clusterer as its n_clusters.
    return None if name is None or hasattr(params[name], "fit") else name


def path_for(clusterer: Estimator) -> Path:
    """Give the path over k of an unfitted clusterer that is no Pipeline."""
    name = k_parameter(clusterer)
    path = clusterer._path() if hasattr(clusterer, "_path") else None
    if path and (name or path.parameter):
        return path
    # Told not to compute the full tree, it stops early and numbers clusters otherwise.
    is_tree = type(clusterer) is AgglomerativeClustering and clusterer.compute_full_tree
    if name and is_tree:
        return AgglomerativePath(clusterer, name)
    return Path(clusterer, name)
