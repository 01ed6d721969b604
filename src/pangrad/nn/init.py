"""Initializers. Each fills a tensor in place, outside autograd, and returns it.

One on the meta device costs no memory and no random numbers.
"""

from __future__ import annotations

import math
import statistics
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.tensor import BaseTensor, Operand, TensorT
from pangrad.ops.random import Generator, default_generator

__all__ = [
    "calculate_gain", "fans", "constant_", "zeros_", "ones_", "eye_", "dirac_", "uniform_", "normal_", "trunc_normal_",
    "variance_scaling_", "xavier_uniform_", "xavier_normal_", "kaiming_uniform_", "kaiming_normal_", "orthogonal_",
    "sparse_",
]  # fmt: skip

_GAINS = {
    **dict.fromkeys(("linear", "sigmoid", *(f"conv{kind}{n}d" for kind in ("", "_transpose") for n in (1, 2, 3))), 1),
    "tanh": 5 / 3,
    "relu": math.sqrt(2),
    "selu": 3 / 4,
}
TRUNCATED_SPREAD = 0.87962566103423978  # the standard deviation of a unit normal that is cut at -2 and 2


def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor on a weight's spread that makes up for the activation after it. `param` is leaky_relu's slope."""
    if nonlinearity == "leaky_relu":
        return math.sqrt(2 / (1 + (0.01 if param is None else param) ** 2))
    if nonlinearity not in _GAINS:
        raise ValueError(f"Unsupported nonlinearity {nonlinearity}; choose leaky_relu, {', '.join(_GAINS)}.")
    return _GAINS[nonlinearity]


def fans(shape: Sequence[int], *, in_axis: int = 1, out_axis: int = 0) -> tuple[int, int]:
    """How many inputs feed one output of a weight, and the reverse. The other axes are the kernel."""
    if len(shape) < 2:
        raise ValueError(f"Fan in and fan out need a weight with at least two axes, not shape {tuple(shape)}.")
    channels = (in_axis % len(shape), out_axis % len(shape))
    kernel = math.prod(size for axis, size in enumerate(shape) if axis not in channels)
    return shape[in_axis] * kernel, shape[out_axis] * kernel


def constant_(tensor: TensorT, val: Operand) -> TensorT:
    """Fill with a number, or with an array that broadcasts."""
    with ops.no_grad():
        return ops.write(tensor, val)


def zeros_(tensor: TensorT) -> TensorT:
    """Fill with zeros."""
    return constant_(tensor, 0.0)


def ones_(tensor: TensorT) -> TensorT:
    """Fill with ones."""
    return constant_(tensor, 1.0)


def _matrix_shape(name: str, tensor: BaseTensor) -> tuple[int, ...]:
    if ops.ndim(tensor) != 2:
        raise ValueError(f"{name} fills a matrix, not a tensor of shape {ops.shape(tensor)}.")
    return ops.shape(tensor)


def eye_(tensor: TensorT) -> TensorT:
    """Fill a matrix with ones on its diagonal, and zeros elsewhere."""
    rows, columns = _matrix_shape("eye_", tensor)
    return constant_(tensor, ops.eye(rows, columns, dtype=ops.dtype(tensor), device=ops.device(tensor)))


def dirac_(tensor: TensorT, groups: int = 1) -> TensorT:
    """Convolution weights that pass as many channels as they can through unchanged."""
    shape = ops.shape(tensor)
    if len(shape) < 3 or shape[0] % groups:
        raise ValueError(f"dirac_ fills convolution weights whose outputs divide into {groups} groups, not {shape}.")
    if ops.is_meta(tensor):
        return tensor
    values = np.zeros(shape)
    centre: Any = (..., *(size // 2 for size in shape[2:]))
    values[centre] = np.tile(np.eye(shape[0] // groups, shape[1]), (groups, 1))
    return constant_(tensor, values)


def uniform_(tensor: TensorT, a: float = 0.0, b: float = 1.0, generator: Generator | None = None) -> TensorT:
    """Fill with values that are spread evenly from `a` to `b`."""
    with ops.no_grad():
        draw = partial(ops.random.uniform, low=a, high=b, dtype=ops.dtype(tensor), device=CPU, generator=generator)
        return ops.random.fill(tensor, draw)


def normal_(tensor: TensorT, mean: float = 0.0, std: float = 1.0, generator: Generator | None = None) -> TensorT:
    """Fill with normal values."""
    with ops.no_grad():
        return ops.random.fill_normal(tensor, mean, std, device=CPU, generator=generator)


def trunc_normal_(
    tensor: TensorT,
    mean: float = 0.0,
    std: float = 1.0,
    a: float = -2.0,
    b: float = 2.0,
    generator: Generator | None = None,
) -> TensorT:
    """Normal values within [a, b]. The bounds are absolute, not multiples of `std`."""
    if not a < b or std <= 0:
        raise ValueError(f"trunc_normal_ needs a < b and a positive std, but got a={a}, b={b}, std={std}.")
    if ops.is_meta(tensor):
        return tensor
    source, shape, dtype = generator or default_generator(), ops.shape(tensor), dtypes.working(ops.dtype(tensor))
    normal = statistics.NormalDist(mean, std)
    wide = normal.cdf(b) - normal.cdf(a) > 0.3
    peak = (min(max(mean, a), b) - mean) / std
    values, wanted = np.zeros(shape, dtype), np.ones(shape, bool)
    while wanted.any():  # draw from the normal if that mostly lands inside; else thin out uniform draws
        if wide:
            draws = source.normal(shape, dtype) * std + mean
            refused = (draws < a) | (draws > b)
        else:
            draws = source.uniform(shape, dtype) * (b - a) + a
            refused = source.uniform(shape, dtype) > np.exp((peak**2 - ((draws - mean) / std) ** 2) / 2)
        values, wanted = np.where(wanted, draws, values), wanted & refused
    return constant_(tensor, values)


def scaled_deviation(shape: Sequence[int], scale: float, mode: str, in_axis: int, out_axis: int) -> float:
    """The standard deviation of the values that `variance_scaling_` draws."""
    fan_in, fan_out = fans(shape, in_axis=in_axis, out_axis=out_axis)
    fan = {"fan_in": fan_in, "fan_out": fan_out, "fan_avg": (fan_in + fan_out) / 2}.get(mode.lower())
    if fan is None:
        raise ValueError(f"mode must be fan_in, fan_out or fan_avg, not {mode!r}.")
    return math.sqrt(scale / (fan or 1))


def variance_scaling_(
    tensor: TensorT,
    scale: float = 1.0,
    mode: str = "fan_in",
    distribution: str = "normal",
    *,
    in_axis: int = 1,
    out_axis: int = 0,
    generator: Generator | None = None,
) -> TensorT:
    """Values of variance `scale / fan`.

    `mode` is fan_in, fan_out or fan_avg, and `distribution` is uniform, normal or truncated_normal.
    """
    std = scaled_deviation(ops.shape(tensor), scale, mode, in_axis, out_axis)
    if distribution == "uniform":
        return uniform_(tensor, -math.sqrt(3) * std, math.sqrt(3) * std, generator)
    if distribution == "normal":
        return normal_(tensor, 0.0, std, generator)
    if distribution == "truncated_normal":
        std /= TRUNCATED_SPREAD
        return trunc_normal_(tensor, 0.0, std, -2 * std, 2 * std, generator)
    raise ValueError(f"distribution must be uniform, normal or truncated_normal, not {distribution!r}.")


def xavier_uniform_(tensor: TensorT, gain: float = 1.0, generator: Generator | None = None) -> TensorT:
    """Fill with uniform values of variance `gain**2 * 2 / (fan in + fan out)`."""
    return variance_scaling_(tensor, gain**2, "fan_avg", "uniform", generator=generator)


def xavier_normal_(tensor: TensorT, gain: float = 1.0, generator: Generator | None = None) -> TensorT:
    """Fill with normal values of variance `gain**2 * 2 / (fan in + fan out)`."""
    return variance_scaling_(tensor, gain**2, "fan_avg", "normal", generator=generator)


def kaiming_uniform_(
    tensor: TensorT,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> TensorT:
    """Fill with uniform values of variance `calculate_gain(nonlinearity, a)**2 / fan`, by "fan_in" or "fan_out"."""
    return variance_scaling_(tensor, calculate_gain(nonlinearity, a) ** 2, mode, "uniform", generator=generator)


def kaiming_normal_(
    tensor: TensorT,
    a: float = 0,
    mode: str = "fan_in",
    nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> TensorT:
    """Fill with normal values of variance `calculate_gain(nonlinearity, a)**2 / fan`, by "fan_in" or "fan_out"."""
    return variance_scaling_(tensor, calculate_gain(nonlinearity, a) ** 2, mode, "normal", generator=generator)


def orthogonal_(tensor: TensorT, gain: float = 1, generator: Generator | None = None) -> TensorT:
    """Orthonormal rows or columns, whichever are fewer, with all axes but the first taken as one."""
    shape = ops.shape(tensor)
    rows, columns = shape[0] if shape else 0, fans(shape)[0]
    if ops.is_meta(tensor):
        return tensor
    draws = (generator or default_generator()).normal((rows, columns), dtypes.working(ops.dtype(tensor)))
    basis, triangle = np.linalg.qr(draws.T if rows < columns else draws)
    basis = basis * np.sign(np.diagonal(triangle))  # QR's own signs would favour some directions
    return constant_(tensor, gain * (basis.T if rows < columns else basis).reshape(shape))


def sparse_(tensor: TensorT, sparsity: float, std: float = 0.01, generator: Generator | None = None) -> TensorT:
    """Normal values, with the fraction `sparsity` of each column zero."""
    (rows, columns), source = _matrix_shape("sparse_", tensor), generator or default_generator()
    if ops.is_meta(tensor):
        return tensor
    values = source.normal((rows, columns), dtypes.working(ops.dtype(tensor))) * std
    for column in values.T:
        column[source.permutation(rows)[: math.ceil(sparsity * rows)]] = 0
    return constant_(tensor, values)


def within_fan_in_(weight: BaseTensor, *others: BaseTensor | None) -> None:
    """The default of linear and convolution layers: all uniform within 1 / sqrt(the weight's fan in)."""
    fan_in, _ = fans(ops.shape(weight))
    bound = 1 / math.sqrt(fan_in) if fan_in else 0
    for tensor in (weight, *others):
        if tensor is not None:
            uniform_(tensor, -bound, bound)
