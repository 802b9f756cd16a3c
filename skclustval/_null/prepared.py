"""References that are drawn before the preparation, for one that can make clusters.

SNV and other steps that scale each row to one size put the rows on a sphere. If the
rows have no common signal, as in scans of a blank, one long cloud is then thrown onto
two opposite poles. The prepared rows really are in two groups, so only a cloud that is
prepared in the same way can show that the preparation made them.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from skclustval._input import check_features
from skclustval._pipelines import transform_through
from skclustval._statistics import Data
from skclustval._typing import Array, Estimator, Table


@dataclass(frozen=True)
class Prepared:
    """A Gaussian cloud like the table `X`, sent through fitted transformers."""

    X: Table
    transformers: Sequence[Estimator]
    #: Narrows the prepared rows as the test does the real ones.
    narrow: Callable[[Data], Array]

    def draw(self, rng: np.random.Generator) -> Array:
        rows = np.asarray(self.X, float)
        mean, mixing = rows.mean(axis=0), rng.standard_normal((len(rows), len(rows)))
        drawn = mean + mixing @ (rows - mean) / np.sqrt(len(rows))
        return self.narrow(Data(self._prepare(drawn)))

    def scales_rows(self) -> bool:
        """Tell whether a row of twice the size is prepared to the same values."""
        try:
            rows = np.asarray(self.X, float)
            once, twice = self._prepare(rows), self._prepare(2 * rows)
            if abs(twice - once).max() > 1e-3 * abs(once).max():
                return False
            self.draw(np.random.default_rng(0))
        except Exception:  # texts, say, or steps that take only counts
            return False
        return True

    def _prepare(self, rows: Array) -> Array:
        is_pandas = hasattr(self.X, "iloc")
        table = type(self.X)(rows, self.X.index, self.X.columns) if is_pandas else rows
        with np.errstate(all="ignore"):
            return check_features(transform_through(self.transformers, table))
