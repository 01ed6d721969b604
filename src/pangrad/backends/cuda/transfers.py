"""Copies between the host and a GPU, and between GPUs."""

from __future__ import annotations

import weakref
from collections import deque
from typing import TYPE_CHECKING, Any

from pangrad import ops
from pangrad.core.device import CPU, accelerator
from pangrad.core.host import catch_up
from pangrad.core.spec import Spec
from pangrad.core.storage import BusyStorage, PinnedStorage, Storage, new_storage
from pangrad.core.tensor import BaseTensor, new_tensor

if TYPE_CHECKING:
    from pangrad.backends.cuda.gpu import Gpu


class _Flight:
    """A copy that has been launched. It keeps the pinned memory, and stands in the way of whoever would use that."""

    def __init__(self, event: Any, storage: Storage) -> None:
        self.event, self._memory, self._storage = event, storage.block[0], weakref.ref(storage)
        storage.__class__, storage.recorder = BusyStorage, self

    def flush(self) -> None:
        self.event.synchronize()
        if (storage := self._storage()) is not None and storage.recorder is self:
            storage.__class__, storage.recorder = PinnedStorage, None


class Copies:
    def __init__(self, gpu: Gpu) -> None:
        self._gpu, self._runtime = gpu, gpu.cuda.runtime
        self._flights: deque[_Flight] = deque()

    def transfer(self, x: BaseTensor, spec: Spec, *, waits: bool) -> Any:
        """The values of `x` in new memory, as the dense `spec` says. This GPU is the source, or else the target."""
        gpu, runtime, downwards = self._gpu, self._runtime, spec.device is CPU
        storage = gpu.pinned(spec.nbytes) if downwards and not waits else new_storage(spec.nbytes, spec.device)
        result = new_tensor(BaseTensor._result, storage, spec)
        if not spec.size:
            return result
        if x._spec.private or not x._spec.same_layout(spec):
            x = ops.copy(ops.borrow(x), spec.order)
        catch_up(x)
        copy = storage.address, x._storage.address + x._offset, spec.nbytes
        if not downwards and x._spec.device is not CPU:
            accelerator(spec.device).synchronize()  # the new memory may still be in use for the tensor that it held
            with gpu.current():
                runtime.memcpy(*copy, runtime.memcpyDefault)
            gpu.synchronize()
            return result
        host, kind = (storage, runtime.memcpyDeviceToHost) if downwards else (x._storage, runtime.memcpyHostToDevice)
        with gpu.current():
            if waits or type(host) is not PinnedStorage or host.shared:  # NumPy wouldn't wait
                runtime.memcpy(*copy, kind)
            else:
                runtime.memcpyAsync(*copy, kind, gpu.cuda.Stream.null.ptr)
                self._follow(host)
        return result

    def _follow(self, host: Storage) -> None:
        event = self._gpu.cuda.Event(disable_timing=True)
        event.record()
        while self._flights and self._flights[0].event.done:
            self._flights.popleft()
        self._flights.append(_Flight(event, host))
