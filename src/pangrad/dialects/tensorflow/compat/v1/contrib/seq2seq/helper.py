"""Helpers: how a decoder samples from its outputs, and what it is fed next."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, TypeAlias

import pangrad.dialects.tensorflow as tf
from pangrad.dialects.kit import hints
from pangrad.dialects.tensorflow import nest
from pangrad.dialects.tensorflow._framework.annotations import DTypeLike, Nested, Sizes, TensorFunction, TensorLike
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.compat import v1
from pangrad.dialects.tensorflow.compat.v1.nn._loops import swapped

__all__ = [
    "CustomHelper", "GreedyEmbeddingHelper", "Helper", "InferenceHelper", "SampleEmbeddingHelper",
    "ScheduledEmbeddingTrainingHelper", "ScheduledOutputTrainingHelper", "TrainingHelper",
]  # fmt: skip

Embedding: TypeAlias = TensorLike | Callable[[Tensor], Tensor]


def embedder(embedding: Embedding) -> Callable[[Tensor], Tensor]:
    return embedding if callable(embedding) else functools.partial(tf.nn.embedding_lookup, embedding)


def tokens(start_tokens: TensorLike, end_token: TensorLike) -> tuple[Tensor, Tensor]:
    start, end = tf.convert_to_tensor(start_tokens, tf.int32), tf.convert_to_tensor(end_token, tf.int32)
    if start.shape.rank not in (1, None) or end.shape.rank not in (0, None):
        raise ValueError(f"start_tokens must be a vector and end_token a scalar, not {start.shape} and {end.shape}.")
    return start, end


def _draw(logits: TensorLike, seed: int | None) -> Tensor:
    return tf.random.categorical(logits, 1, tf.int32, seed)[:, 0]


class Helper:
    """The base of helpers.

    `initialize()` gives what has finished and the first inputs, and `sample(time, outputs, state)` gives ids.
    `next_inputs(time, outputs, state, sample_ids)` gives what has finished, and the next inputs and state.
    """

    initialize: Callable[..., Nested]
    sample: Callable[..., Tensor]
    next_inputs: Callable[..., Nested]
    _batch_size: Tensor
    _sample_ids_shape, _sample_ids_dtype = tf.TensorShape([]), tf.int32

    batch_size = property(lambda self: self._batch_size)
    sample_ids_shape = property(lambda self: self._sample_ids_shape)
    sample_ids_dtype = property(lambda self: self._sample_ids_dtype)


class CustomHelper(Helper):
    """A helper that is made of three functions."""

    def __init__(
        self, initialize_fn: Callable[[], Nested], sample_fn: Callable[..., Tensor],
        next_inputs_fn: Callable[..., Nested], sample_ids_shape: Sizes | None = None,
        sample_ids_dtype: DTypeLike | None = None,
    ) -> None:  # fmt: skip
        self._initialize_fn, self._sample_fn, self._next_inputs_fn = initialize_fn, sample_fn, next_inputs_fn
        self._sample_ids_shape = tf.TensorShape(sample_ids_shape or [])
        self._sample_ids_dtype = tf.as_dtype(sample_ids_dtype or tf.int32)

    def initialize(self, name: str | None = None) -> Nested:
        finished, inputs = self._initialize_fn()
        self._batch_size = tf.size(finished)
        return finished, inputs

    def sample(self, time: Tensor, outputs: Nested, state: Nested, name: str | None = None) -> Tensor:
        return self._sample_fn(time=time, outputs=outputs, state=state)

    def next_inputs(
        self, time: Tensor, outputs: Nested, state: Nested, sample_ids: Tensor, name: str | None = None
    ) -> Nested:
        return self._next_inputs_fn(time=time, outputs=outputs, state=state, sample_ids=sample_ids)


class TrainingHelper(Helper):
    """Feeds the given inputs, whatever the decoder says. It samples the likeliest ids."""

    def __init__(
        self, inputs: Nested, sequence_length: TensorLike, time_major: bool = False, name: str | None = None
    ) -> None:
        self._inputs = inputs if isinstance(inputs, tuple | dict) else tf.convert_to_tensor(inputs)
        self._sequence_length = tf.convert_to_tensor(sequence_length)
        if self._sequence_length.shape.rank not in (1, None):
            raise ValueError(
                f"Expected sequence_length to be a vector, but received shape: {self._sequence_length.shape}"
            )
        self._batch_size, self._time_major = tf.size(self._sequence_length), time_major
        self._steps = nest.map_structure(self._unstacked, self._inputs)

    inputs = property(lambda self: self._inputs)
    sequence_length = property(lambda self: self._sequence_length)

    def _unstacked(self, x: TensorLike) -> tf.TensorArray:
        """With a step of zeros at the end, which the last turn reads and nothing uses."""
        steps = tf.convert_to_tensor(x) if self._time_major else swapped(x)
        zeros = tf.zeros(tf.concat([[1], tf.shape(steps)[1:]], 0), steps.dtype)
        array = tf.TensorArray(steps.dtype, 0, element_shape=steps.shape[1:])
        return array.unstack(tf.concat([steps, zeros], 0))

    def _at(self, time: Tensor) -> tuple[Tensor, Nested]:
        finished = tf.cast(time, self._sequence_length.dtype) >= self._sequence_length
        return finished, nest.map_structure(lambda steps: steps.read(time), self._steps)

    def initialize(self, name: str | None = None) -> Nested:
        return self._at(tf.constant(0))

    @hints("time", "state")
    def sample(self, time: Tensor, outputs: Nested, state: Nested = None, name: str | None = None) -> Tensor:
        return tf.argmax(outputs, -1, tf.int32)

    @hints("outputs", "sample_ids")
    def next_inputs(
        self, time: Tensor, outputs: Nested, state: Nested, sample_ids: Any = None, name: str | None = None
    ) -> Nested:
        return *self._at(time + 1), state


class _Scheduled(TrainingHelper):
    _sampling_probability: TensorLike

    def _chosen(self, seed: int | None) -> Tensor:
        return tf.random.uniform([self.batch_size], seed=seed) < tf.cast(self._sampling_probability, tf.float32)


class ScheduledEmbeddingTrainingHelper(_Scheduled):
    """With some probability, feeds the vector of a sampled id in place of the given input. Other ids are -1."""

    def __init__(
        self, inputs: Nested, sequence_length: TensorLike, embedding: Embedding, sampling_probability: TensorLike,
        time_major: bool = False, seed: int | None = None, scheduling_seed: int | None = None, name: str | None = None,
    ) -> None:  # fmt: skip
        super().__init__(inputs, sequence_length, time_major)
        self._embedding_fn, self._sampling_probability = embedder(embedding), sampling_probability
        self._seed, self._scheduling_seed = seed, scheduling_seed

    def sample(self, time: Tensor, outputs: Nested, state: Nested = None, name: str | None = None) -> Tensor:
        return tf.where(self._chosen(self._scheduling_seed), _draw(outputs, self._seed), -1)

    def next_inputs(
        self, time: Tensor, outputs: Nested, state: Nested, sample_ids: Any = None, name: str | None = None
    ) -> Nested:
        finished, given = self._at(time + 1)
        return finished, v1.where(sample_ids >= 0, self._embedding_fn(tf.maximum(sample_ids, 0)), given), state


class ScheduledOutputTrainingHelper(_Scheduled):
    """With some probability, feeds the decoder's own output in place of the given input. The ids say where."""

    def __init__(
        self, inputs: TensorLike, sequence_length: TensorLike, sampling_probability: TensorLike,
        time_major: bool = False, seed: int | None = None, next_inputs_fn: TensorFunction | None = None,
        auxiliary_inputs: TensorLike | None = None, name: str | None = None,
    ) -> None:  # fmt: skip
        whole = inputs if auxiliary_inputs is None else tf.concat([inputs, auxiliary_inputs], -1)
        super().__init__(whole, sequence_length, time_major)
        self._sampling_probability, self._seed = sampling_probability, seed
        self._next_inputs_fn = next_inputs_fn or tf.identity
        self._auxiliary = [] if auxiliary_inputs is None else [self._unstacked(auxiliary_inputs)]

    def sample(self, time: Tensor, outputs: Nested, state: Nested = None, name: str | None = None) -> Tensor:
        return tf.cast(self._chosen(self._seed), tf.int32)

    def next_inputs(
        self, time: Tensor, outputs: Nested, state: Nested, sample_ids: Any = None, name: str | None = None
    ) -> Nested:
        finished, given = self._at(time + 1)
        own = tf.concat([self._next_inputs_fn(outputs), *(steps.read(time + 1) for steps in self._auxiliary)], -1)
        return finished, v1.where(sample_ids > 0, own, given), state


