"""The one door for input: tables, distances, labels, weights and parameters."""

from skclustval._input.columns import (
    count_columns,
    is_missing,
    is_numeric_frame,
    missing_cells,
    missing_mask,
    split_columns,
)
from skclustval._input.containers import (
    as_indexable,
    column_names,
    count_rows,
    has_repeated_names,
    is_table,
    name_column,
    read_only,
    take_columns,
    take_rows,
)
from skclustval._input.distances import (
    check_metric_function,
    check_not_negative,
    check_radians,
)
from skclustval._input.estimators import (
    check_clusterer,
    check_columns,
    check_estimator_input,
    check_is_instance,
    shielded,
)
from skclustval._input.features import (
    MAX_MAGNITUDE,
    check_dissimilarities,
    check_features,
    mend_large_integers,
)
from skclustval._input.labels import (
    NOISE,
    encode_labels,
    encode_names,
    is_unreadable,
    merge_noise,
    name_key,
    with_order,
)
from skclustval._input.parameters import (
    check_integer,
    check_k_values,
    check_option,
    draw_seed,
)
from skclustval._input.rows import check_per_row, check_weights, cover_unreadable
from skclustval._input.tables import (
    Column,
    describe_columns,
    encode_table,
    find_columns,
    numeric_view,
)

__all__ = [
    "MAX_MAGNITUDE",
    "NOISE",
    "Column",
    "as_indexable",
    "check_clusterer",
    "check_columns",
    "check_dissimilarities",
    "check_estimator_input",
    "check_features",
    "check_integer",
    "check_is_instance",
    "check_k_values",
    "check_metric_function",
    "check_not_negative",
    "check_option",
    "check_per_row",
    "check_radians",
    "check_weights",
    "column_names",
    "count_columns",
    "count_rows",
    "cover_unreadable",
    "describe_columns",
    "draw_seed",
    "encode_labels",
    "encode_names",
    "encode_table",
    "find_columns",
    "has_repeated_names",
    "is_missing",
    "is_numeric_frame",
    "is_table",
    "is_unreadable",
    "mend_large_integers",
    "merge_noise",
    "missing_cells",
    "missing_mask",
    "name_column",
    "name_key",
    "numeric_view",
    "read_only",
    "shielded",
    "split_columns",
    "take_columns",
    "take_rows",
    "with_order",
]
