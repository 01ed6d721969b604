"""`tf.nn` of 1.x."""

from pangrad.dialects.kit import ON_FIRST_USE
from pangrad.dialects.tensorflow._ops.sampled import log_uniform_candidate_sampler, uniform_candidate_sampler
from pangrad.dialects.tensorflow.compat.v1.nn._activations import (
    batch_norm_with_global_normalization,
    crelu,
    dropout,
    embedding_lookup,
    fused_batch_norm,
    l2_normalize,
    log_softmax,
    moments,
    relu_layer,
    softmax,
    xw_plus_b,
)
from pangrad.dialects.tensorflow.compat.v1.nn._losses import (
    ctc_beam_search_decoder,
    ctc_loss,
    in_top_k,
    nce_loss,
    sampled_softmax_loss,
    softmax_cross_entropy_with_logits,
    softmax_cross_entropy_with_logits_v2,
    weighted_cross_entropy_with_logits,
)
from pangrad.dialects.tensorflow.compat.v1.nn._windows import (
    avg_pool,
    conv1d,
    conv2d,
    conv2d_transpose,
    conv3d,
    conv3d_transpose,
    convolution,
    depthwise_conv2d,
    max_pool,
    pool,
    separable_conv2d,
)

if ON_FIRST_USE:
    from pangrad.dialects.tensorflow.compat.v1.nn._loops import (
        bidirectional_dynamic_rnn,
        dynamic_rnn,
        raw_rnn,
        static_bidirectional_rnn,
        static_rnn,
    )


avg_pool2d = avg_pool
