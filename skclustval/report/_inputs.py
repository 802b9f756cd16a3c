"""Check what a user adds to a report: other columns, and the clusters' names."""

from collections.abc import Mapping, Set
from typing import Any

import numpy as np
from scipy import sparse

from skclustval._input import (
    NOISE,
    as_indexable,
    check_per_row,
    column_names,
    count_columns,
    count_rows,
    is_table,
)
from skclustval._inspection import Clustering, Description
from skclustval._selection.text import listed
from skclustval._typing import Array, Table
from skclustval.plot._style import Name


def check_order(clustering: Any, X: Any) -> None:
    """Refuse a table that comes before its model or its labels."""
    shapes: list[Any] = [getattr(one, "shape", ()) for one in (clustering, X)]
    is_table_first = len(shapes[0]) == 2 and shapes[0][1] > 1
    has_labels_second = len(shapes[1]) == 1 or isinstance(X, list)
    if callable(getattr(X, "fit", None)) or (is_table_first and has_labels_second):
        raise TypeError(
            "The arguments are swapped. The model or the labels come first, and the "
            "table second: ClusterReport(model, X)."
        )


def read_description(
    clustering: Clustering, describe: Table, feature_names: Table, labels: Table
) -> Description:
    """Read `describe`, or else X, with a row for each of the clustered ones."""
    table = clustering.X if describe is None else describe
    if isinstance(table, str | bytes | Set) or not hasattr(table, "__len__"):
        raise TypeError(
            "describe must be a table or a list of texts, with a row for each row of "
            f"X, not a {type(table).__name__}."
        )
    is_mapping = isinstance(table, Mapping) and not sparse.issparse(table)
    keyed = clustering.X if hasattr(clustering.X, "iloc") else labels
    for part in table.values() if is_mapping else [table]:
        if (n_rows := count_rows(part)) != clustering.n_rows:
            raise ValueError(
                f"X has {clustering.n_rows} rows, but describe has {n_rows}. It must "
                "have the same rows in the same order. To describe by some columns, "
                "pass table[columns], and to name the columns of X, feature_names=."
            )
        if hasattr(part, "iloc"):
            check_per_row(part.index.to_series(), keyed, n_rows, "describe")
    table = table if is_mapping or not is_table(table) else as_indexable(table)
    # Columns without names are not the model's, though both are called x0 and so on.
    unknowns = clustering.unknowns if column_names(clustering.X) else None
    if feature_names is None:
        return Description(table, unknowns=unknowns)
    names = list(map(str, feature_names))
    if is_mapping or not is_table(table) or len(names) != count_columns(table):
        raise ValueError(
            f"feature_names has {len(names)} names, but must have one for each column "
            f"of {'X' if describe is None else 'describe'}."
        )
    return Description(table, names, unknowns=unknowns)


def read_names(cluster_names: Any, labels: Array) -> dict[Any, Name]:
    """Give each label its name, from a dict by label or a list in their order."""
    known = labels.tolist()
    if hasattr(cluster_names, "items"):
        given = {str(label): name for label, name in cluster_names.items()}
        given |= {
            str(label): cluster_names[label]
            for label in known
            if label in cluster_names
        }
        spelled = {*map(str, known), str(NOISE)}
        keys = [k for k, _ in cluster_names.items() if k not in known]
        unknown = [repr(key) for key in keys if str(key) not in spelled]
        # A refit may lose a cluster. Keys that count from 1, or are of another kind,
        # also leave the first cluster without a name.
        if unknown and not (known and str(known[0]) in given):
            raise ValueError(
                f"cluster_names has the keys {listed(unknown)}, but the clusters are "
                f"{listed(known or ['none'], 10)}."
            )
        texts = [given.get(str(label), f"Cluster {label}") for label in known]
    elif np.ndim(cluster_names) != 1 or len(cluster_names) != len(known):
        raise ValueError(
            f"cluster_names must list {len(known)} names, for the clusters "
            f"{listed(known or ['none'], 10)}, or be a dict by label."
        )
    else:
        texts = np.asarray(cluster_names, object).tolist()
    texts = list(map(str, texts))
    if len(set(texts)) < len(texts):
        raise ValueError(
            f"cluster_names gives {max(texts, key=texts.count)!r} to several clusters. "
            "Give each its own name, or merge them and pass the labels."
        )
    names = dict(zip(known, map(Name, texts), strict=True))
    for label, name in names.items():
        name.label = label
    return names
