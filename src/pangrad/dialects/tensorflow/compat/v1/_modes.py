"""The switches between the behaviours of 1.x and 2.x."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.tensorflow._framework.context import Behavior
from pangrad.dialects.tensorflow._framework.graph import get_default_graph, reset_default_graph
from pangrad.dialects.tensorflow._framework.placement import Machine, visible_gpus

__all__ = [
    "disable_control_flow_v2", "disable_eager_execution", "disable_resource_variables", "disable_tensor_equality",
    "disable_v2_behavior", "disable_v2_tensorshape", "enable_control_flow_v2", "enable_eager_execution",
    "enable_resource_variables", "enable_tensor_equality", "enable_v2_behavior", "enable_v2_tensorshape",
]  # fmt: skip


def enable_eager_execution(config: Any = None, device_policy: Any = None, execution_mode: Any = None) -> None:
    if config is not None:
        Machine.visible = visible_gpus(config)
    if Behavior.eager:
        return
    if get_default_graph().operations:
        raise ValueError("tf.enable_eager_execution must be called at program startup, before any op is made.")
    reset_default_graph()
    Behavior.eager = True


def disable_eager_execution() -> None:
    Behavior.eager = False


def enable_v2_tensorshape() -> None:
    Behavior.v2_shapes = True


def disable_v2_tensorshape() -> None:
    Behavior.v2_shapes = False


def enable_tensor_equality() -> None:
    Behavior.tensor_equality = True


def disable_tensor_equality() -> None:
    Behavior.tensor_equality = False


def enable_v2_behavior() -> None:
    enable_eager_execution()
    Behavior.v2_shapes = Behavior.tensor_equality = True


def disable_v2_behavior() -> None:
    Behavior.eager = Behavior.v2_shapes = Behavior.tensor_equality = False


def _one_kind() -> None:
    """There is one kind of variable, and one kind of control flow."""


enable_resource_variables = disable_resource_variables = enable_control_flow_v2 = disable_control_flow_v2 = _one_kind
