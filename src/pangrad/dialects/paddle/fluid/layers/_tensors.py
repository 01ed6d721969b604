"""Making tensors, and rearranging them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.dialects.kit import public
from pangrad.dialects.paddle import _creation, _indexing, _joining, _queries, _random, _searching, _shapes
from pangrad.dialects.paddle._arguments import Ints, Operand, integers, number
from pangrad.dialects.paddle._declaring import become
from pangrad.dialects.paddle._tensor import Tensor, own, to_tensor
from pangrad.dialects.paddle.fluid.layers._declaring import operation
from pangrad.dialects.paddle.nn import functional as F
from pangrad.dialects.paddle.static import _tensor_operators as tensors
from pangrad.dialects.paddle.static._building import apply, create_global_var, new_input, start_building
from pangrad.dialects.paddle.static._layer_operators import activated
from pangrad.dialects.paddle.static._programs import Variable
from pangrad.graph import deferred
from pangrad.ops.signatures import DTypeLike


@public(hints=("type",))
def data(
    name: str,
    shape: Sequence[int | None],
    append_batch_size: bool = True,
    dtype: DTypeLike = "float32",
    lod_level: int = 0,
    type: object = None,
    stop_gradient: bool = True,
) -> Variable:
    """An input whose shape is not checked. It gets a batch axis in front, unless it has an unknown size already."""
    if append_batch_size and all(size is not None and size >= 0 for size in shape):
        shape = [None, *shape]
    start_building()
    variable = new_input(name, shape, dtype, lod_level, checked=False)
    variable._stopped = stop_gradient
    return variable


@public
def create_tensor(dtype: DTypeLike, name: str | None = None, persistable: bool = False) -> Variable:
    """A variable to assign to."""
    variable = create_global_var([1], 0, dtype, persistable, name=name)
    if persistable:
        source = variable._program._sources[variable.name]
        source.outline = source.outline.with_shape(None)
    return variable


@public
def assign(input: Variable | Tensor | np.ndarray, output: Variable | Tensor | None = None) -> Any:
    """A copy of a tensor or an array, which becomes the value of `output` if that is given."""
    value = apply(lambda x: ops.copy(x) if isinstance(x, Tensor) else to_tensor(x), input)
    return value if output is None else become(output, value)


@public
def increment(x: Variable | Tensor, value: float = 1.0, in_place: bool = True) -> Any:
    """`x + value`, which with `in_place` becomes the value of `x`."""
    more = apply(lambda x: ops.astype(x + (value if ops.dtype(x).kind == "f" else int(value)), ops.dtype(x)), x)
    return become(x, more) if in_place else more


@operation(hints=("force_cpu",))
def fill_constant(shape: Ints, dtype: DTypeLike, value: Operand, force_cpu: bool = False) -> Tensor:
    """A tensor that is `value` everywhere."""
    return _creation.full(shape, np.array(number(value)).astype(dtypes.as_dtype(dtype)).item(), dtype)


def _with_batch(x: Tensor, shape: Sequence[int], source: int, target: int) -> list[int]:
    return [*shape[:target], x.shape[source], *shape[target + 1 :]]


@operation(hints=("force_cpu",))
def fill_constant_batch_size_like(
    input: Tensor,
    shape: Sequence[int],
    dtype: DTypeLike,
    value: float,
    input_dim_idx: int = 0,
    output_dim_idx: int = 0,
    force_cpu: bool = False,
) -> Tensor:
    """`fill_constant`, with one size taken from `input`."""
    return fill_constant(_with_batch(input, shape, input_dim_idx, output_dim_idx), dtype, value)


@operation(hints=("force_cpu",))
def zeros(shape: Ints, dtype: DTypeLike, force_cpu: bool = False) -> Tensor:
    """A tensor of zeros."""
    return _creation.zeros(shape, dtype)


@operation(hints=("force_cpu",))
def ones(shape: Ints, dtype: DTypeLike, force_cpu: bool = False) -> Tensor:
    """A tensor of ones."""
    return _creation.ones(shape, dtype)


@operation
def zeros_like(x: Tensor) -> Tensor:
    """Zeros with the shape and type of `x`."""
    return _creation.zeros_like(x)


@operation
def ones_like(x: Tensor) -> Tensor:
    """Ones with the shape and type of `x`."""
    return _creation.ones_like(x)


@operation
def range(start: Operand, end: Operand, step: Operand, dtype: DTypeLike) -> Tensor:
    """The numbers from `start` up to `end`, `step` apart."""
    return _creation.arange(number(start), number(end), number(step), dtype)


@operation
def linspace(start: Operand, stop: Operand, num: int, dtype: DTypeLike) -> Tensor:
    """`num` evenly spaced numbers from `start` to `stop`."""
    return _creation.linspace(number(start), number(stop), number(num), dtype)


@operation
def eye(
    num_rows: int, num_columns: int | None = None, batch_shape: Ints | None = None, dtype: DTypeLike = "float32"
) -> Tensor:
    """An identity matrix, or a batch of them."""
    one = _creation.eye(num_rows, num_columns, dtype)
    return one if batch_shape is None else _shapes.tile(one, [*integers(batch_shape), 1, 1])


@operation
def diag(diagonal: Tensor) -> Tensor:
    """A square matrix with this diagonal."""
    return _creation.diag(diagonal if isinstance(diagonal, Tensor) else to_tensor(diagonal))


def _generator(seed: int) -> ops.random.Generator | None:
    return ops.random.Generator(seed) if seed else None


@operation
def uniform_random(
    shape: Ints, dtype: DTypeLike = "float32", min: float = -1.0, max: float = 1.0, seed: int = 0
) -> Tensor:
    """Numbers drawn evenly between `min` and `max`. With a `seed`, they are the same each time."""
    return _random.uniform(shape, dtype, min, max, seed)


@operation
def gaussian_random(
    shape: Ints, mean: float = 0.0, std: float = 1.0, seed: int = 0, dtype: DTypeLike = "float32"
) -> Tensor:
    """Numbers drawn from a normal distribution. With a `seed`, they are the same each time."""
    return own(ops.random.normal(integers(shape), mean, std, dtype=dtypes.as_dtype(dtype), generator=_generator(seed)))


@operation
def uniform_random_batch_size_like(
    input: Tensor,
    shape: Sequence[int],
    dtype: DTypeLike = "float32",
    input_dim_idx: int = 0,
    output_dim_idx: int = 0,
    min: float = -1.0,
    max: float = 1.0,
    seed: int = 0,
) -> Tensor:
    """`uniform_random`, with one size taken from `input`."""
    return uniform_random(_with_batch(input, shape, input_dim_idx, output_dim_idx), dtype, min, max, seed)


@operation
def gaussian_random_batch_size_like(
    input: Tensor,
    shape: Sequence[int],
    input_dim_idx: int = 0,
    output_dim_idx: int = 0,
    mean: float = 0.0,
    std: float = 1.0,
    seed: int = 0,
    dtype: DTypeLike = "float32",
) -> Tensor:
    """`gaussian_random`, with one size taken from `input`."""
    return gaussian_random(_with_batch(input, shape, input_dim_idx, output_dim_idx), mean, std, seed, dtype)


@operation
def sampling_id(x: Tensor, min: float = 0.0, max: float = 1.0, seed: int = 0, dtype: DTypeLike = "float32") -> Tensor:
    """For each row of probabilities, a class drawn by them."""
    draws = uniform_random([x.shape[0], 1], dtype, min, max, seed)
    return ops.minimum(ops.sum(ops.cumulative_sum(x, axis=1) < draws, axis=1), x.shape[1] - 1)


@operation
def cast(x: Tensor, dtype: DTypeLike) -> Tensor:
    """With another element type."""
    return _queries.cast(x, dtype)


@operation
def shape(input: Tensor) -> Tensor:
    """The sizes, as int32."""
    return deferred.shape_of(input, dtypes.int32)


@operation
def rank(input: Tensor) -> Tensor:
    """The number of axes."""
    return _queries.rank(input)


@operation
def size(input: Tensor) -> Tensor:
    """The number of elements."""
    return _queries.numel(input)


@operation(hints=("inplace",))
def reshape(
    x: Tensor, shape: Ints, actual_shape: Tensor | None = None, act: str | None = None, inplace: bool = False
) -> Tensor:
    """The same elements in another shape. One size may be -1, and a size of 0 copies that axis."""
    return activated(_shapes.reshape(x, shape if actual_shape is None else actual_shape), act)


@operation
def flatten(x: Tensor, axis: int = 1) -> Tensor:
    """A matrix, whose rows are the axes before `axis`."""
    return tensors.as_matrix(x, axis=axis)


@operation
def squeeze(input: Tensor, axes: Ints) -> Tensor:
    """Without those axes of size 1, or without all such if there are none."""
    return _shapes.squeeze(input, axes)


@operation
def unsqueeze(input: Tensor, axes: Ints) -> Tensor:
    """With axes of size 1 at these places."""
    return _shapes.unsqueeze(input, axes)


@operation
def transpose(x: Tensor, perm: Sequence[int]) -> Tensor:
    """With the axes in the order `perm`."""
    return _shapes.transpose(x, perm)


@operation
def reverse(x: Tensor, axis: Ints) -> Tensor:
    """Backwards along these axes."""
    return _shapes.flip(x, axis)


@operation
def concat(input: Sequence[Tensor], axis: int | Tensor = 0) -> Tensor:
    """The tensors, joined along an axis that they have."""
    return _joining.concat(input, axis)


@operation
def stack(x: Tensor | Sequence[Tensor], axis: int = 0) -> Tensor:
    """The tensors, joined along a new axis."""
    return _joining.stack([x] if isinstance(x, Tensor) else x, axis)


@operation
def unstack(x: Tensor, axis: int = 0, num: int | None = None) -> list[Tensor]:
    """The slices along an axis."""
    return list(_joining.unstack(x, axis, num))


@operation
def split(input: Tensor, num_or_sections: Ints, dim: int = -1) -> list[Tensor]:
    """So many equal parts, or parts of these sizes."""
    return list(_joining.split(input, num_or_sections, dim))


@operation
def slice(input: Tensor, axes: Sequence[int], starts: Ints, ends: Ints) -> Tensor:
    """From `starts` to `ends` along `axes`."""
    return _indexing.slice(input, axes, starts, ends)


@operation
def strided_slice(input: Tensor, axes: Sequence[int], starts: Ints, ends: Ints, strides: Ints) -> Tensor:
    """`slice`, with steps."""
    return _indexing.strided_slice(input, axes, starts, ends, strides)


@operation
def crop_tensor(x: Tensor, shape: Ints | None = None, offsets: Ints | None = None) -> Tensor:
    """The block of this shape that starts at `offsets`."""
    return _indexing.crop(x, shape, offsets)


@operation
def crop(x: Tensor, shape: Ints | None = None, offsets: Ints | None = None) -> Tensor:
    """`crop_tensor`, where `shape` may be a tensor that has that shape."""
    return _indexing.crop(x, shape.shape if isinstance(shape, Tensor) else shape, offsets)


@operation
def expand(x: Tensor, expand_times: Ints) -> Tensor:
    """Repeated so many times along each axis."""
    return _shapes.tile(x, expand_times)


@operation
def expand_as(x: Tensor, target_tensor: Tensor) -> Tensor:
    """Repeated along each axis until it has the target's shape."""
    return _shapes.tile(x, [wanted // size for wanted, size in zip(target_tensor.shape, x.shape, strict=True)])


@operation
def pad(x: Tensor, paddings: Sequence[int], pad_value: float = 0.0) -> Tensor:
    """With so many elements before and after each axis in turn."""
    return tensors.padded(x, pad_value, paddings=list(paddings))


@operation(hints=("overwrite",))
def gather(input: Tensor, index: Tensor, overwrite: bool = True) -> Tensor:
    """The rows at these places. The gradients of a row that is taken twice add up."""
    return _indexing.gather(input, ops.flatten(index))


@operation
def gather_nd(input: Tensor, index: Tensor) -> Tensor:
    """The elements or slices whose coordinates lie along the last axis of `index`."""
    return _indexing.gather_nd(input, index)


@operation
def scatter(input: Tensor, index: Tensor, updates: Tensor, *, overwrite: bool = True) -> Tensor:
    """With `updates` as the rows at these places."""
    return _indexing.scatter(input, index, updates, overwrite)


@operation
def scatter_nd_add(ref: Tensor, index: Tensor, updates: Tensor) -> Tensor:
    """With `updates` added at the coordinates in `index`."""
    return _indexing.scatter_nd_add(ref, index, updates)


@operation
def multiplex(inputs: Sequence[Tensor], index: Tensor) -> Tensor:
    """Each row from the input that `index` names for it."""
    return ops.gather(ops.stack(inputs), [ops.flatten(index), ops.arange(index.shape[0])])


@operation
def where(condition: Tensor) -> Tensor:
    """The coordinates of the true elements."""
    return ops.stack(ops.nonzero(condition), axis=1)


@operation
def argmax(x: Tensor, axis: int = 0) -> Tensor:
    """Where the largest lies along an axis."""
    return _searching.argmax(x, axis)


@operation
def argmin(x: Tensor, axis: int = 0) -> Tensor:
    """Where the smallest lies along an axis."""
    return _searching.argmin(x, axis)


@operation
def argsort(input: Tensor, axis: int = -1, descending: bool = False) -> tuple[Tensor, Tensor]:
    """The sorted values, and where they were."""
    return tensors.sorted_with_places(input, axis=axis, descending=descending)


@operation
def topk(input: Tensor, k: int | Tensor) -> tuple[Tensor, Tensor]:
    """The `k` largest along the last axis, and where they are."""
    return _searching.topk(input, number(k))


def _indicators(ids: Tensor, depth: int | Tensor, allow_out_of_range: bool) -> Tensor:
    if allow_out_of_range:
        return ops.astype(ops.expand_dims(ids, -1) == _creation.arange(number(depth)), dtypes.float32)
    return F.one_hot(ids, number(depth))


@operation
def one_hot(input: Tensor, depth: int | Tensor, allow_out_of_range: bool = False) -> Tensor:
    """Indicators of `depth` classes, in the place of the ids' last axis, of size 1."""
    return _indicators(ops.squeeze(input, -1), depth, allow_out_of_range)


@operation(name="one_hot")
def one_hot_appended(input: Tensor, depth: int | Tensor, allow_out_of_range: bool = False) -> Tensor:
    """Indicators of `depth` classes, along a new last axis."""
    return _indicators(input, depth, allow_out_of_range)


@operation
def sequence_mask(x: Tensor, maxlen: int | Tensor | None = None, dtype: DTypeLike = "int64") -> Tensor:
    """A new last axis that is 1 in the first `x` places."""
    return F.sequence_mask(x, number(maxlen), dtype)


@operation
def is_empty(x: Tensor) -> Tensor:
    """Whether there are no elements."""
    return ops.equal(ops.sum(ops.ones_like(x, dtype="int64")), 0)
