import os
import signal

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV

from skclustval import (
    ClusterIndexSearch,
    ClusterStability,
    FullDataSplit,
    GapStatistic,
    make_cluster_scorer,
)
from skclustval._null import make_null, with_repeats
from skclustval._null.unimodal import along_principal_axes, gaussian_copula
from skclustval._parallel import run_tasks
from skclustval._statistics import Data
from skclustval.cluster import KMeans

distributed = pytest.importorskip("distributed")

X = make_blobs(400, centers=3, random_state=0)[0]
WIDE = Data(np.random.default_rng(0).normal(size=(20, 300)))


@pytest.fixture(scope="module")
def cluster():
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with distributed.Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


@pytest.mark.parametrize(
    ("estimator", "column"),
    [
        (GapStatistic(n_references=8, random_state=0), "gap"),
        (ClusterIndexSearch(GaussianMixture(), random_state=0), "silhouette"),
        (
            ClusterIndexSearch(
                k_values=[2, 3],
                calibrate=True,
                n_references=4,
                alpha=0.2,
                random_state=0,
            ),
            "score",
        ),
        (ClusterStability(k_values=[2, 4], n_resamples=6, random_state=0), "jaccard"),
    ],
    ids=["gap", "search", "calibration", "stability"],
)
def test_workers_give_the_local_results(client, estimator, column):
    expected = estimator.fit(X).results_[column]
    with distributed.get_task_stream() as stream, parallel_config(backend="dask"):
        assert_array_equal(estimator.fit(X).results_[column], expected)
    assert stream.data


@pytest.mark.parametrize(
    "shared",
    [
        X,
        make_null("pca", WIDE),
        gaussian_copula(WIDE.X),
        with_repeats(along_principal_axes, WIDE, np.arange(20) // 2, False),
    ],
    ids=["array", "box", "copula", "repeats"],
)
def test_data_goes_to_each_worker_once(client, shared):
    def visit(_, data):
        # Holding on to it keeps a second copy from getting the same id.
        vars(distributed.get_worker()).setdefault("seen", []).append(data)
        return os.getpid(), id(data)

    client.amm.stop()  # or every two seconds, Dask drops the copies that are idle
    with parallel_config(backend="dask"):
        copies = set(run_tasks(visit, range(40), shared))
    workers = [worker for worker, _ in copies]
    assert len(workers) == len(set(workers))
    assert os.getpid() not in workers


def test_killing_workers_changes_nothing(client, tmp_path):
    def reference(X, rng):
        # Each of the first workers dies, and with them every copy of the data.
        if os.getpid() in doomed:
            (tmp_path / str(os.getpid())).touch()
            os.kill(os.getpid(), signal.SIGTERM)
        return rng.permuted(X, axis=0)

    doomed = set(client.run(os.getpid).values())
    gap = GapStatistic(reference=reference, n_references=8, random_state=0)
    expected = gap.fit(X).gap_
    with parallel_config(backend="dask"):
        assert_array_equal(gap.fit(X).gap_, expected)
    assert any(tmp_path.iterdir())


def test_a_scorer_on_a_worker_keeps_its_references_there(client):
    scorer = make_cluster_scorer("gap", n_references=4)
    grid, split = {"n_clusters": [2, 3]}, FullDataSplit()
    search = GridSearchCV(KMeans(), grid, scoring=scorer, cv=split, error_score="raise")
    with distributed.get_task_stream() as stream, parallel_config(backend="dask"):
        search.fit(X)
    assert stream.data
    assert all("fit_and_score" in task["key"] for task in stream.data)
