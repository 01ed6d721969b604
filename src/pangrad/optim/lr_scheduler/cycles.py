"""Schedulers whose rates rise again."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from pangrad.optim import schedules
from pangrad.optim.lr_scheduler.base import LRScheduler, attributes_of, per_group
from pangrad.optim.optimizer import Group, Optimizer

PerGroup = float | Sequence[float]


def _require_momentum(scheduler: LRScheduler, optimizer: Optimizer) -> None:
    if "momentum" not in optimizer.defaults and "betas" not in optimizer.defaults:
        raise ValueError(
            f"{type(optimizer).__name__} has no momentum for {type(scheduler).__name__} to cycle; "
            "pass cycle_momentum=False."
        )


def _set_momentum(group: Group, momentum: float) -> None:
    if "betas" in group:
        group["betas"] = (momentum, *group["betas"][1:])
    else:
        group["momentum"] = momentum


def _phases(ends: Sequence[float]) -> list[dict[str, Any]]:
    """For each phase of one cycle, its last step, and the options of a group between which it moves."""
    rates = ["initial_lr", "max_lr", *["initial_lr"] * (len(ends) - 2), "min_lr"]
    momenta = ["max_momentum", "base_momentum", "max_momentum", "max_momentum"]
    return [
        {
            "end_step": end,
            "start_lr": rates[place],
            "end_lr": rates[place + 1],
            "start_momentum": momenta[place],
            "end_momentum": momenta[place + 1],
        }
        for place, end in enumerate(ends)
    ]


def _with_phases(saved: Mapping[str, Any]) -> dict[str, object]:
    state = dict(saved)
    if "_ends" in state:  # as earlier releases saved the phases
        state["_schedule_phases"] = _phases(state.pop("_ends"))
    return state


class OneCycleLR(LRScheduler):
    """Raises the rate from `max_lr / div_factor` to `max_lr`, then lowers it to `final_div_factor` below the first.

    The momentum moves the other way. Step it after each batch.
    """

    def __init__(
        self, optimizer: Optimizer, max_lr: PerGroup, total_steps: int | None = None, epochs: int | None = None,
        steps_per_epoch: int | None = None, pct_start: float = 0.3, anneal_strategy: str = "cos",
        cycle_momentum: bool = True, base_momentum: PerGroup = 0.85, max_momentum: PerGroup = 0.95,
        div_factor: float = 25.0, final_div_factor: float = 1e4, three_phase: bool = False, last_epoch: int = -1,
    ) -> None:  # fmt: skip
        if total_steps is None and epochs is not None and steps_per_epoch is not None:
            total_steps = epochs * steps_per_epoch
        if total_steps is None or total_steps <= 0:
            raise ValueError("OneCycleLR needs a positive total_steps, or positive epochs and steps_per_epoch.")
        if not 0 <= pct_start <= 1:
            raise ValueError(f"OneCycleLR's pct_start lies between 0 and 1, not at {pct_start}.")
        if anneal_strategy not in ("cos", "linear"):
            raise ValueError(f"OneCycleLR's anneal_strategy is 'cos' or 'linear', not {anneal_strategy!r}.")
        self.total_steps, self.cycle_momentum, self._anneal_func_type = total_steps, cycle_momentum, anneal_strategy
        rise = pct_start * total_steps
        ends = [rise - 1, 2 * rise - 2, total_steps - 1] if three_phase else [rise - 1, total_steps - 1]
        self._schedule_phases = _phases(ends)
        if cycle_momentum:
            _require_momentum(self, optimizer)
        if last_epoch == -1:
            settings = {"max_lr": max_lr}
            if cycle_momentum:
                settings.update(max_momentum=max_momentum, base_momentum=base_momentum)
            columns = {name: per_group(optimizer, name, value) for name, value in settings.items()}
            for index, group in enumerate(optimizer.param_groups):
                group["initial_lr"] = columns["max_lr"][index] / div_factor
                group.update({name: column[index] for name, column in columns.items()})
                group["min_lr"] = group["initial_lr"] / final_div_factor
        super().__init__(optimizer, last_epoch)

    def _now(self, group: Group, option: str) -> float:
        """The group's "lr" or "momentum" at this step."""
        start, phases = 0, self._schedule_phases
        for phase in phases:
            if self.last_epoch <= phase["end_step"] or phase is phases[-1]:
                break
            start = phase["end_step"]
        length = phase["end_step"] - start
        anneal = schedules.cosine_between if self._anneal_func_type == "cos" else schedules.linear_between
        share = (self.last_epoch - start) / length if length else 1.0
        return anneal(group[phase[f"start_{option}"]], group[phase[f"end_{option}"]], share)

    def get_lr(self) -> list[float]:
        if self.last_epoch > self.total_steps:
            raise ValueError(f"Tried to step {self.last_epoch} times, but OneCycleLR has {self.total_steps} steps.")
        groups = self.optimizer.param_groups
        for group in groups if self.cycle_momentum else ():
            _set_momentum(group, self._now(group, "momentum"))
        return [self._now(group, "lr") for group in groups]

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        super().load_state_dict(_with_phases(state_dict))

    def __setstate__(self, state: Mapping[str, Any]) -> None:
        vars(self).update(_with_phases(state))


