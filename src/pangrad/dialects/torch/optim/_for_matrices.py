"""Optimizers that treat a parameter as a matrix, and not as so many separate elements."""

from __future__ import annotations

import math
from collections.abc import Callable

from pangrad import ops
from pangrad.dialects.kit import publish
from pangrad.dialects.torch._from_data import tensor
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import finfo
from pangrad.dialects.torch.optim.optimizer import Optimizer, ParamsT
from pangrad.optim import rare_rules
from pangrad.optim.optimizer import Group, Loss, Slots


class _OneByOne(Optimizer):
    def _update(self, param: Tensor, grad: Tensor, state: Slots, group: Group) -> None:
        raise NotImplementedError

    def step(self, closure: Callable[[], Loss] | None = None) -> Loss | None:
        with ops.enable_grad():
            loss = closure() if closure else None
        with ops.no_grad():
            for group in self.param_groups:
                for param in group["params"]:
                    if param.grad is not None:
                        self._update(param, param.grad, self.state[param], group)
        return loss


def _require_no_negative(**options: float) -> None:
    for name, value in options.items():
        if not value >= 0:
            raise ValueError(f"{name} must be 0 or more, not {value}.")


class Adafactor(_OneByOne):
    """Like `RMSprop` in little memory: of a matrix, it keeps only each row's and each column's mean square gradient.

    Steps are relative to the parameter's size, or to the second `eps` if that is larger, and `d` limits them.
    """

    def __init__(
        self, params: ParamsT, lr: float = 1e-2, beta2_decay: float = -0.8,
        eps: tuple[float | None, float] = (None, 1e-3), d: float = 1.0, weight_decay: float = 0.0, *,
        foreach: bool | None = None, maximize: bool = False,
    ) -> None:  # fmt: skip
        _require_no_negative(lr=lr, eps=min(eps[0] or 0, eps[1]), weight_decay=weight_decay)
        if beta2_decay > 0 or d < 1:
            raise ValueError(f"beta2_decay must be at most 0 and d at least 1, not {beta2_decay} and {d}.")
        options = {"lr": lr, "beta2_decay": beta2_decay, "eps": eps, "d": d, "weight_decay": weight_decay}
        super().__init__(params, {**options, "foreach": foreach, "maximize": maximize})

    def _update(self, param: Tensor, grad: Tensor, state: Slots, group: Group) -> None:
        shape, (least, least_size), lr = param.shape, group["eps"], float(group["lr"])
        slots = {"row_var": (*shape[:-1], 1), "col_var": (*shape[:-2], 1, *shape[-1:])}
        slots = slots if param.ndim > 1 else {"variance": shape}
        if not state:
            state.update(step=tensor(0.0, device="cpu"), **{name: param.new_zeros(x) for name, x in slots.items()})
        state["step"] += 1
        rare_rules.adafactor(
            [(param, grad, *(state[name] for name in slots))],
            step=int(state["step"]), lr=lr, decay_power=group["beta2_decay"], limit=group["d"],
            eps=(finfo(param.dtype).eps if least is None else least, least_size), shrink=lr * group["weight_decay"],
            ascend=group["maximize"],
        )  # fmt: skip


class Muon(_OneByOne):
    """For the matrices of hidden layers: steps along the momentum with all its singular values brought near 1.

    `adjust_lr_fn` scales the rate by a matrix's shape: "original", or "match_rms_adamw" to reuse AdamW's rates.
    """

    def __init__(
        self, params: ParamsT, lr: float = 1e-3, weight_decay: float = 0.1, momentum: float = 0.95,
        nesterov: bool = True, ns_coefficients: tuple[float, float, float] = (3.4445, -4.775, 2.0315),
        eps: float = 1e-7, ns_steps: int = 5, adjust_lr_fn: str | None = None,
    ) -> None:  # fmt: skip
        _require_no_negative(lr=lr, weight_decay=weight_decay, momentum=momentum)
        if adjust_lr_fn not in (None, "original", "match_rms_adamw"):
            raise ValueError(f"adjust_lr_fn must be 'original' or 'match_rms_adamw', not {adjust_lr_fn!r}.")
        options = {"lr": lr, "weight_decay": weight_decay, "momentum": momentum, "nesterov": nesterov}
        iteration = {"ns_coefficients": ns_coefficients, "eps": eps, "ns_steps": ns_steps}
        super().__init__(params, {**options, **iteration, "adjust_lr_fn": adjust_lr_fn})
        if odd := [ops.shape(param) for param in self._parameters() if ops.ndim(param) != 2]:
            raise ValueError(f"Muon takes only matrices, not shape {odd[0]}; give the others to AdamW.")

    def _update(self, param: Tensor, grad: Tensor, state: Slots, group: Group) -> None:
        (rows, columns), lr = param.shape, float(group["lr"])
        like_adamw = group["adjust_lr_fn"] == "match_rms_adamw"
        scale = 0.2 * math.sqrt(max(rows, columns)) if like_adamw else math.sqrt(max(1, rows / columns))
        if not state:
            state["momentum_buffer"] = param.new_zeros(param.shape)
        rare_rules.muon(
            [(param, grad, state["momentum_buffer"])],
            lr=lr * scale, momentum=group["momentum"], nesterov=group["nesterov"], eps=group["eps"],
            coefficients=group["ns_coefficients"], iterations=group["ns_steps"], shrink=lr * group["weight_decay"],
        )  # fmt: skip


publish("torch.optim._adafactor", Adafactor)
publish("torch.optim._muon", Muon)
