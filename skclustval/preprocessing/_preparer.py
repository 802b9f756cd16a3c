"""From a raw table to features that are fit for distances."""

import warnings
from collections.abc import Mapping
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skclustval._base import VersionedEstimator
from skclustval._input import (
    as_indexable,
    check_columns,
    check_option,
    column_names,
    count_rows,
    find_columns,
    is_table,
    refuse_row,
    split_columns,
    take_rows,
)
from skclustval._selection.text import Summary
from skclustval._typing import Array, Table
from skclustval.preprocessing._amounts import tame
from skclustval.preprocessing._columns import (
    KINDS,
    compare,
    describe,
    examine,
)
from skclustval.preprocessing._filling import fill, find_donors
from skclustval.preprocessing._reading import hash_cells

#: A longer table is judged by a random sample of this size.
MAX_ROWS = 5000
#: So many wild or unreadable cells in a column, if they are most, are no slips.
MANY = 5


class TablePreparer(TransformerMixin, VersionedEstimator):
    """Turn a raw table into features that are fit for clustering.

    It takes pandas, polars and Arrow tables and arrays, with numbers, categories,
    flags, dates, text and missing cells. It drops identifiers, free text, constant and
    repeated columns, puts skewed amounts on a log scale, standardises, and fills
    missing and wild cells from similar rows. Then it weighs each column by how closely
    it goes with the others, so that an unrelated flag or date neither dictates nor
    blurs the clusters. `summary` says what it did to each column.

    Of more than 5,000 rows it learns from a sample of that size.

    Parameters
    ----------
    kinds : dict, default=None
        How to treat some columns, by name or position: as a "number" (standardised), an
        "amount" (on a log scale), a "date" or a "category", left "unchanged" but for
        its missing cells, or "drop". Unless dropped, these columns have the weight 1.
    weights : dict, default=None
        The weights of some columns, by name or position. A column's features are
        multiplied by its weight, and 0 drops it.

    Attributes
    ----------
    kinds_ : ndarray of shape (n_features_in_,)
        What each column was taken for, such as "amount", "date" or "identifier".
    weights_ : ndarray of shape (n_features_in_,)
        Each column's weight, which is 0 if it is dropped.
    unknown_codes_ : dict of lists
        The numbers that are read as missing, such as -1 for an age, by column name.
    n_wild_cells_ : int
        How many cells of the rows that it learnt from were replaced as wild.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    See Also
    --------
    skclustval.AutoCluster : Prepares raw tables in this way by itself.
    skclustval.metrics.gower_distances : Distances in which all columns count equally.

    Examples
    --------
    >>> import pandas as pd
    >>> from skclustval.datasets import make_customers
    >>> from skclustval.preprocessing import TablePreparer
    >>> customers = pd.DataFrame(make_customers(random_state=0).data)
    >>> preparer = TablePreparer(kinds={"channel": "drop"}).fit(customers)
    >>> preparer.get_feature_names_out().tolist()
    ['age', 'income', 'orders', 'basket', 'days_since_order', 'discount_share']
    """

    def __init__(
        self,
        *,
        kinds: Mapping[Any, str] | None = None,
        weights: Mapping[Any, float] | None = None,
    ) -> None:
        self.kinds = kinds
        self.weights = weights

    def fit(self, X: Table, y: Any = None) -> Self:
        """Decide what to do with each column.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            The raw table.
        y : ignored
            Present for scikit-learn's API.

        Returns
        -------
        self
            The fitted transformer.
        """
        X = sample = as_indexable(X)
        if is_table(X) and (n_rows := count_rows(X)) > MAX_ROWS:
            rows = np.random.default_rng(0).choice(n_rows, MAX_ROWS, replace=False)
            sample = take_rows(X, rows)
        columns = split_columns(sample)
        check_columns(self, X, reset=True)
        kinds, weights = self._read_options(X, len(columns))
        kinds |= {at: "drop" for at, weight in weights.items() if not weight}
        names = column_names(X) or [f"x{at}" for at in range(len(columns))]
        treatments = [
            examine(str(name), column, kinds.get(at), at in kinds or at in weights)
            for at, (name, column) in enumerate(zip(names, columns, strict=True))
        ]
        usable = [at for at, one in enumerate(treatments) if one.weight]
        if not usable:
            reasons = "; ".join(f"{one.name}: {one.reason}" for one in treatments[:5])
            raise ValueError(
                f"No column of X can tell its {count_rows(X)} sample(s) apart "
                f"({reasons}). Vectorise texts first, or say what a column holds with "
                "TablePreparer(kinds={column: 'number'})."
            )
        compare([treatments[at] for at in usable], [columns[at] for at in usable])
        for at in weights.keys() & usable:
            treatments[at].weight = float(weights[at])
        self._treatments = treatments
        self._kept = {at: one for at, one in enumerate(treatments) if one.weight}
        self._donors = find_donors(self._encode(columns))
        self.kinds_ = np.array([one.kind for one in treatments], object)
        self.weights_ = np.array([one.weight for one in treatments])
        self.unknown_codes_ = {
            one.name: list(one.scale.sentinels)
            for one in treatments
            if one.scale.sentinels
        }
        self.n_wild_cells_ = int(sum(one.n_wild for one in self._kept.values()))
        return self

    def transform(self, X: Table) -> Array:
        """Give the features. A category that `fit` did not see counts as missing.

        Parameters
        ----------
        X : DataFrame or array-like of shape (n_samples, n_features)
            Rows with the columns that `fit` saw.

        Returns
        -------
        ndarray of shape (n_samples, n_features_out)
            Finite numbers, in the order of `get_feature_names_out`.
        """
        check_is_fitted(self)
        refuse_row(self, X)
        columns = split_columns(as_indexable(X))
        check_columns(self, X, reset=False)
        Z = self._encode(columns)
        is_incomplete, names = np.isnan(Z).any(axis=1), np.zeros(len(Z))
        for at in np.flatnonzero(np.isin(self.kinds_, ["identifier", "text"])):
            names[is_incomplete] += hash_cells(columns[at].values[is_incomplete])
        fill(Z, self._donors, names)
        return Z

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Name the features: as their column, with the level added for a category.

        Parameters
        ----------
        input_features : array-like of str, default=None
            The names of the columns, if X had none.

        Returns
        -------
        ndarray of str
            The names.
        """
        check_is_fitted(self)
        # This checks or makes up the names of the input, as scikit-learn does.
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        ends = {at: one.feature_names for at, one in self._kept.items()}
        return np.array([f"{names[at]}{e}" for at in ends for e in ends[at]], object)

    def summary(self) -> Summary:
        """Say what is done to each column, and why.

        Returns
        -------
        str
            A table with a line for each column.
        """
        check_is_fitted(self)
        rows = [("column", "kind", "weight", "treatment")] + [
            (one.name, one.kind, f"{one.weight:.2g}", "; ".join(describe(one)))
            for one in self._treatments
        ]
        width = max(len(row[0]) for row in rows)
        return Summary(
            "\n".join(f"{a:{width}}  {b:10}  {c:>6}  {d}" for a, b, c, d in rows)
        )

    def _read_options(self, X: Table, n_columns: int) -> list[dict[int, Any]]:
        """Check `kinds` and `weights`, and give them by position."""
        options = []
        for name in "kinds", "weights":
            given = {} if getattr(self, name) is None else getattr(self, name)
            if not isinstance(given, Mapping):
                raise ValueError(f"{name} must be a dict by column, not {given!r}.")
            positions = find_columns(X, n_columns, given, name)
            options.append(dict(zip(positions, given.values(), strict=True)))
        for kind in options[0].values():
            check_option(kind, "Each of kinds", KINDS)
        for weight in options[1].values():
            if not (isinstance(weight, Real) and 0 <= float(weight) < np.inf):
                raise ValueError(f"Each of weights must be 0 or more, not {weight!r}.")
        return options

    def _wild_cells(self, X: Table) -> Array:
        """Tell at [column, row] which cells are wild. Later dates are expected."""
        columns = split_columns(as_indexable(check_columns(self, X, reset=False)))
        return np.array(
            [
                one.scale.is_wild(one.scores(columns[at])) & (one.kind != "date")
                for at, one in self._kept.items()
            ]
        )

    def _encode(self, columns: list) -> Array:
        kept = self._kept.values()
        scores = [one.scores(columns[at]) for at, one in self._kept.items()]
        V, is_wild = tame([one.scale for one in kept], scores)
        for one, count in zip(kept, is_wild.sum(axis=0), strict=True):
            if count >= max(len(V) / 2, MANY):
                warnings.warn(
                    f"{count:,} of the {len(V):,} cells in column {one.name!r} lie far "
                    "from those seen in fit, and were replaced as wild. Check the "
                    "column's unit, or fit again.",
                    stacklevel=2,
                )
        for (at, one), is_lost in zip(
            self._kept.items(), np.isnan(scores), strict=True
        ):
            if is_lost.sum() >= (most := max(np.sum(~is_lost), MANY)):
                unread = one.reader.find_unread(columns[at].values[is_lost])
                if len(unread) >= most:
                    warnings.warn(
                        f"{len(unread):,} of the {len(V):,} cells in column "
                        f"{one.name!r}, such as {unread[0]!r}, are no {one.kind} that "
                        "fit could read or has seen, and were filled as missing. Write "
                        "them as in fit, or fit again.",
                        stacklevel=2,
                    )
        return np.hstack([one.encode(v) for one, v in zip(kept, V.T, strict=True)])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "weights_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
