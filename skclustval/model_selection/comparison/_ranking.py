"""Pick each variant's clustering, and rank the variants."""

from collections.abc import Iterator, Sequence

import numpy as np

from skclustval._selection import (
    Arena,
    Candidate,
    Doubt,
    Evidence,
    Pool,
    Setting,
    with_plain_groups,
)
from skclustval.model_selection.comparison._families import propose_rivals

#: Besides its own clusterer's splits, the test sees so many of a variant's leaders.
N_TESTED = 8


class Ranking:
    """One pool over all variants. With `has_families`, k-means has rivals in each."""

    def __init__(self, pool: Pool, evidence: Evidence, has_families: bool) -> None:
        self._pool, self._evidence, self._has_families = pool, evidence, has_families
        spaces = dict.fromkeys(one.space for one in pool.valid)
        self.arena = Arena(spaces, pool.plan.level.seed)
        #: For each variant: how many k it was last ranked at, its splits, and its pick.
        self._n_asked: dict[Setting, int] = {}
        self._splits: dict[Setting, list[Candidate]] = {}
        self._picks: dict[Setting, Candidate] = {}

    def rank(self) -> list[Candidate]:
        """List each variant's split, best first. Those that fail the test come last."""
        for setting, asked in self._pool.asked.items():
            if self._n_asked.get(setting) != len(asked):
                self._n_asked[setting] = len(asked)
                if splits := self._propose(setting):
                    self._splits[setting] = splits
                    self._picks[setting] = self._pick(self.arena.rank(splits))
        picks = list(self._picks.values())
        passes, scores = self._evidence.passes(picks), self.arena.scores(picks).round(9)
        order = sorted(range(len(picks)), key=lambda at: (not passes[at], -scores[at]))
        picks = [picks[at] for at in order]
        if (n_passing := passes.sum()) > 1:
            winner = self._winner(picks[:n_passing])
            picks = [winner, *(c for c in picks if c.setting is not winner.setting)]
        return picks

    def close_rivals(
        self, winner: Candidate, among: Sequence[Setting]
    ) -> Iterator[Doubt]:
        """Doubt a winner if another grouping is about as likely."""
        splits = [one for setting in among for one in self._splits.get(setting, [])]
        return self.arena.close_rivals(winner, splits, self._evidence.passes)

    def least_p_value(self, setting: Setting) -> float:
        """Give the p-value of a variant's most significant split."""
        tested = [one for one in self._pool.valid if one.setting is setting]
        tested += [self._picks[setting]] if setting in self._picks else []
        return float(np.fmin.reduce(self._evidence.p_values(tested), initial=1.0))

    def _propose(self, setting: Setting) -> list[Candidate]:
        own = [one for one in self._pool.valid if one.setting is setting]
        if own and self._has_families:
            own += propose_rivals(self._pool, setting, self.arena.views[own[0].space])
        splits = [one for one in own if one.n_clusters > 1]
        if self._pool.plan.k_values:
            return splits
        # The curves go further, but most such clusters would hold one specimen.
        return [c for c in splits if 2 * c.n_clusters <= c.space.n_specimens] or splits

    def _pick(self, ranked: list[Candidate]) -> Candidate:
        """Take a variant's best split that passes the test, or else its best."""
        leader = with_plain_groups(ranked, self._pool, self._evidence)
        own = set(self._pool.valid)
        tested = [one for at, one in enumerate(ranked) if at < N_TESTED or one in own]
        return self._evidence.first_passing([leader, *tested]) or leader

    def _winner(self, picks: list[Candidate]) -> Candidate:
        """Take the consensus of all splits of the variants that show structure."""
        ranked = self.arena.rank(
            [c for one in picks for c in self._splits[one.setting]]
        )
        leader = with_plain_groups(
            [one for one in ranked if one.setting is ranked[0].setting],
            self._pool,
            self._evidence,
        )
        passing = self._evidence.first_passing([leader, *ranked[1:N_TESTED], picks[0]])
        return passing or picks[0]
