"""A builder's steps as a GraphDef."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Message
from pangrad.dialects.tensorflow._graphdef.builder import ARGUMENT, Block, Step, Wire, needed_steps
from pangrad.dialects.tensorflow._graphdef.signatures import signature_of
from pangrad.formats.tensorflow import protos
from pangrad.formats.tensorflow.tensors import shape_proto, tensor_proto

PRODUCER = 134  # the version of TensorFlow 1.15's graphs, which has all the ops that are written
_FIELDS = {"int": "i", "float": "f", "bool": "b", "string": "s"}
_NAMED_AS = {"int": int, "float": float, "bool": bool, "shape": shape_proto, "tensor": tensor_proto}


def node_name(name: str) -> str:
    """TensorFlow takes only some characters, and fewer at the start."""
    return re.sub(r"^(?=[^A-Za-z0-9.])", ".", re.sub(r"[^A-Za-z0-9_./-]", "_", name))


class Names:
    """Hands out names that differ even where letter case is ignored."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._counts = dict.fromkeys((name.lower() for name in taken), 0)

    def unique(self, wanted: str) -> str:
        name = wanted
        while name.lower() in self._counts:
            self._counts[wanted.lower()] += 1
            name = f"{wanted}_{self._counts[wanted.lower()]}"
        self._counts[name.lower()] = 0
        return name


class Serializer:
    """Fills `graph_def`. A function is added when the first node that calls it is."""

    def __init__(self) -> None:
        self.graph_def = protos.GraphDef(versions={"producer": PRODUCER})
        self._names: dict[Step, str] = {}
        self._functions: dict[Block, str] = {}
        # TensorFlow takes two functions of one name to be the same, even if they come from two graphs.
        self._serials = itertools.count(int.from_bytes(os.urandom(4)) << 16)

    def add_graph(self, block: Block) -> Message:
        """With the steps that have names, and those that they need."""
        steps = needed_steps(x for x in block.steps if x.name)
        self._add_nodes(self.graph_def.node, steps, Names(node_name(x.name) for x in steps if x.name), False)
        return self.graph_def

    def tensor_name(self, x: Wire) -> str:
        return f"{self._names[x.step]}:{x.index}"

    def function_name(self, block: Block) -> str:
        if block not in self._functions:
            self._functions[block] = f"{re.sub(r'[^A-Za-z0-9_]', '_', block.title)}_{next(self._serials)}"
            self.graph_def.library.function.append(self._function(block))
        return self._functions[block]

    def _function(self, block: Block) -> Message:
        function, effects = protos.FunctionDef(), [] if block.last_write is None else [block.last_write]
        signature, names = function.signature, Names()
        signature.name = self._functions[block]
        for x in block.arguments:
            self._names[x.step] = names.unique(re.sub(r"^(?![a-z])|[^a-z0-9_]", "x", (x.step.name or "arg").lower()))
            signature.input_arg.add(name=self._names[x.step], type=x.dtype.as_datatype_enum)
        shapes = [() if x.dtype is dtypes.resource else x.shape for x in block.arguments]
        function.attr["_input_shapes"].CopyFrom(self._attribute("list(shape)", shapes))
        steps = [x for x in needed_steps([*(x.step for x in block.results), *effects]) if x.kind != ARGUMENT]
        self._add_nodes(function.node_def, steps, names, True)
        for x in block.results:
            name = names.unique("result")
            signature.output_arg.add(name=name, type=x.dtype.as_datatype_enum)
            function.ret[name] = self._reference(x, True)
        for step in effects:
            signature.control_output.append(self._names[step])
            function.control_ret[self._names[step]] = self._names[step]
        signature.is_stateful = any(signature_of(step.kind).stateful for step in steps)
        return function

    def _add_nodes(self, nodes: Any, steps: Sequence[Step], names: Names, in_function: bool) -> None:
        fixed = {} if in_function else {step: node_name(step.name) for step in steps if step.name}
        for step in steps:
            wanted = node_name(step.name or f"{step.scope}/{step.kind}".lstrip("/"))
            self._names[step] = fixed.get(step) or names.unique(wanted)
            node = nodes.add(name=self._names[step], op=step.kind)
            node.input[:] = [self._reference(x, in_function) for x in step.inputs]
            node.input.extend(f"^{self._names[each]}" for each in dict.fromkeys(step.controls))
            kinds = signature_of(step.kind).attributes
            for name, value in step.attributes.items():
                node.attr[name].CopyFrom(self._attribute("string" if name[0] == "_" else kinds[name], value))
            if step.kind != "Const" and any(x.shape is not None for x in step.outputs):
                node.attr["_output_shapes"].CopyFrom(self._attribute("list(shape)", [x.shape for x in step.outputs]))

    def _reference(self, x: Wire, in_function: bool) -> str:
        name = self._names[x.step]
        if in_function and x.step.kind != ARGUMENT:
            argument, place = signature_of(x.step.kind).results(x.step.attributes.__getitem__)[x.index]
            return f"{name}:{argument.label}:{place}"
        return f"{name}:{x.index}" if x.index else name

    def _attribute(self, kind: str, value: Any) -> Message:
        if kind.startswith("list("):
            kind = kind[5:-1]
            return protos.AttrValue(list={_FIELDS.get(kind, kind): [self._encoded(kind, each) for each in value]})
        return protos.AttrValue(**{_FIELDS.get(kind, kind): self._encoded(kind, value)})

    def _encoded(self, kind: str, value: Any) -> Any:
        if kind == "func":
            return {"name": self.function_name(value)}
        if kind == "type":
            return dtypes.as_dtype(value).as_datatype_enum
        if kind == "string":
            return value if isinstance(value, bytes) else str(value).encode()
        return _NAMED_AS[kind](value.item() if isinstance(value, np.generic) else value)  # type: ignore[operator]
