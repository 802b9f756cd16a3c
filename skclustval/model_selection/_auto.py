"""Clustering with no choices to make."""

import warnings
from collections.abc import Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import ClusterMixin
from sklearn.metrics import adjusted_rand_score
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skclustval._base import VersionedEstimator
from skclustval._input import (
    NOISE,
    check_estimator_input,
    check_k_values,
    check_option,
    draw_seed,
)
from skclustval._parallel import run_tasks, thread_map
from skclustval._statistics import Data
from skclustval._statistics.landscape import MAX_K, Landscape
from skclustval._statistics.valleys import MIN_ROWS, ONE_CLUSTER, Valleys
from skclustval._typing import Array, Matrix, RandomStateLike, Table
from skclustval.model_selection._auto_choice import choose, merit
from skclustval.model_selection._auto_summary import describe, find_doubts
from skclustval.model_selection._families import FAMILIES, Candidate, propose
from skclustval.model_selection._summary import Summary

#: Groupings whose adjusted Rand index is lower than this count as different.
SAME_GROUPING = 0.8
MAX_ALTERNATIVES = 3
#: A row is noise if its neighbours are this many times farther than is usual there.
NOISE_FACTOR = 4
#: Rows are projected and assigned in chunks of about this many values.
CHUNK_VALUES = 1 << 18


class Alternative(NamedTuple):
    """Another grouping whose boundaries all run through valleys."""

    family: str
    n_clusters: int
    score: float
    agreement: float
    labels: Array


