"""The verdict in plain words: how many clusters, how sure, and what came second."""

from typing import Any, NamedTuple

import numpy as np

from skclustval._inspection import NEW, REORDERED, UNKNOWN, Neighborhood
from skclustval._selection import Fitted, Selection, text
from skclustval._typing import Estimator

#: Kaufman and Rousseeuw's reading of the mean silhouette.
SEPARATIONS = (
    (0.7, "are well separated"),
    (0.5, "are reasonably separated"),
    (0.25, "are weakly separated, or not round"),
    (-np.inf, "overlap, or are not round"),
)

#: The reading of the neighbours' kappa, which takes its place in many dimensions.
NEIGHBORHOODS = (
    (0.8, "are distinct"),
    (0.6, "are partly distinct"),
    (-np.inf, "overlap"),
)

SAME_ROWS = (
    "This table has exactly as many rows as the one that was clustered. If it holds "
    "other columns for those same rows, call ClusterReport(model, clustered_table, "
    "describe=this_table)."
)
PREPARED = (
    " Distances are measured on the columns that TablePreparer keeps. To use all "
    'columns, pass metric="gower".'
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
    estimator: Estimator,
    fitted: Fitted | None,
    facts: dict[str, Any],
    neighborhood: Neighborhood | None,
) -> dict[str, Any]:
    """Put the choice and the separation of the clusters into words."""
    choice, selection = _explain(estimator, fitted), fitted and fitted.selection
    # Where a chooser has judged, a second judge could only repeat or contradict it.
    separation = _separation(facts, neighborhood, may_judge=not choice.is_tested)
    certainty = [choice.evidence, separation]
    if facts["rows"] == NEW and choice.evidence:
        certainty = ["In the fit:", choice.evidence, "In the new rows:", separation]
    if facts["n_clusters"] > 1 and not choice.is_tested:
        certainty.append("Whether there are clusters at all was not tested.")
    return {
        "headline": _headline(facts),
        "rows": _say_rows(facts, fitted),
        "drivers": _add_preparation(
            _say_drivers(facts["drivers"]), facts["prepared_by"]
        ),
        "method": choice.method,
        "certainty": " ".join(certainty).strip(),
        "second": choice.second,
        "runner_up": choice.runner_up,
        "doubts": list(map(str, selection.doubts)) if selection else [],
    }


def _headline(facts: dict[str, Any]) -> str:
    k, n_rows, n_noise = facts["n_clusters"], facts["n_samples"], facts["n_noise"]
    rows = f"{n_rows:,} {'new ' * (facts['rows'] == NEW)}row{'s' * (n_rows != 1)}"
    headline = f"{text.clusters(k)} in {rows}"
    if facts["new_rows"] and k < (n_fitted := len(facts["new_rows"]["sizes"])):
        headline = f"{rows} in {k} of the {text.clusters(n_fitted)}"
    if n_noise:
        headline += f", of which {n_noise:,} {'is' if n_noise == 1 else 'are'} noise"
    return headline


def _say_rows(facts: dict[str, Any], fitted: Fitted | None) -> str | None:
    """Say that rows were labelled by ``predict``, and how well they fit."""
    if fitted is None or (new := facts["new_rows"]) is None:
        return None
    if facts["rows"] == REORDERED:
        return "These are the fitted rows in another order, labelled by predict."
    if facts["rows"] == UNKNOWN and fitted.labels is not None:
        return (
            "These rows get the labels of the fit, but lie at other distances from the "
            "centres. They are new rows in the same order, or the fit had weights. "
            f"{SAME_ROWS}"
        )
    sentences = [
        "These are new rows, not those of the fit. Each was put in a fitted cluster by "
        "predict."
        if facts["rows"] == NEW
        else f"{type(fitted.clusterer).__name__} keeps no labels, so these rows may be "
        "new or fitted ones. They were labelled by predict."
    ]
    if (share := new["outside_share"]) is not None:
        sentences.append(
            f"{share:.1%} of them fit no cluster, where a few percent at most is usual."
        )
    if len(new["sizes"]) > 1:
        most = max(
            new["sizes"], key=lambda one: abs(one["share"] - one["fitted_share"])
        )
        name = most["name"]
        sentences.append(
            f"The share that has moved most is that of "
            f"{'cluster ' * (name == str(most['label']))}{name}, from "
            f"{most['fitted_share']:.1%} to {most['share']:.1%}."
        )
    if fitted.labels is not None and len(fitted.labels) == facts["n_samples"]:
        sentences.append(SAME_ROWS)
    return " ".join(sentences)


