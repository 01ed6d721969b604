"""Ops that make tensors, and that change their type, shape or order."""

from __future__ import annotations

import builtins
import math
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.dtypes import working
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.shapes import broadcast_shapes
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.basics import (
    constant,
    convert_to_tensor,
    identity,
    is_tensor,
    stack,
    unstack,
)
from pangrad.dialects.tensorflow._framework.convert import from_plain
from pangrad.dialects.tensorflow._framework.op import (
    Alike,
    AlikeList,
    Input,
    Opaque,
    Operand,
    Sizes,
    engine_dtype,
    on_stored_values,
    op,
)
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import (
    StringTensor,
    from_array,
    sizes_of,
)
from pangrad.graph.deferred import is_abstract, shape_of
from pangrad.ops.checks import limits
from pangrad.ops.edges import first_maximum, first_minimum

__all__ = [
    "broadcast_dynamic_shape", "broadcast_static_shape", "broadcast_to", "cast", "clip_by_global_norm", "clip_by_norm",
    "clip_by_value", "concat", "constant", "convert_to_tensor", "ensure_shape", "expand_dims", "eye", "fill",
    "identity", "identity_n", "is_tensor", "linspace", "meshgrid", "ones", "ones_like", "pad", "range", "rank",
    "repeat", "reshape", "reverse", "roll", "saturate_cast", "shape", "shape_n", "size", "split", "squeeze", "stack",
    "stop_gradient", "tile", "transpose", "unstack", "zeros", "zeros_like",
]  # fmt: skip


def identity_n(input: Any, name: str | None = None) -> list[Any]:
    return [identity(x) for x in input]


@op("StopGradient", result=lambda input: input, gradient=False)
def stop_gradient(input: Input, name: str | None = None) -> Any:
    return input if type(input) is StringTensor else ops.detach(input)


@on_stored_values
@op("Cast", result=lambda x, dtype: x if x.dtype == dtype == dtypes.string else NotImplemented)
def cast(x: Input, dtype: Any, name: str | None = None) -> Any:
    if x.dtype == dtype:
        return x
    if dtypes.string in (x.dtype, dtype):
        raise ShapeError("Strings can't be cast. Use tf.strings.to_number or tf.strings.as_string.")
    return ops.astype(x, engine_dtype(dtype))


@op("SaturateCast")
def saturate_cast(value: Input, dtype: Any, name: str | None = None) -> Any:
    source, target = value.dtype, dtypes.as_dtype(dtype)
    (lowest, highest), (low, high) = limits(source.numpy), limits(target.numpy)
    bounds = (ops.asarray(_inside(bound, source.numpy)) for bound in (max(low, lowest), min(high, highest)))
    return ops.astype(ops.clip(value, *bounds), target.numpy)


def _inside(bound: float, dtype: np.dtype) -> np.ndarray:
    """The value of `dtype` that is nearest to the bound on the side of 0. As a float32, 2**31 - 1 would round up."""
    nearest = np.array(bound, dtype)
    return np.asarray(np.nextafter(nearest, np.zeros_like(nearest))) if abs(nearest.item()) > abs(bound) else nearest


@op("Shape", gradient=False, runs="on host")
def shape(input: Input, out_type: Any = dtypes.int32, name: str | None = None) -> Any:
    if type(input) is StringTensor:
        return from_array(input.array.shape, dtypes.as_dtype(out_type))
    return shape_of(input, engine_dtype(out_type))


def shape_n(input: Any, out_type: Any = dtypes.int32, name: str | None = None) -> list[Any]:
    return [shape(x, out_type) for x in input]


@op("Size", runs="on host")
def size(input: Input, out_type: Any = dtypes.int32, name: str | None = None) -> Any:
    return from_array(math.prod(sizes_of(input)), dtypes.as_dtype(out_type))


@op("Rank", runs="on host")
def rank(input: Input, name: str | None = None) -> Any:
    return from_array(len(sizes_of(input)), dtypes.int32)


def _merged_spec(x: Any, shape: Any) -> TensorSpec:
    return TensorSpec(x.shape.merge_with(shape), x.dtype)


@op("EnsureShape", result=_merged_spec)
def ensure_shape(x: Input, shape: Opaque, name: str | None = None) -> Any:
    if not x.shape.is_compatible_with(shape):
        raise ShapeError(f"Shape of tensor {x.shape} is not compatible with expected shape {TensorShape(shape)}.")
    return x


def as_sizes(shape: Any) -> tuple[int, ...]:
    sizes = (shape,) if isinstance(shape, int) else tuple(shape)
    if None in sizes and not is_abstract():
        raise ValueError(f"The shape {list(sizes)} holds None. Use -1 in a reshape, or take the size from tf.shape.")
    return sizes


def _filled(sizes: tuple[int, ...], value: int, dtype: Any) -> Any:
    if dtype == dtypes.string:
        return StringTensor(np.full(sizes, b"", object))
    return ops.full(sizes, value, dtype=engine_dtype(dtype))


