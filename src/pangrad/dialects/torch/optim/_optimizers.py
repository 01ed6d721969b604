"""The native optimizers, with PyTorch's options and the layout of its saved state."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from pangrad import ops, optim
from pangrad.core import dtypes
from pangrad.core.errors import UnsupportedError
from pangrad.core.host import adopt
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import publish
from pangrad.dialects.torch import _look_ups
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.optim.optimizer import Optimizer, ParamsT
from pangrad.optim.optimizer import Group, Slots

_NATIVE_ONLY = ("rate_in_velocity", "debias", "eps_before_debias", "eps_on", "eps_inside_root", "initial_square")


class _FirstOrder(Optimizer):
    def _note_implementation(self, **chosen: bool | None) -> None:
        """List the original's choices among its implementations of one formula, in place of the engine's variants."""
        if chosen["differentiable"]:
            raise UnsupportedError("An optimizer's step can't be differentiated; write the update with tensor ops.")
        for settings in (self.defaults, *self.param_groups):
            settings.update({name: settings.get(name, value) for name, value in chosen.items()})
            for name in _NATIVE_ONLY:
                settings.pop(name, None)

    @cached_property
    def _counters(self) -> dict[int, tuple[Tensor, memoryview]]:
        """By a parameter's id, its "step" tensor and that tensor's memory, through which counting is quick."""
        return {}

    def _count(self, param: BaseTensor, state: Slots, change: int) -> int:
        count, counter = state.get("step", 0), self._counters.get(id(param))
        if counter is None or counter[0] is not count:
            if not (isinstance(count, Tensor) and count.is_cpu and count.itemsize >= 4):
                count = state["step"] = self._held(float(count))
            counter = self._counters[id(param)] = count, ops.to_numpy(count).reshape(1).data
        memory = counter[1]
        memory[0] = step = memory[0] + change
        return int(step)

    def _held(self, number: float) -> Tensor:
        return adopt(np.array(number, np.promote_types(dtypes.default_float(), np.float32)), Tensor)

    def _restore(self, slots: Slots, param: BaseTensor, index: int) -> Slots:
        restored = super()._restore(slots, param, index)
        return restored | {"step": slots["step"]} if isinstance(slots.get("step"), Tensor) else restored


class SGD(_FirstOrder, optim.SGD):
    """Stochastic gradient descent.

    Args:
        params: the tensors to train, or dicts of "params" and options for each group of them.
        lr: the learning rate.
        momentum: the share of the last step's velocity that is kept; `dampening` weakens each new gradient in it.
        weight_decay: the factor with which a parameter is added to its gradient.
        nesterov: whether to look ahead along the velocity.
        maximize: whether to go up the gradient.

    Example:
        >>> model = nn.Linear(4, 1)
        >>> optimizer = torch.optim.SGD(model.parameters(), lr=0.1, momentum=0.9)
        >>> optimizer.zero_grad()
        >>> model(torch.ones(4)).sum().backward()
        >>> optimizer.step()
    """

    def __init__(
        self, params: ParamsT, lr: float = 1e-3, momentum: float = 0, dampening: float = 0,
        weight_decay: float = 0, nesterov: bool = False, *, maximize: bool = False, foreach: bool | None = None,
        differentiable: bool = False, fused: bool | None = None,
    ) -> None:  # fmt: skip
        super().__init__(params, lr, momentum, dampening, weight_decay, nesterov, maximize=maximize)
        self._note_implementation(foreach=foreach, fused=fused, differentiable=differentiable)


class Adam(_FirstOrder, optim.Adam):
    """Steps along the gradient's running mean, divided by its running root mean square.

    Args:
        params: the tensors to train, or dicts of "params" and options for each group of them.
        lr: the learning rate.
        betas: the share of each of the two running means that a step keeps.
        eps: what is added to the divisor.
        weight_decay: the factor with which a parameter is added to its gradient. See also `AdamW`.
        amsgrad: whether to divide by the largest root mean square so far.

    Example:
        >>> model = nn.Linear(4, 1)
        >>> optimizer = torch.optim.Adam(model.parameters(), lr=1e-3)
        >>> optimizer.zero_grad()
        >>> model(torch.ones(4)).sum().backward()
        >>> optimizer.step()
    """

    def __init__(
        self, params: ParamsT, lr: float = 1e-3, betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 0, amsgrad: bool = False, *, foreach: bool | None = None, maximize: bool = False,
        capturable: bool = False, differentiable: bool = False, fused: bool | None = None,
        decoupled_weight_decay: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            params, lr, betas, eps, weight_decay, amsgrad, maximize=maximize,
            decoupled_weight_decay=decoupled_weight_decay,
        )  # fmt: skip
        self._note_implementation(foreach=foreach, fused=fused, capturable=capturable, differentiable=differentiable)


class AdamW(Adam):
    """`Adam` whose `weight_decay` shrinks each parameter directly, instead of joining its gradient."""

    def __init__(
        self, params: ParamsT, lr: float = 1e-3, betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 1e-2, amsgrad: bool = False, *, maximize: bool = False, foreach: bool | None = None,
        capturable: bool = False, differentiable: bool = False, fused: bool | None = None,
    ) -> None:  # fmt: skip
        super().__init__(
            params, lr, betas, eps, weight_decay, amsgrad, maximize=maximize, foreach=foreach, fused=fused,
            capturable=capturable, differentiable=differentiable, decoupled_weight_decay=True,
        )  # fmt: skip

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Its decay stays decoupled, also with the state of an `Adam`."""
        super().load_state_dict(state_dict)
        for group in self.param_groups:
            group["decoupled_weight_decay"] = True


