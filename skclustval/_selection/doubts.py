"""The doubts that any chooser may have. Each names its cause, and what to do."""

from collections.abc import Iterator, Sequence

import numpy as np
from sklearn.base import OneToOneFeatureMixin

from skclustval._input import count_rows, name_column, take_rows
from skclustval._pipelines import transform_through
from skclustval._selection.candidates import Candidate, Pool
from skclustval._selection.evidence import Evidence
from skclustval._selection.plain import purity
from skclustval._selection.problem import MIN_GROUPS
from skclustval._selection.selection import Doubt
from skclustval._selection.spaces import Space
from skclustval._selection.survey import NEARLY_ALL
from skclustval._selection.text import clusters, listed
from skclustval._statistics import MAX_REPLICATES, Partition, as_dense
from skclustval._typing import Array, Matrix, Table

#: Columns of which the clusters explain less than this share do not set them apart.
UNEXPLAINED = 0.1
#: Under three groups of four, the test for structure has little power.
FEW_SPECIMENS = 12
#: With a lower share of rows in their specimen's cluster, every other set of three
#: repeats is parted.
REPEATS_TOGETHER = 0.85


def find_doubts(
    winner: Candidate, ranked: Sequence[Candidate], pool: Pool, evidence: Evidence
) -> Iterator[Doubt]:
    """Question the winner of a ranking, the gravest doubt first."""
    is_arbitrary = winner.n_clusters > 1 and not evidence.shows_structure(winner)
    if is_arbitrary:
        yield Doubt(
            "no_structure",
            "There is no evidence of clusters: one cloud of points would split as "
            "well as this. Treat these clusters as an arbitrary division, or try other "
            "features.",
        )
    yield from _dominant_columns(winner)
    # Where the test has refused the judge's favourite, a column may be why.
    yield from _repeated_levels(
        next((c for c in (winner, *ranked) if c.n_clusters > 1), winner)
    )
    yield from _replicates(winner)
    yield from _specimens(winner)
    # The groups that a preparation makes of one cloud can be plainly apart.
    is_made = winner.n_clusters == 1 and evidence.tests[winner.space].preparation_null
    if not (is_arbitrary or is_made):
        yield from _range(winner, pool)
        yield from _end_of_path(winner, pool)
    if (noise := 1 - winner.partition.coverage) > 0:
        yield Doubt(
            "noise",
            f"The winner leaves {noise:.1%} of the rows in no cluster, with the label "
            "-1. They were scored as part of their nearest cluster.",
        )
    if failed := [one for one in pool.candidates if one.fit.error is not None]:
        yield Doubt(
            "failed_fits",
            f"{len(failed)} of {len(pool.candidates)} candidates could not be fitted, "
            f"the first because of this: {failed[0].reason.rstrip('.')}.",
        )
    if winner.space.data.is_weighted and not winner.setting.path.takes_weights:
        yield Doubt(
            "unweighted_fit",
            f"{type(winner.setting.path.estimator).__name__} takes no sample_weight, "
            "so the weights counted in judging its clusters but not in finding them. "
            "KMeans and KMedoids take weights.",
        )


def stray_doubt(strays: Array, X: Table, space: Space) -> Doubt:
    """Name the rows that were set aside, and the cell at fault if there is one."""
    names = X.index[strays].tolist() if hasattr(X, "iloc") else strays.tolist()
    cells = _wild_cells(take_rows(X, strays), space)
    names = [f"{name!r}{cell}" for name, cell in zip(names, cells, strict=True)]
    if len(strays) == 1:
        text = (
            f"Row {names[0]} lies far from all others. It was left out of the choice, "
            "and labelled afterwards. Check it for a mistyped value."
        )
    else:
        text = (
            f"Rows {listed(names)} lie far from the others, and are too few to be a "
            "cluster. They were left out of the choice, and labelled afterwards. "
            "stray_rows_ lists them. Check them for mistyped values, or take "
            "the logarithm of columns with a long tail."
        )
    return Doubt("stray_rows", text)


