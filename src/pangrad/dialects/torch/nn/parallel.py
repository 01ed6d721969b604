"""Wrappers that spread a batch over devices. With one device, the module gets the whole batch."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from typing import Any

from pangrad.core.errors import UnsupportedError
from pangrad.dialects.declare import publish
from pangrad.dialects.torch.nn._module import Module

__all__ = ["DataParallel", "DistributedDataParallel", "data_parallel"]


class DataParallel(Module):
    def __init__(self, module: Module, device_ids: Any = None, output_device: Any = None, dim: int = 0) -> None:
        super().__init__()
        self.module = module
        self.device_ids: list[int] = []

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        return self.module(*inputs, **kwargs)


class DistributedDataParallel(DataParallel):
    """For a group of one process, whose gradients are already the mean. The options only tune communication."""

    def __init__(self, module: Module, *args: Any, **tuning: Any) -> None:
        from pangrad.dialects import torch

        if (processes := torch.distributed.get_world_size()) != 1:
            raise UnsupportedError(f"DistributedDataParallel runs in one process only, not in {processes}.")
        super().__init__(module)
        self.require_backward_grad_sync = True

    def no_sync(self) -> AbstractContextManager[None]:
        return nullcontext()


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
