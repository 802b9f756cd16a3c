"""The verdict in plain words: how many clusters, how sure, and what came second."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from skclustval._selection import Fitted, Selection, text
from skclustval._typing import Estimator

#: Kaufman and Rousseeuw's reading of the mean silhouette.
SEPARATIONS = (
    (0.7, "are well separated"),
    (0.5, "are reasonably separated"),
    (0.25, "are weakly separated, or not round"),
    (-np.inf, "overlap, or are not round"),
)


class Choice(NamedTuple):
    """How a clustering was chosen, and what came second."""

    method: str
    evidence: str = ""
    second: str = "No other candidate is on record."
    runner_up: dict[str, Any] | None = None
    #: Whether it was tested against data without clusters.
    is_tested: bool = False


def give_verdict(
    estimator: Estimator, fitted: Fitted | None, facts: dict[str, Any]
) -> dict[str, Any]:
    """Put the choice and the separation of the clusters into words."""
    choice, k = _explain(estimator, fitted), facts["n_clusters"]
    doubts = list(_doubts(fitted.selection, k) if fitted and fitted.selection else ())
    headline = f"{text.clusters(k)} in {facts['n_samples']:,} rows"
    if n_noise := facts["n_noise"]:
        headline += f", of which {n_noise:,} {'is' if n_noise == 1 else 'are'} noise"
    certainty = [choice.evidence, _separation(k, facts["silhouette"], n_noise)]
    if k > 1 and not choice.is_tested:
        certainty.append("Whether there are clusters at all was not tested.")
    return {
        "headline": headline,
        "method": choice.method,
        "certainty": " ".join(certainty).strip(),
        "second": choice.second,
        "runner_up": choice.runner_up,
        "doubts": doubts,
    }


def _doubts(selection: Selection, k: int) -> Iterator[str]:
    if k < (chosen := selection.counts[selection.winner]):
        yield (
            f"These rows fall into only {k} of the {chosen} clusters that were chosen. "
            "Check that they are prepared as the fitted rows were: if the estimator is "
            "the last step of a Pipeline, pass the whole Pipeline."
        )
    yield from map(str, selection.doubts)


def _separation(k: int, silhouette: float | None, n_noise: int) -> str:
    if silhouette is None:
        reasons = {0: "No row is in a cluster", 1: "There is only one cluster"}
        return f"{reasons.get(k, 'Each row is alone')}, so there is no silhouette."
    reading = next(words for least, words in SEPARATIONS if silhouette > least)
    return (
        f"The clusters {reading}: the mean silhouette{' without noise' * bool(n_noise)}"
        f" is {silhouette:.2f}, where 1 is best and 0 is a row on a border."
    )


def _explain(estimator: Estimator, fitted: Fitted | None) -> Choice:
    if fitted is None:
        return Choice("The labels were given. GapStatistic can check their number.")
    if fitted.selection is not None:
        return _explain_selection(fitted.selection)
    if "rank_test_score" in getattr(estimator, "cv_results_", ()):
        return _explain_grid(estimator)
    return Choice(
        f"{type(fitted.clusterer).__name__} gave these clusters. GapStatistic or "
        "ClusterIndexSearch can compare other numbers."
    )


def _explain_selection(selection: Selection) -> Choice:
    account = selection.account
    evidence = f"{account.evidence} {selection.significance}".strip()
    # A chooser without a p-value still looks for structure, and doubts if need be.
    choice = Choice(account.method, evidence, is_tested=True)
    if (row := account.runner_up) is None:
        return choice
    count, setting = int(selection.counts[row]), selection.settings[row]
    name = text.clusters(count) + (f" ({setting})" if setting else "")
    return choice._replace(
        second=f"{name}: {account.margin}.",
        runner_up={"n_clusters": count, "setting": setting},
    )


def _explain_grid(search: Estimator) -> Choice:
    results, best = search.cv_results_, search.best_index_
    scores, settings = results["mean_test_score"], results["params"]
    method = (
        f"{type(search).__name__} chose among {len(scores)} setting(s): "
        f"{text.name_setting(settings[best])}."
    )
    for row in np.argsort(results["rank_test_score"], kind="stable"):
        if row != best and not np.isnan(scores[row]):
            margin = f"a score of {scores[row]:.3g} against {scores[best]:.3g}"
            rival = text.name_setting(settings[row])
            runner_up = {"n_clusters": None, "setting": rival}
            return Choice(method, second=f"{rival}: {margin}.", runner_up=runner_up)
    return Choice(method)
