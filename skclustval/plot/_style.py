"""What all plots share: colours, markers, and text that stays text."""

from __future__ import annotations

import textwrap
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib import import_module
from os.path import commonprefix
from typing import TYPE_CHECKING, Any

import numpy as np

from skclustval._input import NOISE
from skclustval._selection.text import listed
from skclustval._typing import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: Six colours of Okabe and Ito. Each further one is the farthest from all before it
#: and from the noise, under normal vision and the three kinds of dichromacy.
PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#773311", "#eecc77", "#663366", "#442299", "#9988ff", "#aa9955"),
    *("#99cc99", "#115544", "#886644", "#6655cc", "#aa5522", "#00ddee"),
    *("#aa2299", "#aa2255", "#ff4477", "#aa5588", "#770077", "#cccc44"),
    *("#7788dd", "#cc9944", "#663322", "#77aacc", "#ee7799", "#ccaa77"),
)
NOISE_COLOR = "#c4c4c4"
#: Curves and marks that stand for no cluster.
INK, MUTED, HIGHLIGHT = "#222222", "#777777", "#c1272d"
MARKERS = "os^DvP*X<>ph"
#: The most clusters that a plot names one by one.
MAX_NAMED = 40
SMALL = 8
#: A range of k with gaps is drawn on a logarithmic axis if it reaches beyond this.
MAX_LINEAR_K = 25

#: Gives the colour of a position among the sorted labels.
Palette = Callable[[int], str]


class Name(str):
    """A user's name for a cluster, whose badge still shows its `label`."""

    label: Any


def require(module: str) -> Any:
    """Import a module of the ``plot`` extra."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"Plots and reports need {module.partition('.')[0]}. Install it with: "
            "pip install 'skclustval[plot]'"
        ) from error


def color_of(code: int) -> str:
    """Give the colour of the cluster at this position among the sorted labels."""
    return NOISE_COLOR if code == NOISE else PALETTE[code % len(PALETTE)]


def read_colors(colors: Any, names: Iterable[Any]) -> Palette:
    """Read a user's colours: a list, a dict by name, or the name of a colour map."""
    if colors is None:
        return color_of
    matplotlib, names = require("matplotlib"), list(map(str, names))
    if isinstance(colors, str) and colors in matplotlib.colormaps:
        scale = matplotlib.colormaps[colors]
        is_list = len(names) <= scale.N <= len(PALETTE)  # such as "tab10"
        colors = scale(range(scale.N) if is_list else np.linspace(0, 1, len(names)))
    if isinstance(colors, Mapping):
        given = {str(name): color for name, color in colors.items()}
        if names and given.keys().isdisjoint(names):
            raise ValueError(
                f"colors has the keys {listed(list(given) or ['none'])}, but what is "
                f"coloured is named {listed(names)}."
            )
        colors = [given.get(name, color_of(at)) for at, name in enumerate(names)]
    elif isinstance(colors, str) or len(colors) < len(names):
        raise ValueError(
            f"colors must be a list of at least {len(names)} colours, a dict by name, "
            f"or the name of a matplotlib colour map, not {colors!r}."
        )
    chosen = [matplotlib.colors.to_hex(color) for color in colors]
    return lambda code: NOISE_COLOR if code == NOISE else chosen[code]


def ink_on(color: Any) -> str:
    """Give the colour of text that can be read on this background."""
    red, green, blue = require("matplotlib.colors").to_rgb(color)
    return "black" if 0.3 * red + 0.59 * green + 0.11 * blue > 0.5 else "white"


