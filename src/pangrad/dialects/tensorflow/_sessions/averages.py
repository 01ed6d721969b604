"""Moving averages of variables and tensors, and the slots that they and optimizers keep beside variables."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Input, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Updated, Variable
from pangrad.dialects.tensorflow._sessions import collections
from pangrad.dialects.tensorflow._sessions.scopes import name_scope, stored_variable, variable_scope

__all__ = ["ExponentialMovingAverage", "assign_moving_average"]


def new_slot(primary: str, dtype: DTypeLike, start: TensorLike | Callable[[], TensorLike], name: str) -> Variable:
    """A variable named after `primary`, such as `w/Adam_1`."""
    with variable_scope(None, f"{primary}/{name}", auxiliary_name_scope=False) as scope, name_scope(None):
        return Variable(start, trainable=False, name=scope.name, dtype=dtype)


@public
def assign_moving_average(
    variable: Variable, value: TensorLike, decay: Input, zero_debias: bool = True, name: str | None = None
) -> Updated:
    """Move a variable `1 - decay` of the way to `value`, with `zero_debias` making up for its start at zero."""
    with name_scope(name, "AssignMovingAvg"):
        gain = tf.cast(1.0 - decay, variable.dtype)
        if not zero_debias:
            return variable.assign_sub((variable - value) * gain)
        with variable_scope(variable._name) as scope, name_scope(None):
            biased, count = (
                stored_variable(
                    f"{scope.name}/{part}", shape, variable.dtype, tf.zeros, None, scope.reuse, trainable=False
                )
                for part, shape in (("biased", variable.shape), ("local_step", []))
            )
        return variable.assign(biased.assign_sub((biased - value) * gain) / (1 - (1 - gain) ** count.assign_add(1)))


def name_of(x: Variable | Tensor) -> str:
    return x._name if isinstance(x, Variable) else x.op.name


class ExponentialMovingAverage:
    """Keeps, for each variable or tensor that it is applied to, an average of its past values."""

    def __init__(
        self, decay: TensorLike, num_updates: TensorLike | None = None, zero_debias: bool = False,
        name: str = "ExponentialMovingAverage",
    ) -> None:  # fmt: skip
        self._decay, self._num_updates, self._zero_debias, self.name = decay, num_updates, zero_debias, name
        self._averages: dict[Hashable, Variable] = {}

    def apply(self, var_list: Iterable[Input] | None = None) -> Operation | None:
        """Update the averages of these, or of all trainable variables. In a graph, an op that does so."""
        followed = collections.trainable_variables() if var_list is None else list(var_list)
        for x in followed:
            if x.ref() not in self._averages:
                self._start(x)
        with name_scope(self.name) as scope:
            decay = self._decay
            if self._num_updates is not None:
                count = tf.cast(self._num_updates, tf.float32)
                decay = tf.minimum(decay, (1 + count) / (10 + count))
            updates = [
                assign_moving_average(
                    self._averages[x.ref()], x, decay, self._zero_debias and not isinstance(x, Variable)
                )
                for x in followed
            ]
            return tf.group(updates, name=scope)

    def _start(self, x: Variable | Tensor) -> None:
        if not x.dtype.is_floating:
            raise TypeError(f"The variables must be half, float, or double: {x.name}")
        if isinstance(x, Variable):
            collections.add_to_collection(collections.GraphKeys.MOVING_AVERAGE_VARIABLES, x)
        start = x.initialized_value if isinstance(x, Variable) else lambda: tf.zeros(x.shape, x.dtype)
        with tf.init_scope():
            self._averages[x.ref()] = new_slot(name_of(x), x.dtype, start, self.name)

    def average(self, var: Variable) -> Variable | None:
        """The variable that holds the average."""
        return self._averages.get(var.ref())

    def average_name(self, var: Variable) -> str:
        """The name under which a checkpoint has the average."""
        average = self.average(var)
        return f"{name_of(var)}/{self.name}" if average is None else name_of(average)

    def variables_to_restore(self, moving_avg_variables: list[Variable] | None = None) -> dict[str, Variable]:
        """Names for a Saver, such that each averaged variable gets its average."""
        if moving_avg_variables is None:
            moving_avg_variables = collections.trainable_variables() + collections.moving_average_variables()
        names = {self.average_name(x): x for x in moving_avg_variables}
        averaged = set(map(id, moving_avg_variables))
        return {name_of(x): x for x in collections.global_variables() if id(x) not in averaged} | names
