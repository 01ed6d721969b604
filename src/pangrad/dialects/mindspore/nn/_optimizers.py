"""The optimizers, each an update rule of the engine's with MindSpore's defaults and names for its state."""

from __future__ import annotations

from typing import Any, Unpack

from pangrad import ops
from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._arguments import refuse
from pangrad.dialects.mindspore._parameter import Parameter
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import float32
from pangrad.dialects.mindspore.nn._optimizer import Decay, Optimizer, Parameters, Rate, Row
from pangrad.ops.expr import Expr
from pangrad.optim import rare_rules, rules


def _scalar(value: float) -> Parameter:
    return Parameter(Tensor(value, float32))


def _multiplied(power: Expr, *, factor: float) -> tuple[Expr]:
    return (power * factor,)


class Momentum(Optimizer):
    """Gradient descent with a velocity: `v = momentum * v + g`, then `w -= learning_rate * v`.

    See `Optimizer` for the arguments that all optimizers share.

        optimizer = nn.Momentum(net.trainable_params(), 0.01, 0.9)
        optimizer(grads)
    """

    def __init__(
        self,
        params: Parameters,
        learning_rate: Rate,
        momentum: float,
        weight_decay: Decay = 0.0,
        loss_scale: float = 1.0,
        use_nesterov: bool = False,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.momentum, self.use_nesterov = _scalar(momentum), use_nesterov
        self.moments = self._add_slot("moments")

    def _update(self, rows: list[Row], lr: rules.Rate, **common: Unpack[rules.Common]) -> None:
        rules.sgd(rows, lr=lr, momentum=self.momentum, nesterov=self.use_nesterov, **common)


class SGD(Optimizer):
    """Gradient descent, perhaps with momentum. The first velocity is the first gradient, undamped.

    optimizer = nn.SGD(net.trainable_params(), learning_rate=0.1)
    """

    def __init__(
        self,
        params: Parameters,
        learning_rate: Rate = 0.1,
        momentum: float = 0.0,
        dampening: float = 0.0,
        weight_decay: Decay = 0.0,
        nesterov: bool = False,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        if nesterov and (momentum <= 0 or dampening):
            raise ValueError("SGD with nesterov=True needs a positive momentum and no dampening.")
        self.momentum, self.dampening, self.nesterov = _scalar(momentum), dampening if momentum else 0.0, nesterov
        self.accum, self._has_momentum = self._add_slot("accum"), momentum > 0
        # 1 until there is a velocity. Without it in a checkpoint, MindSpore would start the velocities afresh.
        self.stat = self.parameters.clone("stat", 1.0)
        self._started = False

    def _update(self, rows: list[Row], lr: rules.Rate, **common: Unpack[rules.Common]) -> None:
        # The first velocity is the gradient.
        dampening: rules.Rate = self.dampening and self.dampening * (self.global_step[0] > 0)
        rules.sgd(rows, lr=lr, momentum=self.momentum, dampening=dampening, nesterov=self.nesterov, **common)

    def _end_step(self) -> None:
        if self._has_momentum and not self._started:
            for flags in self.stat:
                flags.zero_()
            self._started = True


class _Moments(Optimizer):
    _prefixes = ("moment1", "moment2")

    def _add_moments(self, beta1: float, beta2: float, eps: float) -> None:
        if not (0 < beta1 < 1 and 0 < beta2 < 1):
            raise ValueError(f"{self.cls_name}'s beta1 and beta2 must lie between 0 and 1, not {beta1} and {beta2}.")
        self.beta1, self.beta2, self.eps = beta1, beta2, eps
        self.moment1, self.moment2 = map(self._add_slot, self._prefixes)
        self._options: dict[str, Any] = {"betas": (beta1, beta2), "eps": eps}

    def _step_number(self) -> rules.Rate:
        return (self.global_step[0] + 1).to(float32)


class Adam(_Moments):
    """Steps by the running mean of the gradients, over the root of the running mean of their squares.

    Args:
        beta1, beta2: how much of each running mean is kept at a step.
        eps: added to the root, before the means are corrected for their start at zero.
        weight_decay: added to the gradients; `AdamWeightDecay` applies it to the weights.

    Example:
        optimizer = nn.Adam(net.trainable_params(), learning_rate=1e-3)
    """

    @hints("use_locking")
    def __init__(
        self,
        params: Parameters,
        learning_rate: Rate = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        use_locking: bool = False,
        use_nesterov: bool = False,
        weight_decay: Decay = 0.0,
        loss_scale: float = 1.0,
        use_amsgrad: bool = False,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.beta1_power, self.beta2_power, self.use_nesterov = _scalar(1), _scalar(1), use_nesterov
        self._add_moments(beta1, beta2, eps)
        if use_amsgrad:
            self.vhat = self._add_slot("vhat")

    def _begin_step(self) -> None:
        ops.update(_multiplied, [(self.beta1_power,)], {"factor": self.beta1})
        ops.update(_multiplied, [(self.beta2_power,)], {"factor": self.beta2})

    def _update(self, rows: list[Row], lr: rules.Rate, **common: Unpack[rules.Common]) -> None:
        lr = _debiased(lr, self.beta1_power, self.beta2_power)
        rules.adam(rows, step=0, lr=lr, debias=False, nesterov=self.use_nesterov, **self._options, **common)


@ops.formula
def _debiased(lr: Expr, power1: Expr, power2: Expr) -> Expr:
    return lr * ops.expr.sqrt(1 - power2) / (1 - power1)


class AdamWeightDecay(_Moments):
    """Adam without the correction of its means, and with weight decay apart from the gradients."""

    _prefixes = ("adam_m", "adam_v")
    _centralizes = _decays_gradients = False

    def __init__(
        self,
        params: Parameters,
        learning_rate: Rate = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-6,
        weight_decay: Decay = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay)
        self._add_moments(beta1, beta2, eps)

    def _update(self, rows: list[Row], lr: rules.Rate, **common: Unpack[rules.Common]) -> None:
        rules.adam(rows, step=0, lr=lr, debias=False, shrink=lr * common["weight_decay"], **self._options)


class Lamb(AdamWeightDecay):
    """Adam whose step for each parameter is scaled to that parameter's norm."""

    _prefixes = ("lamb_m", "lamb_v")
    _centralizes = True

    def _update(self, rows: list[Row], lr: rules.Rate, **common: Unpack[rules.Common]) -> None:
        rare_rules.lamb(rows, step=self._step_number(), lr=lr, decay=common["weight_decay"], **self._options)


class AdaMax(_Moments):
    """Adam that divides by a decaying maximum of the gradients' sizes."""

    def __init__(
        self,
        params: Parameters,
        learning_rate: Rate = 1e-3,
        beta1: float = 0.9,
        beta2: float = 0.999,
        eps: float = 1e-8,
        weight_decay: Decay = 0.0,
        loss_scale: float = 1.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.beta1_power = Parameter(Tensor([1], float32))  # for MindSpore, which reads it from checkpoints
        self._add_moments(beta1, beta2, eps)

    def _end_step(self) -> None:
        ops.update(_multiplied, [(self.beta1_power,)], {"factor": self.beta1})

    def _update(self, rows: list[Row], lr: rules.Rate, **common: Unpack[rules.Common]) -> None:
        rules.adamax(rows, step=self._step_number(), lr=lr, eps_on="divisor", **self._options, **common)


class RMSProp(Optimizer):
    """Divides each gradient by the root of a running mean of squares, which starts at one."""

    @hints("use_locking")
    def __init__(
        self,
        params: Parameters,
        learning_rate: Rate = 0.1,
        decay: float = 0.9,
        momentum: float = 0.0,
        epsilon: float = 1e-10,
        use_locking: bool = False,
        centered: bool = False,
        loss_scale: float = 1.0,
        weight_decay: Decay = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self._options: dict[str, Any] = {"decay": decay, "momentum": momentum, "eps": epsilon, "centered": centered}
        self.ms, self.moment = self._add_slot("mean_square", 1.0), self._add_slot("moment")
        if centered:
            self.mg = self._add_slot("mean_grad")

    def _update(self, rows: list[Row], lr: rules.Rate, **common: Unpack[rules.Common]) -> None:
        rules.rmsprop(rows, lr=lr, eps_inside_root=True, rate_in_velocity=True, **self._options, **common)


class Adagrad(Optimizer):
    """Divides each gradient by the root of the sum of all squares so far, which starts at `accum`."""

    def __init__(
        self,
        params: Parameters,
        accum: float = 0.1,
        learning_rate: Rate = 1e-3,
        update_slots: bool = True,
        loss_scale: float = 1.0,
        weight_decay: Decay = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        refuse("Adagrad", update_slots=not update_slots)
        self.accum = self._add_slot("accum", accum)

    def _update(self, rows: list[Row], lr: rules.Rate, **common: Unpack[rules.Common]) -> None:
        rules.adagrad(rows, lr=lr, eps=0.0, **common)


class Adadelta(Optimizer):
    """Scales each gradient by the ratio of recent steps to recent gradients."""

    def __init__(
        self,
        params: Parameters,
        learning_rate: Rate = 1.0,
        rho: float = 0.9,
        epsilon: float = 1e-6,
        loss_scale: float = 1.0,
        weight_decay: Decay = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.rho, self.epsilon = rho, epsilon
        self.accum, self.accum_update = self._add_slot("accum"), self._add_slot("accum_update")

    def _update(self, rows: list[Row], lr: rules.Rate, **common: Unpack[rules.Common]) -> None:
        rules.adadelta(rows, lr=lr, rho=self.rho, eps=self.epsilon, **common)


class FTRL(Optimizer):
    """Follow the regularized leader, whose `l1` penalty makes weights exactly zero."""

    _spared_from_decay = ()

    @hints("use_locking")
    def __init__(
        self,
        params: Parameters,
        initial_accum: float = 0.1,
        learning_rate: Rate = 1e-3,
        lr_power: float = -0.5,
        l1: float = 0.0,
        l2: float = 0.0,
        use_locking: bool = False,
        loss_scale: float = 1.0,
        weight_decay: Decay = 0.0,
    ) -> None:
        super().__init__(learning_rate, params, weight_decay, loss_scale)
        self.lr_power, self.l1, self.l2 = lr_power, l1, l2
        self.moments, self.linear = self._add_slot("moments", initial_accum), self._add_slot("linear")

    def _update(self, rows: list[Row], lr: rules.Rate, **common: Unpack[rules.Common]) -> None:
        rules.ftrl(rows, lr=lr, lr_power=self.lr_power, l1=self.l1, l2=self.l2, **common)


class LazyAdam(Adam):
    """`Adam`, from which it differs only on sparse gradients."""
