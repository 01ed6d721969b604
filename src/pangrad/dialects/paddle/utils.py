"""A check of the installation, and control over generated names."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from pangrad.dialects.declare import paths
from pangrad.dialects.paddle import _types
from pangrad.dialects.paddle._tensor import to_tensor

__all__ = ["run_check"]


def run_check() -> None:
    print("Running verify PaddlePaddle program ... ")
    x = to_tensor([[3.0]], stop_gradient=False)
    (x @ x).backward()
    if x.grad.item() != 6:
        raise RuntimeError(f"The gradient of x @ x at 3 came out as {x.grad.item()}; reinstall pangrad.")
    print("pangrad runs Paddle programs well on 1 CPU.")


@contextlib.contextmanager
def _fresh_names() -> Iterator[None]:
    """Within it, names count from zero again."""
    outer = dict(_types.counts)
    _types.counts.clear()
    try:
        yield
    finally:
        _types.counts.clear()
        _types.counts.update(outer)


paths(__name__, {"unique_name": {"generate": _types.counted_name, "guard": _fresh_names}})
