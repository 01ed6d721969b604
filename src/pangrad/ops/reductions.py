"""Sums, extremes and statistics along axes."""

from __future__ import annotations

import builtins
import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import ShapeError
from pangrad.core.primitive import OUTPUT, Primitive, primitive
from pangrad.core.shapes import Axes, Shape, as_shape, reduced_shape, resolve_axes, resolve_axis
from pangrad.core.spec import Spec
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.conjugates import by_conjugates
from pangrad.ops.fusing import fused
from pangrad.ops.signatures import DTypeLike


def accumulator(dtype: DType) -> DType:
    """The type in which many values are added up. In float32, a sum of ones stalls at 2**24."""
    return {dtypes.FLOATING: dtypes.float64, dtypes.COMPLEX: dtypes.complex128}.get(dtypes.KINDS[dtype], dtype)


def _summed_dtype(dtype: DType, chosen: Any) -> DType:
    if chosen is not None:
        return dtypes.as_dtype(chosen)
    if dtypes.KINDS[dtype] >= dtypes.FLOATING:
        return dtype
    return dtypes.uint64 if dtype.kind == "u" else dtypes.int64


@primitive
class Reduction(Primitive):
    axes: Any
    keepdims: bool
    dtype: Any = None
    needs_elements = False

    def result_dtypes(self, x: Spec) -> tuple[DType, ...]:
        return (x.dtype,)

    def infer(self, x: Spec) -> Spec:
        self.axes = resolve_axes(self.axes, x.rank)
        (self.dtype,) = self.result_dtypes(x)
        sizes = [x.shape[axis] for axis in self.axes]
        if self.needs_elements and 0 in sizes:
            raise ShapeError(f"{self.name} has no value along an empty axis of shape {x.shape}.")
        self.count = None if None in sizes else math.prod(sizes)
        self.kept_shape = reduced_shape(x.shape, self.axes, True)
        return x.like(reduced_shape(x.shape, self.axes, self.keepdims), self.dtype)

    def aligned(self, result: BaseTensor) -> BaseTensor:
        """A tensor of the result's shape, ready to broadcast against the operand."""
        leading = self.axes == tuple(range(len(self.axes)))
        return result if self.keepdims or leading else ops.reshape(result, self.kept_shape)


class Sum(Reduction):
    precision = "full"
    complex_vjp = by_conjugates

    def result_dtypes(self, x: Spec) -> tuple[DType, ...]:
        return (_summed_dtype(x.dtype, self.dtype),)

    def reference(self, x: np.ndarray) -> np.ndarray:
        return x.sum(self.axes, accumulator(self.dtype), keepdims=self.keepdims)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        (x,) = call.specs
        return (ops.broadcast_to(self.aligned(ops.astype(grad, x.dtype, copy=False)), x.shape),)


class Mean(Sum):
    def result_dtypes(self, x: Spec) -> tuple[DType, ...]:
        dtype = _summed_dtype(x.dtype, self.dtype)
        return (dtype if dtypes.KINDS[dtype] >= dtypes.FLOATING else dtypes.default_float(),)

    def reference(self, x: np.ndarray) -> np.ndarray:
        return super().reference(x) / np.float64(self.count)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return super().vjp(call, ops.divide(grad, math.prod(call.specs[0].shape[axis] for axis in self.axes)))


class Product(Sum):
    reads = ((0,),)

    def reference(self, x: np.ndarray) -> np.ndarray:
        return x.prod(self.axes, accumulator(self.dtype), keepdims=self.keepdims)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        # The product of the others, without dividing by a zero.
        x = call.operand(0)
        zero = ops.equal(x, 0)
        safe = ops.where(zero, 1, x)
        other_zeros = sum(zero, axis=self.axes, keepdims=True) - ops.astype(zero, dtypes.int64)
        other_zero = sum(ops.where(zero, x, 0), axis=self.axes, keepdims=True) - ops.where(zero, x, 0)
        factor = ops.where(ops.equal(other_zeros, 0), 1, ops.where(ops.equal(other_zeros, 1), other_zero, 0))
        others = prod(safe, axis=self.axes, keepdims=True) / safe
        others = ops.where(ops.logical_and(ops.isinf(others), ops.greater(other_zeros, 0)), 0, others) * factor
        return (super().vjp(call, grad)[0] * others,)


