"""Layers that train float weights and compute with rounded ones, which they keep as parameters too."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla._arrays import NdArray
from pangrad.dialects.nnabla._definitions import Array, Sizes, into
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.initializer import ConstantInitializer
from pangrad.dialects.nnabla.parameter import get_parameter, get_parameter_or_create
from pangrad.dialects.nnabla.parametric_functions import _layers
from pangrad.dialects.nnabla.parametric_functions._layers import Init, Rng, Transform, glorot, layer

_affine, _convolution = inspect.unwrap(_layers.affine), inspect.unwrap(_layers.convolution)


def _binarized(zero: float, initializer: Init | None, rng: Rng, outputs_first: bool, scaled: bool) -> Transform:
    """Signs, times the mean size of each output's weights if `scaled`."""

    def transform(w: Array) -> Array:
        second, kernel = (w.shape[1], w.shape[2:]) if outputs_first else (math.prod(w.shape[1:]), ())
        stored = get_parameter_or_create("Wb", w.shape, glorot(initializer, w.shape[0], second, kernel, rng), False)
        signs = into([stored.data], F.sign, w, zero)
        if not scaled:
            return signs
        alpha = get_parameter_or_create("alpha", w.shape[:1] if outputs_first else w.shape[1:], None, False)
        size = F.mean(F.abs(w), range(1, w.ndim) if outputs_first else 0, True)
        scale = into([alpha.data.view(size.shape)], F.identity, size)
        return signs + (signs * (scale - 1)).apply(need_grad=False)  # the gradient passes the scale by, too

    return transform


def _rounded(name: str, wanted: bool, quantize: Callable[..., Array], *settings: object) -> Transform | None:
    """Quantizes the parameter `name`, and keeps the result as a parameter too."""

    def transform(param: Variable) -> Variable:
        initializer = getattr(getattr(get_parameter(name), "info", None), "initializer", None)
        stored = get_parameter_or_create(f"{name}_q", param.shape, initializer, False)
        return into([stored.data], quantize, param, *settings)

    return transform if wanted else None


@layer("bicon_affine")
def binary_connect_affine(
    inp: Array,
    n_outmaps: int | Sizes,
    base_axis: int = 1,
    quantize_zero_to: float = 1.0,
    w_init: Init | None = None,
    wb_init: Init | None = None,
    b_init: Init | None = None,
    fix_parameters: bool = False,
    rng: Rng = None,
    with_bias: bool = True,
) -> Array:
    """`affine` that computes with the signs of its weights."""
    signs = _binarized(quantize_zero_to, wb_init, rng, outputs_first=False, scaled=False)
    return _affine(inp, n_outmaps, base_axis, w_init, b_init, fix_parameters, rng, with_bias, signs)


@layer("bicon_conv")
def binary_connect_convolution(
    inp: Array,
    outmaps: int,
    kernel: Sizes,
    pad: Sizes | None = None,
    stride: Sizes | None = None,
    dilation: Sizes | None = None,
    group: int = 1,
    quantize_zero_to: float = 1.0,
    w_init: Init | None = None,
    wb_init: Init | None = None,
    b_init: Init | None = None,
    base_axis: int = 1,
    fix_parameters: bool = False,
    rng: Rng = None,
    with_bias: bool = True,
) -> Array:
    """`convolution` that computes with the signs of its weights."""
    signs = _binarized(quantize_zero_to, wb_init, rng, outputs_first=True, scaled=False)
    return _convolution(
        inp,
        outmaps,
        kernel,
        pad,
        stride,
        dilation,
        group,
        False,
        w_init,
        b_init,
        base_axis,
        fix_parameters,
        rng,
        with_bias,
        signs,
    )


