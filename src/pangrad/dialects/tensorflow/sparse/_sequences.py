"""Sequences of labels as the rows of sparse tensors: their distances, and connectionist temporal classification."""

from __future__ import annotations

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import Input, InputList, Int, TensorLike
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow._ops import activations, arrays
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.sparse._arranging import packed_rows, rows_of
from pangrad.dialects.tensorflow.sparse._tensor import SparseTensor, as_sparse, to_dense
from pangrad.ops import ctc
from pangrad.ops.composites.metrics import edit_count

_LABELS = [TensorSpec([None, 2], dtypes.int64), TensorSpec([None], dtypes.int64), TensorSpec([2], dtypes.int64)]


def _sequences(parts: InputList) -> dict[tuple[int, ...], list[Hashable]]:
    found = defaultdict(list)
    for index, value in zip(parts[0]._peek().tolist(), parts[1]._peek().tolist(), strict=True):
        found[tuple(index[:-1])].append(value)
    return found


@op("EditDistance", result=lambda *_: TensorSpec(None), gradient=False, runs="on host")
def _edit_distance(hypothesis: InputList, truth: InputList, normalize: bool, name: str | None = None) -> Tensor:
    guesses, answers = _sequences(hypothesis), _sequences(truth)
    distances = np.zeros(np.maximum(hypothesis[2]._peek(), truth[2]._peek())[:-1], np.float32)
    for place in guesses.keys() | answers.keys():
        count, length = edit_count(guesses[place], answers[place]), len(answers[place])
        distances[place] = count if not normalize else count / length if length else math.inf
    return from_array(distances)


@public
def edit_distance(
    hypothesis: SparseTensor, truth: SparseTensor, normalize: bool = True, name: str = "edit_distance"
) -> Tensor:
    """The fewest insertions, deletions and changes for each pair; if normalized, over the truth's length."""
    guesses, answers = as_sparse(hypothesis), as_sparse(truth)
    distances = _edit_distance(guesses._components(), answers._components(), normalize, name)
    distances.set_shape(guesses.shape[:-1].most_specific_compatible_shape(answers.shape[:-1]))
    return distances


@op("CTCLoss", result=lambda logits, *_: TensorSpec(logits.shape.with_rank(3)[1:2], logits.dtype))
def _ctc_loss(
    logits: Input, labels: Input, times: Input, lengths: Input, blank: Int, name: str | None = None
) -> Tensor:
    scores = ops.log_softmax(logits, axis=-1)
    return ctc.ctc_loss(scores, labels, times, lengths, blank=blank % ops.shape(logits)[-1])


@public(hints=("unique",))
def ctc_loss(
    labels: TensorLike, logits: TensorLike, label_length: TensorLike | None, logit_length: TensorLike,
    logits_time_major: bool = True, unique: object = None, blank_index: Int = None, name: str | None = None,
) -> Tensor:  # fmt: skip
    """For each sequence, the negative logarithm of the chance of its labels under all alignments with blanks."""
    if isinstance(labels, SparseTensor):
        if blank_index is None:
            raise ValueError("Argument `blank_index` must be provided when labels is a SparseTensor.")
        splits = rows_of(labels)[1]
        labels, label_length = to_dense(labels), splits[1:] - splits[:-1]
    logits = logits if logits_time_major else arrays.transpose(logits, [1, 0, 2])
    return _ctc_loss(logits, labels, logit_length, label_length, 0 if blank_index is None else blank_index, name)


def _frames(inputs: Input, lengths: Input) -> list[np.ndarray]:
    scores, counts = inputs._peek(), lengths._peek()
    if scores.ndim != 3 or counts.shape != scores.shape[1:2] or (counts > len(scores)).any():
        raise InvalidArgumentError(f"The lengths {counts} don't fit scores of (time, batch, classes): {scores.shape}.")
    return [scores[:count, place] for place, count in enumerate(counts)]


def _decoded_specs(inputs: Tensor, paths: int) -> list[Tree]:
    return [[_LABELS] * paths, TensorSpec([inputs.shape.with_rank(3).sizes[1], paths], inputs.dtype)]


def _merged(labels: Sequence[int]) -> list[int]:
    return [label for label, _ in itertools.groupby(labels)]


