"""Attention, and the dense layer of any equation that it projects with."""

from __future__ import annotations

import functools
import string
from typing import Any, Unpack

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras import activations
from pangrad.dialects.tensorflow.keras._arguments import one_of
from pangrad.dialects.tensorflow.keras._composites import is_ragged
from pangrad.dialects.tensorflow.keras._configs import plain
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    Axes,
    Identifier,
    LayerOptions,
    Lengths,
    Options,
    Shape,
    Tensors,
    Training,
)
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
        given, kernel, result = self.equation.replace("->", ",").split(",")
        shape, wanted = list(input_shape.sizes), self._sizes
        if given.endswith("..."):  # the axes that it stands for have a size of 1 in the bias
            elided, given, result = [1] * (len(shape) - len(given) + 3), given[:-3], result.removesuffix("...")
            sizes = dict(zip(result[1:], wanted, strict=False)) | dict(zip(given, shape, strict=False))
        else:
            elided, given, result = [], given.removeprefix("..."), result.removeprefix("...")
            sizes = dict(zip(result[::-1], wanted[::-1], strict=False)) | dict(
                zip(given[::-1], shape[::-1], strict=False)
            )
        if unknown := set(kernel + (self.bias_axes or "")) - set(sizes):
            raise ValueError(f"The sizes of {sorted(unknown)} in {self.equation!r} follow from no input or output.")
        self.kernel, self.bias = self._new_kernel([sizes[letter] for letter in kernel]), None
        if self.bias_axes:
            letters = result[min(map(result.index, self.bias_axes)) :]
            self.bias = self._new_bias(
                [sizes[letter] if letter in self.bias_axes else 1 for letter in letters] + elided
            )
        self.built = True

    def call(self, inputs: Tensors) -> Tensor:
        product = tf.einsum(self.equation, inputs, self.kernel)
        return self._activated(product if self.bias is None else product + self.bias)

    def _option(self, name: str) -> object:
        return self._sizes if name == "output_shape" else super()._option(name)


def _weights(scores: Tensor, masks: list[Tensor], causal: bool, count: int = 1) -> Tensor:
    """The last `count` axes are those of the keys."""
    if causal:
        masks = [*masks, tf.range(tf.shape(scores)[-2])[:, None] >= tf.range(tf.shape(scores)[-1])]
    if masks:
        allowed = functools.reduce(tf.logical_and, [tf.cast(mask, "bool") for mask in masks])
        scores = scores - 1e9 * tf.cast(~allowed, scores.dtype)
    return tf.nn.softmax(scores) if count == 1 else activations.softmax(scores, list(range(-count, 0)))


def _dropped(weights: Tensor, rate: float, training: Training) -> Tensor:
    return choose(training, lambda: tf.nn.dropout(weights, rate), lambda: weights) if rate else weights


