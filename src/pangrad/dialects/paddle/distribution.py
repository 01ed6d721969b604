"""Probability distributions."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.paddle._tensor import Tensor, own, to_tensor
from pangrad.ops.statistics import normal_divergence

__all__ = ["Categorical", "Distribution", "Normal", "Uniform", "kl_divergence"]

_LOG_ROOT_TAU = math.log(math.tau) / 2


def _tensor(value: Any) -> Any:
    return (
        value if isinstance(value, Tensor) else to_tensor(value, None if isinstance(value, np.ndarray) else "float32")
    )


class Distribution:
    def __init__(self, batch_shape: Sequence[int] = (), event_shape: Sequence[int] = ()) -> None:
        self.batch_shape, self.event_shape = tuple(batch_shape), tuple(event_shape)

    def rsample(self, shape: Sequence[int] = ()) -> Any:
        raise NotImplementedError(f"{type(self).__name__} has no draws that carry a gradient.")

    def log_prob(self, value: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} needs a log_prob method.")

    def sample(self, shape: Sequence[int] = ()) -> Any:
        """As in Paddle, a draw carries a gradient to the parameters if it can."""
        return self.rsample(shape)

    def probs(self, value: Any) -> Any:
        return ops.exp(self.log_prob(value))

    def prob(self, value: Any) -> Any:
        return self.probs(value)


class Normal(Distribution):
    def __init__(self, loc: Any, scale: Any, name: str | None = None) -> None:
        self.loc, self.scale = ops.broadcast_arrays(_tensor(loc), _tensor(scale))
        super().__init__(self.loc.shape)

    @property
    def mean(self) -> Any:
        return self.loc

    @property
    def variance(self) -> Any:
        return ops.square(self.scale)

    def rsample(self, shape: Sequence[int] = ()) -> Any:
        return self.loc + self.scale * ops.random.normal((*shape, *self.batch_shape), dtype=ops.dtype(self.loc))

    def log_prob(self, value: Any) -> Any:
        return -ops.square((value - self.loc) / self.scale) / 2 - ops.log(self.scale) - _LOG_ROOT_TAU

    def entropy(self) -> Any:
        return ops.log(self.scale) + (0.5 + _LOG_ROOT_TAU)

    def kl_divergence(self, other: Normal) -> Any:
        return normal_divergence(self.loc, self.scale, other.loc, other.scale)


class Uniform(Distribution):
    def __init__(self, low: Any, high: Any, name: str | None = None) -> None:
        self.low, self.high = ops.broadcast_arrays(_tensor(low), _tensor(high))
        super().__init__(self.low.shape)

    def rsample(self, shape: Sequence[int] = ()) -> Any:
        shares = ops.random.uniform((*shape, *self.batch_shape), dtype=ops.dtype(self.low))
        return self.low + (self.high - self.low) * shares

    def log_prob(self, value: Any) -> Any:
        return ops.where((self.low < value) & (value < self.high), -self.entropy(), -math.inf)

    def entropy(self) -> Any:
        return ops.log(self.high - self.low)


class Categorical(Distribution):
    """As in Paddle, `probs` and `log_prob` read the scores as weights, and the other methods read them as logits."""

    def __init__(self, logits: Any, name: str | None = None) -> None:
        self.logits = _tensor(logits)
        super().__init__(self.logits.shape[:-1])

    def sample(self, shape: Sequence[int] = ()) -> Any:
        draws = ops.random.categorical(ops.softmax(self.logits), math.prod(shape))
        return own(ops.reshape(ops.moveaxis(draws, -1, 0), (*shape, *self.batch_shape)))

    def probs(self, value: Any) -> Any:
        shares = self.logits / ops.sum(self.logits, axis=-1, keepdims=True)
        if not self.batch_shape:
            return ops.take(shares, value, axis=0)
        places = ops.reshape(value, (1,) * len(self.batch_shape) + (-1,)) if value.ndim == 1 else value
        return ops.take_along_axis(shares, places)

    def log_prob(self, value: Any) -> Any:
        return ops.log(self.probs(value))

    def entropy(self) -> Any:
        return -ops.vecdot(ops.softmax(self.logits), ops.log_softmax(self.logits))

    def kl_divergence(self, other: Categorical) -> Any:
        gaps = ops.log_softmax(self.logits) - ops.log_softmax(other.logits)
        return ops.sum(ops.softmax(self.logits) * gaps, axis=-1, keepdims=True)


def kl_divergence(p: Any, q: Any) -> Any:
    if type(p) is not type(q) or not hasattr(p, "kl_divergence"):
        raise UnsupportedError(f"pangrad has no KL divergence from {type(p).__name__} to {type(q).__name__}.")
    return p.kl_divergence(q)
