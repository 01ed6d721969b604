"""How each kind of feature enters a model's body (`bottom`), and how logits for it come out (`top`)."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.tensor2tensor._tf import tf
from pangrad.dialects.tensor2tensor.layers import common_layers

if TYPE_CHECKING:
    from pangrad.dialects.tensor2tensor._hparams import HParams
    from pangrad.dialects.tensorflow._framework.tensor import Tensor

__all__ = ["ModalityType"]


class ModalityType:
    """The kinds of feature."""

    IMAGE, CLASS_LABEL, SYMBOL = "image", "class_label", "symbol"


class _Modality:
    kind: str
    weights = staticmethod(common_layers.weights_all)

    def __init__(self, hparams: HParams, vocab_size: int) -> None:
        self.hparams, self.vocab_size = hparams, vocab_size
        self.name = f"{self.kind}_modality_{vocab_size}_{hparams.hidden_size}"


class _Image(_Modality):
    kind = ModalityType.IMAGE

    def bottom(self, x: Tensor, is_target: bool) -> Tensor:
        if is_target:
            raise UnsupportedError("pangrad's T2TModel takes images as inputs, not as targets.")
        return tf.to_float(x)


class _ClassLabel(_Modality):
    kind = ModalityType.CLASS_LABEL

    def bottom(self, x: Tensor, is_target: bool) -> Tensor:
        if not is_target:
            raise UnsupportedError("pangrad's T2TModel takes class labels as targets, not as inputs.")
        return tf.zeros([common_layers.shape_list(x)[0], 1, 1, self.hparams.hidden_size])

    def top(self, x: Tensor) -> Tensor:
        with tf.variable_scope(self.name):
            return tf.expand_dims(tf.layers.dense(tf.reduce_mean(x, [1, 2], keepdims=True), self.vocab_size), 3)


class _Symbol(_Modality):
    """Sequences of numbers, (batch, length, 1, 1), where 0 is padding."""

    kind = ModalityType.SYMBOL
    weights = staticmethod(common_layers.weights_nonzero)

    def bottom(self, x: Tensor, is_target: bool) -> Tensor:
        hparams, depth = self.hparams, self.hparams.hidden_size
        shared = hparams.shared_embedding_and_softmax_weights or hparams.shared_embedding
        table = self._table("shared" if shared else "target_emb" if is_target else "input_emb", depth)
        symbols = tf.reshape(x, [*common_layers.shape_list(x), 1, 1][:3])
        scale = depth**0.5 if hparams.multiply_embedding_mode == "sqrt_depth" else 1.0
        return tf.gather(table, symbols) * tf.expand_dims(self.weights(symbols) * scale, -1)

    def top(self, x: Tensor) -> Tensor:
        *positions, depth = common_layers.shape_list(x)
        table = self._table("shared" if self.hparams.shared_embedding_and_softmax_weights else "softmax", depth)
        logits = tf.matmul(tf.reshape(x, [-1, depth]), table, transpose_b=True)
        return tf.reshape(logits, [*positions, 1, self.vocab_size])

    def _table(self, scope: str, depth: int) -> Tensor:
        shards = self.hparams.symbol_modality_num_shards
        rows, longer = divmod(self.vocab_size, shards)
        with tf.variable_scope(scope, reuse=tf.AUTO_REUSE, initializer=tf.random_normal_initializer(0.0, depth**-0.5)):
            return tf.concat([tf.get_variable(f"weights_{n}", [rows + (n < longer), depth]) for n in range(shards)], 0)


BY_TYPE = {modality.kind: modality for modality in (_Image, _ClassLabel, _Symbol)}
