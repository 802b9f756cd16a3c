"""Scorers for scikit-learn's model selection."""

from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.utils.metadata_routing import MetadataRequest

from skclustval._base import Versioned
from skclustval._input import check_option, draw_seed
from skclustval._null import Calibrator
from skclustval._pipelines import seed_inner
from skclustval._selection import Fitted
from skclustval._statistics import Partition
from skclustval._typing import Estimator, MetricLike, Table
from skclustval.cluster import path_for
from skclustval.metrics import Index, IndexLike, get_index, is_pair, merit_of
from skclustval.model_selection._gap_curve import GapSettings


class ClusterScorer(Versioned):
    """Scores a fitted clusterer in the space that it clustered. Greater is better."""

    def __init__(
        self,
        index: Index | GapSettings,
        metric: MetricLike,
        calibrator: Calibrator | None = None,
    ) -> None:
        self.index, self.metric, self.calibrator = index, metric, calibrator
        self._weight_request: bool | str | None = True

    def __call__(
        self,
        estimator: Estimator,
        X: Table,
        y: Any = None,
        *,
        sample_weight: Table = None,
    ) -> float:
        if self._weight_request is False:  # routing, when it is off, does not ask
            sample_weight = None
        fitted, index = Fitted.of(estimator), self.index
        Z, data = fitted.read(X, self.metric, sample_weight)
        partition = Partition.from_labels(data, fitted.label(Z), "nearest")
        if isinstance(index, GapSettings):
            return index.score(partition, fitted.clusterer)
        index.check_applies(partition.data)
        if how := self.calibrator:
            path = path_for(seed_inner(clone(fitted.clusterer), how.seed))
            return how.score(index, partition, path)
        merit = merit_of(partition, index)
        return float(index.sign * index.worst if np.isnan(merit) else merit)

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Say whether, or under which name, metadata routing passes the weights."""
        self._weight_request = sample_weight
        return self

    def get_metadata_routing(self) -> MetadataRequest:
        """Request ``sample_weight``, unless `set_score_request` said otherwise."""
        request = MetadataRequest(owner=type(self).__name__)
        request.score.add_request(param="sample_weight", alias=self._weight_request)
        return request

    def _accept_sample_weight(self) -> bool:
        # With routing off, a search asks this of each scorer in a dict.
        return True

    def __repr__(self) -> str:
        options = f"metric={self.metric!r}" + ", calibrate=True" * bool(self.calibrator)
        return f"make_cluster_scorer({self.index.label!r}, {options})"


def score_one_cluster(estimator: Estimator, X: Table, **weights: Any) -> float:
    """Give the calibrated score of one cluster, which is as good as no clusters."""
    return 0.0


def make_cluster_scorer(
    index: IndexLike,
    *,
    metric: MetricLike = "auto",
    calibrate: bool = False,
    **index_options: Any,
) -> ClusterScorer:
    """Make a scorer of clusterings for GridSearchCV, cross_validate and the like.

    It scores the features that the clusterer saw, also inside a Pipeline or a search,
    and needs no ``y``. Greater is always better, and a partition that the index cannot
    judge, such as a single cluster, gets the index's worst value.

    Parameters
    ----------
    index : str, (str, dict) or callable
        A name from :func:`~skclustval.metrics.list_indices`, a name with its options,
        "gap", or a function of ``(X, labels)`` for which greater is better.
    metric : str or callable, default="auto"
        The metric of an index of distances. "auto" is the clusterer's, or Euclidean.
    calibrate : bool, default=False
        Score how far the index exceeds its values on simulated data without clusters,
        as :class:`ClusterIndexSearch` does. Use it whenever the candidates differ in
        their features. It adds the options ``n_references`` (30) and ``random_state``
        (0).
    **index_options
        The index's options. Those of "gap" are ``n_references``, ``reference``,
        ``distance_power`` and ``random_state``, as in :class:`GapStatistic`, but the
        seed is 0 by default, so that all candidates meet the same references.

    Returns
    -------
    callable
        A picklable ``scorer(estimator, X, y=None, sample_weight=None)``.

    See Also
    --------
    FullDataSplit : The ``cv`` that fits and scores on all rows.
    ClusterIndexSearch : Chooses k and other parameters by validity indices.
    skclustval.metrics.evaluate : Computes many indices of one clustering.

    Notes
    -----
    Rows get their labels from ``predict``. If there is none, a clone clusters them
    afresh: :class:`~skclustval.cluster.InductiveClusterer` gives any clusterer one.
    Noise is scored in its nearest cluster, and costs 1% of the score for each fifth of
    the rows that is noise.

    Examples
    --------
    >>> from sklearn.cluster import AgglomerativeClustering
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.model_selection import GridSearchCV
    >>> from skclustval import FullDataSplit, make_cluster_scorer
    >>> X, _ = make_blobs(300, centers=4, cluster_std=0.5, random_state=0)
    >>> GridSearchCV(
    ...     AgglomerativeClustering(),
    ...     {"n_clusters": range(2, 8)},
    ...     scoring=make_cluster_scorer("silhouette"),
    ...     cv=FullDataSplit(),
    ... ).fit(X).best_params_
    {'n_clusters': 4}
    """
    if is_pair(index):
        index, index_options = index[0], {**index[1], **index_options}  # type: ignore[index, dict-item]
    check_option(calibrate, "calibrate", [True, False])
    if index == "gap":
        return ClusterScorer(GapSettings(**index_options), metric)
    calibrator = None
    if calibrate:
        seed = draw_seed(index_options.pop("random_state", 0))
        calibrator = Calibrator(index_options.pop("n_references", "auto"), seed)
    entry = get_index(index, **index_options)
    if not entry.is_scorable:
        raise ValueError(
            f"{entry.name} cannot be a scorer: it is read from its curve over k, not "
            f"from one value. Use ClusterIndexSearch(index={entry.name!r})."
        )
    return ClusterScorer(entry, metric, calibrator)
