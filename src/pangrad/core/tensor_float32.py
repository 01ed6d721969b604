"""Where a GPU may round float32 factors to TensorFloat-32, which keeps 10 bits of the fraction. The CPU never does.

Each dialect says what its original allows. A GPU rounds where all that are loaded allow it, and nowhere if none is.
"""

from __future__ import annotations

import sys
from typing import NamedTuple

from pangrad.core import caches


class TensorFloat32(NamedTuple):
    products: bool = False
    convolutions: bool = False
    recurrences: bool = False


allowed_by: dict[str, TensorFloat32] = {}


def allowed() -> TensorFloat32:
    return TensorFloat32(*map(all, zip(*allowed_by.values(), strict=True)))


def allow_tensor_float32(dialect: str, **fields: bool) -> None:
    """Change some of a dialect's fields of `TensorFloat32`."""
    before = allowed()
    allowed_by[dialect] = allowed_by.get(dialect, TensorFloat32())._replace(**fields)
    if allowed() != before and "pangrad.backends.cuda.backend" in sys.modules:  # or no plan depends on it
        caches.forget_all()
