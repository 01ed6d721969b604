"""`tf.nn`: the functions that neural networks are made of."""

from pangrad.dialects.kit import paths
from pangrad.dialects.tensorflow._ops.activations import (
    bias_add,
    crelu,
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
from pangrad.dialects.tensorflow._ops.arrays import space_to_batch
from pangrad.dialects.tensorflow._ops.losses import (
    l2_loss,
    log_poisson_loss,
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
    weighted_moments,
    zero_fraction,
)
from pangrad.dialects.tensorflow._ops.sampled import embedding_lookup, nce_loss, sampled_softmax_loss
from pangrad.dialects.tensorflow._ops.sorting import approx_max_k, approx_min_k, in_top_k, isotonic_regression, top_k
from pangrad.dialects.tensorflow._ops.stateless import general_dropout, stateless_dropout
from pangrad.dialects.tensorflow._ops.unary import sigmoid, softplus, tanh
from pangrad.dialects.tensorflow._ops.windows import (
    atrous_conv2d,
    atrous_conv2d_transpose,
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
    dilation2d,
    erosion2d,
    max_pool,
    max_pool1d,
    max_pool2d,
    max_pool3d,
    max_pool_with_argmax,
    pool,
    separable_conv2d,
    space_to_depth,
)
from pangrad.dialects.tensorflow.distribute import compute_average_loss, scale_regularization_loss
from pangrad.dialects.tensorflow.ragged._embeddings import embedding_lookup_sparse, safe_embedding_lookup_sparse
from pangrad.dialects.tensorflow.sparse._sequences import ctc_beam_search_decoder, ctc_greedy_decoder, ctc_loss

# isort: split
from pangrad.dialects.tensorflow._ops.sorting import TopKV2  # noqa: F401  older pickles name it here

__all__ = [
    "approx_max_k", "approx_min_k", "atrous_conv2d", "atrous_conv2d_transpose", "avg_pool", "avg_pool1d", "avg_pool2d",
    "avg_pool3d", "batch_normalization", "bias_add", "compute_average_loss", "conv1d", "conv1d_transpose", "conv2d",
    "conv2d_transpose", "conv3d", "conv3d_transpose", "conv_transpose", "convolution", "crelu",
    "ctc_beam_search_decoder", "ctc_greedy_decoder", "ctc_loss", "depth_to_space", "depthwise_conv2d", "dilation2d",
    "dropout", "elu", "embedding_lookup", "embedding_lookup_sparse", "erosion2d", "gelu", "in_top_k",
    "isotonic_regression", "l2_loss", "l2_normalize", "leaky_relu", "local_response_normalization", "log_poisson_loss",
    "log_softmax", "lrn", "max_pool", "max_pool1d", "max_pool2d", "max_pool3d", "max_pool_with_argmax", "moments",
    "nce_loss", "pool", "relu", "relu6", "safe_embedding_lookup_sparse", "sampled_softmax_loss",
    "scale_regularization_loss", "selu", "separable_conv2d", "sigmoid", "sigmoid_cross_entropy_with_logits", "silu",
    "softmax", "softmax_cross_entropy_with_logits", "softplus", "softsign", "space_to_batch", "space_to_depth",
    "sparse_softmax_cross_entropy_with_logits", "swish", "tanh", "top_k", "weighted_cross_entropy_with_logits",
    "weighted_moments", "zero_fraction",
]  # fmt: skip

paths(__name__, {"experimental": {"general_dropout": general_dropout, "stateless_dropout": stateless_dropout}})
