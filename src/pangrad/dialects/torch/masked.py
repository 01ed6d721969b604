"""Reductions and normalizations in which only the elements where `mask` is true take part."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from pangrad import ops
from pangrad.core.shapes import resolve_axes
from pangrad.dialects.torch import _public, _reductions, linalg
from pangrad.dialects.torch._arguments import Dims, axes
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import DTypeLike
from pangrad.ops.composites.selecting import neutral_value

__all__ = [
    "amax", "amin", "argmax", "argmin", "cumprod", "cumsum", "log_softmax", "logaddexp", "logsumexp", "mean", "median",
    "norm", "normalize", "prod", "softmax", "softmin", "std", "sum", "var",
]  # fmt: skip

public = _public.public.reporting("torch.masked")
Mask = Tensor | None


def _filled(input: Tensor, mask: Mask, mode: str, dtype: DTypeLike = None) -> Tensor:
    """With the value that `mode` is indifferent to in place of what is masked out."""
    x = input if dtype is None else input.to(dtype)
    return x if mask is None else x.masked_fill(~mask, neutral_value(mode, ops.dtype(x)))


def _axes(x: Tensor, dim: Dims) -> tuple[int, ...]:
    return tuple(resolve_axes(axes(dim), x.ndim)) if x.ndim else ()


def _reduction(name: str, mode: str, reduce: Callable[..., Tensor], doc: str) -> Callable[..., Tensor]:
    @public(name=name, doc=doc)
    def reduction(
        input: Tensor, dim: Dims = None, *, keepdim: bool = False, dtype: DTypeLike = None, mask: Mask = None
    ) -> Tensor:
        x = _filled(input, mask, mode, dtype)
        if reduce in (_reductions.argmax, _reductions.argmin):  # whose places the original gives in the values' type
            return reduce(x, dim, keepdim).to(x.dtype)
        return reduce(x, _axes(x, dim), keepdim)

    return reduction


def _scan(name: str, mode: str, compute: Callable[[Tensor, int], Tensor], doc: str) -> Callable[..., Tensor]:
    @public(name=name, doc=doc)
    def scan(input: Tensor, dim: int, *, dtype: DTypeLike = None, mask: Mask = None) -> Tensor:
        x = _filled(input, mask, mode, dtype)
        return compute(x, dim).to(x.dtype)

    return scan


sum = _reduction("sum", "add", _reductions.sum, "The sum.")
prod = _reduction("prod", "multiply", lambda x, dim, keep: ops.prod(x, axis=dim, keepdims=keep), "The product.")
amax = _reduction("amax", "max", _reductions.amax, "The largest value.")
amin = _reduction("amin", "min", _reductions.amin, "The least value.")
argmax = _reduction("argmax", "max", _reductions.argmax, "The place of the largest value.")
argmin = _reduction("argmin", "min", _reductions.argmin, "The place of the least value.")
logsumexp = _reduction(
    "logsumexp", "max", lambda x, dim, keep: ops.logsumexp(x, axis=dim, keepdims=keep).to(x.dtype),
    "The logarithm of the sum of the exponentials.",
)  # fmt: skip
cumsum = _scan("cumsum", "add", _reductions.cumsum, "The running sums.")
cumprod = _scan("cumprod", "multiply", _reductions.cumprod, "The running products.")
softmax = _scan("softmax", "max", _reductions.softmax, "Shares that add up to 1, with zeros where masked out.")
softmin = _scan("softmin", "min", lambda x, dim: _reductions.softmax(-x, dim), "`softmax` of the negated values.")
log_softmax = _scan("log_softmax", "max", _reductions.log_softmax, "The logarithm of `softmax`.")


def _count(x: Tensor, dim: Dims, keepdim: bool, mask: Mask) -> Tensor:
    return sum(ops.ones_like(x, dtype="int64"), dim, keepdim=keepdim, mask=mask)


@public
def mean(
    input: Tensor, dim: Dims = None, *, keepdim: bool = False, dtype: DTypeLike = None, mask: Mask = None
) -> Tensor:
    """The mean: NaN where nothing takes part."""
    return sum(input, dim, keepdim=keepdim, dtype=dtype, mask=mask) / _count(input, dim, keepdim, mask)


@public
def median(
    input: Tensor, dim: int = -1, *, keepdim: bool = False, dtype: DTypeLike = None, mask: Mask = None
) -> Tensor:
    """The lower of the middle values."""
    x = input if dtype is None else input.to(dtype)
    exact = x if x.is_floating_point() else x.double()
    return (exact if mask is None else exact.masked_fill(~mask, math.nan)).nanmedian(dim, keepdim).values.to(x.dtype)


@public
def var(
    input: Tensor, dim: Dims = None, unbiased: bool | None = None, *, correction: float | None = None,
    keepdim: bool = False, dtype: DTypeLike = None, mask: Mask = None,
) -> Tensor:  # fmt: skip
    """The variance, with the count less `correction` as the divisor: by default 1."""
    lost: Any = (unbiased is None or unbiased) if correction is None else correction
    x = input if dtype is None else input.to(dtype)
    gaps = _filled(x - mean(x, dim, keepdim=True, mask=mask), mask, "add")
    total = sum(gaps.abs().square(), dim, keepdim=keepdim)
    return total / (_count(x, dim, keepdim, mask).to(total.dtype) - float(lost)).relu()


@public
def std(
    input: Tensor, dim: Dims = None, unbiased: bool | None = None, *, correction: float | None = None,
    keepdim: bool = False, dtype: DTypeLike = None, mask: Mask = None,
) -> Tensor:  # fmt: skip
    """The root of `var`."""
    return var(input, dim, unbiased, correction=correction, keepdim=keepdim, dtype=dtype, mask=mask).sqrt()


@public
def norm(
    input: Tensor, ord: float = 2.0, dim: Dims = None, *, keepdim: bool = False, dtype: DTypeLike = None,
    mask: Mask = None,
) -> Tensor:  # fmt: skip
    """The `ord`-norm."""
    x = _filled(input, mask, "min" if ord < 0 else "add", dtype)
    return linalg.vector_norm(x, ord, _axes(x, dim) or None, keepdim)


@public
def normalize(
    input: Tensor, ord: float, dim: int, *, eps: float = 1e-12, dtype: DTypeLike = None, mask: Mask = None
) -> Tensor:
    """Divided by `norm`, or by `eps` if that is larger, with zeros where masked out."""
    return _filled(input, mask, "add", dtype) / norm(input, ord, dim, keepdim=True, dtype=dtype, mask=mask).clamp(eps)


@public
def logaddexp(
    input: Tensor, other: Tensor, *, dtype: DTypeLike = None, input_mask: Mask = None, other_mask: Mask = None
) -> Tensor:
    """`torch.logaddexp`, to which what is masked out adds nothing."""
    return ops.logaddexp(_filled(input, input_mask, "max", dtype), _filled(other, other_mask, "max", dtype))
