"""The rows of a fit, for a display that gets values for them but not their table."""

import warnings
from typing import Any

from skclustval._input import check_per_row, row_index
from skclustval._selection import Fitted, Selection
from skclustval._typing import Array, Table


def fitted_index(fitted: Fitted) -> Array | None:
    """Give the pandas index of the fitted table, if the estimator has kept it."""
    if fitted.selection is not None:
        return fitted.selection.index
    return getattr(fitted.clusterer, "_index", None)


def names_rows(index: Array | None) -> bool:
    """Tell whether there is an index that does more than count the rows."""
    return index is not None and index.tolist() != list(range(len(index)))


def check_together(
    n_rows: int, index: Array | None = None, **columns: Table
) -> list[Any]:
    """Check some values for each row, refusing any Series in another order.

    The order is that of `index`, or else that of the first Series.
    """
    keyed, owner = None, "The fitted table"
    if index is not None and any(hasattr(one, "iloc") for one in columns.values()):
        import pandas

        keyed = pandas.Series(index=index, dtype=float)
    checked: list[Array | None] = []
    for name, values in columns.items():
        checked.append(
            None
            if values is None
            else check_per_row(values, keyed, n_rows, name, owner)
        )
        if keyed is None and hasattr(values, "iloc"):
            keyed, owner = values, name
    return checked


def check_against_fit(
    n_rows: int, index: Array | None, mend: str, **columns: Table
) -> list[Array | None]:
    """Like `check_together`, but warn of an index that nothing can be matched with."""
    checked = check_together(n_rows, index, **columns)
    for name, values in columns.items() if index is None else ():
        if names_rows(row_index(values)):
            warnings.warn(
                f"{name} has an index, but the estimator has not kept that of its "
                f"table, so they are matched by position. {mend} to have the order "
                f"checked, or {name}.to_numpy() if it is right.",
                stacklevel=3,
            )
    return checked


def say_unfitted(selection: Selection | None) -> str:
    """Count the rows that a chooser's clusters were found without, by the reason."""
    if selection is None or selection.fitted_rows is None:
        return ""
    n_strays = len(selection.strays)
    n_others = len(selection.labels) - len(selection.fitted_rows) - n_strays
    reason = "that a sensor lacks" if selection.curves else "of weight 0"
    parts = [(n_strays, "set aside"), (n_others, reason)]
    return ", ".join(f"{count:,} {why}" for count, why in parts if count)
