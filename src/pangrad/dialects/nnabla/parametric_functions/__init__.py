"""Layers: functions that find or make their parameters in the current scope."""

from pangrad.dialects.nnabla.parameter import get_parameter, get_parameter_or_create
from pangrad.dialects.nnabla.parametric_functions._factorized import svd_affine, svd_convolution
from pangrad.dialects.nnabla.parametric_functions._layers import (
    affine,
    convolution,
    deconvolution,
    deformable_convolution,
    depthwise_convolution,
    depthwise_deconvolution,
    embed,
    parametric_function_api,
    prelu,
)
from pangrad.dialects.nnabla.parametric_functions._normalization import (
    batch_normalization,
    fused_batch_normalization,
    group_normalization,
    instance_normalization,
    layer_normalization,
    spectral_norm,
    sync_batch_normalization,
    weight_normalization,
)
from pangrad.dialects.nnabla.parametric_functions._quantized import (
    binary_connect_affine,
    binary_connect_convolution,
    binary_weight_affine,
    binary_weight_convolution,
    fixed_point_quantized_affine,
    fixed_point_quantized_convolution,
    min_max_quantize,
    min_max_quantized_affine,
    min_max_quantized_convolution,
    pow2_quantized_affine,
    pow2_quantized_convolution,
)
from pangrad.dialects.nnabla.parametric_functions._recurrent import LSTMCell, gru, lstm, lstm_cell, rnn
from pangrad.dialects.nnabla.parametric_functions._transformer import (
    multi_head_attention,
    transformer,
    transformer_decode,
    transformer_encode,
)
