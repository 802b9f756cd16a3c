"""Tell which columns can carry clusters.

Clusters make columns depend on one another: who is in a segment has both its age and
its income. A column that is independent of all others can only hold clusters of its
own, which show as a valley between its values. The gaps between the levels of a flag,
a category or a year are no such valley.

Dependence is measured much as a distance correlation measures it. Each column
becomes a block of a few functions of its cells, and the squared covariances between two
blocks are summed. That sees curves and categories as well as lines.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special, stats

from skclustval._statistics import FEW_LEVELS, fill_steps
from skclustval._typing import Array

#: The chance that any of a table's independent columns passes for dependent, about.
ALPHA = 0.01
#: Where links are hard to see, one with this p-value is a hint.
HINT = 0.05
#: A column enters by so many cosines over its range, less this share at each end.
#: Ranks would hide a small segment in its tail.
N_WAVES, EDGE = 4, 0.01
#: Of a wider table, only so many columns are tried as partners.
MAX_PARTNERS = 300
#: A column counts in full from this correlation on.
STRONG = 0.3
#: A link of so many standard errors is seldom missed.
PLAIN = 8
#: The weight of a measurement that may or may not matter, and the least that is kept.
UNDECIDED, LEAST_WEIGHT = 0.6, 0.1
#: Columns whose ranks agree this well are one column. From the second on they are still
#: one fact, as a date and a tenure in months are, and do not vouch for each other.
SAME_RANKS, ONE_FACT = 0.99999, 0.995
#: A valley is this many standard errors deep: see ``benchmarks/tables.py valleys``.
DEEP = 4.0
#: A column has piles if they hold this share of its cells.
PILED = 0.03


class Links(NamedTuple):
    """How each column, in the rows, goes with each partner."""

    #: The correlations that count: all 0 for a column that may well be independent.
    r: Array
    #: All correlations, also those among columns that state one fact.
    raw: Array
    is_clear: Array
    has_hint: Array


def weigh(
    V: Array,
    is_nominal: Array,
    is_measured: Array,
    may_be_codes: Array,
    names: Sequence[str],
) -> tuple[Array, list[str]]:
    """Weigh each column from 0 to 1, and say why. V holds numbers or codes, and NaN."""
    n_levels = np.array([len(np.unique(v[~np.isnan(v)])) for v in V.T])
    is_label = is_nominal | (n_levels == 2)
    partners = np.unique(np.linspace(0, V.shape[1] - 1, MAX_PARTNERS).astype(np.intp))
    r, raw, is_clear, has_hint = _dependence(V, is_nominal, partners, n_levels == 2)
    # Two flags that only go with each other, such as two consents, are no segments.
    second = np.sort(np.c_[np.zeros(len(r)), r * is_clear])[:, -2]
    best = (r * is_clear)[:, is_measured[partners]].max(axis=1, initial=0)
    strength = np.where(is_measured, r.max(axis=1), np.maximum(best, second))
    usual = np.median(strength[strength > 0]) if strength.any() else 0
    weights = np.minimum(strength / min(STRONG, usual or 1), 1)
    weights[is_label] *= strength[is_label]
    for at in np.flatnonzero(is_measured & (weights < 1)):
        if len(partners) < V.shape[1] or has_valley(V[:, at]):
            weights[at] = 1
    # If the best links barely beat chance, a measurement without one may be as good.
    # To lose it would cost more than to keep one that is noise.
    is_faint, is_unsure = 0 < usual * np.sqrt(len(V)) < PLAIN, weights < UNDECIDED
    if is_faint or not weights.any():
        # Where other columns can stand in, dates and what may be codes need a hint.
        for at in np.flatnonzero(is_measured & is_unsure):
            if _is_smooth(V[:, at]) and not (is_faint and may_be_codes[at]):
                weights[at] = UNDECIDED
        has_many = ~is_nominal & (n_levels > FEW_LEVELS)
        weights[is_faint & is_unsure & has_hint & has_many] = UNDECIDED
    weights = weights / weights.max() if weights.any() else np.ones(len(weights))
    weights[weights < LEAST_WEIGHT] = 0
    return weights, [
        _explain(weight, own, links.max(), names[partners[links.argmax()]])
        for weight, own, links in zip(weights, strength, raw * is_clear, strict=True)
    ]


def _explain(weight: float, strength: float, closest: float, partner: str) -> str:
    if round(weight, 2) == 1:
        return ""
    if weight and (strength or closest):
        return "goes only partly with the others"
    if weight:
        return "shows no clear link, but may have one"
    if closest >= STRONG:
        return f"it goes with {partner}, but too little with the rest"
    if closest or strength:
        return "it goes only faintly with the other columns"
    return "it is unrelated to the other columns"


def find_repeats(V: Array, is_nominal: Array, has_few: Array) -> dict[int, int]:
    """Map each column that restates another, as a year does a date, to that one."""
    if V.shape[1] > MAX_PARTNERS:  # among so many, a column twice does no harm
        return {}
    agreement = _rank_agreement(V, V) * ~has_few * ~np.eye(V.shape[1], dtype=bool)
    repeats: dict[int, int] = {}
    # Of two equal columns, the one with more cells stays, or else the first.
    for at in np.argsort(np.isnan(V).sum(axis=0), kind="stable")[::-1].tolist():
        if at in repeats:
            continue
        if has_few[at]:
            sources = _sources(V, at, is_nominal)
        else:
            nearest = int(agreement[at].argmax())
            is_same = agreement[at, nearest] > ONE_FACT and _are_same(
                V[:, [at, nearest]]
            )
            sources = [nearest] if is_same else []
        if others := [one for one in sources if one != at and one not in repeats]:
            finer = [one for one in others if is_nominal[one] and _groups(V, at, one)]
            if finer == others:
                repeats |= dict.fromkeys(finer, at)
            else:
                repeats[at] = next(one for one in others if one not in finer)
                agreement[:, at] = 0
    return repeats


def _groups(V: Array, at: int, other: int) -> bool:
    """Tell whether a column sums up a category of many levels, and so replaces it."""
    own, others = (
        np.unique(v[~np.isnan(v)], return_counts=True)[1] for v in V.T[[at, other]]
    )
    is_telling = len(own) > 2 and own.max() < 0.9 * own.sum()
    return is_telling and len(others) > max(len(own), FEW_LEVELS)


def _are_same(pair: Array) -> bool:
    """Rank two columns again on the rows that both have, as a gap shifts the ranks."""
    pair = pair[~np.isnan(pair).any(axis=1)]
    return bool(_rank_agreement(pair, pair)[0, 1] > SAME_RANKS)


def _sources(V: Array, at: int, is_nominal: Array) -> list[int]:
    """List the columns of which this one is a renaming, a grouping or a banding."""
    V = V[~np.isnan(V[:, at])]
    V = V[np.argsort(V[:, at])]
    starts = np.unique(V[:, at], return_index=True)[1]
    lows, highs = np.fmin.reduceat(V, starts), np.fmax.reduceat(V, starts)
    is_apart = np.sort(lows, axis=0)[1:] > np.sort(highs, axis=0)[:-1]
    is_banded: Array = np.all(is_apart, axis=0)
    for other in np.flatnonzero(is_nominal):
        pairs = np.unique(V[:, other] + 1j * V[:, at])
        levels = pairs.real[~np.isnan(pairs)]
        is_banded[other] = len(starts) <= len(np.unique(levels)) == len(levels)
    return np.flatnonzero(is_banded).tolist()


def _rank_agreement(V: Array, others: Array) -> Array:
    """Give the size of each pair's rank correlation, on the rows that both have."""
    a, b = (stats.rankdata(one, axis=0, nan_policy="omit") for one in (V, others))
    a, b = ((one - 0.5) / np.isfinite(one).sum(axis=0) - 0.5 for one in (a, b))
    has_a, has_b, a, b = np.isfinite(a), np.isfinite(b), *map(np.nan_to_num, (a, b))
    squares = ((a**2).T @ has_b) * (has_a.T @ b**2)
    return abs(a.T @ b) / np.sqrt(np.where(squares > 0, squares, 1))


