"""Layers that train float weights and compute with rounded ones, which they keep as parameters too."""

from __future__ import annotations

import inspect
import math
from collections.abc import Callable
from typing import Any

from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla.parameter import get_parameter, get_parameter_or_create
from pangrad.dialects.nnabla.parametric_functions import _layers
from pangrad.dialects.nnabla.parametric_functions._layers import Sizes, glorot, parametric_function_api

Layer = Callable[..., Any]
_affine, _convolution = inspect.unwrap(_layers.affine), inspect.unwrap(_layers.convolution)


def _binarized(zero: float, initializer: Any, rng: Any, outputs_first: bool, scaled: bool) -> Callable[[Any], Any]:
    """Signs, times the mean size of each output's weights if `scaled`."""

    def transform(w: Any) -> Any:
        second, kernel = (w.shape[1], w.shape[2:]) if outputs_first else (math.prod(w.shape[1:]), ())
        stored = get_parameter_or_create("Wb", w.shape, glorot(initializer, w.shape[0], second, kernel, rng), False)
        signs = F.sign(w, zero, outputs=[stored.data])
        if not scaled:
            return signs
        alpha = get_parameter_or_create("alpha", w.shape[:1] if outputs_first else w.shape[1:], None, False)
        size = F.mean(F.abs(w), range(1, w.ndim) if outputs_first else 0, True)
        scale = F.identity(size, outputs=[alpha.data.view(size.shape)])
        return signs + (signs * (scale - 1)).apply(need_grad=False)  # the gradient passes the scale by, too

    return transform


def _binary_layers(prefix: str, scaled: bool) -> tuple[Layer, Layer]:
    def affine(
        inp: Any, n_outmaps: Any, base_axis: int = 1, quantize_zero_to: float = 1.0, w_init: Any = None,
        wb_init: Any = None, b_init: Any = None, fix_parameters: bool = False, rng: Any = None, with_bias: bool = True,
    ) -> Any:  # fmt: skip
        transform = _binarized(quantize_zero_to, wb_init, rng, False, scaled)
        return _affine(inp, n_outmaps, base_axis, w_init, b_init, fix_parameters, rng, with_bias, transform)

    def convolution(
        inp: Any, outmaps: int, kernel: Sizes, pad: Any = None, stride: Any = None, dilation: Any = None,
        group: int = 1, quantize_zero_to: float = 1.0, *, wb_init: Any = None, rng: Any = None, **options: Any,
    ) -> Any:  # fmt: skip
        transform = _binarized(quantize_zero_to, wb_init, rng, True, scaled)
        return _convolution(inp, outmaps, kernel, pad, stride, dilation, group, rng=rng, apply_w=transform, **options)

    return parametric_function_api(f"{prefix}_affine")(affine), parametric_function_api(f"{prefix}_conv")(convolution)


def _quantized(scope: str, layer: Layer, quantize: Layer, **defaults: Any) -> Layer:
    """`layer`, with the options of `quantize` for weights and biases: `n` is given as `n_w` and `n_b`."""

    def transform(name: str, options: dict[str, Any]) -> Callable[[Any], Any] | None:
        chosen = {key: options.pop(f"{key}_{name.lower()}", value) for key, value in defaults.items()}

        def rounded(param: Any) -> Any:
            initializer = getattr(getattr(get_parameter(name), "info", None), "initializer", None)
            stored = get_parameter_or_create(f"{name}_q", param.shape, initializer, False)
            return quantize(param, outputs=[stored.data], **chosen)

        return rounded if options.pop(f"quantize_{name.lower()}", True) else None

    def quantized(*args: Any, **options: Any) -> Any:
        transforms = {"apply_w": transform("W", options), "apply_b": transform("b", options)}
        return layer(*args, **options, **transforms)

    return parametric_function_api(scope)(quantized)


binary_connect_affine, binary_connect_convolution = _binary_layers("bicon", scaled=False)
binary_weight_affine, binary_weight_convolution = _binary_layers("bwn", scaled=True)

_FIXED = {"sign": True, "n": 8, "delta": 2**-4, "ste_fine_grained": True}
_POWER = {"sign": True, "with_zero": False, "n": 8, "m": 2, "ste_fine_grained": True}
fixed_point_quantized_affine = _quantized("fp_quantized_affine", _affine, F.fixed_point_quantize, **_FIXED)
fixed_point_quantized_convolution = _quantized("fp_quantized_conv", _convolution, F.fixed_point_quantize, **_FIXED)
pow2_quantized_affine = _quantized("pow2_quantized_affine", _affine, F.pow2_quantize, **_POWER)
pow2_quantized_convolution = _quantized("pow2_quantized_conv", _convolution, F.pow2_quantize, **_POWER)
