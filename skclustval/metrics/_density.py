"""Indices of each cluster's minimum spanning tree."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from skclustval._input import check_integer
from skclustval._parallel import thread_map
from skclustval._statistics import Data, Partition, SpanningTree, spanning_tree
from skclustval._typing import Array, MetricLike, Table
from skclustval.exceptions import InapplicableIndexError
from skclustval.metrics._functions import compute_score, documented
from skclustval.metrics._registry import Cost, register_index


def _cluster(p: Partition, rows: Array) -> Data:
    """Give some rows under the metric as it was learned from all."""
    return Data(p.data.metric.take(p.data.X, rows), p.data.metric)


def _work(p: Partition) -> float:
    return sum(len(rows) ** 2 for rows in p.members) * p.data.pair_cost


@register_index(
    direction="min",
    bounds=(0, np.inf),
    unit_power=1,
    cost=Cost.PAIRS,
    shapes="any, without outliers",
    drifts=True,
    formula="longest edge of any cluster's minimum spanning tree",
    reference="Hennig 2019",
)
def widest_gap(p: Partition) -> float:
    groups = [rows for rows in p.members if len(rows) > 1]
    trees = thread_map(lambda rows: spanning_tree(_cluster(p, rows)), groups, _work(p))
    return max((tree.distances.max() for tree in trees), default=0.0)


@documented(example="1.181")
def widest_gap_score(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute the widest gap within a cluster, which tends to fall as k grows."""
    return compute_score("widest_gap", **locals())


def _core_distances(cluster: Data, weights: Array, dimension: int) -> Array:
    """Give each row's power mean of its distances, with exponent -dimension."""
    blocks, _ = cluster.blocks(), cluster.points

    def measure(rows: Array) -> Array:
        # Powers are taken relative to the nearest row so far, or they would overflow.
        nearest, total = np.full(len(rows), np.finfo(float).max), np.zeros(len(rows))
        for block in blocks:
            tile = cluster.tile(rows, block)
            tile[(tile == 0) | (rows[:, None] == block)] = np.inf
            before, nearest = nearest, np.minimum(nearest, tile.min(axis=1))
            terms = _power(np.divide(nearest[:, None], tile, out=tile), dimension)
            total = total * (nearest / before) ** dimension + terms @ weights[block]
        others = weights.sum() - np.minimum(weights[rows], 1)
        ratio = np.divide(others, total, out=np.zeros(len(rows)), where=total > 0)
        return nearest * ratio ** (1 / dimension)

    work = cluster.n_rows**2 * cluster.pair_cost
    return np.concatenate(thread_map(measure, blocks, work))


def _power(base: Array, exponent: int) -> Array:
    """Raise in place by squaring, which is several times quicker than pow."""
    original = base.copy()
    for bit in f"{exponent:b}"[1:]:
        base *= base
        if bit == "1":
            base *= original
    return base


def _interior(tree: SpanningTree) -> tuple[Array, float]:
    """Tell which rows are no leaves, and give the heaviest edge between two such."""
    n_rows, is_copy = len(tree.edges) + 1, tree.distances == 0
    node = np.arange(n_rows)
    if is_copy.any():  # equal rows are one node, as a weighted row is
        links = (np.ones(is_copy.sum()), tuple(tree.edges[is_copy].T))
        node = connected_components(sparse.coo_array(links, (n_rows, n_rows)))[1]
    edges, weights = node[tree.edges[~is_copy]], tree.weights[~is_copy]
    is_inner = np.bincount(edges.ravel(), minlength=n_rows) > 1
    inner_weights = weights[is_inner[edges].all(axis=1)]
    sparseness = (inner_weights if len(inner_weights) else weights).max(initial=0)
    return is_inner[node] | ~is_inner.any(), sparseness


def _separations(p: Partition, inner: Array, core: Array) -> Array:
    """Give each cluster's least reachability from its inner rows to another's."""
    blocks, _ = p.data.blocks(inner), p.data.points

    def measure(i: int) -> Array:
        rows, least = blocks[i], np.full(p.k, np.inf)
        for block in blocks[i:]:
            if p.labels[rows[0]] == p.labels[block[-1]]:
                continue  # rows are sorted by cluster, so all of these share one
            reach = p.data.tile(rows, block)
            np.maximum(reach, core[block], out=reach)
            np.maximum(reach, core[rows, None], out=reach)
            reach[p.labels[rows, None] == p.labels[block]] = np.inf
            np.minimum.at(least, p.labels[rows], reach.min(axis=1))
            np.minimum.at(least, p.labels[block], reach.min(axis=0))
        return least

    work = len(inner) ** 2 * p.data.pair_cost
    return np.min(thread_map(measure, range(len(blocks)), work), axis=0)


@register_index(
    bounds=(-1, 1),
    family="density",
    cost=Cost.PAIRS,
    shapes="any, also with noise",
    formula="Σ (n_j / n) (separation_j - sparseness_j) / max(both)",
    reference="Moulavi et al. 2014",
)
def dbcv(p: Partition, *, dimension: int | None = None) -> float:
    if dimension is None and p.data.metric.name == "precomputed":
        raise InapplicableIndexError(
            "dbcv needs the dimension of the space, which precomputed distances do not "
            "give. Pass the option dimension."
        )
    power = p.data.n_features if dimension is None else dimension
    power, core = check_integer(power, "dimension", 1), np.empty(p.data.n_rows)

    def describe(rows: Array) -> tuple[Array, float]:
        cluster = _cluster(p, rows)
        core[rows] = _core_distances(cluster, p.data.weights[rows], power)
        is_inner, sparseness = _interior(spanning_tree(cluster, core[rows]))
        return rows[is_inner], sparseness

    inner, sparseness = zip(*thread_map(describe, p.members, _work(p)), strict=True)
    separation = _separations(p, np.concatenate(inner), core)
    validity = (separation - sparseness) / np.maximum(separation, sparseness)
    validity[p.n_pairs.by_cluster <= 0] = 0
    return p.scored_share * (p.sizes @ validity) / p.n


@documented(example="-0.4749")
def dbcv_score(
    X: Table,
    labels: Table,
    *,
    dimension: int | None = None,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute how much denser the clusters are inside than the space between them.

    This is the density-based clustering validation index. It compares each cluster's
    sparsest place with the densest way to another cluster.
    Excluded noise counts in n, and so lowers the value. A singleton counts 0.

    Mutual reachability has many ties. The spanning trees give them to the shorter
    distance and treat equal rows as one, so the order of the rows does not matter.

    Parameters
    ----------
    dimension : int, default=None
        The dimension in which densities are estimated, by default the number of
        features. Precomputed distances need it.
    """
    return compute_score("dbcv", **locals())
