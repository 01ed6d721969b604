"""Pooling over any number of spatial axes."""

from __future__ import annotations

import math
from functools import lru_cache, reduce
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import ShapeError
from pangrad.core.primitive import OUTPUT, Primitive, primitive
from pangrad.core.shapes import Shape
from pangrad.core.spec import Spec
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops.products import widened
from pangrad.ops.windows import Padding, Sizes, Window, hashable, make_window, padding_pairs


def _spatial(shape: Shape) -> Shape:
    if len(shape) < 3:
        raise ShapeError(f"Pooling expects (batch, channels) and at least one spatial axis, but got shape {shape}.")
    return shape[2:]


@primitive
class MaxPool(Primitive):
    """Each window's largest value or NaN, and its place in the flattened spatial axes: the first, on a tie."""

    geometry: tuple[Any, ...]
    reads = ((OUTPUT - 1,),)

    def result_dtypes(self, x: Spec) -> tuple[DType, ...]:
        return x.dtype, dtypes.int32

    def infer(self, x: Spec) -> tuple[Spec, Spec]:
        self.window = make_window(_spatial(x.shape), *self.geometry)
        shape = (*x.shape[:2], *self.window.outputs)
        return x.like(shape), x.like(shape, dtypes.int32)

    def reference(self, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        x, shape = widened(x), (*x.shape[:2], *self.window.outputs)
        best = self.xp.full(shape, -np.inf if x.dtype.kind == "f" else 0, x.dtype)
        winners = self.xp.full(shape, -1, np.int32)  # stays -1 where a window lies wholly in the padding
        places = self.xp.arange(math.prod(x.shape[2:])).reshape(x.shape[2:])
        for _, outputs, inputs in self.window.taps():
            wins = (x[inputs] > best[outputs]) | (x[inputs] != x[inputs]) | (winners[outputs] < 0)
            self.xp.copyto(best[outputs], x[inputs], where=wins)
            self.xp.copyto(winners[outputs], places[inputs], where=wins)
        return best, winners

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (apply(MaxPoolGrad, (grad, call.output(1)), (self.window,)),)


@primitive
class MaxPoolGrad(Primitive):
    window: Window
    reads = ((1,),)

    def infer(self, grad: Spec, winners: Spec) -> Spec:
        return grad.like((*grad.shape[:2], *self.window.inputs))

    def reference(self, grad: np.ndarray, winners: np.ndarray) -> np.ndarray:
        result = self.xp.zeros((*grad.shape[:2], *self.window.inputs), dtypes.working(grad.dtype))
        places = self.xp.arange(math.prod(self.window.inputs)).reshape(self.window.inputs)
        for _, outputs, inputs in self.window.taps():
            result[inputs] += np.where(winners[outputs] == places[inputs], widened(grad[outputs]), 0)
        return result

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        winners = call.operand(1)
        chosen = ops.take_along_axis(ops.flatten(grad, 2), ops.flatten(winners, 2), axis=2)
        return (ops.where(ops.less(winners, 0), 0, ops.reshape(chosen, winners._spec.shape)),)


@primitive
class SumPool(Primitive):
    """Each window's sum, times `scale`."""

    window: Window
    scale: float

    def infer(self, x: Spec) -> Spec:
        return x.like((*x.shape[:2], *self.window.outputs))

    def reference(self, x: np.ndarray) -> np.ndarray:
        total = self.xp.zeros((*x.shape[:2], *self.window.outputs), dtypes.working(x.dtype))
        for _, outputs, inputs in self.window.taps():
            total[outputs] += x[inputs]
        return total * self.scale

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (apply(SumPoolGrad, (grad,), (self.window, self.scale)),)


class SumPoolGrad(SumPool):
    def infer(self, grad: Spec) -> Spec:
        return grad.like((*grad.shape[:2], *self.window.inputs))

    def reference(self, grad: np.ndarray) -> np.ndarray:
        total = self.xp.zeros((*grad.shape[:2], *self.window.inputs), dtypes.working(grad.dtype))
        for _, outputs, inputs in self.window.taps():
            total[inputs] += grad[outputs]
        return total * self.scale

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (apply(SumPool, (grad,), (self.window, self.scale)),)


def max_pool(
    x: BaseTensor,
    kernel: Sizes,
    *,
    stride: Sizes | None = None,
    padding: Padding = 0,
    dilation: Sizes = 1,
    ceil_mode: bool = False,
    return_indices: bool = False,
) -> Any:
    """The largest value of each window of (batch, channels, *space). The stride defaults to the kernel."""
    kernel = hashable(kernel)
    geometry = (
        kernel,
        kernel if stride is None else hashable(stride),
        hashable(padding),
        hashable(dilation),
        ceil_mode,
    )
    values, winners = apply(MaxPool, (x,), (geometry,))
    return (values, ops.astype(winners, dtypes.int64)) if return_indices else values


@lru_cache(maxsize=256)
def _averaging(
    inputs: Shape, kernel: Sizes, stride: Sizes, padding: Padding, ceil_mode: bool, count_padding: bool
) -> tuple[Window, Any]:
    """The window, and how many elements count in each of its positions."""
    window = make_window(inputs, kernel, stride, padding, 1, ceil_mode)
    counts = []
    for axis, (before, after) in enumerate(padding_pairs(padding, inputs, window.kernel, window.stride)):
        starts = np.arange(window.outputs[axis]) * window.stride[axis] - before
        low, high = (-before, inputs[axis] + after) if count_padding else (0, inputs[axis])
        counts.append(np.clip(starts + window.kernel[axis], low, high) - np.clip(starts, low, high))
    table = reduce(np.multiply.outer, counts)
    return window, table.flat[0] if table.min() == table.max() else table


def avg_pool(
    x: TensorT,
    kernel: Sizes,
    *,
    stride: Sizes | None = None,
    padding: Padding = 0,
    ceil_mode: bool = False,
    count_padding: bool = True,
    divisor: int | None = None,
) -> TensorT:
    """The mean of each window of (batch, channels, *space), or its sum over `divisor`."""
    geometry = map(hashable, (kernel, kernel if stride is None else stride, padding))
    window, counts = _averaging(_spatial(x._spec.shape), *geometry, ceil_mode, count_padding)
    if not dtypes.is_floating(x._spec.dtype):
        x = ops.astype(x, dtypes.default_float())
    is_global = window.kernel == window.inputs and not any(window.before) and math.prod(window.outputs) == 1
    if is_global and divisor is None:  # as a window, each size of picture would need a kernel
        return ops.mean(x, axis=tuple(range(2, x._spec.rank)), keepdims=True)
    if divisor is not None or not counts.ndim:
        return apply(SumPool, (x,), (window, 1 / float(counts if divisor is None else divisor)))
    wide = ops.widened(x)
    divisors = ops.placed(counts.astype(wide._spec.dtype), x._spec.device)
    return ops.astype(ops.divide(apply(SumPool, (wide,), (window, 1.0)), divisors), x._spec.dtype, copy=False)
