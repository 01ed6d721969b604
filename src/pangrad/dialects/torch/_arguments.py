"""The kinds of arguments that many functions take, and ways to read them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from pangrad import ops
from pangrad.core import trees
from pangrad.core.dispatch import as_operand
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._tensor import Tensor

Number: TypeAlias = float  # to a checker, an int or a bool is one too
Operand: TypeAlias = Tensor | complex
Ints: TypeAlias = int | Sequence[int]
Dims: TypeAlias = Ints | None  # None stands for all axes


def unpacked(sizes: tuple[Any, ...]) -> Any:
    """Sizes or axes, given one by one or as one sequence."""
    return sizes[0] if len(sizes) == 1 else sizes


def axes(dim: Dims) -> Dims:
    """An empty list of axes means all of them."""
    return None if type(dim) in (list, tuple) and not dim else dim


def number(value: object) -> Any:
    """A Python number, from one, or from a tensor or NumPy scalar."""
    value = as_operand(value)
    return ops.item(value) if isinstance(value, BaseTensor) else value


def on_scalars_too(body: Callable[..., Tensor | tuple[Tensor, ...]]) -> Callable[..., Tensor | tuple[Tensor, ...]]:
    """A rule for `public`: a scalar stands for a row of one element, and gives scalars."""

    def along(input: Tensor, *args: object, **kwargs: object) -> Tensor | tuple[Tensor, ...]:
        if input._spec.rank:
            return body(input, *args, **kwargs)
        return trees.map_tensors(ops.squeeze, body(ops.reshape(input, 1), *args, **kwargs))

    return along