def _block(values: Array, is_nominal: bool) -> Array:
    """Give centred functions of a column, whose covariance matrix has the norm 1."""
    is_known = ~np.isnan(values)
    if is_nominal:
        block = 1.0 * (values[:, None] == np.unique(values[is_known]))
    else:
        waves = np.arange(1, N_WAVES + 1)
        low, high = np.nanquantile(values, [EDGE, 1 - EDGE])
        places = np.clip((values - low) / (high - low or 1), 0, 1)
        block = np.cos(np.pi * places[:, None] * waves) / waves
    block = np.where(is_known[:, None], block - block[is_known].mean(axis=0), 0)
    return block / (np.sqrt(np.linalg.norm(block.T @ block)) or 1)


def _dependence(V: Array, is_nominal: Array, partners: Array, is_flag: Array) -> Links:
    """Measure and test each column's dependence on the partners."""
    blocks = [_block(v, one) for v, one in zip(V.T, is_nominal, strict=True)]
    shared = _shared_squares(blocks, [blocks[at] for at in partners])
    # Each row's product with itself adds to that sum, also for independent columns.
    lengths = np.column_stack([(block**2).sum(axis=1) for block in blocks])
    traces = lengths.sum(axis=0)
    usual = np.outer(traces, traces[partners]) / len(V)
    chance = np.maximum(usual, lengths.T @ lengths[:, partners])
    # The flags that code one category exclude one another, which says nothing.
    is_on = 1.0 * (np.fmax.reduce(V) == V)
    is_dummy = np.outer(is_flag, is_flag[partners]) & (
        is_on.T @ is_on[:, partners] == 0
    )
    is_echo = _rank_agreement(V, V[:, partners]) > ONE_FACT  # as each is of itself
    counts = ~is_dummy & ~is_echo & (usual > 0)
    # By chance, a pair's sum has the variance 2 / n², and is about a scaled chi-square.
    level = ALPHA / len(blocks) / 2
    p_pairs = _tail(shared, chance, (len(V) * usual) ** 2)
    with_one = (counts & (p_pairs < level / len(partners))).any(axis=1)
    # Many faint links count too. Partners that go together make their sum vary more.
    overlap = np.einsum("ij,ij->i", counts @ shared[partners], counts)
    totals = [(counts * one).sum(axis=1) for one in (shared, chance, len(V) * usual)]
    freedom = totals[2] ** 2 / np.where(overlap > 0, overlap, 1)
    p_all = _tail(totals[0], totals[1], freedom)
    raw = np.sqrt(np.maximum(shared - chance, 0))
    raw[partners, np.arange(len(partners))] = 0
    r = raw * counts * (with_one | (p_all < level))[:, None]
    p_least = np.where(counts, p_pairs, 1).min(axis=1) * len(partners)
    has_hint = np.minimum(p_all, p_least) < HINT
    return Links(r, raw, p_pairs < ALPHA / len(partners), has_hint)


