"""NNabla's solvers, as choices among the engine's update rules."""

from __future__ import annotations

from typing import Any

from pangrad.dialects.nnabla._solver import Rows, Solver, SolverState
from pangrad.optim import rare_rules, rules

__all__ = [
    "Solver", "SolverState", "Sgd", "SgdW", "Momentum", "Nesterov", "Lars", "Adadelta", "Adagrad", "AdaBelief",
    "RMSprop", "RMSpropGraves", "Adam", "AdamW", "AdaBound", "Adamax", "AMSGRAD", "AMSBound", "Lamb", "Lion",
]  # fmt: skip


class Sgd(Solver):
    """Gradient descent: `w -= lr * g`."""

    def __init__(self, lr: float = 0.001) -> None:
        super().__init__(lr=lr)

    def _step(self, rows: Rows, step: int) -> None:
        rules.sgd(rows, lr=self._rate)


class Momentum(Solver):
    """Gradient descent with a velocity that holds the rate: `v = momentum * v + lr * g`, then `w -= v`."""

    slots = ("m",)

    def __init__(self, lr: float = 0.001, momentum: float = 0.9) -> None:
        super().__init__(lr=lr, momentum=momentum)

    def _step(self, rows: Rows, step: int) -> None:
        rules.sgd(rows, lr=self._rate, momentum=self.info["momentum"], rate_in_velocity=True)


class Nesterov(Momentum):
    """`Momentum` that looks one step ahead."""

    negated_in_files = ("m",)

    def _step(self, rows: Rows, step: int) -> None:
        rules.sgd(rows, lr=self._rate, momentum=self.info["momentum"], rate_in_velocity=True, nesterov=True)


class _Decoupled(Solver):
    """Takes `wd` off each weight at every step, in proportion to how the rate has changed."""

    fuses_decay = True

    def _shrink(self) -> float:
        return self._decay_rate * self._rate / self._first_rate


class SgdW(_Decoupled):
    """`Momentum` with a weight decay `wd` apart from the gradients."""

    slots = ("m",)

    def __init__(self, lr: float = 0.001, momentum: float = 0.9, wd: float = 0.0001) -> None:
        super().__init__(lr=lr, momentum=momentum, wd=wd)

    def _step(self, rows: Rows, step: int) -> None:
        rules.sgd(rows, lr=self._rate, momentum=self.info["momentum"], rate_in_velocity=True, shrink=self._shrink())


class Lars(Solver):
    """`Momentum` whose rate for each parameter follows the ratio of its norm to its gradient's."""

    slots = ("v",)
    fuses_decay = True

    def __init__(self, lr: float = 0.001, momentum: float = 0.9, coefficient: float = 0.001, eps: float = 1e-6) -> None:
        super().__init__(lr=lr, momentum=momentum, coefficient=coefficient, eps=eps)

    def _step(self, rows: Rows, step: int) -> None:
        info = self.info
        options = {"momentum": info["momentum"], "trust": info["coefficient"], "eps": info["eps"]}
        rare_rules.lars(rows, lr=self._rate, decay=self._decay_rate, **options)


class Adadelta(Solver):
    """Scales each gradient by the ratio of recent steps to recent gradients."""

    slots = ("e_sqr_grad", "e_sqr_delta")

    def __init__(self, lr: float = 1.0, decay: float = 0.95, eps: float = 1e-6) -> None:
        super().__init__(lr=lr, decay=decay, eps=eps)

    def _step(self, rows: Rows, step: int) -> None:
        rules.adadelta(rows, lr=self._rate, rho=self.info["decay"], eps=self.info["eps"])


class Adagrad(Solver):
    """Divides each gradient by the root of the sum of all squares so far."""

    slots = ("v",)

    def __init__(self, lr: float = 0.01, eps: float = 1e-8) -> None:
        super().__init__(lr=lr, eps=eps)

    def _step(self, rows: Rows, step: int) -> None:
        rules.adagrad(rows, lr=self._rate, eps=self.info["eps"])


class RMSprop(Solver):
    """Divides each gradient by the root of a running mean of squares."""

    slots = ("v",)

    def __init__(self, lr: float = 0.001, decay: float = 0.9, eps: float = 1e-8) -> None:
        super().__init__(lr=lr, decay=decay, eps=eps)

    def _step(self, rows: Rows, step: int) -> None:
        rules.rmsprop(rows, lr=self._rate, decay=self.info["decay"], eps=self.info["eps"])


class RMSpropGraves(Solver):
    """`RMSprop` with momentum, which divides by the running deviation instead."""

    slots = ("n", "d", "g")
    negated_in_files = ("d",)

    def __init__(self, lr: float = 0.0001, decay: float = 0.95, momentum: float = 0.9, eps: float = 0.0001) -> None:
        super().__init__(lr=lr, decay=decay, momentum=momentum, eps=eps)

    def _step(self, rows: Rows, step: int) -> None:
        options = {name: self.info[name] for name in ("decay", "momentum", "eps")}
        rules.rmsprop(rows, lr=self._rate, centered=True, eps_inside_root=True, rate_in_velocity=True, **options)


class _Moments(Solver):
    slots: tuple[str, ...] = ("mean", "var")

    def _moments(self, step: int) -> dict[str, Any]:
        info = self.info
        return {"step": step, "lr": self._rate, "betas": (info["beta1"], info["beta2"]), "eps": info["eps"]}


