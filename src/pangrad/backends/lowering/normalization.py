"""Standardizing, and its gradients: sums in one pass over the data, then one more pass for the result."""

from __future__ import annotations

import math

from pangrad.backends.lowering.work import Work, lowers, scalar, temporary_like, wide, with_axes
from pangrad.backends.views import View
from pangrad.ops import expr
from pangrad.ops.expr import Expr, cast
from pangrad.ops.normalization import Normalization, Standardize, StandardizeGrad


def _count(op: Normalization, x: View) -> View:
    return scalar(math.prod(x.shape[axis] for axis in op.axes))


def _inverse_deviation(work: Work, op: Normalization, x: View, variance: View) -> View:
    return work.assign(temporary_like(x, variance.shape, x.dtype), lambda v: 1 / expr.sqrt(wide(v) + op.eps), variance)


def _parameters(op: Normalization, *views: View | None) -> list[View]:
    return [with_axes(view, op.others) for view in views if view is not None]


def _first_along(x: View, axes: tuple[int, ...]) -> View:
    first = x.strided([1 if axis in axes else size for axis, size in enumerate(x.shape)], x.strides)
    return first._replace(lanes=0) if 0 in axes else first


@lowers(Standardize)
def standardize(work: Work, op: Standardize, x: View, scale: View | None, shift: View | None) -> None:
    out, mean, variance = work.result(), with_axes(work.result(), op.axes), with_axes(work.result(), op.axes)
    # Measured from the first value, so that a large mean doesn't swallow the variance.
    first, count = _first_along(x, op.axes), _count(op, x)
    sums = work.reduce("add", op.axes, lambda x, first: (wide(x - first), wide(x - first) ** 2), x, first)

    def spread(total: Expr, squares: Expr, count: Expr) -> Expr:
        return expr.maximum(squares / wide(count) - (total / wide(count)) ** 2, 0)

    work.assign(variance, spread, *sums, count)
    work.assign(mean, lambda total, count, first: total / wide(count) + wide(first), sums[0], count, first)

    def result(x: Expr, mean: Expr, inverse: Expr, *parameters: Expr) -> Expr:
        gain = inverse if scale is None else inverse * cast(parameters[0], x.dtype)
        return (x - mean) * gain if shift is None else (x - mean) * gain + cast(parameters[-1], x.dtype)

    work.assign(out, result, x, mean, _inverse_deviation(work, op, x, variance), *_parameters(op, scale, shift))


@lowers(StandardizeGrad)
def standardize_grad(
    work: Work, op: StandardizeGrad, grad: View, x: View, scale: View | None, mean: View, variance: View
) -> None:
    spec = work.plan.results[0]
    to_x = work.result(work.plan.operands[1].with_dtype(spec.dtype) if not spec.private else spec)
    to_scale, to_shift = with_axes(work.result(), op.others), with_axes(work.result(), op.others)
    inverse = _inverse_deviation(work, op, x, with_axes(variance, op.axes))
    sources = (x, grad, with_axes(mean, op.axes), inverse)
    scales = _parameters(op, scale)

    def terms(x: Expr, grad: Expr, mean: Expr, inverse: Expr, *scale: Expr) -> tuple[Expr, Expr]:
        scaled = grad * cast(scale[0], x.dtype) if scale else grad
        return scaled, (x - mean) * inverse

    def summands(*values: Expr) -> tuple[Expr, Expr]:
        scaled, standard = terms(*values)
        return wide(scaled), wide(scaled * standard)

    sums = work.reduce("add", op.others, summands, *sources)
    work.copy(to_shift, sums[0])
    work.copy(to_scale, sums[1])
    outside: list[View] = []  # a scale that is the same all along the sums can be taken out of them
    if op.axes == op.others:
        scales, outside = [], scales
    else:
        sums = work.reduce("add", op.axes, summands, *sources, *scales)
    means = [
        work.assign(temporary_like(x, total.shape, x.dtype), lambda total, n: total / wide(n), total, _count(op, x))
        for total in sums
    ]

    def result(pull: Expr, slope: Expr, *values: Expr) -> Expr:
        scaled, standard = terms(*values[: len(sources) + len(scales)])
        gain = values[3] * cast(values[-1], x.dtype) if outside else values[3]
        return (scaled - pull - standard * slope) * gain

    work.assign(to_x, result, *means, *sources, *scales, *outside)
