"""Mixed precision, and the scaling that keeps its gradients in range."""

from __future__ import annotations

import copy
import functools
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, ContextDecorator, nullcontext
from typing import TYPE_CHECKING, Any, Self, overload

from pangrad import ops
from pangrad.core import dtypes
from pangrad.core.device import gpu_count
from pangrad.core.dtypes import DType
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import hints, paths, public
from pangrad.dialects.torch import _types
from pangrad.dialects.torch._autocast import called_in
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import DTYPES, DTypeLike, element_type
from pangrad.ops.precision import SIXTEEN_BITS, Narrowing, narrowed, narrowing
from pangrad.optim.clipping import gradients_of
from pangrad.optim.scaling import LossScale

if TYPE_CHECKING:
    from pangrad.dialects.torch.optim.optimizer import Optimizer

__all__ = ["GradScaler", "autocast", "custom_bwd", "custom_fwd", "is_autocast_available"]


def _is_present(device_type: str) -> bool:
    return str(device_type) == "cpu" or (str(device_type).startswith("cuda") and gpu_count() > 0)


class autocast(ContextDecorator):
    """Within this context, or a function decorated with it, products and convolutions run in 16 bits.

    >>> with torch.autocast("cuda", dtype=torch.float16):
    ...     loss = criterion(model(images), labels)
    """

    @hints("cache_enabled")
    def __init__(
        self, device_type: str = "cpu", dtype: DTypeLike = None, enabled: bool = True, cache_enabled: bool | None = None
    ) -> None:
        self.device, self._enabled = device_type, enabled
        self.fast_dtype = get_autocast_dtype(device_type) if dtype is None else dtype
        self._entered: list[AbstractContextManager[None]] = []

    def _recreate_cm(self) -> Self:
        """A decorated function may run in several threads."""
        twin = copy.copy(self)
        twin._entered = []
        return twin

    def __enter__(self) -> Self:
        context: AbstractContextManager[None] = nullcontext()
        if _is_present(self.device):
            dtype = element_type(self.fast_dtype)
            chosen = dtype if self._enabled and dtype in SIXTEEN_BITS else None
            context = narrowed(narrowing()._replace(**{"cpu" if self.device == "cpu" else "gpu": chosen}))
        context.__enter__()
        self._entered.append(context)
        return self

    def __exit__(self, *exception: object) -> None:
        self._entered.pop().__exit__(None, None, None)


@public
def is_autocast_available(device_type: str) -> bool:
    """Whether `autocast` knows this kind of device."""
    return device_type in ("cpu", "cuda")


def _type_on(device_type: str) -> DType | None:
    return {"cpu": narrowing().cpu, "cuda": narrowing().gpu}.get(device_type)


@public
def is_autocast_enabled(device_type: str = "cuda") -> bool:
    """Whether `autocast` is on for this kind of device."""
    return _type_on(device_type) is not None


@public
def get_autocast_dtype(device_type: str) -> _types.dtype:
    """The 16-bit type that `autocast` uses, or would use, on this kind of device."""
    current, usual = _type_on(device_type), dtypes.bfloat16 if device_type == "cpu" else dtypes.float16
    return DTYPES[usual if current is None else current]


@public
def get_autocast_gpu_dtype() -> _types.dtype:
    """`get_autocast_dtype` for GPUs."""
    return get_autocast_dtype("cuda")


@public
def custom_fwd(fwd: Any = None, *, device_type: str = "cuda", cast_inputs: _types.dtype | None = None) -> Any:
    """Decorate a custom function's `forward`. With `cast_inputs` it runs in that type, with `autocast` off."""
    if fwd is None:
        return functools.partial(custom_fwd, device_type=device_type, cast_inputs=cast_inputs)

    @functools.wraps(fwd)
    def forward(context: Any, *args: object, **kwargs: object) -> object:
        context._narrowing = narrowing() if cast_inputs is None else Narrowing()
        if cast_inputs is None or not is_autocast_enabled(device_type):
            return fwd(context, *args, **kwargs)
        return called_in(element_type(cast_inputs), fwd, (context, *args), kwargs)

    return forward


@public
def custom_bwd(bwd: Any = None, *, device_type: str = "cuda") -> Any:
    """Decorate a custom function's `backward`, so that it runs under the `autocast` that its `forward` had."""
    if bwd is None:
        return functools.partial(custom_bwd, device_type=device_type)

    @functools.wraps(bwd)
    def backward(context: Any, *grads: Tensor | None) -> object:
        with narrowed(context._narrowing):
            return bwd(context, *grads)

    return backward


