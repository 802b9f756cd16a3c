"""Label the rows that a scorer is given, with any fitted clusterer."""

import inspect
from typing import NamedTuple

import numpy as np
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.utils import _safe_indexing, get_tags

from skclustval._input import check_clusterer
from skclustval._statistics import Data
from skclustval._typing import Array, Estimator, MetricLike, Table
from skclustval.cluster._path import fit_labels
from skclustval.model_selection._composition import (
    flatten,
    locate,
    metric_of,
    transform_through,
)


class Labelled(NamedTuple):
    """Rows in the space that was clustered, with their labels and who gave them."""

    data: Data
    labels: Array
    clusterer: Estimator


def label_rows(
    estimator: Estimator,
    X: Table,
    metric: MetricLike = "auto",
    sample_weight: Table = None,
) -> Labelled:
    """Label X. ``labels_`` are only ever paired with the rows that they belong to."""
    transformers, clusterer, selector = locate(estimator)
    check_clusterer(clusterer)
    if metric == "auto":
        metric = getattr(selector, "metric", metric)
    metric, params = metric_of(clusterer, metric)
    Z = transform_through(transformers, X)
    try:
        data = Data.read(Z, metric, params, sample_weight)
    except ValueError as error:
        if metric != "precomputed":
            raise
        raise ValueError(
            f"{error} Held-out rows of a precomputed matrix have no distances to one "
            "another: score on the fitted rows, with cv=FullDataSplit()."
        ) from None
    if selector is not None:
        labels = selector._assignment.predict(Z)
    elif hasattr(clusterer, "predict"):
        labels = np.asarray(clusterer.predict(Z))
    elif (X_train := _training_rows(estimator)) is None:
        labels = fit_labels(clone(clusterer), Z)
    else:
        training = Data.read(transform_through(transformers, X_train), metric, params)
        labels = np.asarray(clusterer.labels_)
        if not training.equals(data):
            labels = labels[training.read_new(Z).nearest(training)]
    return Labelled(data, labels, clusterer)


def _training_rows(estimator: Estimator) -> Table:
    """Find the rows on which cross-validation has just fitted this estimator.

    A clusterer without ``predict`` keeps no rows, and a scorer is passed none, so the
    calling frame is the only place that has them. Outside cross-validation there is no
    such frame, and the rows to score are clustered afresh, which is slower but sound.
    """
    if isinstance(flatten(estimator)[-1][1], FrozenEstimator):
        return None  # its labels_ are of other rows than the fold's
    frame = inspect.currentframe()
    while frame := frame and frame.f_back:
        if frame.f_globals.get("__name__", "").startswith("sklearn.model_selection"):
            names = frame.f_locals
            if names.get("estimator") is estimator and {"X", "train"} <= set(names):
                # Not the frame's X_train, which the fit may have overwritten.
                rows = _safe_indexing(names["X"], names["train"])
                if get_tags(estimator).input_tags.pairwise:
                    return _safe_indexing(rows, names["train"], axis=1)
                return rows
    return None
