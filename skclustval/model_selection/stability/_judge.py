"""Pick the most clusters that are stable."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from skclustval._selection import (
    Account,
    Candidate,
    Doubt,
    Findings,
    Fitted,
    Judge,
    Trace,
    say_tried,
    tabulate_curves,
)
from skclustval._selection.text import clusters, listed, table
from skclustval._statistics import lazy
from skclustval._typing import Array, Estimator, Table
from skclustval.model_selection.stability._halves import Halves, Resampled

#: The usual level of each criterion for a stable clustering.
THRESHOLDS = {"prediction_strength": 0.8, "weakest_jaccard": 0.75, "pac": 0.1}
#: A cluster with less Jaccard stability is not to be trusted (Hennig 2008).
DISSOLVES = 0.6
#: Within this many standard errors of the threshold, the seed decides.
UNSURE = 3


class StabilityJudge(Judge):
    """Measures each candidate against the same halves."""

    @lazy
    def halves(self) -> Halves:
        chooser, path = self.chooser, self.pool.plan.settings[0].path
        return Halves(
            path, chooser.n_resamples, self.seed, chooser.n_jobs, chooser.verbose
        )

    @lazy
    def measured(self) -> dict[Candidate, Resampled]:
        return {}

    def rank(self) -> list[Candidate]:
        valid, space = self.pool.valid, self.pool.valid[0].space
        new = [one for one in valid if one not in self.measured]
        labels_by_k = {one.value: one.fit.labels for one in new}
        found = self.halves.resample(space.Z, space.data, space.groups, labels_by_k)
        self.measured.update(zip(new, found, strict=True))
        stable = [one for one in valid[::-1] if self._is_stable(one)]
        return stable or [max(valid, key=self._margin)]

    def _level(self, one: Candidate) -> float:
        criterion, level = self.chooser.criterion, self.chooser.threshold
        level = THRESHOLDS[criterion] if level is None else level
        # Of k equal clusters, only one pair of rows in k is together at all.
        return level * min(2 / one.n_clusters, 1) if criterion == "pac" else level

    def _margin(self, one: Candidate) -> float:
        """Give how far the criterion is on the good side of its threshold."""
        criterion = self.chooser.criterion
        excess = _read(self.measured[one])[criterion] - self._level(one)
        return -excess if criterion == "pac" else excess

    def _is_stable(self, one: Candidate) -> bool:
        is_whole = self.measured[one].jaccard.min() >= DISSOLVES
        is_own_level = self.chooser.criterion == "weakest_jaccard"
        return self._margin(one) >= 0 and (is_whole or is_own_level)

    def explain(self, winner: Candidate) -> Findings:
        candidates, best = self.pool.candidates, self.measured[winner]
        rows = [_read(self.measured[one]) for one in self.pool.valid]
        results = tabulate_curves(
            candidates, {n: [r[n] for r in rows] for n in rows[0]}
        )
        if (sources := winner.space.sources) is not None:
            # A stray follows its nearest row, but was never resampled itself.
            best = replace(
                best, found=best.found[sources], codes=best.codes[:, sources]
            )
            best.confidence[winner.space.other_rows] = 0
        return Findings(
            candidates,
            results,
            StabilityScorer(replace(self.halves, verbose=0), winner.value),
            best.prediction_strength,
            self._account(results, candidates.index(winner), best),
            list(self._doubts(winner)),
            {
                "jaccard_": best.jaccard,
                "pac_": best.pac,
                "prediction_strength_": best.prediction_strength,
                "confidence_": best.confidence,
            },
        )

    def _account(self, results: dict[str, Array], at: int, best: Resampled) -> Account:
        candidates, name = self.pool.candidates, self.chooser.criterion
        winner, values = candidates[at], results[name]
        heading = (
            f"{'Chose' if len(candidates) > 1 else 'Assessed'} "
            f"{clusters(winner.n_clusters)} on {len(best.codes)} random halves: "
            f"prediction strength {best.prediction_strength:.3f}."
        )
        varied = [name for name in results if name.startswith("param_")]
        curve = {n.split("_")[-1]: results[n] for n in varied}
        curve |= {column: results[column] for column in ("k", *_read(best))}
        curve[""] = np.where(
            np.arange(len(values)) == at, "<- chosen", results["reason"]
        )
        sizes = np.bincount(best.found)[1:]
        by_cluster = {
            "cluster": winner.partition.names,
            "rows": sizes,
            "jaccard": best.jaccard,
            "mean confidence": np.bincount(best.found, best.confidence)[1:] / sizes,
        }
        # One cluster is always stable, so it is a rival only if there is no other.
        rivals = [one for one in self.pool.valid if one is not winner]
        rival = max(
            rivals, key=lambda c: (c.n_clusters > 1, self._margin(c)), default=None
        )
        second = None if rival is None else candidates.index(rival)
        sign = -1 if name == "pac" else 1
        evidence = (
            f"The prediction strength is {best.prediction_strength:.2f} (0.8 counts as "
            "stable), and the least stable cluster has a Jaccard similarity of "
            f"{best.jaccard.min():.2f} (0.75 counts as stable)."
        )
        return Account(
            [heading, table(curve), table(by_cluster)],
            f"Stability under resampling chose {say_tried(candidates)}.",
            evidence if winner.n_clusters > 1 else "",
            second,
            f"{name} {values[second or 0]:.2f} against {values[at]:.2f}"
            + ", where lower is better" * (name == "pac"),
            {
                n: Trace(
                    results[n], at, f"{'lower' if n == 'pac' else 'higher'} is better"
                )
                for n in THRESHOLDS
            },
            resamples=best,
            is_outscored=(values[second or 0] - values[at]) * sign > 0,
        )

    def _doubts(self, winner: Candidate) -> Iterator[Doubt]:
        best, splits = self.measured[winner], self.pool.valid[::-1]
        weak = winner.partition.names[best.jaccard < THRESHOLDS["weakest_jaccard"]]
        if len(weak) or not self._is_stable(winner):
            which = f"cluster {listed(weak)}" if len(weak) else "this clustering"
            yield Doubt(
                "unstable",
                f"Halves of the rows often fail to find {which} again, so it is not "
                "stable. Try fewer clusters, or collect more rows.",
            )
        elif winner.n_clusters == 1 and (split := self.evidence.first_passing(splits)):
            yield Doubt(
                "unstable_structure",
                f"The rows are more than one cloud, as {split.name} pass the test for "
                "structure, but no number of clusters is stable. There may be too "
                "few rows to halve, or the groups overlap. Try AutoCluster or "
                "GapStatistic.",
            )
        elif rival := self._left_to_chance(winner, splits):
            yield Doubt(
                "close_second",
                f"Another seed might choose {rival.name}, as a prediction strength is "
                "close to its threshold. Look at both, or raise n_resamples.",
            )

    def _left_to_chance(
        self, winner: Candidate, from_most: Sequence[Candidate]
    ) -> Candidate | None:
        """Give the other choice that the luck of the halves allows."""
        if self.chooser.criterion != "prediction_strength" or winner.n_clusters == 1:
            return None

        def luck(one: Candidate) -> float:
            pairs = self.measured[one].strengths.reshape(-1, 2).mean(axis=1)
            return UNSURE * pairs.std() / np.sqrt(len(pairs))

        is_safe = self._margin(winner) >= luck(winner)
        for one in from_most:
            if one is winner and is_safe:
                break
            may_win = one is not winner and self._margin(one) + luck(one) >= 0
            if may_win and (one.n_clusters == 1 or self.evidence.passes([one])[0]):
                return one
        return None


def _read(measured: Resampled) -> dict[str, float]:
    return {
        "prediction_strength": measured.prediction_strength,
        "jaccard": measured.jaccard.mean(),
        "weakest_jaccard": measured.jaccard.min(),
        "pac": measured.pac,
    }


@dataclass(frozen=True)
class StabilityScorer:
    """Gives the prediction strength of the chosen k on other rows."""

    halves: Halves
    k: float | None

    def __call__(self, chooser: Estimator, X: Table, sample_weight: Table) -> float:
        if sample_weight is not None:
            raise ValueError("Stability takes no sample_weight. Leave it out.")
        fitted = Fitted.of(chooser)
        Z, data = fitted.read(X)
        (measured,) = self.halves.resample(Z, data, None, {self.k: fitted.label(Z)})
        return measured.prediction_strength
