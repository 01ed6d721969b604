"""What both versions of the residual networks (He and others) are made of."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._sessions.scopes import Reuse, Scope
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.contrib import layers
from pangrad.dialects.tensorflow.compat.v1.contrib._outputs import collect_named_outputs, convert_collection_to_dict
from pangrad.dialects.tensorflow.compat.v1.contrib.framework import add_arg_scope, arg_scope

__all__ = ["Block", "conv2d_same", "resnet_arg_scope", "stack_blocks_dense", "subsample"]

Outputs: TypeAlias = tuple[Tensor, dict[str, Tensor]]  # the last layer's, and each layer's by name


class Block(NamedTuple):
    """Units in one scope: `unit_fn` makes one for each dictionary of keywords in `args`."""

    scope: str
    unit_fn: Callable[..., Tensor]
    args: Sequence[Mapping[str, int]]


@public
def subsample(inputs: Tensor, factor: int, scope: Scope | None = None) -> Tensor:
    """Every `factor`th row and column of a picture."""
    return inputs if factor == 1 else layers.max_pool2d(inputs, 1, factor, scope=scope)


@public
def conv2d_same(
    inputs: TensorLike, num_outputs: int, kernel_size: int, stride: int, rate: int = 1, scope: Scope | None = None
) -> Tensor:
    """A convolution that is padded as it would be without a stride."""
    if stride == 1:
        return layers.conv2d(inputs, num_outputs, kernel_size, 1, "SAME", rate=rate, scope=scope)
    reach = (kernel_size - 1) * rate
    sides = [reach // 2, reach - reach // 2]
    padded = tf.pad(inputs, [[0, 0], sides, sides, [0, 0]])
    return layers.conv2d(padded, num_outputs, kernel_size, stride, "VALID", rate=rate, scope=scope)


@public
@add_arg_scope
def stack_blocks_dense(
    net: Tensor, blocks: Iterable[Block], output_stride: float | None = None, outputs_collections: str | None = None
) -> Tensor:
    """The blocks, one after another. Once the strides have reached `output_stride`, later ones dilate instead."""
    stride = rate = 1
    for block in blocks:
        with v1.variable_scope(block.scope, "block") as own:
            for number, unit in enumerate(block.args, 1):
                with v1.variable_scope(f"unit_{number}"):
                    if stride == output_stride:
                        net, rate = block.unit_fn(net, rate=rate, **{**unit, "stride": 1}), rate * unit.get("stride", 1)
                    else:
                        net, stride = block.unit_fn(net, rate=1, **unit), stride * unit.get("stride", 1)
            net = collect_named_outputs(outputs_collections, own.name, net)
    if output_stride not in (None, stride):
        raise ValueError("The target output_stride cannot be reached.")
    return net


@public
def resnet_arg_scope(
    weight_decay: float = 0.0001, batch_norm_decay: float = 0.997, batch_norm_epsilon: float = 1e-5,
    batch_norm_scale: bool = True,
) -> dict[Callable[..., object], dict[str, object]]:  # fmt: skip
    """The defaults of these networks' layers, for `arg_scope`."""
    norm = {"decay": batch_norm_decay, "epsilon": batch_norm_epsilon, "scale": batch_norm_scale}
    weights = {
        "weights_regularizer": layers.l2_regularizer(weight_decay),
        "weights_initializer": layers.variance_scaling_initializer(),
    }
    with (
        arg_scope(
            [layers.conv2d],
            activation_fn=tf.nn.relu,
            normalizer_fn=layers.batch_norm,
            normalizer_params=norm,
            **weights,
        ),
        arg_scope([layers.batch_norm], **norm),
        arg_scope([layers.max_pool2d], padding="SAME") as scope,
    ):
        return scope


BARE: dict[str, Any] = {"activation_fn": None, "normalizer_fn": None}


@dataclasses.dataclass
class Version:
    """The public functions of one version, which differs in its unit, and in normalizing before each or after."""

    name: str
    unit: Callable[..., Tensor]
    normalizes_first: bool

    def block(self) -> Callable[..., Block]:
        @public(name=f"{self.name}_block")
        def block(scope: str, base_depth: int, num_units: int, stride: int) -> Block:
            """So many units, of which the last has the stride."""
            widths = {"depth": 4 * base_depth, "depth_bottleneck": base_depth}
            return Block(scope, self.unit, [widths | {"stride": x} for x in [*[1] * (num_units - 1), stride]])

        return block

    def network(self) -> Callable[..., Outputs]:
        @public(name=self.name)
        def network(
            inputs: TensorLike, blocks: Iterable[Block], num_classes: int | None = None, is_training: TensorLike = True,
            global_pool: bool = True, output_stride: float | None = None, include_root_block: bool = True,
            reuse: Reuse | None = None, scope: Scope | None = None,
        ) -> Outputs:  # fmt: skip
            """The features or, with `num_classes`, the logits of a network of these blocks; and all outputs by name."""
            with v1.variable_scope(scope, self.name, reuse=reuse) as own:
                collection = f"{own.original_name_scope}_end_points"
                with (
                    arg_scope([layers.conv2d, self.unit, stack_blocks_dense], outputs_collections=collection),
                    arg_scope([layers.batch_norm], is_training=is_training),
                ):
                    x = tf.convert_to_tensor(inputs)
                    if include_root_block:
                        x, output_stride = self._root(x), output_stride and output_stride / 4
                    x = self._top(stack_blocks_dense(x, blocks, output_stride), global_pool, num_classes)
                predictions = {} if num_classes is None else {"predictions": layers.softmax(x, scope="predictions")}
                return x, convert_collection_to_dict(collection) | predictions

        vars(network)["default_image_size"] = 224
        return network

    def _root(self, x: Tensor) -> Tensor:
        with arg_scope([layers.conv2d], **BARE if self.normalizes_first else {}):
            return layers.max_pool2d(conv2d_same(x, 64, 7, 2, scope="conv1"), 3, 2, scope="pool1")

    def _top(self, x: Tensor, global_pool: bool, num_classes: int | None) -> Tensor:
        x = layers.batch_norm(x, activation_fn=tf.nn.relu, scope="postnorm") if self.normalizes_first else x
        x = tf.reduce_mean(x, [1, 2], keepdims=True, name="pool5") if global_pool else x
        return x if num_classes is None else layers.conv2d(x, num_classes, 1, scope="logits", **BARE)

    def of_depth(self, depth: int) -> Callable[..., Outputs]:
        name, block, network = f"{self.name}_{depth}", self.block(), self.network()
        counts = {50: (3, 4, 6, 3), 101: (3, 4, 23, 3), 152: (3, 8, 36, 3), 200: (3, 24, 36, 3)}[depth]
        blocks = [block(f"block{n + 1}", 64 << n, count, 2 if n < 3 else 1) for n, count in enumerate(counts)]

        @public(name=name, doc=f"`{self.name}` with {depth} layers.")
        def sized(
            inputs: TensorLike, num_classes: int | None = None, is_training: TensorLike = True,
            global_pool: bool = True, output_stride: float | None = None, reuse: Reuse | None = None,
            scope: Scope | None = name,
        ) -> Outputs:  # fmt: skip
            return network(inputs, blocks, num_classes, is_training, global_pool, output_stride, True, reuse, scope)

        return sized
