"""Activation layers. Each calls the function of its name in `nn.functional`."""

from __future__ import annotations

from pangrad import ops
from pangrad.core.tensor import TensorT
from pangrad.nn import init
from pangrad.nn.functional import activations
from pangrad.nn.functional.layouts import Function
from pangrad.nn.module import Module
from pangrad.ops.signatures import DeviceLike, DTypeLike


class _Plain(Module):
    _function: Function

    def forward(self, input: TensorT) -> TensorT:
        return self._function(input)


class _InPlace(Module):
    """An activation whose function takes the settings `_shown`, and then `inplace`."""

    _function: Function

    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def forward(self, input: TensorT) -> TensorT:
        return self._function(input, *map(self.__getattribute__, self._shown), self.inplace)

    def extra_repr(self) -> str:
        return ", ".join(filter(None, (super().extra_repr(), "inplace=True" if self.inplace else "")))


class Sigmoid(_Plain):
    """`1 / (1 + exp(-x))`, which lies between 0 and 1."""

    _function = staticmethod(activations.sigmoid)


class Tanh(_Plain):
    """The hyperbolic tangent, which lies between -1 and 1."""

    _function = staticmethod(activations.tanh)


class LogSigmoid(_Plain):
    """The logarithm of the sigmoid, without overflow."""

    _function = staticmethod(activations.logsigmoid)


class Softsign(_Plain):
    """`x / (1 + |x|)`."""

    _function = staticmethod(activations.softsign)


class Tanhshrink(_Plain):
    """`x - tanh(x)`."""

    _function = staticmethod(activations.tanhshrink)


class ReLU(_InPlace):
    """Replaces negative values by zero.

    Args:
        inplace: whether to write the result into the input.

    Example:
        >>> nn.ReLU()(pangrad.asarray([-1.0, 2.0]))
        tensor([0., 2.])
    """

    def forward(self, input: TensorT) -> TensorT:
        return ops.inplace(ops.relu, input) if self.inplace else ops.relu(input)


class ReLU6(_InPlace):
    """Limits values to lie from 0 to 6."""

    _function = staticmethod(activations.relu6)

    def __init__(self, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.min_val, self.max_val = 0.0, 6.0


class SELU(_InPlace):
    """An `ELU` that is scaled to keep a zero mean and unit variance."""

    _function = staticmethod(activations.selu)


class SiLU(_InPlace):
    """`x * sigmoid(x)`, also called swish."""

    _function = staticmethod(activations.silu)


class Mish(_InPlace):
    """`x * tanh(softplus(x))`."""

    _function = staticmethod(activations.mish)


class Hardsigmoid(_InPlace):
    """A line from 0 at -3 to 1 at 3, and flat beyond."""

    _function = staticmethod(activations.hardsigmoid)


class Hardswish(_InPlace):
    """`x * hardsigmoid(x)`."""

    _function = staticmethod(activations.hardswish)


class LeakyReLU(_InPlace):
    """Multiplies negative values by `negative_slope`."""

    _function = staticmethod(activations.leaky_relu)
    _shown = ("negative_slope",)

    def __init__(self, negative_slope: float = 0.01, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.negative_slope = negative_slope


class _Exponential(_InPlace):
    _shown = ("alpha",)

    def __init__(self, alpha: float = 1.0, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.alpha = alpha


class ELU(_Exponential):
    """Replaces negative values by `alpha * (exp(x) - 1)`."""

    _function = staticmethod(activations.elu)


class CELU(_Exponential):
    """Replaces negative values by `alpha * (exp(x / alpha) - 1)`."""

    _function = staticmethod(activations.celu)


class Hardtanh(_InPlace):
    """Limits values to lie from `min_val` to `max_val`."""

    _function = staticmethod(activations.hardtanh)
    _shown = ("min_val", "max_val")

    def __init__(self, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.min_val, self.max_val = min_val, max_val


class Threshold(_InPlace):
    """Puts `value` wherever the input is not above `threshold`."""

    _function = staticmethod(activations.threshold)
    _shown = ("threshold", "value")

    def __init__(self, threshold: float, value: float, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.threshold, self.value = threshold, value


class RReLU(_InPlace):
    """A leaky ReLU whose slopes are drawn between `lower` and `upper` in training, and are otherwise their mean."""

    _shown = ("lower", "upper")

    def __init__(self, lower: float = 1 / 8, upper: float = 1 / 3, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.lower, self.upper = lower, upper

    def forward(self, input: TensorT) -> TensorT:
        return activations.rrelu(input, self.lower, self.upper, self.training, self.inplace)


class PReLU(Module):
    """A leaky ReLU that learns its slope: one in all, or one for each channel on axis 1."""

    _shown = ("num_parameters",)

    def __init__(
        self, num_parameters: int = 1, init: float = 0.25, device: DeviceLike = None, dtype: DTypeLike = None
    ) -> None:
        super().__init__()
        self.num_parameters, self.init = num_parameters, init
        self.weight = self._new_parameter(num_parameters, device=device, dtype=dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init.constant_(self.weight, self.init)

    def forward(self, input: TensorT) -> TensorT:
        return activations.prelu(input, self.weight)


class GELU(Module):
    """Multiplies each value by the normal distribution's share below it. `approximate` is "none" or "tanh"."""

    approximate = "none"

    def __init__(self, approximate: str = "none") -> None:
        super().__init__()
        self.approximate = approximate

    def forward(self, input: TensorT) -> TensorT:
        return activations.gelu(input, self.approximate)

    def extra_repr(self) -> str:
        return f"approximate={self.approximate!r}"


class Softplus(Module):
    """`log(1 + exp(beta * x)) / beta`, or `x` itself where `beta * x` exceeds `threshold`."""

    _shown = ("beta", "threshold")

    def __init__(self, beta: float = 1.0, threshold: float = 20.0) -> None:
        super().__init__()
        self.beta, self.threshold = beta, threshold

    def forward(self, input: TensorT) -> TensorT:
        return activations.softplus(input, self.beta, self.threshold)


class _Shrink(Module):
    _function: Function

    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__()
        self.lambd = lambd

    def forward(self, input: TensorT) -> TensorT:
        return self._function(input, self.lambd)

    def extra_repr(self) -> str:
        return str(self.lambd)


class Hardshrink(_Shrink):
    """Zeroes the values within `lambd` of zero."""

    _function = staticmethod(activations.hardshrink)


class Softshrink(_Shrink):
    """Moves values towards zero by at most `lambd`."""

    _function = staticmethod(activations.softshrink)


class _AlongAxis(Module):
    _function: Function
    _shown = ("dim",)

    def __init__(self, dim: int = -1) -> None:
        super().__init__()
        self.dim = dim

    def forward(self, input: TensorT) -> TensorT:
        return self._function(input, self.dim)


class Softmax(_AlongAxis):
    """Turns scores into probabilities.

    Args:
        dim: the axis along which they add up to 1.

    Example:
        >>> nn.Softmax(dim=-1)(pangrad.zeros(2))
        tensor([0.5, 0.5])
    """

    _function = staticmethod(activations.softmax)


class Softmin(_AlongAxis):
    """The `Softmax` of the negated input."""

    _function = staticmethod(activations.softmin)


class LogSoftmax(_AlongAxis):
    """The logarithm of `Softmax`, without overflow."""

    _function = staticmethod(activations.log_softmax)


class GLU(_AlongAxis):
    """The first half of the axis `dim`, times the sigmoid of the second."""

    _function = staticmethod(activations.glu)
