"""Without eager execution, Keras' tensors are the graph's own: programs fetch them, and use them in their losses.

Here they only wire a model, so such a use repeats the layer calls that they came from, on tensors of the 1.x graph or
on those of the step under way.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.context import BUILDING, context
from pangrad.dialects.tensorflow._framework.graph import Graph, init_scope
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras._kinds import Tensors, Training
from pangrad.dialects.tensorflow.keras._state import calls
from pangrad.dialects.tensorflow.keras._symbolic import KerasTensor, keras_tensors_in

Values = dict[int, Tensor]  # by the id of a Keras tensor


def _computed(tensors: Tensors, known: Values, for_input: Callable[[KerasTensor], Tensor]) -> Tensors:
    """With values in place of the Keras tensors. Those that it has to compute join the `known` ones."""

    def filled(structure: Tensors) -> Tensors:
        return nest.map_structure(lambda x: known[id(x)] if type(x) is KerasTensor else x, structure)

    pending = keras_tensors_in(tensors)
    while pending:
        node = pending[-1].node
        if id(pending[-1]) in known:
            pending.pop()
        elif node.is_input:
            known[id(node.outputs)] = for_input(node.outputs)
        elif needed := [x for x in node.keras_inputs if id(x) not in known]:
            pending += needed
        else:
            results = node.layer(*filled(node.call_args), **filled(node.call_kwargs))
            known |= zip(map(id, nest.flatten(node.outputs)), nest.flatten(results), strict=True)
    return filled(tensors)


def in_graph(x: KerasTensor, graph: Graph) -> Tensor:
    """The tensor that `x` is in a 1.x graph. An input is a placeholder there, unless it was given a `tensor`."""

    def for_input(start: KerasTensor) -> Tensor:
        if (given := getattr(start.node.layer, "_given_tensor", None)) is not None:
            return tf.convert_to_tensor(_computed(given, known, for_input))
        if not isinstance(start.type_spec, tf.TensorSpec):
            raise UnsupportedError(f"pangrad feeds a session no ragged or sparse Keras input: {start._name}.")
        return graph.placeholder(start.type_spec, start._name)

    with BUILDING, graph.as_default(), init_scope(), tf.name_scope(""):
        known: Values = vars(graph).setdefault("keras_tensors", {})
        vars(graph).setdefault("keras_ends", {})[id(x)] = x  # keeps all those alive whose ids are keys
        return _computed(x, known, for_input)


def with_given_tensors(inputs: Sequence[KerasTensor], fed: Sequence[Tensor]) -> list[Tensor]:
    """A value for each input. In a 1.x graph, those made by `Input(tensor=...)` need not be fed."""
    open_inputs = [x for x in inputs if not hasattr(x.node.layer, "_given_tensor")]
    if len(fed) != len(open_inputs):
        return list(fed)
    known: Values = dict(zip(map(id, open_inputs), fed, strict=True))

    def for_input(start: KerasTensor) -> Tensor:
        return as_in_this_step(_computed(vars(start.node.layer)["_given_tensor"], known, for_input))

    return _computed(list(inputs), known, for_input)


class Step:
    """What a model's Keras tensors are in one step of `fit` or `evaluate`."""

    def __init__(self) -> None:
        self.inputs: Values = {}
        self.known: Values = {}
        self._outputs: list[KerasTensor] = []
        self._training: Training = None
        self._of_graph: dict[int, Tensor] = {}

    def evaluated(self, tensors: Tensors) -> Tensors:
        """With values in place of the graph's own tensors, such as a constant that was made beside the model."""

        def value(x: object) -> object:
            if not isinstance(x, SymbolicTensor):
                return x
            if x.key not in self._of_graph:
                self._of_graph[x.key] = context.session.tensors([x], taping=bool(context.tapes))[0]
            return self._of_graph[x.key]

        return nest.map_structure(value, tensors)

    def note(self, inputs: Sequence[KerasTensor], outputs: Sequence[KerasTensor], values: Values) -> None:
        if calls.depth == 1 and not self.known:
            self.inputs, self.known = {id(x): values[id(x)] for x in inputs}, values
            self._outputs, self._training = list(outputs), calls.training

    def values_of(self, tensors: Tensors, known: Values | None = None) -> Tensors:
        def for_input(start: KerasTensor) -> Tensor:
            raise ValueError(f"A loss or a metric needs {start!r}, which is not among the inputs of the model.")

        before, calls.training = calls.training, self._training
        try:
            return _computed(tensors, self.known if known is None else known, for_input)
        finally:
            calls.training = before

    def gradients(self, output: Tensor | KerasTensor, sources: Sequence[KerasTensor]) -> list[Tensor]:
        """As a gradient penalty takes them. The way from the sources is gone again, under a tape."""
        end = next((x for x in self._outputs if self.known.get(id(x)) is output), output)
        if type(end) is not KerasTensor:
            raise UnsupportedError("Within a loss, pangrad's `K.gradients` needs an output of the model as it is.")
        values = self.values_of(list(sources))
        with tf.GradientTape() as tape:
            tape.watch(values)
            result = self.values_of(end, self.inputs | dict(zip(map(id, sources), values, strict=True)))
        return tape.gradient(result, values)


current_step: ContextVar[Step | None] = ContextVar("current_step", default=None)


@contextmanager
def stepping() -> Iterator[None]:
    step, before = Step(), context.evaluated
    token = current_step.set(step)
    try:
        context.evaluated = step.evaluated
        yield
    finally:
        context.evaluated = before
        current_step.reset(token)


def finished_step() -> Step | None:
    """The step under way, once the model has been called in it."""
    step = current_step.get()
    return step if step is not None and step.known and not calls.inferring else None


def as_in_this_step(tensors: Tensors) -> Tensors:
    step = current_step.get()
    return tensors if step is None else step.evaluated(step.values_of(tensors))


KerasTensor._in_graph = in_graph  # type: ignore[method-assign,assignment]
