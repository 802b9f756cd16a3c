"""Take Pipelines apart, and put them together again."""

import copy
from collections.abc import Iterable, Iterator
from typing import Any

from sklearn.pipeline import Pipeline

from skclustval._input import shielded
from skclustval._typing import Estimator, MetricLike, Table


def flatten(estimator: Estimator, prefix: str = "") -> list[tuple[str, Estimator]]:
    """List the steps that act, with their parameters' prefixes. The last clusters."""
    if not isinstance(estimator, Pipeline):
        return [(prefix, estimator)]
    return [
        leaf
        for name, step in estimator.steps
        if _acts(step)
        for leaf in flatten(step, f"{prefix}{name}__")
    ]


def assemble(estimator: Estimator, fitted: Iterator[Estimator]) -> Estimator:
    """Give the estimator with fitted steps in place of those that `flatten` lists."""
    if not isinstance(estimator, Pipeline):
        return next(fitted)
    pipeline = copy.copy(estimator)
    pipeline.steps = [
        (name, assemble(step, fitted) if _acts(step) else step)
        for name, step in estimator.steps
    ]
    return pipeline


def _acts(step: Any) -> bool:
    return not (step is None or isinstance(step, str))


def transform_through(transformers: Iterable[Estimator], X: Table) -> Table:
    """Bring X into the space that was clustered."""
    for transformer in transformers:
        X = transformer.transform(shielded(X, transformer))
    return X


def metric_of(
    clusterer: Estimator, metric: MetricLike = "auto"
) -> tuple[MetricLike, dict]:
    """Give the metric to score a clusterer with, and its options."""
    name = type(clusterer).__name__
    if str(getattr(clusterer, "affinity", "")).startswith("precomputed"):
        raise ValueError(
            f"{name} takes precomputed similarities, but indices need features or "
            "distances. Give it the features, and let it compute the affinity."
        )
    own = getattr(clusterer, "metric", None)
    if own is None or own == "auto":
        own = "euclidean"
    if metric not in ("auto", own):
        if "precomputed" in (metric, own):
            raise ValueError(
                f"{name} has metric={own!r}, so its X cannot be scored with "
                f"metric={metric!r}. For a matrix of distances, use a clusterer with "
                "metric='precomputed', such as KMedoids, and leave metric='auto'."
            )
        return metric, {}
    params = dict(getattr(clusterer, "metric_params", None) or {})
    if own == "minkowski" and getattr(clusterer, "p", None) is not None:
        params.setdefault("p", clusterer.p)
    return own, params


def seed_inner(estimator: Estimator, seed: int) -> Estimator:
    """Set, in place, every random_state that is None."""
    unseeded = {
        name: seed
        for name, value in estimator.get_params().items()
        if value is None and name.rpartition("__")[2] == "random_state"
    }
    estimator.set_params(**unseeded)  # a frozen one returns None
    return estimator
