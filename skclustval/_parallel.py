"""The one door for parallel work: threads for kernels, joblib for tasks."""

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cache
from multiprocessing import parent_process
from typing import Any, TypeVar

import joblib
from joblib.parallel import (
    LokyBackend,
    SequentialBackend,
    ThreadingBackend,
    get_active_backend,
)
from sklearn import config_context, get_config
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController

Item = TypeVar("Item")
Result = TypeVar("Result")

#: Arithmetic operations that take about as long as starting and joining a thread.
WORK_PER_THREAD = 1 << 20
MAX_THREADS = 1024
#: How often tasks are sent again after a worker has died.
RETRIES = 2

_local = threading.local()
_lock = threading.Lock()
_threads_at_work = 0
_blas_lock = threading.RLock()


class _Cancelled(BaseException):
    """Unwinds a worker whose job has failed or was interrupted elsewhere."""


class _Job:
    """What the workers of one parallel call share."""

    cancelled = False

    @contextmanager
    def working(self) -> Iterator[None]:
        outer = getattr(_local, "job", None)
        _local.job = self
        try:
            checkpoint()
            yield
        finally:
            _local.job = outer


def checkpoint() -> None:
    """Leave a long loop if its job is cancelled: only the main thread sees Ctrl-C."""
    job = getattr(_local, "job", None)
    if job is not None and job.cancelled:
        raise _Cancelled


@cache
def _cpu_count() -> int:
    return joblib.cpu_count()


@cache
def _libraries(user_api: str) -> ThreadpoolController:
    return ThreadpoolController().select(user_api=user_api)


def _requested_threads() -> int | None:
    requested = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    return max(int(requested), 1) if requested.isdigit() else None


_REQUESTED_AT_START = _requested_threads()


def _is_dask_task() -> bool:
    if distributed := sys.modules.get("distributed"):
        with suppress(ValueError):
            return distributed.get_worker() is not None
    return False


def _is_nested() -> bool:
    # joblib's Dask backend does not count its levels.
    level = get_active_backend()[0].nesting_level
    return bool(getattr(_local, "job", None) or level or _is_dask_task())


def _limit() -> int:
    return getattr(_local, "limit", MAX_THREADS)


def n_threads() -> int:
    """Count the threads that a kernel may use here."""
    requested = _requested_threads()
    if _is_nested():
        # joblib tells a worker process its share of the cores. A thread has one.
        is_worker = (
            parent_process() and threading.current_thread() is threading.main_thread()
        )
        if getattr(_local, "job", None) or not (is_worker and requested):
            return 1
    count = min(requested or _cpu_count(), _limit())
    # threadpool_limits shows as an OpenMP that has fewer threads than it started with.
    at_start = _REQUESTED_AT_START or _cpu_count()
    openmp = (one.num_threads for one in _libraries("openmp").lib_controllers)
    return min([count, *(threads for threads in openmp if threads < at_start)])


@contextmanager
def limit_threads(n_jobs: int | None) -> Iterator[None]:
    """Hold kernels, BLAS and OpenMP to `n_jobs` threads. It never raises a limit.

    None sets no limit, unless ``joblib.parallel_config`` has an ``n_jobs``.
    """
    if n_jobs is None and get_active_backend()[1] is None:
        yield
        return
    outer = _limit()
    limit = _local.limit = min(joblib.effective_n_jobs(n_jobs), outer)
    try:
        with _lower("openmp", limit), _limit_blas(limit):
            yield
    finally:
        _local.limit = outer


def _lower(user_api: str, limit: int) -> AbstractContextManager[Any]:
    """Limit the libraries of a kind that are set to more threads."""
    libraries = _libraries(user_api)
    above = [
        one.filepath for one in libraries.lib_controllers if one.num_threads > limit
    ]
    return libraries.select(filepath=above).limit(limits=limit)


@contextmanager
def _limit_blas(limit: int) -> Iterator[None]:
    # The limit is global, so two callers would restore each other's. The first rules.
    if not _blas_lock.acquire(blocking=False):
        yield
        return
    try:
        with _lower("blas", limit):
            yield
    finally:
        _blas_lock.release()


def serial_blas(work: float) -> AbstractContextManager[None]:
    """Keep a small job off BLAS's threads, which spin on and slow the next kernels."""
    return nullcontext() if work > 1000 * WORK_PER_THREAD else _limit_blas(1)


@contextmanager
def _spare_threads(wanted: int, limit: int) -> Iterator[int]:
    """Share the cores among callers on several Python threads."""
    global _threads_at_work
    with _lock:
        spare = max(min(wanted, limit - _threads_at_work) - 1, 0)
        _threads_at_work += spare + 1
    try:
        yield spare
    finally:
        with _lock:
            _threads_at_work -= spare + 1


def thread_map(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    work: float = float("inf"),
) -> list[Result]:
    """Apply a function that releases the GIL to each item, in order.

    `work` is the rough number of operations in all: small jobs stay on this thread.
    No thread outlives the call, or the `same_threads` block around it.
    """
    wanted = int(min(len(items), work / WORK_PER_THREAD))
    return _map(function, items, wanted, n_threads() if wanted > 1 else 1)


def _map(
    function: Callable[[Item], Result], items: Sequence[Item], wanted: int, limit: int
) -> list[Result]:
    if min(wanted, limit) > 1:
        with _spare_threads(wanted, limit) as spare:
            return _map_on_threads(function, items, spare)
    results = []
    for item in items:
        checkpoint()
        results.append(function(item))
    return results


