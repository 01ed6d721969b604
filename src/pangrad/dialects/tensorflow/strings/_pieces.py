"""Splitting strings, and joining them."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad.core.shapes import resolve_axis
from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow._framework import dtypes
from pangrad.dialects.tensorflow._framework.annotations import (
    Axes,
    Input,
    InputList,
    Int,
    Ints,
    TensorLike,
    Text,
    TextList,
)
from pangrad.dialects.tensorflow._framework.basics import convert_to_tensor
from pangrad.dialects.tensorflow._framework.convert import attribute
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorShape, TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, as_bytes, elementwise_objects, from_array
from pangrad.dialects.tensorflow._ops.arrays import expand_dims, reshape
from pangrad.dialects.tensorflow._ops.debugging import summarized
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.ragged import RaggedTensor
from pangrad.dialects.tensorflow.ragged._reductions import reduced
from pangrad.dialects.tensorflow.ragged._tensor import as_rows, with_partitions
from pangrad.dialects.tensorflow.sparse._arranging import packed_rows

_SPARSE = [TensorSpec([None, 2], dtypes.int64), TensorSpec([None], dtypes.string), TensorSpec([2], dtypes.int64)]


def by_vectors(function: Callable[[Tensor], Tree], texts: TensorLike) -> Any:
    """`function` gives ragged rows for a vector of strings, or a tuple of such. This takes strings in any shape."""
    x = as_rows(texts, dtypes.string)
    if x.shape.rank == 1:
        return function(x)
    if x.shape.rank:
        x = with_partitions(x, x.shape.rank - 1)
        found, arrange = function(x.flat_values), x.with_flat_values
    else:
        found, arrange = function(reshape(x, [1])), lambda rows: rows.values
    return tuple(map(arrange, found)) if isinstance(found, tuple) else arrange(found)


def _as_rows(parts: Sequence[Tensor], texts: Tensor) -> RaggedTensor:
    indices, values, sizes = parts
    count = texts.shape.num_elements()
    return RaggedTensor.from_value_rowids(values, indices[:, 0], sizes[0] if count is None else count, validate=False)


def _vector(texts: Text) -> np.ndarray:
    if texts.shape.rank != 1:
        raise InvalidArgumentError(f"The strings to split must be a vector, not of shape {texts.shape}.")
    return texts.array


@op("StringSplit", key="StringSplitV1", result=lambda *_: _SPARSE, gradient=False)
def split_at_any(source: Text, separators: bytes, skip_empty: bool, name: str | None = None) -> list[Tensor]:
    pattern = re.compile(b"[%s]" % re.escape(separators) if separators else b"")
    keeps_empty = separators and not skip_empty
    rows = [[part for part in pattern.split(text) if part or (keeps_empty and text)] for text in _vector(source)]
    return packed_rows(rows, (len(rows),), dtypes.string)


@op("StringSplitV2", result=lambda *_: _SPARSE, gradient=False)
def _split(input: Text, sep: Text, maxsplit: int, name: str | None = None) -> list[Tensor]:
    separator = sep.array.item() or None
    rows = [text.split(separator, maxsplit or -1) for text in _vector(input)]
    return packed_rows(rows, (len(rows),), dtypes.string)


@public
def split(input: TensorLike, sep: TensorLike | None = None, maxsplit: int = -1, name: str | None = None) -> Any:
    """The pieces of each string between `sep`, or between white space."""
    return by_vectors(lambda texts: _as_rows(_split(texts, "" if sep is None else sep, maxsplit, name), texts), input)


@public
def bytes_split(input: TensorLike, name: str | None = None) -> Any:
    """The bytes of each string."""
    return by_vectors(lambda texts: _as_rows(split_at_any(texts, b"", False, name), texts), input)


def _joined_spec(inputs: list[Tensor], _separator: str) -> Tensor:
    return next((x for x in inputs if x.shape.rank != 0), inputs[0])


@op("StringJoin", result=_joined_spec, elementwise=True)
def join(inputs: TextList, separator: str = "", name: str | None = None) -> Tensor:
    """The strings at the same place of several tensors, joined."""
    if len({x.array.shape for x in inputs} - {()}) > 1:
        raise InvalidArgumentError(f"Strings to join must be scalars or of one shape: {[x.shape for x in inputs]}.")
    return from_array(elementwise_objects(lambda *parts: as_bytes(separator).join(parts), *(x.array for x in inputs)))


def _reduced_spec(inputs: Tensor, axis: int | Sequence[int] | None, _separator: str) -> TensorSpec:
    if axis is None or inputs.shape.rank is None:
        return TensorSpec(() if axis is None else None, dtypes.string)
    return TensorSpec(np.delete(np.array(inputs.shape.sizes, object), axis).tolist(), dtypes.string)


@op("ReduceJoin", result=_reduced_spec)
def _reduce_join(inputs: Text, axis: Axes, separator: str | bytes, name: str | None = None) -> Tensor:
    axes = range(inputs.array.ndim) if axis is None else np.atleast_1d(axis)[::-1].tolist()  # the first runs fastest
    rows = np.moveaxis(inputs.array, axes, range(-len(axes), 0))
    kept = rows.shape[: rows.ndim - len(axes)]
    rows = rows.reshape(*kept, math.prod(rows.shape[len(kept) :]))
    joined = [as_bytes(separator).join(rows[index]) for index in np.ndindex(rows.shape[:-1])]
    return from_array(np.array(joined, object).reshape(rows.shape[:-1]))


@public
def reduce_join(
    inputs: TensorLike, axis: Axes = None, keepdims: bool = False, separator: str | bytes = "", name: str | None = None
) -> Any:
    """The strings joined along `axis`, or all of them."""
    if isinstance(inputs, RaggedTensor):
        return reduced(
            lambda x, along: _reduce_join(x, along, separator),
            lambda x, ids, count: unsorted_segment_join(x, ids, count, separator),
            inputs,
            axis,
            keepdims,
        )
    joined = _reduce_join(inputs, axis, separator, name=name)
    if keepdims:
        rank = convert_to_tensor(inputs).shape.rank
        for place in (
            range(rank) if axis is None else sorted(resolve_axis(int(x), rank) for x in np.ravel(attribute(axis)))
        ):
            joined = expand_dims(joined, place)
    return joined


def _segments_spec(inputs: Tensor, ids: Tensor, count: int | None, _separator: str) -> TensorSpec:
    rest = None if ids.shape.rank is None else inputs.shape[ids.shape.rank :]
    return TensorSpec(TensorShape([count]).concatenate(rest), dtypes.string)


@op("UnsortedSegmentJoin", result=_segments_spec)
def unsorted_segment_join(
    inputs: Text, segment_ids: Input, num_segments: Int, separator: str | bytes = "", name: str | None = None
) -> Tensor:
    """For each id below `num_segments`, the rows that have it, joined."""
    ids = segment_ids._peek()
    if inputs.array.shape[: ids.ndim] != ids.shape or ((ids < 0) | (ids >= num_segments)).any():
        raise InvalidArgumentError(f"Each row needs an id from 0 to {num_segments - 1}, but the ids are {ids}.")
    rest = inputs.array.shape[ids.ndim :]
    groups: list[list[list[bytes]]] = [[[] for _ in range(math.prod(rest))] for _ in range(num_segments)]
    for group, row in zip(ids.flat, inputs.array.reshape(ids.size, math.prod(rest)), strict=True):
        for pieces, text in zip(groups[group], row, strict=True):
            pieces.append(text)
    joined = [as_bytes(separator).join(pieces) for group in groups for pieces in group]
    return from_array(np.array(joined, object).reshape(num_segments, *rest), dtypes.string)


@op("StringNGrams", result=lambda data, splits, *_: [TensorSpec([None], dtypes.string), splits])
def _ngrams(
    data: Text, data_splits: Input, separator: str, ngram_widths: Ints, left_pad: str, right_pad: str, pad_width: int,
    preserve_short_sequences: bool,
) -> list[Tensor]:  # fmt: skip
    def grams(words: list[bytes], width: int) -> list[bytes]:
        margin = width - 1 if pad_width < 0 else min(pad_width, width - 1)
        padded = [as_bytes(left_pad)] * margin + words + [as_bytes(right_pad)] * margin
        return [as_bytes(separator).join(padded[start : start + width]) for start in range(len(padded) - width + 1)]

    def of_row(words: list[bytes]) -> list[bytes]:
        found = [gram for width in ngram_widths for gram in grams(words, width)]
        return grams(words, len(words) + 2 * pad_width) if preserve_short_sequences and words and not found else found

    rows = [of_row(data.array[start:stop].tolist()) for start, stop in itertools.pairwise(data_splits._peek())]
    values = from_array(np.array(list(itertools.chain(*rows)), object), dtypes.string)
    return [values, from_array([0, *itertools.accumulate(map(len, rows))], data_splits.dtype)]


@public
def ngrams(
    data: TensorLike, ngram_width: Ints, separator: str = " ", pad_values: str | tuple[str, str] | None = None,
    padding_width: int | None = None, preserve_short_sequences: bool = False, name: str | None = None,
) -> Any:  # fmt: skip
    """Each run of `ngram_width` neighbours along the last axis, joined. Rows may first be padded at both ends."""
    widths = [ngram_width] if isinstance(ngram_width, int) else list(ngram_width)
    if min(widths) < 1 or (padding_width is not None and (padding_width < 1 or pad_values is None)):
        raise ValueError("Widths must be greater than 0, and a `padding_width` needs `pad_values`.")
    left, right = pad_values if isinstance(pad_values, list | tuple) else [pad_values or ""] * 2
    margin, x = 0 if pad_values is None else padding_width or -1, as_rows(data, dtypes.string)
    whole = with_partitions(x[None] if x.shape.rank == 1 else x, max(x.shape.rank - 1, 1))
    *outer, rows = whole._levels
    grams, splits = _ngrams(
        rows.values, rows.row_splits, separator, widths, left, right, margin, preserve_short_sequences
    )
    result = RaggedTensor(grams, splits)
    for level in reversed(outer):
        result = level.with_values(result)
    return result if isinstance(x, RaggedTensor) else result.values if x.shape.rank == 1 else result.to_tensor()


@op("StringFormat", result=lambda *_: TensorSpec((), dtypes.string), gradient=False)
def _format(inputs: InputList, template: str, placeholder: str, summarize: int, name: str | None = None) -> Tensor:
    first, *rest = template.split(placeholder)
    return from_array(
        first
        + "".join(
            summarized(x._peek(), summarize, depth=int(not x.ndim)) + after
            for x, after in zip(inputs, rest, strict=True)
        )
    )


@public
def format(
    template: str, inputs: TensorLike, placeholder: str = "{}", summarize: int = 3, name: str | None = None
) -> Tensor:
    """The template with a tensor written at each `placeholder`: `summarize` values at each end of each axis."""
    tensors = list(inputs) if isinstance(inputs, list | tuple) else [inputs]
    if template.count(placeholder) != len(tensors):
        raise ValueError(f"The template has {template.count(placeholder)} placeholders for {len(tensors)} tensors.")
    return _format(tensors, template, placeholder, summarize, name)
