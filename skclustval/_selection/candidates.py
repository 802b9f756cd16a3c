"""Fit the candidates of every setting, doing shared work once."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import starmap
from typing import Any

import numpy as np

from skclustval._parallel import progress, run_calls
from skclustval._pipelines import assemble
from skclustval._selection.k_range import first_range
from skclustval._selection.problem import Plan, Setting
from skclustval._selection.spaces import Space
from skclustval._selection.text import clusters, name_setting
from skclustval._statistics import Partition
from skclustval._typing import Array, Estimator, Table
from skclustval.cluster import Fit, Path

NO_FIT = Fit(None, None)
NOISE_ONLY = "every row is noise"


@dataclass(frozen=True, eq=False)
class Candidate:
    """One setting at one k. `reason` says why it cannot be chosen."""

    setting: Setting
    space: Space
    #: The value of its setting's parameter `k_name`, if there is one.
    value: Any
    fit: Fit = NO_FIT
    #: The labels with noise in its nearest cluster, so that all score the same rows.
    partition: Partition = None  # type: ignore[assignment]
    n_clusters: int = 0
    reason: str = ""

    @property
    def k(self) -> int | None:
        """The number of clusters that was asked for, if any."""
        return self.value if self.setting.sets_k else None

    @property
    def params(self) -> dict[str, Any]:
        name = self.setting.k_name
        return (
            {**self.setting.params, name: self.value} if name else self.setting.params
        )

    @property
    def estimator(self) -> Estimator:
        """The whole fitted estimator."""
        steps = [*self.space.transformers, self.fit.estimator]
        return assemble(self.setting.template, iter(steps))

    @property
    def name(self) -> str:
        is_own = self.setting.path.parameter
        setting = (
            name_setting(self.params)
            if is_own and not self.space.panel
            else self.setting.name
        )
        return clusters(self.n_clusters) + (f" ({setting})" if setting else "")


class Pool:
    """The candidates so far. It grows as the range does."""

    def __init__(
        self,
        plan: Plan,
        spaces: Mapping[Setting, Space | Exception],
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self.plan, self._options = plan, (n_jobs, verbose)
        self._known: dict[tuple[Setting, int | None], Candidate] = {}
        spaces = self.spaces = {setting: spaces[setting] for setting in plan.settings}
        #: The k that may be chosen. Some around them are fitted for the judge alone.
        self.asked: dict[Setting, list[Any]] = {setting: [] for setting in spaces}
        self.add({setting: self._first_k(setting) for setting in spaces})

    @property
    def candidates(self) -> list[Candidate]:
        return [self._known[one, k] for one, ks in self.asked.items() for k in ks]

    @property
    def valid(self) -> list[Candidate]:
        return [one for one in self.candidates if not one.reason]

    @property
    def open_spaces(self) -> list[Space]:
        spaces = dict.fromkeys(self.spaces.values())
        return [space for space in spaces if isinstance(space, Space)]

    def curve(self, setting: Setting) -> list[Partition]:
        """Give all of a setting's partitions, by increasing k."""
        fitted = [c for (one, _), c in self._known.items() if one is setting]
        return sorted((c.partition for c in fitted if c.partition), key=lambda p: p.k)

    def finest_plain(self, leader: Candidate) -> Candidate:
        """Give the leader, or a finer candidate whose clusters are all plainly apart.

        Indices and the gap reward merging two such clusters wherever a third is much
        farther or larger.
        """
        setting, survey = leader.setting, leader.space.survey
        if not leader.k:
            return leader
        for finer in (self._known[setting, k] for k in self.asked[setting]):
            k = leader.n_clusters
            is_seen = finer.n_clusters in survey.counts(k)
            if finer.reason or not (is_seen or finer.n_clusters == k + 1):
                continue
            if survey.is_plain(finer.partition.labels) and (
                is_seen or not adds_a_needless_cut(finer, leader)
            ):
                leader = finer
        return leader

    def k_limit(self, space: Space, most: int) -> int:
        """Give the largest k that the rows allow, or `most` if that is less."""
        limit = min(space.data.count_distinct(most), int(space.data.n) - 1)
        if self.plan.most_k:
            limit = min(limit, self.plan.most_k(space.n_specimens))
        return max(limit, 1)

    def within_limit(self, space: Space, k_values: Iterable[int]) -> list[int]:
        """Keep those of the automatic k that the rows, and any groups, can bear."""
        k_values = sorted(k_values)
        limit = self.k_limit(space, max(k_values, default=1))
        return [k for k in k_values if k <= min(limit, max(space.n_specimens - 1, 1))]

    def _first_k(self, setting: Setting) -> Sequence[Any]:
        space, usual = self.spaces[setting], self.plan.usual_k
        if setting.k_name is None:
            return [None]
        if not setting.sets_k:
            return sorted(set(setting.grid_k or setting.path.default_values))
        if given := self.plan.given_k(setting):
            return [k for k in given if k >= setting.least_k]
        if isinstance(space, Exception):
            return usual
        usual = [k for k in usual if k <= (setting.most_usual_k or k)]
        return (
            self.within_limit(space, first_range(usual, space, self.plan)) or usual[:1]
        )

    def add(self, wanted: Mapping[Setting, Sequence[Any]]) -> None:
        """Fit settings at more k."""
        batches: list[tuple[Setting, Space, list]] = []
        for setting, k_values in wanted.items():
            self.asked[setting] = sorted({*self.asked[setting], *k_values})
            space = self.spaces[setting]
            if (ks := self._rule_out(setting, k_values)) and isinstance(space, Space):
                parts = [ks] if setting.path.shares_work else [[k] for k in ks]
                batches += [(setting, space, part) for part in parts]
        calls = [
            (one.path, ks, space.panel or space.Z, _weights_for(one.path, space))
            for one, space, ks in batches
        ]
        n_jobs, verbose = self._options
        compiled = all(setting.path.compiled for setting in wanted)
        if any(space.panel for _, space, _ in batches):
            # Its families build on one another, and each uses all cores by itself.
            results = list(starmap(_fit_path, calls))
        else:
            with progress(len(calls), "Fitting candidates", verbose) as advance:
                results = run_calls(
                    _fit_path, calls, n_jobs=n_jobs, compiled=compiled, advance=advance
                )
        for (setting, space, ks), fits in zip(batches, results, strict=True):
            for k, fit in zip(ks, fits, strict=True):
                self._known[setting, k] = _check(setting, space, k, fit, self.plan)
        for setting in wanted:
            self._link(setting)

    def _rule_out(self, setting: Setting, k_values: Sequence[Any]) -> list[Any]:
        """Record the k that cannot be fitted, and give the others that are new."""
        space: Any = self.spaces[setting]
        if setting.sets_k and k_values:
            steps = range(-self.plan.reach[0], self.plan.reach[1] + 1)
            k_values = sorted({max(k + step, 1) for k in k_values for step in steps})
        new = [k for k in k_values if (setting, k) not in self._known]
        if isinstance(space, Exception):
            for k in new:
                failed = Fit(None, None, space)
                self._known[setting, k] = _check(setting, space, k, failed, self.plan)
            return []
        if not (new and setting.sets_k):
            return new
        limit = self.k_limit(space, new[-1])
        for k in (k for k in new if k > limit):
            n_distinct = space.data.count_distinct(k)
            reason = (
                f"X has {space.data.n_rows} sample(s), {n_distinct} of them distinct"
                if k > min(n_distinct, space.data.n - 1)
                else f"X has {space.n_specimens} samples or groups"
            ) + f": too few to judge {k} clusters"
            self._known[setting, k] = Candidate(
                setting, space, k, n_clusters=min(k, n_distinct), reason=reason
            )
        return [k for k in new if k <= limit]

    def _link(self, setting: Setting) -> None:
        """Tell each partition of its neighbours in k, which some indices read."""
        by_k = {partition.k: partition for partition in self.curve(setting)}
        asked = [by_k[k] for k in self.asked[setting] if k in by_k]
        for k, partition in by_k.items() if setting.sets_k else ():
            partition.previous, partition.next = by_k.get(k - 1), by_k.get(k + 1)
            partition.last = asked[-1] if asked else None

    def __del__(self) -> None:
        # The links are cycles, which would hold the rows until a full collection.
        for one in self._known.values():
            if partition := one.partition:
                partition.previous = partition.next = partition.last = None


