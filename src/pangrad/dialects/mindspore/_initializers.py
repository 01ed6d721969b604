"""First values for parameters: `mindspore.common.initializer`."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU, on_device
from pangrad.core.errors import ShapeError
from pangrad.dialects.mindspore import _types
from pangrad.dialects.mindspore._arguments import Sizes, choice, sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Tensor, own
from pangrad.dialects.mindspore._types import DTypeLike
from pangrad.nn import init as fills

__all__ = [
    *("Initializer", "initializer", "Zero", "One", "Constant", "Uniform", "Normal", "TruncatedNormal", "Identity"),
    *("XavierUniform", "XavierNormal", "HeUniform", "HeNormal", "Orthogonal", "VarianceScaling", "Dirac", "Sparse"),
]


class Initializer:
    """A subclass fills the NumPy array that its `_initialize` is given."""

    def __init__(self, **kwargs: object) -> None:
        self._kwargs = kwargs

    def _initialize(self, arr: np.ndarray) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define _initialize(self, arr).")

    def __call__(self, arr: np.ndarray) -> None:
        self._initialize(arr)

    def _new(self, shape: tuple[int, ...], dtype: dtypes.DType) -> Tensor:
        values = np.zeros(shape, dtype)
        self._initialize(values)
        return Tensor(values)


Init = Initializer | Tensor | np.ndarray | str | float


class _Filling(Initializer):
    def __init__(self, fill: Callable[..., np.ndarray], *settings: object) -> None:
        self._fill, self._settings = fill, settings

    def _initialize(self, arr: np.ndarray) -> None:
        with on_device(CPU):
            self._fill(ops.from_numpy(arr), *self._settings)


class Constant(Initializer):
    """One value everywhere."""

    def __init__(self, value: float | np.ndarray) -> None:
        self.value = value

    def _initialize(self, arr: np.ndarray) -> None:
        arr[...] = self.value


class Zero(Constant):
    """Zeros."""

    def __init__(self) -> None:
        super().__init__(0)


class One(Constant):
    """Ones."""

    def __init__(self) -> None:
        super().__init__(1)


class Uniform(_Filling):
    """Uniform draws within `scale` of zero."""

    def __init__(self, scale: float = 0.07) -> None:
        super().__init__(fills.uniform_, -scale, scale)


class Normal(_Filling):
    """Normal draws. The spread comes before the mean."""

    def __init__(self, sigma: float = 0.01, mean: float = 0.0) -> None:
        super().__init__(fills.normal_, mean, sigma)


class TruncatedNormal(_Filling):
    """Normal draws between `a` and `b`, which are plain values, not multiples of `sigma`."""

    def __init__(self, sigma: float = 0.01, mean: float = 0.0, a: float = -2.0, b: float = 2.0) -> None:
        super().__init__(fills.trunc_normal_, mean, sigma, a, b)


class XavierUniform(_Filling):
    """Uniform draws whose variance is `2 * gain**2 / (fan_in + fan_out)`."""

    def __init__(self, gain: float = 1) -> None:
        super().__init__(fills.xavier_uniform_, gain)


class XavierNormal(_Filling):
    """Normal draws whose variance is `2 * gain**2 / (fan_in + fan_out)`."""

    def __init__(self, gain: float = 1) -> None:
        super().__init__(fills.xavier_normal_, gain)


class HeUniform(_Filling):
    """Uniform draws that keep the variance through a layer and its rectifier."""

    def __init__(self, negative_slope: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu") -> None:
        super().__init__(fills.kaiming_uniform_, negative_slope, mode, nonlinearity)


class HeNormal(_Filling):
    """Normal draws that keep the variance through a layer and its rectifier."""

    def __init__(self, negative_slope: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu") -> None:
        super().__init__(fills.kaiming_normal_, negative_slope, mode, nonlinearity)


class Orthogonal(_Filling):
    """A random matrix with orthonormal rows or columns, times `gain`."""

    def __init__(self, gain: float = 1.0) -> None:
        super().__init__(fills.orthogonal_, gain)


class VarianceScaling(_Filling):
    """Draws whose variance is `scale` over the fan-in, the fan-out or their mean."""

    def __init__(self, scale: float = 1.0, mode: str = "fan_in", distribution: str = "truncated_normal") -> None:
        super().__init__(fills.variance_scaling_, scale, mode, distribution.removeprefix("untruncated_"))


class Identity(_Filling):
    """The identity matrix."""

    def __init__(self) -> None:
        super().__init__(fills.eye_)


class Dirac(_Filling):
    """A convolution's kernel that passes its input through."""

    def __init__(self, groups: int = 1) -> None:
        super().__init__(fills.dirac_, groups)


class Sparse(_Filling):
    """Normal draws, with this share of each column set to zero."""

    def __init__(self, sparsity: float, sigma: float = 0.01) -> None:
        super().__init__(fills.sparse_, sparsity, sigma)


_NAMED: dict[str, Callable[[], Initializer]] = {"zeros": Zero, "ones": One} | {
    kind.__name__.lower(): kind
    for kind in (
        Zero,
        One,
        Uniform,
        Normal,
        TruncatedNormal,
        XavierUniform,
        XavierNormal,
        HeUniform,
        HeNormal,
        Orthogonal,
        Identity,
        Dirac,
        VarianceScaling,
    )
}
_calculate_fan_in_and_fan_out = fills.fans  # private in MindSpore too, yet its model zoo imports it


@public
def initializer(init: Init, shape: Sizes | None = None, dtype: DTypeLike = _types.float32) -> Tensor:
    """A tensor from an initializer, its name, a number or a tensor."""
    if isinstance(init, Tensor | np.ndarray):
        if shape is not None and init.shape != sizes(shape):
            raise ShapeError(f"The initial values have shape {init.shape}, but shape {sizes(shape)} is needed.")
        return init if isinstance(init, Tensor) else Tensor(init, dtype)
    if isinstance(init, str):
        init = _NAMED[choice("initializer", "init", init.lower().replace("_", ""), list(_NAMED))]()
    elif isinstance(init, int | float):
        init = Constant(init)
    if not isinstance(init, Initializer):
        raise TypeError(f"An initializer is a Tensor, a name, a number or an Initializer, not {type(init).__name__}.")
    return own(init._new(sizes(shape), _types.native(dtype)))


def within_fan_in(fan_in: int) -> Initializer:
    """The default for the weights of most layers."""
    return Uniform(1 / math.sqrt(max(fan_in, 1)))
