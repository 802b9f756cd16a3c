"""Weigh clusterings of the same rows from different feature spaces on one scale.

Each is measured by the `Signals` of its own space. Two things there are relative to the
space, and are shared here instead. The blend of weights would give each space its own
scale, so all take the mean blend. And valleys count against the deepest of all spaces,
or the best of a space without any would look perfect.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import Any

import numpy as np

from skclustval._null import coordinates
from skclustval._selection import consensus
from skclustval._selection.candidates import Candidate
from skclustval._selection.fitted import Fitted
from skclustval._selection.panel import (
    LEIDEN,
    MAX_AXES,
    MAX_ROWS,
    MIN_ROWS,
    Panel,
    renumber,
)
from skclustval._selection.plain import purity
from skclustval._selection.selection import Doubt
from skclustval._selection.signals import Signals
from skclustval._selection.spaces import Space
from skclustval._selection.text import listed
from skclustval._statistics import (
    Data,
    NearestRows,
    Partition,
    Projection,
    Sample,
    adjusted_rand_matrix,
    draw_rows,
    lazy,
)
from skclustval._typing import Array, Estimator, Table
from skclustval.metrics import charge_for_noise

#: Each space is judged on at most this many rows, as there may be many spaces.
JUDGED_ROWS = 2000
#: So many of the best-scored candidates hold all but a trace of the chances.
N_CONTENDERS = 300
#: The families' second opinions have at most this many clusters, except Leiden's.
OPINION_K = 12
#: A doubt names at most this many rivals.
MAX_RIVALS = 3


class _ShortPanel(Panel):
    """Gives second opinions of few clusters only: the rest would take most time."""

    def usual_values(self, family: str) -> Sequence[Any]:
        values = super().usual_values(family)
        return values if family == LEIDEN else [k for k in values if k <= OPINION_K]


class View:
    """A panel on a sample of some data, with one row of each group.

    One that `is_alone` can afford all that AutoCluster measures.
    """

    def __init__(
        self, data: Data, groups: Array | None, seed: int, *, is_alone: bool = False
    ) -> None:
        sample = Sample(data, MAX_ROWS if is_alone else JUDGED_ROWS, groups)
        self.data, self.rows = data, sample.rows
        self._projection = None
        if sample.data.has_features:
            self._projection = Projection.of(sample, MAX_AXES)
            points = self._projection.turn(sample.data.X)
        else:
            points = coordinates(sample.data)
        self.panel = (Panel if is_alone else _ShortPanel)(points, seed)
        self.signals = Signals(self.panel)

    @property
    def is_measurable(self) -> bool:
        return len(self.rows) > MIN_ROWS and self.panel.data.total_ss > 0

    @lazy
    def nearest(self) -> NearestRows:
        """Finds a row's nearest point. The data must be Euclidean features."""
        return NearestRows(self.data.take(self.rows), self._projection)

    @lazy
    def sources(self) -> Array:
        """The point that stands for each row of the data."""
        return self.nearest.find(self.data.X)[0]


@dataclass(frozen=True)
class Scale:
    """What the spaces share. As a scorer, it weighs a chooser's clusters of any X."""

    blend: Array
    deepest_valleys: float
    seed: int
    is_alone: bool

    def score(self, view: View, partitions: Sequence[Partition]) -> list[float]:
        """Weigh some partitions of a view's data."""
        if not view.is_measurable:
            return [-np.inf] * len(partitions)
        signals = view.signals
        signals.blend, signals.deepest_valleys = self.blend, self.deepest_valleys
        scores = signals.score([renumber(one.labels[view.rows]) for one in partitions])
        return [
            float(charge_for_noise(score, one.coverage))
            for score, one in zip(scores, partitions, strict=True)
        ]

    def __call__(self, chooser: Estimator, X: Table, sample_weight: Table) -> float:
        fitted = Fitted.of(chooser)
        Z, data = fitted.read(X, sample_weight=sample_weight)
        partition = Partition.from_labels(data, fitted.label(Z), "nearest")
        view = View(data, None, self.seed, is_alone=self.is_alone)
        return self.score(view, [partition])[0]


class Arena:
    """Scores and orders candidates of any of some spaces."""

    def __init__(
        self, spaces: Iterable[Space], seed: int, *, is_alone: bool = False
    ) -> None:
        self.views = {
            space: View(space.stepless, space.groups, seed, is_alone=is_alone)
            for space in spaces
        }
        signals = [one.signals for one in self.views.values() if one.is_measurable]
        self.scale = Scale(
            np.mean([one.blend for one in signals] or [np.array([1.0, 0.0])], axis=0),
            max((one.deepest_valleys for one in signals), default=0.0),
            seed,
            is_alone,
        )
        self._rows = draw_rows(next(iter(self.views)).data, JUDGED_ROWS)
        self._scores: dict[Candidate, float] = {}

    def scores(self, candidates: Sequence[Candidate]) -> Array:
        """Give the weighted sum of each valid candidate's signals."""
        for space, view in self.views.items():
            new = [c for c in candidates if c.space is space and c not in self._scores]
            if new:
                found = self.scale.score(view, [one.partition for one in new])
                self._scores |= zip(new, found, strict=True)
        return np.array([self._scores[one] for one in candidates])

    def agreement(self, candidates: Sequence[Candidate], first: int = 0) -> Array:
        """Give the adjusted Rand index of all, or of the `first` few, with each."""
        labellings = [one.partition.labels[self._rows] for one in candidates]
        return adjusted_rand_matrix(labellings[:first] or labellings, labellings)

    def rank(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """Put the consensus of some splits first, and the others by their score."""
        scores = self.scores(candidates).round(9)
        by_score = np.argsort(-scores, kind="stable")
        best = by_score[np.isfinite(scores[by_score])][:N_CONTENDERS]
        if len(best):
            contenders = [candidates[at] for at in best]
            agreement = self.agreement(contenders)
            k = np.array([one.n_clusters for one in contenders])
            first = best[consensus.rank(scores[best], agreement, k)[0][0]]
            by_score = np.r_[first, by_score[by_score != first]]
        return [candidates[at] for at in by_score]

    def close_rivals(
        self,
        winner: Candidate,
        splits: Sequence[Candidate],
        passes: Callable[[Sequence[Candidate]], Array] | None = None,
    ) -> Iterator[Doubt]:
        """Doubt a winner if another grouping, which passes, is about as likely."""
        scores = self.scores(splits)
        is_close = scores > self.scores([winner])[0] - consensus.TEMPERATURE
        close = [splits[at] for at in (-scores).argsort(kind="stable") if is_close[at]]
        agreement = self.agreement([winner, *close], first=1)[0, 1:]
        others = list(compress(close, agreement < consensus.SAME_GROUPING))
        labels = winner.partition.labels
        if others and winner.space.survey.is_plain(labels):  # its parts are no rivals
            others = [c for c in others if purity(c.partition.labels, labels) < 1]
        others = list(compress(others, passes(others))) if passes else others
        yield from name_rivals(others)


def name_rivals(rivals: Sequence[Candidate]) -> Iterator[Doubt]:
    """Tell of the first few other groupings that nearly won, if there are any."""
    if names := list(dict.fromkeys(one.name for one in rivals)):
        yield Doubt(
            "close_second",
            f"Another grouping scores about as well: {listed(names[:MAX_RIVALS])}. "
            "Look at it too before you decide.",
        )
