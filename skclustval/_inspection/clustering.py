"""A fitted estimator, or plain labels, with the rows that they describe."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any, Self

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.validation import check_is_fitted

from skclustval._input import (
    NOISE,
    check_features,
    check_per_row,
    column_names,
    count_columns,
    count_rows,
    cover_unreadable,
    encode_labels,
    is_table,
    take_rows,
)
from skclustval._inspection.description import Description, is_texts
from skclustval._inspection.origin import (
    FITTED,
    NEW,
    REORDERED,
    Origin,
    check_sensor,
    compare_columns,
    find_origin,
    naming_the_mend,
)
from skclustval._inspection.tables import needs_gower
from skclustval._selection import Fitted, sample_rows
from skclustval._statistics import Data, find_zero_rows, lazy
from skclustval._typing import Array, Estimator, MetricLike, Table
from skclustval.metrics import silhouette_score
from skclustval.preprocessing import TablePreparer

#: So many rows tell in which space plain labels lie. The prepared one must raise their
#: silhouette by the second number, as Gower's distance is the plainer to explain.
TRIAL_ROWS, CLEAR_GAIN = 1000, 0.1


class Clustering:
    """Labels, the user's table `X`, and the table `Z` that was clustered.

    Attributes
    ----------
    codes : ndarray of shape (n_rows,)
        Each row's position in `names`, or -1 for noise.
    names : ndarray
        The user's label of each cluster.
    origin : Origin or None
        Whether these are the rows of an estimator's fit. None with plain labels.
    is_faulty : ndarray of shape (n_rows,)
        The scans that a comparison set aside, which would distort a map or a mean.
    """

    origin: Origin | None = None

    def __init__(
        self,
        X: Table,
        labels: Table,
        metric: MetricLike = "auto",
        *,
        metric_params: dict[str, Any] | None = None,
        Z: Table = None,
        transformers: Sequence[Estimator] = (),
    ) -> None:
        self.X, self.Z = X, X if Z is None else Z
        self.transformers, self.n_rows = transformers, count_rows(self.Z)
        self._keyed = X, "X"
        self.labels = self.per_row(labels, "labels")
        if not hasattr(X, "iloc") and hasattr(labels, "iloc"):
            self._keyed = labels, "labels"
        self.codes, self.names = encode_labels(self.labels)
        self.k = len(self.names)
        self.sizes = np.bincount(self.codes[self.codes != NOISE], minlength=self.k)
        self.is_faulty = np.zeros(self.n_rows, bool)
        self._metric, self._metric_params = metric, metric_params

    @classmethod
    def from_estimator(
        cls, estimator: Estimator, X: Table, metric: MetricLike = "auto"
    ) -> Self:
        """Look through Pipelines and searches for the labels and their space."""
        fitted = take_apart(estimator)
        steps, (metric, params) = fitted.transformers, fitted.metric(metric)
        with naming_the_mend():
            X, given = fitted.own_table(X), X
            if not steps or fitted.clusterer is estimator:  # or the steps compare them
                compare_columns(estimator, X)
            faulty, covered = _cover_faulty(fitted, X)
            origin = None
            if covered is not X:
                with suppress(ValueError):  # the second try will say so
                    origin, Z = find_origin(fitted, covered)
            if origin is None or origin.kind != FITTED:
                origin, Z = find_origin(fitted, X)
            if X is given and origin.kind not in (FITTED, REORDERED):
                check_sensor(fitted, X)
        clustering = cls(
            X, origin.labels, metric, metric_params=params, Z=Z, transformers=steps
        )
        clustering.origin = origin
        clustering.is_faulty[faulty] = clustering.is_stored
        return clustering

    @classmethod
    def from_raw_table(cls, X: Table, labels: Table, metric: MetricLike) -> Self:
        """Measure a mixed table as TablePreparer would, if the labels suit that better.

        Irrelevant columns drown clusters in Gower's distance. But nothing says how the
        labels were made, and they may rest on a column that the preparer drops.
        """
        plain = cls(X, labels, metric)
        rows = np.flatnonzero(plain.codes != NOISE)
        if metric != "auto" or not (1 < plain.k < len(rows) and needs_gower(X)):
            return plain
        rows = rows[sample_rows(plain.codes[rows], TRIAL_ROWS)]
        few, codes = take_rows(X, rows), plain.codes[rows]
        with suppress(ValueError):  # it may have no column left
            preparer = TablePreparer().set_output(transform="default").fit(X)
            gain = silhouette_score(preparer.transform(few), codes)
            if gain - silhouette_score(few, codes, metric="gower") > CLEAR_GAIN:
                return cls(X, labels, Z=preparer.transform(X), transformers=[preparer])
        return plain

    @property
    def unknowns(self) -> dict[str, list[float]]:
        """The codes that a TablePreparer of X reads as missing, by column."""
        first = next(iter(self.transformers), None)
        return first.unknown_codes_ if isinstance(first, TablePreparer) else {}

    @property
    def is_stored(self) -> bool:
        """Whether these are the rows of an estimator's fit, with its ``labels_``."""
        return self.origin is not None and self.origin.kind == FITTED

    @property
    def sound_codes(self) -> Array:
        """The `codes` to measure by, in which faulty rows are noise."""
        return np.where(self.is_faulty, NOISE, self.codes)

    @property
    def remark(self) -> str:
        """What a plot must say of rows that were set aside, or are not the fit's."""
        if count := int(self.is_faulty.sum()):
            return f"{count:,} row{'s' * (count > 1)} set aside"
        if self.origin is None or self.origin.kind != NEW:
            return ""
        if (is_outside := self.origin.is_outside) is None:
            return "new rows"
        return f"new rows, of which {is_outside.mean():.0%} fit no cluster"

    @lazy
    def data(self) -> Data:
        """The space that was clustered."""
        metric = self._metric
        Z = cover_unreadable(self.Z, self.labels, metric)
        if metric == "auto":
            metric = "gower" if needs_gower(Z) else "euclidean"
        if metric == "cosine" and self.origin is not None:
            matrix = check_features(Z)
            # The estimator took empty rows. For others, this is twice the distance.
            if find_zero_rows(matrix).any():
                Z, metric = normalize(matrix), "sqeuclidean"
        return Data.read(Z, metric, self._metric_params)

    @lazy
    def space_names(self) -> list[str]:
        """The names of the columns of `Z`."""
        if own := column_names(self.Z):
            return list(map(str, own))
        return self.names_after(self.transformers, count_columns(self.Z))

    def names_after(self, steps: Sequence[Estimator], width: int) -> list[str]:
        """Name the `width` columns that these steps make of `X`."""
        names: Any = column_names(self.X)
        for step in steps:
            try:
                names = step.get_feature_names_out(names)
            except AttributeError:
                names = None  # the step may have changed the columns in any way
                break
        if names is None:
            names = [f"x{column}" for column in range(width)]
        return list(map(str, names))

    @lazy
    def description(self) -> Description | None:
        """What to describe the clusters by, unless X holds only distances."""
        if self._metric == "precomputed" and not self.transformers:
            return None
        if is_table(self.X):
            # An identifier that was clustered must show among the reasons.
            is_clustered = self.origin is not None and not self.transformers
            return Description(
                self.X, keeps_numbers=is_clustered, unknowns=self.unknowns
            )
        if not is_texts(np.fromiter(self.X, object), least_words=0):
            return Description(self.Z, self.space_names)
        if any(hasattr(step, "vocabulary_") for step in self.transformers[-1:]):
            return Description(self.Z, self.space_names, texts=self.X)
        return Description(self.X)

    def per_row(self, values: Table, name: str) -> Array:
        """Check one value for each row."""
        keyed, owner = self._keyed
        return check_per_row(values, keyed, self.n_rows, name, owner)


