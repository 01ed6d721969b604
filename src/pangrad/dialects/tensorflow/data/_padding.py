"""Padding elements to one shape."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.data import _elements

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.data._elements import Element


def padded_shape(shape: TensorShape | int | Iterable[int | None] | None) -> list[int | None] | None:
    sizes = shape.sizes if isinstance(shape, TensorShape) else [shape] if isinstance(shape, int) else shape
    return None if sizes is None else [None if size == -1 else size for size in sizes]


class Padding:
    """How elements of a spec are padded to form a batch. `spec` is theirs afterwards."""

    def __init__(self, element_spec: Tree, padded_shapes: Tree, padding_values: Tree) -> None:
        specs = nest.flatten(element_spec)
        if not all(isinstance(x, TensorSpec) for x in specs):
            raise TypeError(f"Only dense tensors can be padded, not {element_spec}.")
        given = [x.shape for x in specs] if padded_shapes is None else nest.flatten_up_to(element_spec, padded_shapes)
        self._shapes = [padded_shape(shape) for shape in given]
        single = not nest.is_nested(padding_values)
        fills = [padding_values] * len(specs) if single else nest.flatten_up_to(element_spec, padding_values)
        self.fills = [
            convert_to_tensor(
                (b"" if x.dtype is dtypes.string else x.dtype.numpy.type()) if fill is None else fill, x.dtype
            )
            for fill, x in zip(fills, specs, strict=True)
        ]
        padded = [TensorSpec(shape, x.dtype) for shape, x in zip(self._shapes, specs, strict=True)]
        self.spec = nest.pack_sequence_as(element_spec, padded)

    def together(self, fills: Sequence[Tensor], group: Sequence[Element], length: int | None = None) -> Element:
        """`fills` has the values of `self.fills`. Unknown sizes become `length`, or the longest."""
        shapes = [shape and [length if size is None else size for size in shape] for shape in self._shapes]
        return _elements.padded_together(group, shapes, [x.numpy() for x in fills])
