"""The choice among attention kernels. pangrad has one, which serves for all of them."""

from __future__ import annotations

import enum
from collections.abc import Iterator
from contextlib import contextmanager

from pangrad.dialects.kit import public

__all__ = ["SDPBackend", "sdpa_kernel"]


class SDPBackend(enum.Enum):
    """The original's kernels for attention."""

    MATH = 0
    FLASH_ATTENTION = 1
    EFFICIENT_ATTENTION = 2
    CUDNN_ATTENTION = 3


@public(hints=("backends", "set_priority"))
@contextmanager
def sdpa_kernel(backends: SDPBackend | list[SDPBackend], set_priority: bool = False) -> Iterator[None]:
    """A block in which attention would use only these kernels. They compute the same."""
    yield
