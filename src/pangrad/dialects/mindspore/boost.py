"""Accumulating gradients over several steps."""

from __future__ import annotations

from collections.abc import Sequence

from pangrad.core.trees import Tree
from pangrad.dialects.kit import paths, public
from pangrad.dialects.mindspore._parameter import Parameter
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import int32
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.nn._optimizer import Optimizer
from pangrad.dialects.mindspore.ops._arrays import assign_add
from pangrad.dialects.mindspore.ops._composite import HyperMap

__all__ = ["GradientAccumulation", "gradient_accumulation_op", "gradient_clear_op"]


@public
def gradient_accumulation_op(accumulation_step: int, cumulative_grad: Tensor, grad: Tensor) -> Tensor:
    """Add a gradient's share of the mean over so many steps, in place."""
    return assign_add(cumulative_grad, grad / accumulation_step)


@public
def gradient_clear_op(cumulative_grad: Tensor) -> Tensor:
    """Set a sum of gradients to zero, in place."""
    return cumulative_grad.zero_()


class GradientAccumulation(Cell):
    """Called with each step's loss and gradients. Every `max_accumulation_step` calls, it updates by their mean."""

    def __init__(self, max_accumulation_step: int, optimizer: Optimizer) -> None:
        super().__init__()
        self._max_accumulation_step, self.optimizer = max_accumulation_step, optimizer
        self.weights, self.hyper_map = optimizer.parameters, HyperMap()
        self._grad_accumulation = self.weights.clone("grad_accumulation", "zeros")
        self._accumulation_step = Parameter(Tensor(0, int32), "accumulation_step")

    def construct(self, loss: Tree, grads: Sequence[Tensor]) -> Tree:
        for total, grad in zip(self._grad_accumulation, grads, strict=True):
            gradient_accumulation_op(self._max_accumulation_step, total, grad)
        if assign_add(self._accumulation_step, 1) >= self._max_accumulation_step:
            self.optimizer(self._grad_accumulation)
            for kept in (*self._grad_accumulation, self._accumulation_step):
                kept.zero_()
        return loss


paths(__name__, {"grad_accumulation": "pangrad.dialects.mindspore.boost"})
