"""Joining and splitting."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.paddle._arguments import Ints, integers, size_along
from pangrad.dialects.paddle._declaring import NAMELESS, public
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.ops.composites import arranging, matrices


def _copies(parts: Iterable[Tensor]) -> list[Tensor]:
    return list(map(ops.copy, parts))


@public
def concat(x: Sequence[Tensor], axis: int | Tensor = 0) -> Tensor:
    """The tensors, one after another along `axis`."""
    return ops.concat(list(x), axis=int(axis))


cat, concatenate = public.alias("cat", concat), public.alias("concatenate", concat)


@public
def stack(x: Sequence[Tensor], axis: int = 0) -> Tensor:
    """Tensors of one shape, along a new `axis`."""
    return ops.stack(list(x), axis=axis)


@public
def hstack(x: Sequence[Tensor]) -> Tensor:
    """Side by side: along the second axis, or for vectors the first."""
    return ops.concat([arranging.at_least(part, 1) for part in x], axis=int(x[0].ndim > 1))


@public
def vstack(x: Sequence[Tensor]) -> Tensor:
    """One below another. A vector is a row."""
    return ops.concat([arranging.at_least(part, 2) for part in x])


@public
def column_stack(x: Sequence[Tensor]) -> Tensor:
    """Side by side. A vector is a column."""
    return ops.concat([part if part.ndim > 1 else ops.reshape(part, (-1, 1)) for part in x], axis=1)


@public(NAMELESS, method=True, hints=("num",))
def unstack(x: Tensor, axis: int = 0, num: int | None = None) -> list[Tensor]:
    """A copy of each slice along `axis`."""
    return _copies(ops.unstack(x, axis=axis))


@public(NAMELESS, method=True)
def unbind(input: Tensor, axis: int = 0) -> list[Tensor]:
    """A view of each slice along `axis`."""
    return list(ops.unstack(input, axis=axis))


@public(method=True)
def chunk(x: Tensor, chunks: int, axis: int | Tensor = 0) -> list[Tensor]:
    """Into that many equal parts."""
    return split(x, chunks, axis)


@public(method=True)
def split(x: Tensor, num_or_sections: Ints, axis: int | Tensor = 0) -> list[Tensor]:
    """Into that many equal parts, or into parts of those sizes, of which one may be -1."""
    length = size_along(x, int(axis))
    if isinstance(num_or_sections, int | np.integer):
        if num_or_sections < 1 or length % num_or_sections:
            raise ShapeError(f"split can't make {num_or_sections} equal parts of axis {axis} of shape {x.shape}.")
        sizes = [length // int(num_or_sections)] * int(num_or_sections)
    else:
        given = integers(num_or_sections)
        sizes = [length - sum(given) - 1 if size == -1 else size for size in given]
    return _copies(ops.split(x, sizes, int(axis)))


@public(method=True)
def tensor_split(x: Tensor, num_or_indices: int | Sequence[int], axis: int = 0) -> list[Tensor]:
    """Into that many parts, as equal as can be, or at those places."""
    if isinstance(num_or_indices, int):
        return _copies(arranging.split_evenly(x, num_or_indices, axis))
    return _copies(arranging.split_at(x, num_or_indices, axis))


@public(method=True)
def hsplit(x: Tensor, num_or_indices: int | Sequence[int]) -> list[Tensor]:
    """`tensor_split` along the second axis, or for a vector the first."""
    return tensor_split(x, num_or_indices, int(x.ndim > 1))


@public(method=True)
def vsplit(x: Tensor, num_or_indices: int | Sequence[int]) -> list[Tensor]:
    """`tensor_split` along the first axis."""
    return tensor_split(x, num_or_indices, 0)


@public(method=True)
def dsplit(x: Tensor, num_or_indices: int | Sequence[int]) -> list[Tensor]:
    """`tensor_split` along the third axis."""
    return tensor_split(x, num_or_indices, 2)


@public.method(NAMELESS)
def split_with_sizes(x: Tensor, split_sizes: Sequence[int], dim: int = 0) -> list[Tensor]:
    """Into parts of these sizes."""
    return split(x, list(split_sizes), dim)


@public
def dstack(x: Sequence[Tensor]) -> Tensor:
    """One behind another, along the third axis."""
    return ops.concat([arranging.at_least(part, 3) for part in x], axis=2)


row_stack = public.alias("row_stack", vstack)


@public
def block_diag(inputs: Sequence[Tensor]) -> Tensor:
    """One matrix with these along its diagonal, and zeros elsewhere."""
    return matrices.block_diag([arranging.at_least(part, 2) for part in inputs])


@public
def cartesian_prod(x: Sequence[Tensor]) -> Tensor:
    """A row for each way to take one element from each vector."""
    return arranging.cartesian_product(x) if len(x) > 1 else ops.copy(x[0])


@public(method=True)
def combinations(x: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """A row for each way to choose `r` elements of a vector."""
    return arranging.combinations(x, r, with_replacement=with_replacement)


@public
def multiplex(inputs: Sequence[Tensor], index: Tensor) -> Tensor:
    """Each row from the input that the same row of `index` names."""
    rows = ops.arange(len(index), device=ops.device(index))
    return ops.gather(ops.stack(list(inputs)), [ops.flatten(index), rows], wrap=False)
