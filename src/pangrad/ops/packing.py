"""Hooks that decide in what form the values that backward needs are kept."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from pangrad import ops
from pangrad.core import tape
from pangrad.core.errors import AutogradError
from pangrad.core.state import state
from pangrad.core.tape import Packed, Packer, overwritten_error
from pangrad.core.tensor import BaseTensor
from pangrad.ops.autograd import no_grad


@contextmanager
def packing_with(packer: Packer | None) -> Iterator[None]:
    tape.packer_seen = True
    outer, state.packer = state.packer, packer
    try:
        yield
    finally:
        state.packer = outer


def packer_of(pack: Callable[[Any], object], unpack: Callable[[Any], object], cls: type[BaseTensor]) -> Packer:
    """What keeps `pack(x)` in place of each saved `x`, which it sees as a `cls`. `unpack` must give `x`'s values."""

    def packer(x: BaseTensor, op_name: str) -> Packed:
        with packing_with(None), no_grad():
            handle = ops.detach(x, cls)
            spec, version = handle._spec, handle._storage.version
            when_saved, kept = version[0], pack(handle)

        def restore() -> BaseTensor:
            with packing_with(None):
                found = unpack(kept)
            if not isinstance(found, BaseTensor):
                raise TypeError(f"An unpack hook must return a tensor, not a {type(found).__name__}.")
            if found._spec.shape != spec.shape:
                raise AutogradError(f"An unpack hook returned shape {found._spec.shape} for a saved {spec} tensor.")
            if found._storage.version is version and version[0] != when_saved:
                raise overwritten_error(op_name, spec)
            with no_grad():
                return ops.detach(ops.astype(found, spec.dtype, copy=False, device=spec.device), BaseTensor._result)

        return Packed(restore)

    return packer
