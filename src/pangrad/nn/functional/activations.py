"""Activations. With `inplace`, the input takes the result's values and is returned."""

from __future__ import annotations

from collections.abc import Callable

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import DTypeError
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import activations, checks


def run(function: Callable[..., TensorT], inplace: bool, x: TensorT, *args: object, **kwargs: object) -> TensorT:
    return ops.inplace(function, x, *args, **kwargs) if inplace else function(x, *args, **kwargs)


def _as_elements(x: BaseTensor, *numbers: float) -> list[float]:
    """Numbers that may take the place of elements of `x`. They don't change its type."""
    dtype = x._spec.dtype
    if not dtypes.is_integer(dtype):
        return list(numbers)
    low, high = checks.limits(dtype)
    if not all(low <= number <= high for number in numbers):
        raise DTypeError(f"{numbers} can't be converted to {dtype} without overflow.")
    return [int(number) for number in numbers]


def relu(input: TensorT, inplace: bool = False) -> TensorT:
    """Negative values replaced by zero."""
    return ops.inplace(ops.relu, input) if inplace else ops.relu(input)


def relu6(input: TensorT, inplace: bool = False) -> TensorT:
    """Values limited to lie from 0 to 6."""
    return run(activations.hardtanh, inplace, input, 0, 6)


def leaky_relu(input: TensorT, negative_slope: float = 0.01, inplace: bool = False) -> TensorT:
    """Negative values multiplied by `negative_slope`."""
    return run(activations.leaky_relu, inplace, input, negative_slope)


def prelu(input: TensorT, weight: BaseTensor) -> TensorT:
    """Negative values multiplied by `weight`: one slope in all, or one for each channel on axis 1."""
    return activations.prelu(input, weight)


def rrelu(
    input: TensorT, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False, inplace: bool = False
) -> TensorT:
    """A leaky ReLU whose slopes are random in training, and otherwise their mean."""
    if not training or ops.is_meta(input):
        return leaky_relu(input, (lower + upper) / 2, inplace)
    leaking = ops.reshape(ops.less_equal(input, 0), -1)  # only these draw, in order
    drawn = ops.random.uniform((ops.item(ops.sum(leaking)),), lower, upper, dtype="float64", device=ops.device(input))
    slopes = ops.ones(ops.size(input), dtype=ops.dtype(input), device=ops.device(input))
    ops.setitem(slopes, leaking, drawn)
    return run(activations.leaky_relu, inplace, input, ops.reshape(slopes, ops.shape(input)))


def elu(input: TensorT, alpha: float = 1.0, inplace: bool = False) -> TensorT:
    """Negative values replaced by `alpha * (exp(x) - 1)`."""
    return run(activations.elu, inplace, input, alpha)


def celu(input: TensorT, alpha: float = 1.0, inplace: bool = False) -> TensorT:
    """Negative values replaced by `alpha * (exp(x / alpha) - 1)`."""
    if not alpha:
        raise ValueError("celu divides by alpha, so that can't be 0.")
    return run(activations.celu, inplace, input, alpha)


def selu(input: TensorT, inplace: bool = False) -> TensorT:
    """An `elu` that is scaled to keep a zero mean and unit variance."""
    return run(activations.selu, inplace, input)


def gelu(input: TensorT, approximate: str = "none") -> TensorT:
    """Each value times the normal distribution's share below it. `approximate` is "none" or "tanh"."""
    if approximate not in ("none", "tanh"):
        raise ValueError(f"gelu's approximate must be 'none' or 'tanh', not {approximate!r}.")
    return activations.gelu(input) if approximate == "none" else activations.gelu_tanh(input)


def silu(input: TensorT, inplace: bool = False) -> TensorT:
    """`x * sigmoid(x)`, also called swish."""
    return run(activations.silu, inplace, input)


def mish(input: TensorT, inplace: bool = False) -> TensorT:
    """`x * tanh(softplus(x))`."""
    return run(activations.mish, inplace, input)


