"""Element-wise functions of several operands, which are broadcast against each other."""

from __future__ import annotations

from collections.abc import Callable

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import DTypeError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._arguments import Number, Operand, number
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._queries import result_type
from pangrad.dialects.torch._tensor import Tensor, own
from pangrad.ops import special
from pangrad.ops.checks import require_fits
from pangrad.ops.composites import pointwise


def binary(
    name: str, compute: Callable[[Operand, Operand], Tensor], doc: str, *, method: bool = True, in_place: bool = True,
    module: str = "torch",
) -> Callable[[Operand, Operand], Tensor]:  # fmt: skip
    """Declare one of the many functions that take two tensors or numbers and nothing else."""

    @public.reporting(module)(method=method, in_place=method and in_place, name=name, doc=doc)
    def function(input: Operand, other: Operand) -> Tensor:
        result = compute(input, other)
        return result if type(result) is Tensor else own(result)  # both operands were numbers

    vars(function)["__wrapped__"].formula_attrs = getattr(compute, "formula_attrs", None)  # for `ops.inplace`
    return function


mul = binary("mul", ops.multiply, "`input * other`, element by element.")
true_divide = binary("true_divide", ops.divide, "`input / other`. Integers give floats.")
floor_divide = binary("floor_divide", ops.floor_divide, "`input / other`, rounded down.")
remainder = binary("remainder", ops.remainder, "`input % other`, which has the sign of `other`.")
fmod = binary("fmod", ops.fmod, "The remainder of `input / other` that has the sign of `input`.")
hypot = binary("hypot", ops.hypot, "`sqrt(input**2 + other**2)`, without overflow.")
atan2 = binary("atan2", ops.atan2, "The angle of the point (`other`, `input`), from -pi to pi.")
copysign = binary("copysign", ops.copysign, "The magnitude of `input` with the sign of `other`.")
nextafter = binary("nextafter", ops.nextafter, "The float that follows `input` on the way to `other`.")
ldexp = binary("ldexp", pointwise.ldexp, "`input * 2**other`.")
heaviside = binary("heaviside", pointwise.heaviside, "0 below zero, 1 above it, and `other` at it.")
xlogy = binary("xlogy", special.xlogy, "`input * log(other)`, and 0 where `input` is.")
igamma = binary("igamma", special.gammainc, "The regularized lower incomplete gamma function.")
igammac = binary("igammac", special.gammaincc, "`1 - igamma(input, other)`.")
logaddexp = binary("logaddexp", ops.logaddexp, "`log(exp(input) + exp(other))`, without overflow.", in_place=False)
logaddexp2 = binary("logaddexp2", pointwise.logaddexp2, "`logaddexp` to base 2.", in_place=False)
gcd = binary("gcd", pointwise.gcd, "The greatest common divisor of each pair.")
lcm = binary("lcm", pointwise.lcm, "The least common multiple of each pair.")
logical_and = binary("logical_and", ops.logical_and, "Where neither is zero.")
logical_or = binary("logical_or", ops.logical_or, "Where at least one is not zero.")
logical_xor = binary("logical_xor", ops.logical_xor, "Where exactly one is not zero.")
bitwise_and = binary("bitwise_and", ops.bitwise_and, "The bits that are set in both.")
bitwise_or = binary("bitwise_or", ops.bitwise_or, "The bits that are set in either.")
bitwise_xor = binary("bitwise_xor", ops.bitwise_xor, "The bits that are set in exactly one.")
bitwise_left_shift = binary("bitwise_left_shift", ops.bitwise_left_shift, "`input << other`.")
bitwise_right_shift = binary("bitwise_right_shift", ops.bitwise_right_shift, "`input >> other`, with its sign.")


def _add_scaled(input: Operand, other: Operand, alpha: Number) -> Tensor:
    if isinstance(input, BaseTensor) and input._spec.dtype == dtypes.float32:  # the usual case needs no look
        return pointwise.add_scaled(input, other, alpha)
    dtype = result_type(input, other).dtype
    if isinstance(alpha, float) and dtypes.is_integer(dtype):
        raise DTypeError(f"For tensors of {dtype}, alpha must be an integer, not {alpha}.")
    require_fits(alpha, dtype)
    return pointwise.add_scaled(input, other, bool(alpha) if dtype == dtypes.bool else alpha)


