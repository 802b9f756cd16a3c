"""What speaks for a clustering, whatever its family, its k and its feature space.

Where the rows spread in two or three directions, density can be measured, and clusters
may have any shape: valleys tell most. Where they spread in many, valleys are faint but
clusters are about convex: compactness and stability tell more. So each
signal has a weight for either case, and the data's own dimension blends the two.
"""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from skclustval._parallel import thread_map
from skclustval._selection.panel import FAMILIES, KMEANS, LEIDEN, MIXTURE, Panel
from skclustval._statistics import (
    NEAR_RANK,
    ONE_CLUSTER,
    Partition,
    adjusted_rand_matrix,
    compute_together,
    lazy,
)
from skclustval._typing import Array
from skclustval.cluster import find_communities
from skclustval.metrics import get_index, merit_of

#: The weights in few and in many dimensions, from ``benchmarks/judge.py``.
WEIGHTS = {
    "modularity": (6.3, 13.4),
    "mixture": (5.1, 6.0),
    "valleys": (9.4, 0.0),
    "ellipses": (3.0, 0.0),
    "silhouette": (0.0, 8.3),
    "stability": (0.0, 10.8),
    "likelihood": (0.0, 6.3),
}
#: Up to the first intrinsic dimension the first weights hold, and from the second on
#: the second.
FEW_DIMENSIONS, MANY_DIMENSIONS = 2.5, 7.5
#: Density cannot be measured on few rows either. A valley takes `NEAR_RANK` of them on
#: each side, so between one and two such pairs the second weights give way.
FEW_ROWS = 2 * NEAR_RANK, 4 * NEAR_RANK
#: Added before a logarithm, so that a signal of 0 is bad but not infinitely so.
FLOOR = 0.01
#: A lower valley index counts as this one.
NO_VALLEYS = -5.0
#: Ellipses count by their likelihood ratio for so many rows, as no real cluster is
#: quite Gaussian. From 10 to 100 the accuracy is the same.
ELLIPSE_ROWS = 30
#: Leiden is run again on this many random parts of the graph, with this share each.
N_PARTS, PART = 3, 0.7


