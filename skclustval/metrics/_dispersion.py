"""Indices that read how the spread within clusters falls as k grows."""

from functools import partial
from typing import Any

import numpy as np

from skclustval._input import check_option
from skclustval._statistics import Partition
from skclustval._typing import Array, MetricLike, Table
from skclustval.exceptions import UndefinedIndexError
from skclustval.metrics._centroid import centroid_index
from skclustval.metrics._curve import Curve, SearchCurve
from skclustval.metrics._functions import compute_score, documented
from skclustval.metrics._rules import bend_down, bend_up, knee, largest_drop

#: The invariances of an index that a change of unit alters by more than a factor.
NOT_UNIT = ("row_order", "label_names", "shift")

curve_index = partial(
    centroid_index, direction=None, min_clusters=1, judges_one=False, family="elbow"
)


@curve_index(
    rule=bend_up,
    reach=(1, 1),
    unit_power=2,
    formula="WSS",
    reference="Edwards and Cavalli-Sforza 1965",
)
def trace_w(p: Partition) -> float:
    return p.within_ss


@documented(example="232.8")
def trace_w_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute the sum of squared distances from the rows to their centroids."""
    return compute_score("trace_w", **locals())


@curve_index(
    needs={"inertia"},
    rule=knee,
    reach=(1, 0),
    unit_power=2,
    formula="WSS, or without coordinates Σ d(x, medoid)",
    reference="Thorndike 1953",
)
def elbow(p: Partition) -> float:
    return p.inertia


@documented(example="232.8")
def elbow_score(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute the inertia, which the elbow method plots against k.

    It is the sum of squares within clusters. Gower's and precomputed distances give no
    centroids, so there it is the sum of the distances to each cluster's medoid, in time
    quadratic in the rows. The chord runs from one below the least k tried to the
    largest.
    """
    return compute_score("elbow", **locals())


@curve_index(
    rule=knee,
    reach=(1, 0),
    unit_power=1,
    formula="mean d(x, c_x)",
    reference="Lebart, Morineau and Piron 2000",
)
def d_index(p: Partition) -> float:
    return p.sizes @ p.radii / p.n


@documented(example="1.239")
def d_index_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute the mean distance from the rows to their centroids."""
    return compute_score("d_index", **locals())


def _ball_hall_rule(values: Array, curve: Curve, *, average: str = "sums") -> Array:
    """Choose the largest drop from k - 1 (or the sharpest bend, for "variances")."""
    return (largest_drop if average == "sums" else bend_up)(values, curve)


@curve_index(
    rule=_ball_hall_rule,
    reach=(1, 1),
    unit_power=2,
    drifts=True,
    formula="WSS / k",
    reference="Ball and Hall 1965",
)
def ball_hall(p: Partition, *, average: str = "sums") -> float:
    check_option(average, "average", ["sums", "variances"])
    return (p.means.sums_of_squares / (1 if average == "sums" else p.sizes)).mean()


@documented(example="77.6")
def ball_hall_score(
    X: Table,
    labels: Table,
    *,
    average: str = "sums",
    sample_weight: Table = None,
    noise: str = "exclude",
) -> float:
    """Compute the sum of squares within clusters, per cluster.

    Parameters
    ----------
    average : {"sums", "variances"}, default="sums"
        Whether to average the clusters' sums of squares, as NbClust does, or each sum
        over its cluster's size, as clusterCrit does.
    """
    return compute_score("ball_hall", **locals())


@curve_index(
    rule=bend_down,
    reach=(1, 1),
    min_clusters=2,
    bounds=(-np.inf, np.inf),
    formula="ln(BSS / WSS)",
    reference="Hartigan 1975",
)
def log_ss_ratio(p: Partition) -> float:
    return np.log(np.divide(p.between_ss, p.within_ss))


@documented(example="0.5927")
def log_ss_ratio_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute the log of the sum of squares between clusters over that within.

    One cluster has no value, so its rule cannot choose fewer than three.
    """
    return compute_score("log_ss_ratio", **locals())


def _previous_ss(p: Partition) -> float:
    return p.previous.within_ss if p.previous else p.data.total_ss


@centroid_index(
    needs={"features", "previous", "next"},
    reach=(1, 1),
    family="elbow",
    formula="abs(F_k / F_(k+1)); F_k = (k - 1)^(2/p) WSS_(k-1) - k^(2/p) WSS_k",
    reference="Krzanowski and Lai 1988",
)
def krzanowski_lai(p: Partition) -> float:
    assert p.next is not None
    sums = np.array([_previous_ss(p), p.within_ss, p.next.within_ss])
    gains = np.diff((p.k + np.arange(-1, 2)) ** (2 / p.data.n_features) * sums)
    return abs(gains[0] / gains[1])


