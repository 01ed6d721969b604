"""Seeds and generators. Once seeded, the stream is PyTorch's own, and all that the engine draws comes from it."""

from __future__ import annotations

import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np

from pangrad import ops
from pangrad.core.host import from_host
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch._types import CPU, check_device
from pangrad.ops.twister import Twister

__all__ = ["fork_rng", "get_rng_state", "initial_seed", "manual_seed", "seed", "set_rng_state"]

_WORDS = 624
# The bytes of the original's state, so that one from its checkpoints can be restored.
_STATE = np.dtype(
    {
        "names": ["seed", "left", "seeded", "next", "key", "spare", "has_spare"],
        "formats": ["<u8", "<i4", "<i4", "<u8", ("<u8", _WORDS), "<f8", "<i4"],
        "offsets": [0, 8, 12, 16, 24, 5024, 5040],
        "itemsize": 5056,
    }
)


class Generator(Twister):
    __module__ = "torch"
    device = CPU

    def __init__(self, device: Any = "cpu") -> None:
        check_device(device)
        Twister.manual_seed(self, 67280421310721)  # the original's default

    def seed(self) -> int:
        return self.manual_seed(secrets.randbits(64)).initial_seed()

    def get_state(self) -> Tensor:
        state, record = super().get_state(), np.zeros(1, _STATE)
        place, spare = state["place"], state["spare"]
        record[0] = (state["seed"], _WORDS + 1 - place, 1, place, state["key"], spare or 0.0, spare is not None)
        return from_host(record.view(np.uint8), cls=Tensor)

    def set_state(self, state: Any) -> Any:
        if not isinstance(state, Tensor) or state._spec.dtype != np.uint8 or state._spec.size != _STATE.itemsize:
            raise TypeError(f"A generator's state is a ByteTensor of {_STATE.itemsize} elements, from get_state().")
        (record,) = ops.to_numpy(state, copy=True).reshape(-1).view(_STATE)
        place, spare = _WORDS + 1 - int(record["left"]), float(record["spare"]) if record["has_spare"] else None
        if not 0 <= place <= _WORDS or math.isnan(spare or 0.0):
            raise ValueError("These bytes are not a generator's state.")
        super().set_state({"seed": int(record["seed"]), "key": record["key"], "place": place, "spare": spare})
        return self


class _DefaultGenerator(Generator):
    """Becomes the engine's default when its state first matters. Until then the engine's faster stream serves."""

    def __init__(self) -> None:
        Twister.manual_seed(self, secrets.randbits(64))

    def _take_over(self) -> None:
        # The engine's checkpoints want a state of plain data, so it gets a plain twin over the same attributes.
        twin = Twister.__new__(Twister)
        twin.__dict__ = vars(self)
        ops.random.set_default_generator(twin)

    def manual_seed(self, seed: int) -> Self:
        self._take_over()
        return super().manual_seed(seed)

    def get_state(self) -> Tensor:
        self._take_over()
        return super().get_state()

    def set_state(self, state: Any) -> Any:
        self._take_over()
        return super().set_state(state)


default_generator = _DefaultGenerator()
manual_seed, seed = default_generator.manual_seed, default_generator.seed
get_rng_state = default_generator.get_state


def set_rng_state(new_state: Tensor) -> None:
    default_generator.set_state(new_state)


def initial_seed() -> int:
    return ops.random.default_generator().initial_seed()


@contextmanager
def fork_rng(devices: Any = None, enabled: bool = True, device_type: str = "cuda") -> Iterator[None]:
    """Put the stream back where it was when the block ends."""
    state = get_rng_state() if enabled else None
    try:
        yield
    finally:
        if state is not None:
            set_rng_state(state)