@public(method=True)
def add(input: Operand, other: Operand, _scaled: Tensor | None = None, *, alpha: Number = 1) -> Tensor:
    """`input + alpha * other`."""
    if _scaled is not None:  # the old order, add(alpha, other)
        other, alpha = _scaled, number(other)
    result = ops.add(input, other) if type(alpha) is int and alpha == 1 else _add_scaled(input, other, alpha)
    return result if type(result) is Tensor else own(result)


@public.method()
def add_(self: Tensor, other: Operand, _scaled: Tensor | None = None, *, alpha: Number = 1) -> Tensor:
    """`add`, with the result written into this tensor."""
    if _scaled is None and type(alpha) is int and alpha == 1:
        return ops.inplace(ops.add, self, other)
    if _scaled is None and self._spec.dtype.kind == "f":
        return ops.inplace(pointwise.add_scaled, self, other, alpha)
    return ops.inplace(add, self, other, _scaled, alpha=alpha)


@public(method=True, in_place=True)
def sub(input: Operand, other: Operand, _scaled: Tensor | None = None, *, alpha: Number = 1) -> Tensor:
    """`input - alpha * other`."""
    if _scaled is not None:
        other, alpha = _scaled, number(other)
    result = ops.subtract(input, other) if type(alpha) is int and alpha == 1 else _add_scaled(input, other, -alpha)
    return result if type(result) is Tensor else own(result)


@public
def rsub(input: Tensor, other: Operand, *, alpha: Number = 1) -> Tensor:
    """`other - alpha * input`."""
    return sub(other, input, alpha=alpha)


_DIVISIONS = {None: ops.divide, "floor": ops.floor_divide, "trunc": pointwise.truncated_divide}


@public(method=True, in_place=True)
def div(input: Operand, other: Operand, *, rounding_mode: str | None = None) -> Tensor:
    """`input / other`, rounded down if `rounding_mode` is "floor", or toward zero if it is "trunc"."""
    if rounding_mode not in _DIVISIONS:
        raise RuntimeError(f"div's rounding_mode must be None, 'trunc' or 'floor', not {rounding_mode!r}.")
    result = _DIVISIONS[rounding_mode](input, other)
    return result if type(result) is Tensor else own(result)


def power(base: Operand, exponent: Operand) -> Tensor:
    if type(exponent) is int and isinstance(base, BaseTensor) and dtypes.is_integer(base._spec.dtype):
        if exponent < 0:
            raise DTypeError("Integers to negative integer powers are not allowed; convert with float() first.")
        require_fits(exponent, base._spec.dtype)
    result = ops.pow(base, exponent)
    return result if type(result) is Tensor else own(result)


@public(method=True, in_place=True)
def pow(input: Operand, exponent: Operand) -> Tensor:
    """`input ** exponent`."""
    return power(input, exponent)


@public(method=True)
def float_power(input: Operand, exponent: Operand) -> Tensor:
    """`input ** exponent` in double precision."""
    dtype = dtypes.complex128 if result_type(input, exponent).is_complex else dtypes.float64
    return power(*(ops.astype(x, dtype) if isinstance(x, Tensor) else x for x in (input, exponent)))


@public(method=True, in_place=True)
def addcmul(
    input: Tensor, tensor1: Operand, tensor2: Tensor, _last: Tensor | None = None, *, value: Number = 1
) -> Tensor:
    """`input + value * tensor1 * tensor2`."""
    if _last is not None:  # the old order, with the value first
        value, tensor1, tensor2 = number(tensor1), tensor2, _last
    whole = all(isinstance(x, BaseTensor) and dtypes.is_integer(x._spec.dtype) for x in (input, tensor1, tensor2))
    return pointwise.add_product(input, tensor1, tensor2, int(value) if whole else value)


@public(method=True, in_place=True)
def addcdiv(
    input: Tensor, tensor1: Operand, tensor2: Tensor, _last: Tensor | None = None, *, value: Number = 1
) -> Tensor:
    """`input + value * tensor1 / tensor2`."""
    if _last is not None:
        value, tensor1, tensor2 = number(tensor1), tensor2, _last
    return pointwise.add_quotient(input, tensor1, tensor2, value)


@public(method=True, in_place=True)
def lerp(input: Tensor, end: Tensor, weight: Operand) -> Tensor:
    """The point that lies `weight` of the way from `input` to `end`."""
    return pointwise.lerp(input, end, weight)


subtract, multiply = public.alias("subtract", sub), public.alias("multiply", mul)
divide, arctan2 = public.alias("divide", div), public.alias("arctan2", atan2)
