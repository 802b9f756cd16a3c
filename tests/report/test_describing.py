"""Descriptions by the user's own columns and words, and the verdict's sentences."""

import base64
import json
import pickle
import re
from html import unescape

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_wine, make_blobs
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale

from skclustval import (
    AutoCluster,
    ClusterIndexSearch,
    ClusterReport,
    ClusterStability,
    GapStatistic,
)
from skclustval._inspection import Description, rule_of_columns
from skclustval.cluster import HierarchicalClustering, KMeans
from skclustval.plot import ClusterMapDisplay, ClusterTreeDisplay
from skclustval.report._figures import _diagnostics

X, y = make_blobs(300, centers=9 * np.eye(3), random_state=0)
rng = np.random.default_rng(0)
TOPICS = np.array([["goal", "keeper"], ["flour", "yeast"], ["tax", "bill"]])
TEXTS = [f"the {' and '.join(TOPICS[c])} of w{rng.integers(99)} $x$" for c in y]
TABLE = pd.DataFrame(
    {
        "customer": 1000 + np.argsort(np.argsort(y, kind="stable")),
        "mail": [f"c{row}@example.org" for row in range(300)],
        "income": np.exp(rng.normal(10 + 1.5 * (y == 0), 0.5)),
        "children": np.where(y == 1, 0, rng.integers(1, 4, 300)),
        "plan": np.where(rng.random(300) < 0.1, None, np.array(list("aab"))[y]),
        "year": 2001 + 4 * y + rng.integers(0, 9, 300),
        "note": TEXTS,
    }
)
TABLE.loc[::11, "income"] = np.nan


def meets(table, rule):
    """Evaluate a rule from its printed words alone."""
    is_met = pd.Series(True, table.index)
    for clause in rule.split(" and "):
        if found := re.fullmatch(r"(no |not )?(\w+)", clause):
            is_met &= table[found[2]] == (not found[1])
            continue
        name, rest = clause.split(" ", 1)
        cells = table[name]
        if found := re.fullmatch(r"is (not |neither )?(.*)", rest):
            texts = cells.astype(object).where(cells.notna(), "missing").map(str)
            is_met &= texts.isin(re.split(" n?or ", found[2])) != bool(found[1])
            continue
        for bound in rest.split(" but "):
            word, value = re.fullmatch(r"(\D+) ([-\d].*)", bound).groups()
            read = {"M": pd.Timestamp, "m": pd.Timedelta}.get(cells.dtype.kind, float)
            sign = {"over": "gt", "on or after": "ge"}.get(word, "lt")
            is_met &= getattr(cells, sign)(read(value.replace(",", "")))
    return is_met.to_numpy()


def drawn_text(page):
    pictures = re.findall(r'base64,([^"]+)"', page)
    return [unescape(base64.b64decode(one).decode()) for one in pictures]


@pytest.mark.parametrize("seed", range(8))
def test_precision_and_recall_are_those_of_the_printed_rule(seed):
    rng, n = np.random.default_rng(seed), 8000 if seed == 0 else 400
    labels = rng.integers(-1, 5, n)

    def noisy():
        return rng.normal(rng.permutation(6)[labels], rng.uniform(0.4, 1.5))

    table = pd.DataFrame(
        {
            "amount": np.exp(noisy()) * 10.0 ** rng.integers(-9, 9),
            "single": (noisy().round() / 10).astype(np.float32),
            "visits": noisy().round().clip(0).astype(int),
            "member": noisy() > 3,
            "kind": np.array(list("abcdef"))[noisy().clip(0, 5).astype(int)],
            "since": pd.Timestamp("2020") + pd.to_timedelta(noisy() * 200, "D"),
            "waited": pd.to_timedelta(noisy() * 5, "h"),
        }
    )
    for name in ("amount", "since", "kind")[: seed % 4]:
        table[name] = table[name].mask(rng.random(n) < 0.1)
    for one in ClusterReport(labels, labels[:, None], describe=table).rules():
        is_met, is_member = meets(table, one["rule"]), labels == one["cluster"]
        assert one["precision"] == is_member[is_met].mean()
        assert one["recall"] == is_met[is_member].mean()