@op("zeros")
def zeros(shape: Sizes, dtype: Any = dtypes.float32, name: str | None = None) -> Any:
    return _filled(as_sizes(shape), 0, dtype)


@op("ones")
def ones(shape: Sizes, dtype: Any = dtypes.float32, name: str | None = None) -> Any:
    return _filled(as_sizes(shape), 1, dtype)


@op("zeros_like", gradient=False)
def zeros_like(input: Input, dtype: Any = None, name: str | None = None) -> Any:
    return _filled(sizes_of(input), 0, dtype or input.dtype)


@op("ones_like", gradient=False)
def ones_like(input: Input, dtype: Any = None, name: str | None = None) -> Any:
    return _filled(sizes_of(input), 1, dtype or input.dtype)


@op("Fill", moves=True)
def fill(dims: Sizes, value: Alike, name: str | None = None) -> Any:
    return ops.copy(ops.broadcast_to(value, as_sizes(dims)))


def _range_spec(start: Any, limit: Any, delta: Any, dtype: Any) -> Any:
    return TensorSpec([None], dtype) if None in (start, limit, delta) else NotImplemented


@op("Range", result=_range_spec)
def _range(start: Any, limit: Any, delta: Any, dtype: Any, name: str | None = None) -> Any:
    if not delta or (limit - start) * delta < 0:
        raise ShapeError(f"A range can't go from {start} to {limit} in steps of {delta}.")
    if dtype.is_integer:
        if any(isinstance(x, float) and not x.is_integer() for x in (start, limit, delta)):
            raise DTypeError(f"A range of {dtype.name} can't go from {start} to {limit} in steps of {delta}.")
        return ops.arange(start, limit, delta, dtype=dtype.numpy)
    first, last, step = np.array([start, limit, delta], working(dtype.numpy))  # their rounding decides the length
    steps = ops.arange(math.ceil((last - first) / step), dtype=step.dtype)
    return ops.astype(ops.add(ops.multiply(steps, step.item()), first.item()), dtype.numpy, copy=False)


def range(start: Any, limit: Any = None, delta: Any = 1, dtype: Any = None, name: str = "range") -> Any:
    bounds: Any = (0, start, delta) if limit is None else (start, limit, delta)
    if dtype is None:
        ladder = [dtypes.int32, dtypes.int64, dtypes.float32, dtypes.float64]
        dtype = max(((x if is_tensor(x) else from_plain(x)).dtype for x in bounds), key=ladder.index)
    return _range(*bounds, dtypes.as_dtype(dtype), name=name)


@op("LinSpace")
def linspace(start: Alike, stop: Alike, num: int, axis: int = 0, name: str | None = None) -> Any:
    dtype = ops.dtype(start) if start.dtype.is_floating else np.float64
    start, stop = (ops.expand_dims(ops.astype(x, dtype), -1) for x in (start, stop))
    weights = ops.linspace(0, 1, num, dtype=np.float64)
    return ops.moveaxis(ops.astype(ops.add(start, ops.multiply(ops.subtract(stop, start), weights)), dtype), -1, axis)


@op("eye")
def eye(
    num_rows: int,
    num_columns: Any = None,
    batch_shape: Any = None,
    dtype: Any = dtypes.float32,
    name: str | None = None,
) -> Any:
    matrix = ops.eye(num_rows, num_columns, dtype=engine_dtype(dtype))
    return ops.broadcast_to(matrix, (*(batch_shape or ()), *ops.shape(matrix)))


def meshgrid(*args: Any, indexing: str = "xy", name: str | None = None) -> Any:
    return _meshgrid(args, indexing, name=name)


@op("meshgrid")
def _meshgrid(arrays: AlikeList, indexing: str, name: str | None = None) -> Any:
    return list(ops.meshgrid(*(ops.reshape(x, -1) for x in arrays), indexing=indexing))


@op("Reshape", moves=True)
def reshape(tensor: Alike, shape: Sizes, name: str | None = None) -> Any:
    return ops.reshape(tensor, as_sizes(shape))


@op("ExpandDims", moves=True)
def expand_dims(input: Alike, axis: Any, name: str | None = None) -> Any:
    return ops.expand_dims(input, axis)


def _squeezed_spec(input: Any, axis: Any) -> Any:
    unsure = axis in (None, []) and not input.shape.is_fully_defined()  # an unknown size may turn out to be 1
    return TensorSpec(None, input.dtype) if unsure else NotImplemented


@op("Squeeze", result=_squeezed_spec, moves=True)
def squeeze(input: Alike, axis: Any = None, name: str | None = None) -> Any:
    return ops.squeeze(input, axis if isinstance(axis, int) else tuple(axis) if axis else None)


@op("Transpose", moves=True)
def transpose(a: Alike, perm: Any = None, conjugate: bool = False, name: str | None = None) -> Any:
    a = ops.conj(a) if conjugate else a
    return ops.permute_dims(a, tuple(reversed(builtins.range(ops.ndim(a))) if perm is None else perm))


@op("BroadcastTo", moves=True)
def broadcast_to(input: Alike, shape: Sizes, name: str | None = None) -> Any:
    return ops.broadcast_to(input, as_sizes(shape))


