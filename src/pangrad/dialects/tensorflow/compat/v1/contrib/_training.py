"""Contrib's ways to make a tensor that takes a training step and gives the loss."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Nested, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys, add_to_collection, get_collection
from pangrad.dialects.tensorflow._sessions.scopes import variable_scope
from pangrad.dialects.tensorflow.compat.v1 import summary, train
from pangrad.dialects.tensorflow.compat.v1._variables import get_variable

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._ops.slices import IndexedSlices
    from pangrad.dialects.tensorflow._runtime.gradients import Gradient
    from pangrad.dialects.tensorflow.compat.v1.train._optimizer import Optimizer

_OPTIMIZERS: dict[str, Callable[..., train.Optimizer]] = {
    "Adadelta": train.AdadeltaOptimizer,
    "Adagrad": train.AdagradOptimizer,
    "Adam": train.AdamOptimizer,
    "Ftrl": train.FtrlOptimizer,
    "Momentum": functools.partial(train.MomentumOptimizer, momentum=0.9),
    "RMSProp": train.RMSPropOptimizer,
    "SGD": train.GradientDescentOptimizer,
}
_Multipliers: TypeAlias = Mapping[Any, float]  # by variable, or by its name
_Pairs: TypeAlias = list[tuple[Any, Variable]]


@public
def multiply_gradients(grads_and_vars: _Pairs, gradient_multipliers: _Multipliers | None) -> _Pairs:
    """The pairs, with the gradients of the variables that are named multiplied by their factors."""
    multipliers = gradient_multipliers

    def scaled(grad: Gradient, variable: Variable) -> Gradient:
        keys = (variable, variable.name, variable._name)
        factor = next((multipliers[key] for key in keys if key in multipliers), None) if multipliers else None
        return grad if grad is None or factor is None else tf.scalar_mul(factor, grad)

    return [(scaled(grad, variable), variable) for grad, variable in grads_and_vars]


@public
def clip_gradient_norms(gradients_to_variables: _Pairs, max_norm: TensorLike) -> _Pairs:
    """The pairs, with each gradient scaled down to a norm of at most `max_norm`."""
    return [(None if grad is None else tf.clip_by_norm(grad, max_norm), x) for grad, x in gradients_to_variables]


@public
def clip_gradient_norms_fn(max_norm: TensorLike) -> Callable[[_Pairs], _Pairs]:
    """`clip_gradient_norms`, as a function of the pairs alone."""
    return lambda pairs: clip_gradient_norms(pairs, max_norm)


@public
def add_gradients_summaries(grads_and_vars: _Pairs) -> list[Tensor]:
    """A histogram of each gradient, and a summary of its norm."""
    found: list[tuple[str, Any]] = [
        (x.op.name, getattr(grad, "values", grad)) for grad, x in grads_and_vars if grad is not None
    ]
    return [
        made
        for name, grad in found
        for made in (
            summary.histogram(f"{name}_gradient", grad),
            summary.scalar(f"{name}_gradient_norm", tf.norm(grad)),
        )
    ]


def _with_noise(grad: Tensor | IndexedSlices, scale: float) -> Tensor | None:
    dense = None if grad is None else tf.convert_to_tensor(grad)
    return None if dense is None else dense + scale * tf.random.truncated_normal(tf.shape(dense), dtype=dense.dtype)


def _step(
    loss: TensorLike, optimizer: Optimizer, pairs: _Pairs, global_step: Variable | None, update_ops: Nested,
    name: str | None,
) -> Tensor:  # fmt: skip
    with tf.control_dependencies(get_collection(GraphKeys.UPDATE_OPS) if update_ops is None else update_ops):
        step = optimizer.apply_gradients(pairs, global_step)
    with tf.control_dependencies([step]):
        return tf.identity(loss, name=name)


@public(hints=("summaries", "colocate_gradients_with_ops"))
def optimize_loss(
    loss: TensorLike, global_step: Variable | None, learning_rate: TensorLike | None,
    optimizer: str | train.Optimizer | Any, gradient_noise_scale: float | None = None,
    gradient_multipliers: _Multipliers | None = None, clip_gradients: float | Callable[[_Pairs], _Pairs] | None = None,
    learning_rate_decay_fn: Callable[..., TensorLike] | None = None, update_ops: Nested = None,
    variables: Nested = None, name: str | None = None, summaries: Collection[str] | None = None,
    colocate_gradients_with_ops: bool = False, increment_global_step: bool = True,
) -> Tensor:  # fmt: skip
    """A tensor that takes a step and gives the loss. `optimizer` is one, its name, or a function of the rate."""
    global_step = train.get_global_step() if global_step is None else global_step
    with variable_scope(name, "OptimizeLoss"):
        if isinstance(learning_rate, float):
            learning_rate = get_variable("learning_rate", initializer=learning_rate, trainable=False)
        if learning_rate_decay_fn is not None:
            learning_rate = learning_rate_decay_fn(learning_rate, global_step)
        if isinstance(optimizer, str) and optimizer not in _OPTIMIZERS:
            raise ValueError(f"Optimizer name should be one of {list(_OPTIMIZERS)}, you provided {optimizer}.")
        made: Any = _OPTIMIZERS[optimizer] if isinstance(optimizer, str) else optimizer
        if callable(made):
            made = made() if learning_rate is None else made(learning_rate)
        pairs = made.compute_gradients(loss, variables)
        if gradient_noise_scale:
            pairs = [(_with_noise(grad, gradient_noise_scale), variable) for grad, variable in pairs]
        pairs = multiply_gradients(pairs, gradient_multipliers)
        if callable(clip_gradients):
            pairs = clip_gradients(pairs)
        elif clip_gradients is not None:
            grads, _ = tf.clip_by_global_norm([grad for grad, _ in pairs], clip_gradients)
            pairs = [(grad, variable) for grad, (_, variable) in zip(grads, pairs, strict=True)]
        return _step(loss, made, pairs, global_step if increment_global_step else None, update_ops, None)


@public(hints=("gate_gradients", "aggregation_method", "colocate_gradients_with_ops"))
def create_train_op(
    total_loss: TensorLike, optimizer: train.Optimizer, global_step: Variable | Any = ..., update_ops: Nested = None,
    variables_to_train: Nested = None, transform_grads_fn: Callable[[_Pairs], _Pairs] | None = None,
    summarize_gradients: bool = False, gate_gradients: int = 1, aggregation_method: int | None = None,
    colocate_gradients_with_ops: bool = False, check_numerics: bool = True,
) -> Tensor:  # fmt: skip
    """A tensor that runs the update ops, takes a step and gives the loss."""
    global_step = train.get_or_create_global_step() if global_step is ... else global_step
    pairs = optimizer.compute_gradients(total_loss, variables_to_train)
    pairs = transform_grads_fn(pairs) if transform_grads_fn else pairs
    if summarize_gradients:
        with tf.name_scope("summarize_grads"):
            add_gradients_summaries(pairs)
    if check_numerics:
        total_loss = tf.debugging.check_numerics(total_loss, "LossTensor is inf or nan")
    step = _step(total_loss, optimizer, pairs, global_step, update_ops, "train_op")
    add_to_collection(GraphKeys.TRAIN_OP, step)
    return step
