"""`tf.contrib.slim`: contrib's layers and scopes, and loops that train and evaluate."""

from __future__ import annotations

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._framework.graph import get_default_graph
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.collections import get_collection
from pangrad.dialects.tensorflow.compat.v1.contrib.framework import (
    add_arg_scope,
    add_model_variable,
    arg_scope,
    assign_from_checkpoint,
    assign_from_checkpoint_fn,
    assign_from_values,
    assign_from_values_fn,
    create_global_step,
    current_arg_scope,
    filter_variables,
    get_global_step,
    get_local_variables,
    get_model_variables,
    get_or_create_global_step,
    get_trainable_variables,
    get_unique_variable,
    get_variables,
    get_variables_by_name,
    get_variables_by_suffix,
    get_variables_to_restore,
    has_arg_scope,
    local_variable,
    model_variable,
    nest,
    variable,
)
from pangrad.dialects.tensorflow.compat.v1.contrib.layers import (
    apply_regularization,
    avg_pool2d,
    avg_pool3d,
    batch_norm,
    bias_add,
    conv1d,
    conv2d,
    conv2d_transpose,
    conv3d,
    convolution,
    convolution2d,
    convolution2d_transpose,
    convolution3d,
    dropout,
    embed_sequence,
    flatten,
    fully_connected,
    group_norm,
    instance_norm,
    l1_l2_regularizer,
    l1_regularizer,
    l2_regularizer,
    layer_norm,
    linear,
    max_pool2d,
    max_pool3d,
    one_hot_encoding,
    optimize_loss,
    relu,
    repeat,
    separable_conv2d,
    separable_convolution2d,
    softmax,
    stack,
    sum_regularizer,
    unit_norm,
    variance_scaling_initializer,
    xavier_initializer,
    xavier_initializer_conv2d,
)

__all__ = [
    "add_arg_scope", "add_model_variable", "apply_regularization", "arg_scope", "assign_from_checkpoint",
    "assign_from_checkpoint_fn", "assign_from_values", "assign_from_values_fn", "avg_pool2d", "avg_pool3d",
    "batch_norm", "bias_add", "conv1d", "conv2d", "conv2d_transpose", "conv3d", "convolution", "convolution2d",
    "convolution2d_transpose", "convolution3d", "create_global_step", "current_arg_scope", "dropout", "embed_sequence",
    "filter_variables", "flatten", "fully_connected", "get_global_step", "get_local_variables", "get_model_variables",
    "get_or_create_global_step", "get_trainable_variables", "get_unique_variable", "get_variables",
    "get_variables_by_name", "get_variables_by_suffix", "get_variables_to_restore", "group_norm", "has_arg_scope",
    "instance_norm", "l1_l2_regularizer", "l1_regularizer", "l2_regularizer", "layer_norm", "linear", "local_variable",
    "max_pool2d", "max_pool3d", "model_variable", "nest", "one_hot_encoding", "optimize_loss", "relu", "repeat",
    "separable_conv2d", "separable_convolution2d", "softmax", "stack", "sum_regularizer", "unit_norm", "variable",
    "variance_scaling_initializer", "xavier_initializer", "xavier_initializer_conv2d",
]  # fmt: skip


paths(
    __name__,
    {
        "layers": "..layers",
        "initializers": "..layers",
        "regularizers": "..layers",
        "variables": "..framework",
        "losses": "..losses",
        "metrics": "..metrics",
        "utils": ".._outputs",
        "python.slim": ".",
    },
)
