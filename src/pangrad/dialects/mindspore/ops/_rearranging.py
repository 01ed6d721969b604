"""The rarer ways to make, join, split and turn tensors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import Sizes, choice, per_axis, sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor, own
from pangrad.dialects.mindspore._types import DTypeLike, native
from pangrad.dialects.mindspore.ops import _arrays
from pangrad.nn import functional as F
from pangrad.ops.composites import (
    arranging,
    segments,
    selecting,
)


def _at_least(inputs: Tensor | Sequence[Tensor], rank: int) -> Tree:
    if isinstance(inputs, Tensor):
        return arranging.at_least(inputs, rank)
    return tuple(arranging.at_least(x, rank) for x in inputs)


@public
def atleast_1d(inputs: Tensor | Sequence[Tensor]) -> Tree:
    """A tensor, or each of several, with at least one axis."""
    return _at_least(inputs, 1)


@public
def atleast_2d(inputs: Tensor | Sequence[Tensor]) -> Tree:
    """A tensor, or each of several, with at least two axes. A vector becomes a row."""
    return _at_least(inputs, 2)


@public
def atleast_3d(inputs: Tensor | Sequence[Tensor]) -> Tree:
    """A tensor, or each of several, with at least three axes. A matrix gets a last one."""
    return _at_least(inputs, 3)


@public
def column_stack(tensors: Sequence[Tensor]) -> Tensor:
    """The tensors side by side. A vector counts as a column."""
    return _arrays.cat([x if x.ndim > 1 else x.reshape(-1, 1) for x in tensors], 1)


@public
def dstack(tensors: Sequence[Tensor]) -> Tensor:
    """The tensors joined along the third axis, as `atleast_3d` gives them."""
    return _arrays.cat(atleast_3d(tensors), 2)


@public(method=True)
def vsplit(input: Tensor, indices_or_sections: int | Sequence[int]) -> tuple[Tensor, ...]:
    """`tensor_split` along the first axis."""
    return _arrays.tensor_split(input, indices_or_sections, 0)


@public(method=True)
def hsplit(input: Tensor, indices_or_sections: int | Sequence[int]) -> tuple[Tensor, ...]:
    """`tensor_split` along the second axis, or a vector's only one."""
    return _arrays.tensor_split(input, indices_or_sections, int(input.ndim > 1))


@public(method=True)
def dsplit(input: Tensor, indices_or_sections: int | Sequence[int]) -> tuple[Tensor, ...]:
    """`tensor_split` along the third axis."""
    return _arrays.tensor_split(input, indices_or_sections, 2)


@public(method=True)
def fliplr(input: Tensor) -> Tensor:
    """The columns in the opposite order."""
    return ops.flip(input, axis=1)


@public(method=True)
def flipud(input: Tensor) -> Tensor:
    """The rows in the opposite order."""
    return ops.flip(input, axis=0)


@public(method=True)
def rot90(input: Tensor, k: int, dims: Sizes) -> Tensor:
    """Turned by `k` quarters, from the first of two axes towards the second."""
    first, second = sizes(dims)
    return arranging.rot90(input, k, (first, second))


@public(method=True)
def reverse_sequence(x: Tensor, seq_lengths: Tensor, seq_dim: int, batch_dim: int = 0) -> Tensor:
    """Each sequence of a batch reversed within its length."""
    turned = segments.reverse_sequences(ops.moveaxis(x, (batch_dim, seq_dim), (0, 1)), seq_lengths)
    return ops.moveaxis(turned, (0, 1), (batch_dim, seq_dim))


@public
def sequence_mask(lengths: Tensor, maxlen: int | None = None) -> Tensor:
    """A new last axis that is true at the places before each length."""
    return selecting.before_lengths(lengths, int(ops.max(lengths)) if maxlen is None else maxlen)


@public(method=True)
def argwhere(input: Tensor) -> Tensor:
    """A row with the coordinates of each element that is not zero."""
    return selecting.argwhere(input)


@public
def cartesian_prod(*inputs: Tensor) -> Tensor:
    """A row for each way to take one element from each vector."""
    return arranging.cartesian_product(inputs)


