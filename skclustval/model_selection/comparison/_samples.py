"""The samples that are compared: those of which every sensor has a sound scan."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np

from skclustval._input import NOISE, check_per_row, count_rows, take_rows
from skclustval._pipelines import transform_through
from skclustval._selection import Assignment, Doubt
from skclustval._selection.text import listed
from skclustval._typing import Array, Table
from skclustval.model_selection.comparison._scans import find_faulty_scans


class Samples:
    """The user's `tables`, and the `positions` in each of the compared samples."""

    def __init__(self, tables: Mapping[Any, Table], screens: bool) -> None:
        self.tables, self._shared = tables, _match(tables)
        self._faults = {
            sensor: find_faulty_scans(X) if screens else {}
            for sensor, X in tables.items()
        }
        self._is_sound = ~np.any(
            [np.isin(self._shared[s], list(self._faults[s])) for s in tables], axis=0
        )
        self.positions = {s: rows[self._is_sound] for s, rows in self._shared.items()}

    def compared(self) -> dict[Any, Table]:
        """Give each sensor's table of the compared samples."""
        return {
            sensor: X
            if self._is_whole(sensor)
            else take_rows(X, self.positions[sensor])
            for sensor, X in self.tables.items()
        }

    def per_sample(self, values: Table, name: str) -> Array:
        """Give each compared sample's value: by index, or as in the longest table."""
        sensor = max(self.tables, key=lambda one: count_rows(self.tables[one]))
        X, rows = self.tables[sensor], self.positions[sensor]
        if _is_matched_by_index(self.tables) and hasattr(values, "iloc"):
            keys = X.index[rows]
            if values.index.is_unique and keys.isin(values.index).all():
                return check_per_row(values.loc[keys], None, len(rows), name)
        return check_per_row(values, X, count_rows(X), name)[rows]

    def label_all(self, sensor: Any, labels: Array, assignment: Assignment) -> Array:
        """Extend the compared samples' labels to all rows of a sensor's table."""
        if self._is_whole(sensor):
            return labels
        X, rows = self.tables[sensor], self.positions[sensor]
        return extend_labels(labels, rows, X, assignment)

    def faulty_rows(self, sensor: Any) -> Array:
        """Give the rows of a sensor's table that any sensor's fault has ruled out."""
        own = np.fromiter(self._faults[sensor], np.intp)
        return np.union1d(own, self._shared[sensor][~self._is_sound])

    def doubts(self) -> Iterator[Doubt]:
        """Name the samples that were not compared."""
        if faults := [
            f"row {self._name(sensor, row)}{_of(sensor)} {fault}"
            for sensor, found in self._faults.items()
            for row, fault in sorted(found.items())
        ]:
            yield Doubt(
                "faulty_scans",
                f"{len(faults)} scan(s) look faulty: {listed(faults)}. Their samples "
                "were set aside, and the rest compared. Mend them, or measure again.",
            )
        if lacking := dict.fromkeys(
            self._name(sensor, row)
            for sensor, X in self.tables.items()
            for row in np.setdiff1d(np.arange(count_rows(X)), self._shared[sensor])
        ):
            yield Doubt(
                "missing_samples",
                f"Not every sensor has the sample(s) {listed(list(lacking))}. The "
                f"variants were compared on the {len(self._is_sound)} whose index is "
                "in every table, so a group that one sensor lacks cannot be found. To "
                "use all of a sensor's samples, compare its preparations alone.",
            )

    def _is_whole(self, sensor: Any) -> bool:
        n_rows = count_rows(self.tables[sensor])
        return np.array_equal(self.positions[sensor], np.arange(n_rows))

    def _name(self, sensor: Any, row: int) -> str:
        X = self.tables[sensor]
        return repr(X.index[[row]].tolist()[0] if hasattr(X, "iloc") else int(row))


def extend_labels(
    labels: Array, rows: Array, X: Table, assignment: Assignment
) -> Array:
    """Add to the labels of some rows of X those of the others, one by one."""
    extended = np.full(count_rows(X), NOISE)
    extended[rows] = labels
    for row in np.setdiff1d(np.arange(len(extended)), rows):
        # A preparation may make NaN of a flat scan, which then has no cluster.
        with suppress(ValueError), np.errstate(all="ignore"):
            Z = transform_through(assignment.transformers, take_rows(X, row[None]))
            (extended[row],) = assignment.predict(Z)
    return extended


def _of(sensor: Any) -> str:
    return "" if sensor is None else f" of {sensor!r}"


def _is_matched_by_index(tables: Mapping) -> bool:
    """Tell whether the tables have indexes that differ, and that name the samples."""
    if not all(hasattr(X, "iloc") for X in tables.values()):
        return False
    first, *others = indexes = [X.index for X in tables.values()]
    # Row numbers, such as those that read_csv makes up, name no sample.
    are_counts = all(np.array_equal(one, np.arange(len(one))) for one in indexes)
    return (
        not are_counts
        and not all(first.equals(index) for index in others)
        and all(index.is_unique for index in indexes)
        and all(first.isin(index).any() for index in others)
    )


def _match(tables: Mapping) -> dict[Any, Array]:
    """Give the positions in each table of the samples that all of them have."""
    first = next(iter(tables.values()))
    if _is_matched_by_index(tables):
        keys = first.index
        for X in tables.values():
            keys = keys[keys.isin(X.index)]
        if len(keys) < 2:
            raise ValueError(
                f"The sensors' indexes have {len(keys)} sample(s) in common. Name each "
                "sample alike in every table, or leave a sensor out."
            )
        return {sensor: X.index.get_indexer(keys) for sensor, X in tables.items()}
    n_rows = {sensor: count_rows(X) for sensor, X in tables.items()}
    if len(set(n_rows.values())) > 1:
        raise ValueError(
            "Every sensor must have the same samples in the same order, but their "
            f"numbers of rows are {n_rows}. To match samples by name, pass DataFrames "
            "whose index has each sample's name once, as from read_csv(index_col=0)."
        )
    indexes = [X.index for X in tables.values() if hasattr(X, "iloc")]
    if any(
        set(one) == set(indexes[0]) and not one.equals(indexes[0]) for one in indexes
    ):
        raise ValueError(
            "The sensors' tables have the same index in another order, but cannot be "
            "matched by it. Make each a DataFrame whose index names each scan once."
        )
    return {sensor: np.arange(n) for sensor, n in n_rows.items()}
