"""Activations."""

from __future__ import annotations

from pangrad import ops
from pangrad.dialects.paddle._declaring import public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.nn import functional as engine
from pangrad.ops import activations
from pangrad.ops.composites import selecting
from pangrad.ops.signatures import DTypeLike


@public
def relu(x: Tensor) -> Tensor:
    """max(x, 0)."""
    return ops.relu(x)


@public
def relu6(x: Tensor) -> Tensor:
    """`x`, kept between 0 and 6."""
    return engine.relu6(x)


@public
def hardswish(x: Tensor) -> Tensor:
    """x * relu6(x + 3) / 6."""
    return engine.hardswish(x)


@public
def mish(x: Tensor) -> Tensor:
    """x * tanh(softplus(x))."""
    return engine.mish(x)


@public
def log_sigmoid(x: Tensor) -> Tensor:
    """log(sigmoid(x)), without overflow."""
    return engine.logsigmoid(x)


@public
def softsign(x: Tensor) -> Tensor:
    """x / (1 + |x|)."""
    return engine.softsign(x)


@public
def tanhshrink(x: Tensor) -> Tensor:
    """x - tanh(x)."""
    return engine.tanhshrink(x)


@public
def swish(x: Tensor) -> Tensor:
    """x * sigmoid(x)."""
    return activations.silu(x)


relu_ = public.in_place(relu)


@public
def silu(x: Tensor, inplace: bool = False) -> Tensor:
    """x * sigmoid(x)."""
    return ops.inplace(activations.silu, x) if inplace else activations.silu(x)


@public
def leaky_relu(x: Tensor, negative_slope: float = 0.01) -> Tensor:
    """`x` where it is positive, else `negative_slope * x`."""
    return activations.leaky_relu_from_zero(x, negative_slope)


@public
def prelu(x: Tensor, weight: Tensor, data_format: str = "NCHW") -> Tensor:
    """`leaky_relu` with the slopes `weight`: one in all, or one for each channel."""
    return activations.prelu(x, weight, axis=1 if data_format.startswith("NC") else x.ndim - 1)


@public
def elu(x: Tensor, alpha: float = 1.0) -> Tensor:
    """`x` where it is positive, else alpha * (exp(x) - 1)."""
    return engine.elu(x, alpha)


@public
def celu(x: Tensor, alpha: float = 1.0) -> Tensor:
    """`x` where it is positive, else alpha * (exp(x / alpha) - 1)."""
    return engine.celu(x, alpha)


@public
def selu(x: Tensor, scale: float = 1.0507009873554805, alpha: float = 1.6732632423543772) -> Tensor:
    """`scale * elu(x, alpha)`, which by default keeps a mean of 0 and a variance of 1."""
    return scale * engine.elu(x, alpha)


@public
def gelu(x: Tensor, approximate: bool | str = False) -> Tensor:
    """`x` times the normal distribution function of `x`; if `approximate`, by way of tanh."""
    return activations.gelu(x) if approximate in (False, "none") else activations.gelu_tanh(x)


@public
def hardtanh(x: Tensor, min: float = -1.0, max: float = 1.0) -> Tensor:
    """`x`, kept between `min` and `max`."""
    return engine.hardtanh(x, min, max)


@public
def hardsigmoid(x: Tensor, slope: float = 0.1666667, offset: float = 0.5) -> Tensor:
    """`slope * x + offset`, kept between 0 and 1."""
    return engine.hardsigmoid(x, slope=slope, offset=offset)


@public
def hardshrink(x: Tensor, threshold: float = 0.5) -> Tensor:
    """`x`, with zeros where it is nearer to 0 than `threshold`."""
    return ops.where(ops.less(ops.abs(x), threshold), 0, x)


@public
def softshrink(x: Tensor, threshold: float = 0.5) -> Tensor:
    """`x`, moved towards 0 by at most `threshold`."""
    return engine.softshrink(x, threshold)


@public
def softplus(x: Tensor, beta: float = 1, threshold: float = 20) -> Tensor:
    """log(1 + exp(beta * x)) / beta, or `x` itself where `beta * x` passes `threshold`."""
    return engine.softplus(x, beta, threshold)


@public
def thresholded_relu(x: Tensor, threshold: float = 1.0, value: float = 0.0) -> Tensor:
    """`x` where it passes `threshold`, else `value`."""
    return engine.threshold(x, threshold, value)


@public
def glu(x: Tensor, axis: int = -1) -> Tensor:
    """The first half of `axis`, times the sigmoid of the second."""
    return activations.glu(x, axis=axis)


@public
def maxout(x: Tensor, groups: int, axis: int = 1) -> Tensor:
    """The largest of each run of `groups` channels."""
    return selecting.maxout(x, groups, axis)


@public
def softmax(x: Tensor, axis: int = -1, dtype: DTypeLike = None) -> Tensor:
    """Exponentials, scaled to add up to 1 along `axis`."""
    return ops.softmax(x if dtype is None else ops.astype(x, dtype, copy=False), axis=axis)


@public
def log_softmax(x: Tensor, axis: int = -1, dtype: DTypeLike = None) -> Tensor:
    """log(softmax(x)), without overflow."""
    return ops.log_softmax(x if dtype is None else ops.astype(x, dtype, copy=False), axis=axis)


@public
def gumbel_softmax(x: Tensor, temperature: float = 1.0, hard: bool = False, axis: int = -1) -> Tensor:
    """A random relaxed choice along `axis`. If `hard` it is one-hot, with the gradient of the relaxed one."""
    return engine.gumbel_softmax(x, temperature, hard, dim=axis)


@public
def rrelu(x: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = True) -> Tensor:
    """`leaky_relu` with slopes drawn between `lower` and `upper`, or outside training their mean."""
    return engine.rrelu(x, lower, upper, training)


@public
def swiglu(x: Tensor, y: Tensor | None = None) -> Tensor:
    """silu(x) * y. Without `y`, the two are the halves of the last axis."""
    gate, value = ops.split(x, [x.shape[-1] // 2] * 2, -1) if y is None else (x, y)
    return silu(gate) * value


logsigmoid = public.alias("logsigmoid", log_sigmoid)
elu_, hardtanh_, leaky_relu_ = public.in_place(elu), public.in_place(hardtanh), public.in_place(leaky_relu)
softmax_, thresholded_relu_ = public.in_place(softmax), public.in_place(thresholded_relu)