@public
def combinations(input: Tensor, r: int = 2, with_replacement: bool = False) -> Tensor:
    """A row for each way to choose `r` elements of a vector."""
    return arranging.combinations(input, r, with_replacement=with_replacement)


@public
def tril_indices(row: int, col: int, offset: int = 0, *, dtype: DTypeLike = dtypes.int64) -> Tensor:
    """The rows, and the columns, of a matrix's places on and below a diagonal."""
    return Tensor(np.stack(np.tril_indices(row, offset, col)), dtype)


@public
def triu_indices(row: int, col: int, offset: int = 0, *, dtype: DTypeLike = dtypes.int64) -> Tensor:
    """The rows, and the columns, of a matrix's places on and above a diagonal."""
    return Tensor(np.stack(np.triu_indices(row, offset, col)), dtype)


@public
def logspace(
    start: Operand, end: Operand, steps: int, base: float = 10, *, dtype: DTypeLike = dtypes.float32
) -> Tensor:
    """`base` to the powers that `linspace` gives."""
    return own(base ** ops.linspace(float(start), float(end), steps, dtype=dtypes.float64)).to(dtype)


@public
def padding(x: Tensor, pad_dim_size: int = 8) -> Tensor:
    """With zeros after the one element of the last axis, up to that size."""
    return F.pad(x, (0, pad_dim_size - 1))


@public
def mirror_pad(input_x: Tensor, paddings: Tensor, mode: str) -> Tensor:
    """Widened by a (before, after) for each axis, with a mirror at the edge ("SYMMETRIC") or on its last element."""
    mode = choice("mirror_pad", "mode", mode, ("REFLECT", "SYMMETRIC")).lower()
    return ops.pad(input_x, np.asarray(paddings).tolist(), mode=mode)


def _blocks(x: Tensor, block_shape: Sizes, margins: Sequence[Sizes]) -> tuple[list[int], list[Sizes]]:
    """For every axis after the first. MindSpore gives them for the last ones."""
    plain = x.ndim - 1 - len(margins)
    return [*[1] * plain, *per_axis(block_shape, len(margins))], [*[(0, 0)] * plain, *margins]


@public
def space_to_batch_nd(input_x: Tensor, block_size: Sizes, paddings: Sequence[Sizes]) -> Tensor:
    """Padded, with each place within a block of the last axes as a batch of its own."""
    return arranging.space_to_batch(input_x, *_blocks(input_x, block_size, paddings))


@public
def batch_to_space_nd(input_x: Tensor, block_shape: Sizes, crops: Sequence[Sizes]) -> Tensor:
    """The inverse of `space_to_batch_nd`."""
    return arranging.batch_to_space(input_x, *_blocks(input_x, block_shape, crops))


@public
def view_as(input: Tensor, other: Tensor) -> Tensor:
    """The same elements in the shape of another tensor."""
    return input.reshape(other.shape)


@public
def deepcopy(input_x: Tensor) -> Tensor:
    """A copy."""
    return ops.copy(input_x)


@public
def dyn_shape(input_x: Tensor) -> Tensor:
    """The size of each axis, as a tensor."""
    return Tensor(input_x.shape, dtypes.int64)


@public
def scalar_cast(input_x: float, input_y: DTypeLike) -> float:
    """A number as another type."""
    return np.array(input_x).astype(native(input_y)).item()


@public(method=True)
def fold(
    input: Tensor, output_size: Sizes, kernel_size: Sizes, dilation: Sizes = 1, padding: Sizes = 0, stride: Sizes = 1
) -> Tensor:
    """The columns of `unfold` added up at their places in images."""
    return F.fold(input, sizes(output_size), kernel_size, dilation, padding, stride)


@public(method=True)
def col2im(
    input_x: Tensor, output_size: Sizes, kernel_size: Sizes, dilation: Sizes, padding_value: Sizes, stride: Sizes
) -> Tensor:
    """`fold` of (batch, channels, places in a window, windows)."""
    return fold(ops.flatten(input_x, 1, 2), output_size, kernel_size, dilation, padding_value, stride)
