"""The only numba code.

Write ``_kernels.module.function(...)`` where it is called: a module is imported on
first use, so that importing skclustval does not load numba.
"""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec
from typing import Any


@contextmanager
def ctrl_c_deferred() -> Iterator[None]:
    """Hold Ctrl-C back until the block ends.

    A half-imported numba stays broken, and its compiler turns Ctrl-C into other errors.
    """
    handler, presses = signal.getsignal(signal.SIGINT), []
    # Only a handler in Python raises, and only on the main thread.
    if not callable(handler) or threading.current_thread() != threading.main_thread():
        yield
        return
    signal.signal(signal.SIGINT, lambda *press: presses.append(press))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
        if presses:
            handler(*presses[0])


def __getattr__(name: str) -> Any:
    if not find_spec(f"{__name__}.{name}"):
        raise AttributeError(name)
    with ctrl_c_deferred():
        return import_module(f"{__name__}.{name}")