class MultiHeadAttention(Weighted):
    """Attention with `num_heads` heads of `key_dim` values, over inputs (batch, time, features).

    With more axes, it attends over the `attention_axes`, or else over all between the batch and the features.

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
        self.num_heads, self.key_dim, self.value_dim = num_heads, key_dim, value_dim or key_dim
        self.dropout, self.use_bias, self._output_size = dropout, use_bias, output_shape
        self.attention_axes: Any = None if attention_axes is None else tuple(tf.nest.flatten(attention_axes))
        self._shapes: dict[str, Lengths] = {}
        if None not in shapes:
            with tf.name_scope(self.name):
                self._build_from_signature(*shapes)

    def _projection(self, name: str, equation: str, sizes: list[int], input_shape: Shape) -> EinsumDense:
        options = {key: x for key, x in self.get_config().items() if key.startswith(("kernel_", "bias_"))}
        layer = EinsumDense(
            equation,
            [*[None] * (len(equation.rpartition(">")[2]) - len(sizes) - 1), *sizes],
            None,
            equation[-len(sizes) :] * self.use_bias,
            name=name,
            dtype=self.dtype,
            **options,
        )
        with tf.name_scope(name):
            layer.build(tf.TensorShape(input_shape))
        return layer

    def _build_from_signature(self, query: Shape, value: Shape, key: Shape = None) -> None:
        query, value, key = (
            tf.TensorShape(getattr(x, "shape", x)).sizes for x in (query, value, value if key is None else key)
        )
        rank, heads = len(query), self.num_heads
        self.attention_axes = tuple(axis % rank for axis in self.attention_axes or range(1, rank - 1))
        kept, widths = string.ascii_lowercase[: rank - 1], tf.nest.flatten(self._output_size or query[-1])
        first, second, third, *others = list(string.ascii_lowercase[rank - 1 : rank + 1 + len(widths)])
        spread = f"{kept}{first},{first}{second}{third}->{kept}{second}{third}"
        self._query_dense = self._projection("query", spread, [heads, self.key_dim], query)
        self._key_dense = self._projection("key", spread, [heads, self.key_dim], key)
        self._value_dense = self._projection("value", spread, [heads, self.value_dim], value)
        mixed, last = first + second, "".join([third, *others])
        self._output_dense = self._projection(
            "attention_output",
            f"{kept}{mixed},{mixed}{last}->{kept}{last}",
            widths,
            (*query[:-1], heads, self.value_dim),
        )
        self._shapes = {"query_shape": query, "value_shape": value, "key_shape": key}

    def _letters(self) -> tuple[str, str, str]:
        """For `einsum`: the axes of the projected queries, of the keys and values, and of the scores."""
        queries, axes = string.ascii_lowercase[: len(self._shapes["query_shape"]) + 1], self.attention_axes
        keys = "".join(letter.upper() if axis in axes else letter for axis, letter in enumerate(queries))
        attended = "".join(queries[axis] for axis in axes)
        shared = "".join(letter for letter in queries[:-1] if letter not in attended)
        return queries, keys, shared + attended + attended.upper()

    def call(
        self, query: Tensors, value: Tensors, key: Tensors = None, attention_mask: AnyTensor = None,
        return_attention_scores: bool = False, training: Training = None, use_causal_mask: bool = False, *,
        query_mask: AnyTensor = None, value_mask: AnyTensor = None, key_mask: AnyTensor = None,
    ) -> Tensors:  # fmt: skip
        """The last three, which Keras 3 stores, stand in for the inputs' own masks."""
        if is_ragged(query):
            given = (query, value, value if key is None else key)
            dense = [x.to_tensor() for x in given]
            y, scores = MultiHeadAttention.call(
                self, dense[0], dense[1], dense[2], attention_mask, True, training, use_causal_mask,
                query_mask=tf.sequence_mask(query.row_lengths()), value_mask=tf.sequence_mask(value.row_lengths()),
            )  # fmt: skip
            y = tf.RaggedTensor.from_tensor(y, query.row_lengths())
            return (y, scores) if return_attention_scores else y
        if not self._shapes:
            self._build_from_signature(query, value, key)
        pairs = (query, query_mask), (value, value_mask), (key, key_mask)
        of_query, *others = (mask_of(x) if mask is None else mask for x, mask in pairs)
        masks = [mask[:, None, None, :] for mask in others if mask is not None]
        masks += [] if of_query is None else [of_query[:, None, :, None]]
        count, (of_queries, of_keys, of_scores) = len(self.attention_axes), self._letters()
        if attention_mask is not None:
            mask = tf.convert_to_tensor(attention_mask)
            while 2 * count <= mask.shape.rank < len(of_scores):
                mask = tf.expand_dims(mask, -2 * count - 1)
            masks.append(mask)
        queries, keys = self._query_dense(query) * self.key_dim**-0.5, self._key_dense(value if key is None else key)
        weights = _weights(
            tf.einsum(f"{of_queries},{of_keys}->{of_scores}", queries, keys), masks, use_causal_mask, count
        )
        dropped = _dropped(weights, self.dropout, training)
        mixed = tf.einsum(f"{of_scores},{of_keys}->{of_queries}", dropped, self._value_dense(value))
        return (self._output_dense(mixed), weights) if return_attention_scores else self._output_dense(mixed)

    def _option(self, name: str) -> object:
        return self._output_size if name == "output_shape" else super()._option(name)

    def get_config(self) -> Options:
        return super().get_config() | plain(self._shapes or dict.fromkeys(("query_shape", "key_shape", "value_shape")))


class _Scoring(Layer):
    dropout: float

    def _scores(self, query: Tensor, key: Tensor) -> Tensor:
        raise NotImplementedError

    def call(
        self, inputs: Tensors, mask: Tensors = None, training: Training = None, return_attention_scores: bool = False,
        use_causal_mask: bool = False,
    ) -> Tensors:  # fmt: skip
        query, value, key = inputs[0], inputs[1], inputs[-1]
        query_mask, value_mask = (mask or [None, None])[:2]
        masks = [] if value_mask is None else [tf.expand_dims(value_mask, -2)]
        weights = _dropped(_weights(self._scores(query, key), masks, use_causal_mask), self.dropout, training)
        mixed = tf.matmul(weights, value)
        if query_mask is not None:
            mixed = mixed * tf.cast(query_mask, mixed.dtype)[..., None]
        return (mixed, weights) if return_attention_scores else mixed

    def compute_mask(self, inputs: Tensors, mask: Tensors = None) -> Tensor | None:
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

    def _scores(self, query: Tensor, key: Tensor) -> Tensor:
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

    def _scores(self, query: Tensor, key: Tensor) -> Tensor:
        return tf.reduce_sum(self.scale * tf.tanh(tf.expand_dims(query, -2) + tf.expand_dims(key, -3)), -1)
