"""Indices that weigh the spread about the centroids against their separation."""

from functools import partial

import numpy as np
from scipy import sparse

from skclustval._input import check_option
from skclustval._statistics import Partition, Squares, map_to_centroids
from skclustval._typing import Array, Table
from skclustval.exceptions import UndefinedIndexError
from skclustval.metrics._functions import compute_score, documented
from skclustval.metrics._registry import Cost, register_index

centroid_index = partial(
    register_index,
    needs={"features"},
    bounds=(0, np.inf),
    cost=Cost.CELLS,
    shapes="round",
)


@centroid_index(
    family="variance ratio",
    formula="(BSS / (k - 1)) / (WSS / (n - k))",
    reference="Caliński and Harabasz 1974",
)
def calinski_harabasz(p: Partition) -> float:
    return np.divide(p.between_ss / (p.k - 1), p.within_ss / (p.n - p.k))


@documented(example="105.8")
def calinski_harabasz_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute the variance between clusters, divided by that within them."""
    return compute_score("calinski_harabasz", **locals())


@centroid_index(
    direction="min",
    family="centroid separation",
    formula="mean_i max_j (S_i + S_j) / d(c_i, c_j)",
    reference="Davies and Bouldin 1979",
)
def davies_bouldin(p: Partition, *, dispersion: str = "mean") -> float:
    check_option(dispersion, "dispersion", ["mean", "rms"])
    is_mean = dispersion == "mean"
    radii = p.radii if is_mean else np.sqrt(p.means.sums_of_squares / p.sizes)

    def most_similar(clusters: Array, gaps: Array) -> Array:
        similarity = (radii[clusters, None] + radii) / gaps
        similarity[np.arange(len(gaps)), clusters] = 0
        return similarity.max(axis=1)

    return p.means.map_gaps(most_similar).mean()


@documented(example="0.8349")
def davies_bouldin_score(
    X: Table,
    labels: Table,
    *,
    dispersion: str = "mean",
    sample_weight: Table = None,
    noise: str = "exclude",
) -> float:
    """Compute how much each cluster overlaps with its most similar one, on average.

    Parameters
    ----------
    dispersion : {"mean", "rms"}, default="mean"
        Whether S is a cluster's mean distance to its centroid, as in scikit-learn, or
        the root of the mean square, as in NbClust.
    """
    return compute_score("davies_bouldin", **locals())


@centroid_index(
    direction="min",
    family="centroid separation",
    formula="(WSS / n) / min d(c_i, c_j)²",
    reference="Ray and Turi 1999",
)
def ray_turi(p: Partition) -> float:
    return p.within_ss / p.n / p.gap_summary.least.min() ** 2


@documented(example="0.2614")
def ray_turi_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute the variance within clusters, relative to the closest two centroids."""
    return compute_score("ray_turi", **locals())


@centroid_index(
    direction="min",
    family="centroid separation",
    formula="(WSS / n) / separation²",
    reference="Xie and Beni 1991",
)
def xie_beni(p: Partition, *, separation: str = "centroids") -> float:
    check_option(separation, "separation", ["centroids", "points"])
    if separation == "centroids":
        return ray_turi(p)
    return p.within_ss / p.n / p.row_extremes.to_other.min() ** 2


@documented(example="0.2614")
def xie_beni_score(
    X: Table,
    labels: Table,
    *,
    separation: str = "centroids",
    sample_weight: Table = None,
    noise: str = "exclude",
) -> float:
    """Compute the same ratio as Ray and Turi's, with a choice of separation.

    Parameters
    ----------
    separation : {"centroids", "points"}, default="centroids"
        The least distance between two centroids, as published, or between two rows of
        different clusters, as in clusterCrit. That takes time quadratic in the rows.
    """
    return compute_score("xie_beni", **locals())


@centroid_index(
    family="pbm",
    unit_power=2,
    formula="(max d(c_i, c_j) Σ d(x, c) / (k Σ d(x, c_x)))²",
    reference="Pakhira, Bandyopadhyay and Maulik 2004",
)
def pbm(p: Partition) -> float:
    total = p.data.weights @ np.sqrt(p.data.overall.squared_residuals)
    return (total / (p.sizes @ p.radii) * p.gap_summary.greatest.max() / p.k) ** 2


