"""`tf.lookup`: tables that never change."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, TensorLike
from pangrad.dialects.tensorflow._framework.basics import constant, convert_to_tensor
from pangrad.dialects.tensorflow._framework.symbolic import get_static_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.errors import FailedPreconditionError
from pangrad.dialects.tensorflow.strings import _mapped

__all__ = ["KeyValueTensorInitializer", "StaticHashTable"]


def _known(values: Any, dtype: Any) -> tuple[Any, dtypes.DType]:
    tensor = convert_to_tensor(values, dtype)
    if (array := get_static_value(tensor)) is None:
        raise ValueError(f"A table's contents must be constants, not {tensor!r}.")
    return array if isinstance(array, bytes) else array.tolist(), tensor.dtype


class KeyValueTensorInitializer:
    """The contents of a table: a vector of keys, and one of their values."""

    def __init__(
        self,
        keys: TensorLike,
        values: TensorLike,
        key_dtype: DTypeLike | None = None,
        value_dtype: DTypeLike | None = None,
        name: str | None = None,
    ) -> None:
        (keys, self.key_dtype), (values, self.value_dtype) = _known(keys, key_dtype), _known(values, value_dtype)
        self._entries: dict[Any, Any] = {}
        for key, value in zip(keys, values, strict=True):
            if (first := self._entries.setdefault(key, value)) is not value and first != value:
                raise FailedPreconditionError(f"The table has two values for the key {key!r}: {first!r} and {value!r}.")


class StaticHashTable:
    """A table that never changes, and gives `default_value` for a key that it lacks."""

    def __init__(self, initializer: KeyValueTensorInitializer, default_value: Any, name: Any = None) -> None:
        self._entries, self.key_dtype, self.value_dtype = (
            initializer._entries,
            initializer.key_dtype,
            initializer.value_dtype,
        )
        self._default = _known(default_value, self.value_dtype)[0]

    def lookup(self, keys: TensorLike, name: str | None = None) -> Tensor:
        keys = convert_to_tensor(keys, self.key_dtype)
        return _mapped(keys, lambda key: self._entries.get(key, self._default), self.value_dtype)

    __getitem__ = lookup

    def size(self, name: str | None = None) -> Tensor:
        return constant(len(self._entries), dtypes.int64)