class AutoCluster(ClusterMixin, VersionedEstimator):
    """Choose the kind of clustering and the number of clusters, without labels.

    It tries k-means, Gaussian mixtures, Ward's method, and density and Genie cuts of a
    spanning tree at every k, and keeps the partition with the best
    :func:`~skclustval.metrics.valley_score`: the most clusters that density valleys
    part. Where the best mixture has as many clusters, its boundaries are used. Without
    a valley it answers one cluster, unless the rows form arms that meet, or three or
    more equal round clusters that overlap.

    Distances are Euclidean, so scale features that have different units. Of more than
    10,000 rows it chooses on a sample of that size, then assigns every row.

    Parameters
    ----------
    k_values : iterable of int, default=None
        The numbers of clusters to try: by default 1 to 20, as far as the rows allow.
    allow_noise : bool, default=False
        Whether rows far sparser than their cluster get the label -1. This does not
        change the choice.
    n_jobs : int, default=None
        How many families to try at once. None uses threads on all cores.
    random_state : int, RandomState instance or None, default=None
        Seeds k-means and the mixtures.

    Attributes
    ----------
    n_clusters_ : int
        The number of clusters.
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, from 0 for the largest.
    best_family_ : str
        The family of the winner, or "one cluster".
    best_score_ : float
        Its valley index.
    best_index_ : int
        Its position in `results_`.
    results_ : dict of ndarrays
        A row per candidate, for ``pandas.DataFrame``: ``family``, ``n_clusters``,
        ``score``, ``rank``, the evidence for its ``weakest_boundary`` (positive if
        beyond chance), its ``agreement`` with the winner (adjusted Rand index), and
        the ``n_rows`` that it was judged on.
    candidate_labels_ : list of ndarray
        Each candidate's labels, without noise.
    doubts_ : list of str
        Reasons not to trust the choice, as `summary` lists them.
    alternatives_ : list of named tuples
        Up to three different groupings whose boundaries all run through valleys, each
        with ``family``, ``n_clusters``, ``score``, ``agreement`` and ``labels``.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from skclustval import AutoCluster
    >>> X, _ = make_circles(500, noise=0.04, factor=0.5, random_state=0)
    >>> auto = AutoCluster(random_state=0).fit(X)
    >>> auto.n_clusters_, auto.best_family_
    (2, 'density')
    """

    def __init__(
        self,
        *,
        k_values: Iterable[int] | None = None,
        allow_noise: bool = False,
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
    ) -> None:
        self.k_values = k_values
        self.allow_noise = allow_noise
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Table, y: Any = None) -> Self:
        """Try the candidates, choose one, and label every row.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to cluster.
        y : ignored
            Present for scikit-learn's API.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_option(self.allow_noise, "allow_noise", [False, True])
        matrix = check_estimator_input(self, X, reset=True)
        landscape = Landscape(Data(matrix))
        k_values = self._feasible_k(landscape)
        candidates = self._candidates(landscape, k_values)
        winner, self._reason = choose(landscape, candidates)
        self._record(candidates, winner)
        self._label(matrix, landscape, candidates)
        most = self._most_clusters(landscape)
        is_at_edge = len(k_values) > 1 and winner.k == k_values[-1] < most
        self.doubts_ = find_doubts(winner, self._reason, is_at_edge)
        if is_at_edge:
            warnings.warn(self.doubts_[0], stacklevel=2)
        return self

    @property
    def candidate_labels_(self) -> list[Array]:
        """Each candidate's labels, extended to all rows when they are asked for."""
        check_is_fitted(self)
        return [labels[self._nearest_anchors] for labels in self._labellings]

    def predict(self, X: Table) -> Array:
        """Give each row the cluster of its nearest row among those chosen on.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows to assign.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        check_is_fitted(self)
        return self._assign(*self._nearest(check_estimator_input(self, X, reset=False)))

    def summary(self) -> Summary:
        """Say what was chosen and why, and what else is plausible.

        Returns
        -------
        str
            A few lines to print.
        """
        check_is_fitted(self)
        return describe(self, self._reason)

    def _most_clusters(self, landscape: Landscape) -> int:
        n_distinct = len(np.unique(landscape.points, axis=0))
        return max(min(n_distinct, len(landscape.points) // MIN_ROWS), 1)

    def _feasible_k(self, landscape: Landscape) -> list[int]:
        asked = range(1, MAX_K + 1) if self.k_values is None else self.k_values
        most = self._most_clusters(landscape)
        if feasible := [k for k in check_k_values(asked) if k <= most]:
            return feasible
        raise ValueError(
            f"X has too few distinct rows for any of k_values: each cluster needs "
            f"{MIN_ROWS}, which allows at most {most}. Include smaller numbers."
        )

    def _candidates(self, landscape: Landscape, k_values: list[int]) -> list[Candidate]:
        whole = Candidate(
            "one cluster", 1, np.zeros(len(landscape.points), np.intp), [], ONE_CLUSTER
        )
        candidates = [whole] if k_values[0] == 1 else []
        if splits := k_values[len(candidates) :]:
            _ = landscape.tree  # once, and on all cores
            shared = Valleys(landscape), splits, draw_seed(self.random_state)
            for found in run_tasks(
                propose, FAMILIES, *shared, n_jobs=self.n_jobs, compiled=True
            ):
                candidates += found
        return candidates

    def _record(self, candidates: list[Candidate], winner: Candidate) -> None:
        self.best_index_ = next(
            i for i, found in enumerate(candidates) if found is winner
        )
        self.best_family_, self.best_score_ = winner.family, winner.score
        order = sorted(
            range(len(candidates)),
            key=lambda i: (i == self.best_index_, merit(candidates[i])),
            reverse=True,
        )
        self.results_ = {
            "family": np.array([found.family for found in candidates]),
            "n_clusters": np.array([found.k for found in candidates]),
            "score": np.array([found.score for found in candidates]),
            "rank": np.argsort(order) + 1,
            "weakest_boundary": np.array([found.weakest for found in candidates]),
            "agreement": np.array(
                [
                    adjusted_rand_score(winner.labels, found.labels)
                    for found in candidates
                ]
            ),
            "n_rows": np.full(len(candidates), len(winner.labels)),
        }

    def _label(
        self, X: Matrix, landscape: Landscape, candidates: list[Candidate]
    ) -> None:
        """Extend the winner and the alternatives from the landscape to every row."""
        winner = candidates[self.best_index_]
        self._project = landscape.project
        self._anchors = self._project(X[landscape.rows])
        self._limits = _noise_limits(landscape, winner) if self.allow_noise else None
        nearest, distances = self._nearest(X)
        self._nearest_anchors = nearest
        votes = np.bincount(nearest, minlength=len(self._anchors))
        self._labellings = [_by_size(found.labels, votes) for found in candidates]
        self.labels_ = self._assign(nearest, distances)
        self.n_clusters_ = int(self._labellings[self.best_index_][nearest].max()) + 1
        self.alternatives_ = [
            Alternative(
                candidates[i].family,
                candidates[i].k,
                candidates[i].score,
                float(self.results_["agreement"][i]),
                self._labellings[i][nearest].astype(np.intp),
            )
            for i in _plausible(candidates, np.argsort(self.results_["rank"]))
        ]

    def _nearest(self, X: Matrix) -> tuple[Array, Array]:
        anchors, step = Data(self._anchors), max(CHUNK_VALUES // X.shape[1], 1)

        def search(start: int) -> tuple[Array, Array]:
            points = self._project(X[start : start + step])
            nearest = Data(points).nearest(anchors)
            return nearest, np.linalg.norm(points - self._anchors[nearest], axis=1)

        nearest, distances = zip(
            *thread_map(search, range(0, X.shape[0], step)), strict=True
        )
        return np.concatenate(nearest), np.concatenate(distances)

    def _assign(self, nearest: Array, distances: Array) -> Array:
        labels = self._labellings[self.best_index_][nearest].astype(np.intp)
        if self._limits is not None:
            labels[distances > self._limits[nearest]] = NOISE
        return labels

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _by_size(labels: Array, votes: Array) -> Array:
    """Renumber the anchors' clusters, from the one that is nearest to most rows."""
    ranks = np.argsort(np.argsort(-np.bincount(labels, votes), kind="stable"))
    return ranks.astype(np.min_scalar_type(-len(ranks)))[labels]


def _noise_limits(landscape: Landscape, winner: Candidate) -> Array | None:
    """Give the distance from each anchor beyond which a row is noise."""
    if len(landscape.points) == 1:
        return None
    cores, labels = landscape.cores, winner.labels
    usual = np.array([np.median(cores[labels == c]) for c in range(winner.k)])
    # Around a pile of equal rows there is no usual distance.
    limits = np.where(usual > 0, NOISE_FACTOR * usual, np.inf)[labels]
    return np.where(cores > limits, -np.inf, limits)


def _plausible(candidates: list[Candidate], order: Array) -> list[int]:
    """List the best well-parted candidates that differ from all before them."""
    listed = [order[0]]
    for i in order[1:]:
        found = candidates[i]
        is_parted = found.score > ONE_CLUSTER and found.weakest > 0
        if (
            is_parted
            and len(listed) <= MAX_ALTERNATIVES
            and all(
                adjusted_rand_score(candidates[j].labels, found.labels) < SAME_GROUPING
                for j in listed
            )
        ):
            listed.append(i)
    return listed[1:]
