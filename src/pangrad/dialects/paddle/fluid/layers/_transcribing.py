"""The layers that read text from images or sounds. They take sequences, or padded batches and their lengths."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._arguments import Window, integers
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.static._loading import lengths_of
from pangrad.dialects.paddle.static._programs import Variable, append, outline_for
from pangrad.dialects.paddle.static._scopes import Lengths
from pangrad.dialects.paddle.static._sequence_operators import Rows
from pangrad.dialects.paddle.static.nn._sequences import resequenced
from pangrad.ops.composites.metrics import edit_count


def _lengths(x: Variable, given: Variable | None, user: str) -> Any:
    return lengths_of(x, user) if given is None else given


def _listed(x: Tensor, lengths: Tensor | Lengths) -> list[list[int]]:
    if isinstance(lengths, Tensor):
        return [row[:count].ravel().tolist() for row, count in zip(x.numpy(), np.ravel(lengths), strict=True)]
    return [part.tolist() for part in np.split(np.ravel(x), np.cumsum(lengths[-1])[:-1])]


def _without_sequences(x: Variable) -> Variable:
    x._lod, x.lod_level = None, 0
    return x


@public
def im2sequence(
    input: Variable, filter_size: Window = 1, stride: Window = 1, padding: Window = 0, name: str | None = None
) -> Variable:
    """A sequence for each image, with a row for each window. Four paddings are the top, left, bottom and right."""
    top, left, bottom, right = np.resize(integers(padding), 4).tolist()

    def windows(images: Tensor) -> tuple[Tensor, Lengths]:
        columns = F.unfold(ops.pad(images, [(0, 0), (0, 0), (top, bottom), (left, right)]), filter_size, stride)
        return ops.flatten(columns.mT, 0, 1), (np.full(len(images), columns.shape[2]),)

    width = input.shape[1] * int(np.resize(integers(filter_size), 2).prod())
    return resequenced(windows, (input,), outline_for([None, width], input.dtype))


@public
def warpctc(
    input: Variable,
    label: Variable,
    blank: int = 0,
    norm_by_times: bool = False,
    input_length: Variable | None = None,
    label_length: Variable | None = None,
) -> Variable:
    """The CTC loss of each sequence of logits, as a column. `norm_by_times` divides its gradient by the length."""

    def loss(logits: Tensor, labels: Tensor, times: Any, counts: Any) -> Tensor:
        if not isinstance(times, Tensor):
            logits = ops.swapaxes(Rows(times, logits).padded(logits), 0, 1)
            labels = Rows(counts, labels).padded(ops.flatten(labels))
            times, counts = to_tensor(times[-1]), to_tensor(counts[-1])
        each = F.ctc_loss(logits, labels, ops.flatten(times), ops.flatten(counts), blank, "none")
        if norm_by_times:
            each = ops.detach(each) + (each - ops.detach(each)) / ops.astype(ops.flatten(times), ops.dtype(each))
        return ops.expand_dims(each, 1)

    given = input, label, _lengths(input, input_length, "warpctc"), _lengths(label, label_length, "warpctc")
    return _without_sequences(append(loss, given, like=outline_for([None, 1], input.dtype)))


@public
def ctc_greedy_decoder(
    input: Variable, blank: int, input_length: Variable | None = None, padding_value: int = 0, name: str | None = None
) -> Variable | tuple[Variable, Variable]:
    """The best class of each step, less repeats and blanks. A padded batch gives one, and the new lengths."""

    def decoded(scores: Tensor, lengths: Tensor | Lengths) -> list[list[int]]:
        paths = _listed(ops.argmax(scores, axis=-1), lengths)
        return [[label for label, _ in itertools.groupby(path) if label != blank] for path in paths]

    def as_sequences(scores: Tensor, lengths: Lengths) -> tuple[Tensor, Lengths]:
        found = decoded(scores, lengths)
        labels = [[label] for path in found for label in path] or [[-1]]
        return to_tensor(labels), (np.array(list(map(len, found))),)

    def as_batch(scores: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        found = decoded(scores, lengths)
        padded = [path + [padding_value] * (scores.shape[1] - len(path)) for path in found]
        return to_tensor(padded), to_tensor([[len(path)] for path in found])

    column = outline_for([None, 1], "int64")
    if input_length is None:
        return resequenced(as_sequences, (input, lengths_of(input, "ctc_greedy_decoder")), column)
    return append(as_batch, (input, input_length), like=(outline_for(input.shape[:2], "int64"), column))


@public
def edit_distance(
    input: Variable,
    label: Variable,
    normalized: bool = True,
    ignored_tokens: Sequence[int] | None = None,
    input_length: Variable | None = None,
    label_length: Variable | None = None,
) -> tuple[Variable, Variable]:
    """The fewest edits from each sequence to its label, if `normalized` over that one's length; and their number."""

    def measure(guesses: Tensor, answers: Tensor, *lengths: Tensor | Lengths) -> tuple[Tensor, Tensor]:
        first, second = (
            [[token for token in row if token not in (ignored_tokens or ())] for row in _listed(x, counts)]
            for x, counts in zip((guesses, answers), lengths, strict=True)
        )
        if normalized and not all(second):
            raise ValueError("A normalized edit_distance needs labels that aren't empty.")
        distances = [[edit_count(a, b) / (len(b) if normalized else 1)] for a, b in zip(first, second, strict=True)]
        return to_tensor(distances), to_tensor([len(distances)])

    given = input, label, _lengths(input, input_length, "edit_distance"), _lengths(label, label_length, "edit_distance")
    distances, count = append(measure, given, like=(outline_for([None, 1], "float32"), outline_for([1], "int64")))
    return _without_sequences(distances), count