_SAVED = {"scale": "factor", "growth_factor": "growth", "backoff_factor": "backoff"}
_SAVED |= {"growth_interval": "interval", "_growth_tracker": "good_steps"}


class GradScaler:
    """Multiplies the loss so that small float16 gradients don't vanish, and skips the steps that overflow.

    The factor starts at `init_scale`. It is multiplied by `backoff_factor` after an overflow, and by `growth_factor`
    after `growth_interval` steps without one. A scaler for an absent GPU is disabled.

    >>> scaler.scale(loss).backward()
    >>> scaler.step(optimizer)
    >>> scaler.update()
    """

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        self._enabled = bool(enabled) and _is_present(device)
        self._loss_scale = LossScale(float(init_scale), growth_factor, backoff_factor, growth_interval)
        # By the optimizer's id, since the last update.
        self._finite: dict[int, Sequence[BaseTensor | bool]] = {}
        self._stepped: set[int] = set()

    def is_enabled(self) -> bool:
        return self._enabled

    def get_scale(self) -> float:
        return self._loss_scale.factor if self._enabled else 1.0

    def get_growth_factor(self) -> float:
        return self._loss_scale.growth

    def get_backoff_factor(self) -> float:
        return self._loss_scale.backoff

    def get_growth_interval(self) -> int:
        return self._loss_scale.interval

    def set_growth_factor(self, new_factor: float) -> None:
        self._loss_scale.growth = new_factor

    def set_backoff_factor(self, new_factor: float) -> None:
        self._loss_scale.backoff = new_factor

    def set_growth_interval(self, new_interval: int) -> None:
        self._loss_scale.interval = new_interval

    @overload
    def scale(self, outputs: Tensor) -> Tensor: ...
    @overload
    def scale(self, outputs: Iterable[Tensor]) -> Iterable[Tensor]: ...
    def scale(self, outputs: Tensor | Iterable[Tensor]) -> Tensor | Iterable[Tensor]:
        if not self._enabled:
            return outputs
        if isinstance(outputs, Tensor):
            return self._loss_scale.scaled(outputs)
        scaled = map(self.scale, outputs)
        return type(outputs)(scaled) if isinstance(outputs, list | tuple) else scaled

    def unscale_(self, optimizer: Optimizer) -> None:
        if not self._enabled:
            return
        if id(optimizer) in self._finite:
            raise RuntimeError("This optimizer's gradients have already been unscaled since the last update().")
        gradients = gradients_of(param for group in optimizer.param_groups for param in group["params"])
        if any(ops.dtype(x) == dtypes.float16 for x in gradients):
            raise ValueError("FP16 gradients can't be unscaled. Keep the parameters in float32, and use autocast.")
        self._finite[id(optimizer)] = self._loss_scale.unscale_(gradients)

    def step(self, optimizer: Optimizer, *args: Any, **kwargs: Any) -> Any:
        """Take the optimizer's step, unless a gradient has overflowed."""
        if not self._enabled:
            return optimizer.step(*args, **kwargs)
        if "closure" in kwargs:
            raise RuntimeError("An enabled GradScaler takes no closure, whose gradients it could not unscale.")
        if (key := id(optimizer)) in self._stepped:
            raise RuntimeError("step() has already been called since the last update().")
        if key not in self._finite:
            self.unscale_(optimizer)
        self._stepped.add(key)
        self._finite[key] = [all(self._finite[key])]  # read once
        return optimizer.step(*args, **kwargs) if self._finite[key][0] else None

    def update(self, new_scale: float | Tensor | None = None) -> None:
        if not self._enabled:
            return
        if new_scale is not None:
            self._loss_scale.factor = float(new_scale)
        elif not self._finite:
            raise RuntimeError("update() needs to know whether gradients overflowed; call step() or unscale_() first.")
        else:
            self._loss_scale.update(all(map(all, self._finite.values())))
        self._finite, self._stepped = {}, set()

    def state_dict(self) -> dict[str, float]:
        return {key: getattr(self._loss_scale, name) for key, name in _SAVED.items() if self._enabled}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        if not self._enabled:
            return
        if not state_dict:
            raise RuntimeError("This state dict is empty, as that of a disabled GradScaler is.")
        self._loss_scale = LossScale(**{name: state_dict[key] for key, name in _SAVED.items()})


paths(__name__, dict.fromkeys(("autocast_mode", "grad_scaler"), __name__))
