"""Fit every candidate of a search, doing shared work once."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from numbers import Number
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, ParameterSampler

from skclustval._input import (
    check_clusterer,
    check_integer,
    check_k_values,
    shielded,
)
from skclustval._parallel import progress, run_calls
from skclustval._statistics import Data, Partition
from skclustval._typing import Estimator, MetricLike, Table
from skclustval.cluster._dispatch import k_parameter, path_for
from skclustval.cluster._path import Fit, Path
from skclustval.model_selection._composition import (
    assemble,
    flatten,
    metric_of,
    seed_inner,
)


@dataclass(frozen=True)
class Plan:
    """Which numbers of clusters to fit, and what makes a partition valid."""

    k_values: Any = None
    default_k: range = range(2, 11)
    #: How many smaller and larger k the indices read. These are fitted, never chosen.
    reach: tuple[int, int] = (0, 0)
    metric: MetricLike = "auto"
    min_cluster_size: int = 1


@dataclass(eq=False)
class Candidate:
    """One setting at one k. `reason` says why it cannot be chosen."""

    series: "Series"
    k: int | None
    is_requested: bool = True
    fit: Fit = field(default_factory=lambda: Fit(None, None))
    #: The labels with noise in its nearest cluster, so that all score the same rows.
    partition: Partition | None = None
    n_clusters: int = 0
    reason: str = ""

    @property
    def params(self) -> dict[str, Any]:
        name = self.series.k_name
        return {**self.series.params, name: self.k} if name else self.series.params

    @property
    def estimator(self) -> Estimator:
        """The whole fitted estimator."""
        steps = [*self.series.transformers, self.fit.estimator]
        return assemble(self.series.template, iter(steps))


@dataclass(eq=False)
class Series:
    """The candidates that differ in k alone, by increasing k.

    Series with the same `space` cluster the same transformed table `Z`.
    """

    template: Estimator
    params: dict[str, Any]
    k_name: str | None
    path: Path
    space: tuple
    grid_k: list[int] = field(default_factory=list)
    transformers: list[Estimator] = field(default_factory=list)
    Z: Table = None
    data: Data = None  # type: ignore[assignment]
    #: The largest k that the rows allow.
    k_limit: int = 0
    error: Exception | None = None
    candidates: list[Candidate] = field(default_factory=list)


def expand_grid(
    estimator: Estimator, settings: Sequence[dict[str, Any]], seed: int
) -> list[Series]:
    """Group parameter settings into series."""
    found: dict[tuple, Series] = {}
    for setting in settings:
        template = seed_inner(
            clone(estimator).set_params(**clone(setting, safe=False)), seed
        )
        *transformers, (prefix, clusterer) = flatten(template)
        check_clusterer(clusterer)
        k_name = (name := k_parameter(clusterer)) and prefix + name
        params = {key: value for key, value in setting.items() if key != k_name}
        key = tuple((name, _identify(value)) for name, value in sorted(params.items()))
        if key not in found:
            space = tuple(_step_key(step, key) for step, _ in transformers)
            found[key] = Series(template, params, k_name, path_for(clusterer), space)
        if k_name in setting:
            found[key].grid_k.append(setting[k_name])
    return list(found.values())


def grid_settings(
    param_grid: Any, n_iter: int | None = None, seed: int = 0
) -> list[dict[str, Any]]:
    """List every combination of a grid, which may be None, or `n_iter` random ones."""
    param_grid = {} if param_grid is None else param_grid
    if n_iter is None:
        return list(ParameterGrid(param_grid))
    n_iter = check_integer(n_iter, "n_iter, unless it is None,", 1)
    sampler = ParameterSampler(param_grid, n_iter, random_state=seed)
    sampler.n_iter = len(sampler)  # at most the whole grid, without a warning
    return list(sampler)


def check_takes_k(all_series: Sequence[Series], k_values: Any) -> None:
    """Raise if `k_values` are given, but no clusterer has a number of clusters."""
    if k_values is not None and not any(series.k_name for series in all_series):
        raise ValueError(
            f"{type(all_series[0].path.estimator).__name__} has no number of clusters "
            "to take k_values. Leave them out. ClusterIndexSearch tries its other "
            "parameters through param_grid."
        )


def _identify(value: Any) -> Any:
    return repr(value) if isinstance(value, str | Number | None) else id(value)


def _step_key(prefix: str, key: tuple) -> tuple:
    """Keep the parameters that set this step, or something within or around it."""
    return prefix, tuple(
        (name, value)
        for name, value in key
        if name.startswith(prefix)
        or prefix.startswith(f"{name}__".removesuffix("steps__"))
    )


def prepare(all_series: Sequence[Series], X: Table, plan: Plan) -> None:
    """Fit each distinct chain of transformers once, and list the candidates."""
    outputs: dict[tuple, tuple[list[Estimator], Table]] = {(): ([], X)}
    checked: dict[tuple, Data] = {}
    requested = None if plan.k_values is None else check_k_values(plan.k_values)
    for series in all_series:
        if series.grid_k and requested:
            raise ValueError(
                f"Both k_values and param_grid set {series.k_name}. Keep one of them."
            )
        k_values = check_k_values(series.grid_k) if series.grid_k else requested
        try:
            metric, params = metric_of(series.path.estimator, plan.metric)
            series.transformers, series.Z = _transform(series, outputs)
            key = (series.space, _identify(metric), repr(params))
            series.data = checked[key] = checked.get(key) or Data.read(
                series.Z, metric, params
            )
        except Exception as error:
            series.error = error
        series.candidates = _list_candidates(series, k_values, plan)
    if all(series.error for series in all_series):
        raise all_series[0].error  # type: ignore[misc]


def _transform(series: Series, outputs: dict) -> tuple[list[Estimator], Table]:
    for depth, (_, step) in enumerate(flatten(series.template)[:-1]):
        if (chain := series.space[: depth + 1]) not in outputs:
            fitted, X = outputs[chain[:-1]]
            Z = (
                step.fit_transform(shielded(X, step))
                if hasattr(step, "fit_transform")
                else step.fit(shielded(X, step)).transform(shielded(X, step))
            )
            outputs[chain] = ([*fitted, step], Z)
    return outputs[series.space]


def _list_candidates(
    series: Series, k_values: list[int] | None, plan: Plan
) -> list[Candidate]:
    if series.error is not None:
        ks = (k_values or plan.default_k) if series.k_name else [None]
        return [Candidate(series, k, reason=_describe(series.error)) for k in ks]
    if series.k_name is None:
        return [Candidate(series, None)]
    below, above = plan.reach
    n_rows = series.data.n_rows
    n_distinct = series.data.count_distinct(max(k_values or plan.default_k) + above + 1)
    series.k_limit = max(min(n_distinct, n_rows - 1), 1)
    k_values = (
        k_values
        or [k for k in plan.default_k if k <= series.k_limit]
        or [plan.default_k[0]]
    )
    neighbors = {k + step for k in k_values for step in range(-below, above + 1)}
    candidates = [
        Candidate(series, k, k in k_values) for k in sorted(neighbors) if k >= 1
    ]
    for candidate in candidates:
        if (candidate.k or 0) > series.k_limit:
            candidate.n_clusters = min(candidate.k or 0, n_distinct)
            candidate.reason = (
                f"X has {n_rows} sample(s), {n_distinct} of them distinct: too few to "
                f"judge {candidate.k} clusters"
            )
    return candidates


def fit_candidates(
    all_series: Sequence[Series],
    plan: Plan,
    n_jobs: int | None = None,
    verbose: int = 0,
) -> list[Candidate]:
    """Fit prepared series, and give the candidates that were asked for."""
    batches: list[list[Candidate]] = []
    for series in all_series:
        if to_fit := [one for one in series.candidates if not one.reason]:
            batches += (
                [to_fit] if series.path.shares_work else [[one] for one in to_fit]
            )
    calls = [(b[0].series.path, [one.k for one in b], b[0].series.Z) for b in batches]
    compiled = all(series.path.compiled for series in all_series)
    with progress(len(calls), "Fitting candidates", verbose) as advance:
        results = run_calls(
            _fit_path, calls, n_jobs=n_jobs, compiled=compiled, advance=advance
        )
    for batch, fits in zip(batches, results, strict=True):
        for candidate, fit in zip(batch, fits, strict=True):
            _record(candidate, fit, plan.min_cluster_size)
    for series in all_series:
        _link_neighbors(series.candidates)
    return [
        one for series in all_series for one in series.candidates if one.is_requested
    ]


def _fit_path(path: Path, k_values: list, Z: Table) -> list[Fit]:
    try:
        return path.fit(Z, k_values)
    except Exception as error:
        return [Fit(None, None, error)] * len(k_values)


def _describe(error: Exception) -> str:
    return f"{type(error).__name__}: {error}"


def _record(candidate: Candidate, fit: Fit, min_cluster_size: int) -> None:
    candidate.fit = fit
    if fit.error is not None:
        candidate.reason = _describe(fit.error)
        return
    partition = Partition.from_labels(candidate.series.data, fit.labels, "nearest")
    candidate.n_clusters = len(partition.names)
    if not candidate.n_clusters:
        candidate.reason = "every row is noise"
    elif candidate.k not in (None, candidate.n_clusters):
        candidate.reason = (
            f"asked for {candidate.k} clusters but got {candidate.n_clusters}"
        )
    else:
        candidate.partition = partition
        if (smallest := int(partition.sizes.min())) < min_cluster_size:
            candidate.reason = (
                f"a cluster has {smallest} row(s), below "
                f"min_cluster_size={min_cluster_size}"
            )


def _link_neighbors(candidates: list[Candidate]) -> None:
    by_k = {one.k: one.partition for one in candidates if one.k and one.partition}
    asked = [one.partition for one in candidates if one.is_requested and one.partition]
    for k, partition in by_k.items():
        partition.previous, partition.next = by_k.get(k - 1), by_k.get(k + 1)
        partition.last = asked[-1] if asked else None


def refuse_all(candidates: Sequence[Candidate], reasons: Sequence[str]) -> None:
    """Raise because no candidate can be chosen."""
    listed = "".join(f"\n- {reason}" for reason in list(dict.fromkeys(reasons))[:5])
    mend = (
        "\nTiny clusters are usually outliers: remove those rows, or lower "
        "min_cluster_size to let them be clusters."
        if "min_cluster_size" in listed
        else ""
    )
    cause = next((one.fit.error for one in candidates if one.fit.error), None)
    raise ValueError(
        f"None of the {len(candidates)} candidates is valid:{listed}{mend}"
    ) from cause


def valid_candidates(candidates: Sequence[Candidate]) -> list[Candidate]:
    """Give the candidates that can be chosen, or raise if there are none."""
    valid = [one for one in candidates if not one.reason]
    if not valid:
        refuse_all(candidates, [one.reason for one in candidates])
    return valid


def tabulate_curves(
    candidates: Sequence[Candidate], curves: dict[str, Any]
) -> dict[str, Any]:
    """Give ``results_`` from curves over the valid candidates, with NaN elsewhere."""
    valid = np.array([not one.reason for one in candidates])
    columns = np.full((len(curves), len(candidates)), np.nan)
    columns[:, valid] = list(curves.values())
    return describe_candidates(candidates) | {
        **dict(zip(curves, columns, strict=True)),
        "valid": valid,
        "reason": np.array([one.reason for one in candidates], dtype=object),
    }


def describe_candidates(candidates: Sequence[Candidate]) -> dict[str, Any]:
    """Give the columns of ``results_`` that every search has."""
    params = [candidate.params for candidate in candidates]
    names = dict.fromkeys(name for one in candidates for name in one.series.params)
    return {
        "k": np.array([one.k or one.n_clusters for one in candidates]),
        **{
            f"param_{name}": np.fromiter((row.get(name) for row in params), object)
            for name in names
        },
        "params": np.fromiter(params, object),
        "n_clusters": np.array([one.n_clusters for one in candidates]),
    }
