"""Rank labellings that any tools have made of the same rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.metrics import (
    adjusted_mutual_info_score,
    adjusted_rand_score,
    pairwise_distances_argmin,
)

from skclustval._input import NOISE, check_per_row, column_names, encode_labels
from skclustval._null import Level, StructureTest
from skclustval._parallel import serial_blas
from skclustval._selection import Doubt, View, consensus, panel
from skclustval._selection.text import Summary, clusters, paragraph, summarise, table
from skclustval._statistics import Data, Partition, adjusted_rand_matrix
from skclustval._typing import Array, MetricLike, Table
from skclustval.metrics import charge_for_noise
from skclustval.model_selection.comparison import read_known

#: A labelling that leaves more than half of the rows as noise ranks after all others.
LEAST_COVERAGE = 0.5
#: The vote for the consensus settles in far fewer rounds.
MAX_ROUNDS = 20
LEGEND = (
    "score: the adjusted Rand index with the true groups that a labelling can expect, "
    "if one of the well-supported clusterings of X is true. coverage: the share of "
    "rows that are not noise. p_value: against a single cloud."
)


@dataclass(frozen=True, repr=False)
class RankedClusterings:
    """What :func:`compare_clusterings` returns.

    Attributes
    ----------
    results_ : dict of ndarray
        A row per labelling, best first, for ``pandas.DataFrame``: ``rank``, ``name``,
        ``n_clusters``, ``coverage``, ``score`` and ``p_value``. With `y`, also
        ``adjusted_rand`` and ``adjusted_mutual_info``.
    best_name_ : str
        The name of the first.
    agreement_ : ndarray of shape (n_labellings, n_labellings)
        The adjusted Rand index of each two, in the order of `results_`. Noise counts
        as one more cluster.
    consensus_ : ndarray of shape (n_samples,)
        The best labelling's clusters, numbered from 0, after all labellings have voted
        on each row, each with its score as its weight. -1 where most call it noise.
    labellings_ : dict of ndarray
        The labellings by name, best first.
    doubts_ : list of str
        Reasons not to trust the ranking. Each has a ``code``.

    See Also
    --------
    compare_clusterings : Ranks labellings that you already have.
    skclustval.plot.ClusterTreeDisplay : Draws how clusters split as k grows.
    """

    results_: dict[str, Array]
    best_name_: Any
    agreement_: Array
    consensus_: Array
    labellings_: dict[Any, Array]
    doubts_: list[Doubt]

    def summary(self) -> Summary:
        """Describe the ranking, the agreement and any doubt.

        Returns
        -------
        str
            Text that reads well in a terminal and a notebook.
        """
        names = [str(name) for name in self.results_["name"]]
        columns = {"": names} | {
            str(rank): values for rank, values in enumerate(self.agreement_.round(3), 1)
        }
        return summarise(
            f"Best: {names[0]}, with {clusters(self.results_['n_clusters'][0])}.",
            f"{table(self.results_)}\n{paragraph(LEGEND)}",
            f"Agreement, by rank (adjusted Rand index):\n{table(columns)}",
            doubts=self.doubts_,
        )

    def __repr__(self) -> str:
        return self.summary()


def compare_clusterings(
    X: Table,
    labellings: Mapping[Any, Table],
    *,
    y: Table = None,
    metric: MetricLike = "euclidean",
) -> RankedClusterings:
    """Rank labellings of the same rows, whichever tools made them.

    The judge is that of :class:`AutoCluster`. It weighs the labellings together with
    its own clusterings of X, and scores each by its agreement with the well-supported
    ones. So the score favours neither round clusters nor few.

    Rows labelled -1 are noise, and are judged as part of their nearest cluster. A
    labelling that calls most rows noise ranks last.

    Parameters
    ----------
    X : {array-like, sparse matrix} of shape (n_samples, n_features)
        The features to judge the labellings in. They are not scaled.
    labellings : dict or DataFrame
        One label per row, for each name or in each column.
    y : array-like of shape (n_samples,), default=None
        Known groups, with None or NaN where unknown. They do not change the ranking.
    metric : str or callable, default="euclidean"
        Any metric that the indices take, such as "cosine", "gower" or "precomputed".

    Returns
    -------
    RankedClusterings
        With ``results_``, ``best_name_``, ``agreement_``, ``consensus_`` and
        ``summary()``.

    See Also
    --------
    ClusteringComparison : Makes and ranks clusterings in different feature spaces.
    skclustval.metrics.evaluate : The classic indices of one labelling.

    Examples
    --------
    >>> from sklearn.cluster import DBSCAN, KMeans
    >>> from sklearn.datasets import make_moons
    >>> from skclustval import compare_clusterings
    >>> X, _ = make_moons(300, noise=0.05, random_state=0)
    >>> tools = {"k-means": KMeans(2, random_state=0), "DBSCAN": DBSCAN(0.2)}
    >>> labellings = {name: tool.fit_predict(X) for name, tool in tools.items()}
    >>> compare_clusterings(X, labellings).best_name_
    'DBSCAN'
    """
    data = Data.read(X, metric)
    given = _read_labellings(labellings, X, data.n_rows)
    known = None if y is None else read_known(check_per_row(y, X, data.n_rows, "y"))[0]
    codes = [encode_labels(labels)[0] for labels in given.values()]
    k = np.array([one.max() + 1 for one in codes])
    coverage = np.array([np.mean(one != NOISE) for one in codes])
    with serial_blas(0):
        scores, p_values, has_structure = _judge(data, codes)
    scores = charge_for_noise(scores, coverage)  # type: ignore[arg-type, assignment]
    is_behind = (k > 1) != has_structure  # of one cloud, one cluster is the truth
    order = np.lexsort((k, -scores.round(9), is_behind, coverage < LEAST_COVERAGE))
    names, codes = np.fromiter(given, object)[order], [codes[at] for at in order]
    results = {
        "rank": np.arange(1, len(order) + 1),
        "name": names,
        "n_clusters": k[order],
        "coverage": coverage[order],
        "score": scores[order],
        "p_value": p_values[order],
    }
    if known is not None:
        results |= _against_known(known, codes)
    from_zero = [one + 1 for one in codes]
    agreement = adjusted_rand_matrix(from_zero, from_zero)
    return RankedClusterings(
        results,
        names[0],
        agreement,
        vote(codes, results["score"]),
        {name: given[name] for name in names},
        list(_doubts(results, has_structure)),
    )


def _read_labellings(labellings: Any, X: Table, n_rows: int) -> dict[Any, Array]:
    names = list(labellings) if isinstance(labellings, Mapping) else None
    if not (names := names or column_names(labellings)):
        raise ValueError(
            "labellings must be a dict with the labels of each name, such as "
            "{'k-means': kmeans.labels_, 'HDBSCAN': hdbscan.labels_}."
        )
    if models := [name for name in names if hasattr(labellings[name], "fit")]:
        raise ValueError(f"labellings[{models[0]!r}] is a model. Pass its labels_.")
    return {
        name: check_per_row(labellings[name], X, n_rows, f"labellings[{name!r}]").copy()
        for name in names
    }


def _judge(data: Data, codes: Sequence[Array]) -> tuple[Array, Array, bool]:
    """Give the expected agreements, the p-values, and whether X has any clusters."""
    view = View(data, None, seed=0, is_alone=True)
    if not view.is_measurable:
        raise ValueError(
            f"X has too few distinct rows to judge clusters: {panel.MIN_ROWS + 1} are "
            "needed."
        )
    points = view.panel
    given = [_without_noise(points.data, one[view.rows]) for one in codes]
    pool = [*given, *view.signals.opinions_of(*panel.FAMILIES)]
    order, expected = consensus.rank_labellings(view.signals, pool)
    groups = np.arange(len(view.rows))  # the view has dealt with repeats
    test = StructureTest(data.take(view.rows), groups, Level(), lambda: points.valleys)
    p_values = test.p_values(given)
    # That all the given labellings are bad does not make X one cloud.
    has_structure = p_values.min() <= Level.alpha or (
        test.p_values([pool[order[0]]])[0] <= Level.alpha
    )
    return expected[: len(given)], p_values, bool(has_structure)


def _without_noise(points: Data, codes: Array) -> Array:
    if codes.max() == NOISE:
        return np.zeros_like(codes)
    return panel.renumber(Partition.from_labels(points, codes, "nearest").labels)


def _against_known(known: Array, codes: Sequence[Array]) -> dict[str, Array]:
    rows = known != NOISE
    measures = {
        "adjusted_rand": adjusted_rand_score,
        "adjusted_mutual_info": adjusted_mutual_info_score,
    }
    return {
        name: np.array([measure(known[rows], one[rows]) for one in codes])
        for name, measure in measures.items()
    }


def vote(codes: Sequence[Array], scores: Array) -> Array:
    """Move each row of the first labelling to the cluster that the others put it with.

    This is k-means on the labellings' indicator columns (Topchy, Jain and Punch 2005).
    """
    weights = np.maximum(scores, np.finfo(float).eps)
    marks = sparse.hstack(
        [_indicators(one) * np.sqrt(w) for one, w in zip(codes, weights, strict=True)]
    ).tocsr()
    is_noise = 2 * weights @ (np.array(codes) == NOISE) > weights.sum()
    labels = codes[0]
    for _ in range(MAX_ROUNDS if labels.max() > NOISE else 0):
        members = _indicators(labels)
        centres = sparse.diags_array(1 / members.sum(axis=0)) @ members.T @ marks
        nearest = pairwise_distances_argmin(marks, centres)
        before, labels = labels, encode_labels(np.where(is_noise, NOISE, nearest))[0]
        if np.array_equal(before, labels) or is_noise.all():
            break
    return labels


def _indicators(codes: Array) -> sparse.csr_array:
    rows = np.flatnonzero(codes != NOISE)
    shape = len(codes), max(codes.max() + 1, 1)
    return sparse.csr_array((np.ones(len(rows)), (rows, codes[rows])), shape)


def _doubts(results: dict[str, Array], has_structure: bool) -> Iterator[Doubt]:
    if results["n_clusters"][0] > 1 and not has_structure:
        yield Doubt(
            "no_structure",
            "No labelling divides X better than one cloud of points could be divided. "
            "Treat them as arbitrary divisions, or try other features.",
        )
    elif has_structure and results["score"][0] < consensus.LOW_RELIABILITY:
        yield Doubt(
            "unreliable",
            "Even the best labelling differs much from the clusterings that X supports "
            "best. See what AutoCluster finds.",
        )
    if results["coverage"][0] < LEAST_COVERAGE:
        yield Doubt("noise", "Every labelling calls most rows noise.")
