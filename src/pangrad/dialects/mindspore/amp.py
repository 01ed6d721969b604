"""Mixed precision and loss scaling. On a CPU every level computes in float32, which is the fastest there."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import EllipsisType

from pangrad.core import trees
from pangrad.core.device import CPU, get_default_device
from pangrad.core.trees import Tree
from pangrad.dialects.mindspore._arguments import choice
from pangrad.dialects.mindspore._declaring import public
from pangrad.dialects.mindspore._parameter import Parameter
from pangrad.dialects.mindspore._tensor import Tensor, as_tensor
from pangrad.dialects.mindspore._types import DTypeLike, float16, float32, native
from pangrad.dialects.mindspore.nn import _wrappers
from pangrad.dialects.mindspore.nn._cell import Cell
from pangrad.dialects.mindspore.nn._optimizer import Optimizer
from pangrad.optim import scaling

__all__ = [
    *("auto_mixed_precision", "build_train_network", "all_finite", "FixedLossScaleManager", "DynamicLossScaleManager"),
    *("StaticLossScaler", "DynamicLossScaler"),
]


@public
def all_finite(inputs: Sequence[Tensor]) -> Tensor:
    """Whether no element of these tensors is infinite or NaN."""
    return as_tensor(scaling.all_finite(inputs))


@public
def auto_mixed_precision(network: Cell, amp_level: str = "O0", dtype: DTypeLike | None = float16) -> Cell:
    """The network, which from level "O1" up computes its products in `dtype` on a GPU."""
    choice("auto_mixed_precision", "amp_level", amp_level, ("O0", "O1", "O2", "O3", "auto"))
    if amp_level != "O0" and get_default_device() is not CPU:
        network.to_float(dtype or float16)._output_type = native(float32)
    return network


@public(hints=("keep_batchnorm_fp32",))
def build_train_network(
    network: Cell,
    optimizer: Optimizer,
    loss_fn: Callable[..., Tensor] | None = None,
    level: str = "O0",
    boost_level: str = "O0",
    *,
    loss_scale_manager: FixedLossScaleManager | EllipsisType | None = ...,
    keep_batchnorm_fp32: bool = True,
    cast_model_type: DTypeLike | None = None,
) -> Cell:
    """A cell that trains one step at a level of precision. On a GPU, "O2" scales the loss by default."""
    choice("build_train_network", "boost_level", boost_level, ("O0",))
    if loss_scale_manager is ...:
        loss_scale_manager = DynamicLossScaleManager() if level == "O2" and get_default_device() is not CPU else None
    if level == "O0" and cast_model_type is not None:
        level = "O3"
    network = auto_mixed_precision(network, level, cast_model_type)
    network = network if loss_fn is None else _wrappers.WithLossCell(network, loss_fn)
    if loss_scale_manager is None:
        return _wrappers.TrainOneStepCell(network, optimizer).set_train()
    if (update := loss_scale_manager.get_update_cell()) is None:  # the optimizer's own loss_scale undoes it
        return _wrappers.TrainOneStepCell(network, optimizer, loss_scale_manager.get_loss_scale()).set_train()
    return _wrappers.TrainOneStepWithLossScaleCell(network, optimizer, update).set_train()


class FixedLossScaleManager:
    """One loss scale for all steps. With `drop_overflow_update`, a step that overflows is skipped."""

    def __init__(self, loss_scale: float = 128.0, drop_overflow_update: bool = True) -> None:
        self._scale, self._drops = loss_scale, drop_overflow_update

    def get_loss_scale(self) -> float:
        return self._scale

    def get_drop_overflow_update(self) -> bool:
        return self._drops

    def update_loss_scale(self, overflow: bool) -> None:
        """A fixed scale stays as it is."""

    def get_update_cell(self) -> _wrappers.FixedLossScaleUpdateCell | None:
        return _wrappers.FixedLossScaleUpdateCell(self._scale) if self._drops else None


class DynamicLossScaleManager(FixedLossScaleManager):
    """A loss scale that shrinks after an overflow, and grows after `scale_window` steps without one."""

    def __init__(self, init_loss_scale: float = 2**24, scale_factor: float = 2, scale_window: int = 2000) -> None:
        super().__init__(init_loss_scale)
        self.scale_factor, self.scale_window = scale_factor, scale_window
        self._good_steps = 0

    def update_loss_scale(self, overflow: bool) -> None:
        """Count a step, in which the gradients overflowed or didn't."""
        rule = _wrappers.scale_rule(
            self._scale, self.scale_factor, self.scale_window, self._good_steps % self.scale_window
        )
        rule.update(not overflow)
        self._scale, self._good_steps = rule.factor, rule.good_steps

    def get_update_cell(self) -> _wrappers.FixedLossScaleUpdateCell | None:
        return _wrappers.DynamicLossScaleUpdateCell(self._scale, self.scale_factor, self.scale_window)


class StaticLossScaler:
    """Scales a loss, and unscales its gradients, by one value."""

    def __init__(self, scale_value: float) -> None:
        self.scale_value = Parameter(Tensor(scale_value, float32), "scale_value")
        self._update: Cell = _wrappers.FixedLossScaleUpdateCell(scale_value)

    def scale(self, inputs: Tree) -> Tree:
        """The tensors times the scale."""
        return trees.map_tensors(lambda x: x * self.scale_value.to(x.dtype), inputs)

    def unscale(self, inputs: Tree) -> Tree:
        """The tensors divided by the scale."""
        return trees.map_tensors(lambda x: x / self.scale_value.to(x.dtype), inputs)

    def adjust(self, grads_finite: Tensor | bool) -> bool:
        """Count a step, whose gradients were finite or not."""
        self._update(self.scale_value, not grads_finite)
        return True


class DynamicLossScaler(StaticLossScaler):
    """A scaler whose `adjust` shrinks the scale after an overflow, and grows it after a calm `scale_window`."""

    def __init__(self, scale_value: float, scale_factor: float, scale_window: int) -> None:
        super().__init__(scale_value)
        self._update = _wrappers.DynamicLossScaleUpdateCell(scale_value, scale_factor, scale_window)
