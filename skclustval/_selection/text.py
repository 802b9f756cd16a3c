"""Plain-text summaries, for a terminal and a notebook."""

import html
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

WIDTH = 80
#: The most rows of a table in a summary.
MAX_ROWS = 20


class Summary(str):
    """Text that shows as it prints."""

    def __repr__(self) -> str:
        return str(self)

    def _repr_html_(self) -> str:
        return f"<pre>{html.escape(self)}</pre>"


def summarise(*blocks: str, doubts: Sequence[str] = ()) -> Summary:
    """Join the blocks that are not empty, and list the doubts last."""
    listed = bullets("Doubts:", doubts)
    return Summary("\n\n".join(block for block in (*blocks, listed) if block))


def bullets(title: str, lines: Iterable[str]) -> str:
    """List lines under a title, or give nothing if there are none."""
    items = [
        textwrap.fill(line, WIDTH, initial_indent="- ", subsequent_indent="  ")
        for line in lines
    ]
    return "\n".join([title, *items]) if items else ""


def table(columns: Mapping[str, Sequence[Any] | np.ndarray]) -> str:
    """Align columns: text to the left, numbers to the right."""
    aligned = []
    for name, values in columns.items():
        cells = [name, *map(_cell, values)]
        pad = (
            str.ljust if all(isinstance(value, str) for value in values) else str.rjust
        )
        aligned.append([pad(cell, max(map(len, cells))) for cell in cells])
    return "\n".join("  ".join(row).rstrip() for row in zip(*aligned, strict=True))


def _cell(value: Any) -> str:
    if isinstance(value, float | np.floating):
        value = float(value)
        if np.isnan(value):
            return "-"
        return (
            f"{value:.3f}" if 0.01 <= abs(value) < 1e5 or value == 0 else f"{value:.3g}"
        )
    return " ".join(str(value).split())


def paragraph(*sentences: str) -> str:
    """Wrap the sentences that are not empty."""
    return textwrap.fill(" ".join(filter(None, sentences)), WIDTH)


def listed(items: Sequence[Any] | np.ndarray, most: int = 5) -> str:
    """Write "a, b and c", or count those after the first few."""
    shown = list(map(str, items[:most]))
    if len(items) > most:
        shown.append(f"{len(items) - most:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def name_setting(params: Mapping[str, Any]) -> str:
    """Name a candidate's parameters in one short line."""
    return ", ".join(
        f"{name}={textwrap.shorten(repr(value), 40, placeholder='...')}"
        for name, value in params.items()
    )


def clusters(k: int) -> str:
    """Count clusters in words."""
    return "1 cluster" if k == 1 else f"{k} clusters"
