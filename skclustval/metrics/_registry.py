"""The index registry, which drives evaluate, scorers, searches, docs and tests."""

import inspect
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from enum import StrEnum
from functools import partial
from typing import Any, TypeAlias, TypeVar

import numpy as np

from skclustval._input import check_option
from skclustval._statistics import Data, Partition, compute_together
from skclustval._typing import Array
from skclustval.exceptions import InapplicableIndexError, UndefinedIndexError
from skclustval.metrics._curve import SearchCurve
from skclustval.metrics._rules import Rule, greatest, least

#: A name, a pair of name and options, or a function of (X, labels).
IndexLike: TypeAlias = (
    "str | tuple[str, Mapping[str, Any]] | Callable[..., float] | Index"
)
Function = TypeVar("Function", bound=Callable[..., float])

REGISTRY: dict[str, "Index"] = {}
#: Reserved names, and where they belong.
_NO_INDICES = {
    "gap": "For the gap use GapStatistic, or make_cluster_scorer('gap'). ",
    "vote": "A vote needs candidates: use ClusterIndexSearch(index='vote'). ",
}


class Cost(StrEnum):
    """How the time of an index grows with n rows, p features and k clusters."""

    UNKNOWN = ""
    ROWS = "n"
    CELLS = "np"
    CENTROIDS = "nkp"
    SCATTER = "np²"
    PAIRS = "n²p"
    SORTED_PAIRS = "n²p + n² log n"

    @classmethod
    def _missing_(cls, value: object) -> "Cost":
        # Users write a cost in their own words.
        return cls.PAIRS if "n²" in str(value) else cls.UNKNOWN

    @property
    def is_quadratic(self) -> bool:
        """Whether it grows with the square of the rows."""
        return self in (Cost.PAIRS, Cost.SORTED_PAIRS)


@dataclass(frozen=True)
class RowLimit:
    """The most rows that an index takes, why, and what to do beyond them."""

    rows: int
    advice: str


@dataclass(frozen=True)
class Index:
    """A registry entry, with the options that a user chose. See `register_index`."""

    name: str
    function: Callable[..., float]
    direction: str | None = "max"
    needs: Collection[str] = ()
    rule: Rule | None = None
    reach: tuple[int, int] = (0, 0)
    min_clusters: int = 2
    bounds: tuple[float, float] = (-np.inf, np.inf)
    family: str = ""
    row_terms: Callable[..., Array] | None = None
    options: Mapping[str, Any] = field(default_factory=dict)
    judges_one: bool = True
    drifts: bool = False
    limit: RowLimit | None = None
    #: Set by `up_to`. It holds only for data on which the time is quadratic.
    time_limit: RowLimit | None = None
    accepts: Collection[str] = ("sparse", "weights")
    invariant_to: Collection[str] = ("row_order", "label_names", "shift", "unit")
    unit_power: int = 0
    formula: str = ""
    cost: Cost = Cost.UNKNOWN
    shapes: str = ""
    reference: str = ""

    @property
    def label(self) -> str:
        """The name, with any options."""
        options = ", ".join(f"{key}={value}" for key, value in self.options.items())
        return f"{self.name}({options})" if options else self.name

    @property
    def is_scorable(self) -> bool:
        """Whether one partition's value says how good it is."""
        return self.direction is not None and not self.reads_curve

    @property
    def reads_curve(self) -> bool:
        """Whether its value or its rule needs other k."""
        return self.reach != (0, 0) or not self.stands_alone

    @property
    def is_polled(self) -> bool:
        """Whether it takes part in ``index="vote"``."""
        return bool(self.family) and not self.drifts

    @property
    def stands_alone(self) -> bool:
        """Whether its value needs no partition for another k."""
        return not {"previous", "next", "last"} & set(self.needs)

    @property
    def choice(self) -> str:
        """What its rule chooses, in words."""
        text = (self._rule.__doc__ or "by its own rule").splitlines()[0]
        return text.removeprefix("Choose ").rstrip(".")

    @property
    def _rule(self) -> Rule:
        return self.rule or (least if self.direction == "min" else greatest)

    @property
    def first_k(self) -> int:
        """The least k that its rule can choose."""
        return max(self.min_clusters, 1 if self.judges_one else 2)

    @property
    def sign(self) -> int:
        """The factor that makes greater better."""
        return -1 if self.direction == "min" else 1

    @property
    def worst(self) -> float:
        return self.bounds[self.direction == "min"]

    def up_to(self, limit: RowLimit) -> "Index":
        """Give the entry with a limit on the rows, if its time is quadratic in them."""
        return replace(self, time_limit=limit)

    def statistics(self, data: Data) -> set[str]:
        """Name what it reads of a partition of this data."""
        return {*self.needs, *["distance_sums"] * self._uses_medoids(data)}

    def _uses_medoids(self, data: Data) -> bool:
        return "inertia" in self.needs and not data.has_features

    def obstacle(self, data: Data) -> str | None:
        """Say why no partition of this data has a value, if none has."""
        if "features" in self.needs and not data.has_features:
            return (
                f"needs coordinates, which metric={data.metric.name!r} does not give. "
                "Pass numeric features, or use an index of distances, such as the "
                "silhouette."
            )
        if data.is_sparse and "sparse" not in self.accepts:
            return "does not take sparse input. Pass a dense array."
        if data.is_weighted and "weights" not in self.accepts:
            return "does not take sample_weight. Repeat the rows instead."
        is_quadratic = self.cost.is_quadratic or self._uses_medoids(data)
        limit = self.limit or (self.time_limit if is_quadratic else None)
        if limit and data.n_rows > limit.rows:
            return (
                f"is limited to {limit.rows:,} rows, and X has {data.n_rows:,}: "
                f"{limit.advice}"
            )
        return None

    def check_applies(self, data: Data) -> None:
        """Raise if no partition of this data has a value."""
        if obstacle := self.obstacle(data):
            raise InapplicableIndexError(f"{self.name} {obstacle}")

    def __call__(self, partition: Partition) -> float:
        """Give the published value, or raise UndefinedIndexError."""
        self.check_applies(partition.data)
        self.check_clusters(partition)
        self._check_other_k(partition)
        with np.errstate(all="ignore"):
            value = float(self.function(partition, **self.options))
        if np.isnan(value):
            raise UndefinedIndexError(f"{self.name} is 0/0 for this partition.")
        return value

    def check_clusters(self, partition: Partition) -> None:
        """Raise if there are too few clusters, or none with two rows."""
        if not self.min_clusters <= partition.k < partition.n:
            noise = " apart from noise" if partition.coverage < 1 else ""
            raise UndefinedIndexError(
                f"Number of labels is {partition.k}{noise}. Valid values are "
                f"{self.min_clusters} to n_samples - 1 (inclusive) for {self.name}."
            )

    def _check_other_k(self, partition: Partition) -> None:
        k = partition.k
        wanted = {"next": f"k = {k + 1}", "last": "the largest k"}
        if k > 2:  # one cluster is known without being given
            wanted["previous"] = f"k = {k - 1}"
        for other, which in wanted.items():
            if other in self.needs and getattr(partition, other) is None:
                raise UndefinedIndexError(
                    f"{self.name} also needs the partition for {which}. Use "
                    f"{self.name}_score, or ClusterIndexSearch with more k."
                )

    def merits(self, values: Array, partitions: Sequence[Partition]) -> Array:
        """Apply the selection rule to a curve over k."""
        if np.isnan(values).all():
            return values
        known = options_of(self._rule) if self.options else {}
        options = {key: self.options[key] for key in known if key in self.options}
        curve = SearchCurve(partitions)
        with np.errstate(all="ignore"):
            return np.asarray(self._rule(values, curve, **options), dtype=float)


