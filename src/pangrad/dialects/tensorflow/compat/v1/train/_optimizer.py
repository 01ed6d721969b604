"""The base of 1.x optimizers: gradients, slots, and one node that updates all the variables."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow._framework.annotations import Nested, TensorLike
from pangrad.dialects.tensorflow._framework.graph import Graph, outermost_graph
from pangrad.dialects.tensorflow._framework.placement import beside
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.replicas import combined
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.averages import new_slot
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys, get_collection_ref, trainable_variables
from pangrad.dialects.tensorflow._sessions.scopes import name_scope

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._ops.slices import IndexedSlices
    from pangrad.dialects.tensorflow._runtime.gradients import Gradient


class Optimizer:
    """The base of 1.x's optimizers.

        train_op = tf.train.AdamOptimizer(1e-3).minimize(loss, global_step)

    A subclass defines `_update`, or as in TensorFlow `_create_slots`, `_prepare`, `_apply_dense` and their kin.
    """

    GATE_NONE, GATE_OP, GATE_GRAPH = range(3)

    def __init__(self, use_locking: bool, name: str) -> None:
        self._use_locking, self._name = use_locking, name
        self._slots: dict[str, dict[int, Variable]] = {}  # by name, then by the id of the variable
        self._non_slots: dict[tuple[str, Graph | None], Variable] = {}  # by name and graph
        self._primaries: dict[int, Variable] = {}

    def get_name(self) -> str:
        return self._name

    def get_slot_names(self) -> list[str]:
        return sorted(self._slots)

    def get_slot(self, var: Variable, name: str) -> Variable | None:
        """The state of this name that the optimizer keeps for a variable, such as its "momentum"."""
        return self._slots.get(name, {}).get(id(var))

    def variables(self) -> list[Variable]:
        slots = [slot for by_variable in self._slots.values() for slot in by_variable.values()]
        found = [x for x in (*slots, *self._non_slots.values()) if x._graph is outermost_graph()]
        return sorted(found, key=lambda variable: variable.name)

    def _checkpoint_children(self) -> dict[str, Variable]:
        return {name: x for (name, graph), x in self._non_slots.items() if graph is outermost_graph()}

    def _checkpoint_slots(self) -> list[tuple[str, Variable, Variable]]:
        return [(name, self._primaries[key], x) for name in sorted(self._slots) for key, x in self._slots[name].items()]

    @hints("gate_gradients", "aggregation_method", "colocate_gradients_with_ops")
    def minimize(
        self, loss: TensorLike, global_step: Variable | None = None, var_list: Nested | None = None,
        gate_gradients: int = GATE_OP, aggregation_method: int | None = None, colocate_gradients_with_ops: bool = False,
        name: str | None = None, grad_loss: TensorLike | None = None,
    ) -> Operation | Any:  # fmt: skip
        """An op that moves the variables, by default all trainable ones, to lower the loss, and counts the step."""
        pairs = self.compute_gradients(loss, var_list=var_list, grad_loss=grad_loss)
        return self.apply_gradients(pairs, global_step=global_step, name=name)

    @hints("gate_gradients", "aggregation_method", "colocate_gradients_with_ops")
    def compute_gradients(
        self, loss: TensorLike, var_list: Nested | None = None, gate_gradients: int = GATE_OP,
        aggregation_method: int | None = None, colocate_gradients_with_ops: bool = False,
        grad_loss: TensorLike | None = None,
    ) -> list[tuple[Gradient, Variable]]:  # fmt: skip
        """Pairs of a gradient and its variable. In eager code, `loss` is a function that computes it."""
        if callable(loss):
            with tf.GradientTape() as tape:
                tape.watch(var_list or [])
                value = loss()
            variables = list(tape.watched_variables()) if var_list is None else tf.nest.flatten(var_list)
            return list(zip(tape.gradient(value, variables, grad_loss), variables, strict=True))
        if tf.executing_eagerly():
            raise RuntimeError("`loss` passed to Optimizer.compute_gradients should be a function in eager execution.")
        variables = trainable_variables() if var_list is None else tf.nest.flatten(var_list)
        if not variables:
            raise ValueError("No variables to optimize.")
        return list(zip(tf.gradients(loss, variables, grad_loss), variables, strict=True))

    def apply_gradients(
        self, grads_and_vars: Iterable[tuple[Gradient, Variable]], global_step: Variable | None = None,
        name: str | None = None,
    ) -> Operation | Any:  # fmt: skip
        """An op that updates each variable by its gradient, and then adds 1 to `global_step`."""
        given = combined(grads_and_vars)
        if not given:
            raise ValueError("No variables provided.")
        pairs = [(_as_gradient(grad, variable), variable) for grad, variable in given if grad is not None]
        if not pairs:
            raise ValueError(f"No gradients provided for any variable: {[variable.name for _, variable in given]}.")
        with tf.init_scope():
            self._create_slots([variable for _, variable in pairs])
        with name_scope(name, self._name) as scope:
            done = self._update(pairs)
            for _, variable in pairs:
                if variable.constraint is not None:
                    with tf.control_dependencies([done]):
                        done = variable.assign(variable.constraint(variable))
            with tf.control_dependencies([done]):
                if global_step is None or global_step._graph is None:
                    done = tf.group(None if global_step is None else global_step.assign_add(1), name=scope)
                else:
                    done = global_step.assign_add(1, name=scope).op
        if not tf.executing_eagerly():
            get_collection_ref(GraphKeys.TRAIN_OP).append(done)
        return done

    def _update(self, pairs: Sequence[tuple[Tensor | IndexedSlices, Variable]]) -> Operation | Tensor | Variable | None:
        self._prepare()
        return self._finish([self._apply(grad, variable) for grad, variable in pairs], "update")

    def _apply(self, grad: Tensor | IndexedSlices, var: Variable) -> Operation | Tensor | Variable | None:
        """TensorFlow has a method of each kind for resource variables too. A subclass may define either."""
        if isinstance(grad, tf.IndexedSlices):
            if hasattr(self, "_apply_sparse_duplicate_indices"):
                return self._apply_sparse_duplicate_indices(grad, var)
            if hasattr(self, "_apply_sparse"):
                return self._apply_sparse(_merged(grad), var)
            if hasattr(self, "_resource_apply_sparse"):
                merged = _merged(grad)
                return self._resource_apply_sparse(merged.values, var, merged.indices)
        own = type(self)._apply_dense is not Optimizer._apply_dense
        apply = self._apply_dense if own else getattr(self, "_resource_apply_dense", self._apply_dense)
        return apply(tf.convert_to_tensor(grad), var)

    def _create_slots(self, var_list: Sequence[Variable]) -> None:
        pass

    def _prepare(self) -> None:
        pass

    def _apply_dense(self, grad: Tensor, var: Variable) -> Operation | Tensor | Variable | None:
        raise NotImplementedError(f"{type(self).__name__} must define `_apply_dense`.")

    def _finish(self, update_ops: Sequence[object], name_scope: str) -> Operation | Tensor | Variable | None:
        return tf.group(*update_ops, name=name_scope)

    def _get_or_make_slot(
        self, var: Variable, val: TensorLike | Callable[[], TensorLike], slot_name: str, op_name: str
    ) -> Variable:
        slots = self._slots.setdefault(slot_name, {})
        if id(var) not in slots:
            with beside(var):
                slots[id(var)], self._primaries[id(var)] = new_slot(var._name, var.dtype, val, op_name), var
        return slots[id(var)]

    def _zeros_slot(self, var: Variable, slot_name: str, op_name: str) -> Variable:
        return self._get_or_make_slot(var, lambda: tf.zeros(var.shape, var.dtype), slot_name, op_name)

    @hints("colocate_with")
    def _create_non_slot_variable(
        self, initial_value: TensorLike, name: str, colocate_with: Variable | None = None
    ) -> Variable:
        key = (name, outermost_graph())
        if key not in self._non_slots:
            self._non_slots[key] = Variable(initial_value, trainable=False, name=name)
        return self._non_slots[key]

    @hints("graph")
    def _get_non_slot_variable(self, name: str, graph: Graph | None = None) -> Any:
        return self._non_slots.get((name, outermost_graph()))

    def _call_if_callable(self, param: Any | Callable[[], Any]) -> Any:
        return param() if callable(param) else param


def _merged(grad: IndexedSlices) -> IndexedSlices:
    """The same gradient, with each row once."""
    rows, places = tf.unique(grad.indices)
    return tf.IndexedSlices(tf.math.unsorted_segment_sum(grad.values, places, tf.size(rows)), rows, grad.dense_shape)


def _as_gradient(grad: TensorLike, variable: Variable) -> Tensor | IndexedSlices:
    if isinstance(grad, tf.IndexedSlices):
        shape = tf.shape(variable) if grad.dense_shape is None else grad.dense_shape
        return tf.IndexedSlices(grad.values, grad.indices, shape)
    grad = tf.convert_to_tensor(grad, variable.dtype)
    if not variable.shape.is_compatible_with(grad.shape):
        raise ValueError(f"The gradient for {variable.name} must have its shape {variable.shape}, not {grad.shape}.")
    return grad