def _shared_squares(blocks: Sequence[Array], others: Sequence[Array]) -> Array:
    """Sum the squared covariances between each block and each of the others."""
    squares = (np.hstack(blocks).T @ np.hstack(others)) ** 2
    for axis, side in enumerate([blocks, others]):
        starts = np.cumsum([0] + [block.shape[1] for block in side[:-1]])
        squares = np.add.reduceat(squares, starts, axis)
    return squares


def _tail(observed: Array, mean: Array, freedom: Array) -> Array:
    """Give the tail of a sum of unequal chi-squares, with half its freedom for safety.

    Its largest terms make the far tail heavier than that of an equal variance.
    """
    freedom = np.maximum(freedom / 2, 1)
    return special.chdtrc(freedom, freedom * observed / np.where(mean > 0, mean, 1))


def _without_piles(values: Array) -> Array:
    """Give no value more rows than a neighbouring value has. They come out sorted."""
    levels, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    around = np.pad(counts, 1, constant_values=1)
    # Chance makes small piles everywhere.
    most = (np.sqrt(np.maximum(around[:-2], around[2:])) + 1) ** 2
    return levels.repeat(np.minimum(counts, most.astype(np.intp)))


def _spread(values: Array) -> Array:
    """Undo rounding, in place. Of what still repeats, such as postcodes, keep one."""
    fill_steps(values[:, None], np.random.default_rng(0))
    return np.unique(values)


def _is_smooth(values: Array) -> bool:
    """Tell a column that has neither piles nor only scattered levels."""
    n_known, even = int(np.isfinite(values).sum()), _without_piles(values)
    return len(even) > (1 - PILED) * n_known and 2 * len(_spread(even)) > n_known


def has_valley(values: Array) -> bool:
    """Tell whether some stretch of values is far emptier than one on each side."""
    spread = _spread(_without_piles(values))  # a pile on 0 or a list price is no hill
    for n_bins in 6, 9, 14, 20, 30:
        # The root of a count has the standard error 1/2.
        roots = np.sqrt(np.histogram(spread, n_bins)[0] + 3 / 8)
        left, right = np.maximum.accumulate(roots), np.maximum.accumulate(roots[::-1])
        if (np.minimum(left, right[::-1]) - roots).max() > DEEP / np.sqrt(2):
            return True
    return False
