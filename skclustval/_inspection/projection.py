"""The plane that shows most of a clustering's space."""

from typing import NamedTuple

import numpy as np
from scipy import linalg
from sklearn.decomposition import PCA

from skclustval._input import is_unreadable
from skclustval._inspection.clustering import Clustering, sample_rows
from skclustval._statistics import Data
from skclustval._typing import Array

MAX_POINTS = 20_000
#: Scaling takes memory quadratic, and time cubic, in the rows.
MAX_SCALED_POINTS = 1200


class Projection(NamedTuple):
    """Some rows on two axes."""

    rows: Array
    points: Array
    #: Each axis's share of the total variance.
    explained: Array
    #: loadings[feature, axis], or None if the rows have only distances.
    loadings: Array | None


def project(clustering: Clustering) -> Projection:
    """Find principal components, or principal coordinates if there are no features."""
    data = clustering.data
    rows = sample_rows(
        clustering.codes, MAX_POINTS if data.has_features else MAX_SCALED_POINTS
    )
    rows = rows[~is_unreadable(clustering.labels)[rows]]
    data = data.take(rows)
    if not data.has_features:
        points, explained = _principal_coordinates(data)
        return Projection(rows, _two_columns(points), _two_columns(explained)[0], None)
    parts = _principal_components(data)
    points, explained, loadings = map(_two_columns, parts)
    return Projection(rows, points, explained[0], loadings)


def _two_columns(array: Array) -> Array:
    array = np.atleast_2d(array)
    return np.pad(array, [(0, 0), (0, 2 - array.shape[1])])


def _principal_components(data: Data) -> tuple[Array, Array, Array]:
    if data.count_distinct(2) < 2:
        return np.zeros((data.n_rows, 1)), np.zeros(1), np.zeros((data.n_features, 1))
    X, n_axes = data.X, min(2, *data.X.shape)
    if data.is_sparse and min(X.shape) <= 2:
        X = X.toarray()
    if isinstance(X, np.ndarray):
        X = X - X[0].astype(float)  # PCA loses its axes at a large offset
    pca = PCA(n_axes, random_state=0).set_output(transform="default")
    points = pca.fit_transform(X)
    loadings = pca.components_.T * np.sqrt(pca.explained_variance_)
    return points, pca.explained_variance_ratio_, loadings


def _principal_coordinates(data: Data) -> tuple[Array, Array]:
    """Apply classical scaling (Gower 1966)."""
    inner = -0.5 * data.distances_to() ** 2
    inner -= inner.mean(axis=0)
    inner -= inner.mean(axis=1, keepdims=True)
    values, vectors = linalg.eigh(inner, driver="evd")
    values = np.maximum(values[::-1], 0)
    points = vectors[:, ::-1][:, :2] * np.sqrt(values[:2])
    return points, values[:2] / (values.sum() or 1)
