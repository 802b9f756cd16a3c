"""Estimate an index that is a sum over rows from a stratified sample of them."""

from collections.abc import Sequence
from itertools import groupby

import numpy as np

from skclustval._statistics import Partition, distance_sums, shuffle_strata
from skclustval._typing import Array
from skclustval.metrics._registry import Index

#: A stratum's variance needs a few rows, however small its share.
LEAST_PER_STRATUM = 8
#: More clusters share strata, or their few rows each would add up to all rows.
MAX_STRATA = 250


class RowSample:
    """A growing sample, measured against all rows, for partitions of the same rows.

    Strata are the clusters of the finest partition, so no cluster of it is missed.
    Of very many clusters, those of about one size share a stratum.
    """

    def __init__(
        self, index: Index, partitions: Sequence[Partition], seed: int
    ) -> None:
        self.index, self.partitions = index, partitions
        finest = max(partitions, key=lambda partition: partition.k)
        self.strata = finest.labels
        if finest.k > MAX_STRATA:
            ranks = np.argsort(np.argsort(finest.sizes, kind="stable"))
            self.strata = (ranks * MAX_STRATA // finest.k)[finest.labels]
        self.sizes = np.bincount(self.strata)
        self._queues = shuffle_strata(self.strata, np.random.default_rng(seed))
        self.taken = np.zeros_like(self.sizes)
        self.rows = np.empty(0, np.intp)
        #: terms[partition, sampled row]
        self.terms = np.empty((len(partitions), 0))

    def grow(self, n_rows: int) -> None:
        """Extend the sample to about `n_rows`."""
        share = np.ceil(n_rows * self.sizes / len(self.strata)).astype(np.intp)
        wanted = np.minimum(np.maximum(share, LEAST_PER_STRATUM), self.sizes)
        new = np.concatenate(
            [q[a:b] for q, a, b in zip(self._queues, self.taken, wanted, strict=True)]
        )
        sums = []
        for data, group in groupby(self.partitions, lambda partition: partition.data):
            sums += distance_sums(data, [partition.labels for partition in group], new)
        assert self.index.row_terms is not None
        terms = [
            self.index.row_terms(partition, new, row_sums, **self.index.options)
            for partition, row_sums in zip(self.partitions, sums, strict=True)
        ]
        self.taken, self.rows = wanted, np.concatenate([self.rows, new])
        self.terms = np.hstack([self.terms, terms])

    def total(self, terms: Array) -> tuple[float, float]:
        """Estimate the terms' sum over all rows, with its standard error."""
        strata, taken, sizes = self.strata[self.rows], self.taken, self.sizes
        means = np.bincount(strata, terms) / taken
        variances = np.bincount(strata, (terms - means[strata]) ** 2) / np.maximum(
            taken - 1, 1
        )
        variance = (sizes * (sizes - taken) * variances / taken).sum()
        return float(sizes @ means), float(np.sqrt(variance))
