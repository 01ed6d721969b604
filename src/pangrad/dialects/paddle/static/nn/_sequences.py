"""Layers on sequences of different lengths, whose rows lie one after another."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core.errors import ShapeError, UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle._types import counted_name
from pangrad.dialects.paddle.nn._parameters import Attr
from pangrad.dialects.paddle.static._building import parameter
from pangrad.dialects.paddle.static._loading import Step, append_step, lengths_of
from pangrad.dialects.paddle.static._operators import NAMED
from pangrad.dialects.paddle.static._programs import ANY_VALUE, Variable, append, outline_for
from pangrad.dialects.paddle.static._scopes import Lengths
from pangrad.dialects.paddle.static._sequence_operators import Rows, picked
from pangrad.dialects.paddle.static.nn._layers import add_layer
from pangrad.graph.deferred import Outline
from pangrad.ops.signatures import DTypeLike


def rows_like(x: Variable, *features: int, dtype: DTypeLike = None) -> Outline:
    """Any number of rows, with these sizes or else those of `x`."""
    return outline_for([None, *(features or x.shape[1:])], dtype or x.dtype)


def on_sequences(kind: str, inputs: Sequence[object], *like: Outline, **attributes: object) -> Any:
    results = append_step(Step(NAMED[kind], attributes), inputs, list(like), kind)
    return results[0] if len(results) == 1 else tuple(results)


def resequenced(
    function: Callable[..., tuple[Tensor, Lengths]], args: Sequence[object], like: Outline, levels: int = 1
) -> Variable:
    """For a function that gives rows, and the lengths of their new sequences."""
    rows, lengths = append(function, args, like=(like, ANY_VALUE))
    rows._lod, rows.lod_level = lengths._program.symbol_of(lengths), levels
    return rows


@public(hints=("is_test",))
def sequence_pool(input: Variable, pool_type: str, is_test: bool = False, pad_value: float = 0.0) -> Variable:
    """A row for each sequence: its "sum", "average", "sqrt" (sum over root of length), "max", "first" or "last"."""
    settings = {"pooltype": pool_type.upper(), "pad_value": float(pad_value)}
    return on_sequences("sequence_pool", [input], rows_like(input), **settings)


@public
def sequence_first_step(input: Variable) -> Variable:
    """The first row of each sequence."""
    return sequence_pool(input, "first")


@public
def sequence_last_step(input: Variable) -> Variable:
    """The last row of each sequence."""
    return sequence_pool(input, "last")


@public(hints=("padding",))
def sequence_conv(
    input: Variable,
    num_filters: int,
    filter_size: int = 3,
    filter_stride: int = 1,
    padding: bool = True,
    padding_start: int | None = None,
    bias_attr: Attr = None,
    param_attr: Attr = None,
    act: str | None = None,
    name: str | None = None,
) -> Variable:
    """A dense layer over the `filter_size` rows around each row, with zeros outside its sequence."""
    if filter_stride != 1:
        raise UnsupportedError("sequence_conv has a filter_stride of 1 only, as in Paddle.")
    owner = name or counted_name("sequence_conv")
    weight = parameter(owner, [filter_size * input.shape[1], num_filters], input.dtype, param_attr)
    start = -(filter_size // 2) if padding_start is None else padding_start
    like = rows_like(input, num_filters)
    product = on_sequences("sequence_conv", [input, weight], like, contextLength=filter_size, contextStart=start)
    bias = parameter(owner, [num_filters], input.dtype, bias_attr, is_bias=True)
    return add_layer(owner, act, lambda x, bias: x if bias is None else x + bias, product, bias)


@public(hints=("use_cudnn",))
def sequence_softmax(input: Variable, use_cudnn: bool = False, name: str | None = None) -> Variable:
    """The softmax over each sequence's rows."""
    return on_sequences("sequence_softmax", [input], rows_like(input))


@public
def sequence_reverse(x: Variable, name: str | None = None) -> Variable:
    """Each sequence backwards."""
    return on_sequences("sequence_reverse", [x], rows_like(x))


