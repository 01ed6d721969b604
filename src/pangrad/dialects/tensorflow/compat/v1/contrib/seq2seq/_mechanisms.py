"""Attention mechanisms: from a query to a weight for each step of a memory."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, TensorFunction, TensorLike
from pangrad.dialects.tensorflow._framework.op import public
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.nn._loops import size_along, swapped

_Layer: TypeAlias = Callable[[Tensor], Tensor] | None
_KeysAndValues: TypeAlias = Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None


class AttentionMechanism:
    """Called with a query and its last state, a mechanism gives the alignments and its next state."""


class BaseAttentionMechanism(AttentionMechanism):
    """Keeps a memory, which is zero past each sample's length, and its keys. Subclasses use the private names too."""

    def __init__(
        self, query_layer: _Layer, memory: TensorLike, probability_fn: Callable[[Tensor, Tensor], Tensor],
        memory_sequence_length: TensorLike | None = None, memory_layer: _Layer = None,
        check_inner_dims_defined: bool = True, score_mask_value: TensorLike | None = None,
        custom_key_value_fn: _KeysAndValues = None, name: str | None = None,
    ) -> None:  # fmt: skip
        values = tf.convert_to_tensor(memory)
        if check_inner_dims_defined and not values.shape[2:].is_fully_defined():
            raise ValueError(f"Expected memory to have fully defined inner dims, but saw shape: {values.shape}")
        self._query_layer, self._memory_layer, self._probability_fn = query_layer, memory_layer, probability_fn
        self.dtype = values.dtype
        if memory_sequence_length is not None:
            lengths = tf.convert_to_tensor(memory_sequence_length)
            with tf.control_dependencies([tf.debugging.assert_positive(lengths, "memory_sequence_length must be > 0")]):
                mask = tf.sequence_mask(lengths, size_along(values, 1))
            values = values * tf.cast(mask, values.dtype)[..., None]
            lowest = tf.cast(-np.inf if score_mask_value is None else score_mask_value, values.dtype)
            self._probability_fn = lambda score, previous: probability_fn(tf.where(mask, score, lowest), previous)
        keys = memory_layer(values) if memory_layer else values
        self._keys, self._values = custom_key_value_fn(keys, values) if custom_key_value_fn else (keys, values)
        self._batch_size, self._alignments_size = size_along(self._keys, 0), size_along(self._keys, 1)

    query_layer = property(lambda self: self._query_layer)
    memory_layer = property(lambda self: self._memory_layer)
    keys = property(lambda self: self._keys)
    values = property(lambda self: self._values)
    batch_size = property(lambda self: self._batch_size)
    alignments_size = state_size = property(lambda self: self._alignments_size)

    def initial_alignments(self, batch_size: TensorLike, dtype: DTypeLike) -> Tensor:
        return tf.zeros([batch_size, self._alignments_size], dtype)

    def initial_state(self, batch_size: TensorLike, dtype: DTypeLike) -> Tensor:
        return self.initial_alignments(batch_size, dtype)


def _projection(num_units: int, name: str, dtype: DTypeLike | None) -> v1.layers.Dense:
    return v1.layers.Dense(num_units, use_bias=False, name=name, dtype=dtype)


def _of_scores(probability_fn: TensorFunction | None) -> Callable[[Tensor, Tensor], Tensor]:
    return lambda score, _previous: (probability_fn or tf.nn.softmax)(score)


def luong_score(query: Tensor, keys: Tensor, scale: bool) -> Tensor:
    if not query.shape[-1:].is_compatible_with(keys.shape[-1:]):
        raise ValueError(
            f"The query {query.shape} and the keys {keys.shape} differ in width. Set num_units to the query's."
        )
    score = tf.matmul(query[:, None], keys, transpose_b=True)[:, 0]
    return v1.get_variable("attention_g", (), query.dtype, v1.ones_initializer()) * score if scale else score


