"""Score a search's candidates by each index, under its own selection rule."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from skclustval._selection import Candidate, Pool
from skclustval._statistics import Partition
from skclustval._typing import Array
from skclustval.exceptions import UndefinedIndexError
from skclustval.metrics import (
    FirstAccepted,
    Index,
    RowSample,
    charge_for_noise,
    compute_shared,
)

#: Above this many rows, an index that is a sum over the rows is estimated.
MAX_EXACT_ROWS = 50_000
FIRST_SAMPLE = 2000
#: A lead is clear at this many standard errors. It is high as we look several times.
CLEAR_LEAD = 3.0
#: Leaders tie once their difference is known to within this much of the index.
TIE_WIDTH = 0.001


@dataclass
class Scored:
    """One index over the candidates. The greatest merit wins, and NaN cannot."""

    index: Index
    values: Array
    merits: Array
    #: Why a value is NaN.
    reasons: list[str]
    #: Set if the values are estimates.
    standard_errors: Array | None = None
    n_sampled: int = 0
    leaders_tie: bool = False
    #: Its rule is a test that no k in the range passes.
    never_stops: bool = False


def order_by_merit(merits: Array, k: Array) -> Array:
    """List the candidates that have a merit, best first. Ties go to less k."""
    order = np.lexsort((k, -merits))
    return order[~np.isnan(merits[order])]


def score_candidates(
    indices: Sequence[Index], pool: Pool, most_exact_rows: int | None = None
) -> list[Scored]:
    """Score by several indices, with one sweep over the distances for all of them."""
    candidates, curves = pool.candidates, [pool.curve(one) for one in pool.spaces]
    eligible = [one.partition for one in pool.valid]
    most = most_exact_rows or MAX_EXACT_ROWS
    sampled = [index for index in indices if _is_sampled(index, eligible, most)]
    exact = [index for index in indices if index not in sampled]
    compute_shared(exact, [partition for curve in curves for partition in curve])
    return [
        _estimate(index, candidates, pool.plan.level.seed, not most_exact_rows)
        if index in sampled
        else _score(index, curves, candidates)
        for index in indices
    ]


def keep_plain_groups(silhouette: Scored, pool: Pool) -> Scored:
    """Put last the candidates that merge groups which are plainly apart."""
    candidates, merits = pool.candidates, silhouette.merits.copy()
    k = np.array([one.n_clusters for one in candidates])
    # In a range that the user gave, the index is obeyed.
    for setting in (one for one in pool.spaces if not pool.plan.given_k(one)):
        is_own = np.array([one.setting is setting for one in candidates])
        for leader in order_by_merit(np.where(is_own, merits, np.nan), k)[:1]:
            if (least := pool.finest_plain(candidates[leader]).n_clusters) > k[leader]:
                merits[is_own & (k < least)] -= np.ptp(silhouette.index.bounds)
    return replace(silhouette, merits=merits)


def _value(index: Index, partition: Partition) -> tuple[float, str]:
    try:
        return index(partition), ""
    except UndefinedIndexError as error:
        return np.nan, str(error)


def _score(
    index: Index, curves: list[list[Partition]], candidates: Sequence[Candidate]
) -> Scored:
    found: dict[Partition | None, tuple[float, float, str]] = {
        None: (np.nan, np.nan, "")
    }
    for curve in filter(None, curves):
        values, reasons = zip(
            *(_value(index, partition) for partition in curve), strict=True
        )
        merits = index.merits(np.array(values), curve)
        for partition, value, merit, reason in zip(
            curve, values, merits, reasons, strict=True
        ):
            found[partition] = (
                value,
                charge_for_noise(merit, partition.coverage),
                reason,
            )
    rows = [found[candidate.partition] for candidate in candidates]
    table = np.array([row[:2] for row in rows])
    table[[bool(candidate.reason) for candidate in candidates], 1] = np.nan
    never_stops = isinstance(index.rule, FirstAccepted) and not (table[:, 1] > 0).any()
    return Scored(
        index,
        table[:, 0],
        table[:, 1],
        [row[2] for row in rows],
        never_stops=never_stops,
    )


def _is_sampled(index: Index, partitions: list[Partition], most: int) -> bool:
    return index.row_terms is not None and any(
        p.k >= index.min_clusters
        and p.data.n_rows > most
        and not p.data.metric.is_squared_euclidean
        for p in partitions
    )


def _estimate(
    index: Index, candidates: Sequence[Candidate], seed: int, must_decide: bool
) -> Scored:
    """Add rows until the leader is clearly ahead of each rival, or ties with it."""
    usable = {
        position: one.partition
        for position, one in enumerate(candidates)
        if one.partition and not one.reason and one.partition.k >= index.min_clusters
    }
    partitions = list(usable.values())
    sample, n_rows = RowSample(index, partitions, seed), FIRST_SAMPLE
    while True:
        sample.grow(n_rows)
        values, errors = np.array([sample.total(terms) for terms in sample.terms]).T
        merits = np.array(
            [
                charge_for_noise(index.sign * v, p.coverage)
                for v, p in zip(values, partitions, strict=True)
            ]
        )
        leader = merits.argmax()
        # The same rows serve every candidate, so most of the noise cancels in a lead.
        margins = CLEAR_LEAD * np.array(
            [sample.total(sample.terms[leader] - terms)[1] for terms in sample.terms]
        )
        is_close = merits[leader] - merits < margins
        if not must_decide or (margins[is_close] <= TIE_WIDTH).all():
            break
        n_rows *= 2
    table = np.full((3, len(candidates)), np.nan)
    table[:, list(usable)] = values, merits, errors
    reasons = [
        _value(index, one.partition)[1]
        if one.partition and one.partition.k < index.min_clusters
        else ""
        for one in candidates
    ]
    return Scored(
        index, table[0], table[1], reasons, table[2], len(sample.rows), is_close.any()
    )