def hardtanh(input: TensorT, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> TensorT:
    """Values limited to lie from `min_val` to `max_val`."""
    if min_val > max_val:
        raise ValueError(f"hardtanh's min_val, {min_val}, is above its max_val, {max_val}.")
    return run(activations.hardtanh, inplace, input, *_as_elements(input, min_val, max_val))


def hardsigmoid(input: TensorT, inplace: bool = False, *, slope: float = 1 / 6, offset: float = 0.5) -> TensorT:
    """A line from 0 at -3 to 1 at 3, and flat beyond."""
    return run(activations.hardsigmoid, inplace, input, slope, offset)


def hardswish(input: TensorT, inplace: bool = False) -> TensorT:
    """`x * hardsigmoid(x)`."""
    return run(activations.hardswish, inplace, input)


def hardshrink(input: TensorT, lambd: float = 0.5) -> TensorT:
    """Values within `lambd` of zero replaced by zero."""
    return activations.hardshrink(input, lambd)


def softshrink(input: TensorT, lambd: float = 0.5) -> TensorT:
    """Values moved towards zero by at most `lambd`."""
    if lambd < 0:
        raise ValueError(f"softshrink's lambd can't be negative, but is {lambd}.")
    return activations.softshrink(input, lambd)


def softplus(input: TensorT, beta: float = 1.0, threshold: float = 20.0) -> TensorT:
    """`log(1 + exp(beta * x)) / beta`, or `x` itself where `beta * x` exceeds `threshold`."""
    return activations.softplus(input, beta, threshold)


def threshold(input: TensorT, threshold: float, value: float, inplace: bool = False) -> TensorT:
    """`value` wherever the input is not above `threshold`."""
    return run(activations.threshold, inplace, input, *_as_elements(input, threshold, value))


def glu(input: TensorT, dim: int = -1) -> TensorT:
    """The first half of the axis `dim`, times the sigmoid of the second."""
    return activations.glu(input, axis=dim)


def softmax(input: TensorT, dim: int = -1) -> TensorT:
    """Scores as probabilities that add up to 1 along `dim`."""
    return ops.softmax(input, axis=dim)


def softmin(input: TensorT, dim: int = -1) -> TensorT:
    """The `softmax` of the negated input."""
    return ops.softmax(-input, axis=dim)


def log_softmax(input: TensorT, dim: int = -1) -> TensorT:
    """The logarithm of `softmax`, without overflow."""
    return ops.log_softmax(input, axis=dim)


def gumbel_softmax(logits: TensorT, tau: float = 1.0, hard: bool = False, *, dim: int = -1) -> TensorT:
    """A random, nearly one-hot choice that has a gradient. If `hard`, its value is exactly one-hot."""
    shape, dtype = ops.shape(logits), ops.dtype(logits)
    noise = -ops.log(-ops.log1p(-ops.random.uniform(shape, dtype="float64", device=ops.device(logits))))
    soft = ops.softmax((logits + ops.astype(noise, dtype)) / tau, axis=dim)
    if not hard:
        return soft
    chosen = ops.moveaxis(ops.one_hot(ops.argmax(soft, axis=dim), shape[dim], dtype=dtype), -1, dim)
    return chosen + (soft - ops.detach(soft))


def sigmoid(input: TensorT) -> TensorT:
    """`1 / (1 + exp(-x))`."""
    return ops.sigmoid(input)


def tanh(input: TensorT) -> TensorT:
    """The hyperbolic tangent."""
    return ops.tanh(input)


def logsigmoid(input: TensorT) -> TensorT:
    """The logarithm of the sigmoid, without overflow."""
    return activations.log_sigmoid(input)


def softsign(input: TensorT) -> TensorT:
    """`x / (1 + |x|)`."""
    return activations.softsign(input)


def tanhshrink(input: TensorT) -> TensorT:
    """`x - tanh(x)`."""
    return activations.tanhshrink(input)
