"""Structureless reference data, and statistics simulated on it."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from scipy import linalg

from skclustval._input import check_features, check_option
from skclustval._parallel import row_chunks, run_tasks, serial_blas
from skclustval._statistics import Data, Partition, draw_rows, make_metric
from skclustval._typing import Array
from skclustval.cluster import Path

#: Axes shorter than this share of the longest hold only rounding errors.
NEGLIGIBLE_AXIS = 1e-12
#: The cells above which a reference's memory matters: each worker holds one.
LARGE_REFERENCE = 1_000_000
#: A reference has as many rows as the weights stand for, up to this or the data's own.
MAX_WEIGHTED_ROWS = 10_000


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


@dataclass(frozen=True)
class Repeats:
    """Draws one point for each group, and scatters its rows as in the data."""

    between: Null
    groups: Array
    residuals: Array

    def draw(self, rng: np.random.Generator) -> Array:
        return self.between.draw(rng)[self.groups] + self.residuals

    def __sizeof__(self) -> int:
        return size_of_fields(self)


def with_repeats(
    fit_null: Callable[[Data, bool], Null],
    data: Data,
    groups: Array | None,
    rotation_invariant: bool,
) -> Null:
    """Fit a null, to the groups' means if any: repeats must not pass for clusters."""
    if groups is None:
        return fit_null(data, rotation_invariant)
    rows = draw_rows(Data(data.X), data.n_rows)
    # Groups are numbered as they appear in that order, whatever their names.
    _, first, codes = np.unique(groups[rows], return_index=True, return_inverse=True)
    X, codes = data.X[rows], first.argsort().argsort()[codes]
    means = Partition(Data(X), codes).means.high
    return Repeats(fit_null(Data(means), False), codes, X - means[codes])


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
        corner, edges, axes = principal_box(
            data.spanned if rotation_invariant else data
        )
    n_rows = min(round(data.n), max(data.n_rows, MAX_WEIGHTED_ROWS))
    if rotation_invariant:
        return Box(n_rows, np.zeros(len(edges)), -np.sort(-edges))
    return Box(n_rows, corner, edges, axes)


def principal_box(data: Data) -> tuple[Array, Array, Array]:
    """Give the corner, edges and axes of the box along the principal components."""
    X, mean = data.X, data.overall.high[0]
    chunks = [slice(*chunk) for chunk in row_chunks(*X.shape)]
    roots = np.sqrt(data.weights)[:, None]
    with serial_blas(X.size * min(X.shape)):
        if data.n_features > data.n_rows:
            axes = linalg.svd((X - mean) * roots, full_matrices=False)[2]
        else:
            parts = ((X[rows] - mean) * roots[rows] for rows in chunks)
            scatter: Any = sum(part.T @ part for part in parts)
            axes = np.linalg.eigh(_without_rounding(scatter))[1].T[::-1]
        scores = ((X[rows] - mean) @ axes.T for rows in chunks)
        extremes = np.array([(part.min(axis=0), part.max(axis=0)) for part in scores])
    low, high = extremes[:, 0].min(axis=0), extremes[:, 1].max(axis=0)
    # An axis points the way of its longer tail, not the way that LAPACK happens to.
    is_flipped = -low > high
    low, high = np.where(is_flipped, [-high, -low], [low, high])
    axes = np.where(is_flipped[:, None], -axes, axes)
    kept = high - low >= NEGLIGIBLE_AXIS * (high - low).max()
    return mean + low @ axes, (high - low)[kept], axes[kept]


def _without_rounding(scatter: Array) -> Array:
    """Zero the covariances that are rounding errors: on a lattice they set the axes."""
    deviations = np.sqrt(scatter.diagonal())
    return scatter * (abs(scatter) > NEGLIGIBLE_AXIS * np.outer(deviations, deviations))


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
