"""Activation layers. Each calls the function of its name in `nn.functional`."""

from __future__ import annotations

from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.nn import init
from pangrad.nn.functional import activations
from pangrad.nn.functional.layouts import Function
from pangrad.nn.module import Module


class _Plain(Module):
    _function: Function

    def forward(self, input: BaseTensor) -> Any:
        return self._function(input)


class _InPlace(Module):
    """An activation whose function takes the settings `_shown`, and then `inplace`."""

    _function: Function

    def __init__(self, inplace: bool = False) -> None:
        super().__init__()
        self.inplace = inplace

    def forward(self, input: BaseTensor) -> Any:
        return self._function(input, *map(self.__getattribute__, self._shown), self.inplace)

    def extra_repr(self) -> str:
        return ", ".join(filter(None, (super().extra_repr(), "inplace=True" if self.inplace else "")))


class Sigmoid(_Plain):
    _function = staticmethod(activations.sigmoid)


class Tanh(_Plain):
    _function = staticmethod(activations.tanh)


class LogSigmoid(_Plain):
    _function = staticmethod(activations.logsigmoid)


class Softsign(_Plain):
    _function = staticmethod(activations.softsign)


class Tanhshrink(_Plain):
    _function = staticmethod(activations.tanhshrink)


class ReLU(_InPlace):
    def forward(self, input: BaseTensor) -> Any:
        return ops.inplace(ops.relu, input) if self.inplace else ops.relu(input)


class ReLU6(_InPlace):
    _function = staticmethod(activations.relu6)

    def __init__(self, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.min_val, self.max_val = 0.0, 6.0


class SELU(_InPlace):
    _function = staticmethod(activations.selu)


class SiLU(_InPlace):
    _function = staticmethod(activations.silu)


class Mish(_InPlace):
    _function = staticmethod(activations.mish)


class Hardsigmoid(_InPlace):
    _function = staticmethod(activations.hardsigmoid)


class Hardswish(_InPlace):
    _function = staticmethod(activations.hardswish)


class LeakyReLU(_InPlace):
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
    _function = staticmethod(activations.elu)


class CELU(_Exponential):
    _function = staticmethod(activations.celu)


class Hardtanh(_InPlace):
    _function = staticmethod(activations.hardtanh)
    _shown = ("min_val", "max_val")

    def __init__(self, min_val: float = -1.0, max_val: float = 1.0, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.min_val, self.max_val = min_val, max_val


class Threshold(_InPlace):
    _function = staticmethod(activations.threshold)
    _shown = ("threshold", "value")

    def __init__(self, threshold: float, value: float, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.threshold, self.value = threshold, value


class RReLU(_InPlace):
    _shown = ("lower", "upper")

    def __init__(self, lower: float = 1 / 8, upper: float = 1 / 3, inplace: bool = False) -> None:
        super().__init__(inplace)
        self.lower, self.upper = lower, upper

    def forward(self, input: BaseTensor) -> Any:
        return activations.rrelu(input, self.lower, self.upper, self.training, self.inplace)


class PReLU(Module):
    """A leaky ReLU that learns its slope: one in all, or one for each channel on axis 1."""

    _shown = ("num_parameters",)

    def __init__(self, num_parameters: int = 1, init: float = 0.25, device: Any = None, dtype: Any = None) -> None:
        super().__init__()
        self.num_parameters, self.init = num_parameters, init
        self.weight = self._new_parameter(num_parameters, device=device, dtype=dtype)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        init.constant_(self.weight, self.init)

    def forward(self, input: BaseTensor) -> Any:
        return activations.prelu(input, self.weight)


class GELU(Module):
    approximate = "none"

    def __init__(self, approximate: str = "none") -> None:
        super().__init__()
        self.approximate = approximate

    def forward(self, input: BaseTensor) -> Any:
        return activations.gelu(input, self.approximate)

    def extra_repr(self) -> str:
        return f"approximate={self.approximate!r}"


class Softplus(Module):
    _shown = ("beta", "threshold")

    def __init__(self, beta: float = 1.0, threshold: float = 20.0) -> None:
        super().__init__()
        self.beta, self.threshold = beta, threshold

    def forward(self, input: BaseTensor) -> Any:
        return activations.softplus(input, self.beta, self.threshold)


class _Shrink(Module):
    _function: Function

    def __init__(self, lambd: float = 0.5) -> None:
        super().__init__()
        self.lambd = lambd

    def forward(self, input: BaseTensor) -> Any:
        return self._function(input, self.lambd)

    def extra_repr(self) -> str:
        return str(self.lambd)


class Hardshrink(_Shrink):
    _function = staticmethod(activations.hardshrink)


class Softshrink(_Shrink):
    _function = staticmethod(activations.softshrink)


class _AlongAxis(Module):
    _function: Function
    _shown = ("dim",)

    def __init__(self, dim: int = -1) -> None:
        super().__init__()
        self.dim = dim

    def forward(self, input: BaseTensor) -> Any:
        return self._function(input, self.dim)


class Softmax(_AlongAxis):
    _function = staticmethod(activations.softmax)


class Softmin(_AlongAxis):
    _function = staticmethod(activations.softmin)


class LogSoftmax(_AlongAxis):
    _function = staticmethod(activations.log_softmax)


class GLU(_AlongAxis):
    _function = staticmethod(activations.glu)
