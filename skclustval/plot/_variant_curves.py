"""Read the curves of a comparison's variants, with the k that each index picks."""

from typing import Any

import numpy as np

from skclustval._input import check_option
from skclustval._selection import Selection, Trace
from skclustval._typing import Array

HINTS = {
    "calinski_harabasz": "higher is better",
    "davies_bouldin": "lower is better",
    "silhouette": "higher is better",
    "gap": "read by its rule",
}
#: More lines than this in one panel cannot be told apart.
MAX_LINES = 10


def read_variants(selection: Selection, variants: Any) -> dict[str, Any]:
    """Give the arguments of an IndexCurveDisplay."""
    assert selection.curves is not None
    table, names = selection.table, _choose(selection, variants)
    rows = np.concatenate(
        [np.flatnonzero(selection.curves["variant"] == name) for name in names]
    )
    curves = {name: column[rows] for name, column in selection.curves.items()}
    ranks = [list(table["variant"]).index(name) for name in names]

    def find(column: str) -> list[int]:
        """Give each variant's row at the k in this column of the results."""
        found = [
            np.flatnonzero((curves["variant"] == name) & (curves["k"] == k))
            for name, k in zip(names, table[column][ranks], strict=True)
        ]
        return [int(at[curves["valid"][at].argmax()]) for at in found if len(at)]

    best, known = next(iter(find("k")), 0), selection.known_groups
    return {
        "k_values": curves["k"],
        "curves": {name: Trace(curves[name], best, h) for name, h in HINTS.items()},
        "settings": list(curves["variant"]),
        "best": best,
        "valid": curves["valid"],
        "picks": {name: find(f"k_{name}") for name in HINTS},
        "known_k": len(known[0].groups) if known else None,
    }


def read_winner(selection: Selection) -> dict[str, Array]:
    """Give the curves of the first variant alone, once for each valid k."""
    assert selection.curves is not None
    curves = selection.curves
    is_own = curves["variant"] == selection.table["variant"][selection.winner]
    rows = np.flatnonzero(is_own & curves["valid"])
    rows = rows[np.unique(curves["k"][rows], return_index=True)[1]]
    return {name: column[rows] for name, column in curves.items()}


def _choose(selection: Selection, variants: Any) -> list[str]:
    table = selection.table
    names, sensors = (list(table[n][table["valid"]]) for n in ("variant", "sensor"))
    if not isinstance(variants, str):
        for name in (variants := list(variants)) or [None]:
            check_option(name, "Each of variants", names)
        return variants
    check_option(variants, "variants, unless it is a list,", ["auto", "sensors", "all"])
    is_crowded = len(names) > MAX_LINES and len(set(sensors)) > 1
    if variants == "sensors" or (variants == "auto" and is_crowded):
        return [names[sensors.index(one)] for one in dict.fromkeys(sensors)]
    return names[:MAX_LINES] if variants == "auto" else names
