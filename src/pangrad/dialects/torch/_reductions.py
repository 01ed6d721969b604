"""Sums, extremes and norms over axes. `dim` names the axes, by default all, and `keepdim` leaves them with size 1."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, overload

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import DTypeError, ShapeError, UnsupportedError
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch import return_types
from pangrad.dialects.torch._arguments import Dims, axes, on_scalars_too
from pangrad.dialects.torch._autocast import WIDE, WIDE_ON_GPU
from pangrad.dialects.torch._layouts import ROW_MAJOR
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._results import named
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import DTypeLike, element_type
from pangrad.ops import linalg, statistics
from pangrad.ops.composites import segments
from pangrad.ops.composites import statistics as composites
from pangrad.ops.composites.selecting import neutral_value
from pangrad.ops.reductions import extreme_spreading_nan


def _in_type(x: Tensor, dtype: DTypeLike) -> Tensor:
    return ops.astype(x, element_type(dtype), copy=False)


def _summand(x: Tensor, dtype: DTypeLike) -> Tensor:
    """The operand of a sum or product: in `dtype` or, if it is unsigned, in int64."""
    if dtype is None:
        return x if x._spec.dtype.kind != "u" else ops.astype(x, dtypes.int64)
    return _in_type(x, dtype)


def require_floats(name: str, x: Tensor) -> None:
    if dtypes.KINDS[x._spec.dtype] < dtypes.FLOATING:
        raise DTypeError(f"{name}() needs floating-point values, not {x._spec.dtype}; convert with float() first.")


@public(method=True)
def sum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DTypeLike = None) -> Tensor:
    """The sum over the axes `dim`, or of all elements. With `keepdim`, those axes stay, with size 1.

    >>> torch.ones(2, 3).sum(dim=1)
    tensor([3., 3.])
    """
    total = ops.sum(_summand(input, dtype), axis=axes(dim), keepdims=keepdim, dtype=element_type(dtype))
    return total if dim is None else named(total, "SumBackward1")


@public(method=True)
def mean(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DTypeLike = None) -> Tensor:
    """The mean of floats over the axes `dim`, or of all elements."""
    input = input if dtype is None else _in_type(input, dtype)
    require_floats("mean", input)
    average = ops.mean(input, axis=axes(dim), keepdims=keepdim)
    return average if dim is None else named(average, "MeanBackward1")


@public((WIDE,), method=True)
def prod(input: Tensor, dim: int | None = None, keepdim: bool = False, *, dtype: DTypeLike = None) -> Tensor:
    """The product along an axis, or of all elements."""
    product = ops.prod(_summand(input, dtype), axis=dim, keepdims=keepdim, dtype=element_type(dtype))
    return named(product, "ProdBackward0" if dim is None else "ProdBackward1")


@public(method=True)
def nansum(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DTypeLike = None) -> Tensor:
    """The sum of the elements that are not NaN."""
    return sum(composites.without_nan(input), dim, keepdim, dtype=dtype)


@public(method=True)
def nanmean(input: Tensor, dim: Dims = None, keepdim: bool = False, *, dtype: DTypeLike = None) -> Tensor:
    """The mean of the elements that are not NaN."""
    return composites.nanmean(input if dtype is None else _in_type(input, dtype), axis=axes(dim), keepdims=keepdim)


@public((WIDE_ON_GPU,), method=True)
def logsumexp(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """`log(sum(exp(input)))`, without overflow."""
    return named(ops.logsumexp(input, axis=axes(dim), keepdims=keepdim), "LogsumexpBackward0")


@public(method=True)
def count_nonzero(input: Tensor, dim: Dims = None) -> Tensor:
    """How many elements are not zero."""
    return ops.count_nonzero(input, axis=axes(dim))


def _as_mask_of(x: Tensor, found: Tensor) -> Tensor:
    """Masks were once uint8, and for such a one the answer still is."""
    return ops.astype(found, dtypes.uint8) if x._spec.dtype == dtypes.uint8 else found


@public(method=True)
def any(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """Whether some element is true."""
    return _as_mask_of(input, ops.any(input, axis=dim, keepdims=keepdim))


@public(method=True)
def all(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """Whether every element is true."""
    return _as_mask_of(input, ops.all(input, axis=dim, keepdims=keepdim))


@public(method=True)
def amax(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """The largest values. Those that tie share the gradient."""
    return named(extreme_spreading_nan(input, axes(dim), keepdim, largest=True), "AmaxBackward0")


@public(method=True)
def amin(input: Tensor, dim: Dims = None, keepdim: bool = False) -> Tensor:
    """The least values. Those that tie share the gradient."""
    return named(extreme_spreading_nan(input, axes(dim), keepdim, largest=False), "AminBackward0")


@public(method=True)
def aminmax(input: Tensor, *, dim: int | None = None, keepdim: bool = False) -> return_types.aminmax:
    """The least and the largest values."""
    return return_types.aminmax((amin(input, dim, keepdim), amax(input, dim, keepdim)))


@public(method=True)
def argmax(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The place of the first largest value along an axis, or in the flattened tensor."""
    return ops.argmax(input, axis=dim, keepdims=keepdim)


