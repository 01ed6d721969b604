"""Cells that join a network to its loss and its optimizer."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from pangrad import distributed
from pangrad.core.recording import recorded
from pangrad.core.trees import Tree
from pangrad.dialects.kit import hints
from pangrad.dialects.mindspore._gradients import GradOperation, differentiate
from pangrad.dialects.mindspore._parameter import Parameter
from pangrad.dialects.mindspore._tensor import Tensor, as_tensor
from pangrad.dialects.mindspore._types import float32, int32
from pangrad.dialects.mindspore.communication import group_named
from pangrad.dialects.mindspore.context import get_auto_parallel_context
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.nn._optimizer import Optimizer, Parameters
from pangrad.dialects.mindspore.ops._composite import HyperMap
from pangrad.distributed.replicas import in_buckets
from pangrad.optim.scaling import LossScale, all_finite


class WithLossCell(Cell):
    """A network and its loss as one cell, which is called with data and labels."""

    def __init__(self, backbone: Cell, loss_fn: Callable[..., Tensor]) -> None:
        super().__init__(auto_prefix=False)
        self._backbone, self._loss_fn = backbone, loss_fn

    @property
    def backbone_network(self) -> Cell:
        return self._backbone

    def construct(self, data: Tensor, label: Tensor) -> Tree:
        return self._loss_fn(self._backbone(data), label)


class WithEvalCell(Cell):
    """A network and its loss as one cell, which returns the loss, the outputs and the labels."""

    def __init__(self, network: Cell, loss_fn: Callable[..., Tensor], add_cast_fp32: bool = False) -> None:
        super().__init__(auto_prefix=False)
        self._network, self._loss_fn, self.add_cast_fp32 = network, loss_fn, add_cast_fp32

    def construct(self, data: Tensor, label: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        outputs = self._network(data)
        outputs = outputs.to(float32) if self.add_cast_fp32 else outputs
        return self._loss_fn(outputs, label), outputs, label


class ForwardValueAndGrad(Cell):
    """A cell that gives a network's output, and the gradients that a `GradOperation` with these options would."""

    def __init__(
        self,
        network: Cell,
        weights: Sequence[Parameter] | None = None,
        get_all: bool = False,
        get_by_list: bool = False,
        sens_param: bool = False,
    ) -> None:
        super().__init__(auto_prefix=False)
        self.network, self.weights = network, weights
        self.grad = GradOperation(get_all, get_by_list, sens_param)

    def construct(self, *inputs: Tensor) -> tuple[Tree, Tree]:
        return self.grad._with_value(self.network, self.weights)(*inputs)


class ParameterUpdate(Cell):
    """Writes its input into a parameter."""

    def __init__(self, param: Parameter) -> None:
        super().__init__(auto_prefix=False)
        self._param = param

    def construct(self, x: Tensor) -> Tensor:
        self._param.copy_(x)
        return x


class DistributedGradReducer(Cell):
    """The sum of all ranks' gradients, divided by `degree` if `mean` is set."""

    @hints("parameters", "fusion_type")
    def __init__(
        self,
        parameters: Parameters | None = None,
        mean: bool | None = None,
        degree: int | None = None,
        fusion_type: int = 1,
        group: str | None = None,
    ) -> None:
        super().__init__()
        self._group = group_named(group)
        mean = get_auto_parallel_context("gradients_mean") if mean is None else mean
        self._divisor = (degree or self._group.size) if mean else 1

    def construct(self, grads: Sequence[Tensor]) -> Tree:
        if self._group.size == self._divisor == 1:
            return grads
        return tuple(in_buckets(lambda x: distributed.all_reduce(x, group=self._group) / self._divisor, grads))


class TrainOneStepCell(Cell):
    """Forward, backward and update, recorded and run as one program. So is a subclass's own `construct`.

    step = nn.TrainOneStepCell(nn.WithLossCell(net, loss_fn), optimizer).set_train()
    loss = step(images, labels)
    """

    def __init__(
        self, network: Cell, optimizer: Optimizer, sens: float | None = None, return_grad: bool = False
    ) -> None:
        super().__init__(auto_prefix=False)
        self.network, self.optimizer, self.weights = network, optimizer, optimizer.parameters
        network.set_grad()
        self.sens, self.return_grad = 1.0 if sens is None else sens, return_grad
        self.grad = GradOperation(get_by_list=True, sens_param=True)
        self.reducer_flag = get_auto_parallel_context("parallel_mode") == "data_parallel"
        self.grad_reducer = DistributedGradReducer(self.weights) if self.reducer_flag else lambda grads: grads
        if self.reducer_flag:
            distributed.broadcast_in_place(self.weights)

    def __call__(self, *args: Tree, **kwargs: Tree) -> Tree:
        return recorded(super().__call__, *args, **kwargs)

    def construct(self, *inputs: Tensor) -> Tree:
        loss, _, grads = differentiate(self.network, inputs, {}, (), self.weights, seeds=self.sens)
        grads = self.grad_reducer(grads)
        self.optimizer(grads)
        if self.return_grad:
            return loss, {weight.name: grad for weight, grad in zip(self.weights, grads, strict=True)}
        return loss