@layer("bwn_affine")
def binary_weight_affine(
    inp: Array,
    n_outmaps: int | Sizes,
    base_axis: int = 1,
    quantize_zero_to: float = 1.0,
    w_init: Init | None = None,
    wb_init: Init | None = None,
    b_init: Init | None = None,
    fix_parameters: bool = False,
    rng: Rng = None,
    with_bias: bool = True,
) -> Array:
    """`affine` that computes with the signs of its weights, times each output's mean magnitude."""
    signs = _binarized(quantize_zero_to, wb_init, rng, outputs_first=False, scaled=True)
    return _affine(inp, n_outmaps, base_axis, w_init, b_init, fix_parameters, rng, with_bias, signs)


@layer("bwn_conv")
def binary_weight_convolution(
    inp: Array,
    outmaps: int,
    kernel: Sizes,
    pad: Sizes | None = None,
    stride: Sizes | None = None,
    dilation: Sizes | None = None,
    group: int = 1,
    quantize_zero_to: float = 1.0,
    w_init: Init | None = None,
    wb_init: Init | None = None,
    b_init: Init | None = None,
    base_axis: int = 1,
    fix_parameters: bool = False,
    rng: Rng = None,
    with_bias: bool = True,
) -> Array:
    """`convolution` that computes with the signs of its weights, times each output's mean magnitude."""
    signs = _binarized(quantize_zero_to, wb_init, rng, outputs_first=True, scaled=True)
    return _convolution(
        inp,
        outmaps,
        kernel,
        pad,
        stride,
        dilation,
        group,
        False,
        w_init,
        b_init,
        base_axis,
        fix_parameters,
        rng,
        with_bias,
        signs,
    )


@layer("fp_quantized_affine")
def fixed_point_quantized_affine(
    inp: Array,
    n_outmaps: int | Sizes,
    base_axis: int = 1,
    w_init: Init | None = None,
    b_init: Init | None = None,
    fix_parameters: bool = False,
    rng: Rng = None,
    with_bias: bool = True,
    quantize_w: bool = True,
    sign_w: bool = True,
    n_w: int = 8,
    delta_w: float = 2**-4,
    ste_fine_grained_w: bool = True,
    quantize_b: bool = True,
    sign_b: bool = True,
    n_b: int = 8,
    delta_b: float = 2**-4,
    ste_fine_grained_b: bool = True,
) -> Array:
    """`affine` that computes with its weights and biases rounded to multiples of `delta`."""
    weights = _rounded("W", quantize_w, F.fixed_point_quantize, sign_w, n_w, delta_w, True, ste_fine_grained_w)
    biases = _rounded("b", quantize_b, F.fixed_point_quantize, sign_b, n_b, delta_b, True, ste_fine_grained_b)
    return _affine(inp, n_outmaps, base_axis, w_init, b_init, fix_parameters, rng, with_bias, weights, biases)


@layer("fp_quantized_conv")
def fixed_point_quantized_convolution(
    inp: Array,
    outmaps: int,
    kernel: Sizes,
    pad: Sizes | None = None,
    stride: Sizes | None = None,
    dilation: Sizes | None = None,
    group: int = 1,
    channel_last: bool = False,
    w_init: Init | None = None,
    b_init: Init | None = None,
    base_axis: int = 1,
    fix_parameters: bool = False,
    rng: Rng = None,
    with_bias: bool = True,
    quantize_w: bool = True,
    sign_w: bool = True,
    n_w: int = 8,
    delta_w: float = 2**-4,
    ste_fine_grained_w: bool = True,
    quantize_b: bool = True,
    sign_b: bool = True,
    n_b: int = 8,
    delta_b: float = 2**-4,
    ste_fine_grained_b: bool = True,
) -> Array:
    """`convolution` that computes with its weights and biases rounded to multiples of `delta`."""
    weights = _rounded("W", quantize_w, F.fixed_point_quantize, sign_w, n_w, delta_w, True, ste_fine_grained_w)
    biases = _rounded("b", quantize_b, F.fixed_point_quantize, sign_b, n_b, delta_b, True, ste_fine_grained_b)
    return _convolution(
        inp,
        outmaps,
        kernel,
        pad,
        stride,
        dilation,
        group,
        channel_last,
        w_init,
        b_init,
        base_axis,
        fix_parameters,
        rng,
        with_bias,
        weights,
        biases,
    )


