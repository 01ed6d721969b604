"""Release 1's optimizers, for programs and for dynamic mode."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, TypeAlias, Unpack

from pangrad.dialects.kit import hints
from pangrad.dialects.paddle import optimizer
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle._types import counted_name
from pangrad.dialects.paddle.fluid._decays import LearningRateDecay
from pangrad.dialects.paddle.optimizer._base import Clip, Group, Row, penalized
from pangrad.dialects.paddle.regularizer import WeightDecayRegularizer
from pangrad.dialects.paddle.static._averaging import ExponentialMovingAverage
from pangrad.dialects.paddle.static._building import create_global_var
from pangrad.dialects.paddle.static._programs import Named, Program, Variable
from pangrad.dialects.paddle.static._training import Pairs, append_backward, append_steps
from pangrad.optim import rare_rules, rules

__all__ = [
    "Adadelta", "AdadeltaOptimizer", "Adagrad", "AdagradOptimizer", "Adam", "AdamOptimizer", "Adamax",
    "AdamaxOptimizer", "DecayedAdagrad", "DecayedAdagradOptimizer", "ExponentialMovingAverage", "Ftrl", "FtrlOptimizer",
    "Lamb", "LambOptimizer", "LarsMomentum", "LarsMomentumOptimizer", "Momentum", "MomentumOptimizer",
    "Optimizer", "RMSProp", "RMSPropOptimizer", "SGD", "SGDOptimizer",
]  # fmt: skip

Rate: TypeAlias = float | Variable | LearningRateDecay
Listed: TypeAlias = Iterable[Any] | None  # tensors, or for a program its variables or their names
Penalty: TypeAlias = WeightDecayRegularizer | None


class Optimizer(optimizer.Optimizer):
    """The base of release 1's optimizers. `minimize` adds their steps to a program, or in dynamic mode takes one."""

    _learning_rate: Any
    _last_rate: float | None = None  # that a decay gave

    def _set_up(self, rate: Rate, parameters: Listed, penalty: Penalty, clip: Clip | None, **settings: Any) -> None:
        """As the class of release 2 that comes after this one would, with `settings` under its names."""
        super().__init__(1.0, parameters=list(parameters or ()), weight_decay=penalty, grad_clip=clip, **settings)
        self._learning_rate = rate

    def get_lr(self) -> float:
        rate = self._learning_rate
        return float(rate.step()) if isinstance(rate, LearningRateDecay) else super().get_lr()

    def current_step_lr(self) -> float:
        """The rate of the last step, or before any that of the first."""
        return self.get_lr() if self._last_rate is None else self._last_rate

    def step(self) -> None:
        if not self._parameter_list:
            raise ValueError(f"In dynamic mode, {type(self).__name__} needs a parameter_list.")
        rate = self._learning_rate
        if isinstance(rate, LearningRateDecay):
            self._learning_rate = self._last_rate = float(rate())
        try:
            super().step()
        finally:
            self._learning_rate = rate

    def _global_learning_rate(self) -> Variable:
        """The rate, as a variable to fetch. A fixed one lives in the scope, where a program may change it."""
        if not isinstance(rate := self._learning_rate, Variable):
            self._learning_rate = create_global_var([1], rate, "float32", True, name=counted_name("learning_rate"))
        return self._learning_rate

    @hints("startup_program")
    def backward(
        self,
        loss: Variable,
        startup_program: Program | None = None,
        parameter_list: Listed = None,
        no_grad_set: Iterable[Named] | None = None,
    ) -> Pairs:
        return append_backward(loss, parameter_list or self._parameter_list or None, no_grad_set)

    def apply_gradients(self, params_grads: Pairs) -> list[object]:
        clips = [parameter.gradient_clip_attr for parameter, _ in params_grads]
        if self._param_groups[0]["grad_clip"] is None and any(clips):
            self._param_groups[0]["grad_clip"] = _OwnClips({x.name: x.gradient_clip_attr for x, _ in params_grads})
        if isinstance(self._learning_rate, int | float):
            self._global_learning_rate()
        append_steps(self, params_grads)
        return []

    def minimize(
        self,
        loss: Tensor | Variable,
        startup_program: Program | None = None,
        parameter_list: Listed = None,
        no_grad_set: Iterable[Named] | None = None,
    ) -> tuple[Any, list[Any]]:
        if isinstance(loss, Variable):
            pairs = self.backward(loss, startup_program, parameter_list, no_grad_set)
            return self.apply_gradients(pairs), pairs
        if parameter_list is not None:
            self._param_groups[0]["params"] = self._parameter_list = list(parameter_list)
        return super().minimize(loss, no_grad_set=no_grad_set)

    def state_dict(self) -> dict[str, Any]:
        rate = self._learning_rate
        counted = {"global_step": to_tensor([rate.step_num], "int32")} if isinstance(rate, LearningRateDecay) else {}
        return super().state_dict() | counted

    def set_dict(self, state_dict: dict[str, Any]) -> None:
        state = dict(state_dict)
        count = state.pop("global_step", None)
        self.set_state_dict(state)
        if count is not None and isinstance(self._learning_rate, LearningRateDecay):
            self._learning_rate.step_num = int(count.item())


