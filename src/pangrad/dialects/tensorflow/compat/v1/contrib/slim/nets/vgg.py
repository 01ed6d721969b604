"""The VGG networks (Simonyan and Zisserman), with convolutions for their dense layers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.scopes import Scope
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.contrib import layers
from pangrad.dialects.tensorflow.compat.v1.contrib._outputs import convert_collection_to_dict
from pangrad.dialects.tensorflow.compat.v1.contrib.framework import arg_scope

__all__ = ["vgg_16", "vgg_19", "vgg_a", "vgg_arg_scope"]


@public
def vgg_arg_scope(weight_decay: float = 0.0005) -> dict[Callable[..., object], dict[str, object]]:
    """The defaults of these networks' layers, for `arg_scope`."""
    penalty = layers.l2_regularizer(weight_decay)
    with arg_scope(
        [layers.conv2d, layers.fully_connected], activation_fn=tf.nn.relu, weights_regularizer=penalty
    ) as scope:
        return scope


def _network(name: str, depths: Sequence[int]) -> Callable[..., tuple[Tensor, dict[str, Tensor]]]:
    @public(name=name, doc=f"The logits of a network of {sum(depths) + 3} layers, and each layer's outputs by name.")
    def network(
        inputs: TensorLike, num_classes: int = 1000, is_training: TensorLike = True, dropout_keep_prob: float = 0.5,
        spatial_squeeze: bool = True, scope: Scope | None = name,
    ) -> tuple[Tensor, dict[str, Tensor]]:  # fmt: skip
        x: Any = inputs
        with v1.variable_scope(scope, name) as own:
            collection = f"{own.original_name_scope}_end_points"
            with arg_scope([layers.conv2d, layers.max_pool2d], outputs_collections=collection):
                for stage, (depth, width) in enumerate(zip(depths, (64, 128, 256, 512, 512), strict=True), 1):
                    x = layers.repeat(x, depth, layers.conv2d, width, 3, scope=f"conv{stage}")
                    x = layers.max_pool2d(x, 2, scope=f"pool{stage}")
                for stage, size in ((6, 7), (7, 1)):
                    x = layers.conv2d(x, 4096, size, padding="VALID", scope=f"fc{stage}")
                    x = layers.dropout(x, dropout_keep_prob, is_training=is_training, scope=f"dropout{stage}")
                x = layers.conv2d(x, num_classes, 1, activation_fn=None, normalizer_fn=None, scope="fc8")
            end_points = convert_collection_to_dict(collection)
            if spatial_squeeze:
                x = end_points[f"{own.name}/fc8"] = tf.squeeze(x, [1, 2], name="fc8/squeezed")
            return x, end_points

    vars(network)["default_image_size"] = 224
    return network


vgg_a = _network("vgg_a", (1, 1, 2, 2, 2))
vgg_16 = _network("vgg_16", (2, 2, 3, 3, 3))
vgg_19 = _network("vgg_19", (2, 2, 4, 4, 4))
