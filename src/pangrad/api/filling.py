"""The functions that put a number into a tensor. One that the type can't hold raises, rather than wrap or overflow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pangrad import ops
from pangrad.core.tensor import Operand, TensorT
from pangrad.ops.checks import require_fits
from pangrad.ops.signatures import DeviceLike, DTypeLike

if TYPE_CHECKING:
    from pangrad.api.tensor import Tensor


def _holding(result: TensorT, *numbers: object) -> TensorT:
    for number in numbers:
        require_fits(number, result._spec.dtype)
    return result


def full(
    shape: int | Sequence[int], fill_value: Operand, *, dtype: DTypeLike = None, device: DeviceLike = None
) -> Tensor:
    """A new tensor with `fill_value` everywhere."""
    return _holding(ops.full(shape, fill_value, dtype=dtype, device=device), fill_value)


def full_like(x: TensorT, /, fill_value: Operand, *, dtype: DTypeLike = None, device: DeviceLike = None) -> TensorT:
    """`full`, with the shape of `x`, and by default its type and device."""
    return _holding(ops.full_like(x, fill_value, dtype=dtype, device=device), fill_value)


def where(condition: Operand, x1: Operand, x2: Operand, /) -> Tensor:
    """`x1` where `condition` is true and `x2` elsewhere, with broadcasting. Either may be a number."""
    return _holding(ops.where(condition, x1, x2), x1, x2)
