"""Indices of how the distances within clusters rank among all distances."""

from functools import partial
from typing import Any

import numpy as np

from skclustval._statistics import Partition
from skclustval._typing import MetricLike, Table
from skclustval.metrics._functions import compute_score, documented
from skclustval.metrics._registry import Cost, RowLimit, register_index

RANK_LIMIT = RowLimit(
    10_000,
    "it sorts all pairs in memory. Use point_biserial, which asks the same question of "
    "the distances themselves, or pass a sample of the rows.",
)

rank_index = partial(
    register_index,
    needs={"pair_ranks"},
    limit=RANK_LIMIT,
    family="rank",
    cost=Cost.SORTED_PAIRS,
    shapes="compact",
)


@rank_index(
    direction="min",
    bounds=(0, 1),
    formula="(S_w - S_min) / (S_max - S_min)",
    reference="Hubert and Levin 1976",
)
def c_index(p: Partition) -> float:
    *_, within, least, greatest = p.pair_ranks
    return np.divide(max(within - least, 0), greatest - least)


@documented(example="0.1296")
def c_index_score(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute how near the distances within clusters are to the smallest possible."""
    return compute_score("c_index", **locals())


@rank_index(
    bounds=(-1, 1), formula="(s+ - s-) / (s+ + s-)", reference="Baker and Hubert 1975"
)
def gamma(p: Partition) -> float:
    concordant, discordant, *_ = p.pair_ranks
    return np.divide(concordant - discordant, concordant + discordant)


@documented(example="0.7103")
def gamma_score(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute how often distances within clusters are shorter than those between.

    This is Goodman and Kruskal's gamma.
    """
    return compute_score("gamma", **locals())


def _n_couples(p: Partition) -> float:
    return p.n_pairs.total * (p.n_pairs.total - 1) / 2


@rank_index(
    direction="min",
    bounds=(0, 1),
    drifts=True,
    formula="2 s- / (N_t (N_t - 1))",
    reference="Rohlf 1974",
)
def g_plus(p: Partition) -> float:
    return p.pair_ranks.discordant / _n_couples(p)


@documented(example="0.06437")
def g_plus_score(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute how often a distance within a cluster exceeds one between clusters."""
    return compute_score("g_plus", **locals())


@rank_index(
    bounds=(-1, 1),
    formula="(s+ - s-) / sqrt(N_w N_b N_t (N_t - 1) / 2)",
    reference="Rohlf 1974; Milligan 1981",
)
def tau(p: Partition) -> float:
    concordant, discordant, *_ = p.pair_ranks
    comparable = p.n_pairs.within * p.n_pairs.between
    return (concordant - discordant) / np.sqrt(comparable * _n_couples(p))


@documented(example="0.4735")
def tau_score(
    X: Table,
    labels: Table,
    *,
    metric: MetricLike = "euclidean",
    sample_weight: Table = None,
    noise: str = "exclude",
    **metric_params: Any,
) -> float:
    """Compute the rank correlation of distance with being in different clusters.

    This is Kendall's tau.
    """
    return compute_score("tau", **locals())
