"""Noise, and the order and the nulls of categories."""

import datetime
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from matplotlib.text import Text
from numpy.testing import assert_allclose
from sklearn.cluster import HDBSCAN

from skclustval import ClusteringComparison, ClusterReport
from skclustval._input import check_per_row, encode_labels, encode_names
from skclustval.cluster._path import fit_labels
from skclustval.feature_selection import MissingValueFilter
from skclustval.metrics import (
    calinski_harabasz_score,
    evaluate,
    gower_distances,
    silhouette_samples,
)
from skclustval.plot import ClusterMapDisplay, SilhouetteDisplay

B = np.array([0, 1, 2, 10, 11, 12, 20, 21, 22.0])[:, None]


def encode(labels):
    return encode_labels(check_per_row(labels, None, len(labels), "labels"))


@pytest.mark.parametrize("dtype", [int, "i1", float, str, object])
@pytest.mark.parametrize(
    ("labels", "clusters"),
    [
        ([0, 1, -2], [0, 1]),
        ([0, 1, -3, -2, -1], [0, 1]),
        ([0, 2, -3, -1], [0, 2]),
        ([-3, -1], []),
        ([-5, -3, -2, 0], [-5, -3, -2, 0]),
        ([-4, -2, -1], [-4, -2]),
        ([-2, 0, 2], [-2, 0, 2]),
        ([-3, -2], [-3, -2]),
    ],
)
def test_which_negative_labels_are_noise(labels, clusters, dtype):
    codes, names = encode(np.array(labels).astype(dtype))
    assert list(map(float, names)) == clusters
    assert codes.tolist() == [
        clusters.index(n) if n in clusters else -1 for n in labels
    ]


HOLED = np.r_[[[np.nan]], B, [[np.inf]]]


@pytest.mark.parametrize("X", [HOLED, pd.DataFrame(HOLED), np.r_[[[-40]], B, [[62]]]])
def test_hdbscan_s_unreadable_rows_are_noise(X):
    clusterer = HDBSCAN(3, copy=True).fit(HOLED)
    labels = clusterer.labels_
    assert labels[[0, -1]].tolist() == [-3, -2]
    assert calinski_harabasz_score(X, labels) == pytest.approx(300)
    assert evaluate(X, labels, sample_weight=np.ones(11))["dunn"] == pytest.approx(4)
    assert np.isnan(silhouette_samples(X, labels)).nonzero()[0].tolist() == [0, 10]
    assert len(ClusterMapDisplay.from_labels(X, labels).points) == 9
    for clustering in clusterer, labels:
        facts = ClusterReport(clustering, X).to_dict()
        assert (facts["n_clusters"], facts["n_noise"]) == (3, 2)
        assert facts["silhouette"] == pytest.approx(0.862289562290)
    assert fit_labels(clusterer, HOLED)[[0, -1]].tolist() == [-1, -1]


@pytest.mark.parametrize(("label", "noise"), [(-3, "nearest"), (-1, "exclude")])
def test_other_missing_cells_are_still_refused(label, noise):
    labels = np.r_[label, np.repeat([0, 1, 2], 3), -2]
    with pytest.raises(ValueError, match="first in row 0"):
        calinski_harabasz_score(HOLED, labels, noise=noise)


def test_weights_in_another_order_are_refused_beside_unreadable_rows():
    labels, weights = np.r_[-3, np.repeat([0, 1, 2], 3), -2], pd.Series(range(11))
    with pytest.raises(ValueError, match="another order"):
        calinski_harabasz_score(
            pd.DataFrame(HOLED), labels, sample_weight=weights[::-1]
        )


def compare(X, y):
    return ClusteringComparison({"raw": None}, k_values=[3], random_state=0).fit(X, y)


def test_known_groups_have_no_noise():
    known = np.repeat([-2, -1, 0], 3)
    assert encode_names(known)[1].tolist() == [-2, -1, 0]
    assert compare(B, known).results_["adjusted_rand"][0] == 1


def arrow(categorical):
    return pa.Table.from_pandas(pd.DataFrame({"c": categorical}))["c"]


HOLDERS = {
    "Categorical": lambda c: c,
    "pandas": pd.Series,
    "pandas on Arrow": lambda c: pd.Series(pd.arrays.ArrowExtensionArray(arrow(c))),
    "Arrow": arrow,
    "Arrow array": lambda c: arrow(c).chunk(0),
    "Arrow chunks": lambda c: pa.chunked_array(
        [arrow(c).chunk(0)[:2], arrow(c).chunk(0)[2:]]
    ),
    "polars": lambda c: pl.Series(
        arrow(c).to_pylist(), dtype=pl.Enum(list(c.categories))
    ),
}
FRAMES = {"pandas": pd.DataFrame, "Arrow": pa.table, "polars": pl.DataFrame}
SIZES = ["small", "medium", "large"]


