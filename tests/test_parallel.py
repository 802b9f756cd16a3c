import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from operator import truediv

import numpy as np
import pytest
from joblib import parallel_config
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.model_selection import GridSearchCV
from threadpoolctl import threadpool_info, threadpool_limits

from skclustval import (
    ClusterIndexSearch,
    ClusterStability,
    FullDataSplit,
    GapStatistic,
    _parallel,
)
from skclustval._parallel import limit_threads, n_threads, run_tasks, thread_map
from skclustval.cluster import KMeans
from skclustval.metrics import dunn_score, silhouette_score

X = make_blobs(300, centers=3, cluster_std=0.4, random_state=0)[0]


class Crowd:
    """Counts the most threads that were ever in `visit` at once."""

    def __init__(self):
        self.inside, self.most = set(), 0

    def visit(self, item=None):
        self.inside.add(threading.get_ident())
        self.most = max(self.most, len(self.inside))
        time.sleep(0.005)
        self.inside.discard(threading.get_ident())
        return item


def test_import_loads_neither_numba_nor_matplotlib():
    heavy = "{'numba', 'matplotlib'}"
    code = f"import sys, skclustval; sys.exit(bool({heavy} & set(sys.modules)))"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_kernels_obey_omp_num_threads_and_tasks_get_one(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    crowd = Crowd()
    assert thread_map(crowd.visit, range(30)) == list(range(30))
    assert crowd.most == 3
    assert (
        run_tasks(lambda _: n_threads(), range(4), n_jobs=2, compiled=True) == [1] * 4
    )


@pytest.mark.parametrize("backend", ["threading", "loky", "multiprocessing"])
def test_a_tasks_error_comes_home_as_it_is(backend):
    with parallel_config(backend=backend), pytest.raises(ZeroDivisionError):
        run_tasks(partial(truediv, 1), [2, 1, 0], n_jobs=2)


def test_nested_n_jobs_do_not_multiply():
    crowd = Crowd()

    class Watched(KMeans):
        def fit(self, X, y=None):
            crowd.visit()
            return super().fit(X)

    search = ClusterIndexSearch(Watched(), n_jobs=4, random_state=0)
    grid = {"index": ["silhouette", "davies_bouldin"]}
    with parallel_config(backend="threading"):
        outer = GridSearchCV(
            search, grid, cv=FullDataSplit(), n_jobs=2, refit=False
        ).fit(X)
    assert outer.best_score_ > 0.5
    assert crowd.most == 2


def test_callers_on_several_threads_share_the_cores(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    crowd = Crowd()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: thread_map(crowd.visit, range(20)), range(4)))
    assert crowd.most <= 4 + 3  # the callers themselves, and one set of helpers
    assert _parallel._threads_at_work == 0


def test_fits_on_several_threads_agree():
    def fit(_):
        return GapStatistic(n_references=10, random_state=0).fit(X).gap_

    with ThreadPoolExecutor(4) as pool:
        for gap in pool.map(fit, range(4)):
            assert_array_equal(gap, fit(None))


@pytest.mark.skipif(os.name != "posix", reason="sends SIGINT to its own process")
@pytest.mark.parametrize("n_jobs", [None, 2])
def test_ctrl_c_stops_a_fit_and_leaves_no_thread(n_jobs, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    before, drawn = set(threading.enumerate()), []

    def reference(X, rng):
        drawn.append(None)
        if len(drawn) == 5:
            os.kill(os.getpid(), signal.SIGINT)
        return rng.random(X.shape)

    gap = GapStatistic(
        reference=reference, n_references=100_000, n_jobs=n_jobs, verbose=1
    )
    with pytest.raises(KeyboardInterrupt):
        gap.fit(np.tile(X, (10, 1)))
    assert len(drawn) < 1000
    assert set(threading.enumerate()) <= before


@pytest.mark.filterwarnings("ignore:.*use of fork")
@pytest.mark.parametrize(
    ("chooser", "column"),
    [
        (GapStatistic(n_references=4), "gap"),
        (ClusterStability(k_values=[2, 3, 4], n_resamples=4), "jaccard"),
    ],
)
def test_the_multiprocessing_backend_gives_the_local_results(chooser, column):
    expected = chooser.set_params(random_state=0).fit(X).results_[column]
    with parallel_config(backend="multiprocessing", n_jobs=2):
        assert_array_equal(chooser.fit(X).results_[column], expected)


def library_threads():
    return {one["filepath"]: one["num_threads"] for one in threadpool_info()}


@pytest.fixture
def three_cores(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    monkeypatch.setattr(_parallel, "_REQUESTED_AT_START", None)
    monkeypatch.setattr(_parallel, "_cpu_count", lambda: 3)
    with threadpool_limits(3):
        yield


@pytest.mark.usefixtures("three_cores")
@pytest.mark.parametrize(
    ("limits", "expected"),
    [
        (partial(threadpool_limits, 1), 1),
        (partial(threadpool_limits, 2), 2),
        (partial(threadpool_limits, 1, user_api="blas"), 3),
        (partial(limit_threads, None), 3),
        (partial(limit_threads, 1), 1),
        (partial(limit_threads, 8), 3),
    ],
)
def test_kernels_obey_a_limit_while_it_lasts(limits, expected):
    crowd = Crowd()
    with limits():
        assert n_threads() == expected
        thread_map(crowd.visit, range(12))
        run_tasks(crowd.visit, range(12), compiled=True)
    assert crowd.most <= expected
    assert n_threads() == 3


@pytest.mark.usefixtures("three_cores")
@pytest.mark.parametrize("compiled", [False, True])
def test_one_job_is_one_core_for_kernels_and_libraries(compiled):
    def count(_):
        return max(n_threads(), *library_threads().values())

    assert run_tasks(count, range(2), n_jobs=1, compiled=compiled) == [1, 1]
    with parallel_config(n_jobs=1):
        assert run_tasks(count, range(2), compiled=compiled) == [1, 1]
    assert run_tasks(count, range(2), compiled=compiled) == [3, 3]


@pytest.mark.usefixtures("three_cores")
@pytest.mark.parametrize("score", [silhouette_score, dunn_score])
def test_an_index_obeys_n_jobs(score):
    seen = set()

    def distance(a, b):
        seen.add(n_threads())
        return abs(a - b).sum()

    score(X[:6], [0, 1] * 3, metric=distance, n_jobs=1)
    assert seen == {1}


@pytest.mark.usefixtures("three_cores")
def test_overlapping_limits_leave_the_libraries_as_they_were():
    before, first, second = library_threads(), limit_threads(2), limit_threads(1)
    with ThreadPoolExecutor(1) as other:
        with first:
            other.submit(second.__enter__).result()
        other.submit(second.__exit__, None, None, None).result()
    assert library_threads() == before


def test_each_item_runs_once(monkeypatch):
    # Only free-threaded Python lets two threads reach for an item at the same moment.
    monkeypatch.setenv("OMP_NUM_THREADS", "4")
    seen = []
    thread_map(seen.append, range(200_000))
    assert sorted(seen) == list(range(200_000))


def test_a_thread_may_outlive_the_main_one():
    code = """if True:
        import threading
        from skclustval._parallel import run_tasks, thread_map

        def work():
            threading.main_thread().join()
            print(thread_map(abs, [-1, -2]), run_tasks(abs, [-3, -4], n_jobs=2))

        threading.Thread(target=work).start()
    """
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    printed = subprocess.check_output([sys.executable, "-c", code], env=environment)
    assert printed.strip() == b"[1, 2] [3, 4]"