@primitive
class Max(Reduction):
    """Tied extremes share the gradient equally. So do NaNs, or with `nan_spreads` they make all of it NaN."""

    nan_spreads: bool = False
    reads = ((0, OUTPUT),)
    needs_elements = True

    def reference(self, x: np.ndarray) -> np.ndarray:
        return x.max(self.axes, keepdims=self.keepdims)

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        x = call.operand(0)
        extreme = self.aligned(call.output())
        chosen = ops.logical_or(ops.equal(x, extreme), ops.isnan(x))
        shares = ops.where(chosen, self.aligned(grad) / sum(chosen, axis=self.axes, keepdims=True), 0)
        return (ops.where(ops.isnan(extreme), math.nan, shares) if self.nan_spreads else shares,)


class Min(Max):
    def reference(self, x: np.ndarray) -> np.ndarray:
        return x.min(self.axes, keepdims=self.keepdims)


class ArgMax(Reduction):
    """The first place of the extreme, or of a NaN, along one axis or in the flattened tensor."""

    needs_elements = True
    find: Any = staticmethod(np.argmax)

    def result_dtypes(self, x: Spec) -> tuple[DType, ...]:
        return (dtypes.int64,)

    def reference(self, x: np.ndarray) -> np.ndarray:
        return self.find(x, self.axes[0] if len(self.axes) == 1 else None, keepdims=self.keepdims)


class ArgMin(ArgMax):
    find = staticmethod(np.argmin)


class Any_(Reduction):
    def result_dtypes(self, x: Spec) -> tuple[DType, ...]:
        return (dtypes.bool,)

    def reference(self, x: np.ndarray) -> Any:
        return x.astype(bool).any(self.axes, keepdims=self.keepdims)


class All_(Any_):
    def reference(self, x: np.ndarray) -> Any:
        return x.astype(bool).all(self.axes, keepdims=self.keepdims)


@primitive
class SumOfSquares(Primitive):
    """Of all elements of all operands, in the first one's type."""

    differentiable = 0

    def infer(self, *tensors: Spec) -> Spec:
        return tensors[0].like(())

    def reference(self, *tensors: np.ndarray) -> Any:
        return builtins.sum(np.square(x, dtype=np.float64).sum() for x in tensors)


@primitive
class CumulativeSum(Primitive):
    axis: int
    dtype: Any
    complex_vjp = by_conjugates

    def result_dtypes(self, x: Spec) -> tuple[DType, ...]:
        return (_summed_dtype(x.dtype, self.dtype),)

    def infer(self, x: Spec) -> Spec:
        self.axis, (self.dtype,) = resolve_axis(self.axis, x.rank), self.result_dtypes(x)
        return x.like(x.shape, self.dtype)

    def reference(self, x: np.ndarray) -> np.ndarray:
        return x.cumsum(self.axis, accumulator(self.dtype))

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        flipped = cumulative_sum(ops.flip(grad, axis=self.axis), axis=self.axis, dtype=call.specs[0].dtype)
        return (ops.flip(flipped, axis=self.axis),)


