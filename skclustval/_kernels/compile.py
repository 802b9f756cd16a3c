"""How every kernel is compiled."""

import gc
import logging
import time
from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import numba
import numba.extending
from numba.core import event
from numba.core.registry import cpu_target

from skclustval._kernels import ctrl_c_deferred

Function = TypeVar("Function", bound=Callable[..., Any])

# These two flags vectorise a sum. Full fastmath would also make isnan false.
OPTIONS: Any = {
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}

#: Seconds of compiling after which the user is told why the call is slow.
PATIENCE = 1.0
NOTICE = (
    "skclustval is compiling its routines for this computer. That takes some seconds, "
    "and later runs load them from a cache."
)

#: The features of the processor that numba compiles for, which it keys its cache on.
TARGET_FEATURES = cpu_target.target_context.codegen().magic_tuple()[-1].split(",")

_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_SOURCES_DIGEST = sha256(b"".join(map(Path.read_bytes, _SOURCES))).hexdigest()[:12]

# Callers do not pass the typing context that an intrinsic declares first.
intrinsic: Callable[[Any], Callable[..., Any]] = numba.extending.intrinsic


class _Compiling(event.Listener):
    """Hears of each kernel that no cache holds. numba compiles one at a time."""

    def __init__(self) -> None:
        self.depth, self.seconds, self.has_told = 0, 0.0, False

    def on_start(self, news: Any) -> None:
        if not self._is_ours(news):
            return
        self.depth += 1
        if self.depth == 1:
            self.started, self.collects = time.monotonic(), gc.isenabled()
            gc.disable()  # it would spend a seventh of the time on the compiler's trees
        if self.seconds >= PATIENCE and not self.has_told:
            self.has_told = True
            # Unlike a warning, this cannot become an error.
            logging.getLogger("skclustval").warning(NOTICE)

    def on_end(self, news: Any) -> None:
        if not self._is_ours(news):
            return
        self.depth -= 1
        if not self.depth:
            self.seconds += time.monotonic() - self.started
            if self.collects:
                gc.enable()

    def _is_ours(self, news: Any) -> bool:
        return str(news.data["dispatcher"].py_func.__module__).startswith(__package__)


event.register("numba:compile", _Compiling())


def kernel(function: Function) -> Function:
    """Compile a serial function on first call. Threads come from outside.

    A kernel that calls it takes in its source, so that it is not compiled twice.
    """
    # numba files cached code under this name, and watches only the kernel's own source.
    function.__qualname__ += f"_{_SOURCES_DIGEST}"
    options = {"nogil": True, "inline": "always", **OPTIONS}
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # no folder is writable: compile in each process
        compiled = numba.njit(**options)(function)
    compiled.compile = ctrl_c_deferred()(compiled.compile)
    return compiled


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, as part of each place that does."""
    return numba.njit(inline="always", **OPTIONS)(function)


def subroutine(function: Function) -> Function:
    """Compile a function apart: once for many callers, and with no cost for a call."""
    options = {"no_cpython_wrapper": True, "forceinline": True, **OPTIONS}
    return numba.njit(**options)(function)
