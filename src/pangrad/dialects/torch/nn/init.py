"""Initializers. Each fills a tensor in place, outside autograd, and returns it. Older names lack the underscore."""

from __future__ import annotations

from pangrad import ops
from pangrad.dialects import kit
from pangrad.dialects.torch import _public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.random import Generator
from pangrad.nn import init as native

__all__ = [
    "calculate_gain", "constant_", "zeros_", "ones_", "eye_", "dirac_", "uniform_", "normal_", "trunc_normal_",
    "xavier_uniform_", "xavier_normal_", "kaiming_uniform_", "kaiming_normal_", "orthogonal_", "sparse_",
    "constant", "eye", "dirac", "uniform", "normal", "xavier_uniform", "xavier_normal", "kaiming_uniform",
    "kaiming_normal", "orthogonal", "sparse",
]  # fmt: skip

public = _public.public.reporting("torch.nn.init")


@kit.public
def calculate_gain(nonlinearity: str, param: float | None = None) -> float:
    """The factor on a weight's spread that makes up for the activation after it. `param` is leaky_relu's slope."""
    return native.calculate_gain(nonlinearity, param)


@public
def constant_(tensor: Tensor, val: float) -> Tensor:
    """Fill with one number."""
    return native.constant_(tensor, val)


@public
def zeros_(tensor: Tensor) -> Tensor:
    """Fill with zeros."""
    return native.zeros_(tensor)


@public
def ones_(tensor: Tensor) -> Tensor:
    """Fill with ones."""
    return native.ones_(tensor)


@public
def eye_(tensor: Tensor) -> Tensor:
    """Fill a matrix with ones on its diagonal, and zeros elsewhere."""
    return native.eye_(tensor)


@public
def dirac_(tensor: Tensor, groups: int = 1) -> Tensor:
    """Fill a convolution's weights so that they pass as many channels as they can through unchanged."""
    return native.dirac_(tensor, groups)


@public
def uniform_(tensor: Tensor, a: float = 0.0, b: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Fill with values that are spread evenly from `a` to `b`."""
    return native.uniform_(tensor, a, b, generator)


@public
def normal_(tensor: Tensor, mean: float = 0.0, std: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Fill with normal values."""
    return native.normal_(tensor, mean, std, generator)


@public
def trunc_normal_(
    tensor: Tensor, mean: float = 0.0, std: float = 1.0, a: float = -2.0, b: float = 2.0,
    generator: Generator | None = None,
) -> Tensor:  # fmt: skip
    """Fill with normal values within [a, b]. The bounds are absolute, not multiples of `std`."""
    return native.trunc_normal_(tensor, mean, std, a, b, generator)


@public
def xavier_uniform_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Fill with uniform values of variance `gain**2 * 2 / (fan in + fan out)`."""
    return native.xavier_uniform_(tensor, gain, generator)


@public
def xavier_normal_(tensor: Tensor, gain: float = 1.0, generator: Generator | None = None) -> Tensor:
    """Fill with normal values of variance `gain**2 * 2 / (fan in + fan out)`."""
    return native.xavier_normal_(tensor, gain, generator)


@public
def kaiming_uniform_(
    tensor: Tensor, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:  # fmt: skip
    """Fill with uniform values of variance `calculate_gain(nonlinearity, a)**2 / fan`, by "fan_in" or "fan_out"."""
    return native.kaiming_uniform_(tensor, a, mode, nonlinearity, generator)


@public
def kaiming_normal_(
    tensor: Tensor, a: float = 0, mode: str = "fan_in", nonlinearity: str = "leaky_relu",
    generator: Generator | None = None,
) -> Tensor:  # fmt: skip
    """Fill with normal values of variance `calculate_gain(nonlinearity, a)**2 / fan`, by "fan_in" or "fan_out"."""
    return native.kaiming_normal_(tensor, a, mode, nonlinearity, generator)


@public
def orthogonal_(tensor: Tensor, gain: float = 1, generator: Generator | None = None) -> Tensor:
    """Fill with random orthonormal rows or columns, whichever are fewer, times `gain`."""
    return native.orthogonal_(tensor, gain, generator)


@public
def sparse_(tensor: Tensor, sparsity: float, std: float = 0.01, generator: Generator | None = None) -> Tensor:
    """Fill a matrix with normal values, and the fraction `sparsity` of each column with zeros."""
    return native.sparse_(tensor, sparsity, std, generator)


constant = public.alias("constant", constant_)
eye = public.alias("eye", eye_)
dirac = public.alias("dirac", dirac_)
uniform = public.alias("uniform", uniform_)
normal = public.alias("normal", normal_)
xavier_uniform = public.alias("xavier_uniform", xavier_uniform_)
xavier_normal = public.alias("xavier_normal", xavier_normal_)
kaiming_uniform = public.alias("kaiming_uniform", kaiming_uniform_)
kaiming_normal = public.alias("kaiming_normal", kaiming_normal_)
orthogonal = public.alias("orthogonal", orthogonal_)
sparse = public.alias("sparse", sparse_)


def _calculate_fan_in_and_fan_out(tensor: Tensor) -> tuple[int, int]:
    return native.fans(ops.shape(tensor))


def _calculate_correct_fan(tensor: Tensor, mode: str) -> int:
    return _calculate_fan_in_and_fan_out(tensor)[("fan_in", "fan_out").index(mode.lower())]


_no_grad_fill_, _no_grad_normal_, _no_grad_uniform_ = constant_, normal_, uniform_
_no_grad_trunc_normal_ = trunc_normal_
