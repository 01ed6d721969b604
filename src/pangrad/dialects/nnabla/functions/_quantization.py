"""Rounding to few bits, with gradients that pass straight through."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.dialects.kit import public
from pangrad.dialects.nnabla._arrays import NdArray
from pangrad.dialects.nnabla._definitions import Array, Op, function, into
from pangrad.ops.composites import quantizing


@function(Op("FixedPointQuantize"))
def _fixed_point_quantize(x: Array, sign: bool, n: int, delta: float, ste_fine_grained: bool) -> Array:
    return quantizing.to_fixed_point(x, n, delta, signed=sign, clips_gradient=ste_fine_grained)


@public
def fixed_point_quantize(
    x: Array,
    sign: bool = True,
    n: int = 8,
    delta: float = 2**-4,
    quantize: bool = True,
    ste_fine_grained: bool = True,
    outputs: Sequence[NdArray] | None = None,
) -> Array:
    """The nearest multiple of `delta` that `n` bits can hold. With `ste_fine_grained`, clipping stops gradients."""
    return into(outputs, _fixed_point_quantize, x, sign, n, delta, ste_fine_grained) if quantize else x


@function(Op("Pow2Quantize"))
def _pow2_quantize(x: Array, sign: bool, with_zero: bool, n: int, m: int, ste_fine_grained: bool) -> Array:
    return quantizing.to_power_of_two(x, n, m, signed=sign, with_zero=with_zero, clips_gradient=ste_fine_grained)


@public
def pow2_quantize(
    x: Array,
    sign: bool = True,
    with_zero: bool = True,
    n: int = 8,
    m: int = 1,
    quantize: bool = True,
    ste_fine_grained: bool = True,
    outputs: Sequence[NdArray] | None = None,
) -> Array:
    """The nearest power of two up to `2**m` that `n` bits can hold. A sign and a zero each take one bit."""
    return into(outputs, _pow2_quantize, x, sign, with_zero, n, m, ste_fine_grained) if quantize else x