def adds_a_needless_cut(finer: Candidate, leader: Candidate) -> bool:
    """Tell of one more cut, which would go unnoticed among many plain clusters."""
    share = leader.space.survey.plain_share
    return finer.n_clusters == leader.n_clusters + 1 and (
        share(finer.partition.labels) < share(leader.partition.labels)
    )


def _weights_for(path: Path, space: Space) -> Array | None:
    is_wanted = space.data.is_weighted and path.takes_weights
    return space.data.raw_weights if is_wanted else None


def _fit_path(path: Path, k_values: list, Z: Table, weights: Array | None) -> list[Fit]:
    try:
        return path.fit(Z, k_values, weights)
    except Exception as error:
        return [Fit(None, None, error)] * len(k_values)


def _check(setting: Setting, space: Any, k: Any, fit: Fit, plan: Plan) -> Candidate:
    if fit.error is not None:
        reason = f"{type(fit.error).__name__}: {fit.error}"
        return Candidate(setting, space, k, fit, reason=reason)
    partition = Partition.from_labels(space.data, fit.labels, "nearest")
    found, least, reason = len(partition.names), plan.min_cluster_size or 0, ""
    if not found or (setting.sets_k and k != found):
        reason = f"asked for {k} clusters but got {found}" if found else NOISE_ONLY
        return Candidate(setting, space, k, fit, n_clusters=found, reason=reason)
    if (smallest := partition.sizes.min()) < least > 1:
        reason = f"a cluster has {smallest:g} row(s), below min_cluster_size={least}"
    if setting.path.parameter and found not in (plan.k_values or [found]):
        reason = f"it has {clusters(found)}, and {found} is not in k_values"
    return Candidate(setting, space, k, fit, partition, found, reason)


