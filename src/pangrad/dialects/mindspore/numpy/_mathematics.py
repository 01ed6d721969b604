"""The rarer functions of elements, products, polynomials and signals."""

from __future__ import annotations

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Axes, axes, choice
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.dialects.mindspore.numpy._common import as_type, asarray, binary_of, unary_of
from pangrad.dialects.mindspore.ops import _arrays, _fourier, _math, _pointwise, _special, _statistics
from pangrad.nn import functional as F
from pangrad.ops import linalg
from pangrad.ops.composites import (
    matrices,
    signals,
)
from pangrad.ops.composites import statistics as summaries

arccosh = unary_of("arccosh", _pointwise.acosh)
arcsinh = unary_of("arcsinh", _pointwise.asinh)
arctanh = unary_of("arctanh", _pointwise.atanh)
deg2rad = unary_of("deg2rad", _math.deg2rad)
radians = unary_of("radians", _math.deg2rad)
rad2deg = unary_of("rad2deg", _special.rad2deg)
exp2 = unary_of("exp2", _special.exp2)
rint = unary_of("rint", _math.round)
invert = unary_of("invert", _special.invert)
signbit = unary_of("signbit", _special.signbit)
positive = unary_of("positive", _special.positive)
bitwise_and = binary_of("bitwise_and", _pointwise.bitwise_and)
bitwise_or = binary_of("bitwise_or", _pointwise.bitwise_or)
bitwise_xor = binary_of("bitwise_xor", _pointwise.bitwise_xor)
fmod = binary_of("fmod", _pointwise.fmod)
gcd = binary_of("gcd", _special.gcd)
lcm = binary_of("lcm", _special.lcm)
heaviside = binary_of("heaviside", _special.heaviside)
hypot = binary_of("hypot", _pointwise.hypot)
logaddexp = binary_of("logaddexp", _pointwise.logaddexp)
logaddexp2 = binary_of("logaddexp2", _special.logaddexp2)
fix = public.alias("fix", _pointwise.trunc, method=False)
isneginf = public.alias("isneginf", _special.isneginf, method=False)
isposinf = public.alias("isposinf", _special.isposinf, method=False)


def inexact(x: object) -> Tensor:
    x = as_tensor(x)
    return x if dtypes.is_inexact(ops.dtype(x)) else x.float()


@public
def copysign(x1: Operand, x2: Operand, dtype: DTypeLike | None = None) -> Tensor:
    """The magnitudes of `x1` with the signs of `x2`. Integers stay integers."""
    return _pointwise.copysign(asarray(x1), x2).to(dtype or asarray(x1).dtype)


@public
def cbrt(x: Tensor, dtype: DTypeLike | None = None) -> Tensor:
    """The cube root of each element."""
    return as_type(ops.copysign(abs(inexact(x)) ** (1 / 3), x), dtype)


@public
def float_power(x1: Operand, x2: Operand, dtype: DTypeLike | None = None) -> Tensor:
    """Each element to a power, as floats."""
    return as_type(inexact(x1) ** x2, dtype)


@public
def divmod(x1: Operand, x2: Operand, dtype: DTypeLike | None = None) -> tuple[Tensor, Tensor]:
    """The quotients, rounded down, and the remainders."""
    return as_type(_pointwise.floor_divide(x1, x2), dtype), as_type(_pointwise.remainder(x1, x2), dtype)


@public
def inner(a: Tensor, b: Tensor) -> Tensor:
    """The sums of products over the last axes of both."""
    return matrices.inner(a, b)


@public
def kron(a: Tensor, b: Tensor) -> Tensor:
    """A block for each element of `a`, which is `b` times that."""
    return matrices.kron(a, b)


@public
def multi_dot(arrays: Sequence[Tensor]) -> Tensor:
    """The product of a chain of matrices."""
    return matrices.multi_dot(arrays)


@public
def matrix_power(a: Tensor, n: int) -> Tensor:
    """Each matrix times itself, `n` times in all."""
    return linalg.matrix_power(a, n)


@public
def cross(a: Tensor, b: Tensor, axisa: int = -1, axisb: int = -1, axisc: int = -1, axis: int | None = None) -> Tensor:
    """The cross products of vectors of three elements, or of two, whose third is 0."""
    axisa, axisb, axisc = (axisa, axisb, axisc) if axis is None else (axis,) * 3
    vectors = ops.moveaxis(as_tensor(a), axisa, -1), ops.moveaxis(as_tensor(b), axisb, -1)
    product = linalg.cross(*ops.broadcast_arrays(*(F.pad(x, (0, 3 - x.shape[-1])) for x in vectors)))
    return product[..., 2] if vectors[0].shape[-1] == vectors[1].shape[-1] == 2 else ops.moveaxis(product, -1, axisc)


@public
def vander(x: Tensor, N: int | None = None, increasing: bool = False) -> Tensor:
    """The powers of each element, a column for each."""
    return matrices.vander(asarray(x), N, increasing=increasing)


@public
def correlate(a: Tensor, v: Tensor, mode: str = "valid") -> Tensor:
    """The sums of products of two vectors, at each shift of `v`."""
    a, v = inexact(a).ravel(), inexact(v).ravel()
    choice("correlate", "mode", mode, ("valid", "same", "full"))
    if len(a) < len(v):
        return ops.flip(signals.sliding_products(v, a, mode))
    return signals.sliding_products(a, v, mode)


