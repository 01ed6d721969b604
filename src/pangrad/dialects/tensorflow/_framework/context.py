"""The modes that decide what an op does: one set for the process, and one for each thread."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pangrad.core.locks import fork_safe_lock
from pangrad.dialects.kit import public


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
        self.scopes: list[Any] = []  # graphs entered with `as_default`; None stands for a stretch of eager execution
        self.taping = 0  # ops keep their history only while this is not 0
        self.tapes: list[Any] = []  # those that are recording
        self.name_scope = ""  # of eager code; a graph has its own
        self.session: Any = None  # the one that is running, whose `state` dictionary holds the values of variables
        self.default_sessions: list[Any] = []
        self.gradients_ahead = 0  # how many nodes of the running graphs may yet go backward
        self.device_scopes: tuple[Any, ...] = ()  # the arguments of the open `tf.device` scopes
        self.device: Any = None  # what they ask for together
        self.product_dtype: Any = None  # inside a Keras layer with a mixed policy, its 16-bit type
        self.notes_logits = False  # true in Keras' steps, whose cross-entropies look for the logits behind activations


context = _Context()
BUILDING = fork_safe_lock()  # held while a function is traced, so that threads don't each make its variables


@public
def executing_eagerly() -> bool:
    """Whether ops run at once, and are not added to a graph."""
    scopes = context.scopes
    return scopes[-1] is None if scopes else Behavior.eager


@contextmanager
def entered(graph: Any) -> Iterator[Any]:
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
def products_in(dtype: Any) -> Iterator[None]:
    """On a GPU, round the operands of matrix products and convolutions to a 16-bit type or, given None, don't."""
    before, context.product_dtype = context.product_dtype, dtype
    try:
        yield
    finally:
        context.product_dtype = before


def count_gradient() -> None:
    """One of the nodes ahead has gone backward."""
    context.gradients_ahead -= 1


def default_session() -> Any:
    if not context.default_sessions:
        raise ValueError("No default session is registered. Use `with session.as_default()`, or pass a session.")
    return context.default_sessions[-1]
