"""Reports on raw tables and texts: codes, wild cells, refits and foreign words."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

from skclustval import ClusterReport, match_clusters
from skclustval.cluster import HierarchicalClustering, KMeans
from skclustval.datasets import make_customers
from skclustval.metrics import silhouette_score
from skclustval.preprocessing import TablePreparer
from skclustval.report._figures import _descriptions

rng = np.random.default_rng(0)
y = np.arange(600) % 2
AGES = rng.normal(30 + 30 * y, 4).round()
CUSTOMERS = make_customers(random_state=0)
TABLE = pd.DataFrame(CUSTOMERS.data)


def values_of(report, feature):
    rows = pd.DataFrame(report.profiles())
    return rows[(rows.feature == feature) & rows.level.isna()].value.to_numpy()


def rules_of(labels, cells):
    return [one["rule"] for one in ClusterReport(labels, cells[:, None]).rules()]


@pytest.mark.parametrize("code", [-1, 999])
@pytest.mark.parametrize("form", ["frame", "array", "describe", "text"])
def test_a_code_for_unknown_counts_as_missing(code, form):
    is_known = np.arange(600) % 7 > 0
    ages = np.where(is_known, AGES, code)
    X, options = {
        "frame": (pd.DataFrame({"x0": ages}), {}),
        "array": (ages[:, None], {}),
        "describe": (AGES[:, None], {"describe": {"x0": ages}}),
        "text": (AGES[:, None], {"describe": {"x0": list(map(str, ages))}}),
    }[form]
    report = ClusterReport(y, X, **options)
    means = [AGES[is_known & (y == c)].mean() for c in (0, 1)]
    assert values_of(report, "x0") == pytest.approx(means)
    assert json.loads(json.dumps(report.to_dict()))["unknowns"] == {"x0": [code]}
    rule = report.rules()[code > 0]
    assert rule["rule"].endswith(f" but not {code}")
    assert rule["conditions"][-1] == ("x0", "not in", [code])
    assert rule["recall"] == pytest.approx(6 / 7, abs=0.01)


def test_a_few_new_rows_take_their_codes_from_the_model():
    table = pd.DataFrame({"age": AGES, "pay": rng.normal(10 * y)})
    table.loc[::7, "age"] = -1
    model = make_pipeline(TablePreparer(), KMeans(2, random_state=0)).fit(table)
    report = ClusterReport(model, table[:6])
    assert values_of(report, "age").min() == pytest.approx(AGES[[2, 4]].mean())
    assert "-1 in age." in report.to_html()


def test_wild_cells_move_no_profile():
    ages, returns = AGES.copy(), rng.integers(1, 7, 600) * (np.arange(600) % 6 == 0)
    clean = returns[2::2].mean()
    ages[:2], returns[0] = (5045, -4955), 5000  # the first two cancel in the skewness
    report = ClusterReport(y, pd.DataFrame({"age": ages, "returns": returns}))
    assert values_of(report, "age") == pytest.approx([30, 60], abs=1)
    assert values_of(report, "returns")[0] == pytest.approx(clean)


def test_plain_labels_are_measured_where_they_lie():
    prepared = ClusterReport(CUSTOMERS.target, TABLE)
    expected = silhouette_score(TablePreparer().fit_transform(TABLE), CUSTOMERS.target)
    assert prepared.to_dict()["silhouette"] == pytest.approx(expected)
    assert "TablePreparer" in str(prepared)
    # The preparer drops this column.
    assert ClusterReport(TABLE["region"], TABLE).to_dict()["metric"] == "gower"
    asked = ClusterReport(CUSTOMERS.target, TABLE, metric="gower")
    assert asked.to_dict()["metric"] == "gower"


def test_old_names_may_include_a_lost_cluster():
    old = np.arange(600) % 4
    labels = match_clusters(old, np.minimum(old, 2))
    report = ClusterReport(labels, old[:, None], cluster_names=dict(enumerate("abcd")))
    assert [one["name"] for one in report.rules()][:2] == ["a", "b"]
    with pytest.raises(ValueError, match="has the keys 2"):
        ClusterReport(y, old[:, None], cluster_names={1: "a", 2: "b"})


@pytest.mark.parametrize(
    "clusterer", [KMeans(2, random_state=0), HierarchicalClustering(2)]
)
def test_foreign_texts_fit_no_cluster(clusterer):
    def write(topic):
        return "the " + " ".join(f"{topic}{n}" for n in rng.zipf(1.5, 12))

    texts = [write("ab"[c]) for c in y]
    model = make_pipeline(TfidfVectorizer(), clusterer).fit(texts[:400])
    foreign = [
        "",
        "zzz qqq",
        "the cat is in the garden",
        write("c") + " c0 d0 e0 f0 a1",
    ]
    outside = ClusterReport(model, foreign + texts[400:]).to_dict()["new_rows"][
        "outside"
    ]
    assert outside[:4] == [0, 1, 2, 3]
    assert len(outside) <= 4 + 0.05 * 200
    vectors = model[0].transform(foreign[:2] + texts[400:])
    assert ClusterReport(model[-1], vectors).to_dict()["new_rows"]["outside"][:2] == [
        0,
        1,
    ]


@pytest.mark.parametrize("seed", range(10))
def test_both_sides_of_a_gap_share_a_bound(seed):
    rng = np.random.default_rng(seed)
    low, high = rng.integers(1, 4), rng.integers(8, 40)
    cells = np.where(y, high + rng.integers(0, 50, 600), low - rng.integers(0, 3, 600))
    under, over = rules_of(y, cells)
    assert under.replace("under", "over") == over


def test_a_pile_of_zeros_and_a_few_strays_give_rules_that_do_not_overlap():
    labels = np.arange(3000) % 4 == 0
    cells = labels * rng.integers(12, 50, 3000)
    assert rules_of(labels, cells) == ["no x0", "x0 over 0"]
    cells[1:4] = 4, 8, 9
    assert rules_of(labels, cells) == ["x0 under 10", "x0 over 10"]


def test_a_cluster_of_nearly_all_rows_gets_a_rule_if_there_is_one():
    is_rich = np.arange(600) % 40 == 0
    wages = np.where(is_rich, rng.uniform(270, 320, 600), rng.uniform(20, 230, 600))
    assert rules_of(is_rich, wages) == ["x0 under 250", "x0 over 250"]
    found = [rules_of(is_rich, rng.normal(size=600))[0] for _ in range(20)]
    assert found.count("any row") >= 19


def test_a_typical_row_is_nearest_to_its_own_cluster():
    # The first three rows are the most central, and nearer to the other cluster.
    X = np.repeat([[0, 0], [-5, 0], [5, 0], [0, 3]], [3, 15, 15, 9], axis=0)
    typical = ClusterReport(X[:, 1], X).to_dict()["clusters"][0]["typical"]
    assert [row["silhouette"] > 0 for row in typical] == [True] * 3


def test_the_profile_picture_shows_telling_columns_first():
    report = ClusterReport(CUSTOMERS.target, TABLE)
    display = list(_descriptions(report._findings, None))[-1]
    shown = [display.feature_names[at] for at in display._choose(20)]
    assert shown[0] == report.to_dict()["drivers"][0]["name"]
    assert not [name for name in shown if name.startswith(("region", "newsletter"))]


@pytest.mark.parametrize("second", [KMeans(2), y, list(y)])
def test_swapped_arguments_are_named(second):
    with pytest.raises(TypeError, match=r"swapped.*ClusterReport\(model, X\)"):
        ClusterReport(pd.DataFrame({"age": AGES, "fit": y}), second)


@pytest.mark.parametrize(
    "levels",
    [
        [True, False],
        pd.Categorical([0, 1]),
        pd.cut([1, 9], 2),
        ["missing", "found"],
        ["02/01/2023", "05/01/2023"],
    ],
)
def test_conditions_hold_the_users_own_cells(levels):
    labels = np.arange(60) % 2
    table = pd.DataFrame({"a": pd.Series(levels).take(labels).reset_index(drop=True)})
    report = ClusterReport(
        labels, np.c_[labels * 9 + np.sin(range(60))], describe=table
    )
    for label, rule in enumerate(report.rules()):
        ((name, sign, cells),) = rule["conditions"]
        is_met = table[name].isin(cells) == (sign == "in")
        assert is_met.tolist() == (labels == label).tolist()
    json.dumps(report.to_dict())
