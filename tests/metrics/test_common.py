"""What holds for every entry of the registry."""

import inspect
import pickle
import runpy
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, ward
from scipy.spatial.distance import cdist

from skclustval import metrics
from skclustval._statistics import data as data_module
from skclustval._statistics import scatter
from skclustval.exceptions import InapplicableIndexError
from skclustval.metrics._functions import other_partitions
from skclustval.metrics._registry import REGISTRY, options_of
from tests import naive

VARIANTS = [
    ("silhouette", {"average": "clusters"}),
    ("davies_bouldin", {"dispersion": "rms"}),
    ("xie_beni", {"separation": "points"}),
    ("ratkowsky_lance", {"average": "ratios"}),
    ("ball_hall", {"average": "variances"}),
    ("jump", {"power": 0.7}),
    ("connectivity", {"n_neighbors": 30}),
    *(("dunn", {"separation": u, "diameter": u % 3 + 1}) for u in range(1, 7)),
]
#: What an index needs in order to take precomputed distances.
OPTIONS = {"dbcv": {"dimension": 3}}
CASES = [(name, OPTIONS.get(name, {})) for name in sorted(REGISTRY)] + VARIANTS

every_index = pytest.mark.parametrize(
    ("name", "options"),
    CASES,
    ids=["-".join([name, *map(str, options.values())]) for name, options in CASES],
)
seeds = st.integers(0, 2**32)
quick = settings(
    max_examples=4,
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.generate],
)


def make_case(seed):
    """Give tie-free rows of three touching groups, and nested labels by role."""
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat([0, 1, 2], rng.integers(16, 24, 3)))
    X = rng.normal(size=(len(labels), 3)) * [1, 0.4, 0.1] + labels[:, None] * [
        2,
        0.5,
        0.1,
    ]
    upper = (labels == 2) & (X[:, 1] > np.median(X[labels == 2, 1]))
    return X, {
        "labels": labels,
        "previous_labels": labels // 2,
        "next_labels": labels + upper,
        "last_labels": fcluster(ward(X), 6, "maxclust") - 1,
    }


def call(function, name, X, labellings, **options):
    others = [f"{other}_labels" for other in other_partitions(REGISTRY[name])]
    given = {key: labellings[key] for key in others}
    return function(X, labellings["labels"], **given, **options)


def score(name, X, labellings, **options):
    return call(getattr(metrics, f"{name}_score"), name, X, labellings, **options)


def change(labellings, function):
    return {key: function(labels) for key, labels in labellings.items()}


def close(value, rel=1e-9):
    return pytest.approx(value, rel=rel, abs=0)


@every_index
@quick
@given(seed=seeds)
def test_equals_its_twin(name, options, seed):
    X, labellings = make_case(seed)
    expected = call(naive.find_twin(name), name, X, labellings, **options)
    assert score(name, X, labellings, **options) == close(expected)


@pytest.mark.parametrize(
    ("separation", "compactness"),
    list(product(["min", "mean", "smooth_min"], ["max", "mean", "smooth_max"])),
)
def test_dunn_nn_variants_equal_the_twin(separation, compactness):
    X, labellings = make_case(0)
    options = {"separation": separation, "compactness": compactness}
    expected = naive.find_twin("dunn_nn")(X, labellings["labels"], **options)
    assert score("dunn_nn", X, labellings, **options) == close(expected)


def test_twins_import_nothing_from_the_package():
    for path in Path(naive.__file__).parent.glob("*.py"):
        assert "skclustval" not in path.read_text(encoding="utf-8")


def test_an_index_without_a_twin_is_noticed():
    with pytest.raises(LookupError, match="no twin"):
        naive.find_twin("brand_new")


@every_index
def test_the_size_of_tiles_and_chunks_changes_nothing(name, options, monkeypatch):
    X, labellings = make_case(1)
    expected = score(name, X, labellings, **options)
    monkeypatch.setattr(data_module, "TILE_SIDE", 8)
    monkeypatch.setattr(scatter, "CHUNK_VALUES", 16)
    assert score(name, X, labellings, **options) == close(expected)


