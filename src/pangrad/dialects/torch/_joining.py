"""Joining tensors, and splitting them into views."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from itertools import repeat
from typing import Any

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.core.shapes import resolve_axis
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._arguments import Ints
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops.composites import arranging
from pangrad.ops.composites.arranging import at_least


def _tensors(name: str, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
    if not isinstance(tensors, (list, tuple)) or not all(map(isinstance, tensors, repeat(BaseTensor))):
        raise TypeError(f"{name} takes a list or tuple of tensors.")
    return tensors


@public
def cat(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """The tensors one after another along an axis that they have. They must agree on the others.

    >>> torch.cat([torch.ones(1, 2), torch.zeros(3, 2)]).shape
    torch.Size([4, 2])
    """
    pieces = [x for x in _tensors("cat", tensors) if x._spec.shape != (0,)]  # such a one joins with anything
    if len(pieces) == len(tensors):
        return ops.concat(pieces, axis=dim)
    joined = ops.concat(pieces, axis=dim) if pieces else tensors[0]
    return ops.astype(joined, Tensor._promote([x._spec for x in tensors]))


@public
def stack(tensors: Sequence[Tensor], dim: int = 0) -> Tensor:
    """Tensors of one shape, along a new axis."""
    return ops.stack(_tensors("stack", tensors), axis=dim)


@public
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """Joined side by side: along the second axis, or along vectors' only one."""
    return cat([at_least(x, 1) for x in tensors], int(tensors[0].ndim > 1))


@public
def vstack(tensors: Sequence[Tensor]) -> Tensor:
    """Joined one below another. Vectors are rows."""
    return cat([at_least(x, 2) for x in tensors])


@public
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """Joined along the third axis."""
    return cat([at_least(x, 3) for x in tensors], 2)


@public
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """Joined side by side. Vectors are columns."""
    return cat([x if x.ndim > 1 else ops.reshape(x, (-1, 1)) for x in tensors], 1)


concat, concatenate = public.alias("concat", cat), public.alias("concatenate", cat)
row_stack = public.alias("row_stack", vstack)


def _length(x: Tensor, dim: int) -> int:
    if not x._spec.rank:
        raise ShapeError("A tensor with no axes can't be split.")
    return x._spec.shape[resolve_axis(dim, x._spec.rank)]


def _pieces(x: Tensor, sizes: Any, dim: int) -> tuple[Tensor, ...]:
    if not isinstance(sizes, (list, tuple)):
        length, size = _length(x, dim), operator.index(sizes)
        if size <= 0 < length:
            raise ShapeError(f"Can't split an axis of {length} into pieces of {size}.")
        whole, rest = divmod(length, size or 1)
        sizes = [size] * whole + [rest] * (rest > 0 or not whole)
    return ops.split(x, sizes, dim)


@public
def split(tensor: Tensor, split_size_or_sections: Ints, dim: int = 0) -> tuple[Tensor, ...]:
    """Pieces of the given sizes along an axis, or of one size, which the last may fall short of."""
    return _pieces(tensor, split_size_or_sections, dim)


@public.method(name="split")
def split_self(self: Tensor, split_size: Ints, dim: int = 0) -> tuple[Tensor, ...]:
    """Pieces of the given sizes along an axis, or of one size, which the last may fall short of."""
    return _pieces(self, split_size, dim)


@public(method=True)
def split_with_sizes(input: Tensor, split_sizes: Sequence[int], dim: int = 0) -> tuple[Tensor, ...]:
    """Pieces of the given sizes along an axis."""
    return ops.split(input, split_sizes, dim)


@public(method=True)
def chunk(input: Tensor, chunks: int, dim: int = 0) -> tuple[Tensor, ...]:
    """At most `chunks` pieces of one size, which the last may fall short of."""
    if chunks <= 0:
        raise ShapeError(f"chunk needs a positive number of chunks, not {chunks}.")
    return _pieces(input, -(-_length(input, dim) // chunks) or [0] * chunks, dim)


@public(method=True)
def tensor_split(input: Tensor, indices_or_sections: Ints | Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """So many nearly equal pieces, or the pieces between the given places."""
    cuts = indices_or_sections.tolist() if isinstance(indices_or_sections, Tensor) else indices_or_sections
    return arranging.split_evenly(input, cuts, dim) if isinstance(cuts, int) else arranging.split_at(input, cuts, dim)


@public(method=True)
def hsplit(input: Tensor, sections: Ints) -> tuple[Tensor, ...]:
    """`tensor_split` along the second axis, or a vector's only one."""
    return tensor_split(input, sections, int(input.ndim > 1))


@public(method=True)
def vsplit(input: Tensor, sections: Ints) -> tuple[Tensor, ...]:
    """`tensor_split` along the first axis."""
    return tensor_split(input, sections, 0)


@public(method=True)
def dsplit(input: Tensor, sections: Ints) -> tuple[Tensor, ...]:
    """`tensor_split` along the third axis."""
    return tensor_split(input, sections, 2)


@public(method=True)
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """All slices along an axis, without that axis."""
    return ops.unstack(input, axis=dim)


@public
def meshgrid(*tensors: Tensor | Sequence[Tensor], indexing: str | None = None) -> tuple[Tensor, ...]:
    """For each vector, its coordinate at every point of their grid. With "xy", the first two axes are swapped."""
    given = tensors if isinstance(tensors[0], BaseTensor) else tensors[0]
    return tuple(ops.meshgrid(*given, indexing=indexing or "ij"))


@public
def cartesian_prod(*tensors: Tensor) -> Tensor:
    """A row for each way to take one element from each vector."""
    return tensors[0] if len(tensors) == 1 else arranging.cartesian_product(tensors)


@public
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """A row for each way to choose `r` elements of a vector."""
    return arranging.combinations(input, r, with_replacement=with_replacement)


unsafe_chunk, unsafe_split = public.alias("unsafe_chunk", chunk), public.alias("unsafe_split", split)