@op("BroadcastArgs")
def broadcast_dynamic_shape(shape_x: Any, shape_y: Any, name: str | None = None) -> Any:
    return from_array(broadcast_shapes(tuple(shape_x), tuple(shape_y)), dtypes.int32)


def broadcast_static_shape(shape_x: Any, shape_y: Any) -> TensorShape:
    return TensorShape(broadcast_shapes(TensorShape(shape_x).sizes, TensorShape(shape_y).sizes))


@op("concat", moves=True)
def _concat(values: AlikeList, axis: int, name: str | None = None) -> Any:
    return values[0] if len(values) == 1 else ops.concat(values, axis=axis)


def concat(values: Any, axis: Any, name: str = "concat") -> Any:
    return _concat(values if isinstance(values, list | tuple) else [values], axis, name=name)


@op("split", moves=True)
def split(value: Alike, num_or_size_splits: Any, axis: int = 0, num: Any = None, name: str | None = None) -> Any:
    length, sizes = ops.shape(value)[axis], num_or_size_splits
    if isinstance(sizes, int):
        if length % sizes:
            raise ShapeError(f"Can't split axis {axis} of shape {ops.shape(value)} evenly into {sizes} parts.")
        sizes = [length // sizes] * sizes
    return list(ops.split(value, [length - sum(sizes) - 1 if size == -1 else size for size in sizes], axis))


@op("Tile", moves=True)
def tile(input: Alike, multiples: Any, name: str | None = None) -> Any:
    if len(multiples) != ops.ndim(input):
        raise ShapeError(f"Tiling shape {ops.shape(input)} takes {ops.ndim(input)} multiples, not {len(multiples)}.")
    return ops.tile(input, multiples)


@op("Repeat", moves=True)
def repeat(input: Alike, repeats: Any, axis: Any = None, name: str | None = None) -> Any:
    repeats = repeats[0] if isinstance(repeats, list) and len(repeats) == 1 else repeats
    return ops.repeat(input, repeats if isinstance(repeats, int) else ops.asarray(repeats), axis=axis)


@op("Pad", moves=True)
def pad(tensor: Alike, paddings: Any, mode: str = "CONSTANT", constant_values: Any = 0, name: str | None = None) -> Any:
    if mode.upper() not in ("CONSTANT", "REFLECT", "SYMMETRIC"):
        raise ValueError(f"The padding mode must be CONSTANT, REFLECT or SYMMETRIC, not {mode!r}.")
    if any(width < 0 for pair in paddings for width in pair):
        raise ShapeError(f"Paddings must not be negative, but they are {paddings}.")
    return ops.pad(tensor, paddings, mode=mode.lower(), value=0 if constant_values in ("", b"") else constant_values)


@op("ReverseV2", moves=True)
def reverse(tensor: Alike, axis: Any, name: str | None = None) -> Any:
    return ops.flip(tensor, axis=tuple(axis))


@op("Roll", moves=True)
def roll(input: Alike, shift: Any, axis: Any, name: str | None = None) -> Any:
    return ops.roll(input, shift, axis=axis if isinstance(axis, int) else tuple(axis))


@on_stored_values
@op("clip_by_value")
def clip_by_value(t: Alike, clip_value_min: Operand, clip_value_max: Operand, name: str | None = None) -> Any:
    return first_maximum(first_minimum(t, clip_value_max), clip_value_min)


@on_stored_values
@op("clip_by_norm")
def clip_by_norm(t: Alike, clip_norm: Operand, axes: Any = None, name: str | None = None) -> Any:
    squares = ops.sum(ops.square(t), axis=tuple(axes) if isinstance(axes, list) else axes, keepdims=True)
    return ops.multiply(t, ops.divide(clip_norm, first_maximum(ops.root_of_squares(squares), clip_norm)))


@op("global_norm")
def _global_norm(tensors: AlikeList, name: str | None = None) -> Any:
    squares = [ops.sum(ops.square(x)) for x in tensors]
    return ops.sqrt(sum(squares[1:], squares[0]))


def _stored_values(x: Any) -> Any:
    return getattr(x, "values", x) if isinstance(x, nest.Composite) else x


def global_norm(t_list: Any, name: str | None = None) -> Any:
    return _global_norm([_stored_values(x) for x in t_list if x is not None], name=name)


_clipping_scale = ops.formula(lambda norm, limit: ops.expr.minimum(limit / norm, 1) + (norm - norm))  # inf gives NaN


@op("clip_by_global_norm")
def _scale_for(norm: Alike, limit: Operand) -> Any:
    return _clipping_scale(norm, limit)


def clip_by_global_norm(t_list: Any, clip_norm: Any, use_norm: Any = None, name: str | None = None) -> Any:
    t_list = list(t_list)
    norm = global_norm(t_list) if use_norm is None else use_norm
    scale = _scale_for(norm, clip_norm)

    def scaled(x: Any) -> Any:
        return x.with_values(x.values * scale) if hasattr(x, "with_values") else scale * x

    return [None if x is None else scaled(x) for x in t_list], norm