def bahdanau_score(processed_query: Tensor, keys: Tensor, normalize: bool) -> Tensor:
    units, dtype, total = int(keys.shape[2]), keys.dtype, keys + processed_query[:, None]
    v = v1.get_variable("attention_v", [units], dtype)
    if not normalize:
        return tf.reduce_sum(v * tf.tanh(total), 2)
    gain = v1.get_variable("attention_g", (), dtype, v1.constant_initializer(units**-0.5))
    bias = v1.get_variable("attention_b", [units], dtype, v1.zeros_initializer())
    return tf.reduce_sum(gain * v / tf.norm(v) * tf.tanh(total + bias), 2)


class LuongAttention(BaseAttentionMechanism):
    """Scores each step by the product of its key and the query; with `scale`, times a learned factor."""

    def __init__(
        self, num_units: int, memory: TensorLike, memory_sequence_length: TensorLike | None = None, scale: bool = False,
        probability_fn: TensorFunction | None = None, score_mask_value: TensorLike | None = None,
        dtype: DTypeLike | None = None, custom_key_value_fn: _KeysAndValues = None, name: str = "LuongAttention",
    ) -> None:  # fmt: skip
        super().__init__(
            None, memory, _of_scores(probability_fn), memory_sequence_length,
            _projection(num_units, "memory_layer", dtype), True, score_mask_value, custom_key_value_fn,
        )  # fmt: skip
        self._num_units, self._scale, self._name = num_units, scale, name

    def __call__(self, query: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        with v1.variable_scope(None, "luong_attention"):
            alignments = self._probability_fn(luong_score(query, self._keys, self._scale), state)
        return alignments, alignments


class BahdanauAttention(BaseAttentionMechanism):
    """Scores each step by a small network of its key and the query; with `normalize`, one of normalized weights."""

    def __init__(
        self, num_units: int, memory: TensorLike, memory_sequence_length: TensorLike | None = None,
        normalize: bool = False, probability_fn: TensorFunction | None = None,
        score_mask_value: TensorLike | None = None, dtype: DTypeLike | None = None,
        custom_key_value_fn: _KeysAndValues = None, name: str = "BahdanauAttention",
    ) -> None:  # fmt: skip
        super().__init__(
            _projection(num_units, "query_layer", dtype), memory, _of_scores(probability_fn), memory_sequence_length,
            _projection(num_units, "memory_layer", dtype), True, score_mask_value, custom_key_value_fn,
        )  # fmt: skip
        self._num_units, self._normalize, self._name = num_units, normalize, name

    def __call__(self, query: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        with v1.variable_scope(None, "bahdanau_attention"):
            alignments = self._probability_fn(
                bahdanau_score(self.query_layer(query), self._keys, self._normalize), state
            )
        return alignments, alignments


@public
def hardmax(logits: TensorLike, name: str | None = None) -> Tensor:
    """1 at the greatest value along the last axis, and 0 elsewhere."""
    x = tf.convert_to_tensor(logits)
    return tf.one_hot(tf.argmax(x, -1), size_along(x, -1), dtype=x.dtype, name=name)


@public
def safe_cumprod(x: TensorLike, *args: Any, **kwargs: Any) -> Tensor:
    """`cumprod` of values up to 1, by way of logarithms, so that its gradient stays finite at 0."""
    x = tf.convert_to_tensor(x)
    return tf.exp(
        tf.cumsum(tf.math.log(tf.clip_by_value(x, np.finfo(x.dtype.as_numpy_dtype).tiny, 1)), *args, **kwargs)
    )


@public
def monotonic_attention(p_choose_i: TensorLike, previous_attention: TensorLike, mode: str) -> Tensor:
    """The chance that a walk, which starts where the last one stopped, stops at each step of the memory."""
    stop, start = tf.convert_to_tensor(p_choose_i), tf.convert_to_tensor(previous_attention)
    if mode == "recursive":
        passing = tf.concat([tf.ones_like(stop[:, :1]), 1 - stop[:, :-1]], 1)
        steps = swapped(passing), swapped(start)
        return stop * swapped(
            tf.scan(lambda reached, step: step[0] * reached + step[1], steps, tf.zeros_like(stop[:, 0]))
        )
    if mode == "parallel":
        passed = safe_cumprod(1 - stop, axis=1, exclusive=True)
        return stop * passed * tf.cumsum(start / tf.clip_by_value(passed, 1e-10, 1.0), 1)
    if mode == "hard":
        stop *= tf.cumsum(start, 1)
        return stop * tf.math.cumprod(1 - stop, 1, exclusive=True)
    raise ValueError("mode must be 'recursive', 'parallel', or 'hard'.")


def _monotonic(noise: float, seed: int | None, mode: str) -> Callable[[Tensor, Tensor], Tensor]:
    def probabilities(score: Tensor, previous: Tensor) -> Tensor:
        if noise > 0:
            score += noise * tf.random.normal(tf.shape(score), dtype=score.dtype, seed=seed)
        return monotonic_attention(
            tf.cast(score > 0, score.dtype) if mode == "hard" else tf.sigmoid(score), previous, mode
        )

    return probabilities


class BaseMonotonicAttentionMechanism(BaseAttentionMechanism):
    """Attention that starts at the memory's first step, and only moves forward."""

    _score_bias_init: float

    def initial_alignments(self, batch_size: TensorLike, dtype: DTypeLike) -> Tensor:
        return tf.one_hot(tf.zeros([batch_size], tf.int32), self._alignments_size, dtype=dtype)

    def _aligned(self, score: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        bias = v1.get_variable("attention_score_bias", dtype=score.dtype, initializer=self._score_bias_init)
        alignments = self._probability_fn(score + bias, state)
        return alignments, alignments


class BahdanauMonotonicAttention(BaseMonotonicAttentionMechanism):
    """Monotonic attention with Bahdanau's scores."""

    def __init__(
        self, num_units: int, memory: TensorLike, memory_sequence_length: TensorLike | None = None,
        normalize: bool = False, score_mask_value: TensorLike | None = None, sigmoid_noise: float = 0.0,
        sigmoid_noise_seed: int | None = None, score_bias_init: float = 0.0, mode: str = "parallel",
        dtype: DTypeLike | None = None, name: str = "BahdanauMonotonicAttention",
    ) -> None:  # fmt: skip
        super().__init__(
            _projection(num_units, "query_layer", dtype), memory, _monotonic(sigmoid_noise, sigmoid_noise_seed, mode),
            memory_sequence_length, _projection(num_units, "memory_layer", dtype), True, score_mask_value,
        )  # fmt: skip
        self._num_units, self._normalize, self._score_bias_init = num_units, normalize, score_bias_init

    def __call__(self, query: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        with v1.variable_scope(None, "bahdanau_monotonic_attention"):
            return self._aligned(bahdanau_score(self.query_layer(query), self._keys, self._normalize), state)


class LuongMonotonicAttention(BaseMonotonicAttentionMechanism):
    """Monotonic attention with Luong's scores."""

    def __init__(
        self, num_units: int, memory: TensorLike, memory_sequence_length: TensorLike | None = None, scale: bool = False,
        score_mask_value: TensorLike | None = None, sigmoid_noise: float = 0.0, sigmoid_noise_seed: int | None = None,
        score_bias_init: float = 0.0, mode: str = "parallel", dtype: DTypeLike | None = None,
        name: str = "LuongMonotonicAttention",
    ) -> None:  # fmt: skip
        super().__init__(
            None, memory, _monotonic(sigmoid_noise, sigmoid_noise_seed, mode), memory_sequence_length,
            _projection(num_units, "memory_layer", dtype), True, score_mask_value,
        )  # fmt: skip
        self._num_units, self._scale, self._score_bias_init = num_units, scale, score_bias_init

    def __call__(self, query: Tensor, state: Tensor) -> tuple[Tensor, Tensor]:
        with v1.variable_scope(None, "luong_monotonic_attention"):
            return self._aligned(luong_score(query, self._keys, self._scale), state)
