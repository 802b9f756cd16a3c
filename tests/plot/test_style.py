"""What holds for every display."""

import io
import subprocess
import sys
from itertools import combinations, pairwise
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex, to_rgba_array
from sklearn.datasets import make_blobs

from skclustval.cluster import HierarchicalClustering
from skclustval.plot import (
    ClusterMapDisplay,
    ClusterTreeDisplay,
    DendrogramDisplay,
    ProfileDisplay,
    SilhouetteDisplay,
)
from skclustval.plot._style import NOISE_COLOR, PALETTE, literals

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISIONS = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = [[0.4339, 0.3762, 0.1899], [0.2126, 0.7152, 0.0722], [0.0177, 0.1095, 0.8728]]


@pytest.mark.parametrize("vision", VISIONS)
def test_colour_blind_readers_can_tell_the_colours_apart(vision):
    rgb = to_rgba_array([NOISE_COLOR, *PALETTE])[:, :3]
    linear = np.where(rgb <= 0.04045, rgb / 12.92, ((rgb + 0.055) / 1.055) ** 2.4)
    xyz = np.clip(linear @ np.transpose(VISIONS[vision]), 0, 1) @ np.transpose(TO_XYZ)
    x, y, z = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116).T
    lab = np.c_[116 * y, 500 * (x - y), 200 * (y - z)]
    for count, least in [(11, 15), (31, 10)]:
        assert (
            min(np.linalg.norm(a - b) for a, b in combinations(lab[:count], 2)) > least
        )


def test_a_cluster_has_one_colour_in_every_plot(blobs):
    X, y = blobs
    labels, expected = np.array([30, 7, 12])[y], list(PALETTE[:3])
    bars = SilhouetteDisplay.from_labels(X, labels).ax_.patches
    assert [to_hex(bar.get_facecolor()) for bar in bars] == expected
    ticks = ProfileDisplay.from_labels(X, labels).ax_.get_xticklabels()
    assert [to_hex(t.get_bbox_patch().get_facecolor()) for t in ticks] == expected
    display = ClusterMapDisplay.from_labels(X, labels)
    dots = display.ax_.collections[0]
    colors = map(to_hex, dots.get_facecolors())
    color_at = dict(zip(dots.get_offsets()[:, 0], colors, strict=True))
    for point, label in zip(display.points, labels, strict=True):
        assert color_at[point[0]] == expected[[7, 12, 30].index(label)]


def draw_all(X, labels):
    tree = HierarchicalClustering(len(set(labels))).fit(X[:70])
    return [
        SilhouetteDisplay.from_labels(X, labels),
        ClusterMapDisplay.from_labels(X, labels),
        ProfileDisplay.from_labels(X, labels),
        ClusterTreeDisplay.from_labels([np.zeros(len(X)), labels]),
        DendrogramDisplay.from_estimator(tree, sample_names=labels[:70]),
    ]


def test_users_text_stays_text(blobs):
    names = np.array([r"$\oops$", "_<b>&\x00", r"a\$ $b"])
    X = pd.DataFrame(blobs[0], columns=[*names.tolist(), "$x^2$"])
    for display in draw_all(X, names[blobs[1]]):
        svg = io.StringIO()
        with plt.rc_context({"svg.fonttype": "none"}):
            display.figure_.savefig(svg, format="svg")
        drawn = "".join(ElementTree.fromstring(svg.getvalue()).itertext())
        assert all(name in drawn for name in [r"$\oops$", "_<b>&", r"a\$ $b"])


def test_30_long_names_neither_overlap_nor_leave_the_figure():
    sizes = [1000, *[3] * 29]
    X, y = make_blobs(sizes, 3, random_state=0)
    labels = np.array([f"a name that goes on and on and on {i}" for i in range(30)])[y]
    for display in draw_all(X, labels):
        display.figure_.draw_without_rendering()
        ax, (width, height) = display.ax_, display.figure_.get_size_inches()
        x0, y0, x1, y1 = display.figure_.get_tightbbox().extents
        assert min(x0, y0, width - x1, height - y1) > -0.01
        for ticks in (ax.get_xticklabels(), ax.get_yticklabels()):
            boxes = [tick.get_window_extent() for tick in ticks]
            assert not any(a.overlaps(b) for a, b in pairwise(boxes))


def test_importing_loads_no_heavy_library_and_a_missing_one_names_the_extra():
    script = """
import sys
from skclustval import ClusterReport, plot
print(sorted({"matplotlib", "jinja2", "numba"} & set(sys.modules)))
sys.modules["matplotlib"] = None
report = ClusterReport([0, 0, 1, 1], [[0], [1], [8], [9]])
print(report.to_dict()["n_clusters"])
for draw in report.to_html, lambda: plot.ClusterTreeDisplay.from_labels([[0, 1]]):
    try:
        draw()
    except ImportError as error:
        print(error)
"""
    lines = subprocess.check_output([sys.executable, "-c", script], text=True)
    loaded, count, *errors = lines.splitlines()
    assert (loaded, count) == ("[]", "2")
    assert ["pip install 'skclustval[plot]'" in error for error in errors] == [True] * 2


def test_names_that_differ_in_the_middle_stay_distinct():
    names = [f"$Extract of variety {n} from the northern field" for n in (1, 2, 10)]
    shown = literals([*names, names[0], "short"], 20)
    assert shown[0] == shown[3] == r"\$Extr…1 from the no…"
    assert len(set(shown)) == 4 and shown[4] == "short"


def test_dates_are_written_without_needless_zeros():
    days = pd.to_datetime(["2020-01-09 00:00", "2020-01-10 12:30"]).to_numpy()
    assert literals(days) == ["2020-01-09", "2020-01-10 12:30"]
