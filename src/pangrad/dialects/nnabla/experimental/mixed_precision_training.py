"""Updates under a loss scale that adapts."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pangrad.dialects.nnabla._arrays import NdArray
from pangrad.dialects.nnabla._solver import Solver
from pangrad.dialects.nnabla._variable import Variable
from pangrad.dialects.nnabla.communicators import Communicator
from pangrad.optim.scaling import LossScale

__all__ = ["DynamicLossScalingUpdater"]

_MAX_TRIES = 101


class DynamicLossScalingUpdater:
    """`update` feeds data and takes a step. After an overflow it shrinks the scale and tries again, on new data."""

    def __init__(
        self, solver: Solver, loss: Variable, data_feeder: Callable[[], object] = lambda: None, scale: float = 8.0,
        scaling_factor: float = 2.0, N: int = 2000, clear_buffer: bool = True, accum_grad: int = 1,
        weight_decay: float | None = None, comm: Communicator | None = None, grads: Sequence[NdArray] = (),
    ) -> None:  # fmt: skip
        self.solver, self.loss, self.data_feeder, self.comm, self.grads = solver, loss, data_feeder, comm, grads
        self.scale, self.scaling_factor, self.N = scale, scaling_factor, N
        self.clear_buffer, self.accum_grad, self.weight_decay = clear_buffer, accum_grad, weight_decay
        self._good_steps = -1  # NNabla waits a step longer after the start or an overflow than after a rise

    def update(self) -> None:
        for _ in range(_MAX_TRIES):
            finite = self._find_gradients()
            if finite:
                self.solver.scale_grad(1 / self.scale)
                if self.weight_decay is not None:
                    self.solver.weight_decay(self.weight_decay)
                self.solver.update()
            scale = LossScale(self.scale, self.scaling_factor, 1 / self.scaling_factor, self.N + 1, self._good_steps)
            scale.update(finite)
            self.scale, self._good_steps = scale.factor, scale.good_steps if finite else -1
            if finite:
                return

    def _find_gradients(self) -> bool:
        self.solver.zero_grad()
        for _ in range(self.accum_grad):
            self.data_feeder()
            self.loss.forward()
            self.loss.backward(self.scale, clear_buffer=self.clear_buffer)
        if self.comm and self.grads:
            self.comm.all_reduce(self.grads)
        return not self.solver.check_inf_or_nan_grad()