@documented(example="4.713")
def pbm_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute how far apart the centroids are and how tight the clusters, over k."""
    return compute_score("pbm", **locals())


@centroid_index(
    bounds=(-1, 1),
    family="silhouette",
    cost=Cost.CENTROIDS,
    formula="mean (b - a) / max(a, b); a = d(x, c_x), b = least other d(x, c_j)",
    reference="Hruschka, de Castro and Campello 2004",
)
def simplified_silhouette(p: Partition) -> float:
    own, other = p.to_own_centroid, p.to_next_centroid
    widths = (other - own) / np.maximum(other, own)
    widths[(p.n_pairs.by_cluster[p.labels] <= 0) | np.isnan(widths)] = 0
    return p.data.weights @ widths / p.n


@documented(example="0.5175")
def simplified_silhouette_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute a quick silhouette that uses only the distances to the centroids.

    A cluster of one row scores 0, as in the silhouette.
    """
    return compute_score("simplified_silhouette", **locals())


@centroid_index(
    bounds=(0, 1),
    family="silhouette",
    cost=Cost.CENTROIDS,
    formula="Σ_j max(0, n_j - Σ d(x, c_j) / least other d(x, c_i)) / n",
    reference="Wemmert, Gançarski and Korczak 2000",
)
def wemmert_gancarski(p: Partition) -> float:
    own, other = p.to_own_centroid, p.to_next_centroid
    return np.maximum(p.sizes - p.means.sum_by_cluster(own / other), 0).sum() / p.n


@documented(example="0.5051")
def wemmert_gancarski_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute how much nearer the rows are to their own centroid than to the next."""
    return compute_score("wemmert_gancarski", **locals())


@centroid_index(
    bounds=(0, 1),
    family="variance ratio",
    formula="mean_f sqrt(B_ff / T_ff) / sqrt(k)",
    reference="Ratkowsky and Lance 1978",
)
def ratkowsky_lance(p: Partition, *, average: str = "roots") -> float:
    check_option(average, "average", ["roots", "ratios"])
    totals = p.between_by_feature + p.within_by_feature.sum(axis=0)
    if not totals.all():
        raise UndefinedIndexError(
            f"ratkowsky_lance is 0/0, as column {totals.argmin()} of X is constant."
        )
    ratios = p.between_by_feature / totals / p.k
    return np.sqrt(ratios).mean() if average == "roots" else np.sqrt(ratios.mean())


@documented(example="0.455")
def ratkowsky_lance_score(
    X: Table,
    labels: Table,
    *,
    average: str = "roots",
    sample_weight: Table = None,
    noise: str = "exclude",
) -> float:
    """Compute the mean share of each feature's spread that lies between clusters.

    Parameters
    ----------
    average : {"roots", "ratios"}, default="roots"
        Whether to average after taking the root, as NbClust does, or before, as
        clusterCrit does.
    """
    return compute_score("ratkowsky_lance", **locals())


def _variance_norms(p: Partition) -> tuple[Array, float]:
    """Give each cluster's norm of feature variances in units of the data's, and it."""
    variances = (p.between_by_feature + p.within_by_feature.sum(axis=0)) / p.n
    unit = variances.max()  # the squares of variances may leave the range of floats
    overall = np.linalg.norm(variances / unit)
    norms = np.linalg.norm(p.within_by_feature / p.sizes[:, None] / unit, axis=1)
    return norms / overall, overall * unit


@centroid_index(
    direction="min",
    drifts=True,
    formula="mean_j ‖v_j‖ / ‖v‖",
    reference="Halkidi, Vazirgiannis and Batistakis 2000",
)
def sd_scat(p: Partition) -> float:
    return _variance_norms(p)[0].mean()


@documented(example="0.352")
def sd_scat_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute the clusters' spread, relative to that of all rows.

    This part of the SD index tends to fall as k grows.
    """
    return compute_score("sd_scat", **locals())


