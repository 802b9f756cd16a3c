"""The one list of estimators that the common tests run on."""

import pkgutil
from importlib import import_module

from sklearn.base import BaseEstimator
from sklearn.cluster import AgglomerativeClustering

import skclustval
from skclustval import (
    AutoCluster,
    ClusterIndexSearch,
    ClusteringComparison,
    ClusterStability,
    GapStatistic,
)
from skclustval._selection import Chooser
from skclustval.cluster import (
    HierarchicalClustering,
    InductiveClusterer,
    KMeans,
    KMedoids,
    Leiden,
)
from skclustval.feature_selection import CorrelationFilter, MissingValueFilter
from skclustval.outliers import ClusterOutlierDetector
from skclustval.preprocessing import TablePreparer

GOWER = {"metric": "gower", "metric_params": {"no_overlap": 1}}
ESTIMATORS = [
    AutoCluster(k_values=range(1, 6)),
    ClusterIndexSearch(),
    ClusterIndexSearch(AgglomerativeClustering(), index="calinski_harabasz"),
    ClusterIndexSearch(calibrate=True, n_references=5),
    ClusteringComparison({"raw": None}, n_references=5, n_resamples=2),
    ClusterStability(n_resamples=10),
    GapStatistic(n_references=10),
    HierarchicalClustering(),
    HierarchicalClustering(linkage="diana", **GOWER),
    InductiveClusterer(AgglomerativeClustering(3)),
    KMeans(),
    KMedoids(3),
    KMedoids(3, n_init=2, **GOWER),
    Leiden(),
    CorrelationFilter(),
    MissingValueFilter(),
    TablePreparer(),
    ClusterOutlierDetector(),
    ClusterOutlierDetector(KMeans(3)),
]
CHOOSERS = [one for one in ESTIMATORS if isinstance(one, Chooser)]

_PACKAGES = [skclustval] + [
    import_module(f"skclustval.{module.name}")
    for module in pkgutil.iter_modules(skclustval.__path__)
    if not module.name.startswith("_")
]
_PUBLIC = [getattr(p, name) for p in _PACKAGES for name in getattr(p, "__all__", [])]
PUBLIC_CLASSES = [
    one
    for one in dict.fromkeys(filter(callable, _PUBLIC))
    if isinstance(one, type) and issubclass(one, BaseEstimator)
]
