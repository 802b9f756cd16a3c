"""Draw rows, in a way that the order of the table does not affect."""

import numpy as np
from scipy import sparse

from skclustval._statistics.data import Data
from skclustval._statistics.distances import Gower, as_dense
from skclustval._statistics.levels import fill_steps
from skclustval._statistics.order import canonical_order
from skclustval._typing import Array, Matrix

#: Of a table with more cells, only a random part is put in order.
MAX_ORDERED_CELLS = 4_000_000
#: Sparse rows with no more columns than this are treated just as dense ones.
MAX_DENSIFIED = 1000
#: Replicates come in groups of up to this size, this many times closer to one another
#: than to the next row. By chance, the median of that ratio is at most 2.
MAX_REPLICATES, REPLICATE_GAP = 6, 3
#: This factor is enough where the groups are all of one size, which chance seldom is.
EVEN_GAP = 1.5
#: Up to this many tight little groups may as well be clusters as specimens.
MAX_TINY_CLUSTERS = 20
#: So many rows tell whether the search for replicates is worth its time.
SPOT_CHECK = 32
WITH_MISSING_CELLS = ("gower", "nan_euclidean")


def draw_rows(data: Data, most: int, groups: Array | None = None) -> Array:
    """Draw at most so many rows: one of each group, or each as often as its weight.

    The draw is always the same, so that what rests on it depends on the data alone.
    """
    rng, rows = np.random.default_rng(0), np.arange(data.n_rows)
    if data.X.size > MAX_ORDERED_CELLS and data.n_rows > most and groups is None:
        n_ordered = max(most, data.n_rows * MAX_ORDERED_CELLS // data.X.size)
        odds = data.weights / data.n if data.is_weighted else None
        rows = np.unique(rng.choice(rows, n_ordered, odds is not None, odds))
        rows = rows[canonical_order(data.take(rows).X)[0]]
    else:
        rows = canonical_order(data.X)[0]
    if groups is not None:
        rows = rows[np.sort(np.unique(groups[rows], return_index=True)[1])]
    elif data.is_weighted:
        # Rounding at an offset of a half keeps the shares of fractional weights.
        ends = np.floor(np.cumsum(data.weights[rows]) + 0.5)
        return rows[np.searchsorted(ends, _some(int(ends[-1]), most, rng), "right")]
    return rows[_some(len(rows), most, rng)]


def _some(total: int, most: int, rng: np.random.Generator) -> Array:
    if total <= most:
        return np.arange(total)
    return np.sort(rng.choice(total, most, replace=False))


def shuffle_strata(strata: Array, rng: np.random.Generator) -> list[Array]:
    """Give each stratum's rows in random order, so that any first few are a sample."""
    shuffled = rng.permutation(len(strata))
    by_stratum = shuffled[np.argsort(strata[shuffled], kind="stable")]
    return np.split(by_stratum, np.bincount(strata).cumsum()[:-1])


class Sample:
    """Rows in which neither steps, copies nor repeat scans can pass for clusters.

    Attributes
    ----------
    rows : ndarray of shape (n_points,)
        The row of the data that each point stands for.
    data : Data
        The points. Unless the data holds only distances, these are Euclidean
        coordinates: the `columns` that vary, counted from an `origin`, with their
        steps filled.
    with_few_levels : list of int
        The positions among `columns` of flags, ratings and categories.
    n_sets, set_size : int, float
        How many tight little sets the rows come in and their mean size, or 0. Of many
        such sets, the sample keeps one row each.
    """

    def __init__(self, data: Data, most: int, groups: Array | None = None) -> None:
        self.rows = draw_rows(data, most, groups)
        self.with_few_levels: list[int] = []
        if data.has_features or data.metric.name in WITH_MISSING_CELLS:
            X = self._centre(_embedded(data, self.rows))
            if not sparse.issparse(X):
                self.with_few_levels = fill_steps(X, np.random.default_rng(0))
            self.data = Data(X)
            self._keep(_without_copies(X))
        else:
            self.rows = self.rows[np.sort(np.unique(self.rows, return_index=True)[1])]
            self.data = Data(data.metric.take(data.X, self.rows), data.metric)
        firsts = None if groups is not None else _find_replicates(self.data)
        self.n_sets = 0 if firsts is None else len(specimens := np.unique(firsts))
        self.set_size = len(self.rows) / (self.n_sets or np.inf)
        if self.n_sets > MAX_TINY_CLUSTERS:
            self._keep(specimens)

    def _keep(self, points: Array) -> None:
        if len(points) < len(self.rows):
            self.rows, self.data = self.rows[points], self.data.take(points)

    def _centre(self, X: Matrix) -> Matrix:
        """Subtract a middle row, which no outlier can pull away, and sort columns."""
        self.origin = np.zeros(X.shape[1])
        if not sparse.issparse(X) or X.shape[1] <= MAX_DENSIFIED:
            X = as_dense(X)
            self.origin = X[len(X) // 2]
            X = X - self.origin
        varies = np.ravel(as_dense(X.max(axis=0) - X.min(axis=0))) > 0
        columns = canonical_order(X)[1]
        self.columns = columns[varies[columns]] if varies.any() else columns[:1]
        return X[:, self.columns]


def _embedded(data: Data, rows: Array) -> Matrix:
    """Give rows as the metric measures them: of unit length for the cosine, say."""
    if not data.has_features:
        return _from_cells(data, data.X[rows].astype(float))
    X, scale = data.metric.embed(data.X[rows])
    X = X.astype(np.float64, copy=False)
    return X * scale[:, None] if len(scale) else X


def _from_cells(data: Data, X: Array) -> Array:
    """Fill missing cells with others of their column, which makes no pile."""
    rng = np.random.default_rng(0)
    for column in X.T:
        is_missing = np.isnan(column)
        known = column[~is_missing] if not is_missing.all() else [0.0]
        column[is_missing] = rng.choice(known, is_missing.sum())
    if isinstance(data.metric, Gower):  # a category's code serves as its rating
        spans = np.ptp(X, axis=0)
        X *= data.metric.column_weights / np.where(spans, spans, 1)
    return X


def _without_copies(X: Matrix) -> Array:
    """Keep one of each set of equal rows: copies are no evidence of a dense spot.

    A pile that stands out and holds 2% of the rows may be a cluster, and stays whole.
    """
    keys = (X * np.random.default_rng(0).uniform(1, 2, X.shape[1])).sum(axis=1)
    if len(np.unique(keys)) in (len(keys), *range(MAX_TINY_CLUSTERS + 1)):
        return np.arange(len(keys))
    _, first, group, copies = np.unique(
        keys, return_index=True, return_inverse=True, return_counts=True
    )
    is_kept = (copies >= max(0.02 * len(keys), 3 * np.median(copies)))[group]
    is_kept[first] = True
    return np.flatnonzero(is_kept)


def _find_replicates(data: Data) -> Array | None:
    """Give each row's first fellow, if most rows come in tight little groups."""
    if data.n_rows <= MAX_REPLICATES + 1:
        return None
    few = np.arange(data.n_rows)[:: max(data.n_rows // SPOT_CHECK, 1)]
    nearby = np.partition(data.distances_to(columns=few).T, range(MAX_REPLICATES + 1))
    nearby = nearby[:, 1 : MAX_REPLICATES + 1]
    is_even = np.bincount(_count_fellows(nearby, EVEN_GAP))[1:] > len(few) / 2
    if not (is_even.any() or _most_have_fellows(_count_fellows(nearby))):
        return None
    reaches, neighbors = data.neighbors(MAX_REPLICATES)
    for size in (np.flatnonzero(is_even) + 1).tolist():
        firsts = _first_fellows(neighbors, size)
        is_closed = (firsts[neighbors[:, :size]] == firsts[:, None]).all(axis=1)
        is_apart = EVEN_GAP * reaches[:, size - 1] < reaches[:, size]
        if _most_have_fellows(is_closed & is_apart):
            return _first_fellows(neighbors, size * is_closed[:, None])
    if not _most_have_fellows(n_fellows := _count_fellows(reaches)):
        return None
    return _first_fellows(neighbors, n_fellows[:, None])


def _first_fellows(neighbors: Array, n_fellows: Array | int) -> Array:
    own = np.arange(len(neighbors))[:, None]
    is_fellow = np.arange(MAX_REPLICATES) < n_fellows
    return np.where(is_fellow, np.minimum(neighbors, own), own).min(axis=1)


def _count_fellows(reaches: Array, gap: float = REPLICATE_GAP) -> Array:
    """Count the neighbours before the last wide step in each row's distances."""
    is_step = gap * reaches[:, :-1] < reaches[:, 1:]
    return (is_step * np.arange(1, MAX_REPLICATES)).max(axis=1)


def _most_have_fellows(n_fellows: Array) -> bool:
    # On a line, where chance makes most such steps, under half of the rows have one.
    return bool(np.mean(n_fellows > 0) > 2 / 3)
