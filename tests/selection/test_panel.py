"""AutoCluster's own clusterers, against slow and obvious versions."""

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

from skclustval import _kernels
from skclustval._statistics import Data
from skclustval._statistics.spanning import spanning_tree
from skclustval.cluster._mixture import Mixtures


def random_tree(seed):
    return spanning_tree(Data(np.random.default_rng(seed).standard_t(2, (60, 2))))


@pytest.mark.parametrize("seed", range(5))
def test_genie_merges_a_smallest_cluster_while_sizes_are_unequal(seed):
    edges = random_tree(seed).edges
    labels, left, expected = np.arange(60), list(range(59)), []
    while left:
        sizes = np.unique(labels, return_counts=True)[1]
        differences = np.abs(sizes[:, None] - sizes).sum() // 2
        is_even = 10 * differences <= 3 * (len(sizes) - 1) * 60  # Gini index to 0.3
        smaller = np.bincount(labels)[labels[edges]].min(axis=1)
        edge = next(e for e in left if is_even or smaller[e] == sizes.min())
        left.remove(edge)
        expected.append(edge)
        labels[labels == labels[edges[edge, 1]]] = labels[edges[edge, 0]]
    assert _kernels.density.genie_order(edges, 30).tolist() == expected


@pytest.mark.parametrize("seed", range(5))
def test_excess_mass_sums_how_far_below_an_edge_a_branch_formed(seed):
    edges, levels, _ = random_tree(seed)
    labels, expected = np.arange(60), []
    for e, (a, b) in enumerate(edges):
        owners, depths = labels[edges[:e, 0]], levels[e] - levels[:e]
        expected.append(min(depths[owners == labels[end]].sum() for end in (a, b)))
        labels[labels == labels[b]] = labels[a]
    masses = _kernels.density.excess_masses(edges, levels)
    np.testing.assert_allclose(masses, expected, atol=1e-12)


def crossing_gaussians():
    rng, y = np.random.default_rng(0), np.arange(1000) % 2
    X = rng.normal(size=(1000, 2)) * np.where(y[:, None], [1, 0.2], [0.3, 1])
    return X + np.outer(y, [2, 0.5]), y


def test_mixture_agrees_with_scikit_learn():
    X, _ = crossing_gaussians()
    expected = GaussianMixture(2, tol=1e-6, random_state=0).fit_predict(X)
    assert adjusted_rand_score(expected, Mixtures(X).refine(X[:, 0] > 1.5)) > 0.98


def test_bic_agrees_with_scikit_learn():
    X, y = crossing_gaussians()
    mixtures, expected = Mixtures(X), []
    for k in (1, 2):
        model = GaussianMixture(k, random_state=0).fit(X)
        expected.append(-model.bic(X) / (2 * len(X)))
    gain = mixtures.bic(y) - mixtures.bic(0 * y)
    assert gain == pytest.approx(expected[1] - expected[0], abs=0.005)
