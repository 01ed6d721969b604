"""Update rules without an optimizer object: each call changes many parameters in one launch and reads no value.

A rule takes rows of `(param, grad, *slots)` and updates the parameters and slots in place. Slots start at zero
unless the caller wants otherwise. `step` counts from 1. Rates may be numbers or scalar tensors.

Every rule also takes these, applied in this order before its own formula:

- `grad_scale`: multiplies the gradient (-1 ascends, 1/n undoes a loss scale);
- `weight_decay` and `l1_decay`: add that multiple of the parameter, or of its sign, to the gradient;
- `shrink`: takes that fraction off the parameter (decoupled decay; AdamW passes `lr * weight_decay`).
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Literal, TypeAlias, TypedDict, Unpack, cast, overload

from pangrad import ops
from pangrad.core import locks
from pangrad.core.tensor import BaseTensor
from pangrad.ops.complexes import as_pairs
from pangrad.ops.listed_rows import listed_rows
from pangrad.ops.mutation import before_write
from pangrad.optim import formulas

Rows = Sequence[Sequence[BaseTensor]]
Rate: TypeAlias = float | BaseTensor  # a number or a scalar tensor


class Common(TypedDict, total=False):
    grad_scale: Rate
    weight_decay: Rate
    l1_decay: Rate
    shrink: Rate


_NEUTRAL = {"grad_scale": 1, "weight_decay": 0, "l1_decay": 0, "shrink": 0}


def _in_parts(row: Sequence[BaseTensor]) -> list[BaseTensor]:
    """A complex parameter steps as the real numbers that it is made of."""
    before_write(row[0])
    return [as_pairs(ops.detach(x)) for x in row]


def _run(
    formula: Callable[..., object], rows: Rows, numbers: dict[str, Rate], common: Common, **options: object
) -> None:
    if not rows:
        return
    for name, value in cast("dict[str, Rate]", common).items():
        if name not in _NEUTRAL:
            raise TypeError(f"The {formula.__name__} rule has no option {name!r}.")
        if isinstance(value, BaseTensor) or value != _NEUTRAL[name]:
            numbers[name] = value
    if "shrink" in numbers:
        numbers["retained"] = 1 - numbers.pop("shrink")
    rows = [_in_parts(row) if row[0]._spec.dtype.kind == "c" else row for row in rows]
    ops.update(formulas.regularized, rows, numbers, writes=(0, *range(2, len(rows[0]))), formula=formula, **options)


def sgd(
    rows: Rows,
    *,
    lr: Rate,
    momentum: Rate = 0.0,
    dampening: Rate = 0.0,
    nesterov: bool = False,
    rate_in_velocity: bool = False,
    **common: Unpack[Common],
) -> None:
    """Slots: none, or the velocity `v = momentum v + (1 - dampening) g`; the step is `lr v`.

    With `rate_in_velocity`, v gathers `lr g` and the step is v, so a new rate takes effect gradually.
    """
    if rows and len(rows[0]) == 2:
        _run(formulas.descent, rows, {"lr": lr}, common)
        return
    outer, inner = (1.0, lr) if rate_in_velocity else (lr, 1.0)
    numbers = {"lr": outer, "keep": momentum, "gain": inner * (1 - dampening)}
    _run(formulas.momentum, rows, numbers, common, nesterov=nesterov)


def adam(
    rows: Rows,
    *,
    step: Rate,
    lr: Rate,
    betas: tuple[Rate, Rate] = (0.9, 0.999),
    eps: Rate = 1e-8,
    debias: bool = True,
    eps_before_debias: bool = False,
    nesterov: bool = False,
    **common: Unpack[Common],
) -> None:
    """Slots: the means of g and g², and for AMSGrad the largest mean square so far.

    `eps` is added to the corrected root, or with `eps_before_debias` to the raw one.
    """
    beta1, beta2 = betas
    correction1, correction2 = (1 - beta1**step, (1 - beta2**step) ** 0.5) if debias else (1.0, 1.0)
    if eps_before_debias:
        eps = eps / correction2
    numbers = {"lr": lr / correction1, "gain1": 1 - beta1, "gain2": 1 - beta2, "debias": 1 / correction2, "eps": eps}
    if nesterov:
        numbers["beta1"] = beta1
    _run(formulas.adam, rows, numbers, common)


@overload
def nadam_momentum(step: float, beta1: float = ..., momentum_decay: float = ...) -> float: ...
@overload
def nadam_momentum(step: Rate, beta1: Rate = ..., momentum_decay: float = ...) -> Rate: ...
def nadam_momentum(step: Rate, beta1: Rate = 0.9, momentum_decay: float = 4e-3) -> Rate:
    """NAdam's momentum at a step. It warms up from half of `beta1`."""
    return beta1 * (1 - 0.5 * 0.96 ** (step * momentum_decay))


