"""The plots that apply to a clustering, drawn as pictures to embed."""

import base64
import io
import threading
import warnings
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from skclustval._input import NOISE, encode_labels, with_order
from skclustval._inspection import Projection, project
from skclustval._typing import Array
from skclustval.plot import (
    ClusterMapDisplay,
    ClusterTreeDisplay,
    ComparisonDisplay,
    ConsensusDisplay,
    DendrogramDisplay,
    GapDisplay,
    IndexCurveDisplay,
    ProfileDisplay,
    SilhouetteDisplay,
)
from skclustval.plot._cluster_tree import MAX_CLUSTERS
from skclustval.plot._dendrogram import has_tree
from skclustval.plot._style import MAX_NAMED, require
from skclustval.report._facts import Findings
from skclustval.report._portraits import Portraits

CAPTIONS = {
    GapDisplay: (
        "Gap statistic",
        "How much tighter the clusters are than those found in data that has none.",
    ),
    IndexCurveDisplay: (
        "Candidates",
        "The score of each candidate, with the pick circled.",
    ),
    ComparisonDisplay: (
        "Variants",
        "The best comes first. Raw indices favour variants with few dimensions. "
        "The rest of this page is about the first.",
    ),
    ClusterMapDisplay: (
        "Map",
        "The rows in the plane that shows most of their spread. Clusters that overlap "
        "here may be apart in other directions.",
    ),
    SilhouetteDisplay: (
        "Silhouettes",
        "One thin bar for each row. Rows below 0 are nearer to another cluster.",
    ),
    ProfileDisplay: (
        "Profiles",
        "Each cluster's means or medians, set against those of all rows.",
    ),
    ConsensusDisplay: (
        "Consensus",
        "How often two rows stay together under resampling. Grey between the squares "
        "means doubt.",
    ),
    ClusterTreeDisplay: (
        "How clusters split",
        "Clean splits suggest real groups. A cluster with several parents suggests too "
        "many.",
    ),
    DendrogramDisplay: (
        "Dendrogram",
        "Rows merge from the bottom up. Long branches are distinct groups.",
    ),
}
MAX_CURVES = 8
#: Text stays text, and the same report is the same bytes.
SVG_STYLE = {"svg.fonttype": "none", "svg.hashsalt": "skclustval"}
#: matplotlib's settings are global, so two threads would restore each other's.
_DRAWING = threading.Lock()


class Picture(NamedTuple):
    """A plot as a data URI, with its width in inches."""

    title: str
    caption: str
    uri: str
    width: float


def draw_all(findings: Findings, embedding: Projection | None) -> list[list[Picture]]:
    """Draw the plots that describe the clusters, and those that check them.

    They have matplotlib's default style, and pyplot's figures are left alone.
    """
    style = require("matplotlib.style").context(["default", SVG_STYLE])
    with _DRAWING, style, warnings.catch_warnings():
        # The browser draws the text, and has fonts that matplotlib lacks.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        parts = _descriptions(findings, embedding), _diagnostics(findings)
        return [[_draw(display) for display in part] for part in parts]


def _descriptions(findings: Findings, embedding: Projection | None) -> Iterator[Any]:
    clustering, portraits = findings.clustering, findings.portraits
    yield ClusterMapDisplay._read(
        clustering, embedding or project(clustering), findings.y
    )
    if portraits and portraits.profiles.features and clustering.k > 1:
        if clustering.k > MAX_NAMED:
            portraits = Portraits(clustering, findings.described, None)
        display = ProfileDisplay._read(clustering, portraits.profiles)
        display._features = portraits.telling_features() or display._features
        yield display


def _diagnostics(findings: Findings) -> Iterator[Any]:
    selection, clustering = findings.selection, findings.clustering
    if selection and ComparisonDisplay._suits(selection):
        yield ComparisonDisplay._read(selection)
        yield IndexCurveDisplay._read(selection)
    elif selection and len(selection.counts) > 1:
        if GapDisplay._suits(selection):
            yield GapDisplay._read(selection)
        else:
            shown = list(islice(selection.account.traces, MAX_CURVES))
            yield IndexCurveDisplay._read(selection, shown)
    if findings.silhouettes and findings.silhouettes.is_defined:
        yield SilhouetteDisplay._read(clustering, findings.silhouettes)
    if selection and ConsensusDisplay._suits(selection):
        consensus = ConsensusDisplay._read(selection)
        consensus.names = findings.rename(consensus.names)
        yield consensus
    if selection and not selection.curves and clustering.k <= MAX_CLUSTERS:
        tree = _near_winner(ClusterTreeDisplay._read(selection))
        tree.labellings[tree.chosen] = _named(findings, tree.labellings[tree.chosen])
        if len(tree.labellings) > 1:
            yield tree
    if findings.fitted and has_tree(findings.fitted.clusterer):
        names, y = findings.sample_names, findings.y
        dendrogram = DendrogramDisplay._read(
            findings.fitted, *((names, y) if clustering.is_stored else (None, None))
        )
        dendrogram.labels = _named(findings, dendrogram.labels)
        yield dendrogram


def _near_winner(tree: ClusterTreeDisplay) -> ClusterTreeDisplay:
    """Keep two levels on either side, unless one is over twice as fine."""
    counts = [len(encode_labels(labels)[1]) for labels in tree.labellings]
    most = max(2 * counts[tree.chosen], counts[tree.chosen] + 2)
    kept = [
        at for at, k in enumerate(counts) if abs(at - tree.chosen) <= 2 and k <= most
    ]
    labellings = [tree.labellings[at] for at in kept]
    return ClusterTreeDisplay(labellings=labellings, chosen=kept.index(tree.chosen))


def _named(findings: Findings, labels: Array) -> Array:
    """Give rows the user's names, in the order that keeps each cluster's colour."""
    if not findings.names:
        return labels
    codes, distinct = encode_labels(labels)
    names = findings.rename(distinct)
    return with_order(np.append(names, NOISE)[codes], names.tolist())


def _draw(display: Any) -> Picture:
    size, svg = display._size(), io.BytesIO()
    figure = require("matplotlib.figure").Figure(size, layout="constrained")
    # Signals look alike, so it is their differences that tell clusters apart.
    is_signal = isinstance(display, ProfileDisplay) and display.profiles.is_signal
    display.plot(figure.add_subplot(), **({"difference": True} if is_signal else {}))
    figure.savefig(
        svg, format="svg", dpi=150, metadata=dict.fromkeys(["Date", "Creator"])
    )
    uri = f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"
    title, caption = CAPTIONS[type(display)]
    if getattr(display, "axis_names", None):
        caption = "The rows on the embedding that was given."
    if is_signal and display.profiles.description.is_signal:
        caption += " The signals are the prepared ones."
    if isinstance(display, IndexCurveDisplay) and len(display.axes_) >= MAX_CURVES:
        caption += " Of a larger vote, the first eight indices are drawn."
    return Picture(title, caption, uri, size[0])
