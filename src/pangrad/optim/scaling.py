"""Dynamic loss scaling, which keeps small gradients from rounding to zero in float16."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.recording import recorded
from pangrad.core.tensor import BaseTensor, TensorT
from pangrad.optim.clipping import scale_

_LARGEST_FLOAT32 = (2 - 2**-23) * 2.0**127


def all_finite(gradients: Iterable[BaseTensor]) -> BaseTensor:
    """Whether no value of these, which are on one device, overflowed. Nothing is read yet."""
    return reduce(ops.logical_and, [ops.all(ops.isfinite(x)) for x in gradients])


@dataclass
class LossScale:
    """A factor that shrinks after `patience` overflows in a row, and grows after `interval` steps in a row without one.

    It never shrinks below `least`. A framework that keeps the factor and the count in variables of its own makes one of
    these from them, calls `update`, and writes them back.
    """

    factor: float = 2.0**16
    growth: float = 2.0
    backoff: float = 0.5
    interval: int = 2000
    good_steps: int = 0
    least: float = 0.0
    patience: int = 1
    bad_steps: int = 0

    def __post_init__(self) -> None:
        if not (self.factor > 0 and self.growth > 1 and 0 < self.backoff < 1):
            raise ValueError(
                "A loss scale needs a positive start, a growth above 1 and a backoff from 0 to 1, "
                f"not {self.factor}, {self.growth} and {self.backoff}."
            )

    def scaled(self, loss: TensorT) -> TensorT:
        """At least float32, since float16 can't hold the usual factors."""
        return ops.astype(loss, dtypes.working(loss._spec.dtype), copy=False) * self.factor

    def unscale_(self, gradients: Iterable[BaseTensor]) -> list[BaseTensor]:
        """Divide in place. Returns, for each device, whether all its gradients are finite; nothing is read yet."""
        by_device = defaultdict(list)
        for gradient in gradients:
            by_device[gradient._spec.device].append(gradient)
        with ops.no_grad():
            return recorded(lambda: [self._unscale_together(group) for group in by_device.values()])

    def _unscale_together(self, gradients: list[BaseTensor]) -> BaseTensor:
        scale_(gradients, 1 / self.factor if self.factor else float("inf"))
        return all_finite(gradients)

    def update(self, finite: bool) -> None:
        """Count a step whose gradients were `finite`, or overflowed."""
        self.good_steps, self.bad_steps = (self.good_steps + 1, 0) if finite else (0, self.bad_steps + 1)
        if self.bad_steps >= self.patience:
            self.factor, self.bad_steps = max(self.factor * self.backoff, self.least), 0
        elif finite and self.good_steps >= self.interval:
            self.good_steps = 0
            if self.factor * self.growth <= _LARGEST_FLOAT32:
                self.factor *= self.growth
