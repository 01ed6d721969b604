"""Element-wise functions of one tensor."""

from __future__ import annotations

from pangrad import ops
from pangrad.core.errors import DTypeError
from pangrad.dialects.tensorflow._framework.annotations import Input, Operand
from pangrad.dialects.tensorflow._framework.op import noting_logits, op
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, StringTensor, Tensor
from pangrad.ops import edges, expr, special
from pangrad.ops.composites import guarded


def numbers(x: Operand) -> Operand:
    if type(x) is StringTensor:
        raise DTypeError("Expected a tensor of numbers, not string. Use tf.strings.to_number.")
    return x


def floats(x: EagerTensor) -> EagerTensor:
    if type(x) is StringTensor or x._spec.dtype.kind in "biu":
        raise DTypeError(f"Expected a tensor of floats, not {x.dtype.name}. Use tf.cast.")
    return x


_softplus = ops.elementwise("softplus", expr.softplus, "any")
_log_sigmoid = ops.elementwise("log_sigmoid", lambda x: -expr.softplus(-x), "any")


@op("Exp", elementwise=True)
def exp(x: Input, name: str | None = None) -> Tensor:
    """e to the power of each element."""
    return ops.exp(floats(x))


@op("Expm1", elementwise=True)
def expm1(x: Input, name: str | None = None) -> Tensor:
    """`exp(x) - 1`, accurate near 0."""
    return ops.expm1(floats(x))


@op("Log", elementwise=True)
def log(x: Input, name: str | None = None) -> Tensor:
    """The natural logarithm of each element."""
    return ops.log(floats(x))


@op("Log1p", elementwise=True)
def log1p(x: Input, name: str | None = None) -> Tensor:
    """`log(1 + x)`, accurate near 0."""
    return ops.log1p(floats(x))


@op("Sqrt", elementwise=True)
def sqrt(x: Input, name: str | None = None) -> Tensor:
    """The square root of each element."""
    return edges.masking_sqrt(floats(x))


@op("Rsqrt", elementwise=True)
def rsqrt(x: Input, name: str | None = None) -> Tensor:
    """`1 / sqrt(x)`."""
    return edges.masking_rsqrt(floats(x))


@op("Reciprocal", elementwise=True)
def reciprocal(x: Input, name: str | None = None) -> Tensor:
    """`1 / x`."""
    return edges.masking_reciprocal(floats(x))


@op("Sin", elementwise=True)
def sin(x: Input, name: str | None = None) -> Tensor:
    """The sine of angles in radians."""
    return ops.sin(floats(x))


@op("Cos", elementwise=True)
def cos(x: Input, name: str | None = None) -> Tensor:
    """The cosine of angles in radians."""
    return ops.cos(floats(x))


@op("Tan", elementwise=True)
def tan(x: Input, name: str | None = None) -> Tensor:
    """The tangent of angles in radians."""
    return ops.tan(floats(x))


@op("Asin", elementwise=True)
def asin(x: Input, name: str | None = None) -> Tensor:
    """The angle, in radians, whose sine is `x`."""
    return ops.asin(floats(x))


@op("Acos", elementwise=True)
def acos(x: Input, name: str | None = None) -> Tensor:
    """The angle, in radians, whose cosine is `x`."""
    return ops.acos(floats(x))


@op("Atan", elementwise=True)
def atan(x: Input, name: str | None = None) -> Tensor:
    """The angle, in radians, whose tangent is `x`."""
    return ops.atan(floats(x))


@op("Sinh", elementwise=True)
def sinh(x: Input, name: str | None = None) -> Tensor:
    """The hyperbolic sine."""
    return ops.sinh(floats(x))


@op("Cosh", elementwise=True)
def cosh(x: Input, name: str | None = None) -> Tensor:
    """The hyperbolic cosine."""
    return ops.cosh(floats(x))


@op("Tanh", elementwise=True)
def tanh(x: Input, name: str | None = None) -> Tensor:
    """The hyperbolic tangent, which lies between -1 and 1."""
    return ops.tanh(floats(x))


@op("Asinh", elementwise=True)
def asinh(x: Input, name: str | None = None) -> Tensor:
    """The inverse of `sinh`."""
    return ops.asinh(floats(x))


@op("Acosh", elementwise=True)
def acosh(x: Input, name: str | None = None) -> Tensor:
    """The inverse of `cosh`, for values from 1 up."""
    return ops.acosh(floats(x))


@op("Atanh", elementwise=True)
def atanh(x: Input, name: str | None = None) -> Tensor:
    """The inverse of `tanh`."""
    return ops.atanh(floats(x))


