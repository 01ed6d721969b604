"""`tf.contrib.eager`."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow import GradientTape, Variable, custom_gradient, executing_eagerly
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.placement import visible_gpus
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.scopes import storing_in
from pangrad.dialects.tensorflow._sessions.session import TASK, described_devices
from pangrad.dialects.tensorflow.compat.v1 import train
from pangrad.dialects.tensorflow.compat.v1._modes import enable_eager_execution
from pangrad.dialects.tensorflow.compat.v1._variables import make_template
from pangrad.dialects.tensorflow.compat.v1.layers import Layer
from pangrad.dialects.tensorflow.data._dataset import Dataset
from pangrad.dialects.tensorflow.train import Checkpoint

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.gradients import Gradient

__all__ = [
    "Checkpoint", "EagerVariableStore", "GradientTape", "Iterator", "Network", "Saver", "Sequential", "TensorSpec",
    "Variable", "custom_gradient", "defun", "enable_eager_execution", "executing_eagerly", "function",
    "get_optimizer_variables", "gradients_function", "implicit_gradients", "implicit_value_and_gradients",
    "in_eager_mode", "list_devices", "make_template", "num_gpus", "py_func", "value_and_gradients_function",
]  # fmt: skip

function, TensorSpec = tf.function, tf.TensorSpec
defun, py_func, in_eager_mode = tf.function, tf.py_function, tf.executing_eagerly


@public
def num_gpus() -> int:
    """How many GPUs can be used."""
    return len(visible_gpus())


@public
def list_devices() -> list[str]:
    """The names of this machine's devices."""
    return [device.name for device in described_devices(None, TASK)]


@public
def get_optimizer_variables(optimizer: train.Optimizer) -> list[Variable]:
    """An optimizer's state."""
    return optimizer.variables()


@public
def Iterator(dataset: Dataset) -> Any:
    """An iterator over a dataset in eager code."""
    return iter(dataset)


def _differentiable(value: Any, function: Callable[..., object]) -> Any:
    if value is None:
        raise ValueError(
            f"Cannot differentiate a function that returns None; did you forget to return a value from {function}?"
        )
    return value


@public
def implicit_value_and_gradients(
    f: Callable[..., object],
) -> Callable[..., tuple[Tensor, list[tuple[Gradient, Variable]]]]:
    """`f`'s value, and a (gradient, variable) pair for each trainable variable that it reads."""

    def differentiated(*args: Any, **kwargs: object) -> tuple[Any, list[Any]]:
        with tf.GradientTape() as tape:
            value = _differentiable(f(*args, **kwargs), f)
        variables = tape.watched_variables()
        if not variables:
            raise ValueError("No trainable variables were accessed while the function was being computed.")
        return value, list(zip(tape.gradient(value, variables), variables, strict=True))

    return differentiated


@public
def implicit_gradients(f: Callable[..., object]) -> Callable[..., list[tuple[Gradient, Variable]]]:
    """A function that gives a (gradient, variable) pair for each trainable variable that `f` reads."""
    return lambda *args, **kwargs: implicit_value_and_gradients(f)(*args, **kwargs)[1]


@public
def value_and_gradients_function(
    f: Callable[..., object], params: Sequence[int | str] | None = None
) -> Callable[..., tuple[Tensor, list[Gradient]]]:
    """A function that gives the value of `f` and its gradients.

    `params` are the positions or names of the arguments to differentiate by; all of them by default.
    """

    def differentiated(*args: Any, dy: TensorLike | None = None) -> tuple[Any, list[Any]]:
        names = list(inspect.signature(f).parameters) if params else []
        places = range(len(args)) if params is None else [names.index(x) if isinstance(x, str) else x for x in params]
        arguments = [tf.identity(x) if place in places else x for place, x in enumerate(args)]
        sources = [arguments[place] for place in places]
        with tf.GradientTape() as tape:
            tape.watch(sources)
            value = _differentiable(f(*arguments), f)
        return value, tape.gradient(value, sources, dy)

    return differentiated


@public
def gradients_function(
    f: Callable[..., object], params: Sequence[int | str] | None = None
) -> Callable[..., list[Gradient]]:
    """A function that gives the gradients of `f` by its arguments, or by those in `params`."""
    return lambda *args, **kwargs: value_and_gradients_function(f, params)(*args, **kwargs)[1]


class EagerVariableStore:
    """While it is the default, `get_variable` and `tf.layers` share variables by name."""

    def __init__(self) -> None:
        self._variables: dict[str, Variable] = {}

    def as_default(self) -> AbstractContextManager[None]:
        return storing_in(self._variables)

    def variables(self) -> list[Variable]:
        return sorted(self._variables.values(), key=lambda variable: variable.name)

    def trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.variables() if variable.trainable]

    def non_trainable_variables(self) -> list[Variable]:
        return [variable for variable in self.variables() if not variable.trainable]


class Saver:
    """Saves and restores eager variables by their names."""

    def __init__(self, var_list: Iterable[Variable] | Mapping[str, Variable]) -> None:
        self._saver = train.Saver(var_list)

    def save(self, file_prefix: str, global_step: Variable | int | None = None) -> str | None:
        return self._saver.save(None, file_prefix, global_step)

    def restore(self, file_prefix: str) -> None:
        self._saver.restore(None, file_prefix)


class Network(Layer):
    """A layer whose parts are named with `track_layer`."""

    def __init__(self, name: str | None = None) -> None:
        super().__init__(name=name)
        self.layers: list[Layer] = []

    def track_layer(self, layer: Layer) -> Layer:
        self.layers.append(layer)
        return layer


class Sequential(Network):
    """A network of layers and functions, each of which takes the result of the one before."""

    def __init__(self, layers_funcs: Iterable[Callable[..., Tensor]] | None = None, name: str | None = None) -> None:
        super().__init__(name)
        self._steps: list[Callable[..., Tensor]] = []
        for step in layers_funcs or ():
            self.add(step)

    def add(self, layer_func: Callable[..., Tensor]) -> None:
        self._steps.append(self.track_layer(layer_func) if isinstance(layer_func, Layer) else layer_func)

    def call(self, inputs: Tensor, training: bool | None = None) -> Any:
        for step in self._steps:
            takes = training is not None and "training" in inspect.signature(getattr(step, "call", step)).parameters
            inputs = step(inputs, training=training) if takes else step(inputs)
        return inputs


paths(__name__, {"metrics": "._eager_metrics", "python.tfe": ".eager"})
