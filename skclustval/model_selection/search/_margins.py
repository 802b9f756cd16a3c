"""Calibrate the candidates of a pool, each once."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from skclustval._null import Calibrator, obstacle
from skclustval._parallel import progress
from skclustval._selection import (
    Arena,
    Candidate,
    Doubt,
    Judge,
    Setting,
    with_plain_groups,
)
from skclustval._typing import Array
from skclustval.metrics import Index, get_index
from skclustval.model_selection.search._scoring import Scored


class Margins:
    """Each index's margin over the references, and the references' mean."""

    def __init__(self, judge: Judge, indices: Sequence[Index]) -> None:
        self.judge, self.indices = judge, [stand_in(index) for index in indices]
        chooser = judge.chooser
        self.calibrator = Calibrator(chooser.n_references, judge.seed, chooser.n_jobs)
        self._known: dict[Candidate, Array] = {}

    @property
    def obstacle(self) -> Doubt | None:
        """Why the spaces cannot be calibrated, if they cannot."""
        spaces = dict.fromkeys(one.space for one in self.judge.pool.valid)
        reason = next(filter(None, (obstacle(space.data) for space in spaces)), None)
        return reason and Doubt(  # type: ignore[return-value]
            "uncalibrated",
            "Raw values from different spaces are compared, which favours few "
            f"dimensions. Calibration needs references, but {reason}.",
        )

    def measure(self) -> Array:
        """Give [margin or mean, index, candidate]. One cluster has no margin."""
        pool, new = self.judge.pool, dict[Setting, list[Candidate]]()
        for one in pool.valid:
            if one.n_clusters > 1 and one not in self._known:
                new.setdefault(one.setting, []).append(one)
        total, verbose = self.calibrator.count * len(new), self.judge.chooser.verbose
        with progress(total, "Clustering references", verbose) as advance:
            for setting, series in new.items():
                partitions, groups = (
                    [c.partition for c in series],
                    series[0].space.groups,
                )
                found = self.calibrator.calibrate(
                    self.indices, partitions, setting.path, groups, advance
                )
                self._known |= zip(series, np.transpose(found, (2, 0, 1)), strict=True)
        absent = np.full((2, len(self.indices)), np.nan)
        table = np.stack([self._known.get(c, absent) for c in pool.candidates], axis=2)
        table[0][:, [c.n_clusters == 1 and not c.reason for c in pool.candidates]] = 0
        return table


def stand_in(index: Index) -> Index:
    """Give the index itself, or the silhouette if only its curve over k has meaning."""
    is_direct = index.is_scorable and index.rule is None
    return index if is_direct else get_index("silhouette")


def rank_spaces(
    scored: Scored, margins: Array, candidates: Sequence[Candidate], passes: Array
) -> Scored:
    """Let the raw index pick within each space, and the margins rank those picks.

    Margins must not pick k: splitting one of two clusters leaves the other whole, and
    can clear the references' bar by more than the two clusters do.
    """
    k = np.array([one.n_clusters for one in candidates])
    by_merit = np.lexsort((k, -scored.merits, ~passes))
    by_merit = by_merit[~np.isnan(scored.merits[by_merit])]
    leaders = {candidates[row].space: row for row in by_merit[::-1]}
    margins = np.nan_to_num(margins, nan=-np.inf)

    def standing(place: int) -> tuple:
        row = by_merit[place]
        leader = leaders[candidates[row].space]
        return not passes[row], row != leader, -margins[leader], place

    merits = np.full(len(k), np.nan)
    merits[by_merit[sorted(range(len(by_merit)), key=standing)]] = -np.arange(
        len(by_merit)
    )
    return replace(scored, merits=merits)


def rank_in_arena(scored: Scored, arena: Arena, judge: Judge, passes: Array) -> Scored:
    """Rank the splits of all spaces as a comparison does, those that pass first."""
    candidates = judge.pool.candidates
    rows = {one: row for row, one in enumerate(candidates)}
    splits = [c for c in judge.pool.valid if not np.isnan(scored.merits[rows[c]])]
    ranked = arena.rank([one for one in splits if passes[rows[one]]])
    if ranked:
        own = [one for one in ranked if one.space is ranked[0].space]
        if passes[rows[leader := with_plain_groups(own, judge.pool, judge.evidence)]]:
            ranked = list(dict.fromkeys([leader, *ranked]))
    ranked += arena.rank([one for one in splits if not passes[rows[one]]])
    merits = np.full(len(candidates), np.nan)
    merits[[rows[one] for one in ranked]] = -np.arange(len(ranked))
    return replace(scored, merits=merits)