def refuse_all(candidates: Sequence[Candidate], reasons: Sequence[str]) -> None:
    """Raise because no candidate can be chosen."""
    listed = "".join(f"\n- {reason}" for reason in list(dict.fromkeys(reasons))[:5])
    mend = "\nLower min_cluster_size." if "min_cluster_size" in listed else ""
    cause = next((one.fit.error for one in candidates if one.fit.error), None)
    raise ValueError(
        f"None of the {len(candidates)} candidates is valid:{listed}{mend}"
    ) from cause


def describe_candidates(candidates: Sequence[Candidate]) -> dict[str, Array]:
    """Give the columns of ``results_`` that say what each candidate is."""
    params = [candidate.params for candidate in candidates]
    names = dict.fromkeys(
        name
        for one in candidates
        for name in one.params
        if not (one.k and name == one.setting.k_name)
    )
    return {
        "k": np.array([one.k or one.n_clusters for one in candidates]),
        **{
            f"param_{name}": np.fromiter((row.get(name) for row in params), object)
            for name in names
        },
        "params": np.fromiter(params, object),
        "n_clusters": np.array([one.n_clusters for one in candidates]),
    }


def tabulate_curves(
    candidates: Sequence[Candidate], curves: Mapping[str, Any]
) -> dict[str, Array]:
    """Give ``results_`` from curves over the valid candidates, with NaN elsewhere."""
    valid = np.array([not one.reason for one in candidates])
    columns = np.full((len(curves), len(candidates)), np.nan)
    columns[:, valid] = list(curves.values())
    return describe_candidates(candidates) | {
        **dict(zip(curves, columns, strict=True)),
        "valid": valid,
        "reason": np.array([one.reason for one in candidates], dtype=object),
    }


def say_tried(candidates: Sequence[Candidate]) -> str:
    """Say what a winner was chosen from."""
    if len(candidates) == 1:
        return "the only candidate"
    counts = sorted(one.n_clusters for one in candidates if one.n_clusters)
    span = f"{counts[0]} to {counts[-1]}" if counts[0] < counts[-1] else counts[0]
    return f"among {len(candidates)} candidates with {span} clusters"