class CumulativeProduct(CumulativeSum):
    reads = ((0,),)

    def reference(self, x: np.ndarray) -> np.ndarray:
        return x.cumprod(self.axis, accumulator(self.dtype))

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        x = call.operand(0)
        slope, first, after = self._slope(call, grad, x)
        if not ops.is_grad_enabled():
            return (slope,)
        # After the first zero the gradient is that zero times the rest, which matters to a second derivative.
        zero = sum(ops.where(first, x, 0), axis=self.axis, keepdims=True)
        rest = self._slope(call, grad, ops.where(first, 1, x))[0]
        return (ops.where(after, zero * ops.where(ops.isfinite(rest), rest, 0), slope),)

    def _slope(self, call: Call, grad: BaseTensor, x: BaseTensor) -> tuple[BaseTensor, BaseTensor, BaseTensor]:
        """The gradient, and masks of the first zero and of all after it."""
        # Before the first zero, divide the later products by x. At it, take them with that zero as 1. After it, 0.
        zeros_so_far = cumulative_sum(ops.equal(x, 0), axis=self.axis)
        before = ops.equal(zeros_so_far, 0)
        first = ops.logical_and(ops.equal(zeros_so_far, 1), ops.equal(x, 0))
        (plain,) = super().vjp(call, grad * cumulative_prod(x, axis=self.axis))
        (skipping,) = super().vjp(call, grad * cumulative_prod(ops.where(first, 1, x), axis=self.axis))
        slope = ops.where(before, plain / ops.where(before, x, 1), ops.where(first, skipping, 0))
        return slope, first, ops.logical_not(ops.logical_or(before, first))


def _hashable(axis: Axes) -> Any:
    return axis if axis is None or type(axis) is int else as_shape(axis)


def sum(x: TensorT, /, *, axis: Axes = None, dtype: DTypeLike = None, keepdims: bool = False) -> TensorT:
    """The total over `axis`: one, several, or by default all. With `keepdims` they stay, with size 1.

    Booleans and integers add up in 64 bits, unless a `dtype` is given.

    >>> pangrad.sum(pangrad.ones((2, 3)), axis=1).tolist()
    [3.0, 3.0]
    """
    return apply(Sum, (x,), (_hashable(axis), keepdims, dtype))


def mean(x: TensorT, /, *, axis: Axes = None, dtype: DTypeLike = None, keepdims: bool = False) -> TensorT:
    """The average over the axes, or over all. Integers give floats."""
    return apply(Mean, (x,), (_hashable(axis), keepdims, dtype))


def prod(x: TensorT, /, *, axis: Axes = None, dtype: DTypeLike = None, keepdims: bool = False) -> TensorT:
    """The product over the axes, or over all."""
    return apply(Product, (x,), (_hashable(axis), keepdims, dtype))


def max(x: TensorT, /, *, axis: Axes = None, keepdims: bool = False) -> TensorT:
    """The largest value over the axes, or over all. Tied values share the gradient."""
    return apply(Max, (x,), (_hashable(axis), keepdims))


def extreme_spreading_nan(x: TensorT, axis: Axes, keepdims: bool, *, largest: bool) -> TensorT:
    """`max` or `min`, but where the result is NaN, so is the gradient of all that it was chosen from."""
    return apply(Max if largest else Min, (x,), (_hashable(axis), keepdims, None, True))


def min(x: TensorT, /, *, axis: Axes = None, keepdims: bool = False) -> TensorT:
    """The smallest value over the axes, or over all. Tied values share the gradient."""
    return apply(Min, (x,), (_hashable(axis), keepdims))


def argmax(x: TensorT, /, *, axis: int | None = None, keepdims: bool = False) -> TensorT:
    """The first place of the largest value along `axis`, or in the flattened tensor."""
    return apply(ArgMax, (x,), (axis, keepdims))


def argmin(x: TensorT, /, *, axis: int | None = None, keepdims: bool = False) -> TensorT:
    """The first place of the smallest value along `axis`, or in the flattened tensor."""
    return apply(ArgMin, (x,), (axis, keepdims))


def any(x: TensorT, /, *, axis: Axes = None, keepdims: bool = False) -> TensorT:
    """Whether some element is not zero, over the axes or over all."""
    return apply(Any_, (x,), (_hashable(axis), keepdims))


def all(x: TensorT, /, *, axis: Axes = None, keepdims: bool = False) -> TensorT:
    """Whether no element is zero, over the axes or over all."""
    return apply(All_, (x,), (_hashable(axis), keepdims))


