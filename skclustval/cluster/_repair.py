"""Lead k-means out of the poor optima in which Lloyd's iterations rest.

With many clusters, a start nearly always leaves some centre on two groups, and two
centres on one. So the closest clusters are merged and the worst are split, while that
pays. It is tried only if the clusters' sizes and sums of squares promise a gain, which
is known without reading a row.

With many columns and few rows to a cluster, a row also pulls its centre so close that
it never leaves, and a small group can dissolve among the others. So rows are
transferred by what they add to the sum of squares, and the worst rows get centres of
their own, around which such a group gathers again.

``benchmarks/optimum.py`` measures what the constants here gain and cost.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from skclustval import _kernels
from skclustval._parallel import row_chunks, thread_map
from skclustval._typing import Array
from skclustval.cluster._descent import Descent, Solution

#: Up to this k, a repair would cost more than the starts, so it needs a suspect.
FEW_CLUSTERS = 10
#: A row's pull on its centre is worth ``2 * columns / rows of the cluster`` variances.
#: Above the first of these it can trap the row, and above the second hide a group.
TRAPPING_PULL, HIDING_PULL = 2, 6
#: Power iterations that find a cluster's long axis, without and with a trapping pull.
FEW_TURNS, MANY_TURNS = 2, 6
#: Merging two halves again costs what their split gained, but for this share.
ROUNDING = 1e-6


def repair(solution: Solution, descent: Descent) -> Solution:
    """Give a solution with no more inertia, and the same count of iterations."""
    points, k = descent.points, len(solution.centres)
    # A move takes two clusters to merge, and a third to split.
    if k < 3 or not solution.inertia:
        return solution
    may_hide = k > FEW_CLUSTERS and _pull(descent, k) > HIDING_PULL
    if not (may_hide or _suspects(solution)):
        return solution
    if _traps(descent, k):
        best = _settle(solution.centres, descent)
    else:
        points.assign((best := solution).centres, descent.run)
    best = _repeat(_exchange, best, descent, descent.stop.tol / k)
    if may_hide and _beats_noise(best):
        # Regrouping is slow, so it must keep gaining a row's share of the inertia.
        best = _repeat(
            _regroup, best, descent, max(descent.stop.tol, 1 / points.n_rows)
        )
    is_better = best.inertia < solution.inertia
    return best._replace(n_iter=solution.n_iter) if is_better else solution


def _pull(descent: Descent, k: int) -> float:
    return 2 * descent.points.n_features * k / descent.points.n_rows


def _traps(descent: Descent, k: int) -> bool:
    return _pull(descent, k) > TRAPPING_PULL


def _beats_noise(solution: Solution) -> bool:
    """Tell whether the centres spread more than any partition of a round cloud's would.

    For one partition, the sum of squares between clusters is chi-squared, and exceeds
    ``df + 2 * sqrt(df * t) + 2 * t`` variances with a chance below exp(-t). There are
    fewer than k ** n partitions.
    """
    (k, n_features), (masses, counts, _) = solution.centres.shape, solution.tallies.T
    offsets = solution.centres - np.average(solution.centres, 0, masses)
    between, n = (masses * np.square(offsets).sum(axis=1)).sum(), counts.sum()
    df, t = (k - 1) * n_features, n * np.log(k)
    most = df + 2 * np.sqrt(df * t) + 2 * t
    return bool(between * (n - k) * n_features > most * solution.inertia)


def _repeat(step: Callable, best: Solution, descent: Descent, tol: float) -> Solution:
    """Take a step until it lowers the inertia by no more than the share `tol`."""
    for _ in range(descent.stop.max_iter):
        found = step(best, descent)
        if not found.inertia < best.inertia * (1 - tol):
            return found if found.inertia < best.inertia else best
        best = found
    return best


def _suspects(solution: Solution) -> list[int]:
    """List the clusters that are so wide that a split may pay for a merge."""
    (k, n_features), gains = solution.centres.shape, np.empty(len(solution.centres))
    if not (most := _kernels.repair.excesses(solution.tallies, n_features, gains)):
        return []
    cheapest = _price_merges(solution.centres, solution.masses)[0].min()
    # A half of the cluster may merge more cheaply than any whole cluster does.
    least = cheapest / 2 if k > FEW_CLUSTERS else cheapest
    return np.flatnonzero(gains > least).tolist() if most > least else []


def _price_merges(centres: Array, masses: Array) -> tuple[Array, Array]:
    """Give the cost of each cluster's cheapest merge, and its partner in that."""
    k, n_features = centres.shape
    out = np.empty(k), np.empty(k, np.intp)
    price = partial(_kernels.repair.price_merges, centres, masses)
    thread_map(lambda chunk: price(*chunk, *out), row_chunks(k, k * n_features / 4))
    return out