@public(method=True)
def argmin(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor:
    """The place of the first least value along an axis, or in the flattened tensor."""
    return ops.argmin(input, axis=dim, keepdims=keepdim)


def _extremes(
    x: Tensor, dim: int, keepdim: bool, reduce: Callable[..., Tensor], find: Callable[..., Tensor], label: str
) -> tuple[Tensor, Tensor]:
    if not x._spec.rank or x._node is None or not ops.is_grad_enabled():
        return reduce(x, axis=dim, keepdims=keepdim), find(x, axis=dim, keepdims=keepdim)
    # The whole gradient goes to the first of tied extremes.
    values, places = statistics.picked(x, find(x, axis=dim, keepdims=True), dim, keepdim)
    return named(values, label), places


@overload
def max(input: Tensor, dim: Tensor | None = None, *, other: Tensor | None = None) -> Tensor: ...
@overload
def max(input: Tensor, dim: int, keepdim: bool = False) -> return_types.max: ...
@public(method=True)
def max(
    input: Tensor, dim: int | Tensor | None = None, keepdim: bool = False, *, other: Tensor | None = None
) -> Tensor | return_types.max:
    """The largest element; along an axis, the largest `values` and their `indices`; with a tensor, `maximum`.

    >>> torch.tensor([[1, 5], [7, 2]]).max(dim=1).indices
    tensor([1, 0])
    """
    if other is not None or isinstance(dim, BaseTensor):
        return ops.maximum(input, dim if other is None else other)  # type: ignore[arg-type]
    if dim is None:
        return ops.max(input)
    return return_types.max(_extremes(input, dim, keepdim, ops.max, ops.argmax, "MaxBackward0"))


@overload
def min(input: Tensor, dim: Tensor | None = None, *, other: Tensor | None = None) -> Tensor: ...
@overload
def min(input: Tensor, dim: int, keepdim: bool = False) -> return_types.min: ...
@public(method=True)
def min(
    input: Tensor, dim: int | Tensor | None = None, keepdim: bool = False, *, other: Tensor | None = None
) -> Tensor | return_types.min:
    """The least element; along an axis, the least `values` and their `indices`; with a tensor, `minimum`."""
    if other is not None or isinstance(dim, BaseTensor):
        return ops.minimum(input, dim if other is None else other)  # type: ignore[arg-type]
    if dim is None:
        return ops.min(input)
    return return_types.min(_extremes(input, dim, keepdim, ops.min, ops.argmin, "MinBackward0"))


@public((on_scalars_too, WIDE_ON_GPU), method=True)
def cumsum(input: Tensor, dim: int, *, dtype: DTypeLike = None) -> Tensor:
    """The running sum along an axis."""
    return ops.cumulative_sum(_summand(input, dtype), axis=dim, dtype=element_type(dtype))


@public((on_scalars_too, WIDE_ON_GPU), method=True)
def cumprod(input: Tensor, dim: int, *, dtype: DTypeLike = None) -> Tensor:
    """The running product along an axis."""
    return ops.cumulative_prod(_summand(input, dtype), axis=dim, dtype=element_type(dtype))


@public.method()
def cumsum_(self: Tensor, dim: int, *, dtype: DTypeLike = None) -> Tensor:
    """`cumsum`, with the result written into this tensor."""
    return ops.inplace(cumsum, self, dim, dtype=dtype)


@public.method()
def cumprod_(self: Tensor, dim: int, *, dtype: DTypeLike = None) -> Tensor:
    """`cumprod`, with the result written into this tensor."""
    return ops.inplace(cumprod, self, dim, dtype=dtype)


@public((on_scalars_too, ROW_MAJOR), method=True)
def logcumsumexp(input: Tensor, dim: int) -> Tensor:
    """`log(cumsum(exp(input)))`, without overflow."""
    return statistics.cumulative_logsumexp(input, axis=dim)


@public((on_scalars_too,), method=True)
def cummax(input: Tensor, dim: int) -> return_types.cummax:
    """The running maximum along an axis, and where it was last reached."""
    return return_types.cummax(statistics.cumulative_extreme(input, axis=dim))


@public((on_scalars_too,), method=True)
def cummin(input: Tensor, dim: int) -> return_types.cummin:
    """The running minimum along an axis, and where it was last reached."""
    return return_types.cummin(statistics.cumulative_extreme(input, axis=dim, largest=False))


@public(method=True)
def softmax(input: Tensor, dim: int, dtype: DTypeLike = None) -> Tensor:
    """Scores as probabilities, which add up to 1 along `dim`."""
    return ops.softmax(input if dtype is None else _in_type(input, dtype), axis=dim)


@public(method=True)
def log_softmax(input: Tensor, dim: int, dtype: DTypeLike = None) -> Tensor:
    """`log(softmax(input))`, accurate for small probabilities."""
    return ops.log_softmax(input if dtype is None else _in_type(input, dtype), axis=dim)


@public((WIDE_ON_GPU,), method=True)
def norm(
    input: Tensor, p: float | str | None = "fro", dim: Any = None, keepdim: bool = False, dtype: DTypeLike = None
) -> Tensor:
    """The `p`-norm over the axes, by default the Euclidean one. "nuc" is the sum of a matrix's singular values."""
    input = input if dtype is None else _in_type(input, dtype)
    if p == "nuc":
        return linalg.matrix_norm(input, ord="nuc", axes=dim or (-2, -1), keepdims=keepdim)
    order = 2 if p is None or p == "fro" else float(p)
    result = statistics.vector_norm(input, axis=axes(dim), keepdims=keepdim, ord=order)
    return named(result, "LinalgVectorNormBackward0")


@public((ROW_MAJOR, WIDE_ON_GPU), method=True, in_place=True)
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """With each slice along `dim` whose `p`-norm is above `maxnorm` scaled down to it."""
    return composites.renorm(input, p, dim, maxnorm)


@public((WIDE_ON_GPU,), method=True)
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The `p`-norm of `input - other`."""
    return norm(input - other, p)


@public((WIDE,))
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary") -> Tensor:
    """The distance from each row of `x1` to each row of `x2`."""
    return statistics.pairwise_distances(x1, x2, ord=p, exact=compute_mode == "donot_use_mm_for_euclid_dist")


_SEGMENT_MODES = {
    "sum": "add",
    "mean": "add",
    "prod": "multiply",
    "max": "max",
    "amax": "max",
    "min": "min",
    "amin": "min",
}


@public(hints=("unsafe",))
def segment_reduce(
    data: Tensor,
    reduce: str,
    *,
    lengths: Tensor | None = None,
    offsets: Tensor | None = None,
    axis: int = 0,
    unsafe: bool = False,
    initial: float | None = None,
) -> Tensor:
    """Combine runs of rows, which have these `lengths` or lie between these `offsets`. Each starts from `initial`."""
    if reduce not in _SEGMENT_MODES:
        raise ValueError(f"reduce must be one of {list(_SEGMENT_MODES)}, not {reduce!r}.")
    given = lengths if offsets is None else offsets
    if given is None or ops.ndim(given) != 1 or axis % ops.ndim(data):
        raise UnsupportedError("pangrad's segment_reduce takes a vector of lengths or of offsets, for axis 0.")
    if offsets is None:
        offsets = ops.cumulative_sum(given, include_initial=True)
        if int(offsets[-1]) != len(data) or ops.any(given < 0):
            raise ShapeError(f"The lengths must not be negative, and must add up to the {len(data)} rows.")
    mode = _SEGMENT_MODES[reduce]
    start = neutral_value(mode, ops.dtype(data)) if initial is None else initial
    ids, count = segments.ids_between(offsets, len(data)), len(offsets) - 1
    result = segments.segment_reduce(data, ids, count, mode, start)
    if reduce != "mean":
        return result
    return result / ops.maximum(segments.segment_sizes(data, ids, count), int(initial is not None))


def _softmax_backward_data(grad_output: Tensor, output: Tensor, dim: int, input_dtype: DTypeLike) -> Tensor:
    """The gradient of softmax's input, for functions that write their own `backward`."""
    centred = grad_output - ops.sum(grad_output * output, axis=dim, keepdims=True)
    return ops.astype(centred * output, element_type(input_dtype), copy=False)
