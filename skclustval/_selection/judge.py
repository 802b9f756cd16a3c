"""What a chooser supplies: how it ranks the candidates, and what it says of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from skclustval._selection.assignment import Assignment
from skclustval._selection.candidates import Candidate, Pool
from skclustval._selection.evidence import Evidence
from skclustval._selection.problem import Rows
from skclustval._selection.selection import Account, Doubt, Labellings
from skclustval._typing import Array, Estimator


@dataclass(frozen=True)
class Findings:
    """A judge's part of the `Selection`."""

    #: The candidate of each row of the table.
    candidates: Sequence[Candidate]
    table: dict[str, Array]
    #: What the chooser's ``score`` calls, and its value on the clustered rows.
    scorer: Callable[..., float]
    score: float
    account: Account
    doubts: Sequence[Doubt] = ()
    #: The fitted attributes that only this chooser has, by name.
    attributes: Mapping[str, Any] = field(default_factory=dict)


class Judge(ABC):
    """Lives for one fit. `chooser` has the user's options, already checked."""

    def __init__(
        self, chooser: Estimator, pool: Pool, evidence: Evidence, rows: Rows
    ) -> None:
        self.chooser, self.pool, self.evidence = chooser, pool, evidence
        self.rows, self.seed = rows, pool.plan.level.seed

    @abstractmethod
    def rank(self) -> list[Candidate]:
        """List those that it would choose, best first. Called as the pool grows."""

    @abstractmethod
    def explain(self, winner: Candidate) -> Findings:
        """Tabulate the last ranking, and put the choice into words."""

    def settle(self, ranked: Sequence[Candidate]) -> Candidate:
        """Take the best split that passes the test for structure, or else none."""
        whole = [one for one in self.pool.valid if one.n_clusters == 1]
        return self.evidence.first_passing(ranked) or (whole or ranked)[0]

    def label(
        self, winner: Candidate, candidates: Sequence[Candidate]
    ) -> tuple[Assignment, Sequence[Any]]:
        """Give the means to label new rows, and each candidate's labels of all rows."""
        assignment, space = Assignment(winner), winner.space
        if space.sources is None:
            return assignment, [one.fit.labels for one in candidates]
        labels = np.asarray(winner.fit.labels)[space.sources]
        labels[space.other_rows] = assignment.predict_narrowed(space.others)
        return assignment, Labellings(
            [
                (labels, None)
                if one is winner
                else (one.fit.labels, None if one.fit.error else one.space.sources)
                for one in candidates
            ]
        )
