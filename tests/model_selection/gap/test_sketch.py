import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import AgglomerativeClustering
from sklearn.datasets import make_blobs

from skclustval import GapStatistic
from skclustval._statistics import Data
from skclustval.cluster import KMeans, path_for
from skclustval.datasets import make_voltammograms
from skclustval.model_selection import _gap_sketch
from skclustval.model_selection._gap_curve import GapSettings, References

K = [1, 2, 3, 5, 8]
SCANS = make_voltammograms(10, n_potentials=200, random_state=0)
WIDE = make_blobs(400, 100, centers=5, random_state=0)[0]


def references(X, n_references="auto", groups=None, clusterer=None, most_k=8):
    path = path_for(clusterer or KMeans(random_state=0))
    return References(GapSettings(n_references), Data(X), path, 0, most_k, groups)


@pytest.fixture
def short(monkeypatch):
    monkeypatch.setattr(_gap_sketch, "MAX_ROWS", 2000)


@pytest.mark.parametrize(
    ("X", "groups"),
    [(WIDE, None), (SCANS.data["poor"], SCANS.groups)],
    ids=["box", "repeats"],
)
def test_leading_axes_give_the_curve_of_all_axes(X, groups):
    found, expected = (
        references(X, n, groups).log_w(K, range(20)) for n in ("auto", 20)
    )
    assert not np.allclose(found, expected, rtol=0, atol=1e-6)
    spread = expected.std(axis=0)
    assert (abs((found - expected).mean(axis=0)) < 0.3 * spread).all()
    assert_allclose(found.std(axis=0), spread, rtol=0.2)


def test_a_cube_keeps_all_its_axes():
    X = np.random.default_rng(0).normal(size=(3000, 30))
    found, expected = (references(X, n).log_w(K, range(1)) for n in ("auto", 1))
    assert_array_equal(found, expected)


@pytest.mark.usefixtures("short")
def test_short_references_give_the_curve_and_error_of_whole_ones():
    X = make_blobs(10_000, 3, centers=4, random_state=0)[0]
    sketched, whole = references(X), references(X, 40)
    assert (sketched.n_rows, whole.n_rows) == (2000, 10_000)
    found, expected = sketched.log_w(K, range(100)), whole.log_w(K, range(40))
    shift = found.mean(axis=0) - expected.mean(axis=0)
    # Fewer rows are fitted a little more closely.
    assert (abs(shift / found.std(axis=0) + 0.5) < 1).all()
    scaled = found.std(axis=0) * np.sqrt(sketched.row_share)
    assert_allclose(scaled, expected.std(axis=0), rtol=0.35)


@pytest.mark.usefixtures("short")
def test_short_references_find_few_clusters_in_noise():
    gap, ones = GapStatistic(k_values=range(1, 4)), 0
    for seed in range(20):
        X = np.random.default_rng(seed).random((10_000, 2)) * [1, 0.3]
        picks = gap.set_params(random_state=seed).fit(X).k_by_rule_
        ones += picks["auto"] == picks["tibshirani"] == 1
    assert ones >= 16


@pytest.mark.usefixtures("short")
def test_a_sketched_fit_says_so_scores_alike_and_ignores_n_jobs():
    X = make_blobs(4000, 24, centers=3, random_state=0)[0]
    gap = GapStatistic(k_values=range(1, 5), n_jobs=1, random_state=0).fit(X)
    assert gap.n_clusters_ == 3
    assert "Each reference had 2,000 rows" in gap.summary()
    assert gap.score(X) == pytest.approx(gap.best_score_)
    expected = gap.gap_
    assert_array_equal(gap.set_params(n_jobs=2).fit(X).gap_, expected)


@pytest.mark.usefixtures("short")
@pytest.mark.parametrize(
    "options",
    [
        {"clusterer": KMeans(n_init=1)},
        {"clusterer": AgglomerativeClustering()},
        {"most_k": 20},
    ],
    ids=["one start", "ward", "many clusters"],
)
def test_rows_are_kept_where_the_curve_depends_on_them(options):
    X = np.random.default_rng(0).random((5000, 2))
    assert references(X, **options).row_share == 1
