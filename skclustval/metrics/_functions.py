"""What the ``<name>_score`` functions share: their body and most of their docstring.

Each is a plain definition, so that editors see its signature, and passes its arguments
on by ``compute_score(name, **locals())``.
"""

import inspect
import textwrap
from collections.abc import Callable
from typing import Any

import numpy as np

from skclustval._input import check_per_row, count_rows, cover_unreadable
from skclustval._parallel import limit_threads
from skclustval._statistics import Data, Partition
from skclustval._typing import Table
from skclustval.metrics._registry import REGISTRY, Function, Index, get_index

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

Parameters
----------
{parameters}

Returns
-------
float
{reading}

Raises
------
skclustval.exceptions.UndefinedIndexError
    If the index has no value for this input.

See Also
--------
{see_also}

Notes
-----
{notes}
{references}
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


def documented(*, example: str) -> Callable[[Function], Function]:
    """Complete the docstring of ``<name>_score``, whose example prints `example`."""

    def complete(function: Function) -> Function:
        function.__doc__ = _docstring(function, example)
        return function

    return complete


def read_data(
    X: Table,
    labels: Table,
    metric: Any,
    metric_params: dict[str, Any] | None,
    sample_weight: Table,
    noise: str,
) -> Data:
    """Check the rows and the weights that users pass to an index function."""
    readable = cover_unreadable(X, labels, metric, noise)
    if readable is not X and np.ndim(sample_weight):
        # Only X itself has the index that a Series of weights must agree with.
        sample_weight = check_per_row(sample_weight, X, count_rows(X), "sample_weight")
    return Data.read(readable, metric, metric_params, sample_weight, may_shift=True)


def compute_score(name: str, /, **arguments: Any) -> float:
    """Compute an index from the arguments of its public function."""
    with limit_threads(arguments.get("metric_params", {}).get("n_jobs")):
        return _compute(REGISTRY[name], **arguments)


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
    data = read_data(X, labels, metric, metric_params, sample_weight, noise)

    def read(values: Table, argument: str) -> Partition:
        checked = check_per_row(values, X, data.n_rows, argument)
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


def _docstring(function: Callable[..., float], example: str) -> str:
    index = REGISTRY[function.__name__.removesuffix("_score")]
    own = inspect.cleandoc(function.__doc__ or "")
    description, _, options = own.partition(_OPTIONS_HEADING)
    entries = []
    for name in inspect.signature(function).parameters:
        stars = "**" if name == "metric_params" else ""
        is_shared = name in _PARAMETERS
        entries.append(f"{stars}{name} : {_PARAMETERS[name]}" if is_shared else options)
    notes = f"The formula is ``{index.formula}``."
    notes += " The manual's page on validity indices explains the symbols."
    if index.limit:
        notes += f" It takes at most {index.limit.rows:,} rows."
    reading = f"The published value. A search chooses {index.choice}."
    k_values = [3, *(_OTHER_K[other] for other in other_partitions(index))]
    return _DOCSTRING.format(
        name=function.__name__,
        description=description.strip(),
        see_also=_see_also(index),
        notes=textwrap.fill(notes, 84),
        references=_references(index),
        parameters="\n".join(dict.fromkeys(entries)),
        reading=textwrap.indent(textwrap.fill(reading, 80), "    "),
        labels=", ".join(f"ward({k})" for k in k_values),
        example=example,
    )


def _see_also(index: Index) -> str:
    entries = {
        "evaluate : Computes many indices at once.": index.stands_alone,
        "skclustval.ClusterIndexSearch : Chooses k by this index.": True,
        "skclustval.make_cluster_scorer : Makes it a scorer.": index.is_scorable,
    }
    return "\n".join(entry for entry, applies in entries.items() if applies)


def _references(index: Index) -> str:
    if not (source := index.reference):
        return ""
    return f"\nReferences\n----------\n{source[0].upper()}{source[1:]}.\n"


def other_partitions(index: Index) -> list[str]:
    """Name the partitions for other k that an index reads."""
    return [other for other in _OTHER_K if other in index.needs]
