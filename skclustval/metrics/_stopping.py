"""Stopping rules, which test the step from k clusters to k + 1."""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse, special

from skclustval._statistics import Partition, remembered
from skclustval._typing import Array, MetricLike, Table
from skclustval.metrics._centroid import centroid_index
from skclustval.metrics._curve import Curve, SearchCurve
from skclustval.metrics._functions import compute_score, documented
from skclustval.metrics._registry import Cost
from skclustval.metrics._rules import FirstAccepted

HARTIGAN_THRESHOLD = 10
#: Milligan and Cooper's (1985) normal score for the test of Duda and Hart.
DUDA_HART_Z = 3.2
BEALE_LEVEL = 0.1

stopping_index = partial(
    centroid_index,
    direction=None,
    needs={"features", "next"},
    reach=(0, 1),
    min_clusters=1,
    family="stopping",
)


class _Split(NamedTuple):
    size: float
    before: float  #: the sum of squares as one cluster
    after: float  #: and as two

    @property
    def gain(self) -> float:
        return np.divide(self.before - self.after, self.after)


@remembered
def _split(p: Partition) -> _Split:
    """Find the two clusters at k + 1 that come mostly from the same cluster at k.

    In nested partitions there is one such pair. Otherwise take the cheapest to merge.
    """
    assert p.next is not None
    means, sizes = p.next.means, p.next.sizes
    cells, which = np.unique(p.next.labels * p.k + p.labels, return_inverse=True)
    overlaps, (children, parents) = (
        np.bincount(which, p.data.weights),
        divmod(cells, p.k),
    )
    most = np.zeros(len(sizes))
    np.maximum.at(most, children, overlaps)
    is_main = overlaps == most[children]
    links = sparse.csr_array((is_main, (children, parents)))
    a, b = (links @ links.T).sorted_indices().nonzero()
    a, b = a[a < b], b[a < b]
    gaps = (means.high[a] - means.high[b]) + (means.low[a] - means.low[b])
    costs = np.square(gaps).sum(axis=1) / (1 / sizes[a] + 1 / sizes[b])
    pair = [a[costs.argmin()], b[costs.argmin()]]
    after = p.next.means.sums_of_squares[pair].sum()
    return _Split(sizes[pair].sum(), after + costs.min(), after)


def _hartigan_stops(values: Array, curve: Curve) -> Array:
    """Choose the first k with a value of at most 10."""
    return values <= HARTIGAN_THRESHOLD


@stopping_index(
    rule=FirstAccepted(_hartigan_stops),
    bounds=(-np.inf, np.inf),
    formula="(WSS_k / WSS_(k+1) - 1) (n - k - 1)",
    reference="Hartigan 1975",
)
def hartigan(p: Partition) -> float:
    assert p.next is not None
    return (np.divide(p.within_ss, p.next.within_ss) - 1) * (p.n - p.k - 1)


@documented(example="27.13")
def hartigan_score(
    X: Table,
    labels: Table,
    next_labels: Table,
    *,
    sample_weight: Table = None,
    noise: str = "exclude",
) -> float:
    """Compute how much one more cluster would lower the sum of squares."""
    return compute_score("hartigan", **locals())


def _duda_hart_margin(p: Partition) -> float:
    """Give the sum of squares after the split, less its critical value."""
    split, dimension = _split(p), p.data.n_features
    variance = 2 * (1 - 8 / (np.pi**2 * dimension)) / (split.size * dimension)
    critical = 1 - 2 / (np.pi * dimension) - DUDA_HART_Z * np.sqrt(variance)
    return split.after - critical * split.before


def _duda_hart_stops(values: Array, curve: SearchCurve) -> Array:
    """Choose the first k at which a further split is not significant (z = 3.2)."""
    return curve.measure(_duda_hart_margin, values) >= 0


@stopping_index(
    rule=FirstAccepted(_duda_hart_stops),
    bounds=(0, 1),
    formula="J2 / J1",
    reference="Duda and Hart 1973",
)
def duda_hart(p: Partition) -> float:
    return np.divide(_split(p).after, _split(p).before)


@documented(example="0.537")
def duda_hart_score(
    X: Table,
    labels: Table,
    next_labels: Table,
    *,
    sample_weight: Table = None,
    noise: str = "exclude",
) -> float:
    """Compute the share of a cluster's sum of squares that is left after its split.

    The test is meant for nested partitions. For others, the split is that into the two
    clusters which come mostly from the same cluster and are cheapest to merge.
    """
    return compute_score("duda_hart", **locals())


@stopping_index(
    rule=FirstAccepted(_duda_hart_stops),
    formula="(m - 2) (J1 - J2) / J2",
    reference="Duda and Hart 1973",
)
def pseudo_t2(p: Partition) -> float:
    return (_split(p).size - 2) * _split(p).gain


@documented(example="37.07")
def pseudo_t2_score(
    X: Table,
    labels: Table,
    next_labels: Table,
    *,
    sample_weight: Table = None,
    noise: str = "exclude",
) -> float:
    """Compute a t² statistic for whether splitting one more cluster pays.

    The split is found as in :func:`duda_hart_score`.
    """
    return compute_score("pseudo_t2", **locals())


def _beale_stops(values: Array, curve: SearchCurve) -> Array:
    """Choose the first k at which a further split is not significant (p > 0.1).

    The F distribution has p and (m - 2) p degrees of freedom.
    """
    dimension = curve[0].data.n_features
    degrees = (curve.measure(lambda p: _split(p).size, values) - 2) * dimension
    return special.fdtrc(dimension, degrees, values) > BEALE_LEVEL


@stopping_index(
    rule=FirstAccepted(_beale_stops),
    formula="((J1 - J2) / J2) / (2^(2/p) (m - 1) / (m - 2) - 1)",
    reference="Beale 1969",
)
def beale(p: Partition) -> float:
    size = _split(p).size
    expected = 2 ** (2 / p.data.n_features) * np.divide(size - 1, size - 2) - 1
    return _split(p).gain / expected


@documented(example="0.8238")
def beale_score(
    X: Table,
    labels: Table,
    next_labels: Table,
    *,
    sample_weight: Table = None,
    noise: str = "exclude",
) -> float:
    """Compute an F statistic for whether splitting one more cluster pays.

    The split is found as in :func:`duda_hart_score`.
    """
    return compute_score("beale", **locals())


def _frey_stops(values: Array, curve: Curve) -> Array:
    """Choose the k just before the value first falls below 1."""
    return curve.at_step(values, 1) < 1


@stopping_index(
    rule=FirstAccepted(_frey_stops),
    needs={"distance_sums", "next"},
    reach=(0, 2),
    min_clusters=2,
    bounds=(-np.inf, np.inf),
    cost=Cost.PAIRS,
    formula="(m_b(k + 1) - m_b(k)) / (m_w(k + 1) - m_w(k))",
    reference="Frey and van Groenewoud 1972",
)
def frey(p: Partition) -> float:
    assert p.next is not None
    return (p.next.mean_between - p.mean_between) / (p.next.mean_within - p.mean_within)


@documented(example="0.8368")
def frey_score(
    X: Table,
    labels: Table,
    next_labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute the change in mean distance between clusters over that within them."""
    return compute_score("frey", **locals())
