"""What a comparison says about its ranking."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skclustval._selection import Account, Candidate
from skclustval._selection.text import MAX_ROWS, bullets, clusters, paragraph, table
from skclustval.model_selection.search import say_calibration

SHORT_NAMES = {
    "k_silhouette": "S",
    "k_calinski_harabasz": "CH",
    "k_davies_bouldin": "DB",
    "k_gap": "gap",
}
LEGEND = (
    "S, CH, DB, gap: the k that the raw silhouette, Calinski-Harabasz, Davies-Bouldin\n"
    "and the gap statistic pick."
)


def give_account(
    results: dict[str, Any], known: list | None, winner: Candidate, is_calibrated: bool
) -> Account:
    """Put the ranking into words."""
    names, scores, valid = results["variant"], results["score"], results["valid"]
    heading = f"Best: {names[0]}, with {clusters(winner.n_clusters)}."
    if results["doubts"][0] == "not significant":
        heading = "No variant shows structure."
    if is_calibrated:
        heading += "\n" + paragraph(say_calibration(winner.space.data.n_rows))
    failures = zip(names[~valid], results["doubts"][~valid], strict=True)
    has_second, stability = valid[1:2].any(), results["stability"][0]
    evidence = (
        f"Under resampling, the clusters have a mean Jaccard similarity of "
        f"{stability:.2f} (0.75 counts as stable)."
    )
    return Account(
        [
            heading,
            _ranking_table(results, "calibrated" if is_calibrated else "score"),
            bullets("Invalid:", (f"{name}: {reason}" for name, reason in failures)),
            _known_table(known[0]) if known else "",
        ],
        f"{names[0]} ranks first of {len(scores)} variant(s).",
        evidence if winner.n_clusters > 1 and not np.isnan(stability) else "",
        1 if has_second else None,
        f"a score of {scores[int(has_second)]:.3g} against {scores[0]:.3g}",
    )


def _ranking_table(results: dict[str, Any], score: str) -> str:
    titles = {"variant": "variant", "k": "k", "score": score, "p_value": "p"}
    titles |= {"stability": "stability", **SHORT_NAMES, "adjusted_rand": "ARI"}
    rows = np.flatnonzero(results["valid"])[:MAX_ROWS]
    columns = {
        title: results[name][rows]
        for name, title in (titles | {"doubts": "doubts"}).items()
        if name in results
    }
    for title in {score, "p", "ARI"} & set(columns):
        columns[title] = columns[title].round(3)
    for title in SHORT_NAMES.values():
        columns[title] = [k or np.nan for k in columns[title]]
    hidden = len(results["k"]) - len(rows)
    more = f"\n({hidden} more in results_)" if hidden else ""
    return f"{table(columns)}{more}\n{LEGEND}"


def _known_table(known: Bunch) -> str:
    heading = (
        f"The first variant against the known groups: accuracy {known.accuracy:.3f}, "
        f"adjusted\nmutual information {known.adjusted_mutual_info:.3f}. The known "
        f"groups' own silhouette is {known.known_silhouette:.3f}."
    )
    columns = {"group \\ cluster": [str(name) for name in known.groups[:MAX_ROWS]]}
    for label, counts in zip(known.clusters, known.confusion_matrix.T, strict=True):
        if label is not None:
            columns[str(label)] = counts[:MAX_ROWS]
    for name in ("sensitivity", "specificity", "precision", "f1"):
        columns[name] = known[name][:MAX_ROWS]
    return f"{heading}\n{table(columns)}"
