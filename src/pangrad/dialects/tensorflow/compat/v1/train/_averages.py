"""Moving averages of variables and tensors."""

from __future__ import annotations

from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow.compat.v1 import _collections, initializers
from pangrad.dialects.tensorflow.compat.v1._scopes import get_variable, name_scope, variable_scope
from pangrad.dialects.tensorflow.compat.v1.train._optimizer import new_slot


def assign_moving_average(variable: Any, value: Any, decay: Any, zero_debias: bool = True, name: Any = None) -> Any:
    with name_scope(name, "AssignMovingAvg"):
        gain = tf.cast(1.0 - decay, variable.dtype)
        if not zero_debias:
            return variable.assign_sub((variable - value) * gain)
        with variable_scope(variable._name):
            biased = get_variable("biased", variable.shape, variable.dtype, initializers.zeros, trainable=False)
            count = get_variable("local_step", [], variable.dtype, initializers.zeros, trainable=False)
        return variable.assign(biased.assign_sub((biased - value) * gain) / (1 - (1 - gain) ** count.assign_add(1)))


def name_of(x: Any) -> str:
    return x._name if isinstance(x, Variable) else x.op.name


class ExponentialMovingAverage:
    def __init__(
        self, decay: Any, num_updates: Any = None, zero_debias: bool = False, name: str = "ExponentialMovingAverage"
    ) -> None:
        self._decay, self._num_updates, self._zero_debias, self.name = decay, num_updates, zero_debias, name
        self._averages: dict[Any, Variable] = {}

    def apply(self, var_list: Any = None) -> Any:
        followed = _collections.trainable_variables() if var_list is None else list(var_list)
        for x in followed:
            if x.ref() not in self._averages:
                self._start(x)
        with name_scope(self.name) as scope:
            decay = self._decay
            if self._num_updates is not None:
                count = tf.cast(self._num_updates, tf.float32)
                decay = tf.minimum(decay, (1 + count) / (10 + count))
            updates = [
                assign_moving_average(self.average(x), x, decay, self._zero_debias and not isinstance(x, Variable))
                for x in followed
            ]
            return tf.group(updates, name=scope)

    def _start(self, x: Any) -> None:
        if not x.dtype.is_floating:
            raise TypeError(f"The variables must be half, float, or double: {x.name}")
        if isinstance(x, Variable):
            _collections.add_to_collection(_collections.GraphKeys.MOVING_AVERAGE_VARIABLES, x)
        start = x.read_value if isinstance(x, Variable) else lambda: tf.zeros(x.shape, x.dtype)
        with tf.init_scope():
            self._averages[x.ref()] = new_slot(name_of(x), x.dtype, start, self.name)

    def average(self, var: Any) -> Any:
        return self._averages.get(var.ref())

    def average_name(self, var: Any) -> str:
        average = self.average(var)
        return f"{name_of(var)}/{self.name}" if average is None else name_of(average)

    def variables_to_restore(self, moving_avg_variables: Any = None) -> dict[str, Any]:
        """Names for a Saver, such that each averaged variable gets its average."""
        if moving_avg_variables is None:
            moving_avg_variables = _collections.trainable_variables() + _collections.moving_average_variables()
        names = {self.average_name(x): x for x in moving_avg_variables}
        averaged = set(map(id, moving_avg_variables))
        return {name_of(x): x for x in _collections.global_variables() if id(x) not in averaged} | names