@centroid_index(
    direction="min",
    unit_power=-1,
    drifts=True,
    formula="max d(c_i, c_j) / min d(c_i, c_j) Σ_i 1 / Σ_j d(c_i, c_j)",
    reference="Halkidi, Vazirgiannis and Batistakis 2000",
)
def sd_dis(p: Partition) -> float:
    gaps = p.gap_summary
    if not (least := gaps.least.min()):
        return np.inf
    return gaps.greatest.max() / least * (1 / gaps.total).sum()


@documented(example="0.6588")
def sd_dis_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute how close and unevenly spaced the centroids are."""
    return compute_score("sd_dis", **locals())


@centroid_index(
    direction="min",
    needs={"features", "last"},
    family="centroid separation",
    unit_power=-1,
    formula="sd_dis(largest k) sd_scat + sd_dis",
    reference="Halkidi, Vazirgiannis and Batistakis 2000",
)
def sd(p: Partition) -> float:
    assert p.last is not None
    return sd_dis(p.last) * sd_scat(p) + sd_dis(p)


@documented(example="1.113")
def sd_score(
    X: Table,
    labels: Table,
    last_labels: Table,
    *,
    sample_weight: Table = None,
    noise: str = "exclude",
) -> float:
    """Compute a weighted sum of the clusters' spread and the centroids' closeness."""
    return compute_score("sd", **locals())


@centroid_index(
    direction="min",
    family="centroid separation",
    cost=Cost.CENTROIDS,
    formula="sd_scat + mean_ij density(midpoint) / max(density(c_i), density(c_j))",
    reference="Halkidi and Vazirgiannis 2001",
)
def s_dbw(p: Partition) -> float:
    norms, unit = _variance_norms(p)
    count = partial(_count_near, p, norms.sum() * unit / p.k**2)
    shares = zip(*map_to_centroids(p.means, count), strict=True)
    at_centroid, at_midpoint = (sum(tables[1:], tables[0]) for tables in shares)
    own = at_centroid.diagonal()
    empty = np.flatnonzero(own == 0)
    if (at_centroid + at_centroid.T)[empty][:, empty].nnz < len(empty) * (
        len(empty) - 1
    ):
        raise UndefinedIndexError(
            "s_dbw is undefined, as two clusters have no row near either centroid."
        )
    between = sparse.triu(at_midpoint + at_midpoint.T, 1)
    if not between.nnz:
        return norms.mean()
    i, j = between.coords
    peaks = np.maximum(at_centroid[i, j] + own[j], at_centroid[j, i] + own[i])
    return norms.mean() + 2 * (between.data / peaks).sum() / (p.k * (p.k - 1))


def _count_near(
    p: Partition, squared_radius: float, chunks: Squares
) -> list[sparse.csr_array]:
    """Count, at [i, j], the rows of i near centroid j, and near the midpoint to it.

    The radius shrinks as k grows, so large tables are nearly empty.
    """
    counts = [sparse.csr_array((p.k, p.k))] * 2
    for rows, squares in chunks:
        labels, weights = p.labels[rows], p.data.weights[rows]
        clusters, which = np.unique(labels, return_inverse=True)
        to_midpoint = p.means.squared_gaps(clusters).T.take(which, axis=1).T
        to_midpoint /= -2
        to_midpoint += squares
        to_midpoint += p.means.squared_residuals[rows, None]
        near = squares <= squared_radius, to_midpoint <= 2 * squared_radius
        for table, is_near in enumerate(near):
            j, row = np.divmod(np.flatnonzero(is_near.T), len(labels))
            counts[table] += sparse.csr_array(
                (weights[row], (labels[row], j)), (p.k, p.k)
            )
    return counts


@documented(example="0.952")
def s_dbw_score(
    X: Table, labels: Table, *, sample_weight: Table = None, noise: str = "exclude"
) -> float:
    """Compute the spread within clusters, plus the density of rows between them.

    A density counts the rows of the two clusters within ``sqrt(Σ ‖v_j‖) / k`` of a
    point. The index is undefined if neither centroid of a pair has any, as is usual
    with many features.
    """
    return compute_score("s_dbw", **locals())
