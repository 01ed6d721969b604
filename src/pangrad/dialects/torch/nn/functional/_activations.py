"""Activations. With `inplace`, or under a name with an underscore, the input takes the result and is returned."""

from __future__ import annotations

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._autocast import NARROW
from pangrad.dialects.torch._layouts import gives, no_order, row_major
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.functional._declaring import public
from pangrad.nn import functional as native
from pangrad.ops.checks import require_fits


@public
def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """Negative values replaced by zero."""
    return ops.inplace(ops.relu, input) if inplace else ops.relu(input)


@public
def relu_(input: Tensor) -> Tensor:
    """`relu`, in place."""
    return ops.inplace(ops.relu, input)


@public
def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """Values limited to lie from 0 to 6."""
    return native.relu6(input, inplace)


@public
def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """Negative values multiplied by `negative_slope`."""
    return native.leaky_relu(input, negative_slope, inplace)


@public
def leaky_relu_(input: Tensor, negative_slope: float = 0.01) -> Tensor:
    """`leaky_relu`, in place."""
    return native.leaky_relu(input, negative_slope, True)


@public((NARROW,))
def prelu(input: Tensor, weight: Tensor) -> Tensor:
    """Negative values multiplied by `weight`: one slope in all, or one for each channel on axis 1."""
    return native.prelu(input, weight)


@public((gives(no_order),))
def rrelu(
    input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False, inplace: bool = False
) -> Tensor:
    """A leaky ReLU whose slopes are drawn between `lower` and `upper` in training, and are otherwise their mean."""
    return native.rrelu(input, lower, upper, training, inplace)


@public
def rrelu_(input: Tensor, lower: float = 1 / 8, upper: float = 1 / 3, training: bool = False) -> Tensor:
    """`rrelu`, in place."""
    return native.rrelu(input, lower, upper, training, True)


@public
def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """Negative values replaced by `alpha * (exp(x) - 1)`."""
    return native.elu(input, alpha, inplace)


@public
def elu_(input: Tensor, alpha: float = 1.0) -> Tensor:
    """`elu`, in place."""
    return native.elu(input, alpha, True)


@public
def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """Negative values replaced by `alpha * (exp(x / alpha) - 1)`."""
    return native.celu(input, alpha, inplace)


@public
def celu_(input: Tensor, alpha: float = 1.0) -> Tensor:
    """`celu`, in place."""
    return native.celu(input, alpha, True)


@public
def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """An `elu` that is scaled to keep a zero mean and unit variance."""
    return native.selu(input, inplace)


@public
def selu_(input: Tensor) -> Tensor:
    """`selu`, in place."""
    return native.selu(input, True)


@public
def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """Each value times the normal distribution's share below it. `approximate` is "none" or "tanh"."""
    return native.gelu(input, approximate)


@public
def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """`x * sigmoid(x)`, also called swish."""
    return native.silu(input, inplace)


@public
def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """`x * tanh(softplus(x))`."""
    return native.mish(input, inplace)


@public
def hardtanh(input: Tensor, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> Tensor:
    """Values limited to lie from `min_val` to `max_val`."""
    return native.hardtanh(input, min_val, max_val, inplace)


@public
def hardtanh_(input: Tensor, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
    """`hardtanh`, in place."""
    return native.hardtanh(input, min_val, max_val, True)


@public
def hardsigmoid(input: Tensor, inplace: bool = False) -> Tensor:
    """A line from 0 at -3 to 1 at 3, and flat beyond."""
    return native.hardsigmoid(input, inplace)


@public
def hardswish(input: Tensor, inplace: bool = False) -> Tensor:
    """`x * hardsigmoid(x)`."""
    return native.hardswish(input, inplace)


@public
def hardshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Values within `lambd` of zero replaced by zero."""
    return native.hardshrink(input, lambd)


@public
def softshrink(input: Tensor, lambd: float = 0.5) -> Tensor:
    """Values moved towards zero by at most `lambd`."""
    return native.softshrink(input, lambd)


@public
def tanhshrink(input: Tensor) -> Tensor:
    """`x - tanh(x)`."""
    return native.tanhshrink(input)


@public
def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """`log(1 + exp(beta * x)) / beta`, or `x` itself where `beta * x` exceeds `threshold`."""
    return native.softplus(input, beta, threshold)


@public
def softsign(input: Tensor) -> Tensor:
    """`x / (1 + |x|)`."""
    return native.softsign(input)


@public
def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """`value` wherever the input is not above `threshold`."""
    require_fits(value, ops.dtype(input))
    return native.threshold(input, threshold, value, inplace)


@public
def threshold_(input: Tensor, threshold: float, value: float) -> Tensor:
    """`threshold`, in place."""
    require_fits(value, ops.dtype(input))
    return native.threshold(input, threshold, value, True)


@public
def sigmoid(input: Tensor) -> Tensor:
    """`1 / (1 + exp(-x))`."""
    return ops.sigmoid(input)


@public
def logsigmoid(input: Tensor) -> Tensor:
    """The logarithm of the sigmoid, without overflow."""
    return native.logsigmoid(row_major(input))


@public
def tanh(input: Tensor) -> Tensor:
    """The hyperbolic tangent."""
    return ops.tanh(input)


@public
def glu(input: Tensor, dim: int = -1) -> Tensor:
    """The first half of the axis `dim`, times the sigmoid of the second."""
    return native.glu(input, dim)


def _scores(input: Tensor, dim: int | None, dtype: _types.dtype | None) -> tuple[Tensor, int]:
    """The input in `dtype`, and its axis of classes, which is guessed from the rank if none is given."""
    if dim is None:
        dim = 0 if ops.ndim(input) in (0, 1, 3) else 1
    return input if dtype is None else ops.astype(input, dtypes.as_dtype(dtype), copy=False), dim


@public
def softmax(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: _types.dtype | None = None) -> Tensor:
    """Scores as probabilities that add up to 1 along `dim`. They are converted to `dtype` first."""
    return native.softmax(*_scores(input, dim, dtype))


@public
def softmin(input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: _types.dtype | None = None) -> Tensor:
    """The `softmax` of the negated input."""
    return native.softmin(*_scores(input, dim, dtype))


@public
def log_softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: _types.dtype | None = None
) -> Tensor:
    """The logarithm of `softmax`, without overflow."""
    return native.log_softmax(*_scores(input, dim, dtype))


@public(hints=("eps",))  # which the original no longer uses either
def gumbel_softmax(logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1) -> Tensor:
    """A random, nearly one-hot choice that has a gradient. If `hard`, its value is exactly one-hot."""
    return native.gumbel_softmax(logits, tau, hard, dim=dim)
