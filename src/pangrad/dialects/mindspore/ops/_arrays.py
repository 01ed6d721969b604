"""Functions that make, rearrange and index tensors."""

from __future__ import annotations

import builtins
import itertools
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import ShapeError
from pangrad.dialects.mindspore._arguments import axes, sizes
from pangrad.dialects.mindspore._tensor import Tensor, as_tensor, own
from pangrad.dialects.mindspore._types import native


def _number(value: Any) -> Any:
    return value.item() if isinstance(value, Tensor | np.generic) else value


def _int32(indices: Any) -> Any:
    return ops.astype(indices, dtypes.int32)


def zeros(size: Any, dtype: Any = None) -> Any:
    return own(ops.zeros(sizes(size), dtype=native(dtype)))


def ones(shape: Any, dtype: Any = None) -> Any:
    return own(ops.ones(sizes(shape), dtype=native(dtype)))


def full(size: Any, fill_value: Any, *, dtype: Any = None) -> Any:
    """Without a `dtype`, integers: even 1.2 gives ones."""
    return own(ops.full(sizes(size), fill_value, dtype=native(dtype, dtypes.int64)))


def fill(type: Any, shape: Any, value: Any) -> Any:
    return full(shape, value, dtype=type)


def zeros_like(input: Any, *, dtype: Any = None) -> Any:
    return full_like(input, 0.0, dtype=dtype)


def ones_like(input: Any, *, dtype: Any = None) -> Any:
    return full_like(input, 1.0, dtype=dtype)


def full_like(input: Any, fill_value: Any, *, dtype: Any = None) -> Any:
    return own(ops.full_like(as_tensor(input), fill_value, dtype=native(dtype)))


def arange(start: Any = 0, end: Any = None, step: Any = 1, *, dtype: Any = None) -> Any:
    return own(ops.arange(_number(start), _number(end), _number(step), dtype=native(dtype)))


def linspace(start: Any, end: Any, steps: int) -> Any:
    wide = isinstance(start, Tensor) and ops.dtype(start) == dtypes.float64
    return own(ops.linspace(_number(start), _number(end), steps, dtype=dtypes.float64 if wide else None))


def eye(n: int, m: int | None = None, dtype: Any = None) -> Any:
    return own(ops.eye(n, m, dtype=native(dtype)))


def meshgrid(*inputs: Any, indexing: str = "xy") -> tuple[Any, ...]:
    return tuple(map(ops.copy, ops.meshgrid(*inputs, indexing=indexing)))


def tuple_to_array(input_x: tuple[Any, ...]) -> Any:
    return Tensor(input_x, dtypes.int32 if isinstance(input_x[0], int) else dtypes.float32)


def scalar_to_tensor(input_x: Any, dtype: Any = dtypes.float32) -> Any:
    return Tensor(input_x, dtype)


def one_hot(indices: Any, depth: int, on_value: Any = 1, off_value: Any = 0, axis: int = -1) -> Any:
    """An index out of range gives a row of `off_value`, which programs rely on for padding."""
    hot = ops.expand_dims(indices, -1) == ops.arange(int(depth), dtype=ops.dtype(indices), device=ops.device(indices))
    return ops.moveaxis(ops.where(hot, as_tensor(on_value), as_tensor(off_value)), -1, axis)


def cast(input: Any, dtype: Any) -> Any:
    return input.to(dtype) if isinstance(input, Tensor) else Tensor(input, dtype)


def shape(input_x: Any) -> tuple[int, ...]:
    return input_x.shape


def dtype(input_x: Any) -> Any:
    return input_x.dtype


def rank(input_x: Any) -> int:
    return input_x.ndim


def numel(input: Any) -> int:
    return input.size


def is_tensor(obj: Any) -> bool:
    return isinstance(obj, Tensor)


def is_floating_point(input: Any) -> bool:
    return dtypes.is_floating(ops.dtype(input))


def reshape(input: Any, shape: Any) -> Any:
    return ops.reshape(input, sizes(shape))


def flatten(input: Any, order: str = "C", *, start_dim: int = 1, end_dim: int = -1) -> Any:
    if input.ndim < 2:
        return ravel(input)
    return input.flatten(order, start_dim=start_dim, end_dim=end_dim)


def ravel(input: Any) -> Any:
    return ops.reshape(input, (-1,))


def transpose(input: Any, input_perm: Any) -> Any:
    return ops.permute_dims(input, sizes(input_perm))


def t(input: Any) -> Any:
    return input.T


def swapaxes(input: Any, axis0: int, axis1: int) -> Any:
    return ops.swapaxes(input, axis0, axis1)


def moveaxis(x: Any, source: Any, destination: Any) -> Any:
    return ops.moveaxis(x, source, destination)