def _wild_cells(strays: Table, space: Space) -> list[str]:
    """Name the column, if one, that makes most of each stray's distance."""
    if not (_keeps_columns(space) and space.data.has_features):
        return [""] * count_rows(strays)
    rows = space.data.read_new(transform_through(space.transformers, strays))
    squares = (
        as_dense(rows.X - space.data.X[rows.nearest(space.data)]).astype(float) ** 2
    )
    return [
        f" (in {name_column(strays, row.argmax())})"
        if 2 * row.max() > row.sum()
        else ""
        for row in squares
    ]


def _keeps_columns(space: Space) -> bool:
    return all(isinstance(step, OneToOneFeatureMixin) for step in space.transformers)


def _dominant_columns(winner: Candidate) -> Iterator[Doubt]:
    """Tell of columns that outweigh the others, also within the clusters."""
    space, sample = winner.space, winner.space.sample
    if space.transformers or not space.data.has_features or sample.data.is_sparse:
        return
    X = sample.data.X
    if X.shape[1] < 2:
        return
    variances = X.var(axis=0)
    order = np.argsort(-variances)[: int(np.clip(X.shape[1] // 10, 1, 3))]
    is_enough = variances[order].cumsum() > NEARLY_ALL * variances.sum()
    if not is_enough.any() or are_components(space.data.X):
        return
    heavy = order[: is_enough.argmax() + 1]
    within = _on_sample(winner).within_by_feature.sum(axis=0)
    if within[heavy].sum() > (1 - 2 * UNEXPLAINED) * within.sum():
        names = listed([name_column(space.Z, at) for at in sample.columns[heavy]])
        yield Doubt(
            "dominant_column",
            f"{variances[heavy].sum() / variances.sum():.1%} of the variance is in "
            f"{names}, so the other columns hardly count. If the columns have "
            "different units, scale them first, for instance with StandardScaler.",
        )


def are_components(X: Matrix) -> bool:
    """Tell principal components, which rightly differ in their variance."""
    if X.shape[1] < 2:
        return False
    first, second = as_dense(X[:, :2]).astype(float).T
    first, second = first - first.mean(), second - second.mean()
    return bool(0 < 1e4 * abs(first @ second) < second @ second < first @ first)


def _on_sample(winner: Candidate) -> Partition:
    sample = winner.space.sample
    return Partition.from_labels(sample.data, winner.partition.labels[sample.rows])


def _repeated_levels(winner: Candidate) -> Iterator[Doubt]:
    """Tell of clusters that one column's levels dictate, and no other column shares."""
    space, sample = winner.space, winner.space.sample
    if winner.n_clusters == 1 or not sample.with_few_levels:
        return
    partition = _on_sample(winner)
    explained = partition.between_by_feature / (partition.n * sample.data.X.var(axis=0))
    chance = 3 * (partition.k - 1) / partition.n
    if np.count_nonzero(explained > UNEXPLAINED + chance) > 1:
        return
    for column in sample.columns[sample.with_few_levels]:
        cells = as_dense(space.data.X[:, [column]])[sample.rows, 0]
        levels = np.unique(cells, return_inverse=True)[1]
        largest = partition.sizes.max() / partition.n  # any column is as pure as this
        if purity(levels, partition.labels) - largest > NEARLY_ALL * (1 - largest):
            where = "" if _keeps_columns(space) else " after the transformers"
            yield Doubt(
                "column_levels",
                f"The best split merely repeats the levels of "
                f"{name_column(space.Z, column)}{where}, and its parts hardly differ "
                "in any other column. Leave that column out to "
                "see whether the others form groups.",
            )
            return


def _replicates(winner: Candidate) -> Iterator[Doubt]:
    space = winner.space
    if space.groups is not None or space.data.is_weighted:
        return
    sample, sizes = space.sample, winner.partition.sizes
    is_tiny = sizes.max() <= MAX_REPLICATES and len(sizes) >= MIN_GROUPS
    if sample.n_sets >= MIN_GROUPS or (is_tiny and _is_tight(winner)):
        yield Doubt(
            "replicates",
            f"The rows come in tight sets of about "
            f"{max(round(sample.set_size or sizes.mean()), 2)}, as repeat "
            "measurements of a specimen do. If that is what they are, name each row's "
            "specimen with fit(X, groups=...), or repeats may pass for clusters.",
        )


def _specimens(winner: Candidate) -> Iterator[Doubt]:
    """Question `groups`, of which the choice sees one row each."""
    space, labels = winner.space, winner.partition.labels
    if space.groups is None:
        return
    if winner.n_clusters == 1 and space.n_specimens < FEW_SPECIMENS:
        yield Doubt(
            "few_specimens",
            f"groups names only {space.n_specimens} specimens, so only a very clear "
            "split could have been significant. If you have more, give each a name of "
            "its own in the whole study: neither its kind, nor its number within its "
            "kind.",
        )
    elif (together := purity(space.groups, labels)) < REPEATS_TOGETHER:
        yield Doubt(
            "repeats_apart",
            f"{1 - together:.0%} of the rows are not in the cluster of their "
            "specimen's other rows, so the clusters may show how the rows were "
            "measured, not what they are. Or groups gives one name to several "
            "specimens.",
        )


def _is_tight(winner: Candidate) -> bool:
    """Tell whether rows are, on average, twice as far from other clusters' rows."""
    return winner.partition.mean_between > 2 * winner.partition.mean_within and (
        winner.space.data.n_features > winner.n_clusters  # or any cloud would do
    )


def _range(winner: Candidate, pool: Pool) -> Iterator[Doubt]:
    k, space, setting = winner.n_clusters, winner.space, winner.setting
    is_search = len(pool.asked[setting]) > 1
    tried = pool.asked[setting] if setting.sets_k else []
    if setting.k_name:
        tried = pool.plan.given_k(setting) or tried
    is_given = pool.plan.k_values is not None
    if len(tried) > 1 and k == tried[-1] < pool.k_limit(space, k + 1):
        edge = f"The choice of {clusters(k)} is at the edge of the range"
        if is_given:
            yield Doubt(
                "range_edge", f"{edge}, which may be too short. Extend k_values."
            )
        elif not space.survey.is_plain(winner.partition.labels):
            yield Doubt(
                "range_edge",
                f"{edge}, so finer and finer divisions may just score better. Pass "
                "k_values with the numbers of clusters that would be of use to you.",
            )
    elif len(tried) > 1 and k == tried[0] > 2:
        yield Doubt(
            "range_start",
            f"The choice of {clusters(k)} is the least that was tried, so there may "
            "be fewer. Include smaller numbers in k_values.",
        )
    plain = space.survey.plain_partition(above=k) if is_search else None
    if plain and (count := plain.k) <= pool.k_limit(space, count):
        yield Doubt(
            "finer_clusters",
            f"The rows also form {count} groups that are plainly apart, more than the "
            f"{clusters(k)} chosen. To see them, use k_values=[{count}].",
        )


def _end_of_path(winner: Candidate, pool: Pool) -> Iterator[Doubt]:
    name, space = winner.setting.path.parameter, winner.space
    if not name or space.panel:  # with a panel, other families go further
        return
    tried = {one.value for one in pool.candidates if one.space is space}
    is_last = len(tried) > 1 and winner.value == max(tried)
    if is_last and not space.survey.is_plain(winner.partition.labels):
        yield Doubt(
            "range_edge",
            f"The {name} of {winner.value:g} is the highest that was tried, so finer "
            f"and finer divisions may just score better. Give param_grid the {name}s "
            "that would be of use to you.",
        )
