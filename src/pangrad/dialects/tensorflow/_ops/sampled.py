"""Looking up embeddings, and losses that compare each label with a few sampled classes, not with all."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Generic, NamedTuple

import numpy as np

from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import ResultT, Seed, TensorLike
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.op import Input, op, public
from pangrad.dialects.tensorflow._framework.seeds import generator_for
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._ops import arrays, linalg, logic, losses, reductions, unary
from pangrad.dialects.tensorflow._ops.clipping import clip_by_norm
from pangrad.dialects.tensorflow._ops.indexing import gather


@public
def embedding_lookup(
    params: TensorLike, ids: TensorLike, max_norm: TensorLike | None = None, name: str | None = None
) -> Tensor:
    """The rows of the table `params` that `ids` name, each scaled down to `max_norm` if it is longer."""
    if isinstance(params, list | tuple) and hasattr(params[0], "dtype"):
        if len(params) > 1:
            raise UnsupportedError("pangrad's embedding_lookup takes one table, not a list of shards.")
        params = params[0]
    rows = gather(params, ids, name=name or "embedding_lookup")
    if max_norm is None:
        return rows
    if hasattr(ids, "flat_values") and hasattr(ids, "with_flat_values"):
        return ids.with_flat_values(embedding_lookup(params, ids.flat_values, max_norm))
    return clip_by_norm(rows, max_norm, list(range(convert_to_tensor(ids).shape.rank, rows.shape.rank)))


def _sample_specs(labels: Tensor, count: int, *_: object) -> tuple[TensorSpec, TensorSpec, TensorSpec]:
    return TensorSpec([count], dtypes.int64), TensorSpec(labels.shape), TensorSpec([count])


@op("LogUniformCandidateSampler", result=_sample_specs, stateful=True, gradient=False)
def _log_uniform_sample(labels: Input, count: int, classes: int, seed: Seed) -> tuple[Tensor, ...]:
    """Distinct classes, the low ones likelier; then how often each label and each of them was expected."""
    return tuple(_sampled(labels, count, True, classes, True, seed))


def _targets_and_logits(
    weights: TensorLike,
    biases: TensorLike,
    labels: TensorLike,
    inputs: TensorLike,
    num_true: int,
    sample: Sequence[TensorLike],
    remove_hits: bool,
) -> tuple[Tensor, Tensor]:
    """The true classes come first, then the sampled ones."""
    sampled, true_counts, sampled_counts = sample
    labels = arrays.cast(labels, dtypes.int64)
    true = reductions.reduce_sum(embedding_lookup(weights, labels) * arrays.expand_dims(inputs, 1), -1)
    true += embedding_lookup(biases, labels) - unary.log(true_counts)
    others = linalg.matmul(inputs, embedding_lookup(weights, sampled), transpose_b=True)
    others += embedding_lookup(biases, sampled) - unary.log(sampled_counts)
    if remove_hits:
        hits = reductions.reduce_any(logic.equal(labels[..., None], sampled), 1)
        others += arrays.cast(hits, others.dtype) * float(dtypes.float32.min)
    targets = [arrays.ones_like(true) / num_true, arrays.zeros_like(others)]
    return arrays.concat(targets, 1), arrays.concat([true, others], 1)


@public
def nce_loss(
    weights: TensorLike, biases: TensorLike, labels: TensorLike, inputs: TensorLike, num_sampled: int, num_classes: int,
    num_true: int = 1, sampled_values: Sequence[TensorLike] | None = None, remove_accidental_hits: bool = False,
    name: str = "nce_loss",
) -> Tensor:  # fmt: skip
    """For each example, the logistic loss of telling its true classes from `num_sampled` drawn ones."""
    sample = sampled_values or _log_uniform_sample(labels, num_sampled, num_classes, None)
    pair = _targets_and_logits(weights, biases, labels, inputs, num_true, sample, remove_accidental_hits)
    return reductions.reduce_sum(losses.sigmoid_cross_entropy_with_logits(*pair), 1, name=name)


@public
def sampled_softmax_loss(
    weights: TensorLike, biases: TensorLike, labels: TensorLike, inputs: TensorLike, num_sampled: int, num_classes: int,
    num_true: int = 1, sampled_values: Sequence[TensorLike] | None = None, remove_accidental_hits: bool = True,
    seed: Seed = None, name: str = "sampled_softmax_loss",
) -> Tensor:  # fmt: skip
    """For each example, the cross-entropy over its true classes and `num_sampled` drawn ones only."""
    sample = sampled_values or _log_uniform_sample(labels, num_sampled, num_classes, seed)
    pair = _targets_and_logits(weights, biases, labels, inputs, num_true, sample, remove_accidental_hits)
    return losses.softmax_cross_entropy_with_logits(*pair, name=name)


class Candidates(NamedTuple, Generic[ResultT]):
    sampled_candidates: ResultT
    true_expected_count: ResultT
    sampled_expected_count: ResultT


def _candidate_specs(true_classes: Tensor, count: int, *_: object) -> Candidates[TensorSpec]:
    return Candidates(*_sample_specs(true_classes, count))


def _sampled(
    labels: Input, count: int, unique: bool, classes: int, logarithmic: bool, seed: Seed
) -> Candidates[Tensor]:
    if unique and count > classes:
        raise ShapeError(f"Can't sample {count} distinct classes out of {classes}.")
    chosen, tries = list[int](), 0
    while len(chosen) < count:
        draws = generator_for(seed, "candidates").uniform((count - len(chosen),), np.dtype(np.float64))
        ids = np.exp(draws * np.log(classes + 1)).astype(int) - 1 if logarithmic else (draws * classes).astype(int)
        chosen, tries = [*chosen, *ids.tolist()], tries + len(draws)
        chosen = list(dict.fromkeys(chosen)) if unique else chosen

    def expected(ids: np.ndarray) -> Tensor:
        chance = np.log((ids + 2) / (ids + 1)) / np.log(classes + 1) if logarithmic else np.full(ids.shape, 1 / classes)
        return from_array(chance * count if tries == count else -np.expm1(tries * np.log1p(-chance)), dtypes.float32)

    return Candidates(from_array(chosen, dtypes.int64), expected(labels._peek()), expected(np.array(chosen)))


@op("CandidateSampler", result=_candidate_specs, stateful=True, gradient=False)
def _candidates(
    true_classes: Input, count: int, unique: bool, classes: int, logarithmic: bool, seed: Seed
) -> Candidates[Tensor]:
    return _sampled(true_classes, count, unique, classes, logarithmic, seed)


@public(hints=("num_true",))
def uniform_candidate_sampler(
    true_classes: TensorLike, num_true: int, num_sampled: int, unique: bool, range_max: int, seed: int | None = None,
    name: str | None = None,
) -> Candidates[Tensor]:  # fmt: skip
    """Classes below `range_max`, all equally likely; then how often each true and each drawn one was expected."""
    return _candidates(true_classes, num_sampled, unique, range_max, False, seed)


@public(hints=("num_true",))
def log_uniform_candidate_sampler(
    true_classes: TensorLike, num_true: int, num_sampled: int, unique: bool, range_max: int, seed: int | None = None,
    name: str | None = None,
) -> Candidates[Tensor]:  # fmt: skip
    """Like `uniform_candidate_sampler`, with the low classes likelier, as words sorted by frequency are."""
    return _candidates(true_classes, num_sampled, unique, range_max, True, seed)
