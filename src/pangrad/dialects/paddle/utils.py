"""A check of the installation, DLPack, and control over generated names."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from pangrad import ops
from pangrad.core.tensor import BaseTensor
from pangrad.dialects.kit import paths, public
from pangrad.dialects.paddle import _types
from pangrad.dialects.paddle._tensor import Tensor, to_tensor

__all__ = ["run_check"]


@public
def run_check() -> None:
    """Work out one gradient, and say whether that went well."""
    print("Running verify PaddlePaddle program ... ")
    x = to_tensor([[3.0]], stop_gradient=False)
    (x @ x).backward()
    if (slope := float(x.grad or 0)) != 6:
        raise RuntimeError(f"The gradient of x @ x at 3 came out as {slope}; reinstall pangrad.")
    print(f"pangrad runs Paddle programs well on 1 {'GPU' if x.place.is_gpu_place() else 'CPU'}.")


@public
@contextlib.contextmanager
def guard(new_generator: str | None = None) -> Iterator[None]:
    """A context in which generated names count from zero again, and start with `new_generator`."""
    outer, prefix = dict(_types.counts), _types.name_prefix
    _types.counts.clear()
    _types.name_prefix = new_generator or ""
    try:
        yield
    finally:
        _types.counts.clear()
        _types.counts.update(outer)
        _types.name_prefix = prefix


@public
def generate(key: str) -> str:
    """`key_0`, then `key_1`, and so on."""
    return _types.counted_name(key)


@public
def to_dlpack(x: BaseTensor) -> Any:
    """An array in place of a capsule: any library's `from_dlpack` takes it, and more than once."""
    return ops.lent_array(x)


@public
def from_dlpack(dlpack: Any) -> Tensor:
    """A tensor over the memory of another library's array."""
    if not hasattr(dlpack, "__dlpack__"):
        raise TypeError(f"from_dlpack takes a tensor or an array itself, not {type(dlpack).__name__}.")
    return ops.detach(ops.from_dlpack(dlpack), Tensor)


paths(__name__, {"dlpack": {"from_dlpack": from_dlpack, "to_dlpack": to_dlpack}})
paths(__name__, {"unique_name": {"generate": generate, "guard": guard}})
