"""Layers that put values into numbered bins: by their size, or by their hash."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Unpack

import numpy as np

from pangrad.dialects import tensorflow as tf
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow.keras._arguments import per_axis
from pangrad.dialects.tensorflow.keras._composites import as_tensor, on_values, stored_values
from pangrad.dialects.tensorflow.keras._kinds import (
    AnyTensor,
    LayerOptions,
    Shape,
)
from pangrad.dialects.tensorflow.keras._sessions import batch_get_value, batch_set_value, track
from pangrad.dialects.tensorflow.keras.layers._categories import Encoding
from pangrad.dialects.tensorflow.keras.layers._learning import PreprocessingLayer

_MODES = ("int", "one_hot", "multi_hot", "count")


def _thinned(summary: np.ndarray, share: float) -> np.ndarray:
    """A summary has a row of rising values, and one of how many samples each stands for. This keeps one per `share`."""
    if summary.shape[1] * share < 1:
        return summary
    totals = summary[1].cumsum()
    values, reached = (np.interp(share + np.arange(0, 1, share), totals / totals[-1], x) for x in (summary[0], totals))
    return np.array([values, np.diff(reached, prepend=0)], np.float32)


class Discretization(Encoding, PreprocessingLayer):
    """Numbers values by the `bin_boundaries` below them. Or `adapt` finds `num_bins` equally full bins."""

    def __init__(
        self, bin_boundaries: AnyTensor = None, num_bins: int | None = None, epsilon: float = 0.01,
        output_mode: str = "int", sparse: bool = False, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(output_mode, sparse, modes=_MODES, **kwargs)
        if (bin_boundaries is None) == (num_bins is None):
            raise ValueError("Discretization needs either `bin_boundaries` or `num_bins`.")
        self.bin_boundaries = [] if bin_boundaries is None else np.asarray(bin_boundaries).tolist()
        if self.bin_boundaries != sorted(self.bin_boundaries):
            raise ValueError(f"`bin_boundaries` must rise, unlike {self.bin_boundaries}.")
        self.num_bins, self.epsilon = num_bins, epsilon

    def _option(self, name: str) -> object:
        return None if name == "bin_boundaries" and self.num_bins else super()._option(name)

    def build(self, input_shape: Shape) -> None:
        if self.num_bins:
            self.summary = track(tf.Variable(np.zeros((2, 0), np.float32), False, name="summary", shape=(2, None)))

    def reset_state(self) -> None:
        if self.num_bins:
            batch_set_value([(self.summary, [[], []])])

    def update_state(self, data: AnyTensor) -> None:
        if not self.num_bins:
            raise ValueError(f"Layer {self.name!r} was given its `bin_boundaries`, so it can't be adapted.")
        values = np.sort(np.asarray(stored_values(data), np.float32), None)
        start = int(np.float32(len(values)) / np.float32(1 / self.epsilon))
        values = values[start :: max(start, 1)]
        merged = np.hstack([[values, np.full_like(values, max(start, 1))], *batch_get_value([self.summary])])
        batch_set_value([(self.summary, _thinned(merged[:, merged[0].argsort(kind="stable")], self.epsilon))])

    def finalize_state(self) -> None:
        if self.num_bins and self.built:
            self.bin_boundaries = _thinned(batch_get_value([self.summary])[0], 1 / self.num_bins)[0, :-1].tolist()

    def _bins(self, x: Tensor) -> Tensor:
        dtype = x.dtype if x.dtype is tf.float64 else tf.float32
        boundaries = tf.cast(np.array(self.bin_boundaries, np.float32), dtype)
        bins = tf.searchsorted(boundaries, tf.reshape(tf.cast(x, dtype), [-1]), "right")
        return tf.ensure_shape(tf.reshape(bins, tf.shape(x)), x.shape)

    def call(self, inputs: AnyTensor) -> AnyTensor:
        width = len(self.bin_boundaries) + 1 if self.bin_boundaries else self.num_bins or 1
        return self._encoded(on_values(self._bins, as_tensor(inputs)), width)


class Hashing(Encoding):
    """Numbers strings or integers by their hash, below `num_bins`. The `mask_value` gets 0; a `salt` keys the hash."""

    def __init__(
        self, num_bins: int, mask_value: str | int | None = None, salt: int | Sequence[int] | None = None,
        output_mode: str = "int", sparse: bool = False, **kwargs: Unpack[LayerOptions],
    ) -> None:  # fmt: skip
        super().__init__(output_mode, sparse, modes=_MODES, **kwargs)
        if num_bins is None or num_bins <= 0:
            raise ValueError(f"Hashing needs a positive `num_bins`, not {num_bins}.")
        self.num_bins, self.mask_value = num_bins, mask_value
        self.salt = None if salt is None else list(per_axis(salt, 2, "salt", 0))

    def _bins(self, x: Tensor) -> Tensor:
        masks = self.mask_value is not None and self.num_bins > 1
        texts, count = tf.as_string(x) if x.dtype.is_integer else x, self.num_bins - masks
        if self.salt is None:
            bins = tf.strings.to_hash_bucket_fast(texts, count)
        else:
            bins = tf.strings.to_hash_bucket_strong(texts, count, self.salt)
        return tf.where(tf.equal(x, self.mask_value), tf.zeros_like(bins), bins + 1) if masks else bins

    def call(self, inputs: AnyTensor) -> AnyTensor:
        return self._encoded(on_values(self._bins, as_tensor(inputs)), self.num_bins)


class HashedCrossing(Encoding):
    """Numbers the combination of several features, each a string or an integer for each sample, by its hash."""

    def __init__(
        self, num_bins: int, output_mode: str = "int", sparse: bool = False, **kwargs: Unpack[LayerOptions]
    ) -> None:
        super().__init__(output_mode, sparse, modes=("int", "one_hot"), **kwargs)
        self.num_bins = num_bins

    def call(self, inputs: Sequence[AnyTensor]) -> AnyTensor:
        parts = [tf.convert_to_tensor(x) for x in inputs] if isinstance(inputs, list | tuple) else []
        if len(parts) < 2 or any(
            x.shape.sizes[1:] not in ((), (1,)) or x.shape.rank != parts[0].shape.rank for x in parts
        ):
            raise ValueError(
                "HashedCrossing takes a list of at least two tensors of one shape: (batch,) or (batch, 1)."
            )
        bins = tf.sparse.cross_hashed([tf.reshape(x, [-1, 1]) for x in parts], self.num_bins).values
        bins = tf.ensure_shape(tf.reshape(bins, [-1, 1][: parts[0].shape.rank]), parts[0].shape)
        return self._encoded(bins, self.num_bins)
