import base64
import json
import os
import re
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from html import unescape

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.cluster import DBSCAN
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.impute import SimpleImputer
from sklearn.metrics import pairwise_distances, silhouette_samples
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from skclustval import (
    AutoCluster,
    ClusterIndexSearch,
    ClusteringComparison,
    ClusterReport,
    ClusterStability,
    FullDataSplit,
    GapStatistic,
    make_cluster_scorer,
)
from skclustval.cluster import HierarchicalClustering, KMeans
from skclustval.metrics import silhouette_score

X, y = make_blobs(90, centers=7 * np.eye(3), cluster_std=0.8, random_state=0)
K = {"k_values": range(1, 6), "random_state": 0}
MARKUP = "<img src=x onerror=alert(1)> $a$ {{ 7*7 }} \"' 名"


def plots(page):
    return re.findall(r'<img src="data:[^"]+" alt="([^"]+)"', page)


def test_the_facts_equal_a_direct_computation():
    names = [f"s{row}" for row in range(90)]
    table = pd.DataFrame(X, index=names, columns=["a", "b", "c"])
    facts = ClusterReport(y, table, y=y % 2).to_dict()
    widths, distances = silhouette_samples(X, y), pairwise_distances(X)
    assert facts["silhouette"] == pytest.approx(widths.mean())
    for label, cluster in enumerate(facts["clusters"]):
        rows = np.flatnonzero(y == label)
        assert (cluster["label"], cluster["size"]) == (label, 30)
        assert cluster["known_groups"] == {str(label % 2): 30}
        assert cluster["silhouette"] == pytest.approx(widths[rows].mean())
        medoid = rows[distances[np.ix_(rows, rows)].sum(axis=1).argmin()]
        assert cluster["typical"][0]["name"] == names[medoid]
        worst, doubtful = rows[widths[rows].argmin()], cluster["ambiguous"][0]
        assert doubtful["position"] == worst
        to_clusters = pd.Series(distances[worst]).groupby(y).mean()
        assert doubtful["neighbor"] == to_clusters.drop(label).idxmin()
        means = table.iloc[rows].mean()
        name = ((means - table.mean()) / table.std()).abs().idxmax()
        assert cluster["features"][0]["name"] == name
        assert cluster["features"][0]["mean"] == pytest.approx(means[name])
        assert doubtful["values"][0] == table[name].iloc[worst]


def test_a_pipeline_is_measured_in_its_space_and_described_in_original_units():
    table = pd.DataFrame({"pay": 1e4 * X[:, 0], "plan": np.array(list("abc"))[y]})
    table.loc[::10, "pay"] = np.nan
    scale = make_pipeline(SimpleImputer(), StandardScaler())
    prepare = make_column_transformer((scale, ["pay"]), (OneHotEncoder(), ["plan"]))
    pipe = make_pipeline(prepare, KMeans(3, random_state=0)).fit(table)
    before, labels = table.copy(), pipe[-1].labels_
    facts = ClusterReport(pipe, table).to_dict()
    expected = silhouette_score(prepare.transform(table), labels)
    assert facts["silhouette"] == pytest.approx(expected)
    pay = [f for c in facts["clusters"] for f in c["features"] if f["name"] == "pay"]
    means = table["pay"].groupby(labels).mean()
    assert max(f["mean"] for f in pay) == pytest.approx(means.max())
    gower = silhouette_score(table, labels, metric="gower")
    assert ClusterReport(labels, table).to_dict()["silhouette"] == pytest.approx(gower)
    pd.testing.assert_frame_equal(table, before)


@pytest.mark.parametrize(
    ("estimator", "words", "diagnostic"),
    [
        (GapStatistic(**K), "rules for reading the gap", "Gap statistic"),
        (ClusterIndexSearch(calibrate=True, **K), "p-value", "Candidates"),
        (ClusterStability(n_resamples=6, **K), "strength", "Candidates"),
        (AutoCluster(**K), "reliability", "Candidates"),
    ],
    ids=["gap", "search", "stability", "auto"],
)
def test_the_verdict_of_a_chooser(estimator, words, diagnostic):
    report = ClusterReport(make_pipeline(StandardScaler(), estimator).fit(X), X)
    verdict = report.to_dict()["verdict"]
    assert verdict["headline"] == "3 clusters in 90 rows"
    assert words in verdict["certainty"]
    assert "against a single cloud" in verdict["certainty"]
    assert verdict["runner_up"]["n_clusters"] != 3
    assert verdict["doubts"] == estimator.doubts_
    assert repr(report).startswith("3 clusters in 90 rows.")
    drawn = plots(report.to_html())
    assert drawn[:3] == ["Map", "Profiles", diagnostic]
    assert "How clusters split" in drawn
    assert ("Consensus" in drawn) == isinstance(estimator, ClusterStability)


