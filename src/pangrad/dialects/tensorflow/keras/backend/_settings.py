"""Keras' settings, and the learning phase."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.graph import reset_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras import _sessions, _state
from pangrad.dialects.tensorflow.keras._arguments import data_format_of
from pangrad.dialects.tensorflow.keras._kinds import AnyTensor, Training
from pangrad.dialects.tensorflow.keras._state import Settings


@public
def backend() -> str:
    """Always "tensorflow"."""
    return "tensorflow"


@public
def floatx() -> str:
    """The name of the default type of floats."""
    return Settings.floatx


@public
def set_floatx(value: str) -> None:
    """Choose the default type of floats."""
    if value not in ("float16", "float32", "float64"):
        raise ValueError(f"`floatx` is float16, float32 or float64, not {value!r}.")
    Settings.floatx = value


@public
def epsilon() -> float:
    """The small number that keeps divisors and logarithms from zero."""
    return Settings.epsilon


@public
def set_epsilon(value: float) -> None:
    """Choose the number that `epsilon` gives."""
    Settings.epsilon = value


@public
def image_data_format() -> str:
    """The default layout of images: "channels_last" or "channels_first"."""
    return Settings.data_format


@public
def set_image_data_format(data_format: str) -> None:
    """Choose the default layout of images."""
    Settings.data_format = data_format_of(data_format)


@public
def learning_phase() -> int | Tensor:
    """Whether layers are training, where nothing else tells them."""
    phase = _state.calls.training if _state.calls.training is not None else Settings.learning_phase
    phase = _state.phase_of_graph() if phase is None else phase
    return 0 if phase is None else phase


@public
def set_learning_phase(value: int) -> None:
    """Choose whether layers train, where nothing else tells them."""
    Settings.learning_phase = bool(value)


@public
@contextmanager
def learning_phase_scope(value: int) -> Iterator[None]:
    """`set_learning_phase` for a `with` block."""
    before, Settings.learning_phase = Settings.learning_phase, bool(value)
    try:
        yield
    finally:
        Settings.learning_phase = before


@public
def clear_session() -> None:
    """Forget the default graph and session, the learning phase, and the numbers in layers' names."""
    _state.reset_uids()
    Settings.learning_phase = None
    _sessions.set_session(None)
    reset_default_graph()


def _as_function(x: AnyTensor | Callable[[], AnyTensor]) -> Callable[[], AnyTensor]:
    return x if callable(x) else lambda: x


@public
def switch(
    condition: AnyTensor,
    then_expression: AnyTensor | Callable[[], AnyTensor],
    else_expression: AnyTensor | Callable[[], AnyTensor],
) -> tf.Tensor:
    """One of two tensors or functions' results, for the whole or for each row, as the condition says."""
    yes, no = _as_function(then_expression), _as_function(else_expression)
    if isinstance(condition, int) or not condition.shape.rank:
        return _state.choose(condition, yes, no)
    chosen = yes()
    spare = [None] * (chosen.shape.rank - condition.shape.rank)
    return tf.where(tf.cast(condition, "bool")[(..., *spare)], chosen, no())


@public
def in_train_phase(x: AnyTensor, alt: AnyTensor | Callable[[], AnyTensor], training: Training = None) -> tf.Tensor:
    """`x` in training, and `alt` otherwise."""
    return switch(learning_phase() if training is None else training, x, alt)


@public
def in_test_phase(x: AnyTensor, alt: AnyTensor | Callable[[], AnyTensor], training: Training = None) -> tf.Tensor:
    """`alt` in training, and `x` otherwise."""
    return in_train_phase(alt, x, training)