class Adamax(_FirstOrder, optim.Adamax):
    """`Adam` with a decaying maximum of the gradient's size in place of the root mean square."""

    def __init__(
        self, params: ParamsT, lr: float = 2e-3, betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 0, foreach: bool | None = None, *, maximize: bool = False, differentiable: bool = False,
        capturable: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, lr, betas, eps, weight_decay, maximize=maximize)
        self._note_implementation(foreach=foreach, capturable=capturable, differentiable=differentiable)


class NAdam(_FirstOrder, optim.NAdam):
    """`Adam` with Nesterov's momentum, which warms up at the pace `momentum_decay`."""

    def __init__(
        self, params: ParamsT, lr: float = 2e-3, betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 0, momentum_decay: float = 4e-3, decoupled_weight_decay: bool = False, *,
        foreach: bool | None = None, maximize: bool = False, capturable: bool = False, differentiable: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            params, lr, betas, eps, weight_decay, momentum_decay, decoupled_weight_decay, maximize=maximize
        )
        self._note_implementation(foreach=foreach, capturable=capturable, differentiable=differentiable)


class RAdam(_FirstOrder, optim.RAdam):
    """`Adam` with a built-in warm-up, which corrects for the variance of its early steps."""

    def __init__(
        self, params: ParamsT, lr: float = 1e-3, betas: tuple[float, float] = (0.9, 0.999), eps: float = 1e-8,
        weight_decay: float = 0, decoupled_weight_decay: bool = False, *, foreach: bool | None = None,
        maximize: bool = False, capturable: bool = False, differentiable: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, lr, betas, eps, weight_decay, decoupled_weight_decay, maximize=maximize)
        self._note_implementation(foreach=foreach, capturable=capturable, differentiable=differentiable)


class Adagrad(_FirstOrder, optim.Adagrad):
    """Divides each step by the root of the sum of all squared gradients so far."""

    def __init__(
        self, params: ParamsT, lr: float = 1e-2, lr_decay: float = 0, weight_decay: float = 0,
        initial_accumulator_value: float = 0, eps: float = 1e-10, foreach: bool | None = None, *,
        maximize: bool = False, differentiable: bool = False, fused: bool | None = None,
    ) -> None:  # fmt: skip
        super().__init__(params, lr, lr_decay, weight_decay, initial_accumulator_value, eps, maximize=maximize)
        self._note_implementation(foreach=foreach, fused=fused, differentiable=differentiable)

    def add_param_group(self, param_group: Group) -> None:
        """Its state exists from the start."""
        super().add_param_group(param_group)
        for param in param_group["params"]:
            total = optim.rules.new_slot(param, param_group["initial_accumulator_value"])
            self.state[param] = {"step": self._held(0), "sum": total}


