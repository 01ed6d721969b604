"""`torch.optim.lr_scheduler`. Older programs pass `verbose`, which only made PyTorch print each change of rate."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pangrad.dialects.kit import hints, publish
from pangrad.dialects.torch.optim.optimizer import Optimizer
from pangrad.optim import lr_scheduler as native
from pangrad.optim.lr_scheduler.cycles import PerGroup

Factor = Callable[[int], float]


class LRScheduler(native.LRScheduler):
    """Sets an optimizer's rates: at once when it is made, then at each `step()`. A subclass defines `get_lr`."""

    _get_lr_called_within_step = False  # people's own schedulers read it

    @hints("verbose")
    def __init__(self, optimizer: Optimizer, last_epoch: int = -1, verbose: bool = False) -> None:
        super().__init__(optimizer, last_epoch)

    @contextmanager
    def _stepping(self) -> Iterator[None]:
        self._get_lr_called_within_step = True
        try:
            yield
        finally:
            self._get_lr_called_within_step = False

    def _move(self, epoch: int | None) -> None:
        with self._stepping():
            super()._move(epoch)


_LRScheduler = LRScheduler
# For the schedulers that began as copies of the original's.
_enable_get_lr_call = LRScheduler._stepping
EPOCH_DEPRECATION_WARNING = "Call scheduler.step() without an epoch."


class LambdaLR(native.LambdaLR, LRScheduler):
    """Sets the rate to the first one times `lr_lambda(epoch)`."""

    @hints("verbose")
    def __init__(
        self, optimizer: Optimizer, lr_lambda: Factor | Sequence[Factor], last_epoch: int = -1, verbose: bool = False
    ) -> None:
        super().__init__(optimizer, lr_lambda, last_epoch)


class MultiplicativeLR(native.MultiplicativeLR, LRScheduler):
    """Multiplies the current rate by `lr_lambda(epoch)`."""

    @hints("verbose")
    def __init__(
        self, optimizer: Optimizer, lr_lambda: Factor | Sequence[Factor], last_epoch: int = -1, verbose: bool = False
    ) -> None:
        super().__init__(optimizer, lr_lambda, last_epoch)


class StepLR(native.StepLR, LRScheduler):
    """Multiplies the rate by `gamma` every `step_size` epochs.

    Example:
        >>> optimizer = torch.optim.SGD(nn.Linear(4, 1).parameters(), lr=0.1)
        >>> scheduler = torch.optim.lr_scheduler.StepLR(optimizer, step_size=1, gamma=0.5)
        >>> optimizer.step()
        >>> scheduler.step()
        >>> scheduler.get_last_lr()
        [0.05]
    """

    @hints("verbose")
    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        super().__init__(optimizer, step_size, gamma, last_epoch)


class MultiStepLR(native.MultiStepLR, LRScheduler):
    """Multiplies the rate by `gamma` at each of the `milestones`."""

    @hints("verbose")
    def __init__(
        self, optimizer: Optimizer, milestones: Iterable[int], gamma: float = 0.1, last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(optimizer, milestones, gamma, last_epoch)

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"milestones": Counter(self.milestones)}  # as the original holds them


class ExponentialLR(native.ExponentialLR, LRScheduler):
    """Multiplies the rate by `gamma` every epoch."""

    @hints("verbose")
    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1, verbose: bool = False) -> None:
        super().__init__(optimizer, gamma, last_epoch)


