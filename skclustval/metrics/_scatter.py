"""Indices of the scatter matrices within (W), between (B) and in all (T)."""

from functools import partial

import numpy as np

from skclustval._statistics import (
    Data,
    Partition,
    join_factors,
    remembered,
    scatter_factors,
)
from skclustval._typing import Array, Table
from skclustval.exceptions import InapplicableIndexError, UndefinedIndexError
from skclustval.metrics._centroid import centroid_index
from skclustval.metrics._curve import SearchCurve
from skclustval.metrics._dispersion import NOT_UNIT, curve_index
from skclustval.metrics._functions import compute_score, documented
from skclustval.metrics._registry import Cost
from skclustval.metrics._rules import bend_down, bend_up, largest_rise

#: Time grows with the square of the features.
MAX_FEATURES = 2000
#: Standardised residuals with less spread than this in some direction have none. It is
#: above what rounding leaves of an exact dependence among float32 columns.
SINGULAR = 1e-6

determinant_index = partial(
    curve_index, family="determinants", cost=Cost.SCATTER, shapes="equal ellipsoids"
)


def _check_width(data: Data) -> None:
    if data.n_features > MAX_FEATURES:
        raise InapplicableIndexError(
            f"Scatter matrices are limited to {MAX_FEATURES:,} features, and X has "
            f"{data.n_features:,}. Reduce them with PCA, or use calinski_harabasz."
        )


def _singular(where: str) -> UndefinedIndexError:
    return UndefinedIndexError(
        f"The scatter matrix {where} is singular: there are too few rows for the "
        "columns, or some columns are constant or dependent."
    )


def _check_regular(factor: Array, where: str) -> Array:
    norms = np.linalg.norm(factor, axis=0)
    is_full = len(factor) == len(norms) and norms.all()
    if not is_full or np.linalg.svd(factor / norms, compute_uv=False)[-1] < SINGULAR:
        raise _singular(where)
    return factor


def _log_det(factor: Array) -> float:
    return 2 * np.log(np.abs(factor.diagonal())).sum()


@remembered
def _within_factor(p: Partition) -> Array:
    """Give the R whose R'R is W."""
    if p.data.n_rows - p.k < p.data.n_features:
        raise _singular("within clusters")
    _check_width(p.data)
    factor = join_factors(p.scatter_factors)
    return _check_regular(factor, "within clusters")


@remembered
def _discriminant_eigenvalues(p: Partition) -> Array:
    """Give those of W⁻¹B."""
    between = p.means.offsets * np.sqrt(p.sizes)[:, None]
    whitened = np.linalg.solve(_within_factor(p).T, between.T)
    return np.linalg.svd(whitened, compute_uv=False)[: p.k - 1] ** 2


@determinant_index(
    rule=bend_down,
    reach=(1, 1),
    bounds=(1, np.inf),
    formula="det T / det W",
    reference="Friedman and Rubin 1967",
)
def det_ratio(p: Partition) -> float:
    return np.prod(1 + _discriminant_eigenvalues(p))


@documented(example="7.391")
def det_ratio_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute the scatter of all rows over that within clusters, by determinants."""
    return compute_score("det_ratio", **locals())


@determinant_index(
    rule=largest_rise,
    reach=(1, 0),
    formula="n ln(det T / det W)",
    reference="Scott and Symons 1971",
)
def log_det_ratio(p: Partition) -> float:
    return p.n * np.log1p(_discriminant_eigenvalues(p)).sum()


@documented(example="240")
def log_det_ratio_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute how much better k equal ellipsoids fit than a single one."""
    return compute_score("log_det_ratio", **locals())


@determinant_index(
    rule=largest_rise,
    reach=(1, 0),
    formula="trace(W⁻¹B)",
    reference="Friedman and Rubin 1967",
)
def trace_wib(p: Partition) -> float:
    return _discriminant_eigenvalues(p).sum()


@documented(example="3.84")
def trace_wib_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute the scatter between clusters, relative to that within them."""
    return compute_score("trace_wib", **locals())


def _log_ksq_detw(p: Partition) -> float:
    return 2 * np.log(p.k) + _log_det(_within_factor(p))


def _marriott_rule(values: Array, curve: SearchCurve) -> Array:
    """Choose the sharpest upward bend."""
    # The values themselves may leave the range of floats.
    logs = curve.measure(_log_ksq_detw, values)
    return bend_up(np.exp(logs - np.fmax.reduce(logs)), curve)


@determinant_index(
    rule=_marriott_rule,
    reach=(1, 1),
    invariant_to=NOT_UNIT,
    formula="k² det W",
    reference="Marriott 1971",
)
def ksq_detw(p: Partition) -> float:
    return np.exp(_log_ksq_detw(p))


@documented(example="1.206e+05")
def ksq_detw_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute the determinant of the scatter within clusters, times k squared.

    This is Marriott's criterion. With many features it may round to 0 or infinity,
    which does not affect a search.
    """
    return compute_score("ksq_detw", **locals())


@centroid_index(
    direction="min",
    bounds=(-np.inf, np.inf),
    invariant_to=NOT_UNIT,
    cost=Cost.SCATTER,
    shapes="ellipsoids",
    drifts=True,
    family="likelihood",
    formula="Σ n_j ln det(W_j / n_j)",
    reference="Scott and Symons 1971",
)
def scott_symons(p: Partition) -> float:
    if np.bincount(p.labels).min() <= p.data.n_features:
        raise _singular("of a cluster")
    _check_width(p.data)
    logs = [_log_det(_check_regular(R, "of a cluster")) for R in p.scatter_factors]
    return p.sizes @ (logs - p.data.n_features * np.log(p.sizes))


@documented(example="-34.52")
def scott_symons_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute how badly Gaussian clusters fit, which tends to fall as k grows."""
    return compute_score("scott_symons", **locals())


@remembered
def _principal_spreads(data: Data) -> Array:
    _check_width(data)
    return np.linalg.svd(scatter_factors(data.overall)[0], compute_uv=False)


@centroid_index(
    bounds=(-np.inf, np.inf),
    family="likelihood",
    cost=Cost.SCATTER,
    formula="ln((1 - E) / (1 - BSS / TSS)) sqrt(nq / 2) / (0.001 + E)^1.2",
    reference="Sarle 1983",
)
def ccc(p: Partition) -> float:
    spreads, n, k = _principal_spreads(p.data), p.n, p.k
    logs = np.log(spreads[: k - 1])
    log_sides = (logs.cumsum() - np.log(k)) / np.arange(1, len(logs) + 1)
    q = np.flatnonzero(logs - log_sides >= 0).max(initial=0) + 1
    u = spreads / np.exp(log_sides[q - 1])
    share = ((1 / (n + u[:q])).sum() + (u[q:] ** 2 / (n + u[q:])).sum()) / (u @ u)
    unexplained = share * (n - k) ** 2 / n * (1 + 4 / n)
    gain = np.log(unexplained * p.data.total_ss / p.within_ss)
    return gain * np.sqrt(n * q / 2) / (1.001 - unexplained) ** 1.2


@documented(example="-2.331")
def ccc_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute how much tighter the clusters are than those of uniform data.

    This is the cubic clustering criterion.

    It compares BSS / TSS with the value E that k clusters are expected to reach in a
    uniform box, which they cut along its q longest axes.
    """
    return compute_score("ccc", **locals())
