"""Let the numbers of clusters to try follow the data: probe cheaply, then refine."""

from collections.abc import Collection, Sequence
from math import isqrt

import numpy as np

from skclustval._selection.problem import Plan
from skclustval._selection.spaces import Space

#: Every range has all k up to here.
FIRST_K = 10
#: Up to here a wider range skips no k. Beyond, it grows by this factor a step.
DENSE_K, STEP = 20, 1.3
#: Where the survey sees no clusters, the range grows to the root of the number of rows
#: at most, and no further than this: some indices rise with k on any data.
MAX_BLIND_K = 64


def first_range(usual_k: Sequence[int], space: Space, plan: Plan) -> set[int]:
    """Give the usual k, and those around any larger count that the survey finds."""
    k_values, top = set(usual_k), usual_k[-1]
    for count in space.survey.counts(above=FIRST_K - 1):
        k_values |= {*_ladder(top, count, plan), count - 1, count, count + 1}
        top = max(top, count + 1)
    return k_values


def next_range(k: int, tried: Collection[int], space: Space, plan: Plan) -> set[int]:
    """Close in on a winner at k, and go further if it is near the top of the range."""
    top = max(tried)
    below = max((one for one in tried if one < k), default=k)
    above = min((one for one in tried if one > k), default=k)
    wanted = {
        (below + k + 1) // 2,
        (k + above) // 2,
        max(k - 1, below),
        min(k + 1, above),
    }
    if k >= 0.9 * top and k not in space.survey.counts(above=1):
        goal = min(2 * top, isqrt(space.n_specimens), MAX_BLIND_K)
        wanted |= _ladder(top, goal, plan)
    return wanted - set(tried)


def _ladder(start: int, stop: int, plan: Plan) -> set[int]:
    if stop <= start:
        return set()
    if plan.needs_every_k or stop <= DENSE_K:
        return set(range(start, stop + 1))
    n_steps = int(np.ceil(np.log(stop / start) / np.log(STEP)))
    return set(np.geomspace(start, stop, n_steps + 1).round().astype(int).tolist())