def nadam(
    rows: Rows,
    *,
    step: Rate,
    momentum_product: Rate,
    lr: Rate,
    betas: tuple[Rate, Rate] = (0.9, 0.999),
    eps: Rate = 1e-8,
    momentum_decay: float = 4e-3,
    **common: Unpack[Common],
) -> None:
    """Slots: the means of g and g². `momentum_product` is the product of `nadam_momentum` up to and with `step`."""
    beta1, beta2 = betas
    now, following = nadam_momentum(step, beta1, momentum_decay), nadam_momentum(step + 1, beta1, momentum_decay)
    numbers = {
        "mean_rate": lr * following / (1 - momentum_product * following),
        "grad_rate": lr * (1 - now) / (1 - momentum_product),
        "gain1": 1 - beta1,
        "gain2": 1 - beta2,
        "debias": (1 - beta2**step) ** -0.5,
        "eps": eps,
    }
    _run(formulas.mixed_adam, rows, numbers, common)


def radam(
    rows: Rows,
    *,
    step: int,
    lr: Rate,
    betas: tuple[float, float] = (0.9, 0.999),
    eps: float = 1e-8,
    **common: Unpack[Common],
) -> None:
    """Slots: the means of g and g². Steps are not adaptive until the mean square rests on enough gradients."""
    beta1, beta2 = betas
    limit = 2 / (1 - beta2) - 1
    length = limit - 2 * step * beta2**step / (1 - beta2**step)
    rate, debias, floor = lr / (1 - beta1**step), 0.0, 1.0
    if length > 5:
        rectifier = (length - 4) * (length - 2) * limit / ((limit - 4) * (limit - 2) * length)
        rate, debias, floor = rate * (rectifier * (1 - beta2**step)) ** 0.5, 1.0, eps
    numbers = {"mean_rate": rate, "grad_rate": 0.0, "gain1": 1 - beta1, "gain2": 1 - beta2, "debias": debias}
    _run(formulas.mixed_adam, rows, {**numbers, "eps": floor}, common)


def adamax(
    rows: Rows,
    *,
    step: Rate,
    lr: Rate,
    betas: tuple[Rate, Rate] = (0.9, 0.999),
    eps: Rate = 1e-8,
    eps_on: Literal["gradient", "peak", "divisor"] = "gradient",
    **common: Unpack[Common],
) -> None:
    """Slots: the mean of g, and `peak = max(beta2 peak, |g|)`. `eps_on` names the term to which `eps` is added."""
    if eps_on not in ("gradient", "peak", "divisor"):
        raise ValueError(f"adamax's eps_on is 'gradient', 'peak' or 'divisor', not {eps_on!r}.")
    numbers = {"lr": lr / (1 - betas[0] ** step), "gain1": 1 - betas[0], "beta2": betas[1], "eps": eps}
    _run(formulas.adamax, rows, numbers, common, eps_on=eps_on)


def adagrad(
    rows: Rows, *, lr: Rate, eps: Rate = 1e-10, eps_inside_root: bool = False, **common: Unpack[Common]
) -> None:
    """Slot: the sum of g²."""
    _run(formulas.adagrad, rows, {"lr": lr, "eps": eps}, common, eps_inside_root=eps_inside_root)


def adadelta(
    rows: Rows, *, lr: Rate, rho: Rate = 0.9, eps: Rate = 1e-6, counts_own_step: bool = False, **common: Unpack[Common]
) -> None:
    """Slots: the mean of g², and the mean square of the steps before they are multiplied by `lr`.

    If it `counts_own_step`, the step is worked out again once it has entered that mean square.
    """
    _run(formulas.adadelta, rows, {"lr": lr, "gain": 1 - rho, "eps": eps}, common, counts_own_step=counts_own_step)