class ConstantLR(native.ConstantLR, LRScheduler):
    """Holds the rate at `factor` of its value for the first `total_iters` epochs."""

    @hints("verbose")
    def __init__(
        self, optimizer: Optimizer, factor: float = 1 / 3, total_iters: int = 5, last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(optimizer, factor, total_iters, last_epoch)


class LinearLR(native.LinearLR, LRScheduler):
    """Moves the rate from `start_factor` to `end_factor` of its value over `total_iters` epochs."""

    @hints("verbose")
    def __init__(
        self, optimizer: Optimizer, start_factor: float = 1 / 3, end_factor: float = 1.0, total_iters: int = 5,
        last_epoch: int = -1, verbose: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(optimizer, start_factor, end_factor, total_iters, last_epoch)


class PolynomialLR(native.PolynomialLR, LRScheduler):
    """Lowers the rate to zero over `total_iters` epochs, as a `power` of the time left."""

    @hints("verbose")
    def __init__(
        self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(optimizer, total_iters, power, last_epoch)


class CosineAnnealingLR(native.CosineAnnealingLR, LRScheduler):
    """Follows a cosine, which reaches `eta_min` after `T_max` epochs and then rises again."""

    @hints("verbose")
    def __init__(
        self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1, verbose: bool = False
    ) -> None:
        super().__init__(optimizer, T_max, eta_min, last_epoch)


class CosineAnnealingWarmRestarts(native.CosineAnnealingWarmRestarts, LRScheduler):
    """Half cosines from the first rate to `eta_min`: one of `T_0` steps, then each `T_mult` times as long."""

    @hints("verbose")
    def __init__(
        self, optimizer: Optimizer, T_0: int, T_mult: int = 1, eta_min: float = 0.0, last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(optimizer, T_0, T_mult, eta_min, last_epoch)

    def _move(self, epoch: float | None) -> None:
        if epoch is None and self.T_cur + 1 >= 2 * self.T_i:  # a late `last_epoch` restarts just once
            self.T_cur = self.T_i + (self.T_cur + 1) % self.T_i - 1
        with self._stepping():
            super()._move(epoch)


class CyclicLR(native.CyclicLR, LRScheduler):
    """Moves the rate up and down between `base_lr` and `max_lr`, and the momentum the other way.

    The height stays ("triangular"), halves each cycle ("triangular2"), falls by `gamma` each step ("exp_range"), or
    is scaled by `scale_fn` of the cycle or the step.
    """

    @hints("verbose")
    def __init__(
        self, optimizer: Optimizer, base_lr: PerGroup, max_lr: PerGroup, step_size_up: int = 2000,
        step_size_down: int | None = None, mode: str = "triangular", gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None, scale_mode: str = "cycle", cycle_momentum: bool = True,
        base_momentum: PerGroup = 0.8, max_momentum: PerGroup = 0.9, last_epoch: int = -1, verbose: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            optimizer, base_lr, max_lr, step_size_up, step_size_down, mode, gamma, scale_fn, scale_mode, cycle_momentum,
            base_momentum, max_momentum, last_epoch,
        )  # fmt: skip


class OneCycleLR(native.OneCycleLR, LRScheduler):
    """Raises the rate from `max_lr / div_factor` to `max_lr`, then lowers it to `final_div_factor` below the first.

    The momentum moves the other way. Step it after each batch.
    """

    @hints("verbose")
    def __init__(
        self, optimizer: Optimizer, max_lr: PerGroup, total_steps: int | None = None, epochs: int | None = None,
        steps_per_epoch: int | None = None, pct_start: float = 0.3, anneal_strategy: str = "cos",
        cycle_momentum: bool = True, base_momentum: PerGroup = 0.85, max_momentum: PerGroup = 0.95,
        div_factor: float = 25.0, final_div_factor: float = 1e4, three_phase: bool = False, last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(
            optimizer, max_lr, total_steps, epochs, steps_per_epoch, pct_start, anneal_strategy, cycle_momentum,
            base_momentum, max_momentum, div_factor, final_div_factor, three_phase, last_epoch,
        )  # fmt: skip


class ReduceLROnPlateau(native.ReduceLROnPlateau, LRScheduler):
    """Multiplies the rate by `factor` when the metric given to `step` has not improved for over `patience` epochs."""

    @hints("verbose")
    def __init__(
        self, optimizer: Optimizer, mode: str = "min", factor: float = 0.1, patience: int = 10, threshold: float = 1e-4,
        threshold_mode: str = "rel", cooldown: int = 0, min_lr: float | Sequence[float] = 0, eps: float = 1e-8,
        verbose: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(optimizer, mode, factor, patience, threshold, threshold_mode, cooldown, min_lr, eps)

    @property
    def in_cooldown(self) -> bool:
        return self.cooldown_counter > 0

    def state_dict(self) -> dict[str, Any]:
        return super().state_dict() | {"mode_worse": math.inf if self.mode == "min" else -math.inf}


class SequentialLR(native.SequentialLR, LRScheduler):
    """Runs one scheduler after another, changing at the `milestones`."""

    @hints("verbose")
    def __init__(
        self, optimizer: Optimizer, schedulers: Sequence[LRScheduler], milestones: Sequence[int], last_epoch: int = -1,
        verbose: bool = False,
    ) -> None:  # fmt: skip
        super().__init__(optimizer, schedulers, milestones, last_epoch)


class ChainedScheduler(native.ChainedScheduler, LRScheduler):
    """Steps several schedulers in turn, so that their factors multiply."""


__all__ = publish(
    "torch.optim.lr_scheduler", LRScheduler, LambdaLR, MultiplicativeLR, StepLR, MultiStepLR, ExponentialLR, ConstantLR,
    LinearLR, PolynomialLR, CosineAnnealingLR, CosineAnnealingWarmRestarts, CyclicLR, OneCycleLR, ReduceLROnPlateau,
    SequentialLR, ChainedScheduler,
)  # fmt: skip
