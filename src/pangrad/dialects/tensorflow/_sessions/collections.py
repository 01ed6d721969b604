"""A graph's collections, and the ops that initialize the variables in them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np

from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Opaque
from pangrad.dialects.tensorflow._framework.context import context, executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import Graph, get_default_graph, group, outermost_graph
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._runtime.variables import Variable


class GraphKeys:
    """The names of the standard collections."""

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


@public
def add_to_collection(name: str, value: object) -> None:
    """Append a value to a named list of the default graph."""
    home_graph().add_to_collection(name, value)


@public
def add_to_collections(names: str | Iterable[str], value: object) -> None:
    """Append a value to each of several collections, once."""
    home_graph().add_to_collections(names, value)


@public
def get_collection(key: str, scope: str | None = None) -> list[Any]:
    """A copy of a collection, with only the items whose names match the pattern `scope`, if it is given."""
    return home_graph().get_collection(key, scope)


@public
def get_collection_ref(key: str) -> list[Any]:
    """A collection itself, so that it can be changed."""
    return home_graph().get_collection_ref(key)


@public
def global_variables(scope: str | None = None) -> list[Variable]:
    """The variables that a Saver saves by default."""
    return get_collection(GraphKeys.GLOBAL_VARIABLES, scope)


@public
def local_variables(scope: str | None = None) -> list[Variable]:
    """The variables that last for one session only, such as the sums of metrics."""
    return get_collection(GraphKeys.LOCAL_VARIABLES, scope)


@public
def trainable_variables(scope: str | None = None) -> list[Variable]:
    """The variables that an optimizer changes by default."""
    return get_collection(GraphKeys.TRAINABLE_VARIABLES, scope)


@public
def model_variables(scope: str | None = None) -> list[Variable]:
    """The variables that are marked as part of the model, unlike those of its optimizer."""
    return get_collection(GraphKeys.MODEL_VARIABLES, scope)


@public
def moving_average_variables(scope: str | None = None) -> list[Variable]:
    """The variables of which an ExponentialMovingAverage keeps averages."""
    return get_collection(GraphKeys.MOVING_AVERAGE_VARIABLES, scope)


@public
def variables_initializer(var_list: Iterable[Variable], name: str = "init") -> Operation | None:
    """An op that gives these variables their initial values."""
    return None if executing_eagerly() else group(*[variable.initializer for variable in var_list], name=name)


@public
def global_variables_initializer() -> Operation | None:
    """An op that gives all global variables their initial values. Run it before anything that reads them."""
    return variables_initializer(global_variables())


@public
def local_variables_initializer() -> Operation | None:
    """An op that gives all local variables their initial values, and so resets metrics."""
    return variables_initializer(local_variables())


@public
def tables_initializer(name: str = "init_all_tables") -> Operation | None:
    """An op that fills all lookup tables."""
    return group(*get_collection(GraphKeys.TABLE_INITIALIZERS), name=name)


def _has_value(variable: Variable) -> bool:
    return variable._graph is None or id(variable) in context.session.state


@op("IsVariableInitialized", result=lambda variable: TensorSpec((), dtypes.bool), stateful=True)
def is_variable_initialized(variable: Opaque, name: str | None = None) -> Tensor:
    """Whether the variable has a value in the running session."""
    return from_array(_has_value(variable))


@op("report_uninitialized_variables", result=lambda variables: TensorSpec([None], dtypes.string), stateful=True)
def _uninitialized(variables: Opaque, name: str | None = None) -> Tensor:
    return from_array(np.array([x._name for x in variables if not _has_value(x)], object), dtypes.string)


@public
def report_uninitialized_variables(var_list: Iterable[Variable] | None = None, name: str | None = None) -> Tensor:
    """The names of the variables that have no value in the running session."""
    return _uninitialized(global_variables() + local_variables() if var_list is None else list(var_list), name=name)
