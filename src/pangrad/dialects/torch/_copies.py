"""Functional forms of views: copies of what they show, and copies of a tensor with that part replaced."""

from __future__ import annotations

from collections.abc import Callable

from pangrad import ops
from pangrad.core import trees
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.torch import _complex, _conversions, _gradients, _joining, _matrices, _memory, _shapes
from pangrad.dialects.torch._arguments import Ints, Operand
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import contiguous_format
from pangrad.ops.composites.selecting import replaced


def _copying(
    name: str, view: Callable[..., Tensor | tuple[Tensor, ...]], *, method: bool = False
) -> Callable[..., Tensor | tuple[Tensor, ...]]:
    @public(name=name, method=method, doc=f"What `{view.__name__}` shows, in memory of its own.")
    def copy(input: Tensor, *args: object, **kwargs: object) -> Tensor | tuple[Tensor, ...]:
        return trees.map_tensors(lambda x: x.clone(memory_format=contiguous_format), view(input, *args, **kwargs))

    return copy


permute_copy = _copying("permute_copy", _shapes.permute)
select_copy = _copying("select_copy", _shapes.select)
squeeze_copy = _copying("squeeze_copy", _shapes.squeeze)
t_copy = _copying("t_copy", _shapes.t)
transpose_copy = _copying("transpose_copy", _shapes.transpose)
unsqueeze_copy = _copying("unsqueeze_copy", _shapes.unsqueeze)
split_copy = _copying("split_copy", _joining.split)
split_with_sizes_copy = _copying("split_with_sizes_copy", _joining.split_with_sizes)
unbind_copy = _copying("unbind_copy", _joining.unbind)
diagonal_copy = _copying("diagonal_copy", _matrices.diagonal)
as_strided_copy = _copying("as_strided_copy", _memory.as_strided)
detach_copy = _copying("detach_copy", _gradients.detach)
view_as_real_copy = _copying("view_as_real_copy", _complex.view_as_real)
view_as_complex_copy = _copying("view_as_complex_copy", _complex.view_as_complex)
alias_copy = _copying("alias_copy", _conversions.clone)
expand_copy = _copying("expand_copy", _shapes.expand)
narrow_copy = _copying("narrow_copy", _shapes.narrow, method=True)
unfold_copy = _copying("unfold_copy", _shapes.unfold)
view_copy = _copying("view_copy", _shapes.reshape)


@public(method=True)
def select_scatter(input: Tensor, src: Tensor, dim: int, index: int) -> Tensor:
    """With `src` in place of what `select` would show."""
    return replaced(input, lambda x: x.select(dim, index), src, "select_scatter")


@public(method=True)
def slice_scatter(
    input: Tensor, src: Tensor, dim: int = 0, start: int | None = None, end: int | None = None, step: int = 1
) -> Tensor:
    """With `src` in place of a slice along `dim`."""
    part = (*[slice(None)] * (dim % input.ndim), slice(start, end, step))
    return replaced(input, lambda x: x[part], src, "slice_scatter")


@public(method=True)
def diagonal_scatter(input: Tensor, src: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """With `src` in place of what `diagonal` would show."""
    return replaced(input, lambda x: x.diagonal(offset, dim1, dim2), src, "diagonal_scatter")


@public(method=True)
def as_strided_scatter(
    input: Tensor, src: Tensor, size: Ints, stride: Ints, storage_offset: int | None = None
) -> Tensor:
    """With `src` in place of what `as_strided` would show."""
    if ops.is_grad_enabled() and input.requires_grad:  # the original's gradient is not the derivative
        raise UnsupportedError("as_strided_scatter has a gradient by src only; detach its input.")
    return replaced(input, lambda x: x.as_strided(size, stride, storage_offset), src, "as_strided_scatter")


@public
def fill(input: Tensor, value: Operand) -> Tensor:
    """A copy in which every element is `value`."""
    return ops.clone(input).fill_(value)
