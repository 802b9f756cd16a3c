"""A comparison as a heat map of variants by indices."""

from typing import Any, Self

import numpy as np

from skclustval._input import check_integer
from skclustval._selection import Selection
from skclustval._typing import Array, Estimator
from skclustval.plot._display import Display, find_selection
from skclustval.plot._style import SMALL, literals, note, write_cells

#: Each column's title, and the sign that makes greater better. Groups are set apart.
COLUMN_GROUPS = (
    {
        "score": ("Score", 1),
        "p_value": ("p-value", -1),
        "stability": ("Stability", 1),
    },
    {
        "silhouette": ("Raw\nsilhouette", 1),
        "calinski_harabasz": ("Calinski-\nHarabasz", 1),
        "davies_bouldin": ("Davies-\nBouldin", -1),
        "gap": ("Gap", 1),
    },
    {
        "batch": ("Follows\nthe batch", -1),
        "repeats_together": ("Repeats\ntogether", 1),
    },
    {"adjusted_rand": ("Known groups\n(adj. Rand)", 1)},
)
MAX_VARIANTS, NAME_WIDTH = 25, 80


class ComparisonDisplay(Display):
    """The variants of a comparison, best first, against what was measured of them.

    Each column runs from white, its worst value, to dark, its best, which shows where
    the indices disagree with the ranking. Beside each index is the k that it picks. A
    p-value is dark only if it is significant.

    Parameters
    ----------
    results : dict of ndarray
        The ``results_`` of a :class:`~skclustval.ClusteringComparison`.
    alpha : float, default=0.05
        The greatest p-value that is significant.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The axes.

    See Also
    --------
    skclustval.ClusteringComparison : Ranks sensors and preparations.
    IndexCurveDisplay : Draws each index against k.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from sklearn.preprocessing import Normalizer
    >>> from skclustval import ClusteringComparison
    >>> from skclustval.plot import ComparisonDisplay
    >>> X, _ = make_blobs(60, 5, random_state=0)
    >>> comparison = ClusteringComparison(
    ...     {"raw": None, "unit length": Normalizer()}, k_values=[2, 3, 4]
    ... )
    >>> display = ComparisonDisplay.from_estimator(comparison.fit(X))
    >>> sorted(label.get_text() for label in display.ax_.get_yticklabels())
    ['raw', 'unit length']
    """

    def __init__(self, *, results: dict[str, Array], alpha: float = 0.05) -> None:
        self.results, self.alpha = results, alpha

    @classmethod
    def from_estimator(
        cls,
        estimator: Estimator,
        *,
        max_variants: int = MAX_VARIANTS,
        cmap: Any = "Blues",
        ax: Any = None,
    ) -> Self:
        """Draw the table of a fitted comparison.

        Parameters
        ----------
        estimator : ClusteringComparison
            Already fitted.
        max_variants, cmap, ax
            As in :meth:`plot`.

        Returns
        -------
        ComparisonDisplay
            The display.
        """
        selection = find_selection(estimator, "ClusteringComparison", cls._suits)
        return cls._read(selection).plot(ax, max_variants=max_variants, cmap=cmap)

    @classmethod
    def _read(cls, selection: Selection) -> Self:
        return cls(results=dict(selection.table), alpha=selection.alpha)

    @staticmethod
    def _suits(selection: Selection) -> bool:
        return "variant" in selection.table

    def plot(
        self, ax: Any = None, *, max_variants: int = MAX_VARIANTS, cmap: Any = "Blues"
    ) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. None opens a figure.
        max_variants : int, default=25
            How many of the best variants to draw.
        cmap : str or matplotlib Colormap, default="Blues"
            The colours from worst to best.

        Returns
        -------
        self
            The display.
        """
        results, total = self.results, len(self.results["variant"])
        count = min(check_integer(max_variants, "max_variants", 1), total)
        ax = self._open(ax, self._size(count))
        groups = [
            {name: column for name, column in group.items() if name in results}
            for group in COLUMN_GROUPS
        ]
        columns = {name: column for group in groups for name, column in group.items()}
        merits = np.array([sign * results[n] for n, (_, sign) in columns.items()]).T
        shades, p_values = _scale(merits), results["p_value"]
        shades[:, list(columns).index("p_value")] = np.where(
            np.isnan(p_values), np.nan, p_values <= self.alpha
        )
        if "batch" in columns:  # differences around chance mean nothing
            shades[:, list(columns).index("batch")] = 1 - results["batch"].clip(0, 1)
        image = ax.imshow(shades[:count], cmap, aspect="auto", vmin=0, vmax=1)
        write_cells(
            ax, image, [[self._cell(n, row) for n in columns] for row in range(count)]
        )
        for edge in np.cumsum([len(group) for group in groups if group])[:-1]:
            ax.axvline(edge - 0.5, color="white", linewidth=5)
        titles = [title for title, _ in columns.values()]
        ax.set_xticks(range(len(titles)), titles, fontsize=SMALL)
        names = literals(results["variant"][:count], NAME_WIDTH)
        ax.set_yticks(range(count), names, fontsize=SMALL)
        ax.tick_params(length=0, labeltop=True, labelbottom=False)
        ax.spines[:].set_visible(False)
        ax.set_xlabel(
            "Darker is better within a column, and a p-value is dark up to "
            f"{self.alpha:g}. In brackets: the k picked.",
            fontsize=SMALL,
        )
        if count < total:
            note(ax, f"the best {count} of {total} variants")
        return self

    def _size(self, count: int | None = None) -> tuple[float, float]:
        names = self.results["variant"][: count or MAX_VARIANTS]
        longest = min(max(len(str(name)) for name in names), NAME_WIDTH)
        count = sum(name in self.results for group in COLUMN_GROUPS for name in group)
        return 0.6 + 0.82 * count + 0.065 * longest, 1.1 + 0.28 * len(names)

    def _cell(self, name: str, row: int) -> str:
        value = self.results[name][row]
        if np.isnan(value):
            return "-"
        if name == "p_value" and value < 0.095:
            return "< 0.001" if value < 0.001 else f"{value:.3f}"
        text = f"{value:z.2f}" if abs(value) < 10 else f"{value:.0f}"
        text = f"{value:.1e}" if abs(value) >= 1e5 else text
        picks = self.results.get("k" if name == "score" else f"k_{name}")
        return text if picks is None else f"{text} ({picks[row]})"


def _scale(merits: Array) -> Array:
    """Map each column onto 0 to 1. One that is constant goes to the middle."""
    finite = np.where(np.isfinite(merits), merits, np.nan)
    low, high = np.fmin.reduce(finite), np.fmax.reduce(finite)
    spans = np.where(high > low, high - low, np.inf)
    scaled = np.where(high > low, (finite - low) / spans, finite * 0 + 0.5)
    return np.where(np.isinf(merits), merits > 0, scaled)
