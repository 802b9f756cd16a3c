"""Rank the variants, and measure each."""

from collections.abc import Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.utils import Bunch

from skclustval._parallel import progress
from skclustval._selection import Account, Candidate, Doubt, Findings, Judge
from skclustval._statistics import lazy
from skclustval._typing import Array
from skclustval.model_selection.comparison._account import give_account
from skclustval.model_selection.comparison._curves import INDICES, Curves, adjusted_rand
from skclustval.model_selection.comparison._design import (
    FOLLOWS,
    batch_doubts,
    follow_batches,
    repeats_together,
)
from skclustval.model_selection.comparison._families import FamilyClusterer, PointsPath
from skclustval.model_selection.comparison._known_groups import describe_known
from skclustval.model_selection.comparison._ranking import Ranking
from skclustval.model_selection.comparison._samples import Samples
from skclustval.model_selection.stability import (
    THRESHOLDS,
    Halves,
    Resampled,
    most_clusters,
)

#: The columns that ``results_`` always has, with the value for a variant without one.
COLUMNS = {
    **dict.fromkeys(["variant", "sensor", "preparation", "clusterer"]),
    **dict.fromkeys(["k", "n_clusters"], 0),
    **dict.fromkeys(["score", "p_value", "stability", "prediction_strength"], np.nan),
    **{f"k_{name}": 0 for name in INDICES},
    **dict.fromkeys(INDICES, np.nan),
    "valid": False,
    "doubts": None,
}
MATCHED = ("adjusted_rand", "adjusted_mutual_info", "accuracy", "known_silhouette")
KNOWN_COLUMNS = {
    **dict.fromkeys(MATCHED, np.nan),
    **{f"adjusted_rand_{name}": np.nan for name in ("true_k", *INDICES)},
    "found_true_k": "",
}
INSIGNIFICANT, UNSTABLE = "not significant", "an unstable cluster"