@layer("pow2_quantized_affine")
def pow2_quantized_affine(
    inp: Array,
    n_outmaps: int | Sizes,
    base_axis: int = 1,
    w_init: Init | None = None,
    b_init: Init | None = None,
    fix_parameters: bool = False,
    rng: Rng = None,
    with_bias: bool = True,
    quantize_w: bool = True,
    sign_w: bool = True,
    with_zero_w: bool = False,
    n_w: int = 8,
    m_w: int = 2,
    ste_fine_grained_w: bool = True,
    quantize_b: bool = True,
    sign_b: bool = True,
    with_zero_b: bool = False,
    n_b: int = 8,
    m_b: int = 2,
    ste_fine_grained_b: bool = True,
) -> Array:
    """`affine` that computes with its weights and biases rounded to powers of two."""
    weights = _rounded("W", quantize_w, F.pow2_quantize, sign_w, with_zero_w, n_w, m_w, True, ste_fine_grained_w)
    biases = _rounded("b", quantize_b, F.pow2_quantize, sign_b, with_zero_b, n_b, m_b, True, ste_fine_grained_b)
    return _affine(inp, n_outmaps, base_axis, w_init, b_init, fix_parameters, rng, with_bias, weights, biases)


@layer("pow2_quantized_conv")
def pow2_quantized_convolution(
    inp: Array,
    outmaps: int,
    kernel: Sizes,
    pad: Sizes | None = None,
    stride: Sizes | None = None,
    dilation: Sizes | None = None,
    group: int = 1,
    w_init: Init | None = None,
    b_init: Init | None = None,
    base_axis: int = 1,
    fix_parameters: bool = False,
    rng: Rng = None,
    with_bias: bool = True,
    quantize_w: bool = True,
    with_zero_w: bool = False,
    sign_w: bool = True,
    n_w: int = 8,
    m_w: int = 2,
    ste_fine_grained_w: bool = True,
    quantize_b: bool = True,
    with_zero_b: bool = False,
    sign_b: bool = True,
    n_b: int = 8,
    m_b: int = 2,
    ste_fine_grained_b: bool = True,
) -> Array:
    """`convolution` that computes with its weights and biases rounded to powers of two."""
    weights = _rounded("W", quantize_w, F.pow2_quantize, sign_w, with_zero_w, n_w, m_w, True, ste_fine_grained_w)
    biases = _rounded("b", quantize_b, F.pow2_quantize, sign_b, with_zero_b, n_b, m_b, True, ste_fine_grained_b)
    return _convolution(
        inp,
        outmaps,
        kernel,
        pad,
        stride,
        dilation,
        group,
        False,
        w_init,
        b_init,
        base_axis,
        fix_parameters,
        rng,
        with_bias,
        weights,
        biases,
    )


@layer("min_max_quantize")
def min_max_quantize(
    x: Array, ql_min: Array = 0, ql_max: Array = 255, decay: float = 0.999, x_min_max: bool = False, ema: bool = False,
    ste_fine_grained: bool = True, eps: float = 0.01, qr_min_init: Init | None = None, qr_max_init: Init | None = None,
    fix_parameters: bool = False, outputs: Sequence[NdArray] | None = None,
) -> Array:  # fmt: skip
    """`F.min_max_quantize`, with a range that starts as -6 to 6. The levels are numbers or variables."""
    ql_min, ql_max = (
        get_parameter_or_create(name, [1] * x.ndim, ConstantInitializer(level), False) if np.isscalar(level) else level
        for name, level in {"ql_min": ql_min, "ql_max": ql_max}.items()
    )
    learned = not (x_min_max and ema)
    qr_min, qr_max = (
        get_parameter_or_create(name, ql_min.shape, _or_constant(given, start), learned, not fix_parameters)
        for name, given, start in (("qr_min", qr_min_init, -6.0), ("qr_max", qr_max_init, 6.0))
    )
    settings = decay, x_min_max, ema, ste_fine_grained, eps
    return F.min_max_quantize(x, qr_min, qr_max, ql_min, ql_max, *settings, outputs=outputs)


