"""Bring the rows into each setting's feature space, fitting each transformer once."""

from dataclasses import dataclass

import numpy as np
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.utils.validation import check_memory, has_fit_parameter

from skclustval._input import check_features, count_rows, shielded
from skclustval._pipelines import flatten, metric_of, transform_through
from skclustval._selection.panel import Panel
from skclustval._selection.problem import Plan, Rows, Setting, identify
from skclustval._selection.survey import SAMPLE_ROWS, Survey
from skclustval._statistics import (
    Data,
    Projection,
    Sample,
    as_dense,
    canonical_order,
    fill_steps,
    lazy,
)
from skclustval._typing import Array, Estimator, Table

#: The components of more columns than this hardly show the steps of any.
MAX_UNROTATED = 100


@dataclass(eq=False)
class Space:
    """The table `Z` that some fitted transformers give, and its checked `data`."""

    transformers: list[Estimator]
    Z: Table
    data: Data
    groups: Array | None
    #: The positions of these rows in the user's table, unless they are all of them.
    rows: Array | None = None
    #: The other rows, transformed likewise.
    others: Table = None
    #: If the paths work on a panel of these rows: it, and the map to its points.
    panel: Panel = None  # type: ignore[assignment]
    projection: Projection | None = None
    #: If the last transformer is a PCA, the table that entered it.
    unrotated: Table = None
    #: The table that entered the transformers, if they changed it.
    unprepared: Table = None

    @property
    def n_specimens(self) -> int:
        return self.data.n_rows if self.groups is None else int(self.groups.max()) + 1

    @lazy
    def stepless(self) -> Data:
        """The data, with flags and ratings spread before a PCA could hide them."""
        X, data = self.unrotated, self.data
        if X is None or not data.has_features or np.shape(X)[1] > MAX_UNROTATED:
            return data
        X, pca = as_dense(check_features(X)), self.transformers[-1]
        sample = Sample(Data(X), SAMPLE_ROWS)
        if not len(columns := sample.columns[sample.with_few_levels]):
            return data
        rows = canonical_order(X)[0]
        filled, shift = X[np.ix_(rows, columns)].astype(float), np.zeros(X.shape)
        fill_steps(filled, np.random.default_rng(0))
        shift[np.ix_(rows, columns)] = filled - X[np.ix_(rows, columns)]
        spreads = np.sqrt(pca.explained_variance_) if pca.whiten else 1
        moved = data.X + shift @ pca.components_.T / np.where(spreads, spreads, 1)
        return Data(moved, data.metric, data.raw_weights if data.is_weighted else None)

    @lazy
    def sample(self) -> Sample:
        return Sample(self.stepless, SAMPLE_ROWS, self.groups)

    @lazy
    def survey(self) -> Survey:
        return Survey(self.stepless, self.sample, self.groups)

    @lazy
    def other_rows(self) -> Array:
        assert self.rows is not None
        n_rows = len(self.rows) + count_rows(self.others)
        return np.setdiff1d(np.arange(n_rows), self.rows, assume_unique=True)

    @lazy
    def sources(self) -> Array | None:
        """For each of the user's rows, itself or else the nearest among these."""
        if self.rows is None:
            return None
        sources = np.empty(len(self.rows) + len(self.other_rows), np.intp)
        sources[self.rows] = np.arange(len(self.rows))
        sources[self.other_rows] = self.data.read_new(self.others).nearest(self.data)
        return sources


def open_spaces(
    plan: Plan, rows: Rows, kept: Array | None
) -> dict[Setting, Space | Exception]:
    """Give each setting the space of the `kept` rows, or the error that prevents it."""
    others = None
    if kept is not None:
        left_out = np.setdiff1d(np.arange(count_rows(rows.first)), kept)
        rows, others = rows.take(kept), rows.take(left_out, among=kept)
    outputs: dict[tuple, tuple[list[Estimator], Table]] = {
        (sensor,): ([], X) for sensor, X in rows.tables.items()
    }
    known: dict[tuple, Space] = {}
    spaces: dict[Setting, Space | Exception] = {}
    for setting in plan.settings:
        try:
            metric, params = metric_of(setting.path.estimator, plan.metric)
            key = (setting.sensor, setting.steps, identify(metric), repr(params))
            if key not in known:
                steps, Z = _transform(setting, outputs, rows.weights)
                data = Data.read(Z, metric, params, rows.weights)
                rest = others and transform_through(
                    steps, others.tables[setting.sensor]
                )
                known[key] = Space(steps, Z, data, rows.groups, kept, rest)
                if steps and data.has_features and not data.is_sparse:
                    known[key].unprepared = rows.tables[setting.sensor]
                if steps and isinstance(steps[-1], PCA):
                    before = (setting.sensor, *setting.steps[:-1])
                    known[key].unrotated = outputs[before][1]
            spaces[setting] = known[key]
        except Exception as error:
            spaces[setting] = error
    return spaces


def check_some_open(spaces: dict[Setting, Space | Exception]) -> None:
    """Raise the first error of a sensor on which no setting works."""
    working = {one.sensor for one, space in spaces.items() if isinstance(space, Space)}
    for setting, error in spaces.items():
        if isinstance(error, Exception) and setting.sensor not in working:
            if setting.sensor is not None:
                error.add_note(f"This is about X[{setting.sensor!r}].")
            raise error


def _transform(
    setting: Setting, outputs: dict, weights: Array | None
) -> tuple[list[Estimator], Table]:
    chain: tuple = (setting.sensor,)
    for key, (_, step) in zip(setting.steps, flatten(setting.template), strict=False):
        (fitted, X), chain = outputs[chain], (*chain, key)
        if chain not in outputs:
            memory = check_memory(getattr(setting.template, "memory", None))
            step, Z = memory.cache(_fit_step)(clone(step), X, weights)
            outputs[chain] = [*fitted, step], Z
    return outputs[chain]


def _fit_step(
    step: Estimator, X: Table, weights: Array | None
) -> tuple[Estimator, Table]:
    takes_weights = weights is not None and has_fit_parameter(step, "sample_weight")
    options = {"sample_weight": weights} if takes_weights else {}
    if hasattr(step, "fit_transform"):
        return step, step.fit_transform(shielded(X, step), None, **options)
    step.fit(shielded(X, step), None, **options)
    return step, step.transform(shielded(X, step))
