"""The tensors and operations of a graph."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.core.trees import Tree, leaves
from pangrad.dialects.kit import public
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.context import (
    Behavior,
    context,
    default_session,
    entered,
    executing_eagerly,
)
from pangrad.dialects.tensorflow._framework.shapes import Shaped, TensorShape, shape_of
from pangrad.dialects.tensorflow._framework.tensor import EagerTensor, StringTensor, Tensor, from_array
from pangrad.dialects.tensorflow.errors import InaccessibleTensorError, OperatorNotAllowedInGraphError
from pangrad.graph.deferred import Node, Outline, Symbol
from pangrad.graph.deferred.nodes import EFFECT

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.annotations import ShapeLike
    from pangrad.dialects.tensorflow._framework.graph import Graph
    from pangrad.dialects.tensorflow._framework.op import Op
    from pangrad.dialects.tensorflow._framework.placement import Request
    from pangrad.dialects.tensorflow._framework.seeds import OpSeed
    from pangrad.dialects.tensorflow._sessions.session import Session

OBJECT = np.dtype(object)
TEXT: Any = StringTensor  # in an outline, this class tells strings from other Python values


def outline_for(spec: Shaped) -> Outline:
    """The outline of anything that has a shape and a dtype."""
    dtype = spec.dtype
    cls = TEXT if dtype is dtypes.string else None if dtype.numpy == OBJECT else EagerTensor
    return Outline(spec.shape.sizes, dtype.numpy, cls)


class Operation:
    """A node of the engine's deferred graph, under its name. `reads` are the variables and eager tensors it uses."""

    request: Request | None = None  # of the device scopes in which it was made
    seed: OpSeed | None = None  # what a random op is run with in place of its argument
    start: Sequence[Tensor] = ()  # of a branch, its condition; of a loop, its first state; of a map, its batches
    blocks: Any = ()  # of those, the collector, parameters and results of each part

    def __init__(self, graph: Graph, node: Node, name: str, type_name: str) -> None:
        self.graph, self.node, self.name, self.type = graph, node, name, type_name
        self.order, self.collector = len(graph.operations), graph.collectors[-1]
        self.reads: list[Any] = []
        self.call: tuple[Op, list[Any]] | None = None  # the Op and its arguments, if it was made by one
        self.symbols = node.symbols()
        self.outputs = [] if self.symbols[0].outline is EFFECT else self.symbols
        node.name, node.operation = name, self  # type: ignore[attr-defined]

    @property
    def device(self) -> str:
        return str(self.request or "")

    @property
    def node_def(self) -> SimpleNamespace:
        """As much as a device function asks for."""
        return SimpleNamespace(name=self.name, op=self.type, device=self.device)

    @property
    def inputs(self) -> list[Symbol]:
        """The graph's tensors and variables that it takes. `node.inputs` leaves the variables out."""
        if self.call is None or self.type == "VariableV2":
            return self.node.inputs
        taken = (
            x if isinstance(x, Symbol) else getattr(x, "__dict__", {}).get("_snapshot") for x in leaves(self.call[1])
        )
        return [x for x in taken if x is not None]

    @property
    def control_inputs(self) -> list[Operation]:
        return [symbol.op for symbol in self.node.controls]  # type: ignore[attr-defined]

    def values(self) -> tuple[SymbolicTensor, ...]:
        return tuple(self.outputs)

    def run(self, feed_dict: Mapping[Any, object] | None = None, session: Session | None = None) -> None:
        (session or default_session()).run(self, feed_dict)

    def __repr__(self) -> str:
        return f"<tf.Operation {self.name!r} type={self.type}>"


