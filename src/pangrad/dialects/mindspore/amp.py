"""Mixed precision and loss scaling. On a CPU every level computes in float32, which is the fastest there."""

from __future__ import annotations

from typing import Any

from pangrad.api.autograd import map_tensors
from pangrad.core.device import CPU, get_default_device
from pangrad.dialects.mindspore._arguments import choice
from pangrad.dialects.mindspore._parameter import Parameter
from pangrad.dialects.mindspore._tensor import Tensor
from pangrad.dialects.mindspore._types import float16, float32, native
from pangrad.dialects.mindspore.nn import _wrappers

__all__ = [
    *("auto_mixed_precision", "build_train_network", "all_finite", "FixedLossScaleManager", "DynamicLossScaleManager"),
    *("StaticLossScaler", "DynamicLossScaler"),
]
all_finite = _wrappers.all_finite


def auto_mixed_precision(network: Any, amp_level: str = "O0", dtype: Any = None) -> Any:
    choice("auto_mixed_precision", "amp_level", amp_level, ("O0", "O1", "O2", "O3", "auto"))
    if amp_level != "O0" and get_default_device() is not CPU:
        network.to_float(dtype or float16)._output_type = native(float32)
    return network


def build_train_network(
    network: Any,
    optimizer: Any,
    loss_fn: Any = None,
    level: str = "O0",
    boost_level: str = "O0",
    *,
    loss_scale_manager: Any = ...,
    keep_batchnorm_fp32: bool = True,
    cast_model_type: Any = None,
) -> Any:
    """Normalization stays in float32 at every level. On a GPU, "O2" scales the loss unless it is told otherwise."""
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
    def __init__(self, loss_scale: float = 128.0, drop_overflow_update: bool = True) -> None:
        self._scale, self._drops = loss_scale, drop_overflow_update

    def get_loss_scale(self) -> float:
        return self._scale

    def get_drop_overflow_update(self) -> bool:
        return self._drops

    def update_loss_scale(self, overflow: bool) -> None:
        """A fixed scale stays as it is."""

    def get_update_cell(self) -> Any:
        return _wrappers.FixedLossScaleUpdateCell(self._scale) if self._drops else None


class DynamicLossScaleManager(FixedLossScaleManager):
    def __init__(self, init_loss_scale: float = 2**24, scale_factor: float = 2, scale_window: int = 2000) -> None:
        super().__init__(init_loss_scale)
        self.scale_factor, self.scale_window = scale_factor, scale_window
        self._good_steps = 0

    def update_loss_scale(self, overflow: bool) -> None:
        self._good_steps = 0 if overflow else self._good_steps + 1
        if overflow:
            self._scale = max(self._scale / self.scale_factor, 1)
        elif self._good_steps % self.scale_window == 0:
            self._scale *= self.scale_factor

    def get_update_cell(self) -> Any:
        return _wrappers.DynamicLossScaleUpdateCell(self._scale, self.scale_factor, self.scale_window)


class StaticLossScaler:
    def __init__(self, scale_value: float) -> None:
        self.scale_value = Parameter(Tensor(scale_value, float32), "scale_value")
        self._update: Any = _wrappers.FixedLossScaleUpdateCell(scale_value)

    def scale(self, inputs: Any) -> Any:
        return map_tensors(lambda x: x * self.scale_value.to(x.dtype), inputs)

    def unscale(self, inputs: Any) -> Any:
        return map_tensors(lambda x: x / self.scale_value.to(x.dtype), inputs)

    def adjust(self, grads_finite: Any) -> bool:
        self._update(self.scale_value, not grads_finite)
        return True


class DynamicLossScaler(StaticLossScaler):
    def __init__(self, scale_value: float, scale_factor: float, scale_window: int) -> None:
        super().__init__(scale_value)
        self._update = _wrappers.DynamicLossScaleUpdateCell(scale_value, scale_factor, scale_window)
