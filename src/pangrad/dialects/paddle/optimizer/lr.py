"""Schedulers. One is given to an optimizer as its rate, and stepped by the program."""

from __future__ import annotations

import itertools
import math
from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad.core.errors import DataError
from pangrad.optim import schedules

if TYPE_CHECKING:
    from pangrad.dialects.paddle._tensor import Tensor

__all__ = [
    "CosineAnnealingDecay", "CosineAnnealingWarmRestarts", "CyclicLR", "ExponentialDecay", "InverseTimeDecay",
    "LRScheduler", "LambdaDecay", "LinearLR", "LinearWarmup", "MultiStepDecay", "MultiplicativeDecay",
    "NaturalExpDecay", "NoamDecay", "OneCycleLR", "PiecewiseDecay", "PolynomialDecay", "ReduceOnPlateau", "StepDecay",
]  # fmt: skip


class LRScheduler:
    """The base of schedules of the learning rate. Give one to an optimizer as its rate, and call `step` each epoch.

    A subclass defines `get_lr`, the rate at `last_epoch`.
    """

    def __init__(self, learning_rate: float = 0.1, last_epoch: int = -1, verbose: bool = False) -> None:
        if learning_rate < 0:
            raise ValueError(f"learning_rate can't be negative, but is {learning_rate}.")
        self.base_lr = self.last_lr = float(learning_rate)
        self.last_epoch, self.verbose = last_epoch, verbose
        self.step()

    def __call__(self) -> float:
        return self.last_lr

    def get_lr(self) -> float:
        raise NotImplementedError(f"{type(self).__name__} needs a get_lr method.")

    def step(self, epoch: int | None = None) -> None:
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        self._set(self.get_lr() if epoch is None else self._rate_after_jump())

    def _rate_after_jump(self) -> float:
        return self.get_lr()

    def _set(self, rate: float) -> None:
        self.last_lr = rate
        if self.verbose:
            print(f"Epoch {self.last_epoch}: {type(self).__name__} set learning rate to {rate}.")

    def state_keys(self) -> None:
        self.keys = ["last_epoch", "last_lr"]

    def state_dict(self) -> dict[str, Any]:
        self.state_keys()
        return {key: getattr(self, key) for key in self.keys}

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        self.state_keys()
        if missing := [key for key in self.keys if key not in state_dict]:
            raise DataError(f"The saved state of {type(self).__name__} lacks {', '.join(missing)}.")
        vars(self).update({key: state_dict[key] for key in self.keys})

    def set_dict(self, state_dict: Mapping[str, object]) -> None:
        self.set_state_dict(state_dict)


class _Gamma(LRScheduler):
    def __init__(self, learning_rate: float, gamma: float, last_epoch: int = -1, verbose: bool = False) -> None:
        self.gamma = gamma
        super().__init__(learning_rate, last_epoch, verbose)


class ExponentialDecay(_Gamma):
    """learning_rate * gamma ** epoch."""

    def get_lr(self) -> float:
        return schedules.exponential(self.last_epoch, self.base_lr, self.gamma)


class NaturalExpDecay(_Gamma):
    """learning_rate * exp(-gamma * epoch)."""

    def get_lr(self) -> float:
        return self.base_lr * math.exp(-self.gamma * self.last_epoch)


class InverseTimeDecay(_Gamma):
    """learning_rate / (1 + gamma * epoch)."""

    def get_lr(self) -> float:
        return schedules.inverse_time(self.last_epoch, self.base_lr, self.gamma)