class SymbolicTensor(Tensor, Symbol):
    __slots__ = ()

    @property
    def shape(self) -> TensorShape:  # type: ignore[override]
        return shape_of(self.outline.shape)

    @property
    def dtype(self) -> dtypes.DType:  # type: ignore[override]
        outline = self.outline
        if outline.dtype == OBJECT:
            return dtypes.string if outline.tensor_class is TEXT else dtypes.variant
        return dtypes.BY_NUMPY[outline.dtype]

    @property
    def op(self) -> Operation:
        return self.node.operation  # type: ignore[attr-defined]

    @property
    def graph(self) -> Graph:
        return self.op.graph

    @property
    def device(self) -> str:
        return self.op.device

    @property
    def value_index(self) -> int:
        return self.node.keys.index(self.key)

    @property
    def name(self) -> str:
        return f"{self.op.name}:{self.value_index}"

    def consumers(self) -> list[Operation]:
        return [each for each in self.graph.operations if any(x is self for x in each.inputs)]

    def set_shape(self, shape: ShapeLike) -> None:
        merged = self.shape.merge_with(shape).sizes
        if merged != self.outline.shape:
            self.outline = self.outline.with_shape(merged)

    def eval(self, feed_dict: Mapping[Any, object] | None = None, session: Session | None = None) -> Any:
        return (session or default_session()).run(self, feed_dict)

    def __tf_op__(self, function: Callable[..., Tree], args: Sequence[object], kwargs: Mapping[str, object]) -> Tree:
        """An op met this tensor in eager code, so it belongs in the tensor's graph."""
        if self.graph.building_function or not executing_eagerly():
            raise out_of_scope(self)
        if context.evaluated is not None:
            return function(*context.evaluated(args), **context.evaluated(kwargs))
        with entered(self.graph):
            return function(*args, **kwargs)

    def __hash__(self) -> int:
        if Behavior.tensor_equality and Behavior.eager and self.graph.building_function:
            raise TypeError("Tensors are unhashable. Use `tensor.ref()` as the key instead.")
        return self.key

    def __bool__(self) -> bool:
        raise OperatorNotAllowedInGraphError(
            f"Using the symbolic tensor {self.name} as a Python `bool` is not allowed: it has no value yet. "
            "Use tf.cond, or put the code in a tf.function whose source can be read."
        )

    def __len__(self) -> int:
        raise TypeError(f"len is not well defined for the symbolic tensor {self.name}. Use `x.shape` or `tf.shape(x)`.")

    def __iter__(self) -> Iterator[Tensor]:
        sizes = self.outline.shape
        if not sizes or sizes[0] is None:
            raise OperatorNotAllowedInGraphError(f"Can't iterate over {self.name}, whose length isn't known.")
        return (self[index] for index in range(sizes[0]))

    def __array__(self, dtype: np.dtype[np.generic] | None = None, copy: bool | None = None) -> np.ndarray:
        raise NotImplementedError(f"Cannot convert the symbolic tensor {self.name} to a NumPy array.")

    if not TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any:
            if name == "numpy":
                raise AttributeError("'SymbolicTensor' object has no attribute 'numpy': it has no value.", name=name)
            return super().__getattr__(name)

    def __deepcopy__(self, memo: dict[int, object]) -> SymbolicTensor:
        return self

    def _shape_text(self, form: str) -> str:
        return "" if self.outline.shape is None else form.format(self.shape)

    def __str__(self) -> str:
        return f'Tensor("{self.name}", {self._shape_text("shape={}, ")}dtype={self.dtype.name})'

    def __repr__(self) -> str:
        return f"<tf.Tensor {self.name!r} shape={self.shape} dtype={self.dtype.name}>"


def out_of_scope(x: SymbolicTensor) -> InaccessibleTensorError:
    file, line = x.node.site
    return InaccessibleTensorError(
        f"{x!r}, made at {file}:{line}, is out of scope and cannot be used here. Return it from the function, "
        "branch or loop that made it, or keep it in a tf.Variable or tf.TensorArray."
    )


@public
def get_static_value(tensor: object, partial: bool = False) -> Any:
    """The value as an array if it is known while the graph is built, else None."""
    if not isinstance(tensor, SymbolicTensor):
        return tensor.numpy() if isinstance(tensor, Tensor) else None if hasattr(tensor, "_operand") else tensor
    call, values = tensor.op.call, tensor.outline.values
    if tensor.op.type == "Const" and call is not None:
        return call[1][0].numpy()
    if values is None or None in values:
        return values if partial else None
    return from_array(values.astype(tensor.outline.dtype)).numpy()
