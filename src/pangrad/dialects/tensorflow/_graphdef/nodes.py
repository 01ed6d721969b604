"""Turning nodes and stored functions into calls of the dialect's ops, which run at once or join the current graph."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.tensorflow._framework.annotations import Message
from pangrad.dialects.tensorflow._framework.dtypes import DType
from pangrad.dialects.tensorflow._framework.op import InputList, Opaque, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor
from pangrad.dialects.tensorflow._graphdef import ops, version_1_graphs  # noqa: F401  (`ops` fills the table)
from pangrad.dialects.tensorflow._graphdef.ops.state import SOURCES
from pangrad.dialects.tensorflow._graphdef.references import in_order, producer
from pangrad.dialects.tensorflow._graphdef.signatures import length, signature_of
from pangrad.dialects.tensorflow._graphdef.switches import Paths, outputs_of, with_effects
from pangrad.dialects.tensorflow._graphdef.table import OPS, attributes_taken, writes
from pangrad.formats.tensorflow.tensors import array_of, dtype_of, shape_of, type_name
from pangrad.graph.deferred.abstract import NeedsValues

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._graphdef.builder import Given, Wire
    from pangrad.dialects.tensorflow._graphdef.table import Rule
    from pangrad.dialects.tensorflow._graphdef.writing import Writer

_HANDLES = {"DT_RESOURCE": tf.resource, "DT_VARIANT": tf.variant}
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)  # from a bad node
_MOST_NAMED = 10


def dtype_from(number: int) -> DType:
    return _HANDLES.get(type_name(number)) or tf.as_dtype(dtype_of(number))


_READERS: dict[str, Callable[[Any], Any]] = {
    "s": lambda text: text.decode(errors="surrogateescape"),
    "i": int,
    "f": float,
    "b": bool,
    "type": dtype_from,
    "shape": lambda proto: tf.TensorShape(shape_of(proto)),
    "tensor": array_of,
    "func": lambda function: function.name,
}


def attribute(proto: Message) -> Any:
    kind = proto.WhichOneof("value")
    if kind == "list":
        return [read(item) for field, read in _READERS.items() for item in getattr(proto.list, field)]
    return _READERS[kind](getattr(proto, kind)) if kind in _READERS else None


def _called(node: Message) -> Iterator[str]:
    yield node.op
    for key in node.attr:
        if not key.startswith("_"):
            yield from (function.name for function in (node.attr[key].func, *node.attr[key].list.func))


def lacking_error(nodes: Mapping[str, str], where: str) -> UnsupportedError:
    """`nodes` has the name of a node for each op."""
    named = [f"{kind} (the node {nodes[kind]})" for kind in sorted(nodes)]
    more = f", and {len(named) - _MOST_NAMED} more" * (len(named) > _MOST_NAMED)
    return UnsupportedError(f"{where} needs ops that pangrad lacks: {', '.join(named[:_MOST_NAMED])}{more}.")


def note_shapes(node: Message, outputs: Sequence[object]) -> None:
    """Tell symbolic tensors what the file knows of their shapes."""
    shapes = node.attr["_output_shapes"].list.shape if "_output_shapes" in node.attr else ()
    for x, shape in zip(outputs, shapes, strict=False):
        if isinstance(x, SymbolicTensor) and x.dtype is not tf.variant and x.shape.is_compatible_with(shape_of(shape)):
            x.set_shape(shape_of(shape))


def _apply(node: Message, read: Rule, *inputs: object) -> Any:
    try:
        return read(*inputs)
    except NeedsValues:
        return _when_run(node, read, list(inputs))


def _unknown_results(node: Message, *_: object) -> list[TensorSpec]:
    results = signature_of(node.op).results(lambda key: attribute(node.attr[key]))
    types = (attribute(node.attr[x.type]) if x.type in node.attr else getattr(tf, x.type, tf.int32) for x, _ in results)
    return [tf.TensorSpec(None, dtype) for dtype in types]


@op("StoredNode", hints=("node",), result=_unknown_results)
def _when_run(node: Opaque, read: Opaque, inputs: InputList) -> list[object]:
    """A node whose outputs' ranks depend on its inputs' values, as that of a sum over computed axes does."""
    return outputs_of(read(*inputs))


@writes("StoredNode")
def _write_again(out: Writer, node: Message, _: object, inputs: list[Given]) -> list[Wire]:
    kinds = signature_of(node.op).attributes
    values = {key: attribute(node.attr[key]) for key in node.attr if key in kinds}
    values = {key: x.sizes if isinstance(x, tf.TensorShape) else x for key, x in values.items()}
    return out.add(node.op, list(map(out.tensor, inputs)), values, [x.dtype for x in out.operation.outputs]).outputs


class StoredFunction:
    """A function of a library, as the value of an attribute."""

    def __init__(self, library: Library, name: str) -> None:
        self._library, self._name, function = library, name, library.functions[name]
        results = (function.ret[argument.name] for argument in function.signature.output_arg)
        pairs = enumerate(zip(function.signature.input_arg, results, strict=False))
        self.passed_on = {place for place, (argument, result) in pairs if argument.name == result}

    def __call__(self, *inputs: object) -> list[Any]:
        return self._library.call(self._name, inputs)


class Library:
    """The functions of one GraphDef, and what its nodes share. `source` names it in errors."""

    def __init__(self, graph_def: Message, source: str = "The graph") -> None:
        self.functions = {function.signature.name: function for function in graph_def.library.function}
        self.source = source
        self._shared: dict[str, object] = {}  # tables, by their names
        self._plans: dict[str, Callable[[Sequence[object]], list[Any]]] = {}

    def lacking(self, nodes: Iterable[Message]) -> dict[str, str]:
        """Each op that pangrad lacks among the nodes and in the functions that they call, with a node that has it."""
        pending, seen, found = list(nodes), set[str](), dict[str, str]()
        for node in pending:  # the list grows on the way
            if node.op not in OPS and node.op not in self.functions:
                found.setdefault(node.op, node.name)
            for name in (self.functions.keys() & _called(node)) - seen:
                seen.add(name)
                pending += self.functions[name].node_def
        return found

    @contextmanager
    def blaming(self, node: Message) -> Iterator[None]:
        try:
            yield
        except (DataError, UnsupportedError):
            raise
        except _MALFORMED as error:
            raise DataError(f"{self.source} is damaged at the node {node.name} ({node.op}): {error}") from error

    def prepare(self, node: Message) -> Rule:
        """The function from the node's inputs to its result."""
        if node.op in self.functions:
            return StoredFunction(self, node.op)
        function, kinds = OPS[node.op].read, signature_of(node.op).attributes
        taken = attributes_taken(function)
        attributes = {key: attribute(node.attr[key]) for key in node.attr if taken is None or key in taken}
        for key, value in attributes.items():
            if "func" in kinds.get(key, ""):
                attributes[key] = tf.nest.map_structure(lambda name: StoredFunction(self, name), value)
        if taken and "shared" in taken:
            name = node.attr["shared_name"].s.decode(errors="replace") if "shared_name" in node.attr else ""
            attributes["shared"] = functools.partial(self._shared.setdefault, name or node.name)
        if node.op == "Const":
            with tf.init_scope():
                if tf.executing_eagerly():
                    constant = function(**attributes)
                    return lambda: constant
        return functools.partial(_apply, node, functools.partial(function, **attributes))

    def call(self, name: str, inputs: Sequence[object]) -> list[Any]:
        if name not in self._plans:
            function = self.functions[name]
            parameters = [argument.name for argument in function.signature.input_arg]
            results = [function.ret[argument.name] for argument in function.signature.output_arg]
            if version_1_graphs.is_version_1(function.node_def):
                self._plans[name] = version_1_graphs.as_function(function.node_def, parameters, results)
            else:
                self._plans[name] = Plan(self, function.node_def, parameters, results, whole=True).run
        return with_effects(lambda: self._plans[name](inputs))