def test_a_planted_rule_is_found_in_round_numbers():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(3000, 5))).add_prefix("noise")
    table["income"] = rng.lognormal(11, 0.5, 3000)
    table["children"], table["age"] = rng.poisson(1, 3000), rng.uniform(18, 80, 3000)
    description = Description(table)
    variables = [description.variable(at) for at in range(8)]
    for query, text in [
        ("income > 60000 and children == 0", "no children and income over 60,000"),
        ("30 < age < 45", "age over 30 but under 45"),
    ]:
        rule = rule_of_columns(variables, table.eval(query).to_numpy())
        assert rule[:3] == (text, 1, 1)


@pytest.mark.parametrize(
    "convert",
    [pl.from_pandas, pa.table, lambda table: table.to_dict("list")],
    ids=["polars", "arrow", "dict"],
)
def test_any_table_describes_as_pandas_does(convert):
    model = KMeans(3, random_state=0).fit(X)
    expected = ClusterReport(model, X, describe=TABLE).to_dict()
    assert ClusterReport(model, X, describe=convert(TABLE)).to_dict() == expected
    assert expected["identifiers"] == ["customer", "mail"]
    assert json.loads(json.dumps(expected, allow_nan=False)) == expected


def test_profiles_and_drivers_equal_a_group_by():
    report = ClusterReport(y, X, describe=TABLE)
    profiles, groups = pd.DataFrame(report.profiles()), TABLE.groupby(y)
    for query, expected in [
        ("feature == 'income' and statistic == 'median'", groups["income"].median()),
        ("feature == 'children' and statistic == 'mean'", groups["children"].mean()),
        ("level == 'b'", (TABLE["plan"] == "b").groupby(y).mean()),
        ("feature == 'goal'", [1]),
    ]:
        assert profiles.query(query)["value"].tolist() == pytest.approx(list(expected))
    drivers = {one["name"]: one["explained"] for one in report.to_dict()["drivers"]}
    between = groups["year"].transform("mean").var() / TABLE["year"].var()
    assert drivers["year"] == pytest.approx(between)
    assert "w1" not in set(profiles["feature"])
    page = report.to_html()
    assert page.index("Each cluster") < page.index("<img") < page.index("Diagnostics")
    assert not re.search(r"\b2,0[012]\d\b(?!,)", "".join([page, *drawn_text(page)]))


@pytest.mark.parametrize("convert", [pd.DataFrame, pl.from_pandas, pa.table])
def test_auto_cluster_on_a_raw_table_is_described_by_its_columns(convert):
    spent = [f"${cell:,.2f}" for cell in 1000 * X[:, 0] + 5000]
    table = TABLE.assign(spent=spent, a=X[:, 1], b=X[:, 2])
    model = AutoCluster(k_values=[3], random_state=0).fit(convert(table[:200]))
    report = ClusterReport(model, convert(table[:200]))
    assert report.to_dict()["rows"] == "fitted"
    profiles = pd.DataFrame(report.profiles()).query("statistic != 'word'")
    assert set(profiles["feature"]) == set(table) - {"customer", "mail", "note"}
    assert min(rule["recall"] for rule in report.rules()) > 0.9
    new = ClusterReport(model, convert(table[200:])).to_dict()
    assert new["rows"] == "new"
    assert new["new_rows"]["outside_share"] < 0.1
    for other in table.drop(columns="a"), table.assign(a=table["a"] + 1000):
        with pytest.raises(ValueError, match="describe=table"):
            ClusterReport(model, convert(other))


def test_texts_are_described_by_words_however_they_are_given():
    vectorizer = TfidfVectorizer().fit(TEXTS)
    matrix, words = vectorizer.transform(TEXTS), vectorizer.get_feature_names_out()
    steps = TfidfVectorizer(), TruncatedSVD(5, random_state=0), KMeans(3)
    for report in [
        ClusterReport(y, X, describe=TEXTS),
        ClusterReport(y, X, describe=pd.Series([None, *TEXTS[1:]])),
        ClusterReport(y, X, describe=pl.Series(TEXTS)),
        ClusterReport(y, X, describe=pd.DataFrame({"review": TEXTS})),
        ClusterReport(y, matrix, feature_names=words),
        ClusterReport(y, pd.DataFrame(matrix.toarray(), columns=words)),
        ClusterReport(make_pipeline(*steps).fit(TEXTS), TEXTS),
    ]:
        clusters = report.to_dict()["clusters"]
        found = [sorted(word["word"] for word in c["words"][:2]) for c in clusters]
        assert sorted(found) == sorted(map(sorted, TOPICS.tolist()))
        for rule in report.rules():
            assert re.fullmatch(r'mentions "[a-z]+"', rule["rule"])
            assert rule["precision"] == 1


