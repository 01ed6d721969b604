"""Ops that act on each value of ragged tensors, and the broadcasting that they need."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pangrad.core.trees import Tree
from pangrad.dialects.tensorflow import math, nest
from pangrad.dialects.tensorflow._framework import basics, dtypes
from pangrad.dialects.tensorflow._framework.annotations import TensorLike
from pangrad.dialects.tensorflow._framework.graph import control_dependencies
from pangrad.dialects.tensorflow._framework.op import Op, op_of, public
from pangrad.dialects.tensorflow._framework.overriding import Overriding
from pangrad.dialects.tensorflow._framework.symbolic import Operation
from pangrad.dialects.tensorflow._framework.tensor import Tensor
from pangrad.dialects.tensorflow._ops import activations, arrays, clipping, debugging, indexing
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.ragged import _rows
from pangrad.dialects.tensorflow.ragged._indexing import picked
from pangrad.dialects.tensorflow.ragged._tensor import (
    MaybeRagged,
    RaggedTensor,
    as_rows,
    count_rows,
    flat_of,
    with_partitions,
)

# These treat each value alike too, though they aren't declared `elementwise`.
_VALUE_BY_VALUE = {
    op_of(function)
    for function in (
        activations.dropout, activations.elu, activations.gelu, activations.leaky_relu, activations.relu,
        activations.relu6, activations.selu, activations.silu, activations.softsign, arrays.ones_like,
        arrays.saturate_cast, arrays.stop_gradient, arrays.zeros_like, clipping.clip_by_value,
        debugging.check_numerics, indexing._select,
    )
}  # fmt: skip


@public
def map_flat_values(op: Callable[..., TensorLike], *args: Any, **kwargs: Any) -> Any:
    """`op` of the values of any ragged arguments, in the rows that those share."""
    ragged = [x for x in nest.flatten([args, kwargs]) if isinstance(x, RaggedTensor)]
    if not ragged:
        return op(*args, **kwargs)
    wanted, *others = (x.nested_row_splits for x in ragged)
    if any(len(splits) != len(wanted) for splits in others):
        raise InvalidArgumentError(f"The ragged tensors differ in depth: {[x.shape for x in ragged]}.")
    pairs = [pair for splits in others for pair in zip(wanted, splits, strict=True) if pair[0] is not pair[1]]
    args, kwargs = nest.map_structure(flat_of, (args, kwargs))
    with control_dependencies([_rows.require_same_rows(*pair) for pair in pairs]):
        values = as_rows(op(*args, **kwargs))
    if not values.shape[:1].is_compatible_with(ragged[0].flat_values.shape[:1]):
        raise ValueError(f"The function must give a value for each that it gets, but gave shape {values.shape}.")
    return ragged[0].with_flat_values(values)


def _as_one_row(x: MaybeRagged, rank: int, depth: int) -> RaggedTensor:
    """Of that rank, with `depth` partitions, inside one more row, so that the first axis is like the others."""
    x = with_partitions(x[(None,) * (rank - x.shape.rank)] if x.shape.rank < rank else x, depth)
    x = x.with_row_splits_dtype(dtypes.int64)
    return RaggedTensor(x, basics.stack([0, count_rows(x)]))


def _may_repeat(x: MaybeRagged, axis: int, own: list[RaggedTensor], levels: list[list[RaggedTensor]]) -> bool:
    """A ragged axis is never repeated and, as in TensorFlow, neither is a dense row that faces ragged ones."""
    if isinstance(x, RaggedTensor):
        return not axis or own[axis]._uniform is not None
    later = [place for place in range(axis + 1, len(own)) if own[place]._uniform not in (1, None)]
    return all(other[place]._uniform is not None for place in later for other in levels)


def broadcast(operands: Sequence[MaybeRagged]) -> list[RaggedTensor]:
    """All with the same rows. An axis that isn't ragged is repeated if its size is 1."""
    rank = max(x.shape.rank for x in operands)
    ragged = [x for x in operands if isinstance(x, RaggedTensor)]
    depth = max(x.ragged_rank + rank - x.shape.rank for x in ragged)
    levels = [_as_one_row(x, rank, depth)._levels for x in operands]
    places = [arrays.zeros([1], dtypes.int64)] * len(operands)
    shell = []
    for axis, parts in enumerate(zip(*levels, strict=True)):
        own = [indexing.gather(x.row_lengths(), rows) for x, rows in zip(parts, places, strict=True)]
        even = [_may_repeat(x, axis, each, levels) for x, each in zip(operands, levels, strict=True)]
        repeats = [math.equal(each, 1) & may for each, may in zip(own, even, strict=True)]
        lengths = own[0]
        for each, repeated in zip(own[1:], repeats[1:], strict=True):
            lengths = indexing.where(repeated, lengths, each)
        splits = _rows.splits_of(lengths)
        wanted = [_rows.splits_of(indexing.where(r, lengths, each)) for each, r in zip(own, repeats, strict=True)]
        with control_dependencies([_rows.require_same_rows(splits, each) for each in wanted]):
            places = [
                _rows.ranges(indexing.gather(x.row_splits, rows), lengths, arrays.cast(~repeated, dtypes.int64))[0]
                for x, rows, repeated in zip(parts, places, repeats, strict=True)
            ]
        sizes = {x._uniform for x in parts} - {1} or {1}
        shell.append((arrays.cast(splits, ragged[0].row_splits.dtype), sizes.pop() if len(sizes) == 1 else None))

    def nested(values: MaybeRagged) -> RaggedTensor:
        for splits, uniform in shell[:1:-1]:
            values = RaggedTensor(values, splits, uniform=uniform)
        return RaggedTensor(values, shell[1][0], uniform=shell[1][1])

    return [nested(picked(x[-1].values, rows)) for x, rows in zip(levels, places, strict=True)]


