import datetime as dt
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from skclustval.datasets import make_customers
from skclustval.preprocessing import TablePreparer

N = 400
MADE = make_customers(N, random_state=0)
TABLE = pd.DataFrame(MADE.data)
CLEAN = pd.DataFrame(MADE.clean).add_prefix("x")
RNG = np.random.default_rng(0)
PRICES = RNG.lognormal(7, 1, N).round(2)
DAYS = pd.Timestamp("2020") + pd.to_timedelta(RNG.integers(0, 900, N), "D")
TIMES = DAYS + pd.to_timedelta(np.arange(N) * 211, "s")


def beside(column, **options):
    return TablePreparer(**options).fit(CLEAN.assign(it=column))


def alone(column, **options):
    return TablePreparer(**options).fit_transform(pd.DataFrame({"it": column}))


def line(preparer):
    return preparer.summary().splitlines()[-1]


def test_a_customer_table():
    before = TABLE.copy()
    preparer = TablePreparer().fit(TABLE)
    Z, names = preparer.transform(TABLE), preparer.get_feature_names_out()
    assert TABLE.columns[preparer.weights_ == 0].tolist() == [
        *["customer_id", "joined", "region", "newsletter"]
    ]
    assert Z.shape == (N, len(names)) and "channel_web" in names
    assert (np.diag(np.corrcoef(Z[:, :6].T, MADE.clean.T), 6) > 0.95).all()
    pd.testing.assert_frame_equal(TABLE, before)


@pytest.mark.parametrize(
    "table",
    [
        pl.from_pandas(TABLE),
        pa.Table.from_pandas(TABLE),
        pa.RecordBatch.from_pandas(TABLE),
        TABLE.convert_dtypes(dtype_backend="pyarrow"),
        TABLE.convert_dtypes(),
        TABLE.astype({"channel": "category"}),
        TABLE.to_numpy(),
        TABLE.to_numpy().tolist(),
        TABLE.astype(str),
        TABLE.set_axis(["same"] * TABLE.shape[1], axis=1),
    ],
)
def test_the_container_changes_nothing(table):
    expected = TablePreparer().fit_transform(TABLE)
    assert_allclose(TablePreparer().fit_transform(table), expected, atol=1e-9)


def test_a_copy_with_missing_cells_is_the_one_dropped():
    copy = (1.1 * CLEAN["x0"]).mask(np.arange(N) % 10 == 0)
    assert "repeats x0" in line(beside(copy))


def test_nested_polars_columns_are_dropped():
    table = pl.from_pandas(CLEAN).with_columns(
        a=pl.struct("x0"), b=pl.concat_list("x0")
    )
    with pytest.warns(UserWarning, match="is dropped: its cells are lists"):
        assert TablePreparer().fit(table).weights_[6:].tolist() == [0, 0]


def test_a_row_gets_the_same_features_in_any_batch_and_order():
    preparer = pickle.loads(pickle.dumps(TablePreparer().fit(TABLE)))
    Z = preparer.transform(TABLE)
    for row in np.flatnonzero(TABLE.isna().any(axis=1))[:20]:
        assert_array_equal(preparer.transform(TABLE.iloc[[row]]), Z[[row]])
    assert_allclose(TablePreparer().fit_transform(TABLE[::-1])[::-1], Z)


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        (np.arange(N), "numbers the rows"),
        (RNG.permutation(3 * N)[:N] + 10**9, "numbers the rows"),
        (np.r_[np.arange(N - 3), 0, 1, 2], "numbers the rows"),
        (np.arange(N).astype(str), "numbers the rows"),
        ([f"C{row:05}" for row in range(N)], "identifier or free text"),
        ([f"called on day {day}" for day in RNG.integers(0, 999, N)], "free text"),
        ("same", "same value"),
        (None, "no cell"),
        ([[1, 2]] * N, "arrays or dicts"),
        (CLEAN["x0"].where(np.arange(N) < 40), "90% of its cells"),
        (np.exp(CLEAN["x1"] / 9), "repeats x1"),
        (pd.qcut(CLEAN["x2"], 4), "repeats x2"),
        (RNG.integers(2007, 2010, N), "unrelated"),
        (DAYS + pd.to_timedelta(RNG.integers(0, 2, N) * 5000, "D"), "unrelated"),
        (PRICES * (RNG.random(N) < 0.5), "unrelated"),
    ],
)
@pytest.mark.filterwarnings("ignore:.*its cells are lists")
def test_useless_columns_are_dropped_with_a_reason(column, reason):
    preparer = beside(column)
    assert (preparer.weights_ > 0).tolist() == [True] * 6 + [False]
    assert reason in line(preparer)