def _or_constant(initializer: Init | None, value: float) -> Init:
    return ConstantInitializer(value) if initializer is None else initializer


def _in_range(
    name: str, wanted: bool, reach: float, low: Array, high: Array, follows: bool, least: Init | None,
    most: Init | None, clips_gradient: bool, eps: float, fixed: bool,
) -> Transform | None:  # fmt: skip
    ends = _or_constant(least, -reach), _or_constant(most, reach)
    quantize = partial(min_max_quantize, name=f"min_max_quantize_{name.lower()}")
    return _rounded(name, wanted, quantize, low, high, 0.999, follows, False, clips_gradient, eps, *ends, fixed)


@layer("min_max_quantized_affine")
def min_max_quantized_affine(
    inp: Array, n_outmaps: int | Sizes, base_axis: int = 1, w_init: Init | None = None, b_init: Init | None = None,
    fix_parameters: bool = False, rng: Rng = None, with_bias: bool = True,
    quantize_w: bool = True, ql_min_w: Array = 0, ql_max_w: Array = 255, w_min_max: bool = False,
    qr_min_w_init: Init | None = None, qr_max_w_init: Init | None = None, ste_fine_grained_w: bool = True,
    quantize_b: bool = True, ql_min_b: Array = 0, ql_max_b: Array = 255, b_min_max: bool = False,
    qr_min_b_init: Init | None = None, qr_max_b_init: Init | None = None, ste_fine_grained_b: bool = True,
    eps: float = 0.01,
) -> Array:  # fmt: skip
    """`affine` that computes with its parameters passed through `min_max_quantize`."""
    for_w = ql_min_w, ql_max_w, w_min_max, qr_min_w_init, qr_max_w_init, ste_fine_grained_w, eps, fix_parameters
    for_b = ql_min_b, ql_max_b, b_min_max, qr_min_b_init, qr_max_b_init, ste_fine_grained_b, eps, fix_parameters
    w, b = _in_range("W", quantize_w, 2.0, *for_w), _in_range("b", quantize_b, 6.0, *for_b)
    return _affine(inp, n_outmaps, base_axis, w_init, b_init, fix_parameters, rng, with_bias, w, b)


@layer("min_max_quantized_conv")
def min_max_quantized_convolution(
    inp: Array, outmaps: int, kernel: Sizes, pad: Sizes | None = None, stride: Sizes | None = None,
    dilation: Sizes | None = None, group: int = 1, channel_last: bool = False, w_init: Init | None = None,
    b_init: Init | None = None, base_axis: int = 1, fix_parameters: bool = False, rng: Rng = None,
    with_bias: bool = True,
    quantize_w: bool = True, ql_min_w: Array = 0, ql_max_w: Array = 255, w_min_max: bool = False,
    qr_min_w_init: Init | None = None, qr_max_w_init: Init | None = None, ste_fine_grained_w: bool = True,
    quantize_b: bool = True, ql_min_b: Array = 0, ql_max_b: Array = 255, b_min_max: bool = False,
    qr_min_b_init: Init | None = None, qr_max_b_init: Init | None = None, ste_fine_grained_b: bool = True,
    eps: float = 0.01,
) -> Array:  # fmt: skip
    """`convolution` that computes with its parameters passed through `min_max_quantize`."""
    for_w = ql_min_w, ql_max_w, w_min_max, qr_min_w_init, qr_max_w_init, ste_fine_grained_w, eps, fix_parameters
    for_b = ql_min_b, ql_max_b, b_min_max, qr_min_b_init, qr_max_b_init, ste_fine_grained_b, eps, fix_parameters
    w, b = _in_range("W", quantize_w, 2.0, *for_w), _in_range("b", quantize_b, 6.0, *for_b)
    geometry = outmaps, kernel, pad, stride, dilation, group, channel_last
    return _convolution(inp, *geometry, w_init, b_init, base_axis, fix_parameters, rng, with_bias, w, b)
