"""Structureless reference data, and statistics simulated on it."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import linalg

from skclustval._input import check_features, check_option
from skclustval._parallel import row_chunks, run_tasks, serial_blas
from skclustval._statistics import Data
from skclustval._statistics.distances import make_metric
from skclustval._typing import Array
from skclustval.cluster._path import Path

#: Axes shorter than this share of the longest hold only rounding errors.
NEGLIGIBLE_AXIS = 1e-12
#: The cells above which a reference's memory matters: each worker holds one.
LARGE_REFERENCE = 1_000_000


class Null(Protocol):
    """A distribution without clusters, which travels to the workers."""

    def draw(self, rng: np.random.Generator) -> Array: ...


def size_of_fields(null: Null) -> int:
    """Count a null's bytes: Dask sends what it knows to be large to a worker once."""
    parts = vars(null).values()
    return sum(getattr(part, "nbytes", sys.getsizeof(part)) for part in parts)


@dataclass(frozen=True)
class Box:
    """Uniform in a box, whose edges follow `axes` if it has any."""

    n_rows: int
    corner: Array
    edges: Array
    axes: Array | None = None

    def draw(self, rng: np.random.Generator) -> Array:
        X = rng.random((self.n_rows, len(self.edges)), self._dtype())
        X *= self.edges
        if self.axes is not None:
            X = X @ self.axes
        if self.corner.any():
            X += self.corner
        return X

    def _dtype(self) -> Any:
        """Halve a large reference, where no offset or unit needs float64."""
        is_large = self.n_rows * len(self.edges) > LARGE_REFERENCE
        is_plain = self.axes is None and not self.corner.any()
        fits = 1e-15 < self.edges.max() < 1e15
        return np.float32 if is_large and is_plain and fits else np.float64

    def __sizeof__(self) -> int:
        return size_of_fields(self)


@dataclass(frozen=True)
class UserNull:
    """Whatever the user's function draws."""

    function: Callable[[Array, np.random.Generator], Array]
    X: Array

    def draw(self, rng: np.random.Generator) -> Array:
        drawn = check_features(self.function(self.X, rng))
        if drawn.shape != self.X.shape:
            raise ValueError(
                f"reference must return an array shaped like X, {self.X.shape}, not "
                f"{drawn.shape}."
            )
        return drawn

    def __sizeof__(self) -> int:
        return size_of_fields(self)


def check_has_space(data: Data) -> None:
    """Raise if no reference can be drawn like this data."""
    if not data.has_features:
        raise ValueError(
            "References are drawn in the feature space, and "
            f"metric={data.metric.name!r} gives none. Pass numeric features, or use "
            "ClusterIndexSearch with an index of distances, such as the silhouette."
        )
    if data.is_sparse:
        raise ValueError(
            "References are dense, so they cannot stand for a sparse X. Put "
            "TruncatedSVD before the clusterer, or pass X.toarray() if it is small."
        )


def make_null(reference: Any, data: Data, rotation_invariant: bool = False) -> Null:
    """Fit "pca", "box" or a callable to the data.

    A box is left unrotated at the origin if that changes nothing for its users.
    """
    check_has_space(data)
    if callable(reference):
        return UserNull(reference, data.X)
    check_option(reference, "reference", ["pca", "box"])
    if reference == "box":
        corner, axes = data.X.min(axis=0).astype(float), None
        edges = data.X.max(axis=0) - corner
    else:
        corner, edges, axes = principal_box(data)
    if rotation_invariant:
        return Box(data.n_rows, np.zeros(len(edges)), edges)
    return Box(data.n_rows, corner, edges, axes)


def principal_box(data: Data) -> tuple[Array, Array, Array]:
    """Give the corner, edges and axes of the box along the principal components."""
    X, mean = data.X, data.overall.high[0]
    chunks = [slice(*chunk) for chunk in row_chunks(*X.shape)]
    with serial_blas(X.size * min(X.shape)):
        if data.n_features > data.n_rows:
            axes = linalg.svd(X - mean, full_matrices=False)[2]
        else:
            scatter = sum((part := X[rows] - mean).T @ part for rows in chunks)
            axes = np.linalg.eigh(scatter)[1].T[::-1]
        scores = ((X[rows] - mean) @ axes.T for rows in chunks)
        extremes = np.array([(part.min(axis=0), part.max(axis=0)) for part in scores])
    low, high = extremes[:, 0].min(axis=0), extremes[:, 1].max(axis=0)
    kept = high - low >= NEGLIGIBLE_AXIS * (high - low).max()
    return mean + low @ axes, (high - low)[kept], axes[kept]


def simulate(
    statistic: Callable[..., Array],
    null: Null,
    path: Path,
    k_values: Sequence[int],
    seed: int,
    references: range,
    *,
    n_jobs: int | None = None,
    advance: Callable = lambda: None,
) -> Array:
    """Stack ``statistic(X, path, k_values)`` of each numbered reference.

    A reference is drawn where it is clustered, from the seed and its number alone.
    """
    shared = (statistic, null, path, k_values, seed)
    return np.array(
        run_tasks(
            _simulate_one,
            references,
            *shared,
            n_jobs=n_jobs,
            compiled=path.compiled,
            advance=advance,
        )
    )


def _simulate_one(
    number: int,
    statistic: Callable[..., Array],
    null: Null,
    path: Path,
    k_values: Sequence[int],
    seed: int,
) -> Array:
    metric = make_metric(getattr(path.estimator, "metric", "euclidean"))
    X = metric.confine(null.draw(np.random.default_rng([seed, number + 1])))
    try:
        return statistic(X, path, k_values)
    except Exception as error:
        # Leaving this reference out would bias the mean of the others.
        raise RuntimeError(f"On reference data set {number + 1}, {error}") from error
