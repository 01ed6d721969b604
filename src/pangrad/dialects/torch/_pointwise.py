"""Element-wise functions of one tensor."""

from __future__ import annotations

from collections.abc import Callable

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch import return_types
from pangrad.dialects.torch._arguments import Number
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import special
from pangrad.ops.composites import pointwise


def unary(
    name: str, compute: Callable[[Tensor], Tensor], doc: str, *, method: bool = True, in_place: bool = True,
    module: str = "torch",
) -> Callable[[Tensor], Tensor]:  # fmt: skip
    """Declare one of the many functions that take a tensor and nothing else."""

    @public.reporting(module)(method=method, in_place=method and in_place, name=name, doc=doc)
    def function(input: Tensor) -> Tensor:
        if not isinstance(input, BaseTensor):
            raise TypeError(f"{name}'s argument 'input' must be a Tensor, not {type(input).__name__}.")
        return compute(input)

    return function


def _squared(x: Tensor) -> Tensor:
    return ops.square(ops.astype(x, dtypes.int64) if x._spec.dtype == dtypes.bool else x)


abs = unary("abs", ops.abs, "The magnitude of each element.")
neg = unary("neg", ops.negative, "Each element with the opposite sign.")
positive = unary("positive", lambda x: x, "The tensor itself.", in_place=False)
sign = unary("sign", pointwise.sign_or_zero, "-1, 0 or 1, by the sign of each element.")
reciprocal = unary("reciprocal", ops.reciprocal, "1 divided by each element.")
square = unary("square", _squared, "Each element times itself.")
sqrt = unary("sqrt", ops.sqrt, "The square root of each element.")
rsqrt = unary("rsqrt", ops.rsqrt, "1 divided by the square root of each element.")
ceil = unary("ceil", ops.ceil, "Each element rounded up.")
floor = unary("floor", ops.floor, "Each element rounded down.")
trunc = unary("trunc", ops.trunc, "Each element rounded toward zero.")
frac = unary("frac", pointwise.frac, "What follows the point in each element, with its sign.")
exp = unary("exp", ops.exp, "e to the power of each element.")
exp2 = unary("exp2", pointwise.exp2, "2 to the power of each element.")
expm1 = unary("expm1", ops.expm1, "`exp(input) - 1`, accurate near zero.")
log = unary("log", ops.log, "The natural logarithm of each element.")
log1p = unary("log1p", ops.log1p, "`log(1 + input)`, accurate near zero.")
log2 = unary("log2", ops.log2, "The logarithm to base 2 of each element.")
log10 = unary("log10", ops.log10, "The logarithm to base 10 of each element.")
sin = unary("sin", ops.sin, "The sine of each angle, in radians.")
cos = unary("cos", ops.cos, "The cosine of each angle, in radians.")
tan = unary("tan", ops.tan, "The tangent of each angle, in radians.")
asin = unary("asin", ops.asin, "The inverse sine of each element.")
acos = unary("acos", ops.acos, "The inverse cosine of each element.")
atan = unary("atan", ops.atan, "The inverse tangent of each element.")
sinh = unary("sinh", ops.sinh, "The hyperbolic sine of each element.")
cosh = unary("cosh", ops.cosh, "The hyperbolic cosine of each element.")
tanh = unary("tanh", ops.tanh, "The hyperbolic tangent of each element, from -1 to 1.")
asinh = unary("asinh", ops.asinh, "The inverse hyperbolic sine of each element.")
acosh = unary("acosh", ops.acosh, "The inverse hyperbolic cosine of each element.")
atanh = unary("atanh", ops.atanh, "The inverse hyperbolic tangent of each element.")
deg2rad = unary("deg2rad", pointwise.deg2rad, "Degrees as radians.")
rad2deg = unary("rad2deg", pointwise.rad2deg, "Radians as degrees.")
sigmoid = unary("sigmoid", ops.sigmoid, "`1 / (1 + exp(-input))`, from 0 to 1.")
relu = unary("relu", ops.relu, "Zero in place of each negative element.")
erf = unary("erf", ops.erf, "The error function of each element.")
erfc = unary("erfc", special.erfc, "`1 - erf(input)`, accurate for large elements.")
erfinv = unary("erfinv", special.erfinv, "The inverse of `erf`.")
lgamma = unary("lgamma", special.lgamma, "The logarithm of the gamma function's magnitude.")
digamma = unary("digamma", special.digamma, "The derivative of `lgamma`.")
i0 = unary("i0", special.i0, "The modified Bessel function of the first kind and order 0.")
sinc = unary("sinc", special.sinc, "`sin(pi * input) / (pi * input)`, and 1 at zero.")
logical_not = unary("logical_not", ops.logical_not, "Which elements are zero.")
bitwise_not = unary("bitwise_not", ops.bitwise_invert, "Each element with every bit flipped.")

