"""Ops that make tensors, and that change their type, shape or order."""

from __future__ import annotations

import builtins
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.dtypes import working
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.host import peek
from pangrad.core.shapes import broadcast_shapes
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import (
    Axes,
    DTypeLike,
    Float,
    Int,
    Ints,
    Paddings,
    ShapeLike,
    TensorLike,
)
from pangrad.dialects.tensorflow._framework.basics import (
    identity,
    is_tensor,
)
from pangrad.dialects.tensorflow._framework.convert import from_plain
from pangrad.dialects.tensorflow._framework.op import (
    Alike,
    AlikeList,
    Input,
    Opaque,
    Sizes,
    engine_dtype,
    finished,
    on_stored_values,
    op,
    public,
    require,
)
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import (
    StringTensor,
    Tensor,
    as_bytes,
    from_array,
    sizes_of,
)
from pangrad.graph.deferred import is_abstract, shape_of
from pangrad.ops import complexes
from pangrad.ops.checks import limits
from pangrad.ops.composites import arranging


@public
def identity_n(input: Sequence[TensorLike], name: str | None = None) -> list[Tensor]:
    """The `identity` of each tensor in a list."""
    return [identity(x) for x in input]


@op("StopGradient", result=lambda input: input, gradient=False)
def stop_gradient(input: Input, name: str | None = None) -> Tensor:
    """The same values, through which no gradient flows back."""
    return input if type(input) is StringTensor else ops.detach(input)


@on_stored_values
@op("Cast", elementwise=True, result=lambda x, dtype: x if x.dtype == dtype == dtypes.string else NotImplemented)
def cast(x: Input, dtype: DTypeLike, name: str | None = None) -> Tensor:
    """`x` as another dtype. Floats become integers by rounding toward zero."""
    if x.dtype == dtype:
        return x
    if dtypes.string in (x.dtype, dtype):
        raise ShapeError("Strings can't be cast. Use tf.strings.to_number or tf.strings.as_string.")
    return ops.astype(x, engine_dtype(dtype))


@op("SaturateCast")
def saturate_cast(value: Input, dtype: DTypeLike, name: str | None = None) -> Tensor:
    """Like `cast`, but a value outside the dtype's range becomes the nearest inside it."""
    source, target = value.dtype, dtypes.as_dtype(dtype)
    (lowest, highest), (low, high) = limits(source.numpy), limits(target.numpy)
    bounds = (ops.asarray(_inside(bound, source.numpy)) for bound in (max(low, lowest), min(high, highest)))
    return ops.astype(ops.clip(value, *bounds), target.numpy)


def _inside(bound: float, dtype: np.dtype) -> np.ndarray:
    """The value of `dtype` that is nearest to the bound on the side of 0. As a float32, 2**31 - 1 would round up."""
    nearest = np.array(bound, dtype)
    return np.asarray(np.nextafter(nearest, np.zeros_like(nearest))) if abs(nearest.item()) > abs(bound) else nearest


