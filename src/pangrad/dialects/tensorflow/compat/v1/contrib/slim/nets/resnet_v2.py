"""The residual networks that normalize before each unit."""

from __future__ import annotations

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.scopes import Scope
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.contrib import layers
from pangrad.dialects.tensorflow.compat.v1.contrib._outputs import collect_named_outputs
from pangrad.dialects.tensorflow.compat.v1.contrib.framework import add_arg_scope
from pangrad.dialects.tensorflow.compat.v1.contrib.slim.nets.resnet_utils import (
    BARE,
    Version,
    conv2d_same,
    resnet_arg_scope,
    subsample,
)

__all__ = [
    "bottleneck", "resnet_arg_scope", "resnet_v2", "resnet_v2_50", "resnet_v2_101", "resnet_v2_152", "resnet_v2_200",
    "resnet_v2_block",
]  # fmt: skip


@public
@add_arg_scope
def bottleneck(
    inputs: Tensor, depth: int, depth_bottleneck: int, stride: int, rate: int = 1,
    outputs_collections: str | None = None, scope: Scope | None = None,
) -> Tensor:  # fmt: skip
    """The inputs plus three convolutions of them, of which the middle one is narrow and has the stride."""
    with v1.variable_scope(scope, "bottleneck_v2") as own:
        x, same = layers.batch_norm(inputs, activation_fn=tf.nn.relu, scope="preact"), int(inputs.shape[-1]) == depth
        shortcut = (
            subsample(inputs, stride, "shortcut")
            if same
            else layers.conv2d(x, depth, 1, stride, scope="shortcut", **BARE)
        )
        x = conv2d_same(
            layers.conv2d(x, depth_bottleneck, 1, scope="conv1"), depth_bottleneck, 3, stride, rate, "conv2"
        )
        outputs = shortcut + layers.conv2d(x, depth, 1, scope="conv3", **BARE)
        return collect_named_outputs(outputs_collections, own.name, outputs)


_VERSION = Version("resnet_v2", bottleneck, normalizes_first=True)
resnet_v2, resnet_v2_block = _VERSION.network(), _VERSION.block()
resnet_v2_50, resnet_v2_101, resnet_v2_152, resnet_v2_200 = map(_VERSION.of_depth, (50, 101, 152, 200))
