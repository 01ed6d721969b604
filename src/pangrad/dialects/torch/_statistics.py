"""Spreads, order statistics, counts and integrals."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, overload

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.shapes import as_shape
from pangrad.dialects.torch import return_types
from pangrad.dialects.torch._arguments import Dims, axes, on_scalars_too
from pangrad.dialects.torch._autocast import WIDE_ON_CPU
from pangrad.dialects.torch._layouts import AS_INPUT_LIES
from pangrad.dialects.torch._public import public
from pangrad.dialects.torch._reductions import mean, require_floats
from pangrad.dialects.torch._results import named
from pangrad.dialects.torch._tensor import Tensor
from pangrad.ops import statistics
from pangrad.ops.composites import statistics as composites
from pangrad.ops.composites.statistics import slopes


def _along(dim: Dims, unbiased: bool, keepdim: bool, correction: float | None) -> dict[str, Any]:
    if isinstance(dim, bool):  # as in var(x, False)
        return _along(None, dim, keepdim, correction)
    return {"axis": axes(dim), "correction": int(unbiased) if correction is None else correction, "keepdims": keepdim}


@public(method=True)
def var(
    input: Tensor, dim: Dims = None, unbiased: bool = True, keepdim: bool = False, *, correction: float | None = None
) -> Tensor:
    """The variance over the axes. The count that divides it is less by `correction`, or by 1 if `unbiased`."""
    require_floats("var", input)
    return named(composites.variance(input, **_along(dim, unbiased, keepdim, correction)), "VarBackward0")


@public(method=True)
def std(
    input: Tensor, dim: Dims = None, unbiased: bool = True, keepdim: bool = False, *, correction: float | None = None
) -> Tensor:
    """The standard deviation: the square root of `var`."""
    require_floats("std", input)
    along = _along(dim, unbiased, keepdim, correction)
    spread = ops.sqrt(composites.variance(input, **along)) if input.is_complex() else ops.std(input, **along)
    return named(spread, "StdBackward0")


@public
def var_mean(
    input: Tensor, dim: Dims = None, unbiased: bool = True, keepdim: bool = False, *, correction: float | None = None
) -> tuple[Tensor, Tensor]:
    """`var` and `mean`."""
    spread = var(input, dim, unbiased, keepdim, correction=correction)
    return spread, mean(input, None if isinstance(dim, bool) else dim, keepdim)


@public
def std_mean(
    input: Tensor, dim: Dims = None, unbiased: bool = True, keepdim: bool = False, *, correction: float | None = None
) -> tuple[Tensor, Tensor]:
    """`std` and `mean`."""
    spread = std(input, dim, unbiased, keepdim, correction=correction)
    return spread, mean(input, None if isinstance(dim, bool) else dim, keepdim)


@public(method=True)
def cov(
    input: Tensor, *, correction: int = 1, fweights: Tensor | None = None, aweights: Tensor | None = None
) -> Tensor:
    """The covariances of the rows. The columns are observations, seen `fweights` times and weighing `aweights`."""
    return composites.cov(input, correction=correction, frequencies=fweights, weights=aweights)


@public(method=True)
def corrcoef(input: Tensor) -> Tensor:
    """The correlations of the rows."""
    return composites.corrcoef(input)


@public((on_scalars_too, AS_INPUT_LIES), method=True, hints=("stable",))
def argsort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> Tensor:
    """The places that sort the values along an axis. Equal values always keep their order."""
    return ops.argsort(input, axis=dim, descending=descending)


@public((on_scalars_too, AS_INPUT_LIES), method=True, hints=("stable",))
def sort(input: Tensor, dim: int = -1, descending: bool = False, stable: bool = False) -> return_types.sort:
    """The values sorted along an axis, and where they came from."""
    places = ops.argsort(input, axis=dim, descending=descending)
    return return_types.sort((named(ops.take_along_axis(input, places, axis=dim), "SortBackward0"), places))


@public(method=True)
def msort(input: Tensor) -> Tensor:
    """The values sorted along the first axis."""
    return sort(input, 0).values


@public(method=True, hints=("sorted",))
def topk(input: Tensor, k: int, dim: int = -1, largest: bool = True, sorted: bool = True) -> return_types.topk:
    """The `k` largest, or least, values along an axis, in order, and their places."""
    if not input._spec.rank:  # a scalar is its own answer, even for k=0
        return return_types.topk(map(ops.squeeze, topk(ops.reshape(input, 1), k or 1, dim, largest)))
    values, places = ops.top_k(input, int(k), axis=dim, largest=largest)
    return return_types.topk((named(values, "TopkBackward0"), places))


@public((on_scalars_too,), method=True)
def kthvalue(input: Tensor, k: int, dim: int = -1, keepdim: bool = False) -> return_types.kthvalue:
    """The `k`-th least value along an axis, counting from 1, and its place."""
    return return_types.kthvalue(statistics.kth_smallest(input, k - 1, axis=dim, keepdims=keepdim))


@public((on_scalars_too,), method=True)
def mode(input: Tensor, dim: int = -1, keepdim: bool = False) -> return_types.mode:
    """The commonest value along an axis, and a place where it stands."""
    return return_types.mode(statistics.mode(input, axis=dim, keepdims=keepdim))


@overload
def median(input: Tensor) -> Tensor: ...
@overload
def median(input: Tensor, dim: int, keepdim: bool = False) -> return_types.median: ...
@public((on_scalars_too,), method=True)
def median(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | return_types.median:
    """The lower of the middle values. Along an axis, those `values` and their `indices`."""
    if dim is None:
        return named(composites.overall_median(input), "MedianBackward0")
    return return_types.median(statistics.lower_median(input, axis=dim, keepdims=keepdim))


@overload
def nanmedian(input: Tensor) -> Tensor: ...
@overload
def nanmedian(input: Tensor, dim: int, keepdim: bool = False) -> return_types.nanmedian: ...
@public((on_scalars_too,), method=True)
def nanmedian(input: Tensor, dim: int | None = None, keepdim: bool = False) -> Tensor | return_types.nanmedian:
    """The `median` of the elements that are not NaN."""
    if dim is None:
        return named(composites.overall_median(input, skip_nan=True), "NanmedianBackward0")
    return return_types.nanmedian(statistics.lower_median(input, axis=dim, keepdims=keepdim, skip_nan=True))


def _quantile(x: Tensor, q: float | Tensor, dim: int | None, keepdim: bool, method: str, skip_nan: bool) -> Tensor:
    keepdim = keepdim and x.ndim > 0
    if dim is None or not x.ndim:
        x = ops.reshape(x, [1] * (x.ndim - 1) * keepdim + [-1])
    return statistics.quantile(
        x, q, axis=-1 if dim is None else dim, keepdims=keepdim, method=method, skip_nan=skip_nan
    )


@public((WIDE_ON_CPU,), method=True)
def quantile(
    input: Tensor, q: float | Tensor, dim: int | None = None, keepdim: bool = False, *, interpolation: str = "linear"
) -> Tensor:
    """The value below which the share `q` of the elements lies."""
    return _quantile(input, q, dim, keepdim, interpolation, skip_nan=False)


@public((WIDE_ON_CPU,), method=True)
def nanquantile(
    input: Tensor, q: float | Tensor, dim: int | None = None, keepdim: bool = False, *, interpolation: str = "linear"
) -> Tensor:
    """The `quantile` of the elements that are not NaN."""
    return _quantile(input, q, dim, keepdim, interpolation, skip_nan=True)


@public(method=True)
def bincount(input: Tensor, weights: Tensor | None = None, minlength: int = 0) -> Tensor:
    """How often each of 0, 1, 2... occurs, or the sum of its weights."""
    if weights is not None and ops.dtype(weights) != dtypes.float32:
        weights = ops.astype(weights, dtypes.float64, copy=False)
    return statistics.bincount(input, weights, minlength=minlength)


@public(method=True)
def histogram(
    input: Tensor, bins: int | Tensor = 100, *, range: Sequence[float] | None = None, weight: Tensor | None = None,
    density: bool = False,
) -> return_types.histogram:  # fmt: skip
    """The counts in so many equal bins, or between the given edges, and those edges."""
    return return_types.histogram(statistics.histogram(input, bins, range=range, weights=weight, density=density))


@public(method=True)
def histc(input: Tensor, bins: int = 100, min: float = 0, max: float = 0) -> Tensor:
    """The counts in equal bins from `min` to `max`, or over the values' own range."""
    return composites.histogram_counts(input, bins, min, max)


