"""Losses that compare each label with a few sampled classes, not with all."""

from __future__ import annotations

from typing import Any

import numpy as np

from pangrad.core.errors import ShapeError
from pangrad.dialects.tensorflow import linalg, math, nn
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.op import Input, op
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import from_array
from pangrad.dialects.tensorflow._ops import arrays
from pangrad.dialects.tensorflow.random import generator_for


def _sample_specs(labels: Any, count: int, *_: Any) -> Any:
    return TensorSpec([count], dtypes.int64), TensorSpec(labels.shape), TensorSpec([count])


@op("LogUniformCandidateSampler", result=_sample_specs, stateful=True, gradient=False)
def _log_uniform_sample(labels: Input, count: int, classes: int, seed: Any) -> Any:
    """Distinct classes, the low ones likelier; then how often each label and each of them was expected."""
    if count > classes:
        raise ShapeError(f"Can't sample {count} distinct classes out of {classes}.")
    chosen: dict[int, None] = {}
    tries = 0
    while len(chosen) < count:
        draws = generator_for(seed, "candidates").uniform((count - len(chosen),), np.dtype(np.float64))
        chosen.update(dict.fromkeys((np.exp(draws * np.log(classes + 1)).astype(int) - 1).tolist()))
        tries += len(draws)

    def expected(ids: np.ndarray) -> Any:
        chance = np.log((ids + 2) / (ids + 1)) / np.log(classes + 1)
        return from_array(chance * count if tries == count else -np.expm1(tries * np.log1p(-chance)), dtypes.float32)

    sampled = np.array(list(chosen))
    return from_array(sampled, dtypes.int64), expected(labels.numpy()), expected(sampled)


def _targets_and_logits(
    weights: Any, biases: Any, labels: Any, inputs: Any, num_true: int, sample: Any, remove_hits: bool
) -> tuple[Any, Any]:
    """The true classes come first, then the sampled ones."""
    sampled, true_counts, sampled_counts = sample
    labels = arrays.cast(labels, dtypes.int64)
    true = math.reduce_sum(nn.embedding_lookup(weights, labels) * arrays.expand_dims(inputs, 1), -1)
    true += nn.embedding_lookup(biases, labels) - math.log(true_counts)
    others = linalg.matmul(inputs, nn.embedding_lookup(weights, sampled), transpose_b=True)
    others += nn.embedding_lookup(biases, sampled) - math.log(sampled_counts)
    if remove_hits:
        hits = math.reduce_any(math.equal(labels[..., None], sampled), 1)
        others += arrays.cast(hits, others.dtype) * float(dtypes.float32.min)
    targets = [arrays.ones_like(true) / num_true, arrays.zeros_like(others)]
    return arrays.concat(targets, 1), arrays.concat([true, others], 1)


def nce_loss(
    weights: Any, biases: Any, labels: Any, inputs: Any, num_sampled: int, num_classes: int, num_true: int = 1,
    sampled_values: Any = None, remove_accidental_hits: bool = False, name: Any = None,
) -> Any:  # fmt: skip
    sample = sampled_values or _log_uniform_sample(labels, num_sampled, num_classes, None)
    pair = _targets_and_logits(weights, biases, labels, inputs, num_true, sample, remove_accidental_hits)
    return math.reduce_sum(nn.sigmoid_cross_entropy_with_logits(*pair), 1)


def sampled_softmax_loss(
    weights: Any, biases: Any, labels: Any, inputs: Any, num_sampled: int, num_classes: int, num_true: int = 1,
    sampled_values: Any = None, remove_accidental_hits: bool = True, seed: Any = None, name: Any = None,
) -> Any:  # fmt: skip
    sample = sampled_values or _log_uniform_sample(labels, num_sampled, num_classes, seed)
    pair = _targets_and_logits(weights, biases, labels, inputs, num_true, sample, remove_accidental_hits)
    return nn.softmax_cross_entropy_with_logits(*pair)
