"""The variants of a comparison: a sensor, a preparation and a clusterer each."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from scipy import sparse
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skclustval._input import check_features, count_rows, is_table
from skclustval._selection import Setting, grid_points, list_settings
from skclustval._typing import Estimator, Table
from skclustval.cluster import KMeans
from skclustval.model_selection.comparison._scans import find_rows_that_vary

PARTS = ("sensor", "preparation", "clusterer")


def list_variants(
    tables: Mapping, preparations: Any, clusterers: Any, n_iter: int | None, seed: int
) -> list[Setting]:
    """List every combination, or `n_iter` random ones, with `PARTS` as its params."""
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
    points, variants = grid_points(grid, n_iter, seed), []
    varied = [part for part in PARTS if len({names[part] for names in points}) > 1]
    for names in points:
        point = {
            "preparation": steps[names["preparation"]],
            "clusterer": clusterers[names["clusterer"]],
        }
        (setting,) = list_settings(template, [point], seed)
        variants.append(
            replace(
                setting,
                params={part: names[part] for part in PARTS},
                name=" / ".join(str(names[part]) for part in varied or ["preparation"]),
                sensor=names["sensor"],
            )
        )
    return variants


def blame_cell(error: Exception, variant: Setting, X: Table) -> Exception:
    """Name the text, missing cell or flat scan that a preparation may fail on."""
    if not (variant.steps and is_table(X)) or sparse.issparse(X):
        return error
    try:
        check_features(X)
    except ValueError as error_in_table:
        fault = str(error_in_table)
    else:
        if not (n_flat := count_rows(X) - len(find_rows_that_vary(X))):
            return error
        fault = f"{n_flat} scan(s) are flat, so they cannot be scaled. Leave them out."
    said = str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
    name = variant.params["preparation"]
    blamed = ValueError(f"The preparation {name!r} failed ({said}). {fault}")
    blamed.__cause__ = error
    return blamed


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
