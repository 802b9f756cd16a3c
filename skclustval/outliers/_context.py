"""Judge some columns within the clusters of the others."""

import numpy as np
from sklearn.linear_model import RidgeCV

from skclustval._input import NOISE
from skclustval._statistics import Data
from skclustval._statistics.distances import as_dense
from skclustval._typing import Array, Table
from skclustval.outliers._members import LEAST_ROWS, groups_of, without_enclaves
from skclustval.outliers._profile import Profile, distances_among

#: Ridge penalties, as multiples of the context's sum of squares in a cluster.
PENALTIES = np.logspace(-4, 3, 8)
#: What holds for less than this share of a column's cells does not set its unit.
RARE = 0.1


class Behaviour:
    """The profile of the judged columns in each context.

    A context spans a range, over which numbers may drift, so rows are scored on what a
    linear trend leaves of them. Their own values tell which kind of outlier they are.
    """

    def __init__(
        self,
        X: Table,
        is_mixed: bool,
        contexts: Data,
        clusters: Array,
        sample: Array,
        rng: np.random.Generator,
    ) -> None:
        data = Data.read(X, "gower" if is_mixed else "euclidean")
        self.values = _Scaled(data, clusters, sample)
        scaled = self.values.scale(data)
        verdict = self.values.profile.judge(scaled, clusters)
        self.values.profile.find_micro_clusters(scaled, verdict, rng)
        self.trends: dict[int, tuple[Array, Array]] = {}
        if is_mixed or not contexts.has_features:
            return
        ordinary = np.where(verdict.excess < 1, clusters, NOISE)[sample]
        for group in groups_of(ordinary):
            rows = sample[group]
            if len(rows) >= contexts.n_features + LEAST_ROWS:
                self._fit_trend(
                    clusters[rows[0]], as_dense(contexts.X[rows]), scaled.X[rows]
                )
        if self.trends:
            residuals = self._detrend(scaled, contexts, clusters)
            self.residuals = _Scaled(residuals, clusters, sample)

    def _fit_trend(self, cluster: int, contexts: Array, values: Array) -> None:
        if not np.ptp(contexts, axis=0).any():
            return
        centre = contexts.mean(axis=0, dtype=float)
        size = np.linalg.norm(contexts - centre)
        ridge = RidgeCV(PENALTIES).fit((contexts - centre) / size, values)
        slopes = ridge.coef_.reshape(values.shape[1], -1).T / size
        self.trends[cluster] = centre, slopes

    def _detrend(self, scaled: Data, contexts: Data, clusters: Array) -> Data:
        residuals = scaled.X.copy()
        for cluster, (centre, slopes) in self.trends.items():
            rows = np.flatnonzero(clusters == cluster)
            residuals[rows] -= (as_dense(contexts.X[rows]) - centre) @ slopes
        return Data(residuals)

    def judge(self, X: Table, contexts: Data, clusters: Array) -> tuple[Array, Array]:
        """Give each row's excess in its context, and its kind if it is flagged."""
        profile = self.values.profile
        scaled = self.values.scale(profile.landmarks.read_new(X))
        verdict = profile.judge(scaled, clusters)
        kinds = np.select(
            [verdict.least_excess <= 1, profile.is_collective(scaled, verdict)],
            ["contextual", "collective"],
            "point",
        )
        if self.trends:
            residuals = self.residuals.scale(self._detrend(scaled, contexts, clusters))
            verdict = self.residuals.profile.judge(residuals, clusters)
        return verdict.excess, kinds


class _Scaled:
    """A profile of columns in units of their spread within the contexts."""

    def __init__(self, data: Data, clusters: Array, sample: Array) -> None:
        homes, self.units = clusters[sample], None
        if data.has_features:
            self.units = _spreads(as_dense(data.X[sample]).astype(float), homes)
        data = self.scale(data)
        matrix = distances_among(data, sample)
        # The outliers of a context may all be alike, so a group needs half of it.
        members = without_enclaves(matrix, homes, len(sample))
        self.profile = Profile(data, sample, matrix, members, homes)

    def scale(self, data: Data) -> Data:
        return data if self.units is None else Data(as_dense(data.X) / self.units)


def _spreads(X: Array, labels: Array) -> Array:
    """Give each column's spread within clusters, which outliers do not inflate."""
    gaps = np.abs(
        np.vstack([X[g] - np.median(X[g], axis=0) for g in groups_of(labels)])
    )
    return np.array(
        [
            _spread(column) if column.any() else span or 1.0
            for column, span in zip(gaps.T, np.ptp(X, axis=0), strict=True)
        ]
    )


def _spread(gaps: Array) -> float:
    """Give a large gap among those that are not 0, or less if any gap is rare."""
    changes = gaps[gaps > 0]
    rarity = min(len(changes) / (RARE * len(gaps)), 1)
    return float(np.quantile(changes, 1 - RARE, method="lower") * np.sqrt(rarity))
