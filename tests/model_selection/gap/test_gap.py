import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.cluster import DBSCAN, AgglomerativeClustering
from sklearn.datasets import load_wine, make_blobs
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skclustval import GapStatistic
from skclustval._null import references as _references
from skclustval.cluster import KMeans
from skclustval.model_selection.gap._rules import PUBLISHED_RULES
from tests.model_selection.shapes import LATTICE, NINE_SQUARES, THREE_SQUARES
from tests.oracle import load_table, load_values

ORACLE = load_values("gap")
R_NAMES = {
    "tibshirani": "Tibs2001SEmax",
    "first_max": "firstmax",
    "first_se_max": "firstSEmax",
    "global_max": "globalmax",
    "global_se_max": "globalSEmax",
}
CURVES = [
    (table, setting) for table, runs in ORACLE["clusGap"].items() for setting in runs
]


def picks(gap, se):
    return {
        R_NAMES[name]: 1 + rule(np.array(gap), np.array(se))
        for name, rule in PUBLISHED_RULES.items()
    }


@pytest.mark.filterwarnings("ignore:The choice of")
@pytest.mark.parametrize(("table", "setting"), CURVES)
def test_curves_agree_with_clusgap(table, setting):
    expected, n = ORACLE["clusGap"][table][setting], 300
    gap = GapStatistic(
        AgglomerativeClustering(),
        k_values=range(1, 9),
        n_references=n,
        reference="pca" if expected["spaceH0"] == "scaledPCA" else "box",
        distance_power=expected["d.power"],
        random_state=0,
    ).fit(load_table(table))
    # clusGap's W is half of the paper's.
    assert_allclose(gap.log_w_ - np.log(2), expected["logW"], rtol=1e-9)
    bound = 4 * np.array(expected["SE.sim"]) * np.sqrt(1 / 500 + 1 / n)
    assert (abs(gap.expected_log_w_ - np.log(2) - expected["E.logW"]) < bound).all()
    assert_allclose(gap.gap_se_, expected["SE.sim"], rtol=0.25)
    assert picks(expected["gap"], expected["SE.sim"]) == expected["maxSE"]


@pytest.mark.parametrize("case", ORACLE["maxSE_cases"], ids=lambda case: case["name"])
@pytest.mark.parametrize("factor", [1, 2])
def test_rules_agree_with_maxse(case, factor):
    assert (
        picks(case["f"], factor * np.array(case["SE.f"])) == case[f"SE.factor={factor}"]
    )


@pytest.mark.parametrize(
    ("X", "k"),
    [(THREE_SQUARES, 3), (LATTICE, 1), (NINE_SQUARES, 9)],
    ids=["3", "1", "9"],
)
def test_default_rule(X, k):
    assert GapStatistic(k_values=range(1, 13), random_state=0).fit(X).n_clusters_ == k


def test_default_rule_ignores_a_late_drift():
    X = StandardScaler().fit_transform(load_wine().data)
    gap = GapStatistic(k_values=range(1, 21), random_state=0).fit(X)
    assert gap.n_clusters_ == 3
    assert gap.k_by_rule_["global_max"] > 10


@pytest.mark.parametrize("draw", ["random", "standard_normal"])
def test_noise_is_one_cluster(draw):
    rng = np.random.default_rng(0)
    for n_features in (2, 3, 5, 10, 30):
        X = getattr(rng, draw)((200, n_features))
        assert GapStatistic(n_references=30, random_state=0).fit(X).n_clusters_ == 1


def test_short_range_warns():
    with pytest.warns(UserWarning, match="too short"):
        gap = GapStatistic(k_values=[1, 2, 3], random_state=0).fit(THREE_SQUARES)
    assert gap.n_clusters_ == 3


def test_range_without_one_cluster():
    assert (
        GapStatistic(k_values=[3, 5, 9], random_state=0).fit(THREE_SQUARES).n_clusters_
        == 3
    )


def test_k_beyond_the_distinct_rows_is_invalid():
    X = np.repeat([0.0, 1, 5], 3)[:, None]
    gap = GapStatistic(k_values=range(1, 6), random_state=0).fit(X)
    results = pd.DataFrame(gap.results_)
    assert gap.n_clusters_ == 3
    assert results["valid"].tolist() == [True, True, True, False, False]
    assert results["n_clusters"].tolist() == [1, 2, 3, 3, 3]