def on_values(function: Callable[..., TensorLike], operands: Sequence[Any]) -> RaggedTensor:
    """`function` of the flat values, after broadcasting."""
    ragged = [x for x in operands if isinstance(x, RaggedTensor)]
    plain = int | float | complex | str | bytes | np.generic | None
    hints = [x.dtype for x in reversed(ragged)]
    operands = [x if isinstance(x, plain) else as_rows(x, hints[0] if _takes_hint(x) else None) for x in operands]
    inner = min(x.flat_values.shape.rank or 1 for x in ragged)
    spread = [
        place
        for place, x in enumerate(operands)
        if isinstance(x, RaggedTensor) or (getattr(x, "ndim", 0) or 0) >= inner
    ]
    forms = {(x.shape.rank, *(level._uniform for level in x._levels)) for x in ragged}
    if len(spread) > len(ragged) or len(forms) > 1 or len({x.shape.sizes[0] == 1 for x in ragged}) > 1:
        for place, x in zip(spread, broadcast([operands[place] for place in spread]), strict=True):
            operands[place] = x
    return map_flat_values(function, *operands)


def _takes_hint(x: object) -> bool:
    return basics.is_tensor(x) or np.asarray(nest.flatten(x)[:1]).dtype != bool


def _without_version(
    self: RaggedTensor, function: Callable[..., Tree], declared: Op | None, values: list[Tree]
) -> Tree:
    if declared is None or not (declared.elementwise or declared in _VALUE_BY_VALUE):
        return Overriding._without_version(self, function, declared, values)
    keywords = dict(zip(declared.places, values, strict=True))
    names = [name for name, place in declared.places.items() if place in declared.inputs]
    if declared.kinds[0] in ("AlikeList", "InputList"):
        return on_values(lambda *flat: function(**keywords | {names[0]: list(flat)}), values[0])
    return on_values(
        lambda *flat: function(**keywords | dict(zip(names, flat, strict=True))), [keywords[name] for name in names]
    )


RaggedTensor._without_version = _without_version  # type: ignore[method-assign]


@RaggedTensor._version_of(indexing._one_hot)
def _one_hot(indices: RaggedTensor, depth: int, on: Tensor, off: Tensor, axis: int) -> RaggedTensor:
    if 0 <= axis <= indices.ragged_rank:
        raise ValueError(f"The axis must be greater than the ragged rank, {indices.ragged_rank}, not {axis}.")
    inner = axis if axis < 0 else axis - indices.ragged_rank
    return indices.with_flat_values(indexing._one_hot(indices.flat_values, depth, on, off, inner))


@RaggedTensor._version_of(activations.bias_add)
def _bias_add(value: RaggedTensor, bias: TensorLike, data_format: str | None) -> RaggedTensor:
    if (data_format or "").startswith("NC"):
        raise ValueError("A ragged tensor's channels must be its last axis.")
    return math.add(value, bias)  # type: ignore[return-value]


@RaggedTensor._version_of(debugging.Assert)
def _assert(condition: TensorLike, data: Sequence[TensorLike], summarize: int | None) -> Operation | None:
    return debugging.Assert(flat_of(condition), [flat_of(x) for x in data], summarize)
