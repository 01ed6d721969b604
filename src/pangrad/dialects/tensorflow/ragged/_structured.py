"""Arrays of records, stored as a tensor for each field."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any, TypeAlias

from pangrad.core.errors import UnsupportedError
from pangrad.core.shapes import resolve_axis
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import Int, Ints, TensorLike
from pangrad.dialects.tensorflow._framework.shapes import TensorShape
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.ragged._arranging import constant
from pangrad.dialects.tensorflow.ragged._shapes import RowPartition
from pangrad.dialects.tensorflow.ragged._tensor import (
    MaybeRagged,
    RaggedTensor,
    as_rows,
    count_rows,
    merged,
    with_partitions,
)

FieldPath = str | Sequence[str]


def _path(name: FieldPath) -> tuple[str, ...]:
    return (name,) if isinstance(name, str) else tuple(name)


Field: TypeAlias = "Tensor | RaggedTensor | StructuredTensor"


def _deeper(function: Callable[[Tree], Tree], value: Tree, depth: int) -> Tree:
    """`function` of each item that lies so many lists deep."""
    return [_deeper(function, item, depth - 1) for item in value] if depth else function(value)


def _from_python(value: Tree) -> Field:
    items, depth = [value], 0
    while any(isinstance(item, list | tuple) for item in items):
        items, depth = [each for item in items for each in item], depth + 1
    if not (items and isinstance(items[0], Mapping)):
        return constant(value)
    if any(not isinstance(item, Mapping) or item.keys() != items[0].keys() for item in items):
        raise ValueError("All records must have the same fields, at the same depth.")
    return StructuredTensor({key: _from_python(_deeper(itemgetter(key), value, depth)) for key in items[0]}, depth)


def _records(columns: dict[str, Tree], depth: int) -> Tree:
    if not depth:
        return columns
    return [_records(dict(zip(columns, row, strict=True)), depth - 1) for row in zip(*columns.values(), strict=True)]


def _merge_dims(x: Field, first: int, last: int) -> Field:
    return merged(x, first, last) if isinstance(x, Tensor) else x.merge_dims(first, last)


class StructuredTensor(nest.Composite):
    """Records in an array of some `rank`, which may be ragged. Each field is a tensor with those axes in front."""

    def __init__(self, fields: Mapping[str, Any], rank: int) -> None:
        if rank and not fields:
            raise UnsupportedError("pangrad's arrays of records need at least one field.")
        self._fields, self.rank = dict(fields), rank

    @classmethod
    @hints("nrows", "row_partitions", "validate")  # the fields tell these
    def from_fields(
        cls, fields: Mapping[str, TensorLike], shape: Ints = (), nrows: Int = None, row_partitions: object = None,
        validate: bool = False,
    ) -> StructuredTensor:  # fmt: skip
        wanted = TensorShape(shape)
        values = {key: x if isinstance(x, StructuredTensor) else as_rows(x) for key, x in fields.items()}
        for x in values.values():
            wanted = wanted.merge_with(x.shape[: wanted.rank])
        return cls(values, wanted.rank)

    @classmethod
    def from_pyval(cls, pyval: Tree) -> StructuredTensor:
        """From a dictionary, or from nested lists of them."""
        if not isinstance(result := _from_python(pyval), StructuredTensor):
            raise ValueError(f"Expected dictionaries, perhaps in lists, not {pyval!r:.100}.")
        return result

    def to_pyval(self) -> Tree:
        def plain(x: Field) -> Tree:
            return (
                x.to_pyval()
                if isinstance(x, StructuredTensor)
                else x.to_list()
                if isinstance(x, RaggedTensor)
                else x._peek().tolist()
            )

        return _records({key: plain(x) for key, x in self._fields.items()}, self.rank)

    @property
    def _any_field(self) -> MaybeRagged:
        x = next(iter(self._fields.values()))
        return x._any_field if isinstance(x, StructuredTensor) else x

    @property
    def shape(self) -> TensorShape:
        return self._any_field.shape[: self.rank] if self.rank else TensorShape(())

    def nrows(self) -> Tensor | None:
        return count_rows(self._any_field) if self.rank else None

    @property
    def row_partitions(self) -> tuple[RowPartition, ...]:
        levels = with_partitions(self._any_field, self.rank - 1)._levels if self.rank > 1 else []
        return tuple(map(RowPartition, levels[: self.rank - 1]))

    def field_names(self) -> tuple[str, ...]:
        return tuple(self._fields)

    def field_value(self, field_name: FieldPath) -> Any:
        first, *rest = _path(field_name)
        return self._fields[first].field_value(rest) if rest else self._fields[first]

    def with_updates(self, updates: Mapping[Any, Any]) -> StructuredTensor:
        """For each field's path a new value, a function of the old one, or None to remove it."""
        fields = dict(self._fields)
        for name, update in updates.items():
            first, *rest = _path(name)
            if rest:
                fields[first] = fields[first].with_updates({tuple(rest): update})
            elif update is None:
                del fields[first]
            else:
                fields[first] = update(fields[first]) if callable(update) else update
        return StructuredTensor.from_fields(fields, self.shape)

    def promote(self, source_path: FieldPath, new_name: str) -> StructuredTensor:
        """With a copy of an inner record's field in the record around it, where its values form one list."""
        *outer, parent, _ = path = _path(source_path)
        rank, x = (self.field_value(outer) if outer else self).rank, self.field_value(path)
        last = min(x.shape.rank - 1, self.field_value([*outer, parent]).rank)
        return self.with_updates({(*outer, new_name): _merge_dims(x, rank, last) if last > rank else x})

    def merge_dims(self, outer_axis: int, inner_axis: int) -> StructuredTensor:
        first, last = (resolve_axis(axis, self.rank) for axis in (outer_axis, inner_axis))
        return StructuredTensor(
            {key: _merge_dims(x, first, last) for key, x in self._fields.items()}, self.rank - last + first
        )

    def __getitem__(self, key: Any) -> Any:
        parts = key if isinstance(key, tuple) else (key,)
        count = 0 if isinstance(parts[0], str) else self.rank
        indices, rest = parts[:count], parts[count + 1 :]
        if len(parts) > count:
            x = self._fields[parts[count]]
            return x[(*indices, *rest)] if indices or rest else x
        rank = self.rank - sum(not isinstance(index, slice) for index in indices)
        return StructuredTensor({name: x[indices] for name, x in self._fields.items()}, rank)

    def _components(self) -> Tree:
        return self._fields

    def _rebuilt(self, components: Mapping[str, Field]) -> StructuredTensor:
        return StructuredTensor(components, self.rank)

    def _trace_key(self) -> object:
        return StructuredTensor, self.rank

    def __repr__(self) -> str:
        fields = ", ".join(f'"{key}": {x}' for key, x in sorted(self._fields.items()))
        return f"<StructuredTensor(fields={{{fields}}}, shape={self.shape})>"