@public
def convolve(a: Tensor, v: Tensor, mode: str = "full") -> Tensor:
    """`correlate`, with one vector reversed."""
    longer, shorter = sorted((inexact(a).ravel(), inexact(v).ravel()), key=len, reverse=True)
    return correlate(longer, ops.flip(shorter), mode)


@public
def interp(x: Tensor, xp: Tensor, fp: Tensor, left: float | None = None, right: float | None = None) -> Tensor:
    """The line through the heights `fp` at rising `xp`, at `x`. Beyond the ends it is `left` and `right`, or level."""
    x, xp, fp = inexact(x), inexact(xp), inexact(fp)
    heights = signals.interpolated(x, xp, fp)
    heights = heights if left is None else ops.where(x < xp[0], left, heights)
    return heights if right is None else ops.where(x > xp[-1], right, heights)


@public
def unwrap(p: Tensor, discont: float = math.pi, axis: int = -1) -> Tensor:
    """Angles with whole turns added, so that no step of at least `discont` is longer than half a turn."""
    return signals.unwrapped(inexact(p), discont, axis)


@public
def diff(
    a: Tensor, n: int = 1, axis: int = -1, prepend: Operand | None = None, append: Operand | None = None
) -> Tensor:
    """The differences between neighbours along an axis, taken `n` times over."""
    slab = ops.slice_axis(a, axis, 0, 1)
    ends: list[Any] = [x if x is None or np.ndim(x) else ops.full_like(slab, x) for x in (prepend, append)]
    return summaries.differences(a, axis=axis, n=n, prepend=ends[0], append=ends[1])


@public
def ediff1d(ary: Tensor, to_end: Operand | None = None, to_begin: Operand | None = None) -> Tensor:
    """The differences between neighbours in the flattened tensor, between `to_begin` and `to_end`."""
    parts = to_begin, diff(ary.ravel()), to_end
    return _arrays.cat(
        [Tensor(part, ary.dtype).ravel() if part is not parts[1] else part for part in parts if part is not None]
    )


@public
def gradient(f: Tensor, *varargs: Operand, axis: Axes = None, edge_order: int = 1) -> Tree:
    """The slopes along each axis by central differences. `varargs` is a spacing for all, or one for each."""
    f, along = inexact(f), axes(axis) or range(as_tensor(f).ndim)
    spacings = varargs if len(varargs) > 1 else (varargs or (1.0,)) * len(along)
    slopes = [summaries.slopes(f, place, step, edge_order) for place, step in zip(along, spacings, strict=True)]
    return slopes[0] if len(slopes) == 1 else slopes


@public
def trapz(y: Tensor, x: Tensor | None = None, dx: float = 1.0, axis: int = -1) -> Tensor:
    """The area under the line through the heights `y`, which stand at `x` or `dx` apart."""
    return _statistics.trapz(inexact(y), None if x is None else inexact(x), dx=dx, dim=axis)


@public
def polyadd(a1: Tensor, a2: Tensor) -> Tensor:
    """The sum of two polynomials, each given by its coefficients from the highest power down."""
    a1, a2 = asarray(a1).ravel(), asarray(a2).ravel()
    return F.pad(a1, (max(len(a2) - len(a1), 0), 0)) + F.pad(a2, (max(len(a1) - len(a2), 0), 0))


@public
def polysub(a1: Tensor, a2: Tensor) -> Tensor:
    """The difference of two polynomials."""
    return polyadd(a1, -asarray(a2))


@public
def polymul(a1: Tensor, a2: Tensor) -> Tensor:
    """The product of two polynomials."""
    a1, a2 = asarray(a1).ravel(), asarray(a2).ravel()
    return signals.sliding_products(a1, ops.flip(a2), "full").to((a1[0] * a2[0]).dtype)


@public
def polyval(p: Tensor, x: Operand) -> Tensor:
    """A polynomial's value at `x`."""
    return functools.reduce(lambda total, term: total * asarray(x) + term, asarray(p), ops.zeros_like(asarray(x)))


@public
def polyder(p: Tensor, m: int = 1) -> Tensor:
    """A polynomial's `m`-th derivative."""
    p = asarray(p)
    return polyder(p[:-1] * _arrays.arange(len(p) - 1, 0, -1, dtype=p.dtype), m - 1) if m and len(p) else p


@public
def polyint(p: Tensor, m: int = 1, k: Operand | None = None) -> Tensor:
    """A polynomial's `m`-th integral, with the constants `k`."""
    p = inexact(p)
    for constant in ops.broadcast_to(Tensor(0 if k is None else k, p.dtype).ravel()[:m], (m,)):
        p = _arrays.cat([p / _arrays.arange(len(p), 0, -1, dtype=p.dtype), constant[None]])
    return p


@public
def bartlett(M: int) -> Tensor:
    """A triangular window."""
    return _fourier.bartlett_window(M, False)


@public
def blackman(M: int) -> Tensor:
    """Blackman's window."""
    return _fourier.blackman_window(M, False)


@public
def hamming(M: int) -> Tensor:
    """Hamming's window."""
    return _fourier.hamming_window(M, False)


@public
def hanning(M: int) -> Tensor:
    """Hann's window."""
    return _fourier.hann_window(M, False, dtype=dtypes.float32)
