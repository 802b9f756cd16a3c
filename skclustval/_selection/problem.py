"""What the user brings to a chooser: rows to cluster, and the settings to try."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Number
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.model_selection import ParameterGrid, ParameterSampler

from skclustval._input import (
    NOISE,
    check_clusterer,
    check_integer,
    check_k_values,
    check_per_row,
    check_weights,
    count_rows,
    encode_labels,
    encode_names,
    missing_mask,
    take_rows,
)
from skclustval._null import Level
from skclustval._pipelines import flatten, seed_inner
from skclustval._selection.text import name_setting
from skclustval._typing import Array, Estimator, MetricLike, Table
from skclustval.cluster import Path, path_for

#: Two halves of two groups each are the least that can be compared.
MIN_GROUPS = 4


@dataclass(frozen=True)
class Rows:
    """The user's tables by sensor, and what is known about each row."""

    tables: Mapping[Any, Table]
    groups: Array | None = None
    weights: Array | None = None
    #: A table holds distances, so its columns are rows too.
    is_pairwise: bool = False

    @classmethod
    def read(
        cls, tables: Mapping, groups: Table, sample_weight: Table, is_pairwise: bool
    ) -> Self:
        X = next(iter(tables.values()))
        if groups is not None:
            groups = _read_groups(check_per_row(groups, X, count_rows(X), "groups"))
        if sample_weight is not None:
            sample_weight = check_weights(sample_weight, X, count_rows(X))
        return cls(tables, groups, sample_weight, is_pairwise)

    @property
    def first(self) -> Table:
        return next(iter(self.tables.values()))

    def take(self, rows: Array, among: Array | None = None) -> "Rows":
        """Keep some rows. Of distances, keep those to `among`, or to `rows`."""
        columns = rows if among is None else among
        tables = {
            sensor: keep_distances(take_rows(X, rows), columns)
            if self.is_pairwise
            else take_rows(X, rows)
            for sensor, X in self.tables.items()
        }
        groups = None if self.groups is None else encode_labels(self.groups[rows])[0]
        weights = None if self.weights is None else self.weights[rows]
        return Rows(tables, groups, weights, self.is_pairwise)


def keep_distances(distances: Table, columns: Array) -> Table:
    """Keep the distances to some rows."""
    is_sparse = hasattr(distances, "tocsr")
    return (distances.tocsr() if is_sparse else np.asarray(distances))[:, columns]


def encode_groups(values: Array) -> tuple[Array, Array]:
    """Give codes from 0, or -1 if missing, and names. A value of -1 is a name too."""
    codes, is_known = np.full(len(values), NOISE), ~missing_mask(values)
    codes[is_known], names = encode_names(values[is_known])
    return codes, names


def _read_groups(values: Array) -> Array | None:
    """Give each row's group as a code from 0, or None if no two rows share one."""
    codes, names = encode_groups(values)
    if codes.min() == NOISE:
        raise ValueError(
            f"groups is missing for row {codes.argmin()}. Give a row without repeats a "
            "group of its own."
        )
    if len(names) < min(MIN_GROUPS, len(values)):
        raise ValueError(
            f"groups has {len(names)} distinct value(s), and at least {MIN_GROUPS} are "
            "needed. It names the specimen of each repeat measurement, not its class."
        )
    return codes if len(names) < len(values) else None


@dataclass(frozen=True, eq=False)
class Setting:
    """An estimator with all parameters but k. Equal `steps` give equal features."""

    template: Estimator
    path: Path
    k_name: str | None
    params: dict[str, Any] = field(default_factory=dict)
    name: str = ""
    steps: tuple = ()
    sensor: Any = None
    #: It skips any k below the first, and the plan's usual k beyond the second.
    least_k: int = 1
    most_usual_k: int | None = None
    #: The values that a grid gave to the parameter `k_name`.
    grid_k: list[Any] = field(default_factory=list)

    @property
    def sets_k(self) -> bool:
        """Whether that parameter is a number of clusters, not, say, a resolution."""
        return bool(self.k_name) and not self.path.parameter


