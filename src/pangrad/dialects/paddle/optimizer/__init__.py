"""Optimizers. The options that choose between Paddle's kernels, such as `use_multi_tensor`, change nothing."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, Unpack

from pangrad import ops
from pangrad.dialects.kit import hints, public
from pangrad.dialects.paddle._tensor import Parameter, Tensor
from pangrad.dialects.paddle.optimizer import lr
from pangrad.dialects.paddle.optimizer._base import (
    Clip,
    Decay,
    Group,
    Optimizer,
    Parameters,
    Penalties,
    Rate,
    Row,
    _State,
    penalized,
)
from pangrad.dialects.paddle.optimizer._lbfgs import LBFGS
from pangrad.optim import rare_rules, rules

__all__ = [
    "Adadelta", "Adagrad", "Adam", "AdamW", "Adamax", "LBFGS", "Lamb", "Momentum", "NAdam", "Optimizer", "RAdam",
    "RMSProp", "Rprop", "SGD", "lr",
]  # fmt: skip


def _betas(beta1: float, beta2: float) -> dict[str, float]:
    if not (0 <= beta1 < 1 and 0 <= beta2 < 1):
        raise ValueError(f"beta1 and beta2 must lie in [0, 1), not {beta1} and {beta2}.")
    return {"beta1": float(beta1), "beta2": float(beta2)}


class SGD(Optimizer):
    """Plain gradient descent: `weight -= learning_rate * gradient`. See `Optimizer` for the arguments.

    optimizer = SGD(0.1, parameters=model.parameters())
    """

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        parameters: Parameters | None = None,
        weight_decay: Decay | None = None,
        grad_clip: Clip | None = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name, multi_precision)

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Unpack[rules.Common]) -> None:
        rules.sgd(rows, lr=lr, **penalty)


class Momentum(Optimizer):
    """Gradient descent along a velocity, which is `momentum` times the last one plus the gradient.

    optimizer = Momentum(0.01, 0.9, model.parameters(), weight_decay=1e-4)
    """

    _slots = ("velocity",)

    @hints("use_multi_tensor")
    def __init__(
        self,
        learning_rate: Rate = 0.001,
        momentum: float = 0.9,
        parameters: Parameters | None = None,
        use_nesterov: bool = False,
        weight_decay: Decay | None = None,
        grad_clip: Clip | None = None,
        multi_precision: bool = False,
        rescale_grad: float = 1.0,
        use_multi_tensor: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            multi_precision=multi_precision,
            momentum=momentum,
            use_nesterov=use_nesterov,
            rescale_grad=rescale_grad,
        )

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Any) -> None:
        rules.sgd(
            rows,
            lr=lr,
            momentum=group["momentum"],
            nesterov=group["use_nesterov"],
            grad_scale=group["rescale_grad"],
            **penalty,
        )


class Adam(Optimizer):
    """Steps by the running mean of the gradient over the root of that of its square: the usual first choice.

    `beta1` and `beta2` say how slowly those means move. See `Optimizer` for the other arguments.

        optimizer = Adam(0.001, parameters=model.parameters())
    """

    @hints("use_multi_tensor")
    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameters: Parameters | None = None,
        weight_decay: Decay | None = None,
        grad_clip: Clip | None = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        use_multi_tensor: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        settings = {**_betas(beta1, beta2), "epsilon": epsilon, "lazy_mode": lazy_mode}
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name, multi_precision, **settings)
        self._slots = ("moment1", "moment2", "moment2_max")[: 3 if amsgrad else 2]

    def _penalty(self, parameter: Tensor, group: Group) -> Penalties:
        return (*super()._penalty(parameter, group), ("sparse", parameter._sparse))

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Any) -> None:
        sparse = penalty.pop("sparse")  # Paddle's kernel for sparse gradients corrects the bias a step ahead
        options = {"step": step + sparse, "lr": lr, "betas": (group["beta1"], group["beta2"]), "eps": group["epsilon"]}
        if not (sparse and group["lazy_mode"]):
            rules.adam(rows, **options, **penalty)
            return
        for row in rows:
            rules.on_rows(rules.adam, row, ops.nonzero(ops.any(row[1], axis=1))[0], **options, **penalty)


class AdamW(Adam):
    """`Adam`, with weights that shrink by `learning_rate * weight_decay` at each step, apart from the gradient.

    `apply_decay_param_fun` takes a parameter's name and says whether it shrinks.
    """

    _groups_replace_regularizers = False

    @hints("use_lowprecision_moment")
    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameters: Parameters | None = None,
        weight_decay: float = 0.01,
        use_lowprecision_moment: bool = False,
        lr_ratio: Callable[[Tensor], float] | None = None,
        apply_decay_param_fun: Callable[[str], bool] | None = None,
        grad_clip: Clip | None = None,
        lazy_mode: bool = False,
        multi_precision: bool = False,
        amsgrad: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(
            learning_rate,
            beta1,
            beta2,
            epsilon,
            parameters,
            weight_decay,
            grad_clip,
            lazy_mode,
            multi_precision,
            amsgrad=amsgrad,
        )
        self._lr_ratio, self._decays = lr_ratio, apply_decay_param_fun

    def _rate_factor(self, parameter: Tensor) -> float:
        return super()._rate_factor(parameter) * (1.0 if self._lr_ratio is None else self._lr_ratio(parameter))

    def _penalty(self, parameter: Tensor, group: Group) -> Penalties:
        decays = self._decays is None or self._decays(parameter.name)
        return (*super()._penalty(parameter, {"weight_decay": None}), ("decay", float(group["weight_decay"]) * decays))

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Any) -> None:
        shrink = lr * penalty.pop("decay")
        super()._update(rows, group, lr, step, shrink=shrink, **penalty)


class NAdam(Optimizer):
    """`Adam` with Nesterov's momentum."""

    _slots, _progress_per_element = ("moment1", "moment2"), True

    def __init__(
        self,
        learning_rate: Rate = 0.002,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        momentum_decay: float = 0.004,
        parameters: Parameters | None = None,
        weight_decay: Decay | None = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        settings = {**_betas(beta1, beta2), "epsilon": epsilon, "momentum_decay": momentum_decay}
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name, False, **settings)

    @staticmethod
    def _momentum_product(group: Group, steps: int) -> float:
        product = 1.0
        for step in range(1, steps + 1):
            product *= rules.nadam_momentum(step, group["beta1"], group["momentum_decay"])
            if product < 1e-17:  # only 1 - product is used
                return 0.0
        return product

    def _progress(self, group: Group, steps: int) -> dict[str, float]:
        product = self._momentum_product(group, steps)
        return {"momentum_decay_pow": 0.96**steps, "mu_product": product, "beta2_pow": group["beta2"] ** steps}

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Unpack[rules.Common]) -> None:
        rules.nadam(
            rows,
            step=step,
            momentum_product=self._momentum_product(group, step),
            lr=lr,
            betas=(group["beta1"], group["beta2"]),
            eps=group["epsilon"],
            momentum_decay=group["momentum_decay"],
            **penalty,
        )


