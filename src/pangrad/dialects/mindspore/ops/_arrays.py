"""Functions that make, rearrange and index tensors."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.dialects.mindspore._arguments import Axes, Sizes, axes, sizes
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._tensor import Operand, Tensor, as_tensor, own
from pangrad.dialects.mindspore._types import DTypeLike, Type, native
from pangrad.ops.composites import arranging, coordinates, segments, selecting


def _number(value: Operand | None) -> Any:
    return value.item() if isinstance(value, Tensor | np.generic) else value


def _int32(indices: Tensor) -> Tensor:
    return ops.astype(indices, dtypes.int32)


@public
def zeros(size: Sizes, dtype: DTypeLike | None = None) -> Tensor:
    """A tensor of zeros, float32 by default."""
    return own(ops.zeros(sizes(size), dtype=native(dtype)))


@public
def ones(shape: Sizes, dtype: DTypeLike | None = None) -> Tensor:
    """A tensor of ones, float32 by default."""
    return own(ops.ones(sizes(shape), dtype=native(dtype)))


@public
def full(size: Sizes, fill_value: Operand, *, dtype: DTypeLike | None = None) -> Tensor:
    """A tensor of one value. Without a `dtype` it holds integers: even 1.2 gives ones."""
    return own(ops.full(sizes(size), fill_value, dtype=native(dtype, dtypes.int64)))


@public
def fill(type: DTypeLike, shape: Sizes, value: Operand) -> Tensor:
    """A tensor of one value, of the given type."""
    return full(shape, value, dtype=type)


@public
def zeros_like(input: Tensor, *, dtype: DTypeLike | None = None) -> Tensor:
    """Zeros in the shape and type of `input`."""
    return full_like(input, 0.0, dtype=dtype)


@public
def ones_like(input: Tensor, *, dtype: DTypeLike | None = None) -> Tensor:
    """Ones in the shape and type of `input`."""
    return full_like(input, 1.0, dtype=dtype)


@public
def full_like(input: Tensor, fill_value: Operand, *, dtype: DTypeLike | None = None) -> Tensor:
    """One value in the shape and type of `input`."""
    return own(ops.full_like(as_tensor(input), fill_value, dtype=native(dtype)))


@public
def arange(
    start: Operand = 0, end: Operand | None = None, step: Operand = 1, *, dtype: DTypeLike | None = None
) -> Tensor:
    """Numbers from `start` up to `end`, or from 0 up to `start`."""
    return own(ops.arange(_number(start), _number(end), _number(step), dtype=native(dtype)))


@public(hints=("maxlen",))
def range(start: Operand, end: Operand, step: Operand, maxlen: int = 1000000) -> Tensor:
    """`arange`, with every bound given."""
    return arange(start, end, step)


@public
def linspace(start: Operand, end: Operand, steps: int) -> Tensor:
    """So many evenly spaced numbers from `start` to `end`, both included."""
    wide = isinstance(start, Tensor) and ops.dtype(start) == dtypes.float64
    return own(ops.linspace(_number(start), _number(end), steps, dtype=dtypes.float64 if wide else None))


@public
def eye(n: int, m: int | None = None, dtype: DTypeLike | None = None) -> Tensor:
    """A matrix with ones on its diagonal."""
    return own(ops.eye(n, m, dtype=native(dtype)))


@public
def meshgrid(*inputs: Tensor, indexing: str = "xy") -> tuple[Tensor, ...]:
    """The coordinates of every point of a grid, from a vector for each axis."""
    return tuple(map(ops.copy, ops.meshgrid(*inputs, indexing=indexing)))


@public
def tuple_to_array(input_x: tuple[float, ...]) -> Tensor:
    """A tuple of numbers as an int32 or float32 vector."""
    return Tensor(input_x, dtypes.int32 if isinstance(input_x[0], int) else dtypes.float32)


@public
def scalar_to_tensor(input_x: float, dtype: DTypeLike = dtypes.float32) -> Tensor:
    """A number as a tensor with no axes."""
    return Tensor(input_x, dtype)


@public
def scalar_to_array(input_x: float) -> Tensor:
    """A number as a float32 tensor with no axes."""
    return scalar_to_tensor(input_x)


@public
def one_hot(indices: Tensor, depth: int, on_value: Operand = 1, off_value: Operand = 0, axis: int = -1) -> Tensor:
    """An index out of range gives a row of `off_value`, which programs rely on for padding."""
    hot = ops.expand_dims(indices, -1) == ops.arange(int(depth), dtype=ops.dtype(indices), device=ops.device(indices))
    return ops.moveaxis(ops.where(hot, as_tensor(on_value), as_tensor(off_value)), -1, axis)


@public
def cast(input: Operand, dtype: DTypeLike) -> Tensor:
    """The values as another type."""
    return input.to(dtype) if isinstance(input, Tensor) else Tensor(input, dtype)


@public
def shape(input_x: Tensor) -> tuple[int, ...]:
    """The size of each axis."""
    return input_x.shape


@public
def dtype(x: Tensor) -> Type:
    """The type of the elements."""
    return x.dtype


@public
def size(input_x: Tensor) -> int:
    """The number of elements."""
    return input_x.size


@public
def rank(input_x: Tensor) -> int:
    """The number of axes."""
    return input_x.ndim


@public(method=True)
def numel(input: Tensor) -> int:
    """The number of elements."""
    return input.size


@public
def is_tensor(obj: object) -> bool:
    """Whether this is a MindSpore tensor."""
    return isinstance(obj, Tensor)


@public(method=True)
def is_floating_point(input: Tensor) -> bool:
    """Whether the elements are floating-point numbers."""
    return dtypes.is_floating(ops.dtype(input))


@public
def reshape(input: Tensor, shape: Sizes) -> Tensor:
    """The same elements in another shape, of which one size may be -1."""
    return ops.reshape(input, sizes(shape))


@public
def flatten(input: Tensor, order: str = "C", *, start_dim: int = 1, end_dim: int = -1) -> Tensor:
    """The tensor with the axes from `start_dim` to `end_dim` merged. By default the batch axis stays."""
    if input.ndim < 2:
        return ravel(input)
    return input.flatten(order, start_dim=start_dim, end_dim=end_dim)


@public(method=True)
def ravel(input: Tensor) -> Tensor:
    """All the elements as a vector."""
    return ops.reshape(input, (-1,))


@public
def transpose(input: Tensor, dims: Sizes) -> Tensor:
    """The tensor with its axes in the order `dims`."""
    return ops.permute_dims(input, sizes(dims))


@public
def permute(input: Tensor, axis: Sizes) -> Tensor:
    """The tensor with its axes in the order `axis`."""
    return transpose(input, axis)


@public(method=True)
def t(input: Tensor) -> Tensor:
    """The transpose of a matrix."""
    return input.T


@public(method=True)
def swapaxes(input: Tensor, axis0: int, axis1: int) -> Tensor:
    """The tensor with two axes exchanged."""
    return ops.swapaxes(input, axis0, axis1)


@public(method=True)
def swapdims(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """Another name for `swapaxes`."""
    return ops.swapaxes(input, dim0, dim1)


@public(method=True)
def moveaxis(x: Tensor, source: Sizes, destination: Sizes) -> Tensor:
    """The tensor with some axes moved to other places."""
    return ops.moveaxis(x, source, destination)


@public(method=True)
def expand_dims(input_x: Tensor, axis: int) -> Tensor:
    """The tensor with a new axis of size 1."""
    return ops.expand_dims(input_x, axis)


@public(method=True)
def unsqueeze(input: Tensor, dim: int) -> Tensor:
    """The tensor with a new axis of size 1 at `dim`."""
    return ops.expand_dims(input, dim)


@public
def squeeze(input: Tensor, axis: Axes = None) -> Tensor:
    """The tensor without the given axes of size 1, or without all such."""
    return ops.squeeze(input, axes(axis))


@public
def broadcast_to(input: Tensor, shape: Sizes) -> Tensor:
    """The tensor stretched to a shape, in which -1 keeps a size."""
    wanted = sizes(shape)
    kept = (1,) * (len(wanted) - input.ndim) + input.shape
    return ops.broadcast_to(input, [old if new == -1 else new for old, new in zip(kept, wanted, strict=False)])


@public(method=True)
def tile(input: Tensor, dims: Sizes) -> Tensor:
    """The whole tensor, repeated so many times along each axis."""
    return ops.tile(input, sizes(dims))


@public(method=True)
def repeat_interleave(input: Tensor, repeats: Sizes, axis: int | None = None, *, dim: int | None = None) -> Tensor:
    """Each element repeated, by one count or by one for each."""
    return input.repeat(repeats, axis if dim is None else dim)


@public
def repeat_elements(x: Tensor, rep: int, axis: int = 0) -> Tensor:
    """Each element repeated `rep` times along an axis."""
    return ops.repeat(x, rep, axis=axis)


@public
def cat(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """The tensors joined along an axis that they have."""
    return ops.concat(list(tensors), axis=axis)


@public
def stack(tensors: Sequence[Tensor], axis: int = 0) -> Tensor:
    """The tensors joined along a new axis."""
    return ops.stack(list(tensors), axis=axis)


@public
def vstack(inputs: Sequence[Tensor]) -> Tensor:
    """The tensors one below the other. A vector counts as a row."""
    return cat([x if x.ndim > 1 else x.reshape(1, -1) for x in inputs])


@public
def hstack(tensors: Sequence[Tensor]) -> Tensor:
    """The tensors side by side."""
    return cat(tensors, 1 if tensors[0].ndim > 1 else 0)


@public
def unstack(input_x: Tensor, axis: int = 0) -> tuple[Tensor, ...]:
    """The slices along an axis, without that axis."""
    return tuple(ops.unstack(input_x, axis=axis))


@public(method=True)
def unbind(input: Tensor, dim: int = 0) -> tuple[Tensor, ...]:
    """The slices along `dim`, without that axis."""
    return unstack(input, dim)


@public
def split(tensor: Tensor, split_size_or_sections: int | Sequence[int], axis: int = 0) -> tuple[Tensor, ...]:
    """Pieces of one length, the last perhaps shorter, or of the listed lengths."""
    lengths, total = split_size_or_sections, tensor.shape[axis]
    if isinstance(lengths, int):
        lengths = [min(lengths, total - start) for start in builtins.range(0, total, lengths)]
    return tuple(ops.split(tensor, list(lengths), axis))


@public
def chunk(input: Tensor, chunks: int, axis: int = 0) -> tuple[Tensor, ...]:
    """At most `chunks` pieces of one length, the last perhaps shorter."""
    return split(input, -(-input.shape[axis] // chunks), axis)


@public(method=True)
def tensor_split(input: Tensor, indices_or_sections: int | Sequence[int], axis: int = 0) -> tuple[Tensor, ...]:
    """So many pieces of nearly one length, or those between the listed places."""
    if isinstance(indices_or_sections, int):
        return tuple(arranging.split_evenly(input, indices_or_sections, axis))
    return tuple(arranging.split_at(input, indices_or_sections, axis))


@public(method=True)
def narrow(input: Tensor, axis: int, start: int, length: int) -> Tensor:
    """`length` slices along an axis, from `start` on."""
    if not 0 <= start <= start + length <= input.shape[axis]:
        raise ShapeError(f"Axis {axis} of shape {input.shape} doesn't hold {length} elements from place {start} on.")
    return ops.slice_axis(input, axis, start, start + length)


@public
def slice(input_x: Tensor, begin: Sizes, size: Sizes) -> Tensor:
    """The block of this `size` that starts at `begin`. A size of -1 reaches to the end."""
    spans = []
    for start, length, whole in zip(sizes(begin), sizes(size), input_x.shape, strict=True):
        stop = whole if length == -1 else start + length
        if not 0 <= start <= stop <= whole:
            raise ShapeError(f"A slice of size {size} that begins at {begin} doesn't fit in shape {input_x.shape}.")
        spans.append(builtins.slice(start, stop))
    return input_x[tuple(spans)]


@public
def strided_slice(
    input_x: Tensor,
    begin: Sizes,
    end: Sizes,
    strides: Sizes,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Tensor:
    """A subscript given as bounds and steps. Bit `i` of a mask changes the meaning of entry `i`."""
    masks = begin_mask, end_mask, ellipsis_mask, new_axis_mask, shrink_axis_mask
    return input_x[selecting.masked_subscript(sizes(begin), sizes(end), sizes(strides), *masks)]


@public(method=True)
def flip(input: Tensor, dims: Sizes) -> Tensor:
    """The elements in the opposite order along some axes."""
    return ops.flip(input, axis=sizes(dims))


@public
def reverse(x: Tensor, axis: Sizes) -> Tensor:
    """Another name for `flip`."""
    return flip(x, axis)


@public(method=True)
def roll(input: Tensor, shifts: Sizes, dims: Sizes | None = None) -> Tensor:
    """The elements shifted along some axes, coming round at the ends."""
    return ops.roll(input, shifts, axis=dims)


@public(method=True)
def tril(input: Tensor, diagonal: int = 0) -> Tensor:
    """The matrices with zeros above a diagonal."""
    return ops.tril(input, k=diagonal)


@public(method=True)
def triu(input: Tensor, diagonal: int = 0) -> Tensor:
    """The matrices with zeros below a diagonal."""
    return ops.triu(input, k=diagonal)


@public(method=True)
def diag(input: Tensor) -> Tensor:
    """A tensor of twice the rank, with the input on its diagonal."""
    on_diagonal = ops.eye(input.size, dtype=dtypes.bool, device=ops.device(input))
    return ops.where(on_diagonal, ravel(input), 0).reshape(input.shape * 2)


@public
def diagonal(input: Tensor, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Tensor:
    """A diagonal of the plane of two axes, as the last axis."""
    return ops.diagonal(input, offset=offset, axes=(dim1, dim2))


@public
def where(condition: Tensor, input: Operand, other: Operand) -> Tensor:
    """`input` where the condition holds, and `other` elsewhere."""
    return ops.where(as_tensor(condition).to(dtypes.bool), input, other)


@public(method=True)
def masked_fill(input_x: Tensor, mask: Tensor, value: Operand) -> Tensor:
    """The tensor with `value` wherever the mask is true."""
    return where(mask, value, input_x).to(input_x.dtype)


@public(method=True)
def masked_select(input: Tensor, mask: Tensor) -> Tensor:
    """A vector of the elements where the mask is true."""
    input, mask = ops.broadcast_arrays(input, mask)
    return input[mask]


@public
def gather(input_params: Tensor, input_indices: Tensor, axis: int, batch_dims: int = 0) -> Tensor:
    """The slices along an axis that the indices name. The first `batch_dims` axes pair up."""
    if batch_dims:
        pairs = zip(input_params, input_indices, strict=True)
        return stack([gather(*pair, axis % input_params.ndim - 1, batch_dims - 1) for pair in pairs])
    if axis == 0 and input_params.ndim == 2:
        rows = as_tensor(input_indices)
        return ops.embedding(input_params, ops.where(rows < 0, rows + len(input_params), rows))
    return ops.take(input_params, as_tensor(input_indices), axis=int(axis))


@public
def index_select(input: Tensor, axis: int, index: Tensor) -> Tensor:
    """The slices along an axis that a vector of indices names."""
    return gather(input, index, axis)


@public(method=True)
def gather_elements(input: Tensor, dim: int, index: Tensor) -> Tensor:
    """For each place of `index`, the element that it names along `dim`."""
    return ops.take_along_axis(input, index, axis=dim, broadcast=False)


@public
def gather_d(x: Tensor, dim: int, index: Tensor) -> Tensor:
    """Another name for `gather_elements`."""
    return gather_elements(x, dim, index)


@public(method=True)
def gather_nd(input_x: Tensor, indices: Tensor) -> Tensor:
    """The slices whose leading coordinates lie along the last axis of `indices`."""
    return ops.gather(input_x, unstack(indices, -1))


@public
def scatter(input: Tensor, axis: int, index: Tensor, src: Tensor) -> Tensor:
    """A copy with `src` written at the places that `index` names along an axis."""
    return ops.put_along_axis(input, index, src, axis=axis, broadcast=False)


@public
def unsorted_segment_sum(input_x: Tensor, segment_ids: Tensor, num_segments: int) -> Tensor:
    """The sum of the rows of each id. Rows with a negative id are left out."""
    return segments.segment_reduce(input_x, segment_ids, int(num_segments))


@public(method=True)
def nonzero(input: Tensor, *, as_tuple: bool = False) -> Tensor | tuple[Tensor, ...]:
    """The coordinates of the elements that are not zero: a row for each, or a vector for each axis."""
    return tuple(ops.nonzero(input)) if as_tuple else selecting.argwhere(input)


@public(method=True, hints=("sorted",))
def topk(
    input: Tensor, k: int, dim: int | None = None, largest: bool = True, sorted: bool = True
) -> tuple[Tensor, Tensor]:
    """The `k` largest or smallest values along an axis, in order, and their places."""
    values, places = ops.top_k(input, int(k), axis=-1 if dim is None else dim, largest=largest)
    return values, _int32(places)


@public(hints=("sorted",))
def top_k(input_x: Tensor, k: int, sorted: bool = True) -> tuple[Tensor, Tensor]:
    """The `k` largest values along the last axis, in order, and their places."""
    return topk(input_x, k)


@public
def argsort(input: Tensor, axis: int = -1, descending: bool = False) -> Tensor:
    """The places of the elements, in the order of their values."""
    return _int32(ops.argsort(input, axis=axis, descending=descending))


@public
def sort(input_x: Tensor, axis: int = -1, descending: bool = False) -> tuple[Tensor, Tensor]:
    """The values in order, and the places that they came from."""
    order = argsort(input_x, axis, descending)
    return ops.take_along_axis(input_x, order, axis=axis), order


@public
def unique(input: Tensor) -> tuple[Tensor, Tensor]:
    """The distinct values in the order in which they first occur, and each element's place among them."""
    values, places, _ = coordinates.unique_by_appearance(ravel(input))
    places = own(places).reshape(input.shape)
    return values, places if ops.dtype(input) == dtypes.int64 else _int32(places)


@public
def assign(variable: Tensor, value: Operand) -> Tensor:
    """Write a value into a parameter."""
    if np.shape(value) != variable.shape and as_tensor(value).size != 1:
        raise ShapeError(f"assign can't store a value of shape {np.shape(value)} in shape {variable.shape}.")
    return variable.copy_(value)


@public
def assign_add(variable: Tensor, value: Operand) -> Tensor:
    """Add to a parameter, in place."""
    return variable.copy_(variable + value)


@public
def assign_sub(variable: Tensor, value: Operand) -> Tensor:
    """Subtract from a parameter, in place."""
    return variable.copy_(variable - value)


concat = public.alias("concat", cat)
movedim = public.alias("movedim", moveaxis)
select = public.alias("select", where)
