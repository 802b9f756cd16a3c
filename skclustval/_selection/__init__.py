"""How every chooser chooses, and the record that it leaves.

`Chooser` owns ``fit``: it reads the `Rows`, fits a `Pool` of candidates to the
chooser's `Plan`, sets strays aside, lets the chooser's `Judge` rank, tests the leaders
for structure, widens the range while that helps, and records one `Selection`. Plots,
the report and the scorers find that record through `Fitted`.
"""

from skclustval._selection import consensus, panel, text
from skclustval._selection.arena import Arena, View, name_rivals
from skclustval._selection.assignment import Assignment
from skclustval._selection.candidates import (
    Candidate,
    Pool,
    describe_candidates,
    refuse_all,
    say_tried,
    tabulate_curves,
)
from skclustval._selection.chooser import Chooser, WeightedChooser
from skclustval._selection.doubts import are_components, stray_doubt
from skclustval._selection.evidence import Evidence
from skclustval._selection.fitted import Fitted
from skclustval._selection.judge import Findings, Judge
from skclustval._selection.kept import Kept, keep_rows, sample_rows
from skclustval._selection.panel import Panel
from skclustval._selection.plain import purity, with_plain_groups
from skclustval._selection.problem import (
    Plan,
    Rows,
    Setting,
    encode_groups,
    grid_points,
    list_settings,
)
from skclustval._selection.selection import Account, Doubt, Labellings, Selection, Trace
from skclustval._selection.signals import Signals
from skclustval._selection.spaces import Space
from skclustval._selection.survey import NEARLY_ALL, SAMPLE_ROWS, Survey

__all__ = [
    "NEARLY_ALL",
    "SAMPLE_ROWS",
    "Account",
    "Arena",
    "Assignment",
    "Candidate",
    "Chooser",
    "Doubt",
    "Evidence",
    "Findings",
    "Fitted",
    "Judge",
    "Kept",
    "Labellings",
    "Panel",
    "Plan",
    "Pool",
    "Rows",
    "Selection",
    "Setting",
    "Signals",
    "Space",
    "Survey",
    "Trace",
    "View",
    "WeightedChooser",
    "are_components",
    "consensus",
    "describe_candidates",
    "encode_groups",
    "grid_points",
    "keep_rows",
    "list_settings",
    "name_rivals",
    "panel",
    "purity",
    "refuse_all",
    "sample_rows",
    "say_tried",
    "stray_doubt",
    "tabulate_curves",
    "text",
    "with_plain_groups",
]
