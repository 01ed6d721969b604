"""Mixed precision, on the engine's autocast. As in Paddle, it is off unless the current device is a GPU."""

from __future__ import annotations

import contextlib
import warnings
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from pangrad import ops
from pangrad.core.device import CPU, accelerator, get_default_device
from pangrad.core.errors import DataError, UnsupportedError
from pangrad.dialects.kit import public
from pangrad.dialects.paddle._places import PlaceLike, as_place
from pangrad.dialects.paddle._tensor import Tensor
from pangrad.dialects.paddle.optimizer import Optimizer
from pangrad.optim.scaling import LossScale

if TYPE_CHECKING:
    from pangrad.dialects.paddle.nn._base import Layer

__all__ = ["GradScaler", "auto_cast", "decorate", "is_bfloat16_supported", "is_float16_supported"]

_LEVELS = ("O0", "OD", "O1", "O2")
_SAVED_AS = {
    "incr_ratio": "growth",
    "decr_ratio": "backoff",
    "incr_every_n_steps": "interval",
    "incr_count": "good_steps",
    "decr_every_n_nan_or_inf": "patience",
    "decr_count": "bad_steps",
}


@public(hints=("use_promote",))
@contextlib.contextmanager
def auto_cast(
    enable: bool = True,
    custom_white_list: Collection[str] | None = None,
    custom_black_list: Collection[str] | None = None,
    level: str = "O1",
    dtype: str = "float16",
    use_promote: bool = True,
) -> Iterator[None]:
    """A context in which products run in 16 bits.

    Every level but "O0" rounds the same ops. A black list is met by keeping the whole block in float32.
    """
    if level.upper() not in _LEVELS:
        raise ValueError(f"auto_cast's level is one of {_LEVELS}, not {level!r}.")
    if get_default_device() is CPU:
        yield
        return
    enable = enable and level.upper() != "O0"
    if enable and (custom_white_list or custom_black_list):
        outcome = "the whole block stays in float32" if custom_black_list else "custom_white_list adds none"
        warnings.warn(f"pangrad's auto_cast can't choose single operators, so {outcome}.", stacklevel=3)
    with ops.autocast(dtype, enabled=enable and not custom_black_list):
        yield


@public(hints=("level", "dtype", "master_weight", "master_grad", "excluded_layers"))
def decorate(
    models: Layer | Sequence[Layer],
    optimizers: Optimizer | Sequence[Optimizer] | None = None,
    level: str = "O1",
    dtype: str = "float16",
    master_weight: bool | None = None,
    save_dtype: str | None = None,
    master_grad: bool = False,
    excluded_layers: object = None,
) -> Any:
    """Returns the models and optimizers as they are.

    Parameters stay in float32, and so are their own master weights.
    """
    if save_dtype not in (None, "float32"):
        raise UnsupportedError(f"Parameters are saved in float32, not with save_dtype={save_dtype!r}.")
    return models if optimizers is None else (models, optimizers)


@public
def is_float16_supported(device: PlaceLike = None) -> bool:
    """Whether the device computes in float16."""
    return as_place(device).is_gpu_place()


@public
def is_bfloat16_supported(device: PlaceLike = None) -> bool:
    """Whether the device computes in bfloat16."""
    place = as_place(device)
    return not place.is_gpu_place() or accelerator(place._device).capability >= (8, 0)


class GradScaler:
    """Scales the loss, and skips the steps whose gradients overflow."""

    def __init__(
        self,
        enable: bool = True,
        init_loss_scaling: float = 2.0**16,
        incr_ratio: float = 2.0,
        decr_ratio: float = 0.5,
        incr_every_n_steps: int = 2000,
        decr_every_n_nan_or_inf: int = 1,
        use_dynamic_loss_scaling: bool = True,
    ) -> None:
        self._enable = enable and get_default_device() is not CPU
        self._first_factor = factor = float(init_loss_scaling) if self._enable else 1.0
        self._scale = LossScale(factor, incr_ratio, decr_ratio, incr_every_n_steps, patience=decr_every_n_nan_or_inf)
        self._dynamic = use_dynamic_loss_scaling
        self._finite: dict[
            Optimizer, bool
        ] = {}  # for each optimizer whose gradients were unscaled since the last update
        self._stepped: set[Optimizer] = set()

    def is_enable(self) -> bool:
        return self._enable

    def is_use_dynamic_loss_scaling(self) -> bool:
        return self._enable and self._dynamic

    def get_init_loss_scaling(self) -> float:
        return self._first_factor

    def set_init_loss_scaling(self, new_init_loss_scaling: float) -> None:
        self._first_factor = self._scale.factor = float(new_init_loss_scaling)

    def scale(self, var: Tensor) -> Tensor:
        return self._scale.scaled(var) if self._enable else var

    def unscale_(self, optimizer: Optimizer) -> None:
        if not self._enable:
            return
        if optimizer in self._finite:
            raise RuntimeError("This optimizer's gradients were unscaled already. Call update() after each step().")
        gradients = [x._grad for x in optimizer._parameter_list if x._grad is not None]
        self._finite[optimizer] = all(self._scale.unscale_(gradients))

    def _may_step(self, optimizer: Optimizer) -> bool:
        if not self._enable:
            return True
        if optimizer in self._stepped:
            raise RuntimeError("This optimizer has been stepped already. Call update() after each step().")
        if optimizer not in self._finite:
            self.unscale_(optimizer)
        self._stepped.add(optimizer)
        return self._finite[optimizer]

    def step(self, optimizer: Optimizer) -> None:
        if self._may_step(optimizer):
            optimizer.step()

    def minimize(self, optimizer: Optimizer, *args: Any, **kwargs: Any) -> Any:
        result = optimizer.minimize(*args, **kwargs) if self._may_step(optimizer) else (None, None)
        self.update()
        return result

    def update(self) -> None:
        if self._finite and self._dynamic:
            self._scale.update(all(self._finite.values()))
        self._finite.clear()
        self._stepped.clear()

    def state_dict(self) -> dict[str, object]:
        if not self._enable:
            return {}
        return {
            "scale": np.array([self._scale.factor], np.float32),
            **{key: getattr(self._scale, field) for key, field in _SAVED_AS.items()},
            "use_dynamic_loss_scaling": self._dynamic,
        }

    def load_state_dict(self, state_dict: Mapping[str, Any]) -> None:
        """A scaler that is off takes no state, and an empty one, as it saves, changes nothing."""
        if not (self._enable and state_dict):
            return
        if missing := self.state_dict().keys() - state_dict.keys():
            raise DataError(f"The state of a GradScaler needs {sorted(missing)} too.")
        schedule = {field: state_dict[key] for key, field in _SAVED_AS.items()}
        self._scale = LossScale(np.asarray(state_dict["scale"]).item(), **schedule)
        self._dynamic = state_dict["use_dynamic_loss_scaling"]
