"""The report's facts, as plain Python values."""

from copy import copy
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from skclustval._input import NOISE, encode_labels, missing_mask
from skclustval._inspection import (
    FITTED,
    Clustering,
    Neighborhood,
    Silhouettes,
    Words,
    encode_texts,
    largest,
    take_apart,
)
from skclustval._statistics import count_shared
from skclustval._typing import Array, Estimator
from skclustval.plot._style import MAX_NAMED
from skclustval.report._inputs import read_names
from skclustval.report._portraits import Portraits
from skclustval.report._verdict import PREPARED, give_verdict

N_ROWS, N_GROUPS = 3, 3
#: The most rows of the confusion matrix, and of the table of clusters.
MAX_GROUPS, MAX_LISTED = 40, 200
#: A typical text is cut after so many characters.
EXCERPT = 200
#: A typical row's silhouette is above 0 as the page writes it.
LEAST_WIDTH = 0.005


class Findings:
    """All that is computed for a report. `estimator` is None for plain labels."""

    def __init__(
        self,
        clustering: Clustering,
        estimator: Estimator,
        sample_names: Array | None,
        y: Array | None,
        cluster_names: Any,
        prepared_by: list[str],
    ) -> None:
        self.prepared_by = prepared_by
        self.clustering, self.estimator = clustering, estimator
        self.fitted = None if estimator is None else take_apart(estimator)
        self.selection = self.fitted and self.fitted.selection
        if self.fitted:  # the plots are drawn later, and the user may refit before then
            self.fitted = self.fitted._replace(clusterer=copy(self.fitted.clusterer))
        self.sample_names, self.y, self.labels = sample_names, y, clustering.names
        self.fitted_labels, self.fitted_shares = self._fitted_clusters()
        self.names = {}
        if cluster_names is not None:
            self.names = read_names(cluster_names, self.fitted_labels)
            clustering.names = self.rename(self.labels)
        self.described = largest(clustering.sizes, MAX_NAMED)
        self.listed = largest(clustering.sizes, MAX_LISTED)
        self.silhouettes = Silhouettes(clustering) if clustering.k else None
        self.portraits = None
        if clustering.k and clustering.description is not None:
            words = Words.of(clustering.description)
            self.portraits = Portraits(clustering, self.listed, words)

    def rename(self, labels: Array) -> Array:
        """Give the user's names of some labels, or else the labels."""
        names = (self.names.get(label, label) for label in labels.tolist())
        return np.fromiter(names, object, len(labels))

    def _fitted_clusters(self) -> tuple[Array, Array | None]:
        """Give the fit's labels and their shares: new rows need not have them all."""
        if self.fitted is None or self.clustering.is_stored:
            return self.labels, None
        if (stored := self.fitted.labels) is not None:
            codes, labels = encode_labels(np.asarray(stored))
            return labels, np.bincount(codes[codes != NOISE]) / len(codes)
        shares = getattr(self.fitted.clusterer, "weights_", None)  # of a mixture
        return self.labels if shares is None else np.arange(len(shares)), shares

    def to_dict(self) -> dict[str, Any]:
        """Give the facts that `ClusterReport.to_dict` documents."""
        clustering, silhouettes = self.clustering, self.silhouettes
        metric, origin = clustering.data.metric.name, clustering.origin
        is_defined = silhouettes is not None and silhouettes.is_defined
        neighborhood = Neighborhood(clustering) if is_defined else None
        facts: dict[str, Any] = {
            "n_clusters": clustering.k,
            "n_samples": clustering.n_rows,
            "n_noise": clustering.n_rows - int(clustering.sizes.sum()),
            "n_measured": len(silhouettes.rows) if silhouettes else 0,
            "metric": getattr(metric, "__name__", str(metric)),
            "silhouette": plain(silhouettes.mean) if silhouettes else None,
            "neighbor_share": neighborhood and neighborhood.purity,
            "rows": origin and origin.kind,
            "new_rows": self._new_rows(),
            "drivers": self.portraits.drivers() if self.portraits else [],
            "prepared_by": self.prepared_by,
            "identifiers": getattr(clustering.description, "identifiers", []),
            "unknowns": getattr(clustering.description, "unknowns", {}),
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
        verdict = give_verdict(self.estimator, self.fitted, facts, neighborhood)
        if self.fitted is None and clustering.transformers:
            verdict["method"] += PREPARED
        return {"verdict": verdict, **facts}

    def _new_rows(self) -> dict[str, Any] | None:
        """Say how rows that were labelled by ``predict`` compare with the fit."""
        clustering, origin = self.clustering, self.clustering.origin
        if origin is None or origin.kind == FITTED:
            return None
        is_outside, sizes = origin.is_outside, []
        shares = () if self.fitted_shares is None else self.fitted_shares
        code_of = {label: code for code, label in enumerate(self.labels.tolist())}
        for label, share in zip(self.fitted_labels.tolist(), shares, strict=False):
            is_member = clustering.codes == code_of.get(label, clustering.k)
            sizes.append(
                {
                    "label": plain(label),
                    "name": str(self.names.get(label, label)),
                    "fitted_share": float(share),
                    "share": float(is_member.mean()),
                    "n_outside": (
                        None if is_outside is None else int(is_outside[is_member].sum())
                    ),
                }
            )
        return {
            "outside_share": None if is_outside is None else float(is_outside.mean()),
            "outside": None
            if is_outside is None
            else np.flatnonzero(is_outside).tolist(),
            "sizes": sizes,
        }

    def _clusters(self, silhouettes: Silhouettes) -> list[dict[str, Any]]:
        clustering = self.clustering
        resamples = self.selection.account.resamples if self.selection else None
        stabilities: Any = () if resamples is None else resamples.jaccard
        has_stability = len(stabilities) == clustering.k
        found = [
            {
                "label": plain(label),
                "name": str(clustering.names[code]),
                "size": int(size),
                "share": float(size / clustering.n_rows),
                "silhouette": plain(silhouettes.cluster_means[code]),
                "stability": plain(stabilities[code]) if has_stability else None,
                "known_groups": {},
                **dict.fromkeys(["rule", "precision", "recall"]),
                **{key: [] for key in ("words", "features", "typical", "ambiguous")},
            }
            for code, (label, size) in enumerate(
                zip(self.labels, clustering.sizes, strict=True)
            )
        ]
        for position, code in enumerate(self.listed):
            features = []
            if portraits := self.portraits:
                rule, features = portraits.rule(position), portraits.features(position)
                found[code] |= {
                    "rule": rule.rule,
                    "precision": rule.precision,
                    "recall": rule.recall,
                    "words": portraits.distinctive_words(position),
                    "features": [portraits.feature(position, at) for at in features],
                }
            if code in self.described:
                found[code] |= self._examples(code, silhouettes, features)
        return found

    def _examples(
        self, code: int, silhouettes: Silhouettes, features: list[int]
    ) -> dict[str, Any]:
        members = np.flatnonzero(silhouettes.codes == code)
        # A central row may be as near to another cluster, as a very short text is.
        doubts = np.fmax(LEAST_WIDTH - silhouettes.widths[members], 0)
        central = members[np.lexsort([silhouettes.remoteness[members], doubts])]
        # A small cluster's rows are shared out, so that none is both.
        count = min(N_ROWS, -(-len(members) // 2), max(np.sum(doubts == 0), 1))
        typical, others = np.split(central, [count])
        ambiguous = others[np.argsort(silhouettes.widths[others], kind="stable")]
        return {
            "typical": [self._row(at, silhouettes, features) for at in typical],
            "ambiguous": [
                self._row(at, silhouettes, features)
                for at in ambiguous[: N_ROWS * silhouettes.is_defined]
            ],
        }

    def _row(
        self, at: int, silhouettes: Silhouettes, features: list[int]
    ) -> dict[str, Any]:
        row, portraits = int(silhouettes.rows[at]), self.portraits
        cells = [portraits.profiles.cell(row, f) for f in features if portraits]
        texts = portraits.profiles.description.texts.values() if portraits else ()
        text = " ".join(str(column[row]) for column in texts if column[row])
        return {
            "position": row,
            "name": str(row if self.sample_names is None else self.sample_names[row]),
            "silhouette": plain(silhouettes.widths[at]),
            "neighbor": (
                plain(self.labels[silhouettes.neighbors[at]])
                if silhouettes.is_defined
                else None
            ),
            "values": [value for value, _ in cells],
            "texts": [text for _, text in cells],
            "excerpt": text[:EXCERPT] + "…" * (len(text) > EXCERPT) or None,
        }


def _confusion(y: Array, clustering: Clustering, clusters: Array) -> dict[str, Any]:
    """Count each known group's rows by cluster, with matches near the diagonal."""
    groups, names = encode_texts(y, MAX_GROUPS)
    shape = len(names), clustering.k + 1
    counts = count_shared(groups, clustering.codes, shape).toarray()
    shown = [*clusters, NOISE] if counts[:, NOISE].any() else list(clusters)
    counts, labels = counts[:, shown], [*map(plain, clustering.names), "noise"]
    order = np.argsort(counts.argmax(axis=1), kind="stable")
    return {
        "groups": [names[at] for at in order],
        "clusters": [labels[code] for code in shown],
        "counts": counts[order].tolist(),
    }


def plain(value: Any) -> Any:
    """Give a value that JSON can hold, with None for NaN."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float) and np.isnan(value):
        return None
    return value if isinstance(value, int | float) else str(value)
