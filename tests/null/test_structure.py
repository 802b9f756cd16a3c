"""The test for structure holds its level, and has power. Each claim is a rate."""

from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles

from skclustval._null import Level, StructureTest
from skclustval._statistics import Data
from skclustval.cluster import KMeans, path_for
from tests.model_selection.shapes import blobs


def p_values(X, k_values=(2, 3, 4, 6), metric="euclidean", **level):
    labellings = path_for(KMeans(random_state=0)).labels(X, k_values)
    data = Data.read(cdist(X, X) if metric == "precomputed" else X, metric)
    return StructureTest(data, None, Level(**level)).p_values(labellings)


def count_passes(draw, n_runs, **options):
    rngs = map(np.random.default_rng, range(n_runs))
    return sum(p_values(draw(rng) * 1.0, **options).min() <= 0.05 for rng in rngs)


def halves(distance, rng, shape=(150, 4)):
    X = rng.normal(size=shape)
    X[::2] += distance / np.sqrt(shape[1])
    return X


def ratings(rng):
    """Answers that one trait drives, which makes them correlate but forms no groups."""
    trait = rng.normal(size=(2000, 1))
    return np.clip(rng.normal(3 + 0.8 * trait, 0.8, (2000, 5)).round(), 1, 5)


CLOUDS = {
    "uniform": lambda rng: rng.random((100, 2)),
    "turned bar": lambda rng: rng.random((100, 2)) @ [[4, 4], [-1, 1]],
    "long": lambda rng: rng.normal(size=(100, 2)) * [5, 1],
    "skewed": lambda rng: rng.lognormal(size=(100, 3)),
    "flags": lambda rng: rng.random((100, 3)) < 0.4,
    "copies": lambda rng: rng.normal(size=(30, 4)).repeat(4, axis=0),
    "wide": lambda rng: rng.normal(size=(40, 150)),
}


@pytest.mark.parametrize("name", CLOUDS)
def test_one_cloud_seldom_passes(name):
    assert count_passes(CLOUDS[name], 20) <= 1


def test_ratings_that_one_trait_drives_are_one_cloud():
    assert count_passes(ratings, 4, k_values=[2, 3]) == 0


def test_groups_that_overlap_pass_by_their_compactness():
    assert count_passes(lambda rng: halves(4, rng), 10) >= 9


def test_rings_pass_by_their_valley():
    X, y = make_circles(300, noise=0.05, factor=0.5, random_state=0)
    assert StructureTest(Data(X), None, Level()).p_values([y, X[:, 0] > 0])[0] < 0.01


def test_soft_edges_are_not_held_to_a_box():
    overlapping = partial(blobs, k=5, size=60, n_features=100, apart=3.5)
    assert count_passes(overlapping, 8, k_values=[5]) >= 6


def test_distances_are_tested_as_their_features_are():
    options = {"metric": "precomputed"}
    assert count_passes(CLOUDS["long"], 5, **options) == 0
    assert count_passes(lambda rng: halves(7, rng), 5, **options) == 5


def test_a_p_value_ignores_the_other_partitions_and_allows_for_other_spaces():
    X = halves(8, np.random.default_rng(0))
    alone = p_values(X, [3], n_references=20)[0]
    assert p_values(X, [2, 3, 4], n_references=20)[1] == alone
    assert p_values(X, [3], n_references=20, n_spaces=7)[0] == pytest.approx(
        7 * alone, 0.02
    )


def test_peeling_off_a_long_tail_is_no_structure():
    def draw(rng):
        return rng.lognormal(size=(200, 20)) @ rng.normal(size=(20, 20))

    assert count_passes(draw, 6, k_values=[35]) == 0
