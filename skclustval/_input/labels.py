"""Turn the names of clusters and groups into codes, and tell noise from clusters."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np

from skclustval import _kernels
from skclustval._input.columns import is_missing
from skclustval._input.containers import read_only
from skclustval._typing import Array

NOISE = -1
#: scikit-learn's HDBSCAN gives these to rows with infinite and with missing cells.
UNREADABLE = {-2, -3}


def with_order(values: Array, categories: list | None) -> Array:
    """Note the order of categories in the dtype, so that any subset keeps it."""
    if not categories:
        return values
    return values.view(np.dtype(values.dtype, metadata={"order": categories}))


def name_key(values: Array) -> Callable[[Any], tuple]:
    """Give the key that sorts the items of ``values.tolist()`` for display.

    Ordered categories keep their order. Otherwise numbers come first and by value,
    also where they are written as text, so that "2" precedes "10".
    """
    order = dict(values.dtype.metadata or {}).get("order", ())
    ranks = {category: rank for rank, category in enumerate(order)}

    def key(name: Any) -> tuple:
        if is_missing(name):
            return (3,)
        if ranks and name in ranks:
            return 0, ranks[name]
        number = name if isinstance(name, Real) else _whole_number(name)
        return (2, str(name)) if number is None else (1, number, str(name))

    return key


def _whole_number(name: Any) -> int | None:
    digits = str(name).removesuffix(".0")
    return int(digits) if digits.removeprefix("-").isdecimal() else None


def encode_names(values: Array) -> tuple[Array, Array]:
    """Give codes from 0 and the names in their order. No value counts as noise."""
    if values.dtype.kind in "OT":
        code_of = {name: code for code, name in enumerate(set(values))}
        codes = np.fromiter(map(code_of.__getitem__, values), np.intp, len(values))
        names = np.fromiter(code_of, object, len(code_of))
    else:
        plain = values.view(values.dtype.str) if values.dtype.metadata else values
        names, codes = np.unique(plain, return_inverse=True)
    if values.dtype.kind in "iuf" and not values.dtype.metadata:
        return codes, names
    keys = list(map(name_key(values), names.tolist()))
    order = np.array(sorted(range(len(keys)), key=keys.__getitem__), np.intp)
    return np.argsort(order)[codes], names[order]


def encode_labels(labels: Array) -> tuple[Array, Array]:
    """Give codes from 0 and the clusters' names in their order, and -1 for noise."""
    if (
        labels.dtype.kind == "i"
        and not labels.dtype.metadata
        and labels.min() >= NOISE
        and (top := int(labels.max())) < len(labels)
    ):
        codes, code_of = np.empty(len(labels), np.intp), np.full(top + 2, NOISE)
        labels = read_only(labels.astype(np.intp, copy=False))
        _kernels.scan.encode_small(labels, codes, code_of)
        return codes, np.flatnonzero(code_of != NOISE)
    codes, names = encode_names(labels)
    is_absent = np.array([is_missing(name) for name in names], dtype=bool)
    if is_absent.any():
        raise ValueError(
            f"The label of row {is_absent[codes].argmax()} is missing. Drop the row, "
            "or label it -1 if it belongs to no cluster."
        )
    is_noise = _is_noise(names)
    return np.where(is_noise, NOISE, np.cumsum(~is_noise) - 1)[codes], names[~is_noise]


def _is_noise(names: Array) -> Array:
    """Tell which of the distinct labels mean that a row is in no cluster.

    -2 and -3 do only among labels like scikit-learn's: none is lower or fractional,
    and -1 occurs or the clusters count up from 0. In -2, 0, 2 all three are names.
    """
    numbers = [_whole_number(name) for name in names]
    others = set(numbers) - UNREADABLE
    is_conventional = (
        bool(others)
        and all(number is not None and number >= NOISE for number in others)
        and (NOISE in others or others == set(range(len(others))))
    )
    noise = {NOISE, *UNREADABLE} if is_conventional else {NOISE}
    return np.array([number in noise for number in numbers], dtype=bool)


def is_unreadable(labels: Array) -> Array:
    """Tell which rows HDBSCAN has marked as having missing or infinite cells."""
    if labels.dtype.kind != "i" or labels.min(initial=0) >= NOISE:
        return np.zeros(len(labels), bool)
    return (encode_labels(labels)[0] == NOISE) & (labels != NOISE)


def merge_noise(labels: Array) -> Array:
    """Give a clusterer's labels with every kind of noise as -1."""
    is_marked = is_unreadable(labels)
    return np.where(is_marked, NOISE, labels) if is_marked.any() else labels
