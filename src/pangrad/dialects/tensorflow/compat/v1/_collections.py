"""A graph's collections, and the ops that initialize the variables in them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.context import context, executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import Graph, get_default_graph, group, outermost_graph
from pangrad.dialects.tensorflow._framework.op import Opaque, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import from_array

__all__ = [
    "GraphKeys", "add_to_collection", "add_to_collections", "all_variables", "get_collection", "get_collection_ref",
    "global_variables", "global_variables_initializer", "initialize_all_tables", "initialize_all_variables",
    "initialize_local_variables", "initialize_variables", "is_variable_initialized", "local_variables",
    "local_variables_initializer", "model_variables", "moving_average_variables", "report_uninitialized_variables",
    "tables_initializer", "trainable_variables", "variables_initializer",
]  # fmt: skip


class GraphKeys:
    GLOBAL_VARIABLES = VARIABLES = "variables"
    LOCAL_VARIABLES = "local_variables"
    METRIC_VARIABLES = "metric_variables"
    MODEL_VARIABLES = "model_variables"
    TRAINABLE_VARIABLES = "trainable_variables"
    TRAINABLE_RESOURCE_VARIABLES = "trainable_resource_variables"
    MOVING_AVERAGE_VARIABLES = "moving_average_variables"
    GLOBAL_STEP = "global_step"
    EVAL_STEP = "eval_step"
    SUMMARIES = "summaries"
    SUMMARY_OP = "summary_op"
    QUEUE_RUNNERS = "queue_runners"
    TABLE_INITIALIZERS = "table_initializer"
    ASSET_FILEPATHS = "asset_filepaths"
    REGULARIZATION_LOSSES = "regularization_losses"
    WEIGHTS = "weights"
    BIASES = "biases"
    ACTIVATIONS = "activations"
    UPDATE_OPS = "update_ops"
    LOSSES = "losses"
    SAVERS = "savers"
    SAVEABLE_OBJECTS = "saveable_objects"
    TRAIN_OP = "train_op"
    INIT_OP = "init_op"
    LOCAL_INIT_OP = "local_init_op"
    READY_OP = "ready_op"


def home_graph() -> Graph:
    """The graph that keeps collections. A function that is traced inside a graph shares that graph's."""
    return outermost_graph() or get_default_graph()


def add_to_collection(name: str, value: Any) -> None:
    home_graph().add_to_collection(name, value)


def add_to_collections(names: Any, value: Any) -> None:
    home_graph().add_to_collections(names, value)


def get_collection(key: str, scope: str | None = None) -> list[Any]:
    return home_graph().get_collection(key, scope)


def get_collection_ref(key: str) -> list[Any]:
    return home_graph().get_collection_ref(key)


def global_variables(scope: str | None = None) -> list[Any]:
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


def local_variables(scope: str | None = None) -> list[Any]:
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


def trainable_variables(scope: str | None = None) -> list[Any]:
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


def model_variables(scope: str | None = None) -> list[Any]:
    return get_collection(GraphKeys.MODEL_VARIABLES, scope)


def moving_average_variables(scope: str | None = None) -> list[Any]:
    return get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, scope)


def variables_initializer(var_list: Iterable[Any], name: str = "init") -> Any:
    return None if executing_eagerly() else group(*[variable.initializer for variable in var_list], name=name)


def global_variables_initializer() -> Any:
    return variables_initializer(global_variables())


def local_variables_initializer() -> Any:
    return variables_initializer(local_variables())


def tables_initializer(name: str = "init_all_tables") -> Any:
    return group(*get_collection(GraphKeys.TABLE_INITIALIZERS), name=name)


def _has_value(variable: Any) -> bool:
    return variable._graph is None or id(variable) in context.session.state


@op("IsVariableInitialized", result=lambda variable: TensorSpec((), dtypes.bool), stateful=True)
def is_variable_initialized(variable: Opaque, name: str | None = None) -> Any:
    return from_array(_has_value(variable))


@op("report_uninitialized_variables", result=lambda variables: TensorSpec([None], dtypes.string), stateful=True)
def _uninitialized(variables: Opaque, name: str | None = None) -> Any:
    return from_array(np.array([x._name for x in variables if not _has_value(x)], object), dtypes.string)


def report_uninitialized_variables(var_list: Any = None, name: str | None = None) -> Any:
    return _uninitialized(global_variables() + local_variables() if var_list is None else list(var_list), name=name)


all_variables, initialize_variables = global_variables, variables_initializer
initialize_all_variables, initialize_local_variables = global_variables_initializer, local_variables_initializer
initialize_all_tables = tables_initializer
