"""`torch.optim`: the native optimizers, with PyTorch's options and the layout of its saved state."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from pangrad import ops, optim
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.errors import UnsupportedError
from pangrad.core.host import adopt
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.declare import publish
from pangrad.dialects.torch import _look_ups
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.optim.optimizer import Optimizer

__all__ = [
    "Optimizer", "SGD", "Adam", "AdamW", "Adamax", "NAdam", "RAdam", "Adagrad", "Adadelta", "RMSprop", "LBFGS",
    "SparseAdam", "ASGD", "Rprop", "lr_scheduler", "optimizer", "swa_utils",
]  # fmt: skip

# These choose among PyTorch's implementations of one formula.
_IMPLEMENTATION = {"foreach": None, "fused": None, "capturable": False, "differentiable": False}
_NATIVE_ONLY = ("rate_in_velocity", "debias", "eps_before_debias", "eps_on", "eps_inside_root", "initial_square")


_Slots = dict  # named in pickled optimizers of earlier releases


class _FirstOrder(Optimizer):
    _lacks: ClassVar[tuple[str, ...]] = ("fused",)

    def __init__(self, params: Any, *args: Any, **options: Any) -> None:
        chosen = {name: options.pop(name, value) for name, value in _IMPLEMENTATION.items() if name not in self._lacks}
        if chosen["differentiable"]:
            raise UnsupportedError("An optimizer's step can't be differentiated; write the update with tensor ops.")
        for name in options.keys() & _NATIVE_ONLY:
            raise TypeError(f"{type(self).__name__} got an unexpected keyword argument {name!r}")
        super().__init__(params, *args, **options)
        for settings in (self.defaults, *self.param_groups):
            settings.update({name: settings.get(name, value) for name, value in chosen.items()})
            for name in _NATIVE_ONLY:
                settings.pop(name, None)

    @cached_property
    def _counters(self) -> dict[int, tuple[Tensor, memoryview]]:
        """By a parameter's id, its "step" tensor and that tensor's memory, through which counting is quick."""
        return {}

    def _count(self, param: BaseTensor, state: dict[str, Any], change: int) -> int:
        count, counter = state.get("step", 0), self._counters.get(id(param))
        if counter is None or counter[0] is not count:
            if not (isinstance(count, Tensor) and count.is_cpu and count.itemsize >= 4):
                count = state["step"] = self._held(float(count))
            counter = self._counters[id(param)] = count, ops.to_numpy(count).reshape(1).data
        memory = counter[1]
        memory[0] += change
        return int(memory[0])

    def _held(self, number: float) -> Tensor:
        return adopt(np.array(number, np.promote_types(dtypes.default_float(), np.float32)), Tensor)

    def _restore(self, slots: Any, param: Any, index: int) -> Any:
        restored = super()._restore(slots, param, index)  # type: ignore[misc]
        return restored | {"step": slots["step"]} if isinstance(slots.get("step"), Tensor) else restored


class SGD(_FirstOrder, optim.SGD):
    _lacks = ("capturable",)


class Adam(_FirstOrder, optim.Adam):
    _lacks = ()


class AdamW(Adam, optim.AdamW):
    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """Its decay stays decoupled, also with the state of an `Adam`."""
        super().load_state_dict(state_dict)
        for group in self.param_groups:
            group["decoupled_weight_decay"] = True


class Adamax(_FirstOrder, optim.Adamax):
    pass


class NAdam(_FirstOrder, optim.NAdam):
    pass


class RAdam(_FirstOrder, optim.RAdam):
    pass


class Adagrad(_FirstOrder, optim.Adagrad):
    _lacks = ("capturable",)

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        """Its state exists from the start."""
        super().add_param_group(param_group)
        for param in param_group["params"]:
            total = optim.rules.new_slot(param, param_group["initial_accumulator_value"])
            self.state[param] = {"step": self._held(0), "sum": total}


class Adadelta(_FirstOrder, optim.Adadelta):
    pass


class RMSprop(_FirstOrder, optim.RMSprop):
    pass


class ASGD(_FirstOrder, optim.ASGD):
    pass


class Rprop(_FirstOrder, optim.Rprop):
    pass


class SparseAdam(Optimizer, optim.SparseAdam):
    """A row that was looked up takes a step even if its gradient is zero, as one of a sparse gradient does."""

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        super().add_param_group(param_group)
        vars(self).setdefault("_logs", []).extend(map(_look_ups.watch, param_group["params"]))

    def _used_rows(self, param: BaseTensor, grad: BaseTensor) -> Any:
        return _look_ups.with_rows_looked_up(param, super()._used_rows(param, grad))


class LBFGS(Optimizer, optim.LBFGS):
    pass


for _kind in (SGD, Adam, AdamW, Adamax, NAdam, RAdam, Adagrad, Adadelta, RMSprop, ASGD, Rprop, LBFGS):
    publish(f"torch.optim.{_kind.__name__.lower()}", _kind)
publish("torch.optim.sparse_adam", SparseAdam)