def options_of(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """Give the keyword-only parameters of a function."""
    parameters = inspect.signature(function).parameters
    return {name: p for name, p in parameters.items() if p.kind is p.KEYWORD_ONLY}


def compute_shared(indices: Iterable[Index], partitions: Sequence[Partition]) -> None:
    """Compute at once the pairwise statistics of the indices that apply."""
    indices = list(indices)
    for data in dict.fromkeys(partition.data for partition in partitions):
        applying = [index for index in indices if not index.obstacle(data)]
        needs = {need for index in applying for need in index.statistics(data)}
        compute_together([p for p in partitions if p.data is data], needs)


def register_index(
    name: str | None = None, **entry: Any
) -> Callable[[Function], Function]:
    """Add an index to ``evaluate``, the scorers and the searches.

    Decorate a function of a :class:`Partition`. Its keyword-only arguments are the
    index's options.

    Parameters
    ----------
    name : str, default=None
        The index's name, by default the function's.
    **entry
        Any of the following.

        direction : {"max", "min", None}, default="max"
            Which way is better. None if the value follows k, so that only `rule` can
            read it.
        needs : collection of str, default=()
            "features" if it needs coordinates, and "previous", "next" or "last" if it
            reads those partitions. "distance_sums", "row_extremes",
            "cluster_distances", "pair_ranks" and "inertia" name statistics that a
            search computes for all k at once.
        rule : callable, default=None
            ``rule(values, partitions)`` gives a merit for each k, and the greatest
            wins. The partitions are a list by increasing k. The rule also gets the
            options that it names. The default follows `direction`.
        reach : (int, int), default=(0, 0)
            How many smaller and larger k the function or its rule reads.
        min_clusters : int, default=2
            1 if a single cluster has a value.
        judges_one : bool, default=True
            False if a single cluster has a value, but the rule cannot choose it.
        bounds : (float, float), default=(-inf, inf)
            Its range. A scorer gives the worse end to a degenerate partition.
        family : str, default=""
            Indices of one family share one vote. ``index="vote"`` polls every index
            that has a family and does not drift.
        drifts : bool, default=False
            True if its choice tends to an end of the range, whatever the data.
        row_terms : callable, default=None
            ``row_terms(partition, rows, distance_sums)`` if the index is a sum of
            such terms over the rows, so that a sample can estimate it.
        limit : RowLimit, default=None
            The most rows that it takes.
        accepts : collection of str, default=("sparse", "weights")
            The kinds of input that it takes. Others are refused.
        invariant_to : collection of str
            What leaves it unchanged: by default "row_order", "label_names", "shift"
            and "unit".
        unit_power : int, default=0
            A change of unit multiplies the value by this power of the factor.
        formula, cost, shapes, reference : str, default=""
            Its row in the table of indices. An index whose `cost` contains "n²" is
            left out of the vote on large data.

    Returns
    -------
    callable
        A decorator, which returns the function unchanged.

    See Also
    --------
    Partition : What the function of an index receives.
    list_indices : Names all indices.

    Examples
    --------
    >>> from skclustval.metrics import evaluate, register_index
    >>> @register_index(direction="min", needs={"features"})
    ... def widest_radius(partition):
    ...     return partition.radii.max()
    >>> evaluate([[0], [1], [10], [14]], [0, 0, 1, 1], ["widest_radius"])
    widest_radius  2
    """

    def register(function: Function) -> Function:
        fields: dict[str, Any] = entry | {"cost": Cost(entry.get("cost", ""))}
        index = Index(name or function.__name__, function, **fields)
        check_option(index.direction, "direction", ["max", "min", None])
        if is_built_in(index.name):
            raise ValueError(f"{index.name!r} is built in. Choose another name.")
        REGISTRY[index.name] = index
        return function

    return register


def is_built_in(name: str) -> bool:
    """Tell whether a name belongs to skclustval, as opposed to a user."""
    module = REGISTRY[name].function.__module__ if name in REGISTRY else ""
    return name in _NO_INDICES or str(module).startswith("skclustval.")


def list_indices() -> list[str]:
    """List the names of all indices.

    Returns
    -------
    list of str
        Names for ``evaluate``, ``make_cluster_scorer`` and ``ClusterIndexSearch``.

    See Also
    --------
    evaluate : Computes many indices of one clustering.
    register_index : Adds an index of your own.

    Examples
    --------
    >>> from skclustval.metrics import list_indices
    >>> "silhouette" in list_indices()
    True
    """
    return sorted(REGISTRY)


@dataclass(frozen=True)
class _OfLabels:
    """Adapts a function of (X, labels)."""

    function: Callable[..., float]

    def __call__(self, partition: Partition, **options: Any) -> float:
        if partition.data.is_weighted:
            options = {**options, "sample_weight": partition.data.raw_weights}
        return self.function(partition.data.X, partition.labels, **options)


def _from_callable(function: Callable[..., float], options: dict[str, Any]) -> Index:
    """Give the entry of a function. A known one keeps its direction and its rule."""
    inner = function.func if isinstance(function, partial) else function
    name = getattr(inner, "__name__", type(inner).__name__)
    home = str(getattr(inner, "__module__", ""))
    entry = Index(name, function)
    if home.startswith(("skclustval.", "sklearn.")):
        entry = REGISTRY.get(name.removesuffix("_score"), entry)
    chosen = {**getattr(function, "keywords", {}), **options}
    if entry.function is not function and set(chosen) <= set(
        options_of(entry.function)
    ):
        return replace(entry, name=name, options=chosen)
    takes_weights = "sample_weight" in inspect.signature(inner).parameters
    return replace(
        entry,
        name=name,
        function=_OfLabels(function),
        options=options,
        needs={"features"} & set(entry.needs),
        row_terms=None,
        accepts=("sparse", "weights") if takes_weights else ("sparse",),
    )


def get_index(
    index: IndexLike, registry: Mapping[str, Index] = REGISTRY, /, **options: Any
) -> Index:
    """Give the entry for whatever users pass as an index."""
    if is_pair(index):
        return get_index(index[0], registry, **{**index[1], **options})  # type: ignore[index, dict-item]
    if isinstance(index, Index):
        return replace(index, options={**index.options, **options})
    if callable(index):
        return _from_callable(index, options)
    if not isinstance(index, str) or index not in registry:
        close = get_close_matches(str(index), registry, n=1)
        hint = f"Did you mean {close[0]!r}? " if close else ""
        hint = _NO_INDICES.get(str(index), hint)
        raise ValueError(
            f"Unknown index {index!r}. {hint}list_indices() names them all."
        )
    entry = registry[index]
    if not options:
        return entry
    known = list(inspect.signature(entry.function).parameters)[1:]
    if unknown := [key for key in options if key not in known]:
        raise ValueError(
            f"{index} has no option {unknown[0]!r}. Its options are {known}."
        )
    return replace(entry, options=options)


def is_pair(index: Any) -> bool:
    """Tell a name with its options from a list of two indices."""
    return (
        isinstance(index, tuple | list)
        and len(index) == 2
        and isinstance(index[1], Mapping)
    )


def get_indices(indices: Any, registry: Mapping[str, Index] = REGISTRY) -> list[Index]:
    """Give the entries for one index or several."""
    if (
        isinstance(indices, str)
        or not isinstance(indices, Collection)
        or is_pair(indices)
    ):
        return [get_index(indices, registry)]
    if not len(indices):
        raise ValueError("The list of indices is empty. list_indices() names them all.")
    return [get_index(index, registry) for index in indices]
