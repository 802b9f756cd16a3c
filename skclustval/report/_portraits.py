"""What the clusters are like, in the user's own columns and words."""

from typing import Any

import numpy as np

from skclustval._inspection import (
    Clustering,
    Profiles,
    Rule,
    Words,
    rule_of_columns,
    rule_of_words,
)
from skclustval._typing import Array

N_FEATURES, N_WORDS, N_DRIVERS = 5, 10, 8
#: A rule is sought among so many of the columns that tell most.
N_RULE_COLUMNS = 20
#: A feature sets a cluster apart from this many standard deviations on, and a column
#: drives the clusters if they explain the square of that of its variance.
LEAST_CONTRAST = 0.2


class Portraits:
    """Describes some clusters, each by its position among them."""

    def __init__(
        self, clustering: Clustering, clusters: Array, words: Words | None
    ) -> None:
        self.clustering, self.clusters, self.words = clustering, clusters, words
        self.profiles = Profiles(clustering, clusters)
        self._errors = np.sqrt(1 / clustering.sizes[clusters] - 1 / clustering.n_rows)
        self._rules: dict[int, Rule] = {}
        self.has_columns = self.profiles.description.terms is None and bool(
            self.profiles.features
        )

    def features(self, position: int) -> list[int]:
        """List the features that set a cluster apart by more than chance."""
        contrasts, error = (
            abs(self.profiles.contrasts[position]),
            self._errors[position],
        )
        found = self.profiles.distinctive(position, N_FEATURES)
        # The first is worth naming even in a cluster too small for any to be sure.
        return [
            at
            for at in found
            if contrasts[at] >= max(LEAST_CONTRAST, 2 * error * (at != found[0]))
        ]

    def telling_features(self) -> list[int]:
        """List those that set any cluster apart, the most telling columns first."""
        profiles = self.profiles
        least = np.maximum(LEAST_CONTRAST, 3 * self._errors)[:, None]
        found = np.flatnonzero((abs(profiles.contrasts) >= least).any(axis=0)).tolist()
        return sorted(found, key=lambda at: -profiles.explained[profiles.columns[at]])

    def feature(self, position: int, at: int) -> dict[str, Any]:
        """Give the facts of one feature in one cluster."""
        profiles = self.profiles
        feature, band = profiles.features[at], profiles.band(position, at)
        values = profiles.values[position, at], profiles.overall_values[at]
        ends = band and dict(zip(("first", "last"), band, strict=True))
        return {
            "name": feature.name,
            "band": ends
            and {
                key: profiles.name_position(column)
                for key, column in (ends | {"peak": feature.column}).items()
            },
            "level": feature.level,
            "statistic": profiles.statistic(at),
            "value": float(values[0]),
            "overall_value": float(values[1]),
            "mean": float(profiles.means[position, at]),
            "overall": float(profiles.overall[at]),
            "contrast": float(profiles.contrasts[position, at]),
            "texts": [profiles.format(at, value) for value in values],
        }

    def distinctive_words(self, position: int) -> list[dict[str, Any]]:
        """Give a cluster's words, with the shares of its texts and of all with each."""
        if self.words is None:
            return []
        return [
            {"word": self.words.names[column], "share": share, "overall": overall}
            for column, share, overall in self.words.distinctive(
                self._is_member(position), N_WORDS
            )
        ]

    def rule(self, position: int) -> Rule:
        """Find a cluster's rule, on columns if there are any and else on words."""
        if position not in self._rules:
            self._rules[position] = self._find_rule(position)
        return self._rules[position]

    def _find_rule(self, position: int) -> Rule:
        is_member = self._is_member(position)
        if self.has_columns or self.words is None:
            variables = self.profiles.telling(position, N_RULE_COLUMNS)
            return rule_of_columns(variables, is_member)
        candidates = self.words.distinctive(is_member, N_WORDS)
        return rule_of_words(self.words, candidates, is_member)

    def drivers(self) -> list[dict[str, Any]]:
        """List the columns whose variance the clusters explain most."""
        profiles, k = self.profiles, len(self.clusters)
        if not self.has_columns or k < 2:
            return []
        # By chance the share is a chi-square with k - 1 degrees of freedom, over n.
        chance = (k - 1 + 3 * np.sqrt(2 * (k - 1))) / self.clustering.n_rows
        return [
            {
                "name": profiles.name_position(at)
                if profiles.is_signal
                else profiles.column_names[at],
                "explained": float(profiles.explained[at]),
            }
            for at in profiles.drivers(N_DRIVERS)
            if profiles.explained[at] > max(LEAST_CONTRAST**2, min(chance, 0.5))
        ]

    def table(self) -> dict[str, Array]:
        """Give a row for each cluster and feature or word, with the cluster's code."""
        profiles, rows = self.profiles, list[tuple]()
        for position, code in enumerate(self.clusters):
            rows += [
                (
                    *(code, feature.name, feature.level, profiles.statistic(at)),
                    *(profiles.values[position, at], profiles.overall_values[at]),
                    profiles.contrasts[position, at],
                )
                for at, feature in enumerate(profiles.features * self.has_columns)
            ]
            for word, share, overall in map(
                dict.values, self.distinctive_words(position)
            ):
                contrast = (share - overall) / (np.sqrt(overall * (1 - overall)) or 1)
                rows.append((code, word, None, "word", share, overall, contrast))
        kinds: dict[str, Any] = {"cluster": np.intp, "feature": object, "level": object}
        kinds |= {"statistic": object, "value": float, "overall": float}
        return {
            name: np.array([row[at] for row in rows], kind)
            for at, (name, kind) in enumerate((kinds | {"contrast": float}).items())
        }

    def _is_member(self, position: int) -> Array:
        return self.clustering.codes == self.clusters[position]
