"""Cluster random halves of the rows, and keep what they found."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from skclustval._input import encode_labels, take_rows
from skclustval._parallel import checkpoint, progress, run_tasks
from skclustval._statistics import Data, draw_rows, lazy
from skclustval._typing import Array, Table
from skclustval.cluster import Path, raise_failures
from skclustval.model_selection.stability import _measures as measures

#: The share of ambiguous pairs is taken among at most this many random rows.
MAX_ROWS_FOR_PAC = 1000
MAX_ROWS_FOR_CONSENSUS = 20_000


def most_clusters(n_groups: int) -> int:
    """Give the largest k that half of so many samples or groups can judge."""
    return max(n_groups // 2 - 1, 1)


@dataclass(frozen=True)
class Halving:
    """Splits the rows in two without parting a group, from a seed and a number."""

    groups: Array
    seed: int

    @classmethod
    def of(cls, data: Data, groups: Array | None, seed: int) -> Self:
        """Give the groups, or the rows, numbers that their order does not affect."""
        order = draw_rows(data, data.n_rows)
        if data.has_features or data.metric.name == "precomputed":
            # From the centre outwards, so that features and their distances agree.
            squares = (
                data.overall.squared_residuals
                if data.has_features
                else np.einsum("ij,ij->i", data.X, data.X)
            )
            squares = (squares - squares.min()) / (np.ptp(squares) or 1)
            order = order[np.argsort(squares[order].round(9), kind="stable")]
        groups = np.arange(data.n_rows) if groups is None else groups
        first = np.unique(groups[order], return_index=True)[1]
        return cls(first.argsort().argsort()[groups], seed)

    @property
    def n_groups(self) -> int:
        return int(self.groups.max()) + 1

    def halves(self, number: int) -> tuple[Array, Array]:
        order = np.random.default_rng([self.seed, number]).permutation(self.n_groups)
        is_first = (order % 2 == 0)[self.groups]
        return np.flatnonzero(is_first), np.flatnonzero(~is_first)

    def __sizeof__(self) -> int:
        return self.groups.nbytes  # so that Dask sends it to each worker only once


@dataclass(frozen=True)
class Resampled:
    """One clustering against its halves. A code is a label plus 1, so noise is 0."""

    #: Each row's code in the clustering of all rows, and in each resample.
    found: Array
    codes: Array
    #: By cluster, and by resample.
    jaccard: Array
    strengths: Array
    pac: float

    @property
    def prediction_strength(self) -> float:
        return float(self.strengths.mean())

    @lazy
    def confidence(self) -> Array:
        return measures.confidence(self.found, self.codes)

    def consensus(self, rows: Any = None) -> Array:
        codes = self.codes if rows is None else self.codes[:, rows]
        if codes.shape[1] > MAX_ROWS_FOR_CONSENSUS:
            raise ValueError(
                f"A consensus matrix may have {MAX_ROWS_FOR_CONSENSUS:,} rows, not "
                f"{codes.shape[1]:,}. Pass a sample of them to consensus(rows)."
            )
        return measures.consensus(codes)


@dataclass(frozen=True)
class Halves:
    """How many halves to cluster, and how."""

    path: Path
    n_resamples: int
    seed: int
    n_jobs: int | None = None
    verbose: int = 0

    def resample(
        self, Z: Table, data: Data, groups: Array | None, labels_by_k: dict[Any, Array]
    ) -> list[Resampled]:
        """Measure some clusterings of the table Z, which `data` has read."""
        halving = Halving.of(data, groups, self.seed)
        data = data.spanned if self.path.rotation_invariant else data
        n_splits, Z = -(-self.n_resamples // 2), None if data.has_features else Z
        with progress(n_splits, "Clustering halves", self.verbose) as advance:
            splits = run_tasks(
                cluster_halves,
                range(n_splits),
                *(halving, Z, data, self.path, list(labels_by_k)),
                n_jobs=self.n_jobs,
                compiled=self.path.compiled,
                advance=advance,
            )
        halves = [halving.halves(number) for number in range(n_splits)]
        return [
            _measure(labels, np.array([split[at] for split in splits]), halving, halves)
            for at, labels in enumerate(labels_by_k.values())
        ]


def cluster_halves(
    number: int, halving: Halving, Z: Table, data: Data, path: Path, ks: Sequence
) -> Array:
    """Give ``codes[k, half, row]``: each half's clusters, extended to the other."""
    first, second = halving.halves(number)
    codes = np.empty((len(ks), 2, data.n_rows), np.int32)
    for half, (train, test) in enumerate([(first, second), (second, first)]):
        try:
            fits = path.fit(_take(Z, data, train, train), ks)
            raise_failures(path, ks, fits)
        except Exception as error:
            raise RuntimeError(
                f"On resample {2 * number + half + 1}, {error}"
            ) from error
        codes[:, half, train] = [fit.labels for fit in fits]
        if hasattr(fits[0].estimator, "predict"):
            held_out = _take(Z, data, test, train)
            codes[:, half, test] = [fit.estimator.predict(held_out) for fit in fits]
        else:
            nearest = data.nearest(data, rows=test, columns=train)
            codes[:, half, test] = codes[:, half, nearest]
    codes = np.maximum(codes + 1, 0)
    return codes.astype(np.min_scalar_type(codes.max()))


def _take(Z: Table, data: Data, rows: Array, train: Array) -> Table:
    if data.metric.name == "precomputed":
        return data.X[np.ix_(rows, train)]
    return data.X[rows] if data.has_features else take_rows(Z, rows)


def _measure(
    labels: Array, codes: Array, halving: Halving, halves: list[tuple[Array, Array]]
) -> Resampled:
    """Measure one clustering against its ``codes[split, half, row]``."""
    found, n_rows = encode_labels(labels)[0] + 1, codes.shape[-1]
    has_groups, k = halving.n_groups < n_rows, int(found.max())
    jaccards, strengths = [], []
    for split, sides in zip(codes, halves, strict=True):
        checkpoint()
        for half, rows in enumerate(sides):
            own, predicted = split[half][rows], split[1 - half][rows]
            groups = halving.groups[rows] if has_groups else None
            jaccards.append(measures.jaccard(found[rows], own, k))
            strengths.append(measures.prediction_strength(own, predicted, groups))
    codes = codes.reshape(-1, n_rows)
    by_group = np.argsort(halving.groups, kind="stable")
    sample = np.random.default_rng(halving.seed).permutation(by_group)[
        :MAX_ROWS_FOR_PAC
    ]
    return Resampled(
        found,
        codes,
        np.nanmean(jaccards, axis=0),
        np.ones(len(codes)) if (codes == 1).all() else np.array(strengths),
        measures.ambiguous_share(measures.consensus(codes[:, sample])),
    )
