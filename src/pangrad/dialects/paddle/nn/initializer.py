"""First values for parameters. An initializer can also be called on a tensor, which it fills."""

from __future__ import annotations

import functools
import math
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from pangrad import ops
from pangrad.nn import init
from pangrad.nn.init import calculate_gain

__all__ = [
    "Assign", "Constant", "Dirac", "Initializer", "KaimingNormal", "KaimingUniform", "Normal", "Orthogonal",
    "TruncatedNormal", "Uniform", "XavierNormal", "XavierUniform", "calculate_gain", "set_global_initializer",
]  # fmt: skip

global_defaults: list[Any] = [None, None]  # for weights, and for biases


def set_global_initializer(weight_init: Any, bias_init: Any = None) -> None:
    global_defaults[:] = weight_init, bias_init


class Initializer:
    _fill: Callable[[Any], Any]

    def __call__(self, param: Any, block: Any = None) -> None:
        self._fill(param)


class Constant(Initializer):
    def __init__(self, value: float = 0.0) -> None:
        self._fill = functools.partial(init.constant_, val=value)


class Assign(Initializer):
    def __init__(self, value: Any, name: str | None = None) -> None:
        self._value = np.array(value)

    def __call__(self, param: Any, block: Any = None) -> None:
        fits = self._value.size == param.size
        param.set_value(self._value.reshape(param.shape) if fits else self._value)


class Uniform(Initializer):
    def __init__(self, low: float = -1.0, high: float = 1.0, name: str | None = None) -> None:
        self._fill = functools.partial(init.uniform_, a=low, b=high)


class Normal(Initializer):
    def __init__(self, mean: float = 0.0, std: float = 1.0, name: str | None = None) -> None:
        self._fill = functools.partial(init.normal_, mean=mean, std=std)


class TruncatedNormal(Initializer):
    def __init__(
        self, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0, name: str | None = None
    ) -> None:
        self._fill = functools.partial(init.trunc_normal_, mean=mean, std=std, a=a, b=b)


class Orthogonal(Initializer):
    def __init__(self, gain: float = 1.0, name: str | None = None) -> None:
        self._fill = functools.partial(init.orthogonal_, gain=gain)


class Dirac(Initializer):
    def __init__(self, groups: int = 1, name: str | None = None) -> None:
        self._fill = functools.partial(init.dirac_, groups=groups)


class _Scaled(Initializer):
    """Values whose spread depends on the fans."""

    _uniform: ClassVar[bool] = False

    def _std(self, fan_in: int, fan_out: int) -> float:
        raise NotImplementedError

    def __call__(self, param: Any, block: Any = None) -> None:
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
    def __init__(
        self, fan_in: float | None = None, fan_out: float | None = None, gain: float = 1.0, name: str | None = None
    ) -> None:
        self._fan_in, self._fan_out, self._gain = fan_in, fan_out, gain

    def _std(self, fan_in: int, fan_out: int) -> float:
        return self._gain * math.sqrt(2 / ((self._fan_in or fan_in) + (self._fan_out or fan_out)))


class XavierUniform(XavierNormal):
    _uniform = True


class KaimingNormal(_Scaled):
    def __init__(
        self, fan_in: float | None = None, negative_slope: float = 0.0, nonlinearity: str = "relu", mode: str = "fan_in"
    ) -> None:
        self._fan, self._gain, self._mode = fan_in, calculate_gain(nonlinearity, negative_slope), mode

    def _std(self, fan_in: int, fan_out: int) -> float:
        return self._gain / math.sqrt(self._fan or {"fan_in": fan_in, "fan_out": fan_out}[self._mode])


class KaimingUniform(KaimingNormal):
    _uniform = True