class RAdam(Optimizer):
    """`Adam` that trusts the variance only once it has seen enough steps."""

    _slots, _progress_per_element = ("moment1", "moment2"), True

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameters: Parameters | None = None,
        weight_decay: Decay | None = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        settings = {**_betas(beta1, beta2), "epsilon": epsilon}
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name, False, **settings)

    def _progress(self, group: Group, steps: int) -> dict[str, float]:
        power = group["beta2"] ** steps
        rho = steps * power / (1 - power) if steps else 1.0
        return {"rho": rho, "beta1_pow": group["beta1"] ** steps, "beta2_pow": power}

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Unpack[rules.Common]) -> None:
        rules.radam(rows, step=step, lr=lr, betas=(group["beta1"], group["beta2"]), eps=group["epsilon"], **penalty)


class Adamax(Optimizer):
    """`Adam` that divides by the decaying peak of the gradient."""

    _slots = ("moment", "inf_norm")

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameters: Parameters | None = None,
        weight_decay: Decay | None = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, beta1=beta1, beta2=beta2, epsilon=epsilon)

    def _progress(self, group: Group, steps: int) -> dict[str, float]:
        return {"beta1_pow_acc": group["beta1"] ** (steps + 1)}

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Unpack[rules.Common]) -> None:
        betas = (group["beta1"], group["beta2"])
        rules.adamax(rows, step=step, lr=lr, betas=betas, eps=group["epsilon"], eps_on="peak", **penalty)


