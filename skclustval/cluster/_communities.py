"""Communities of a graph, by the Leiden algorithm (Traag, Waltman and van Eck 2019).

One round moves single nodes between communities, refines each community into connected
parts, makes each part a node of a smaller graph, and goes on there. So ever larger
groups of rows move at once, and a community can still fall apart.

Each resolution gets two rounds. The costliest step of the first is to gather lone rows
into small pieces, which are much the same at any low resolution. So that is done once,
and the first round starts from the graph of the pieces. The second moves single rows.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

from skclustval import _kernels
from skclustval._parallel import checkpoint, thread_map
from skclustval._statistics import Graph
from skclustval._typing import Array

#: The shared pieces are found at the resolution n_rows / ROWS_PER_PIECE, at which a
#: community of more rows than this would lose modularity.
ROWS_PER_PIECE = 100


class Level(NamedTuple):
    """A graph as the kernels take it: edges from a node to itself are only degree."""

    weights: Array
    indices: Array
    indptr: Array
    degrees: Array


def find_communities(
    graph: Graph, resolutions: Sequence[float], seed: int
) -> list[Array]:
    """Give labels for each resolution, numbered from 0 for the largest community.

    Each community is connected, and moving one row raises no modularity. The labels
    for a resolution do not depend on which others are asked for. Communities of equal
    size are numbered in order of appearance.
    """
    # Nodes are visited in random order, which is quicker if they are stored in it.
    order = np.random.default_rng(seed).permutation(graph.n_rows)
    level, places = _as_level(graph.subgraph(order)), np.argsort(order)
    total, finest = graph.weights.sum() or 1.0, graph.n_rows / ROWS_PER_PIECE
    pieces = _gather(level, finest / total)
    coarse = _aggregate(level, pieces)

    def solve(resolution: float) -> Array:
        price = resolution / total  # as the kernels' module explains
        if resolution <= finest:
            start = _improve(coarse, price, _alone(coarse)).take(pieces)
        else:
            start = _improve(level, price, _alone(level))
        labels = _settle(level, price, _improve(level, price, start))
        first_rows = np.full(labels.max() + 1, graph.n_rows)
        np.minimum.at(first_rows, labels, order)
        return number_by_size(_ranks(first_rows).take(labels)).take(places)

    return thread_map(solve, resolutions, 10 * len(resolutions) * len(graph.weights))


def _as_level(graph: Graph) -> Level:
    edges = graph.matrix
    if (loops := edges.diagonal()).any():
        edges = edges - sparse.diags_array(loops)
    unsigned = edges.indices.astype(np.uint32), edges.indptr.astype(np.uint32)
    return Level(edges.data, *unsigned, graph.degrees)


def _gather(level: Level, price: float) -> Array:
    """Move lone nodes together, into connected pieces."""
    labels = _alone(level)
    _move(level, price, labels)
    return _split(level, labels)


def _improve(level: Level, price: float, labels: Array) -> Array:
    """Run one round from these labels."""
    _move(level, price, labels)
    parts = np.empty_like(labels)
    _kernels.communities.refine(level, price, labels, parts)
    is_founder = parts == _alone(level)
    if is_founder.all():
        return labels
    parts, start = _renumber(parts), _renumber(labels[is_founder])
    return _improve(_aggregate(level, parts), price, start).take(parts)


def _settle(level: Level, price: float, labels: Array) -> Array:
    """Move nodes and split disconnected communities until neither gains."""
    while True:
        while _move(level, price, labels):
            pass
        pieces = _split(level, labels)
        if pieces.max() + 1 == np.count_nonzero(np.bincount(labels)):
            return pieces
        labels = pieces


def _move(level: Level, price: float, labels: Array) -> bool:
    """Move nodes until none is due, and tell whether any moved."""
    is_due, has_moved = np.ones(len(labels), bool), False
    while _kernels.communities.move_nodes(level, price, is_due, labels):
        checkpoint()
        has_moved = True
    return has_moved


def _alone(level: Level) -> Array:
    return np.arange(len(level.degrees), dtype=np.uint32)


def _renumber(labels: Array) -> Array:
    """Close the gaps between labels, keeping their order."""
    return np.cumsum(np.bincount(labels) > 0, dtype=np.uint32).take(labels) - 1


def _split(level: Level, labels: Array) -> Array:
    pieces = np.empty_like(labels)
    _kernels.communities.split_components(level, labels, pieces)
    return pieces


def _aggregate(level: Level, parts: Array) -> Level:
    checkpoint()
    n = int(parts.max()) + 1
    room = min(int(level.indptr[-1]), n * n)
    merged = Level(
        np.empty(room),
        np.empty(room, np.uint32),
        np.empty(n + 1, np.uint32),
        np.empty(n),
    )
    _kernels.communities.aggregate(level, parts, merged)
    return merged


def number_by_size(labels: Array) -> Array:
    """Renumber labels from 0 for the commonest. Ties keep their order."""
    return _ranks(-np.bincount(labels)).take(labels)


def _ranks(keys: Array) -> Array:
    return np.argsort(np.argsort(keys, kind="stable"))