def expand_dims(input_x: Any, axis: int) -> Any:
    return ops.expand_dims(input_x, axis)


def unsqueeze(input: Any, dim: int) -> Any:
    return ops.expand_dims(input, dim)


def squeeze(input: Any, axis: Any = None) -> Any:
    return ops.squeeze(input, axes(axis))


def broadcast_to(input: Any, shape: Any) -> Any:
    wanted = sizes(shape)
    kept = (1,) * (len(wanted) - input.ndim) + input.shape
    return ops.broadcast_to(input, [old if new == -1 else new for old, new in zip(kept, wanted, strict=False)])


def tile(input: Any, dims: Any) -> Any:
    return ops.tile(input, sizes(dims))


def repeat_interleave(input: Any, repeats: Any, axis: int | None = None, *, dim: int | None = None) -> Any:
    return input.repeat(repeats, axis if dim is None else dim)


def repeat_elements(x: Any, rep: int, axis: int = 0) -> Any:
    return ops.repeat(x, rep, axis=axis)


def cat(tensors: Any, axis: int = 0) -> Any:
    return ops.concat(list(tensors), axis=axis)


def stack(tensors: Any, axis: int = 0) -> Any:
    return ops.stack(list(tensors), axis=axis)


def vstack(inputs: Any) -> Any:
    return cat([x if x.ndim > 1 else x.reshape(1, -1) for x in inputs])


def hstack(tensors: Any) -> Any:
    return cat(tensors, 1 if tensors[0].ndim > 1 else 0)


def unstack(input_x: Any, axis: int = 0) -> tuple[Any, ...]:
    return tuple(ops.unstack(input_x, axis=axis))


def unbind(input: Any, dim: int = 0) -> tuple[Any, ...]:
    return unstack(input, dim)


def split(tensor: Any, split_size_or_sections: Any, axis: int = 0) -> tuple[Any, ...]:
    lengths, total = split_size_or_sections, tensor.shape[axis]
    if isinstance(lengths, int):
        lengths = [min(lengths, total - start) for start in range(0, total, lengths)]
    return tuple(ops.split(tensor, list(lengths), axis))


