"""Plain-text summaries, for a terminal and a notebook."""

import html
import inspect
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import FunctionTransformer

WIDTH = 80
#: The most rows of a table in a summary.
MAX_ROWS = 20
#: A longer list of values is named by its length.
MAX_VALUES = 8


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
    """Name a candidate's parameters in one line."""
    return ", ".join(f"{name}={name_value(value)}" for name, value in params.items())


def name_value(value: Any) -> str:
    """Name a parameter's value. A preparation is its steps, with what was set."""
    if isinstance(value, Pipeline):
        return " + ".join(name_value(step) for _, step in value.steps)
    if isinstance(value, FunctionTransformer) and value.func is not None:
        return name_value(partial(value.func, **(value.kw_args or {})))
    if isinstance(value, partial):
        given = [*map(name_value, value.args), name_setting(value.keywords)]
        options = ", ".join(filter(None, given))
        return name_value(value.func) + (f"({options})" if options else "")
    if hasattr(value, "__name__"):
        return str(value.__name__).strip("<>")
    if hasattr(value, "get_params"):
        return f"{type(value).__name__}({name_setting(_changed_params(value))})"
    if isinstance(value, np.ndarray | np.generic):
        is_short = value.size <= MAX_VALUES
        return repr(value.tolist()) if is_short else f"{value.size:,} values"
    if isinstance(value, list | tuple):
        if len(value) > MAX_VALUES:
            return f"{len(value):,} values"
        items = ", ".join(map(name_value, value))
        return f"[{items}]" if isinstance(value, list) else f"({items})"
    return " ".join(repr(value).split())


def _changed_params(estimator: Any) -> dict[str, Any]:
    declared = inspect.signature(type(estimator)).parameters
    return {
        name: value
        for name, value in estimator.get_params(deep=False).items()
        if name not in declared or repr(value) != repr(declared[name].default)
    }


def clusters(k: int) -> str:
    """Count clusters in words."""
    return "1 cluster" if k == 1 else f"{k} clusters"
