"""First values for parameters, with release 1's arguments."""

from __future__ import annotations

import contextlib
import math

import numpy as np

from pangrad import ops
from pangrad.dialects.kit import hints
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.nn import initializer
from pangrad.dialects.paddle.nn.initializer import Initializer, set_global_initializer

__all__ = [
    "MSRA", "Bilinear", "BilinearInitializer", "Constant", "ConstantInitializer", "Initializer", "MSRAInitializer",
    "Normal", "NormalInitializer", "NumpyArrayInitializer", "TruncatedNormal", "TruncatedNormalInitializer", "Uniform",
    "UniformInitializer", "Xavier", "XavierInitializer", "set_global_initializer",
]  # fmt: skip


class _Seeded(Initializer):
    """With a seed other than 0, it draws the same values each time."""

    def __init__(self, draw: Initializer, seed: int) -> None:
        self._draw, self._seed = draw, seed

    @hints("block")
    def __call__(self, param: Tensor, block: object = None) -> None:
        with ops.random.drawing_from(ops.random.Generator(self._seed)) if self._seed else contextlib.nullcontext():
            self._draw(param)


class Constant(initializer.Constant):
    """Every element is `value`."""

    @hints("force_cpu")
    def __init__(self, value: float = 0.0, force_cpu: bool = False) -> None:
        super().__init__(value)


class NumpyArrayInitializer(initializer.Assign):
    """The values of an array."""


class Uniform(_Seeded):
    """Values drawn evenly between `low` and `high`."""

    def __init__(self, low: float = -1.0, high: float = 1.0, seed: int = 0) -> None:
        super().__init__(initializer.Uniform(low, high), seed)


class Normal(_Seeded):
    """Normal values with the mean `loc` and the deviation `scale`."""

    def __init__(self, loc: float = 0.0, scale: float = 1.0, seed: int = 0) -> None:
        super().__init__(initializer.Normal(loc, scale), seed)


class TruncatedNormal(_Seeded):
    """Normal values within two deviations of their mean."""

    def __init__(self, loc: float = 0.0, scale: float = 1.0, seed: int = 0) -> None:
        super().__init__(initializer.TruncatedNormal(loc, scale, loc - 2 * scale, loc + 2 * scale), seed)


class Xavier(_Seeded):
    """Values with the variance 2 / (fan_in + fan_out)."""

    def __init__(
        self, uniform: bool = True, fan_in: float | None = None, fan_out: float | None = None, seed: int = 0
    ) -> None:
        super().__init__((initializer.XavierUniform if uniform else initializer.XavierNormal)(fan_in, fan_out), seed)


class MSRA(_Seeded):
    """Values with the variance 2 / fan_in."""

    def __init__(self, uniform: bool = True, fan_in: float | None = None, seed: int = 0) -> None:
        super().__init__((initializer.KaimingUniform if uniform else initializer.KaimingNormal)(fan_in), seed)


class Bilinear(Initializer):
    """Square filters with which a transposed convolution enlarges pictures smoothly."""

    @hints("block")
    def __call__(self, param: Tensor, block: object = None) -> None:
        size = param.shape[-1]
        factor = math.ceil(size / 2)
        centre, places = (2 * factor - 1 - factor % 2) / (2 * factor), np.arange(param.size)
        across, down = (1 - np.abs(x % size / factor - centre) for x in (places, places / size))  # Paddle's rows slant
        param.set_value((across * down).reshape(param.shape))


ConstantInitializer, UniformInitializer, NormalInitializer = Constant, Uniform, Normal
TruncatedNormalInitializer, XavierInitializer, MSRAInitializer = TruncatedNormal, Xavier, MSRA
BilinearInitializer = Bilinear
