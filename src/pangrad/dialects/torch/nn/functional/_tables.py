"""Products with a table of weights, and look-ups in one. A `sparse` gradient is still stored densely."""

from __future__ import annotations

from pangrad import ops
from pangrad.dialects.torch import _look_ups
from pangrad.dialects.torch._autocast import WIDEST
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.nn.functional._declaring import public
from pangrad.nn import functional as native


@public
def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`: (..., in) -> (..., out), with a weight of shape (out, in)."""
    return ops.linear(input, weight, bias)


@public((WIDEST,))
def bilinear(input1: Tensor, input2: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """(..., in1) and (..., in2) -> (..., out), with a weight of shape (out, in1, in2)."""
    return native.bilinear(input1, input2, weight, bias)


@public
def embedding(
    input: Tensor, weight: Tensor, padding_idx: int | None = None, max_norm: float | None = None,
    norm_type: float = 2.0, scale_grad_by_freq: bool = False, sparse: bool = False,
) -> Tensor:  # fmt: skip
    """The rows of `weight` at the ids `input`. `nn.Embedding` describes the options."""
    rows = native.embedding(input, weight, padding_idx, max_norm, norm_type, scale_grad_by_freq, sparse)
    return _look_ups.noting(rows, weight, input, padding_idx) if sparse else rows


@public
def embedding_bag(
    input: Tensor, weight: Tensor, offsets: Tensor | None = None, max_norm: float | None = None, norm_type: float = 2.0,
    scale_grad_by_freq: bool = False, mode: str = "mean", sparse: bool = False,
    per_sample_weights: Tensor | None = None, include_last_offset: bool = False, padding_idx: int | None = None,
) -> Tensor:  # fmt: skip
    """The "sum", "mean" or "max" of the rows for each bag of ids: a row of `input`, or a run from an offset."""
    bags = native.embedding_bag(
        input, weight, offsets, max_norm, norm_type, scale_grad_by_freq, mode, per_sample_weights=per_sample_weights,
        include_last_offset=include_last_offset, padding_idx=padding_idx, sparse=sparse,
    )  # fmt: skip
    return _look_ups.noting(bags, weight, input, padding_idx) if sparse else bags


@public
def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    """A new last axis of integers, with 1 at each label. By default it is as long as the largest label needs."""
    return native.one_hot(tensor, num_classes)
