"""The switches between the behaviours of 1.x and 2.x."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pangrad.dialects.tensorflow._framework.context import Behavior
from pangrad.dialects.tensorflow._framework.graph import get_default_graph, reset_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.placement import Machine, visible_gpus

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.compat.v1._config import ConfigProto


@public(hints=("device_policy", "execution_mode"))
def enable_eager_execution(
    config: ConfigProto | None = None, device_policy: object = None, execution_mode: object = None
) -> None:
    """Run ops at once from now on. Call it before any op is made."""
    if config is not None:
        Machine.visible = visible_gpus(config)
    if Behavior.eager:
        return
    if get_default_graph().operations:
        raise ValueError("tf.enable_eager_execution must be called at program startup, before any op is made.")
    reset_default_graph()
    Behavior.eager = True


@public
def disable_eager_execution() -> None:
    """Send ops to the default graph from now on, for sessions to run."""
    Behavior.eager = False


@public
def enable_v2_tensorshape() -> None:
    """Make the sizes of a shape plain numbers or None."""
    Behavior.v2_shapes = True


@public
def disable_v2_tensorshape() -> None:
    """Make the sizes of a shape `Dimension` objects."""
    Behavior.v2_shapes = False


@public
def enable_tensor_equality() -> None:
    """Make `==` compare the values of tensors."""
    Behavior.tensor_equality = True


@public
def disable_tensor_equality() -> None:
    """Make `==` tell whether two tensors are the same object, so that they can be keys."""
    Behavior.tensor_equality = False


@public
def enable_v2_behavior() -> None:
    """Run eagerly, with the shapes and the equality of 2.x."""
    enable_eager_execution()
    Behavior.v2_shapes = Behavior.tensor_equality = True


@public
def disable_v2_behavior() -> None:
    """Build graphs, with the shapes and the equality of 1.x."""
    Behavior.eager = Behavior.v2_shapes = Behavior.tensor_equality = False


@public
def enable_resource_variables() -> None:
    """Changes nothing: there is one kind of variable."""


@public
def disable_resource_variables() -> None:
    """Changes nothing: there is one kind of variable."""


@public
def enable_control_flow_v2() -> None:
    """Changes nothing: there is one kind of control flow."""


@public
def disable_control_flow_v2() -> None:
    """Changes nothing: there is one kind of control flow."""
