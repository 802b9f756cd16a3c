"""The map from a table's features to a sample's leading principal axes."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from skclustval._parallel import serial_blas
from skclustval._statistics.distances import as_dense
from skclustval._statistics.sampling import Sample
from skclustval._typing import Array, Matrix


class Projection(NamedTuple):
    """From a table's features to the coordinates of a sample's points."""

    columns: Array
    origin: Array
    axes: Array | None
    #: Texts of unit length keep unequal shares of it on a few axes, so it is restored.
    is_spherical: bool

    @classmethod
    def of(cls, sample: Sample, most_axes: int) -> "Projection":
        """Keep the sample's columns, or so many axes if it has more."""
        X = sample.data.X
        axes = principal_axes(X, most_axes) if X.shape[1] > most_axes else None
        is_spherical = sparse.issparse(X) and has_unit_rows(X)
        return cls(sample.columns, sample.origin[sample.columns], axes, is_spherical)

    def __call__(self, X: Matrix) -> Array:
        X = X[:, self.columns]
        stays_sparse = sparse.issparse(X) and not self.origin.any()
        return self.turn(X if stays_sparse else as_dense(X) - self.origin)

    def turn(self, X: Matrix) -> Array:
        """Map rows that already have the sample's columns and origin."""
        points = np.ascontiguousarray(
            as_dense(X) if self.axes is None else X @ self.axes
        )
        return normalize(points) if self.is_spherical else points


def principal_axes(X: Matrix, n_axes: int) -> Array:
    """Give the leading principal axes as columns: no more than the rows can span."""
    n_axes = min(n_axes, X.shape[0] - 1, X.shape[1])
    if n_axes < 1 or X.shape[1] == 1:
        return np.eye(X.shape[1], 1)
    with serial_blas(X.size * n_axes):
        if sparse.issparse(X):  # one more axis stands in for the mean
            return randomized_svd(X, n_axes + 1, n_iter=4, random_state=0)[2].T
        solver = "covariance_eigh" if X.shape[1] <= min(len(X), 1000) else "auto"
        return PCA(n_axes, svd_solver=solver, random_state=0).fit(X).components_.T


def has_unit_rows(X: Matrix) -> bool:
    """Tell whether nearly all rows have length 1, to the precision of float16."""
    return bool(np.mean(abs((X * X).sum(axis=1) - 1) < 0.01) > 0.9)