@every_index
@quick
@given(seed=seeds, log_unit=st.integers(-100, 100))
def test_declared_invariances(name, options, seed, log_unit):
    index, (X, labellings) = REGISTRY[name], make_case(seed)
    X = np.round(X * 2**24) / 2**24  # so that the shift is exact
    order, unit = np.random.default_rng(seed).permutation(len(X)), 10.0**log_unit
    names = np.array(list("zaqbyc"))
    changed = {
        "row_order": (X[order], change(labellings, lambda labels: labels[order]), 1),
        "label_names": (X, change(labellings, names.__getitem__), 1),
        "shift": (X + np.array([2**28, -1e8, 7]), labellings, 1),
        "unit": (X * unit, labellings, unit**index.unit_power),
    }
    expected = score(name, X, labellings, **options)
    assert index.bounds[0] <= expected <= index.bounds[1]
    for kind in index.invariant_to:
        *given, factor = changed[kind]
        assert score(name, *given, **options) == close(expected * factor), kind


@every_index
@quick
@given(seed=seeds)
def test_sparse_equals_dense(name, options, seed):
    X, labellings = make_case(seed)
    X[np.abs(X[:, 2]) < 0.05, 2] = 0
    if "sparse" in REGISTRY[name].accepts:
        expected = score(name, X, labellings, **options)
        assert score(name, sparse.csr_array(X), labellings, **options) == close(
            expected
        )
    else:
        with pytest.raises(InapplicableIndexError, match="sparse"):
            score(name, sparse.csr_array(X), labellings, **options)


@every_index
@quick
@given(seed=seeds)
def test_weights_equal_repeated_rows(name, options, seed):
    X, labellings = make_case(seed)
    weights = np.random.default_rng(seed).integers(0, 4, len(X))
    if "weights" not in REGISTRY[name].accepts:
        with pytest.raises(InapplicableIndexError, match="sample_weight"):
            score(name, X, labellings, sample_weight=weights, **options)
        return
    rows = np.repeat(np.arange(len(X)), weights)
    expected = score(name, X[rows], change(labellings, lambda y: y[rows]), **options)
    assert score(name, X, labellings, sample_weight=weights, **options) == close(
        expected
    )


@every_index
@quick
@given(seed=seeds, metric=st.sampled_from(["euclidean", "cityblock", "cosine"]))
def test_precomputed_equals_features(name, options, seed, metric):
    X, labellings = make_case(seed)
    uses_centroids = name == "dunn" and (
        options.get("separation") in (4, 5) or options.get("diameter") == 3
    )
    if "features" in REGISTRY[name].needs or uses_centroids:
        scores = metrics.evaluate(
            cdist(X, X), labellings["labels"], [(name, options)], metric="precomputed"
        )
        assert "coordinates" in scores.abstained[name]
    elif name != "elbow":  # which then reads medoids: see test_rules.py
        expected = score(name, X, labellings, metric=metric, **options)
        distances = cdist(X, X, metric)
        value = score(name, distances, labellings, metric="precomputed", **options)
        assert value == close(expected, rel=1e-7 if metric == "cosine" else 1e-9)


@pytest.mark.parametrize("name", sorted(REGISTRY))
def test_function_is_documented_and_pickles(name):
    index, function = REGISTRY[name], getattr(metrics, f"{name}_score")
    assert function.__name__ in metrics.__all__
    assert pickle.loads(pickle.dumps(function)) is function
    assert index.formula and index.cost and index.shapes
    assert ">>>" in function.__doc__
    parameters = inspect.signature(function).parameters
    for option, declared in options_of(index.function).items():
        assert parameters[option] == declared
    assert ("metric" in parameters) == (
        "features" not in index.needs or "distance_sums" in index.needs
    )
    assert set(parameters) <= set(function.__code__.co_varnames)  # a plain definition
    for parameter in parameters:
        assert parameter in function.__doc__


def test_the_table_in_the_manual_is_current():
    script = runpy.run_path(Path(__file__).parents[2] / "docs" / "make_index_table.py")
    page = script["PAGE"].read_text(encoding="utf-8")
    assert all(f"| `{name}`" in page for name in REGISTRY), "run make_index_table.py"
    assert page == script["updated_page"](), "run make_index_table.py"
