"""`torch.optim.lr_scheduler`: the native schedulers under PyTorch's names."""

from __future__ import annotations

import math
from collections import Counter
from typing import Any

from pangrad.dialects.declare import publish
from pangrad.optim import lr_scheduler as native

__all__ = list(native.__all__)


class LRScheduler(native.LRScheduler):
    _get_lr_called_within_step = False  # people's own schedulers read it

    def __init__(self, *args: Any, verbose: Any = False, **options: Any) -> None:
        """Older programs pass `verbose`, which only made PyTorch print each change of rate."""
        super().__init__(*args, **options)

    def _move(self, epoch: Any) -> None:
        self._get_lr_called_within_step = True
        try:
            super()._move(epoch)
        finally:
            self._get_lr_called_within_step = False

    def state_dict(self) -> dict[str, Any]:
        """In the original's form, which its schedulers take in place of their own settings."""
        state = super().state_dict()
        if isinstance(self, native.MultiStepLR):
            state["milestones"] = Counter(self.milestones)
        elif isinstance(self, native.ReduceLROnPlateau):
            state["mode_worse"] = math.inf if self.mode == "min" else -math.inf
        return state


_LRScheduler = LRScheduler


def _scheduler(kind: type) -> Any:
    return type(kind.__name__, (LRScheduler, kind), {"__module__": __name__, "__doc__": kind.__doc__})


ChainedScheduler = _scheduler(native.ChainedScheduler)
ConstantLR = _scheduler(native.ConstantLR)
CosineAnnealingLR = _scheduler(native.CosineAnnealingLR)
CosineAnnealingWarmRestarts = _scheduler(native.CosineAnnealingWarmRestarts)
CyclicLR = _scheduler(native.CyclicLR)
ExponentialLR = _scheduler(native.ExponentialLR)
LambdaLR = _scheduler(native.LambdaLR)
LinearLR = _scheduler(native.LinearLR)
MultiplicativeLR = _scheduler(native.MultiplicativeLR)
MultiStepLR = _scheduler(native.MultiStepLR)
OneCycleLR = _scheduler(native.OneCycleLR)
PolynomialLR = _scheduler(native.PolynomialLR)
ReduceLROnPlateau = _scheduler(native.ReduceLROnPlateau)
SequentialLR = _scheduler(native.SequentialLR)
StepLR = _scheduler(native.StepLR)

publish("torch.optim.lr_scheduler", *(globals()[name] for name in __all__))