@contextmanager
def same_threads() -> Iterator[ThreadPoolExecutor]:
    """Keep threads between the maps in a block: starting one takes 0.1 ms."""
    if pool := getattr(_local, "pool", None):
        yield pool
        return
    try:
        with ThreadPoolExecutor(MAX_THREADS) as _local.pool:
            yield _local.pool
    finally:
        _local.pool = None


def _map_on_threads(
    function: Callable[[Item], Result], items: Sequence[Item], spare: int
) -> list[Result]:
    results: list[Any] = [None] * len(items)
    errors: list[BaseException] = []
    job, config = _Job(), get_config()
    # Unlike an iterator, a deque is safe without the GIL. A None stops each thread.
    queue: deque[Any] = deque([*range(len(items)), *[None] * (spare + 1)])

    def drain() -> None:
        try:
            with job.working(), config_context(**config):
                for position in iter(queue.popleft, None):
                    checkpoint()
                    results[position] = function(items[position])
        except BaseException as error:
            errors.append(error)
            job.cancelled = True

    with same_threads() as pool:
        helpers: list[Future] = []
        try:
            with suppress(RuntimeError):  # pools close once the main thread has ended
                helpers.extend(pool.submit(drain) for _ in range(spare))
            drain()
            wait(helpers)
        finally:
            job.cancelled = True
            wait(helpers)
    if errors:
        raise errors[0]
    return results


def row_chunks(n_rows: int, row_cost: float, most: int = 1024) -> list[tuple[int, int]]:
    """Cut rows into (start, stop) chunks whose bounds ignore the number of cores."""
    n_chunks = max(min(int(n_rows * row_cost / WORK_PER_THREAD), most, n_rows), 1)
    return [
        (n_rows * i // n_chunks, n_rows * (i + 1) // n_chunks) for i in range(n_chunks)
    ]


@contextmanager
def progress(total: int, description: str, verbose: int) -> Iterator[Callable]:
    """Give a function that advances a progress bar, shown only if `verbose`."""
    if not verbose:
        yield lambda steps=1: None
        return
    from tqdm.auto import tqdm

    class Bar(tqdm):
        monitor_interval = 0  # or a thread would outlive the bar

    with Bar(total=total, desc=description) as bar:
        yield bar.update


def run_tasks(
    function: Callable[..., Result], items: Iterable[Any], *shared: Any, **options: Any
) -> list[Result]:
    """Compute ``function(item, *shared)`` for each item. See `run_calls`."""
    return run_calls(function, [(item, *shared) for item in items], **options)


def run_calls(
    function: Callable[..., Result],
    calls: Sequence[tuple],
    *,
    n_jobs: int | None = None,
    compiled: bool = False,
    advance: Callable = lambda: None,
) -> list[Result]:
    """Call a function with each tuple of arguments, on the user's joblib backend.

    Dask sends a large argument to each worker once, if it is not wrapped in another.
    Calls that are `compiled` spend their time without the GIL, so they prefer threads
    and, like kernels, use every core unless `n_jobs` says otherwise.
    """

    def call_here(arguments: tuple) -> Result:
        result = function(*arguments)
        advance()
        return result

    backend = get_active_backend(prefer="threads" if compiled else None)[0]
    # Process pools take no more work once the main thread has ended.
    if 1 in (n_jobs, _limit()) or not threading.main_thread().is_alive():
        n_workers = 1
    elif _is_nested():
        n_workers = min(joblib.effective_n_jobs(n_jobs), n_threads()) if n_jobs else 1
    else:
        n_workers = joblib.effective_n_jobs(n_jobs)
        is_local = type(backend) in (LokyBackend, ThreadingBackend, SequentialBackend)
        wants_processes = (
            type(backend) is LokyBackend and min(n_workers, len(calls)) > 1
        )
        if wants_processes or not is_local:
            return _call_on_backend(function, calls, n_jobs, advance)
    # Fewer calls than cores take turns, each with all cores for its kernels.
    if compiled and n_jobs is None and n_workers == 1 and len(calls) >= n_threads():
        n_workers = n_threads()
    with limit_threads(n_jobs):
        return _map(call_here, calls, len(calls), n_workers)


def _call_on_backend(
    function: Callable[..., Result],
    calls: Sequence[tuple],
    n_jobs: int | None,
    advance: Callable,
) -> list[Result]:
    results: list[Result] = []
    can_stream = get_active_backend()[0].supports_return_generator
    return_as = "generator" if can_stream else "list"
    for retries_left in reversed(range(RETRIES + 1)):
        tasks = (
            delayed(_attempt)(function, *arguments)
            for arguments in calls[len(results) :]
        )
        try:
            for result in Parallel(n_jobs, return_as=return_as)(tasks):
                results.append(result)
                advance()
            break
        except _Failure as failure:
            raise failure.args[0] from failure.__cause__
        except Exception:
            # Not the function's error: a worker died, maybe with the one copy of data.
            if not retries_left:
                raise
    return results


class _Failure(Exception):
    """Carries a task's own error home, as opposed to its worker's."""


def _attempt(function: Callable[..., Result], *arguments: Any) -> Result:
    try:
        with _Job().working():
            return function(*arguments)
    except Exception as error:
        raise _Failure(error) from error
