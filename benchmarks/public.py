"""One job for each public name, on simulated data of any shape."""

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import matplotlib
import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs

import skclustval as scv
from skclustval import (
    cluster,
    datasets,
    feature_selection,
    metrics,
    outliers,
    plot,
    preprocessing,
)
from skclustval.metrics._functions import other_partitions
from skclustval.metrics._registry import REGISTRY

matplotlib.use("agg")


class Case:
    """Planted clusters, and the estimators that have been fitted on them."""

    def __init__(self, n_rows, n_features, k):
        self.X, self.labels = make_blobs(
            n_rows, n_features, centers=k, cluster_std=3, random_state=1
        )
        self.k, self.k_values, self.fits = k, range(k - 3, k + 5), {}

    @cached_property
    def table(self):
        """The rows with a column of texts."""
        return pd.DataFrame(self.X).add_prefix("x").assign(site=self.labels.astype(str))

    def with_k(self, k):
        return cluster.KMeans(k, n_init=1, random_state=0).fit_predict(self.X)

    def fit(self, name):
        estimator = ESTIMATORS[name](self)
        if "random_state" in estimator.get_params():
            estimator.set_params(random_state=0)
        self.fits[name] = estimator.fit(self.table if name in TAKE_TABLES else self.X)
        return estimator

    def fitted(self, name):
        return self.fits[name] if name in self.fits else self.fit(name)


class Job(NamedTuple):
    run: Callable
    #: Gives the arguments of `run` from a `Case`.
    given: Callable = lambda c: (c.X, c.labels)


def index(name):
    def given(c):
        other_k = {"previous": c.k - 1, "next": c.k + 1, "last": 2 * c.k}
        others = [c.with_k(other_k[one]) for one in other_partitions(REGISTRY[name])]
        return c.X, c.labels, *others

    return Job(getattr(metrics, f"{name}_score"), given)


def display(kind, estimator, *, takes_X=False):
    return Job(
        lambda *given: kind.from_estimator(*given).figure_.canvas.draw(),
        lambda c: (c.fitted(estimator), *[c.X] * takes_X),
    )


def method(estimator, name):
    return Job(
        lambda fitted, X: getattr(fitted, name)(X), lambda c: (c.fitted(estimator), c.X)
    )


def report(name):
    return Job(
        lambda *given: getattr(scv.ClusterReport(*given), name)(),
        lambda c: (c.fitted("ClusterIndexSearch"), c.X),
    )


def compare(X, labels):
    return scv.compare_clusterings(X, {"a": labels, "b": labels // 2, "c": labels % 3})


USUAL = Case(800, 20, 4)
TAKE_TABLES = {"TablePreparer", "MissingValueFilter"}
ESTIMATORS = {
    "KMeans": lambda c: cluster.KMeans(c.k),
    "KMedoids": lambda c: cluster.KMedoids(c.k),
    "HierarchicalClustering": lambda c: cluster.HierarchicalClustering(c.k),
    "Leiden": lambda c: cluster.Leiden(),
    "InductiveClusterer": lambda c: cluster.InductiveClusterer(cluster.Leiden()),
    "ClusterIndexSearch": lambda c: scv.ClusterIndexSearch(k_values=c.k_values[1:]),
    "GapStatistic": lambda c: scv.GapStatistic(k_values=c.k_values),
    "ClusterStability": lambda c: scv.ClusterStability(k_values=c.k_values[1:]),
    "ClusteringComparison": lambda c: scv.ClusteringComparison(
        {"raw": None, "slope": np.diff}, k_values=c.k_values[1:]
    ),
    "AutoCluster": lambda c: scv.AutoCluster(),
    "ClusterOutlierDetector": lambda c: outliers.ClusterOutlierDetector(),
    "TablePreparer": lambda c: preprocessing.TablePreparer(),
    "CorrelationFilter": lambda c: feature_selection.CorrelationFilter(),
    "MissingValueFilter": lambda c: feature_selection.MissingValueFilter(),
}
#: Each display's estimator, and whether it also takes the rows.
DISPLAYS = {
    plot.ClusterMapDisplay: ("KMeans", True),
    plot.ProfileDisplay: ("KMeans", True),
    plot.SilhouetteDisplay: ("KMeans", True),
    plot.DendrogramDisplay: ("HierarchicalClustering", False),
    plot.ClusterTreeDisplay: ("ClusterIndexSearch", False),
    plot.ElbowDisplay: ("ClusterIndexSearch", True),
    plot.IndexCurveDisplay: ("ClusterIndexSearch", False),
    plot.GapDisplay: ("GapStatistic", False),
    plot.ConsensusDisplay: ("ClusterStability", False),
    plot.ComparisonDisplay: ("ClusteringComparison", False),
}
PREDICTORS = [
    *("KMeans", "KMedoids", "InductiveClusterer", "AutoCluster"),
    "ClusterOutlierDetector",
]
JOBS = {
    **{name: Job(partial(Case.fit, name=name), lambda c: (c,)) for name in ESTIMATORS},
    **{f"{name}.predict": method(name, "predict") for name in PREDICTORS},
    **{f"{name}_score": index(name) for name in sorted(REGISTRY)},
    "evaluate": Job(metrics.evaluate),
    "silhouette_samples": Job(metrics.silhouette_samples),
    "silhouette_clusters": Job(metrics.silhouette_clusters),
    "silhouette_estimate": Job(metrics.silhouette_estimate),
    "hopkins_statistic": Job(metrics.hopkins_statistic, lambda c: (c.X,)),
    "gower_distances": Job(metrics.gower_distances, lambda c: (c.table,)),
    "compare_clusterings": Job(compare),
    "match_clusters": Job(scv.match_clusters, lambda c: (c.labels, c.with_k(c.k))),
    "match_colors": Job(plot.match_colors, lambda c: (c.fitted("KMeans"), c.labels)),
    "make_cluster_scorer": Job(
        scv.make_cluster_scorer("silhouette"), lambda c: (c.fitted("KMeans"), c.X)
    ),
    "make_customers": Job(datasets.make_customers, lambda c: (len(c.X),)),
    "make_voltammograms": Job(
        lambda n, d: datasets.make_voltammograms(n // 100, n_potentials=5 * d),
        lambda c: c.X.shape,
    ),
    **{
        kind.__name__: display(kind, estimator, takes_X=takes_X)
        for kind, (estimator, takes_X) in DISPLAYS.items()
    },
    **{f"ClusterReport.{one}": report(one) for one in ("to_html", "profiles", "rules")},
}
#: These do no work that grows with the data.
NO_WORK = {
    *("FullDataSplit", "Partition", "RankedClusterings"),
    *("list_indices", "register_index"),
}


def unlisted():
    """Name what is public, and has no job."""
    packages = scv, cluster, datasets, feature_selection, metrics, outliers, plot
    public = {name for one in (*packages, preprocessing) for name in one.__all__}
    return sorted(public - NO_WORK - {name.split(".")[0] for name in JOBS})
