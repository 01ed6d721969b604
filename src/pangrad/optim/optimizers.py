"""The first-order optimizers. `rules` has their formulas and explains the options that choose among variants."""

from __future__ import annotations

from typing import Any, Literal

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.optim import rules
from pangrad.optim.optimizer import Group, Params, RuleOptimizer
from pangrad.optim.rules import Rows


def _checked(**options: Any) -> Group:
    """The options, if their numbers are in range."""
    for name, value in options.items():
        if name == "betas":
            if len(value) != 2 or not all(0 <= beta < 1 for beta in value):
                raise ValueError(f"Invalid betas: {value}. They are two numbers, at least 0 and below 1.")
        elif isinstance(value, str) and name != "eps_on":
            raise TypeError(f"{name} must be a number, but is the text {value!r}. In YAML, write 1.0e-3 for 1e-3.")
        elif not isinstance(value, str | BaseTensor) and not value >= 0:
            raise ValueError(f"Invalid {'learning rate' if name == 'lr' else name}: {value}. It can't be negative.")
    return options


def _common(group: Group) -> rules.Common:
    common: rules.Common = {"grad_scale": -1.0} if group["maximize"] else {}
    if group.get("decoupled_weight_decay"):
        common["shrink"] = group["lr"] * group["weight_decay"]
    else:
        common["weight_decay"] = group.get("weight_decay", 0)
    return common


def _given(group: Group, *names: str) -> Group:
    return {name: group[name] for name in names if name in group}


class SGD(RuleOptimizer):
    """Stochastic gradient descent, with momentum if asked. The first velocity is the gradient, undampened.

    Args:
        params: the tensors to train, or dicts of "params" and options for each group of them.
        lr: the learning rate.
        momentum: the share of the last step's velocity that is kept; `dampening` weakens each new gradient in it.
        weight_decay: the factor with which a parameter is added to its gradient.
        nesterov: whether to look ahead along the velocity.
        maximize: whether to go up the gradient.

    Example:
        >>> model = nn.Linear(4, 1)
        >>> optimizer = optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
        >>> optimizer.zero_grad()
        >>> model(pangrad.ones(4)).sum().backward()
        >>> optimizer.step()
    """

    _counts_steps = False

    def __init__(
        self, params: Params, lr: float = 1e-3, momentum: float = 0, dampening: float = 0, weight_decay: float = 0,
        nesterov: bool = False, *, maximize: bool = False, rate_in_velocity: bool = False,
    ) -> None:  # fmt: skip
        if nesterov and (momentum <= 0 or dampening != 0):
            raise ValueError("Nesterov momentum requires a momentum and zero dampening")
        options = _checked(lr=lr, momentum=momentum, dampening=dampening, weight_decay=weight_decay)
        super().__init__(params, dict(options, nesterov=nesterov, maximize=maximize, rate_in_velocity=rate_in_velocity))

    def _slots(self, group: Group) -> dict[str, float]:
        return {"momentum_buffer": 0.0} if group["momentum"] else {}

    def _update(self, rows: Rows, group: Group, step: int) -> None:
        options = _given(group, "lr", "momentum", "nesterov", "rate_in_velocity")
        if not (group["momentum"] or group["weight_decay"]):
            rows = rules.on_listed_rows(rules.sgd, rows, **options, **_common(group))
        rules.sgd(rows, dampening=group["dampening"] if step > 1 else 0, **options, **_common(group))


class Adam(RuleOptimizer):
    """Steps along the mean gradient, divided by its root mean square.

    Args:
        params: the tensors to train, or dicts of "params" and options for each group of them.
        lr: the learning rate.
        betas: the share of each of the two running means that a step keeps.
        eps: what is added to the divisor.
        weight_decay: the factor with which a parameter is added to its gradient. See also `AdamW`.
        amsgrad: whether to divide by the largest root mean square so far.

    Example:
        >>> model = nn.Linear(4, 1)
        >>> optimizer = optim.Adam(model.parameters(), lr=1e-3)
        >>> optimizer.zero_grad()
        >>> model(pangrad.ones(4)).sum().backward()
        >>> optimizer.step()
    """

    def __init__(
        self, params: Params, lr: float = 1e-3, betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 0, amsgrad: bool = False, *, maximize: bool = False,
        decoupled_weight_decay: bool = False, debias: bool = True, eps_before_debias: bool = False,
    ) -> None:  # fmt: skip
        options = _checked(lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, amsgrad=amsgrad, maximize=maximize)
        options.update(
            decoupled_weight_decay=decoupled_weight_decay, debias=debias, eps_before_debias=eps_before_debias
        )
        super().__init__(params, options)

    def _slots(self, group: Group) -> dict[str, float]:
        return {"exp_avg": 0.0, "exp_avg_sq": 0.0, **({"max_exp_avg_sq": 0.0} if group["amsgrad"] else {})}

    def _update(self, rows: Rows, group: Group, step: int) -> None:
        options = _given(group, "lr", "betas", "eps", "debias", "eps_before_debias")
        rules.adam(rows, step=step, **options, **_common(group))


