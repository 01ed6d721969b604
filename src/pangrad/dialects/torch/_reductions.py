"""Sums, statistics, extremes and sorting."""

from __future__ import annotations

import builtins
import functools
import math
from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.errors import DTypeError
from pangrad.core.shapes import resolve_axis
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.torch._registry import declare, function, named, operation, returns
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import element_type
from pangrad.ops import statistics


def axes(dim: Any) -> Any:
    """An empty list of axes means all of them."""
    return None if type(dim) in (list, tuple) and not dim else dim


def _converted(x: Tensor, dtype: Any) -> Any:
    """The operand of a sum or product: in `dtype` or, if it is unsigned, in int64."""
    if dtype is None:
        return x if x._spec.dtype.kind != "u" else ops.astype(x, dtypes.int64)
    return ops.astype(x, element_type(dtype), copy=False)


def _require_floats(name: str, x: Tensor) -> None:
    if dtypes.KINDS[x._spec.dtype] < dtypes.FLOATING:
        raise DTypeError(f"{name}() needs floating-point values, not {x._spec.dtype}; convert with float() first.")


@operation()
def sum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Any:
    total = ops.sum(_converted(input, dtype), axis=axes(dim), keepdims=keepdim, dtype=element_type(dtype))
    return total if dim is None else named(total, "SumBackward1")


