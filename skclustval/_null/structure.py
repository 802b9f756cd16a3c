"""The test for structure: whether one cloud could have given these clusters.

A partition passes on either of two kinds of evidence.

Compactness
    Its clusters leave less of the sum of squares than k-means leaves, at the same k, in
    references that are one cloud. A cloud may be skewed along its columns, or be flat
    and turned, so two nulls must both be beaten: a copula with unimodal margins, and a
    uniform box along the principal axes (or, if the data has soft edges, a copula).
Valleys
    Its boundaries run where rows are sparse, whatever the clusters' shape.

Where the preparation can make clusters, `prepared.py` has a null to beat as well.

Both see a `Sample`, in which steps, copies and repeat scans cannot pass for clusters.
Each p-value allows for the search over k and over feature spaces, and does not depend
on which other partitions were tried. So only those that matter need to be tested.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import compress
from numbers import Real

import numpy as np
from scipy import linalg, special
from sklearn.utils import check_scalar

from skclustval._input import check_integer, encode_labels, take_rows
from skclustval._null.prepared import Prepared
from skclustval._null.references import Null, make_null, simulate
from skclustval._null.unimodal import gaussian_copula
from skclustval._parallel import serial_blas
from skclustval._statistics import (
    MAX_LANDSCAPE_ROWS,
    Boundary,
    Data,
    Landscape,
    Partition,
    Sample,
    Valleys,
    adjusted_rand_matrix,
    lazy,
    principal_axes,
)
from skclustval._typing import Array, Estimator, Table
from skclustval.cluster import KMeans, Path, path_for

TESTED_ROWS = 2000
#: So many rows show whether a preparation makes clusters.
PREPARED_ROWS = 200
#: A reference with fewer cells is clustered in less time than threads spend waiting.
TINY = 2000
#: Wider data is tested on so many principal axes: sums of many columns forget their
#: shapes, while the axes keep the skew of what drives them.
MAX_COLUMNS, N_AXES = 100, 50
#: References from each null: a few, and the rest only if those leave the verdict open.
STAGES = (6, 40)
#: A verdict is settled once its p-value is this share of the level.
SETTLED = 0.1
#: How much more compact than the references the data must be. No null has quite the
#: shape of a real cloud, and with many rows any mismatch would be significant.
LEAST_EXCESS = 0.03
#: K-means may polish a partition first. If the two then agree less than this, its
#: compactness is that of another grouping.
LEAST_KEPT = 0.25
#: The best pooled evidence of valleys that a search finds in one cloud is about a
#: standard normal less this much: see ``benchmarks/structure.py fit``.
VALLEYS_BY_CHANCE = 0.85
#: One boundary without a valley counts no worse than this.
WORST_BOUNDARY = -3.0
#: Valleys are sought among enough rows to give the smallest cluster this many.
ROWS_FOR_A_VALLEY = 30


@dataclass(frozen=True)
class Level:
    """How strict the test is, and how many feature spaces share its level."""

    alpha: float = 0.05
    n_references: int | str = "auto"
    seed: int = 0
    n_spaces: int = 1
    #: Only the verdict is read, so any p-value below `alpha` will do.
    is_rough: bool = False

    def __post_init__(self) -> None:
        bounds = {"min_val": 0, "max_val": 1, "include_boundaries": "neither"}
        check_scalar(self.alpha, "alpha", Real, **bounds)
        if self.n_references != "auto":
            check_integer(self.n_references, "n_references, unless it is 'auto',", 2)

    @property
    def settled(self) -> float:
        return self.alpha * (1 if self.is_rough else SETTLED)

    @property
    def stages(self) -> Sequence[int]:
        return STAGES if self.n_references == "auto" else [int(self.n_references)]


class StructureTest:
    """Tests partitions of one data set. `valleys` may give those of all its rows.

    `origin` has the table that the data was prepared from, and the fitted steps.
    """

    def __init__(
        self,
        data: Data,
        groups: Array | None,
        level: Level,
        valleys: Callable[[], Valleys] | None = None,
        origin: tuple[Table, Sequence[Estimator]] | None = None,
    ) -> None:
        self.data, self.groups, self.level = data, groups, level
        self._known_valleys, self._origin = valleys, origin
        self._landscapes: dict[int, tuple[Array, Valleys]] = {}

    def p_values(self, labellings: Sequence[Array]) -> Array:
        """Test some labellings of all rows, which have no noise."""
        compactness = partial(self._compactness, self._beat_clouds)
        p_values = np.ones(len(labellings))
        tests: list[Callable] = [compactness, self._valleys]
        with serial_blas(0):
            # The cheaper test comes first, as it often settles the verdict.
            for test in tests[::-1] if self._known_valleys else tests:
                if (is_open := p_values > self.level.settled).any():
                    found = test(list(compress(labellings, is_open)))
                    p_values[is_open] = np.minimum(p_values[is_open], found)
            if (passes := p_values <= self.level.alpha).any() and self.preparation_null:
                beat = partial(self._beat, self.preparation_null)
                found = self._compactness(beat, list(compress(labellings, passes)))
                p_values[passes] = np.maximum(p_values[passes], found)
        # Further digits would only show the rounding of the data.
        return np.array([float(f"{p_value:.3g}") for p_value in p_values])

    @lazy
    def sample(self) -> Sample:
        return Sample(self.data, TESTED_ROWS, self.groups)

    @lazy
    def _cloud(self) -> Data:
        return Data(coordinates(self.sample.data))

    @lazy
    def _copula(self) -> Null:
        return gaussian_copula(self._cloud.X)

    @lazy
    def _turned_nulls(self) -> list[Null]:
        """The nulls along the principal axes, of which one must be beaten."""
        X = self._cloud.X
        scores = (X - X.mean(axis=0)) @ principal_axes(X, X.shape[1])
        if 2 * len(self.sample.with_few_levels) > self.sample.data.n_features:
            # Ratings that one trait drives go together more than their copula can show.
            return [gaussian_copula(scores)]
        box = make_null("pca", self._cloud, True)
        return [box, gaussian_copula(scores)] if _has_soft_edges(scores) else [box]

    @lazy
    def preparation_null(self) -> Null | None:
        """The null of the preparation, if that alone makes a cloud split better."""
        if self._origin is None:
            return None
        X, transformers = self._origin
        rows = self.sample.rows
        few = rows[:: -(-len(rows) // PREPARED_ROWS)]
        before = Prepared(take_rows(X, few), transformers, coordinates)
        if not before.scales_rows():
            return None
        # Equal seeds mix the rows alike, before the preparation and after it.
        after = Prepared(self.data.X[few], [], coordinates)
        made, usual = (
            self._simulate(n, [2], STAGES[0]).mean() for n in (before, after)
        )
        is_made = made > (1 + LEAST_EXCESS) * usual
        return replace(before, X=take_rows(X, rows)) if is_made else None

    def _compactness(self, beat: Callable, labellings: Sequence[Array]) -> Array:
        rows, cloud = self.sample.rows, self._cloud
        sampled = [Partition(cloud, encode_labels(one[rows])[0]) for one in labellings]
        k = np.array([partition.k for partition in sampled])
        p_values, observed = np.ones((2, len(k)))
        is_open = (k > 1) & (k < cloud.n_rows) & (k <= cloud.count_distinct(k.max()))
        is_open &= [not _peels_a_tail(labels) for labels in labellings]
        for at in np.flatnonzero(is_open):
            # Its labels were not fitted to the sample, as the references' are.
            moved = KMeans(k[at], init=sampled[at].means.high).fit(cloud.X)
            kept = adjusted_rand_matrix([moved.labels_], [sampled[at].labels]).item()
            is_open[at] = kept > LEAST_KEPT
            observed[at] = _compactness(moved.inertia_, cloud.total_ss)
        for n_references in self.level.stages:
            if is_open.any():
                z = beat(observed[is_open], k[is_open], n_references)
                # These shares of the level add up to 1 over all k from 2.
                searches = k[is_open] * (k[is_open] - 1) * self.level.n_spaces
                p_values[is_open] = searches * special.stdtr(n_references - 1, -z)
                # A few references hardly ever make a z-score seem under half its size.
                is_open[is_open] = searches * special.ndtr(-2 * z) < self.level.alpha
                is_open &= p_values > self.level.settled
        return np.minimum(p_values, 1)

    def _beat_clouds(self, observed: Array, k: Array, n_references: int) -> Array:
        """Measure against the null that comes closer, drawing no more than needed."""
        z, turned = (
            self._beat(self._copula, observed, k, n_references),
            np.zeros(len(k)),
        )
        for null in self._turned_nulls:
            if (is_open := turned < z).any():
                found = self._beat(null, observed[is_open], k[is_open], n_references)
                turned[is_open] = np.maximum(turned[is_open], found)
        return np.minimum(z, turned)

    def _beat(self, null: Null, observed: Array, k: Array, n_references: int) -> Array:
        ks, positions = np.unique(k, return_inverse=True)
        simulated = self._simulate(null, ks.tolist(), n_references)[:, positions]
        excess = observed - (1 + LEAST_EXCESS) * simulated.mean(axis=0)
        spread = simulated.std(axis=0, ddof=1) * np.sqrt(1 + 1 / n_references)
        return excess / np.maximum(spread, np.finfo(float).eps)

    def _simulate(self, null: Null, ks: Sequence[int], n_references: int) -> Array:
        seed = self.level.seed
        path = path_for(KMeans(n_init=3, random_state=seed))
        shared = null, path, ks, seed, range(n_references)
        n_jobs = 1 if self._cloud.X.size < TINY else None
        return simulate(_reference_compactness, *shared, n_jobs=n_jobs)

    def _valleys(self, labellings: Sequence[Array]) -> Array:
        return np.array([self._valley(labels) for labels in labellings])

    def _valley(self, labels: Array) -> float:
        sizes = np.bincount(labels)
        wanted = ROWS_FOR_A_VALLEY * len(labels) / sizes[sizes > 0].min()
        is_rare = wanted > TESTED_ROWS and self.sample.data.has_features
        rows, valleys = self._landscape(MAX_LANDSCAPE_ROWS if is_rare else TESTED_ROWS)
        codes = encode_labels(labels[rows])[0]
        pooled = pool_valleys(valleys.boundaries(codes)[: codes.max()])
        # The factor 2 leaves the other half of the level to compactness.
        tail = special.ndtr(-pooled - VALLEYS_BY_CHANCE)
        return float(min(2 * self.level.n_spaces * tail, 1))

    def _landscape(self, most_rows: int) -> tuple[Array, Valleys]:
        if self._known_valleys:
            return np.arange(self.data.n_rows), self._known_valleys()
        most_rows = most_rows if self.data.n > TESTED_ROWS else TESTED_ROWS
        if most_rows not in self._landscapes:
            sample = self.sample
            if most_rows > TESTED_ROWS:
                sample = Sample(self.data, most_rows, self.groups)
            landscape = Landscape(coordinates(sample.data))
            self._landscapes[most_rows] = sample.rows, Valleys(landscape)
        return self._landscapes[most_rows]


def _peels_a_tail(labels: Array) -> bool:
    """Tell a partition that owes its compactness to far rows, each kept alone."""
    sizes = np.bincount(labels)
    return bool(np.count_nonzero(sizes == 1) >= max(2, len(sizes) / 10))


def _has_soft_edges(scores: Array) -> bool:
    """Tell whether the leading axes have tails like a Gaussian's, by Mardia's kurtosis.

    In d dimensions that is d(d + 2), and 1.2 d less for a box, however it is turned.
    A box is no fair null for such data: it is more compact than many real clusters.
    """
    leading = scores[:, :3]
    n_rows, d = leading.shape
    if d < 2 or (variances := leading.var(axis=0))[-1] < 1e-12 * variances[0]:
        return False
    excess = np.mean((leading**2 @ (1 / variances)) ** 2) - d * (d + 2)
    return bool(-0.6 * d < excess < 3 * np.sqrt(8 * d * (d + 2) / n_rows))


def pool_valleys(boundaries: Sequence[Boundary]) -> float:
    """Pool the evidence of some boundaries into one z-score, by Stouffer's method."""
    evidence = [max(boundary.evidence, WORST_BOUNDARY) for boundary in boundaries]
    return sum(evidence) / np.sqrt(len(evidence)) if evidence else -np.inf


def coordinates(data: Data) -> Array:
    """Give a narrow dense table with about the same distances."""
    if not data.has_features:  # by classical scaling
        squares = data.distances_to() ** 2
        squares -= squares.mean(axis=0)
        gram = (squares.mean(axis=1, keepdims=True) - squares) / 2
        leading = max(len(gram) - N_AXES, 0), len(gram) - 1
        values, vectors = linalg.eigh(gram, subset_by_index=leading)
        is_real = values >= 1e-9 * values[-1]
        return (vectors * np.sqrt(np.abs(values)))[:, is_real][:, ::-1].copy()
    if data.n_features > MAX_COLUMNS:
        return data.spanned.X @ principal_axes(data.spanned.X, N_AXES)
    return data.X


def _reference_compactness(X: Array, path: Path, k_values: Sequence[int]) -> Array:
    return _compactness(path.within_ss(X, k_values), X.var(axis=0).sum() * len(X))


def _compactness(within_ss: Array | float, total_ss: float) -> Array:
    """Give minus the log of the share of the sum of squares left within clusters.

    Unlike the silhouette, it does not take a long tail for a cluster.
    """
    return -np.log(np.maximum(within_ss / (total_ss or 1), np.finfo(float).eps))