class AdamW(Adam):
    """Adam whose weight decay shrinks the parameter directly, instead of joining the gradient."""

    def __init__(
        self, params: Params, lr: float = 1e-3, betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 1e-2, amsgrad: bool = False, *, maximize: bool = False, debias: bool = True,
        eps_before_debias: bool = False,
    ) -> None:  # fmt: skip
        Adam.__init__(
            self, params, lr, betas, eps, weight_decay, amsgrad, maximize=maximize, decoupled_weight_decay=True,
            debias=debias, eps_before_debias=eps_before_debias,
        )  # fmt: skip


class Adamax(RuleOptimizer):
    """Adam with a decaying maximum of the gradient's size in place of the root mean square."""

    def __init__(
        self, params: Params, lr: float = 2e-3, betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 0, *, maximize: bool = False, eps_on: Literal["gradient", "peak", "divisor"] = "gradient",
    ) -> None:  # fmt: skip
        options = _checked(lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, maximize=maximize, eps_on=eps_on)
        super().__init__(params, options)

    def _slots(self, group: Group) -> dict[str, float]:
        return {"exp_avg": 0.0, "exp_inf": 0.0}

    def _update(self, rows: Rows, group: Group, step: int) -> None:
        rules.adamax(rows, step=step, **_given(group, "lr", "betas", "eps", "eps_on"), **_common(group))


class NAdam(RuleOptimizer):
    """Adam with Nesterov's momentum, which warms up at the pace `momentum_decay`."""

    def __init__(
        self, params: Params, lr: float = 2e-3, betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 0, momentum_decay: float = 4e-3, decoupled_weight_decay: bool = False,
        *, maximize: bool = False,
    ) -> None:  # fmt: skip
        options = _checked(lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, momentum_decay=momentum_decay)
        super().__init__(params, dict(options, decoupled_weight_decay=decoupled_weight_decay, maximize=maximize))

    def _slots(self, group: Group) -> dict[str, float]:
        return {"exp_avg": 0.0, "exp_avg_sq": 0.0}

    def _update(self, rows: Rows, group: Group, step: int) -> None:
        momentum = rules.nadam_momentum(step, group["betas"][0], group["momentum_decay"])
        product = float(self.state[rows[0][0]].get("mu_product", 1.0)) * momentum
        self._set_numbers(rows, mu_product=product)
        options = _given(group, "lr", "betas", "eps", "momentum_decay")
        rules.nadam(rows, step=step, momentum_product=product, **options, **_common(group))


class RAdam(RuleOptimizer):
    """Adam with a built-in warm-up, which corrects for the variance of its early steps."""

    def __init__(
        self, params: Params, lr: float = 1e-3, betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 0, decoupled_weight_decay: bool = False, *, maximize: bool = False,
    ) -> None:  # fmt: skip
        options = _checked(lr=lr, betas=betas, eps=eps, weight_decay=weight_decay, maximize=maximize)
        super().__init__(params, dict(options, decoupled_weight_decay=decoupled_weight_decay))

    def _slots(self, group: Group) -> dict[str, float]:
        return {"exp_avg": 0.0, "exp_avg_sq": 0.0}

    def _update(self, rows: Rows, group: Group, step: int) -> None:
        rules.radam(rows, step=step, **_given(group, "lr", "betas", "eps"), **_common(group))


class Adagrad(RuleOptimizer):
    """Divides each step by the root of the sum of all squared gradients so far."""

    def __init__(
        self, params: Params, lr: float = 1e-2, lr_decay: float = 0, weight_decay: float = 0,
        initial_accumulator_value: float = 0, eps: float = 1e-10, *, maximize: bool = False,
        eps_inside_root: bool = False,
    ) -> None:  # fmt: skip
        options = _checked(
            lr=lr, lr_decay=lr_decay, eps=eps, weight_decay=weight_decay,
            initial_accumulator_value=initial_accumulator_value, maximize=maximize, eps_inside_root=eps_inside_root,
        )  # fmt: skip
        super().__init__(params, options)

    def _slots(self, group: Group) -> dict[str, float]:
        return {"sum": group["initial_accumulator_value"]}

    def _update(self, rows: Rows, group: Group, step: int) -> None:
        lr = group["lr"] / (1 + (step - 1) * group["lr_decay"])
        options = {"lr": lr, **_given(group, "eps", "eps_inside_root"), **_common(group)}
        rules.adagrad(
            rows if group["weight_decay"] else rules.on_listed_rows(rules.adagrad, rows, **options), **options
        )


