"""Bare DLPack capsules, which older programs pass where newer ones pass the array."""

from __future__ import annotations

from types import SimpleNamespace

import numpy as np

from pangrad import ops
from pangrad.core import dlpack

_CPU = 1


def producer_of(value: object) -> object:
    """Something with `__dlpack__` that holds the memory of `value`."""
    if hasattr(type(value), "__dlpack__"):
        return value
    if (kind := dlpack.kind_of(value)) is None:
        raise RuntimeError("from_dlpack takes an array that has __dlpack__, or a capsule that has not been used yet.")
    device = dlpack.device_of(value)
    producer = SimpleNamespace(__dlpack__=lambda **options: value, __dlpack_device__=lambda: device)
    if device[0] != _CPU or kind != dlpack.UNVERSIONED:
        return producer
    # The older structure can't say whether its memory may be written. NumPy assumes not, and PyTorch that it may.
    array = dlpack.to_array(producer)
    interface = array.__array_interface__ | {"data": (array.ctypes.data, False)}
    return ops.from_numpy(np.asarray(SimpleNamespace(__array_interface__=interface, owner=array)).view(array.dtype))
