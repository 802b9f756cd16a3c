"""Indices of each row's nearest neighbours."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from skclustval import _kernels
from skclustval._input import check_integer, check_option
from skclustval._parallel import thread_map
from skclustval._statistics import TIE_RATIO, Data, Partition
from skclustval._typing import Array, MetricLike, Table
from skclustval.exceptions import UndefinedIndexError
from skclustval.metrics._functions import compute_score, documented
from skclustval.metrics._registry import Cost, register_index
from skclustval.metrics._rules import finest_greatest, finest_least

#: The default of Gagolewski, Bartoszuk and Cena. One search finds this many for all.
USUAL_NEIGHBORS = 25
#: Further neighbours, which may tie with the last one that counts.
SPARE_NEIGHBORS = 10

neighbor_index = partial(
    register_index,
    rule=finest_greatest,
    family="neighbours",
    drifts=True,
    cost=Cost.PAIRS,
    shapes="any",
)


class _Links(NamedTuple):
    """Each row's links to its own copies and to its neighbours, at [row, rank].

    A neighbour of weight w takes w ranks: those above `start`, up to `stop`.
    """

    distances: Array
    is_foreign: Array
    start: Array
    stop: Array
    weights: Array  #: the weight of the row that each link leaves

    @property
    def counts(self) -> Array:
        return (self.stop - self.start) * self.weights


def _nearest(data: Data, n_neighbors: int) -> tuple[Array, Array]:
    """Give each row's neighbours, with ties by row even where rounding parts them."""
    count = min(max(n_neighbors, USUAL_NEIGHBORS) + SPARE_NEIGHBORS, data.n_rows - 1)
    distances, rows = data.neighbors(count)
    edges = distances[:, :n_neighbors][:, -1]
    # Where even the last one ties, rounding may have hidden an earlier row.
    is_open = (edges > 0) & (distances[:, -1] <= edges * TIE_RATIO)
    if count < data.n_rows - 1 and is_open.any():
        distances, rows = distances.copy(), rows.copy()
        sides = data.blocks(np.flatnonzero(is_open))
        search = partial(_search_ties, data, edges, distances, rows)
        thread_map(search, sides, is_open.sum() * data.n_rows * data.pair_cost)
    is_farther = distances[:, 1:] > distances[:, :-1] * TIE_RATIO
    if not is_farther.all():
        levels = np.pad(is_farther, ((0, 0), (1, 0))).cumsum(axis=1)
        rows = np.sort(levels * data.n_rows + rows) % data.n_rows
    return distances[:, :n_neighbors], rows[:, :n_neighbors]


def _search_ties(
    data: Data, edges: Array, distances: Array, rows: Array, side: Array
) -> None:
    """Find some rows' neighbours again, with all that tie with their edge set to it."""
    edge = edges[side, None]
    nearest, found = np.full_like(distances[side], np.inf), rows[side]
    for block in data.blocks():
        tile = data.tile(side, block)
        ties = (tile >= edge / TIE_RATIO) & (tile <= edge * TIE_RATIO)
        np.copyto(tile, edge, where=ties)
        _kernels.reductions.update_neighbors(tile, side, block, nearest, found)
    distances[side], rows[side] = nearest, found


def _links(p: Partition, n_neighbors: int) -> _Links:
    if check_integer(n_neighbors, "n_neighbors", 1) >= p.n:
        raise UndefinedIndexError(
            f"n_neighbors={n_neighbors} needs more than {p.n:g} rows. Lower it."
        )
    distances, rows = _nearest(p.data, n_neighbors)
    weights, own = p.data.weights[:, None], np.arange(len(rows))[:, None]
    # A row's own copies tie with equal rows, so they follow those that are earlier.
    places = ((distances == 0) & (rows < own)).sum(axis=1)
    rows = np.insert(rows.ravel(), own[:, 0] * rows.shape[1] + places, own[:, 0])
    rows = rows.reshape(len(own), -1)
    copies = np.maximum(p.data.weights[rows] - (rows == own), 0)
    ranks = np.minimum(np.pad(copies, ((0, 0), (1, 0))).cumsum(axis=1), n_neighbors)
    return _Links(
        np.pad(distances, ((0, 0), (1, 0))),
        p.labels[rows] != p.labels[:, None],
        ranks[:, :-1],
        ranks[:, 1:],
        weights,
    )


