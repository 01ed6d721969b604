"""Apple's GPUs, which pangrad doesn't use. They answer as Intel's do."""

from pangrad.dialects.torch.xpu import (
    Event,
    device_count,
    empty_cache,
    get_rng_state,
    is_available,
    manual_seed,
    seed,
    synchronize,
)

__all__ = [
    "Event",
    "device_count",
    "empty_cache",
    "get_rng_state",
    "is_available",
    "manual_seed",
    "seed",
    "synchronize",
]
