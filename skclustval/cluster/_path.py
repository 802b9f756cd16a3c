"""A path over k: data and numbers of clusters in, partitions out."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from skclustval._input import merge_noise, shielded
from skclustval._parallel import checkpoint
from skclustval._statistics import Data, Partition
from skclustval._typing import Array, Estimator, Matrix, Table


class Fit(NamedTuple):
    """A fitted clusterer with its labels, or the error that it raised."""

    estimator: Estimator
    labels: Any
    error: Exception | None = None


class Path:
    """Refit any clusterer for each k. Subclasses are shortcuts that share work.

    A clusterer offers a shortcut through a ``_path()`` method. One that has no number
    of clusters has `k_parameter` None, and takes ``k_values=[None]``.
    """

    #: All k cost little more than one, so they make one task.
    shares_work = False
    #: The time is spent without the GIL, so threads can run tasks.
    compiled = False
    #: Rotating and shifting the data changes no partition.
    rotation_invariant = False
    #: The parameter that the path runs over, if that is no number of clusters.
    parameter: str | None = None
    #: The values of that parameter to try, if the user names none.
    default_values: tuple[float, ...] = ()

    def __init__(self, estimator: Estimator, k_parameter: str | None) -> None:
        self.estimator, self.k_parameter = estimator, k_parameter

    @property
    def takes_weights(self) -> bool:
        """Whether `fit` accepts a `sample_weight`."""
        return has_fit_parameter(self.estimator, "sample_weight")

    def fit(
        self, X: Table, k_values: Sequence[Any], sample_weight: Array | None = None
    ) -> list[Fit]:
        """Fit for each k. A failure may be returned for one k, or raised for all."""
        _check_takes(self.estimator, sample_weight)
        return self._fit(X, k_values, sample_weight)

    def labels(self, X: Matrix, k_values: Sequence[Any]) -> list[Array]:
        """Give only the labels of checked data, and raise if any k fails."""
        fits = self.fit(X, k_values)
        raise_failures(self, k_values, fits)
        return [fit.labels for fit in fits]

    def within_ss(self, X: Matrix, k_values: Sequence[int]) -> Array:
        """Give only each partition's sum of squares within clusters."""
        data, labellings = Data(X), self.labels(X, k_values)
        return np.array(
            [
                Partition.from_labels(data, row, "nearest").within_ss
                for row in labellings
            ]
        )

    def _with_k(self, k: int | None) -> Estimator:
        estimator = clone(self.estimator)
        return (
            estimator.set_params(**{self.k_parameter: k})
            if self.k_parameter
            else estimator
        )

    def _fit(
        self, X: Table, k_values: Sequence[Any], weights: Array | None
    ) -> list[Fit]:
        return [self._fit_one(X, k, weights) for k in k_values]

    def _fit_one(self, X: Table, k: int | None, weights: Array | None) -> Fit:
        checkpoint()
        estimator = self._with_k(k)
        try:
            return Fit(estimator, fit_labels(estimator, X, weights))
        except Exception as error:
            return Fit(None, None, error)


def raise_failures(path: Path, k_values: Sequence[Any], fits: Sequence[Fit]) -> None:
    """Raise if any of the fits failed, and say for which k."""
    for k, fit in zip(k_values, fits, strict=True):
        if fit.error is not None:
            where = f" for k = {k}" if k else ""
            raise RuntimeError(
                f"{type(path.estimator).__name__} failed{where}"
                f" with {type(fit.error).__name__}: {fit.error}"
            ) from fit.error


def _check_takes(estimator: Estimator, sample_weight: Array | None) -> None:
    if sample_weight is not None and not has_fit_parameter(estimator, "sample_weight"):
        raise ValueError(
            f"{type(estimator).__name__} takes no sample_weight. Repeat the rows "
            "instead, or use a clusterer that takes weights, such as KMeans."
        )


def fit_labels(
    estimator: Estimator, X: Table, sample_weight: Array | None = None
) -> Array:
    """Fit a clusterer of any kind, and give the labels of X."""
    _check_takes(estimator, sample_weight)
    if sample_weight is not None:
        # Only `fit` is known to take them, and it may rescale them in place.
        estimator.fit(shielded(X, estimator), sample_weight=sample_weight.copy())
    elif hasattr(estimator, "fit_predict"):
        return merge_noise(np.asarray(estimator.fit_predict(shielded(X, estimator))))
    else:
        estimator.fit(shielded(X, estimator))
    labels = (
        estimator.labels_ if hasattr(estimator, "labels_") else estimator.predict(X)
    )
    return merge_noise(np.asarray(labels))
