"""Copying a tensor to another device, and bringing an op's operands together."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from pangrad.core.device import CPU, Device
from pangrad.core.errors import DeviceError, UnsupportedError
from pangrad.core.primitive import Primitive, primitive
from pangrad.core.spec import Spec
from pangrad.core.state import is_exporting, state
from pangrad.core.tape import Call
from pangrad.core.tensor import BaseTensor, OpInput


@primitive
class Transfer(Primitive):
    """The same values on another device, in the same order. Unless it `waits`, a copy may end after the call."""

    device: Device
    waits: bool

    def infer(self, x: Spec) -> Spec:
        return (x.public.with_dtype(x.dtype) if x.size else x.like(x.shape)).on(self.device)

    def reference(self, x: np.ndarray) -> Any:
        return x

    def vjp(self, call: Call, grad: BaseTensor) -> tuple[BaseTensor]:
        return (to_device(grad, call.specs[0].device),)


def to_device(x: BaseTensor, device: Device, *, waits: bool = True) -> Any:
    if x._spec.device is device:
        return x
    from pangrad.core.dispatch import apply  # which moves operands by this

    return apply(Transfer, (x,), (device, waits))


def fetched_for_export(op: Primitive, operands: Sequence[OpInput]) -> list[Any]:
    """The operands on the CPU, where a trace runs."""
    for place, x in enumerate(operands):
        if isinstance(x, BaseTensor) and x._spec.device is not CPU and op.may_write(place):
            raise UnsupportedError(
                f"The model can't be traced: it writes to a tensor on {x._spec.device}. Move it to the CPU first."
            )
    return [to_device(x, CPU) if isinstance(x, BaseTensor) else x for x in operands]


def together(op: Primitive, operands: Sequence[Any], given: Sequence[Any]) -> list[Any] | None:
    """The operands on one device, or None if they are so already. `given` is what the caller passed for each.

    Host arrays go to the GPU of the other operands, and so does what the op or the tensors' dialect allows.
    """
    if len({x._spec.device for x in operands if isinstance(x, BaseTensor)}) < 2:
        return None
    tensors = {place: x for place, x in enumerate(operands) if isinstance(x, BaseTensor)}
    if is_exporting() and not state.abstract:
        return fetched_for_export(op, operands)
    freely = state.abstract or any(x._follows_operands for x in tensors.values())
    staying = [
        x._spec
        for place, x in tensors.items()
        if op.may_write(place)
        or not (freely or x is not given[place] or (x._spec.device is CPU and op.may_fetch(place, x._spec)))
    ]
    if len({spec.device for spec in staying}) > 1:
        listed = " and ".join(dict.fromkeys(f"{spec} on {spec.device}" for spec in staying))
        raise DeviceError(f"{op.name} needs its tensors on one device, but got {listed}. Move one of them first.")
    device = (staying or [x._spec for x in tensors.values() if x._spec.device is not CPU])[0].device
    return [to_device(x, device) if place in tensors else x for place, x in enumerate(operands)]