@pytest.mark.parametrize("backend", ["threading", "loky"])
@pytest.mark.parametrize(
    "estimator", [None, GaussianMixture()], ids=["kmeans", "mixture"]
)
def test_n_jobs_changes_nothing(estimator, backend):
    gap = GapStatistic(estimator, k_values=range(1, 5), n_references=5, random_state=0)
    expected = gap.set_params(n_jobs=1).fit(THREE_SQUARES).gap_
    with parallel_config(backend=backend):
        assert_array_equal(gap.set_params(n_jobs=2).fit(THREE_SQUARES).gap_, expected)


def test_references_are_drawn_where_the_last_step_looks():
    seen = []

    def shuffle_columns(X, rng):
        seen.append(X)
        return rng.permuted(X, axis=0)

    pipeline = make_pipeline(StandardScaler(), KMeans())
    gap = GapStatistic(
        pipeline, reference=shuffle_columns, n_references=3, random_state=0
    )
    gap.fit(THREE_SQUARES)
    assert len(seen) == gap.n_references_ == 3
    assert_allclose(seen[0].std(axis=0), 1)


def test_shift_and_unit_leave_the_gap_unchanged():
    X = make_blobs(90, n_features=3, random_state=0)[0]
    gap = GapStatistic(k_values=range(1, 5), n_references=5, random_state=0)
    expected = gap.fit(X).gap_
    for moved in (X + 1.7e9, X * 1e-9):
        assert_allclose(gap.fit(moved).gap_, expected, atol=1e-5)


def test_a_failure_on_a_reference_names_k_and_cause():
    class Fussy(GaussianMixture):
        def fit_predict(self, X, y=None):
            if self.n_components == 4 and not np.array_equal(X, THREE_SQUARES):
                raise ArithmeticError("singular")
            return super().fit_predict(X)

    with pytest.raises(
        RuntimeError, match=r"reference.*k = 4.*ArithmeticError: singular"
    ):
        GapStatistic(Fussy(), k_values=range(1, 6)).fit(THREE_SQUARES)


def test_auto_stops_early_on_large_data_but_a_count_is_honoured():
    X = make_blobs(5000, n_features=4, centers=4, random_state=0)[0]
    gap = GapStatistic(k_values=range(1, 7), random_state=0).fit(X)
    assert gap.n_clusters_ == 4
    assert gap.results_["n_references"][0] < 100
    assert "settled" in gap.summary()
    assert gap.set_params(n_references=11).fit(X).n_references_ == 11


def test_auto_draws_more_while_the_choice_is_open():
    noise = np.random.default_rng(0).random((6, 5000, 1))
    gap = GapStatistic(k_values=range(1, 7), rule="global_max", random_state=0)
    assert sum(gap.fit(X).n_references_ == 100 for X in noise) >= 2


def test_score_is_the_chosen_gap():
    gap = GapStatistic(random_state=0).fit(THREE_SQUARES)
    assert gap.score(THREE_SQUARES) == pytest.approx(gap.gap_[2])


@pytest.mark.parametrize(
    ("parameters", "X", "message"),
    [
        ({"rule": "best"}, LATTICE, "rule must be one of"),
        ({"n_references": 0}, LATTICE, "n_references"),
        ({"k_values": 5}, LATTICE, r"range\(2, 11\)"),
        ({"estimator": DBSCAN()}, LATTICE, "has none"),
        ({}, sparse.eye_array(9, 10**7), "TruncatedSVD"),
        ({}, np.ones((9, 2)), "all the same"),
        (
            {
                "estimator": AgglomerativeClustering(
                    metric="precomputed", linkage="single"
                )
            },
            1 - np.eye(9),
            "feature space",
        ),
    ],
)
def test_refusals(parameters, X, message):
    with pytest.raises(ValueError, match=message):
        GapStatistic(**parameters).fit(X)


def test_sparse_input_gives_the_curve_of_dense_input():
    dense, from_sparse = (
        GapStatistic(k_values=[1, 2, 3, 4], n_references=5, random_state=0).fit(X)
        for X in (THREE_SQUARES, sparse.csr_array(THREE_SQUARES))
    )
    assert from_sparse.n_clusters_ == 3
    assert_allclose(from_sparse.gap_[:3], dense.gap_[:3])


def test_large_references_in_float32_give_the_same_gap(monkeypatch):
    gap = GapStatistic(k_values=range(1, 5), random_state=0).fit(THREE_SQUARES)
    expected, error = gap.gap_, gap.gap_se_ * np.sqrt(2 / 100)
    monkeypatch.setattr(_references, "LARGE_REFERENCE", 0)
    halved = gap.fit(THREE_SQUARES).gap_
    assert (halved != expected).all()
    assert (abs(halved - expected) < 4 * error).all()
