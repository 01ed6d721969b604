"""The Transformer (Vaswani and others), with the original's names for its variables."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from pangrad.dialects.kit import publish
from pangrad.dialects.tensor2tensor._hparams import HParams
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.layers import common_hparams, common_layers
from pangrad.dialects.tensor2tensor.layers.common_layers import dense, dropped, flatten4d3d, shape_list
from pangrad.dialects.tensor2tensor.utils import registry, t2t_model
from pangrad.dialects.tensorflow._framework.op import public

if TYPE_CHECKING:
    from pangrad.dialects.tensorflow._framework.tensor import Tensor

__all__ = [
    "Transformer", "transformer_base", "transformer_base_v1", "transformer_base_v2", "transformer_base_v3",
    "transformer_small", "transformer_test", "transformer_tiny",
]  # fmt: skip

_HIDDEN = -1e9  # added to the attention scores of what must not be seen
_SPACES = 32
_ONLY = {
    "pos": "timing", "ffn_layer": "dense_relu_dense", "self_attention_type": "dot_product", "proximity_bias": False,
    "causal_decoder_self_attention": True, "unidirectional_encoder": False, "attention_variables_3d": False,
    "hard_attention_k": 0, "attention_dropout_broadcast_dims": "", "relu_dropout_broadcast_dims": "",
}  # fmt: skip


@registry.register_model
class Transformer(t2t_model.T2TModel):
    """An encoder and a decoder of attention layers, or a decoder alone for a problem without inputs."""

    def body(self, features: dict[str, Tensor]) -> Tensor | tuple[Tensor, dict[str, Tensor]]:
        hparams = self.hparams
        common_hparams.refuse_variants(hparams, _ONLY)
        memory = self._encoded(flatten4d3d(features["inputs"]), features) if self.has_input else None
        x = common_layers.shift_right_3d(flatten4d3d(features["targets"]))
        places = tf.range(shape_list(x)[1])
        future = tf.to_float(places > places[:, None]) * _HIDDEN
        x = self._stack("decoder", hparams.num_decoder_layers, x, future, memory)
        return tf.reshape(x, shape_list(features["targets"]))

    def _encoded(self, x: Tensor, features: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
        """The encoder's output, and what hides its padding from attention."""
        padding = tf.to_float(tf.equal(tf.reduce_sum(tf.abs(x), -1), 0.0))[:, None, None] * _HIDDEN
        if self.hparams.use_target_space_embedding and "target_space_id" in features:
            with tf.variable_scope("target_space_embedding"):
                spaces = tf.get_variable("kernel", [_SPACES, shape_list(x)[-1]])
            x += tf.gather(tf.identity(spaces), tf.reshape(features["target_space_id"], [-1, 1]))
        return self._stack("encoder", self.hparams.num_encoder_layers, x, padding), padding

    def _stack(
        self, name: str, layers: int, x: Tensor, bias: Tensor | None, memory: tuple[Tensor, ...] | None = None
    ) -> Tensor:
        hparams = self.hparams
        x = dropped(x + _timing(*shape_list(x)[1:]), hparams.layer_prepostprocess_dropout)
        with tf.variable_scope(name):
            for number in range(layers or hparams.num_hidden_layers):
                with tf.variable_scope(f"layer_{number}"):
                    x = self._residual("self_attention", self._attention, x, None, bias)
                    if memory is not None:
                        x = self._residual("encdec_attention", self._attention, x, *memory)
                    x = self._residual("ffn", self._feed_forward, x)
            return common_layers.layer_preprocess(x, hparams)

    def _residual(self, name: str, layer: Callable[..., Tensor], x: Tensor, *args: Tensor | None) -> Tensor:
        with tf.variable_scope(name):
            change = layer(common_layers.layer_preprocess(x, self.hparams), *args)
            return common_layers.layer_postprocess(x, change, self.hparams)

    def _feed_forward(self, x: Tensor) -> Tensor:
        hidden = dense(x, self.hparams.filter_size, activation=tf.nn.relu, name="conv1")
        return dense(dropped(hidden, self.hparams.relu_dropout), self.hparams.hidden_size, name="conv2")

    def _attention(self, x: Tensor, memory: Tensor | None, bias: Tensor | None) -> Tensor:
        hparams, memory = self.hparams, x if memory is None else memory
        key_depth = hparams.attention_key_channels or hparams.hidden_size
        value_depth = hparams.attention_value_channels or hparams.hidden_size

        def heads(source: Tensor, depth: int, name: str) -> Tensor:
            if depth % hparams.num_heads:
                raise ValueError(f"The depth of attention ({depth}) must be divisible by {hparams.num_heads} heads.")
            shape = [*shape_list(source)[:2], hparams.num_heads, depth // hparams.num_heads]
            return tf.transpose(tf.reshape(dense(source, depth, use_bias=False, name=name), shape), [0, 2, 1, 3])

        with tf.variable_scope("multihead_attention"):
            queries = heads(x, key_depth, "q") * (key_depth / hparams.num_heads) ** -0.5
            weights = tf.nn.softmax(tf.matmul(queries, heads(memory, key_depth, "k"), transpose_b=True) + bias)
            mixed = tf.matmul(dropped(weights, hparams.attention_dropout), heads(memory, value_depth, "v"))
            joined = tf.reshape(tf.transpose(mixed, [0, 2, 1, 3]), [*shape_list(x)[:2], value_depth])
            return dense(joined, hparams.hidden_size, use_bias=False, name="output_transform")


def _timing(length: int | Tensor, depth: int) -> Tensor:
    """The sines, then the cosines, of each position at rates from 1 down to 1/10,000."""
    angles = tf.to_float(tf.range(length))[:, None] * np.geomspace(1, 1e-4, depth // 2, dtype=np.float32)
    return tf.pad(tf.concat([tf.sin(angles), tf.cos(angles)], 1), [[0, 0], [0, depth % 2]])


@public
@registry.register_hparams
def transformer_base_v1() -> HParams:
    """Six layers of 512 units, each normalized after its residual sum."""
    return common_hparams.changed(
        common_hparams.basic_params1(),
        hidden_size=512, filter_size=2048, num_heads=8, attention_key_channels=0, attention_value_channels=0,
        num_hidden_layers=6, num_encoder_layers=0, num_decoder_layers=0, max_length=256,
        attention_dropout=0.0, relu_dropout=0.0, weight_decay=0.0, clip_grad_norm=0.0,
        initializer="uniform_unit_scaling", initializer_gain=1.0,
        optimizer_adam_beta1=0.9, optimizer_adam_beta2=0.98, optimizer_adam_epsilon=1e-9,
        learning_rate_decay_scheme="noam", learning_rate_warmup_steps=4000,
        shared_embedding_and_softmax_weights=True, symbol_modality_num_shards=16, use_target_space_embedding=True,
        **_ONLY,
    )  # fmt: skip


@public
@registry.register_hparams
def transformer_base_v2() -> HParams:
    """The first version, normalized before each layer and with more dropout."""
    return common_hparams.changed(
        transformer_base_v1(), layer_preprocess_sequence="n", layer_postprocess_sequence="da", attention_dropout=0.1,
        relu_dropout=0.1, learning_rate=0.2, learning_rate_warmup_steps=8000,
    )  # fmt: skip


@public
@registry.register_hparams
def transformer_base_v3() -> HParams:
    """The second version, with the schedule of its learning rate spelled out."""
    schedule = "constant*linear_warmup*rsqrt_decay*rsqrt_hidden_size"
    return common_hparams.changed(
        transformer_base_v2(), optimizer_adam_beta2=0.997, learning_rate_schedule=schedule, learning_rate_constant=2.0
    )


@public
@registry.register_hparams
def transformer_base() -> HParams:
    """The latest version of the base model."""
    return transformer_base_v3()


@public
@registry.register_hparams
def transformer_small() -> HParams:
    """Two layers of 256 units."""
    return common_hparams.changed(transformer_tiny(), hidden_size=256, filter_size=1024)


@public
@registry.register_hparams
def transformer_tiny() -> HParams:
    """Two layers of 128 units."""
    return common_hparams.changed(
        transformer_base(), num_hidden_layers=2, hidden_size=128, filter_size=512, num_heads=4
    )


@public
@registry.register_hparams
def transformer_test() -> HParams:
    """Two layers of 16 units, for trying things."""
    return common_hparams.changed(transformer_tiny(), hidden_size=16, filter_size=8, num_heads=2)


publish("tensor2tensor.models.transformer", Transformer)
