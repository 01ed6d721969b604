"""Optimizers that work on top of another."""

from __future__ import annotations

import contextlib
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Unpack

from pangrad import ops
from pangrad.dialects.kit import hints
from pangrad.dialects.paddle._tensor import Tensor, to_tensor
from pangrad.dialects.paddle.optimizer import LBFGS, Optimizer
from pangrad.optim import rules

if TYPE_CHECKING:
    from pangrad.dialects.paddle.optimizer._base import Group, Row

__all__ = ["LBFGS", "LookAhead", "ModelAverage"]


class LookAhead(Optimizer):
    """After every `k` steps of the inner optimizer, the weights go only `alpha` of the way that those steps went."""

    _slots = ("slow",)

    def __init__(self, inner_optimizer: Optimizer, alpha: float = 0.5, k: int = 5, name: str | None = None) -> None:
        super().__init__(alpha, inner_optimizer._parameter_list, name=name)
        self.inner_optimizer, self.alpha, self.k = inner_optimizer, alpha, k

    def step(self) -> None:
        self.inner_optimizer.step()
        super().step()

    def _progress(self, group: Group, steps: int) -> dict[str, float]:
        return {"steps": steps}

    def _steps_at(self, group: Group, power: float) -> int:
        return int(power)

    def _update(self, rows: list[Row], group: Group, lr: float, step: int, **penalty: Unpack[rules.Common]) -> None:
        pairs = [(slow, weight) for weight, _, slow in rows]
        if step == 1:
            rules.moving_average(pairs, decay=0.0)
        if step % self.k == 0:
            rules.moving_average(pairs, decay=1 - self.alpha)
            for slow, weight in pairs:
                weight.copy_(slow)


class ModelAverage:
    """Averages the weights over the last one or two windows of steps, for `apply` to put in their place.

    A window ends once it holds `average_window_rate` of all steps so far, within the two limits.
    """

    def __init__(
        self,
        average_window_rate: float,
        parameters: Iterable[Tensor] | None = None,
        min_average_window: int = 10000,
        max_average_window: int = 10000,
        name: str | None = None,
    ) -> None:
        if parameters is None:
            raise TypeError("ModelAverage needs a list of parameters, as in parameters=model.parameters().")
        self._weights = [x for x in parameters if not x.stop_gradient]
        self._rate, self._least, self._most = average_window_rate, min_average_window, max_average_window
        self._older = self._sums = [ops.zeros_like(x) for x in self._weights]
        self._steps = self._older_count = self._count = 0
        self._kept: list[Tensor] = []

    def step(self) -> None:
        self._sums = [total + x.detach() for total, x in zip(self._sums, self._weights, strict=True)]
        self._steps, self._count = self._steps + 1, self._count + 1
        if self._count >= max(self._least, min(self._most, int(self._steps * self._rate))):
            self._older, self._older_count = self._sums, self._count
            self._sums, self._count = [ops.zeros_like(x) for x in self._weights], 0

    @hints("loss")
    def minimize(self, loss: Tensor) -> None:
        self.step()

    def clear_grad(self, set_to_zero: bool = True) -> None:
        for weight in self._weights:
            weight.clear_grad(set_to_zero)

    @hints("executor")
    @contextlib.contextmanager
    def apply(self, executor: None = None, need_restore: bool = True) -> Iterator[None]:
        """A context in which the weights are their averages."""
        if not self._steps:
            raise RuntimeError("ModelAverage has no average before its first step.")
        self._kept = [to_tensor(x, place=x.place) for x in self._weights]
        for weight, older, newer in zip(self._weights, self._older, self._sums, strict=True):
            weight.set_value((older + newer) / (self._older_count + self._count))
        try:
            yield
        finally:
            if need_restore:
                self.restore()

    @hints("executor")
    def restore(self, executor: None = None) -> None:
        for weight, value in zip(self._weights, self._kept, strict=False):
            weight.set_value(value)