class FixedLossScaleUpdateCell(Cell):
    """Leaves the loss scale as it is."""

    def __init__(self, loss_scale_value: float) -> None:
        super().__init__()
        self.loss_scale_value = loss_scale_value

    def get_loss_scale(self) -> float:
        return self.loss_scale_value

    @hints("loss_scale")
    def construct(self, loss_scale: Parameter, overflow: Tensor | bool) -> Tensor | bool:
        return overflow


class DynamicLossScaleUpdateCell(FixedLossScaleUpdateCell):
    """Shrinks the scale after an overflow, and grows it after `scale_window` steps without one."""

    def __init__(self, loss_scale_value: float, scale_factor: float, scale_window: int) -> None:
        super().__init__(loss_scale_value)
        self.scale_factor, self.scale_window = scale_factor, scale_window
        self.cur_iter = Parameter(Tensor(1, int32), "current_iterator_step")
        self.last_overflow_iter = Parameter(Tensor(0, int32), "last_overflow_iterator_step")

    def construct(self, loss_scale: Parameter, overflow: Tensor | bool) -> Tensor | bool:
        calm = int(self.cur_iter - self.last_overflow_iter) - 1
        rule = scale_rule(float(loss_scale), self.scale_factor, self.scale_window, calm)
        rule.update(not overflow)
        if not rule.good_steps:
            loss_scale.set_data(rule.factor)
            self.last_overflow_iter.set_data(self.cur_iter)
        self.cur_iter.set_data(self.cur_iter + 1)
        return overflow


class TrainOneStepWithLossScaleCell(TrainOneStepCell):
    """Returns the loss, whether a gradient overflowed (so that the update was skipped), and the scale."""

    hyper_map = HyperMap()

    def __init__(self, network: Cell, optimizer: Optimizer, scale_sense: Tensor | FixedLossScaleUpdateCell) -> None:
        super().__init__(network, optimizer)
        self.loss_scaling_manager = scale_sense if isinstance(scale_sense, Cell) else None
        scale = scale_sense.get_loss_scale() if isinstance(scale_sense, Cell) else scale_sense
        self.scale_sense = Parameter(Tensor(scale, float32), "scale_sense")

    @hints("pre_cond")
    def start_overflow_check(self, pre_cond: Tensor, compute_input: Tree) -> tuple[bool, Tree]:
        """A status for `get_overflow_status`, which needs none, and `compute_input`."""
        return False, compute_input

    @hints("status")
    def get_overflow_status(self, status: object, compute_output: Sequence[Tensor]) -> Tensor:
        """Whether any of these gradients is infinite or NaN."""
        return as_tensor(~all_finite(compute_output))

    def process_loss_scale(self, overflow: Tensor) -> Tensor:
        """Update the scale after a step, and pass on whether that overflowed."""
        return overflow if self.loss_scaling_manager is None else self.loss_scaling_manager(self.scale_sense, overflow)

    def set_sense_scale(self, sens: Tensor) -> None:
        self.scale_sense.set_data(sens)

    def construct(self, *inputs: Tensor) -> Tree:
        scale = self.scale_sense.value()
        loss, _, grads = differentiate(self.network, inputs, {}, (), self.weights, seeds=scale)
        grads = self.grad_reducer(grads)
        overflow = self.process_loss_scale(self.get_overflow_status(None, grads))
        if not overflow:
            self.optimizer([grad / scale for grad in grads])
        return loss, overflow, scale


def scale_rule(scale: float, factor: float, window: int, good_steps: int = 0) -> LossScale:
    """MindSpore's: down by `factor` after an overflow, but not below 1; up by it after `window` steps without one."""
    rule = LossScale(scale, interval=window, good_steps=good_steps, least=1.0)
    rule.growth, rule.backoff = factor, 1 / factor  # which here may be 1
    return rule
