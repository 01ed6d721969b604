"""The modes that decide what an op does: one set for the process, and one for each thread."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any, TypeVar

from pangrad.core.locks import fork_safe_lock
from pangrad.dialects.kit import public

if TYPE_CHECKING:
    import numpy as np

    from pangrad.core.trees import Tree
    from pangrad.dialects.tensorflow._framework.graph import Graph
    from pangrad.dialects.tensorflow._framework.placement import DeviceScope, Request
    from pangrad.dialects.tensorflow._runtime.tape import GradientTape
    from pangrad.dialects.tensorflow._sessions.session import Session

T = TypeVar("T")
GraphT = TypeVar("GraphT", bound="Graph | None")


class Behavior:
    """The switches between 1.x and 2.x. All start as in 2.x."""

    eager = True  # False sends ops to the global default graph
    v2_shapes = True  # False: `shape[0]` is a Dimension, and an unknown size prints as ?
    tensor_equality = True  # False: `==` is identity, and tensors can be hashed
    functions_eagerly = False
    release_1 = False  # True under `--tf1`
    global_graph: Any = None  # where ops go that are outside any graph and don't run at once


class _Context(threading.local):
    def __init__(self) -> None:
        self.scopes: list[Graph | None] = []  # those entered with `as_default`; None is a stretch of eager execution
        self.taping = 0  # ops keep their history only while this is not 0
        self.tapes: list[GradientTape] = []  # those that are recording
        self.name_scope = ""  # of eager code; a graph has its own
        self.session: Any = None  # the one that is running, whose `state` dictionary holds the values of variables
        self.evaluated: Callable[[Tree], Tree] | None = None  # puts values in place of a 1.x graph's tensors, for Keras
        self.default_sessions: list[Session] = []
        self.gradients_ahead = 0  # how many nodes of the running graphs may yet go backward
        self.device_scopes: tuple[DeviceScope, ...] = ()  # the arguments of the open `tf.device` scopes
        self.device: Request | None = None  # what they ask for together
        self.product_dtype: np.dtype[np.generic] | None = None  # the 16-bit type of a Keras layer's mixed policy
        self.notes_logits = False  # true in Keras' steps, whose cross-entropies look for the logits behind activations


context = _Context()
BUILDING = fork_safe_lock()  # held while a function is traced, so that threads don't each make its variables


@public
def executing_eagerly() -> bool:
    """Whether ops run at once, and are not added to a graph."""
    scopes = context.scopes
    return scopes[-1] is None if scopes else Behavior.eager


@contextmanager
def entered(graph: GraphT) -> Iterator[GraphT]:
    """Send ops to `graph` or, given None, run them at once."""
    context.scopes.append(graph)
    try:
        yield graph
    finally:
        context.scopes.pop()


@contextmanager
def keeping_history() -> Iterator[None]:
    """Leave it to the engine's own grad mode whether ops go on the tape, as if a GradientTape were recording."""
    context.taping += 1
    try:
        yield
    finally:
        context.taping -= 1


@contextmanager
def products_in(dtype: np.dtype[np.generic] | None) -> Iterator[None]:
    """On a GPU, round the operands of matrix products and convolutions to a 16-bit type or, given None, don't."""
    before, context.product_dtype = context.product_dtype, dtype
    try:
        yield
    finally:
        context.product_dtype = before


@contextmanager
def setting(variable: ContextVar[T], value: T) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def count_gradient() -> None:
    """One of the nodes ahead has gone backward."""
    context.gradients_ahead -= 1


def default_session() -> Session:
    if not context.default_sessions:
        raise ValueError("No default session is registered. Use `with session.as_default()`, or pass a session.")
    return context.default_sessions[-1]
