"""Wrappers that spread a batch over devices. With one device, the module gets the whole batch."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from pangrad import ops
from pangrad.dialects.declare import publish
from pangrad.dialects.torch.nn._module import Module
from pangrad.distributed.replicas import GradientAverager, broadcast_in_place

__all__ = ["DataParallel", "DistributedDataParallel", "data_parallel"]


class DataParallel(Module):
    def __init__(self, module: Module, device_ids: Any = None, output_device: Any = None, dim: int = 0) -> None:
        super().__init__()
        self.module = module
        self.device_ids: list[int] = []

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        return self.module(*inputs, **kwargs)


class DistributedDataParallel(DataParallel):
    """All ranks start from the first one's weights, and each backward pass ends by averaging their gradients.

    The other options only tune communication. Unused parameters are always found.
    """

    def __init__(
        self,
        module: Module,
        device_ids: Any = None,
        output_device: Any = None,
        dim: int = 0,
        broadcast_buffers: bool = True,
        init_sync: bool = True,
        process_group: Any = None,
        bucket_cap_mb: float | None = None,
        find_unused_parameters: bool = False,
        check_reduction: bool = False,
        gradient_as_bucket_view: bool = False,
        static_graph: bool = False,
    ) -> None:
        from pangrad.dialects.torch.distributed._groups import ranks_of, resolve

        super().__init__(module)
        self.process_group, self.broadcast_buffers = resolve(process_group), broadcast_buffers
        self.require_backward_grad_sync = self.require_forward_param_sync = True
        self._averager = GradientAverager(module.parameters(), ranks_of(process_group))
        if init_sync:
            buffers = module.buffers() if broadcast_buffers else ()
            broadcast_in_place([*module.parameters(), *buffers], group=self._averager.group)

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        if self.broadcast_buffers and self.require_forward_param_sync:
            broadcast_in_place(self.module.buffers(), group=self._averager.group)
        # As in the original, only a pass that is synchronized makes the next one share the buffers.
        self.require_forward_param_sync = ops.is_grad_enabled() and self.require_backward_grad_sync
        if ops.is_grad_enabled():
            self._averager.armed = self.require_backward_grad_sync
        return self.module(*inputs, **kwargs)

    @contextmanager
    def no_sync(self) -> Iterator[None]:
        before, self.require_backward_grad_sync = self.require_backward_grad_sync, False
        try:
            yield
        finally:
            self.require_backward_grad_sync = before


def data_parallel(
    module: Module,
    inputs: Any,
    device_ids: Any = None,
    output_device: Any = None,
    dim: int = 0,
    module_kwargs: Any = None,
) -> Any:
    return module(*(inputs if isinstance(inputs, tuple) else (inputs,)), **(module_kwargs or {}))


publish("torch.nn.parallel.data_parallel", DataParallel)
publish("torch.nn.parallel.distributed", DistributedDataParallel)
