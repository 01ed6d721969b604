"""`torch.cuda.random`. Without a GPU, seeding does nothing."""

from __future__ import annotations

import secrets
from collections.abc import Iterable
from typing import Any

from pangrad.core.device import gpu_count
from pangrad.dialects.torch._placement import gpu_for
from pangrad.dialects.torch.random import Generator, use_gpu_generators

__all__ = [
    "get_rng_state", "get_rng_state_all", "initial_seed", "manual_seed", "manual_seed_all", "seed", "seed_all",
    "set_rng_state", "set_rng_state_all",
]  # fmt: skip


def _generator(device: Any = None) -> Generator:
    gpu = gpu_for(device)
    return use_gpu_generators()[gpu]


def manual_seed(seed: int) -> None:
    if gpu_count():
        _generator().manual_seed(seed)


def manual_seed_all(seed: int) -> None:
    if gpu_count():
        use_gpu_generators().seed_all(seed)


def seed() -> None:
    manual_seed(secrets.randbits(64))


def seed_all() -> None:
    manual_seed_all(secrets.randbits(64))


def initial_seed() -> int:
    return _generator().initial_seed()


def get_rng_state(device: Any = "cuda") -> Any:
    return _generator(device).get_state()


def set_rng_state(new_state: Any, device: Any = "cuda") -> None:
    if gpu_count():
        _generator(device).set_state(new_state)


def get_rng_state_all() -> list[Any]:
    return [get_rng_state(index) for index in range(gpu_count())]


def set_rng_state_all(new_states: Iterable[Any]) -> None:
    for index, state in enumerate(new_states):
        set_rng_state(state, index)
