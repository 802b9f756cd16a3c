"""
Clusters of any shape, with no parameters
=========================================

:class:`~skclustval.AutoCluster` chooses the kind of clustering and the number of
clusters. On simulated data, it is compared here with k-means chosen by the silhouette,
which prefers round clusters and always finds some.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.datasets import make_blobs, make_circles, make_moons

from skclustval import AutoCluster, ClusterIndexSearch

tables = {
    "rings": make_circles(600, noise=0.05, factor=0.5, random_state=0)[0],
    "moons": make_moons(600, noise=0.07, random_state=0)[0],
    "two pairs": make_blobs(
        [300, 100, 150, 50], centers=[[0, 0], [0, 7], [25, 0], [25, 7]], random_state=0
    )[0],
    "one skewed cloud": np.random.default_rng(0).gamma(2, size=(600, 2)),
}

figure, axes = plt.subplots(2, 4, figsize=(11, 5.5), layout="constrained")
for (above, below), (name, X) in zip(axes.T, tables.items(), strict=True):
    for ax, model in [(above, ClusterIndexSearch()), (below, AutoCluster())]:
        labels = model.set_params(random_state=0).fit_predict(X)
        ax.scatter(*X.T, c=labels, s=6, cmap="tab20", vmin=0, vmax=19)
        ax.set(title=f"{name}: k = {model.n_clusters_}", xticks=[], yticks=[])
axes[0, 0].set_ylabel("k-means, silhouette")
axes[1, 0].set_ylabel("AutoCluster")

# %%
# The summary says how far to trust the answer, and lists any coarser or finer grouping.
# Here, the two pairs are one.

print(AutoCluster(random_state=0).fit(tables["two pairs"]).summary())
plt.show()
