"""Layers: functions that find or make their parameters in the current scope."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad.core.shapes import reduced_shape, resolve_axes
from pangrad.dialects.nnabla import functions as F
from pangrad.dialects.nnabla._definitions import listed
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.initializer import (
    ConstantInitializer,
    NormalInitializer,
    UniformInitializer,
    WeightNormalizationScaleInitializer,
    calc_uniform_lim_glorot,
)
from pangrad.dialects.nnabla.parameter import get_parameter, get_parameter_or_create, parameter_scope

__all__ = [
    "parametric_function_api", "get_parameter", "get_parameter_or_create", "affine", "convolution", "deconvolution",
    "depthwise_convolution", "depthwise_deconvolution", "embed", "prelu", "batch_normalization",
    "fused_batch_normalization", "layer_normalization", "instance_normalization", "group_normalization",
    "spectral_norm", "weight_normalization", "lstm_cell", "LSTMCell", "rnn", "lstm", "gru",
]  # fmt: skip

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


def _along(inp: Any, axes: Any) -> Sizes:
    """The shape of parameters that vary along `axes` alone."""
    kept = resolve_axes(listed(axes), inp.ndim)
    return [size if axis in kept else 1 for axis, size in enumerate(inp.shape)]


def _shift_and_scale(shape: Sizes, fixed: bool, param_init: Any, no_scale: bool, no_bias: bool) -> tuple[Any, Any]:
    initial = {"beta": None, "gamma": ConstantInitializer(1), **(param_init or {})}
    beta = None if no_bias else trainable("beta", shape, initial["beta"], fixed)
    return beta, None if no_scale else trainable("gamma", shape, initial["gamma"], fixed)


def _batch_parameters(shape: Sizes, fixed: bool, param_init: Any, no_scale: bool, no_bias: bool) -> list[Any]:
    initial = {"mean": None, "var": ConstantInitializer(1), **(param_init or {})}
    learned = _shift_and_scale(shape, fixed, param_init, no_scale, no_bias)
    return [*learned, *(get_parameter_or_create(name, shape, initial[name], False) for name in ("mean", "var"))]


@parametric_function_api("bn")
def batch_normalization(
    inp: Any, axes: Any = (1,), decay_rate: float = 0.9, eps: float = 1e-5, batch_stat: bool = True,
    output_stat: bool = False, fix_parameters: bool = False, param_init: Any = None, no_scale: bool = False,
    no_bias: bool = False,
) -> Any:  # fmt: skip
    beta, gamma, mean, variance = _batch_parameters(_along(inp, axes), fix_parameters, param_init, no_scale, no_bias)
    return F.batch_normalization(inp, beta, gamma, mean, variance, axes, decay_rate, eps, batch_stat, output_stat)


@parametric_function_api("bn")
def fused_batch_normalization(
    inp: Any, z: Any = None, axes: Any = (1,), decay_rate: float = 0.9, eps: float = 1e-5, batch_stat: bool = True,
    nonlinearity: str = "relu", output_stat: bool = False, fix_parameters: bool = False, param_init: Any = None,
    no_scale: bool = False, no_bias: bool = False,
) -> Any:  # fmt: skip
    beta, gamma, mean, variance = _batch_parameters(_along(inp, axes), fix_parameters, param_init, no_scale, no_bias)
    return F.fused_batch_normalization(
        inp, beta, gamma, mean, variance, z, axes, decay_rate, eps, batch_stat, nonlinearity, output_stat
    )


@parametric_function_api("layer_normalization")
def layer_normalization(
    inp: Any, batch_axis: Any = 0, eps: float = 1e-5, output_stat: bool = False, fix_parameters: bool = False,
    param_init: Any = None, no_scale: bool = False, no_bias: bool = False,
) -> Any:  # fmt: skip
    shape = reduced_shape(inp.shape, resolve_axes(batch_axis, inp.ndim), True)
    beta, gamma = _shift_and_scale(shape, fix_parameters, param_init, no_scale, no_bias)
    return F.layer_normalization(inp, beta, gamma, batch_axis, eps, output_stat)


@parametric_function_api("instance_normalization")
def instance_normalization(
    inp: Any, channel_axis: int = 1, batch_axis: Any = 0, eps: float = 1e-5, output_stat: bool = False,
    fix_parameters: bool = False, param_init: Any = None, no_scale: bool = False, no_bias: bool = False,
) -> Any:  # fmt: skip
    beta, gamma = _shift_and_scale(_along(inp, channel_axis), fix_parameters, param_init, no_scale, no_bias)
    return F.instance_normalization(inp, beta, gamma, channel_axis, batch_axis, eps, output_stat)


@parametric_function_api("group_normalization")
def group_normalization(
    inp: Any, num_groups: int, channel_axis: int = 1, batch_axis: Any = 0, eps: float = 1e-5, output_stat: bool = False,
    fix_parameters: bool = False, param_init: Any = None, no_scale: bool = False, no_bias: bool = False,
) -> Any:  # fmt: skip
    beta, gamma = _shift_and_scale(_along(inp, channel_axis), fix_parameters, param_init, no_scale, no_bias)
    return F.group_normalization(inp, beta, gamma, num_groups, channel_axis, batch_axis, eps, output_stat)


@parametric_function_api("spectral-norm")
def spectral_norm(
    w: Any, dim: int = 0, itr: int = 1, eps: float = 1e-12, test: bool = False, u_init: Any = None,
    fix_parameters: bool = True,
) -> Any:  # fmt: skip
    """`u` is never trained, whatever `fix_parameters` says."""
    u = get_parameter_or_create("u", (w.shape[dim],), NormalInitializer() if u_init is None else u_init, False)
    return F.spectral_norm(w, u, dim, itr, eps, test)


@parametric_function_api("wn")
def weight_normalization(
    w: Any, dim: int = 0, eps: float = 1e-12, g_init: Any = None, fix_parameters: bool = False
) -> Any:
    initializer = WeightNormalizationScaleInitializer(w, dim, eps) if g_init is None else g_init
    return F.weight_normalization(w, trainable("g", (w.shape[dim],), initializer, fix_parameters), dim, eps)


@parametric_function_api("lstm")
def lstm_cell(
    x: Any, h: Any, c: Any, state_size: int, w_init: Any = None, b_init: Any = None, fix_parameters: bool = False
) -> tuple[Any, Any]:
    gates = affine(F.concatenate(x, h, axis=1), (4, state_size), 1, w_init, b_init, fix_parameters)
    let_in, let_out, keep, candidate = F.split(gates, axis=1)
    cell = F.sigmoid(keep) * c + F.sigmoid(let_in) * F.tanh(candidate)
    return F.sigmoid(let_out) * F.tanh(cell), cell


class LSTMCell:
    """An `lstm_cell` that carries its state from one call to the next."""

    def __init__(self, batch_size: int, state_size: int, h: Any = None, c: Any = None, name: str | None = None) -> None:
        self.batch_size, self.state_size, self.name = batch_size, state_size, name
        self.h, self.c = (Variable((batch_size, state_size)) if state is None else state for state in (h, c))

    def reset_state(self) -> None:
        for state in (self.h, self.c):
            state.data.zero()

    def __call__(self, x: Any, w_init: Any = None, b_init: Any = None, fix_parameters: bool = False) -> Any:
        self.h, self.c = lstm_cell(x, self.h, self.c, self.state_size, w_init, b_init, fix_parameters, name=self.name)
        return self.h


def _recurrent_parameters(
    x: Any, h: Any, gates: Sizes, biases: Sizes | None, initial: Sequence[Any], rng: Any, fixed: bool
) -> list[Any]:
    """The first layer's weights, the later layers' and the biases. The state's shape says how many layers there are."""
    layers, directions, _, hidden = h.shape

    def weights(name: str, leading: Sizes, inputs: int, given: Any) -> Any:
        def side_by_side(shape: Sizes) -> np.ndarray:
            return np.concatenate([glorot(None, n, hidden, (), rng)((*shape[:-1], n)) for n in (inputs, hidden)], -1)

        shape = (*leading, directions, *gates, hidden, inputs + hidden)
        return trainable(name, shape, side_by_side if given is None else given, fixed)

    return [
        weights("weight_l0", (), x.shape[2], initial[0]),
        weights("weight", (layers - 1,), directions * hidden, initial[1]) if layers > 1 else None,
        None if biases is None else trainable("bias", (layers, directions, *biases, hidden), initial[2], fixed),
    ]


