"""A short rule for each cluster, such as "income over 60,000 and no children".

A rule joins conditions on up to three columns. They are added one at a time, each the
one that most raises the F1 score, and after each the others are chosen again. Bounds
are then rounded as far as costs next to nothing. The search runs on a sample, but
precision and recall are counted on all rows, for the rule as it is printed.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from skclustval._inspection.conditions import (
    Absent,
    Bound,
    Condition,
    Levels,
    Range,
    round_bounds,
)
from skclustval._inspection.description import CATEGORY, Variable
from skclustval._inspection.tables import MISSING
from skclustval._inspection.words import Word, Words
from skclustval._typing import Array

MAX_COLUMNS = MAX_LEVELS = MAX_WORDS = 3
#: A condition must add this much to the F1 score, and rounding may cost the second.
LEAST_GAIN, ROUNDING_LOSS = 0.02, 0.005
#: The search sees so many rows of the cluster, and so many others.
SAMPLE_SIZES = 1000, 4000
#: A gap is wide from this share of a column's middle 95% on, or if values double in it.
WIDE_GAP = 0.05
EVERY_ROW = "any row"


class Rule(NamedTuple):
    """A rule in words and as (column, operator, value), with how well it does."""

    rule: str
    precision: float
    recall: float
    conditions: list[tuple[str, str, Any]]


def rule_of_columns(variables: Sequence[Variable], is_member: Array) -> Rule:
    """Find a rule on some columns that picks out a cluster's rows."""
    is_met, texts, listed = np.ones(len(is_member), bool), [], []
    for at, condition in _Search(variables, is_member).run().items():
        is_met &= condition.holds(variables[at].values)
        texts.append(condition.say(variables[at]))
        listed += condition.listed(variables[at])
    return _measure(" and ".join(texts), listed, is_met, is_member)


def rule_of_words(words: Words, candidates: Sequence[Word], is_member: Array) -> Rule:
    """Find a few words, of which a cluster's texts have at least one."""
    has = words.has[:, [word.column for word in candidates]].astype(bool).toarray()
    is_met, chosen, best = np.zeros(len(is_member), bool), list[str](), 0.0
    while candidates and len(chosen) < MAX_WORDS and not is_member.all():
        joined = has | is_met[:, None]
        scores = 2 * joined[is_member].sum(axis=0) / (joined.sum(0) + is_member.sum())
        if scores[at := scores.argmax()] < best + LEAST_GAIN:
            break
        is_met, best = joined[:, at], scores[at]
        chosen.append(words.names[candidates[at].column])
    if not chosen:
        return _measure("", [], ~is_met, is_member)
    text = "mentions " + " or ".join(f'"{word}"' for word in chosen)
    return _measure(text, [("text", "mentions", chosen)], is_met, is_member)


def _measure(text: str, conditions: list, is_met: Array, is_member: Array) -> Rule:
    hits, n_met, size = (int(m.sum()) for m in (is_met & is_member, is_met, is_member))
    return Rule(text or EVERY_ROW, hits / max(n_met, 1), hits / size, conditions)