def test_the_runner_up_is_the_second_in_rank():
    search = ClusterIndexSearch(random_state=0).fit(X)
    (second,) = search.results_["k"][search.results_["rank"] == 2]
    verdict = ClusterReport(search, X).to_dict()["verdict"]
    assert verdict["runner_up"]["n_clusters"] == second
    grid = GridSearchCV(
        KMeans(random_state=0),
        {"n_clusters": range(2, 6)},
        scoring=make_cluster_scorer("silhouette"),
        cv=FullDataSplit(),
    ).fit(X)
    verdict = ClusterReport(grid, X).to_dict()["verdict"]
    assert verdict["second"].startswith(f"n_clusters={second}")


def test_a_comparison_is_reported_on_its_winning_sensor():
    sensors = {"noisy": np.random.default_rng(0).random((90, 5)), "clear": X}
    comparison = ClusteringComparison(
        {"raw": None}, k_values=[2, 3], n_references=20, n_resamples=4, random_state=0
    )
    report = ClusterReport(comparison.fit(sensors), sensors)
    facts = report.to_dict()
    assert facts["verdict"]["method"].startswith("clear ranks first of 2")
    assert facts["verdict"]["runner_up"]["setting"] == "noisy"
    assert facts["silhouette"] == pytest.approx(silhouette_score(X, y))
    assert plots(report.to_html())[2] == "Variants"


@pytest.mark.parametrize(
    ("labels", "headline", "drawn"),
    [
        (np.zeros(90), "1 cluster in 90 rows", ["Map"]),
        (np.full(90, -1), "0 clusters in 90 rows, of which 90 are noise", ["Map"]),
        (np.arange(90), "90 clusters in 90 rows", ["Map", "Profiles"]),
    ],
    ids=["one", "noise", "singletons"],
)
def test_partitions_without_a_silhouette(labels, headline, drawn):
    report = ClusterReport(labels, X)
    facts = json.loads(json.dumps(report.to_dict(), allow_nan=False))
    assert (facts["verdict"]["headline"], facts["silhouette"]) == (headline, None)
    assert plots(report.to_html()) == drawn


def test_sparse_input_and_distances_give_the_same_facts():
    distances = pairwise_distances(X)
    dense, *others = (
        ClusterReport(DBSCAN(0.9, metric=metric).fit(table), table)
        for table, metric in [
            (X, "euclidean"),
            (sparse.csr_array(X), "euclidean"),
            (distances, "precomputed"),
        ]
    )
    expected = dense.to_dict()
    assert expected["n_noise"] > 0
    for report, n_plots in zip(others, [3, 2], strict=True):
        facts = report.to_dict()
        assert facts["verdict"]["certainty"] == expected["verdict"]["certainty"]
        assert facts["silhouette"] == pytest.approx(expected["silhouette"])
        assert len(plots(report.to_html())) == n_plots


def test_documents_are_described_by_their_words():
    documents = ["cat cat dog", "cat mouse", "tax tax law", "tax court"] * 3
    pipe = make_pipeline(TfidfVectorizer(), KMeans(2, random_state=0)).fit(documents)
    cluster = ClusterReport(pipe, documents).to_dict()["clusters"][pipe[-1].labels_[0]]
    assert next(f["name"] for f in cluster["features"] if f["contrast"] > 0) == "cat"


def test_many_rows_are_sampled_and_the_page_says_so():
    X, y = make_blobs(100_000, 2, random_state=0)
    report = ClusterReport(y, X)
    facts, page = report.to_dict(), report.to_html()
    assert facts["n_measured"] < 5000
    assert sum(cluster["size"] for cluster in facts["clusters"]) == 100_000
    assert "Silhouettes are estimates" in page
    assert len(page) < 2e6


def test_drawing_is_repeatable_and_leaves_pyplot_alone():
    report, style = ClusterReport(y, X), dict(plt.rcParams)
    fragment = report._repr_html_()
    assert fragment.strip() in report.to_html()
    assert "<html" not in fragment
    assert not plt.get_fignums()
    assert dict(plt.rcParams) == style


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    table = pd.DataFrame(
        X, columns=[MARKUP, "mean_basket_value_last_year", "c"], index=[MARKUP] * 90
    )
    tree = HierarchicalClustering(3).fit(table)
    known = np.array([MARKUP, "b", "c"])[y]
    path = tmp_path_factory.mktemp("report") / "report.html"
    ClusterReport(tree, table, y=known, title=MARKUP).to_html(path)
    return path


def test_the_file_is_escaped_and_refers_to_nothing_else(page):
    html = page.read_text(encoding="utf-8")
    assert "<img src=x" not in html
    assert MARKUP in unescape(html)
    sources = re.findall(r'(?:src|href)="([^"]*)"', html)
    assert all(source.startswith("data:") for source in sources)
    assert not re.search(r"url\(|@import|<script", html)
    assert plots(html) == ["Map", "Profiles", "Silhouettes", "Dendrogram"]
    profile = base64.b64decode(sources[-3].partition(",")[2]).decode()
    assert "&lt;img src=x" in profile


