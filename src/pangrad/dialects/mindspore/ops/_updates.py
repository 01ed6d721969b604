"""Operator classes that do one step of an optimizer, on a parameter and its state, in place."""

from __future__ import annotations

from collections.abc import Callable

from pangrad import ops
from pangrad.dialects.mindspore._arguments import refuse
from pangrad.dialects.mindspore._tensor import Operand, Tensor
from pangrad.dialects.mindspore.ops._primitive import Builtin, attributes
from pangrad.optim import rules


def _stepped(rule: Callable[..., None], *row: Tensor, **settings: object) -> Tensor:
    """The row is a parameter, its gradient and its state."""
    scalars = {name: x.reshape(()) if isinstance(x, Tensor) else x for name, x in settings.items()}
    with ops.no_grad():
        rule([row], **scalars)
    return row[0]


class ApplyGradientDescent(Builtin):
    """`var -= alpha * delta`."""

    def __call__(self, var: Tensor, alpha: Operand, delta: Tensor) -> Tensor:
        return _stepped(rules.sgd, var, delta, lr=alpha)


@attributes
class ApplyMomentum(Builtin):
    """A step of `nn.Momentum`."""

    use_nesterov: bool = False
    use_locking: bool = False
    gradient_scale: float = 1.0

    def __call__(
        self, variable: Tensor, accumulation: Tensor, learning_rate: Operand, gradient: Tensor, momentum: Operand
    ) -> Tensor:
        refuse(self.name, gradient_scale=self.gradient_scale != 1)
        settings = {"lr": learning_rate, "momentum": momentum, "nesterov": self.use_nesterov}
        return _stepped(rules.sgd, variable, gradient, accumulation, **settings)


class ApplyAdaMax(Builtin):
    """A step of `nn.AdaMax`, given the power of its first beta."""

    def __call__(
        self, var: Tensor, m: Tensor, v: Tensor, beta1_power: Operand, lr: Operand, beta1: Operand, beta2: Operand,
        epsilon: Operand, grad: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:  # fmt: skip
        rate = lr * (1 - beta1) / (1 - beta1_power)  # in place of the rule's own correction for a first step
        settings = {"step": 1, "betas": (float(beta1), float(beta2)), "eps_on": "divisor"}
        return _stepped(rules.adamax, var, grad, m, v, lr=rate, eps=epsilon, **settings), m, v


class ApplyAdadelta(Builtin):
    """A step of `nn.Adadelta`."""

    def __call__(
        self,
        var: Tensor,
        accum: Tensor,
        accum_update: Tensor,
        lr: Operand,
        rho: Operand,
        epsilon: Operand,
        grad: Tensor,
    ) -> tuple[Tensor, Tensor, Tensor]:
        return (
            _stepped(rules.adadelta, var, grad, accum, accum_update, lr=lr, rho=rho, eps=epsilon),
            accum,
            accum_update,
        )


@attributes
class ApplyAdagradV2(Builtin):
    """A step of `nn.Adagrad`, with `epsilon` added to the root."""

    epsilon: float
    update_slots: bool = True

    def __call__(self, var: Tensor, accum: Tensor, lr: Operand, grad: Tensor) -> tuple[Tensor, Tensor]:
        refuse(self.name, update_slots=not self.update_slots)
        return _stepped(rules.adagrad, var, grad, accum, lr=lr, eps=self.epsilon), accum


class ApplyAdagrad(ApplyAdagradV2):
    """A step of `nn.Adagrad`."""

    def __init__(self, update_slots: bool = True) -> None:
        super().__init__(0.0, update_slots)


@attributes
class ApplyFtrl(Builtin):
    """A step of `nn.FTRL`."""

    use_locking: bool = False

    def __call__(
        self, var: Tensor, accum: Tensor, linear: Tensor, grad: Tensor, lr: Operand, l1: Operand, l2: Operand,
        lr_power: Operand,
    ) -> Tensor:  # fmt: skip
        return _stepped(rules.ftrl, var, grad, accum, linear, lr=lr, l1=l1, l2=l2, lr_power=float(lr_power))