class StepDecay(_Gamma):
    """Multiplies the rate by `gamma` every `step_size` epochs."""

    def __init__(
        self, learning_rate: float, step_size: int, gamma: float = 0.1, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.step_size = step_size
        super().__init__(learning_rate, gamma, last_epoch, verbose)

    def get_lr(self) -> float:
        return schedules.exponential(self.last_epoch, self.base_lr, self.gamma, self.step_size, staircase=True)


class MultiStepDecay(_Gamma):
    """Multiplies the rate by `gamma` at each of the `milestones`."""

    def __init__(
        self,
        learning_rate: float,
        milestones: Sequence[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.milestones = sorted(milestones)
        super().__init__(learning_rate, gamma, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.gamma ** bisect_right(self.milestones, self.last_epoch)


class PiecewiseDecay(LRScheduler):
    """Each of `values` in turn, changing at the `boundaries`."""

    def __init__(
        self, boundaries: Sequence[int], values: Sequence[float], last_epoch: int = -1, verbose: bool = False
    ) -> None:
        if len(values) <= len(boundaries):
            raise ValueError(f"{len(boundaries)} boundaries need {len(boundaries) + 1} values, not {len(values)}.")
        self.boundaries, self.values = boundaries, values
        super().__init__(last_epoch=last_epoch, verbose=verbose)

    def get_lr(self) -> float:
        return schedules.piecewise(
            self.last_epoch, self.boundaries, [*self.values[: len(self.boundaries)], self.values[-1]]
        )


class PolynomialDecay(LRScheduler):
    """Falls to `end_lr` over `decay_steps`, along a curve of that `power`."""

    def __init__(
        self,
        learning_rate: float,
        decay_steps: int,
        end_lr: float = 0.0001,
        power: float = 1.0,
        cycle: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.decay_steps, self.end_lr, self.power, self.cycle = decay_steps, end_lr, power, cycle
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return schedules.polynomial(
            self.last_epoch, self.base_lr, self.end_lr, self.decay_steps, power=self.power, cycle=self.cycle
        )


class CosineAnnealingDecay(LRScheduler):
    """Falls to `eta_min` over `T_max` epochs, along half a cosine."""

    def __init__(
        self, learning_rate: float, T_max: int, eta_min: float = 0, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(learning_rate, last_epoch, verbose)

    def _rate_after_jump(self) -> float:
        return schedules.cosine_between(self.base_lr, self.eta_min, self.last_epoch / self.T_max)

    def get_lr(self) -> float:
        """Each rate follows from the last, so a loaded one carries on whatever `learning_rate` was given."""
        now, before = (schedules.cosine_between(1, 0, (self.last_epoch - back) / self.T_max) for back in (0, 1))
        if not self.last_epoch:
            return self.base_lr
        if (self.last_epoch - 1) % (2 * self.T_max) == self.T_max:  # just past the bottom
            return self.last_lr + (self.base_lr - self.eta_min) * now
        return self.eta_min + (self.last_lr - self.eta_min) * now / before


class CosineAnnealingWarmRestarts(LRScheduler):
    """`CosineAnnealingDecay` that starts again, each time for `T_mult` times as long."""

    def __init__(
        self,
        learning_rate: float,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.T_0, self.T_mult, self.eta_min = T_0, T_mult, eta_min
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return schedules.cosine_restarts(self.last_epoch, self.base_lr, self.eta_min, self.T_0, growth=self.T_mult)


class NoamDecay(LRScheduler):
    """Rises evenly for `warmup_steps`, then falls with the root of the step."""

    def __init__(
        self, d_model: int, warmup_steps: int, learning_rate: float = 1.0, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.d_model, self.warmup_steps = d_model, warmup_steps
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        peak = self.base_lr / math.sqrt(self.d_model * self.warmup_steps)
        return schedules.inverse_root(self.last_epoch, peak, self.warmup_steps)


class LambdaDecay(LRScheduler):
    """learning_rate * lr_lambda(epoch)."""

    def __init__(
        self, learning_rate: float, lr_lambda: Callable[[int], float], last_epoch: int = -1, verbose: bool = False
    ) -> None:
        self.lr_lambda = lr_lambda
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        return self.base_lr * self.lr_lambda(self.last_epoch)


class MultiplicativeDecay(LambdaDecay):
    """Multiplies the rate by `lr_lambda(epoch)` each epoch."""

    def get_lr(self) -> float:
        return math.prod(map(self.lr_lambda, range(1, self.last_epoch + 1)), start=self.base_lr)


class LinearLR(LRScheduler):
    """Moves a factor of the rate evenly from `start_factor` to `end_factor`."""

    def __init__(
        self,
        learning_rate: float,
        total_steps: int,
        start_factor: float = 1 / 3,
        end_factor: float = 1.0,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.total_steps, self.start_factor, self.end_factor = total_steps, start_factor, end_factor
        super().__init__(learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        """Each rate follows from the last."""
        line = (self.start_factor, self.end_factor, self.total_steps)
        now, before = (schedules.polynomial(max(self.last_epoch - back, 0), *line) for back in (0, 1))
        if not self.last_epoch:
            return self.base_lr * now
        return self.last_lr * now / before if before else self.base_lr * now


class LinearWarmup(LRScheduler):
    """Rises evenly from `start_lr` to `end_lr`, then follows a rate or another schedule.

    A ramp, and then a fixed rate or another scheduler from its start.
    """

    def __init__(
        self,
        learning_rate: float | LRScheduler,
        warmup_steps: int,
        start_lr: float,
        end_lr: float,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self.learning_rate, self.warmup_steps, self.start_lr, self.end_lr = (
            learning_rate,
            warmup_steps,
            start_lr,
            end_lr,
        )
        super().__init__(start_lr, last_epoch, verbose)

    def get_lr(self) -> float:
        if self.last_epoch < self.warmup_steps:
            return schedules.linear_between(self.start_lr, self.end_lr, self.last_epoch / self.warmup_steps)
        if not isinstance(self.learning_rate, LRScheduler):
            return self.learning_rate
        self.learning_rate.step(self.last_epoch - self.warmup_steps)
        return self.learning_rate()

    def state_dict(self) -> dict[str, Any]:
        inner = self.learning_rate
        return super().state_dict() | (
            {"LinearWarmup_LR": inner.state_dict()} if isinstance(inner, LRScheduler) else {}
        )

    def set_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        super().set_state_dict(state_dict)
        if isinstance(self.learning_rate, LRScheduler) and "LinearWarmup_LR" in state_dict:
            self.learning_rate.set_state_dict(state_dict["LinearWarmup_LR"])


class OneCycleLR(LRScheduler):
    """Rises to `max_learning_rate`, then falls far below where it began."""

    def __init__(
        self,
        max_learning_rate: float,
        total_steps: int,
        divide_factor: float = 25.0,
        end_learning_rate: float = 0.0001,
        phase_pct: float = 0.3,
        anneal_strategy: str = "cos",
        three_phase: bool = False,
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        start, rise = max_learning_rate / divide_factor, phase_pct * total_steps - 1
        self._between = {"cos": schedules.cosine_between, "linear": schedules.linear_between}[anneal_strategy]
        fall = [(2 * rise, start)] if three_phase else []
        self._corners = [(0, start), (rise, max_learning_rate), *fall, (total_steps - 1, end_learning_rate)]
        self.total_steps = total_steps
        super().__init__(start, last_epoch, verbose)

    def get_lr(self) -> float:
        if self.last_epoch > self.total_steps:
            raise ValueError(f"OneCycleLR was stepped {self.last_epoch} times, but has {self.total_steps} total_steps.")
        phases = list(itertools.pairwise(self._corners))
        (first, start), (last, end) = next((phase for phase in phases if self.last_epoch <= phase[1][0]), phases[-1])
        return self._between(start, end, (self.last_epoch - first) / (last - first))


class CyclicLR(LRScheduler):
    """Moves up and down between two rates."""

    def __init__(
        self,
        base_learning_rate: float,
        max_learning_rate: float,
        step_size_up: int,
        step_size_down: int | None = None,
        mode: str = "triangular",
        exp_gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:
        self._up, self._down = step_size_up, step_size_down or step_size_up
        self._amplitude, self._scale = max_learning_rate - base_learning_rate, scale_fn
        self._decay = {"triangular": 1.0, "triangular2": 0.5, "exp_range": exp_gamma}[mode]
        self._by_step = mode == "exp_range" if scale_fn is None else scale_mode == "iterations"
        super().__init__(base_learning_rate, last_epoch, verbose)

    def get_lr(self) -> float:
        cycle, place = divmod(self.last_epoch, self._up + self._down)
        height = min(place / self._up, 1 - (place - self._up) / self._down)
        if self._scale is None:
            height *= self._decay ** (self.last_epoch if self._by_step else cycle)
        else:
            height *= self._scale(self.last_epoch if self._by_step else cycle + 1)
        return self.base_lr + self._amplitude * height


class ReduceOnPlateau(LRScheduler):
    """Multiplies the rate by `factor` when the value given to `step` has stopped improving."""

    def __init__(
        self,
        learning_rate: float,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float = 0,
        epsilon: float = 1e-8,
        verbose: bool = False,
    ) -> None:
        if mode not in ("min", "max") or threshold_mode not in ("rel", "abs") or factor >= 1:
            raise ValueError(
                "ReduceOnPlateau needs a mode of min or max, a threshold_mode of rel or abs, and a factor below 1."
            )
        self.mode, self.factor, self.patience, self.cooldown = mode, factor, patience, cooldown
        self.threshold, self.threshold_mode, self.min_lr, self.epsilon = threshold, threshold_mode, min_lr, epsilon
        self.base_lr = self.last_lr = float(learning_rate)
        self.last_epoch = self.cooldown_counter = self.num_bad_epochs = 0
        self.best: float | None = None
        self.verbose = verbose

    def state_keys(self) -> None:
        self.keys = ["cooldown_counter", "best", "num_bad_epochs", "last_epoch", "last_lr"]

    def step(self, metrics: float | Tensor | np.ndarray, epoch: int | None = None) -> None:  # type: ignore[override]
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        value, relative = np.asarray(metrics).item(), self.threshold_mode == "rel"
        if self.cooldown_counter:
            self.cooldown_counter -= 1
        elif self.best is None or schedules.improves(value, self.best, self.mode, self.threshold, relative=relative):
            self.best, self.num_bad_epochs = value, 0
        elif self.num_bad_epochs < self.patience:
            self.num_bad_epochs += 1
        else:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            if self.last_lr - (lowered := max(self.last_lr * self.factor, self.min_lr)) > self.epsilon:
                self._set(lowered)
