"""`torch.optim`: the native optimizers, with PyTorch's options and the layout of its saved state."""

from __future__ import annotations

from typing import Any, ClassVar

from pangrad import ops, optim
from pangrad.core import dtypes
from pangrad.core.device import CPU
from pangrad.core.errors import UnsupportedError
from pangrad.dialects.declare import publish
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.optim.optimizer import Optimizer
from pangrad.optim.optimizer import NUMBERS

__all__ = [
    "Optimizer", "SGD", "Adam", "AdamW", "Adamax", "NAdam", "RAdam", "Adagrad", "Adadelta", "RMSprop", "LBFGS",
    "SparseAdam", "ASGD", "Rprop", "lr_scheduler", "optimizer", "swa_utils",
]  # fmt: skip

# These choose among PyTorch's implementations of one formula.
_IMPLEMENTATION = {"foreach": None, "fused": None, "capturable": False, "differentiable": False}
_NATIVE_ONLY = ("rate_in_velocity", "debias", "eps_before_debias", "eps_on", "eps_inside_root", "initial_square")


class _Slots(dict[str, Any]):
    """A parameter's state. Its step count is held as a number, which is quick, and read as a tensor, as in PyTorch."""

    def __getitem__(self, name: str) -> Any:
        value = super().__getitem__(name)
        return _as_tensor(value) if name == "step" and not isinstance(value, Tensor) else value


def _as_tensor(number: Any) -> Any:
    return ops.as_class(ops.full((), float(number), dtype=dtypes.float32, device=CPU), Tensor)


class _FirstOrder(Optimizer):
    _lacks: ClassVar[tuple[str, ...]] = ("fused",)

    def __init__(self, params: Any, *args: Any, **options: Any) -> None:
        chosen = {name: options.pop(name, value) for name, value in _IMPLEMENTATION.items() if name not in self._lacks}
        if chosen["differentiable"]:
            raise UnsupportedError("An optimizer's step can't be differentiated; write the update with tensor ops.")
        for name in options.keys() & _NATIVE_ONLY:
            raise TypeError(f"{type(self).__name__} got an unexpected keyword argument {name!r}")
        super().__init__(params, *args, **options)
        self.state.default_factory = _Slots
        for settings in (self.defaults, *self.param_groups):
            settings.update({name: settings.get(name, value) for name, value in chosen.items()})
            for name in _NATIVE_ONLY:
                settings.pop(name, None)

    def state_dict(self) -> dict[str, Any]:
        saved = super().state_dict()
        for key, slots in saved["state"].items():
            saved["state"][key] = {name: _as_tensor(x) if name in NUMBERS else x for name, x in slots.items()}
        return saved

    def _restore(self, slots: Any, param: Any, index: int) -> Any:
        return _Slots(super()._restore(slots, param, index))


class SGD(_FirstOrder, optim.SGD):
    _lacks = ("capturable",)


class Adam(_FirstOrder, optim.Adam):
    _lacks = ()


class AdamW(Adam, optim.AdamW):
    pass


class Adamax(_FirstOrder, optim.Adamax):
    pass


class NAdam(_FirstOrder, optim.NAdam):
    pass


class RAdam(_FirstOrder, optim.RAdam):
    pass


class Adagrad(_FirstOrder, optim.Adagrad):
    _lacks = ("capturable",)


class Adadelta(_FirstOrder, optim.Adadelta):
    pass


class RMSprop(_FirstOrder, optim.RMSprop):
    pass


class ASGD(_FirstOrder, optim.ASGD):
    pass


class Rprop(_FirstOrder, optim.Rprop):
    pass


class SparseAdam(Optimizer, optim.SparseAdam):
    pass


class LBFGS(Optimizer, optim.LBFGS):
    pass


for _kind in (SGD, Adam, AdamW, Adamax, NAdam, RAdam, Adagrad, Adadelta, RMSprop, ASGD, Rprop, LBFGS):
    publish(f"torch.optim.{_kind.__name__.lower()}", _kind)
publish("torch.optim.sparse_adam", SparseAdam)
