"""Pick each variant's k, rank the variants, and measure them."""

from collections.abc import Iterator, Sequence
from copy import copy
from typing import Any, Self

import numpy as np

from skclustval._parallel import progress
from skclustval._selection import Candidate, Doubt, Findings, Judge, refuse_all
from skclustval._statistics import lazy
from skclustval._typing import Array
from skclustval.metrics import get_indices
from skclustval.model_selection._scorer import ClusterScorer, score_one_cluster
from skclustval.model_selection.comparison._account import give_account
from skclustval.model_selection.comparison._curves import INDICES, Curves
from skclustval.model_selection.comparison._known_groups import describe_known
from skclustval.model_selection.comparison._variants import PARTS
from skclustval.model_selection.search import (
    Margins,
    close_second,
    keep_plain_groups,
    score_candidates,
)
from skclustval.model_selection.stability import THRESHOLDS, Halves, most_clusters

#: The measured columns of ``results_``, with the value for a variant that has none.
COLUMNS = {
    "k": 0,
    "n_clusters": 0,
    **dict.fromkeys(["score", "p_value", "stability", "prediction_strength"], np.nan),
    **{f"k_{name}": 0 for name in INDICES},
    **dict.fromkeys(INDICES, np.nan),
    "valid": False,
}
KNOWN_COLUMNS = (
    "adjusted_rand",
    "adjusted_mutual_info",
    "accuracy",
    "known_silhouette",
)


