"""What a comparison says about its ranking."""

from typing import Any

import numpy as np
from sklearn.utils import Bunch

from skclustval._selection import Account
from skclustval._selection.text import MAX_ROWS, bullets, clusters, paragraph, table

SHORT_NAMES = {
    "k_silhouette": "S",
    "k_calinski_harabasz": "CH",
    "k_davies_bouldin": "DB",
    "k_gap": "gap",
}
LEGEND = (
    "S, CH, DB, gap: the k that the raw silhouette, Calinski-Harabasz, Davies-Bouldin "
    "and the gap statistic pick."
)


#: The optional columns of the summary: each one's title, and what it means.
EXTRAS = {
    "adjusted_rand": ("ARI", "the adjusted Rand index with the known groups"),
    "batch": ("batch", "how far the clusters follow the batch, from 0 to 1"),
    "repeats_together": ("repeats", "how often repeat scans share a cluster"),
}
PICKS = (
    "The ARI with the known groups at the true k, and at the k that each index picks. "
    "These are the clusterings of curves_: k-means, unless you gave clusterers."
)
BY_KNOWN = (
    "The variants are ranked by their agreement with the known groups, so the first "
    "one's agreement is flattering. Confirm it on new samples."
)


def give_account(
    results: dict[str, Any], known: Bunch | None, rank_by: str, place: int, total: int
) -> Account:
    """Put a ranking into words. Its first row has this `place` among all variants."""
    names, valid, k = results["variant"], results["valid"], results["k"][0]
    by_known = BY_KNOWN * (rank_by == "known")
    scores = results["adjusted_rand" if by_known else "score"]
    best = "Best: " * (len(names) > 1)
    heading = f"{best}{names[0]}, with {clusters(k)} by {results['clusterer'][0]}."
    if all("not significant" in doubts for doubts in results["doubts"][valid]):
        heading = "No variant shows structure."
        heading = heading if len(names) == total else f"{names[0]} shows no structure."
    failures = zip(names[~valid], results["doubts"][~valid], strict=True)
    has_second, stability = k > 1 and valid[1:2].any(), results["stability"][0]
    evidence = (
        f"Under resampling, the clusters have a mean Jaccard similarity of "
        f"{stability:.2f} (0.75 counts as stable)."
    )
    rank = "first" if place == 1 else f"number {place}"
    standing = f"ranks {rank} of {total} variants"
    standing = standing if total > 1 else "is the only variant"
    if len(names) < total:
        heading += f" It {standing}."
    return Account(
        [
            f"{heading}\n{paragraph(by_known)}".strip(),
            _ranking_table(results),
            bullets("Invalid:", (f"{name}: {reason}" for name, reason in failures)),
            _picks_table(results) if known else "",
            _known_table(known) if known else "",
        ],
        f"{names[0]} {standing}. {by_known}".strip(),
        evidence if k > 1 and not np.isnan(stability) else "",
        1 if has_second else None,
        f"{'an ARI' if by_known else 'a score'} of "
        f"{scores[int(has_second)]:.3g} against {scores[0]:.3g}",
        is_outscored=scores[int(has_second)] > scores[0],
    )


def _ranking_table(results: dict[str, Any]) -> str:
    extras = {name: extra for name, extra in EXTRAS.items() if name in results}
    titles = {name: name for name in ("variant", "clusterer", "k", "score")}
    titles |= {"p_value": "p", "stability": "stability", **SHORT_NAMES}
    titles |= {name: title for name, (title, _) in extras.items()}
    columns = _shown(results, titles | {"doubts": "doubts"})
    for title in SHORT_NAMES.values():
        columns[title] = [k or np.nan for k in columns[title]]
    columns["p"] = [p or "<0.001" for p in columns["p"]]
    hidden = len(results["k"]) - len(columns["k"])
    more = f"\n({hidden} more in results_)" if hidden else ""
    legend = paragraph(LEGEND, *(f"{a}: {b}." for a, b in extras.values()))
    return f"{table(columns)}{more}\n{legend}"


def _picks_table(results: dict[str, Any]) -> str:
    titles = {"variant": "variant", "adjusted_rand_true_k": "true k"}
    titles |= {f"adjusted_rand{name[1:]}": one for name, one in SHORT_NAMES.items()}
    columns = _shown(results, titles | {"found_true_k": "found the true k"})
    return f"{paragraph(PICKS)}\n{table(columns)}"


def _shown(results: dict[str, Any], titles: dict[str, str]) -> dict[str, Any]:
    """Give some columns of the first valid rows, by their titles."""
    rows = np.flatnonzero(results["valid"])[:MAX_ROWS]
    columns = {title: results[name][rows] for name, title in titles.items()}
    return {
        title: one.round(3) if one.dtype == float else one
        for title, one in columns.items()
    }


def _known_table(known: Bunch) -> str:
    heading = (
        "The first variant against the known groups of "
        f"{known.confusion_matrix.sum():,} compared samples: accuracy "
        f"{known.accuracy:.3f}, adjusted mutual information "
        f"{known.adjusted_mutual_info:.3f}."
    )
    if not np.isnan(own := known.known_silhouette):
        heading += f" The known groups' own silhouette is {own:.3f}."
    columns = {"group \\ cluster": [str(name) for name in known.groups[:MAX_ROWS]]}
    for label, counts in zip(known.clusters, known.confusion_matrix.T, strict=True):
        if label is not None:
            columns[str(label)] = counts[:MAX_ROWS]
    for name in ("sensitivity", "specificity", "precision", "f1"):
        columns[name] = known[name][:MAX_ROWS]
    return f"{paragraph(heading)}\n{table(columns)}"
