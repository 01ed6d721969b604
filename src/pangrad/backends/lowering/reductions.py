"""Reductions, softmax and cross-entropy."""

from __future__ import annotations

import math
from collections.abc import Sequence

from pangrad.backends.lowering.work import Work, lowers, positions, require, scalar, temporary_like, wide, with_axes
from pangrad.backends.views import View, temporary
from pangrad.core import dtypes
from pangrad.core.shapes import dense_strides
from pangrad.ops import expr
from pangrad.ops.checks import Require
from pangrad.ops.expr import Expr, cast, equal, where
from pangrad.ops.probabilities import CrossEntropy, CrossEntropyGrad, Labelled, Softmax, SoftmaxGrad
from pangrad.ops.reductions import (
    All_,
    Any_,
    ArgMax,
    ArgMin,
    Max,
    Mean,
    Min,
    Product,
    Reduction,
    Sum,
    SumOfSquares,
    accumulator,
)

_NO_PLACE = (1 << 63) - 1


def _result(work: Work, op: Reduction) -> View:
    return work.result() if op.keepdims else with_axes(work.result(), op.axes)


@lowers(Sum, Mean)
def total(work: Work, op: Sum, x: View) -> None:
    (added,) = work.reduce("add", op.axes, lambda x: cast(x, accumulator(op.dtype)), x)
    if isinstance(op, Mean):
        work.assign(_result(work, op), lambda x, count: x / wide(count), added, scalar(x.size // added.size))
    else:
        work.copy(_result(work, op), added)


@lowers(Product)
def product(work: Work, op: Product, x: View) -> None:
    require(op.dtype.kind != "b")
    (multiplied,) = work.reduce("multiply", op.axes, lambda x: cast(x, accumulator(op.dtype)), x)
    work.copy(_result(work, op), multiplied)


@lowers(Max, Min, Any_, All_)
def extreme(work: Work, op: Reduction, x: View) -> None:
    combine = "minimum" if isinstance(op, Min | All_) else "maximum"
    (found,) = work.reduce(combine, op.axes, lambda x: cast(x, op.dtype), x)
    work.copy(_result(work, op), found)


@lowers(ArgMax, ArgMin)
def place_of_extreme(work: Work, op: ArgMax, x: View) -> None:
    (best,) = work.reduce("minimum" if isinstance(op, ArgMin) else "maximum", op.axes, lambda x: x, x)
    sizes = tuple(size if axis in op.axes else 1 for axis, size in enumerate(x.shape))

    def candidate(x: Expr, best: Expr, place: Expr) -> Expr:
        return where(equal(x, best) | expr.isnan(x), place, _NO_PLACE)

    (first,) = work.reduce("minimum", op.axes, candidate, x, best, positions(sizes, dense_strides(sizes)))
    work.copy(_result(work, op), first)


def _exponentials(work: Work, x: View, axes: Sequence[int]) -> tuple[View, View]:
    """The largest value, and the sum of exp(x - largest)."""
    (peak,) = work.reduce("maximum", axes, lambda x: x, x)
    (added,) = work.reduce("add", axes, lambda x, peak: wide(expr.exp(x - peak)), x, peak)
    return peak, added


def _log_total(work: Work, x: View, axes: Sequence[int]) -> tuple[View, View]:
    """Kept apart from the largest value, whose size would round it away."""
    peak, added = _exponentials(work, x, axes)
    return peak, work.assign(
        temporary_like(added, added.shape, x.dtype), lambda x: expr.log(cast(x, peak.dtype)), added
    )


@lowers(Softmax)
def softmax(work: Work, op: Softmax, x: View) -> None:
    out = work.result()
    if op.log:
        work.assign(out, lambda x, peak, log_total: x - peak - log_total, x, *_log_total(work, x, op.axes))
        return
    (peak,) = work.reduce("maximum", op.axes, lambda x: x, x)
    powers = work.assign(temporary_like(x, x.shape, x.dtype), lambda x, peak: expr.exp(x - peak), x, peak)
    (added,) = work.reduce("add", op.axes, wide, powers)
    work.assign(out, lambda power, added: power / cast(added, x.dtype), powers, added)


@lowers(SoftmaxGrad)
def softmax_grad(work: Work, op: SoftmaxGrad, grad: View, y: View) -> None:
    def slope(y: Expr, grad: Expr, total: Expr) -> Expr:
        return grad - expr.exp(y) * cast(total, y.dtype) if op.log else y * (grad - cast(total, y.dtype))

    (total,) = work.reduce("add", op.axes, lambda y, grad: wide(grad if op.log else grad * y), y, grad)
    work.assign(work.result(), slope, y, grad, total)


@lowers(SumOfSquares)
def sum_of_squares(work: Work, op: SumOfSquares, *tensors: View) -> None:
    parts = temporary((len(tensors),), dtypes.float64)
    for place, x in enumerate(tensors):
        (total,) = work.reduce("add", range(x.rank), lambda x: wide(x) ** 2, x)
        work.copy(parts.select(0, place), total.strided((), ()))
    work.copy(work.result().insert(0), work.reduce("add", [0], lambda x: x, parts)[0])


def _counts(op: Labelled, label: Expr) -> Expr:
    return cast(True, dtypes.bool) if op.ignore is None else ~equal(cast(label, dtypes.int64), op.ignore)


@lowers(CrossEntropy)
def cross_entropy(work: Work, op: CrossEntropy, logits: View, labels: View) -> None:
    require(not logits.lanes and not labels.lanes)
    out, count, saved, classes = work.result(), work.result(), work.result(), logits.shape[1]
    work.check("Label", labels, 0, classes, op.ignore)
    labels = labels.insert(1)

    def at_label(x: Expr, label: Expr, place: Expr) -> Expr:
        return where(equal(place, cast(label, dtypes.int64)), x, 0)

    def loss(label: Expr, chosen: Expr, *totals: Expr) -> Expr:
        return where(_counts(op, label), totals[0] - chosen + totals[1] if totals else -chosen, 0)

    (chosen,) = work.reduce("add", [1], at_label, logits, labels, positions((classes,)))
    sources = (labels, chosen, *(() if op.normalized else _log_total(work, logits, [1])))
    for place, total in enumerate(sources[2:] or [scalar(0)] * 2):
        work.copy(saved.select(0, place).insert(1), total)
    added, counted = work.reduce(
        "add", [0], lambda label, *rest: (wide(loss(label, *rest)), cast(_counts(op, label), dtypes.int64)), *sources
    )
    work.copy(count.insert(0, 2), counted)
    if op.reduction == "none":
        work.assign(out.insert(1), loss, *sources)
    else:
        work.assign(out.insert(0, 2), lambda x, n: x / wide(n) if op.reduction == "mean" else x, added, counted)


@lowers(CrossEntropyGrad)
def cross_entropy_grad(
    work: Work, op: CrossEntropyGrad, grad: View, logits: View, labels: View, count: View, saved: View
) -> None:
    require(not logits.lanes and not labels.lanes and math.prod(grad.shape) in (1, logits.shape[0]))
    dtype = logits.dtype

    def slope(x: Expr, label: Expr, place: Expr, grad: Expr, count: Expr, *totals: Expr) -> Expr:
        hot = cast(equal(place, cast(label, dtypes.int64)), dtype)
        weight = cast(grad, dtype) / cast(count, dtype) if op.reduction == "mean" else cast(grad, dtype)
        probability = expr.exp(x - totals[0] - totals[1]) if totals else 0
        return where(_counts(op, label), (probability - hot) * weight, 0)

    totals = () if op.normalized else [saved.select(0, place).insert(1) for place in range(2)]
    columns = positions((logits.shape[1],))
    work.assign(work.result(), slope, logits, labels.insert(1), columns, grad.insert(grad.rank), count, *totals)


@lowers(Require)
def requirement(work: Work, op: Require, faults: View) -> None:
    work.stop_outside(faults, 0, 1, 0, lambda _: op.error(op.message))
