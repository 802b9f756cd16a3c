"""The report's facts, as plain Python values."""

from copy import copy
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from skclustval._input import NOISE, missing_mask
from skclustval._inspection import (
    Clustering,
    Profiles,
    Silhouettes,
    encode_texts,
    largest,
    take_apart,
)
from skclustval._typing import Array, Estimator
from skclustval.report._verdict import give_verdict

N_FEATURES, N_ROWS, N_GROUPS = 5, 3, 3
#: The most rows of the confusion matrix.
MAX_GROUPS = 40
#: A feature sets a cluster apart from this many standard deviations on.
LEAST_CONTRAST = 0.2


class Findings:
    """All that is computed for a report. `estimator` is None for plain labels."""

    def __init__(
        self,
        clustering: Clustering,
        estimator: Estimator,
        sample_names: Array | None,
        y: Array | None,
        most_described: int,
    ) -> None:
        self.clustering, self.estimator = clustering, estimator
        self.fitted = None if estimator is None else take_apart(estimator)
        self.selection = self.fitted and self.fitted.selection
        if self.fitted:  # the plots are drawn later, and the user may refit before then
            self.fitted = self.fitted._replace(clusterer=copy(self.fitted.clusterer))
        self.sample_names, self.y = sample_names, y
        self.described = largest(clustering.sizes, most_described)
        self.silhouettes = Silhouettes(clustering) if clustering.k else None
        has_profiles = clustering.k and clustering.original is not None
        self.profiles = Profiles(clustering, self.described) if has_profiles else None

    def to_dict(self) -> dict[str, Any]:
        """Give the facts that `ClusterReport.to_dict` documents."""
        clustering, silhouettes = self.clustering, self.silhouettes
        metric = clustering.data.metric.name
        facts: dict[str, Any] = {
            "n_clusters": clustering.k,
            "n_samples": clustering.n_rows,
            "n_noise": clustering.n_rows - int(clustering.sizes.sum()),
            "n_measured": len(silhouettes.rows) if silhouettes else 0,
            "metric": getattr(metric, "__name__", str(metric)),
            "silhouette": _plain(silhouettes.mean) if silhouettes else None,
            "adjusted_rand": None,
            "confusion": None,
            "clusters": self._clusters(silhouettes) if silhouettes else [],
        }
        if self.y is not None:
            groups, names = encode_texts(self.y)
            if (is_known := ~missing_mask(self.y)).any():
                facts["adjusted_rand"] = adjusted_rand_score(
                    groups[is_known], clustering.codes[is_known]
                )
                facts["confusion"] = _confusion(self.y, clustering, self.described)
            for code in self.described:
                counts = np.bincount(groups[clustering.codes == code])
                top = np.argsort(-counts, kind="stable")[:N_GROUPS]
                known = {names[at]: int(counts[at]) for at in top if counts[at]}
                facts["clusters"][code]["known_groups"] = known
        verdict = give_verdict(self.estimator, self.fitted, facts)
        return {"verdict": verdict, **facts}

    def _clusters(self, silhouettes: Silhouettes) -> list[dict[str, Any]]:
        clustering = self.clustering
        resamples = self.selection.account.resamples if self.selection else None
        stabilities: Any = () if resamples is None else resamples.jaccard
        has_stability = len(stabilities) == clustering.k
        found = [
            {
                "label": _plain(name),
                "size": int(size),
                "share": float(size / clustering.n_rows),
                "silhouette": _plain(silhouettes.cluster_means[code]),
                "stability": _plain(stabilities[code]) if has_stability else None,
                "known_groups": {},
                "features": [],
                "typical": [],
                "ambiguous": [],
            }
            for code, (name, size) in enumerate(
                zip(clustering.names, clustering.sizes, strict=True)
            )
        ]
        for position, code in enumerate(self.described):
            found[code] |= self._describe(position, code, silhouettes)
        return found

    def _describe(
        self, position: int, code: int, silhouettes: Silhouettes
    ) -> dict[str, Any]:
        features, columns = [], []
        if profiles := self.profiles:
            for at in profiles.distinctive(position, N_FEATURES):
                if abs(profiles.contrasts[position, at]) >= LEAST_CONTRAST:
                    features.append(_feature(profiles, position, at))
                    columns.append(at)
        members = np.flatnonzero(silhouettes.codes == code)
        central = members[np.argsort(silhouettes.remoteness[members], kind="stable")]
        # A small cluster's rows are shared out, so that none is both.
        typical, others = np.split(central, [min(N_ROWS, -(-len(members) // 2))])
        ambiguous = others[np.argsort(silhouettes.widths[others], kind="stable")]
        return {
            "features": features,
            "typical": [self._row(at, silhouettes, columns) for at in typical],
            "ambiguous": [
                self._row(at, silhouettes, columns)
                for at in ambiguous[: N_ROWS * silhouettes.is_defined]
            ],
        }

    def _row(
        self, at: int, silhouettes: Silhouettes, features: list[int]
    ) -> dict[str, Any]:
        row, names = int(silhouettes.rows[at]), self.clustering.names
        cells = [self.profiles.cell(row, f) for f in features if self.profiles]
        return {
            "position": row,
            "name": str(row if self.sample_names is None else self.sample_names[row]),
            "silhouette": _plain(silhouettes.widths[at]),
            "neighbor": (
                _plain(names[silhouettes.neighbors[at]])
                if silhouettes.is_defined
                else None
            ),
            "values": [value for value, _ in cells],
            "texts": [text for _, text in cells],
        }


def _feature(profiles: Profiles, position: int, at: int) -> dict[str, Any]:
    feature = profiles.features[at]
    mean, overall = profiles.means[position, at], profiles.overall[at]
    band = profiles.band(position, at)
    return {
        "name": feature.name,
        "band": band and _name_band(profiles, *band, feature.column),
        "level": feature.level,
        "mean": float(mean),
        "overall": float(overall),
        "contrast": float(profiles.contrasts[position, at]),
        "texts": [profiles.format(at, mean), profiles.format(at, overall)],
    }


def _name_band(profiles: Profiles, first: int, last: int, peak: int) -> dict[str, str]:
    columns = {"first": first, "last": last, "peak": peak}
    return {key: profiles.name_position(column) for key, column in columns.items()}


def _confusion(y: Array, clustering: Clustering, clusters: Array) -> dict[str, Any]:
    """Count each known group's rows by cluster, with matches near the diagonal."""
    groups, names = encode_texts(y, MAX_GROUPS)
    counts = np.zeros((len(names), clustering.k + 1), int)
    np.add.at(counts, (groups, clustering.codes), 1)  # noise, being -1, comes last
    shown = [*clusters, NOISE] if counts[:, NOISE].any() else list(clusters)
    counts, labels = counts[:, shown], [*map(_plain, clustering.names), "noise"]
    order = np.argsort(counts.argmax(axis=1), kind="stable")
    return {
        "groups": [names[at] for at in order],
        "clusters": [labels[code] for code in shown],
        "counts": counts[order].tolist(),
    }


def _plain(value: Any) -> Any:
    """Give a value that JSON can hold, with None for NaN."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and np.isnan(value):
        return None
    return value if isinstance(value, str | int | float) else str(value)
