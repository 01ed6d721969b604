"""First values for parameters. An initializer can also be called on a tensor, which it fills."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import ClassVar, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from pangrad import ops
from pangrad.dialects.kit import hints, public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.nn import init

__all__ = [
    "Assign", "Bilinear", "Constant", "Dirac", "Initializer", "KaimingNormal", "KaimingUniform", "Normal", "Orthogonal",
    "TruncatedNormal", "Uniform", "XavierNormal", "XavierUniform", "calculate_gain", "set_global_initializer",
]  # fmt: skip

Filler: TypeAlias = Callable[[Tensor], object]  # an initializer, or any function that fills a tensor

global_defaults: list[Filler | None] = [None, None]  # for weights, and for biases


@public
def set_global_initializer(weight_init: Filler | None, bias_init: Filler | None = None) -> None:
    """Give all layers made from now on these initializers, unless their own attrs name one. None undoes it."""
    global_defaults[:] = weight_init, bias_init


@public
def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor for a weight's spread that makes up for the activation after it."""
    return init.calculate_gain(nonlinearity, param)


class Initializer:
    """The base of initializers. Calling one fills a tensor."""

    _fill: Filler

    @hints("block")
    def __call__(self, param: Tensor, block: object = None) -> None:
        self._fill(param)


class Constant(Initializer):
    """Every element is `value`."""

    def __init__(self, value: float = 0.0) -> None:
        self._fill = functools.partial(init.constant_, val=value)


class Assign(Initializer):
    """The values of an array, a list or a tensor."""

    def __init__(self, value: ArrayLike, name: str | None = None) -> None:
        self._value = np.array(value)

    @hints("block")
    def __call__(self, param: Tensor, block: object = None) -> None:
        fits = self._value.size == param.size
        param.set_value(self._value.reshape(param.shape) if fits else self._value)


class Uniform(Initializer):
    """Values drawn evenly between `low` and `high`."""

    def __init__(self, low: float = -1.0, high: float = 1.0, name: str | None = None) -> None:
        self._fill = functools.partial(init.uniform_, a=low, b=high)


class Normal(Initializer):
    """Values drawn from a normal distribution."""

    def __init__(self, mean: float = 0.0, std: float = 1.0, name: str | None = None) -> None:
        self._fill = functools.partial(init.normal_, mean=mean, std=std)


class TruncatedNormal(Initializer):
    """Values drawn from a normal distribution, between `a` and `b`."""

    def __init__(
        self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, name: str | None = None
    ) -> None:
        self._fill = functools.partial(init.trunc_normal_, mean=mean, std=std, a=a, b=b)


class Orthogonal(Initializer):
    """A random matrix with orthogonal rows or columns of length `gain`."""

    def __init__(self, gain: float = 1.0, name: str | None = None) -> None:
        self._fill = functools.partial(init.orthogonal_, gain=gain)


class Dirac(Initializer):
    """Filters that pass their input on unchanged."""

    def __init__(self, groups: int = 1, name: str | None = None) -> None:
        self._fill = functools.partial(init.dirac_, groups=groups)


class Bilinear(Initializer):
    """Filters with which a transposed convolution interpolates. As in Paddle, a row's weight drifts along it."""

    @hints("block")
    def __call__(self, param: Tensor, block: object = None) -> None:
        if param.ndim != 4 or param.shape[2] != param.shape[3]:
            raise ValueError(f"Bilinear fills square filters of images, not shape {param.shape}.")
        side = param.shape[3]
        reach, places = (side + 1) // 2, np.arange(side * side)
        middle = (2 * reach - 1 - reach % 2) / (2 * reach)
        across, down = (1 - abs(place / reach - middle) for place in (places % side, places / side))
        param.set_value(np.resize(across * down, param.shape))


class _Scaled(Initializer):
    """Values whose spread depends on the fans."""

    _uniform: ClassVar[bool] = False

    def _std(self, fan_in: int, fan_out: int) -> float:
        raise NotImplementedError

    @hints("block")
    def __call__(self, param: Tensor, block: object = None) -> None:
        shape = ops.shape(param)
        if len(shape) > 2:
            std = self._std(*init.fans(shape))
        else:
            std = self._std(shape[0], shape[-1]) if shape else self._std(1, 1)
        if self._uniform:
            init.uniform_(param, -math.sqrt(3) * std, math.sqrt(3) * std)
        else:
            init.normal_(param, 0.0, std)


class XavierNormal(_Scaled):
    """Normal values with the variance 2 / (fan_in + fan_out)."""

    def __init__(
        self, fan_in: float | None = None, fan_out: float | None = None, gain: float = 1.0, name: str | None = None
    ) -> None:
        self._fan_in, self._fan_out, self._gain = fan_in, fan_out, gain

    def _std(self, fan_in: int, fan_out: int) -> float:
        return self._gain * math.sqrt(2 / ((self._fan_in or fan_in) + (self._fan_out or fan_out)))


class XavierUniform(XavierNormal):
    """Uniform values with the variance 2 / (fan_in + fan_out)."""

    _uniform = True


class KaimingNormal(_Scaled):
    """Normal values with the variance 2 / fan_in, or what suits another `nonlinearity` than relu."""

    def __init__(
        self, fan_in: float | None = None, negative_slope: float = 0.0, nonlinearity: str = "relu", mode: str = "fan_in"
    ) -> None:
        self._fan, self._gain, self._mode = fan_in, calculate_gain(nonlinearity, negative_slope), mode

    def _std(self, fan_in: int, fan_out: int) -> float:
        return self._gain / math.sqrt(self._fan or {"fan_in": fan_in, "fan_out": fan_out}[self._mode])


class KaimingUniform(KaimingNormal):
    """Uniform values with the variance of `KaimingNormal`."""

    _uniform = True
