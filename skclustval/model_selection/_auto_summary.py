"""What AutoCluster says about its choice."""

import textwrap

import numpy as np

from skclustval._input import NOISE
from skclustval._statistics.landscape import MAX_ROWS
from skclustval._statistics.valleys import ONE_CLUSTER
from skclustval._typing import Array, Estimator
from skclustval.model_selection._auto_choice import Reason
from skclustval.model_selection._families import Candidate
from skclustval.model_selection._summary import (
    WIDTH,
    Summary,
    clusters,
    summarise,
    table,
)

#: Below this evidence, another sample of the same population may not show the valley.
CLEAR = 1.0
WITHOUT_VALLEYS = {
    Reason.JUNCTION: "they form arms that meet, and this mixture fits them best",
    Reason.SPHERES: "equal round clusters that overlap fit them better than one cloud",
}


def find_doubts(winner: Candidate, reason: Reason, is_at_edge: bool) -> list[str]:
    """List the reasons not to trust the winner."""
    doubts = []
    if is_at_edge:
        doubts.append(
            f"The choice of {clusters(winner.k)} is the most that were tried, so the "
            "range may be too short. Extend k_values."
        )
    if reason in WITHOUT_VALLEYS:
        doubts.append(
            "No clear valley marks where one cluster ends and another begins."
        )
    elif n_weak := sum(boundary.evidence < CLEAR for boundary in winner.boundaries):
        doubts.append(
            f"At {n_weak} of the {len(winner.boundaries)} boundaries the valley is "
            "faint or absent, so there may be fewer clusters."
        )
    return doubts


def describe(auto: Estimator, reason: Reason) -> Summary:
    """Say what won and why, how each family did, and what else is plausible."""
    results, n_rows = auto.results_, len(auto.labels_)
    sentences = [_verdict(auto, reason)]
    if n_rows > MAX_ROWS:
        sentences.append(
            f"It was chosen on a random sample of {MAX_ROWS:,} of the {n_rows:,} rows, "
            "and every row has the cluster of its nearest sampled row."
        )
    if n_noise := np.count_nonzero(auto.labels_ == NOISE):
        sentences.append(f"Rows labelled -1, as noise: {n_noise:,}.")
    order = np.argsort(results["rank"])
    leaders = order[np.sort(np.unique(results["family"][order], return_index=True)[1])]
    names = ["family", "n_clusters", "score", "agreement"]
    best = {name: results[name][leaders] for name in names}
    others = {
        name: [getattr(one, name) for one in auto.alternatives_] for name in names
    }
    return summarise(
        textwrap.fill(" ".join(sentences), WIDTH),
        f"The best of each family:\n{table(best)}",
        f"Also plausible:\n{table(others)}" if auto.alternatives_ else "",
        doubts=auto.doubts_,
    )


def _verdict(auto: Estimator, reason: Reason) -> str:
    scores, k = auto.results_["score"], auto.n_clusters_
    if len(scores) == 1 == k:
        return "1 cluster: k_values and the number of distinct rows allow no more."
    if k == 1:
        return (
            "1 cluster: no boundary runs through a density valley deeper than chance "
            f"makes in a single cloud. The best split scores {scores[1:].max():.2f}, "
            f"and needs over {ONE_CLUSTER}."
        )
    found = f"{clusters(k)} ({auto.best_family_}), of {_sizes(auto.labels_)} rows."
    if reason in WITHOUT_VALLEYS:
        return (
            f"{found} No density valley parts the rows, but {WITHOUT_VALLEYS[reason]}."
        )
    why = (
        "It fits best of all mixtures, and no split into another number of clusters "
        "scores clearly better."
        if reason is Reason.AGREEMENT
        else f"Its valley index, {auto.best_score_:.2f} of a possible {k - 1}, is the "
        f"best of {len(scores)} candidates."
    )
    weakest = auto.results_["weakest_boundary"][auto.best_index_]
    if not weakest > 0:
        return f"{found} {why}"
    return (
        f"{found} {why} Every boundary runs through a density valley, the weakest "
        f"{weakest:.1f} standard errors deeper than chance makes."
    )


def _sizes(labels: Array) -> str:
    *others, last = (f"{size:,}" for size in np.bincount(labels[labels != NOISE]))
    return f"{', '.join(others)} and {last}"
