"""Code that builds a graph of 1.x, as a function of eager tensors."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from pangrad import ops
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import Nested
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor, identity
from pangrad.dialects.tensorflow._framework.context import context, executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import Graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.custom import py_function
from pangrad.dialects.tensorflow._sessions import collections
from pangrad.dialects.tensorflow._sessions.session import Session


class WrappedFunction:
    """Part of a graph, with a session that keeps its variables. `effects` are run at each call too."""

    def __init__(self, session: Session, feeds: Nested, fetches: Nested, effects: Sequence[Operation] = ()) -> None:
        self._session, self._effects, self.graph = session, list(effects), session.graph
        self.inputs, self.structured_outputs = nest.flatten(feeds), fetches
        self.outputs = [x for x in nest.flatten(fetches) if x is not None]
        self.variables = tuple(self.graph.get_collection(collections.GraphKeys.GLOBAL_VARIABLES))

    def __call__(self, *args: Any, **kwargs: Any) -> Nested:
        given = nest.flatten(args)
        given += [kwargs.pop(x.op.name) for x in self.inputs[len(given) :] if x.op.name in kwargs]
        if kwargs or len(given) != len(self.inputs):
            raise TypeError(f"The function takes the tensors {[x.op.name for x in self.inputs]}.")
        tensors = [convert_to_tensor(value, x.dtype) for x, value in zip(self.inputs, given, strict=True)]
        found = iter(self._run(*tensors) if executing_eagerly() else self._add_call(tensors))
        return nest.map_structure(lambda x: next(found) if _has_value(x) else None, self.structured_outputs)

    def _run(self, *tensors: Tensor) -> list[Tensor]:
        values = {x.key: tensor for x, tensor in zip(self.inputs, tensors, strict=True)}
        taping = context.taping > 0 and ops.is_grad_enabled()
        found = self._session.turns.take(self._session._tensors, [*self.outputs, *self._effects], values, taping)
        return [identity(x) for x, output in zip(found, self.outputs, strict=False) if _has_value(output)]

    def _add_call(self, tensors: list[Tensor]) -> list[Tensor]:
        """In another graph, the call is one node that runs this one."""
        wanted = list(filter(_has_value, self.outputs))
        called = py_function(self._run, tensors, [x.dtype for x in wanted])
        results: list[Tensor] = called if wanted else []
        for result, x in zip(results, wanted, strict=True):
            result.set_shape(x.shape)
        return results

    def prune(self, feeds: Nested, fetches: Nested, name: str | None = None) -> WrappedFunction:
        """The function from some tensors of the graph to others. Each may be given by its name."""
        return WrappedFunction(self._session, *nest.map_structure(self.graph.as_graph_element, (feeds, fetches)))


def _has_value(fetch: object) -> bool:
    return not isinstance(fetch, Operation | None)


@public
def wrap_function(fn: Callable[..., Nested], signature: Sequence[Nested], name: str | None = None) -> WrappedFunction:
    """Run `fn` once on placeholders for the specs of `signature`. Its variables are made then, and initialized."""
    with Graph().as_default() as graph:
        arguments = nest.map_structure(
            lambda x: graph.placeholder(x, x.name) if isinstance(x, TensorSpec) else x, signature
        )
        feeds = [
            x
            for x, spec in zip(nest.flatten(arguments), nest.flatten(signature), strict=True)
            if isinstance(spec, TensorSpec)
        ]
        fetches = nest.map_structure(lambda x: x if isinstance(x, Operation | None) else identity(x), fn(*arguments))
        starts = [x.initializer for x in (*collections.global_variables(), *collections.local_variables())]
        effects = [
            each
            for each in graph.operations
            if each.type.startswith(("Assign", "Apply", "Print", "Assert"))
            and each.collector is graph.collectors[0]
            and not any(each is start or each is getattr(start, "op", None) for start in starts)
        ]
        session = Session(graph=graph)
        session.run([starts, collections.tables_initializer()])
    return WrappedFunction(session, feeds, fetches, effects)
