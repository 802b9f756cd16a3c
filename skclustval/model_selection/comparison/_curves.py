"""The four classic indices at every k of every variant."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from skclustval._input import NOISE, check_option, encode_labels
from skclustval._selection import Candidate, Judge, Setting
from skclustval._statistics import adjusted_rand_matrix
from skclustval._typing import Array
from skclustval.metrics import Index, get_index
from skclustval.model_selection._gap_curve import GapSettings
from skclustval.model_selection.gap import GapTracer
from skclustval.model_selection.search import score_candidates

INDICES = ("silhouette", "calinski_harabasz", "davies_bouldin", "gap")
GAP_OPTIONS = ("reference", "distance_power")
#: The gap does not decide the ranking, so "auto" starts with only this many references.
GAP_REFERENCES = 10


def read_index_options(
    options: Any, n_references: int | str
) -> tuple[list[Index], GapSettings]:
    """Give the three direct indices and the gap's settings, with the user's options."""
    options = {} if options is None else options
    if not isinstance(options, Mapping) or not all(
        isinstance(one, Mapping) for one in options.values()
    ):
        raise ValueError(
            "index_options must be a dict of dicts, such as {'silhouette': "
            f"{{'average': 'clusters'}}}}, not {options!r}."
        )
    for name in options:
        check_option(name, "A key of index_options", INDICES)
    for name in options.get("gap", {}):
        check_option(name, "An option of the gap", GAP_OPTIONS)
    indices = [get_index((name, dict(options.get(name, {})))) for name in INDICES[:-1]]
    return indices, GapSettings(n_references, **options.get("gap", {}))


class Curves:
    """Measures a finished pool. Each column has a value for each of its candidates."""

    def __init__(self, judge: Judge, known: tuple[Array, Array] | None) -> None:
        self._judge, self._known = judge, known
        self._candidates = candidates = judge.pool.candidates
        indices, self._gap_settings = read_index_options(
            judge.chooser.index_options, judge.chooser.n_references
        )
        self._scored = score_candidates(indices, judge.pool)
        self._columns = {
            "variant": np.fromiter((c.setting.name for c in candidates), object),
            "sensor": np.fromiter((c.setting.sensor for c in candidates), object),
            "k": np.array([one.k or one.n_clusters for one in candidates]),
            **{n: one.values for n, one in zip(INDICES, self._scored, strict=False)},
            **{name: np.full(len(candidates), np.nan) for name in ("gap", "gap_se")},
            "valid": np.array([not one.reason for one in candidates]),
        }
        if known is not None:
            self._columns["adjusted_rand"] = np.array(
                [adjusted_rand(known[0], one) for one in candidates]
            )

    def table(self, settings: Sequence[Setting]) -> dict[str, Array]:
        """Give ``curves_`` for some variants, whose `picks` have been asked for."""
        rows = np.concatenate([self._rows(setting) for setting in settings])
        return {name: column[rows] for name, column in self._columns.items()}

    def picks(self, setting: Setting) -> dict[str, Any]:
        """Give the k that each index picks for a variant, and what is found there."""
        rows, columns = self._rows(setting), self._columns
        picks = {
            name: rows[np.nanargmax(one.merits[rows])]
            for name, one in zip(INDICES, self._scored, strict=False)
            if not np.isnan(one.merits[rows]).all()
        } | self._trace_gap([row for row in rows if self._candidates[row].partition])
        found: dict[str, Any] = {}
        for name, row in picks.items():
            found |= {f"k_{name}": columns["k"][row], name: columns[name][row]}
        if self._known is None:
            return found
        true_k, agreement = len(self._known[1]), columns["adjusted_rand"]
        found |= {f"adjusted_rand_{name}": agreement[r] for name, r in picks.items()}
        found["adjusted_rand_true_k"] = np.fmax.reduce(
            agreement[rows[columns["k"][rows] == true_k]], initial=np.nan
        )
        found["found_true_k"] = ", ".join(
            name for name, row in picks.items() if columns["k"][row] == true_k
        )
        return found

    def _rows(self, setting: Setting) -> Array:
        return np.flatnonzero([one.setting is setting for one in self._candidates])

    def _trace_gap(self, rows: list[int]) -> dict[str, int]:
        """Fill in a variant's gap where it applies, and give the row that it picks."""
        series = [self._candidates[row] for row in rows]
        if not (series and series[0].k):
            return {}
        data = series[0].space.data
        if not (data.has_features and data.total_ss) or data.is_sparse:
            return {}
        tracer = GapTracer(self._judge, series[0], self._gap_settings, GAP_REFERENCES)
        curve = tracer.trace(series)
        self._columns["gap"][rows], self._columns["gap_se"][rows] = curve.gap, curve.se
        return {"gap": rows[series.index(tracer.choose(curve, series))]}


def adjusted_rand(codes: Array, candidate: Candidate) -> float:
    """Give the agreement with the known groups, on the rows that were clustered."""
    space, labels = candidate.space, candidate.fit.labels
    if labels is None:
        return np.nan
    codes = codes if space.rows is None else codes[space.rows]
    is_known = codes != NOISE
    first, second = (encode_labels(one[is_known])[0] + 1 for one in (codes, labels))
    return adjusted_rand_matrix([first], [second]).item()