class ComparisonJudge(Judge):
    """The silhouette within a variant, and its calibrated value between them."""

    def __init__(self, *args: Any, known: tuple[Array, Array] | None) -> None:
        super().__init__(*args)
        self.known, self.settings = known, list(self.pool.spaces)
        self._rows: dict[Candidate, dict[str, Any]] = {}

    def narrowed(self, pick: Candidate) -> Self:
        """Give a judge that explains one variant, from what this one has measured."""
        judge = copy(self)
        judge.picks, judge.settings = [pick], [pick.setting]
        return judge

    @lazy
    def curves(self) -> Curves:
        return Curves(self, self.known)

    @lazy
    def margins(self) -> Margins:
        return Margins(self, get_indices("silhouette"))

    def rank(self) -> list[Candidate]:
        candidates = self.pool.candidates
        self.scored = score_candidates(get_indices("silhouette"), self.pool)
        merits = self.merits = keep_plain_groups(self.scored[0], self.pool).merits
        raw, passes = self.scored[0].merits, self.evidence.passes(candidates)
        scores = raw if self.margins.obstacle else self.margins.measure()[0, 0]
        self.scores = dict(zip(candidates, scores.tolist(), strict=True))
        rows = [r for r in np.lexsort((-merits, ~passes)) if not np.isnan(merits[r])]
        picks = {candidates[row].setting: row for row in rows[::-1]}
        standing = np.nan_to_num(-scores, nan=np.inf)
        rows = sorted(picks.values(), key=lambda r: (not passes[r], standing[r], r))
        self.picks = [candidates[row] for row in rows]
        if not rows and all(one.n_clusters > 1 for one in self.pool.valid):
            reasons = zip(candidates, self.scored[0].reasons, strict=True)
            refuse_all(candidates, [one.reason or reason for one, reason in reasons])
        return self.picks

    def settle(self, ranked: Sequence[Candidate]) -> Candidate:
        """Without structure, each variant is one cluster, in the same order."""
        if super().settle(ranked).n_clusters == 1:
            whole = {c.setting: c for c in self.pool.valid if c.n_clusters == 1}
            self.picks = [whole.pop(one.setting, one) for one in ranked]
            self.picks = sorted(
                [*self.picks, *whole.values()], key=lambda c: c.n_clusters > 1
            )
        return self.picks[0]

    def explain(self, winner: Candidate) -> Findings:
        last = {one.setting: one for one in self.pool.candidates}
        failed = [
            last[s]
            for s in self.settings
            if all(s is not c.setting for c in self.picks)
        ]
        candidates = [*self.picks, *failed]
        if new := [one for one in self.picks if one not in self._rows]:
            verbose = self.chooser.verbose
            with progress(len(new), "Measuring variants", verbose) as advance:
                for one in new:
                    self._rows[one] = self._measure(one)
                    advance()
        rows = [self._rows[one] for one in self.picks]
        reasons = dict(zip(self.pool.candidates, self.scored[0].reasons, strict=True))
        rows += [{"doubts": one.reason or reasons[one]} for one in failed]
        results = {
            "rank": np.arange(1, len(rows) + 1),
            "variant": np.fromiter((one.setting.name for one in candidates), object),
            **{
                part: np.fromiter(
                    (one.setting.params[part] for one in candidates), object
                )
                for part in PARTS
            },
            **{
                name: np.array([row.get(name, missing) for row in rows])
                for name, missing in COLUMNS.items()
            },
            "doubts": np.fromiter((row["doubts"] for row in rows), object),
        }
        labellings: list[Any] = [
            *(self.label(one, [one])[1][0] for one in self.picks),
            *[None] * len(failed),
        ]
        attributes: dict[str, Any] = {
            "best_params_": winner.setting.params | {"k": winner.n_clusters},
            "curves_": self.curves.table([one.setting for one in candidates]),
            "candidate_labels_": labellings,
            "variant_labels_": labellings,
        }
        if self.known is not None:
            known = attributes["known_groups_"] = [
                describe_known(*self.known, labels, one.space.data, one.space.rows)
                for one, labels in zip(self.picks, labellings, strict=False)
            ] + [None] * len(failed)
            for name in KNOWN_COLUMNS:
                results[name] = np.array(
                    [one[name] if one else np.nan for one in known]
                )
        how = None if self.margins.obstacle else self.margins.calibrator
        scorer = ClusterScorer(self.scored[0].index, "auto", how)
        return Findings(
            candidates,
            results,
            scorer if winner.n_clusters > 1 else score_one_cluster,
            float(results["score"][0]),
            give_account(results, attributes.get("known_groups_"), winner, bool(how)),
            list(self._doubts(results)),
            attributes,
        )

    def _measure(self, best: Candidate) -> dict[str, Any]:
        """Give a valid variant's row."""
        candidates = self.pool.candidates
        at = np.flatnonzero([one.setting is best.setting for one in candidates])
        series, k = [candidates[row] for row in at], best.n_clusters
        p_values = self.evidence.p_values([best] if k > 1 else series)
        row: dict[str, Any] = {"valid": True, "k": k, "n_clusters": k}
        row["score"] = self.scores[best] if k > 1 else 0.0
        row["p_value"] = np.fmin.reduce(p_values, initial=1.0)
        row |= self.curves.picks(best.setting)
        stability, doubt = self._stability(best)
        if row["p_value"] > self.evidence.level.alpha:
            doubt = "not significant"
        return row | stability | {"doubts": doubt}

    def _stability(self, best: Candidate) -> tuple[dict[str, Any], str]:
        space, chooser = best.space, self.chooser
        if best.n_clusters == 1:
            return {"stability": 1.0, "prediction_strength": 1.0}, ""
        if best.n_clusters > most_clusters(space.n_specimens):
            return {}, "too few samples to judge stability"
        halves = Halves(
            best.setting.path, chooser.n_resamples, self.seed, chooser.n_jobs
        )
        (found,) = halves.resample(
            space.Z, space.data, space.groups, {best.value: best.fit.labels}
        )
        is_stable = found.jaccard.min() >= THRESHOLDS["weakest_jaccard"]
        return {
            "stability": found.jaccard.mean(),
            "prediction_strength": found.prediction_strength,
        }, "" if is_stable else "an unstable cluster"

    def _doubts(self, results: dict[str, Array]) -> Iterator[Doubt]:
        names, scores, winner = results["variant"], results["score"], self.picks[0]
        if len(self.pool.open_spaces) > 1 and (obstacle := self.margins.obstacle):
            yield obstacle
        if results["doubts"][0] == "an unstable cluster":
            yield Doubt(
                "unstable",
                "Halves of the rows often fail to find one of the winner's clusters "
                "again. Try fewer clusters, or measure more samples.",
            )
        if winner.n_clusters > 1:
            merits = dict(zip(self.pool.candidates, self.merits, strict=True))
            rivals = [
                one
                for one, merit in merits.items()
                if one.setting is winner.setting
                and one is not winner
                and merit <= merits[winner]
            ]
            if rival := max(rivals, key=merits.__getitem__, default=None):
                yield from close_second(rival.name, merits[rival], merits[winner])
            if len(scores) > 1 and scores[1] <= scores[0]:
                yield from close_second(names[1], scores[1], scores[0])
