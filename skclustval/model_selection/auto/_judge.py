"""Rank AutoCluster's candidates by the shared signals, and say how sure that is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from skclustval._selection import (
    Candidate,
    Doubt,
    Findings,
    Fitted,
    Judge,
    Labellings,
    Signals,
    consensus,
    name_rivals,
    panel,
    purity,
    with_plain_groups,
)
from skclustval._statistics import (
    adjusted_rand_matrix,
    lazy,
    parted_share,
)
from skclustval._typing import Array, Estimator, Table
from skclustval.model_selection.auto._account import give_account
from skclustval.model_selection.auto._anchors import (
    AnchorAssignment,
    draw_anchors,
    open_space,
)

#: Besides the best split by k-means at each small k and by valleys, the test for
#: structure sees so many leaders.
N_TESTED = 8
#: In a coarser grouping, this share of the rows stays with the rest of its cluster.
NESTED = 0.9
#: Merging its groups costs this many times as much as the merge that made them.
DISTINCT_LEVEL = 1.5


class Alternative(NamedTuple):
    """A coarser or finer grouping that the data also has."""

    family: str
    n_clusters: int
    score: float
    agreement: float
    labels: Array

    def __repr__(self) -> str:
        return f"<Alternative: {self.n_clusters} clusters ({self.family})>"


class AutoJudge(Judge):
    """Chooses the candidate that is expected to agree best with the truth."""

    @lazy
    def candidates(self) -> list[Candidate]:
        """The valid ones, in which one cluster stands only once."""
        valid = self.pool.valid
        return [one for one in valid if one.n_clusters > 1 or not one.setting.k_name]

    @lazy
    def labellings(self) -> list[Array]:
        return [one.partition.labels for one in self.candidates]

    @lazy
    def signals(self) -> Signals:
        return Signals(self.candidates[0].space.panel)

    def rank(self) -> list[Candidate]:
        candidates = self.candidates
        k = np.array([one.n_clusters for one in candidates])
        self.agreement = adjusted_rand_matrix(self.labellings, self.labellings)
        self.scores = np.zeros(len(k))
        if (k > 1).any():
            self.scores = self.signals.score(self.labellings)
        self.order, self.expected = consensus.rank(self.scores, self.agreement, k)
        ranked = [candidates[at] for at in self.order]
        return [with_plain_groups(ranked, self.pool, self.evidence), *ranked]

    def settle(self, ranked: Sequence[Candidate]) -> Candidate:
        """Test the leaders, and the splits most likely to pass, not all."""
        if len(ranked) > N_TESTED and not self.evidence.passes(ranked[:1])[0]:
            deepest = max(ranked, key=self._valley_index)
            ranked = [
                one
                for place, one in enumerate(ranked)
                if place < N_TESTED
                or one is deepest
                or (one.setting.name == panel.KMEANS and one.n_clusters <= 10)
            ]
        return super().settle(ranked)

    def _valley_index(self, one: Candidate) -> float:
        if not 1 < one.n_clusters <= panel.MOST_USUAL_K[panel.MIXTURE]:
            return -np.inf
        return one.space.panel.valleys.index(one.partition.labels)

    def explain(self, winner: Candidate) -> Findings:
        candidates, auto = self.candidates, self.chooser
        at, families = (
            candidates.index(winner),
            [one.setting.name for one in candidates],
        )
        rivals = self._close_rival(winner)
        self.assignment = placed = AnchorAssignment(
            winner.space, winner.partition.labels, self.rows.first, auto.allow_noise
        )
        counts = np.array([one.n_clusters for one in candidates])
        counts[at] = placed.n_clusters
        if (
            placed.n_clusters > 1
            and (placed.anchor_labels != self.labellings[at]).any()
        ):
            (self.scores[at],) = self.signals.score([placed.anchor_labels])
        order = [at, *self.order[self.order != at]]
        results = {
            "family": np.array(families),
            "k": counts,
            "n_clusters": counts,
            "score": self.scores,
            "expected_agreement": self.expected,
            "rank": np.argsort(order) + 1,
            "agreement": self.agreement[at],
            "n_rows": np.full(len(counts), winner.space.data.n_rows),
            "valid": np.ones(len(counts), bool),
        }
        reliability = self._reliability(winner)
        alternatives = [
            Alternative(
                families[row],
                int(counts[row]),
                float(self.scores[row]),
                float(self.agreement[at, row]),
                placed.by_size(self.labellings[row])[placed.sources].astype(np.intp),
            )
            for row in self._other_levels(winner)
        ]
        return Findings(
            candidates,
            results,
            PanelScorer(self.seed),
            float(self.scores[at]),
            give_account(candidates, results, placed.labels, reliability, alternatives),
            [*self._doubts(winner, reliability), *name_rivals(rivals)],
            {
                "best_family_": families[at],
                "best_params_": {"family": families[at], **winner.params},
                "reliability_": reliability,
                "alternatives_": alternatives,
            },
        )

    def label(
        self, winner: Candidate, candidates: Sequence[Candidate]
    ) -> tuple[Any, Sequence[Any]]:
        placed = self.assignment
        return placed, Labellings(
            [
                (placed.labels, None)
                if one is winner
                else (placed.by_size(one.partition.labels), placed.sources)
                for one in candidates
            ]
        )

    def _support(self, rows: Sequence[int]) -> Array:
        families = [self.candidates[row].setting.name for row in rows]
        return consensus.support(
            self.signals, [self.labellings[r] for r in rows], families
        )

    def _reliability(self, winner: Candidate) -> float:
        """Trust one cluster as far as the best split is insignificant and unsound."""
        at = self.candidates.index(winner) if winner.n_clusters > 1 else self.order[0]
        if self.candidates[at].n_clusters == 1:
            return 1.0  # nothing else was possible
        split = consensus.reliability(self._expected(at), self._support([at])[0])
        if winner.n_clusters > 1:
            # One that fails the test for structure may as well be of one cloud as not.
            return split if self.evidence.passes([winner])[0] else split / 2
        return min(1 - split, self.evidence.p_value_of(winner))

    def _expected(self, at: int) -> float:
        """Give a candidate's expected agreement, whichever k the user has ruled out."""
        if self.pool.plan.k_values is None:
            return self.expected[at]
        pool = [self.labellings[at], *self.signals.opinions_of(*panel.FAMILIES)]
        return consensus.rank_labellings(self.signals, pool)[1][0]

    def _other_levels(self, winner: Candidate) -> Iterator[int]:
        """Give the row of a coarser grouping and of a finer one, where they exist."""
        at, space = self.candidates.index(winner), winner.space
        labels, k = self.labellings[at], winner.n_clusters
        rows = [
            row
            for row in self.order
            if self.agreement[at, row] < consensus.SAME_GROUPING
            and 1 < self.candidates[row].n_clusters != k > 1
            and space.survey.step(self.candidates[row].n_clusters) > DISTINCT_LEVEL
        ]
        if not rows:
            return
        rows = np.compress(self._support(rows) > consensus.SAME_GROUPING, rows).tolist()
        coarser = [
            row
            for row in rows
            if self.candidates[row].n_clusters < k
            and purity(labels, self.labellings[row]) > NESTED
        ]
        if coarser:
            yield max(
                coarser, key=lambda r: space.survey.step(self.candidates[r].n_clusters)
            )
        for row in rows:
            finer = self.labellings[row]
            is_nested = finer.max() >= k and purity(finer, labels) > NESTED
            if is_nested and parted_share(space.panel.data, finer) > 0.5:
                yield row
                return

    def _close_rival(self, winner: Candidate) -> list[Candidate]:
        """Give the best other grouping, if another seed might have chosen it."""
        at, labels = self.candidates.index(winner), winner.partition.labels
        differs = self.agreement[at] < consensus.SAME_GROUPING
        scores = np.where(differs, self.scores, -np.inf)
        rival = self.candidates[scores.argmax()]
        is_close = abs(scores.max() - self.scores[at]) < consensus.TEMPERATURE
        if not (is_close and winner.n_clusters > 1):
            return []
        if winner.space.survey.is_plain(labels):  # only a split of them is in question
            is_finer = rival.n_clusters > winner.n_clusters
            if not (is_finer and self.evidence.supports_splitting(winner, rival)):
                return []
        return [rival] if self.evidence.passes([rival])[0] else []

    def _doubts(self, winner: Candidate, reliability: float) -> Iterator[Doubt]:
        if n_empty := self.assignment.n_empty:
            yield Doubt(
                "empty_rows",
                f"Rows that are all zero, as an empty text is: {n_empty:,}. They have "
                "no direction, and so no cluster. With allow_noise=True they get the "
                "label -1, and otherwise an arbitrary one.",
            )
        if winner.n_clusters > 1 and reliability < consensus.LOW_RELIABILITY:
            yield Doubt(
                "unreliable",
                "Different methods divide these rows differently, so the groups "
                "overlap or are hardly there. Treat these clusters as one division "
                "among several, and check them against what you know.",
            )


@dataclass(frozen=True)
class PanelScorer:
    """Weighs the chosen clusters on other rows, against a panel of those rows."""

    seed: int

    def __call__(self, chooser: Estimator, X: Table, sample_weight: Table) -> float:
        if sample_weight is not None:
            raise ValueError("AutoCluster takes no sample_weight. Leave it out.")
        fitted = Fitted.of(chooser)
        Z = fitted.read(X)[1].X
        rows = draw_anchors(Z, None, None)
        space = open_space(Z[rows], rows, [], False, self.seed)
        labels = panel.renumber(fitted.label(space.data.X))
        if space.data.n_rows < 2 * panel.MIN_ROWS:
            return 0.0
        return Signals(space.panel).score([labels])[0]
