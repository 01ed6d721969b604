"""A check of the installation, DLPack, and control over generated names."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.declare import paths
from pangrad.dialects.paddle import _types
from pangrad.dialects.paddle._tensor import Tensor, to_tensor

__all__ = ["run_check"]


def run_check() -> None:
    print("Running verify PaddlePaddle program ... ")
    x = to_tensor([[3.0]], stop_gradient=False)
    (x @ x).backward()
    if x.grad.item() != 6:
        raise RuntimeError(f"The gradient of x @ x at 3 came out as {x.grad.item()}; reinstall pangrad.")
    print(f"pangrad runs Paddle programs well on 1 {'GPU' if x.place.is_gpu_place() else 'CPU'}.")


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


def _to_dlpack(x: BaseTensor) -> Any:
    """An array in place of a capsule: any library's `from_dlpack` takes it, and more than once."""
    return ops.lent_array(x)


def _from_dlpack(dlpack: Any) -> Any:
    if not hasattr(dlpack, "__dlpack__"):
        raise TypeError(f"from_dlpack takes a tensor or an array itself, not {type(dlpack).__name__}.")
    return ops.detach(ops.from_dlpack(dlpack), Tensor)


paths(__name__, {"dlpack": {"from_dlpack": _from_dlpack, "to_dlpack": _to_dlpack}})
paths(__name__, {"unique_name": {"generate": _types.counted_name, "guard": _fresh_names}})