def _say_drivers(drivers: list[dict[str, Any]]) -> str | None:
    if not drivers:
        return None
    if len(drivers) == 1:
        return f"The clusters differ clearly in only one column: {drivers[0]['name']}."
    names = [driver["name"] for driver in drivers[:3]]
    return f"The clusters differ most in {text.listed(names)}."


def _add_preparation(drivers: str | None, steps: list[str]) -> str | None:
    if not steps:
        return drivers
    return (
        f"{drivers or ''} Bands, rules and profiles are those of the signals after "
        f"{text.listed(steps)}. For the raw ones, pass their table as describe=."
    ).lstrip()


def _separation(
    facts: dict[str, Any], neighborhood: Neighborhood | None, may_judge: bool
) -> str:
    silhouette = facts["silhouette"]
    if neighborhood is None:
        reasons = {0: "No row is in a cluster", 1: "The rows are all in one cluster"}
        reason = reasons.get(facts["n_clusters"], "Each row is alone")
        return f"{reason}, so there is no silhouette."
    mean = f"mean silhouette{' without noise' * bool(facts['n_noise'])}"
    if neighborhood.has_many_dimensions and silhouette <= SEPARATIONS[1][0]:
        reading = next(w for least, w in NEIGHBORHOODS if neighborhood.kappa > least)
        measure = (
            f"on average, {neighborhood.purity:.0%} of a row's nearest neighbours are "
            f"in its own cluster. The {mean} is {silhouette:.2f}, but silhouettes "
            "shrink when rows vary in many dimensions, as these do."
        )
    else:
        reading = next(words for least, words in SEPARATIONS if silhouette > least)
        measure = (
            f"the {mean} is {silhouette:.2f}, where 1 is best and 0 is a row on a "
            "border."
        )
    if may_judge:
        return f"The clusters {reading}: {measure}"
    return measure[0].upper() + measure[1:]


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
    # Even an arbitrary division may be stable, and be found by many methods.
    is_arbitrary = any(doubt.code == "no_structure" for doubt in selection.doubts)
    evidence = (
        f"{account.evidence * (not is_arbitrary)} {selection.significance}".strip()
    )
    # A chooser without a p-value still looks for structure, and doubts if need be.
    choice = Choice(account.method, evidence, is_tested=True)
    if (row := account.runner_up) is None:
        return choice
    count, setting = int(selection.counts[row]), selection.settings[row]
    name = text.clusters(count) + (f" ({setting})" if setting else "")
    return choice._replace(
        second=f"{name}: {_say_margin(selection, row)}.",
        runner_up={"n_clusters": count, "setting": setting},
    )


def _say_margin(selection: Selection, row: int) -> str:
    """Give the runner-up's figures, or why it lost although they are better."""
    account, winner = selection.account, selection.winner
    if selection.counts[winner] == 1 and selection.p_value > selection.alpha:
        return "it does not pass the test for structure"
    if not account.is_outscored:
        return account.margin
    if "p_value" in selection.table and (
        selection.table["p_value"][row] > selection.alpha
    ):
        return "it does not pass the test for structure"
    if selection.counts[row] > selection.counts[winner]:
        return "the further clusters do not add enough for the rule that chose"
    return "it merges groups that the rule that chose keeps apart"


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