class Plan:
    """The way from the tensors that are `given` to those `wanted`. If it is `whole`, all the nodes run."""

    def __init__(
        self, library: Library, nodes: Sequence[Message], given: Sequence[str], wanted: Sequence[str],
        whole: bool = False,
    ) -> None:  # fmt: skip
        self._library, self._given = library, [(producer(name), name) for name in given]
        try:
            ordered = in_order(nodes, dict(self._given), [*wanted, *(node.name for node in nodes if whole)])
        except ValueError as error:
            raise DataError(f"{library.source} is damaged. {error}") from None
        if lacking := library.lacking(ordered):
            raise lacking_error(lacking, library.source)
        if unfed := [node.name for node in ordered if node.op in SOURCES]:
            raise DataError(f"{library.source} needs a value for {unfed}.")
        self._nodes, self._steps = {node.name: node for node in ordered}, []
        for node in ordered:
            with library.blaming(node):
                places = [self._place(each) for each in node.input if each[0] != "^"]
                self._steps.append((node, library.prepare(node), places))
        try:
            self._paths, self._wanted = Paths(ordered), [self._place(name) for name in wanted if name[0] != "^"]
        except _MALFORMED as error:
            raise DataError(f"{library.source} is damaged: {error!r}") from None

    def _place(self, reference: str) -> tuple[str, int]:
        name, *rest = reference.split(":")
        place, node = int(rest[-1]) if rest else 0, self._nodes.get(name)
        if len(rest) == 2 and node is not None and node.op in self._library.functions:
            place += [x.name for x in self._library.functions[node.op].signature.output_arg].index(rest[0])
        elif len(rest) == 2 and node is not None:
            outputs = signature_of(node.op).outputs
            before = outputs[: [each.label for each in outputs].index(rest[0])]
            place += sum(length(each, lambda key: attribute(node.attr[key])) for each in before)
        return name, place

    def run(self, inputs: Sequence[object]) -> list[Any]:
        """The order of the steps stands for control inputs."""
        library, results = self._library, dict[str, Any]()
        if len(inputs) != len(self._given):
            raise DataError(f"{library.source} is damaged: a function of {len(self._given)} is given {len(inputs)}.")
        for (name, reference), x in zip(self._given, inputs, strict=True):
            results.setdefault(name, {})[self._place(reference)[1]] = x

        def value(reference: str) -> Any:
            name, place = self._place(reference)
            return results[name][place]

        eager = tf.executing_eagerly()
        for node, function, places in self._steps:
            try:
                given = [results[name][place] for name, place in places]
                results[node.name] = outputs_of(self._paths.apply(node, function, given, value))
            except _MALFORMED:
                with library.blaming(node):
                    raise
            if not eager:
                note_shapes(node, results[node.name])
        try:
            return [results[name][place] for name, place in self._wanted]
        except LookupError as error:
            raise DataError(f"{library.source} is damaged: it refers to a missing tensor ({error!r}).") from None