@op("Shape", gradient=False, runs="on host")
def shape(input: Input, out_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The shape as a vector, which in a graph also has the sizes that only a run knows."""
    if type(input) is StringTensor:
        return from_array(input.array.shape, dtypes.as_dtype(out_type or dtypes.int32))
    return shape_of(input, engine_dtype(out_type or dtypes.int32))


@public
def shape_n(input: Sequence[TensorLike], out_type: DTypeLike = dtypes.int32, name: str | None = None) -> list[Tensor]:
    """The `shape` of each tensor in a list."""
    return [shape(x, out_type) for x in input]


@op("Size", runs="on host")
def size(input: Input, out_type: DTypeLike | None = None, name: str | None = None) -> Tensor:
    """The number of elements, as a scalar tensor."""
    return from_array(math.prod(sizes_of(input)), dtypes.as_dtype(out_type or dtypes.int32))


@op("Rank", runs="on host")
def rank(input: Input, name: str | None = None) -> Tensor:
    """The number of axes, as a scalar tensor."""
    return from_array(len(sizes_of(input)), dtypes.int32)


def _merged_spec(x: Tensor, shape: ShapeLike) -> TensorSpec:
    return TensorSpec(x.shape.merge_with(shape), x.dtype)


@op("EnsureShape", result=_merged_spec)
def ensure_shape(x: Input, shape: Opaque, name: str | None = None) -> Tensor:
    """`x`, checked against `shape`, which a graph then knows it to have."""
    if not x.shape.is_compatible_with(shape):
        raise ShapeError(f"Shape of tensor {x.shape} is not compatible with expected shape {TensorShape(shape)}.")
    return x


def as_sizes(shape: int | Sequence[int]) -> tuple[int, ...]:
    sizes = (shape,) if isinstance(shape, int) else tuple(shape)
    if None in sizes and not is_abstract():
        raise ValueError(f"The shape {list(sizes)} holds None. Use -1 in a reshape, or take the size from tf.shape.")
    return sizes


def _filled(sizes: tuple[int, ...], value: int, dtype: DTypeLike) -> Any:
    if dtype == dtypes.string:
        return StringTensor(np.full(sizes, b"", object))
    return ops.full(sizes, value, dtype=engine_dtype(dtype))


@op("zeros", hints=("layout",))
def zeros(shape: Sizes, dtype: DTypeLike = dtypes.float32, name: str | None = None, layout: None = None) -> Tensor:
    """A tensor of that shape, full of zeros."""
    return _filled(as_sizes(shape), 0, dtype)


@op("ones", hints=("layout",))
def ones(shape: Sizes, dtype: DTypeLike = dtypes.float32, name: str | None = None, layout: None = None) -> Tensor:
    """A tensor of that shape, full of ones."""
    return _filled(as_sizes(shape), 1, dtype)


@op("zeros_like", hints=("layout",), gradient=False)
def zeros_like(input: Input, dtype: DTypeLike | None = None, name: str | None = None, layout: None = None) -> Tensor:
    """Zeros in the shape of `input`, and of its dtype unless another is given."""
    return _filled(sizes_of(input), 0, dtype or input.dtype)


@op("ones_like", hints=("layout",), gradient=False)
def ones_like(input: Input, dtype: DTypeLike | None = None, name: str | None = None, layout: None = None) -> Tensor:
    """Ones in the shape of `input`, and of its dtype unless another is given."""
    return _filled(sizes_of(input), 1, dtype or input.dtype)


@op("Fill", hints=("layout",), moves=True)
def fill(dims: Sizes, value: Alike, name: str | None = None, layout: None = None) -> Tensor:
    """A tensor of shape `dims`, full of the scalar `value`."""
    return ops.copy(ops.broadcast_to(value, as_sizes(dims)))


def _range_spec(start: float | None, limit: float | None, delta: float | None, dtype: dtypes.DType) -> TensorSpec:
    return TensorSpec([None], dtype) if None in (start, limit, delta) else NotImplemented


@op("Range", result=_range_spec)
def _range(start: Float, limit: Float, delta: Float, dtype: dtypes.DType, name: str | None = None) -> Any:
    if not delta or (limit - start) * delta < 0:
        raise ShapeError(f"A range can't go from {start} to {limit} in steps of {delta}.")
    if dtype.is_integer:
        if any(isinstance(x, float) and not x.is_integer() for x in (start, limit, delta)):
            raise DTypeError(f"A range of {dtype.name} can't go from {start} to {limit} in steps of {delta}.")
        return ops.arange(start, limit, delta, dtype=dtype.numpy)
    first, last, step = np.array([start, limit, delta], working(dtype.numpy))  # their rounding decides the length
    steps = ops.arange(math.ceil((last - first) / step), dtype=step.dtype)
    return ops.astype(ops.add(ops.multiply(steps, step.item()), first.item()), dtype.numpy, copy=False)


@public
def range(
    start: TensorLike,
    limit: TensorLike | None = None,
    delta: TensorLike = 1,
    dtype: DTypeLike | None = None,
    name: str = "range",
) -> Tensor:
    """The numbers from `start` up to, but without, `limit`, in steps of `delta`. One argument is the limit."""
    bounds: Any = (0, start, delta) if limit is None else (start, limit, delta)
    if dtype is None:
        ladder = [dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64]
        dtype = max(((x if is_tensor(x) else from_plain(x)).dtype for x in bounds), key=ladder.index)
    first, last, step = bounds
    return _range(first, last, step, dtypes.as_dtype(dtype), name=name)


@op("LinSpace")
def linspace(start: Alike, stop: Alike, num: Int, name: str | None = None, axis: Int = 0) -> Tensor:
    """`num` evenly spaced values from `start` to `stop`, both included, along a new `axis`."""
    dtype = ops.dtype(start) if start.dtype.is_floating else np.float64
    start, stop = (ops.expand_dims(ops.astype(x, dtype), -1) for x in (start, stop))
    weights = ops.linspace(0, 1, num, dtype=np.float64)
    return ops.moveaxis(ops.astype(ops.add(start, ops.multiply(ops.subtract(stop, start), weights)), dtype), -1, axis)


@op("eye")
def eye(
    num_rows: Int,
    num_columns: Int = None,
    batch_shape: Ints = None,
    dtype: DTypeLike = dtypes.float32,
    name: str | None = None,
) -> Tensor:
    """An identity matrix, or a batch of them."""
    matrix = ops.eye(num_rows, num_columns, dtype=engine_dtype(dtype))
    return finished(ops.broadcast_to(matrix, (*(batch_shape or ()), *ops.shape(matrix))))


@public
def meshgrid(*args: TensorLike, indexing: str = "xy", name: str | None = None) -> list[Tensor]:
    """Each vector spread over the grid that they span. With "xy" the first two axes are swapped."""
    return _meshgrid(args, indexing, name=name)


@op("meshgrid")
def _meshgrid(arrays: AlikeList, indexing: str, name: str | None = None) -> list[Tensor]:
    return list(ops.meshgrid(*(ops.reshape(x, -1) for x in arrays), indexing=indexing))


@op("Reshape", moves=True)
def reshape(tensor: Alike, shape: Sizes, name: str | None = None) -> Tensor:
    """The same elements in another shape, in which one size may be -1 to take up the rest."""
    sizes = as_sizes(shape)
    if 0 in sizes and -1 in sizes and not is_abstract():  # an empty batch: the empty axes are left out of both counts
        rest = math.prod(size for size in ops.shape(tensor) if size) // math.prod(size for size in sizes if size > 0)
        sizes = tuple(rest if size == -1 else size for size in sizes)
    return ops.reshape(tensor, sizes)


@op("ExpandDims", moves=True)
def expand_dims(input: Alike, axis: Int, name: str | None = None) -> Tensor:
    """With a new axis of size 1."""
    return ops.expand_dims(input, axis)


def _squeezed_spec(input: Tensor, axis: int | Sequence[int] | None) -> TensorSpec:
    unsure = axis in (None, []) and not input.shape.is_fully_defined()  # an unknown size may turn out to be 1
    return TensorSpec(None, input.dtype) if unsure else NotImplemented


@op("Squeeze", result=_squeezed_spec, moves=True)
def squeeze(input: Alike, axis: Axes = None, name: str | None = None) -> Tensor:
    """Without the given axes of size 1, or without all that have that size."""
    return ops.squeeze(input, axis if isinstance(axis, int) else tuple(axis) if axis else None)


@op("Transpose", moves=True)
def transpose(a: Alike, perm: Ints = None, conjugate: bool = False, name: str | None = "transpose") -> Tensor:
    """With the axes in the order `perm`, or reversed."""
    a = ops.conj(a) if conjugate else a
    return ops.permute_dims(a, tuple(reversed(builtins.range(ops.ndim(a))) if perm is None else perm))


@op("BroadcastTo", moves=True)
def broadcast_to(input: Alike, shape: Sizes, name: str | None = None) -> Tensor:
    """Repeated along new leading axes, and those of size 1, until it has that shape."""
    return ops.broadcast_to(input, as_sizes(shape))


@op("BroadcastArgs")
def broadcast_dynamic_shape(shape_x: Ints, shape_y: Ints) -> Tensor:
    """The shape that two shapes, given as vectors, broadcast to."""
    return from_array(broadcast_shapes(tuple(shape_x), tuple(shape_y)), dtypes.int32)


@public
def broadcast_static_shape(shape_x: Ints, shape_y: Ints) -> TensorShape:
    """The TensorShape that two others broadcast to."""
    return TensorShape(broadcast_shapes(TensorShape(shape_x).sizes, TensorShape(shape_y).sizes))


@op("concat", moves=True)
def _concat(values: AlikeList, axis: int, name: str | None = None) -> Tensor:
    return values[0] if len(values) == 1 else ops.concat(values, axis=axis)


@public
def concat(values: TensorLike, axis: Int, name: str = "concat") -> Tensor:
    """The tensors joined along an axis that they have."""
    return _concat(values if isinstance(values, list | tuple) else [values], axis, name=name)


@op("split", moves=True)
def split(
    value: Alike, num_or_size_splits: Ints, axis: Int = 0, num: Int = None, name: str | None = "split"
) -> list[Tensor]:
    """The parts along an axis: so many equal ones, or of the listed sizes, of which one may be -1."""
    length, sizes = ops.shape(value)[axis], num_or_size_splits
    if isinstance(sizes, int):
        if length % sizes:
            raise ShapeError(f"Can't split axis {axis} of shape {ops.shape(value)} evenly into {sizes} parts.")
        sizes = [length // sizes] * sizes
    if num not in (None, len(sizes)):
        raise ValueError(f"`num` is {num}, but there are {len(sizes)} parts.")
    return list(ops.split(value, [length - sum(sizes) - 1 if size == -1 else size for size in sizes], axis))


@op("Tile", moves=True)
def tile(input: Alike, multiples: Ints, name: str | None = None) -> Tensor:
    """The whole tensor repeated, `multiples[i]` times along axis i."""
    if len(multiples) != ops.ndim(input):
        raise ShapeError(f"Tiling shape {ops.shape(input)} takes {ops.ndim(input)} multiples, not {len(multiples)}.")
    return ops.tile(input, multiples)


def _repeated_spec(input: Tensor, repeats: Ints, axis: int | None) -> TensorSpec:
    if input.shape.rank is not None and None not in np.ravel(repeats) and input.shape.is_fully_defined():
        return NotImplemented
    sizes = [input.shape.num_elements()] if axis is None else input.shape.sizes and input.shape.as_list()
    if sizes:
        counts, size = np.ravel(repeats).tolist(), sizes[axis or 0]
        sizes[axis or 0] = None if None in counts else sum(counts) if len(counts) != 1 else size and size * counts[0]
    return TensorSpec(sizes, input.dtype)


@op("Repeat", result=_repeated_spec, moves=True)
def repeat(input: Alike, repeats: Ints, axis: Int = None, name: str | None = None) -> Tensor:
    """Each slice along `axis`, or each element, repeated: by one count, or by its own."""
    repeats = repeats[0] if isinstance(repeats, list) and len(repeats) == 1 else repeats
    return ops.repeat(input, repeats if isinstance(repeats, int) else ops.asarray(repeats, dtype=np.int64), axis=axis)


@op("Pad")
def pad(
    tensor: Alike,
    paddings: Paddings,
    mode: str = "CONSTANT",
    constant_values: Float | str | bytes = 0,
    name: str | None = None,
) -> Tensor:
    """With a pair of widths added to each axis: a constant, or a mirror image with or without the edge."""
    if mode.upper() not in ("CONSTANT", "REFLECT", "SYMMETRIC"):
        raise ValueError(f"The padding mode must be CONSTANT, REFLECT or SYMMETRIC, not {mode!r}.")
    if any(width < 0 for pair in paddings for width in pair):
        raise ShapeError(f"Paddings must not be negative, but they are {paddings}.")
    text, number = (constant_values, 0) if isinstance(constant_values, str | bytes) else ("", constant_values)
    if type(tensor) is not StringTensor:
        return ops.pad(tensor, paddings, mode=mode.lower(), value=number)
    texts = np.array([as_bytes(text), *tensor.array.flat], object)
    places = ops.reshape(ops.arange(1, len(texts), device="cpu"), tensor.array.shape)
    return StringTensor(texts[peek(ops.pad(places, paddings, mode=mode.lower()))])


@op("ReverseV2", moves=True)
def reverse(tensor: Alike, axis: Ints, name: str | None = None) -> Tensor:
    """In the opposite order along each of a list of axes."""
    return ops.flip(tensor, axis=tuple(axis))


@op("Roll", moves=True)
def roll(input: Alike, shift: Axes, axis: Axes, name: str | None = None) -> Tensor:
    """Shifted along some axes, so that what leaves at one end comes in at the other."""
    return ops.roll(input, shift, axis=axis if isinstance(axis, int) else tuple(axis))


def _bitcast_spec(input: Tensor, type: DTypeLike) -> TensorSpec:
    """Left to the engine, values that it can't follow through other bytes would count as known zeros."""
    old, new = input.dtype.size, dtypes.as_dtype(type).size
    return TensorSpec(input.shape.concatenate([old // new]) if old > new else input.shape[: -(old < new) or None], type)


@op("Bitcast", result=_bitcast_spec, gradient=False)
def bitcast(input: Input, type: DTypeLike, name: str | None = None) -> Tensor:
    """The same bytes as another dtype. A narrower one adds a last axis, and a wider one uses it up."""
    old, new = input.dtype.size, dtypes.as_dtype(type).size
    if old < new and ops.shape(input)[-1:] != (new // old,):
        raise ShapeError(f"To bitcast from {old} to {new} bytes, the last size must be {new // old}: {input.shape}.")
    result = complexes.reinterpret(ops.copy(ops.reshape(input, -1)), engine_dtype(type))
    return ops.reshape(
        result, (*ops.shape(input), old // new) if old > new else ops.shape(input)[: -(old < new) or None]
    )


@op("UnravelIndex", gradient=False)
def unravel_index(indices: Input, dims: Ints, name: str | None = None) -> Tensor:
    """The coordinates, one axis a row, of places in a flattened tensor of shape `dims`."""
    require(ops.greater_equal(indices, 0) & ops.less(indices, math.prod(dims)), "An index is out of range.")
    return ops.stack(
        [ops.remainder(ops.floor_divide(indices, math.prod(dims[axis + 1 :])), size) for axis, size in enumerate(dims)]
    )


@op("SpaceToBatchND", moves=True)
def space_to_batch(input: Alike, block_shape: Ints, paddings: Paddings, name: str | None = None) -> Tensor:
    """Padded, with each place within a block of the spatial axes as a batch of its own."""
    return arranging.space_to_batch(input, block_shape, paddings)


@op("BatchToSpaceND", moves=True)
def batch_to_space(input: Alike, block_shape: Ints, crops: Paddings, name: str | None = None) -> Tensor:
    """The inverse of `space_to_batch`."""
    blocks = [block_shape] * 2 if isinstance(block_shape, int) else block_shape
    return arranging.batch_to_space(input, blocks, crops)