@parametric_function_api("rnn")
def rnn(
    x: Any, h: Any, w0_init: Any = None, w_init: Any = None, b_init: Any = None, num_layers: int = 1,
    nonlinearity: str = "tanh", dropout: float = 0.0, bidirectional: bool = False, training: bool = True,
    rng: Any = None, with_bias: bool = True, fix_parameters: bool = False,
) -> Any:  # fmt: skip
    weights = _recurrent_parameters(x, h, (), () if with_bias else None, (w0_init, w_init, b_init), rng, fix_parameters)
    return F.rnn(x, h, *weights, h.shape[0], nonlinearity, dropout, bidirectional, training)


@parametric_function_api("gru")
def gru(
    x: Any, h: Any, w0_init: Any = None, w_init: Any = None, b_init: Any = None, num_layers: int = 1,
    dropout: float = 0.0, bidirectional: bool = False, training: bool = True, rng: Any = None, with_bias: bool = True,
    fix_parameters: bool = False,
) -> Any:  # fmt: skip
    biases = (4,) if with_bias else None
    weights = _recurrent_parameters(x, h, (3,), biases, (w0_init, w_init, b_init), rng, fix_parameters)
    return F.gru(x, h, *weights, h.shape[0], dropout, bidirectional, training)


@parametric_function_api("lstm")
def lstm(
    x: Any, h: Any, c: Any, w0_init: Any = None, w_init: Any = None, b_init: Any = None, num_layers: int = 1,
    dropout: float = 0.0, bidirectional: bool = False, training: bool = True, rng: Any = None, with_bias: bool = True,
    fix_parameters: bool = False,
) -> Any:  # fmt: skip
    biases = (4,) if with_bias else None
    weights = _recurrent_parameters(x, h, (4,), biases, (w0_init, w_init, b_init), rng, fix_parameters)
    return F.lstm(x, h, c, *weights, h.shape[0], dropout, bidirectional, training)