class Adam(_Moments):
    """Steps by the running mean of the gradients, over the root of the running mean of their squares.

    Args:
        alpha: the learning rate.
        beta1, beta2: how much of each running mean is kept at a step.

    Example:
        solver = S.Adam(1e-3)
        solver.set_parameters(nn.get_parameters())
        solver.zero_grad()
        loss.forward()
        loss.backward()
        solver.update()
    """

    def __init__(self, alpha: float = 0.001, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8) -> None:
        super().__init__(alpha=alpha, beta1=beta1, beta2=beta2, eps=eps)

    def _step(self, rows: Rows, step: int) -> None:
        rules.adam(rows, eps_before_debias=True, **self._moments(step))


class AdamW(_Moments, _Decoupled):
    """`Adam` with a weight decay `wd` apart from the gradients."""

    def __init__(
        self, alpha: float = 0.001, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8, wd: float = 0.0001
    ) -> None:
        super().__init__(alpha=alpha, beta1=beta1, beta2=beta2, eps=eps, wd=wd)

    def _step(self, rows: Rows, step: int) -> None:
        rules.adam(rows, eps_before_debias=True, shrink=self._shrink(), **self._moments(step))


class Adamax(_Moments):
    """`Adam` that divides by a decaying maximum of the gradients' sizes."""

    slots = ("m", "u")

    def __init__(self, alpha: float = 0.002, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8) -> None:
        super().__init__(alpha=alpha, beta1=beta1, beta2=beta2, eps=eps)

    def _step(self, rows: Rows, step: int) -> None:
        rules.adamax(rows, eps_on="divisor", **self._moments(step))


class AMSGRAD(_Moments):
    """`Adam` that divides by the largest mean of squares so far."""

    slots = ("m", "v", "v_hat")

    def __init__(
        self, alpha: float = 0.001, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8,
        bias_correction: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(alpha=alpha, beta1=beta1, beta2=beta2, eps=eps, bias_correction=bias_correction)

    def _step(self, rows: Rows, step: int) -> None:
        rules.adam(rows, debias=self.info["bias_correction"], eps_before_debias=True, **self._moments(step))


class AdaBound(_Moments):
    """`Adam` whose rates are kept within bounds that close in on `final_lr`."""

    def __init__(
        self, alpha: float = 0.001, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8, final_lr: float = 0.1,
        gamma: float = 0.001,
    ) -> None:  # fmt: skip
        super().__init__(alpha=alpha, beta1=beta1, beta2=beta2, eps=eps, final_lr=final_lr, gamma=gamma)

    def _step(self, rows: Rows, step: int) -> None:
        final_lr, gamma = self.info["final_lr"] * self._rate / self._first_rate, self.info["gamma"]
        bounds = (final_lr * (1 - 1 / (gamma * step + 1)), final_lr * (1 + self._headroom(gamma, step)))
        debias = self.info.get("bias_correction", True)
        rare_rules.adabound(rows, bounds=bounds, debias=debias, **self._moments(step))

    def _headroom(self, gamma: float, step: int) -> float:
        return 1 / (gamma * step)


class AMSBound(AdaBound):
    """`AdaBound` that divides by the largest mean of squares so far."""

    slots = ("m", "v", "v_hat")

    def __init__(
        self, alpha: float = 0.001, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8, final_lr: float = 0.1,
        gamma: float = 0.001, bias_correction: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(alpha, beta1, beta2, eps, final_lr, gamma)
        self.info["bias_correction"] = bias_correction

    def _headroom(self, gamma: float, step: int) -> float:
        return step / gamma  # NNabla's grows, unlike the paper's


class AdaBelief(_Moments):
    """`Adam` that divides by the gradients' deviation from their running mean."""

    def __init__(
        self, alpha: float = 0.001, beta1: float = 0.9, beta2: float = 0.999, eps: float = 1e-8, wd: float = 0.0,
        amsgrad: bool = False, weight_decouple: bool = False, fixed_decay: bool = False, rectify: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            alpha=alpha, beta1=beta1, beta2=beta2, eps=eps, wd=wd, amsgrad=amsgrad, weight_decouple=weight_decouple,
            fixed_decay=fixed_decay, rectify=rectify,
        )  # fmt: skip
        self.slots = ("mean", "var", "s_max") if amsgrad else ("mean", "var")
        self.fuses_decay = weight_decouple

    def _step(self, rows: Rows, step: int) -> None:
        info = self.info
        shrink = self._decay_rate * (1 if info["fixed_decay"] else self._rate) if info["weight_decouple"] else 0
        rare_rules.adabelief(rows, rectify=info["rectify"], shrink=shrink, **self._moments(step))


class Lamb(_Moments):
    """`Adam` whose step for each parameter is scaled to that parameter's norm."""

    fuses_decay = True

    def __init__(
        self, eta: float = 0.001, beta1: float = 0.9, beta2: float = 0.999, gamma_l: float = 0.0, gamma_u: float = 10.0,
        eps: float = 1e-6, bias_correction: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            eta=eta,
            beta1=beta1,
            beta2=beta2,
            gamma_l=gamma_l,
            gamma_u=gamma_u,
            eps=eps,
            bias_correction=bias_correction,
        )

    def _step(self, rows: Rows, step: int) -> None:
        bounds, debias = (self.info["gamma_l"], self.info["gamma_u"]), self.info["bias_correction"]
        rare_rules.lamb(rows, decay=self._decay_rate, norm_bounds=bounds, debias=debias, **self._moments(step))


class Lion(Solver):
    """Steps by the sign of a blend of the gradient and its running mean."""

    slots = ("m",)
    fuses_decay = True

    def __init__(self, lr: float = 0.0001, beta1: float = 0.9, beta2: float = 0.99) -> None:
        super().__init__(lr=lr, beta1=beta1, beta2=beta2)

    def _step(self, rows: Rows, step: int) -> None:
        betas = (self.info["beta1"], self.info["beta2"])
        rare_rules.lion(rows, lr=self._rate, betas=betas, shrink=self._rate * self._decay_rate)
