"""In a 1.x graph the values of weights live in a session. Keras' loops run eagerly on those values."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.dialects.tensorflow._framework.context import context, entered
from pangrad.dialects.tensorflow._framework.graph import get_default_graph, outermost_graph
from pangrad.dialects.tensorflow._framework.op import StandIn, public
from pangrad.dialects.tensorflow._framework.symbolic import SymbolicTensor
from pangrad.dialects.tensorflow._sessions.session import Session
from pangrad.graph import deferred

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.variables import Variable

UNINITIALIZED = "keras_variables"  # the collection of the variables that Keras initializes by itself
_own: list[Session | None] = [None]


@public
def set_session(session: Session | None) -> None:
    """Choose the session that holds Keras' weights in a 1.x graph."""
    _own[0] = session


@public(hints=("op_input_list",))
def get_session(op_input_list: Sequence[object] = ()) -> Session:
    """The default session, or else Keras' own. Keras' variables that have no value in it are initialized."""
    graph = outermost_graph() or get_default_graph()
    if context.default_sessions:
        session = context.default_sessions[-1]
    elif _own[0] is not None and _own[0].graph is graph:
        session = _own[0]
    else:
        session = _own[0] = Session(graph=graph)
    waiting = [x for x in session.graph.get_collection_ref(UNINITIALIZED) if id(x) not in session.state]
    if waiting:
        with session.graph.running(session):
            deferred.run([variable.initializer.symbols[0] for variable in waiting])
    return session


def track(variable: Variable) -> Variable:
    if variable._graph is not None:
        variable._graph.add_to_collection(UNINITIALIZED, variable)
    return variable


@contextmanager
def eagerly() -> Iterator[None]:
    """Run ops at once, whatever the mode."""
    before = context.session
    if outermost_graph() is not None:
        context.session = get_session()
    try:
        with entered(None):
            yield
    finally:
        context.session = before


@public
def batch_get_value(tensors: Sequence[object]) -> list[Any]:
    """The values of several variables or tensors, as arrays."""
    if any(isinstance(x, SymbolicTensor | StandIn) for x in tensors):
        return list(get_session().run(list(tensors)))
    with eagerly():
        return [x.numpy() if hasattr(x, "numpy") else x for x in tensors]


@public
def batch_set_value(tuples: Iterable[tuple[Variable, object]]) -> None:
    """Assign to variables, given pairs of a variable and its new values."""
    with eagerly():
        for variable, value in tuples:
            variable.assign(np.asarray(value, variable.dtype.as_numpy_dtype))