def literal(value: Any, width: int = 28) -> str:
    """Make users' text one short line that matplotlib draws as it is."""
    text = "".join(char if char.isprintable() else " " for char in str(value))
    if len(text) > width:  # names that share their start often differ at their end
        head, tail = text[: width - width // 3 - 1], text[-(width // 3) :]
        # Whole words go, where there are several.
        head = head[: head.rfind(" ") + 1] if " " in head[len(head) // 2 :] else head
        text = f"{head}…{tail[max(tail.find(' '), 0) :]}"
    return text.replace("$", r"\$")


def literals(values: Iterable[Any], width: int = 28) -> list[str]:
    """Apply `literal` to each name, but keep the part in which look-alikes differ."""
    texts, alike = list(map(_written, values)), defaultdict(set)
    for text in texts:
        alike[literal(text, width)].add(text)
    shown = {}
    for short, group in alike.items():
        shared = commonprefix(list(group))  # noqa: RUF071 (names, not paths)
        start = max(shared.rfind(" ") + 1, len(shared) - width // 4)
        for text in group:
            kept = f"{text[: width // 4]}…{text[start:]}"
            kept = kept if len(kept) <= width else f"{kept[: width - 1]}…"
            is_lost = len(group) > 1 and start > width // 4
            shown[text] = literal(kept, width) if is_lost else short
    return [shown[text] for text in texts]


def _written(value: Any) -> str:
    if isinstance(value, np.datetime64):
        return np.datetime_as_string(value, "auto").replace("T", " ")
    return str(value)


def wrapped(value: Any, width: int = 40) -> str:
    """Like `literal`, but go on to further lines, so that a name stays whole."""
    return textwrap.fill(literal(value, 5 * width), width, break_on_hyphens=False)


def legend(
    ax: Axes, handles: Sequence[Any], labels: Sequence[str], **style: Any
) -> Any:
    """Add a legend. Unlike matplotlib's, it keeps labels that start with "_"."""
    style = {"frameon": False, "fontsize": SMALL, "title_fontsize": SMALL} | style
    box = ax.legend(handles, ["-"] * len(labels), **style)
    for text, label in zip(box.get_texts(), labels, strict=True):
        text.set_text(label)
    return box


def side_legend(
    ax: Axes, handles: Sequence[Any], labels: Sequence[str], **style: Any
) -> Any:
    """Add a legend to the right of the axes."""
    place = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
    return legend(ax, handles, labels, **place, **style)


def swatch(color: str, marker: str = "o") -> Any:
    """Make a legend's handle."""
    line = require("matplotlib.lines").Line2D
    return line([], [], color=color, marker=marker, linestyle="none", markersize=6)


def fit_badges(names: Array) -> bool:
    """Tell whether all labels are short enough to be written in a small circle."""
    return all(len(str(name)) <= 3 for name in names)


def badge(names: Array, code: int) -> str:
    """Give a cluster's label, or else a number that `badge_entries` explains."""
    return literal(names[code]) if fit_badges(names) else _numbers(names)[code]


def _numbers(names: Array) -> list[str]:
    labels = np.array([getattr(name, "label", name) for name in names], object)
    return literals(labels if fit_badges(labels) else range(1, len(names) + 1))


def badge_entries(
    names: Array, codes: Iterable[int], palette: Palette
) -> list[tuple[Any, str]]:
    """Give the legend's entries for numbered badges, and none for labelled ones."""
    texts, numbers = literals(names, 32), _numbers(names)
    return [
        (swatch(palette(code)), f"{numbers[code]}: {texts[code]}")
        for code in ([] if fit_badges(names) else codes)
    ]


def open_frame(ax: Axes) -> None:
    """Keep only the two spines that carry a scale."""
    ax.spines[["top", "right"]].set_visible(False)


def k_axis(ax: Axes, k_values: Array, is_linear: bool = False) -> None:
    """Put whole numbers of clusters on the horizontal axis."""
    ticks = np.unique(k_values)
    low, high = max(ticks[0], 1), ticks[-1]
    is_long = high > max(MAX_LINEAR_K, 5 * low) and len(ticks) <= high - low
    if is_long and not is_linear:
        ax.set_xscale("log")
        round_k = np.outer(10 ** np.arange(5), [1, 2, 3, 5]).ravel()
        round_k = round_k[(low <= round_k) & (round_k <= high)]
        round_k = round_k[round_k % 3 > 0] if len(round_k) > 7 else round_k
        ax.set_xticks(round_k, map(str, round_k))
        ax.set_xticks([], minor=True)
        ax.set_xlim(low / 1.15, high * 1.15)
    else:
        if high - low < 12:
            ax.set_xticks(ticks)
        else:
            ax.locator_params("x", integer=True, nbins=7, steps=[1, 2, 5, 10])
        margin = max(0.6, 0.03 * (high - low))
        ax.set_xlim(ticks[0] - margin, high + margin)
    ax.set_xlabel("Number of clusters")
    open_frame(ax)


def mark_choice(ax: Axes, k: int) -> Any:
    """Draw the line at the chosen number of clusters."""
    return ax.axvline(
        k, color=HIGHLIGHT, linestyle="--", linewidth=1, zorder=1, label=f"chosen: {k}"
    )


def note(ax: Axes, *texts: str) -> None:
    """Say above the axes what the plot leaves out."""
    ax.set_title(
        ", ".join(filter(None, texts)), loc="right", fontsize=SMALL, color=MUTED
    )


def write_cells(ax: Axes, image: Any, cells: Sequence[Sequence[str]]) -> None:
    """Write a text into each cell of a heat map."""
    colors = image.to_rgba(image.get_array())
    for (row, column), text in np.ndenumerate(np.array(cells, dtype=object)):
        color = colors[row, column]
        ax.text(
            column,
            row,
            text,
            ha="center",
            va="center",
            fontsize=SMALL,
            color=ink_on(color) if color[3] else INK,
        )
