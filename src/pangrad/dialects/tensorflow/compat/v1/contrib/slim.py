"""`tf.contrib.slim`: contrib's layers and scopes, and a training op."""

from __future__ import annotations

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.collections import get_collection
from pangrad.dialects.tensorflow.compat.v1.contrib._training import create_train_op
from pangrad.dialects.tensorflow.compat.v1.contrib.framework import (
    add_arg_scope,
    arg_scope,
    assign_from_checkpoint_fn,
    create_global_step,
    get_global_step,
    get_model_variables,
    get_or_create_global_step,
    get_trainable_variables,
    get_variables,
    get_variables_by_name,
    get_variables_to_restore,
    model_variable,
    nest,
    variable,
)
from pangrad.dialects.tensorflow.compat.v1.contrib.layers import (
    apply_regularization,
    avg_pool2d,
    batch_norm,
    conv1d,
    conv2d,
    conv2d_transpose,
    convolution2d,
    convolution2d_transpose,
    dropout,
    embed_sequence,
    flatten,
    fully_connected,
    instance_norm,
    l1_l2_regularizer,
    l1_regularizer,
    l2_regularizer,
    layer_norm,
    linear,
    max_pool2d,
    one_hot_encoding,
    optimize_loss,
    repeat,
    separable_conv2d,
    separable_convolution2d,
    softmax,
    stack,
    variance_scaling_initializer,
    xavier_initializer,
    xavier_initializer_conv2d,
)

__all__ = [
    "add_arg_scope", "apply_regularization", "arg_scope", "assign_from_checkpoint_fn", "avg_pool2d", "batch_norm",
    "conv1d", "conv2d", "conv2d_transpose", "convolution2d", "convolution2d_transpose", "create_global_step", "dropout",
    "embed_sequence", "flatten", "fully_connected", "get_global_step", "get_model_variables",
    "get_or_create_global_step", "get_trainable_variables", "get_variables", "get_variables_by_name",
    "get_variables_to_restore", "instance_norm", "l1_l2_regularizer", "l1_regularizer", "l2_regularizer", "layer_norm",
    "linear", "max_pool2d", "model_variable", "nest", "one_hot_encoding", "optimize_loss", "repeat", "separable_conv2d",
    "separable_convolution2d", "softmax", "stack", "variable", "variance_scaling_initializer", "xavier_initializer",
    "xavier_initializer_conv2d",
]  # fmt: skip


@public(name="convert_collection_to_dict")
def _collection_as_dict(collection: str, clear_collection: bool = False) -> dict[str, Tensor]:
    """The outputs that layers have put in a collection, by the names of their scopes."""
    outputs = {alias: x for x in get_collection(collection) for alias in x.aliases}
    if clear_collection:
        get_default_graph().clear_collection(collection)
    return outputs


paths(
    __name__,
    {
        "layers": ".layers",
        "learning": {"create_train_op": create_train_op},
        "utils": {"convert_collection_to_dict": _collection_as_dict},
    },
)
