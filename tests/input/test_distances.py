"""Matrices and functions of distances keep the same rules."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import haversine_distances

from skclustval import GapStatistic
from skclustval._input import check_dissimilarities, check_radians
from skclustval._statistics.distances import make_metric
from skclustval.cluster import KMedoids
from skclustval.metrics import silhouette_score

X, y = np.random.default_rng(0).normal(size=(60, 3)), np.arange(60) % 3


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("at", [(0, 1), (3, 200), (299, 5), (290, 299), (130, 131)])
def test_one_asymmetric_distance_is_found_anywhere(at, dtype):
    line = np.arange(300, dtype=dtype)
    distances = abs(line[:, None] - line)
    check_dissimilarities(distances)
    distances[at] += 1
    with pytest.raises(ValueError, match="not symmetric"):
        check_dissimilarities(distances)


def cosine(a, b):
    return a @ b / np.linalg.norm(a) / np.linalg.norm(b)


def test_a_function_may_round_and_be_undefined_on_the_diagonal():
    twice, labels = np.r_[X, 3 * X], np.r_[y, y]
    value = silhouette_score(twice, labels, metric=lambda a, b: 1 - cosine(a, b))
    assert value == pytest.approx(silhouette_score(twice, labels, metric="cosine"))
    angles = np.arccos([[np.clip(cosine(a, b), -1, 1) for a in X] for b in X])
    value = silhouette_score(X, y, metric=lambda a, b: np.arccos(cosine(a, b)))
    assert value == pytest.approx(silhouette_score(angles, y, metric="precomputed"))


@pytest.mark.parametrize("row", [0, 17, 59])
@pytest.mark.parametrize(
    ("is_faulty", "value", "message"),
    [
        (lambda a, b: a and b, 5, "diagonal"),
        (lambda a, b: a and not b, 50, "not symmetric"),
        (lambda a, b: a != b, -1, "negative"),
        (lambda a, b: a != b, np.inf, "undefined"),
    ],
)
def test_a_function_that_fails_on_one_row(row, is_faulty, value, message):
    def metric(a, b):
        faulty = is_faulty(a[0] == X[row, 0], b[0] == X[row, 0])
        return value if faulty else np.abs(a - b).sum()

    with pytest.raises(ValueError, match=message):
        silhouette_score(X, y, metric=metric)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_poles_and_both_ranges_of_longitude_are_accepted(dtype):
    places = np.radians([[90, -180], [89, 0], [-90, 360], [-89, 200]]).astype(dtype)
    assert silhouette_score(places, [0, 0, 1, 1], metric="haversine") > 0.99


def test_new_places_in_degrees_are_refused():
    fitted = KMedoids(2, metric="haversine").fit(X[:, :2] / 10)
    with pytest.raises(ValueError, match="radians"):
        fitted.predict([[51.5, 0]])


def test_simulated_places_are_brought_into_range():
    places = 5 * X[:, :2]
    confined = make_metric("haversine").confine(places)
    check_radians(confined)
    assert_allclose(
        haversine_distances(confined), haversine_distances(places), atol=1e-7
    )


def test_references_may_reach_beyond_a_pole():
    places = np.array([[1.5, 0], [0, -2], [-1.4, 2]])[y] + X[:, :2] / 50
    gap = GapStatistic(
        KMedoids(metric="haversine"), k_values=range(1, 6), random_state=0
    )
    assert gap.fit(places).n_clusters_ == 3
