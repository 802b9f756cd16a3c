"""What AutoCluster says about its choice."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from skclustval._input import NOISE
from skclustval._selection import Account, Candidate, Trace, consensus, panel, say_tried
from skclustval._selection.text import clusters, listed, paragraph, table
from skclustval._typing import Array
from skclustval.model_selection.auto._units import find_preparer, say_prepared

COLUMNS = ("family", "n_clusters", "score", "agreement")
FAMILIES = "The best of each family, and its adjusted Rand index with the winner:"
ONLY_ONE = "1 cluster, as no split could be tried."
OUTSCORED = (
    "The highest score did not win. The winner must also agree with the other good "
    "candidates, pass the test for structure, and keep clearly separate groups apart."
)


def give_account(
    candidates: Sequence[Candidate],
    results: dict[str, Array],
    labels: Array,
    reliability: float,
    alternatives: Sequence[Any],
) -> Account:
    """Say what won, how sure that is, how each family did, and what else there is."""
    order = np.argsort(results["rank"])
    at, winner = order[0], candidates[order[0]]
    firsts = np.unique(results["family"][order], return_index=True)[1]
    best = {name: results[name][order[np.sort(firsts)]] for name in COLUMNS}
    others = {name: [getattr(one, name) for one in alternatives] for name in COLUMNS}
    differs = order[results["agreement"][order] < consensus.SAME_GROUPING]
    second = int(differs[results["score"][differs].argmax()]) if len(differs) else None
    trust, expected = (
        _say_reliability(reliability, winner),
        results["expected_agreement"],
    )
    agreement = results["agreement"][second or 0]
    margin = f"its adjusted Rand index with the winner is {agreement:.2f}"
    is_outscored = best["score"].max() > best["score"][0] + consensus.TEMPERATURE
    found = _say_found(winner, labels) if results["k"].max() > 1 else ONLY_ONE
    return Account(
        [
            paragraph(found, trust, *_notes(winner, labels)),
            f"{FAMILIES}\n{table(best)}" if winner.n_clusters > 1 else "",
            paragraph(OUTSCORED) if winner.n_clusters > 1 and is_outscored else "",
            f"Other levels of grouping:\n{table(others)}" if alternatives else "",
        ],
        f"AutoCluster chose {say_tried(candidates)}, from six families of clustering.",
        trust,
        second,
        margin if winner.n_clusters > 1 else "it does not pass the test for structure",
        {"expected_agreement": Trace(expected, at, "higher is better")},
    )


def _say_found(winner: Candidate, labels: Array) -> str:
    if winner.n_clusters == 1:
        return "1 cluster: no split is better than one cloud of points would give."
    sizes = np.bincount(labels[labels != NOISE])
    span = listed([f"{size:,}" for size in sizes])
    span = span if len(sizes) <= 5 else f"{sizes.min():,} to {sizes.max():,}"
    return f"{clusters(len(sizes))} ({winner.setting.name}), of {span} rows."


def _say_reliability(reliability: float, winner: Candidate) -> str:
    if winner.n_clusters == 1:
        return "Groups that overlap much, or have few rows, may have been missed."
    if reliability >= consensus.HIGH_RELIABILITY:
        reading = "high: clusters like these usually match the true groups closely"
    elif reliability >= consensus.LOW_RELIABILITY:
        reading = "moderate: expect some groups to be merged, split or blurred"
    else:
        reading = "low: clusters like these often differ much from the true groups"
    return f"The reliability of {reliability:.2f} is {reading}."


def _notes(winner: Candidate, labels: Array) -> list[str]:
    notes = []
    if preparer := find_preparer(winner.space.transformers):
        notes.append(say_prepared(preparer))
    if len(labels) > panel.MAX_ROWS:
        notes.append(
            f"It was chosen on a random sample of {panel.MAX_ROWS:,} of the "
            f"{len(labels):,} rows, and each has its nearest sampled row's cluster."
        )
    if n_noise := np.count_nonzero(labels == NOISE):
        notes.append(f"Rows labelled -1, as noise: {n_noise:,}.")
    return notes