@fused
def count_nonzero(x: TensorT, /, *, axis: Axes = None, keepdims: bool = False) -> TensorT:
    """How many elements are not zero."""
    return sum(ops.astype(x, dtypes.bool, copy=False), axis=axis, keepdims=keepdims)


def sum_of_squares(tensors: Sequence[TensorT]) -> TensorT:
    """One launch for many real tensors, with no gradient."""
    return apply(SumOfSquares, tensors)


def sum_to(x: TensorT, shape: Shape) -> TensorT:
    """Undo broadcasting: sum over the axes that `shape` lacks, or has with size 1."""
    full = x._spec.shape
    if full == shape:
        return x
    added = len(full) - len(shape)
    stretched = tuple(added + axis for axis, size in enumerate(shape) if size != full[added + axis])
    total = sum(x, axis=tuple(range(added)) + stretched, keepdims=not added)
    return total if total._spec.shape == shape else ops.reshape(total, shape)


def var(x: TensorT, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False) -> TensorT:
    """The variance. With `correction=1` it is that of a sample."""
    count = math.prod(x._spec.shape[place] for place in resolve_axes(axis, x._spec.rank))
    wide = ops.widened(x)
    squares = ops.square(ops.subtract(wide, mean(wide, axis=axis, keepdims=True)))
    spread = ops.divide(sum(squares, axis=axis, keepdims=keepdims), builtins.max(count - correction, 0))
    return ops.astype(spread, x._spec.dtype, copy=False) if wide is not x else spread


def std(x: TensorT, /, *, axis: Axes = None, correction: float = 0.0, keepdims: bool = False) -> TensorT:
    """The standard deviation. With `correction=1` it is that of a sample."""
    wide = ops.widened(x)
    spread = ops.root_of_squares(var(wide, axis=axis, correction=correction, keepdims=keepdims))
    return spread if wide is x else ops.astype(spread, x._spec.dtype)


@fused
def logsumexp(x: TensorT, /, *, axis: Axes = None, keepdims: bool = False) -> TensorT:
    """`log(sum(exp(x)))`, without overflow."""
    if dtypes.KINDS[x._spec.dtype] < dtypes.FLOATING:  # differences of integers could wrap around
        x = ops.astype(x, dtypes.default_float())
    if (wide := ops.widened(x)) is not x:
        return ops.astype(logsumexp(wide, axis=axis, keepdims=keepdims), x._spec.dtype)
    if not x._spec.size:
        return ops.log(sum(x, axis=axis, keepdims=keepdims))
    peak = max(ops.borrow(x), axis=axis, keepdims=True)
    peak = ops.where(ops.isfinite(peak), peak, 0)  # inf - inf would be NaN
    total = ops.log(sum(ops.exp(ops.subtract(x, peak)), axis=axis, keepdims=keepdims))
    return ops.add(total, peak if keepdims else ops.reshape(peak, total._spec.shape))


def _cumulative(
    kind: type[CumulativeSum], x: BaseTensor, axis: int | None, dtype: DTypeLike, initial: int | None
) -> Any:
    if axis is None and x._spec.rank != 1:
        raise ShapeError(f"Say along which axis to accumulate a tensor of shape {x._spec.shape}.")
    axis = resolve_axis(axis or 0, x._spec.rank)
    result = apply(kind, (x,), (axis, dtype))
    if initial is None:
        return result
    return ops.pad(result, [(int(place == axis), 0) for place in range(x._spec.rank)], value=initial)


def cumulative_sum(
    x: TensorT, /, *, axis: int | None = None, dtype: DTypeLike = None, include_initial: bool = False
) -> TensorT:
    """Running sums along `axis`. With `include_initial`, they start with 0."""
    return _cumulative(CumulativeSum, x, axis, dtype, 0 if include_initial else None)


def cumulative_prod(
    x: TensorT, /, *, axis: int | None = None, dtype: DTypeLike = None, include_initial: bool = False
) -> TensorT:
    """Running products along `axis`. With `include_initial`, they start with 1."""
    return _cumulative(CumulativeProduct, x, axis, dtype, 1 if include_initial else None)
