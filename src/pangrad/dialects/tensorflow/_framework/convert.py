"""Python's and NumPy's values as tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.host import from_host
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.shapes import Dimension, TensorShape
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, Operators, StringTensor, ValueTensor, from_array

_INT32 = np.iinfo(np.int32)
_PLAIN = frozenset({int, float, bool, str, bytes})


class Intercepted(Exception):
    """Conversion met a value that has a `__tf_op__` method, which takes over the whole call of the op."""

    def __init__(self, value: Any) -> None:
        self.value = value


def operand(value: Any, dtype: DType | None = None) -> Any:
    """An eager tensor for an op to read. Tensors keep their dtype, and other values take `dtype` if it is given.

    A variable gives its own memory, not a copy.
    """
    if isinstance(value, ValueTensor):
        return value
    cls = type(value)
    if hasattr(cls, "__tf_op__"):
        raise Intercepted(value)
    if hasattr(cls, "_operand"):
        return value._operand()
    if isinstance(value, BaseTensor):
        return from_engine(value)
    if isinstance(value, list | tuple) and holds_tensors(value):
        parts = alike(value, dtype)
        if isinstance(parts[0], StringTensor):
            return StringTensor(np.stack([part.array for part in parts]))
        return ops.stack(parts)
    return from_plain(value, dtype)


def alike(values: Sequence[object], dtype: DType | None = None) -> list[Any]:
    """Operands that share a dtype: that of the tensors among them or, if there are none, of the first."""
    dtype = dtype_among(values) or dtype
    operands = []
    for value in values:
        operands.append(x := operand(value, dtype))
        dtype = dtype or x.dtype
        if x.dtype is not dtype:
            raise MixedTypes(f"The operands must have one dtype, but got {dtype.name} and {x.dtype.name}. Use tf.cast.")
    return operands


class MixedTypes(TypeError):
    """In eager code this reaches the program as an InvalidArgumentError."""


def dtype_among(values: Sequence[object]) -> DType | None:
    for value in values:
        if isinstance(value, Operators):
            return value.dtype
        if isinstance(value, list | tuple) and (found := dtype_among(value)):
            return found
    return None


def holds_tensors(values: Sequence[object]) -> bool:
    return any(
        isinstance(value, Operators)
        or hasattr(type(value), "__tf_op__")
        or (isinstance(value, list | tuple) and holds_tensors(value))
        for value in values
        if type(value) not in _PLAIN
    )


def from_engine(x: BaseTensor) -> EagerTensor:
    """A handle of this dialect to a tensor of the engine, with its history."""
    handle = ops.detach(x, EagerTensor)
    handle._node = x._node
    return handle


def from_plain(value: object, dtype: DType | None = None) -> ValueTensor:
    if type(value) is float and dtype in (None, dtypes.float32):
        return from_host(np.asarray(value), dtypes.float32.numpy, cls=EagerTensor)
    if value is None:
        raise ValueError("Attempt to convert a value (None) with an unsupported type to a Tensor.")
    if isinstance(value, TensorShape):
        value.assert_is_fully_defined()
        return from_array(np.array(value.sizes), dtype or dtypes.int32)
    if hasattr(value, "__array__"):
        array = np.asarray(value)
        if array.dtype.kind == "O" and array.size and not isinstance(array.flat[0], str | bytes):
            raise ValueError(f"Failed to convert a NumPy array to a Tensor: it holds a {type(array.flat[0]).__name__}.")
        if dtype is not None and (array.dtype.kind in "OSU") != (dtype is dtypes.string) and array.size:
            raise TypeError(f"Cannot convert an array of {array.dtype} to a tensor of dtype {dtype.name}")
        return from_array(array, dtype)
    return _from_python(value, dtype)


def _from_python(value: object, dtype: DType | None) -> ValueTensor:
    first = value
    while isinstance(first, list | tuple | range) and len(first):
        first = first[0]
    text = isinstance(first, str | bytes)
    try:
        array = np.array(value, object if text else None)
        if array.dtype.kind == "O" and any(isinstance(item, list | tuple) for item in array.flat):
            raise ValueError
    except ValueError:
        raise ValueError("Can't convert non-rectangular Python sequence to Tensor.") from None
    if array.dtype.kind in "OSU" and not text:
        array = _from_objects(array, value)
    if text and not all(isinstance(item, str | bytes) for item in array.flat):
        raise ValueError("Can't convert Python sequence with mixed types to Tensor.")
    kind = array.dtype.kind
    if dtype is None:
        typed = isinstance(first, np.ndarray | np.generic)
        return from_array(array, None if typed else _default_dtype(array))
    if dtype is dtypes.string or text:
        fits = text and dtype is dtypes.string
    else:
        fits = kind != "f" or dtype.is_floating or dtype.is_complex or isinstance(first, np.ndarray)
    if array.size and not fits:
        raise TypeError(f"Cannot convert {value!r:.200} to EagerTensor of dtype {dtype.name}")
    return from_array(array, dtype)


def _from_objects(array: np.ndarray, value: object) -> np.ndarray:
    if all(isinstance(item, int | Dimension) for item in array.flat):
        return np.array([int(item) for item in array.flat]).reshape(array.shape)
    raise ValueError(f"Attempt to convert a value ({value!r:.200}) with an unsupported type to a Tensor.")


def _default_dtype(array: np.ndarray) -> DType | None:
    if array.dtype.kind == "f":
        return dtypes.float32
    if array.dtype.kind == "i" and array.min() >= _INT32.min and array.max() <= _INT32.max:
        return dtypes.int32
    return None


def attribute(value: Any) -> Any:
    """An argument such as an axis or a shape, with Python's values in place of any tensors."""
    cls = type(value)
    if value is None or cls in _PLAIN:
        return value
    if cls is list or cls is tuple:
        return cls([attribute(item) for item in value])
    if isinstance(value, Operators) or hasattr(cls, "__tf_op__"):
        return operand(value)._peek().tolist()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if cls is TensorShape:
        return value.as_list()
    return value.value if cls is Dimension else list(value) if cls is range else value