@operation()
def mean(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Any:
    input = input if dtype is None else _converted(input, dtype)
    _require_floats("mean", input)
    average = ops.mean(input, axis=axes(dim), keepdims=keepdim)
    return average if dim is None else named(average, "MeanBackward1")


@operation()
def prod(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Any:
    product = ops.prod(_converted(input, dtype), axis=dim, keepdims=keepdim, dtype=element_type(dtype))
    return named(product, "ProdBackward0" if dim is None else "ProdBackward1")


@operation()
def nansum(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Any:
    return sum(ops.where(ops.isnan(input), 0, input), dim, keepdim, dtype=dtype)


@operation()
def nanmean(input: Tensor, dim: Any = None, keepdim: bool = False, *, dtype: Any = None) -> Any:
    return nansum(input, dim, keepdim, dtype=dtype) / sum(ops.equal(input, input), dim, keepdim)


def _spread(name: str, body: Callable[..., Any], with_mean: bool) -> Callable[..., Any]:
    def spread(
        input: Tensor, dim: Any = None, unbiased: bool = True, keepdim: bool = False, *, correction: Any = None
    ) -> Any:
        _require_floats(name, input)
        if isinstance(dim, bool):
            dim, unbiased = None, dim
        correction = int(unbiased) if correction is None else correction
        along: dict[str, Any] = {"axis": axes(dim), "correction": correction, "keepdims": keepdim}
        if input._spec.dtype.kind == "c":
            result = ops.var(input.real, **along) + ops.var(input.imag, **along)
            result = result if body is ops.var else ops.sqrt(result)
        else:
            result = body(input, **along)
        named(result, f"{name.title()}Backward0")
        return (result, mean(input, dim, keepdim)) if with_mean else result

    return spread


def _plain(name: str, body: Callable[..., Any]) -> Callable[..., Any]:
    label = f"{name.title()}Backward0"
    return lambda input, dim=None, keepdim=False: named(body(input, axis=axes(dim), keepdims=keepdim), label)


def _keeping_bytes(body: Callable[..., Any]) -> Callable[..., Any]:
    """Masks were once uint8, and for such a one the answer still is."""

    def answer(input: Tensor, dim: Any = None, keepdim: bool = False) -> Any:
        found = body(input, axis=dim, keepdims=keepdim)
        return found.byte() if input._spec.dtype == dtypes.uint8 else found

    return answer


def _also_on_scalars(body: Callable[..., Any]) -> Callable[..., Any]:
    """A scalar stands for a row of one element, and gives scalars."""

    @functools.wraps(body)
    def along(input: Tensor, *args: Any, **kwargs: Any) -> Any:
        if input._spec.rank:
            return body(input, *args, **kwargs)
        result = body(ops.reshape(input, 1), *args, **kwargs)
        return type(result)(part.squeeze() for part in result) if isinstance(result, tuple) else result.squeeze()

    return along


def _cumulative(body: Callable[..., Any]) -> Callable[..., Any]:
    @_also_on_scalars
    def cumulative(input: Tensor, dim: int, *, dtype: Any = None) -> Any:
        return body(_converted(input, dtype), axis=dim, dtype=element_type(dtype))

    return cumulative


def _extreme(name: str, reduce: Any, find: Any, pairwise: Any) -> Callable[..., Any]:
    results, label = returns(name), f"{name.title()}Backward0"

    def extreme(input: Tensor, dim: Any = None, keepdim: bool = False, *, other: Any = None) -> Any:
        if isinstance(dim, BaseTensor) or other is not None:
            return pairwise(input, dim if other is None else other)
        if dim is None:
            return reduce(input)
        if not input._spec.rank or input._node is None or not ops.is_grad_enabled():
            return results((reduce(input, axis=dim, keepdims=keepdim), find(input, axis=dim, keepdims=keepdim)))
        # The whole gradient goes to the first of tied extremes.
        values, places = statistics.picked(input, find(input, axis=dim, keepdims=True), dim, keepdim)
        return results((named(values, label), places))

    return extreme


for _name in ("var", "std"):
    declare(_name, _spread(_name, getattr(ops, _name), False))
    declare(f"{_name}_mean", _spread(_name, getattr(ops, _name), True), method=False)
for _name, _body in {"amax": ops.max, "amin": ops.min}.items():
    declare(_name, _plain(_name, _body))
for _name in ("argmax", "argmin", "logsumexp", "count_nonzero"):
    declare(_name, _plain(_name, getattr(ops, _name)))
for _name in ("any", "all"):
    declare(_name, _keeping_bytes(getattr(ops, _name)))
declare("max", _extreme("max", ops.max, ops.argmax, ops.maximum))
declare("min", _extreme("min", ops.min, ops.argmin, ops.minimum))
declare("cumsum", _cumulative(ops.cumulative_sum), inplace=True)
declare("cumprod", _cumulative(ops.cumulative_prod), inplace=True)
declare("logcumsumexp", _also_on_scalars(lambda input, dim: statistics.cumulative_logsumexp(input, axis=dim)))

_Sort, _Topk, _Kth, _Mode, _Cummax, _Cummin = map(returns, ("sort", "topk", "kthvalue", "mode", "cummax", "cummin"))
_Aminmax, _Histogram = returns("aminmax", "min max"), returns("histogram", "hist bin_edges")


@operation()
@_also_on_scalars
def cummax(input: Tensor, dim: int) -> Any:
    return _Cummax(statistics.cumulative_extreme(input, axis=dim))


@operation()
@_also_on_scalars
def cummin(input: Tensor, dim: int) -> Any:
    return _Cummin(statistics.cumulative_extreme(input, axis=dim, largest=False))


@operation()
@_also_on_scalars
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> Any:
    return _Mode(statistics.mode(input, axis=dim, keepdims=keepdim))


@operation()
def aminmax(input: Tensor, *, dim: Any = None, keepdim: bool = False) -> Any:
    return _Aminmax((input.amin(dim, keepdim), input.amax(dim, keepdim)))


@operation()
def softmax(input: Tensor, dim: int, dtype: Any = None) -> Any:
    return ops.softmax(input if dtype is None else _converted(input, dtype), axis=dim)


@operation()
def log_softmax(input: Tensor, dim: int, dtype: Any = None) -> Any:
    return ops.log_softmax(input if dtype is None else _converted(input, dtype), axis=dim)


@operation()
@_also_on_scalars
def argsort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Any:
    return ops.argsort(input, axis=dim, descending=descending)


@operation()
@_also_on_scalars
def sort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Any:
    places = argsort(input, dim, descending)
    return _Sort((named(ops.take_along_axis(input, places, axis=dim), "SortBackward0"), places))


declare("msort", lambda input: sort(input, 0).values)


@operation()
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> Any:
    if not input._spec.rank:  # a scalar is its own answer, even for k=0
        return _Topk(part.squeeze() for part in topk(ops.reshape(input, 1), k or 1, dim, largest))
    values, places = ops.top_k(input, int(k), axis=dim, largest=largest)
    return _Topk((named(values, "TopkBackward0"), places))


@operation()
@_also_on_scalars
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> Any:
    return _Kth(statistics.kth_smallest(input, k - 1, axis=dim, keepdims=keepdim))


def _overall_median(values: Tensor, skip_nan: bool) -> Any:
    """Values that tie with it share its gradient."""
    if not len(values):
        return (values.sum() * math.nan).to(values.dtype)
    middle = statistics.lower_median(values, skip_nan=skip_nan)[0]
    if not ops.requires_grad(middle):
        return middle
    tied = ops.logical_or(ops.equal(values, middle), ops.logical_and(ops.isnan(values), ops.isnan(middle)))
    return ops.max(values[tied])


def _median(name: str, skip_nan: bool) -> Callable[..., Any]:
    results = returns(name)

    @_also_on_scalars
    def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Any:
        if dim is None:
            return named(_overall_median(input.flatten(), skip_nan), "MedianBackward0")
        return results(statistics.lower_median(input, axis=dim, keepdims=keepdim, skip_nan=skip_nan))

    return median


def _quantile(skip_nan: bool) -> Callable[..., Any]:
    def quantile(
        input: Tensor, q: Any, dim: Any = None, keepdim: bool = False, *, interpolation: str = "linear"
    ) -> Any:
        keepdim = keepdim and input.ndim > 0
        if dim is None or not input.ndim:
            input = input.reshape([1] * (input.ndim - 1) * keepdim + [-1])
        along = -1 if dim is None else dim
        return statistics.quantile(input, q, axis=along, keepdims=keepdim, method=interpolation, skip_nan=skip_nan)

    return quantile


for _prefix in ("", "nan"):
    declare(f"{_prefix}median", _median(f"{_prefix}median", bool(_prefix)))
    declare(f"{_prefix}quantile", _quantile(bool(_prefix)))


@operation()
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Any:
    if weights is not None and weights._spec.dtype != dtypes.float32:
        weights = weights.double()
    return statistics.bincount(input, weights, minlength=minlength)


@operation()
def histogram(input: Tensor, bins: Any = 100, *, range: Any = None, weight: Any = None, density: bool = False) -> Any:
    return _Histogram(statistics.histogram(input, bins, range=range, weights=weight, density=density))


@operation()
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Any:
    if min == max and input.numel():
        min, max = input.min().item(), input.max().item()
    return statistics.histogram(input, bins, range=(min - 1, max + 1) if min == max else (min, max))[0]


@operation()
def diff(input: Tensor, n: int = 1, dim: int = -1, prepend: Any = None, append: Any = None) -> Any:
    if not n:
        return ops.clone(input)
    if input._spec.dtype != dtypes.bool:
        return ops.diff(input, axis=dim, n=n, prepend=prepend, append=append)
    changes = ops.concat([x for x in (prepend, input, append) if x is not None], axis=dim)
    for _ in range(n):
        changes = ops.slice_axis(changes, dim, 1, None) ^ ops.slice_axis(changes, dim, None, -1)
    return changes


def _trapezoids(y: Tensor, x: Tensor | None, dx: float, dim: int) -> Any:
    y = y * 1.0 if dtypes.KINDS[y._spec.dtype] < dtypes.FLOATING else y  # a sum of two integers could wrap around
    if x is not None and x.ndim == 1:
        x = x.reshape(-1, *[1] * (y.ndim - resolve_axis(dim, y.ndim) - 1))
    dim = resolve_axis(dim, y.ndim) - y.ndim
    heights = (ops.slice_axis(y, dim, 1, None) + ops.slice_axis(y, dim, None, -1)) / 2
    return heights * (dx if x is None else ops.diff(x, axis=dim))


@operation("trapz", method=False)
def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: float = 1.0, dim: int = -1) -> Any:
    return _trapezoids(y, x, dx, dim).sum(dim)


@function
def cumulative_trapezoid(y: Tensor, x: Tensor | None = None, *, dx: float = 1.0, dim: int = -1) -> Any:
    return _trapezoids(y, x, dx, dim).cumsum(dim)


@operation()
def cov(input: Tensor, *, correction: int = 1) -> Any:
    rows = input.reshape(-1, input.size(-1)) * 1.0
    centered = rows - rows.mean(1, True)
    return (centered @ centered.mH / builtins.max(rows.size(1) - correction, 0)).squeeze()


@operation()
def corrcoef(input: Tensor) -> Any:
    covariance = cov(input)
    spread = covariance.sqrt() if not covariance.ndim else covariance.diagonal().sqrt()
    return ops.clip(covariance / spread / (spread[:, None] if spread.ndim else spread), -1, 1)


@operation()
def norm(input: Tensor, p: Any = "fro", dim: Any = None, keepdim: bool = False, dtype: Any = None) -> Any:
    input = input if dtype is None else _converted(input, dtype)
    if p == "nuc":
        from pangrad.ops import linalg

        return linalg.matrix_norm(input, ord="nuc", axes=dim or (-2, -1), keepdims=keepdim)
    result = statistics.vector_norm(input, axis=axes(dim), keepdims=keepdim, ord=2 if p in ("fro", None) else float(p))
    return named(result, "LinalgVectorNormBackward0")


@operation(inplace=True)
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Any:
    others = [axis for axis in range(input.ndim) if axis != resolve_axis(dim, input.ndim)]
    sizes = norm(input, p, others, True)
    return input * ops.where(sizes > maxnorm, maxnorm / (sizes + 1e-7), 1)


declare("dist", lambda input, other, p=2: norm(input - other, p))


@function
def cdist(x1: Tensor, x2: Tensor, p: float = 2.0, compute_mode: str = "use_mm_for_euclid_dist_if_necessary") -> Any:
    return statistics.pairwise_distances(x1, x2, ord=p, exact=compute_mode == "donot_use_mm_for_euclid_dist")
