"""How clusters relate to the way the samples were measured: batches and repeats."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_mutual_info_score
from sklearn.metrics.cluster import pair_confusion_matrix

from skclustval._input import NOISE, column_names
from skclustval._selection import Doubt, encode_groups
from skclustval._typing import Array, Table
from skclustval.model_selection.comparison._samples import Samples

#: Clusters follow a batch if it accounts for more of them than it leaves.
FOLLOWS = 0.5


def read_batches(batch: Table, samples: Samples) -> dict[Any, Array]:
    """Give the codes of each column of `batch`, by its name."""
    if batch is None:
        return {}
    if isinstance(batch, Mapping):
        columns = dict(batch)
    elif hasattr(batch, "iloc") and batch.ndim == 2:
        columns = dict(batch.items())
    elif names := column_names(batch):
        columns = {name: batch[name] for name in names}
    elif np.ndim(batch) == 2:
        columns = dict(enumerate(np.asarray(batch, object).T))
    else:
        columns = {getattr(batch, "name", None) or None: batch}
    return {
        name: encode_groups(samples.per_sample(column, "batch"))[0]
        for name, column in columns.items()
    }


def follow_batches(batches: Mapping[Any, Array], labels: Array) -> dict[str, float]:
    """Give the columns of ``results_``: each batch's, if several, and the greatest."""
    found = {f"batch_{name}": _follows(one, labels) for name, one in batches.items()}
    greatest = {"batch": max(found.values())} if found else {}
    return greatest | found if len(found) > 1 else greatest


def _follows(codes: Array, labels: Array) -> float:
    """Give 0 for chance, and 1 if clusters lie within batches or unite whole ones."""
    codes, labels = codes[codes != NOISE], labels[codes != NOISE]
    if not all(1 < len(np.unique(one)) < len(one) for one in (codes, labels)):
        return 0.0
    return max(adjusted_mutual_info_score(codes, labels, average_method="min"), 0.0)


def batch_doubts(batches: Mapping[Any, Array], labels: Array) -> Iterator[Doubt]:
    """Doubt clusters that follow a batch."""
    for name, codes in batches.items():
        if (share := _follows(codes, labels)) > FOLLOWS:
            yield Doubt(
                "batch",
                f"The clusters follow the batch{f' {name!r}' * (name is not None)} "
                f"({share:.2f}, where 0 is chance and 1 is entirely), so they may show "
                "how the samples were measured, not what they are. Prefer a variant "
                "that follows it less, or measure every kind of sample in every batch.",
            )


def repeats_together(groups: Array, labels: Array) -> float:
    """Give the share of the pairs of one specimen's scans that share a cluster."""
    own = np.where(labels == NOISE, -1 - np.arange(len(labels)), labels)
    apart, together = pair_confusion_matrix(groups, own)[1]
    return together / (apart + together)
