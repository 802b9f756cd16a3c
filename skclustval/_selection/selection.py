"""What a chooser found: the one record that its attributes, text and plots all read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol, Self

import numpy as np

from skclustval._selection.kept import Kept
from skclustval._selection.text import Summary, paragraph, summarise
from skclustval._typing import Array


class Doubt(str):
    """A reason not to trust a choice, in words, with a `code` for programs."""

    code: str

    def __new__(cls, code: str, text: str) -> Self:
        doubt = super().__new__(cls, text)
        doubt.code = code
        return doubt

    def __reduce__(self) -> tuple:
        return type(self), (self.code, str(self))


class Trace(NamedTuple):
    """One value for each candidate, the row that it picks, and how to read it."""

    values: Array
    pick: int
    hint: str = ""


class Resamples(Protocol):
    """How the winner fared when random halves of the rows were clustered."""

    @property
    def found(self) -> Array:
        """Each resampled row's cluster from 1, with 0 for noise."""

    @property
    def jaccard(self) -> Array: ...

    @property
    def confidence(self) -> Array: ...

    def consensus(self, rows: Any = None) -> Array: ...


@dataclass(frozen=True)
class Account:
    """What a judge says about its choice."""

    #: The paragraphs and tables of the summary.
    blocks: Sequence[str]
    #: For the report, in whole sentences: who chose, and how sure it is.
    method: str
    evidence: str = ""
    #: The row that came second, and by how much.
    runner_up: int | None = None
    margin: str = ""
    #: What the plots draw, by name, and each candidate's share of any vote.
    traces: Mapping[str, Trace] = field(default_factory=dict)
    votes: Array | None = None
    #: Each candidate's sum of squares within clusters, if the judge measured it.
    inertia: Array | None = None
    resamples: Resamples | None = None
    #: The runner-up has the better figure in the `margin`.
    is_outscored: bool = False
    #: The winner's series by number of clusters, if the table's rows are not that.
    levels: Mapping[int, Array] | None = None


class Labellings(Sequence):
    """Labels of the rows that were clustered, extended to all rows on demand."""

    def __init__(self, parts: list[tuple[Array | None, Array | None]]) -> None:
        #: Each has labels, and for every row the position of the label that it takes.
        self._parts = parts

    def __len__(self) -> int:
        return len(self._parts)

    def __getitem__(self, at: Any) -> Any:
        if isinstance(at, slice):
            return list(Labellings(self._parts[at]))
        labels, sources = self._parts[at]
        return labels if labels is None or sources is None else labels[sources]


@dataclass(frozen=True)
class Selection:
    """The candidates, the winner, the evidence and the doubts."""

    #: A row for each candidate, as ``results_`` shows it.
    table: Mapping[str, Array]
    #: What sets each apart, other than its number of clusters.
    settings: Sequence[str]
    #: What they run over, if not k: its name, and each one's value.
    axis: tuple[str, Array] | None
    #: Each one's labels for all rows, or None where its fit failed.
    labellings: Sequence[Any]
    winner: int
    account: Account
    doubts: Sequence[Doubt]
    #: The winner's p-value, or NaN if the chooser does not test.
    p_value: float
    #: The rows that the winner was fitted on, if not all, and the strays.
    fitted_rows: Array | None
    strays: Array
    #: The winner's table among several, and the metric that the user named.
    sensor: Any
    metric: Any
    #: Of a comparison: its ``curves_``, its ``variants_`` and its ``known_groups_``.
    curves: Mapping[str, Array] | None = None
    variants: Mapping[str, Any] | None = None
    known_groups: Sequence[Any] | None = None
    #: The greatest p-value that counts as structure.
    alpha: float = 0.05
    #: A few of the `fitted_rows`, by their positions among those.
    kept: Kept | None = None
    #: The pandas index of all rows, for displays that are not given their table.
    index: Array | None = None

    @property
    def labels(self) -> Array:
        return self.labellings[self.winner]

    @property
    def counts(self) -> Array:
        """Each candidate's number of clusters."""
        return self.table["n_clusters"]

    @property
    def significance(self) -> str:
        """The verdict of the test for structure, if there is one."""
        if np.isnan(self.p_value):
            return ""
        p_value = "below 0.001" if self.p_value < 0.001 else f"of {self.p_value:.2g}"
        subject = (
            "The clusters have"
            if self.counts[self.winner] > 1
            else "The best split has"
        )
        return f"{subject} a p-value {p_value} against a single cloud."

    def summary(self) -> Summary:
        heading, *others = self.account.blocks
        heading = f"{heading}\n{paragraph(self.significance)}".strip()
        return summarise(heading, *others, doubts=self.doubts)

    def levels(self) -> Mapping[int, Array]:
        """Give the labels of the winner's series, by their number of clusters."""
        return self.account.levels or {
            int(self.counts[row]): self.labellings[row] for row in self.winning_series()
        }

    def winning_series(self) -> list[int]:
        """List the rows that differ from the winner in k alone, one for each k."""
        # A fit that gave fewer clusters than it was asked for is no partition.
        is_whole = (self.counts > 0) & (self.counts == self.table["k"])
        rows = np.flatnonzero(is_whole).tolist()
        same = [r for r in rows if self.settings[r] == self.settings[self.winner]]
        # Without a k of its own, a clusterer's settings make the series.
        fitted = [
            row
            for row in (same if len(same) > 1 else rows)
            if self.table["valid"][row] or self.labellings[row] is not None
        ]
        by_count = {self.counts[row]: int(row) for row in [*fitted[::-1], self.winner]}
        return [by_count[count] for count in sorted(by_count)]