@dataclass(frozen=True)
class Plan:
    """What a chooser wants fitted and tested."""

    settings: Sequence[Setting]
    #: The user's numbers of clusters. None lets the range follow the data.
    k_values: Any = None
    #: Where that range starts, and where it ends unless the data asks for more.
    usual_k: Sequence[int] = range(1, 11)
    #: The judge reads k after k, so a wider range may skip none.
    needs_every_k: bool = False
    #: How many smaller and larger k the judge reads. These are fitted, never chosen.
    reach: tuple[int, int] = (0, 0)
    #: The largest k that so many samples or groups can bear, if not all but one.
    most_k: Callable[[int], int] | None = None
    metric: MetricLike = "auto"
    #: A smaller cluster makes a candidate invalid. With None, single rows are valid.
    #: Strays are set aside unless it is 1.
    min_cluster_size: int | None = None
    level: Level = field(default_factory=Level)
    #: The winner must pass the test for structure, and is else one cluster.
    is_tested: bool = True
    #: More k are tried around the winner.
    refines: bool = True
    #: A cheaper plan that is enough to find the strays.
    scout: "Plan | None" = None

    def __post_init__(self) -> None:
        if self.min_cluster_size is not None:
            check_integer(self.min_cluster_size, "min_cluster_size", 1)
        if self.k_values is None:
            return
        object.__setattr__(self, "k_values", check_k_values(self.k_values))
        if not any(setting.k_name for setting in self.settings):
            raise ValueError(
                f"{type(self.settings[0].path.estimator).__name__} has no number of "
                "clusters to take k_values. Leave them out. ClusterIndexSearch tries "
                "its other parameters through param_grid."
            )
        if name := next(
            (one.k_name for one in self.settings if one.grid_k and one.sets_k), None
        ):
            raise ValueError(
                f"Both k_values and param_grid set {name}. Keep one of them."
            )

    def given_k(self, setting: Setting) -> list[int] | None:
        """Give the numbers of clusters that the user asked for, if any."""
        is_in_grid = setting.grid_k and setting.sets_k
        return check_k_values(setting.grid_k) if is_in_grid else self.k_values


def grid_points(
    param_grid: Any, n_iter: int | None = None, seed: int = 0
) -> list[dict[str, Any]]:
    """List every combination of a grid, which may be None, or `n_iter` random ones."""
    param_grid = {} if param_grid is None else param_grid
    if n_iter is None:
        return list(ParameterGrid(param_grid))
    n_iter = check_integer(n_iter, "n_iter, unless it is None,", 1)
    sampler = ParameterSampler(param_grid, n_iter, random_state=seed)
    sampler.n_iter = len(sampler)  # at most the whole grid, without a warning
    return list(sampler)


def list_settings(
    estimator: Estimator, points: Sequence[dict[str, Any]], seed: int
) -> list[Setting]:
    """Gather the points of a grid that differ in k alone."""
    found: dict[tuple, Setting] = {}
    for point in points:
        template = clone(estimator)
        if point:
            template.set_params(**clone(point, safe=False))
        *transformers, (prefix, clusterer) = flatten(seed_inner(template, seed))
        check_clusterer(clusterer)
        path = path_for(clusterer)
        k_name = (name := path.parameter or path.k_parameter) and prefix + name
        params = {key: value for key, value in point.items() if key != k_name}
        key = tuple((name, identify(value)) for name, value in sorted(params.items()))
        if key not in found:
            steps = tuple(_step_key(step, key) for step, _ in transformers)
            found[key] = Setting(
                template,
                path,
                k_name,
                params,
                name_setting(params),
                steps,
            )
        if k_name in point:
            found[key].grid_k.append(point[k_name])
    return list(found.values())


def identify(value: Any) -> Any:
    """Give a key that is equal for equal plain values, and else for the same object."""
    return repr(value) if isinstance(value, str | Number | None) else id(value)


def _step_key(prefix: str, key: tuple) -> tuple:
    """Keep the parameters that set this step, or something within or around it."""
    return prefix, tuple(
        (name, value)
        for name, value in key
        if name.startswith(prefix)
        or prefix.startswith(f"{name}__".removesuffix("steps__"))
    )
