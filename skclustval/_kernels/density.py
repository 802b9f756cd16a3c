"""Two orders in which to cut a spanning tree."""

import numpy as np

from skclustval._kernels.compile import helper, kernel
from skclustval._kernels.spanning import _root
from skclustval._typing import Array


@helper
def _single_rows(n: int) -> tuple[Array, Array]:
    """Give the parents and the sizes of a forest without edges."""
    parents, sizes = np.empty(n, np.intp), np.empty(n, np.intp)
    for row in range(n):
        parents[row], sizes[row] = row, 1
    return parents, sizes


@kernel
def excess_masses(edges: Array, levels: Array) -> Array:
    """Give the mass of the lesser branch that each edge joins.

    Edges rise in level. A branch's mass sums, over its rows, how far below the edge
    they joined it, so it is great for a branch that is large, or dense, or remote.
    """
    n = len(edges) + 1
    (parents, sizes), joined = _single_rows(n), np.zeros(n)
    masses = np.empty(n - 1)
    for e in range(n - 1):
        a, b = _root(parents, edges[e, 0]), _root(parents, edges[e, 1])
        masses[e] = min(
            (sizes[a] - 1) * levels[e] - joined[a],
            (sizes[b] - 1) * levels[e] - joined[b],
        )
        parents[b] = a
        sizes[a] += sizes[b]
        joined[a] += joined[b] + levels[e]
    return masses


@kernel
def genie_order(edges: Array, percent: int) -> Array:
    """Order rising edges as Genie merges them (Gagolewski et al. 2016).

    While the Gini index of the sizes exceeds `percent`, a smallest cluster merges.
    """
    n = len(edges) + 1
    (parents, sizes), with_size = _single_rows(n), np.zeros(n + 1, np.intp)
    order, is_used = np.empty(n - 1, np.intp), np.zeros(n - 1, np.intp)
    with_size[1], smallest, largest, differences, lowest, resume = n, 1, 1, 0, 0, 0
    for step in range(n - 1):
        while not with_size[smallest]:
            smallest, resume = smallest + 1, 0
        is_forced = 100 * differences > percent * (n - step - 1) * n
        e = resume if is_forced else lowest
        while True:
            a, b = _root(parents, edges[e, 0]), _root(parents, edges[e, 1])
            if not is_used[e] and (
                not is_forced or min(sizes[a], sizes[b]) == smallest
            ):
                break
            e += 1
        resume, lowest = (e, lowest) if is_forced else (resume, e)
        order[step], is_used[e], parents[b] = e, 1, a
        u, v = sizes[a], sizes[b]
        with_size[u] -= 1
        with_size[v] -= 1
        for size in range(smallest, largest + 1):
            change = abs(size - u - v) - abs(size - u) - abs(size - v)
            differences += with_size[size] * change
        differences -= abs(u - v)
        sizes[a], largest = u + v, max(largest, u + v)
        with_size[u + v] += 1
    return order
