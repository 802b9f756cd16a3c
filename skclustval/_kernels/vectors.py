"""Arithmetic on plain vectors, without BLAS, whose rounding varies by processor."""

from skclustval._kernels.compile import subroutine
from skclustval._typing import Array


@subroutine
def dot(u: Array, v: Array) -> float:
    total = 0.0
    for i in range(len(u)):
        total += u[i] * v[i]
    return total
