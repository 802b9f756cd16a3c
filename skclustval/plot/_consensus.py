"""The consensus matrix."""

from typing import Any, Self

import numpy as np

from skclustval._input import NOISE, encode_labels
from skclustval._inspection import sample_rows
from skclustval._selection import Selection
from skclustval._typing import Array, Estimator
from skclustval.plot._display import Display, find_selection
from skclustval.plot._style import SMALL, literals, note, read_colors

#: A screen has about this many pixels for the matrix's side.
MAX_ROWS = 600


class ConsensusDisplay(Display):
    """How often resampling puts each two rows in one cluster.

    Rows are sorted by cluster, the most confident first. Stable clusters are dark
    squares on white. Above 600 rows, a sample of each cluster is drawn.

    Parameters
    ----------
    consensus : ndarray of shape (n_rows, n_rows)
        The matrix, in the order to draw.
    codes : ndarray of shape (n_rows,)
        Each row's position in `names`, or -1 for noise. Equal ones are adjacent.
    names : ndarray of shape (n_clusters,)
        The clusters' labels.
    n_samples : int, default=None
        The number of rows, if these are a sample.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The axes.

    See Also
    --------
    skclustval.ClusterStability : Checks whether clusters come back under resampling.

    References
    ----------
    Monti, Tamayo, Mesirov and Golub (2003). Consensus clustering: a resampling-based
    method for class discovery and visualization of gene expression microarray data.
    Machine Learning 52, 91-118.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from skclustval import ClusterStability
    >>> from skclustval.plot import ConsensusDisplay
    >>> X, _ = make_blobs(100, cluster_std=0.5, random_state=0)
    >>> stability = ClusterStability(k_values=[3], random_state=0).fit(X)
    >>> ConsensusDisplay.from_estimator(stability).consensus.shape
    (100, 100)
    """

    def __init__(
        self,
        *,
        consensus: Array,
        codes: Array,
        names: Array,
        n_samples: int | None = None,
    ) -> None:
        self.consensus, self.codes, self.names = consensus, codes, names
        self.n_samples = n_samples

    @classmethod
    def from_estimator(
        cls, estimator: Estimator, *, ax: Any = None, colors: Any = None
    ) -> Self:
        """Draw the consensus of the chosen clustering.

        Parameters
        ----------
        estimator : ClusterStability or ClusteringComparison
            Already fitted. It may end a Pipeline, or be one of the ``variants_``.
        ax, colors
            As in :meth:`plot`.

        Returns
        -------
        ConsensusDisplay
            The display.
        """
        needed = "ClusterStability, or a comparison's variant that has a stability"
        selection = find_selection(estimator, needed, cls._suits)
        return cls._read(selection).plot(ax, colors=colors)

    @staticmethod
    def _suits(selection: Selection) -> bool:
        return selection.account.resamples is not None

    @classmethod
    def _read(cls, selection: Selection) -> Self:
        resamples: Any = selection.account.resamples
        codes, names = resamples.found - 1, encode_labels(selection.labels)[1]
        rows = sample_rows(codes, MAX_ROWS)
        keys = -resamples.confidence[rows], codes[rows], codes[rows] == NOISE
        rows = rows[np.lexsort(keys)]
        return cls(
            consensus=resamples.consensus(rows),
            codes=codes[rows],
            names=names,
            n_samples=len(selection.labels),
        )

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
        ax, n = self._open(ax), len(self.codes)
        image = ax.imshow(
            self.consensus, "Greys", vmin=0, vmax=1, extent=(0, n, n, 0), aspect="auto"
        )
        codes, starts, sizes = np.unique(self.codes, True, return_counts=True)
        fills, band = [palette(code) for code in codes], -0.03 * n
        ax.barh(starts, band, sizes, left=band / 4, color=fills, align="edge")
        ax.bar(starts, band, sizes, bottom=band / 4, color=fills, align="edge")
        has_room = sizes >= n / 50
        texts = literals(self.names, 32)
        names = ["noise" if code == NOISE else texts[code] for code in codes[has_room]]
        ax.set_yticks((starts + sizes / 2)[has_room], names, fontsize=SMALL)
        ax.set(
            xticks=[], xlim=(1.25 * band, n), ylim=(n, 1.25 * band), ylabel="Cluster"
        )
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
        bar = ax.figure.colorbar(image, ax=ax, fraction=0.05, pad=0.03)
        bar.set_label("Share of resamples in one cluster")
        if n < (self.n_samples or 0):
            note(ax, f"{n:,} of {self.n_samples:,} rows")
        return self

    def _size(self) -> tuple[float, float]:
        return (6, 4.6) if len(self.names) <= 15 else (7.8, 6.4)
