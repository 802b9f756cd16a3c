"""How every kernel is compiled."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any, TypeVar

import numba
import numba.extending
from numba.core.registry import cpu_target

from skclustval._kernels import ctrl_c_deferred

Function = TypeVar("Function", bound=Callable[..., Any])

# These two flags vectorise a sum. Full fastmath would also make isnan false.
OPTIONS: Any = {
    "fastmath": {"reassoc", "contract"},
    "error_model": "numpy",
    "no_cfunc_wrapper": True,
}

#: The features of the processor that numba compiles for, which it keys its cache on.
TARGET_FEATURES = cpu_target.target_context.codegen().magic_tuple()[-1].split(",")

_SOURCES = sorted(Path(__file__).parent.glob("*.py"))
_SOURCES_DIGEST = sha256(b"".join(map(Path.read_bytes, _SOURCES))).hexdigest()[:12]

# Callers do not pass the typing context that an intrinsic declares first.
intrinsic: Callable[[Any], Callable[..., Any]] = numba.extending.intrinsic


def kernel(function: Function) -> Function:
    """Compile a serial function on first call. Threads come from outside."""
    # numba files cached code under this name, and watches only the kernel's own source.
    function.__qualname__ += f"_{_SOURCES_DIGEST}"
    try:
        compiled = numba.njit(nogil=True, cache=True, **OPTIONS)(function)
    except RuntimeError:  # no folder is writable: compile in each process
        compiled = numba.njit(nogil=True, **OPTIONS)(function)
    compiled.compile = ctrl_c_deferred()(compiled.compile)
    return compiled


def helper(function: Function) -> Function:
    """Compile a function that only kernels call, into its callers."""
    options = {"no_cpython_wrapper": True, "forceinline": True, **OPTIONS}
    return numba.njit(**options)(function)