def take_apart(estimator: Estimator) -> Fitted:
    """Give the parts of an estimator, or say why it has no clusters to show."""
    if not hasattr(estimator, "fit"):
        raise TypeError(
            f"Expected a fitted estimator, not a {type(estimator).__name__}. For plain "
            "labels, use from_labels."
        )
    fitted = Fitted.of(estimator)
    if fitted.labels is None:
        check_is_fitted(fitted.clusterer)
        if fitted.predict is None:
            raise TypeError(
                f"{type(fitted.clusterer).__name__} is no clusterer: it has neither "
                "labels_ nor predict. Pass a clusterer, or a Pipeline that ends in one."
            )
    return fitted


def _cover_faulty(fitted: Fitted, X: Table) -> tuple[Array, Table]:
    """Give a comparison's faulty rows, and X with a sound row for each unlabelled one.

    A preparation may fail on those, as SNV does on a flat scan.
    """
    selection = fitted.selection
    if not (selection and selection.curves and count_rows(X) == len(selection.labels)):
        return np.empty(0, np.intp), X
    faulty, is_noise = selection.strays, np.asarray(selection.labels) == NOISE
    if not is_noise[faulty].any():
        return faulty, X
    rows = np.arange(len(is_noise))
    rows[faulty[is_noise[faulty]]] = np.setdiff1d(rows, faulty)[0]
    return faulty, take_rows(X, rows)
