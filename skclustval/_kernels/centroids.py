"""Cluster means and the squared distances to them.

A mean is the unevaluated sum ``high + low``. One float would round it to the precision
of the data's offset, which can be coarser than a tight cluster is wide.
"""

from typing import Any

from numba import types

from skclustval._kernels.compile import intrinsic, kernel
from skclustval._typing import Array

#: A sparse distance below this share of the mean's norm has lost too many digits.
CANCELLED = 1e-4


@intrinsic
def subtract(_: Any, a: Any, b: Any) -> Any:
    """Subtract as written: the compiler may not regroup (x - high) - low."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # numba adds its fast-math flags only to instructions that have none.
        return builder.fsub(*values, flags=("nsz",))

    return types.float64(types.float64, types.float64), codegen


@kernel
def census(labels: Array, weights: Array, sizes: Array, members: Array) -> None:
    """Weigh each cluster, and name one of its rows."""
    for i in range(len(labels)):
        sizes[labels[i]] += weights[i]
        members[labels[i]] = i


@kernel
def dense_offsets(
    X: Array, scale: Array, labels: Array, weights: Array, anchors: Array, out: Array
) -> None:
    """Sum each cluster's differences from its anchor."""
    for i in range(len(X)):
        cluster, weight = labels[i], weights[i]
        factor = scale[i] if len(scale) else 1.0
        for f in range(X.shape[1]):
            out[cluster, f] += weight * subtract(X[i, f] * factor, anchors[cluster, f])


@kernel
def sparse_offsets(
    X: tuple, labels: Array, weights: Array, anchors: Array, stored: Array, out: Array
) -> None:
    """Sum the stored entries' differences from the anchor, and their weights."""
    values, features, starts = X
    for i in range(len(labels)):
        cluster = labels[i]
        for entry in range(starts[i], starts[i + 1]):
            f = features[entry]
            out[cluster, f] += weights[i] * subtract(values[entry], anchors[cluster, f])
            stored[cluster, f] += weights[i]


@kernel
def dense_distances(
    X: Array, scale: Array, clusters: Array, high: Array, low: Array, out: Array
) -> None:
    """Fill out[c, i] for all clusters, or out[0, i] for ``clusters[i]`` if given."""
    for i in range(len(X)):
        factor = scale[i] if len(scale) else 1.0
        for slot in range(len(out)):
            c, total = clusters[i] if len(clusters) else slot, 0.0
            for f in range(X.shape[1]):
                total += (
                    subtract(subtract(X[i, f] * factor, high[c, f]), low[c, f]) ** 2
                )
            out[slot, i] = total


@kernel
def sparse_distances(
    X: tuple, norms: Array, clusters: Array, high: Array, low: Array, out: Array
) -> None:
    """Do as `dense_distances` for CSR rows. `norms` are the means' squared norms."""
    values, features, starts = X
    for i in range(out.shape[1]):
        for slot in range(len(out)):
            c = clusters[i] if len(clusters) else slot
            total, absent = 0.0, norms[c]
            for entry in range(starts[i], starts[i + 1]):
                f = features[entry]
                total += subtract(subtract(values[entry], high[c, f]), low[c, f]) ** 2
                absent -= high[c, f] ** 2
            if total + absent < CANCELLED * norms[c]:
                absent, entry = 0.0, starts[i]
                for f in range(high.shape[1]):
                    if entry < starts[i + 1] and features[entry] == f:
                        entry += 1
                    else:
                        absent += high[c, f] ** 2
            out[slot, i] = total + absent


@kernel
def to_many(left: tuple, right: tuple, out: Array) -> None:
    """Give the squared distances from means [mean, feature] to many [feature, mean].

    Each side is a pair of `high` and `low`.
    """
    (high, low), (other_high, other_low) = left, right
    for i in range(len(out)):
        for j in range(out.shape[1]):
            out[i, j] = 0.0
        for f in range(high.shape[1]):
            coarse, fine = high[i, f], low[i, f]
            for j in range(out.shape[1]):
                gap = subtract(coarse, other_high[f, j])
                out[i, j] += subtract(gap, subtract(other_low[f, j], fine)) ** 2


@kernel
def sum_by_cluster(labels: Array, weights: Array, values: Array, out: Array) -> None:
    for i in range(len(labels)):
        out[labels[i]] += weights[i] * values[i]