class CyclicLR(LRScheduler):
    """Moves the rate up and down between `base_lr` and `max_lr`, and the momentum the other way.

    The height stays ("triangular"), halves each cycle ("triangular2"), falls by `gamma` each step ("exp_range"), or
    is scaled by `scale_fn` of the cycle or the step.
    """

    def __init__(
        self, optimizer: Optimizer, base_lr: PerGroup, max_lr: PerGroup, step_size_up: int = 2000,
        step_size_down: int | None = None, mode: str = "triangular", gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None, scale_mode: str = "cycle", cycle_momentum: bool = True,
        base_momentum: PerGroup = 0.8, max_momentum: PerGroup = 0.9, last_epoch: int = -1,
    ) -> None:  # fmt: skip
        if scale_fn is None and mode not in ("triangular", "triangular2", "exp_range"):
            raise ValueError(f"CyclicLR's mode is 'triangular', 'triangular2' or 'exp_range', not {mode!r}.")
        if cycle_momentum:
            _require_momentum(self, optimizer)
        base_lrs = per_group(optimizer, "base_lr", base_lr)
        if last_epoch == -1:
            for group, rate in zip(optimizer.param_groups, base_lrs, strict=True):
                group["lr"] = rate
        self.max_lrs = per_group(optimizer, "max_lr", max_lr)
        self.base_momentums = per_group(optimizer, "base_momentum", base_momentum)
        self.max_momentums = per_group(optimizer, "max_momentum", max_momentum)
        self.total_size = float(step_size_up + (step_size_up if step_size_down is None else step_size_down))
        self.step_ratio = step_size_up / self.total_size
        self.mode, self.gamma, self.scale_mode, self.cycle_momentum = mode, gamma, scale_mode, cycle_momentum
        if scale_fn is None:
            self.scale_mode = "iterations" if mode == "exp_range" else "cycle"
        self._scale_fn_custom = scale_fn
        super().__init__(optimizer, last_epoch)
        self.base_lrs = base_lrs

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "_scale_fn_custom": attributes_of(self._scale_fn_custom)}

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        attributes = state_dict.get("_scale_fn_custom")
        if attributes and self._scale_fn_custom is None:
            raise ValueError("The saved CyclicLR had a scale_fn; make this one with it too.")
        super().load_state_dict({**state_dict, "_scale_fn_custom": self._scale_fn_custom})
        if attributes:
            vars(self._scale_fn_custom).update(attributes)

    def _scale(self, cycle: int) -> float:
        if self._scale_fn_custom is not None:
            return self._scale_fn_custom(cycle if self.scale_mode == "cycle" else self.last_epoch)
        return {"triangular2": 0.5 ** (cycle - 1), "exp_range": self.gamma**self.last_epoch}.get(self.mode, 1.0)

    def get_lr(self) -> list[float]:
        done, part = divmod(self.last_epoch / self.total_size, 1)
        height = part / self.step_ratio if part <= self.step_ratio else (part - 1) / (self.step_ratio - 1)
        height *= self._scale(int(done) + 1)
        if self.cycle_momentum:
            for group, low, high in zip(
                self.optimizer.param_groups, self.base_momentums, self.max_momentums, strict=True
            ):
                _set_momentum(group, high - (high - low) * height)
        return [low + (high - low) * height for low, high in zip(self.base_lrs, self.max_lrs, strict=True)]


class CosineAnnealingWarmRestarts(LRScheduler):
    """Half cosines from the first rate to `eta_min`: one of `T_0` steps, then each `T_mult` times as long."""

    def __init__(
        self, optimizer: Optimizer, T_0: int, T_mult: int = 1, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        if not (isinstance(T_0, int) and isinstance(T_mult, int) and T_0 >= 1 and T_mult >= 1):
            raise ValueError(f"T_0 and T_mult are positive integers, not {T_0} and {T_mult}.")
        self.T_0, self.T_mult, self.eta_min = T_0, T_mult, eta_min
        self.T_i, self.T_cur = T_0, float(last_epoch)
        super().__init__(optimizer, last_epoch)

    def get_lr(self) -> list[float]:
        return [schedules.cosine_between(base, self.eta_min, self.T_cur / self.T_i) for base in self.base_lrs]

    def step(self, epoch: Any = None) -> None:
        """Move on by one, or jump to `epoch`, which may be fractional."""
        self._move(epoch)

    def _move(self, epoch: Any) -> None:
        if epoch is None:
            epoch = self.last_epoch + 1
            self.T_cur = self.T_cur + 1 if epoch else 0
        elif epoch < 0:
            raise ValueError(f"The epoch can't be negative; got {epoch}.")
        else:
            self.T_cur, self.T_i = epoch % self.T_0 if self.T_mult == 1 else epoch, self.T_0
        while self.T_cur >= self.T_i:
            self.T_cur, self.T_i = self.T_cur - self.T_i, self.T_i * self.T_mult
        self.last_epoch = math.floor(epoch)
        self._set_rates(self.get_lr())
