"""Activations."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.dialects.paddle._registry import in_place
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.nn import functional as engine
from pangrad.ops import activations, statistics

__all__ = [
    "celu", "elu", "gelu", "glu", "gumbel_softmax", "hardshrink", "hardsigmoid", "hardswish", "hardtanh", "leaky_relu",
    "log_sigmoid", "log_softmax", "maxout", "mish", "prelu", "relu", "relu6", "relu_", "rrelu", "selu", "sigmoid",
    "silu", "softmax", "softplus", "softshrink", "softsign", "swish", "tanh", "tanhshrink", "thresholded_relu",
]  # fmt: skip


def _plain(op: Callable[..., Any]) -> Callable[..., Any]:
    return lambda x: op(x)


relu, sigmoid, tanh = map(_plain, (ops.relu, ops.sigmoid, ops.tanh))
relu6, hardswish, mish = map(_plain, (engine.relu6, engine.hardswish, engine.mish))
log_sigmoid, softsign, tanhshrink = map(_plain, (engine.logsigmoid, engine.softsign, engine.tanhshrink))
relu_ = in_place(relu)


def silu(x: Tensor, inplace: bool = False) -> Any:
    return ops.inplace(activations.silu, x) if inplace else activations.silu(x)


swish = _plain(activations.silu)


def leaky_relu(x: Tensor, negative_slope: float = 0.01) -> Any:
    return activations.leaky_relu_from_zero(x, negative_slope)


def prelu(x: Tensor, weight: Tensor, data_format: str = "NCHW") -> Any:
    return activations.prelu(x, weight, axis=1 if data_format.startswith("NC") else x.ndim - 1)


def elu(x: Tensor, alpha: float = 1.0) -> Any:
    return engine.elu(x, alpha)


def celu(x: Tensor, alpha: float = 1.0) -> Any:
    return engine.celu(x, alpha)


def selu(x: Tensor, scale: float = 1.0507009873554805, alpha: float = 1.6732632423543772) -> Any:
    return scale * engine.elu(x, alpha)


def gelu(x: Tensor, approximate: bool | str = False) -> Any:
    return activations.gelu(x) if approximate in (False, "none") else activations.gelu_tanh(x)


def hardtanh(x: Tensor, min: float = -1.0, max: float = 1.0) -> Any:
    return engine.hardtanh(x, min, max)


def hardsigmoid(x: Tensor, slope: float = 0.1666667, offset: float = 0.5) -> Any:
    return engine.hardsigmoid(x, slope=slope, offset=offset)


def hardshrink(x: Tensor, threshold: float = 0.5) -> Any:
    return ops.where(ops.less(ops.abs(x), threshold), 0, x)


def softshrink(x: Tensor, threshold: float = 0.5) -> Any:
    return engine.softshrink(x, threshold)


def softplus(x: Tensor, beta: float = 1, threshold: float = 20) -> Any:
    return engine.softplus(x, beta, threshold)


def thresholded_relu(x: Tensor, threshold: float = 1.0, value: float = 0.0) -> Any:
    return engine.threshold(x, threshold, value)


def glu(x: Tensor, axis: int = -1) -> Any:
    return activations.glu(x, axis=axis)


def maxout(x: Tensor, groups: int, axis: int = 1) -> Any:
    axis %= x.ndim
    grouped = ops.reshape(x, (*x.shape[:axis], -1, groups, *x.shape[axis + 1 :]))
    return statistics.picked(grouped, ops.argmax(grouped, axis=axis + 1, keepdims=True), axis + 1, False)[0]


def softmax(x: Tensor, axis: int = -1, dtype: Any = None) -> Any:
    return ops.softmax(x if dtype is None else x.astype(dtype), axis=axis)


def log_softmax(x: Tensor, axis: int = -1, dtype: Any = None) -> Any:
    return ops.log_softmax(x if dtype is None else x.astype(dtype), axis=axis)


def gumbel_softmax(x: Tensor, temperature: float = 1.0, hard: bool = False, axis: int = -1) -> Any:
    return engine.gumbel_softmax(x, temperature, hard, dim=axis)


def rrelu(x: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = True) -> Any:
    return engine.rrelu(x, lower, upper, training)
