"""The global seed."""

from __future__ import annotations

import numpy as np

from pangrad import ops

__all__ = ["set_seed", "get_seed"]

_seed: int | None = None


def set_seed(seed: int) -> None:
    """Seeds initializers, random ops, datasets and, as in MindSpore, NumPy."""
    global _seed
    np.random.seed(seed)
    ops.random.manual_seed(seed)
    _seed = seed


def get_seed() -> int | None:
    return _seed
