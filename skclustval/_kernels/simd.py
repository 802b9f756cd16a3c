"""Vectors of floats as numba values, which stay in registers across a loop.

The compiler vectorises only an innermost loop, so a sum over features for many rows
at once would go through memory at every feature. With these few operations a kernel
says so itself. They are portable: LLVM maps a vector onto the registers it has.

Scalar operands are broadcast. Offsets count elements of a C-ordered array and are not
checked.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import models, register_model

from skclustval._kernels.compile import TARGET_FEATURES, intrinsic

# Two registers, so that four accumulators hide the latency of a multiply-add.
VECTOR_BYTES = 128 if "+avx512f" in TARGET_FEATURES else 64


def lanes(dtype: Any) -> int:
    """Count the values in one vector."""
    return VECTOR_BYTES // np.dtype(dtype).itemsize


def aligned_empty(shape: tuple[int, ...], dtype: Any) -> Any:
    """Allocate on a cache line: a vector that straddles two loads at half speed."""
    raw = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, raw, -raw.ctypes.data % 64)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype, self.lanes = dtype, lanes(str(dtype))
        super().__init__(f"Vector({dtype} x {self.lanes})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.lanes))


def _address(context: Any, builder: Any, signature: Any, values: Any, llvm: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    return builder.bitcast(builder.gep(data, [values[1]]), llvm.as_pointer())


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, to: Vector) -> Any:
    if kind == to:
        return value
    blank, index = context.get_value_type(to)(None), ir.IntType(32)
    scalar = context.cast(builder, value, kind, to.dtype)
    first = builder.insert_element(blank, scalar, index(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(index, to.lanes)(None))


def _call(builder: Any, name: str, *operands: Any) -> Any:
    llvm = operands[0].type
    bits = 64 if isinstance(llvm.element, ir.DoubleType) else 32
    name = f"llvm.{name}.v{llvm.count}f{bits}"
    function = builder.module.globals.get(name) or ir.Function(
        builder.module, ir.FunctionType(llvm, [llvm] * len(operands)), name
    )
    return builder.call(function, operands)


def _lanewise(emit: Callable[..., Any], *kinds: Any) -> Any:
    vector = next(kind for kind in kinds if isinstance(kind, Vector))

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = [
            _broadcast(context, builder, value, kind, vector)
            for value, kind in zip(values, signature.args, strict=True)
        ]
        return emit(builder, *operands)

    return vector(*map(types.unliteral, kinds)), codegen


@intrinsic
def full(_: Any, like: Any, value: Any) -> Any:
    """Repeat a scalar in a vector of the dtype of the array `like`."""
    vector = Vector(like.dtype)

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _broadcast(context, builder, values[1], signature.args[1], vector)

    return vector(like, types.unliteral(value)), codegen


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    vector = Vector(array.dtype)

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        llvm = context.get_value_type(vector)
        address = _address(context, builder, signature, values, llvm)
        return builder.load(address, align=1, typ=llvm)

    return vector(array, types.intp), codegen


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Write a vector to an array of its own dtype, or of integers."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        llvm = ir.VectorType(context.get_value_type(array.dtype), vector.lanes)
        value = values[2]
        if isinstance(array.dtype, types.Integer):
            value = builder.fptosi(value, llvm)
        builder.store(value, _address(context, builder, signature, values, llvm), 1)

    return types.void(array, types.intp, vector), codegen


@intrinsic
def add(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(lambda builder, a, b: builder.fadd(a, b), a, b)


@intrinsic
def accumulate(_: Any, target: Any, to: Any, source: Any, at: Any, sign: Any) -> Any:
    """Add or subtract half a vector in place, which is all that a short row needs."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element = context.get_value_type(target.dtype)
        llvm = ir.VectorType(element, lanes(str(target.dtype)) // 2)
        there, here = (
            _address(context, builder, types.void(kind), pair, llvm)
            for kind, pair in [(target, values[:2]), (source, values[2:4])]
        )
        old, change = (builder.load(one, align=1, typ=llvm) for one in (there, here))
        is_added = builder.icmp_signed(">", values[4], values[4].type(0))
        new = builder.fadd(old, builder.select(is_added, change, builder.fneg(change)))
        builder.store(new, there, 1)

    return types.void(target, types.intp, source, types.intp, types.intp), codegen


@intrinsic
def multiply(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(lambda builder, a, b: builder.fmul(a, b), a, b)


@intrinsic
def divide(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(lambda builder, a, b: builder.fdiv(a, b), a, b)


@intrinsic
def add_squared_difference(_: Any, total: Any, a: Any, b: Any) -> Any:
    def emit(builder: Any, total: Any, a: Any, b: Any) -> Any:
        difference = builder.fsub(a, b)
        return _call(builder, "fmuladd", difference, difference, total)

    return _lanewise(emit, total, a, b)


@intrinsic
def absolute_difference(_: Any, a: Any, b: Any) -> Any:
    return _lanewise(
        lambda builder, a, b: _call(builder, "fabs", builder.fsub(a, b)), a, b
    )


@intrinsic
def sqrt(_: Any, a: Any) -> Any:
    return _lanewise(lambda builder, a: _call(builder, "sqrt", a), a)


@intrinsic
def total(_: Any, a: Any) -> Any:
    """Add up the lanes, by halves."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, index = values[0], ir.IntType(32)
        while half := vector.type.count // 2:
            positions = ir.VectorType(index, half)
            low, high = (
                builder.shuffle_vector(vector, vector, positions([*range(i, i + half)]))
                for i in (0, half)
            )
            vector = builder.fadd(low, high)
        return builder.extract_element(vector, index(0))

    return a.dtype(a), codegen


@intrinsic
def where_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """Give ``np.where(a < b, then, otherwise)``."""

    def emit(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _lanewise(emit, a, b, then, otherwise)


@intrinsic
def unequal_bits(_: Any, a: Any, b: Any) -> Any:
    """Set one bit for each lane in which two vectors of integers differ."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.icmp_signed("!=", *values), ir.IntType(a.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(a, b), codegen


@intrinsic
def less_bits(_: Any, a: Any, b: Any) -> Any:
    """Set one bit for each lane in which `a` is less than `b`."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<", *values), ir.IntType(a.lanes))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(a, b), codegen


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), codegen


@intrinsic
def transpose_8x8(
    _: Any, source: Any, start: Any, stride: Any, target: Any, to: Any, to_stride: Any
) -> Any:
    """Copy a block, transposed. Each array is given with an offset and a row stride."""

    def codegen(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        row_type = ir.VectorType(context.get_value_type(source.dtype), 8)

        def row(array: int, i: int) -> Any:
            made = context.make_array(signature.args[array])(
                context, builder, values[array]
            )
            first, step = values[array + 1 : array + 3]
            offset = builder.add(first, builder.mul(step, step.type(i)))
            return builder.bitcast(
                builder.gep(made.data, [offset]), row_type.as_pointer()
            )

        rows = [builder.load(row(0, i), align=1, typ=row_type) for i in range(8)]
        zips = [
            ir.VectorType(ir.IntType(32), 8)(
                [h + j // 2 + 8 * (j % 2) for j in range(8)]
            )
            for h in (0, 4)
        ]
        for _ in range(3):  # three perfect shuffles of 64 values transpose them
            rows = [
                builder.shuffle_vector(rows[i], rows[i + 4], z)
                for i in range(4)
                for z in zips
            ]
        for i in range(8):
            builder.store(rows[i], row(3, i), 1)

    intp = types.intp
    return types.void(source, intp, intp, target, intp, intp), codegen
