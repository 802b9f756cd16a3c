"""The plane that shows most of a clustering's space."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import linalg
from sklearn.decomposition import PCA, IncrementalPCA

from skclustval._input import (
    check_integer,
    column_names,
    count_columns,
    holds_numbers,
    is_table,
    is_unreadable,
    missing_as_nan,
    split_columns,
)
from skclustval._inspection.clustering import Clustering
from skclustval._selection import sample_rows
from skclustval._statistics import Data
from skclustval._typing import Array, Estimator, Table

MAX_POINTS = 20_000
#: Scaling takes memory quadratic, and time cubic, in the rows.
MAX_SCALED_POINTS = 1200


class Projection(NamedTuple):
    """Some rows on two axes."""

    rows: Array
    points: Array
    #: Each axis's share of the variance, or None if a reduction has left it unknown.
    explained: Array | None
    #: loadings[feature, axis] and the features' names, unless there are only distances.
    loadings: Array | None = None
    feature_names: list[str] | None = None
    #: The names of the axes, if they are the user's own.
    axis_names: Sequence[str] | None = None


def project(
    clustering: Clustering, components: Sequence[int] = (1, 2), embedding: Table = None
) -> Projection:
    """Find principal components, or principal coordinates if there are no features."""
    if embedding is not None:
        return read_embedding(clustering, embedding)
    axes, data = _check_components(components), clustering.data
    rows = sample_rows(
        clustering.codes, MAX_POINTS if data.has_features else MAX_SCALED_POINTS
    )
    rows = rows[~(is_unreadable(clustering.labels) | clustering.is_faulty)[rows]]
    data, steps = data.take(rows), list(clustering.transformers)
    width, loadings, names = count_columns(clustering.Z), None, None
    if not data.has_features:
        points, explained = _principal_coordinates(data, max(axes) + 1)
    elif steps and isinstance(steps[-1], PCA | IncrementalPCA):
        # Its scores are the axes, and it knows their shares of what it was given.
        pca = steps.pop()
        points, explained = (
            np.asarray(clustering.Z)[rows],
            pca.explained_variance_ratio_,
        )
        loadings, width = _loadings(pca), pca.n_features_in_
        names = clustering.names_after(steps, width)
    else:
        points, explained, loadings = _principal_components(data, max(axes) + 1)
        names = clustering.space_names
    if max(axes) >= max(points.shape[1], 2):
        raise ValueError(
            f"components={tuple(components)}, but the space that was clustered has "
            f"only {points.shape[1]}."
        )
    return Projection(
        rows,
        _take_axes(points, axes),
        None if _is_reduced(steps, width) else _take_axes(explained, axes)[0],
        None if loadings is None else _take_axes(loadings, axes),
        names,
    )


def read_embedding(clustering: Clustering, embedding: Table) -> Projection:
    """Take the user's own map, without the rows that have no place on it."""
    shape = clustering.n_rows, 2
    if not is_table(embedding) or np.shape(embedding) != shape:
        raise ValueError(
            f"embedding must have two coordinates for each row, so the shape {shape}, "
            f"not {np.shape(embedding)}. Of more columns, pass the two to draw."
        )
    if hasattr(embedding, "iloc"):
        clustering.per_row(embedding.iloc[:, 0], "embedding")
    columns = [cells for cells, _ in split_columns(embedding)]
    if not all(map(holds_numbers, columns)):
        raise ValueError("embedding must hold numbers, but has texts or dates.")
    points = np.column_stack([missing_as_nan(cells) for cells in columns]).astype(float)
    rows = np.flatnonzero(np.isfinite(points).all(axis=1) & ~clustering.is_faulty)
    if not len(rows):
        raise ValueError("embedding has no row with two finite coordinates.")
    rows = rows[sample_rows(clustering.codes[rows], MAX_POINTS)]
    own = [name for name in column_names(embedding) or () if isinstance(name, str)]
    names = own if len(own) == 2 else ["Embedding 1", "Embedding 2"]
    return Projection(rows, points[rows], None, axis_names=names)


def _check_components(components: Any) -> list[int]:
    if np.shape(components) != (2,) or components[0] == components[1]:
        raise ValueError(
            f"components must be two different numbers, such as (1, 3), not "
            f"{components!r}."
        )
    return [check_integer(one, "Each of components", 1) - 1 for one in components]


def _take_axes(array: Array, axes: list[int]) -> Array:
    """Select columns. A single one gets zeros for a second."""
    return np.pad(np.atleast_2d(array), [(0, 0), (0, 1)])[:, axes]


def _is_reduced(steps: Sequence[Estimator], width: int) -> bool:
    """Tell whether a step sums up its columns in a few, and so drops some variance."""
    for step in reversed(steps):
        given = getattr(step, "n_features_in_", width)
        params = step.get_params() if hasattr(step, "get_params") else ()
        if any(name.endswith("n_components") for name in params):
            return True
        if 2 * width <= given and not hasattr(step, "get_support"):
            return True
        width = given
    return False


def _loadings(pca: Estimator) -> Array:
    return pca.components_.T * np.sqrt(pca.explained_variance_)


def _principal_components(data: Data, count: int) -> tuple[Array, Array, Array]:
    if data.count_distinct(2) < 2:
        return np.zeros((data.n_rows, 1)), np.zeros(1), np.zeros((data.n_features, 1))
    X, n_axes = data.X, min(count, *data.X.shape)
    if data.is_sparse and min(X.shape) <= count:
        X = X.toarray()
    if isinstance(X, np.ndarray):
        X = X - X[0].astype(float)  # PCA loses its axes at a large offset
    pca = PCA(n_axes, random_state=0).set_output(transform="default")
    points = pca.fit_transform(X)
    return points, pca.explained_variance_ratio_, _loadings(pca)


def _principal_coordinates(data: Data, count: int) -> tuple[Array, Array]:
    """Apply classical scaling (Gower 1966)."""
    inner = -0.5 * data.distances_to() ** 2
    inner -= inner.mean(axis=0)
    inner -= inner.mean(axis=1, keepdims=True)
    values, vectors = linalg.eigh(inner, driver="evd")
    values = np.maximum(values[::-1], 0)
    points = vectors[:, ::-1][:, :count] * np.sqrt(values[:count])
    return points, values[:count] / (values.sum() or 1)