BROWSER = next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])),
    None,
)
PROBE = """<body><script>
const found = [];
function probe(frame) {
  const page = frame.contentDocument, root = page.documentElement;
  found.push({
    headline: page.querySelector("h1").textContent,
    title: page.title,
    decoded: [...page.images].map(image => image.naturalWidth > 0),
    overflow: root.scrollWidth - root.clientWidth,
    clipped: [...page.querySelectorAll("table, th, td")]
      .map(cell => cell.tagName == "TABLE" ? cell.parentElement : cell)
      .filter(box => box.scrollWidth > box.clientWidth + 1).length,
    requests: frame.contentWindow.performance.getEntriesByType("resource").length,
  });
  document.querySelector("pre").textContent = JSON.stringify(found);
}
</script><pre></pre>
<iframe src="report.html" width="360" onload="probe(this)"></iframe>
<iframe src="report.html" width="1300" onload="probe(this)"></iframe>
"""


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium or Chrome")
def test_a_browser_shows_the_page_wide_and_narrow(page):
    probe = page.with_name("probe.html")
    probe.write_text(PROBE)
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    command = [
        *(BROWSER, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run"),
        *("--disable-background-networking", "--disable-component-update"),
        *("--disable-sync", f"--user-data-dir={page.parent / 'profile'}"),
        *["--no-sandbox"] * is_root,
        *("--allow-file-access-from-files", "--dump-dom", probe.as_uri()),
    ]
    dom = subprocess.run(
        command, capture_output=True, encoding="utf-8", timeout=120, check=True
    ).stdout
    found = json.loads(unescape(re.search(r"<pre>(.*?)</pre>", dom)[1]))
    expected = {
        "headline": "3 clusters in 90 rows",
        "title": MARKUP,
        "decoded": [True] * 4,
        "overflow": 0,
        "clipped": 0,
        "requests": 0,
    }
    assert found == [expected, expected]


def test_dates_and_durations_keep_their_units():
    days = pd.to_timedelta([0, 2, 4, 100, 102, 104], "D")
    sampled = pd.Timestamp("2020-01-01") + days
    table = pd.DataFrame({"at": sampled, "day": sampled.date, "waited": days / 24})
    facts = ClusterReport([0, 0, 0, 1, 1, 1], table).to_dict()
    first = facts["clusters"][0]
    assert {one["name"]: one["texts"] for one in first["features"]} == {
        "at": ["2020-01-03", "2020-02-22"],
        "day": ["2020-01-03", "2020-02-22"],
        "waited": ["0.08 days", "2.17 days"],
    }
    assert set(first["typical"][0]["texts"]) == {"2020-01-03", "0.08 days"}
    assert json.loads(json.dumps(facts)) == facts


def test_rows_of_unknown_group_do_not_count_against_the_clusters():
    partly = np.where(np.arange(len(y)) % 3, y, np.nan)
    assert ClusterReport(y, X, y=partly).to_dict()["adjusted_rand"] == 1


def test_pages_drawn_on_several_threads_leave_the_settings_alone():
    report = ClusterReport(y, X)
    with plt.rc_context({"font.size": 23}), ThreadPoolExecutor(4) as pool:
        before = dict(plt.rcParams)
        pages = set(pool.map(lambda _: report.to_html(), range(4)))
        assert dict(plt.rcParams) == before
    assert len(pages) == 1


def test_known_groups_give_a_confusion_matrix():
    X, labels = np.arange(7.0)[:, None], [0, 0, 0, 1, 1, 1, -1]
    y = ["tea", "tea", "gin", "gin", "gin", "gin", "tea"]
    report = ClusterReport(labels, X, y=y)
    assert report.to_dict()["confusion"] == {
        "groups": ["tea", "gin"],
        "clusters": [0, 1, "noise"],
        "counts": [[2, 0, 1], [1, 3, 0]],
    }
    assert "Known groups by cluster" in report.to_html()
    assert ClusterReport(labels, X).to_dict()["confusion"] is None


def test_a_signal_is_described_by_bands_and_not_by_neighbouring_columns():
    rng, x, labels = (
        np.random.default_rng(0),
        np.linspace(2000, 1000, 201),
        np.arange(80) % 2,
    )
    peaks = np.exp(-(((x - [[1700], [1200]]) / [[90], [20]]) ** 2))
    X = np.outer(labels, [1, -0.7] @ peaks) + rng.normal(size=(80, 1))
    X[labels == 1] -= X[labels == 1, 0].mean() - X[labels == 0, 0].mean()
    report = ClusterReport(labels, pd.DataFrame(X, columns=x))
    broad, narrow = (one["band"] for one in report.to_dict()["clusters"][1]["features"])
    assert broad == {"first": "1775", "last": "1625", "peak": "1700"}
    assert narrow == {"first": "1215", "last": "1185", "peak": "1200"}
    assert "1775 to 1625, most at 1700" in report.to_html()
