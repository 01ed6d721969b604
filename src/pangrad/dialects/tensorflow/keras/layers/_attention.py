"""Attention, and the dense layer of any equation that it projects with."""

from __future__ import annotations

import functools
from typing import Any, Unpack

from pangrad.core.errors import UnsupportedError
from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow.keras import activations
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._configs import plain
from pangrad.dialects.tensorflow.keras._kinds import Axes, Identifier, LayerOptions, Shape, Tensors, Training
from pangrad.dialects.tensorflow.keras._layer import Layer
from pangrad.dialects.tensorflow.keras._samples import mask_of
from pangrad.dialects.tensorflow.keras._state import choose
from pangrad.dialects.tensorflow.keras.layers._options import Weighted


class EinsumDense(Weighted):
    """A dense layer whose product is any `einsum` equation.

    `output_shape` leaves out the batch axis, and the axes that an ellipsis stands for.
    """

    def __init__(
        self, equation: str, output_shape: Shape, activation: Identifier = None, bias_axes: str | None = None,
        kernel_initializer: Identifier = "glorot_uniform", bias_initializer: Identifier = "zeros",
        kernel_regularizer: Identifier = None, bias_regularizer: Identifier = None,
        activity_regularizer: Identifier = None, kernel_constraint: Identifier = None,
        bias_constraint: Identifier = None, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(activity_regularizer=activity_regularizer, **kwargs)
        self._set_options(
            kernel_initializer, bias_initializer, kernel_regularizer, bias_regularizer, kernel_constraint,
            bias_constraint,
        )  # fmt: skip
        self.equation, self.activation, self.bias_axes = equation, activations.get(activation), bias_axes
        self._sizes = tf.nest.flatten(output_shape)

    def build(self, input_shape: Shape) -> None:
        given, kernel, result = (part.removeprefix("...") for part in self.equation.replace("->", ",").split(","))
        if "." in given + kernel + result:
            raise UnsupportedError(
                f"pangrad's EinsumDense takes an ellipsis only at the start, unlike {self.equation!r}."
            )
        sizes = dict(zip(result[::-1], self._sizes[::-1], strict=False)) | dict(
            zip(given[::-1], input_shape.sizes[::-1], strict=False)
        )
        self.kernel, self.bias = self._new_kernel([sizes[letter] for letter in kernel]), None
        if self.bias_axes:
            letters = result[min(map(result.index, self.bias_axes)) :]
            self.bias = self._new_bias([sizes[letter] if letter in self.bias_axes else 1 for letter in letters])
        self.built = True

    def call(self, inputs: Tensors) -> Any:
        product = tf.einsum(self.equation, inputs, self.kernel)
        return self.activation(product if self.bias is None else product + self.bias)

    def _option(self, name: str) -> Any:
        return self._sizes if name == "output_shape" else super()._option(name)


def _weights(scores: Any, masks: list[Any], causal: bool) -> Any:
    if causal:
        masks = [*masks, tf.range(tf.shape(scores)[-2])[:, None] >= tf.range(tf.shape(scores)[-1])]
    if masks:
        allowed = functools.reduce(tf.logical_and, [tf.cast(mask, "bool") for mask in masks])
        scores = scores - 1e9 * tf.cast(~allowed, scores.dtype)
    return tf.nn.softmax(scores)


def _dropped(weights: Any, rate: float, training: Training) -> Any:
    return choose(training, lambda: tf.nn.dropout(weights, rate), lambda: weights) if rate else weights


class MultiHeadAttention(Weighted):
    """Attention with `num_heads` heads of `key_dim` values, over inputs (batch, time, features).

    layers.MultiHeadAttention(4, 16)(x, x, use_causal_mask=True)  # the query, and then the value and key
    """

    supports_masking = True

    def __init__(
        self, num_heads: int, key_dim: int, value_dim: int | None = None, dropout: float = 0.0, use_bias: bool = True,
        output_shape: Shape = None, attention_axes: Axes | None = None,
        kernel_initializer: Identifier = "glorot_uniform", bias_initializer: Identifier = "zeros",
        kernel_regularizer: Identifier = None, bias_regularizer: Identifier = None,
        activity_regularizer: Identifier = None, kernel_constraint: Identifier = None,
        bias_constraint: Identifier = None, *, query_shape: Shape = None, value_shape: Shape = None,
        key_shape: Shape = None, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        """The last three shapes stand in stored configs, and build the layer at once."""
        super().__init__(activity_regularizer=activity_regularizer, **kwargs)
        self._set_options(
            kernel_initializer, bias_initializer, kernel_regularizer, bias_regularizer, kernel_constraint,
            bias_constraint,
        )  # fmt: skip
        shapes = query_shape, value_shape, key_shape
        if attention_axes is not None and tf.nest.flatten(attention_axes) != [1]:
            raise UnsupportedError("pangrad's MultiHeadAttention attends over axis 1 only.")
        self.num_heads, self.key_dim, self.value_dim = num_heads, key_dim, value_dim or key_dim
        self.dropout, self.use_bias, self.attention_axes, self._output_size = dropout, use_bias, (1,), output_shape
        self._shapes: Any = None
        if None not in shapes:
            with tf.name_scope(self.name):
                self._build_from_signature(*shapes)

    def _projection(self, name: str, equation: str, sizes: list[int], input_shape: Shape) -> EinsumDense:
        options = {key: x for key, x in self.get_config().items() if key.startswith(("kernel_", "bias_"))}
        layer = EinsumDense(
            equation,
            [None, *sizes],
            None,
            equation[-len(sizes) :] * self.use_bias,
            name=name,
            dtype=self.dtype,
            **options,
        )
        with tf.name_scope(name):
            layer.build(tf.TensorShape(input_shape))
        return layer

    def _build_from_signature(self, query: Any, value: Any, key: Any = None) -> None:
        query, value, key = (
            tf.TensorShape(getattr(x, "shape", x)).sizes for x in (query, value, value if key is None else key)
        )
        if len(query) != 3:
            raise UnsupportedError(f"pangrad's MultiHeadAttention takes (batch, time, features), not {query}.")
        heads = self.num_heads
        self._query_dense = self._projection("query", "abc,cde->abde", [heads, self.key_dim], query)
        self._key_dense = self._projection("key", "abc,cde->abde", [heads, self.key_dim], key)
        self._value_dense = self._projection("value", "abc,cde->abde", [heads, self.value_dim], value)
        (width,) = tf.nest.flatten(self._output_size or query[-1])
        self._output_dense = self._projection(
            "attention_output", "abcd,cde->abe", [width], (None, None, heads, self.value_dim)
        )
        self._shapes = {"query_shape": query, "value_shape": value, "key_shape": key}

    def call(
        self, query: Any, value: Any, key: Any = None, attention_mask: Any = None,
        return_attention_scores: bool = False, training: Training = None, use_causal_mask: bool = False,
    ) -> Any:  # fmt: skip
        if self._shapes is None:
            self._build_from_signature(query, value, key)
        masks = [mask_of(x)[:, None, None, :] for x in (value, key) if mask_of(x) is not None]
        masks += [] if mask_of(query) is None else [mask_of(query)[:, None, :, None]]
        if attention_mask is not None:
            mask = tf.convert_to_tensor(attention_mask)
            masks.append(tf.expand_dims(mask, -3) if mask.shape.rank < 4 else mask)
        queries, keys = self._query_dense(query) * self.key_dim**-0.5, self._key_dense(value if key is None else key)
        weights = _weights(tf.einsum("btnh,bsnh->bnts", queries, keys), masks, use_causal_mask)
        mixed = tf.einsum("bnts,bsnh->btnh", _dropped(weights, self.dropout, training), self._value_dense(value))
        return (self._output_dense(mixed), weights) if return_attention_scores else self._output_dense(mixed)

    def _option(self, name: str) -> Any:
        return self._output_size if name == "output_shape" else super()._option(name)

    def get_config(self) -> dict[str, Any]:
        return super().get_config() | plain(self._shapes or dict.fromkeys(("query_shape", "key_shape", "value_shape")))


class _Scoring(Layer):
    dropout: float

    def _scores(self, query: Any, key: Any) -> Any:
        raise NotImplementedError

    def call(
        self, inputs: Tensors, mask: Tensors = None, training: Training = None, return_attention_scores: bool = False,
        use_causal_mask: bool = False,
    ) -> Any:  # fmt: skip
        query, value, key = inputs[0], inputs[1], inputs[-1]
        query_mask, value_mask = (mask or [None, None])[:2]
        masks = [] if value_mask is None else [tf.expand_dims(value_mask, -2)]
        weights = _dropped(_weights(self._scores(query, key), masks, use_causal_mask), self.dropout, training)
        mixed = tf.matmul(weights, value)
        if query_mask is not None:
            mixed = mixed * tf.cast(query_mask, mixed.dtype)[..., None]
        return (mixed, weights) if return_attention_scores else mixed

    def compute_mask(self, inputs: Tensors, mask: Tensors = None) -> Any:
        return mask[0] if mask else None


class Attention(_Scoring):
    """Attention by dot products. It takes [query, value] or [query, value, key]."""

    def __init__(
        self, use_scale: bool = False, score_mode: str = "dot", dropout: float = 0.0, **kwargs: Unpack[LayerOptions]
    ) -> None:
        super().__init__(**kwargs)
        self.use_scale, self.dropout = use_scale, dropout
        self.score_mode = one_of(score_mode, "score_mode", "dot", "concat")

    def build(self, input_shape: Shape) -> None:
        self.scale = self.add_weight("scale", (), initializer="ones") if self.use_scale else 1.0
        if self.score_mode == "concat":
            self.concat_score_weight = self.add_weight("concat_score_weight", (), initializer="ones")

    def _scores(self, query: Any, key: Any) -> Any:
        if self.score_mode == "concat":
            sums = tf.expand_dims(query, -2) + tf.expand_dims(key, -3)
            return self.concat_score_weight * tf.reduce_sum(tf.tanh(self.scale * sums), -1)
        return tf.matmul(query, key, transpose_b=True) * self.scale


class AdditiveAttention(_Scoring):
    """Attention by the tanh of sums. It takes [query, value] or [query, value, key]."""

    def __init__(self, use_scale: bool = True, dropout: float = 0.0, **kwargs: Unpack[LayerOptions]) -> None:
        super().__init__(**kwargs)
        self.use_scale, self.dropout = use_scale, dropout

    def build(self, input_shape: Shape) -> None:
        self.scale = self.add_weight("scale", input_shape[1][-1:]) if self.use_scale else 1.0

    def _scores(self, query: Any, key: Any) -> Any:
        return tf.reduce_sum(self.scale * tf.tanh(tf.expand_dims(query, -2) + tf.expand_dims(key, -3)), -1)