class ComparisonJudge(Judge):
    """Tabulates a `Ranking`."""

    def __init__(
        self,
        *args: Any,
        samples: Samples,
        known: tuple[Array, Array] | None,
        batches: Mapping[Any, Array],
    ) -> None:
        super().__init__(*args)
        self.samples, self.known, self.batches = samples, known, batches
        self.settings = list(self.pool.spaces)
        self.ranking = Ranking(
            self.pool, self.evidence, self.chooser.clusterers is None
        )
        self._measured: dict[Candidate, Bunch] = {}

    def narrowed(self, pick: Candidate) -> Self:
        """Give a judge that explains one variant, from what this one has measured."""
        judge = copy(self)
        judge.picks, judge.settings = [pick], [pick.setting]
        return judge

    @lazy
    def curves(self) -> Curves:
        return Curves(self, self.known)

    def rank(self) -> list[Candidate]:
        picks = self.ranking.rank()
        if self.known is not None and self.chooser.rank_by == "known":
            codes = self.known[0]
            picks.sort(key=lambda one: -round(adjusted_rand(codes, one), 9))
        return picks

    def settle(self, ranked: Sequence[Candidate]) -> Candidate:
        """Without structure, each variant is one cluster, in the same order."""
        whole = {one.setting: one for one in self.pool.valid if one.n_clusters == 1}
        if self.evidence.first_passing(ranked):
            split = {one.setting for one in ranked}
            self.picks = [*ranked, *(whole[s] for s in whole if s not in split)]
        else:
            picks = [whole.pop(one.setting, one) for one in ranked]
            self.picks = sorted(
                [*picks, *whole.values()], key=lambda c: c.n_clusters > 1
            )
        self._ranked = self.picks
        return self.picks[0]

    def label(
        self, winner: Candidate, candidates: Sequence[Candidate]
    ) -> tuple[Any, Sequence[Any]]:
        """Give each variant's labels of all rows of its own sensor's table."""
        found = [self._measured.get(one) for one in candidates]
        return self._measured[winner].assignment, [one and one.labels for one in found]

    def explain(self, winner: Candidate) -> Findings:
        if new := [one for one in self.picks if one not in self._measured]:
            verbose = self.chooser.verbose
            with progress(len(new), "Measuring variants", verbose) as advance:
                for one in new:
                    self._measured[one] = self._measure(one)
                    advance()
        last = {one.setting: one for one in self.pool.candidates}
        working = {one.setting for one in self.picks}
        failed = [last[one] for one in self.settings if one not in working]
        candidates, measured = self.picks + failed, self._measured
        rows = [measured[one].row for one in self.picks]
        rows += [_names(one) | {"doubts": one.reason} for one in failed]
        results = self._tabulate(rows)
        attributes: dict[str, Any] = {
            "best_params_": {
                name: rows[0][name] for name in (*winner.setting.params, "k")
            },
            "curves_": self.curves.table([one.setting for one in candidates]),
            "variant_labels_": self.label(winner, candidates)[1],
        }
        if self.known is not None:
            known = [measured[one].known for one in self.picks]
            attributes["known_groups_"] = known + [None] * len(failed)
        return Findings(
            candidates,
            results,
            self.ranking.arena.scale,
            float(results["score"][0]),
            self._account(results, winner),
            list(self._doubts(winner)),
            attributes,
        )

    def _tabulate(self, rows: list[dict[str, Any]]) -> dict[str, Array]:
        columns = COLUMNS | (KNOWN_COLUMNS if self.known is not None else {})
        columns |= {name: np.nan for name in rows[0] if name not in columns}
        results = {"rank": np.arange(1, len(rows) + 1)}
        for name, missing in columns.items():
            cells = [row.get(name, missing) for row in rows]
            is_number = isinstance(missing, int | float)
            results[name] = np.array(cells) if is_number else np.fromiter(cells, object)
        return results

    def _measure(self, pick: Candidate) -> Bunch:
        """Give a valid variant's row, its labels, and its match with known groups."""
        assignment, (labels,) = super().label(pick, [pick])
        labels, k, space = np.asarray(labels), pick.n_clusters, pick.space
        row = _names(pick) | {"valid": True, "k": k, "n_clusters": k}
        row["score"] = self.ranking.arena.scores([pick])[0]
        row["p_value"] = (
            self.evidence.p_value_of(pick)
            if k > 1
            else self.ranking.least_p_value(pick.setting)
        )
        resamples = self._resample(pick)
        stability, doubt = _read_stability(resamples, k)
        row |= stability | self.curves.picks(pick.setting)
        row |= follow_batches(self.batches, labels)
        if self.rows.groups is not None:
            row["repeats_together"] = repeats_together(self.rows.groups, labels)
        if row["p_value"] > self.evidence.level.alpha:
            doubt = INSIGNIFICANT
        follows = "follows the batch" * bool(row.get("batch", 0) > FOLLOWS)
        row["doubts"] = ", ".join(filter(None, [doubt, follows]))
        known = None
        if self.known is not None:
            known = describe_known(*self.known, labels, space.data, space.rows)
            row |= {name: known[name] for name in MATCHED}
        return Bunch(
            row=row,
            known=known,
            resamples=resamples,
            assignment=assignment,
            compared_labels=labels,
            labels=self.samples.label_all(pick.setting.sensor, labels, assignment),
        )

    def _resample(self, pick: Candidate) -> Resampled | None:
        space, chooser, clusterer = pick.space, self.chooser, pick.fit.estimator
        if pick.n_clusters == 1:
            return None
        path, value, labels = pick.setting.path, pick.value, pick.fit.labels
        Z, data, groups, n_specimens = (
            space.Z,
            space.data,
            space.groups,
            space.n_specimens,
        )
        if isinstance(clusterer, FamilyClusterer):
            view = self.ranking.arena.views[space]
            path, value = PointsPath(clusterer, "value"), clusterer.value
            data, groups, labels = view.panel.data, None, labels[view.rows]
            n_specimens = data.n_rows
        if pick.n_clusters > most_clusters(n_specimens):
            return None
        halves = Halves(path, chooser.n_resamples, self.seed, chooser.n_jobs)
        return halves.resample(Z, data, groups, {value: labels})[0]

    def _account(self, results: dict[str, Array], winner: Candidate) -> Account:
        measured, place = self._measured[winner], self._ranked.index(winner) + 1
        account = give_account(
            results, measured.known, self.chooser.rank_by, place, len(self.pool.spaces)
        )
        series = [one for one in self.pool.valid if one.setting is winner.setting]
        levels = {one.n_clusters: one.fit.labels for one in [*series, winner]}
        return replace(account, resamples=measured.resamples, levels=levels)

    def _doubts(self, winner: Candidate) -> Iterator[Doubt]:
        measured = self._measured[winner]
        yield from self.samples.doubts()
        yield from batch_doubts(self.batches, measured.compared_labels)
        if winner.n_clusters == 1:
            return
        if UNSTABLE in measured.row["doubts"]:
            yield Doubt(
                "unstable",
                "Halves of the rows often fail to find one of the winner's clusters "
                "again. Try fewer clusters, or measure more samples.",
            )
        if INSIGNIFICANT in measured.row["doubts"]:
            if self.evidence.shows_structure(winner):  # or all variants are doubted
                yield Doubt(
                    "not_significant",
                    "One cloud of points could split as well as this variant does. "
                    "Another variant shows structure.",
                )
        elif self.chooser.rank_by != "known":
            yield from self.ranking.close_rivals(winner, self.settings)


def _read_stability(found: Resampled | None, k: int) -> tuple[dict[str, float], str]:
    """Give the columns on stability, and any doubt."""
    if k == 1:
        return {"stability": 1.0, "prediction_strength": 1.0}, ""
    if found is None:
        return {}, "too few samples to judge stability"
    is_stable = found.jaccard.min() >= THRESHOLDS["weakest_jaccard"]
    return {
        "stability": found.jaccard.mean(),
        "prediction_strength": found.prediction_strength,
    }, "" if is_stable else UNSTABLE


def _names(candidate: Candidate) -> dict[str, Any]:
    """Name a variant's parts. Among the families, the clusterer is the one that won."""
    names = {"variant": candidate.setting.name, **candidate.setting.params}
    if isinstance(clusterer := candidate.fit.estimator, FamilyClusterer):
        names["clusterer"] = clusterer.family
    return names