class Adadelta(RuleOptimizer):
    """Scales the gradient by the ratio of the recent steps' size to the recent gradients'."""

    def __init__(
        self, params: Params, lr: float = 1.0, rho: float = 0.9, eps: float = 1e-6, weight_decay: float = 0,
        *, maximize: bool = False,
    ) -> None:  # fmt: skip
        if not rho <= 1:
            raise ValueError(f"Invalid rho: {rho}. It lies between 0 and 1.")
        super().__init__(params, _checked(lr=lr, rho=rho, eps=eps, weight_decay=weight_decay, maximize=maximize))

    def _slots(self, group: Group) -> dict[str, float]:
        return {"square_avg": 0.0, "acc_delta": 0.0}

    def _update(self, rows: Rows, group: Group, step: int) -> None:
        rules.adadelta(rows, **_given(group, "lr", "rho", "eps"), **_common(group))


class RMSprop(RuleOptimizer):
    """Divides each step by the gradient's root mean square, or if `centered` by its standard deviation."""

    def __init__(
        self, params: Params, lr: float = 1e-2, alpha: float = 0.99, eps: float = 1e-8, weight_decay: float = 0,
        momentum: float = 0, centered: bool = False, *, maximize: bool = False, eps_inside_root: bool = False,
        rate_in_velocity: bool = False, initial_square: float = 0,
    ) -> None:  # fmt: skip
        options = _checked(
            lr=lr, momentum=momentum, alpha=alpha, eps=eps, centered=centered, weight_decay=weight_decay,
            maximize=maximize, eps_inside_root=eps_inside_root, rate_in_velocity=rate_in_velocity,
            initial_square=initial_square,
        )  # fmt: skip
        super().__init__(params, options)

    def _slots(self, group: Group) -> dict[str, float]:
        optional = {"momentum_buffer": group["momentum"], "grad_avg": group["centered"]}
        return {"square_avg": group.get("initial_square", 0.0), **{name: 0.0 for name, on in optional.items() if on}}

    def _update(self, rows: Rows, group: Group, step: int) -> None:
        options = _given(group, "lr", "eps", "momentum", "centered", "eps_inside_root", "rate_in_velocity")
        rules.rmsprop(rows, decay=group["alpha"], **options, **_common(group))


class SparseAdam(RuleOptimizer):
    """Adam for embedding tables: a row whose gradient is all zeros keeps its values and its state."""

    def __init__(
        self, params: Params, lr: float = 1e-3, betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
        maximize: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, _checked(lr=lr, betas=betas, eps=eps, maximize=maximize))

    def _slots(self, group: Group) -> dict[str, float]:
        return {"exp_avg": 0.0, "exp_avg_sq": 0.0}

    def _update(self, rows: Rows, group: Group, step: int) -> None:
        options = {"step": step, "eps_before_debias": True, **_given(group, "lr", "betas", "eps"), **_common(group)}
        for row in rules.on_listed_rows(rules.adam, rows, **options):
            (used,) = ops.nonzero(self._used_rows(row[0], row[1]))
            rules.on_rows(rules.adam, row, used, **options)

    def _used_rows(self, param: BaseTensor, grad: BaseTensor) -> BaseTensor:
        return ops.any(grad, axis=tuple(range(1, ops.ndim(grad))))


class ASGD(RuleOptimizer):
    """Descent at a falling rate, which keeps in the state "ax" each parameter's average since step `t0`."""

    def __init__(
        self, params: Params, lr: float = 1e-2, lambd: float = 1e-4, alpha: float = 0.75, t0: float = 1e6,
        weight_decay: float = 0, *, maximize: bool = False,
    ) -> None:  # fmt: skip
        options = _checked(lr=lr, lambd=lambd, alpha=alpha, t0=t0, weight_decay=weight_decay, maximize=maximize)
        super().__init__(params, options)

    def _slots(self, group: Group) -> dict[str, float]:
        return {"ax": 0.0}

    def _update(self, rows: Rows, group: Group, step: int) -> None:
        state, lr, decay = self.state[rows[0][0]], group["lr"], group["lambd"]
        rate, common = float(state.get("eta", lr)), _common(group)
        common["shrink"] = decay * rate
        rules.asgd(rows, lr=rate, gain=float(state.get("mu", 1.0)), **common)
        self._set_numbers(rows, eta=lr / (1 + decay * lr * step) ** group["alpha"], mu=1 / max(1, step - group["t0"]))


class Rprop(RuleOptimizer):
    """Follows only the gradient's sign, by steps that grow while it stays the same. `lr` is the first step's size."""

    def __init__(
        self, params: Params, lr: float = 1e-2, etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50), *, maximize: bool = False,
    ) -> None:  # fmt: skip
        if not 0 < etas[0] < 1 < etas[1]:
            raise ValueError(f"Invalid etas: {etas}. The first lies between 0 and 1, and the second above 1.")
        super().__init__(params, dict(_checked(lr=lr), etas=etas, step_sizes=step_sizes, maximize=maximize))

    def _slots(self, group: Group) -> dict[str, float]:
        return {"prev": 0.0, "step_size": group["lr"]}

    def _update(self, rows: Rows, group: Group, step: int) -> None:
        rules.rprop(rows, **_given(group, "etas", "step_sizes"), **_common(group))
