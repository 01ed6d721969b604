"""Comparing elements, and choosing among them."""

from __future__ import annotations

import math
from typing import Any, overload

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._arguments import Operand
from pangrad.dialects.torch._arithmetic import binary
from pangrad.dialects.torch._layouts import AS_INPUT_LIES, ROW_MAJOR
from pangrad.dialects.torch._pointwise import unary
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._queries import result_type
from pangrad.dialects.torch._results import named
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops.checks import limits, require, require_fits
from pangrad.ops.composites import pointwise
from pangrad.ops.gathering import values_for

eq = binary("eq", ops.equal, "Where `input == other`.")
ne = binary("ne", ops.not_equal, "Where `input != other`.")
lt = binary("lt", ops.less, "Where `input < other`.")
le = binary("le", ops.less_equal, "Where `input <= other`.")
gt = binary("gt", ops.greater, "Where `input > other`.")
ge = binary("ge", ops.greater_equal, "Where `input >= other`.")
not_equal = public.alias("not_equal", ne)
less, less_equal = public.alias("less", lt), public.alias("less_equal", le)
greater, greater_equal = public.alias("greater", gt), public.alias("greater_equal", ge)

maximum = binary("maximum", ops.maximum, "The larger of each pair. NaN wins.", in_place=False)
minimum = binary("minimum", ops.minimum, "The smaller of each pair. NaN wins.", in_place=False)
fmax = binary("fmax", pointwise.fmax, "The larger of each pair. NaN loses.", in_place=False)
fmin = binary("fmin", pointwise.fmin, "The smaller of each pair. NaN loses.", in_place=False)

isnan = unary("isnan", ops.isnan, "Which elements are NaN.", in_place=False)
isinf = unary("isinf", ops.isinf, "Which elements are infinite.", in_place=False)
isfinite = unary("isfinite", ops.isfinite, "Which elements are neither infinite nor NaN.", in_place=False)
isposinf = unary("isposinf", lambda x: ops.equal(x, math.inf), "Which elements are infinity.", in_place=False)
isneginf = unary("isneginf", lambda x: ops.equal(x, -math.inf), "Which elements are minus infinity.", in_place=False)
isreal = unary("isreal", lambda x: ops.equal(ops.imag(x), 0), "Which elements have no imaginary part.", in_place=False)
signbit = unary("signbit", ops.signbit, "Which elements have a minus sign, as -0.0 has.", in_place=False)


@public((AS_INPUT_LIES,), method=True)
def isclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> Tensor:
    """Where `input` is within `atol + rtol * abs(other)` of `other`."""
    if ops.dtype(input) != ops.dtype(other):
        raise DTypeError(f"Can't compare a {ops.dtype(input)} tensor with a {ops.dtype(other)} one for closeness.")
    return pointwise.isclose(input, other, rtol, atol, equal_nan)


@public(method=True)
def allclose(input: Tensor, other: Tensor, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False) -> bool:
    """Whether `isclose` holds everywhere."""
    return bool(ops.all(isclose(input, other, rtol, atol, equal_nan)))


@public(method=True)
def equal(input: Tensor, other: Tensor) -> bool:
    """Whether the two have one shape and equal elements."""
    return ops.shape(input) == ops.shape(other) and bool(ops.all(ops.equal(input, other)))


def _require_mask(name: str, mask: Tensor) -> None:
    if mask._spec.dtype not in (dtypes.bool, dtypes.uint8):
        raise DTypeError(f"{name} needs a boolean mask, not {mask._spec.dtype}.")


@overload
def where(condition: Tensor) -> tuple[Tensor, ...]: ...
@overload
def where(condition: Tensor, input: Operand, other: Operand) -> Tensor: ...
@public
def where(condition: Tensor, input: Any = None, other: Any = None) -> Tensor | tuple[Tensor, ...]:
    """`input` where `condition` holds, and `other` elsewhere. Without those two, the indices at which it holds."""
    if input is None and other is None:
        return ops.nonzero(condition)
    _require_mask("where", condition)
    if not (isinstance(input, BaseTensor) and isinstance(other, BaseTensor)):
        dtype = result_type(input, other).dtype
        for number in (input, other):
            require_fits(number, dtypes.working(dtype))  # the original rounds to 16 bits without a check
    return ops.where(condition, input, other)


@public.method(name="where")
def kept_where(self: Tensor, condition: Tensor, other: Operand) -> Tensor:
    """This tensor where `condition` holds, and `other` elsewhere."""
    return where(condition, self, other)


def _survives(value: Tensor, dtype: DType) -> Tensor:
    if not dtypes.is_integer(dtype):
        return ops.equal(ops.isfinite(value), ops.isfinite(ops.astype(value, dtype)))
    (low, high), wide = limits(dtype), ops.astype(value, dtypes.float64)
    return (wide >= float(low or -high)) & (wide <= float(high))


@public((ROW_MAJOR,), method=True, in_place=True)
def masked_fill(input: Tensor, mask: Tensor, value: Operand) -> Tensor:
    """With `value` where `mask` is true."""
    _require_mask("masked_fill", mask)
    element = input._spec.dtype
    require_fits(value, element)
    if isinstance(value, Tensor) and element not in (value._spec.dtype, dtypes.bool):
        require(_survives(value, element), DTypeError, f"masked_fill's value would overflow as {element}.")
    if isinstance(value, BaseTensor) or not dtypes.is_floating(element):
        value = values_for(input, value)
    return named(ops.where(mask, value, input), "MaskedFillBackward0")
