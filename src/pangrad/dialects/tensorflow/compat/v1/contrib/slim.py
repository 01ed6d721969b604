"""`tf.contrib.slim`: contrib's layers and scopes, and a training op."""

from __future__ import annotations

from typing import Any

import pangrad.dialects.tensorflow as _tf
from pangrad.dialects.declare import lazy, paths
from pangrad.dialects.tensorflow.compat import v1 as _v1
from pangrad.dialects.tensorflow.compat.v1.contrib.framework import *  # noqa: F403
from pangrad.dialects.tensorflow.compat.v1.contrib.layers import *  # noqa: F403


def _create_train_op(
    total_loss: Any, optimizer: Any, global_step: Any = ..., update_ops: Any = None, variables_to_train: Any = None,
    clip_gradient_norm: float = 0, check_numerics: bool = True,
) -> Any:  # fmt: skip
    """A tensor that takes a step and gives the loss."""
    global_step = _v1.train.get_or_create_global_step() if global_step is ... else global_step
    pairs = optimizer.compute_gradients(total_loss, variables_to_train)
    if clip_gradient_norm > 0:
        pairs = [(_tf.clip_by_norm(grad, clip_gradient_norm), x) for grad, x in pairs if grad is not None]
    if check_numerics:
        total_loss = _tf.debugging.check_numerics(total_loss, "LossTensor is inf or nan")
    with _tf.control_dependencies(_v1.get_collection(_v1.GraphKeys.UPDATE_OPS) if update_ops is None else update_ops):
        step = optimizer.apply_gradients(pairs, global_step)
    with _tf.control_dependencies([step]):
        return _tf.identity(total_loss, name="train_op")


def _convert_collection_to_dict(collection: str, clear_collection: bool = False) -> dict[str, Any]:
    outputs = {alias: x for x in _v1.get_collection(collection) for alias in x.aliases}
    if clear_collection:
        _v1.get_default_graph().clear_collection(collection)
    return outputs


lazy(__name__, {"..train": ["create_global_step", "get_global_step", "get_or_create_global_step"]})
paths(
    __name__,
    {
        "layers": ".layers",
        "learning": {"create_train_op": _create_train_op},
        "utils": {"convert_collection_to_dict": _convert_collection_to_dict},
    },
)
