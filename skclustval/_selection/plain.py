"""Neither merge groups that are plainly apart, nor split them without evidence.

Modularity favours clusters of equal size, so it would cut up a large group beside small
ones, and a small far group hardly moves any signal.
"""

from collections.abc import Sequence

from skclustval._selection.candidates import Candidate, Pool, adds_a_needless_cut
from skclustval._selection.consensus import SAME_GROUPING
from skclustval._selection.evidence import Evidence
from skclustval._selection.survey import NEARLY_ALL
from skclustval._statistics import adjusted_rand_matrix, count_shared
from skclustval._typing import Array


def with_plain_groups(
    ranked: Sequence[Candidate], pool: Pool, evidence: Evidence
) -> Candidate:
    """Give the first of one space's candidates, or the one that mends it."""
    leader, survey = ranked[0], ranked[0].space.survey
    coarser = [
        one
        for one in ranked
        if 1 < one.n_clusters < leader.n_clusters
        and purity(leader.partition.labels, one.partition.labels) > NEARLY_ALL
    ]
    if coarser and survey.is_plain(leader.partition.labels):
        coarser = []
    by_k = {one.n_clusters: one for one in coarser[::-1]}
    for one in (by_k[k] for k in sorted(by_k, reverse=True)):
        if survey.is_plain(one.partition.labels):
            if not evidence.supports_splitting(one, leader):
                leader = one
            break
    peers = [one for one in pool.valid if one.space is leader.space]
    peers = [one for one in peers if one.n_clusters == leader.n_clusters > 1]
    (agreement,) = adjusted_rand_matrix(
        [leader.partition.labels], [one.partition.labels for one in peers]
    )
    finer = [
        pool.finest_plain(one)
        for one, value in zip(peers, agreement, strict=True)
        if value > SAME_GROUPING
    ]
    # A peer's next cut may only mend a fault that the leader does not have.
    finer = [one for one in finer if not adds_a_needless_cut(one, leader)]
    return max([leader, *finer], key=lambda one: one.n_clusters)


def purity(finer: Array, coarser: Array) -> float:
    """Give the share of rows that are in the coarser cluster of most of their own."""
    counts = count_shared(finer, coarser, (finer.max() + 1, coarser.max() + 1))
    return counts.toarray().max(axis=1).sum() / len(finer)