@public
def sequence_expand_as(x: Variable, y: Variable, name: str | None = None) -> Variable:
    """Each row of `x`, as often as its sequence of `y` is long."""
    return on_sequences("sequence_expand_as", [x, y], rows_like(x))


@public
def sequence_expand(x: Variable, y: Variable, ref_level: int = -1, name: str | None = None) -> Variable:
    """Each sequence of `x`, or each row if it has none, as often as its sequence in that level of `y` is long."""
    if x._lod is None and ref_level in (-1, y.lod_level - 1):
        return sequence_expand_as(x, y)

    def expand(values: Tensor, own: Lengths | None, other: Lengths) -> tuple[Tensor, Lengths]:
        rows, times = Rows(own or (np.ones(values.shape[0], int),), values), other[ref_level]
        if len(times) != len(rows.lengths):
            raise ShapeError(f"sequence_expand has {len(times)} counts for {len(rows.lengths)} sequences.")
        sources = np.repeat(np.arange(len(times)), times)
        made = Rows((rows.lengths[sources],))
        return picked(values, rows.starts[sources][made.owners] + made.places), (made.lengths if own else times,)

    return resequenced(expand, (x, x._lod, lengths_of(y, "sequence_expand")), rows_like(x))


@public
def sequence_concat(input: Sequence[Variable], name: str | None = None) -> Variable:
    """The first sequences of all inputs joined, then the second ones, and so on."""

    def join(parts: list[Tensor], lengths: list[Lengths]) -> tuple[Tensor, Lengths]:
        rows = list(map(Rows, lengths, parts))
        order = np.argsort(np.concatenate([each.owners for each in rows]), kind="stable")
        return picked(ops.concat(parts), order), (np.sum([each.lengths for each in rows], axis=0),)

    return resequenced(join, (list(input), [lengths_of(x, "sequence_concat") for x in input]), rows_like(input[0]))


@public
def sequence_reshape(input: Variable, new_dim: int) -> Variable:
    """The same numbers in rows of `new_dim`, so that the sequences' lengths change."""

    def reshape(x: Tensor, lengths: Lengths) -> tuple[Tensor, Lengths]:
        counts, rest = np.divmod(lengths[-1] * x.shape[1], new_dim)
        if rest.any():
            raise ShapeError(f"Sequences of {lengths[-1]} rows of {x.shape[1]} don't fill rows of {new_dim}.")
        return ops.reshape(x, (-1, new_dim)), (counts,)

    return resequenced(reshape, (input, lengths_of(input, "sequence_reshape")), rows_like(input, new_dim))


@public
def sequence_pad(
    x: Variable, pad_value: Variable, maxlen: int | None = None, name: str | None = None
) -> tuple[Variable, Variable]:
    """A batch of the sequences, filled up with `pad_value`, and their lengths."""

    def pad(values: Tensor, fill: Tensor, lengths: Lengths) -> tuple[Tensor, Tensor]:
        rows = Rows(lengths, values)
        if maxlen is not None and maxlen < rows.lengths.max():
            raise ShapeError(f"A sequence has {rows.lengths.max()} rows, which is more than maxlen, {maxlen}.")
        return rows.padded(values, ops.astype(fill, ops.dtype(values)), maxlen), to_tensor(rows.lengths)

    like = outline_for([None, maxlen, *x.shape[1:]], x.dtype), outline_for([None], "int64")
    results = append(pad, (x, pad_value, lengths_of(x, "sequence_pad")), like=like)
    for result in results:
        result._lod, result.lod_level = None, 0
    return results


@public
def sequence_unpad(x: Variable, length: Variable, name: str | None = None) -> Variable:
    """The first `length` steps of each sample of a padded batch, as sequences."""

    def unpad(padded: Tensor, counts: Tensor) -> tuple[Tensor, Lengths]:
        lengths = (counts.numpy().ravel(),)
        if lengths[0].max() > padded.shape[1]:
            raise ShapeError(f"A batch of shape {padded.shape} has no sequence of {lengths[0].max()} steps.")
        return Rows(lengths).packed(padded if padded.ndim > 2 else ops.expand_dims(padded, 2)), lengths

    return resequenced(unpad, (x, length), rows_like(x, *(x.shape[2:] or [1])))