@pytest.mark.parametrize(
    ("column", "same"),
    [
        ([f"${price:,.2f}" for price in PRICES], PRICES),
        ([f"{price:.2f} €".replace(".", ",") for price in PRICES], PRICES),
        (["n/a", " ", *PRICES[2:]], [np.nan, np.nan, *PRICES[2:]]),
        ([np.inf, *PRICES[1:]], [np.nan, *PRICES[1:]]),
        (DAYS.strftime("%Y-%m-%d"), DAYS),
        *[
            (DAYS.strftime(form), DAYS)
            for form in ("%m/%d/%Y", "%d.%m.%Y", "%d/%m/%y", "%Y/%m/%d", "%d-%b-%y")
        ],
        (DAYS.strftime("%B %d, %Y"), DAYS),
        (TIMES.strftime("%m/%d/%Y %I:%M:%S %p"), TIMES),
        (TIMES.strftime("%Y-%m-%dT%H:%M:%SZ"), TIMES),
        (DAYS.date, DAYS),
        (DAYS.tz_localize("UTC"), DAYS),
        (DAYS.to_period("D"), DAYS),
        (pd.Series([dt.timedelta(hours=p) for p in PRICES], dtype=object), PRICES),
        (pd.to_timedelta(PRICES, "h"), PRICES),
        (["Yes ", "no", "yes", "NO", "no"] * 9, [1, 0, 1, 0, 0] * 9),
        (pd.Categorical(list("lmhl") * 9, list("lmh"), ordered=True), [0, 1, 2, 0] * 9),
        (["1", "2", "3"] * 9, list("abc") * 9),
    ],
)
def test_spellings_give_the_same_features(column, same):
    assert_allclose(alone(column), alone(same), atol=1e-6)


def test_a_logarithm_is_taken_only_where_it_helps():
    assert abs(stats.skew(alone(PRICES)[:, 0])) < 0.3
    small_segment = RNG.normal(10 + 12 * (np.arange(N) < 40))
    assert stats.skew(small_segment) > 2
    assert np.corrcoef(alone(small_segment)[:, 0], small_segment)[0, 1] > 0.9999


@pytest.mark.parametrize(
    ("code", "count"), [(999, 40), (-1, 40), (-999, 1), (4500, 5), (1e300, 1)]
)
def test_sentinels_and_wild_cells_are_replaced(code, count):
    ages = (45 + 9 * CLEAN.apply(stats.zscore)["x0"]).round()
    table = CLEAN.assign(x0=ages.mask(np.arange(N) < count, code))
    Z = TablePreparer().fit_transform(table)
    assert np.corrcoef(Z[:, 0], ages)[0, 1] > 0.95


def test_a_rare_group_is_not_taken_for_wild_cells():
    X = RNG.normal(size=(1000, 4))
    X[:10, :3] += 15
    Z = TablePreparer().fit_transform(X)
    assert Z[:10, :3].min() > Z[10:, :3].max() + 2


def test_new_rows_may_have_anything():
    preparer = TablePreparer().fit(TABLE)
    new = TABLE[:3].assign(channel=["pigeon", None, "WEB"], age=["?", None, 1e9])
    Z = preparer.transform(new)
    assert abs(Z).max() < 4
    assert preparer.get_feature_names_out()[6 + Z[2, 6:].argmax()] == "channel_web"
    empty = pd.DataFrame([[None] * TABLE.shape[1]], columns=TABLE.columns)
    assert np.isfinite(preparer.transform(empty)).all()


def test_rows_in_other_units_are_not_mended_silently():
    preparer = TablePreparer().fit(CLEAN)
    assert preparer.transform(CLEAN + 1000).min() > 5
    with pytest.warns(UserWarning, match="400 cells in column 'x2'"):
        preparer.transform(CLEAN.assign(x2=CLEAN["x2"] + 1000))


def test_dates_that_may_be_read_in_two_ways_are_not_guessed():
    unsettled = [f"{1 + row % 12}/{1 + row % 7}/2024" for row in range(N)]
    with pytest.warns(UserWarning, match="'it' is dropped.*day or the month"):
        assert beside(unsettled).weights_[-1] == 0
    assert (
        beside([f"1.{row % 5}.{10 + row % 3}" for row in range(N)]).kinds_[-1] != "date"
    )


def test_new_dates_are_read_in_the_order_of_fit_or_else_in_their_own():
    def written(form, rows=slice(None)):
        return pd.DataFrame({"it": DAYS.strftime(form)})[rows]

    iso, day_first = (TablePreparer().fit(written(f)) for f in ("%Y-%m-%d", "%d/%m/%Y"))
    Z, early = alone(DAYS), DAYS.day <= 12
    assert_allclose(iso.transform(written("%m/%d/%Y")), Z)
    assert_allclose(day_first.transform(written("%d/%m/%Y", early)), Z[early])
    assert_allclose(alone(DAYS.strftime("%Y%m%d").astype(int), kinds={0: "date"}), Z)
    with pytest.warns(UserWarning, match="'it', such as .* no date"):
        iso.transform(written("%m/%d/%Y", early))