class _Search:
    """Works on a sample, in which each row stands for `weights` rows."""

    def __init__(self, variables: Sequence[Variable], is_member: Array) -> None:
        rng, parts, weights = np.random.default_rng(0), [], []
        for side, most in zip((is_member, ~is_member), SAMPLE_SIZES, strict=True):
            rows = np.flatnonzero(side)
            parts.append(rng.choice(rows, min(most, len(rows)), replace=False))
            weights.append(np.full(len(parts[-1]), max(len(rows) / most, 1)))
        rows, self.weights = np.concatenate(parts), np.concatenate(weights)
        self.hits, self.size = self.weights * is_member[rows], is_member.sum()
        # "Any row" scores nearly 1 on a cluster with most rows, so little is left to
        # gain, and prices fall with the share of the others. Two rows are the least.
        others = max(len(is_member) - self.size, 1 / LEAST_GAIN)
        discount = min(others / self.size, 1)
        self.gain, self.loss = discount * LEAST_GAIN, discount * ROUNDING_LOSS
        self.variables, self.values = variables, [one.values[rows] for one in variables]
        self.orders = [np.argsort(v)[: np.sum(v == v)] for v in self.values]

    def run(self) -> dict[int, Condition]:
        rule: dict[int, Condition] = {}
        while len(rule) < MAX_COLUMNS:
            longer = self._extend(rule)
            for at in list(longer)[:-1]:
                rival = self._extend(_without(longer, at))
                longer = max(longer, rival, key=self._merit)
            if self._merit(longer) <= self._merit(rule):
                break
            rule = longer
        for at, condition in rule.items():
            if isinstance(condition, Range):
                rule[at] = self._round(at, condition, self._meets(_without(rule, at)))
        alone = {at: self._score(self._meets({at: rule[at]})) for at in rule}
        return {at: rule[at] for at in sorted(rule, key=lambda at: -alone[at])}

    def _meets(self, rule: Mapping[int, Condition]) -> Array:
        is_met = np.ones(len(self.weights), bool)
        for at, condition in rule.items():
            is_met &= condition.holds(self.values[at])
        return is_met

    def _score(self, is_met: Array) -> float:
        return 2 * (self.hits @ is_met) / (self.size + self.weights @ is_met)

    def _merit(self, rule: Mapping[int, Condition]) -> float:
        """Give the F1 score less a price for the rule's length."""
        length = sum(map(_length, rule.values()))
        return self._score(self._meets(rule)) - self.gain * length

    def _extend(self, rule: dict[int, Condition]) -> dict[int, Condition]:
        """Add the best condition on another column, if any helps."""
        is_met, best, most = self._meets(rule), rule, -np.inf
        for at, variable in enumerate(self.variables):
            propose = self._levels if variable.kind == CATEGORY else self._ranges
            for condition in () if at in rule else propose(at, is_met):
                score = self._score(is_met & condition.holds(self.values[at]))
                if (merit := score - self.gain * _length(condition)) > most:
                    best, most = rule | {at: condition}, merit
        return best

    def _levels(self, at: int, is_met: Array) -> list[Condition]:
        """Propose the purest categories, and all but the least pure."""
        codes, levels = self.values[at][is_met], self.variables[at].levels
        hits, totals = (
            np.bincount(codes, w[is_met]) for w in (self.hits, self.weights)
        )
        # A rare level is pure by chance, and would not be worth its place.
        common = np.flatnonzero(totals >= self.gain * self.size)
        order = common[
            np.argsort(-hits[common] / totals[common], kind="stable")
        ].tolist()
        counts = range(1, min(MAX_LEVELS, len(order)) + 1)
        found: list[Condition] = [Levels(tuple(sorted(order[:n]))) for n in counts]
        if MISSING not in levels:  # or "is not" would leave its reader in doubt
            found += [Levels(tuple(sorted(order[-n:])), True) for n in counts[:2]]
        return found

    def _ranges(self, at: int, is_met: Array) -> list[Condition]:
        """Propose the best lower bound, upper bound, and pair of them."""
        order = self.orders[at][is_met[self.orders[at]]]
        found: list[Condition] = [Absent()] if len(order) < is_met.sum() else []
        values = self.values[at][order].astype(float)
        cuts = np.flatnonzero((values[1:] > values[:-1]) & np.isfinite(values[1:])) + 1
        if not len(cuts := cuts[np.isfinite(values[cuts - 1])]):
            return found
        middles = values[cuts - 1] / 2 + values[cuts] / 2
        hits, totals = (np.cumsum(w[order]) for w in (self.hits, self.weights))
        above = (hits[-1] - hits[cuts - 1]) / (
            self.size + totals[-1] - totals[cuts - 1]
        )
        hits, totals = hits[cuts - 1], totals[cuts - 1]
        below = hits / (self.size + totals)
        spans = [{">": above.argmax()}, {"<": below.argmax()}]
        if span := _best_span(hits, totals, self.size, max(above.max(), below.max())):
            spans.append(dict(zip("><", span, strict=True)))
        return found + [
            Range(tuple(Bound(sign, middles[cut], "") for sign, cut in span.items()))
            for span in spans
        ]

    def _round(self, at: int, condition: Range, is_met: Array) -> Range:
        values, bounds = self.values[at], list(condition.bounds)
        spread = float(values[np.isfinite(values)].std(dtype=float))
        for side, (sign, cut, _) in enumerate(bounds):
            others = [one for place, one in enumerate(bounds) if place != side]

            low, high = _gap_around(values, cut)
            if sign == ">" and not values[values < cut].any():
                low = -np.inf  # "over 0", as the other side will say "no ..."

            def score(bound: Bound, others: list[Bound] = others) -> float:
                return self._score(is_met & Range((bound, *others)).holds(values))

            least = score(bounds[side]) - self.loss
            for pair in round_bounds(self.variables[at], sign, cut, spread):
                pair.sort(key=lambda bound, cut=cut: abs(bound.value - cut))  # type: ignore[misc]
                if inside := [bound for bound in pair if low < bound.value < high]:
                    bounds[side] = max(inside, key=score)
                    if score(bounds[side]) >= least:
                        break
        # Rounding may have moved one of two bounds past every row.
        needed = [
            one
            for one in bounds
            if not Range((one,)).holds(values[self.orders[at]]).all()
        ]
        return Range(tuple(needed or bounds))


def _gap_around(values: Array, cut: float) -> tuple[float, float]:
    """Give the ends of a wide and empty, or else nearly empty, stretch around a cut.

    A bound stays strictly inside it, so that the clusters on both sides share one.
    Without such a stretch the ends are infinite.
    """
    cells = np.sort(values[np.isfinite(values)].astype(float))
    at = np.clip(np.searchsorted(cells, cut), 1, len(cells) - 1)
    bulk, step = np.ptp(np.quantile(cells, [0.025, 0.975])), np.diff(np.unique(cells))
    for strays in 0, int(ROUNDING_LOSS * min(at, len(cells) - at)):
        low, high = cells[at - 1 - strays], cells[at + strays]
        is_wide = high - low > WIDE_GAP * bulk or 0 <= 2 * low <= high
        # The steps of a count or a rating are no gaps.
        if is_wide and high - low > 1.5 * step.min():
            return low, high
    return -np.inf, np.inf


def _best_span(
    hits: Array, totals: Array, size: float, ratio: float
) -> tuple[int, int] | None:
    """Give the span with the greatest hits / (size + total), if it beats `ratio`.

    A span beats the ratio if its sum of hits - ratio * totals exceeds ratio * size. The
    greatest such sum gives a better ratio to try, until none does (Dinkelbach 1967).
    """
    span = None
    while True:
        gains = hits - ratio * totals
        last = int((gains - np.minimum.accumulate(gains)).argmax())
        first = int(gains[: last + 1].argmin())
        found = (hits[last] - hits[first]) / (size + totals[last] - totals[first])
        if found <= ratio:
            return span
        span, ratio = (first, last), found


def _length(condition: Condition) -> float:
    """Count a second bound or category as half a condition."""
    parts = condition[0] if isinstance(condition, Range | Levels) else [None]
    return (1 + len(parts)) / 2


def _without(rule: Mapping[int, Condition], at: int) -> dict[int, Condition]:
    return {column: one for column, one in rule.items() if column != at}