class Signals:
    """Measures labellings of a panel's points. Each is measured by itself."""

    def __init__(self, panel: Panel) -> None:
        self.panel = panel

    @lazy
    def blend(self) -> Array:
        """The shares of the weights for few and for many dimensions."""
        distances = self.panel.neighbors[0]
        distances = distances[distances[:, 0] > 0]  # a pile of equal rows has none
        if distances.size < 2 * len(distances) or not len(distances):
            return np.array([1.0, 0.0])
        # In d dimensions, the number of neighbours grows as the distance to the power d
        # (Levina and Bickel 2004).
        growth = np.median(np.log(distances[:, -1:] / distances[:, :-1]).mean(axis=1))
        ends = np.log([FEW_DIMENSIONS, MANY_DIMENSIONS])
        many = np.interp(-np.log(max(growth, 1e-9)), ends, [0, 1])
        many = max(many, np.interp(self.panel.data.n_rows, FEW_ROWS, [1, 0]))
        return np.array([1 - many, many])

    @lazy
    def deepest_valleys(self) -> float:
        """The best valley index of any family's split."""
        deepest = ONE_CLUSTER
        for labels in self.opinions_of(*FAMILIES):
            deepest = self.panel.valleys.index(labels, deepest)
        return deepest

    def score(self, labellings: Sequence[Array]) -> Array:
        """Give the weighted sum of the signals, measuring only those that count."""
        distinct = {labels.tobytes(): labels for labels in labellings}
        scores = np.zeros(len(distinct))
        for name, weights in WEIGHTS.items():
            if weight := weights @ self.blend:
                scores += weight * getattr(self, name)(list(distinct.values()))
        by_key = dict(zip(distinct, scores, strict=True))
        return np.array([by_key[labels.tobytes()] for labels in labellings])

    def modularity(self, labellings: Sequence[Array]) -> Array:
        """Tell how much more of the graph lies within clusters than by chance."""
        values = np.array(thread_map(self.panel.graph.modularity, labellings))
        return np.log(np.maximum(values, 0) + FLOOR)

    def valleys(self, labellings: Sequence[Array]) -> Array:
        """Give the valley index's shortfall from the panel's best, as a share."""
        best = self.deepest_valleys
        found = [self.panel.valleys.index(one, NO_VALLEYS) for one in labellings]
        return (np.array(found) - best) / max(best, 2)

    def mixture(self, labellings: Sequence[Array]) -> Array:
        """Give the agreement with the most similar Gaussian mixture."""
        return self.by_family(labellings, [MIXTURE])[0]

    def ellipses(self, labellings: Sequence[Array]) -> Array:
        """Tell how well Gaussians of any shape fit, against the best mixture."""
        fits = thread_map(self.panel.mixtures.bic, labellings)
        return np.exp(ELLIPSE_ROWS * np.minimum(np.array(fits) - self._best_bic, 0))

    def silhouette(self, labellings: Sequence[Array]) -> Array:
        """Give the silhouette's logarithm, as it shrinks with the dimension."""
        partitions = [Partition(self.panel.data, labels) for labels in labellings]
        compute_together(partitions, {"distance_sums"})
        values = [merit_of(one, get_index("silhouette")) for one in partitions]
        return np.log(np.fmax(values, 0) + FLOOR)

    def stability(self, labellings: Sequence[Array]) -> Array:
        """Tell how well Leiden finds it again in random parts of the rows."""
        found = [
            adjusted_rand_matrix([labels[rows] for labels in labellings], communities)
            for rows, communities in self._parts
        ]
        return np.mean(np.max(found, axis=2), axis=0)

    def likelihood(self, labellings: Sequence[Array]) -> Array:
        """Tell how well equal round clusters fit, against the best of k-means."""
        rivals = [np.zeros_like(labellings[0]), *self.opinions_of(KMEANS)]
        return np.tanh(self._fits(labellings) - self._fits(rivals).max())

    def by_family(self, labellings: Sequence[Array], families: Sequence[str]) -> Array:
        """Give the best adjusted Rand index at [family, labelling]."""
        return np.array(
            [
                adjusted_rand_matrix(labellings, self.opinions_of(family)).max(
                    axis=1, initial=0
                )
                for family in families
            ]
        )

    def opinions_of(self, *families: str) -> list[Array]:
        """List the distinct splits that some families make at their usual values."""
        found = (
            labels
            for family in families
            for labels in self.panel.propose(family, self.panel.usual_values(family))
        )
        return list({row.tobytes(): row for row in found if row.any()}.values())

    @lazy
    def _best_bic(self) -> float:
        whole = np.zeros(self.panel.data.n_rows, np.intp)
        return max(map(self.panel.mixtures.bic, [whole, *self.opinions_of(MIXTURE)]))

    @lazy
    def _parts(self) -> list[tuple[Array, list[Array]]]:
        panel, parts = self.panel, []
        for number in range(N_PARTS):
            rng = np.random.default_rng([panel.seed, number])
            n_rows = panel.data.n_rows
            rows = np.sort(rng.permutation(n_rows)[: round(PART * n_rows)])
            graph, resolutions = panel.graph.subgraph(rows), panel.usual_values(LEIDEN)
            parts.append(
                (rows, find_communities(graph, resolutions, panel.seed + 1 + number))
            )
        return parts

    def _fits(self, labellings: Sequence[Array]) -> Array:
        """Give the log-likelihood per row, less Akaike's price for the parameters."""
        data, fits = self.panel.data, []
        centred, rows = data.X - data.overall.high, np.arange(data.n_rows + 1)
        for labels in labellings:
            sizes = np.bincount(labels)
            sums = sparse.csc_array((data.weights, labels, rows)) @ centred
            between = np.einsum("ij,ij->i", sums, sums) @ (1 / sizes)
            left = max(1 - between / (data.total_ss or 1), 0) + 1e-9
            shares, price = sizes / data.n, len(sizes) * (data.n_features + 1) / data.n
            fits.append(
                shares @ np.log(shares) - data.n_features * np.log(left) / 2 - price
            )
        return np.array(fits)
