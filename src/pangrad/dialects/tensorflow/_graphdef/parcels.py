"""The dialect's `variant` tensors that hold other tensors, which TensorFlow's graphs carry side by side.

A TensorArray's flow is a tensor list for each field of its records, and AutoGraph packs the values that a loop or a
branch may leave undefined. Neither knows its fields where it is made, so they are looked up where it is used.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.graph import Graph
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor
from pangrad.dialects.tensorflow._graphdef.builder import Unwritable, Wire

_PASS_ON = ("Identity", "TensorListSetItem")


class Parcel:
    """The wires of one such tensor. It is no list, so that it stays one leaf among an op's arguments."""

    def __init__(self, wires: Iterable[Wire]) -> None:
        self.wires = list(wires)

    def __iter__(self) -> Iterator[Wire]:
        return iter(self.wires)


class Parcels:
    def __init__(self, graph: Graph) -> None:
        self._parents: dict[int, int] = {}  # symbols that are forms of one value share a root
        found: list[tuple[Any, list[Any]]] = []
        for operation in graph.operations:
            if len(operation.blocks) == 2:  # a branch or a loop
                rows = [operation.outputs, *(given for _, given, _ in operation.blocks if given)]
                is_loop = len(rows) > 1
                rows += [results for _, _, results in operation.blocks[is_loop:]] + [operation.start] * is_loop
                for column in zip(*rows, strict=True):
                    self._join(column)
            elif operation.call is not None:
                key, values = operation.call[0].key, operation.call[1]
                if key in _PASS_ON:
                    self._join([operation.outputs[0], values[0]])
                elif key == "IdentityN":
                    for pair in zip(operation.outputs, values[0], strict=True):
                        self._join(pair)
                if key in ("TensorListGetItem", "TensorListConcat", "TensorListStack"):
                    found.insert(0, (values[0], [values[operation.call[0].places["spec"]]]))
                elif key in ("TensorListFromTensor", "TensorListSetItem", "Pack"):
                    fields = values[2] if key == "TensorListSetItem" else values[0] if key == "Pack" else values[:1]
                    found.insert(len(found) if fields else 0, (operation.outputs[0], fields))
        self._fields = {self._root(x.key): [each.dtype for each in fields] for x, fields in found if hasattr(x, "key")}

    def _root(self, key: int) -> int:
        while key in self._parents:
            key = self._parents[key]
        return key

    def _join(self, symbols: Iterable[Any]) -> None:
        roots = {self._root(x.key) for x in symbols if x.dtype is dtypes.variant and hasattr(x, "key")}
        self._parents |= dict.fromkeys(roots - {min(roots, default=0)}, min(roots, default=0))

    def fields(self, x: SymbolicTensor) -> list[dtypes.DType]:
        fields = self._fields.get(self._root(x.key))
        if fields is None or dtypes.variant in fields:
            raise Unwritable("it holds a Python object, such as a dataset.")
        return fields
