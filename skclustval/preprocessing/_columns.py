"""Decide what becomes of each column, and keep the reasons."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from skclustval._input import Cells, missing_mask
from skclustval._statistics import FEW_LEVELS
from skclustval._typing import Array
from skclustval.preprocessing._amounts import Scale, spare_rare_groups, tame
from skclustval.preprocessing._reading import (
    EITHER_ORDER,
    Reader,
    find_reader,
    is_identifier,
    may_be_codes,
)
from skclustval.preprocessing._relevance import find_repeats, weigh

KINDS = ("number", "amount", "date", "category", "unchanged", "drop")
YEARS = np.arange(1900, 2101)


@dataclass
class Treatment:
    """How one column becomes features. With the weight 0 it is dropped."""

    name: str
    kind: str
    reader: Reader
    weight: float = 1.0
    #: The user has named this column, so it stays.
    is_given: bool = False
    may_be_codes: bool = False
    n_levels: int = 0
    n_blank: int = 0
    n_wild: int = 0
    scale: Scale = field(default_factory=Scale)
    #: Why it is dropped, or counts less.
    reason: str = ""

    @property
    def is_nominal(self) -> bool:
        return self.kind == "category"

    @property
    def is_measured(self) -> bool:
        """Whether a valley between its values would be evidence of clusters."""
        is_number = self.kind in ("number", "amount", "duration", "unchanged")
        return is_number and self.n_levels > FEW_LEVELS

    @property
    def feature_names(self) -> list[str]:
        """The ends of its features' names."""
        return [f"_{one}" for one in self.reader.levels] if self.is_nominal else [""]

    def drop(self, reason: str) -> None:
        self.weight, self.reason = 0.0, reason

    def scores(self, column: Cells) -> Array:
        """Give the cells as standard scores or as codes, with the wild ones."""
        return self.scale.apply(self.reader.read(column.values))

    def encode(self, values: Array) -> Array:
        """Give the features. Two categories lie as far apart as the two of a flag."""
        if not self.is_nominal:
            return self.weight * values[:, None]
        is_level = values[:, None] == np.arange(len(self.reader.levels))
        return np.where(
            np.isnan(values[:, None]), np.nan, self.weight * 2**0.5 * is_level
        )


def examine(name: str, column: Cells, kind: str | None, is_given: bool) -> Treatment:
    """Decide what can be decided from one column alone."""
    reader = find_reader(column, None if kind == "drop" else kind)
    one = Treatment(name, reader.kind, reader, is_given=is_given)
    values = reader.read(column.values)
    levels = np.unique(values[np.isfinite(values)])
    one.n_levels, n_known = len(levels), np.count_nonzero(np.isfinite(values))
    if kind == "drop":
        one.drop("as asked")
    elif reader.fault and not (is_given and reader.levels):
        if is_given:
            raise ValueError(
                f"kinds or weights names column {name!r}, which cannot be used "
                f"({reader.fault}). Drop it, or turn it into numbers first."
            )
        if reader.fault == EITHER_ORDER or reader.kind == "nested":
            warnings.warn(f"Column {name!r} is dropped: {reader.fault}.", stacklevel=2)
        one.drop(reader.fault)
    elif not n_known and kind and not missing_mask(column.values).all():
        raise ValueError(
            f"kinds calls column {name!r} {kind!r}, but it holds no {reader.kind}. "
            "Call it a 'category', or drop it."
        )
    elif not n_known:
        one.drop("no cell holds a value")
    elif kind == "unchanged":
        one.kind = kind
    elif len(levels) == 1:
        one.drop("all rows have the same value")
    elif 2 * n_known < len(values) and not is_given:
        one.drop(f"{1 - n_known / len(values):.0%} of its cells are missing")
    elif one.kind == "number" and not is_given and is_identifier(values):
        one.kind = "identifier"
        one.drop("it numbers the rows")
    elif len(levels) == 2:
        # Standardised, the rare level of a flag would lie far from all other rows.
        one.kind = "flag"
        one.scale = Scale(centre=levels.mean(), spread=np.ptp(levels) / 2)
    elif reader.kind in ("category", "text"):
        one.kind = "category"
    else:
        if one.kind == "number" and kind is None and np.isin(levels, YEARS).all():
            one.kind = "year"
        one.may_be_codes = one.kind == "number" and may_be_codes(values)
        is_free = kind is None and one.kind in ("number", "duration")
        one.scale = Scale.of(values, None if is_free else kind == "amount")
        if one.scale.knee is not None and one.kind == "number":
            one.kind = "amount"
    return one


def compare(treatments: Sequence[Treatment], columns: Sequence[Cells]) -> None:
    """Settle what is wild, drop the columns that repeat others, and weigh the rest."""
    scores = [one.scores(c) for one, c in zip(treatments, columns, strict=True)]
    scales = spare_rare_groups([one.scale for one in treatments], scores)
    V, is_wild = tame(scales, scores)
    for at, one in enumerate(treatments):
        one.scale, one.n_wild = scales[at], int(is_wild[:, at].sum())
        one.n_blank = int(np.isnan(scores[at]).sum())
    if all(one.is_given for one in treatments):
        return
    is_nominal = np.array([one.is_nominal for one in treatments])
    has_few = is_nominal | [one.n_levels <= FEW_LEVELS + 1 for one in treatments]
    repeats = find_repeats(V, is_nominal, has_few)
    for at, source in repeats.items():
        one, other = treatments[at], treatments[source]
        is_finer = one.is_nominal and one.n_levels > other.n_levels
        if not one.is_given:
            one.drop(f"it {'subdivides' if is_finer else 'repeats'} {other.name}")
    left = [at for at, one in enumerate(treatments) if one.weight]
    is_measured = np.array([treatments[at].is_measured for at in left])
    names = [treatments[at].name for at in left]
    are_codes = np.array([treatments[at].may_be_codes for at in left])
    weights, reasons = weigh(
        V[:, left], is_nominal[left], is_measured, are_codes, names
    )
    for at, weight, reason in zip(left, weights.round(2), reasons, strict=True):
        # A group that moved the limits may be too rare to show as dependence.
        if treatments[at].is_given or scales[at].limits != scales[at].fences:
            continue
        treatments[at].weight, treatments[at].reason = float(weight), reason


def describe(one: Treatment) -> Iterator[str]:
    """Say what is done to a column, and why."""
    if not one.weight:
        yield f"dropped: {one.reason}"
        return
    if one.is_nominal:
        yield f"a feature for each of {len(one.reader.levels)} levels"
    elif one.kind == "unchanged":
        yield "left in its own unit"
    elif one.scale.knee is not None:
        yield "skewed, so on a log scale"
    else:
        yield "coded as two values" if one.kind == "flag" else "standardised"
    if one.reader.is_day_first is not None:
        yield f"read with the {'day' if one.reader.is_day_first else 'month'} first"
    if one.scale.sentinels:
        yield (
            " and ".join(f"{c:.12g}" for c in one.scale.sentinels) + " read as missing"
        )
    counts = {"missing": one.n_blank, "wild": one.n_wild}
    if filled := [f"{count:,} {what}" for what, count in counts.items() if count]:
        yield f"{' and '.join(filled)} filled"
    if one.reason:
        yield one.reason
