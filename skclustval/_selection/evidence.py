"""Put candidates to the test for structure, each once and only if it matters."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from skclustval._input import encode_labels
from skclustval._null import StructureTest
from skclustval._selection.candidates import Candidate, Pool
from skclustval._selection.survey import SAMPLE_ROWS
from skclustval._statistics import parted_share
from skclustval._typing import Array

#: The level at which a split that the judge favours is merely more likely than not.
ANY_EVIDENCE = 0.5


class Evidence:
    """The p-values of a pool's candidates."""

    def __init__(self, pool: Pool) -> None:
        self._pool, spaces = pool, pool.open_spaces
        self.level = replace(
            pool.plan.level, n_spaces=len(spaces), is_rough=not pool.plan.is_tested
        )
        self.tests = {
            space: StructureTest(
                space.stepless,
                space.groups,
                self.level,
                partial(getattr, space.panel, "valleys") if space.panel else None,
                None
                if space.unprepared is None
                else (space.unprepared, space.transformers),
            )
            for space in spaces
        }
        for space, test in self.tests.items():
            if space.data.n <= SAMPLE_ROWS:  # then both samples are all the rows
                test.sample = space.sample
        self._known: dict[Candidate, float] = {}

    def p_values(self, candidates: Sequence[Candidate]) -> Array:
        """Give NaN for a candidate that is invalid or has one cluster."""
        new = [one for one in _splits(candidates) if one not in self._known]
        for space, test in self.tests.items():
            if here := [one for one in new if one.space is space]:
                found = test.p_values([one.partition.labels for one in here])
                self._known |= zip(here, found.tolist(), strict=True)
        return np.array([self._known.get(one, np.nan) for one in candidates])

    def passes(self, candidates: Sequence[Candidate]) -> Array:
        return self.p_values(candidates) <= self.level.alpha

    def first_passing(self, candidates: Sequence[Candidate]) -> Candidate | None:
        """Test the first alone, as it usually passes, and only then the others."""
        splits = _splits(candidates)
        for batch in splits[:1], splits[1:]:
            if (passes := self.passes(batch)).any():
                return batch[passes.argmax()]
        return None

    def shows_structure(self, winner: Candidate) -> bool:
        """Tell whether any candidate does, without a test where that is plain."""
        if winner not in self._known and _is_mostly_plain(winner):
            return True
        others = list(self._known) if self._pool.plan.is_tested else self._pool.valid
        return self.first_passing([winner, *others]) is not None

    def supports_splitting(self, coarse: Candidate, fine: Candidate) -> bool:
        """Tell whether a finer candidate has any evidence in a cluster it divides."""
        labels, data = fine.partition.labels, coarse.space.stepless
        divided = [rows for rows in coarse.partition.members if np.ptp(labels[rows])]
        # Chance could have offered a cut in any of the clusters.
        level = replace(self.level, alpha=ANY_EVIDENCE, n_spaces=coarse.n_clusters)
        groups = coarse.space.groups
        for rows in divided:
            own = None if groups is None else encode_labels(groups[rows])[0]
            test = StructureTest(data.take(rows), own, level)
            if test.p_values([labels[rows]])[0] <= level.alpha:
                return True
        return False

    def p_value_of(self, winner: Candidate) -> float:
        """Give the winner's p-value. That of one cluster is the least of any split."""
        if winner.n_clusters > 1:
            return float(self.p_values([winner])[0])
        if not self._known:  # the judge had no split to offer
            self.p_values(self._pool.valid)
        return min(self._known.values(), default=1.0)


def _is_mostly_plain(candidate: Candidate) -> bool:
    """Tell whether most of a candidate's clusters are plainly apart."""
    sample = candidate.space.sample
    return parted_share(sample.data, candidate.partition.labels[sample.rows]) > 0.5


def _splits(candidates: Sequence[Candidate]) -> list[Candidate]:
    unique = dict.fromkeys(candidates)
    return [one for one in unique if not one.reason and one.n_clusters > 1]
