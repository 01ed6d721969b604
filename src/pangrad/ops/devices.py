"""Moving tensors between devices, pinned memory, and sharing memory with other libraries by DLPack."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, cast, overload

import numpy as np

from pangrad import ops
from pangrad.core import dlpack, transfer
from pangrad.core.device import CPU, accelerator, as_device
from pangrad.core.errors import DeviceError
from pangrad.core.host import adopt
from pangrad.core.storage import PinnedStorage
from pangrad.core.tensor import BaseTensor, TensorT, new_tensor
from pangrad.ops.signatures import DeviceLike

if TYPE_CHECKING:
    from pangrad.api.tensor import Tensor

_DLPACK_CPU, _DLPACK_CUDA = 1, 2


def to_device(x: TensorT, device: DeviceLike, *, non_blocking: bool = False) -> TensorT:
    """`x` if it lies on `device`, else a copy there, through which gradients flow back.

    With `non_blocking`, a copy from pinned memory, or to the CPU, goes on while Python does. Whatever then uses the
    host's side of it waits by itself.
    """
    return transfer.to_device(x, as_device(device), waits=not non_blocking)


@overload
def placed(fresh: np.ndarray, device: DeviceLike, cls: None = None) -> Tensor: ...
@overload
def placed(fresh: np.ndarray, device: DeviceLike, cls: type[TensorT]) -> TensorT: ...
def placed(fresh: np.ndarray, device: DeviceLike, cls: type[BaseTensor] | None = None) -> BaseTensor:
    """A tensor on `device`, or the default one, from an array that nobody else may keep."""
    return transfer.to_device(adopt(fresh, cls), as_device(device))


def is_pinned(x: BaseTensor) -> bool:
    return isinstance(x._storage, PinnedStorage)


def pin_memory(x: TensorT) -> TensorT:
    """`x` if it is pinned, else a copy in memory of the host that a GPU can read while Python goes on."""
    if x._spec.device is not CPU:
        raise DeviceError(f"Only a tensor on the CPU can be pinned, and this one is on {x._spec.device}.")
    if is_pinned(x):
        return x
    spec = x._spec.public.with_dtype(x._spec.dtype)
    return ops.write(new_tensor(x._result, accelerator(as_device("cuda")).pinned(spec.nbytes), spec), x)


def lent_array(x: BaseTensor) -> Any:
    """A NumPy or CuPy array that shares the tensor's memory."""
    return ops.to_numpy(x) if x._spec.device is CPU else accelerator(x._spec.device).lend(x)


def dlpack_device(x: BaseTensor) -> tuple[int, int]:
    return _DLPACK_CPU if x._spec.device is CPU else _DLPACK_CUDA, x._spec.device.ordinal


def from_dlpack(x: Any, /, *, device: DeviceLike = None, copy: bool | None = None) -> Tensor:
    """A tensor that shares the memory of any array that speaks DLPack."""
    if isinstance(x, BaseTensor):
        source = ops.detach(x)
    elif (where := x.__dlpack_device__())[0] == _DLPACK_CUDA:
        gpu = accelerator(as_device(f"cuda:{where[1]}"))
        with gpu.current():
            source = gpu.share(gpu.arrays.from_dlpack(x), BaseTensor._result)
    else:
        source = ops.from_numpy(dlpack.to_array(x))
    return cast("Tensor", ops.asarray(source, device=device, copy=copy))
