"""`tf.sets`: the last axis of a dense or sparse tensor as a set of integers or strings."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from pangrad.dialects.tensorflow._framework import basics, dtypes
from pangrad.dialects.tensorflow._framework.annotations import Input, InputList, TensorLike
from pangrad.dialects.tensorflow._framework.op import op, public
from pangrad.dialects.tensorflow._framework.shapes import TensorSpec
from pangrad.dialects.tensorflow._framework.tensor import Tensor, from_array
from pangrad.dialects.tensorflow.errors import InvalidArgumentError
from pangrad.dialects.tensorflow.sparse._arranging import packed_rows
from pangrad.dialects.tensorflow.sparse._tensor import SparseTensor

__all__ = ["difference", "intersection", "size", "union"]

_OPERATIONS: dict[str, Callable[[set[bytes | int], set[bytes | int]], set[bytes | int]]] = {
    "a-b": set.difference,
    "b-a": lambda a, b: b - a,
    "intersection": set.intersection,
    "union": set.union,
}


def _parts(x: TensorLike) -> list[Tensor]:
    """One tensor, or the three of a sparse one."""
    parts = x._components() if isinstance(x, SparseTensor) else [basics.convert_to_tensor(x)]
    if not ((dtype := parts[len(parts) // 2].dtype).is_integer or dtype is dtypes.string):
        raise TypeError(f"Sets hold integers or strings, not {dtype.name}.")
    return parts


def _sets(parts: InputList) -> np.ndarray:
    if len(parts) == 1:
        array = parts[0]._peek()
        indices, values, sizes = np.argwhere(np.ones(array.shape)), array.ravel(), array.shape
    else:
        indices, values, sizes = (x._peek() for x in parts)
    if len(sizes) < 2:
        raise InvalidArgumentError(f"A tensor of sets needs a rank of 2 or more, not shape {list(sizes)}.")
    sets = np.frompyfunc(lambda _: set(), 1, 1)(np.empty(tuple(sizes[:-1])))
    for index, value in zip(indices[:, :-1].tolist(), values.tolist(), strict=True):
        sets[tuple(index)].add(value)
    return sets


def _result_specs(a: list[Tensor], _b: list[Tensor], _operation: str) -> list[TensorSpec]:
    rank = a[0].shape.rank if len(a) == 1 else a[2].shape.num_elements()
    return [
        TensorSpec([None, rank], dtypes.int64),
        TensorSpec([None], a[len(a) // 2].dtype),
        TensorSpec([rank], dtypes.int64),
    ]


@op("SetOperation", result=_result_specs, runs="on host", gradient=False)
def _combined(a: InputList, b: InputList, set_operation: str) -> list[Tensor]:
    first, second, dtype = _sets(a), _sets(b), a[len(a) // 2].dtype
    if first.shape != second.shape or dtype is not b[len(b) // 2].dtype:
        raise InvalidArgumentError(f"The sets must have one dtype and one shape, not {first.shape} and {second.shape}.")
    rows = [sorted(_OPERATIONS[set_operation](*pair)) for pair in zip(first.flat, second.flat, strict=True)]
    return packed_rows(rows, first.shape, dtype)


@op("SetSize", result=lambda *_: TensorSpec(None, dtypes.int32), runs="on host", gradient=False)
def _size(set_indices: Input, set_values: Input, set_shape: Input) -> Tensor:
    return from_array(np.frompyfunc(len, 1, 1)(_sets([set_indices, set_values, set_shape])), dtypes.int32)


@public(hints=("validate_indices",))
def size(a: SparseTensor, validate_indices: bool = True) -> Tensor:
    """The number of distinct values in each set."""
    if not isinstance(a, SparseTensor):
        raise TypeError(f"Expected a SparseTensor, not a {type(a).__name__}.")
    counts = _size(*_parts(a))
    counts.set_shape(a.shape[:-1])
    return counts


@public(hints=("validate_indices",))
def intersection(a: TensorLike, b: TensorLike, validate_indices: bool = True) -> SparseTensor:
    """The values that both sets of each pair have, in order."""
    return SparseTensor(*_combined(_parts(a), _parts(b), "intersection"))


@public(hints=("validate_indices",))
def union(a: TensorLike, b: TensorLike, validate_indices: bool = True) -> SparseTensor:
    """The values that either set of each pair has, in order."""
    return SparseTensor(*_combined(_parts(a), _parts(b), "union"))


@public(hints=("validate_indices",))
def difference(a: TensorLike, b: TensorLike, aminusb: bool = True, validate_indices: bool = True) -> SparseTensor:
    """The values of each set of `a` that its partner lacks or, without `aminusb`, the other way round."""
    return SparseTensor(*_combined(_parts(a), _parts(b), "a-b" if aminusb else "b-a"))
