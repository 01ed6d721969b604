"""The functions that put a number into a tensor. One that the type can't hold raises, rather than wrap or overflow."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.ops.checks import require_fits


def _holding(result: Any, *numbers: Any) -> Any:
    for number in numbers:
        require_fits(number, result._spec.dtype)
    return result


def full(shape: int | Sequence[int], fill_value: Any, *, dtype: Any = None, device: Any = None) -> Any:
    """A new tensor with `fill_value` everywhere."""
    return _holding(ops.full(shape, fill_value, dtype=dtype, device=device), fill_value)


def full_like(x: BaseTensor, /, fill_value: Any, *, dtype: Any = None, device: Any = None) -> Any:
    """`full`, with the shape of `x`, and by default its type and device."""
    return _holding(ops.full_like(x, fill_value, dtype=dtype, device=device), fill_value)


def where(condition: Any, x1: Any, x2: Any, /) -> Any:
    """`x1` where `condition` is true and `x2` elsewhere, with broadcasting. Either may be a number."""
    return _holding(ops.where(condition, x1, x2), x1, x2)
