"""TensorArray: a list of tensors that loops can carry."""

from __future__ import annotations

import copy
from collections.abc import Sequence

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import basics, dtypes
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Held, Int, Ints, ShapeLike, TensorLike
from pangrad.dialects.tensorflow._framework.op import Input, InputList, Opaque, op
from pangrad.dialects.tensorflow._framework.shapes import VARIANT, TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, VariableMemory, Variant, from_array
from pangrad.dialects.tensorflow._ops import arrays
from pangrad.dialects.tensorflow._ops.indexing import gather
from pangrad.dialects.tensorflow.errors import InvalidArgumentError


class TensorArray(nest.Composite):
    """A list of tensors of one dtype that loops in a graph can carry. Each write gives the array to go on with.

    Its `flow` holds a record for each element: a list of tensors, or None while nothing is written.
    """

    @hints("clear_after_read", "colocate_with_first_write_call", "tensor_array_name")
    def __init__(
        self,
        dtype: DTypeLike,
        size: Int = None,
        dynamic_size: bool | None = None,
        clear_after_read: bool | None = None,
        tensor_array_name: str | None = None,
        handle: None = None,
        flow: Tensor | None = None,
        infer_shape: bool = True,
        element_shape: ShapeLike = None,
        colocate_with_first_write_call: bool = True,
        name: str | None = None,
    ) -> None:
        if handle is not None:
            raise UnsupportedError("pangrad can't make a TensorArray from a `handle`.")
        self.dtype, self.dynamic_size, self._infer_shape = dtypes.as_dtype(dtype), bool(dynamic_size), infer_shape
        self._length = size if isinstance(size, int) and not dynamic_size else None
        self._shape = [TensorShape(element_shape)]  # shared by all its successors, so that it outlives a loop's body
        self.flow = _empty(size if size is not None else 0) if flow is None else flow

    @property
    def element_shape(self) -> TensorShape:
        return self._shape[0]

    def _components(self) -> Tensor:
        return self.flow

    def _rebuilt(self, components: Tensor) -> TensorArray:
        successor = copy.copy(self)
        successor.flow = components
        return successor

    def _changed(self, flow: Tensor) -> TensorArray:
        if isinstance(flow, Variant):  # eager code may drop the result, and use the old array again
            self.flow = flow
        return self._rebuilt(flow)

    def _note_shape(self, shape: TensorShape) -> None:
        if self._infer_shape:
            self._shape[0] = self._shape[0].merge_with(shape)

    def write(self, index: Int, value: TensorLike, name: str | None = None) -> TensorArray:
        value = basics.convert_to_tensor(value, self.dtype)
        self._note_shape(value.shape)
        return self.write_record(index, [value])

    def write_record(self, index: Int, values: list[Tensor]) -> TensorArray:
        return self._changed(_write(self.flow, index, values, self.dynamic_size))

    def read(self, index: Int, name: str | None = None) -> Tensor:
        return _read(self.flow, index, TensorSpec(self.element_shape, self.dtype), name=name)

    def size(self, name: str | None = None) -> Tensor:
        return _size(self.flow, name=name)

    def stack(self, name: str | None = None) -> Tensor:
        return self.stack_field(0, self.dtype, self.element_shape, self._length)

    def stack_field(self, place: int, dtype: DTypeLike, shape: ShapeLike, length: int | None) -> Tensor:
        return _stack(self.flow, place, TensorSpec(shape, dtype), length)

    def concat(self, name: str | None = None) -> Tensor:
        joined = _concat(self.flow, TensorSpec(self.element_shape, self.dtype), name=name)
        if self._length is not None and (sizes := self.element_shape.sizes) and sizes[0] is not None:
            joined.set_shape([self._length * sizes[0], *sizes[1:]])
        return joined

    def concat_field(self, place: int, dtype: DTypeLike, shape: ShapeLike) -> Tensor:
        return _concat(self.flow, TensorSpec(shape, dtype), place)

    def gather(self, indices: TensorLike, name: str | None = None) -> Tensor:
        return gather(self.stack(), indices, name=name)

    def unstack(self, value: TensorLike, name: str | None = None) -> TensorArray:
        value = basics.convert_to_tensor(value, self.dtype)
        self._note_shape(value.shape[1:])
        return self._changed(_unstack(value, name=name))

    def scatter(self, indices: TensorLike, value: TensorLike, name: str | None = None) -> TensorArray:
        value = basics.convert_to_tensor(value, self.dtype)
        self._note_shape(value.shape[1:])
        return self._changed(_scatter(self.flow, indices, value, self.dynamic_size))

    def split(self, value: TensorLike, lengths: TensorLike, name: str | None = None) -> TensorArray:
        return self._changed(_split(basics.convert_to_tensor(value, self.dtype), lengths))

    def identity(self) -> TensorArray:
        return self._rebuilt(self.flow)

    def close(self, name: str | None = None) -> None:
        """There is nothing to free."""

    def mark_used(self) -> None:
        """Silences a warning of TensorFlow's, which pangrad doesn't give."""


