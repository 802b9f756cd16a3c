import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV

from skclustval import ClusterIndexSearch, ClusterStability, make_cluster_scorer
from skclustval.cluster import HierarchicalClustering, KMedoids
from skclustval.metrics import evaluate, gower_distances, silhouette_score

CLUSTERERS = [
    KMedoids(3, metric="gower"),
    HierarchicalClustering(3, linkage="average", metric="gower"),
]


def customers(n=90):
    rng, groups = np.random.default_rng(0), np.arange(n) % 3
    table = pd.DataFrame(
        {
            "age": 25 + 20 * groups + rng.normal(0, 3, n),
            "visits": 10 * groups + rng.integers(0, 5, n),
            "channel": np.array(["web", "shop", "phone"], object)[groups],
            "member": (groups == 1).astype(object),
        }
    )
    for column in "age", "channel", "member":
        table.loc[rng.random(n) < 0.1, column] = None
    return table, groups


def naive_gower(rows, known, weights=(1, 1, 1, 1)):
    ranges = {c: known[c].max() - known[c].min() for c in ("age", "visits")}

    def distance(a, b):
        terms = [
            (abs(a[c] - b[c]) / ranges[c] if c in ranges else a[c] != b[c], weight)
            for c, weight in zip(known, weights, strict=True)
            if pd.notna(a[c]) and pd.notna(b[c])
        ]
        return sum(term * weight for term, weight in terms) / sum(w for _, w in terms)

    others = known.to_dict("records")
    return np.array([[distance(a, b) for b in others] for a in rows.to_dict("records")])


def test_equals_r_daisy():
    table = pd.DataFrame(
        {
            "x": [1.5, np.nan, 4, 10],
            "colour": ["red", "blue", None, "red"],
            "size": pd.Categorical(list("SLMS"), list("SML"), ordered=True),
            "same": 7,
        }
    )
    expected = [
        0.666666666667,
        0.264705882353,
        0.250000000000,
        0.250000000000,
        0.666666666667,
        0.401960784314,
    ]
    assert_allclose(gower_distances(table)[np.triu_indices(4, 1)], expected, 1e-9)


def test_every_container_gives_the_definition():
    table = customers(40)[0]
    expected, typed = naive_gower(table, table), table.convert_dtypes()
    for form in (
        table,
        typed,
        typed.astype({"channel": "category"}),
        table.convert_dtypes(dtype_backend="pyarrow"),
        table.to_numpy(),
        table.to_numpy().tolist(),
        pl.from_pandas(typed),
        pl.from_pandas(typed).cast({"channel": pl.Categorical}),
        pa.Table.from_pandas(typed),
        table.assign(age=table["age"] * 1e-30, visits=table["visits"] + 1.7e9),
    ):
        assert_allclose(gower_distances(form), expected, 1e-9)


def test_new_rows_use_the_learned_ranges_and_categories():
    known = customers(30)[0]
    new = pd.DataFrame(
        {"age": [200, None], "visits": 3, "channel": ["post", "shop"], "member": None}
    )
    fitted = KMedoids(3, metric="gower").fit(known)
    expected = naive_gower(new, known)[:, fitted.medoid_indices_]
    assert_allclose(fitted.transform(new), expected)


def test_the_ranges_of_two_tables_span_both():
    assert_allclose(gower_distances([[0], [6], [20]], [[7]]), [[0.35], [0.05], [0.65]])


@pytest.mark.parametrize("cut", [1, 2, 15, 29])
@pytest.mark.parametrize("hold", [pd.DataFrame, lambda t: t.to_numpy().tolist()])
def test_two_tables_give_a_block_of_their_union(cut, hold):
    table = customers(30)[0]
    table.loc[0, ["age", "channel"]] = None
    expected = naive_gower(table, table)[:cut, cut:]
    top, bottom = hold(table[:cut]), hold(table[cut:])
    assert_allclose(gower_distances(top, bottom), expected)
    assert_allclose(gower_distances(bottom, top), expected.T)


def test_either_table_may_know_a_column_s_kind():
    sizes = pd.Categorical(list("SL"), list("SML"), ordered=True)
    known = pd.DataFrame({"size": sizes, "town": ["Ely", "Rye"]})
    typed = pd.DataFrame({"size": ["M"], "town": [np.nan]})
    assert_allclose(gower_distances(typed, known), [[0.5, 0.5]])
    assert_allclose(gower_distances(known, typed), [[0.5], [0.5]])


def test_weights_and_coded_categories():
    table = customers(30)[0]
    coded = table.assign(
        channel=table["channel"].map({"web": 1, "shop": 2, "phone": 9})
    )
    expected = naive_gower(table, table, [3, 1, 1, 0])
    for options in (
        {"categorical": ["channel"], "weights": {"age": 3, "member": 0}},
        {"categorical": 2, "weights": [3, 1, 1, 0]},
    ):
        assert_allclose(gower_distances(coded, **options), expected)