class Adadelta(_FirstOrder, optim.Adadelta):
    """Scales the gradient by the ratio of the recent steps' size to the recent gradients', which decay by `rho`."""

    def __init__(
        self, params: ParamsT, lr: float = 1.0, rho: float = 0.9, eps: float = 1e-6, weight_decay: float = 0,
        foreach: bool | None = None, *, capturable: bool = False, maximize: bool = False, differentiable: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, lr, rho, eps, weight_decay, maximize=maximize)
        self._note_implementation(foreach=foreach, capturable=capturable, differentiable=differentiable)


class RMSprop(_FirstOrder, optim.RMSprop):
    """Divides each step by the gradient's root mean square, which decays by `alpha`; if `centered`, by its spread."""

    def __init__(
        self, params: ParamsT, lr: float = 1e-2, alpha: float = 0.99, eps: float = 1e-8,
        weight_decay: float = 0, momentum: float = 0, centered: bool = False, capturable: bool = False,
        foreach: bool | None = None, maximize: bool = False, differentiable: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, lr, alpha, eps, weight_decay, momentum, centered, maximize=maximize)
        self._note_implementation(foreach=foreach, capturable=capturable, differentiable=differentiable)


class ASGD(_FirstOrder, optim.ASGD):
    """Descent at a falling rate, which keeps in the state "ax" each parameter's average since step `t0`."""

    def __init__(
        self, params: ParamsT, lr: float = 1e-2, lambd: float = 1e-4, alpha: float = 0.75, t0: float = 1e6,
        weight_decay: float = 0, foreach: bool | None = None, maximize: bool = False, differentiable: bool = False,
        capturable: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, lr, lambd, alpha, t0, weight_decay, maximize=maximize)
        self._note_implementation(foreach=foreach, capturable=capturable, differentiable=differentiable)


class Rprop(_FirstOrder, optim.Rprop):
    """Follows only the gradient's sign, by steps that grow while it stays the same. `lr` is the first step's size."""

    def __init__(
        self, params: ParamsT, lr: float = 1e-2, etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50), *, capturable: bool = False, foreach: bool | None = None,
        maximize: bool = False, differentiable: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(params, lr, etas, step_sizes, maximize=maximize)
        self._note_implementation(foreach=foreach, capturable=capturable, differentiable=differentiable)


class SparseAdam(Optimizer, optim.SparseAdam):
    """`Adam` for embedding tables: only the rows that were looked up take a step, even if their gradient is zero."""

    def add_param_group(self, param_group: Group) -> None:
        super().add_param_group(param_group)
        vars(self).setdefault("_logs", []).extend(map(_look_ups.watch, param_group["params"]))

    def _update(self, rows: optim.rules.Rows, group: Group, step: int) -> None:
        super()._update(rows, group, step)
        for row in rows:
            _look_ups.forget(row[0])

    def _used_rows(self, param: BaseTensor, grad: BaseTensor) -> BaseTensor:
        return _look_ups.with_rows_looked_up(param, super()._used_rows(param, grad))


class LBFGS(Optimizer, optim.LBFGS):
    """A quasi-Newton method. Its `step` takes a closure that computes the loss and its gradients."""


publish("torch.optim.sgd", SGD)
publish("torch.optim.adam", Adam)
publish("torch.optim.adamw", AdamW)
publish("torch.optim.adamax", Adamax)
publish("torch.optim.nadam", NAdam)
publish("torch.optim.radam", RAdam)
publish("torch.optim.adagrad", Adagrad)
publish("torch.optim.adadelta", Adadelta)
publish("torch.optim.rmsprop", RMSprop)
publish("torch.optim.asgd", ASGD)
publish("torch.optim.rprop", Rprop)
publish("torch.optim.lbfgs", LBFGS)
publish("torch.optim.sparse_adam", SparseAdam)
