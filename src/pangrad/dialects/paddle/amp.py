"""Mixed precision. As in Paddle without an accelerator, it is off: everything keeps its type and no loss is scaled."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

__all__ = ["GradScaler", "auto_cast", "decorate", "is_bfloat16_supported", "is_float16_supported"]


@contextlib.contextmanager
def auto_cast(
    enable: bool = True,
    custom_white_list: Any = None,
    custom_black_list: Any = None,
    level: str = "O1",
    dtype: str = "float16",
    use_promote: bool = True,
) -> Iterator[None]:
    yield


def decorate(models: Any, optimizers: Any = None, level: str = "O1", dtype: str = "float16", **options: Any) -> Any:
    return models if optimizers is None else (models, optimizers)


def is_float16_supported(device: Any = None) -> bool:
    return False


is_bfloat16_supported = is_float16_supported


class GradScaler:
    def __init__(
        self, enable: bool = True, init_loss_scaling: float = 2.0**16, *schedule: Any, **named_schedule: Any
    ) -> None:
        """The scale stays 1, so its schedule doesn't matter."""

    def is_enable(self) -> bool:
        return False

    def scale(self, var: Any) -> Any:
        return var

    def step(self, optimizer: Any) -> None:
        optimizer.step()

    def minimize(self, optimizer: Any, *args: Any, **kwargs: Any) -> Any:
        return optimizer.minimize(*args, **kwargs)

    def unscale_(self, optimizer: Any) -> None:
        """Nothing was scaled."""

    def update(self) -> None:
        """The scale stays 1."""

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, state_dict: Any) -> None:
        """There is no state."""