def rmsprop(
    rows: Rows,
    *,
    lr: Rate,
    decay: Rate = 0.99,
    eps: Rate = 1e-8,
    momentum: Rate = 0.0,
    centered: bool = False,
    eps_inside_root: bool = False,
    rate_in_velocity: bool = False,
    **common: Unpack[Common],
) -> None:
    """Slots: the mean of g², optionally a velocity, and if `centered` the mean of g. See `sgd` for the velocity."""
    outer, inner = (1.0, lr) if rate_in_velocity else (lr, 1.0)
    numbers = {"lr": outer, "inner_lr": inner, "gain": 1 - decay, "keep": momentum, "eps": eps}
    _run(formulas.rmsprop, rows, numbers, common, centered=centered, eps_inside_root=eps_inside_root)


def ftrl(
    rows: Rows,
    *,
    lr: Rate,
    lr_power: Rate = -0.5,
    l1: Rate = 0.0,
    l2: Rate = 0.0,
    l2_shrinkage: Rate = 0.0,
    **common: Unpack[Common],
) -> None:
    """Follow the regularized leader. Slots: the sum of g², which should start above zero, and the linear term."""
    _run(formulas.ftrl, rows, {"lr": lr, "power": -lr_power, "l1": l1, "l2": l2, "shrinkage": l2_shrinkage}, common)


def asgd(rows: Rows, *, lr: Rate, gain: Rate, **common: Unpack[Common]) -> None:
    """Plain descent. Slot: the parameter's average, which moves the share `gain` of the way to each new value."""
    _run(formulas.averaged_descent, rows, {"lr": lr, "gain": gain}, common)


def rprop(
    rows: Rows,
    *,
    etas: tuple[Rate, Rate] = (0.5, 1.2),
    step_sizes: tuple[Rate, Rate] = (1e-6, 50.0),
    **common: Unpack[Common],
) -> None:
    """Slots: the last gradient, and a step size, which `etas` scale when the gradient's sign changes or stays."""
    numbers = {"shorten": etas[0], "lengthen": etas[1], "least": step_sizes[0], "most": step_sizes[1]}
    _run(formulas.rprop, rows, numbers, common)


def moving_average(pairs: Rows, *, decay: Rate) -> None:
    """For each `(average, value)`: `average = decay average + (1 - decay) value`."""
    ops.update(formulas.moving_average, pairs, {"gain": 1 - decay})


def on_rows(rule: Callable[..., None], row: Sequence[BaseTensor], indices: BaseTensor, **arguments: object) -> None:
    """Apply `rule` only at `indices` of the first axis, as for a sparse gradient. The gradient itself is whole."""
    _on_rows(rule, row, indices, ops.take(ops.detach(row[1]), indices, axis=0), arguments)


def on_listed_rows(rule: Callable[..., None], rows: Rows, **arguments: object) -> Rows:
    """Apply `rule` to just the listed rows of each gradient that is such a list. Returns the other `rows`."""
    others = []
    for row in rows:
        if (listed := listed_rows(row[1])) is None:
            others.append(row)
        else:
            _on_rows(rule, row, *listed.summed(), arguments)
    return others


def _on_rows(
    rule: Callable[..., None], row: Sequence[BaseTensor], indices: BaseTensor, grad: BaseTensor,
    arguments: dict[str, object],
) -> None:  # fmt: skip
    with locks.engine, ops.no_grad():
        picked = [grad if place == 1 else ops.take(x, indices, axis=0) for place, x in enumerate(row)]
        rule([picked], **arguments)
        for place, (whole, part) in enumerate(zip(row, picked, strict=True)):
            if place != 1:
                ops.setitem(whole, indices, part)


def new_slot(param: BaseTensor, value: float = 0.0) -> BaseTensor:
    """A slot for `param`, of its shape, dtype and tensor class."""
    start = complex(value, value) if ops.dtype(param).kind == "c" else value
    slot: BaseTensor = ops.as_class(ops.full_like(param, start), param._result)
    return slot
