"""The values that wire a functional model. They have no graph: each only knows the layer call that it came from."""

from __future__ import annotations

import weakref
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import ShapeLike
from pangrad.dialects.tensorflow._framework.context import Behavior, context, entered
from pangrad.dialects.tensorflow._framework.graph import Graph, get_current_name_scope, outermost_graph
from pangrad.dialects.tensorflow._framework.op import StandIn
from pangrad.dialects.tensorflow._framework.shapes import CompositeSpec, TensorSpec, type_spec_from_value
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor, outline_for
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow._ops.operators import bind_operators
from pangrad.dialects.tensorflow.autograph import to_graph
from pangrad.dialects.tensorflow.keras._composites import is_composite
from pangrad.dialects.tensorflow.keras._kinds import AnyDType, Lengths, Shape, Tensors
from pangrad.graph.deferred import Outline

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.keras._layer import Layer


class History(NamedTuple):
    layer: Layer
    node_index: int
    tensor_index: int


class KerasTensor(Operators, StandIn):
    """A layer's result while a model is wired. An op on it becomes a layer: `layers/_operations.py` binds that."""

    shape: Any = SymbolicTensor.shape
    dtype: Any = SymbolicTensor.dtype
    _keras_history: History
    _measured_by: Callable[..., Tensors]
    _keras_mask: KerasTensor | None = None
    _composite: CompositeSpec | None = None  # if it stands for a ragged or a sparse tensor

    def __init__(self, outline: Outline, name: str | None = None) -> None:
        self.outline, self._name, StandIn.exists = outline, name, True

    def __setstate__(self, state: dict[str, object]) -> None:
        """The first release's pickles have `name`."""
        vars(self).update({"_name": state.get("name")} | state)

    @property
    def name(self) -> str | None:
        """In the 1.x graph in which it was made, that of its tensor there."""
        graph = outermost_graph()
        is_there = graph is not None and "_keras_history" in vars(self) and self.node in _nodes_of(graph)
        return self._in_graph(graph).name if graph is not None and is_there else self._name

    @property
    def node(self) -> Node:
        return self._keras_history.layer._inbound_nodes[self._keras_history.node_index]

    @property
    def type_spec(self) -> TensorSpec | CompositeSpec:
        return self._composite or TensorSpec(self.shape, self.dtype)

    @property
    def _keras_shape(self) -> Lengths | None:
        return self.outline.shape

    def set_shape(self, shape: ShapeLike) -> None:
        self.outline = self.outline.with_shape(self.shape.merge_with(shape).sizes)

    def __hash__(self) -> int:
        return id(self)

    def __iter__(self) -> Iterator[Tensor]:
        if not self.outline.shape or self.outline.shape[0] is None:
            raise TypeError(f"Cannot iterate over {self!r}, whose length isn't known.")
        return (self[index] for index in range(self.outline.shape[0]))

    def _has_no_value(self, *_: object, **_options: object) -> NoReturn:
        raise TypeError(f"{self!r} has no value: it only wires a model. Move this code into a layer's `call`.")

    __array__ = __bool__ = __len__ = _has_no_value

    def __str__(self) -> str:
        if not Behavior.eager:
            return f'Tensor("{self._name}", shape={self.shape}, dtype={self.dtype.name})'
        spec = self._composite or TensorSpec(self.shape, self.dtype, self._name if self.node.is_input else None)
        origin = f"created by layer {self._keras_history.layer.name!r}"
        return f"KerasTensor(type_spec={spec}, name={self._name!r}, description={origin!r})"

    def __repr__(self) -> str:
        origin = f" (created by layer {self._keras_history.layer.name!r})" if "_keras_history" in vars(self) else ""
        return f"<KerasTensor: shape={self.shape} dtype={self.dtype.name}{origin}>"


bind_operators(KerasTensor)


def keras_tensors_in(structure: object) -> list[KerasTensor]:
    return [x for x in nest.flatten(structure) if type(x) is KerasTensor]


def like_spec(shape: ShapeLike, dtype: AnyDType, name: str | None = None) -> KerasTensor:
    return KerasTensor(outline_for(TensorSpec(shape, dtype)), name)


def like_composite(spec: Any, name: str | None = None) -> KerasTensor:
    result = like_spec(spec.shape, spec.dtype, name)
    result._composite = spec
    return result


def _nodes_of(graph: Graph) -> weakref.WeakSet[Node]:
    return vars(graph).setdefault("keras_nodes", weakref.WeakSet())


class Node:
    """One call of a layer on KerasTensors."""

    def __init__(self, layer: Layer, args: tuple[Tensors, ...], kwargs: dict[str, Tensors], outputs: Tensors) -> None:
        self.layer = self.outbound_layer = layer
        self.call_args, self.call_kwargs, self.outputs = args, kwargs, outputs
        self.is_input = not args
        self.keras_inputs = keras_tensors_in((args, kwargs))
        self.input_tensors = args[0] if args else outputs
        self.output_tensors = outputs
        for place, x in enumerate(nest.flatten(outputs)):
            if type(x) is KerasTensor:
                x._keras_history = History(layer, len(layer._inbound_nodes), place)
        layer._inbound_nodes.append(self)
        if (graph := outermost_graph()) is not None:
            _nodes_of(graph).add(self)
        for x in self.keras_inputs:
            x._keras_history.layer._outbound_nodes.append(self)

    @property
    def inbound_layers(self) -> Layer | list[Layer]:
        layers = [x._keras_history.layer for x in self.keras_inputs]
        return layers[0] if len(layers) == 1 else layers

    @property
    def input_shapes(self) -> Shape:
        return shapes_of(self.input_tensors)

    @property
    def output_shapes(self) -> Shape:
        return shapes_of(self.outputs)


def shapes_of(tensors: Tensors) -> Shape:
    if not nest.is_nested(tensors):
        return getattr(getattr(tensors, "shape", None), "sizes", None)
    return nest.like(tensors, [shapes_of(x) for x in nest.children(tensors)])


def infer(function: Callable[..., Tensors], *arguments: Tensors) -> Tensors:
    """Call `function` in a graph that is never run, and give KerasTensors like its results."""
    graph = Graph(building_function=True)
    graph.converter, graph.scope = to_graph, get_current_name_scope()

    def part(spec: TensorSpec) -> Tensor:
        return graph.add_node("Placeholder", None, like=outline_for(spec)).outputs[0]

    def placeholder(x: object) -> object:
        if type(x) is not KerasTensor:
            return x
        if x._composite is not None:
            return nest.map_structure(part, x._composite.template, expand_composites=True)
        tensor = graph.add_node("Placeholder", None, like=x.outline).outputs[0]
        if x._keras_mask is not None:
            tensor._keras_mask = placeholder(x._keras_mask)
        return tensor

    def described(x: Any) -> Any:
        if is_composite(x):
            return like_composite(type_spec_from_value(x))
        if not isinstance(x, Tensor) and not hasattr(x, "assign_add"):
            return x
        symbolic = isinstance(x, SymbolicTensor)
        result = KerasTensor(x.outline, x.name) if symbolic else KerasTensor(outline_for(x))
        result._keras_mask = described(getattr(x, "_keras_mask", None))
        return result

    tapes, context.tapes = context.tapes, []
    try:
        with entered(graph):
            return nest.map_structure(described, function(*nest.map_structure(placeholder, arguments)))
    finally:
        context.tapes = tapes