def test_every_one_of_many_clusters_has_a_rule_and_a_profile(monkeypatch):
    monkeypatch.setattr("skclustval.report._facts.MAX_LISTED", 50)
    labels = np.arange(600) // 10
    report = ClusterReport(labels, labels[:, None] + 0.5)
    assert [(r["precision"], r["recall"]) for r in report.rules()] == [(1, 1)] * 60
    assert_array_equal(report.profiles()["value"], np.arange(60) + 0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"describe": TABLE[:50]}, "describe has 50"),
        ({"describe": ["income", "plan"]}, r"table\[columns\]"),
        ({"describe": TABLE[::-1]}, r"describe.loc\[X.index\]"),
        ({"feature_names": ["a"]}, "one for each column"),
        ({"embedding": X}, "two coordinates"),
        ({"cluster_names": ["a", "b"]}, "must list 3 names"),
        ({"cluster_names": {3: "a"}}, "has the keys 3"),
        ({"cluster_names": list("aab")}, "several clusters"),
    ],
)
def test_what_does_not_match_the_rows_is_refused(options, message):
    with pytest.raises(ValueError, match=message):
        ClusterReport(y, pd.DataFrame(X), **options)


def test_names_and_an_embedding_reach_every_plot_as_text():
    names = ["zeta $5 to $9", "<b>beta</b>", "alpha"]
    model = ClusterStability(
        HierarchicalClustering(), k_values=[2, 3, 4], n_resamples=4, random_state=0
    ).fit(X)
    embedding = pd.DataFrame(X[:, :2], columns=["$u$", "v"])
    report = ClusterReport(model, X, cluster_names=names, embedding=embedding)
    page = pickle.loads(pickle.dumps(report)).to_html()
    assert "<b>beta" not in page
    pictures = drawn_text(page)
    assert [all(name in one for name in names) for one in pictures].count(False) == 1
    assert "$u$" in pictures[0]
    assert f"0: {names[0]}" in pictures[0]
    partly = ClusterReport(y, X, cluster_names={1: "b"}).rules()
    assert [one["name"] for one in partly] == ["Cluster 0", "b", "Cluster 2"]


def test_a_badge_stands_beside_a_tight_cluster():
    X, y = make_blobs(
        90,
        centers=[[0, 0], [9, 0], [0, 9]],
        cluster_std=[0.02, 0.02, 2],
        random_state=0,
    )
    display = ClusterMapDisplay.from_labels(X, y)
    display.figure_.draw_without_rendering()
    pixels = display.ax_.transData.transform(display.points[y < 2])
    for badge in display.ax_.texts:
        assert not badge.get_bbox_patch().get_window_extent().count_contains(pixels)


def test_the_tree_shows_only_the_levels_near_the_winner():
    search = ClusterIndexSearch(k_values=range(2, 13), random_state=0).fit(X)
    shown = _diagnostics(ClusterReport(search, X)._findings)
    (tree,) = (one for one in shown if isinstance(one, ClusterTreeDisplay))
    assert [len(set(labels)) for labels in tree.labellings] == [2, 3, 4, 5]


def test_low_silhouettes_in_many_dimensions_do_not_make_clusters_weak():
    X, y = make_blobs(300, centers=7 * np.eye(3, 100), random_state=0)
    facts = ClusterReport(y, X).to_dict()
    assert facts["silhouette"] < 0.2
    assert facts["verdict"]["certainty"].startswith("The clusters are distinct")
    cloud = np.random.default_rng(0).normal(size=(300, 100))
    verdict = ClusterReport(KMeans(3).fit(cloud), cloud).to_dict()["verdict"]
    assert verdict["certainty"].startswith("The clusters overlap")


def test_a_runner_up_is_never_quoted_with_the_better_figure():
    tables = scale(load_wine().data), np.random.default_rng(0).random((150, 2))
    options, n_quoted = {"k_values": range(1, 6), "random_state": 0}, 0
    for table in tables:
        for chooser in (
            GapStatistic(n_references=10, **options),
            ClusterStability(n_resamples=4, **options),
            ClusterIndexSearch(**options),
        ):
            second = ClusterReport(chooser.fit(table), table).to_dict()["verdict"]
            if found := re.search(r"(-?[\d.]+) against (-?[\d.]*\d)", second["second"]):
                assert float(found[1]) <= float(found[2])
                n_quoted += 1
    assert 0 < n_quoted < 6
