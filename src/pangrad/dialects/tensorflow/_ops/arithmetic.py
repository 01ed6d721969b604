"""Element-wise arithmetic on several tensors of one dtype."""

from __future__ import annotations

import functools
import operator
from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.tensorflow._framework.annotations import Alike, AlikeList, DTypeLike, Ints, Operand, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.op import on_stored_values, op, public, require
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, StringTensor, Tensor, elementwise_objects
from pangrad.dialects.tensorflow._ops.arrays import zeros_like
from pangrad.dialects.tensorflow._ops.reductions import in_working_precision, squared_size
from pangrad.dialects.tensorflow._ops.unary import numbers
from pangrad.ops import edges
from pangrad.ops.composites import guarded

_squared_difference = ops.elementwise("squared_difference", lambda x, y: (x - y) * (x - y), "any")


def _dtype_of(x: Operand, y: Operand) -> np.dtype[np.generic]:
    return (y if isinstance(x, int | float) else numbers(x))._spec.dtype


def _for_quotient(x: Operand, y: Operand) -> tuple[Operand, Operand]:
    """Small integers divide as float32, and others as float64."""
    dtype = x._spec.dtype if type(x) is EagerTensor else _dtype_of(x, y)
    if dtype.kind not in "iu":
        return x, y
    wide = np.float32 if dtype.itemsize <= 2 else np.float64
    return (x if isinstance(x, int) else ops.astype(x, wide)), (y if isinstance(y, int) else ops.astype(y, wide))


@op("Add", elementwise=True)
def add(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x + y`, with broadcasting. Strings are joined."""
    if type(x) is StringTensor:
        return StringTensor(elementwise_objects(operator.add, x.array, y._peek()))
    return ops.add(x, y)


@op("Sub", elementwise=True)
def subtract(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x - y`, with broadcasting."""
    return ops.subtract(numbers(x), y)


@op("Mul", elementwise=True)
def multiply(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x * y`, element by element, with broadcasting."""
    return ops.multiply(numbers(x), y)


@op("RealDiv", elementwise=True)
def divide(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x / y`, with broadcasting. Integers give floats."""
    return ops.divide(*_for_quotient(x, y))


truediv = realdiv = divide


@op("FloorDiv", elementwise=True, gradient=False)
def floordiv(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x / y`, rounded down."""
    return (ops.floor_divide if _dtype_of(x, y).kind in "biu" else edges.floor_of_quotient)(x, y)


@op("FloorMod", elementwise=True)
def floormod(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """What `floordiv` leaves over, with the sign of `y`."""
    return ops.remainder(numbers(x), y)


mod = floormod


@op("TruncateDiv", elementwise=True)
def truncatediv(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x / y`, rounded toward zero."""
    return ops.floor_divide(ops.subtract(x, ops.fmod(numbers(x), y)), y)


@op("TruncateMod", elementwise=True)
def truncatemod(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """What `truncatediv` leaves over, with the sign of `x`."""
    return ops.fmod(numbers(x), y)


@op("DivNoNan", elementwise=True)
def divide_no_nan(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x / y`, or 0 where `y` is 0."""
    return guarded.divide_or_zero(*_for_quotient(x, y))


@op("MulNoNan", elementwise=True)
def multiply_no_nan(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x * y`, or 0 where `y` is 0, even if `x` is infinite or NaN."""
    return edges.masking_multiply(numbers(x), y)


@op("Xlogy", elementwise=True)
def xlogy(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x * log(y)`, or 0 where `x` is 0."""
    return guarded.times_log(numbers(x), y)


@op("Xlog1py", elementwise=True)
def xlog1py(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x * log1p(y)`, or 0 where `x` is 0."""
    return guarded.times_log1p(numbers(x), y)


@op("Xdivy", elementwise=True)
def xdivy(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x / y`, or 0 where `x` is 0."""
    return guarded.times_reciprocal(numbers(x), y)


@op("Atan2", elementwise=True)
def atan2(y: Operand, x: Operand, name: str | None = None) -> Tensor:
    """The angle of the point (`x`, `y`), in radians."""
    return edges.singular_atan2(numbers(y), x)


@op("Maximum", elementwise=True)
def maximum(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """The larger of each pair. At a tie, `x` gets the gradient."""
    return edges.first_maximum(numbers(x), y)


@op("Minimum", elementwise=True)
def minimum(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """The smaller of each pair. At a tie, `x` gets the gradient."""
    return edges.first_minimum(numbers(x), y)


@op("SquaredDifference", elementwise=True)
def squared_difference(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """The square of the size of `x - y`."""
    if _dtype_of(x, y).kind == "c":
        return squared_size(ops.subtract(x, y))
    return _squared_difference(x, y)


@op("Pow", elementwise=True)
def pow(x: Operand, y: Operand, name: str | None = None) -> Tensor:
    """`x` to the power of `y`, with broadcasting."""
    kind = _dtype_of(x, y).kind
    if kind == "i" and not (isinstance(y, int) and y >= 0):
        require(ops.greater_equal(y, 0), "Integers to negative integer powers are not allowed.")
    return (ops.pow if isinstance(y, int | float) or kind in "biuc" else edges.pow_of_positive)(x, y)


@op("AddN", elementwise=True)
def add_n(inputs: AlikeList, name: str | None = None) -> Tensor:
    """The sum of a list of tensors of one shape."""
    if not inputs:
        raise ValueError("add_n needs at least one tensor.")
    if not all(x.shape.is_compatible_with(inputs[0].shape) for x in inputs):
        raise ShapeError(f"add_n needs tensors of one shape, not {[ops.shape(x) for x in inputs]}.")
    return in_working_precision(lambda first: functools.reduce(ops.add, inputs[1:], first), inputs[0])


@op("Mul", key="ScalarMul", elementwise=True)
def _scaled(scalar: Operand, x: Operand, name: str | None = None) -> Tensor:
    return ops.multiply(scalar, x)


@public
def scalar_mul(scalar: TensorLike, x: TensorLike, name: str | None = None) -> Tensor:
    """`scalar * x`. IndexedSlices stay IndexedSlices."""
    return on_stored_values(lambda values: _scaled(scalar, values, name=name))(x)


@op("Complex", elementwise=True)
def complex(real: Alike, imag: Alike, name: str | None = None) -> Tensor:
    """The complex numbers with these two parts."""
    dtype = np.result_type(real._spec.dtype, np.complex64)
    return ops.add(ops.astype(real, dtype), ops.multiply(ops.astype(imag, dtype), 1j))


@public
def polyval(coeffs: Sequence[TensorLike], x: TensorLike, name: str | None = None) -> Tensor:
    """The polynomial with these coefficients, the highest power's first, at `x`."""
    if len(coeffs) < 2:
        return convert_to_tensor(coeffs[0]) if len(coeffs) else zeros_like(x)
    total = add(multiply(coeffs[0], x), coeffs[1])
    for coefficient in coeffs[2:]:
        total = add(multiply(total, x), coefficient)
    return total


@public
def accumulate_n(
    inputs: Sequence[TensorLike], shape: Ints = None, tensor_dtype: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """Like `add_n`, and it checks the sum's `shape` and dtype if they are given."""
    total = add_n(inputs, name=name)
    total.shape.assert_is_compatible_with(shape)
    if tensor_dtype is not None and total.dtype != tensor_dtype:
        raise TypeError(f"`tensor_dtype` is {tensor_dtype!r}, but the inputs are {total.dtype!r}.")
    return total
