"""What the clusterers that take any metric share."""

from typing import Any

from sklearn.base import ClusterMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skclustval._base import VersionedEstimator
from skclustval._input import check_columns, column_names
from skclustval._statistics import Data
from skclustval._typing import MetricLike, Table

#: The time grows with the square of the rows, and would be hours beyond this.
MAX_ROWS = 1_000_000


class MetricClusterer(ClusterMixin, VersionedEstimator):
    """Reads its input as its `metric` says, and keeps the `_known` rows for predict."""

    metric: MetricLike
    metric_params: dict[str, Any] | None
    _known: Any

    def _read(self, X: Table, sample_weight: Table = None) -> Data:
        data = Data.read(X, self.metric, self.metric_params, sample_weight)
        if data.n_rows > MAX_ROWS:
            raise ValueError(
                f"X has {data.n_rows:,} rows, and {type(self).__name__} compares all "
                f"pairs of at most {MAX_ROWS:,}. Fit a sample and predict the rest, or "
                "use KMeans."
            )
        check_columns(self, data.X if column_names(X) is None else X, reset=True)
        return data

    def _read_new(self, X: Table) -> Data:
        check_is_fitted(self)
        X = check_columns(self, X, reset=False)
        return self._known.read_new(X)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs, is_mixed = tags.input_tags, self.metric == "gower"
        inputs.pairwise = inputs.positive_only = self.metric == "precomputed"
        inputs.sparse = not is_mixed
        inputs.allow_nan = is_mixed or self.metric == "nan_euclidean"
        return tags
