"""What Keras keeps for the whole process, and for the layer calls under way in a thread."""

from __future__ import annotations

import re
import threading
import weakref
from collections import Counter
from collections.abc import Callable
from typing import TYPE_CHECKING

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.context import BUILDING, Behavior, executing_eagerly
from pangrad.dialects.tensorflow._framework.graph import get_default_graph, init_scope, name_scope, outermost_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Operators, Tensor
from pangrad.dialects.tensorflow._ops.control_flow import cond
from pangrad.dialects.tensorflow.keras._kinds import T, Tensors, Training

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow.keras._layer import Layer
    from pangrad.dialects.tensorflow.keras._weights import Holder


class Settings:
    floatx = "float32"
    policy: str | None = None
    epsilon = 1e-7
    interactive = True
    data_format = "channels_last"
    learning_phase: Training = None


class _Calls(threading.local):
    depth = 0
    training: Training = None  # as the innermost layer that was told received it
    frozen = False  # inside a layer that is not trainable
    inferring = False  # only learning the shapes of a functional model
    narrow: Layer | None = None  # the layer that was given its inputs in 16 bits
    noise: dict[tuple[int, str], Tensors] | None = None  # during a sequence, the dropout masks that all its steps share

    def __init__(self) -> None:
        self.losses: weakref.WeakKeyDictionary[Holder, list[Operators]] = (
            weakref.WeakKeyDictionary()
        )  # of each one's last call


calls = _Calls()

_name_counts: Counter[str] = Counter()


def is_version_1() -> bool:
    """Whether Keras has the defaults and spellings of TensorFlow 1.15."""
    return not Behavior.v2_shapes


def is_release_1() -> bool:
    """Whether Keras computes as 1.15's does. `disable_v2_behavior()` doesn't change that."""
    return Behavior.release_1


@public
def get_uid(prefix: str = "") -> int:
    """The next number for a prefix of names. It counts from 1, for the process or, in 1.x, for each graph."""
    graph = outermost_graph()
    counts = _name_counts if graph is None else vars(graph).setdefault("keras_name_counts", Counter())
    with BUILDING:
        counts[prefix] += 1
        return int(counts[prefix])


@public
def reset_uids() -> None:
    """Start the numbers in layers' names again."""
    _name_counts.clear()


def unique_name(prefix: str) -> str:
    count = get_uid(prefix) - 1
    return f"{prefix}_{count}" if count else prefix


def snake_case(name: str) -> str:
    """Conv2DTranspose gives conv2d_transpose, and ReLU gives re_lu."""
    snake = re.sub(r"(?<=.)(?=[A-Z][a-z])|(?<=[a-z])(?=[A-Z])", "_", name).lower()
    return "private" + snake if snake.startswith("_") else snake


def phase_of_graph() -> Tensor | None:
    """While a 1.x graph is built, its placeholder that says whether layers train. Unless it is fed, they don't."""
    if executing_eagerly() or (graph := get_default_graph()).building_function:
        return None
    if "keras_learning_phase" not in vars(graph):
        with init_scope(), name_scope(""):
            phase = tf.compat.v1.placeholder_with_default(False, (), "keras_learning_phase")
        vars(graph)["keras_learning_phase"] = phase
    return vars(graph)["keras_learning_phase"]


def choose(condition: int | Operators | None, if_true: Callable[[], T], if_false: Callable[[], T]) -> T:
    """Like tf.cond, for a flag such as `training` that is most often Python's own."""
    if condition is None or isinstance(condition, int):
        return if_true() if condition else if_false()
    return cond(condition, if_true, if_false)
