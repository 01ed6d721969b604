"""Rounding to few bits, with gradients that pass straight through."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad import ops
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


@function(Op("MinMaxQuantize", 5, writes=lambda given: (1, 2) if given["x_min_max"] else ()))
def _min_max_quantize(
    x: Array, qr_min: Array, qr_max: Array, ql_min: Array, ql_max: Array, decay: float = 0.999, x_min_max: bool = False,
    ema: bool = False, ste_fine_grained: bool = True, eps: float = 0.01,
) -> Array:  # fmt: skip
    if x_min_max:
        axes, keep = tuple(axis for axis, size in enumerate(ops.shape(qr_min)) if size == 1), decay * ema
        with ops.no_grad():
            qr_min = keep * qr_min + (1 - keep) * ops.min(x, axis=axes, keepdims=True)
            qr_max = keep * qr_max + (1 - keep) * ops.max(x, axis=axes, keepdims=True)
    qr_max = quantizing.passing_gradient(qr_max, ops.maximum(qr_max, qr_min + eps))
    slopes = float(not ste_fine_grained), float(not (x_min_max or ema))
    y = quantizing.in_learned_range(x, qr_min, qr_max, ql_min, ql_max, *slopes)
    return (y, qr_min, qr_max) if x_min_max else y


@public
def min_max_quantize(
    x: Array, qr_min: Array, qr_max: Array, ql_min: Array, ql_max: Array, decay: float = 0.999, x_min_max: bool = False,
    ema: bool = False, ste_fine_grained: bool = True, eps: float = 0.01, quantize: bool = True,
    outputs: Sequence[NdArray] | None = None,
) -> Array:  # fmt: skip
    """The nearest of the levels `ql_min` to `ql_max`, which span `qr_min` to `qr_max`.

    With `x_min_max` the range is set to that of `x`, or with `ema` too moves towards it. With neither, it is learned.
    """
    settings = decay, x_min_max, ema, ste_fine_grained, eps
    return into(outputs, _min_max_quantize, x, qr_min, qr_max, ql_min, ql_max, *settings) if quantize else x
