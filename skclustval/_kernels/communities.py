"""The steps of the Leiden algorithm. Each is one pass over the edges.

A graph is the tuple (weights, indices, indptr, degrees). Indices and labels are
unsigned, which spares each look-up the test for a negative position.

With W the sum of all degrees, W / 2 times the modularity gains
``link - price * degree * volume`` when a lone node joins a community. Here `link` is
the weight of the edges between the two, `volume` the sum of the community's degrees,
and `price` the resolution over W. An edge from a node to itself counts only in its
degree.
"""

import numpy as np

from skclustval._kernels.compile import helper, kernel
from skclustval._typing import Array

#: A gain below this share of its terms may be a rounding error, and is not taken.
ROUNDING = 1e-12


@helper
def _add_links(
    graph: tuple, node: int, labels: Array, links: Array, met: Array, n_met: int
) -> int:
    """Add a node's edges to `links` by label, and list new labels in `met`."""
    weights, indices, indptr, _ = graph
    for edge in range(indptr[node], indptr[node + 1]):
        label = labels[indices[edge]]
        met[np.uintp(n_met)] = label
        n_met += links[label] == 0  # a branch here would often be mispredicted
        links[label] += weights[edge]
    return n_met


@kernel
def move_nodes(graph: tuple, price: float, is_due: Array, labels: Array) -> int:
    """Move each node that is due to its best community, and count the moves.

    The neighbours that a node leaves behind become due.
    """
    _, indices, indptr, degrees = graph
    n = len(labels)
    links, volumes = np.zeros(n), np.zeros(n)
    met, sizes = np.zeros(n + 1, np.uint32), np.zeros(n + 1, np.uint32)
    for node in range(n):
        volumes[labels[node]] += degrees[node]
        sizes[labels[node]] += 1
    n_moves = vacant = 0
    for node in range(n):
        if not is_due[node]:
            continue
        is_due[node] = False
        n_met = _add_links(graph, node, labels, links, met, 0)
        own, cost = labels[node], price * degrees[node]
        volumes[own] -= degrees[node]
        best, most = own, links[own] - cost * volumes[own]
        most += ROUNDING * (links[own] + cost * volumes[own])
        for position in range(n_met):
            label = met[position]
            gain = links[label] - cost * volumes[label]
            links[label] = 0
            if gain > most:
                best, most = label, gain
        if most < 0 and sizes[own] > 1:  # it is best off alone
            while sizes[vacant]:
                vacant = (vacant + 1) % n
            best = np.uint32(vacant)
        volumes[best] += degrees[node]
        if best != own:
            labels[node] = best
            sizes[own] -= 1
            sizes[best] += 1
            n_moves += 1
            for edge in range(indptr[node], indptr[node + 1]):
                is_due[indices[edge]] |= labels[indices[edge]] != best
    return n_moves


@kernel
def refine(graph: tuple, price: float, labels: Array, parts: Array) -> None:
    """Grow connected `parts` within each community, from one for each node.

    A node that is still alone joins the part that gains most. Both must be well
    connected: the modularity would not rise if they left their community. The paper
    draws the part at random, and favours the best.
    """
    weights, indices, indptr, degrees = graph
    n = len(labels)
    links, volumes, part_volumes = np.zeros(n), np.zeros(n), np.zeros(n)
    to_rest = np.zeros(n)  # from a part to the rest of its community
    met, has_grown = np.zeros(n + 1, np.uint32), np.zeros(n + 1, np.uint32)
    for node in range(n):
        own, within = labels[node], 0.0
        for edge in range(indptr[node], indptr[node + 1]):
            within += weights[edge] * (labels[indices[edge]] == own)
        parts[node], part_volumes[node], to_rest[node] = node, degrees[node], within
        volumes[own] += degrees[node]
    for node in range(n):
        own, cost = labels[node], price * degrees[node]
        if has_grown[node] or to_rest[node] < cost * (volumes[own] - degrees[node]):
            continue
        best, most, best_link = parts[node], 0.0, 0.0
        for position in range(_add_links(graph, node, parts, links, met, 0)):
            part = met[position]  # named after a node in it
            link, volume = links[part], part_volumes[part]
            links[part] = 0
            if (
                link - cost * volume > most
                and labels[part] == own
                and to_rest[part] >= price * volume * (volumes[own] - volume)
            ):
                best, most, best_link = part, link - cost * volume, link
        if best != node:
            parts[node], has_grown[best] = best, 1
            part_volumes[best] += degrees[node]
            to_rest[best] += to_rest[node] - 2 * best_link


@kernel
def aggregate(graph: tuple, parts: Array, merged: tuple) -> None:
    """Fill `merged` with the graph that has a node for each part."""
    weights, indices, indptr, degrees = merged
    n, n_parts = len(parts), len(degrees)
    links, met = np.zeros(n_parts), np.zeros(n_parts + 1, np.uint32)
    # The nodes of each part as a linked list. They count from 1, as 0 ends it.
    first, following = np.zeros(n_parts, np.uint32), np.zeros(n, np.uint32)
    for node in range(n):
        following[node], first[parts[node]] = first[parts[node]], node + 1
    indptr[0] = n_edges = 0
    for part in range(n_parts):
        member, n_met, degrees[part] = first[part], 0, 0.0
        while member:
            node = member - 1
            n_met = _add_links(graph, node, parts, links, met, n_met)
            degrees[part] += graph[3][node]
            member = following[node]
        for position in range(n_met):
            other = met[position]
            if other != part:
                indices[n_edges], weights[n_edges] = other, links[other]
                n_edges += 1
            links[other] = 0
        indptr[part + 1] = n_edges


@kernel
def split_components(graph: tuple, labels: Array, components: Array) -> None:
    """Label the connected pieces of the communities."""
    _, indices, indptr, _ = graph
    n, count = len(labels), 0
    stack, unseen = np.zeros(n + 1, np.uint32), np.zeros(n, np.uint32)
    for node in range(n):
        unseen[node] = labels[node] + 1
    for start in range(n):
        wanted = unseen[start]
        if not wanted:
            continue
        stack[0], height, unseen[start] = start, 1, 0
        while height > 0:
            height -= 1
            top = stack[height]
            components[top] = count
            for edge in range(indptr[top], indptr[top + 1]):
                if unseen[indices[edge]] == wanted:
                    stack[height], unseen[indices[edge]] = indices[edge], 0
                    height += 1
        count += 1
