"""Linear layers, and what all layers share."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla.initializer import (
    ConstantInitializer,
    UniformInitializer,
    calc_uniform_lim_glorot,
)
from pangrad.dialects.nnabla.parameter import get_parameter_or_create, parameter_scope

Sizes = Sequence[int]


def parametric_function_api(scope_name: str | None = None, param_desc: Any = None) -> Callable[..., Any]:
    """Run a layer in the scope `scope_name`, within the scope of its `name` argument if that is given."""

    def decorate(layer: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(layer)
        def scoped(*args: Any, name: str | None = None, **kwargs: Any) -> Any:
            with parameter_scope(f"{name or ''}/{scope_name or layer.__name__}"):
                return layer(*args, **kwargs)

        return scoped

    return decorate


def trainable(name: str, shape: Sizes, initializer: Any, fixed: bool, transform: Any = None) -> Any:
    param = get_parameter_or_create(name, shape, initializer, True, not fixed)
    return param if transform is None else transform(param)


def glorot(given: Any, inputs: int, outputs: int, kernel: Sizes, rng: Any) -> Any:
    return UniformInitializer(calc_uniform_lim_glorot(inputs, outputs, kernel), rng) if given is None else given


@parametric_function_api("affine")
def affine(
    inp: Any, n_outmaps: Any, base_axis: int = 1, w_init: Any = None, b_init: Any = None, fix_parameters: bool = False,
    rng: Any = None, with_bias: bool = True, apply_w: Any = None, apply_b: Any = None,
) -> Any:  # fmt: skip
    inputs, outputs = math.prod(inp.shape[base_axis:]), np.atleast_1d(n_outmaps).tolist()
    w = trainable("W", (inputs, *outputs), glorot(w_init, inputs, math.prod(outputs), (), rng), fix_parameters, apply_w)
    b = trainable("b", outputs, b_init, fix_parameters, apply_b) if with_bias else None
    return F.affine(inp, w, b, base_axis)


def _kernel_shape(first: int, second: int, kernel: Sizes, channel_last: bool) -> Sizes:
    return (first, *kernel, second) if channel_last else (first, second, *kernel)


@parametric_function_api("conv")
def convolution(
    inp: Any, outmaps: int, kernel: Sizes, pad: Any = None, stride: Any = None, dilation: Any = None, group: int = 1,
    channel_last: bool = False, w_init: Any = None, b_init: Any = None, base_axis: int = 1,
    fix_parameters: bool = False, rng: Any = None, with_bias: bool = True, apply_w: Any = None, apply_b: Any = None,
) -> Any:  # fmt: skip
    inmaps = inp.shape[-1 if channel_last else base_axis]
    shape = _kernel_shape(outmaps, inmaps // group, kernel, channel_last)
    w = trainable("W", shape, glorot(w_init, inmaps, outmaps, kernel, rng), fix_parameters, apply_w)
    b = trainable("b", (outmaps,), b_init, fix_parameters, apply_b) if with_bias else None
    return F.convolution(inp, w, b, base_axis, pad, stride, dilation, group, channel_last)


@parametric_function_api("deconv")
def deconvolution(
    inp: Any, outmaps: int, kernel: Sizes, pad: Any = None, stride: Any = None, dilation: Any = None, group: int = 1,
    channel_last: bool = False, output_padding: Any = None, w_init: Any = None, b_init: Any = None, base_axis: int = 1,
    fix_parameters: bool = False, rng: Any = None, with_bias: bool = True, apply_w: Any = None, apply_b: Any = None,
) -> Any:  # fmt: skip
    inmaps = inp.shape[-1 if channel_last else base_axis]
    shape = _kernel_shape(inmaps, outmaps // group, kernel, channel_last)
    w = trainable("W", shape, glorot(w_init, inmaps, outmaps, kernel, rng), fix_parameters, apply_w)
    b = trainable("b", (outmaps,), b_init, fix_parameters, apply_b) if with_bias else None
    return F.deconvolution(inp, w, b, base_axis, pad, stride, dilation, group, channel_last, output_padding)


@parametric_function_api("depthwise_conv")
def depthwise_convolution(
    inp: Any, kernel: Sizes, pad: Any = None, stride: Any = None, dilation: Any = None, multiplier: int = 1,
    w_init: Any = None, b_init: Any = None, base_axis: int = 1, fix_parameters: bool = False, rng: Any = None,
    with_bias: bool = True,
) -> Any:  # fmt: skip
    inmaps = inp.shape[base_axis]
    outmaps = inmaps * multiplier
    w = trainable("W", (outmaps, *kernel), glorot(w_init, inmaps, outmaps, kernel, rng), fix_parameters)
    b = trainable("b", (outmaps,), b_init, fix_parameters) if with_bias else None
    return F.depthwise_convolution(inp, w, b, base_axis, pad, stride, dilation, multiplier)


@parametric_function_api("depthwise_deconv")
def depthwise_deconvolution(
    inp: Any, kernel: Sizes, pad: Any = None, stride: Any = None, dilation: Any = None, divisor: int = 1,
    w_init: Any = None, b_init: Any = None, base_axis: int = 1, fix_parameters: bool = False, rng: Any = None,
    with_bias: bool = True,
) -> Any:  # fmt: skip
    inmaps = inp.shape[base_axis]
    w = trainable("W", (inmaps, *kernel), glorot(w_init, inmaps, inmaps, kernel, rng), fix_parameters)
    b = trainable("b", (inmaps // divisor,), b_init, fix_parameters) if with_bias else None
    return F.depthwise_deconvolution(inp, w, b, base_axis, pad, stride, dilation, divisor)


@parametric_function_api("embed")
def embed(
    inp: Any, n_inputs: int, n_features: int, initializer: Any = None, fix_parameters: bool = False, apply_w: Any = None
) -> Any:
    initializer = UniformInitializer((-math.sqrt(3), math.sqrt(3))) if initializer is None else initializer
    return F.embed(inp, trainable("W", (n_inputs, n_features), initializer, fix_parameters, apply_w))


@parametric_function_api("prelu")
def prelu(
    inp: Any, base_axis: int = 1, shared: bool = True, fix_parameters: bool = False, slope_init: Any = None
) -> Any:
    initializer = ConstantInitializer(0.25) if slope_init is None else slope_init
    slope = trainable("slope", () if shared else (inp.shape[base_axis],), initializer, fix_parameters)
    return F.prelu(inp, slope, base_axis)
