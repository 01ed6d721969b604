"""Functions that add a layer, and its parameters, to a program."""

from pangrad.dialects.paddle.static._building import create_parameter
from pangrad.dialects.paddle.static._control import case, cond, switch_case, while_loop
from pangrad.dialects.paddle.static._host import py_func
from pangrad.dialects.paddle.static.nn._layers import (
    batch_norm,
    bilinear_tensor_product,
    conv2d,
    conv2d_transpose,
    conv3d,
    embedding,
    fc,
    group_norm,
    instance_norm,
    layer_norm,
    prelu,
)
from pangrad.dialects.paddle.static.nn._sequences import (
    sequence_concat,
    sequence_conv,
    sequence_expand,
    sequence_expand_as,
    sequence_first_step,
    sequence_last_step,
    sequence_pad,
    sequence_pool,
    sequence_reshape,
    sequence_reverse,
    sequence_softmax,
    sequence_unpad,
)
