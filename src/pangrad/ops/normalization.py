"""Standardizing along axes, which is the heart of batch, layer, group and instance normalization."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.derived import is_fixed, kept
from pangrad.core.device import CPU
from pangrad.core.dispatch import apply
from pangrad.core.dtypes import DType
from pangrad.core.errors import DTypeError, ShapeError
from pangrad.core.primitive import OUTPUT, Primitive, primitive
from pangrad.core.shapes import Axes, Shape, as_shape, differ, reduced_shape, resolve_axes
from pangrad.core.spec import Spec
from pangrad.core.state import state
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import expr
from pangrad.ops.formulas import elementwise


@primitive
class Normalization(Primitive):
    """Statistics are taken over `axes`. Scale and shift have the sizes of the axes `features`."""

    axes: Any
    features: Any
    eps: float

    def measure(self, x: Spec) -> None:
        self.axes, self.features = resolve_axes(self.axes, x.rank), resolve_axes(self.features, x.rank)
        self.others = tuple(axis for axis in range(x.rank) if axis not in self.features)
        self.statistics_shape = reduced_shape(x.shape, self.axes, True)
        self.parameter_shape = reduced_shape(x.shape, self.others, True)

    def spread(self, parameter: np.ndarray | None, absent: float) -> Any:
        return absent if parameter is None else parameter.astype(np.float64).reshape(self.parameter_shape)


class Standardize(Normalization):
    """(x - mean) / sqrt(variance + eps) * scale + shift, with the mean and the biased variance."""

    reads = ((0, 1, OUTPUT - 1, OUTPUT - 2), (0, 1, OUTPUT - 1, OUTPUT - 2))
    precision = "full"

    def result_dtypes(self, x: Spec, *_: Spec | None) -> tuple[DType, ...]:
        return x.dtype, dtypes.working(x.dtype), dtypes.working(x.dtype)

    def infer(self, x: Spec, scale: Spec | None, shift: Spec | None) -> tuple[Spec, ...]:
        if not dtypes.is_floating(x.dtype):
            raise DTypeError(f"Normalization takes floating-point values, not {x.dtype}.")
        self.measure(x)
        wanted = reduced_shape(x.shape, self.others, False)
        for parameter in (scale, shift):
            if parameter is not None and (parameter.rank != len(wanted) or any(map(differ, parameter.shape, wanted))):
                raise ShapeError(
                    f"Normalization with parameters of shape {parameter.shape} expects those sizes on "
                    f"axes {self.features}, but got shape {x.shape}."
                )
        statistics = x.like(reduced_shape(x.shape, self.axes, False), dtypes.working(x.dtype))
        return x.with_dtype(x.dtype), statistics, statistics

    def reference(self, x: np.ndarray, scale: np.ndarray | None, shift: np.ndarray | None) -> tuple[np.ndarray, ...]:
        x, count = x.astype(np.float64), np.float64(math.prod(x.shape[axis] for axis in self.axes))
        mean = x.sum(self.axes, keepdims=True) / count
        variance = np.square(x - mean).sum(self.axes, keepdims=True) / count
        result = (x - mean) / np.sqrt(variance + self.eps) * self.spread(scale, 1) + self.spread(shift, 0)
        return result, mean.squeeze(self.axes), variance.squeeze(self.axes)

    def vjp(self, call: Call, grad: BaseTensor) -> Sequence[BaseTensor | None]:
        to_x = to_scale = None
        if not (call.needs[0] or call.needs[1]):
            to_shift = ops.sum(grad, axis=self.others)
        elif state.grad_enabled:
            to_x, to_scale, to_shift = self._differentiable_vjp(grad, call.operand(0), call.operand(1))
        else:
            saved = (call.operand(0), call.operand(1), call.output(1), call.output(2))
            to_x, to_scale, to_shift = apply(StandardizeGrad, (grad, *saved), (self.axes, self.features, self.eps))
        grads = zip((to_x, to_scale, to_shift), call.specs, call.needs, strict=True)
        return [
            ops.astype(g, spec.dtype, copy=False) if needed and g is not None else None for g, spec, needed in grads
        ]

    def _differentiable_vjp(
        self, grad: BaseTensor, x: BaseTensor, scale: BaseTensor | None
    ) -> tuple[BaseTensor, BaseTensor, BaseTensor]:
        def mean(values: BaseTensor) -> BaseTensor:
            return ops.mean(values, axis=self.axes, keepdims=True)

        centred = x - mean(x)
        inverse = ops.rsqrt(mean(centred * centred) + self.eps)
        standard = centred * inverse
        scaled = grad if scale is None else grad * ops.reshape(scale, self.parameter_shape)
        to_x = (scaled - mean(scaled) - standard * mean(scaled * standard)) * inverse
        return to_x, ops.sum(grad * standard, axis=self.others), ops.sum(grad, axis=self.others)


class StandardizeGrad(Normalization):
    """The gradients of x, scale and shift, where no gradient of them is wanted."""

    differentiable = 0

    def infer(self, grad: Spec, x: Spec, scale: Spec | None, mean: Spec, variance: Spec) -> tuple[Spec, ...]:
        self.measure(x)
        parameter = mean.like(reduced_shape(x.shape, self.others, False))
        return x.with_dtype(x.dtype) if x.private else x.like(x.shape), parameter, parameter

    def reference(
        self, grad: np.ndarray, x: np.ndarray, scale: np.ndarray | None, mean: np.ndarray, variance: np.ndarray
    ) -> tuple[np.ndarray, ...]:
        grad, count = grad.astype(np.float64), np.float64(math.prod(x.shape[axis] for axis in self.axes))
        inverse = 1 / np.sqrt(variance.astype(np.float64).reshape(self.statistics_shape) + self.eps)
        standard = (x.astype(np.float64) - mean.reshape(self.statistics_shape)) * inverse
        scaled = grad * self.spread(scale, 1)
        pull = scaled.sum(self.axes, keepdims=True) + standard * (scaled * standard).sum(self.axes, keepdims=True)
        return (scaled - pull / count) * inverse, (grad * standard).sum(self.others), grad.sum(self.others)


def standardize(
    x: TensorT,
    axes: Axes,
    *,
    eps: float = 1e-5,
    scale: BaseTensor | None = None,
    shift: BaseTensor | None = None,
    features: Axes = None,
) -> tuple[TensorT, TensorT, TensorT]:
    """Standardize over `axes`, then scale and shift. Returns the result, the mean and the biased variance.

    `scale` and `shift` have the sizes of the axes `features`, which default to `axes`. The statistics
    lack the reduced axes, and carry no gradient.
    """
    axes = None if axes is None else as_shape(axes)
    result, mean, variance = apply(
        Standardize, (x, scale, shift), (axes, axes if features is None else as_shape(features), eps)
    )
    return result, mean, variance


_gain = elementwise("rescale", lambda variance, eps, scale: scale / expr.sqrt(variance + eps))
_rescale = elementwise("rescale", lambda x, mean, gain, shift: (x - mean) * gain + shift)


def _terms(variance: BaseTensor, mean: BaseTensor, *rest: Any) -> list[Any]:
    """The mean, gain and shift, ready to broadcast."""
    *given, scales, shifts, eps, shape = rest
    gain = _gain(variance, eps, given[0] if scales else 1)
    return [ops.reshape(mean, shape), ops.reshape(gain, shape), ops.reshape(given[-1], shape) if shifts else 0]


def _copied_terms(*arguments: Any) -> list[BaseTensor]:
    """A view would keep its own storage alive."""
    with ops.no_grad():
        return [ops.copy(term) if isinstance(term, BaseTensor) else term for term in _terms(*arguments)]


def rescale(
    x: TensorT,
    mean: BaseTensor,
    variance: BaseTensor,
    *,
    axis: int = 1,
    eps: float = 1e-5,
    scale: BaseTensor | None = None,
    shift: BaseTensor | None = None,
) -> TensorT:
    """Standardize by given statistics, one for each place along `axis`, as batch normalization does in inference."""
    (axis,) = resolve_axes(axis, x._spec.rank)
    shape: Shape = (x._spec.shape[axis], *[1] * (x._spec.rank - axis - 1))
    if mean._spec.shape != shape[:1]:
        raise ShapeError(f"Statistics of shape {mean._spec.shape} don't fit axis {axis} of shape {x._spec.shape}.")
    given = [part for part in (variance, mean, scale, shift) if part is not None]
    settings = (scale is not None, shift is not None, eps, shape)
    terms = kept(_copied_terms, given, *settings) if is_fixed(*given) and x._spec.device is CPU else None
    result = _rescale(x, *(terms or _terms(*given, *settings)))
    return ops.astype(result, x._spec.dtype, copy=False)