@pytest.mark.parametrize("name", ["channel", "age"])
def test_a_column_that_is_mostly_unreadable_gets_a_warning(name):
    preparer = TablePreparer().fit(TABLE)
    preparer.transform(TABLE.assign(**{name: "n/a"}))  # any warning is an error
    with pytest.warns(UserWarning, match=f"column '{name}', such as 'pigeon'"):
        preparer.transform(TABLE.assign(**{name: "pigeon"}))


def test_a_weight_on_free_text_is_refused():
    with pytest.raises(ValueError, match=r"'it', which cannot be used.*free text"):
        beside([f"u{row}@example.org" for row in range(N)], weights={"it": 2})


@pytest.mark.parametrize("has_names", [False, True])
def test_rows_with_equal_known_cells_get_different_fills(has_names):
    rng = np.random.default_rng(0)
    deck = rng.integers(0, 3, 1200)
    ages = rng.normal(25 + 8 * deck, 10)
    is_blank = rng.random(1200) < 0.3
    table = pd.DataFrame({"deck": deck, "age": np.where(is_blank, np.nan, ages)})
    if has_names:
        table["name"] = [f"p{row}" for row in range(1200)]
    preparer = TablePreparer(kinds={"deck": "category", "age": "unchanged"}).fit(table)
    Z = preparer.transform(table)
    for level in range(3):
        fills, real = (Z[(deck == level) & (is_blank == b), -1] for b in (True, False))
        assert stats.ks_2samp(fills, real).statistic < 0.2
    if has_names:
        assert_array_equal(preparer.transform(table[::-3]), Z[::-3])


def test_a_filled_category_is_one_of_its_levels():
    column = pd.Series(list("abcde") * (N // 5)).mask(np.arange(N) % 3 == 0)
    table = CLEAN.assign(it=column)
    Z = TablePreparer(kinds={"it": "category"}).fit_transform(table)
    assert_array_equal(np.count_nonzero(Z[:, -5:], axis=1), 1)


def test_of_nested_categories_one_with_many_levels_goes():
    band = pd.qcut(CLEAN["x0"] + np.arange(N) % 7 / 9, 3, labels=False)
    fine = [f"m{b}-{row % 8}" for row, b in enumerate(band)]
    table = CLEAN.assign(drive=band.map("d{}".format), model=fine)
    for columns in table.columns, table.columns[::-1]:
        preparer = TablePreparer().fit(table[columns])
        assert columns[preparer.weights_ == 0].tolist() == ["model"]
        assert "subdivides drive" in preparer.summary()


def test_the_user_overrules_by_column():
    preparer = TablePreparer(
        kinds={"region": "category", "age": "unchanged", 3: "number", "basket": "drop"},
        weights={"newsletter": 2, "orders": 0},
    )
    Z = preparer.set_output(transform="pandas").fit_transform(TABLE)
    assert {"region_east", "income"} <= set(Z) and not {"orders", "basket"} & set(Z)
    assert_array_equal(Z["age"][TABLE["age"].notna()], TABLE["age"].dropna())
    assert preparer.kinds_[3] == "number" and set(Z["newsletter"]) == {-2, 2}
    assert beside(np.arange(N) % 5, kinds={"it": "category"}).kinds_[-1] == "category"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kinds": {"agee": "drop"}}, "kinds lists 'agee'"),
        ({"kinds": {"age": "numeric"}}, "must be one of"),
        ({"kinds": ["age"]}, "must be a dict"),
        ({"kinds": {"region": "number"}}, "'region'.*no number"),
        ({"kinds": {"age": "date"}}, "'age'.*no date"),
        ({"weights": {"age": -1}}, "0 or more"),
        ({"weights": dict.fromkeys(TABLE, 0)}, "No column"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        TablePreparer(**options).fit(TABLE)


@pytest.mark.parametrize(
    ("top", "kind"), [("5+", "number"), ("> 5", "number"), ("many", "category")]
)
def test_a_top_level_among_numbers_is_kept(top, kind):
    kids = np.array([*"01234" * 20, *[top] * 8])
    preparer = TablePreparer(weights={"kids": 1})
    features = preparer.fit_transform(pd.DataFrame({"kids": kids}))
    assert preparer.kinds_[0] == kind
    assert len(np.unique(features[kids == top], axis=0)) == 1
    assert len(np.unique(features, axis=0)) == 6
