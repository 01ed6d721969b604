"""The global seed."""

from __future__ import annotations

from pangrad import ops
from pangrad.data.seeding import derive_seed

__all__ = ["set_seed", "get_seed"]

_seed: int | None = None
_streams: dict[tuple[str, int], ops.random.Generator] = {}


def set_seed(seed: int) -> None:
    """Seeds initializers, random ops, datasets and, as in MindSpore, Python and NumPy."""
    from pangrad.dialects.mindspore.dataset import config  # which few programs need at their start

    global _seed
    config.set_seed(seed)
    _streams.clear()
    ops.random.manual_seed(seed)
    _seed = seed


def get_seed() -> int | None:
    return _seed


def stream_of(function: str, seed: int | None) -> ops.random.Generator | None:
    """A function's draws under a seed of its own, which go on from call to call until `set_seed`."""
    if not seed:
        return None
    if (function, seed) not in _streams:
        _streams[function, seed] = ops.random.Generator(derive_seed(_seed or 0, seed))
    return _streams[function, seed]
