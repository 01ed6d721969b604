"""Update rules that few programs use. Rows, slots and `step` are as in `rules`."""

from __future__ import annotations

import math
from typing import Any

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.ops import expr
from pangrad.ops.composites.pointwise import lerp
from pangrad.ops.expr import Expr, sqrt, where
from pangrad.optim import rules
from pangrad.optim.clipping import total_norm
from pangrad.optim.formulas import Values
from pangrad.optim.rules import Rate, Rows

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
    rows: Rows, *, step: Rate, lr: Rate, betas: Betas, eps: float, decay: Rate = 0.0,
    norm_bounds: tuple[float, float] = (0.0, math.inf), debias: bool = True, moves_zeros: bool = False,
) -> None:  # fmt: skip
    """Slots: the means of g and g². Adam's step is scaled to the norm of its parameter, within `norm_bounds`.

    If it `moves_zeros`, a parameter that is all zeros, such as a new bias, takes the step unscaled.
    """
    corrections = [1 - beta**step if debias else 1.0 for beta in betas]
    for param, grad, mean, square in rows:
        rules.moving_average([(mean, grad)], decay=betas[0])
        rules.moving_average([(square, ops.square(grad))], decay=betas[1])
        direction = _lamb_direction(param, mean, square, *corrections, eps, decay)
        length = ops.clip(total_norm(param), *norm_bounds)
        trust = _trust(length, total_norm(direction), eps)
        rules.sgd([(param, direction)], lr=lr * (ops.where(ops.equal(length, 0), 1, trust) if moves_zeros else trust))


def _root_mean_square(x: BaseTensor) -> BaseTensor:
    return ops.sqrt(ops.mean(ops.square(x)))


def adafactor(
    rows: Rows, *, step: int, lr: float, decay_power: float, eps: tuple[float, float], limit: float,
    shrink: float = 0.0, ascend: bool = False, eps_in_squares: bool = False,
) -> None:  # fmt: skip
    """Slots: for matrices the mean of g² over each row and over each column, and for the rest over each element.

    A step's root mean square is at most `limit` times the rate, relative to its parameter's or to the second `eps`.
    The first is a floor under the divisors or, with `eps_in_squares`, is added to g².
    """
    for param, grad, *slots in rows:
        squares, least = (ops.square(grad) + eps[0], 0.0) if eps_in_squares else (ops.square(grad), eps[0])
        news = [ops.mean(squares, axis=axis, keepdims=True) for axis in (-1, -2)] if len(slots) == 2 else [squares]
        pairs = [(slot, ops.reshape(new, ops.shape(slot))) for slot, new in zip(slots, news, strict=True)]
        rules.moving_average(pairs, decay=1 - step**decay_power)
        variance, *columns = (ops.reshape(slot, ops.shape(new)) for slot, new in zip(slots, news, strict=True))
        if columns:
            variance = variance / ops.maximum(ops.mean(variance, axis=-2, keepdims=True), least) * columns[0]
        direction = grad * ops.rsqrt(ops.maximum(variance, least * least))
        rate = ops.maximum(_root_mean_square(param), eps[1]) * min(lr, step**-0.5) * (-1 if ascend else 1)
        rules.sgd([(param, direction)], lr=rate / ops.maximum(_root_mean_square(direction) / limit, 1), shrink=shrink)


def orthogonalized(x: TensorT, coefficients: tuple[float, float, float], iterations: int, eps: float) -> TensorT:
    """A matrix with its singular values brought near 1, by Newton and Schulz's iteration in bfloat16."""

    def rounded(value: Any) -> Any:
        return ops.widened(ops.astype(value, dtypes.bfloat16))

    (a, b, c), tall = coefficients, ops.shape(x)[0] > ops.shape(x)[1]
    y = rounded(ops.matrix_transpose(x) if tall else x)
    y = rounded(y / ops.maximum(rounded(total_norm(y)), eps))
    for _ in range(iterations):
        gram = rounded(y @ ops.matrix_transpose(y))
        y = rounded(a * y + rounded(b * gram + c * (gram @ gram)) @ y)
    return ops.matrix_transpose(y) if tall else y


def muon(
    rows: Rows, *, lr: float, momentum: float, nesterov: bool, coefficients: tuple[float, float, float],
    iterations: int, eps: float, shrink: float = 0.0,
) -> None:  # fmt: skip
    """Slot: the mean of g. A matrix steps along that, `orthogonalized`."""
    rules.moving_average([(mean, grad) for _, grad, mean in rows], decay=momentum)
    for param, grad, mean in rows:
        direction = orthogonalized(lerp(grad, mean, momentum) if nesterov else mean, coefficients, iterations, eps)
        rules.sgd([(param, direction)], lr=lr, shrink=shrink)