def test_rows_without_overlap_can_be_given_a_distance():
    distances = gower_distances([[1, None], [None, "a"]], no_overlap=0.5)
    assert distances.tolist() == [[0, 0.5], [0.5, 0]]


def test_dates_count_by_the_time_between_them():
    days = pd.Series(pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-05", None]))
    for column in days, days.dt.tz_localize("UTC"), days.dt.date, days - days[0]:
        distances = gower_distances(pd.DataFrame({"day": column, "same": 0}))
        assert_allclose(distances[0], [0, 1 / 8, 1 / 2, 0])


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[1, "a"], [None, None]], {}, "Every cell of row 1"),
        ([[1, None], [None, "a"], [2, "b"]], {}, "Row 0 and row 1 have no filled"),
        (pd.DataFrame({"age": [1, "?"]}), {}, r"text '\?' in column 'age'"),
        (pd.DataFrame({"age": [1, np.inf]}), {}, "infinity in column 'age'"),
        (np.array([[1.5, "a"], [2, "b"]]), {}, "array of texts"),
        (pd.DataFrame({"age": [1, 2]}), {"categorical": ["Age"]}, "lists 'Age'"),
        ([[1], [2]], {"weights": [-1]}, "weights must"),
        (pd.DataFrame({"a": [1]}), {"Y": pd.DataFrame({"b": [1]})}, "the columns"),
        ([[1]], {"Y": [[1, 2]]}, "X has 1 columns, and Y has 2"),
    ],
)
def test_faults_are_named(X, options, message):
    with pytest.raises(ValueError, match=message):
        gower_distances(X, **options)


def test_cells_that_are_no_values_are_refused():
    with pytest.raises(TypeError, match="unusable cells in column 'basket'"):
        gower_distances(pd.DataFrame({"basket": [["tea"], ["jam", "tea"]]}))


def test_indices_equal_those_of_the_matrix():
    table, groups = customers()
    expected = silhouette_score(gower_distances(table), groups, metric="precomputed")
    scores = evaluate(table, groups, metric="gower")
    assert_allclose(scores["silhouette"], expected)
    assert "calinski_harabasz" in scores.abstained


@pytest.mark.parametrize("clusterer", CLUSTERERS, ids=repr)
def test_searches_find_the_segments(clusterer):
    table, groups = customers()
    search = ClusterIndexSearch(clusterer, random_state=0).fit(table)
    assert adjusted_rand_score(search.labels_, groups) == 1
    restored = pickle.loads(pickle.dumps(search))
    # One row alone has no ranges, and knows only one category.
    alone = [restored.predict(table[row : row + 1])[0] for row in range(9)]
    assert_array_equal(alone, search.labels_[:9])
    assert restored.transform(table).shape == (90, 3)
    grid = GridSearchCV(
        clusterer, {"n_clusters": [2, 3, 5]}, scoring=make_cluster_scorer("silhouette")
    )
    assert grid.fit(table).best_params_ == {"n_clusters": 3}


@pytest.mark.parametrize("clusterer", CLUSTERERS, ids=repr)
def test_a_new_row_needs_only_one_cell(clusterer):
    table = customers(300)[0]  # every medoid lacks its age
    fitted = clone(clusterer).fit(table)
    new = pd.DataFrame({"age": [25, 45, 65]}, columns=table.columns)
    assert_array_equal(fitted.predict(new), fitted.labels_[:3])


def test_stability_is_that_of_the_matrix():
    table = customers()[0]
    stability = ClusterStability(CLUSTERERS[0], k_values=[2, 3, 4], random_state=0)
    on_matrix = ClusterStability(
        KMedoids(metric="precomputed"), k_values=[2, 3, 4], random_state=0
    )
    assert_allclose(
        stability.fit(table).results_["jaccard"],
        on_matrix.fit(gower_distances(table)).results_["jaccard"],
        atol=0.05,
    )


STEPS = np.array([0, 1, 4, 10])
DAYS = pd.Timestamp("2020-03-25") + pd.to_timedelta(STEPS, "D")


@pytest.mark.parametrize(
    "cells",
    [
        DAYS.date,
        DAYS.to_period("D"),
        DAYS.tz_localize("UTC").tz_convert("Europe/Paris").to_pydatetime(),
        (DAYS - DAYS[0]).to_pytimedelta(),
        (DAYS[0] + pd.to_timedelta(STEPS, "h")).time,
    ],
    ids=["date", "period", "time zone", "duration", "time of day"],
)
def test_objects_that_tell_time_are_numbers(cells):
    distances = gower_distances(pd.DataFrame({"when": pd.Series(cells, dtype=object)}))
    assert_allclose(distances, np.abs(STEPS[:, None] - STEPS) / 10)
