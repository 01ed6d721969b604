"""Helpers for those who write distributions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.kit import public
from pangrad.dialects.torch._from_data import tensor
from pangrad.dialects.torch._placement import DeviceLike
from pangrad.dialects.torch._sampling import randn
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import DTypeLike
from pangrad.probability.base import epsilon

__all__ = [
    "broadcast_all", "clamp_probs", "lazy_property", "logits_to_probs", "probs_to_logits",
]  # fmt: skip


@public
def broadcast_all(*values: Tensor | float) -> tuple[Tensor, ...]:
    """Tensors of one shape. Numbers take the type and the device of the first tensor."""
    tensors = [x for x in values if isinstance(x, Tensor)]
    if len(tensors) < len(values):
        dtype, device = (tensors[0].dtype, tensors[0].device) if tensors else (dtypes.default_float(), None)
        tensors = [x if isinstance(x, Tensor) else tensor(x, dtype=dtype, device=device) for x in values]
    return tuple(tensors if len({x._spec.shape for x in tensors}) == 1 else ops.broadcast_arrays(*tensors))


def _sum_rightmost(value: Tensor, dim: int) -> Tensor:
    return ops.sum(value, axis=tuple(range(-dim, 0))) if dim else value


def _standard_normal(shape: Sequence[int], dtype: DTypeLike, device: DeviceLike) -> Tensor:
    return randn(size=shape, dtype=dtype, device=device)


class lazy_property(cached_property[Any]):
    """A decorator for an attribute that is computed once, with a gradient even under `no_grad`."""

    def __init__(self, wrapped: Callable[[Any], Any]) -> None:
        super().__init__(ops.enable_grad()(wrapped))


@public
def clamp_probs(probs: Tensor) -> Tensor:
    """Probabilities that are kept just inside (0, 1)."""
    return probs.clamp(epsilon(probs), 1 - epsilon(probs))


@public
def probs_to_logits(probs: Tensor, is_binary: bool = False) -> Tensor:
    """Finite logarithms of probabilities, or if `is_binary` their log-odds."""
    return clamp_probs(probs).logit() if is_binary else clamp_probs(probs).log()


@public
def logits_to_probs(logits: Tensor, is_binary: bool = False) -> Tensor:
    """The inverse of `probs_to_logits`."""
    return logits.sigmoid() if is_binary else logits.softmax(-1)
