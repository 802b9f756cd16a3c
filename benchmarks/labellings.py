"""Measure how often compare_clusterings picks a good labelling of real data.

    python benchmarks/labellings.py FOLDER

collection.py describes FOLDER. Five common tools label each real set, not told k.
A pick is good if its adjusted Rand index is within 0.1 of the best of the five. Noise
counts as one more cluster.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np
from collection import read
from measure import print_header, print_row
from sklearn.cluster import HDBSCAN, AgglomerativeClustering
from sklearn.decomposition import PCA
from sklearn.mixture import GaussianMixture

from skclustval import ClusterIndexSearch, compare_clusterings
from skclustval.cluster import Leiden
from skclustval.metrics import silhouette_score


def label_by_five_tools(X):
    few = PCA(min(X.shape[1], 10), random_state=0).fit_transform(X)
    search = ClusterIndexSearch(
        index="silhouette", k_values=range(2, 31), min_cluster_size=1, random_state=0
    )
    mixtures = [GaussianMixture(k, random_state=0).fit(few) for k in (2, 3, 5, 8, 13)]
    return {
        "k-means, silhouette": search.fit_predict(X),
        "mixture, BIC": min(mixtures, key=lambda one: one.bic(few)).predict(few),
        "Ward, 8 clusters": AgglomerativeClustering(8).fit_predict(X),
        "HDBSCAN": HDBSCAN(min_cluster_size=10, copy=True).fit_predict(few),
        "Leiden": Leiden(random_state=0).fit_predict(X),
    }


def by_silhouette(X, labellings):
    splits = {name: one for name, one in labellings.items() if one.max() > 0}
    return max(splits, key=lambda name: silhouette_score(X, splits[name]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    warnings.simplefilter("ignore")
    print_header("set", "pick", "its ARI", "consensus", "by silhouette", "best")
    rows = []
    for data in read(parser.parse_args().folder, "real"):
        labellings = label_by_five_tools(data.X)
        found = compare_clusterings(data.X, labellings)
        ari = {name: data.score(labels) for name, labels in labellings.items()}
        picks = ari[found.best_name_], data.score(found.consensus_)
        rows.append([*picks, ari[by_silhouette(data.X, labellings)], max(ari.values())])
        print_row(data.name, found.best_name_, *(f"{one:.2f}" for one in rows[-1]))
    table = np.array(rows)
    print_row("mean", "", *(f"{one:.2f}" for one in table.mean(axis=0)))
    print_row("good picks", "", *(table > table[:, -1:] - 0.1).sum(axis=0))