@op("CTCGreedyDecoder", result=lambda inputs, *_: _decoded_specs(inputs, 1), gradient=False, runs="on host")
def _greedy(inputs: Input, sequence_length: Input, merge_repeated: bool, blank_index: int) -> list[Any]:
    sequences, blank = _frames(inputs, sequence_length), blank_index % inputs.shape.sizes[2]
    paths = [frames.argmax(1).tolist() for frames in sequences]
    rows = [[label for label in (_merged(path) if merge_repeated else path) if label != blank] for path in paths]
    costs = [[-frames.max(1).sum()] for frames in sequences]
    return [[packed_rows(rows, (len(rows),), dtypes.int64)], from_array(costs, inputs.dtype)]


@public
def ctc_greedy_decoder(
    inputs: TensorLike, sequence_length: TensorLike, merge_repeated: bool = True, blank_index: int | None = None
) -> tuple[list[SparseTensor], Tensor]:
    """The best class of each frame, less repeats and blanks, and the negative sum of those scores."""
    (labels,), costs = _greedy(inputs, sequence_length, merge_repeated, -1 if blank_index is None else blank_index)
    return [SparseTensor(*labels)], costs


def _best_prefixes(frames: np.ndarray, width: int) -> list[tuple[tuple[int, ...], float]]:
    """Each with its log-probability, the best first. The last class is the blank."""
    prefixes: list[tuple[int, ...]] = [()]
    ended, going = np.zeros(1), np.full(1, -np.inf)  # the log-probabilities of paths that end in a blank, and don't
    for scores in frames:
        totals, places = np.logaddexp(ended, going), {prefix: place for place, prefix in enumerate(prefixes)}
        lasts = np.array([prefix[-1] if prefix else -1 for prefix in prefixes])
        longer = np.where(lasts[:, None] == np.arange(len(scores) - 1), ended[:, None], totals[:, None]) + scores[:-1]
        going = going + scores[lasts]
        for place, prefix in enumerate(prefixes):
            if prefix and (parent := places.get(prefix[:-1])) is not None:
                going[place] = np.logaddexp(going[place], longer[parent, prefix[-1]])
                longer[parent, prefix[-1]] = -np.inf
        ended, going = np.append(totals + scores[-1], np.full(longer.size, -np.inf)), np.append(going, longer)
        totals, count = np.logaddexp(ended, going), len(prefixes)
        kept = [place for place in np.argsort(-totals, kind="stable")[:width].tolist() if totals[place] > -np.inf]
        grown = (divmod(place - count, len(scores) - 1) for place in kept)
        prefixes = [
            prefixes[x] if x < count else (*prefixes[row], label) for x, (row, label) in zip(kept, grown, strict=True)
        ]
        ended, going = ended[kept], going[kept]
    return list(zip(prefixes, np.logaddexp(ended, going).tolist(), strict=True))


@op("CTCBeamSearchDecoder", result=lambda inputs, _, width, paths, merge: _decoded_specs(inputs, paths), gradient=False)
def _beam_search(inputs: Input, sequence_length: Input, beam_width: int, top_paths: int, merge_repeated: bool) -> Any:
    beams = [_best_prefixes(x, beam_width) for x in _frames(activations.log_softmax(inputs), sequence_length)]
    if any(len(beam) < top_paths for beam in beams):
        raise InvalidArgumentError(f"The search found fewer than the {top_paths} paths that were asked for.")
    paths = [
        [_merged(beam[rank][0]) if merge_repeated else beam[rank][0] for beam in beams] for rank in range(top_paths)
    ]
    chances = from_array([[chance for _, chance in beam[:top_paths]] for beam in beams], inputs.dtype)
    return [[packed_rows(rows, (len(rows),), dtypes.int64) for rows in paths], chances]


def beam_search(
    inputs: TensorLike, sequence_length: TensorLike, beam_width: int, top_paths: int, merge_repeated: bool
) -> tuple[list[SparseTensor], Tensor]:
    paths, chances = _beam_search(inputs, sequence_length, beam_width, top_paths, merge_repeated)
    return [SparseTensor(*parts) for parts in paths], chances


@public
def ctc_beam_search_decoder(
    inputs: TensorLike, sequence_length: TensorLike, beam_width: int = 100, top_paths: int = 1
) -> tuple[list[SparseTensor], Tensor]:
    """The likeliest label sequences, and their log-probabilities. The last class is the blank."""
    return beam_search(inputs, sequence_length, beam_width, top_paths, False)
