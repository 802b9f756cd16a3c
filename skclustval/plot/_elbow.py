"""The elbow plot."""

from typing import Any, Self

import numpy as np

from skclustval._inspection import Clustering
from skclustval._selection import Selection
from skclustval._statistics import Partition
from skclustval._typing import Array, Estimator, Table
from skclustval.metrics import Curve, compute_shared, get_index, knee
from skclustval.plot._display import Display, find_selection
from skclustval.plot._style import INK, SMALL, k_axis, mark_choice
from skclustval.plot._variant_curves import read_winner


class ElbowDisplay(Display):
    """The dispersion within clusters for each k, and its elbow.

    The elbow is the point farthest below the straight line between the curve's ends, as
    for ``index="elbow"``. It need not be the k that another criterion chose.

    Parameters
    ----------
    k_values : ndarray of shape (n_k,)
        The numbers of clusters.
    inertia : ndarray of shape (n_k,)
        The sum of squares within clusters for each. For distances without coordinates,
        such as Gower's, it is the sum of the distances to the medoids.
    elbow : int or None
        The k at the elbow, if the curve has one.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The axes.

    See Also
    --------
    IndexCurveDisplay : Draws each index against k.
    GapDisplay : Draws the gap against k.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustval import ClusterIndexSearch
    >>> from skclustval.plot import ElbowDisplay
    >>> X, _ = make_blobs(100, cluster_std=0.5, random_state=0)
    >>> ElbowDisplay.from_estimator(ClusterIndexSearch().fit(X), X).elbow
    3
    """

    def __init__(self, *, k_values: Array, inertia: Array, elbow: int | None) -> None:
        self.k_values, self.inertia, self.elbow = k_values, inertia, elbow

    @classmethod
    def from_estimator(
        cls, estimator: Estimator, X: Table = None, *, ax: Any = None, color: Any = INK
    ) -> Self:
        """Draw the curve of the partitions that a meta-estimator tried.

        Parameters
        ----------
        estimator : meta-estimator, or a Pipeline that ends in one
            Already fitted. Its winning setting is drawn.
        X : array-like of shape (n_samples, n_features), default=None
            The rows that it was fitted on. A GapStatistic, and a search with "elbow"
            among its indices, have stored their curve and need none.
        ax, color
            As in :meth:`plot`.

        Returns
        -------
        ElbowDisplay
            The display.
        """
        selection = find_selection(estimator, "search over k")
        if selection.curves:
            k_values, inertia = _of_variant(selection, _fitted_rows(estimator, X))
            elbow = _elbow(k_values, inertia)
            return cls(k_values=k_values, inertia=inertia, elbow=elbow).plot(
                ax, color=color
            )
        rows, account = selection.winning_series(), selection.account
        if account.inertia is not None:
            k_values, inertia = selection.counts[rows], account.inertia[rows]
        else:
            labellings = [selection.labellings[row] for row in rows]
            k_values, inertia = _measure(_fitted_rows(estimator, X), labellings)
        pick = account.traces["elbow"].pick if "elbow" in account.traces else None
        elbow = (
            int(selection.counts[pick]) if pick in rows else _elbow(k_values, inertia)
        )
        return cls(k_values=k_values, inertia=inertia, elbow=elbow).plot(
            ax, color=color
        )

    def plot(self, ax: Any = None, *, color: Any = INK) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None opens a figure.
        color : matplotlib colour, default="#222222"
            The colour of the curve.

        Returns
        -------
        self
            The display.
        """
        ax = self._open(ax, (4.8, 3.4))
        ax.plot(self.k_values, self.inertia, "o-", color=color, markersize=4)
        if self.elbow is not None:
            mark_choice(ax, self.elbow).set_label(f"elbow: {self.elbow}")
            ax.legend(fontsize=SMALL, edgecolor="none")
        k_axis(ax, self.k_values, is_linear=True)  # a logarithm would move the bend
        ax.set_ylabel("Dispersion within clusters")
        ax.set_ylim(bottom=0)
        return self


def _fitted_rows(estimator: Estimator, X: Table) -> Clustering:
    clustering = None if X is None else Clustering.from_estimator(estimator, X)
    if clustering is None or not clustering.is_stored:
        raise ValueError(
            "This estimator has stored no inertia. Pass the X that it was fitted "
            "on, or search with index='elbow'."
        )
    return clustering


def _of_variant(selection: Selection, clustering: Clustering) -> tuple[Array, Array]:
    """Solve CH = (T - W) / (k - 1) / (W / (n - k)) for W, as a comparison keeps CH."""
    own, data, rows = read_winner(selection), clustering.data, selection.fitted_rows
    is_known = ~np.isnan(own["calinski_harabasz"])
    k, ratio = own["k"][is_known], own["calinski_harabasz"][is_known]
    if not len(k):
        raise ValueError(
            "This variant has no curve of sums of squares, which needs features and a "
            "valid split."
        )
    data = data if rows is None else data.take(rows)
    inertia = data.total_ss / (1 + ratio * (k - 1) / (data.n - k))
    return (np.r_[1, k], np.r_[data.total_ss, inertia]) if k[0] == 2 else (k, inertia)


def _measure(clustering: Clustering, labellings: list[Array]) -> tuple[Array, Array]:
    """Give the curve from one cluster below the least tried, as a search reads it."""
    partitions = [
        Partition.from_labels(clustering.data, labels, "nearest")
        for labels in labellings
    ]
    if partitions[0].k == 2:
        data = partitions[0].data
        partitions.insert(0, Partition(data, np.zeros(data.n_rows)))
    compute_shared([get_index("elbow")], partitions)
    curve = {partition.k: partition.inertia for partition in partitions}
    return np.array(list(curve)), np.array(list(curve.values()))


def _elbow(k_values: Array, inertia: Array) -> int | None:
    depths = np.nan_to_num(knee(inertia, Curve(k_values, is_exhausted=inertia == 0)))
    return int(k_values[depths.argmax()]) if depths.max() > 0 else None
