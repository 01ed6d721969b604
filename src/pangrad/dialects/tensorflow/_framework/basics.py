"""The few ops that conversion itself needs: constants, identity, and stacking tensors into one."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.context import context, executing_eagerly
from pangrad.dialects.tensorflow._framework.convert import Intercepted, holds_tensors, operand
from pangrad.dialects.tensorflow._framework.op import Alike, AlikeList, Input, Opaque, finished, op, public
from pangrad.dialects.tensorflow._framework.placement import placed
from pangrad.dialects.tensorflow._framework.shapes import Shaped, TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Operators, Tensor, VariableMemory, from_array


@public
def is_tensor(x: object) -> bool:
    """Whether ops take `x` as it is: a tensor, a variable, or a sparse or ragged tensor."""
    return isinstance(x, Operators | nest.Composite) or hasattr(type(x), "__tf_op__")


@op("Const", result=lambda value: NotImplemented if value.dtype.is_integer else value)
def _const(value: Opaque, name: str | None = None) -> Tensor:
    return value


def _converted(value: Any, dtype: dtypes.DType | None, name: str | None) -> Tensor:
    if isinstance(value, Tensor) or hasattr(type(value), "__tf_op__"):
        return value
    if isinstance(value, list | tuple) and holds_tensors(value):
        return stack(value, name=name or "packed")
    if hasattr(type(value), "_dense"):
        return value._dense()
    if hasattr(type(value), "_operand"):
        return _handle(value, name=name)
    return placed(operand(value, dtype)) if executing_eagerly() else _const(operand(value, dtype), name=name)


@public
def convert_to_tensor(
    value: TensorLike, dtype: DTypeLike | None = None, dtype_hint: DTypeLike | None = None, name: str | None = None
) -> Tensor:
    """`value` as a tensor, of `dtype` if that is given, or else of `dtype_hint` if that is possible."""
    if dtype is None and dtype_hint is not None:
        try:
            return _converted(value, dtypes.as_dtype(dtype_hint), name)
        except TypeError:
            pass
    dtype = None if dtype is None else dtypes.as_dtype(dtype)
    tensor = _converted(value, dtype, name)
    if dtype is not None and tensor.dtype is not dtype:
        raise ValueError(f"Tensor conversion requested dtype {dtype.name} for Tensor with dtype {tensor.dtype.name}")
    return tensor


@public
def constant(value: TensorLike, dtype: DTypeLike | None = None, shape: Ints = None, name: str = "Const") -> Tensor:
    """A tensor with the values of a number, nested lists or an array.

    Python's floats become float32 and its integers int32, unless `dtype` says otherwise. With a `shape`, the values
    are rearranged to it, or one value fills it.

    >>> tf.constant([1, 2, 3, 4], shape=[2, 2]).shape
    TensorShape([2, 2])
    """
    dtype = None if dtype is None else dtypes.as_dtype(dtype)
    try:
        tensor = operand(value, dtype)
    except Intercepted:
        raise TypeError("tf.constant needs a value that is known; use tf.convert_to_tensor or tf.stack.") from None
    if is_tensor(value) or shape is not None:
        if dtype is not None and tensor.dtype is not dtype and is_tensor(value):
            raise TypeError(f"Expected a tensor of dtype {dtype.name}, but got {tensor.dtype.name}.")
        if shape is None and isinstance(value, Tensor) and executing_eagerly():
            return value
        array = tensor._peek()
        sizes = array.shape if shape is None else tuple(TensorShape(shape).as_list())
        if array.size not in (1, math.prod(sizes)):
            raise TypeError(f"Can't make a constant of shape {sizes} from {array.size} values.")
        tensor = from_array(np.resize(array, sizes), tensor.dtype)
    return placed(tensor) if executing_eagerly() else _const(tensor, name=name)


@public
def identity(input: TensorLike, name: str | None = None) -> Tensor:
    """A new tensor with the same values; of a variable, those that it has now."""
    if isinstance(input, nest.Composite):
        return nest.map_structure(_handle, input, expand_composites=True)
    return _handle(input, name=name)


def _unchanged_spec(input: Shaped) -> Shaped:
    return NotImplemented if input.dtype.is_integer else input  # the engine follows the values of small integers


@op("Identity", result=_unchanged_spec)
def _handle(input: Input, name: str | None = None) -> Tensor:
    if not isinstance(input, EagerTensor):
        return input
    result = ops.reshape(input, ops.shape(input))
    if context.tapes and (memory := memory_behind(input)) is not None:
        result = finished(result, [input])
        result._copy_of = memory
    return result


def memory_behind(x: EagerTensor) -> EagerTensor | None:
    """The variable's memory that `x` is, or that it is an identity of."""
    return x if type(x) is VariableMemory else vars(x).get("_copy_of")


@op("stack", moves=True)
def _stack(values: AlikeList, axis: int, name: str | None = None) -> Tensor:
    return ops.stack(values, axis=axis)


@public
def stack(values: TensorLike, axis: int = 0, name: str = "stack") -> Tensor:
    """Tensors of one shape, side by side along a new axis."""
    if not isinstance(values, list | tuple) or not values:
        return convert_to_tensor(values) if axis == 0 else _stack(unstack(values), axis, name=name)
    return _stack(values, axis, name=name)


def _unstacked_specs(value: Shaped, num: int, axis: int) -> Sequence[Shaped]:
    if value.shape.rank is None:
        return [value] * num
    sizes = value.shape.as_list()
    return [TensorSpec(sizes, value.dtype)] * num if sizes.pop(axis) is None else NotImplemented


@op("unstack", result=_unstacked_specs, moves=True)
def _unstack(value: Alike, num: int, axis: int, name: str | None = None) -> list[Tensor]:
    parts = list(ops.unstack(value, axis=axis))
    if len(parts) != num:
        raise ShapeError(f"Can't unstack {num} tensors from axis {axis} of shape {ops.shape(value)}.")
    return parts


@public
def unstack(value: TensorLike, num: int | None = None, axis: int = 0, name: str = "unstack") -> list[Tensor]:
    """The slices along an axis. `num` says how many there are, where the shape doesn't."""
    value = convert_to_tensor(value)
    if num is None and value.shape.rank is not None:
        num = value.shape.sizes[axis]
    if num is None:
        raise ValueError(f"Cannot infer argument `num` from shape {value.shape}")
    return _unstack(value, int(num), axis, name=name)