def _links_of_large_clusters(p: Partition, n_neighbors: int | None) -> _Links:
    if n_neighbors is None:
        n_neighbors = int(np.clip(p.n // 10, 1, USUAL_NEIGHBORS))
    if p.sizes.min() <= check_integer(n_neighbors, "n_neighbors", 1):
        raise UndefinedIndexError(
            f"Every cluster must have more rows than n_neighbors={n_neighbors}, and "
            f"one has {p.sizes.min():g}. Lower n_neighbors."
        )
    return _links(p, n_neighbors)


@neighbor_index(
    direction="min",
    rule=finest_least,
    bounds=(0, np.inf),
    formula="Σ 1 / rank, over each row's neighbours in another cluster",
    reference="Handl, Knowles and Kell 2005",
)
def connectivity(p: Partition, *, n_neighbors: int = 10) -> float:
    links = _links(p, n_neighbors)
    start, stop = links.start[links.is_foreign], links.stop[links.is_foreign]
    harmonic = special.digamma(stop + 1) - special.digamma(start + 1)
    return p.data.weights[links.is_foreign.nonzero()[0]] @ harmonic


@documented(example="22.27")
def connectivity_score(
    X: Table,
    labels: Table,
    *,
    n_neighbors: int = 10,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute a penalty for near neighbours that lie in another cluster.

    Among equally near neighbours, the earlier row comes first.

    Parameters
    ----------
    n_neighbors : int, default=10
        How many neighbours of each row count.
    """
    return compute_score("connectivity", **locals())


@neighbor_index(
    bounds=(0, 1),
    formula="share of the neighbours that lie in the row's own cluster",
    reference="Gagolewski, Bartoszuk and Cena 2021",
)
def wcnn(p: Partition, *, n_neighbors: int | None = None) -> float:
    links = _links_of_large_clusters(p, n_neighbors)
    counts = links.counts
    return 1 - counts[links.is_foreign].sum() / counts.sum()


@documented(example="0.8757")
def wcnn_score(
    X: Table,
    labels: Table,
    *,
    n_neighbors: int | None = None,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute the share of a row's nearest neighbours that are in its own cluster.

    Parameters
    ----------
    n_neighbors : int, default=None
        How many neighbours of each row count. Every cluster must be larger. None is
        the published 25, or a tenth of the rows if that is less.
    """
    return compute_score("wcnn", **locals())


def _smooth_extreme(sign: int, values: Array, counts: Array, smoothing: int) -> float:
    order = np.argsort(sign * values)
    bell = np.exp(-0.5 * (np.arange(3 * smoothing) / smoothing) ** 2)
    ranks = np.r_[0, counts[order].cumsum()]
    masses = np.interp(ranks, np.arange(len(bell) + 1), np.r_[0, bell.cumsum()])
    return float(np.average(values[order], weights=np.diff(masses)))


_AGGREGATES: dict[str, Callable[[Array, Array, int], float]] = {
    "min": lambda values, *_: values.min(),
    "max": lambda values, *_: values.max(),
    "mean": lambda values, counts, _: values @ counts / counts.sum(),
    "smooth_min": partial(_smooth_extreme, 1),
    "smooth_max": partial(_smooth_extreme, -1),
}


@neighbor_index(
    bounds=(0, np.inf),
    unit_power=1,
    formula="separation of the links between clusters / compactness of those within",
    reference="Gagolewski, Bartoszuk and Cena 2021",
)
def dunn_nn(
    p: Partition,
    *,
    n_neighbors: int | None = None,
    separation: str = "smooth_min",
    compactness: str | None = None,
    smoothing: int = 5,
) -> float:
    check_option(separation, "separation", _AGGREGATES)
    check_option(compactness, "compactness", [None, *_AGGREGATES])
    check_integer(smoothing, "smoothing", 1)
    links = _links_of_large_clusters(p, n_neighbors)
    counts = links.counts

    def aggregate(how: str, chosen: Array) -> float:
        if not (chosen := chosen & (counts > 0)).any():
            return np.inf
        return _AGGREGATES[how](links.distances[chosen], counts[chosen], smoothing)

    spread = aggregate(compactness, ~links.is_foreign) if compactness else 1
    return np.divide(aggregate(separation, links.is_foreign), spread)


@documented(example="0.4215")
def dunn_nn_score(
    X: Table,
    labels: Table,
    *,
    n_neighbors: int | None = None,
    separation: str = "smooth_min",
    compactness: str | None = None,
    smoothing: int = 5,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute a Dunn index that uses only distances between near neighbours.

    It is infinite if no link joins two clusters.

    Parameters
    ----------
    n_neighbors : int, default=None
        How many neighbours of each row count. Every cluster must be larger. None is
        the published 25, or a tenth of the rows if that is less.
    separation : str, default="smooth_min"
        What to take of the lengths of the links between clusters: "min", "mean",
        "max", "smooth_min" or "smooth_max".
    compactness : str or None, default=None
        The same for the links within clusters. None divides by 1.
    smoothing : int, default=5
        A smooth extreme averages three times this many lengths, under half a normal
        curve with this standard deviation in ranks.
    """
    return compute_score("dunn_nn", **locals())
