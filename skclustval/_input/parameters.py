"""Check the values of parameters."""

from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from skclustval._typing import RandomStateLike


def check_integer(value: Any, name: str, least: int) -> int:
    """Check a count."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(
            f"{name} must be an integer of at least {least}, not {value!r}."
        )
    return int(value)


def check_option(value: Any, name: str, options: Collection[Any]) -> None:
    """Check a choice among named options."""
    if not isinstance(value, str | Real | None) or value not in options:
        allowed = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {allowed}, not {value!r}.")


def check_k_values(k_values: Any) -> list[int]:
    """Give the numbers of clusters to try, sorted and without repeats."""
    if isinstance(k_values, str) or not isinstance(k_values, Iterable):
        raise ValueError(
            "k_values must list the numbers of clusters to try, as range(2, 11) "
            f"does, not {k_values!r}."
        )
    checked = sorted({check_integer(k, "Each of k_values", 1) for k in k_values})
    if not checked:
        raise ValueError("k_values is empty. List the numbers of clusters to try.")
    return checked


def draw_seed(random_state: RandomStateLike) -> int:
    """Give an integer seed, which can travel to any worker."""
    if isinstance(random_state, Integral):
        return check_integer(random_state, "random_state", 0)
    if isinstance(random_state, np.random.Generator):
        return int(random_state.integers(2**31))
    return int(check_random_state(random_state).randint(2**31 - 1))
