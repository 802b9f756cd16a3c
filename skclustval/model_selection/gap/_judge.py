"""Trace the gap curve, and read it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np

from skclustval._parallel import progress
from skclustval._selection import (
    Account,
    Candidate,
    Doubt,
    Findings,
    Judge,
    Trace,
    say_tried,
    tabulate_curves,
)
from skclustval._selection.text import clusters, table
from skclustval._statistics import lazy
from skclustval._typing import Array
from skclustval.model_selection._gap_curve import (
    DEFAULT_REFERENCES,
    GapCurve,
    GapSettings,
    References,
    log_dispersions,
)
from skclustval.model_selection._scorer import ClusterScorer
from skclustval.model_selection.gap._rules import PUBLISHED_RULES, auto_order, pick

#: "auto" draws all references up to this many rows. Beyond, log W varies less and less,
#: so it starts with fewer: with as many as keep their rows in all rising slowly.
MAX_ROWS_FOR_ALL_REFERENCES, DECAY = 2000, 0.75
#: It never starts with fewer than this, as it does where the range has grown.
MIN_REFERENCES = 4


class GapTracer:
    """The gap curve of one setting. No reference is clustered twice at one k.

    "auto" starts with `most_at_first` references at most, and doubles them until the
    choice is settled.
    """

    def __init__(
        self,
        judge: Judge,
        first: Candidate,
        settings: GapSettings,
        most_at_first: int = DEFAULT_REFERENCES,
    ) -> None:
        self.judge, self.settings, space = judge, settings, first.space
        most_k = max(one.n_clusters for one in judge.pool.valid or [first])
        self.references = References(
            settings, space.data, first.setting.path, judge.seed, most_k, space.groups
        )
        share = (MAX_ROWS_FOR_ALL_REFERENCES / self.references.n_rows) ** DECAY
        wanted = max(ceil(share * DEFAULT_REFERENCES), MIN_REFERENCES)
        self._n_at_first = min(wanted, most_at_first)
        self._simulated: dict[int, Array] = {}
        self.n_references = 0

    def trace(self, candidates: Sequence[Candidate], rule: str = "auto") -> GapCurve:
        """Give the curve over candidates, listed by increasing k."""
        judge, plan, settings = self.judge, self.judge.pool.plan, self.settings
        k = np.array([one.n_clusters for one in candidates])
        partitions = [one.partition for one in candidates]
        log_w = log_dispersions(partitions, settings.distance_power)
        wanted = most = settings.most_references
        if settings.n_references == "auto":
            is_widened = plan.k_values is None and k[-1] > plan.usual_k[-1]
            wanted = MIN_REFERENCES if is_widened else self._n_at_first
        with progress(most, "Clustering references", judge.chooser.verbose) as advance:
            simulate = partial(
                self.references.log_w, n_jobs=judge.chooser.n_jobs, advance=advance
            )
            while True:
                self._extend(k.tolist(), max(wanted, self.n_references), simulate)
                simulated = np.column_stack([self._simulated[one] for one in k])
                curve = GapCurve(k, log_w, simulated, self.references.row_share)
                if len(simulated) == most or self._is_settled(curve, candidates, rule):
                    return curve
                wanted = min(2 * len(simulated), most)

    def choose(self, curve: GapCurve, candidates: Sequence[Candidate]) -> Candidate:
        """Apply the rule "auto", with its test for structure."""
        ranked = [candidates[at] for at in auto_order(curve)]
        if self.judge.pool.plan.k_values is None:
            ranked[:1] = map(self.judge.pool.finest_plain, ranked[:1])
        has_one = candidates[0].n_clusters == 1
        return self.judge.evidence.first_passing(ranked) or (
            candidates[0] if has_one else ranked[0]
        )

    def _extend(
        self, k_values: list[int], n_references: int, simulate: partial
    ) -> None:
        done, known = self.n_references, self._simulated
        if new := [k for k in k_values if k not in known]:
            earlier = simulate(new, range(done)) if done else np.empty((0, len(new)))
            known |= zip(new, earlier.T, strict=True)
        if n_references > done:
            later = simulate(k_values, range(done, n_references))
            for k, values in zip(k_values, later.T, strict=True):
                known[k] = np.append(known[k], values)
        self.n_references = n_references

    def _is_settled(
        self, curve: GapCurve, candidates: Sequence[Candidate], rule: str
    ) -> bool:
        """Tell whether other references, even much more or less varied, would agree."""
        if rule == "auto" and self.choose(curve, candidates).n_clusters == 1:
            return True  # by the test, which no reference here can change
        simulated, rng = curve.reference_log_w, np.random.default_rng(self.judge.seed)
        n, mean, choice = len(simulated), simulated.mean(axis=0), pick(curve, rule)
        for _ in range(100):
            # Draw the mean and spread from what n references leave uncertain.
            stretched = (simulated - mean) * np.sqrt((n - 1) / rng.chisquare(n - 1))
            moved = mean + rng.standard_normal(n) @ stretched / n
            if pick(replace(curve, reference_log_w=moved + stretched), rule) != choice:
                return False
        return True


class GapJudge(Judge):
    """Picks by the user's rule. The published ones are not put to the test."""

    @lazy
    def tracer(self) -> GapTracer:
        gap = self.chooser
        settings = GapSettings(
            gap.n_references, gap.reference, gap.distance_power, self.seed
        )
        return GapTracer(self, self.pool.valid[0], settings)

    def rank(self) -> list[Candidate]:
        valid = self.pool.valid
        curve = self.curve = self.tracer.trace(valid, self.chooser.rule)
        self.picks = {"auto": self.tracer.choose(curve, valid)}
        self.picks |= {rule: valid[pick(curve, rule)] for rule in PUBLISHED_RULES}
        return [self.picks[self.chooser.rule], valid[pick(curve, "auto")]]

    def settle(self, ranked: Sequence[Candidate]) -> Candidate:
        return ranked[0]

    def explain(self, winner: Candidate) -> Findings:
        candidates, curve = self.pool.candidates, self.curve
        curves = {
            "gap": curve.gap,
            "gap_se": curve.se,
            "log_w": curve.log_w,
            "expected_log_w": curve.reference_log_w.mean(axis=0),
        }
        results, n_references = (
            tabulate_curves(candidates, curves),
            self.tracer.n_references,
        )
        results["n_references"] = np.full(len(candidates), n_references)
        settings = replace(self.tracer.settings, n_auto=n_references)
        at = candidates.index(winner)
        return Findings(
            candidates,
            results,
            ClusterScorer(settings, "auto"),
            float(results["gap"][at]),
            self._account(results, at),
            self._doubts(results, at),
            {f"{name}_": results[name] for name in curves}
            | {
                "k_values_": results["k"],
                "n_references_": n_references,
                "k_by_rule_": {
                    rule: one.n_clusters for rule, one in self.picks.items()
                },
            },
        )

    def _account(self, results: dict[str, Array], at: int) -> Account:
        candidates, rule = self.pool.candidates, self.chooser.rule
        n_references, gap = self.tracer.n_references, results["gap"]
        heading = (
            f"Chose {clusters(results['k'][at])} by the gap statistic "
            f"(rule {rule!r}, {n_references} references)."
        )
        if n_references < self.tracer.settings.most_references:
            heading += (
                "\nIt stopped adding references early, as the choice was settled."
            )
        if (references := self.tracer.references).row_share < 1:
            heading += (
                f"\nEach reference had {references.n_rows:,} rows, and was scaled to "
                "the data's."
            )
        rules = [
            [r for r, pick in self.picks.items() if pick is one] for one in candidates
        ]
        remarks = [
            "<- chosen: " * (row == at) + (one.reason or ", ".join(rules[row]))
            for row, one in enumerate(candidates)
        ]
        shown = {"k": results["k"], "gap": gap, "s.e.": results["gap_se"]}
        order = np.lexsort((-gap, -np.array(list(map(len, rules))))).tolist()
        second = next((r for r in order if r != at and results["valid"][r]), None)
        margin = (
            f"a gap of {gap[second or 0]:.3f} against {gap[at]:.3f}, with a standard "
            f"error of {results['gap_se'][at]:.3f}"
        )
        has_squares = self.tracer.settings.distance_power == 2
        return Account(
            [heading, table(shown | {"picked by": remarks})],
            f"The gap statistic chose {say_tried(candidates)}, comparing each with "
            f"{n_references} references that have no clusters.",
            f"{len(rules[at])} of the {len(self.picks)} rules for reading the gap pick "
            "this number.",
            second,
            margin,
            {"gap": Trace(gap, at, "read by its rule")},
            inertia=np.exp(results["log_w"]) if has_squares else None,
            is_outscored=gap[second or 0] > gap[at],
        )

    def _doubts(self, results: dict[str, Array], at: int) -> list[Doubt]:
        k, gap = results["k"], results["gap"]
        is_higher = (gap > gap[at] + results["gap_se"]) & (k > k[at])
        if k[at] == 1 or not is_higher.any():
            return []
        return [
            Doubt(
                "gap_keeps_rising",
                f"The gap keeps rising after {clusters(k[at])}, up to k = "
                f"{k[np.nanargmax(gap)]}. Either there are more clusters, or they are "
                "not round. Look at the curve, or try AutoCluster.",
            )
        ]