def _merge_down(centres: Array, masses: Array, k: int) -> tuple[Array, float]:
    """Make the cheapest merges until k clusters are left, and give their cost too."""
    total = 0.0
    while surplus := len(centres) - k:
        costs, partners = _price_merges(centres, masses)
        is_free, stays = np.ones((2, len(centres)), bool)
        for a in np.argsort(costs, kind="stable")[:surplus].tolist():
            if is_free[a] and is_free[b := partners[a]]:
                is_free[a] = is_free[b] = stays[b] = False
                masses[a] += masses[b]
                centres[a] += (centres[b] - centres[a]) * (masses[b] / masses[a])
                total += costs[a]
        centres, masses = centres[stays], masses[stays]
    return centres, total


def _exchange(solution: Solution, descent: Descent) -> Solution:
    """Split the suspects and merge as many clusters, if that pays.

    The descent's run must hold the solution's nearest centres.
    """
    k = len(solution.centres)
    # Where rows are trapped, all clusters may be impure, and then none stands out.
    suspects = range(k) if _traps(descent, k) else _suspects(solution)
    work = descent.points.cost * len(suspects) / k
    splits = thread_map(partial(_split, solution, descent), suspects, work)
    whole = (
        np.delete(part, suspects, 0) for part in (solution.centres, solution.masses)
    )
    parts = [(*whole, 0.0), *splits]
    centres, masses, gains = zip(*parts, strict=True)
    merged, cost = _merge_down(np.vstack(centres), np.hstack(masses), k)
    pays = sum(gains) - cost > ROUNDING * sum(gains)
    return _settle(merged, descent) if pays else solution


def _split(solution: Solution, descent: Descent, c: int) -> tuple[Array, Array, float]:
    """Give the centres and masses of a cluster's one or two parts, and the gain."""
    points, run, centre = descent.points, descent.run, solution.centres[c]
    rows = np.flatnonzero(run.nearest[: points.n_rows] == c)
    if len(rows) > 1:
        farthest, halves = (
            rows[run.distances[rows].argmax()],
            np.empty((2, len(centre))),
        )
        n_turns = MANY_TURNS if _traps(descent, len(solution.centres)) else FEW_TURNS
        gain, *masses = _kernels.repair.split(
            points.packed, descent.weights, rows, farthest, n_turns, centre, halves
        )
        if gain:
            return halves, np.array(masses), gain
    return centre, solution.masses[c], 0.0


def _regroup(solution: Solution, descent: Descent) -> Solution:
    """Double the centres, merge the closest until k are left, and exchange again."""
    k = len(solution.centres)
    doubled = Descent(descent.points, descent.weights, descent.stop, 2 * k)
    fine = _settle(extend(solution.centres, 2 * k), doubled)
    if (has_rows := fine.masses > 0).sum() <= k:
        return solution
    centres, _ = _merge_down(fine.centres[has_rows], fine.masses[has_rows], k)
    return _repeat(_exchange, _settle(centres, descent), descent, descent.stop.tol / k)


def extend(centres: Array, k: int) -> Array:
    """Repeat centres up to k. The copies get no rows, and so move to the farthest."""
    return centres[np.arange(k) % len(centres)]


def _settle(centres: Array, descent: Descent) -> Solution:
    if _traps(descent, len(centres)):
        centres = _transfer_rows(centres, descent)
    return descent(centres)


def _transfer_rows(centres: Array, descent: Descent) -> Array:
    """Transfer all rows at once, again and again, and give the best centres met."""
    kmeans, k = _kernels.kmeans, len(centres)
    points, weights, run = descent.points, descent.weights, descent.run
    kmeans.restart(run)
    points.assign(centres, run)
    best, least = centres, np.inf
    for _ in range(descent.stop.max_iter):
        centres = centres.copy()
        if not kmeans.recentre(points.packed, weights, run, centres) and least < np.inf:
            break
        aimed = _kernels.points.aim(points.packed, extend(centres, k + -k % 4))
        points.for_chunks(
            partial(_kernels.repair.transfer, points.packed, weights, aimed, k, run),
            work=points.cost * (k + 4) / 16,
        )
        inertia = kmeans.inertia(run, weights)
        if not inertia < least * (1 - descent.stop.tol / k):
            return centres if inertia < least else best
        best, least = centres, inertia
    return best
