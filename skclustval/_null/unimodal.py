"""References that have one mode but keep the data's skew and tails."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri
from scipy.stats import rankdata

from skclustval._null.references import principal_box, size_of_fields
from skclustval._statistics import Data, one_mode
from skclustval._typing import Array


@dataclass(frozen=True)
class Independent:
    """Independent margins, turned onto `axes` and moved to `centre`.

    `quantiles` has a sorted column for each margin.
    """

    quantiles: Array
    centre: Array | float = 0.0
    axes: Array | None = None

    def draw(self, rng: np.random.Generator) -> Array:
        X = _look_up(self.quantiles, rng.random(self.quantiles.shape))
        return (X if self.axes is None else X @ self.axes) + self.centre

    def __sizeof__(self) -> int:
        return size_of_fields(self)


@dataclass(frozen=True)
class Copula:
    """Margins joined by a Gaussian copula, whose correlation is `loadings` squared.

    Each draw has just that correlation and the margins' variances. Were they left to
    chance, the references would vary for reasons that have nothing to do with clusters,
    and hide real ones.
    """

    quantiles: Array
    loadings: Array

    def draw(self, rng: np.random.Generator) -> Array:
        n_rows = len(self.quantiles)
        normal = rng.standard_normal((n_rows, self.loadings.shape[1]))
        white = np.linalg.qr(normal - normal.mean(axis=0))[0] * np.sqrt(n_rows)
        X = _look_up(self.quantiles, ndtr(white @ self.loadings.T))
        return _with_spread(X, self.quantiles.std(axis=0))

    def __sizeof__(self) -> int:
        return size_of_fields(self)


def along_principal_axes(data: Data, rotation_invariant: bool = False) -> Independent:
    """Fit independent margins to the principal components.

    They are left unrotated at the origin if that changes nothing for their users.
    """
    centre, axes = data.overall.high[0], principal_box(data)[2]
    quantiles = unimodal_quantiles((data.X - centre) @ axes.T)
    if rotation_invariant:
        return Independent(quantiles)
    return Independent(quantiles, centre, axes)


def gaussian_copula(X: Array) -> Copula:
    """Fit a margin to each feature, and join them as the features' ranks are joined.

    The idea is that of Helgeson, Vock and Bair (2021), with another fit of the margins.
    """
    scores = ndtri(rankdata(X, axis=0) / (len(X) + 1))
    scores = _with_spread(scores, 1 / np.sqrt(len(X)))
    # Centred, the rows span one axis fewer than their number.
    _, lengths, axes = np.linalg.svd(scores, full_matrices=False)
    signs = np.where(axes.sum(axis=1) < 0, -1, 1)
    return Copula(unimodal_quantiles(X), (axes.T * lengths * signs)[:, : len(X) - 1])


def unimodal_quantiles(X: Array) -> Array:
    """Give each column's nearest unimodal quantiles, centred, with its variance."""
    fitted = np.column_stack([one_mode(column) for column in np.sort(X.T)])
    return _with_spread(fitted, X.std(axis=0))


def _look_up(quantiles: Array, levels: Array) -> Array:
    """Interpolate each column's quantiles at levels from 0 to 1."""
    positions = levels * (len(quantiles) - 1)
    below = np.minimum(positions.astype(np.intp), len(quantiles) - 2)
    low, high = (np.take_along_axis(quantiles, below + i, 0) for i in (0, 1))
    return low + (positions - below) * (high - low)


def _with_spread(X: Array, deviations: Array | float) -> Array:
    spread = X.std(axis=0)
    return (X - X.mean(axis=0)) * (deviations / np.where(spread, spread, 1))