class InferenceHelper(Helper):
    """Feeds what `sample_fn` makes of the outputs, until `end_fn` says that a sample has finished."""

    def __init__(
        self, sample_fn: TensorFunction, sample_shape: Sizes, sample_dtype: DTypeLike, start_inputs: TensorLike,
        end_fn: TensorFunction, next_inputs_fn: TensorFunction | None = None,
    ) -> None:  # fmt: skip
        self._sample_fn, self._end_fn, self._next_inputs_fn = sample_fn, end_fn, next_inputs_fn or tf.identity
        self._sample_ids_shape, self._sample_ids_dtype = tf.TensorShape(sample_shape), tf.as_dtype(sample_dtype)
        self._start_inputs, self._batch_size = tf.convert_to_tensor(start_inputs), tf.shape(start_inputs)[0]

    def initialize(self, name: str | None = None) -> Nested:
        return tf.fill([self._batch_size], False), self._start_inputs

    @hints("time", "state")
    def sample(self, time: Tensor, outputs: Nested, state: Nested, name: str | None = None) -> Tensor:
        return self._sample_fn(outputs)

    @hints("time", "outputs")
    def next_inputs(
        self, time: Tensor, outputs: Nested, state: Nested, sample_ids: Tensor, name: str | None = None
    ) -> Nested:
        return self._end_fn(sample_ids), self._next_inputs_fn(sample_ids), state


class GreedyEmbeddingHelper(InferenceHelper):
    """Feeds the vector of the likeliest id, until that is `end_token`."""

    def __init__(self, embedding: Embedding, start_tokens: TensorLike, end_token: TensorLike) -> None:
        self._embedding_fn = embed = embedder(embedding)
        self._start_tokens, self._end_token = start, end = tokens(start_tokens, end_token)
        super().__init__(self._choose, [], tf.int32, embed(start), lambda ids: tf.equal(ids, end), embed)

    def _choose(self, logits: Tensor) -> Tensor:
        return tf.argmax(logits, -1, tf.int32)


class SampleEmbeddingHelper(GreedyEmbeddingHelper):
    """Feeds the vector of an id that is drawn by its probability, until that is `end_token`."""

    def __init__(
        self, embedding: Embedding, start_tokens: TensorLike, end_token: TensorLike,
        softmax_temperature: TensorLike | None = None, seed: int | None = None,
    ) -> None:  # fmt: skip
        super().__init__(embedding, start_tokens, end_token)
        self._temperature, self._seed = 1.0 if softmax_temperature is None else softmax_temperature, seed

    def _choose(self, logits: Tensor) -> Tensor:
        return _draw(logits / self._temperature, self._seed)
