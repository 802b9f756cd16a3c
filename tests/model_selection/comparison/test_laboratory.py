"""Batches, faulty scans, missing samples and repeats."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score

from skclustval import ClusteringComparison, ClusterReport
from skclustval.datasets import make_voltammograms
from skclustval.model_selection.comparison._scans import find_faulty_scans

AXIS = np.linspace(0, 1, 60)


def scans(seed, n_samples=36):
    """Give simulated scans of three kinds, which differ in the place of one peak."""
    kinds = np.arange(n_samples) % 3
    peaks = np.exp(-(((AXIS - 0.3 - 0.2 * kinds[:, None]) / 0.08) ** 2))
    return np.random.default_rng(seed).normal(peaks + AXIS, 0.02), kinds


def snv(X):
    X = np.asarray(X)
    return (X - X.mean(axis=1, keepdims=True)) / X.std(axis=1, keepdims=True)


def compare(X, y=None, preparations=None, **data):
    return ClusteringComparison(
        preparations or {"SNV": snv}, n_references=10, n_resamples=4, random_state=0
    ).fit(X, y, **data)


def doubt(found, code):
    return next((one for one in found.doubts_ if one.code == code), "")


def test_a_doubt_names_the_batch_that_the_clusters_follow():
    X, _ = scans(0)
    batch = pd.DataFrame({"day": np.arange(36) // 18, "operator": list("abc") * 12})
    X = X + 10 * batch[["day"]].to_numpy()
    found = compare(X, None, {"raw": None, "SNV": snv}, batch=batch)
    table = pd.DataFrame(found.results_).set_index("variant")
    assert table.loc["raw", "batch_day"] == pytest.approx(1)
    assert table.loc["SNV", "batch_day"] < 0.1
    assert table.loc["SNV", "batch"] == pytest.approx(1)
    assert "'operator'" in doubt(found.variants_["SNV"], "batch")
    assert not doubt(compare(X, batch=batch["day"].to_numpy()), "batch")


def test_flat_and_spiked_scans_are_named_and_set_aside():
    X, kinds = scans(0)
    X[4], X[20, 31] = 0, 5
    found = compare(X, kinds)
    assert "row 4 is flat and row 20 has a spike" in doubt(found, "faulty_scans")
    assert found.stray_rows_.tolist() == [4, 20]
    assert found.results_["adjusted_rand"][0] == 1
    assert len(found.labels_) == 36 and found.labels_[4] == -1


def test_no_sound_scan_is_called_faulty():
    for seed in range(20):
        X, _ = scans(seed)
        X[:3, 30] += 1  # a sharp peak of a rare kind
        assert not find_faulty_scans(X)
        assert not find_faulty_scans(
            np.random.default_rng(seed).lognormal(size=X.shape)
        )


def test_sensors_are_matched_by_their_index():
    X, kinds = scans(0)
    names = [f"s{number}" for number in range(36)]
    good = pd.DataFrame(X, names).drop(["s1", "s2"]).sample(frac=1, random_state=0)
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(36, 9)), names)
    tables, y = {"noise": noise.drop("s7"), "good": good}, pd.Series(kinds, names)
    found = compare(tables, y)
    assert found.results_["adjusted_rand"][0] == 1
    assert adjusted_rand_score(y[good.index], found.labels_) == 1
    assert_array_equal(found.predict(tables), found.labels_)
    assert all(f"'s{n}'" in doubt(found, "missing_samples") for n in (1, 2, 7))
    assert len(found.variants_["noise"].labels_) == 35
    assert "<html" in ClusterReport(found, tables).to_html()


def test_the_table_says_how_often_repeats_stay_together():
    X, _ = scans(0)
    groups = np.r_[np.arange(24) % 12, 12 + np.arange(12) // 2]
    found = compare(X, groups=groups)
    pairs = [(a, b) for a, b in combinations(range(36), 2) if groups[a] == groups[b]]
    share = np.mean([found.labels_[a] == found.labels_[b] for a, b in pairs])
    assert 0 < share < 1
    assert found.results_["repeats_together"][0] == pytest.approx(share)


def test_twelve_samples_are_enough():
    preparations = {"raw": None, "SNV": snv, "slope": np.diff}
    found = [compare(*scans(seed, 12), preparations) for seed in range(5)]
    assert sum(one.results_["adjusted_rand"][0] == 1 for one in found) >= 4


def test_three_specimens_of_each_kind_are_enough():
    found = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        kinds, specimens = np.arange(36) // 9, np.arange(36) // 3
        centres = np.array([[0, 0], [12, 0], [40, 0], [40, 25]]) @ np.eye(2, 8)
        X = rng.normal(centres[kinds] + rng.normal(size=(12, 8))[specimens], 0.3)
        found.append(compare(X, None, {"raw": None}, groups=specimens).n_clusters_)
    assert found.count(4) >= 9


def test_snv_does_not_make_groups_of_blank_scans():
    drifts = np.random.default_rng(0).normal(size=(10, 60, 50)).cumsum(axis=2)
    assert sum(compare(X).n_clusters_ == 1 for X in drifts) >= 9


def test_specimens_numbered_within_their_kind_are_doubted():
    X, _ = scans(0)
    found = compare(X, groups=np.arange(36) // 6)
    assert doubt(found, "few_specimens" if found.n_clusters_ == 1 else "repeats_apart")
    found = compare(X[::3], groups=np.arange(12) // 2)
    assert "name of its own" in doubt(found, "few_specimens")
    assert "several specimens" in doubt(
        compare(X, groups=np.arange(36) // 2), "repeats_apart"
    )
    assert not doubt(compare(X, groups=np.arange(36) % 18), "repeats_apart")


def test_a_cell_that_breaks_a_preparation_is_named():
    X = pd.DataFrame(scans(0)[0])
    X.iloc[3, 5] = np.nan
    with pytest.raises(ValueError, match=r"(?s)'PCA' failed.*column 5.*X\['probe'\]"):
        compare({"probe": X}, None, {"PCA": PCA(2)})
    with pytest.raises(ValueError, match=r"pass X\.T"):
        compare(scans(0)[0].T, scans(0)[1])


def test_a_flat_scan_is_predicted_as_noise():
    X, _ = scans(0)
    found, new = compare(X), X[:4].copy()
    new[1] = 2
    with np.errstate(invalid="ignore"):
        assert_array_equal(
            found.predict(new), np.where([0, 1, 0, 0], -1, found.labels_[:4])
        )
        new[2, 0] = np.nan
        with pytest.raises(ValueError, match="NaN"):
            found.predict(new)


def test_each_variant_knows_its_rank_and_its_p_value():
    noise = np.random.default_rng(0).normal(size=(40, 6))
    found = compare(noise, None, {"raw": None, "PCA": PCA(2)})
    assert found.p_value_ == found.results_["p_value"].min()
    second = found.variants_[found.results_["variant"][1]]
    assert second.p_value_ == found.results_["p_value"][1]
    found = compare(scans(0)[0], None, {"raw": None, "SNV": snv})
    assert "ranks number 2 of 2" in list(found.variants_.values())[1].summary()


def test_repeats_are_no_evidence_for_splitting_a_plain_group():
    found = []
    for seed in range(6):
        drinks = make_voltammograms(4, electrodes={"new": 0.9}, random_state=seed)
        slopes = {"slope": [np.diff, PCA(4)]}
        found.append(
            compare(drinks.data, None, slopes, groups=drinks.groups).n_clusters_
        )
    assert found.count(5) >= 5


def test_a_kind_with_two_specimens_is_not_merged():
    rng, kinds = np.random.default_rng(0), np.repeat([0, 1, 2, 3], [6, 9, 9, 9])
    specimens, centres = np.arange(33) // 3, [[0, 0], [30, 0], [200, 0], [200, 150]]
    X = (centres @ np.eye(2, 8))[kinds] + rng.normal(size=(11, 8))[specimens]
    found = compare(rng.normal(X, 0.3), None, {"raw": None}, groups=specimens)
    assert adjusted_rand_score(kinds, found.labels_) == 1


def test_snv_of_scans_that_already_have_it_changes_no_p_value():
    found = compare(snv(scans(0)[0]), None, {"raw": None, "SNV": snv})
    assert found.results_["p_value"][0] == found.results_["p_value"][1]


def test_sensors_are_not_matched_by_row_numbers():
    X = pd.DataFrame(scans(0)[0])
    with pytest.raises(ValueError, match="index_col"):
        compare({"whole": X, "short": X[3:].reset_index(drop=True)})
    with pytest.raises(ValueError, match="as a dict"):
        compare([X, X])


def test_flat_scans_that_break_a_preparation_are_named():
    X, _ = scans(0)
    X[:9] = 0
    with (
        np.errstate(invalid="ignore"),
        pytest.raises(ValueError, match=r"9 scan.*flat"),
    ):
        compare(X)