def frame(holder, categorical, **others):
    make = FRAMES.get(holder.split()[0], pd.DataFrame)
    return make({"c": HOLDERS[holder](categorical), **others})


@pytest.mark.parametrize("holder", HOLDERS)
def test_a_null_among_categories_stays_missing(holder):
    holed = pd.Categorical(["a", None, "b", "a"])
    for labels in HOLDERS[holder](holed), frame(holder, holed):
        with pytest.raises(ValueError, match="label of row 1 is missing"):
            calinski_harabasz_score(B[:4], labels)
    table = frame(holder, holed, x=[0, 0, 0, 1])
    assert_allclose(gower_distances(table)[1], [0, 0, 0, 1])
    assert_allclose(MissingValueFilter().fit(table).missing_shares_, [0.25, 0])


@pytest.mark.parametrize(
    ("kind", "null_encoding"),
    [(pa.string(), "mask"), (pa.string(), "encode"), (pa.string_view(), "mask")],
)
def test_every_way_in_which_arrow_stores_a_null(kind, null_encoding):
    def column(*chunks):
        arrays = [pa.array(chunk, kind) for chunk in chunks]
        return pa.chunked_array([a.dictionary_encode(null_encoding) for a in arrays])

    table = pa.table(
        {"c": column(["a", None], ["b"]), "empty": column([None] * 3), "x": [0, 0, 0]}
    )
    assert_allclose(MissingValueFilter().fit(table).missing_shares_, [1 / 3, 1, 0])
    assert_allclose(gower_distances(table)[0], [0, 0, 0.5])


def test_a_null_among_categories_of_numbers_is_located():
    holed = pd.Categorical([1, None, 2, 1])
    with pytest.raises(ValueError, match="column 'c', first in row 1"):
        calinski_harabasz_score(frame("Arrow", holed), [0, 0, 1, 1])
    with pytest.raises(ValueError, match="row 1 has nan"):
        calinski_harabasz_score(B[:4], [0, 0, 1, 1], sample_weight=arrow(holed))


@pytest.mark.parametrize("holder", HOLDERS)
def test_ordered_categories_keep_their_order(holder):
    sizes = pd.Categorical(np.repeat(SIZES[::-1], 3), ["tiny", *SIZES], ordered=True)
    assert_allclose(gower_distances(frame(holder, sizes))[0, ::3], [0, 0.5, 1])
    codes, names = encode(HOLDERS[holder](sizes))
    assert (codes[::3].tolist(), names.tolist()) == ([2, 1, 0], SIZES)


@pytest.mark.parametrize("holder", ["Categorical", "pandas", "Arrow"])
@pytest.mark.parametrize(
    "order",
    [
        [2, 0, 1],
        [0.5, 2.5, 1.5],
        [datetime.date(2020, 1, day) for day in (3, 1, 2)],
        pd.to_datetime(["2020-01-03", "2020-01-01", "2020-01-02"]).as_unit("ns"),
        pd.to_datetime(["2020-01-03", "2020-01-01", "2020-01-02"], utc=True),
    ],
    ids=["integers", "floats", "dates", "nanoseconds", "time zone"],
)
def test_categories_of_any_type_keep_their_order(holder, order):
    values = pd.Categorical.from_codes([2, 0, 1], order, ordered=True)
    assert encode(HOLDERS[holder](values))[0].tolist() == [2, 0, 1]
    assert_allclose(gower_distances(frame(holder, values))[0], [0, 1, 0.5])


@pytest.mark.parametrize(
    ("order", "is_ordered"),
    [(list(map(str, range(12))), False), (list("qwertyuiopas"), True)],
)
def test_clusters_are_shown_in_their_own_order(order, is_ordered):
    codes = np.arange(36) % 12
    X, labels = np.c_[codes, np.arange(36) / 99], np.array(order)[codes]
    labels = pd.Categorical(labels, order if is_ordered else None, is_ordered)
    clusters = ClusterReport(labels, X).to_dict()["clusters"]
    assert [cluster["label"] for cluster in clusters] == order
    assert list(SilhouetteDisplay.from_labels(X, labels).names) == order
    assert list(ClusterMapDisplay.from_labels(X, labels).names) == order


def test_known_groups_are_shown_in_their_own_order():
    known = pd.Categorical(np.repeat(SIZES, 3), SIZES, ordered=True)
    display = ClusterMapDisplay.from_labels(B, np.repeat([0, 1, 2], 3), y=known)
    figure = pickle.loads(pickle.dumps(display)).plot().figure_
    shown = [text.get_text().removeprefix("known: ") for text in figure.findobj(Text)]
    assert [text for text in shown if text in SIZES] == SIZES
    assert list(compare(B, known).known_groups_[0].groups) == SIZES
