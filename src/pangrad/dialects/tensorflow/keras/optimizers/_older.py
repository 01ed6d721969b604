"""The methods by which programs wrote optimizers of their own before Keras 2.11."""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras import initializers
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyDType,
    Effect,
    Rate,
    Shape,
)
from pangrad.dialects.tensorflow.keras._state import Settings
from pangrad.dialects.tensorflow.keras.optimizers import _base, schedules

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._runtime.gradients import Gradient
    from pangrad.dialects.tensorflow._runtime.variables import Variable

ApplyState = dict[tuple[str, tf.DType], dict[str, tf.Tensor]]  # numbers such as the rate, by device and dtype


class Optimizer(_base.Optimizer):
    """The base of the legacy optimizers.

    A subclass keeps its numbers with `_set_hyper`, makes its slots in `_create_slots` with `add_slot`, and moves a
    variable in `_resource_apply_dense`. That gets the gradient of a table as a whole, too.
    """

    _legacy = True

    def __init_subclass__(cls) -> None:
        if "_resource_apply_dense" in vars(cls):
            cls.update_step = Optimizer._step_by_resource_method  # type: ignore[method-assign,assignment]

    def _set_hyper(self, name: str, value: Rate) -> None:
        if name == "learning_rate":
            self.learning_rate = value
        else:
            setattr(self, name, value)

    def _get_hyper(self, name: str, dtype: AnyDType = None) -> Tensor | schedules.LearningRateSchedule:
        value = getattr(self, name)
        if isinstance(value, schedules.LearningRateSchedule):
            return value
        return tf.cast(value() if callable(value) else value, dtype or Settings.floatx)

    @property
    def _initial_decay(self) -> float:
        return float(self.decay)

    def _serialize_hyperparameter(self, value: object) -> Any:
        """Programs give the name."""
        return super()._serialize_hyperparameter(getattr(self, value) if isinstance(value, str) else value)

    def add_slot(self, var: Variable, slot_name: str, initializer: Any = "zeros", shape: Shape = None) -> Variable:
        """Make a variable that goes with `var`, unless it has one of this name."""
        slots = self._slots[id(var)]
        if slot_name not in slots:
            if isinstance(initializer, str) or callable(initializer):
                initializer = initializers.get(initializer)(var.shape if shape is None else shape, dtype=var.dtype)
            slots[slot_name] = self.add_variable_from_reference(var, slot_name, None, tf.convert_to_tensor(initializer))
        return slots[slot_name]

    def get_slot_names(self) -> list[str]:
        return list(dict.fromkeys([*super().get_slot_names(), *itertools.chain(*self._slots.values())]))

    def _create_slots(self, var_list: Sequence[Variable]) -> None: ...

    def build(self, var_list: Sequence[Variable]) -> None:
        super().build(var_list)
        with tf.init_scope():
            self._create_slots(var_list)

    def _create_all_weights(self, var_list: Sequence[Variable]) -> None:
        self.build(var_list)

    def _prepare_local(self, var_device: str, var_dtype: tf.DType, apply_state: ApplyState) -> None:
        if self._learning_rate is not None:
            apply_state[var_device, var_dtype]["lr_t"] = self._decayed_lr(var_dtype)

    def _fallback_apply_state(self, var_device: str, var_dtype: tf.DType) -> dict[str, Tensor]:
        state: ApplyState = {(var_device, var_dtype): {}}
        self._prepare_local(var_device, var_dtype, state)
        return dict(state[var_device, var_dtype])

    def _step_by_resource_method(self, gradient: Gradient, variable: Variable) -> Effect:
        if "apply_state" not in inspect.signature(self._resource_apply_dense).parameters:
            return self._resource_apply_dense(gradient, variable)
        key = variable.device, variable.dtype.base_dtype
        return self._resource_apply_dense(gradient, variable, apply_state={key: self._fallback_apply_state(*key)})

    def _resource_apply_dense(self, grad: Gradient, var: Variable, apply_state: ApplyState | None = None) -> Effect:
        """The built-in rule, at the rate in `apply_state`."""
        key = var.device, var.dtype.base_dtype
        rate = ((apply_state or {}).get(key) or self._fallback_apply_state(*key))["lr_t"]
        undecayed = rate * (1 + self.decay * tf.cast(self.iterations, rate.dtype))
        return _base._update(self, (var,), [grad], [None], self.iterations, undecayed)