class _OwnClips:
    """What `set_gradient_clip` gave each parameter."""

    def __init__(self, clips: dict[str, Clip | None]) -> None:
        self._clips = clips

    def __call__(self, pairs: list[tuple[Tensor, Tensor]]) -> list[tuple[Tensor, Tensor]]:
        sharing: dict[Clip | None, list[tuple[Tensor, Tensor]]] = {}
        for pair in pairs:
            sharing.setdefault(self._clips.get(pair[0].name), []).append(pair)
        return [pair for clip, group in sharing.items() for pair in (clip(group) if clip else group)]


class SGD(Optimizer, optimizer.SGD):
    """Plain gradient descent."""

    def __init__(
        self,
        learning_rate: Rate,
        parameter_list: Listed = None,
        regularization: Penalty = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        self._set_up(learning_rate, parameter_list, regularization, grad_clip)


class Momentum(Optimizer, optimizer.Momentum):
    """Gradient descent along a velocity."""

    def __init__(
        self,
        learning_rate: Rate,
        momentum: float,
        parameter_list: Listed = None,
        use_nesterov: bool = False,
        regularization: Penalty = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        self._set_up(
            learning_rate, parameter_list, regularization, grad_clip, momentum=momentum, use_nesterov=use_nesterov
        )


class Adagrad(Optimizer, optimizer.Adagrad):
    """Divides each gradient by the root of the sum of its squares."""

    def __init__(
        self,
        learning_rate: Rate,
        epsilon: float = 1e-6,
        parameter_list: Listed = None,
        regularization: Penalty = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
        initial_accumulator_value: float = 0.0,
    ) -> None:
        settings = {"epsilon": epsilon, "initial_accumulator_value": initial_accumulator_value}
        self._set_up(learning_rate, parameter_list, regularization, grad_clip, **settings)


class Adam(Optimizer, optimizer.Adam):
    """Adam, with `epsilon` added before the correction for the first steps."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameter_list: Listed = None,
        regularization: Penalty = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
        lazy_mode: bool = False,
    ) -> None:
        settings = {"beta1": beta1, "beta2": beta2, "epsilon": epsilon, "lazy_mode": lazy_mode}
        self._set_up(learning_rate, parameter_list, regularization, grad_clip, **settings)

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Any) -> None:
        super()._update(rows, group, lr, step, eps_before_debias=True, **penalty)


class Adamax(Optimizer, optimizer.Adamax):
    """Adam with the largest recent gradient in the place of the root."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameter_list: Listed = None,
        regularization: Penalty = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        self._set_up(
            learning_rate, parameter_list, regularization, grad_clip, beta1=beta1, beta2=beta2, epsilon=epsilon
        )


class Adadelta(Optimizer, optimizer.Adadelta):
    """Scales each gradient by recent steps over recent gradients. As in release 1, the rate has no effect."""

    def __init__(
        self,
        learning_rate: Rate,
        epsilon: float = 1e-6,
        rho: float = 0.95,
        parameter_list: Listed = None,
        regularization: Penalty = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        self._set_up(learning_rate, parameter_list, regularization, grad_clip, epsilon=epsilon, rho=rho)

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Any) -> None:
        super()._update(rows, group, 1.0, step, counts_own_step=True, **penalty)


class RMSProp(Optimizer, optimizer.RMSProp):
    """Divides each gradient by the root of a running mean of its square."""

    def __init__(
        self,
        learning_rate: Rate,
        rho: float = 0.95,
        epsilon: float = 1e-6,
        momentum: float = 0.0,
        centered: bool = False,
        parameter_list: Listed = None,
        regularization: Penalty = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        settings = {"rho": rho, "epsilon": epsilon, "momentum": momentum, "centered": centered}
        self._set_up(learning_rate, parameter_list, regularization, grad_clip, **settings)


class DecayedAdagrad(Optimizer):
    """`Adagrad` with a sum that forgets at the rate `decay`."""

    _slots = ("moment",)

    def __init__(
        self,
        learning_rate: Rate,
        decay: float = 0.95,
        epsilon: float = 1e-6,
        parameter_list: Listed = None,
        regularization: Penalty = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        self._set_up(learning_rate, parameter_list, regularization, grad_clip, decay=decay, epsilon=epsilon)

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Unpack[rules.Common]) -> None:
        rules.rmsprop(rows, lr=lr, decay=group["decay"], eps=group["epsilon"], **penalty)


class Ftrl(Optimizer):
    """Follow the regularized leader, whose `l1` makes weights exactly zero. As in release 1, it serves as `l2` too."""

    _slots = ("squared", "linear")

    @hints("l2")
    def __init__(
        self,
        learning_rate: Rate,
        l1: float = 0.0,
        l2: float = 0.0,
        lr_power: float = -0.5,
        parameter_list: Listed = None,
        regularization: Penalty = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        self._set_up(learning_rate, parameter_list, regularization, grad_clip, l1=l1, l2=l1, lr_power=lr_power)

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Unpack[rules.Common]) -> None:
        rules.ftrl(rows, lr=lr, lr_power=group["lr_power"], l1=group["l1"], l2=group["l2"], **penalty)


class Lamb(Optimizer, optimizer.Lamb):
    """`Adam` with each weight's step scaled to that weight's norm. Its first steps are not corrected."""

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        lamb_weight_decay: float = 0.01,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-6,
        parameter_list: Listed = None,
        regularization: Penalty = None,
        grad_clip: Clip | None = None,
        exclude_from_weight_decay_fn: Callable[[Tensor], bool] | None = None,
        name: str | None = None,
    ) -> None:
        optimizer.Lamb.__init__(
            self, 1.0, lamb_weight_decay, beta1, beta2, epsilon, list(parameter_list or ()), grad_clip,
            exclude_from_weight_decay_fn, always_adapt=True,
        )  # fmt: skip
        self._learning_rate, self._param_groups[0]["weight_decay"] = learning_rate, regularization

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Any) -> None:
        super()._update(rows, group, lr, step, debias=False, **penalty)


class LarsMomentum(Optimizer):
    """`Momentum`, with each weight's rate scaled by `lars_coeff` times its norm over that of its gradient."""

    _slots = ("velocity",)

    def __init__(
        self,
        learning_rate: Rate,
        momentum: float,
        lars_coeff: float = 0.001,
        lars_weight_decay: float = 0.0005,
        parameter_list: Listed = None,
        regularization: Penalty = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        settings = {"momentum": momentum, "lars_coeff": lars_coeff, "lars_weight_decay": lars_weight_decay}
        self._set_up(learning_rate, parameter_list, regularization, grad_clip, **settings)

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Any) -> None:
        trust, decay = group["lars_coeff"], group["lars_weight_decay"]
        rare_rules.lars(
            penalized(rows, penalty), lr=lr, momentum=group["momentum"], trust=trust, decay=decay, eps=1e-30
        )


LambOptimizer, LarsMomentumOptimizer = Lamb, LarsMomentum
SGDOptimizer, MomentumOptimizer, AdagradOptimizer, AdamOptimizer = SGD, Momentum, Adagrad, Adam
AdamaxOptimizer, AdadeltaOptimizer, RMSPropOptimizer = Adamax, Adadelta, RMSProp
DecayedAdagradOptimizer, FtrlOptimizer = DecayedAdagrad, Ftrl
