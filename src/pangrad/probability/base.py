"""What every distribution offers, and the noise that draws are made from."""

from __future__ import annotations

from typing import Generic

import ml_dtypes

from pangrad import ops
from pangrad.core.shapes import Shape
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.random import Generator


class Distribution(Generic[TensorT]):
    """Parameters and values broadcast against each other. What has no closed form raises NotImplementedError."""

    def sample(self, shape: Shape, generator: Generator | None = None) -> TensorT:
        """Draws of `shape`, which ends in that of the parameters. Those of real numbers carry gradients."""
        raise self._lacks("way to be sampled")

    def log_density(self, x: TensorT) -> TensorT:
        """The logarithm of the density at `x`, or of the probability of `x` if the values are discrete."""
        raise self._lacks("density")

    def cdf(self, x: TensorT) -> TensorT:
        """The probability of a value of at most `x`."""
        raise self._lacks("distribution function in closed form")

    def quantile(self, share: TensorT) -> TensorT:
        """The inverse of `cdf`."""
        raise self._lacks("quantiles in closed form")

    def entropy(self) -> TensorT:
        """In nats."""
        raise self._lacks("entropy in closed form")

    def mean(self) -> TensorT:
        raise self._lacks("mean")

    def variance(self) -> TensorT:
        raise self._lacks("variance")

    def mode(self) -> TensorT:
        raise self._lacks("mode in closed form")

    def _lacks(self, what: str) -> NotImplementedError:
        return NotImplementedError(f"{type(self).__name__} has no {what}.")


def epsilon(x: BaseTensor) -> float:
    """The gap between 1 and the next number of the type of `x`."""
    return float(ml_dtypes.finfo(ops.dtype(x)).eps)


def tiny(x: BaseTensor) -> float:
    """The least positive normal number of the type of `x`."""
    return float(ml_dtypes.finfo(ops.dtype(x)).tiny)


def blank(like: TensorT, shape: Shape) -> TensorT:
    return ops.as_class(ops.empty(shape, dtype=ops.dtype(like), device=ops.device(like)), like._result)


def normal_noise(like: TensorT, shape: Shape, generator: Generator | None) -> TensorT:
    spec = like._spec
    noise = ops.random.normal(shape, dtype=spec.dtype, device=spec.device, generator=generator)
    return ops.as_class(noise, like._result)


def uniform_noise(
    like: TensorT, shape: Shape, generator: Generator | None, low: float = 0.0, high: float = 1.0
) -> TensorT:
    noise = ops.random.uniform(shape, low, high, dtype=ops.dtype(like), device=ops.device(like), generator=generator)
    return ops.as_class(noise, like._result)
