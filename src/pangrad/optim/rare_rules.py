"""Update rules that few programs use. Rows, slots and `step` are as in `rules`."""

from __future__ import annotations

import math

from pangrad import ops
from pangrad.ops import expr
from pangrad.ops.expr import Expr, sqrt, where
from pangrad.optim import rules
from pangrad.optim.clipping import total_norm
from pangrad.optim.formulas import Values
from pangrad.optim.rules import Rows

Betas = tuple[float, float]


def _written(rows: Rows) -> tuple[int, ...]:
    return (0, *range(2, len(rows[0])))


def _lion(param: Expr, grad: Expr, mean: Expr, *, lr: Expr, beta1: Expr, beta2: Expr, retained: Expr) -> Values:
    return param * retained - lr * expr.sign(beta1 * mean + (1 - beta1) * grad), beta2 * mean + (1 - beta2) * grad


def lion(rows: Rows, *, lr: float, betas: Betas = (0.9, 0.99), shrink: float = 0.0) -> None:
    """Slot: the mean of g. Every element moves by `lr`, in the direction of a blend of that mean and g."""
    ops.update(_lion, rows, {"lr": lr, "beta1": betas[0], "beta2": betas[1], "retained": 1 - shrink}, writes=(0, 2))


def _adabound(
    param: Expr, grad: Expr, mean: Expr, square: Expr, *peak: Expr,
    lr: Expr, gain1: Expr, gain2: Expr, eps: Expr, low: Expr, high: Expr,
) -> Values:  # fmt: skip
    mean, square = mean + gain1 * (grad - mean), square + gain2 * (grad * grad - square)
    peak = tuple(expr.maximum(largest, square) for largest in peak)
    rate = expr.minimum(expr.maximum(lr / (sqrt(peak[0] if peak else square) + eps), low), high)
    return param - rate * mean, mean, square, *peak


def adabound(
    rows: Rows, *, step: int, lr: float, bounds: tuple[float, float], betas: Betas, eps: float, debias: bool = True
) -> None:
    """Adam, or with a third slot AMSGrad, whose rates are held within `bounds`."""
    numbers = {
        "lr": lr * math.sqrt(1 - betas[1] ** step) / (1 - betas[0] ** step) if debias else lr,
        "gain1": 1 - betas[0],
        "gain2": 1 - betas[1],
        "eps": eps,
        "low": bounds[0],
        "high": bounds[1],
    }
    ops.update(_adabound, rows, numbers, writes=_written(rows))


def _adabelief(
    param: Expr, grad: Expr, mean: Expr, spread: Expr, *peak: Expr,
    lr: Expr, gain1: Expr, gain2: Expr, eps: Expr, debias: Expr, floor: Expr, retained: Expr,
) -> Values:  # fmt: skip
    mean = mean + gain1 * (grad - mean)
    spread = spread + gain2 * ((grad - mean) * (grad - mean) - spread)
    if peak:
        peak = (expr.maximum(peak[0], spread) + eps,)
    else:
        spread = spread + eps
    return param * retained - lr * mean / (sqrt(peak[0] if peak else spread) * debias + floor), mean, spread, *peak


def adabelief(
    rows: Rows, *, step: int, lr: float, betas: Betas, eps: float, rectify: bool = False, shrink: float = 0.0
) -> None:
    """Slots: the mean of g, the mean square of its surprise, and optionally the largest of those so far."""
    beta1, beta2 = betas
    rate, debias, floor = lr / (1 - beta1**step), (1 - beta2**step) ** -0.5, eps
    if rectify:
        limit = 2 / (1 - beta2) - 1
        length = limit - 2 * step * beta2**step / (1 - beta2**step)
        if length > 4:
            rate *= math.sqrt((length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length))
        else:
            rate, debias, floor = lr, 0.0, 1.0
    numbers = {"lr": rate, "gain1": 1 - beta1, "gain2": 1 - beta2, "eps": eps, "debias": debias, "floor": floor}
    ops.update(_adabelief, rows, {**numbers, "retained": 1 - shrink}, writes=_written(rows))


_trust = ops.elementwise("trust", lambda length, other, eps: where(other > eps, length / other, 1))
_lars_ratio = ops.elementwise(
    "lars",
    lambda length, other, trust, eps: where(length < eps, 1, trust * length / where(other < eps, other + eps, other)),
)
_lamb_direction = ops.elementwise(
    "lamb",
    lambda param, mean, square, first, second, eps, decay: mean / first / (sqrt(square / second) + eps) + decay * param,
)


def lars(rows: Rows, *, lr: float, momentum: float, trust: float, decay: float = 0.0, eps: float = 1e-6) -> None:
    """Slot: the velocity. Each parameter's rate is scaled by `trust` times its norm over that of its gradient.

    A parameter whose norm is below `eps`, such as a new bias, has the plain rate.
    """
    for row in rows:
        length = total_norm(row[0])
        ratio = _lars_ratio(length, total_norm(row[1]) + decay * length, trust, eps)
        rules.sgd([row], lr=lr * ratio, momentum=momentum, rate_in_velocity=True, weight_decay=decay)


def lamb(
    rows: Rows, *, step: int, lr: float, betas: Betas, eps: float, decay: float = 0.0,
    norm_bounds: tuple[float, float] = (0.0, math.inf), debias: bool = True,
) -> None:  # fmt: skip
    """Slots: the means of g and g². Adam's step is scaled to the norm of its parameter, within `norm_bounds`."""
    corrections = [1 - beta**step if debias else 1.0 for beta in betas]
    for param, grad, mean, square in rows:
        rules.moving_average([(mean, grad)], decay=betas[0])
        rules.moving_average([(square, ops.square(grad))], decay=betas[1])
        direction = _lamb_direction(param, mean, square, *corrections, eps, decay)
        length = ops.clip(total_norm(param), *norm_bounds)
        rules.sgd([(param, direction)], lr=lr * _trust(length, total_norm(direction), eps))