class RMSProp(Optimizer):
    """Divides each gradient by the root of the running mean of its square, which moves as slowly as `rho` says."""

    _slots = ("mean_square", "momentum", "mean_grad")

    def __init__(
        self,
        learning_rate: Rate,
        rho: float = 0.95,
        epsilon: float = 1e-6,
        momentum: float = 0.0,
        centered: bool = False,
        parameters: Parameters | None = None,
        weight_decay: Decay | None = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(
            learning_rate,
            parameters,
            weight_decay,
            grad_clip,
            rho=rho,
            epsilon=epsilon,
            momentum=momentum,
            centered=centered,
        )

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Unpack[rules.Common]) -> None:
        used = rows if group["centered"] else [row[:-1] for row in rows]
        rules.rmsprop(
            used,
            lr=lr,
            decay=group["rho"],
            eps=group["epsilon"],
            momentum=group["momentum"],
            centered=group["centered"],
            eps_inside_root=True,
            rate_in_velocity=True,
            **penalty,
        )


class Adagrad(Optimizer):
    """Divides each gradient by the root of the sum of all its squares so far."""

    _slots = ("moment",)

    def __init__(
        self,
        learning_rate: Rate,
        epsilon: float = 1e-6,
        parameters: Parameters | None = None,
        weight_decay: Decay | None = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
        initial_accumulator_value: float = 0.0,
    ) -> None:
        settings = {"epsilon": epsilon, "initial_accumulator_value": initial_accumulator_value}
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, name, False, **settings)

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Unpack[rules.Common]) -> None:
        rules.adagrad(rows, lr=lr, eps=group["epsilon"], **penalty)


class Adadelta(Optimizer):
    """Scales each gradient by the ratio of the recent sizes of steps and of gradients."""

    _slots = ("_avg_squared_grad", "_avg_squared_update")

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        epsilon: float = 1e-6,
        rho: float = 0.95,
        parameters: Parameters | None = None,
        weight_decay: Decay | None = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameters, weight_decay, grad_clip, epsilon=epsilon, rho=rho)

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Any) -> None:
        rules.adadelta(rows, lr=lr, rho=group["rho"], eps=group["epsilon"], **penalty)


class Lamb(Optimizer):
    """`Adam` with each weight's step scaled to that weight's norm, for very large batches."""

    _slots = ("moment1", "moment2")

    def __init__(
        self,
        learning_rate: Rate = 0.001,
        lamb_weight_decay: float = 0.01,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-6,
        parameters: Parameters | None = None,
        grad_clip: Clip | None = None,
        exclude_from_weight_decay_fn: Callable[[Tensor], bool] | None = None,
        multi_precision: bool = False,
        always_adapt: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(
            learning_rate,
            parameters,
            None,
            grad_clip,
            multi_precision=multi_precision,
            always_adapt=always_adapt,
            lamb_weight_decay=lamb_weight_decay,
            beta1=beta1,
            beta2=beta2,
            epsilon=epsilon,
            exclude_from_weight_decay_fn=exclude_from_weight_decay_fn,
        )

    def _penalty(self, parameter: Tensor, group: Group) -> Penalties:
        excluded = group["exclude_from_weight_decay_fn"]
        decay = 0.0 if excluded and excluded(parameter) else group["lamb_weight_decay"]
        return (
            *super()._penalty(parameter, group),
            *([("decay", decay)] if decay or group.get("always_adapt") else []),
        )

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Any) -> None:
        rows = penalized(rows, penalty)
        trusting = functools.partial(rare_rules.lamb, moves_zeros=True)
        update: Callable[..., None] = trusting if "decay" in penalty else rules.adam  # only decayed weights are scaled
        update(rows, step=step, lr=lr, betas=(group["beta1"], group["beta2"]), eps=group["epsilon"], **penalty)


class Rprop(Optimizer):
    """Steps by the sign of the gradient. `etas` scale an element's step when that sign changes, and when it stays."""

    _slots = ("prevs", "learning_rates")

    def __init__(
        self,
        learning_rate: float = 0.001,
        learning_rate_range: tuple[float, float] = (1e-5, 50),
        parameters: Parameters | None = None,
        etas: tuple[float, float] = (0.5, 1.2),
        grad_clip: Clip | None = None,
        multi_precision: bool = False,
        name: str | None = None,
    ) -> None:
        super().__init__(
            learning_rate,
            parameters,
            None,
            grad_clip,
            name,
            multi_precision,
            etas=etas,
            learning_rate_range=learning_rate_range,
        )

    def _new_state(self, parameter: Tensor, group: Group) -> _State:
        state = super()._new_state(parameter, group)
        state.slots[1].fill_(self.get_lr())
        return state

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Unpack[rules.Common]) -> None:
        rules.rprop(rows, etas=group["etas"], step_sizes=group["learning_rate_range"], **penalty)
