"""Cells that join a network to its loss and its optimizer."""

from __future__ import annotations

from typing import Any

from pangrad import distributed, ops
from pangrad.core.recording import recorded
from pangrad.dialects.mindspore._gradients import GradOperation, differentiate
from pangrad.dialects.mindspore._parameter import Parameter
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import float32, int32
from pangrad.dialects.mindspore.communication import group_named
from pangrad.dialects.mindspore.context import get_auto_parallel_context
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.distributed.replicas import in_buckets


class WithLossCell(Cell):
    def __init__(self, backbone: Cell, loss_fn: Any) -> None:
        super().__init__(auto_prefix=False)
        self._backbone, self._loss_fn = backbone, loss_fn

    @property
    def backbone_network(self) -> Cell:
        return self._backbone

    def construct(self, data: Any, label: Any) -> Any:
        return self._loss_fn(self._backbone(data), label)


class WithEvalCell(Cell):
    def __init__(self, network: Cell, loss_fn: Any, add_cast_fp32: bool = False) -> None:
        super().__init__(auto_prefix=False)
        self._network, self._loss_fn, self.add_cast_fp32 = network, loss_fn, add_cast_fp32

    def construct(self, data: Any, label: Any) -> tuple[Any, Any, Any]:
        outputs = self._network(data)
        outputs = outputs.to(float32) if self.add_cast_fp32 else outputs
        return self._loss_fn(outputs, label), outputs, label


class DistributedGradReducer(Cell):
    """The sum of all ranks' gradients, divided by `degree` if `mean` is set."""

    def __init__(
        self, parameters: Any = None, mean: Any = None, degree: Any = None, fusion_type: int = 1, group: Any = None
    ) -> None:
        super().__init__()
        self._group = group_named(group)
        mean = get_auto_parallel_context("gradients_mean") if mean is None else mean
        self._divisor = (degree or self._group.size) if mean else 1

    def construct(self, grads: Any) -> Any:
        if self._group.size == self._divisor == 1:
            return grads
        return tuple(in_buckets(lambda x: distributed.all_reduce(x, group=self._group) / self._divisor, grads))


class TrainOneStepCell(Cell):
    """Forward, backward and update, recorded and run as one program. So is a subclass's own `construct`."""

    def __init__(self, network: Cell, optimizer: Any, sens: float | None = None, return_grad: bool = False) -> None:
        super().__init__(auto_prefix=False)
        self.network, self.optimizer, self.weights = network, optimizer, optimizer.parameters
        self.sens, self.return_grad = 1.0 if sens is None else sens, return_grad
        self.grad = GradOperation(get_by_list=True, sens_param=True)
        self.reducer_flag = get_auto_parallel_context("parallel_mode") == "data_parallel"
        self.grad_reducer = DistributedGradReducer(self.weights) if self.reducer_flag else lambda grads: grads
        if self.reducer_flag:
            distributed.broadcast_in_place(self.weights)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return recorded(super().__call__, *args, **kwargs)

    def construct(self, *inputs: Any) -> Any:
        loss, _, grads = differentiate(self.network, inputs, {}, (), self.weights, seeds=self.sens)
        grads = self.grad_reducer(grads)
        self.optimizer(grads)
        if self.return_grad:
            return loss, {weight.name: grad for weight, grad in zip(self.weights, grads, strict=True)}
        return loss


class FixedLossScaleUpdateCell(Cell):
    def __init__(self, loss_scale_value: float) -> None:
        super().__init__()
        self.loss_scale_value = loss_scale_value

    def get_loss_scale(self) -> float:
        return self.loss_scale_value

    def construct(self, loss_scale: Parameter, overflow: Any) -> Any:
        return overflow


class DynamicLossScaleUpdateCell(FixedLossScaleUpdateCell):
    """Shrinks the scale after an overflow, and grows it after `scale_window` steps without one."""

    def __init__(self, loss_scale_value: float, scale_factor: float, scale_window: int) -> None:
        super().__init__(loss_scale_value)
        self.scale_factor, self.scale_window = scale_factor, scale_window
        self.cur_iter = Parameter(Tensor(1, int32), "current_iterator_step")
        self.last_overflow_iter = Parameter(Tensor(0, int32), "last_overflow_iterator_step")

    def construct(self, loss_scale: Parameter, overflow: Any) -> Any:
        if overflow or self.cur_iter - self.last_overflow_iter >= self.scale_window:
            scale = float(loss_scale)
            loss_scale.set_data(max(scale / self.scale_factor, 1.0) if overflow else scale * self.scale_factor)
            self.last_overflow_iter.set_data(self.cur_iter)
        self.cur_iter.set_data(self.cur_iter + 1)
        return overflow


class TrainOneStepWithLossScaleCell(TrainOneStepCell):
    """Returns the loss, whether a gradient overflowed (so that the update was skipped), and the scale."""

    def __init__(self, network: Cell, optimizer: Any, scale_sense: Any) -> None:
        super().__init__(network, optimizer)
        self.loss_scaling_manager = scale_sense if isinstance(scale_sense, Cell) else None
        scale = scale_sense.get_loss_scale() if isinstance(scale_sense, Cell) else scale_sense
        self.scale_sense = Parameter(Tensor(scale, float32), "scale_sense")

    def set_sense_scale(self, sens: Any) -> None:
        self.scale_sense.set_data(sens)

    def construct(self, *inputs: Any) -> Any:
        scale = self.scale_sense.value()
        loss, _, grads = differentiate(self.network, inputs, {}, (), self.weights, seeds=scale)
        grads = self.grad_reducer(grads)
        overflow = ~all_finite(grads)
        if self.loss_scaling_manager is not None:
            self.loss_scaling_manager(self.scale_sense, overflow)
        if not overflow:
            self.optimizer([grad / scale for grad in grads])
        return loss, overflow, scale


def all_finite(inputs: Any) -> Any:
    return ops.all(ops.stack([ops.all(ops.isfinite(x)) for x in inputs]))


INTERNAL = ("all_finite",)