def chunk(input: Any, chunks: int, axis: int = 0) -> tuple[Any, ...]:
    return split(input, -(-input.shape[axis] // chunks), axis)


def tensor_split(input: Any, indices_or_sections: Any, axis: int = 0) -> tuple[Any, ...]:
    return split(input, [len(part) for part in np.array_split(np.arange(input.shape[axis]), indices_or_sections)], axis)


def narrow(input: Any, axis: int, start: int, length: int) -> Any:
    if not 0 <= start <= start + length <= input.shape[axis]:
        raise ShapeError(f"Axis {axis} of shape {input.shape} doesn't hold {length} elements from place {start} on.")
    return ops.slice_axis(input, axis, start, start + length)


def slice(input_x: Any, begin: Any, size: Any) -> Any:
    spans = []
    for start, length, whole in zip(sizes(begin), sizes(size), input_x.shape, strict=True):
        stop = whole if length == -1 else start + length
        if not 0 <= start <= stop <= whole:
            raise ShapeError(f"A slice of size {size} that begins at {begin} doesn't fit in shape {input_x.shape}.")
        spans.append(builtins.slice(start, stop))
    return input_x[tuple(spans)]


def strided_slice(
    input_x: Any,
    begin: Any,
    end: Any,
    strides: Any,
    begin_mask: int = 0,
    end_mask: int = 0,
    ellipsis_mask: int = 0,
    new_axis_mask: int = 0,
    shrink_axis_mask: int = 0,
) -> Any:
    def entry(bit: int, start: int, stop: int, step: int) -> Any:
        for mask, special in ((ellipsis_mask, ...), (new_axis_mask, None), (shrink_axis_mask, start)):
            if mask & bit:
                return special
        return builtins.slice(None if begin_mask & bit else start, None if end_mask & bit else stop, step)

    bits = (1 << axis for axis in itertools.count())
    return input_x[tuple(map(entry, bits, sizes(begin), sizes(end), sizes(strides)))]


def flip(input: Any, dims: Any) -> Any:
    return ops.flip(input, axis=sizes(dims))


def roll(input: Any, shifts: Any, dims: Any = None) -> Any:
    return ops.roll(input, shifts, axis=dims)


def tril(input: Any, diagonal: int = 0) -> Any:
    return ops.tril(input, k=diagonal)


def triu(input: Any, diagonal: int = 0) -> Any:
    return ops.triu(input, k=diagonal)


def diag(input: Any) -> Any:
    """A tensor of twice the rank, with the input on its diagonal."""
    on_diagonal = ops.eye(input.size, dtype=dtypes.bool, device=ops.device(input))
    return ops.where(on_diagonal, ravel(input), 0).reshape(input.shape * 2)


def diagonal(input: Any, offset: int = 0, dim1: int = 0, dim2: int = 1) -> Any:
    return ops.diagonal(input, offset=offset, axes=(dim1, dim2))


def where(condition: Any, input: Any, other: Any) -> Any:
    return ops.where(as_tensor(condition).to(dtypes.bool), input, other)


def masked_fill(input_x: Any, mask: Any, value: Any) -> Any:
    return where(mask, value, input_x).to(input_x.dtype)


def masked_select(input: Any, mask: Any) -> Any:
    input, mask = ops.broadcast_arrays(input, mask)
    return input[mask]


def gather(input_params: Any, input_indices: Any, axis: int, batch_dims: int = 0) -> Any:
    if batch_dims:
        pairs = zip(input_params, input_indices, strict=True)
        return stack([gather(*pair, axis % input_params.ndim - 1, batch_dims - 1) for pair in pairs])
    if axis == 0 and input_params.ndim == 2:
        return ops.embedding(input_params, as_tensor(input_indices))
    return ops.take(input_params, as_tensor(input_indices), axis=int(axis))


def index_select(input: Any, axis: int, index: Any) -> Any:
    return gather(input, index, axis)


def gather_elements(input: Any, dim: int, index: Any) -> Any:
    return ops.take_along_axis(input, index, axis=dim, broadcast=False)


def gather_nd(input_x: Any, indices: Any) -> Any:
    return ops.gather(input_x, unstack(indices, -1))


def scatter(input: Any, axis: int, index: Any, src: Any) -> Any:
    return ops.put_along_axis(input, index, src, axis=axis, broadcast=False)


def tensor_scatter_add(input_x: Any, indices: Any, updates: Any) -> Any:
    return ops.scatter(input_x, unstack(indices, -1), updates, mode="add")


def tensor_scatter_update(input_x: Any, indices: Any, updates: Any) -> Any:
    return ops.scatter(input_x, unstack(indices, -1), updates)


def scatter_nd(indices: Any, updates: Any, shape: Any) -> Any:
    return tensor_scatter_add(zeros(shape, updates.dtype), indices, updates)


def unsorted_segment_sum(input_x: Any, segment_ids: Any, num_segments: int) -> Any:
    """Rows with a negative id are left out."""
    totals = zeros((num_segments + 1, *input_x.shape[segment_ids.ndim :]), input_x.dtype)
    return ops.scatter(totals, (ops.maximum(segment_ids + 1, 0),), input_x, mode="add", wrap=False)[1:]


def nonzero(input: Any, *, as_tuple: bool = False) -> Any:
    return tuple(ops.nonzero(input)) if as_tuple else stack(ops.nonzero(input), 1)


def topk(input: Any, k: int, dim: int | None = None, largest: bool = True, sorted: bool = True) -> tuple[Any, Any]:
    values, places = ops.top_k(input, int(k), axis=-1 if dim is None else dim, largest=largest)
    return values, _int32(places)


def top_k(input_x: Any, k: int, sorted: bool = True) -> tuple[Any, Any]:
    return topk(input_x, k)


def argsort(input: Any, axis: int = -1, descending: bool = False) -> Any:
    return _int32(ops.argsort(input, axis=axis, descending=descending))


def sort(input_x: Any, axis: int = -1, descending: bool = False) -> tuple[Any, Any]:
    order = argsort(input_x, axis, descending)
    return ops.take_along_axis(input_x, order, axis=axis), order


def unique(input: Any) -> tuple[Any, Any]:
    """The distinct values in the order in which they first occur, and each element's place among them."""
    values, firsts, inverse, _ = ops.unique_all(ravel(input))
    order = ops.argsort(firsts)
    places = own(ops.take(ops.argsort(order), inverse)).reshape(input.shape)
    return own(ops.take(values, order)), places if ops.dtype(input) == dtypes.int64 else _int32(places)


def assign(variable: Any, value: Any) -> Any:
    if np.shape(value) != variable.shape and as_tensor(value).size != 1:
        raise ShapeError(f"assign can't store a value of shape {np.shape(value)} in shape {variable.shape}.")
    return variable.copy_(value)


def assign_add(variable: Any, value: Any) -> Any:
    return variable.copy_(variable + value)


def assign_sub(variable: Any, value: Any) -> Any:
    return variable.copy_(variable - value)


concat, permute, select, size, gather_d = cat, transpose, where, numel, gather_elements
swapdims, movedim, reverse, scalar_to_array = swapaxes, moveaxis, flip, scalar_to_tensor
TABLE = {"range": arange}
