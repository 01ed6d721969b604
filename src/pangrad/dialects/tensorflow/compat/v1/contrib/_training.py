"""Contrib's ways to make a tensor that takes a training step and gives the loss."""

from __future__ import annotations

import functools
from collections.abc import Callable, Collection, Mapping
from typing import Any, TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import Nested, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._runtime.variables import Variable
from pangrad.dialects.tensorflow._sessions.collections import GraphKeys, get_collection
from pangrad.dialects.tensorflow._sessions.scopes import variable_scope
from pangrad.dialects.tensorflow.compat.v1 import train
from pangrad.dialects.tensorflow.compat.v1._spellings import only_default
from pangrad.dialects.tensorflow.compat.v1._variables import get_variable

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


def _multiplied(pairs: _Pairs, multipliers: _Multipliers | None) -> _Pairs:
    def scaled(grad: Any, variable: Variable) -> Any:
        keys = (variable, variable.name, variable._name)
        factor = next((multipliers[key] for key in keys if key in multipliers), None) if multipliers else None
        return grad if grad is None or factor is None else tf.scalar_mul(factor, grad)

    return [(scaled(grad, variable), variable) for grad, variable in pairs]


def _step(
    loss: TensorLike, optimizer: Any, pairs: _Pairs, global_step: Variable | None, update_ops: Nested, name: str | None
) -> Tensor:
    with tf.control_dependencies(get_collection(GraphKeys.UPDATE_OPS) if update_ops is None else update_ops):
        step = optimizer.apply_gradients(pairs, global_step)
    with tf.control_dependencies([step]):
        return tf.identity(loss, name=name)


@public(hints=("summaries", "colocate_gradients_with_ops"))
def optimize_loss(
    loss: TensorLike, global_step: Variable | None, learning_rate: TensorLike | None,
    optimizer: str | train.Optimizer | Any, gradient_noise_scale: float | None = None,
    gradient_multipliers: _Multipliers | None = None, clip_gradients: float | None = None,
    learning_rate_decay_fn: Callable[..., Any] | None = None, update_ops: Nested = None, variables: Nested = None,
    name: str | None = None, summaries: Collection[str] | None = None, colocate_gradients_with_ops: bool = False,
    increment_global_step: bool = True,
) -> Tensor:  # fmt: skip
    """A tensor that takes a step and gives the loss. `optimizer` is one, its name, or a function of the rate."""
    only_default("optimize_loss", gradient_noise_scale=gradient_noise_scale or None)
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
        pairs = _multiplied(made.compute_gradients(loss, variables), gradient_multipliers)
        if clip_gradients is not None:
            grads, _ = tf.clip_by_global_norm([grad for grad, _ in pairs], clip_gradients)
            pairs = [(grad, variable) for grad, (_, variable) in zip(grads, pairs, strict=True)]
        return _step(loss, made, pairs, global_step if increment_global_step else None, update_ops, None)


@public(hints=("summarize_gradients", "gate_gradients", "aggregation_method", "colocate_gradients_with_ops"))
def create_train_op(
    total_loss: TensorLike, optimizer: train.Optimizer, global_step: Variable | Any = ..., update_ops: Nested = None,
    variables_to_train: Nested = None, clip_gradient_norm: float = 0, summarize_gradients: bool = False,
    gate_gradients: int = 1, aggregation_method: int | None = None, colocate_gradients_with_ops: bool = False,
    gradient_multipliers: _Multipliers | None = None, check_numerics: bool = True,
) -> Tensor:  # fmt: skip
    """A tensor that runs the update ops, takes a step and gives the loss."""
    global_step = train.get_or_create_global_step() if global_step is ... else global_step
    pairs = _multiplied(optimizer.compute_gradients(total_loss, variables_to_train), gradient_multipliers)
    if clip_gradient_norm > 0:
        pairs = [(tf.clip_by_norm(grad, clip_gradient_norm), x) for grad, x in pairs if grad is not None]
    if check_numerics:
        total_loss = tf.debugging.check_numerics(total_loss, "LossTensor is inf or nan")
    return _step(total_loss, optimizer, pairs, global_step, update_ops, "train_op")