@documented(example="0.7365")
def krzanowski_lai_score(
    X: Table,
    labels: Table,
    previous_labels: Table,
    next_labels: Table,
    *,
    sample_weight: Table = None,
    noise: str = "exclude",
) -> float:
    """Compute how much more the k-th cluster improves the fit than the next one."""
    return compute_score("krzanowski_lai", **locals())


def _log_inverse_distortion(p: Partition, ss: float, power: float | None) -> float:
    if power is not None and not power > 0:
        raise ValueError(f"power must be positive, not {power!r}.")
    n_features = p.data.n_features
    return -(power or n_features / 2) * np.log(ss / p.n / n_features)


def _log_jump(after: Array | float, before: Array | float) -> Array:
    return after + np.log(np.abs(np.expm1(before - after)))


def _jump_rule(
    values: Array, curve: SearchCurve, *, power: float | None = None
) -> Array:
    """Choose the greatest value."""
    # Logarithms keep the order where the values themselves leave the range of floats.
    after = np.array([_log_inverse_distortion(p, p.within_ss, power) for p in curve])
    before = np.where(curve.k == 1, -np.inf, curve.at_step(after, -1))
    return np.where(after <= before, -np.inf, _log_jump(after, before))


@centroid_index(
    needs={"features", "previous"},
    rule=_jump_rule,
    reach=(1, 0),
    min_clusters=1,
    bounds=(-np.inf, np.inf),
    family="likelihood",
    invariant_to=NOT_UNIT,
    formula="D_k^-Y - D_(k-1)^-Y; D_k = WSS_k / (np), D_0^-Y = 0",
    reference="Sugar and James 2003",
)
def jump(p: Partition, *, power: float | None = None) -> float:
    after = _log_inverse_distortion(p, p.within_ss, power)
    before = _log_inverse_distortion(p, _previous_ss(p), power) if p.k > 1 else -np.inf
    return np.sign(after - before) * np.exp(_log_jump(after, before))


@documented(example="0.3822")
def jump_score(
    X: Table,
    labels: Table,
    previous_labels: Table,
    *,
    power: float | None = None,
    sample_weight: Table = None,
    noise: str = "exclude",
) -> float:
    """Compute how much better k clusters fit than k - 1, on a power scale.

    Parameters
    ----------
    power : float, default=None
        The exponent Y. None is half the number of features. Use half the effective
        dimension if the features are correlated.
    """
    return compute_score("jump", **locals())


@centroid_index(
    direction="min",
    min_clusters=1,
    bounds=(-np.inf, np.inf),
    family="likelihood",
    invariant_to=NOT_UNIT,
    formula="np (1 + ln(2π WSS / (np))) - 2 Σ n_j ln(n_j / n) + k (p + 1) ln n",
    reference="after Pelleg and Moore 2000",
)
def kmeans_bic(p: Partition) -> float:
    n_values = p.n * p.data.n_features
    misfit = n_values * (1 + np.log(2 * np.pi * p.within_ss / n_values))
    misfit -= 2 * p.sizes @ np.log(p.sizes / p.n)
    return misfit + p.k * (p.data.n_features + 1) * np.log(p.n)


@documented(example="978.5")
def kmeans_bic_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute the Bayesian information criterion (BIC) of round Gaussian clusters.

    It is -2 times the maximised log-likelihood of the rows with their labels, plus
    ``ln n`` for each parameter, so less is better, as in GaussianMixture.
    """
    return compute_score("kmeans_bic", **locals())


@centroid_index(
    direction="min",
    bounds=(-np.inf, np.inf),
    invariant_to=NOT_UNIT,
    drifts=True,
    family="likelihood",
    formula="Σ n_j ln(w_j / n_j)",
    reference="Banfield and Raftery 1993",
)
def banfield_raftery(p: Partition) -> float:
    if not p.means.sums_of_squares.all():
        raise UndefinedIndexError(
            "banfield_raftery is undefined, as a cluster is a single point."
        )
    return float(p.sizes @ np.log(p.means.sums_of_squares / p.sizes))


@documented(example="76.14")
def banfield_raftery_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute how badly round Gaussian clusters fit, which tends to fall with k."""
    return compute_score("banfield_raftery", **locals())
