"""Layers as functions, in PyTorch's form."""

from __future__ import annotations

from pangrad import ops
from pangrad.dialects.paddle._arguments import Ints, Window, integers
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._reductions import softmax
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.nn import functional as engine

__all__ = ["linear", "pad", "softmax", "unfold"]


@public(NAMELESS)
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`, where `weight` is (out, in)."""
    return ops.linear(input, weight, bias)


@public(NAMELESS)
def pad(input: Tensor, pad: Ints, mode: str = "constant", value: float = 0.0) -> Tensor:
    """Add borders. `pad` has a pair for the last axis, then for the one before it, and so on."""
    return engine.pad(input, integers(pad), mode, value if mode == "constant" else None)


@public(NAMELESS)
def unfold(input: Tensor, kernel_size: Window, dilation: Window = 1, padding: Window = 0, stride: Window = 1) -> Tensor:
    """Each window of an image as a column."""
    return engine.unfold(input, kernel_size, dilation, padding, stride)
