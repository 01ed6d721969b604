"""A value that may be absent."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Held, InputList, Nested, Opaque
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, identity
from pangrad.dialects.tensorflow._framework.op import op
from pangrad.dialects.tensorflow._framework.shapes import VARIANT, CompositeSpec, TensorSpec, type_spec_from_value
from pangrad.dialects.tensorflow._framework.tensor import Tensor, Variant, from_array
from pangrad.dialects.tensorflow.errors import InvalidArgumentError


@op("OptionalFromValue", result=lambda *_: VARIANT)
def _wrap(components: InputList, present: bool, name: str | None = None) -> Variant:
    return Variant(list(map(identity, components)) if present else None)


@op("OptionalHasValue", result=lambda optional: TensorSpec((), dtypes.bool))
def _has_value(optional: Held, name: str | None = None) -> Tensor:
    return from_array(optional.value is not None)


@op("OptionalGetValue", hints=("specs",), result=lambda optional, specs: specs)
def _unwrap(optional: Held, specs: Opaque, name: str | None = None) -> list[Tensor]:
    if optional.value is None:
        raise InvalidArgumentError("The given optional does not have a value.")
    return optional.value


class Optional(nest.Composite):
    """Tensors of `element_spec`, or nothing. Its variant holds their flat list, or None."""

    def __init__(self, variant: Any, element_spec: Nested) -> None:
        self._variant, self.element_spec = variant, element_spec

    @staticmethod
    def from_value(value: Nested) -> Optional:
        value = nest.map_structure(convert_to_tensor, value)
        variant = _wrap(nest.flatten(value, expand_composites=True), True)
        return Optional(variant, nest.map_structure(type_spec_from_value, value))

    @staticmethod
    def empty(element_spec: Nested) -> Optional:
        return Optional(_wrap([], False), element_spec)

    def has_value(self, name: str | None = None) -> Tensor:
        return _has_value(self._variant, name)

    def get_value(self, name: str | None = None) -> Nested:
        template = nest.map_structure(lambda spec: spec._template(), self.element_spec)
        tensors = _unwrap(self._variant, nest.flatten(template, expand_composites=True), name)
        return nest.pack_sequence_as(template, tensors, expand_composites=True)

    def _components(self) -> Tensor:
        return self._variant

    def _rebuilt(self, components: Tensor) -> Optional:
        return Optional(components, self.element_spec)

    def _type_spec(self) -> OptionalSpec:
        return OptionalSpec(self.element_spec)


class OptionalSpec(CompositeSpec):
    """The spec of an Optional."""

    value_type = Optional

    def __init__(self, element_spec: Nested) -> None:
        self.template = Optional(VARIANT, element_spec)

    def __repr__(self) -> str:
        return f"OptionalSpec({self.template.element_spec})"