@op("TensorListReserve", result=lambda size: VARIANT)
def _empty(size: int) -> Variant:
    return Variant([None] * size)


@op("TensorListFromTensor", result=lambda value: VARIANT)
def _unstack(value: Input, name: str | None = None) -> Variant:
    return Variant([[row] for row in basics.unstack(value)])


@op("TensorListSetItem", result=lambda *_: VARIANT)
def _write(flow: Held, index: int, values: InputList, grows: bool) -> Variant:
    if index < 0 or (index >= len(flow.value) and not grows):
        raise InvalidArgumentError(f"Tried to write to index {index} of a TensorArray of fixed size {len(flow.value)}.")
    records = flow.value + [None] * (index + 1 - len(flow.value))
    records[index] = [basics.identity(x) if type(x) is VariableMemory else x for x in values]
    return Variant(records)


@op("TensorListScatterIntoExistingList", result=lambda *_: VARIANT)
def _scatter(flow: Held, indices: Ints, value: Input, grows: bool) -> Variant:
    for index, row in zip(indices, basics.unstack(value), strict=True):
        flow = _write(flow, index, [row], grows)
    return flow


@op("TensorListSplit", result=lambda *_: VARIANT)
def _split(value: Input, lengths: Ints) -> Variant:
    return Variant([[part] for part in arrays.split(value, lengths)])


def _field(record: Sequence[Tensor], place: int, spec: TensorSpec, records: list[Sequence[Tensor] | None]) -> Tensor:
    """An element that was never written counts as zeros."""
    if record is not None:
        return record[place]
    shape = next((other[place].shape for other in records if other is not None), spec.shape)
    if not shape.is_fully_defined():
        raise InvalidArgumentError("Tried to read an element of a TensorArray that has no value and no known shape.")
    return arrays.zeros(shape, spec.dtype)


@op("TensorListGetItem", result=lambda flow, index, spec: spec)
def _read(flow: Held, index: Int, spec: Opaque, name: str | None = None) -> Tensor:
    if not 0 <= index < len(flow.value):
        raise InvalidArgumentError(f"Tried to read index {index} of a TensorArray of size {len(flow.value)}.")
    return _field(flow.value[index], 0, spec, flow.value)


@op("TensorListLength", result=lambda flow: TensorSpec((), dtypes.int32))
def _size(flow: Held, name: str | None = None) -> Tensor:
    return from_array(len(flow.value), dtypes.int32)


def _with_rows(spec: TensorSpec, length: int | None, start: int = 0) -> TensorSpec:
    return TensorSpec(TensorShape([length]).concatenate(spec.shape[start:]), spec.dtype)


@op("TensorListStack", hints=("length",), result=lambda flow, place, spec, length: _with_rows(spec, length))
def _stack(flow: Held, place: int, spec: Opaque, length: int | None, name: str | None = None) -> Tensor:
    if not flow.value:
        return arrays.zeros([0, *(size or 0 for size in spec.shape.sizes or ())], spec.dtype)
    return basics.stack([_field(record, place, spec, flow.value) for record in flow.value])


@op("TensorListConcat", result=lambda flow, spec, place: _with_rows(spec, None, 1))
def _concat(flow: Held, spec: Opaque, place: int = 0, name: str | None = None) -> Tensor:
    if not flow.value:
        return arrays.zeros([0, *(size or 0 for size in spec.shape[1:].sizes or ())], spec.dtype)
    return arrays.concat([_field(record, place, spec, flow.value) for record in flow.value], 0)