@public((AS_INPUT_LIES,), method=True)
def diff(
    input: Tensor, n: int = 1, dim: int = -1, prepend: Tensor | None = None, append: Tensor | None = None
) -> Tensor:
    """The differences of neighbours along an axis, taken `n` times."""
    return composites.differences(input, axis=dim, n=n, prepend=prepend, append=append) if n else ops.clone(input)


@public
def trapezoid(y: Tensor, x: Tensor | None = None, *, dx: float = 1.0, dim: int = -1) -> Tensor:
    """The area under the line through the heights `y`, which stand at `x` or `dx` apart."""
    return composites.trapezoid(y, x, dx=dx, axis=dim)


@public
def cumulative_trapezoid(y: Tensor, x: Tensor | None = None, *, dx: float = 1.0, dim: int = -1) -> Tensor:
    """`trapezoid` up to each point after the first."""
    return composites.cumulative_trapezoid(y, x, dx=dx, axis=dim)


trapz = public.alias("trapz", trapezoid)


@public
def gradient(
    input: Tensor, *, spacing: float | Sequence[float | Tensor] | None = 1, dim: Dims = None, edge_order: int = 1
) -> tuple[Tensor, ...]:
    """Derivatives along each axis by central differences. An axis's `spacing` is a step or its coordinates."""
    along = range(input.ndim) if dim is None else as_shape(dim)
    spacings = spacing if isinstance(spacing, Sequence) else [1 if spacing is None else spacing] * len(along)
    if len(spacings) != len(along):
        raise RuntimeError(f"gradient needs a spacing for each of {len(along)} axes, not {len(spacings)}.")
    return tuple(slopes(input, axis, step, edge_order) for axis, step in zip(along, spacings, strict=True))
