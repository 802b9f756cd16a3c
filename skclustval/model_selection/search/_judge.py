"""Rank the candidates of a search by its indices."""

from collections.abc import Callable
from typing import Any

import numpy as np

from skclustval._null import check_calibrates
from skclustval._selection import (
    Arena,
    Candidate,
    Doubt,
    Findings,
    Judge,
    describe_candidates,
    refuse_all,
)
from skclustval._statistics import lazy
from skclustval._typing import Array
from skclustval.metrics import Index, charge_for_noise, get_index
from skclustval.model_selection._scorer import ClusterScorer, score_one_cluster
from skclustval.model_selection.search._account import Outcome
from skclustval.model_selection.search._margins import (
    Margins,
    rank_in_arena,
    rank_spaces,
    stand_in,
)
from skclustval.model_selection.search._scoring import (
    FIRST_SAMPLE,
    keep_plain_groups,
    score_candidates,
)
from skclustval.model_selection.search._vote import count_votes, get_voters


class SearchJudge(Judge):
    """One index, or the vote of several, calibrated if the spaces differ."""

    @lazy
    def indices(self) -> list[Index]:
        return get_voters(self.chooser.index, self.chooser._registry())

    @lazy
    def margins(self) -> Margins:
        return Margins(self, self.indices)

    @property
    def is_auto(self) -> bool:
        return isinstance(self.chooser.index, str) and self.chooser.index == "auto"

    @lazy
    def arena(self) -> Arena | None:
        """Where the default index ranks spaces or resolutions. Calibrate first."""
        spaces = dict.fromkeys(one.space for one in self.pool.valid)
        if not self.is_auto:
            return None
        if len(spaces) > 1:
            return None if self.calibrated is None else Arena(spaces, self.seed)
        # The silhouette of communities often just rises with their number.
        is_path = all(one.setting.path.parameter for one in self.pool.valid)
        return Arena(spaces, self.seed, is_alone=True) if spaces and is_path else None

    def rank(self) -> list[Candidate]:
        candidates, is_tested = self.pool.candidates, self.pool.plan.is_tested
        self.scored = score_candidates(self.indices, self.pool)
        if self.is_auto:
            self.scored = [keep_plain_groups(self.scored[0], self.pool)]
        ranked = self.scored
        self.calibrated = self._calibrate()
        passes = np.ones(len(candidates), bool)
        passes = self.evidence.passes(candidates) if is_tested else passes
        if self.arena:
            ranked = [rank_in_arena(self.scored[0], self.arena, self, passes)]
        elif self.calibrated is not None:
            ranked = [
                rank_spaces(one, margins, candidates, passes)
                for one, margins in zip(self.scored, self.calibrated[0], strict=True)
            ]
        self.tally = count_votes(ranked, np.array([c.n_clusters for c in candidates]))
        self.order = self.tally.order.tolist()
        if is_tested:  # it is the test that judges one cluster
            self.order += [
                row
                for row, one in enumerate(candidates)
                if one.n_clusters == 1 and not one.reason and row not in self.order
            ]
        if not self.order:
            refuse_all(candidates, self._reasons())
        return [candidates[row] for row in self.order]

    def _calibrate(self) -> Array | None:
        self.doubts: list[Doubt] = []
        spaces = {one.space for one in self.pool.valid}
        if self.pool.plan.is_tested:
            for space in spaces:
                check_calibrates(space.data)
        elif not self.chooser.calibrate or len(spaces) == 1:
            return None
        elif obstacle := self.margins.obstacle:
            self.doubts.append(obstacle)
            return None
        return self.margins.measure()

    def explain(self, winner: Candidate) -> Findings:
        candidates = self.pool.candidates
        at = candidates.index(winner)
        order = [at, *(row for row in self.order if row != at)]
        scorer, scores = self._scores(winner)
        results = self._tabulate(order, scores)
        picks = self.tally.picks
        if self.pool.plan.is_tested:
            results["p_value"] = self.evidence.p_values(candidates)
            results["p_value"][at] = self.evidence.p_value_of(winner)
            if winner.n_clusters == 1:
                picks = {index.label: at for index in self.indices}
        abstained = {
            n: why for n, why in self.tally.abstained.items() if n not in picks
        }
        outcome = Outcome(self, results, order, picks, abstained)
        return Findings(
            candidates,
            results,
            scorer,
            float(scores[at]),
            outcome.account(),
            [*self.doubts, *outcome.doubts()],
            {"picks_": picks, "abstained_": abstained},
        )

    def _scores(self, winner: Candidate) -> tuple[Callable[..., float], Array]:
        """Give the chooser's scorer, and what it gives each candidate."""
        if self.arena:
            weighed = np.full(len(self.pool.candidates), np.nan)
            is_valid = [not one.reason for one in self.pool.candidates]
            weighed[is_valid] = self.arena.scores(self.pool.valid)
            return self.arena.scale, weighed
        usable = [
            at
            for at, index in enumerate(self.indices)
            if index.is_scorable and index.label in self.tally.picks
        ]
        metric = self.pool.plan.metric
        if self.calibrated is not None:
            at, how = [*usable, 0][0], self.margins.calibrator
            scorer = ClusterScorer(stand_in(self.indices[at]), metric, how)
            is_split = winner.n_clusters > 1
            return scorer if is_split else score_one_cluster, self.calibrated[0, at]
        if usable:
            scored = self.scored[usable[0]]
        else:  # only for the record, so an estimate will do
            (scored,) = score_candidates(
                [get_index("silhouette")], self.pool, FIRST_SAMPLE
            )
        index = scored.index
        scores: Any = charge_for_noise(index.sign * scored.values, self._coverage())  # type: ignore[arg-type]
        scores = np.where(np.isnan(scores), index.sign * index.worst, scores)
        return ClusterScorer(index, metric), scores

    def _coverage(self) -> Array:
        candidates = self.pool.candidates
        return np.array(
            [c.partition.coverage if c.partition else np.nan for c in candidates]
        )

    def _reasons(self) -> list[str]:
        """Say why each candidate that is not ranked cannot be chosen."""
        return [
            ""
            if row in self.order
            else one.reason or self.scored[0].reasons[row] or "the rule rejects this k"
            for row, one in enumerate(self.pool.candidates)
        ]

    def _tabulate(self, order: list[int], scores: Array) -> dict[str, Any]:
        results = describe_candidates(self.pool.candidates)
        results["coverage"] = self._coverage()
        for one in self.scored:
            results[one.index.label] = one.values
            if one.standard_errors is not None:
                results[f"{one.index.label}_se"] = one.standard_errors
                results["n_sampled"] = np.full(len(scores), one.n_sampled)
        if len(self.scored) > 1:
            results["votes"] = self.tally.shares
        rank = np.full(len(scores), len(order) + 1)
        rank[order] = np.arange(1, len(order) + 1)
        results |= {
            "score": np.where(rank <= len(order), scores, np.nan),
            "rank": rank,
            "valid": rank <= len(order),
            "reason": np.array(self._reasons(), dtype=object),
        }
        for at, index in enumerate(self.indices if self.calibrated is not None else ()):
            margins, means = self.calibrated[:, at]  # type: ignore[index]
            results[f"{index.label}_calibrated"] = margins
            if stand_in(index) is index:
                results[f"{index.label}_reference"] = means
        return results
