"""`torch.cuda.random`. Without a GPU, seeding does nothing."""

from __future__ import annotations

import secrets
from collections.abc import Iterable

from pangrad.core.device import gpu_count
from pangrad.dialects.kit import public
from pangrad.dialects.torch._placement import DeviceLike, gpu_for
from pangrad.dialects.torch._tensor import Tensor
from pangrad.dialects.torch.random import Generator, use_gpu_generators

__all__ = [
    "get_rng_state", "get_rng_state_all", "initial_seed", "manual_seed", "manual_seed_all", "seed", "seed_all",
    "set_rng_state", "set_rng_state_all",
]  # fmt: skip


def _generator(device: DeviceLike = None) -> Generator:
    gpu = gpu_for(device)
    return use_gpu_generators()[gpu]


@public
def manual_seed(seed: int) -> None:
    """Seed the current GPU's generator."""
    if gpu_count():
        _generator().manual_seed(seed)


@public
def manual_seed_all(seed: int) -> None:
    """Seed every GPU's generator."""
    if gpu_count():
        use_gpu_generators().seed_all(seed)


@public
def seed() -> None:
    """Seed the current GPU's generator with a random number."""
    manual_seed(secrets.randbits(64))


@public
def seed_all() -> None:
    """Seed every GPU's generator with one random number."""
    manual_seed_all(secrets.randbits(64))


@public
def initial_seed() -> int:
    """The seed of the current GPU's generator."""
    return _generator().initial_seed()


@public
def get_rng_state(device: DeviceLike = "cuda") -> Tensor:
    """The state of a GPU's generator, as bytes."""
    return _generator(device).get_state()


@public
def set_rng_state(new_state: Tensor, device: DeviceLike = "cuda") -> None:
    """Put a GPU's generator back in a state."""
    if gpu_count():
        _generator(device).set_state(new_state)


@public
def get_rng_state_all() -> list[Tensor]:
    """The state of each GPU's generator."""
    return [get_rng_state(index) for index in range(gpu_count())]


@public
def set_rng_state_all(new_states: Iterable[Tensor]) -> None:
    """Put each GPU's generator back in its state."""
    for index, state in enumerate(new_states):
        set_rng_state(state, index)
