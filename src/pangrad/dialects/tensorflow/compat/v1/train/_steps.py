"""The global step: a variable that counts the updates of a model."""

from __future__ import annotations

from contextlib import nullcontext
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Input
from pangrad.dialects.tensorflow._framework.graph import Graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys, home_graph
from pangrad.dialects.tensorflow._sessions.scopes import get_variable_scope, name_scope
from pangrad.dialects.tensorflow._sessions.session import Session


@public
def get_global_step(graph: Graph | None = None) -> Variable | Any:
    """A graph's global step, or None if it has none."""
    graph = graph or home_graph()
    named = (x for x in graph.get_collection(GraphKeys.GLOBAL_VARIABLES) if x.name == "global_step:0")
    return next(iter(graph.get_collection(GraphKeys.GLOBAL_STEP) or named), None)


@public
def create_global_step(graph: Graph | None = None) -> Variable:
    """Make a graph's global step, which starts at 0."""
    if get_global_step(graph) is not None:
        raise ValueError('"global_step" already exists.')
    with nullcontext() if graph is None else graph.as_default(), name_scope(None):
        name = f"{get_variable_scope().name}/global_step".lstrip("/")
        step = tf.Variable(0, trainable=False, name=name, dtype=tf.int64)
        home_graph().add_to_collection(GraphKeys.GLOBAL_STEP, step)
    return step


@public
def get_or_create_global_step(graph: Graph | None = None) -> Variable:
    """A graph's global step, which is made if there is none."""
    step = get_global_step(graph)
    return create_global_step(graph) if step is None else step


@public
def global_step(sess: Session, global_step_tensor: Input) -> int:
    """The value of the global step in a session."""
    return int(global_step_tensor if sess is None or tf.executing_eagerly() else sess.run(global_step_tensor))
