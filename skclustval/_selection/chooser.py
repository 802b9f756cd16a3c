"""The one way to choose, which all five choosers follow."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from itertools import count
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import (
    ClassNamePrefixFeaturesOutMixin,
    ClusterMixin,
    TransformerMixin,
)
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from skclustval._base import VersionedEstimator
from skclustval._input import (
    check_columns,
    check_is_instance,
    count_rows,
    draw_seed,
    encode_labels,
    row_index,
)
from skclustval._parallel import limit_threads
from skclustval._pipelines import flatten, transform_through
from skclustval._selection.candidates import Candidate, Pool, refuse_all
from skclustval._selection.doubts import find_doubts, stray_doubt
from skclustval._selection.evidence import Evidence
from skclustval._selection.judge import Judge
from skclustval._selection.k_range import next_range
from skclustval._selection.kept import keep_rows
from skclustval._selection.problem import Plan, Rows, Setting
from skclustval._selection.selection import Selection
from skclustval._selection.spaces import Space, check_some_open, open_spaces
from skclustval._selection.strays import find_strays
from skclustval._selection.text import Summary
from skclustval._typing import Array, Estimator, RandomStateLike, Table
from skclustval.cluster import KMeans, KMedoids


class Chooser(
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
    ClusterMixin,
    VersionedEstimator,
    ABC,
):
    """Owns `fit`. A chooser supplies a `_plan` of what to fit, and a `_Judge`."""

    _Judge: ClassVar[type[Judge]]
    #: The codes of the doubts that are also warnings.
    _warns_of: ClassVar[tuple[str, ...]] = ()
    n_jobs: int | None
    random_state: RandomStateLike

    def fit(self, X: Table, y: Any = None, groups: Table = None) -> Self:
        """Fit the candidates, and choose.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Whatever the estimator takes.
        y : ignored
            Present for scikit-learn's API.
        groups : array-like of shape (n_samples,), default=None
            The specimen of each row, so that repeat measurements do not pass for
            clusters.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._choose({None: self._check_columns(X)}, groups)

    def predict(self, X: Table) -> Array:
        """Assign rows to the chosen clusters.

        If the clusterer has no ``predict``, the nearest training row decides.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows like those given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        Z = self._to_space(X)
        return self._assignment.predict(Z)

    def transform(self, X: Table) -> Array:
        """Give each row's distance to each centre, or medoid if there are no centres.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows like those given to `fit`.

        Returns
        -------
        ndarray of shape (n_samples, n_clusters_)
            Distances in the space that was clustered.
        """
        Z = self._to_space(X)
        return self._assignment.distances(Z)

    def score(self, X: Table, y: Any = None, sample_weight: Table = None) -> float:
        """Score the chosen clusters on X, as `best_score_` does. Greater is better.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Rows like those given to `fit`.
        y : ignored
            Present for scikit-learn's API.
        sample_weight : array-like of shape (n_samples,), default=None
            How often each row counts.

        Returns
        -------
        float
            The score.
        """
        X = self._own_table(X)
        return float(self._scorer(self, X, sample_weight=sample_weight))

    def summary(self) -> Summary:
        """Describe the choice, the other candidates and any doubt.

        Returns
        -------
        str
            Text that reads well in a terminal and a notebook.
        """
        check_is_fitted(self)
        return self._selection.summary()

    @abstractmethod
    def _plan(self, rows: Rows, seed: int) -> Plan:
        """Check the options, and say what to fit."""

    def _open(
        self, plan: Plan, rows: Rows, kept: Array | None
    ) -> dict[Setting, Space | Exception]:
        """Give each setting its space. A chooser may refuse or narrow one here."""
        return open_spaces(plan, rows, kept)

    def _choose(
        self, tables: Mapping, groups: Table, sample_weight: Table = None, **extras: Any
    ) -> Self:
        """Read, propose, judge and test until the range holds, and record."""
        is_pairwise = self.__sklearn_tags__().input_tags.pairwise
        rows = Rows.read(tables, groups, sample_weight, is_pairwise)
        plan = self._plan(rows, draw_seed(self.random_state))
        with limit_threads(self.n_jobs):
            pool, strays = self._propose(plan, rows)
            if not pool.valid:
                refuse_all(pool.candidates, [one.reason for one in pool.candidates])
            judge = self._Judge(self, pool, Evidence(pool), rows, **extras)
            while True:
                ranked = judge.rank()
                winner = judge.settle(ranked) if plan.is_tested else ranked[0]
                if not (more := _more_candidates(winner, judge)):
                    break
                pool.add(more)
            self._record(winner, ranked, judge, strays)
        vars(judge).clear()  # its helpers point back to it, and would hold the rows
        for doubt in self.doubts_:
            if doubt.code in self._warns_of:
                warnings.warn(doubt, stacklevel=3)
        return self

    def _propose(self, plan: Plan, rows: Rows) -> tuple[Pool, Array]:
        """Fit the candidates, and again without any strays."""
        options = self.n_jobs, getattr(self, "verbose", 0)
        has_all = rows.weights is None or rows.weights.all()
        kept = None if has_all else np.flatnonzero(rows.weights)  # type: ignore[arg-type]
        spaces = self._open(plan, rows, kept)
        check_some_open(spaces)
        pool, strays = Pool(plan.scout or plan, spaces, *options), np.empty(0, np.intp)
        kept = np.arange(count_rows(rows.first)) if kept is None else kept
        for n_rounds in count():
            if not len(new := find_strays(pool, len(kept), len(strays), n_rounds)):
                break
            kept = np.setdiff1d(kept, new)
            opened = self._open(plan, rows, kept)
            again = Pool(pool.plan, opened, *options)
            # An encoder may need their category, or a clusterer's graph every row.
            if _working(pool) - _working(again):
                break
            pool, spaces, strays = again, opened, np.union1d(strays, new)
        return Pool(plan, spaces, *options) if plan.scout else pool, strays

    def _record(
        self, winner: Candidate, ranked: list[Candidate], judge: Judge, strays: Array
    ) -> None:
        pool, evidence, space = judge.pool, judge.evidence, winner.space
        found = judge.explain(winner)
        self._assignment, labellings = judge.label(winner, found.candidates)
        X = judge.rows.tables[winner.setting.sensor]
        doubts = [stray_doubt(strays, X, space)] if len(strays) else []
        selection = Selection(
            table=found.table,
            axis=_find_axis(found.candidates),
            settings=[one.setting.name for one in found.candidates],
            labellings=labellings,
            winner=found.candidates.index(winner),
            account=found.account,
            doubts=(
                *doubts,
                *find_doubts(winner, ranked, pool, evidence),
                *found.doubts,
            ),
            p_value=evidence.p_value_of(winner) if pool.plan.is_tested else np.nan,
            alpha=evidence.level.alpha if pool.plan.is_tested else np.nan,
            fitted_rows=space.rows,
            index=row_index(X),
            strays=strays,
            sensor=winner.setting.sensor,
            metric=pool.plan.metric,
            kept=keep_rows(space.data, encode_labels(winner.fit.labels)[0]),
        )
        for name in ("p_value_", *getattr(self, "_own_attributes", ())):
            self.__dict__.pop(name, None)
        self._selection, self._own_attributes = selection, list(found.attributes)
        self.results_, self.best_index_ = dict(selection.table), selection.winner
        self.labels_, self.candidate_labels_ = selection.labels, selection.labellings
        self.doubts_, self.stray_rows_ = list(selection.doubts), selection.strays
        self.n_clusters_ = self._n_features_out = int(
            selection.counts[selection.winner]
        )
        self.best_score_, self.best_params_ = found.score, winner.params
        if self._assignment.clusterer is not None:
            self.best_estimator_ = winner.estimator
        if pool.plan.is_tested:
            self.p_value_ = selection.p_value
        self._scorer = found.scorer
        self.__dict__.update(found.attributes)

    def _template(self) -> Estimator:
        estimator = getattr(self, "estimator", None)
        if estimator is None:
            metric = getattr(self, "metric", "auto")
            has_no_means = metric in ("gower", "precomputed", "nan_euclidean")
            return KMedoids(metric=metric) if has_no_means else KMeans()
        check_is_instance(estimator)
        return estimator

    def _check_columns(self, X: Table, *, reset: bool = True) -> Table:
        """Record or compare the columns. A Pipeline may take any cells, or texts."""
        return check_columns(self, X, reset=reset)

    def _own_table(self, X: Table) -> Table:
        check_is_fitted(self)
        return self._check_columns(X, reset=False)

    def _to_space(self, X: Table) -> Table:
        X = self._own_table(X)
        return transform_through(self._assignment.transformers, X)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_selection")

    def __sklearn_tags__(self) -> Tags:
        tags, steps = super().__sklearn_tags__(), flatten(self._template())
        first = steps[0][1]
        if hasattr(first, "__sklearn_tags__"):
            inner = get_tags(first).input_tags
            tags.input_tags.sparse = inner.sparse
            tags.input_tags.pairwise = inner.pairwise
            tags.input_tags.allow_nan = inner.allow_nan
        metrics = [getattr(one, "metric", None) for one in (first, self)]
        if len(steps) == 1 and "precomputed" in metrics:
            tags.input_tags.pairwise = tags.input_tags.positive_only = True
        return tags


class WeightedChooser(Chooser):
    """A chooser whose judge takes weights."""

    def fit(
        self, X: Table, y: Any = None, groups: Table = None, sample_weight: Table = None
    ) -> Self:
        """Fit the candidates, and choose.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            Whatever the estimator takes.
        y : ignored
            Present for scikit-learn's API.
        groups : array-like of shape (n_samples,), default=None
            The specimen of each row, so that repeat measurements do not pass for
            clusters.
        sample_weight : array-like of shape (n_samples,), default=None
            How often each row counts.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._choose({None: self._check_columns(X)}, groups, sample_weight)


def _find_axis(candidates: Sequence[Candidate]) -> tuple[str, Array] | None:
    """Give the parameter other than k that all candidates run over, with its values."""
    name, *others = {one.setting.path.parameter for one in candidates}
    if name is None or others:
        return None
    return name, np.array([one.value for one in candidates], float)


def _working(pool: Pool) -> set[Setting]:
    return {one.setting for one in pool.candidates if one.partition}


def _more_candidates(winner: Candidate, judge: Judge) -> dict[Setting, list[int]]:
    """List the k still worth trying in the winner's space, if the range is ours."""
    pool, plan, space = judge.pool, judge.pool.plan, winner.space
    settings = [
        setting
        for setting, own in pool.spaces.items()
        if own is space and setting.sets_k and not plan.given_k(setting)
    ]
    if not plan.refines or winner.setting not in settings or winner.n_clusters == 1:
        return {}
    tried = pool.asked[winner.setting]
    wanted = pool.within_limit(space, next_range(winner.n_clusters, tried, space, plan))
    if not (wanted and judge.evidence.shows_structure(winner)):
        return {}
    return dict.fromkeys(settings, wanted)