absolute, negative = public.alias("absolute", abs), public.alias("negative", neg)
sgn, fix = public.alias("sgn", sign), public.alias("fix", trunc)
arcsin, arcsinh = public.alias("arcsin", asin), public.alias("arcsinh", asinh)
arccos, arccosh = public.alias("arccos", acos), public.alias("arccosh", acosh)
arctan, arctanh = public.alias("arctan", atan), public.alias("arctanh", atanh)


@public(method=True, in_place=True)
def round(input: Tensor, *, decimals: int = 0) -> Tensor:
    """Each element rounded to `decimals` digits after the point. Halves go to the even neighbour."""
    return pointwise.round_to(input, decimals)


@public(method=True, in_place=True)
def logit(input: Tensor, eps: float | None = None) -> Tensor:
    """The inverse of `sigmoid`, of elements that are first kept `eps` away from 0 and 1."""
    return pointwise.logit(input, eps)


@public(method=True, in_place=True)
def nan_to_num(
    input: Tensor, nan: Number | None = 0.0, posinf: Number | None = None, neginf: Number | None = None
) -> Tensor:
    """With numbers in place of NaN and the infinities, which by default become the type's limits."""
    return pointwise.nan_to_num(input, nan or 0.0, posinf, neginf)


@public(method=True, in_place=True)
def mvlgamma(input: Tensor, p: int) -> Tensor:
    """The logarithm of the multivariate gamma function of dimension `p`."""
    return special.multigammaln(input, p)


@public(method=True)
def frexp(input: Tensor) -> return_types.frexp:
    """Mantissas of a size from 0.5 up to 1, and the powers of 2 by which they give the elements."""
    return return_types.frexp(pointwise.frexp(input))


@public
def polygamma(n: int, input: Tensor) -> Tensor:
    """The `n`-th derivative of `digamma`."""
    return special.polygamma(n, input)


@public.method(name="polygamma", in_place=True)
def polygamma_of(self: Tensor, n: int) -> Tensor:
    """The `n`-th derivative of `digamma`."""
    return special.polygamma(n, self)


abs_, neg_, sqrt_, rsqrt_ = map(public.in_place, (abs, neg, sqrt, rsqrt))
exp_, log_, log1p_, sin_, cos_ = map(public.in_place, (exp, log, log1p, sin, cos))
relu_, sigmoid_, tanh_, floor_, ceil_ = map(public.in_place, (relu, sigmoid, tanh, floor, ceil))
round_ = public.in_place(round)
acos_, asin_, atan_, acosh_, asinh_, atanh_ = map(public.in_place, (acos, asin, atan, acosh, asinh, atanh))
arccos_, arcsin_, arctan_ = map(public.in_place, (arccos, arcsin, arctan))
arccosh_, arcsinh_, arctanh_ = map(public.in_place, (arccosh, arcsinh, arctanh))
tan_, sinh_, cosh_, sinc_, erf_, erfc_, i0_ = map(public.in_place, (tan, sinh, cosh, sinc, erf, erfc, i0))
exp2_, expm1_, log2_, log10_, logit_, square_ = map(public.in_place, (exp2, expm1, log2, log10, logit, square))
fix_, frac_, trunc_, negative_, reciprocal_ = map(public.in_place, (fix, frac, trunc, negative, reciprocal))
deg2rad_, rad2deg_, nan_to_num_ = map(public.in_place, (deg2rad, rad2deg, nan_to_num))