@op("Erf", elementwise=True)
def erf(x: Input, name: str | None = None) -> Tensor:
    """Gauss's error function."""
    return ops.erf(floats(x))


@op("Erfc", elementwise=True)
def erfc(x: Input, name: str | None = None) -> Tensor:
    """`1 - erf(x)`, accurate for large values."""
    return special.erfc(floats(x))


@op("Erfinv", elementwise=True)
def erfinv(x: Input, name: str | None = None) -> Tensor:
    """The inverse of `erf`."""
    return special.erfinv(floats(x))


@op("Lgamma", elementwise=True)
def lgamma(x: Input, name: str | None = None) -> Tensor:
    """The logarithm of the size of the gamma function."""
    return special.lgamma(floats(x))


@op("Digamma", elementwise=True)
def digamma(x: Input, name: str | None = None) -> Tensor:
    """The derivative of `lgamma`."""
    return special.digamma(floats(x))


@op("LogSigmoid", elementwise=True)
def log_sigmoid(x: Input, name: str | None = None) -> Tensor:
    """`log(sigmoid(x))`, without overflow."""
    return _log_sigmoid(floats(x))


@op("IsNan", elementwise=True)
def is_nan(x: Input, name: str | None = None) -> Tensor:
    """Whether each element is NaN."""
    return ops.isnan(floats(x))


@op("IsInf", elementwise=True)
def is_inf(x: Input, name: str | None = None) -> Tensor:
    """Whether each element is infinite."""
    return ops.isinf(floats(x))


@op("IsFinite", elementwise=True)
def is_finite(x: Input, name: str | None = None) -> Tensor:
    """Whether each element is neither infinite nor NaN."""
    return ops.isfinite(floats(x))


@op("Floor", elementwise=True, gradient=False)
def floor(x: Input, name: str | None = None) -> Tensor:
    """Each element rounded down."""
    return ops.floor(floats(x))


@op("Ceil", elementwise=True, gradient=False)
def ceil(x: Input, name: str | None = None) -> Tensor:
    """Each element rounded up."""
    return ops.ceil(floats(x))


@op("Rint", elementwise=True, gradient=False)
def rint(x: Input, name: str | None = None) -> Tensor:
    """The nearest whole number. Halves go to the even one."""
    return ops.round(floats(x))


@op("Round", elementwise=True, gradient=False)
def round(x: Input, name: str | None = None) -> Tensor:
    """Like `rint`, and it takes integers too."""
    return ops.round(numbers(x))


@op("Sigmoid", elementwise=True)
def sigmoid(x: Input, name: str | None = None) -> Tensor:
    """`1 / (1 + exp(-x))`, which lies between 0 and 1."""
    return noting_logits("Sigmoid", x, ops.sigmoid(floats(x)))


@op("Softplus", elementwise=True)
def softplus(features: Input, name: str | None = None) -> Tensor:
    """`log(1 + exp(features))`, a smooth ReLU."""
    return _softplus(floats(features))


@op("DivNoNan", elementwise=True, key="ReciprocalNoNan")
def reciprocal_no_nan(x: Input, name: str | None = None) -> Tensor:
    """`1 / x`, or 0 where `x` is 0."""
    return guarded.reciprocal_or_zero(floats(x))


@op("Abs", elementwise=True)
def abs(x: Input, name: str | None = None) -> Tensor:
    """The size of each element, which is real even for a complex one."""
    return ops.abs(numbers(x))


@op("Sign", elementwise=True)
def sign(x: Input, name: str | None = None) -> Tensor:
    """-1, 0 or 1 for each element."""
    return ops.sign(numbers(x))


@op("Neg", elementwise=True)
def negative(x: Input, name: str | None = None) -> Tensor:
    """`-x`."""
    return ops.negative(numbers(x))


@op("Square", elementwise=True)
def square(x: Input, name: str | None = None) -> Tensor:
    """`x * x`."""
    return ops.square(numbers(x))


@op("Conj", elementwise=True)
def conj(x: Input, name: str | None = None) -> Tensor:
    """The complex conjugate."""
    return ops.conj(numbers(x))


@op("Real", elementwise=True)
def real(input: Input, name: str | None = None) -> Tensor:
    """The real part."""
    return ops.real(numbers(input))


@op("Imag", elementwise=True)
def imag(input: Input, name: str | None = None) -> Tensor:
    """The imaginary part, which is 0 for a real tensor."""
    return ops.imag(numbers(input))


@op("Angle", elementwise=True)
def angle(input: Input, name: str | None = None) -> Tensor:
    """The angle of each element in the complex plane, in radians."""
    return ops.atan2(ops.imag(floats(input)), ops.real(input))
