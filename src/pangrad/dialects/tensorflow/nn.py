"""`tf.nn`: the functions that neural networks are made of."""

from pangrad.dialects.tensorflow._ops.activations import (
    bias_add,
    dropout,
    elu,
    gelu,
    leaky_relu,
    log_softmax,
    relu,
    relu6,
    selu,
    silu,
    softmax,
    softsign,
    swish,
)
from pangrad.dialects.tensorflow._ops.losses import (
    l2_loss,
    sigmoid_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits,
    sparse_softmax_cross_entropy_with_logits,
    weighted_cross_entropy_with_logits,
)
from pangrad.dialects.tensorflow._ops.normalization import (
    batch_normalization,
    l2_normalize,
    local_response_normalization,
    lrn,
    moments,
    zero_fraction,
)
from pangrad.dialects.tensorflow._ops.sampled import embedding_lookup, nce_loss, sampled_softmax_loss
from pangrad.dialects.tensorflow._ops.sorting import in_top_k, top_k
from pangrad.dialects.tensorflow._ops.unary import sigmoid, softplus, tanh
from pangrad.dialects.tensorflow._ops.windows import (
    atrous_conv2d,
    avg_pool,
    avg_pool1d,
    avg_pool2d,
    avg_pool3d,
    conv1d,
    conv1d_transpose,
    conv2d,
    conv2d_transpose,
    conv3d,
    conv3d_transpose,
    conv_transpose,
    convolution,
    depth_to_space,
    depthwise_conv2d,
    max_pool,
    max_pool1d,
    max_pool2d,
    max_pool3d,
    pool,
    separable_conv2d,
    space_to_depth,
)
from pangrad.dialects.tensorflow.distribute import compute_average_loss, scale_regularization_loss

# isort: split
from pangrad.dialects.tensorflow._ops.sorting import TopKV2  # noqa: F401  older pickles name it here

__all__ = [
    "atrous_conv2d", "avg_pool", "avg_pool1d", "avg_pool2d", "avg_pool3d", "batch_normalization", "bias_add",
    "compute_average_loss", "conv1d", "conv1d_transpose", "conv2d", "conv2d_transpose", "conv3d", "conv3d_transpose",
    "conv_transpose", "convolution", "depth_to_space", "depthwise_conv2d", "dropout", "elu", "embedding_lookup", "gelu",
    "in_top_k", "l2_loss", "l2_normalize", "leaky_relu", "local_response_normalization", "log_softmax", "lrn",
    "max_pool", "max_pool1d", "max_pool2d", "max_pool3d", "moments", "nce_loss", "pool", "relu", "relu6",
    "sampled_softmax_loss", "scale_regularization_loss", "selu", "separable_conv2d", "sigmoid",
    "sigmoid_cross_entropy_with_logits", "silu", "softmax", "softmax_cross_entropy_with_logits", "softplus", "softsign",
    "space_to_depth", "sparse_softmax_cross_entropy_with_logits", "swish", "tanh", "top_k",
    "weighted_cross_entropy_with_logits", "zero_fraction",
]  # fmt: skip
