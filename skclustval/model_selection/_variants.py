"""The variants of a comparison: a sensor, a preparation and a clusterer each."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skclustval._input import check_per_row
from skclustval._typing import Array, Estimator, Table
from skclustval.cluster import KMeans
from skclustval.model_selection._candidates import (
    Candidate,
    Plan,
    Series,
    expand_grid,
    grid_settings,
    prepare,
)
from skclustval.model_selection._gap import GapStatistic
from skclustval.model_selection._groups import count_prepared_rows
from skclustval.model_selection._scoring import Scored, order_by_merit
from skclustval.model_selection._stability import (
    THRESHOLDS,
    ClusterStability,
    most_clusters,
)

PARTS = ("sensor", "preparation", "clusterer")


@dataclass(eq=False)
class Variant:
    """The name of each of `PARTS`, and the candidates over k."""

    names: dict[str, Any]
    series: Series


def list_variants(
    tables: Mapping, preparations: Any, clusterers: Any, n_iter: int | None, seed: int
) -> list[Variant]:
    """List every combination, or `n_iter` random ones."""
    clusterers = {"k-means": KMeans()} if clusterers is None else clusterers
    _check_named(
        preparations, "preparations", "{'raw': None, 'scaled': StandardScaler()}"
    )
    _check_named(clusterers, "clusterers", "{'Ward': AgglomerativeClustering()}")
    for name, clusterer in clusterers.items():
        if isinstance(clusterer, type) or not hasattr(clusterer, "get_params"):
            raise ValueError(
                f"clusterers[{name!r}] must be a clusterer, such as KMeans(), not "
                f"{clusterer!r}."
            )
    steps = {name: _as_step(name, step) for name, step in preparations.items()}
    template = Pipeline([("preparation", "passthrough"), ("clusterer", KMeans())])
    grid = dict(zip(PARTS, map(list, (tables, steps, clusterers)), strict=True))
    variants = []
    for names in grid_settings(grid, n_iter, seed):
        setting = {
            "preparation": steps[names["preparation"]],
            "clusterer": clusterers[names["clusterer"]],
        }
        variants.append(Variant(names, *expand_grid(template, [setting], seed)))
    return variants


def _check_named(options: Any, name: str, example: str) -> None:
    if not isinstance(options, Mapping) or not options:
        raise ValueError(
            f"{name} must be a dict by name, such as {example}, not {options!r}."
        )


def _as_step(name: Any, step: Any) -> Estimator:
    if isinstance(step, list | tuple):
        parts = [_as_step(name, part) for part in step]
        return make_pipeline(*parts) if parts else "passthrough"
    if step is None or step == "passthrough":
        return "passthrough"
    if not isinstance(step, type):
        if hasattr(step, "fit"):
            return step
        if callable(step):
            return FunctionTransformer(step)
    raise ValueError(
        f"preparations[{name!r}] must be a transformer such as StandardScaler(), a "
        f"function of X, a list of these, or None, not {step!r}."
    )


def prepare_by_sensor(
    variants: Sequence[Variant], tables: Mapping, plan: Plan
) -> list[list[Series]]:
    """Prepare each sensor's series, and check that all describe the same rows."""
    by_sensor: dict[Any, list[Series]] = {}
    for variant in variants:
        by_sensor.setdefault(variant.names["sensor"], []).append(variant.series)
    n_rows = {}
    for sensor, all_series in by_sensor.items():
        try:
            prepare(all_series, tables[sensor], plan)
        except Exception as error:
            if sensor is not None:
                error.add_note(f"This is about X[{sensor!r}].")
            raise
        n_rows[sensor] = count_prepared_rows(all_series)
    if len(set(n_rows.values())) > 1:
        raise ValueError(
            "Every sensor must have the same samples in the same order, but their "
            f"numbers of rows are {n_rows}."
        )
    first = next(iter(tables.values()))
    for sensor, n in n_rows.items():
        if hasattr(tables[sensor], "iloc"):
            keys = tables[sensor].index.to_series()
            check_per_row(keys, first, n, f"X[{sensor!r}]")
    return list(by_sensor.values())


def pick(scored: Scored, rows: Array) -> int | None:
    """Give the best of some candidates, listed by increasing k, if any has a merit."""
    order = order_by_merit(scored.merits[rows], rows)
    return int(rows[order[0]]) if len(order) else None


def measure_gap(series: Series, **options: Any) -> dict[str, Any]:
    """Give the k that the gap statistic picks and its gap, where it applies."""
    if not series.k_name or not series.data.has_features or series.data.is_sparse:
        return {}
    with warnings.catch_warnings():
        # The table shows a pick at the edge of the range.
        warnings.filterwarnings("ignore", message=".*edge of the range")
        gap = GapStatistic(series.path.estimator, **options).fit(series.Z)
    return {
        "k_gap": gap.n_clusters_,
        "gap": gap.gap_[gap.k_values_ == gap.n_clusters_][0],
    }


def measure_stability(
    candidate: Candidate, groups: Table, **options: Any
) -> tuple[dict[str, Any], str | None]:
    """Give the stability of a candidate, and any doubt about it."""
    series, k_values = candidate.series, [candidate.k] if candidate.k else None
    n_groups = series.data.n_rows if groups is None else np.max(groups) + 1
    if (candidate.k or 1) > most_clusters(n_groups):
        return {}, "too few samples to judge stability"
    stability = ClusterStability(series.path.estimator, k_values=k_values, **options)
    stability.fit(series.Z, groups=groups)
    is_stable = stability.jaccard_.min() >= THRESHOLDS["weakest_jaccard"]
    return {
        "stability": stability.jaccard_.mean(),
        "prediction_strength": stability.prediction_strength_,
    }, None if is_stable else "an unstable cluster"
