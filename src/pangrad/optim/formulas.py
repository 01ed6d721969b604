"""The mathematics of each optimizer, on one element: (param, grad, *slots) -> (param, *slots). Internal.

Arguments typed `Expr` arrive at run time; the rest are fixed in the kernel. `rules` works out both.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from pangrad.ops import expr
from pangrad.ops.expr import Expr, sqrt, where

Values = tuple[Expr, ...]


def regularized(
    param: Expr,
    grad: Expr,
    *slots: Expr,
    formula: Callable[..., Values],
    grad_scale: Expr | None = None,
    weight_decay: Expr | None = None,
    l1_decay: Expr | None = None,
    retained: Expr | None = None,
    **arguments: Any,
) -> Values:
    """What every optimizer does around its own `formula`."""
    if grad_scale is not None:
        grad = grad * grad_scale
    if weight_decay is not None:
        grad = grad + weight_decay * param
    if l1_decay is not None:
        grad = grad + l1_decay * expr.sign(param)
    if retained is not None:
        param = param * retained
    param, *updated = formula(param, grad, *slots, **arguments)
    return param, *map(expr.flushed, updated)


def _blend(average: Expr, value: Expr, weight: Expr) -> Expr:
    return average + weight * (value - average)


def _root(square: Expr, eps: Expr, eps_inside_root: bool) -> Expr:
    return sqrt(square + eps) if eps_inside_root else sqrt(square) + eps


def descent(param: Expr, grad: Expr, *, lr: Expr) -> Values:
    return (param - lr * grad,)


def momentum(param: Expr, grad: Expr, velocity: Expr, *, lr: Expr, keep: Expr, gain: Expr, nesterov: bool) -> Values:
    velocity = keep * velocity + gain * grad
    return param - lr * (gain * grad + keep * velocity if nesterov else velocity), velocity


def adam(
    param: Expr, grad: Expr, mean: Expr, square: Expr, *peak: Expr,
    lr: Expr, gain1: Expr, gain2: Expr, debias: Expr, eps: Expr, beta1: Expr | None = None,
) -> Values:  # fmt: skip
    """A `peak` slot makes it AMSGrad, and `beta1` makes it look ahead as Nesterov's momentum does."""
    mean, square = _blend(mean, grad, gain1), _blend(square, grad * grad, gain2)
    peak = tuple(expr.maximum(largest, square) for largest in peak)
    direction = mean if beta1 is None else beta1 * mean + gain1 * grad
    return param - lr * direction / (sqrt(peak[0] if peak else square) * debias + eps), mean, square, *peak


def mixed_adam(
    param: Expr, grad: Expr, mean: Expr, square: Expr,
    *, mean_rate: Expr, grad_rate: Expr, gain1: Expr, gain2: Expr, debias: Expr, eps: Expr,
) -> Values:  # fmt: skip
    """Steps along a mix of the mean and the latest gradient. With `debias` 0 and `eps` 1, the step is not adaptive."""
    mean, square = _blend(mean, grad, gain1), _blend(square, grad * grad, gain2)
    return param - (mean_rate * mean + grad_rate * grad) / (sqrt(square) * debias + eps), mean, square


def adamax(
    param: Expr, grad: Expr, mean: Expr, peak: Expr, *, lr: Expr, gain1: Expr, beta2: Expr, eps: Expr, eps_on: str
) -> Values:
    mean = _blend(mean, grad, gain1)
    decayed, size = beta2 * peak, abs(grad)
    peak = expr.maximum(decayed + eps if eps_on == "peak" else decayed, size + eps if eps_on == "gradient" else size)
    return param - lr * mean / (peak + eps if eps_on == "divisor" else peak), mean, peak


def adagrad(param: Expr, grad: Expr, total: Expr, *, lr: Expr, eps: Expr, eps_inside_root: bool) -> Values:
    total = total + grad * grad
    return param - lr * grad / _root(total, eps, eps_inside_root), total


def adadelta(
    param: Expr, grad: Expr, square: Expr, square_step: Expr, *, lr: Expr, gain: Expr, eps: Expr, counts_own_step: bool
) -> Values:
    square = _blend(square, grad * grad, gain)
    step = sqrt(square_step + eps) / sqrt(square + eps) * grad
    square_step = _blend(square_step, step * step, gain)
    if counts_own_step:
        step = sqrt(square_step + eps) / sqrt(square + eps) * grad
    return param - lr * step, square, square_step


def rmsprop(
    param: Expr, grad: Expr, square: Expr, *slots: Expr,
    lr: Expr, inner_lr: Expr, gain: Expr, keep: Expr, eps: Expr, centered: bool, eps_inside_root: bool,
) -> Values:  # fmt: skip
    square = _blend(square, grad * grad, gain)
    means = (_blend(slots[-1], grad, gain),) if centered else ()
    variance = square - means[0] * means[0] if means else square
    step = inner_lr * grad / _root(variance, eps, eps_inside_root)
    velocities = (keep * slots[0] + step,) if len(slots) > len(means) else ()
    return param - lr * (velocities[0] if velocities else step), square, *velocities, *means


def ftrl(
    param: Expr, grad: Expr, total: Expr, linear: Expr, *, lr: Expr, power: Expr, l1: Expr, l2: Expr, shrinkage: Expr
) -> Values:
    grown = total + grad * grad
    linear = linear + grad + 2 * shrinkage * param - (grown**power - total**power) / lr * param
    return where(abs(linear) > l1, (l1 * expr.sign(linear) - linear) / (grown**power / lr + 2 * l2), 0), grown, linear


def averaged_descent(param: Expr, grad: Expr, average: Expr, *, lr: Expr, gain: Expr) -> Values:
    param = param - lr * grad
    return param, _blend(average, param, gain)


def rprop(
    param: Expr, grad: Expr, last: Expr, size: Expr, *, shorten: Expr, lengthen: Expr, least: Expr, most: Expr
) -> Values:
    agreement = grad * last
    size = where(agreement > 0, size * lengthen, where(agreement < 0, size * shorten, size))
    size, grad = expr.minimum(expr.maximum(size, least), most), where(agreement < 0, 0, grad)
    return param - expr.sign(grad) * size, grad, size


def moving_average(average: Expr, value: Expr, *, gain: Expr) -> Values:
    return (_blend(average, value, gain),)
