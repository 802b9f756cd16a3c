"""Build the public function of an index, with its signature and docstring."""

import inspect
import textwrap
from collections.abc import Callable
from inspect import Parameter
from typing import Any

import numpy as np

from skclustval._input import check_per_row
from skclustval._statistics import Data, Partition
from skclustval._typing import Table
from skclustval.metrics._registry import REGISTRY, Index, get_index, options_of

_PARAMETERS = {
    "X": """{array-like, sparse matrix} of shape (n_samples, n_features)
    The rows.""",
    "labels": """array-like of shape (n_samples,)
    Each row's cluster. -1 is noise.""",
    "previous_labels": """array-like of shape (n_samples,) or None
    The same method's labels for one cluster fewer. None stands for one cluster.""",
    "next_labels": """array-like of shape (n_samples,)
    The same method's labels for one cluster more.""",
    "last_labels": """array-like of shape (n_samples,)
    The same method's labels for the largest number of clusters tried.""",
    "metric": """str or callable, default="euclidean"
    Any metric of :func:`sklearn.metrics.pairwise_distances`, "gower", or
    "precomputed" if X holds the distances between the rows.""",
    "sample_weight": """array-like of shape (n_samples,), default=None
    How often each row counts. Fractions are rescaled to a mean of 1.""",
    "noise": """{"exclude", "nearest", "singletons", "cluster"}, default="exclude"
    What becomes of rows labelled -1. See :func:`evaluate`.""",
    "metric_params": """dict
    Options of the metric.""",
}
#: The number of clusters of each other partition in the examples.
_OTHER_K = {"previous": 2, "next": 4, "last": 8}
_OPTIONS_HEADING = "Parameters\n----------\n"
_DOCSTRING = """{description}

{notes}

Parameters
----------
{parameters}

Returns
-------
float
    The published value. {reading}

Raises
------
skclustval.exceptions.UndefinedIndexError
    If the index has no value for this input.

Examples
--------
>>> from sklearn.cluster import AgglomerativeClustering
>>> from sklearn.datasets import make_blobs
>>> from skclustval.metrics import {name}
>>> X, _ = make_blobs(120, centers=3, random_state=0)
>>> def ward(k):
...     return AgglomerativeClustering(k).fit_predict(X)
>>> print(f"{{{name}(X, {labels}):.4g}}")
{example}
"""


def score_function(name: str, *, example: str) -> Callable[..., float]:
    """Give ``<name>_score``. `example` is what the example in its docstring prints."""
    index = REGISTRY[name]
    signature = _signature(index)

    def score(*args: Any, **kwargs: Any) -> float:
        try:
            given = signature.bind(*args, **kwargs).arguments
        except TypeError as error:
            raise TypeError(f"{name}_score() {error}") from None
        return _compute(index, **given)

    score.__name__ = score.__qualname__ = f"{name}_score"
    score.__module__ = index.function.__module__
    score.__doc__ = _docstring(index, signature, example)
    score.__signature__ = signature  # type: ignore[attr-defined]
    return score


def _compute(
    index: Index,
    X: Table,
    labels: Table,
    *,
    metric: Any = "euclidean",
    metric_params: dict[str, Any] | None = None,
    sample_weight: Table = None,
    noise: str = "exclude",
    **options: Any,
) -> float:
    data = Data.read(X, metric, metric_params, sample_weight, may_shift=True)

    def read(values: Table, name: str) -> Partition:
        checked = check_per_row(values, X, data.n_rows, name)
        return Partition.from_labels(data, checked, noise)

    partition = read(labels, "labels")
    for other in other_partitions(index):
        if (values := options.pop(f"{other}_labels")) is not None:
            setattr(partition, other, read(values, f"{other}_labels"))
            _check_neighbor(partition, other)
    return get_index(index, **options)(partition)


def _check_neighbor(partition: Partition, which: str) -> None:
    other = getattr(partition, which)
    expected = {"previous": partition.k - 1, "next": partition.k + 1}.get(which)
    if expected not in (None, other.k):
        raise ValueError(
            f"labels has {partition.k} clusters, so {which}_labels must have "
            f"{expected}, not {other.k}."
        )
    if not np.array_equal(partition.rows, other.rows):  # type: ignore[arg-type]
        raise ValueError(
            f"labels and {which}_labels call different rows noise, so they cannot be "
            "compared with those rows left out. Use noise='nearest'."
        )


def _signature(index: Index) -> inspect.Signature:
    labellings = [f"{other}_labels" for other in other_partitions(index)]
    parameters = [
        Parameter(name, Parameter.POSITIONAL_OR_KEYWORD)
        for name in ("X", "labels", *labellings)
    ]
    defaults = {name: p.default for name, p in options_of(index.function).items()}
    has_metric = "features" not in index.needs or "distance_sums" in index.needs
    defaults |= {"metric": "euclidean"} if has_metric else {}
    defaults |= {"sample_weight": None, "noise": "exclude"}
    parameters += [
        Parameter(name, Parameter.KEYWORD_ONLY, default=default)
        for name, default in defaults.items()
    ]
    if has_metric:
        parameters.append(Parameter("metric_params", Parameter.VAR_KEYWORD))
    return inspect.Signature(parameters, return_annotation=float)


def _docstring(index: Index, signature: inspect.Signature, example: str) -> str:
    own = inspect.cleandoc(index.function.__doc__ or "")
    description, _, options = own.partition(_OPTIONS_HEADING)
    entries = []
    for name in signature.parameters:
        if name in options_of(index.function):
            entries.append(options)
        else:
            stars = "**" if name == "metric_params" else ""
            entries.append(f"{stars}{name} : {_PARAMETERS[name]}")
    notes = f"The formula is ``{index.formula}``"
    notes += f" ({index.reference})." if index.reference else "."
    if index.limit:
        notes += f" It takes at most {index.limit.rows:,} rows."
    k_values = [3, *(_OTHER_K[other] for other in other_partitions(index))]
    return _DOCSTRING.format(
        name=f"{index.name}_score",
        description=description.strip(),
        notes=textwrap.fill(notes, 84),
        parameters="\n".join(dict.fromkeys(entries)),
        reading=f"A search chooses {index.choice}.",
        labels=", ".join(f"ward({k})" for k in k_values),
        example=example,
    )


def other_partitions(index: Index) -> list[str]:
    """Name the partitions for other k that an index reads."""
    return [other for other in _OTHER_K if other in index.needs]
