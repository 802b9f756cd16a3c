"""The silhouette plot."""

from typing import Any, Self

import numpy as np

from skclustval._inspection import Clustering, Silhouettes, largest
from skclustval._typing import Array, Estimator, MetricLike, Table
from skclustval.plot._display import Display
from skclustval.plot._style import (
    INK,
    MAX_NAMED,
    SMALL,
    literals,
    note,
    read_colors,
)

#: More steps than this in one plot are thinner than a pixel.
MAX_STEPS = 1500


class SilhouetteDisplay(Display):
    """Each row's silhouette, sorted within its cluster.

    Noise is left out, and so are the scans that a comparison set aside. Above 20,000
    rows, a sample of each cluster is measured against all rows. Of more than 40
    clusters, the largest are drawn.

    Parameters
    ----------
    values : list of ndarray
        The silhouettes of each cluster's rows, or of a sample of them.
    names : ndarray of shape (n_clusters,)
        The clusters' labels.
    sizes : ndarray of shape (n_clusters,)
        Their numbers of rows.
    mean : float
        The mean silhouette.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The axes.

    See Also
    --------
    skclustval.metrics.silhouette_samples : The silhouette of each row.
    ClusterMapDisplay : Draws the rows in two dimensions.

    References
    ----------
    Rousseeuw (1987). Silhouettes: a graphical aid to the interpretation and validation
    of cluster analysis. Journal of Computational and Applied Mathematics 20, 53-65.

    Examples
    --------
    >>> from skclustval.plot import SilhouetteDisplay
    >>> display = SilhouetteDisplay.from_labels([[0], [1], [10], [11]], [0, 0, 1, 1])
    >>> round(display.mean, 3)
    0.9
    """

    def __init__(
        self, *, values: list[Array], names: Array, sizes: Array, mean: float
    ) -> None:
        self.values, self.names, self.sizes, self.mean = values, names, sizes, mean

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        X: Table,
        *,
        metric: MetricLike = "auto",
        ax: Any = None,
        colors: Any = None,
    ) -> Self:
        """Draw the silhouettes of a fitted clusterer, in the space that it clustered.

        Parameters
        ----------
        estimator : clusterer, meta-estimator or Pipeline
            Already fitted.
        X : array-like of shape (n_samples, n_features)
            The rows that it was fitted on, or others if it can ``predict``.
        metric : str or callable, default="auto"
            "auto" is the clusterer's, or Euclidean.
        ax, colors
            As in :meth:`plot`.

        Returns
        -------
        SilhouetteDisplay
            The display.
        """
        return cls._read(Clustering.from_estimator(estimator, X, metric)).plot(
            ax, colors=colors
        )

    @classmethod
    def from_labels(
        cls,
        X: Table,
        labels: Table,
        *,
        metric: MetricLike = "auto",
        ax: Any = None,
        colors: Any = None,
    ) -> Self:
        """Draw the silhouettes of any labelling.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows, or their distances if ``metric="precomputed"``.
        labels : array-like of shape (n_samples,)
            Each row's cluster. -1 is noise.
        metric : str or callable, default="auto"
            "auto" is Euclidean, or Gower's for a table with text or missing cells.
        ax, colors
            As in :meth:`plot`.

        Returns
        -------
        SilhouetteDisplay
            The display.
        """
        return cls._read(Clustering(X, labels, metric)).plot(ax, colors=colors)

    @classmethod
    def _read(cls, clustering: Clustering, found: Silhouettes | None = None) -> Self:
        if not 1 < clustering.k < clustering.sizes.sum():
            raise ValueError(
                "A silhouette needs at least 2 clusters, and one with 2 rows, but "
                f"{clustering.sizes.sum()} rows are in {clustering.k} cluster(s)."
            )
        found = found or Silhouettes(clustering)
        order = np.lexsort((-found.widths, found.codes))
        return cls(
            values=np.split(
                found.widths[order], np.bincount(found.codes).cumsum()[:-1]
            ),
            names=clustering.names,
            sizes=found.sizes,
            mean=found.mean,
        )._of(clustering)

    def plot(self, ax: Any = None, *, colors: Any = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None opens a figure.
        colors : list, dict or str, default=None
            Colours in the order of the sorted labels, or by label, or the name of a
            matplotlib colour map.

        Returns
        -------
        self
            The display.
        """
        palette = read_colors(colors, self.names)
        ax = self._open(ax)
        shown = largest(self.sizes, MAX_NAMED)
        heights = self.sizes[shown] / self.sizes[shown].sum()
        # However small a cluster is, its slot has room for its name.
        slots = np.maximum(heights + 0.02, 1.2 / max(len(shown), 20))
        middles = slots.cumsum() - slots / 2
        for code, middle, height in zip(shown, middles, heights, strict=True):
            values = _thin(self.values[code], max(int(MAX_STEPS * height), 20))
            ax.stairs(
                values,
                middle + height * np.linspace(-0.5, 0.5, len(values) + 1),
                orientation="horizontal",
                fill=True,
                facecolor=palette(code),
                edgecolor=palette(code),
                linewidth=0.5,
            )
        ax.set_yticks(middles, self._describe(shown), fontsize=SMALL)
        ax.tick_params(axis="y", length=0)
        ax.axvline(0, color=INK, linewidth=0.8)
        ax.axvline(self.mean, color=INK, linestyle="--", linewidth=1)
        lowest = min(self.values[code].min() for code in shown)
        ax.set(xlim=(min(lowest - 0.02, -0.05), 1), ylim=(slots.sum(), 0))
        ax.set_xlabel(f"Silhouette (dashed: the mean, {self.mean:.2f})")
        ax.set_ylabel("Cluster (rows, mean)")
        ax.spines[["top", "right", "left"]].set_visible(False)
        note(ax, self._remark, self._omissions(len(shown)))
        return self

    def _size(self) -> tuple[float, float]:
        return 6.4, max(4, 0.24 * min(len(self.names), MAX_NAMED) + 1)

    def _describe(self, codes: Array) -> list[str]:
        names = literals(self.names, 32)
        return [
            f"{names[code]} ({self.sizes[code]:,}, {self.values[code].mean():.2f})"
            for code in codes
        ]

    def _omissions(self, n_shown: int) -> str:
        notes, n_measured = [], sum(map(len, self.values))
        if n_shown < len(self.names):
            notes.append(f"the {n_shown} largest of {len(self.names):,} clusters")
        if n_measured < self.sizes.sum():
            notes.append(f"from {n_measured:,} of {self.sizes.sum():,} rows")
        return ", ".join(notes)


def _thin(values: Array, most: int) -> Array:
    """Keep evenly spaced values, with the first and the last."""
    count = min(len(values), most)
    return values[np.linspace(0, len(values) - 1, count).round().astype(int)]
