"""Combine the picks of several indices."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import rankdata

from skclustval._typing import Array
from skclustval.metrics import Index, RowLimit, get_indices
from skclustval.model_selection.search._scoring import Scored, order_by_merit

VOTE_LIMIT = RowLimit(
    20_000, "its time is quadratic in them. List it in `index` to poll it anyway."
)


@dataclass
class Tally:
    """The outcome of a vote. One index is a vote with one voter."""

    #: The candidate that each index picks, by the index's label.
    picks: dict[str, int]
    #: Why each of the other indices picks none.
    abstained: dict[str, str]
    #: Each candidate's share of the votes.
    shares: Array
    #: The positions of the candidates that can be chosen, best first.
    order: Array


def get_voters(index: Any, registry: Mapping[str, Index]) -> list[Index]:
    """Give the entries for the `index` parameter of a search."""
    if not (isinstance(index, str) and index in ("auto", "vote")):
        return get_indices(index, registry)
    if index == "auto":
        return get_indices("silhouette")
    voters = [
        entry if entry.row_terms else entry.up_to(VOTE_LIMIT)
        for _, entry in sorted(registry.items())
        if entry.is_polled
    ]
    # The first voter also scores new data. One that can be sampled does so at any size.
    return sorted(voters, key=lambda entry: entry.row_terms is None)


def count_votes(scored: Sequence[Scored], k: Array) -> Tally:
    """Rank by votes, then by the mean rank that the indices give, then by less k.

    The indices of a family that pick a candidate share one vote.
    """
    picks, abstained, voters = {}, {}, []
    for one in scored:
        order = order_by_merit(one.merits, k)
        if len(order) and not (len(scored) > 1 and one.never_stops):
            picks[one.index.label] = int(order[0])
            voters.append(one)
        else:
            abstained[one.index.label] = _excuse(one)
    members = Counter(map(_family, voters))
    votes, ranks = np.zeros((2, len(k)))
    for one in voters:
        weight = 1 / members[_family(one)] / len(members)
        votes[picks[one.index.label]] += weight
        ranks += weight * rankdata(
            -np.nan_to_num(one.merits, nan=-np.inf, posinf=np.inf)
        )
    has_merit = ~np.isnan(np.fmax.reduce([one.merits for one in scored]))
    # Rounding keeps the order of addition from deciding a tie.
    order = np.lexsort((k, ranks.round(9), -votes.round(9)))
    return Tally(picks, abstained, votes, order[has_merit[order]])


def _family(one: Scored) -> str:
    return one.index.family or one.index.label


def _excuse(one: Scored) -> str:
    if np.isnan(one.values).all():
        return next(filter(None, one.reasons), "it has no value")
    return "its rule accepts no k in the range"


def group_excuses(abstained: Mapping[str, str]) -> list[str]:
    """Give each reason once, after the indices that have it."""
    names_by_reason: dict[str, list[str]] = {}
    for name, reason in abstained.items():
        names_by_reason.setdefault(reason.removeprefix(f"{name} "), []).append(name)
    return [f"{', '.join(names)}: {why}" for why, names in names_by_reason.items()]
