"""Clustering with no choices to make."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, NamedTuple, Self

from scipy import sparse
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skclustval._input import (
    check_estimator_input,
    check_features,
    check_k_values,
    check_option,
    is_mixed,
    refuse_row,
    take_rows,
)
from skclustval._null import Level
from skclustval._parallel import serial_blas
from skclustval._pipelines import transform_through
from skclustval._selection import Chooser, Plan, Rows, Setting, Space, panel
from skclustval._typing import Array, RandomStateLike, Table
from skclustval.cluster import KMeans
from skclustval.model_selection.auto._anchors import (
    FamilyPath,
    draw_anchors,
    open_space,
)
from skclustval.model_selection.auto._judge import AutoJudge
from skclustval.model_selection.auto._units import find_preparer, find_steps
from skclustval.preprocessing import TablePreparer


class Header(NamedTuple):
    """A table of which only the names are needed."""

    columns: list[str]


class AutoCluster(Chooser):
    """Choose the kind of clustering and the number of clusters, without labels.

    It tries k-means, Gaussian mixtures, Ward's method, two cuts of a density tree and
    Leiden's graph communities, each from few clusters to many. Each of these candidates
    gets a score from several measures (signals), such as how sparse its boundaries are
    and how stable it is. The winner is the candidate that agrees best with those that
    score high. The answer is one cluster if none of the best is clearer than a split of
    data without clusters.

    Of more than 5,000 rows it chooses on a sample of that size, then assigns every row.

    Parameters
    ----------
    k_values : iterable of int, default=None
        The numbers of clusters to choose from. By default from 1 up to a fifth of the
        rows, and at most 300.
    metric : {"euclidean", "cosine"}, default="euclidean"
        With "cosine", each row is scaled to length 1, and the columns are left alone.
    prepare : "auto", TablePreparer or None, default="auto"
        "auto" passes X through `~skclustval.preprocessing.TablePreparer` if it has
        text, dates, missing cells, an identifier or columns in different units. It
        leaves spectra, pixels, embeddings, coordinates, principal components and sparse
        input in their own unit. To overrule it by column, pass a ``TablePreparer``, of
        which a clone is fitted. None takes X as it is: use that after a Pipeline step
        that weighs the columns, as "auto" may take the weights for units.
    allow_noise : bool, default=False
        Whether to give the label -1 to rows whose neighbours are much farther away than
        is usual in their cluster. This does not change the choice.
    n_jobs : int, default=None
        The most cores to use. None uses all. It never changes the result.
    random_state : int, RandomState instance or None, default=None
        Seeds k-means, Leiden and the test.

    Attributes
    ----------
    n_clusters_ : int
        The number of clusters.
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster, from 0 for the largest.
    best_family_ : str
        The family of the winner, or "one cluster".
    reliability_ : float
        From 0 to 1: the adjusted Rand index with the true groups that answers like this
        one have had on labelled data. For one cluster, how far the best split is from
        being significant and sound.
    p_value_ : float
        The winner's p-value in the test for structure, or the least of any tested split
        if it is one cluster.
    best_params_ : dict
        Its ``family``, and its ``k`` or ``resolution``.
    best_score_ : float
        The weighted sum of its signals, which is also what `score` measures.
    best_index_ : int
        Its position in `results_`.
    results_ : dict of ndarrays
        A row per candidate, for ``pandas.DataFrame``: ``family``, ``n_clusters``,
        ``score``, its ``expected_agreement`` with the truth, its ``rank``,
        its ``agreement`` with the winner (adjusted Rand index), and the ``n_rows`` that
        it was judged on.
    candidate_labels_ : list of ndarray
        Each candidate's labels.
    doubts_ : list of str
        Reasons not to trust the choice, as `summary` lists them. Each has a ``code``.
    stray_rows_ : ndarray of int
        The positions of the rows that were set aside, as they lie far from the others.
    alternatives_ : list of named tuples
        A coarser grouping, a finer one or both, where the data has them, each with
        ``family``, ``n_clusters``, ``score``, ``agreement`` and ``labels``.
    preparer_ : TablePreparer or None
        What prepared the table, if anything did. Its ``summary()`` lists the columns.
    n_features_in_ : int
        The number of features seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if X had names that are all strings.

    See Also
    --------
    skclustval.preprocessing.TablePreparer : Turns a raw table into features.
    ClusterIndexSearch : Chooses k and other parameters by validity indices.
    compare_clusterings : Ranks labellings that you already have.
    ClusterReport : Describes the clusters on one page.

    References
    ----------
    Gagolewski, Bartoszuk and Cena (2016). Genie: a new, fast, and outlier-resistant
    hierarchical clustering algorithm. Information Sciences 363, 8-23.

    Traag, Waltman and van Eck (2019). From Louvain to Leiden: guaranteeing
    well-connected communities. Scientific Reports 9, 5233.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from skclustval import AutoCluster
    >>> X, _ = make_circles(500, noise=0.04, factor=0.5, random_state=0)
    >>> auto = AutoCluster(random_state=0).fit(X)
    >>> auto.n_clusters_, auto.best_family_
    (2, 'density')
    """

    _Judge, _warns_of = AutoJudge, ("range_edge",)

    def __init__(
        self,
        *,
        k_values: Iterable[int] | None = None,
        metric: str = "euclidean",
        prepare: str | TablePreparer | None = "auto",
        allow_noise: bool = False,
        n_jobs: int | None = None,
        random_state: RandomStateLike = None,
    ) -> None:
        self.k_values = k_values
        self.metric = metric
        self.prepare = prepare
        self.allow_noise = allow_noise
        self.n_jobs = n_jobs
        self.random_state = random_state

    def _choose(self, *args: Any, **extras: Any) -> Self:
        with serial_blas(0):  # its products are small, and between kernels on threads
            return super()._choose(*args, **extras)

    @property
    def preparer_(self) -> TablePreparer | None:
        check_is_fitted(self)
        return find_preparer(self._assignment.transformers)

    def _plan(self, rows: Rows, seed: int) -> Plan:
        check_option(self.allow_noise, "allow_noise", [False, True])
        check_option(self.metric, "metric", ["euclidean", "cosine"])
        if not (
            isinstance(self.prepare, TablePreparer) or self.prepare in ("auto", None)
        ):
            raise ValueError(
                "prepare must be one of 'auto', None and a TablePreparer, not "
                f"{self.prepare!r}."
            )
        given = None if self.k_values is None else check_k_values(self.k_values)
        whole = Setting(None, FamilyPath(None), None, name="one cluster")
        if given == [1]:
            return Plan([whole], level=Level(seed=seed))
        families = [
            Setting(
                None,
                path := FamilyPath(name),
                path.parameter or "k",
                name=name,
                least_k=2,
                most_usual_k=panel.MOST_USUAL_K.get(name),
            )
            for name in panel.FAMILIES
        ]
        plan = Plan(
            [whole] * (not given or 1 in given) + families,
            given,
            panel.USUAL_K,
            most_k=(lambda n: n // panel.MIN_ROWS) if given else panel.most_clusters,
            level=Level(seed=seed),
            refines=False,
        )
        scout = replace(
            plan, settings=families[:1], k_values=None, usual_k=range(2, 11)
        )
        return replace(plan, scout=scout)

    def _open(
        self, plan: Plan, rows: Rows, kept: Array | None
    ) -> dict[Setting, Space | Exception]:
        anchors = draw_anchors(rows.first, rows.groups, kept)
        X = take_rows(rows.first, anchors)
        steps = find_steps(X, self.metric, self.prepare)
        Z = check_features(transform_through(steps, X))
        space = open_space(Z, anchors, steps, rows.groups is not None, plan.level.seed)
        # Doubts take the names of the features from this table.
        named = rows.first
        if preparer := find_preparer(steps):
            named = Header(preparer.get_feature_names_out().tolist())
        return dict.fromkeys(plan.settings, replace(space, Z=named))

    def _check_columns(self, X: Table, *, reset: bool = True) -> Table:
        if not reset:
            refuse_row(self, X)
        if self.prepare is None or not is_mixed(X):
            allow_nan = self.prepare is not None and not sparse.issparse(X)
            check_estimator_input(self, X, reset=reset, allow_nan=allow_nan)
        return super()._check_columns(X, reset=reset)

    def _template(self) -> KMeans:
        return KMeans()  # for the tags: it takes what k-means takes

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = self.prepare is not None
        return tags
