"""The parts of a rule: what each says of a column, and which rows meet it."""

import operator
from collections.abc import Iterator
from decimal import Decimal
from math import ceil, floor, log10
from typing import Any, NamedTuple

import numpy as np

from skclustval._inspection.description import CATEGORY, DATE, DURATION, Variable
from skclustval._inspection.tables import MISSING, time_unit
from skclustval._typing import Array

COMPARISONS = {">": operator.gt, ">=": operator.ge, "<": operator.lt}
WORDS = {">": "over", "<": "under"}
DATE_WORDS = {">=": "on or after", "<": "before"}


class Bound(NamedTuple):
    """A comparison with a round `value`, which `text` gives in full."""

    sign: str
    value: float
    text: str


class Range(NamedTuple):
    """One bound or two on a number or a time. A missing cell meets none."""

    bounds: tuple[Bound, ...]

    def holds(self, values: Array) -> Array:
        return np.logical_and.reduce(
            [COMPARISONS[sign](values, value) for sign, value, _ in self.bounds]
        )

    def say(self, variable: Variable) -> str:
        name, values = variable.name, variable.values
        met = values[self.holds(values)]
        is_plain = variable.kind not in (DATE, DURATION)
        if is_plain and len(met) and met.min() == met.max() and not met[0] % 1:
            if met[0] == 0 == np.nanmin(values):
                return _deny(name, "no")
            if met[0] == 1 and np.isin(values[values == values], (0, 1)).all():
                return name
            return f"{name} is {variable.format(met[0], 0)}"
        words = DATE_WORDS if variable.kind == DATE else WORDS
        parts = [f"{words[sign]} {text}" for sign, _, text in self.bounds]
        parts += [f"not {code:.12g}" for code in self._unknowns_within(variable)]
        return f"{name} " + " but ".join(parts)

    def listed(self, variable: Variable) -> list[tuple[str, str, Any]]:
        is_date = variable.kind == DATE
        parts: list = [(s, t if is_date else v) for s, v, t in self.bounds]
        if codes := self._unknowns_within(variable):
            parts.append(("not in", codes))
        return [(variable.name, sign, value) for sign, value in parts]

    def _unknowns_within(self, variable: Variable) -> list[float]:
        """List the codes to rule out, so that the rule holds on the user's table."""
        return [code for code in variable.unknowns if self.holds(np.array(code))]


class Levels(NamedTuple):
    """Some categories, or all but those."""

    codes: tuple[int, ...]
    is_negated: bool = False

    def holds(self, values: Array) -> Array:
        return np.isin(values, self.codes, invert=self.is_negated)

    def say(self, variable: Variable) -> str:
        name, levels = variable.name, [variable.levels[code] for code in self.codes]
        if not self.is_negated and levels in (["True"], ["False"]):
            return name if levels == ["True"] else _deny(name, "not")
        if self.is_negated and len(levels) > 1:
            return f"{name} is neither {' nor '.join(levels)}"
        return f"{name} is {'not ' * self.is_negated}{' or '.join(levels)}"

    def listed(self, variable: Variable) -> list[tuple[str, str, Any]]:
        values = [cell for code, cell in variable.originals if code in self.codes]
        return [(variable.name, "not in" if self.is_negated else "in", values)]


class Absent(NamedTuple):
    """A number or a time is missing."""

    def holds(self, values: Array) -> Array:
        return np.isnan(values)

    def say(self, variable: Variable) -> str:
        codes = (f"{code:.12g}" for code in variable.unknowns)
        return f"{variable.name} is {' or '.join([MISSING, *codes])}"

    def listed(self, variable: Variable) -> list[tuple[str, str, Any]]:
        return [(variable.name, "in", [None, *variable.unknowns])]


Condition = Range | Levels | Absent


def round_bounds(
    variable: Variable, sign: str, near: float, spread: float
) -> Iterator[list[Bound]]:
    """Yield the round numbers or dates on both sides of one, the roundest first."""
    assert variable.kind != CATEGORY
    if variable.kind == DATE:
        for unit, shown in zip("YMDhms", "DDDmms", strict=True):
            start = np.datetime64(floor(near), "s").astype(f"datetime64[{unit}]")
            ends = (start + np.arange(2)).astype(f"datetime64[{shown}]")
            seconds = ends.astype("datetime64[s]").astype(float).tolist()
            yield [
                Bound(sign.replace(">", ">="), value, str(end).replace("T", " "))
                for value, end in zip(seconds, ends, strict=True)
            ]
        return
    unit, _, length = time_unit(spread) if variable.kind == DURATION else ("", "", 1)
    near, style = near / length, "f" if variable.is_year else ",f"
    top = ceil(log10(max(abs(near), spread / length) or 1))
    for power in range(top, top - 16, -1):
        for step in (Decimal(1).scaleb(power), Decimal(5).scaleb(power - 1)):
            ends = [(floor(near / float(step)) + up) * step for up in (0, 1)]
            yield [
                Bound(sign, float(end * length), f"{_write(end, style)} {unit}".strip())
                for end in ends
            ]


def _write(number: Decimal, style: str) -> str:
    number = number.normalize()
    return format(number, style if -7 < number.adjusted() < 15 else "e")


def _deny(name: str, word: str) -> str:
    is_clause = name.lower().startswith(("is_", "is ", "has_", "has "))
    return f"{'not' if is_clause else word} {name}"
