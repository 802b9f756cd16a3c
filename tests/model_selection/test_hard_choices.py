"""Everyday inputs that invite a wrong choice, for every chooser.

Each cell must be right in nine seeds of ten. The default run tries one or two, and
``pytest tests/model_selection/test_hard_choices.py --seeds 10`` the whole claim.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import scale

from skclustval import (
    AutoCluster,
    ClusterIndexSearch,
    ClusteringComparison,
    ClusterStability,
    GapStatistic,
)
from skclustval.cluster import HierarchicalClustering, KMedoids
from tests.model_selection.shapes import blobs

pytestmark = pytest.mark.filterwarnings("ignore:The choice of")


def comparison(estimator=None, **options):
    return ClusteringComparison({"raw": None}, estimator and {"": estimator}, **options)


CHOOSERS = {
    "gap": GapStatistic,
    "search": ClusterIndexSearch,
    "calibrated": partial(ClusterIndexSearch, calibrate=True),
    "stability": ClusterStability,
    "comparison": comparison,
    "auto": AutoCluster,
}
WITH_A_CLUSTERER = tuple(set(CHOOSERS) - {"auto"})
GROUPS = np.repeat(np.arange(7), 3)


def doubt(found, code):
    return next((one for one in found.doubts_ if one.code == code), "")


def has(k):
    return lambda found: found.n_clusters_ == k


def one_cloud(found):
    """The plain search starts at 2, so all it can do is say so."""
    is_plain = isinstance(found, ClusterIndexSearch) and found.calibrate == "auto"
    return doubt(found, "no_structure") if is_plain else found.n_clusters_ == 1


def finds(y, least=0.9):
    return lambda found: adjusted_rand_score(y, found.labels_) > least


def three_and_a_stray(found):
    preparer = getattr(found, "preparer_", None)
    if preparer and preparer.unknown_codes_ == {"x1": [999]}:  # it mended the cell
        return has(3)(found)
    return has(3)(found) and "Row 7 (in column 1)" in doubt(found, "stray_rows")


def mistyped(value, rng):
    X = blobs(rng, 3, 40, 4)
    X[7, 1] = value
    return X


def several_mistyped(rng):
    X = blobs(rng, 4, 60, 6)
    X[[3, 70, 71, 200], [0, 2, 2, 5]] = 999, -999, -999, 80
    return X


def rare_cluster(rng):
    return np.delete(blobs(rng, 4, 1000, 5, apart=14), range(15, 1000), axis=0)


def flags(rng):
    return scale(np.c_[rng.normal(size=(1000, 4)), rng.integers(0, 2, (1000, 3))])


def beside_a_category(X, rng, dropped=0):
    return scale(np.c_[X, np.eye(4)[rng.integers(0, 4, len(X)), dropped:]])


def triplicates(rng):
    return rng.normal(rng.normal(size=(40, 5)).repeat(3, axis=0), 0.1)


def counts(rng):
    columns = rng.exponential(60, 2000), rng.poisson(2, 2000) + 1
    return scale(np.log1p(np.c_[*columns, rng.lognormal(4, 1, 2000)]))


def binary_groups(rng):
    odds = np.where(np.arange(15) % 3 == np.arange(300)[:, None] // 100, 0.9, 0.1)
    return (rng.random(odds.shape) < odds).astype(float)


def rating_groups(rng):
    means = np.repeat([[1.5, 4.5, 3, 2, 4], [4.5, 2, 1.5, 4, 2]], 150, axis=0)
    return np.clip(rng.normal(means, 0.7).round(), 1, 5)


def survey_years(rng):
    return scale(np.c_[blobs(rng, 3, 110, 4, apart=7), rng.integers(2007, 2010, 330)])


def with_a_text_column(rng):
    shift = np.arange(300)[:, None] // 150
    table = pd.DataFrame(rng.lognormal(shift, 0.7, (300, 12))).add_prefix("x")
    return table.assign(region=rng.choice(list("NESW"), 300))


def scans(n_specimens, rng):
    specimens = np.repeat(rng.normal(size=(n_specimens, 50)), 3, axis=0)
    return rng.normal(specimens, 0.1)


def on_a_line(rng):
    return rng.normal(np.repeat(np.arange(5) * 10.0, 30), 0.3)[:, None]


def five_or_a_doubt(found):
    return has(5)(found) or "5 groups" in doubt(found, "finer_clusters")


def passes_its_own_test(found):
    return found.n_clusters_ == 2 and found.p_value_ <= 0.05


@dataclass(frozen=True)
class Scenario:
    make: Callable
    is_right: Callable
    choosers: tuple = tuple(CHOOSERS)
    groups: object = None
    options: dict | None = None
    is_slow: bool = False


SCENARIOS = {
    "a cell at 999": Scenario(partial(mistyped, 999), three_and_a_stray),
    "a cell at 50": Scenario(partial(mistyped, 50), three_and_a_stray),
    **{
        f"a cell at {value}, {linkage} linkage": Scenario(
            partial(mistyped, value),
            three_and_a_stray,
            WITH_A_CLUSTERER,
            options={"estimator": HierarchicalClustering(linkage=linkage)},
        )
        for value, linkage in [(999, "average"), (50, "single")]
    },
    "four mistyped cells": Scenario(
        several_mistyped,
        lambda found: has(4)(found) and {3, 70, 71, 200} == set(found.stray_rows_),
    ),
    "a cluster with 0.5% of the rows": Scenario(rare_cluster, has(4), is_slow=True),
    "15 clusters": Scenario(lambda rng: blobs(rng, 15, 40, 10), has(15)),
    "60 clusters": Scenario(lambda rng: blobs(rng, 60, 25, 30), has(60), is_slow=True),
    "150 clusters": Scenario(
        lambda rng: blobs(rng, 150, 20, 16), has(150), ("search", "auto")
    ),
    "wide": Scenario(
        lambda rng: blobs(rng, 4, 50, 2000, apart=300), has(4), is_slow=True
    ),
    "PAC up to 30": Scenario(
        lambda rng: blobs(rng, 3, 20, 3, apart=28),
        has(3),
        ("stability",),
        options={"criterion": "pac", "k_values": range(2, 31)},
    ),
    "Gaussian": Scenario(lambda rng: rng.normal(size=(300, 5)), one_cloud),
    "skewed": Scenario(lambda rng: rng.lognormal(size=(300, 3)), one_cloud),
    "long": Scenario(lambda rng: rng.normal(size=(300, 2)) * [3, 1], one_cloud),
    "flags": Scenario(flags, one_cloud),
    "one-hot columns": Scenario(
        lambda rng: beside_a_category(rng.normal(size=(400, 3)), rng), one_cloud
    ),
    "one-hot columns, less one": Scenario(
        lambda rng: beside_a_category(rng.normal(size=(400, 3)), rng, 1), one_cloud
    ),
    "groups beside one-hot columns": Scenario(
        lambda rng: beside_a_category(blobs(rng, 3, 150, 8, apart=14), rng),
        finds(np.arange(450) // 150),
        ("auto",),
    ),
    "counts": Scenario(counts, one_cloud),
    "ratings": Scenario(lambda rng: rng.integers(1, 5, (500, 2)), one_cloud),
    "binary groups": Scenario(binary_groups, finds(np.arange(300) // 100)),
    "rating groups": Scenario(rating_groups, finds(np.arange(300) // 150)),
    "a year column": Scenario(survey_years, finds(np.arange(330) // 110), ("auto",)),
    "a text column": Scenario(
        with_a_text_column,
        lambda found: "'region'" in doubt(found, "column_levels") or has(2)(found),
        ("search", "stability"),
        options={"estimator": KMedoids(metric="gower")},
    ),
    "a text column, prepared": Scenario(
        with_a_text_column, finds(np.arange(300) // 150), ("auto",)
    ),
    "repeat scans, with groups": Scenario(partial(scans, 7), one_cloud, groups=GROUPS),
    "repeat scans": Scenario(
        partial(scans, 7), lambda found: "groups=" in doubt(found, "replicates")
    ),
    "repeat scans of many specimens": Scenario(partial(scans, 40), one_cloud),
    "noisy triplicates": Scenario(triplicates, one_cloud),
    "unscaled wine": Scenario(
        lambda rng: load_wine(as_frame=True).data,
        lambda found: "'proline'" in doubt(found, "dominant_column"),
        WITH_A_CLUSTERER,
    ),
    "breast cancer": Scenario(
        lambda rng: scale(load_breast_cancer().data),
        passes_its_own_test,
        ("calibrated", "stability", "comparison", "auto"),
    ),
    **{
        f"the elbow up to {top}": Scenario(
            on_a_line,
            five_or_a_doubt,
            ("search",),
            options={"index": "elbow", "k_values": range(2, top + 1)},
        )
        for top in (6, 10, 20, 30)
    },
}


@pytest.fixture
def seeds(request):
    return range(request.config.getoption("--seeds"))


@pytest.mark.parametrize(
    ("name", "chooser"),
    [(name, one) for name, it in SCENARIOS.items() for one in sorted(it.choosers)],
)
def test_the_choice_is_right(name, chooser, seeds):
    scenario, wrong = SCENARIOS[name], []
    for seed in seeds[:1] if scenario.is_slow and len(seeds) < 3 else seeds:
        found = CHOOSERS[chooser](random_state=seed, **scenario.options or {})
        found.fit(scenario.make(np.random.default_rng(seed)), groups=scenario.groups)
        if not scenario.is_right(found):
            wrong.append((seed, found.n_clusters_, [one.code for one in found.doubts_]))
    assert len(wrong) <= len(seeds) // 10, wrong


@pytest.mark.parametrize("chooser", CHOOSERS)
@pytest.mark.parametrize("X", [load_iris().data, scale(load_wine().data)], ids=len)
def test_seeds_agree_or_a_doubt_names_the_other_answer(chooser, X, seeds):
    fits = [CHOOSERS[chooser](random_state=seed).fit(X) for seed in seeds]
    usual = Counter(found.n_clusters_ for found in fits).most_common(1)[0][0]
    others = [found for found in fits if found.n_clusters_ != usual]
    silent = [f for f in others if f"{usual} clusters" not in doubt(f, "close_second")]
    assert len(silent) <= len(seeds) // 10


@pytest.mark.parametrize("chooser", CHOOSERS)
@pytest.mark.parametrize(
    "X", [load_digits().data[:200], np.random.default_rng(0).random((150, 3))], ids=len
)
def test_the_order_of_rows_and_columns_changes_nothing(chooser, X):
    rows = np.random.default_rng(1).permutation(len(X))
    found, again = (
        CHOOSERS[chooser](random_state=0).fit(table) for table in (X, X[rows, ::-1])
    )
    assert adjusted_rand_score(found.labels_[rows], again.labels_) == 1
    assert again.best_score_ == pytest.approx(found.best_score_, abs=0.01)
