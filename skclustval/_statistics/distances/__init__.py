"""Metrics: each reads its kind of input and measures tiles of distances."""

from typing import Any

import numpy as np

from skclustval._statistics.distances.base import (
    Function,
    Haversine,
    Metric,
    Points,
    Precomputed,
    as_dense,
    csr_parts,
    gather_panels,
)
from skclustval._statistics.distances.gower import Gower
from skclustval._statistics.distances.norms import (
    Cosine,
    Minkowski,
    Whitened,
    find_zero_rows,
)
from skclustval._statistics.distances.ratios import Ratio, ratio_factors
from skclustval._typing import MetricLike

__all__ = [
    "Cosine",
    "Gower",
    "Metric",
    "Minkowski",
    "Points",
    "Precomputed",
    "Ratio",
    "Whitened",
    "as_dense",
    "csr_parts",
    "find_zero_rows",
    "gather_panels",
    "make_metric",
]

_ALIASES = {"l2": "euclidean", "l1": "manhattan", "cityblock": "manhattan"}
_MINKOWSKI_POWERS = {1: "manhattan", 2: "euclidean", np.inf: "chebyshev"}
#: scikit-learn's functions take these, which change no distance.
_IGNORED_OPTIONS = ("n_jobs", "working_memory")
#: Other metrics check their options themselves.
_OPTIONS = {
    "precomputed": (),
    "seuclidean": ("V",),
    "mahalanobis": ("VI",),
    "gower": ("categorical", "weights", "no_overlap"),
}


def make_metric(name: MetricLike, params: dict[str, Any] | None = None) -> Metric:
    """Give the quickest implementation of a metric."""
    params = {k: v for k, v in (params or {}).items() if k not in _IGNORED_OPTIONS}
    if not isinstance(name, str):
        return Function(name, params) if callable(name) else Metric(name, params)
    name = _ALIASES.get(name, name)
    if (
        name == "minkowski"
        and set(params) <= {"p"}
        and params.get("p", 2) in _MINKOWSKI_POWERS
    ):
        name, params = _MINKOWSKI_POWERS[params.get("p", 2)], {}
    if unknown := [key for key in params if key not in _OPTIONS.get(name, params)]:
        raise ValueError(
            f"An option of metric={name!r} must be one of {list(_OPTIONS[name])}, not "
            f"{unknown[0]!r}."
        )
    if name == "precomputed":
        return Precomputed(name)
    if name == "haversine":
        return Haversine(name, params)
    if name == "gower":
        return Gower(name, params)
    if name in ("seuclidean", "mahalanobis"):
        return Whitened(name, params)
    if not params and name in ("cosine", "correlation"):
        return Cosine(name)
    if not params and name in ("euclidean", "sqeuclidean", "manhattan", "chebyshev"):
        return Minkowski(name)
    if not params and name in ratio_factors(1):
        return Ratio(name)
    return Metric(name, params)
