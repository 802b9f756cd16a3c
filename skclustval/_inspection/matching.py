"""Keep the names of clusters across a refit."""

from itertools import count, islice

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import min_weight_full_bipartite_matching

from skclustval._input import (
    NOISE,
    check_per_row,
    count_rows,
    encode_labels,
    missing_mask,
)
from skclustval._statistics import count_shared
from skclustval._typing import Array, Table


def match_clusters(old_labels: Table, new_labels: Table) -> Array:
    """Rename new clusters so that as many rows as possible keep their old label.

    Only the names change: rows that share a new cluster still do, and no others.

    Parameters
    ----------
    old_labels : array-like of shape (n_samples,)
        Each row's earlier cluster, as a number or a name. Use -1, None or NaN for a
        row that had none.
    new_labels : array-like of shape (n_samples,)
        The clusters of the same rows now, with -1 for noise.

    Returns
    -------
    ndarray of shape (n_samples,)
        `new_labels` in the old names. Noise stays -1. A cluster that has no old
        counterpart gets the next unused number, or among names "new 1" and so on.

    See Also
    --------
    ClusterReport : Shows how new rows fall into the clusters without a refit.

    Examples
    --------
    >>> from skclustval import match_clusters
    >>> match_clusters(["shop", "shop", "web", "web", "web"], [2, 2, 0, 0, 1]).tolist()
    ['shop', 'shop', 'web', 'web', 'new 1']
    """
    n_rows = count_rows(old_labels)
    if count_rows(new_labels) != n_rows or not n_rows:
        raise ValueError(
            f"old_labels has {n_rows} rows and new_labels has {count_rows(new_labels)}"
            ", but they must label the same rows, and at least one. For the old labels "
            "of new rows, use the old model's predict."
        )
    old = check_per_row(old_labels, None, n_rows, "old_labels")
    new, new_names = encode_labels(
        check_per_row(new_labels, old_labels, n_rows, "new_labels")
    )
    codes, old_names = np.full(n_rows, NOISE), np.empty(0, int)
    if (is_known := ~missing_mask(old)).any():
        codes[is_known], old_names = encode_labels(old[is_known])
    shared = count_shared(new, codes, (len(new_names) + 1, len(old_names) + 1))[:-1]
    names = old_names.tolist()
    renamed = {at: names[to] for at, to in _best_pairs(shared[:, :-1])}
    by_size = np.argsort(-shared.sum(axis=1), kind="stable")
    unmatched = [at for at in by_size if at not in renamed]
    is_numbered = all(isinstance(name, int | float | np.number) for name in names)
    fresh = (
        count(int(max([NOISE, *names])) + 1)
        if is_numbered
        else (name for n in count(1) if (name := f"new {n}") not in names)
    )
    renamed |= dict(zip(unmatched, islice(fresh, len(unmatched)), strict=True))
    table = [*(renamed[at] for at in range(len(new_names))), NOISE]
    return np.array(table, None if is_numbered else object)[new]


def _best_pairs(shared: sparse.csr_array) -> list[tuple[int, int]]:
    """Pair rows with columns so that the pairs' counts have the greatest sum."""
    # Each row must be matched, so each has a spare column. The 1 more keeps that fair.
    edges = [shared + shared.sign(), sparse.eye_array(shared.shape[0])]
    graph = sparse.csr_matrix(sparse.hstack(edges))  # it takes only 32-bit indices
    pairs = zip(*min_weight_full_bipartite_matching(graph, maximize=True), strict=True)
    return [(row, column) for row, column in pairs if column < shared.shape[1]]
