"""What a search says about its choice."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from skclustval._null import MAX_CALIBRATED_ROWS
from skclustval._selection import Account, Candidate, Doubt, Trace, say_tried
from skclustval._selection.consensus import SAME_GROUPING
from skclustval._selection.text import (
    MAX_ROWS,
    bullets,
    clusters,
    name_setting,
    name_value,
    paragraph,
    table,
)
from skclustval._statistics import adjusted_rand_matrix
from skclustval._typing import Array
from skclustval.model_selection.search._vote import group_excuses

if TYPE_CHECKING:
    from skclustval.model_selection.search._judge import SearchJudge

#: A runner-up within this share of the winner's score is a close one.
CLOSE = 0.05
MAX_INDEX_COLUMNS = 4


def _is_same(one: Candidate, other: Candidate) -> bool:
    agreement = adjusted_rand_matrix([one.partition.labels], [other.partition.labels])
    return agreement.item() >= SAME_GROUPING


def say_calibration(n_rows: int) -> str:
    """Say what calibrated values were measured against."""
    sampled = f", on a random {MAX_CALIBRATED_ROWS:,} of the {n_rows:,} rows"
    return (
        "A calibrated value is the margin over references without clusters"
        f"{sampled * (n_rows > MAX_CALIBRATED_ROWS)}."
    )


@dataclass(frozen=True)
class Outcome:
    """A search's table, its rows from the best, and the row that each index picks."""

    judge: SearchJudge
    results: dict[str, Any]
    order: list[int]
    picks: dict[str, int]
    abstained: dict[str, str]

    @property
    def winner(self) -> Candidate:
        return self.judge.pool.candidates[self.order[0]]

    @property
    def is_vote(self) -> bool:
        return len(self.judge.indices) > 1

    @property
    def is_calibrated(self) -> bool:
        return self.judge.calibrated is not None

    @property
    def is_unstructured(self) -> bool:
        """Whether it is the test, and no index, that chose one cluster."""
        return self.judge.pool.plan.is_tested and self.winner.n_clusters == 1

    def doubts(self) -> Iterator[Doubt]:
        """Doubt a narrow win."""
        if len(self.order) < 2 or self.is_unstructured:
            return
        (first, second), candidates = self.order[:2], self.judge.pool.candidates
        if self.is_vote:
            votes = self.results["votes"]
            if votes[first] <= 0.5:
                yield Doubt(
                    "indices_disagree",
                    f"The indices disagree: {votes[first]:.0%} of the votes go to the "
                    f"winner, and {votes[second]:.0%} to {candidates[second].name}. "
                    "Look at both before you decide.",
                )
        elif arena := self.judge.arena:
            pool, evidence = self.judge.pool, self.judge.evidence
            splits = [one for one in pool.valid if one.n_clusters > 1]
            passes = evidence.passes if pool.plan.is_tested else None
            yield from arena.close_rivals(self.winner, splits, passes)
        elif self.judge.scored[0].index.rule is None:
            yield from self._close_second()

    def _close_second(self) -> Iterator[Doubt]:
        """Name the best near winner that groups the rows otherwise.

        One that only splits or merges a little is as common beside right answers as
        beside wrong ones.
        """
        first, winner = self.order[0], self.winner
        for row in self.order[1:]:
            rival = self.judge.pool.candidates[row]
            merits = self.results["score"]
            if rival.space is winner.space:
                merits = self.judge.scored[0].merits
            # A better rival has failed the test, and is no alternative.
            lead = merits[first] - merits[row]
            is_close = lead == 0 or 0 < lead < CLOSE * abs(merits[first])
            if is_close and rival.n_clusters > 1 and not _is_same(rival, winner):
                yield Doubt(
                    "close_second",
                    f"A close second is {rival.name}: {merits[row]:.4g} against "
                    f"{merits[first]:.4g}. Look at both before you decide.",
                )
                return

    def account(self) -> Account:
        """Put the choice into words."""
        results, at, winner = self.results, self.order[0], self.winner
        others, candidates = self.order[1:], self.judge.pool.candidates
        if winner.setting.path.parameter:  # neighbouring values often give one grouping
            others = [row for row in others if not _is_same(candidates[row], winner)]
        second = others[0] if others else None
        if self.is_vote:
            merits = votes = results["votes"]
            who, why = (
                f"A vote of {len(self.picks)} indices",
                f"{votes[at]:.0%} of the votes of {len(self.picks)} indices",
            )
            evidence, margin = (
                f"It won {why}.",
                f"{votes[second or 0]:.0%} of the votes",
            )
        elif self.judge.arena:
            scores, who, evidence = results["score"], "A weighted sum of signals", ""
            merits = scores
            why = f"a score of {scores[at]:.3g}, by the signals of AutoCluster"
            margin = f"a score of {scores[second or 0]:.3g} against {scores[at]:.3g}"
        else:
            name = self.judge.indices[0].label
            is_across = len(self.judge.pool.open_spaces) > 1 and self.is_calibrated
            values = results[f"{name}_calibrated" if is_across else name]
            name = f"calibrated {name}" if is_across else name
            who, why, evidence = f"The {name} index", f"{name} {values[at]:.4g}", ""
            margin = f"{name} {values[second or 0]:.3g} against {values[at]:.3g}"
            is_lower = not is_across and self.judge.indices[0].sign < 0
            margin += ", where lower is better" * is_lower
            merits = -values if is_lower else values
            if not np.isfinite(values[[second or 0, at]]).all():
                margin = "the next in rank"
        if self.is_unstructured:
            why, evidence = "no candidate shows structure", ""
        setting = f": {winner.setting.name}" if winner.setting.name else ""
        return Account(
            [
                f"Chose {clusters(winner.n_clusters)}: {why}.\n{self._notes()}".strip(),
                self._table(),
                bullets("Votes:", self._ballots()),
                bullets("Abstained:", group_excuses(self.abstained)),
            ],
            f"{who} chose {say_tried(self.judge.pool.candidates)}{setting}.",
            evidence,
            second,
            margin,
            self._traces(),
            results["votes"] if len(self.picks) > 1 else None,
            results.get("elbow"),
            is_outscored=merits[second or 0] > merits[at],
        )

    def _notes(self) -> str:
        n_rows, notes = self.winner.space.data.n_rows, []
        if self.is_calibrated and not self.judge.arena:
            notes.append(say_calibration(n_rows))
        if not self.judge.arena and self._passes_over_fewer():
            notes.append(
                "Fewer clusters have a higher silhouette, but merge groups that are "
                "plainly apart."
            )
        if "n_sampled" in self.results:
            notes.append(
                f"The silhouette is an estimate from {self.results['n_sampled'][0]:,} "
                f"sampled rows, each measured against all {n_rows:,}."
            )
        return paragraph(*notes)

    def _passes_over_fewer(self) -> bool:
        scored = self.judge.scored[0]
        is_demoted = scored.merits < scored.values - 1
        is_higher = scored.values > scored.values[self.order[0]]
        return self.judge.chooser.index == "auto" and (is_demoted & is_higher).any()

    def _traces(self) -> dict[str, Trace]:
        traces = {}
        if self.judge.arena and not self.is_calibrated:
            scores = self.results["score"]
            traces["score"] = Trace(scores, self.order[0], "higher is better")
        for index in self.judge.indices:
            if (name := index.label) not in self.picks:
                continue
            hint = f"{'higher' if index.direction == 'max' else 'lower'} is better"
            hint = "read by its rule" if index.rule else hint
            if (calibrated := f"{name}_calibrated") in self.results:
                use = "higher is better" if self.judge.arena else "ranks the spaces"
                traces[calibrated] = Trace(
                    self.results[calibrated], self.picks[name], use
                )
            traces[name] = Trace(self.results[name], self.picks[name], hint)
        return traces

    def _table(self) -> str:
        results = self.results
        rows = np.sort(np.argsort(results["rank"], kind="stable")[:MAX_ROWS])
        columns: dict[str, Any] = {"k": results["k"][rows]}
        for name in results:
            if name.startswith("param_"):
                columns[name.removeprefix("param_")] = [
                    value if isinstance(value, str) else name_value(value)
                    for value in results[name][rows]
                ]
        if (results["coverage"] < 1).any():
            columns["coverage"] = results["coverage"][rows]
        if len(self.picks) <= MAX_INDEX_COLUMNS:
            columns |= {name: results[name][rows] for name in self.picks}
        if self.is_vote:
            columns["votes"] = results["votes"][rows]
        elif self.judge.arena or self.is_calibrated:
            name = "score" if self.judge.arena else "calibrated"
            columns[name] = results["score"][rows].round(3)
        if "p_value" in results:
            columns["p"] = results["p_value"][rows].round(3)
        ranks: Array = results["rank"].astype(object)
        columns["rank"] = np.where(results["valid"], ranks, np.nan)[rows]
        columns[""] = [self._remark(row) for row in rows]
        hidden = len(results["k"]) - len(rows)
        return table(columns) + (f"\n({hidden} more in results_)" if hidden else "")

    def _voters(self, row: int) -> str:
        return ", ".join(name for name, pick in self.picks.items() if pick == row)

    def _remark(self, row: int) -> str:
        chosen, reason = (
            "<- chosen " * int(row == self.order[0]),
            self.results["reason"][row],
        )
        if self.is_vote and len(self.picks) <= MAX_INDEX_COLUMNS and self._voters(row):
            return f"{chosen}({self._voters(row)})"
        return chosen + (reason and textwrap.shorten(reason, 60, placeholder="..."))

    def _ballots(self) -> Iterator[str]:
        """Say who picks which candidate, if they are too many for the table."""
        for row in self.order if len(self.picks) > MAX_INDEX_COLUMNS else ():
            if voters := self._voters(row):
                setting = name_setting(self.results["params"][row])
                yield f"{self.results['votes'][row]:.0%} for {setting}: {voters}"
